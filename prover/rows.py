"""Lean as a checker of many rows at once: it splits a statement on columns into chunks that its kernel can hold.

Invariant: a statement is accepted only if the kernel has accepted its condition on every chunk, and so on every row.
"""

import threading
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import Disagreement, LimitReached, OutOfTime
from proofmint.claims.core.terms import Op, Term, walk
from proofmint.claims.lower.integer_columns import Amounts, Integers, Rows, extremes, times
from proofmint.claims.lower.stated_rows import ColumnStatement
from proofmint.claims.lower.stretch_draft import StretchDraft
from proofmint.claims.lower.stretches import StretchStatement, in_lanes
from proofmint.claims.lower.unrolling import FilterUnroller
from proofmint.prover.columns import ColumnKernel, Span
from proofmint.prover.row_conditions import RowCondition

FEWEST_LANES = 20  # Setting up a step for columns costs as much as taking it for so many rows.
_WIDEST_LANE = 1024  # bits
_WIDEST_IN_STRETCH = 128  # bits of a column. Even measuring a product takes a step for each.
_STEPS_TO_CARRY = 6  # for each column, to read the next lane and compare the two
_HIGHEST_POWER = 8
_ROW_STEPS_AT_ONCE = 10_000
_BITS_AT_ONCE = 8 * 10**9  # The kernel keeps every number that it has worked out until the end of a chunk.


