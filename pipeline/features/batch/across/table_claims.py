"""Judges the claims about a whole table, once its rows are checked.

This module is trusted. Its invariants:
- A claim is judged only if a prover has vouched for the values of every row, and each of them was kept once.
- It is verified only by the conjunction of the verdicts on the rows, on each step, and on the reduced claim.
- A step that has no value is missing, so the claim is not verified if it reads that step.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.evaluator import MissingInput, Value
from proofmint.claims.core.rule import Input, Named, Rule
from proofmint.claims.core.table_rule import TableClaim
from proofmint.claims.core.terms import NUMBER, Op, Term, length, variable
from proofmint.claims.core.types import PURE_NUMBER, Domain, ListOf, Record, sort_of
from proofmint.claims.lower.aggregates import ROW_NUMBER, Aggregate, ReducedClaim
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn
from proofmint.claims.lower.rows import RowRule
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.features.batch.across.by_keys import fold_by_keys
from proofmint.pipeline.features.batch.across.folds import Folder
from proofmint.pipeline.features.batch.across.kept_table import KeptTable
from proofmint.pipeline.features.batch.across.provers import (
    NO_RESULT,
    NoResult,
    RowProvers,
    SideRule,
    Unconfirmed,
    as_results,
    why_no_result,
)
from proofmint.pipeline.features.batch.across.refutations import FalseRows, why_false, with_row_numbers
from proofmint.pipeline.features.batch.across.spill import ColumnStore
from proofmint.pipeline.features.batch.across.stacking import end_to_end
from proofmint.pipeline.features.batch.checks import HAS_VALUES, Checks
from proofmint.pipeline.features.batch.tally import Tally
from proofmint.pipeline.kernel.rows import count_rows, on_all_rows
from proofmint.pipeline.kernel.rules import EXACT, conjunction
from proofmint.pipeline.kernel.status import Status

MOST_LISTED_ROWS = 10_000
_TOO_LONG = (
    f"it needs all rows in one list, which may have at most {MOST_LISTED_ROWS:,}; write it with sum, len, min, max, "
    "all, any and distinct, and compare one row with others only by =="
)


class _NoStep(Exception):
    """A step has no value. A claim that reads it has this outcome."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def table_claim_outcome(
    claim: TableClaim, checks: Checks, tally: Tally, table: KeptTable, provers: RowProvers, name: str
) -> Outcome:
    """Return the outcome of a claim on the table of this name. Raise CheckerUnavailable and OSError."""
    check, so_far = checks.row_rule, tally.verdicts.get(HAS_VALUES)
    if (on_rows := on_all_rows(check, HAS_VALUES, so_far, tally.total)) is None:
        lacking = tally.total - count_rows(check, HAS_VALUES, so_far)
        reason = f"it rests on every row, and {lacking:,} of {tally.total:,} {'has' if lacking == 1 else 'have'}"
        return Outcome(Status.UNKNOWN, reason=f"{reason} no right values")
    if table.count != tally.total:
        raise Disagreement("a row was lost on its way to the claims about the table, or was counted twice")

    def attempt(*, by_groups: bool) -> Outcome:
        with ExitStack() as cleanup:
            (folder := Folder(provers)).verdicts.append(on_rows)
            return _Judge(claim, checks, table, provers, folder, name, ColumnStore(cleanup)).outcome(by_groups)

    try:
        return attempt(by_groups=True)
    except _NoStep as stopped:
        # A step by keys works out more than the claim itself may, so its failure refutes nothing.
        if table.count <= MOST_LISTED_ROWS:
            return attempt(by_groups=False)
        return Outcome(Status.UNKNOWN, reason=stopped.outcome.reason)


