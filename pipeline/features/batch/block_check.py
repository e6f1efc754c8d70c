"""Checks one block of rows: reads its cells, sends each row down the fastest path that fits, and adds up.

Invariants:
- A row is unknown until a path settles it, and it is verified only where the kernel's `on_rows` says so.
- The verdicts of a block count exactly the rows that are marked verified, so no row is lost or counted twice.
- A result is written or added to a control total only if a prover has vouched for it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, cast

import numpy as np

from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.rule import Level
from proofmint.claims.core.types import Quantity
from proofmint.claims.core.values import unit_of
from proofmint.claims.lower.integer_columns import Amounts, Lanes, Rows
from proofmint.claims.lower.loops.nested import ValueColumn, column_of, value_at
from proofmint.claims.lower.rows import EvaluatedRow
from proofmint.pipeline.features.batch import single
from proofmint.pipeline.features.batch.across.stacking import shortened
from proofmint.pipeline.features.batch.columns import Column, Texts
from proofmint.pipeline.features.batch.leaves import RowGroup, groups_of
from proofmint.pipeline.features.batch.near_texts import mark_near_misses
from proofmint.pipeline.features.batch.planned import PlannedGroup
from proofmint.pipeline.features.batch.reading import EarlierReading
from proofmint.pipeline.features.batch.results.rows import ResultRows
from proofmint.pipeline.features.batch.results.values import short_decimals
from proofmint.pipeline.features.batch.sources.table import Block
from proofmint.pipeline.features.batch.table_checkers import TableCheckers
from proofmint.pipeline.features.batch.tally import (
    SHOWN,
    Closing,
    KeptRows,
    RowFinding,
    RowPathName,
    Tally,
    ends,
    mismatch,
    why_wrong,
)
from proofmint.pipeline.kernel.rows import JudgedRows, count_rows, on_rows
from proofmint.pipeline.kernel.rules import EXACT
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.across.carrying import Carried

UNSANDBOXED = "Lean ran without a sandbox; see `verify doctor`"
_KEPT_AT_ONCE = 512  # An evaluated row holds all its steps, so it is soon dropped.
_PROBLEMS = (Status.REFUTED, Status.INVALID, Status.UNKNOWN)  # A row's code is a place in this, or the next number.
_VERIFIED_CODE = len(_PROBLEMS)


class BlockCheck:
    def __init__(self, checker: TableCheckers, block: Block, before: Closing | None = None) -> None:
        """Check every row, into `tally`. Raise Unreadable, WrongGuess and CheckerUnavailable."""
        self.checker, self.block, self.checks = checker, block, checker.checks
        layout, spellings = checker.setup.layout, checker.setup.spellings
        self.tally = Tally(span=block.span, passed_over=dict(block.passed_over))
        is_earlier = isinstance(checker.setup.reading, EarlierReading)
        self.texts = Texts(self.checks.row_rule.codes, is_guessed=block.is_encoding_guessed, is_earlier=is_earlier)
        self.tally.tidied.update({layout.headers[at]: block.tidied[at] for at in layout.columns.values()})
        self.columns = {
            name: Column(layout.headers[at], block.cells[at], self.checks.domains[name], spellings[at], self.texts)
            for name, at in layout.columns.items()
        }
        for name, column in self.columns.items():
            for at, count in column.rows_by_default.items():
                self.tally.defaults[full := f"{name}.{at}".rstrip(".")] = column.defaults[at]
                self.tally.rows_by_default[full] = count
        mark_near_misses(self.checks.compared_texts, self.columns, self.checks.row_rule.constants, self.texts)
        self.codes = np.full(block.count, _PROBLEMS.index(Status.UNKNOWN), np.int8)
        self.findings: dict[int, list[RowFinding]] = {}
        self.results = ResultRows(block, form, self.texts.value) if (form := checker.setup.results) else None
        for row, reason in block.broken.items():
            self._mark(row, Status.INVALID, [RowFinding(reason)])
        watcher = checker.setup.watcher
        self.keeps = bool(watcher or self.checks.view.table.claims)
        self.kept = list(self.checks.results) if watcher else self.checks.kept
        self.settled = {*block.broken}  # These rows are not checked.
        if checker.carrier:
            self._take_carried(checker.carrier.carry(block, self.columns, self.texts, before))
        self._check_singly(sorted(self._check_by_plans()))
        self.tally.total, verdict = block.count, self.tally.verdicts.get(None)
        for code, status in enumerate(_PROBLEMS):
            if len(rows := np.flatnonzero(self.codes == code)):
                self.tally.problems[status] = len(rows)
                self.tally.first += [(block.offset(row), status, self.findings[row]) for row in rows[:SHOWN].tolist()]
        verified = count_rows(self.checks.row_rule, None, verdict)
        require(verified + self.tally.problems.total() == block.count, "a row was lost, or was counted twice")
        if watcher:
            self.tally.watched, self.tally.kept = watcher.of_block(block, self.columns, self.tally.kept), []
        if self.results and form:
            statuses = (*_PROBLEMS, verdict.status) if verdict else _PROBLEMS
            lines = self.results.lines(statuses, self.codes, self.findings)
            self.tally.results = lines.with_places(block) if block.is_moved else form.encoded(lines.columns)
            self.tally.warnings |= self.results.warnings

    def _take_carried(self, carried: "Carried") -> None:
        """Add the columns of the carried inputs, and settle the rows that have none."""
        self.columns |= carried.columns
        self.tally.closing = carried.closing
        self.settled.update(carried.faults)
        findings = {fault: [RowFinding(fault[1])] for fault in {*carried.faults.values()}}
        for row, fault in carried.faults.items():
            self._mark(row, fault[0], findings[fault])

    def _keep(self, rows: Rows, columns: Mapping[str, ValueColumn]) -> None:
        """Keep what the claims about the table read of these rows, whose values a prover has vouched for."""
        cells = {name: columns[name] for name in self.kept if name in columns}
        offsets = rows if self.block.offsets is None else self.block.offsets[rows]
        self.tally.kept.append(KeptRows(offsets, cells, self.texts.by_code))

    def _keep_evaluated(self, rows: Mapping[int, EvaluatedRow]) -> None:
        """Do as `_keep`, for the rows with the same empty cells together."""
        alike: dict[tuple[str, ...], dict[int, Mapping[str, Value]]] = {}
        for row, one in rows.items():
            values = {var.name: value for var, value in one.case.facts.items()} | one.right
            alike.setdefault(tuple(name for name in self.kept if name in values), {})[row] = values
        for names, some in alike.items():
            kinds, number = self.checks.row_rule.kinds, self.texts.number
            columns = {name: column_of([one[name] for one in some.values()], kinds[name], number) for name in names}
            self._keep(np.array(list(some)), {name: shortened(one, kinds[name]) for name, one in columns.items()})

    def _mark(self, row: int, problem: Status, findings: list[RowFinding]) -> None:
        """Give the row a status other than verified, with its reasons."""
        self.codes[row] = _PROBLEMS.index(problem)
        if findings:
            self.findings[row] = findings

    def _mark_judged(self, rows: Rows, judged: JudgedRows, paths: Mapping[RowPathName, int]) -> Rows:
        """Mark the rows as the kernel has judged them, and count them. Return the places among them of the refuted."""
        wrong = np.flatnonzero(~judged.is_verified)
        self.codes[rows if len(rows) < self.block.count else slice(None)] = _VERIFIED_CODE
        self.codes[rows[wrong]] = _PROBLEMS.index(Status.REFUTED)
        self.tally.add_verdicts(judged.verdicts)
        self.tally.paths += Counter({(path, judged.checked_by): count for path, count in paths.items()})
        self.tally.versions |= judged.versions
        self.tally.tolerated += Counter(judged.tolerated)
        return wrong

    def _check_by_plans(self) -> set[int]:
        """Check the rows that a plan fits, and return the others."""
        left = {row for column in self.columns.values() for row in column.bad}
        rows = np.arange(self.block.count)
        if left or self.settled:
            rows = np.delete(rows, [*left, *self.settled])
        # An empty cell gets a stand-in only where nothing but the plans reads its column.
        inputs = () if self.checker.lean_rows else self.checks.row_rule.inputs
        may_be_empty = [name for name in inputs if name in self.columns and not (self.keeps and name in self.kept)]
        for group in groups_of(self.columns, rows, may_be_empty) if len(rows) else ():
            has_claims = self.checks.layout.claimed.keys() <= group.cells.keys()
            for planned in self._vouched(group) if has_claims else [group.rows]:
                if isinstance(planned, PlannedGroup):
                    self._take(planned, on_rows(planned.computed, planned.theorems))
                else:
                    left.update(planned.tolist())
        return left - self.settled

    def _vouched(self, group: RowGroup) -> Iterator[PlannedGroup | Rows]:
        """Yield each row once: as computed, with the theorems that the level asks for, or as left."""
        for planned in self.checker.planner.compute(group):
            if (lean := self.checker.lean) is None or not isinstance(planned, PlannedGroup):
                yield planned
                continue
            for checked in lean.confirm(planned):
                if isinstance(checked, PlannedGroup) and not lean.is_sandboxed:
                    self.tally.warnings.add(UNSANDBOXED)
                yield checked

    def _take(self, planned: PlannedGroup, judged: JudgedRows) -> None:
        """Record the statuses, reasons, results and totals of rows that a plan has computed."""
        rows, computed = planned.rows, planned.computed
        wide = int(np.count_nonzero(computed.is_wide))
        wrong = self._mark_judged(rows, judged, {"fast": len(rows) - wide, "wide": wide})
        others = self._explain_at_once(planned, wrong[SHOWN:], self.results) if self.results else wrong[:0]
        for at in [*wrong[:SHOWN].tolist(), *others.tolist()]:
            self.findings[int(rows[at])] = self._findings(planned, at)
        for name, flags in computed.holds.items():
            self._count_false(name, rows[~flags])
        amounts = [name for name, named in self.checks.results.items() if isinstance(named.type, Quantity)]
        for currency, some in self._by_currency(rows):
            for name in amounts:
                said = cast(Amounts, computed.cells[name]).only(some).total() if name in computed.cells else Fraction(0)
                right = cast(Amounts, computed.right[name]).only(some).total()
                self.tally.count_in(name + currency, None if said is None or right is None else (said, right))
        if self.results:
            self.results.put_computed(rows, computed)
        if self.keeps:
            self._keep(rows, {**computed.cells, **computed.right})

    def _by_currency(self, rows: Rows) -> list[tuple[str, Lanes]]:
        """Return what follows a result's name in the key of each control total, and which of the rows it covers."""
        if (column := self.checker.setup.currency) is None:
            return [("", slice(None))]
        codes = np.array(self.block.cells[column].only(rows).text.to_pylist())
        return [(f" {code}", np.flatnonzero(codes == code)) for code in np.unique(codes)]

    def _explain_at_once(self, planned: PlannedGroup, wrong: Rows, results: ResultRows) -> Rows:
        """Write the reasons of the rows that are wrong only in their amounts, and return the others."""
        computed, is_plain = planned.computed, np.ones(len(wrong), bool)
        for claim in self.checks.claims:
            is_plain &= claim.advisory | computed.holds[claim.name][wrong]
        plain = wrong[is_plain]
        reasons: list[list[str]] = [[] for _ in plain]
        for name, agrees in computed.agrees.items():
            if len(places := np.flatnonzero(~agrees[plain])):
                named = self.checks.results[name]
                if not isinstance(named.type, Quantity):
                    return wrong
                sides = [
                    short_decimals(named.type, cast(Amounts, amounts).only(plain[places]))
                    for amounts in (computed.cells[name], computed.right[name])
                ]
                if sides[0] is None or sides[1] is None:
                    return wrong
                unit = f" {unit_of(named.type)}".rstrip()
                for at, said, right in zip(places.tolist(), sides[0].to_pylist(), sides[1].to_pylist(), strict=True):
                    reasons[at].append(why_wrong(named, said + unit, right + unit))
        results.put_reasons(planned.rows[plain], map("; ".join, reasons))
        return wrong[~is_plain]

    def _findings(self, planned: PlannedGroup, at: int) -> list[RowFinding]:
        """Return what is wrong with one of the computed rows."""
        computed, row, findings = planned.computed, int(planned.rows[at]), []
        for name, agrees in computed.agrees.items():
            if not agrees[at] and (claimed := self.columns[name].value(row)) is not None:
                right = value_at(computed.right[name], self.checks.results[name].type, at, self.texts.value)
                findings.append(mismatch(self.checks.results[name], self.columns[name].header, claimed, right))
        false = [claim for claim in self.checks.claims if not (claim.advisory or computed.holds[claim.name][at])]
        case = self.checks.row_rule.case_of(self._facts(row) if false else {})
        return findings + [single.false_claim(claim, case, self.columns, row) for claim in false]

    def _facts(self, row: int) -> Mapping[str, Value]:
        """Return the row's inputs by name, without the empty ones."""
        values = {name: self.columns[name].value(row) for name in self.checks.row_rule.inputs}
        return {name: value for name, value in values.items() if value is not None}

    def _count_false(self, name: str, false: Rows | list[int]) -> None:
        """Count these rows, in ascending order, as ones on which the claim is false. Keep the reason of the first."""
        self.tally.false_rows[name] += len(false)
        earlier = self.tally.broken_at.get(name)
        if len(false) and (earlier is None or self.block.offset(false[0]) < earlier[0]):
            claim, row = next(claim for claim in self.checks.claims if claim.name == name), int(false[0])
            reason = single.false_claim(claim, self.checks.row_rule.case_of(self._facts(row)), self.columns, row).reason
            self.tally.broken_at[name] = self.block.offset(row), reason.removeprefix(f"{name}: ")

    def _check_singly(self, rows: list[int]) -> None:
        """Check these rows by the exact evaluator and the provers, a few at a time."""
        kept: dict[int, EvaluatedRow] = {}
        for first in range(0, len(rows), single.ROWS_AT_ONCE):
            if self.checker.is_closed:
                raise CheckerUnavailable("the run was stopped")
            confirmed = self._check_few(rows[first : first + single.ROWS_AT_ONCE])
            for row, one in confirmed.items():
                self._count_in(one, self._by_currency(np.array([row]))[0][0])
                if self.results:
                    self.results.put_evaluated(row, one)
            kept |= confirmed if self.keeps else {}
            if len(kept) >= _KEPT_AT_ONCE or first + single.ROWS_AT_ONCE >= len(rows):
                self._keep_evaluated(kept)
                kept.clear()

    def _check_few(self, rows: list[int]) -> dict[int, EvaluatedRow]:
        """Settle the rows, and return those whose results a prover has confirmed."""
        examined = {row: single.examine(self.checks, self.columns, row) for row in rows}
        for row, one in examined.items():
            self._mark(row, one.status, one.findings)
            for name in one.false_claims:
                self._count_false(name, [row])
        evaluated = {row: one.evaluated for row, one in examined.items() if one.evaluated}
        for places, judged in self.checker.confirm(evaluated) if evaluated else ():
            if isinstance(judged, JudgedRows):
                self._mark_judged(np.array(places), judged, {"single": len(places)})
                if Level.LEAN in judged.versions and not self.checker.checkers.is_lean_sandboxed:
                    self.tally.warnings.add(UNSANDBOXED)
            else:
                self.findings.setdefault(places[0], [RowFinding(judged)])
                del evaluated[places[0]]
        refuted = [row for row, one in examined.items() if one.status is Status.REFUTED and row not in evaluated]
        self.tally.paths += Counter({("single", (EXACT,)): len(refuted)})
        return evaluated

    def _count_in(self, row: EvaluatedRow, currency: str) -> None:
        """Add a confirmed row's amounts to the control totals."""
        for name, right in row.right.items():
            claimed = row.claimed.get(name, Fraction(0))
            if isinstance(self.checks.results[name].type, Quantity):
                assert isinstance(claimed, Fraction) and isinstance(right, Fraction)
                self.tally.count_in(name + currency, (claimed, right) if ends(claimed) and ends(right) else None)
