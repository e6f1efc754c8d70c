"""Proposes the values that rows carry on. Nothing here need be trusted, as the provers check each link.

Many sequences take their turns together, one row of each at a time. Long ones run row by row in a compiled loop.
"""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import inf
from operator import and_

import numpy as np

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.evaluator import Value
from proofmint.claims.lower.integer_columns import Amounts, Flags, Rows, bit_lengths
from proofmint.claims.lower.loops.frames import Evaluation, FrameProgram
from proofmint.claims.lower.loops.nested import Records, ValueColumn, column_of, value_at
from proofmint.claims.lower.rows import EvaluatedRow, RowProgram, RowRule
from proofmint.pipeline.engine.plans.choice import PlanDrafter
from proofmint.pipeline.features.batch.across.provers import NO_RESULT
from proofmint.pipeline.features.batch.across.stacking import end_to_end, shortened
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.sources.nested import stretches
from proofmint.proposer.recurrences import MOST_BITS, Recurrence

_FEWEST_LANES = 100  # With fewer sequences in a turn, the compiled loop is quicker,
_FEWEST_TURNS = 60  # unless they are so short that compiling it would take longer.
Columns = Mapping[str, ValueColumn]


@dataclass(frozen=True)
class Proposal:
    """What each row of a block carries on to the next."""

    nexts: Columns
    is_given: Flags  # The other rows have placeholders.


class CarryProposer:
    """Any thread may use it."""

    def __init__(self, links: RowRule, names: Sequence[str]) -> None:
        """Take the rule whose results are the next values of the inputs with these names."""
        self._links, self._names = links, names
        self._choose = PlanDrafter(threading.Lock()).choose  # No prover sees these plans.

    @cached_property
    def _row(self) -> tuple[RowProgram, FrameProgram] | None:
        """Return the terms of a row, and the program for its results alone, or None if frames cannot take them."""
        try:
            row = RowProgram(self._links, self._links.inputs, Deadline(inf))
        except (LimitReached, RecursionError):
            return None
        return row, FrameProgram(list(row.results.values()))

    @cached_property
    def _recurrence(self) -> Recurrence | None:
        if self._row is None:
            return None
        row = self._row[0]
        return Recurrence.of(dict(zip((row.cells[name] for name in self._names), row.results.values(), strict=True)))

    def propose(
        self, cells: Columns, openings: Columns, order: Rows, starts: Rows, counts: Rows, texts: Texts
    ) -> Proposal:
        """Return the next values for the first `counts` rows of each sequence, which begins at its start in `order`."""
        turns = int(counts.max())
        is_long = turns >= _FEWEST_TURNS and counts.sum() < _FEWEST_LANES * turns
        pieces = self._in_a_loop(cells, openings, order, starts, counts) if is_long else None
        pieces = pieces or self._by_turns(cells, openings, order, starts, counts, texts)
        rows = np.concatenate([np.zeros(0, np.intp), *(rows for rows, _ in pieces)])
        lanes = np.full(len(order), len(rows))
        lanes[rows] = np.arange(len(rows))
        nexts = {
            name: end_to_end([*(columns[name] for _, columns in pieces), openings[name].only(slice(1))]).only(lanes)
            for name in self._names
        }
        return Proposal(nexts, lanes < len(rows))

    def _in_a_loop(
        self, cells: Columns, openings: Columns, order: Rows, starts: Rows, counts: Rows
    ) -> list[tuple[Rows, Columns]] | None:
        """Return the rows with their next values, or None if the compiled loop cannot work them out."""
        if self._row is None or self._recurrence is None:
            return None
        variables = self._row[0].cells
        rows = order[stretches(starts, counts)[1]]
        own = {variables[name]: column.only(rows) for name, column in cells.items()}
        with suppress(LimitReached, RecursionError):
            first = {variables[name]: column for name, column in openings.items()}
            if found := self._recurrence.run(own, first, counts, self._choose):
                return [(rows, dict(zip(self._names, found, strict=True)))]
        return None

    def _by_turns(
        self, cells: Columns, openings: Columns, order: Rows, starts: Rows, counts: Rows, texts: Texts
    ) -> list[tuple[Rows, Columns]]:
        """Return the rows of each turn with their next values. A sequence ends at a row that has none."""
        pieces, running, state = list[tuple[Rows, Columns]](), np.arange(len(starts)), openings
        has_value = np.ones(len(starts), bool)
        while len(lanes := np.flatnonzero(has_value & (counts[running] > len(pieces)))):
            running = running[lanes]
            rows = order[starts[running] + len(pieces)]
            given = {name: column.only(rows) for name, column in cells.items()}
            state, has_value = self._turn(
                given | {name: one.only(lanes) for name, one in state.items()}, len(rows), texts
            )
            for column in state.values():
                has_value &= _is_short(column)
            pieces.append((rows[has_value], {name: column.only(has_value) for name, column in state.items()}))
            for var in self._links.rule.inputs:  # The next row is invalid, and its value would only grow longer.
                amounts, step = state.get(var.name), var.domain.step
                if step and isinstance(amounts, Amounts) and (amounts.over is not None or amounts.step % step):
                    has_value &= replace(amounts, step=amounts.step / step).in_lowest_terms()[1] == 1
        return pieces

    def _turn(self, cells: Columns, count: int, texts: Texts) -> tuple[Columns, Flags]:
        """Return the next values of some rows, and which rows have them."""
        kinds, has_value, left = self._links.kinds, np.ones(count, bool), np.arange(count)
        state = {name: cells[name] for name in self._names}
        if self._row:
            row, program = self._row
            with suppress(LimitReached, RecursionError):
                found = Evaluation(program, {row.cells[name]: one for name, one in cells.items()}, count, self._choose)
                state = dict(zip(self._names, map(found.columns.__getitem__, program.terms), strict=True))
                left = np.flatnonzero(found.is_left)
        evaluated: dict[int, list[Value]] = {}
        for lane in left.tolist():
            facts = {name: value_at(column, kinds[name], lane, texts.value) for name, column in cells.items()}
            try:
                evaluated[lane] = list(EvaluatedRow(self._links, facts, {}).right.values())
            except NO_RESULT:
                has_value[lane] = False
        if evaluated:
            lanes = np.arange(count)
            lanes[list(evaluated)] = count + np.arange(len(evaluated))
            for name, values in zip(self._names, zip(*evaluated.values(), strict=True), strict=True):
                state[name] = end_to_end([state[name], column_of(values, kinds[name], texts.number)]).only(lanes)
        return {name: shortened(column, kinds[name]) for name, column in state.items()}, has_value


def _is_short(column: ValueColumn) -> Flags | bool:
    """Return which lanes hold no number that has grown past all use, as a product that is never rounded does."""
    if isinstance(column, Records):
        return reduce(and_, map(_is_short, column.fields.values()))
    if not isinstance(column, Amounts):
        return True
    wide = [one.units for one in column.leaves if one.units.dtype == object]
    return np.all([bit_lengths(one) <= MOST_BITS for one in wide], axis=0) if wide else True
