"""Turns a table's tally into outcomes and a report.

Invariant: the number of verified rows, and every verified outcome, comes from a verdict on this table's check.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Literal, get_args

from proofmint.claims.core.source import quoted
from proofmint.claims.core.values import unit_of
from proofmint.claims.lower.rows import RowRule
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.features.batch.checks import Checks
from proofmint.pipeline.features.batch.header_matching import ignored_columns
from proofmint.pipeline.features.batch.report import (
    CheckedColumn,
    ControlTotal,
    PassedOver,
    RowPath,
    RowProblem,
    RowsReport,
    UncheckedColumn,
)
from proofmint.pipeline.features.batch.row_view import written_name
from proofmint.pipeline.features.batch.sources.table import RowSet, SourceTable, add_rows
from proofmint.pipeline.features.batch.spelling import Spelling
from proofmint.pipeline.features.batch.table_checkers import TableSetup
from proofmint.pipeline.features.batch.tally import RowFinding, RowPathName, Tally, written
from proofmint.pipeline.kernel.rows import count_rows, on_all_rows
from proofmint.pipeline.kernel.rules import EXACT
from proofmint.pipeline.kernel.status import Status, worst

_CHECKERS = ("exact", "z3", "lean")


def rows_report(name: str, table: SourceTable, checks: Checks, setup: TableSetup, tally: Tally) -> RowsReport:
    """Return the report on the rows. Raise WrongEvidence if their verdict is of another check."""
    layout, spellings, order = checks.layout, setup.spellings, get_args(RowPathName)
    ignored, checked = ignored_columns(layout.headers, setup.reading), {*layout.columns.values(), *layout.keys}
    fields = tuple(
        CheckedColumn(name=full, header=header, role="claimed" if full.partition(".")[0] in layout.claimed else "input")
        for header, full in layout.gathered.items()
    )
    passed = dict(table.passed_rows)
    add_rows(passed, tally.passed_over, table.first_row)
    carried = {written_name(one.input): one.source.name for one in checks.view.table.carries}
    return RowsReport(
        total=tally.total,
        verified=count_rows(checks.row_rule, None, tally.verdicts.get(None)),
        refuted=tally.problems[Status.REFUTED],
        invalid=tally.problems[Status.INVALID],
        unknown=tally.problems[Status.UNKNOWN],
        checked_by=_checkers_of(tally),
        file=name,
        read_as=table.how,
        columns=tuple(
            checked_column(
                column, layout.headers[at], "claimed" if column in layout.claimed else "input", spellings[at].values()
            )
            for column, at in layout.columns.items()
        )
        + fields,
        unchecked_columns=tuple(
            unchecked_column(at, header, ignored)
            for at, header in enumerate(layout.headers)
            if at not in checked and header not in layout.gathered
        ),
        without_column=layout.left_out,
        by_default=dict.fromkeys(checks.defaults, tally.total) | dict(sorted(tally.rows_by_default.items())),
        passed_over=passed_over(passed, table.passed_sheets),
        carried=carried,
        only_computed=not layout.compares or (layout.needs_links and not tally.has_links),
        paths=tuple(
            RowPath(name=path, rows=tally.paths[path, checked_by], checked_by=checked_by)
            for path, checked_by in sorted(tally.paths, key=lambda key: (order.index(key[0]), key[1]))
        ),
        problems=tuple(
            _problem(table.first_row + row, status, finding)
            for row, status, findings in sorted(tally.first, key=lambda one: one[0])
            for finding in findings
        ),
        totals=tuple(
            ControlTotal(
                name=result,
                unit=str(unit_of(named.type)) or None,
                right=written(totals[1], named),
                claimed=written(totals[0], named) if result in layout.claimed else None,
                difference=written(totals[0] - totals[1], named) if result in layout.claimed else None,
            )
            for result, named in checks.results.items()
            if (totals := tally.totals.get(result)) and result not in carried
        ),
    )


def unchecked_column(at: int, header: str, ignored: Collection[int]) -> UncheckedColumn:
    """Return how a report lists the column at this place."""
    return UncheckedColumn(header=header if header.strip() else f"column {at + 1}", ignored=at in ignored)


def checked_column(
    name: str, header: str, role: Literal["input", "claimed"], spellings: Collection[Spelling]
) -> CheckedColumn:
    """Return how a column was read, from the spellings of its leaves."""
    return CheckedColumn(
        name=name,
        header=header,
        role=role,
        decimal=next((one.decimal.value for one in spellings if one.decimal), None),
        dates=next((one.dates.value for one in spellings if one.dates), None),
        read_as=", ".join(word for one in spellings for word in one.in_words()) or None,
    )


def _problem(row: int, status: Status, finding: RowFinding) -> RowProblem:
    """Return a finding on a row, at the place where it stands."""
    is_elsewhere = finding.file is not None or finding.row not in (None, row)
    place = {"row": row if finding.row is None else finding.row, "of_row": row if is_elsewhere else None}
    return RowProblem.model_validate(asdict(finding) | place | {"status": status})


def passed_over(rows: Mapping[str, RowSet], sheets: Mapping[str, str]) -> tuple[PassedOver, ...]:
    """Return the rows and sheets that were not checked, by reason."""
    return (
        *(PassedOver(reason=reason, count=some.count, rows=some.first) for reason, some in rows.items() if some.count),
        *(PassedOver(reason=reason, sheet=sheet) for sheet, reason in sheets.items()),
    )


def _checkers_of(tally: Tally) -> tuple[str, ...]:
    """Return the checkers that vouch for the verified rows, or with none, those that saw every refuted one."""
    return verdict.checked_by if (verdict := tally.verdicts.get(None)) else _on_every_path(tally)


def _on_every_path(tally: Tally) -> tuple[str, ...]:
    """Return the checkers that saw every verified and refuted row."""
    return tuple(name for name in _CHECKERS if tally.paths and all(name in names for _, names in tally.paths))


def rows_outcome(check: RowRule, tally: Tally) -> Outcome:
    """Return the outcome of all rows together. Raise WrongEvidence if the verdict is of another check."""
    verdict = on_all_rows(check, None, tally.verdicts.get(None), tally.total)
    return Outcome.of(verdict) if verdict else Outcome(worst(tally.problems))


def totals_outcome(faults: Sequence[str]) -> Outcome:
    """Return the outcome for totals rows that do not add up, with the fault of each."""
    return Outcome(Status.REFUTED, (EXACT,), f"{'; '.join(faults)}. If that is an ordinary row, see --totals-rows")


def claim_outcome(check: RowRule, claim: str, tally: Tally, first_row: int) -> Outcome:
    """Return the outcome of a claim, which is verified only if it holds on every row. Raise WrongEvidence."""
    total, verdict = tally.total, tally.verdicts.get(claim)
    if false := tally.false_rows[claim]:
        row, why = tally.broken_at[claim]
        reason = f"it is false on {false:,} of {total:,} rows, first on row {first_row + row}: {why}"
        return Outcome(
            Status.REFUTED, tuple(name for name in _on_every_path(tally) if name != EXACT) or (EXACT,), reason
        )
    if on_all := on_all_rows(check, claim, verdict, total):
        return Outcome.of(on_all)
    return Outcome(
        Status.UNKNOWN, reason=f"it was checked on only {count_rows(check, claim, verdict):,} of {total:,} rows"
    )


def warnings_of(tally: Tally) -> list[str]:
    """Return the warnings on the rows."""
    noisy = [
        f"binary noise was dropped from {count:,} of the numbers in {quoted(header)}"
        for header, count in sorted((+tally.tidied).items())
    ]
    return [*noisy, *sorted(tally.warnings)]
