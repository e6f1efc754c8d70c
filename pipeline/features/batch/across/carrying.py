"""Gives the rows of a block their carried inputs, and has the provers check each link from one row to the next.

This module is trusted. Its invariants:
- The first row of a sequence has the value of `first`, or the one that the part before handed on.
- Any other row has a value only if the row before it has one and is legal, and a prover has checked that the value is
  the right one of that row. What that row claims plays no part.
- Every other row is among the faults, and so is not checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.cases import plainest
from proofmint.claims.core.errors import Disagreement, Unsettled
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.missing import in_words
from proofmint.claims.core.rule import Input, Named, Rule
from proofmint.claims.core.table_rule import Carry
from proofmint.claims.core.terms import Op, variable, walk
from proofmint.claims.core.types import Domain, sort_of
from proofmint.claims.core.values import as_term
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.claims.lower.loops.nested import ValueColumn, column_of, value_at
from proofmint.claims.lower.rows import EvaluatedRow, RowRule
from proofmint.pipeline.features.batch.across.carry_proposer import CarryProposer
from proofmint.pipeline.features.batch.across.provers import NO_RESULT, RowProvers, SideRule, Unconfirmed, why_no_result
from proofmint.pipeline.features.batch.across.stacking import end_to_end, put_together, shortened
from proofmint.pipeline.features.batch.columns import Column, Texts
from proofmint.pipeline.features.batch.leaves import groups_of
from proofmint.pipeline.features.batch.row_view import written_name
from proofmint.pipeline.features.batch.set_values import why_outside
from proofmint.pipeline.features.batch.sources.nested import empty_cells
from proofmint.pipeline.features.batch.sources.table import Block
from proofmint.pipeline.features.batch.tally import Closing
from proofmint.pipeline.kernel.status import Status
from proofmint.proposer.recurrences import MOST_BITS

RowFault = tuple[Status, str]
_IS_INVALID = Status.INVALID, "that row is invalid"
_TOO_LONG = Status.INVALID, "its value there has more than 1,000 digits; round it"
_WRONG = "the provers refuse a value that was carried from one row to the next"


class CarriedColumn(Column):
    """The values of an input that has no cells. Those of the rows with a fault mean nothing."""

    def __init__(self, header: str, values: ValueColumn, count: int, domain: Domain, texts: Texts) -> None:
        super().__init__(header, empty_cells(0), domain, {}, texts)
        self.on_steps = self.with_odd = values
        self.is_empty = np.zeros(count, bool)


@dataclass(frozen=True)
class Carried:
    """What a block's rows carry."""

    columns: Mapping[str, Column]
    faults: Mapping[int, RowFault]  # These rows have no carried values.
    closing: Closing | None  # It is for the next part, if the sequence goes on there.


class Carrier:
    """Any thread may use it."""

    def __init__(self, view: ClaimFile, check: RowRule, provers: RowProvers, first_row: int) -> None:
        """Take the `row_view` of a file that carries inputs, and the number of the table's first row."""
        self.carries, self.check, self.first_row = view.table.carries, check, first_row
        self.names = in_words([written_name(one.input) for one in self.carries])
        nexts = {f"next {one.input.name}": one.source for one in self.carries}
        bare = replace(check, claims={}, counted=())
        self.links = SideRule(provers, replace(bare, digest=f"{check.digest} links", results=nexts, claimed=(*nexts,)))
        firsts = {f"first {one.input.name}": _first(one, check) for one in self.carries}
        read = {name for named in firsts.values() for name in named.term.free}
        inputs = [var for var in check.rule.inputs if var.name in read]
        own = {name: check.kinds[name] for name in check.claimed if name in read}
        inputs += [Input(variable(name, sort_of(kind)), Domain.of(kind)) for name, kind in own.items()]
        names = tuple(var.name for var in inputs if var.name not in check.constants)
        rule, digest = Rule(tuple(inputs), (), {}), f"{check.digest} first"
        self.firsts = SideRule(
            provers, replace(bare, rule=rule, digest=digest, inputs=names, results=firsts, claimed=())
        )
        self.proposer = CarryProposer(self.links.check, [one.input.name for one in self.carries])

    def carry(self, block: Block, columns: Mapping[str, Column], texts: Texts, before: Closing | None) -> Carried:
        """Return what the rows carry, given their columns. Raise CheckerUnavailable and Disagreement."""
        return _BlockCarry(self, block, columns, texts).carried(before)


def _first(carry: Carry, check: RowRule) -> Named:
    """Return `first`, or else the input's own cell, or else the value that it has where it is left out."""
    name, domain = written_name(carry.input), carry.input.domain
    if carry.first:
        return carry.first
    if name in check.claimed:
        return replace(carry.source, term=variable(name, carry.input.term.sort))
    assert domain.may_be_left_out
    return replace(
        carry.source, term=as_term(plainest(domain) if domain.default is None else domain.default, domain.type)
    )


