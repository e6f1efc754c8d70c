"""The path that any row can take: the exact evaluator works it out, and the provers confirm it.

Invariants:
- An `EvaluatedRow` holds exactly the values of the row's cells.
- Nothing here sets a row's status to verified. Only the kernel's `on_rows` finds a row verified.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from proofmint.claims.check.claim_file import Holds
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.errors import LimitReached, OutOfTime, Unsettled
from proofmint.claims.core.evaluator import MissingInput
from proofmint.claims.core.missing import lacking
from proofmint.claims.core.rule import Case
from proofmint.claims.core.values import are_equal
from proofmint.claims.lower.rows import EvaluatedRow, EvaluatedRows, RowRule
from proofmint.pipeline.engine.attempt import Attempt, SearchResult
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.reasons import describe_failure, why_not
from proofmint.pipeline.features.batch.checks import Checks
from proofmint.pipeline.features.batch.columns import EMPTY, Column
from proofmint.pipeline.features.batch.fault_places import gathered_from, in_column, outside
from proofmint.pipeline.features.batch.tally import RowFinding, mismatch
from proofmint.pipeline.kernel.rows import JudgedRows, on_rows
from proofmint.pipeline.kernel.rules import meets
from proofmint.pipeline.kernel.status import Status

ROWS_AT_ONCE = 8


@dataclass(frozen=True)
class SingleRow:
    """What the exact evaluator has against a row. With nothing, the row is unknown until a prover confirms it."""

    status: Status
    findings: list[RowFinding]
    evaluated: EvaluatedRow | None = None  # It is None unless every result has a value.
    false_claims: list[str] = field(default_factory=list)


def examine(checks: Checks, columns: Mapping[str, Column], row: int) -> SingleRow:
    """Read the row's cells, and return what the exact evaluator makes of them."""
    values, faults = {}, list[RowFinding]()
    for name, column in columns.items():
        value = None if row in column.bad else column.value(row)
        if value is None:
            fault = column.bad.get(row, EMPTY if name in checks.results else None)
            faults += [in_column(column, row, fault)] if fault else []
        else:
            values[name] = value
            faults += [] if name in checks.results else outside(column, row, value)
    if faults:
        return SingleRow(Status.INVALID, faults)
    facts = {name: value for name, value in values.items() if name not in checks.results}
    claimed = {name: values[name] for name in checks.layout.claimed}
    try:
        return _work_out(checks, columns, EvaluatedRow(checks.row_rule, facts, claimed), row)
    except MissingInput as missing:
        check = checks.row_rule
        terms = [*(one.term for one in check.rule.assumptions), *(one.term for one in check.results.values())]
        terms += check.claims.values()
        empty = lacking(check.rule, check.case_of(facts), terms, [missing.name]).needed
        return SingleRow(Status.INVALID, [in_column(columns[name], row, EMPTY) for name in empty])
    except Unsettled as unsettled:
        return SingleRow(Status.UNKNOWN, [RowFinding(str(unsettled))])
    except LimitReached as limit:
        return SingleRow(Status.INVALID, [RowFinding(str(limit))])


def false_claim(claim: Holds, case: Case, columns: Mapping[str, Column], row: int) -> RowFinding:
    """Return the finding that says why the claim is false on the case, which is that of this row."""
    try:
        reason = why_not(claim.condition.term, case)
    except LimitReached:  # Plans take longer loops than the evaluator does.
        reason = "it is false"
    reason += gathered_from([one for name, one in columns.items() if name in claim.condition.term.free], row)
    return RowFinding(f"{claim.name}: {reason}", claim=claim.name)


def _work_out(checks: Checks, columns: Mapping[str, Column], row: EvaluatedRow, place: int) -> SingleRow:
    """Return the broken assumption, or else each wrong result and false claim. Raise MissingInput and LimitReached."""
    case = row.case
    for assumption in checks.row_rule.rule.assumptions:
        if not case.evaluator.holds(assumption.term):
            read = [one for name, one in columns.items() if name in assumption.term.free]
            reason = f"it breaks an assumption: {why_not(assumption.term, case)}{gathered_from(read, place)}"
            return SingleRow(Status.INVALID, [RowFinding(reason)])
    findings, failures = [], set[str]()
    for name, named in checks.results.items():
        header = columns[name].header if name in row.claimed else None
        try:
            right = case.evaluator.evaluate(named.term)
        except Failure as failure:
            reason = describe_failure(failure)
            if name in checks.row_rule.rule.definitions:
                findings.append(RowFinding(reason, header))
            elif reason not in failures:  # Where two versions are compared, only the result's name says which fails.
                findings.append(RowFinding(f"`{name}`: {reason}"))
            failures.add(reason)
        else:
            if header is not None and not are_equal(row.claimed[name], right, named.type, named.within):
                findings.append(mismatch(named, header, row.claimed[name], right))
    false = [claim for claim in checks.claims if not row.truths[claim.name]]
    findings += [false_claim(claim, case, columns, place) for claim in false if not claim.advisory]
    status, names = Status.REFUTED if findings else Status.UNKNOWN, [claim.name for claim in false]
    return SingleRow(status, list(dict.fromkeys(findings)), None if failures else row, names)


def confirm(
    check: RowRule, checkers: Checkers, rows: Mapping[int, EvaluatedRow]
) -> Iterator[tuple[list[int], JudgedRows | str]]:
    """Have the provers confirm the rows together, or else one by one. Raise CheckerUnavailable.

    Yields the places of some rows, with the kernel's judgement of them or the reason why there is none.
    """
    together = EvaluatedRows(check, tuple(rows.values()))
    obligation = together.obligation
    try:
        result = Attempt(checkers, "rows", check.level).confirm(obligation)
    except (OutOfTime, LimitReached) as spent:
        result = SearchResult(why_open=str(spent) or "the time ran out")
    if meets(check.level, result.proofs):
        yield list(rows), on_rows(together, result.proofs)
    elif len(rows) == 1:
        yield list(rows), f"{result.why_open}; raise --timeout"
    else:
        for place, row in rows.items():
            yield from confirm(check, checkers, {place: row})