class _Judge:
    def __init__(
        self,
        claim: TableClaim,
        checks: Checks,
        table: KeptTable,
        provers: RowProvers,
        folder: Folder,
        name: str,
        store: ColumnStore,
    ) -> None:
        self.claim, self.table, self.provers, self.folder, self.name = claim, table, provers, folder, name
        self.check, self.store = checks.row_rule, store
        self.fields = {
            name: replace(named, term=variable(name, named.term.sort)) if name in checks.kept else named
            for name, named in claim.fields.items()
        }
        self.kinds = dict(self.check.kinds) | {ROW_NUMBER.data: PURE_NUMBER}
        self.constants: dict[str, Value] = dict(self.check.constants)  # The steps over all rows join these.
        self.by_keys: list[str] = []  # These steps have a column in the store.
        self.stopped: dict[str, Outcome] = {}
        self.false_rows: dict[str, FalseRows] = {}

    def outcome(self, by_groups: bool) -> Outcome:
        """Return the claim's outcome. Raise _NoStep if a step by keys has no value."""
        fields = {name: named.term for name, named in self.fields.items()}
        reduced = ReducedClaim(self.claim, fields, self._length, by_groups=by_groups)
        needs_list = self.claim.rows.data in reduced.condition.free
        if needs_list and self.table.count > MOST_LISTED_ROWS:
            return Outcome(Status.UNKNOWN, reason=_TOO_LONG)
        for step in reduced.steps:
            self.kinds[step.var.data] = PURE_NUMBER
            try:
                if step.keys:
                    self._by_keys(step)
                else:
                    self._over_all(step, reduced.counts_false.get(step.var))
            except Unconfirmed as unconfirmed:
                self.stopped[step.var.data] = Outcome(Status.UNKNOWN, reason=str(unconfirmed))
            except _NoStep as stopped:
                if step.keys:
                    raise
                self.stopped[step.var.data] = stopped.outcome
        try:
            return self._closed(reduced, self._whole_list() if needs_list else {})
        except _NoStep as stopped:  # The claim itself may never read the field that failed.
            return Outcome(Status.UNKNOWN, reason=stopped.outcome.reason)
        except Unconfirmed as unconfirmed:
            return Outcome(Status.UNKNOWN, reason=str(unconfirmed))

    def _length(self, items: Term) -> int | None:
        """Return the length of a list that is the same for the whole table, or None."""
        with suppress(*NO_RESULT):
            if items.free <= self.check.constants.keys():
                return int(self.check.case_of({}).evaluator.evaluate(length(items)))
        return None

    def _rule(self, results: Mapping[str, Named], claims: Mapping[str, Term]) -> SideRule:
        """Return a rule on the columns, the constants and the steps so far that its terms read."""
        terms = [*(named.term for named in results.values()), *claims.values()]
        read = sorted({name for term in terms for name in term.free})
        inputs = [Input(variable(name, sort_of(self.kinds[name])), Domain.of(self.kinds[name])) for name in read]
        check = RowRule(
            rule=Rule(tuple(inputs), (), {}),
            digest=f"`{self.claim.name}` comes out as the exact evaluator says",
            level=self.check.level,
            inputs=tuple(name for name in read if name not in self.constants),
            constants={name: self.constants[name] for name in read if name in self.constants},
            results=results,
            claimed=(),
            claims=claims,
            counted=tuple(claims),
            codes=self.check.codes,
        )
        return SideRule(self.provers, check)

    def _pieces(self, rule: SideRule) -> Iterator[tuple[Rows, Mapping[str, ValueColumn], Mapping[str, ValueColumn]]]:
        """Yield the numbers, the cells and the results of the rows in each piece. Raise _NoStep and Unconfirmed."""
        steps = {name: self.store.get(name) for name in self.by_keys if name in rule.check.inputs}
        for numbers, columns in self.table.pieces():
            columns |= {name: next(found) for name, found in steps.items()}
            cells = {name: columns[name] for name in rule.check.inputs if name in columns}
            plain = {name: _as_it_is(named.term, cells, len(numbers)) for name, named in rule.check.results.items()}
            if None not in plain.values():
                yield numbers, cells, cast(Mapping[str, ValueColumn], plain)
                continue
            try:
                found = rule.work_out(cells, len(numbers), self.table.texts)
            except NoResult as none:
                raise _NoStep(
                    self._without_value(none.cause, f"on row {numbers[none.lane]} of {self.name}, ")
                ) from None
            self.folder.verdicts.append(found.verdict)
            yield numbers, cells, found.right

    def _without_value(self, cause: Exception, where: str = "") -> Outcome:
        """Return the outcome of a claim whose evaluation ends with one of `NO_RESULT`."""
        if isinstance(cause, MissingInput) and cause.name in self.stopped:
            return self.stopped[cause.name]
        if isinstance(cause, Failure):
            return Outcome(Status.REFUTED, (EXACT,), where + why_no_result(cause))
        status = Status.INVALID if isinstance(cause, MissingInput) else Status.UNKNOWN
        return Outcome(status, reason=where + why_no_result(cause))

    def _over_all(self, step: Aggregate, is_against: Term | None) -> None:
        """Work out a step over all rows. Raise _NoStep and Unconfirmed."""
        rule, folded, false = self._rule(as_results([step.term]), {}), [], FalseRows()
        for numbers, cells, right in self._pieces(rule):
            (amounts,) = cast(Sequence[Amounts], right.values())
            folded.append(self.folder.fold(step.op, amounts))
            if is_against and (lane := false.take(numbers, amounts.units != 0)) is not None:
                false.explain(is_against, rule.check.case_of(rule.facts_at(cells, lane, self.table.texts)))
        self.constants[step.var.data] = self.folder.fold(step.op, cast(Amounts, end_to_end(folded))).at(0)
        if is_against:
            self.false_rows[step.var.data] = false

    def _by_keys(self, step: Aggregate) -> None:
        """Work out a step that has a value for each row. Raise _NoStep and Unconfirmed."""
        sought, width = () if step.sought == step.keys else step.sought, len(step.keys)
        rule = self._rule(as_results([step.term, *step.keys, *sought]), {})

        def lanes() -> Iterator[tuple[Sequence[Amounts], Amounts]]:
            for numbers, _, right in self._pieces(rule):
                columns = list(right.values())
                if sought:  # Each row asks in a lane of its own, which adds nothing to the sum.
                    asking = [Amounts(np.zeros(len(numbers), np.int64)), *columns[1 + width :]]
                    columns = list(map(end_to_end, zip(columns[: 1 + width], asking, strict=True)))
                values, *keys = cast(list[Amounts], columns)
                yield keys, values

        for column in fold_by_keys(step.op, lanes(), self.table.count * (1 + bool(sought)), self.folder):
            self.store.put(step.var.data, column.only(slice(len(column.units) // 2 if sought else 0, None)))
        self.by_keys.append(step.var.data)

    def _whole_list(self) -> dict[str, ValueColumn]:
        """Return the one cell that holds all rows, in the order of the file. Raise _NoStep and Unconfirmed."""
        keys = {name: f"field {name}" for name in self.fields}  # A result may not be named like an input.
        pieces = list(self._pieces(self._rule({keys[name]: named for name, named in self.fields.items()}, {})))
        rows = Records({name: end_to_end([right[key] for _, _, right in pieces]) for name, key in keys.items()})
        order = np.argsort(np.concatenate([numbers for numbers, _, _ in pieces]))
        kind = Record(tuple((name, named.type) for name, named in self.fields.items()))
        self.kinds[self.claim.rows.data] = ListOf(kind)
        return {self.claim.rows.data: Lists.of(np.array([len(order)]), rows.only(order))}

    def _closed(self, reduced: ReducedClaim, cells: Mapping[str, ValueColumn]) -> Outcome:
        """Return the outcome of the reduced claim. Raise Unconfirmed."""
        rule = self._rule({}, {self.claim.name: (condition := reduced.condition)})
        case = rule.check.case_of(rule.facts_at(cells, 0, self.table.texts))
        try:
            holds = case.evaluator.evaluate(condition)
            rule = rule if holds else self._rule({}, {self.claim.name: ~condition})
            last = rule.work_out(cells, 1, self.table.texts).verdict
        except NO_RESULT as cause:
            return self._without_value(cause)
        verdict = conjunction([*self.folder.verdicts, last], self.check.level)
        if holds:
            return Outcome.of(verdict)
        reason = why_false(reduced, case, self.false_rows, self.name)
        if cells:
            numbers = np.sort(np.concatenate([numbers for numbers, _ in self.table.pieces()]))
            reason = with_row_numbers(reason, condition, self.claim.rows, numbers, self.name)
        return Outcome(Status.REFUTED, verdict.checked_by, reason)


def _as_it_is(term: Term, cells: Mapping[str, ValueColumn], count: int) -> ValueColumn | None:
    """Return the column of a term that is a cell or the number 1, and so takes no arithmetic. Else return None."""
    if term.op is Op.CONST and term.sort is NUMBER and term.data == Fraction(1):
        return Amounts(np.ones(count, np.int64))
    return cells.get(term.data) if term.op is Op.VAR else None