def _is_too_long(value: Value) -> bool:
    if isinstance(value, dict):
        return any(map(_is_too_long, value.values()))
    return isinstance(value, Fraction) and max(map(int.bit_length, value.as_integer_ratio())) > MOST_BITS - 64


class _BlockCarry:
    """A place counts the block's rows sequence by sequence, each in its order."""

    def __init__(self, carrier: Carrier, block: Block, columns: Mapping[str, Column], texts: Texts) -> None:
        assert block.sequences is not None
        self.carrier, self.block, self.columns, self.texts = carrier, block, columns, texts
        self.sequences, self.order = block.sequences, block.sequences.order
        self.starts, self.ends = block.sequences.starts[:-1], block.sequences.starts[1:]
        is_whole = (
            len(self.order) == block.count == self.ends[-1] and np.bincount(self.order, minlength=block.count).all()
        )
        if not (is_whole and self.starts[0] == 0 and (self.starts < self.ends).all()):
            raise Disagreement("a row was lost as the rows were put in their sequences")
        self.place_of = np.empty(block.count, np.intp)
        self.place_of[self.order] = np.arange(block.count)
        self.sequence_at = np.repeat(np.arange(len(self.starts)), self.ends - self.starts)
        self.inputs = {name: columns[name] for name in carrier.check.inputs if name in columns}
        self.kinds = {one.input.name: one.input.domain.type for one in carrier.carries}
        # Each sequence has its values up to here. Where it goes on, the place after its last row counts too.
        self.stops = self.ends + block.sequences.goes_on
        self.why: dict[int, RowFault] = {}  # by the sequence that stops early

    def carried(self, before: Closing | None) -> Carried:
        if self.sequences.continues != (before is not None) or (before and len(self.starts) > 1):
            raise Disagreement("a part of a sequence came without the part before it")
        openings = self._handed_on(before) if before else self._first_values()
        for row in {*self.block.broken, *(row for column in self.inputs.values() for row in column.bad)}:
            self._stop_after(row, _IS_INVALID)
        cells = {name: one.with_odd if one.odd else one.on_steps for name, one in self.inputs.items()}
        counts = np.maximum(self.stops - self.starts - 1, 0)
        proposal = self.carrier.proposer.propose(cells, openings, self.order, self.starts, counts, self.texts)
        # The same lane is the next value of one row and the carried value of the row after it.
        lanes = np.roll(self.order, 1)
        lanes[self.starts] = self.block.count + np.arange(len(self.starts))
        own, nexts = {}, {}
        for carry, name in zip(self.carrier.carries, self.kinds, strict=True):
            values = end_to_end([proposal.nexts[name], openings[name]]).only(lanes[self.place_of])
            own[name] = self._column(name, values, carry.input.domain)
            nexts[f"next {name}"] = self._column(name, proposal.nexts[name], Domain.of(self.kinds[name]))
        self._check_links(self.inputs | own, nexts, proposal.is_given)
        faults = {
            row: fault
            for at, fault in self.why.items()
            for row in self.order[self.stops[at] : self.ends[at]].tolist()
            if row not in self.block.broken
        }
        return Carried(own, faults, self._closing(nexts) if self.sequences.goes_on else None)

    def _column(self, name: str, values: ValueColumn, domain: Domain) -> Column:
        return CarriedColumn(name, values, self.block.count, domain, self.texts)

    def _closing(self, nexts: Mapping[str, Column]) -> Closing:
        if fault := self.why.get(len(self.starts) - 1):
            return Closing({}, fault)
        last = int(self.order[-1])
        values = [value_at(one.on_steps, one.domain.type, last, self.texts.value) for one in nexts.values()]
        return Closing(dict(zip(self.kinds, values, strict=True)))

    def _stop(self, sequence: int, place: int, fault: RowFault) -> None:
        """Give no values to the rows of a sequence from this place on, unless it stops there or earlier already."""
        if place < self.stops[sequence]:
            self.stops[sequence], self.why[sequence] = place, fault

    def _stop_after(self, row: int, cause: RowFault) -> None:
        place, number = int(self.place_of[row]), self.carrier.first_row + self.block.offset(row)
        reason = f"{self.carrier.names} cannot be carried past row {number}, earlier in this sequence: {cause[1]}"
        self._stop(int(self.sequence_at[place]), place + 1, (cause[0], reason))

    def _of_values(self, values: Sequence[Mapping[str, Value]]) -> dict[str, ValueColumn]:
        """Return columns of these carried values, with placeholders for those that are missing."""
        blanks = {one.input.name: plainest(one.input.domain) for one in self.carrier.carries}
        return {
            name: shortened(column_of([one.get(name, blanks[name]) for one in values], kind, self.texts.number), kind)
            for name, kind in self.kinds.items()
        }

    def _handed_on(self, before: Closing) -> dict[str, ValueColumn]:
        if before.fault:
            self._stop(0, 0, before.fault)
        return self._of_values([before.values])

    def _first_values(self) -> dict[str, ValueColumn]:
        """Return each carried input on the first row of each sequence, and stop the sequences that have none."""
        rule, rows = self.carrier.firsts, self.order[self.starts]
        terms = [named.term for named in rule.check.results.values()]
        if not any(part.op in (Op.CALL, Op.VAR) for part in walk(terms)):  # They are written out, as facts are.
            same = self._of_values([self._by_input(EvaluatedRow(rule.check, {}, {}).right)])
            return {name: column.only(np.zeros(len(rows), np.intp)) for name, column in same.items()}
        read = {name: self.columns[name] for name in rule.check.inputs}
        is_left = np.isin(rows, [*self.block.broken, *(row for column in read.values() for row in column.bad)])
        pieces, left = list[tuple[Rows, Mapping[str, ValueColumn]]](), rows[is_left].tolist()
        for group in groups_of(read, np.sort(rows[~is_left])) if not is_left.all() else ():
            for found in rule.by_plans(group):
                if isinstance(found, tuple):
                    pieces.append((found[0].rows, dict(zip(self.kinds, found[0].computed.right.values(), strict=True))))
                else:
                    left += found.tolist()
        if left:
            pieces.append((np.array(left), self._of_values([self._first_value(read, row) for row in left])))
        return {
            name: shortened(
                put_together([(self.sequence_at[self.place_of[at]], one[name]) for at, one in pieces]), kind
            )
            for name, kind in self.kinds.items()
        }

    def _by_input(self, right: Mapping[str, Value]) -> dict[str, Value]:
        return dict(zip(self.kinds, right.values(), strict=True))

    def _first_value(self, read: Mapping[str, Column], row: int) -> Mapping[str, Value]:
        """Return the carried values of one first row. If it has none, stop its sequence."""
        found = self._evaluated(self.carrier.firsts, read, {}, row)
        try:
            if isinstance(found, EvaluatedRow) and list(self.carrier.firsts.confirm({row: found})):
                return self._by_input(found.right)
        except Unconfirmed as unconfirmed:
            found = Status.UNKNOWN, str(unconfirmed)
        assert isinstance(found, tuple)
        place, number = int(self.place_of[row]), self.carrier.first_row + self.block.offset(row)
        reason = f"this sequence has no first {self.carrier.names} on row {number}: {found[1]}"
        self._stop(int(self.sequence_at[place]), place, (found[0], reason))
        return {}

    def _evaluated(
        self, rule: SideRule, columns: Mapping[str, Column], nexts: Mapping[str, Column], row: int
    ) -> EvaluatedRow | RowFault:
        """Return a row as the exact evaluator works it out, or why it has no results."""
        if row in self.block.broken:
            return _IS_INVALID
        facts: dict[str, Value] = {}
        for name, column in columns.items():
            if fault := column.bad.get(row) or (
                (value := column.value(row)) is not None and why_outside(value, column.domain)
            ):
                return Status.INVALID, f"`{column.header}`: {fault}"
            facts |= {} if value is None else {name: value}
        claimed = {name: value for name, column in nexts.items() if (value := column.value(row)) is not None}
        evaluated = EvaluatedRow(rule.check, facts, claimed)
        try:
            if not all(evaluated.case.evaluator.holds(assumed.term) for assumed in rule.check.rule.assumptions):
                return _IS_INVALID
            _ = evaluated.right
        except NO_RESULT as cause:
            return Status.UNKNOWN if isinstance(cause, Unsettled) else Status.INVALID, why_no_result(cause)
        return evaluated

    def _check_links(self, columns: Mapping[str, Column], nexts: Mapping[str, Column], is_given: Flags) -> None:
        """Stop each sequence after its first row whose next values are not proved. Raise Disagreement."""
        rule, is_proved = self.carrier.links, np.zeros(self.block.count, bool)
        is_needed = (np.arange(self.block.count) + 1 < self.stops[self.sequence_at])[self.place_of]
        rows = np.flatnonzero(is_needed & is_given)
        for group in groups_of({**columns, **nexts}, rows) if len(rows) else ():
            for found in rule.by_plans(group):
                if isinstance(found, tuple):
                    is_proved[found[0].rows] = found[1].is_verified
        evaluated: dict[int, EvaluatedRow] = {}
        for place in np.flatnonzero((is_needed & ~is_proved)[self.order]).tolist():
            if place + 1 < self.stops[self.sequence_at[place]]:
                one = self._evaluated(rule, columns, nexts, row := int(self.order[place]))
                if not isinstance(one, EvaluatedRow):
                    self._stop_after(row, one)
                elif any(map(_is_too_long, one.right.values())):
                    self._stop_after(row, _TOO_LONG)
                elif is_given[row]:
                    evaluated[row] = one
                else:
                    raise Disagreement("no value was carried on from a row that has one")
        try:
            for confirmed, judged in rule.confirm(evaluated):
                if not judged.is_verified.all():
                    raise Disagreement(_WRONG)
                is_proved[confirmed] = True
        except Unconfirmed as unconfirmed:
            for row in np.flatnonzero(is_needed & ~is_proved).tolist():
                self._stop_after(row, (Status.UNKNOWN, str(unconfirmed)))