class RowsRefused(Exception):
    """The kernel does not accept some rows in stretches, which may only mean that their hints settle too little."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(f"{len(rows)} rows")
        self.rows = rows


class _PreparedCondition:
    """A condition in Lean's form, with what the lanes' formulas cost."""

    def __init__(self, condition: RowCondition, variables: list[Term], formulas: Sequence[Term]) -> None:
        self.condition, self.variables = condition, variables
        parts = [part for part in walk(formulas, into=lambda term: term.op is not Op.ITEM) if part.args]
        self.steps = len(parts) + 1
        # Products and quotients of two columns take a few steps for each bit.
        self.long_steps = sum(
            (part.op is Op.MUL and all(arg.free for arg in part.args))
            + 4 * (part.op is Op.DIV and bool(part.args[1].free))
            + (part.op is Op.POW)
            for part in parts
        )
        self.has_high_power = any(part.op is Op.POW and abs(part.args[1].data) > _HIGHEST_POWER for part in parts)
        self.tops: dict[tuple[Span, ...], int] = {}

    def chunks(self, lanes: int, top: int, more_steps: int = 0) -> int:
        """Return in how many chunks the kernel can hold so many lanes."""
        return -(-lanes * (8 * (self.steps + more_steps) + 3 * top * self.long_steps) * (top + 1) // _BITS_AT_ONCE)


class LeanRowChecker:
    """Any thread may use it. Its owner closes `kernel`."""

    def __init__(self, processes: int, seconds: float) -> None:
        """Take how many processes of Lean it may start, and the time for each chunk."""
        self.kernel, self._seconds = ColumnKernel(processes), seconds
        self._prepared: dict[Hashable, _PreparedCondition | None] = {}
        self._preparing = threading.Lock()

    @property
    def version(self) -> str:
        """Return Lean's version, which is known once it has checked something."""
        return self.kernel.version

    def accepts(self, statement: ColumnStatement) -> bool:
        """Return True if the kernel accepts it, and False if it is too large. Raise Disagreement if it refuses.

        Raise DependsOnData if the count of a loop, or an exponent, is a column.
        """
        key = (statement.condition, *statement.codes.items())
        try:
            with self._preparing:
                if key not in self._prepared:
                    self._prepared[key] = self._prepare(statement)
            if prepared := self._prepared[key]:
                self._check(prepared, [statement.columns[var] for var in prepared.variables], statement.count)
        except (LimitReached, OutOfTime, RecursionError):
            self._prepared[key] = None
            return False
        return prepared is not None

    def accepts_stretches(self, statement: StretchStatement, draft: StretchDraft) -> bool:
        """Return True if the kernel accepts it, and False if it is too large or not proved. Raise RowsRefused."""
        columns = {**statement.columns, **draft.hints}
        if len(columns) < len(statement.columns) + len(draft.hints):
            raise ValueError("a hint has the name of a stated column")
        stated_as = statement.condition, tuple(statement.lists.items()), tuple(statement.codes.items())
        key = (*stated_as, tuple(statement.columns), tuple(draft.hints), draft.first, draft.each)
        try:
            with self._preparing:
                if key not in self._prepared:
                    stated = RowCondition.in_stretches(statement, draft)
                    self._prepared[key] = _PreparedCondition(stated, list(columns), [*draft.first, *draft.each])
            if (prepared := self._prepared[key]) is None:
                return False
            return self._check_stretches(prepared, in_lanes(list(columns.values()), statement.count))
        except (LimitReached, OutOfTime, RecursionError):
            self._prepared[key] = None
            return False

    def _check_stretches(self, prepared: _PreparedCondition, columns: list[Amounts]) -> bool:
        """Check each chunk, or return False if lanes are too wide. Raise RowsRefused, LimitReached and OutOfTime."""
        wholes = [times(column.units, column.step.numerator) for column in columns]
        spans = tuple(_span_from_zero(units, column.step) for units, column in zip(wholes, columns, strict=True))
        if max(span.bits for span in spans) > _WIDEST_IN_STRETCH or (top := self._measured(prepared, spans)) is None:
            return False
        top = max(top, *(span.bits for span in spans))
        firsts, refused = np.flatnonzero(wholes[0] == 0), list[int]()
        chunks = prepared.chunks(len(wholes[0]), top, _STEPS_TO_CARRY * len(columns))
        for first, stop in _chunks(firsts, len(wholes[0]), chunks):
            chunk = [units[first:stop] for units in wholes]
            if not self.kernel.check(prepared.condition, spans, chunk, top, self._seconds):
                lanes = self.kernel.failing_lanes(prepared.condition, spans, chunk, top, self._seconds)
                refused += [first + lane for lane in lanes] or range(first, stop)
        if refused:
            raise RowsRefused(np.unique(np.searchsorted(firsts, refused, side="right") - 1))
        return True

    def _prepare(self, statement: ColumnStatement) -> _PreparedCondition:
        """Return the condition in Lean's form, with its costs. Raise LimitReached, OutOfTime and DependsOnData."""
        condition, variables = statement.condition, list(statement.columns)
        unrolled = FilterUnroller(statement.codes, Deadline.after(self._seconds)).unroll(condition)
        read = [var for var in variables if var.data in condition.free] or variables[:1]
        return _PreparedCondition(RowCondition.in_lanes(condition, read, statement.codes, unrolled), read, [unrolled])

    def _top(self, prepared: _PreparedCondition, spans: tuple[Span, ...], count: int) -> int | None:
        """Return the place of a lane's highest bit, or None if it is quicker to check one row after another."""
        if prepared.has_high_power or count < FEWEST_LANES * (1 + 15 * prepared.long_steps // prepared.steps):
            return None
        return self._measured(prepared, spans)

    def _measured(self, prepared: _PreparedCondition, spans: tuple[Span, ...]) -> int | None:
        """Return the place of a lane's highest bit, or None if lanes would be too wide."""
        if spans not in prepared.tops:
            try:
                prepared.tops[spans] = self.kernel.least_top(prepared.condition, spans, self._seconds)
            except (LimitReached, OutOfTime):
                prepared.tops[spans] = _WIDEST_LANE
        return prepared.tops[spans] if prepared.tops[spans] < _WIDEST_LANE else None

    def _check(self, prepared: _PreparedCondition, columns: list[Amounts], count: int) -> None:
        """Have the kernel check each chunk. Raise Disagreement if it refuses one, LimitReached and OutOfTime."""
        wholes = [times(column.units, column.step.numerator) for column in columns]
        spans = tuple(_span(units, column.step) for units, column in zip(wholes, columns, strict=True))
        if (top := self._top(prepared, spans, count)) is None:
            chunks = -(-count * prepared.steps // _ROW_STEPS_AT_ONCE)
        else:
            chunks = prepared.chunks(count, top)
        size = -(-count // chunks)
        for first in range(0, count, size):
            chunk = [units[first : first + size] for units in wholes]
            if not self.kernel.check(prepared.condition, spans, chunk, top, self._seconds):
                raise Disagreement("Z3 has proved the plan, and Lean's kernel refuses what it computed for some rows")


def _chunks(firsts: Rows, lanes: int, count: int) -> Iterator[tuple[int, int]]:
    """Yield the first lane and the end of about `count` chunks that cover all lanes, and split no stretch."""
    ends = np.append(firsts, lanes)
    cuts = np.unique(ends[np.searchsorted(ends, np.arange(count + 1) * lanes // count)]).tolist()
    yield from pairwise(cuts)


def _span(units: Integers, step: Fraction) -> Span:
    """Return a span for the column. It is rounded outward, so that blocks share spans and each is measured once."""
    least, most = extremes(units)
    if least == most:
        return Span(0, least, step.denominator)
    return _span_from_zero(units, step)


def _span_from_zero(units: Integers, step: Fraction) -> Span:
    """Return a span that holds 0 too. A power's hints need that."""
    least, most = extremes(units)
    base = -(2 ** _rounded_up(least.bit_length())) if least < 0 else 0
    return Span(_rounded_up((max(most, 0) - base).bit_length()), base, step.denominator)


def _rounded_up(bits: int) -> int:
    return bits + bits % 2
