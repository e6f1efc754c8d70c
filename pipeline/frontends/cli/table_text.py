"""Prints the report of a table for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

import typer
from pydantic import JsonValue

from proofmint.claims.core.source import listing, quoted
from proofmint.pipeline.engine.report import ClaimReport
from proofmint.pipeline.features.batch.report import (
    BatchReport,
    ControlTotal,
    JoinedTable,
    PassedOver,
    RowProblem,
    RowsReport,
)
from proofmint.pipeline.frontends.cli.terminal import harmless, render, show_progress, written_value
from proofmint.pipeline.kernel.status import Status

_BAR, _FEW_CLAIMS = 30, 8
_PATHS = {
    "fast": "by a proved plan, in 64 bits",
    "wide": "by a proved plan, in longer integers",
    "single": "one by one",
}


def show_bar(rows: int, share: float) -> None:
    filled = round(_BAR * min(share, 1))
    show_progress(f"[{'#' * filled}{'-' * (_BAR - filled)}] {min(share, 1):4.0%}  {rows:,} rows")


def render_batch(report: BatchReport) -> str:
    rows = report.rows
    if not rows.total:
        return render(report)
    heading, *of_the_rule, _ = render(
        report.model_copy(update={"defaults": None, "claims": with_open_ones_joined(report.claims)})
    ).split("\n")
    open_claims = sum(claim.status is not Status.VERIFIED and not claim.advisory for claim in report.claims)
    claims = f"; {open_claims} of {len(report.claims)} claims not verified" if open_claims else ""
    computed = "; only computed, nothing compared" if rows.only_computed else ""
    status = typer.style(report.status.value, fg="green" if report.verified else "red", bold=True)
    summary = f"{status} ({counts_of(rows)}{claims}{computed})"
    return "\n".join([heading, *_lines(rows, report.defaults or {}), *of_the_rule, summary])


def counts_of(rows: RowsReport) -> str:
    counts = {"verified": rows.verified, "refuted": rows.refuted, "invalid": rows.invalid, "unknown": rows.unknown}
    counted = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    return f"{rows.total:,} row{'s' * (rows.total != 1)}: {counted}"


def total_of(total: ControlTotal) -> str:
    unit = f" {total.unit}" if total.unit else ""
    claimed = f"claimed {total.claimed}{unit}, " if total.claimed else ""
    difference = f", difference {total.difference}{unit}" if total.difference else ""
    return f"{total.name}: {claimed}right {total.right}{unit}{difference}"


def left_unchecked(rows: RowsReport, defaults: dict[str, JsonValue]) -> Iterator[tuple[str, str, str | None]]:
    """Yield a label, a line and a colour for all that was not compared, was assumed, or was passed over."""
    if rows.only_computed:
        yield ("computed", "the values were worked out, and nothing in the table was compared with them", "yellow")
    if rows.unchecked_columns:
        headers = (quoted(one.header) + " (--ignore)" * one.ignored for one in rows.unchecked_columns)
        yield ("unchecked", listing(headers), None)
    if absent := [name for name in rows.without_column if name not in defaults]:
        yield ("absent", f"{', '.join(absent)}: in every row, as there is no column", "yellow")
    for name, count in rows.by_default.items():
        where = f"{count:,} row{'s' * (count != 1)}" + ", as there is no column" * (name in rows.without_column)
        yield ("default", f"{name} = {written_value(defaults[name])}: in {where}", "yellow")
    yield from (("skipped", _passed_over(one), None) for one in _not_read(rows, rows))
    for table in rows.tables:
        yield from _joined(table, rows)


def _not_read(table: RowsReport | JoinedTable, rows: RowsReport) -> list[PassedOver]:
    """Return what the table passed over, but for the sheets that the run read as other tables."""
    tables: list[RowsReport | JoinedTable] = [rows, *rows.tables]
    read = {one.read_as.get("sheet") for one in tables if one.file == table.file}
    return [one for one in table.passed_over if one.sheet is None or one.sheet not in read]


def with_open_ones_joined(claims: Sequence[ClaimReport]) -> list[ClaimReport]:
    """Return the claims, with many that are unknown for one reason as one. A bad row would else bury its own cause."""
    reasons = Counter(claim.reason for claim in claims if claim.status is Status.UNKNOWN)
    many = {reason: count for reason, count in reasons.items() if count > _FEW_CLAIMS}
    rest = [claim for claim in claims if claim.status is not Status.UNKNOWN or claim.reason not in many]
    return rest + [
        ClaimReport(name=f"each of {count} claims", status=Status.UNKNOWN, reason=reason)
        for reason, count in many.items()
    ]


def _lines(rows: RowsReport, defaults: dict[str, JsonValue]) -> Iterator[str]:
    yield labelled("table", f"{rows.file}  ({_read_as(rows)})")
    if rows.currencies:
        yield labelled("currency", ", ".join(rows.currencies))
    for role, label in (("input", "inputs"), ("claimed", "checked")):
        columns = [one for one in rows.columns if one.role == role]
        if columns:
            names = (one.name if one.name == one.header else f"{one.name} (`{one.header}`)" for one in columns)
            yield labelled(label, ", ".join(names))
    if rows.carried:
        yield labelled("carried", ", ".join(f"{name} (from {source})" for name, source in rows.carried.items()))
    yield from (labelled(*note) for note in left_unchecked(rows, defaults))
    for path in rows.paths:
        yield labelled(
            path.name, f"{path.rows:,} row{'s' * (path.rows != 1)}, {_PATHS[path.name]}  [{', '.join(path.checked_by)}]"
        )
    for status in (Status.REFUTED, Status.INVALID, Status.UNKNOWN):
        problems = [problem for problem in rows.problems if problem.status is status]
        yield from (labelled(status, _problem(problem), "red") for problem in problems)
        if more := getattr(rows, status) - len({one.row if one.of_row is None else one.of_row for one in problems}):
            yield labelled("", f"and {more:,} more" + ("" if rows.results else "; --out lists every row"))
    yield from (labelled("total", total_of(total)) for total in rows.totals)
    if rows.results:
        yield labelled("wrote", f"{rows.results}  (the results)", "green")


def _joined(table: JoinedTable, rows: RowsReport) -> Iterator[tuple[str, str, None]]:
    unmatched = f", of which {table.unmatched:,} match{'es' * (table.unmatched == 1)} none" * bool(table.unmatched)
    counted = f"{table.total:,} row{'s' * (table.total != 1)}{unmatched}"
    yield "joined", f"{table.input}: {table.file}  ({_read_as(table)}), {counted}", None
    if table.unchecked_columns:
        yield "unchecked", f"in {table.file}: {listing(quoted(one.header) for one in table.unchecked_columns)}", None
    yield from (("skipped", f"in {table.file}, {_passed_over(one)}", None) for one in _not_read(table, rows))


def _read_as(rows: RowsReport | JoinedTable) -> str:
    how = rows.read_as
    said = [how["format"], f"sheet {how['sheet']}" if "sheet" in how else ""]
    said.append("" if how.get("delimiter", ",") == "," else f"separated by {how['delimiter']!r}")
    said.append("" if how.get("encoding", "utf-8") == "utf-8" else how["encoding"])
    said.append(f"table {how['table']}" if "table" in how else "")
    said.append({"1": "", "none": "no header"}.get(row := how.get("header_row", "1"), f"header on row {row}"))
    said.append(f"grouped by {how['group_by']}" if "group_by" in how else "")
    said.append(f"ordered by {how['order']}" if "order" in how else "")
    said += ["decimal comma" for column in rows.columns if column.decimal == "comma"]
    said += [f"dates {column.dates}" for column in rows.columns if column.dates]
    said += [f"{column.name} in {column.read_as}" for column in rows.columns if column.read_as]
    return ", ".join(dict.fromkeys(filter(None, said)))


def _passed_over(passed: PassedOver) -> str:
    if passed.files and passed.count:
        others = passed.count - len(passed.files)
        return f"{', '.join(passed.files)}{f' and {others:,} more' * (others > 0)}: {passed.reason}"
    if passed.rows is None or passed.count is None:
        return f"sheet {quoted(passed.sheet or '')}: {passed.reason}"
    more = f" and {passed.count - len(passed.rows):,} more" if passed.count > len(passed.rows) else ""
    return f"row{'s' * (passed.count > 1)} {', '.join(map(str, passed.rows))}{more}: {passed.reason}"


def _problem(problem: RowProblem) -> str:
    where = problem.file or f"row {problem.row}" if problem.of_row is None else f"row {problem.of_row}"
    where += f":{problem.line}" * bool(problem.line) + f" ({problem.invoice}, {problem.currency})" * bool(
        problem.invoice
    )
    if problem.difference is None or len(problem.difference) > 40:
        return f"{where}: {problem.reason}"
    values = f"claimed {problem.claimed}, right {problem.right}, difference {problem.difference}"
    return f"{where}: `{problem.column}`: {values}"


def labelled(label: str, text: str, colour: str | None = None) -> str:
    return f"  {typer.style(label.ljust(9), fg=colour)} {harmless(text)}"
