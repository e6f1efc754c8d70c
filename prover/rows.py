"""Lean as a checker of many rows at once: it splits a statement on columns into chunks that its kernel can hold.

Invariant: a statement is accepted only if the kernel has accepted its condition on every chunk, and so on every row.
"""

import threading
from dataclasses import dataclass, field
from fractions import Fraction

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import Disagreement, LimitReached, OutOfTime
from proofmint.claims.core.terms import Op, Term, walk
from proofmint.claims.lower.integer_columns import Amounts, Integers, extremes, times
from proofmint.claims.lower.stated_rows import ColumnStatement
from proofmint.claims.lower.unrolling import FilterUnroller
from proofmint.prover.columns import ColumnKernel, RowCondition, Span

FEWEST_LANES = 20  # Setting up a step for columns costs as much as taking it for so many rows.
_WIDEST_LANE = 1024  # bits
_HIGHEST_POWER = 8
_ROW_STEPS_AT_ONCE = 10_000
_BITS_AT_ONCE = 8 * 10**9  # The kernel keeps every number that it has worked out until the end of a chunk.


@dataclass
class _PreparedPlan:
    condition: RowCondition
    variables: list[Term]
    steps: int
    long_steps: int  # products and quotients of two columns, which take a few steps for each bit
    has_high_power: bool
    tops: dict[tuple[Span, ...], int] = field(default_factory=dict)


class LeanRowChecker:
    """Any thread may use it. Its owner closes `kernel`."""

    def __init__(self, processes: int, seconds: float) -> None:
        """Take how many processes of Lean it may start, and the time for each chunk."""
        self.kernel, self._seconds = ColumnKernel(processes), seconds
        self._prepared: dict[Term, _PreparedPlan | None] = {}
        self._preparing = threading.Lock()

    @property
    def version(self) -> str:
        """Return Lean's version, which is known once it has checked something."""
        return self.kernel.version

    def accepts(self, statement: ColumnStatement) -> bool:
        """Return True if the kernel accepts it, and False if it is too large. Raise Disagreement if it refuses.

        Raise DependsOnData if the count of a loop, or an exponent, is a column.
        """
        condition = statement.condition
        try:
            with self._preparing:
                if condition not in self._prepared:
                    self._prepared[condition] = self._prepare(statement)
            if prepared := self._prepared[condition]:
                self._check(prepared, [statement.columns[var] for var in prepared.variables], statement.count)
        except (LimitReached, OutOfTime, RecursionError):
            self._prepared[condition] = None
            return False
        return prepared is not None

    def _prepare(self, statement: ColumnStatement) -> _PreparedPlan:
        """Return the condition in Lean's form, with its costs. Raise LimitReached, OutOfTime and DependsOnData."""
        condition, variables = statement.condition, list(statement.columns)
        unrolled = FilterUnroller(statement.codes, Deadline.after(self._seconds)).unroll(condition)
        read = [var for var in variables if var.data in condition.free] or variables[:1]
        parts = [part for part in walk([unrolled]) if part.args]
        long_steps = sum(
            (part.op is Op.MUL and all(arg.free for arg in part.args))
            + 4 * (part.op is Op.DIV and bool(part.args[1].free))
            + (part.op is Op.POW)
            for part in parts
        )
        has_high_power = any(part.op is Op.POW and abs(part.args[1].data) > _HIGHEST_POWER for part in parts)
        stated = RowCondition(condition, read, statement.codes, unrolled)
        return _PreparedPlan(stated, read, len(parts) + 1, long_steps, has_high_power)

    def _top(self, prepared: _PreparedPlan, spans: tuple[Span, ...], count: int) -> int | None:
        """Return the place of a lane's highest bit, or None if it is quicker to check one row after another."""
        if prepared.has_high_power or count < FEWEST_LANES * (1 + 15 * prepared.long_steps // prepared.steps):
            return None
        if spans not in prepared.tops:
            try:
                prepared.tops[spans] = self.kernel.least_top(prepared.condition, spans, self._seconds)
            except (LimitReached, OutOfTime):
                prepared.tops[spans] = _WIDEST_LANE
        return prepared.tops[spans] if prepared.tops[spans] < _WIDEST_LANE else None

    def _check(self, prepared: _PreparedPlan, columns: list[Amounts], count: int) -> None:
        """Have the kernel check each chunk. Raise Disagreement if it refuses one, LimitReached and OutOfTime."""
        wholes = [times(column.units, column.step.numerator) for column in columns]
        spans = tuple(_span(units, column.step) for units, column in zip(wholes, columns, strict=True))
        if (top := self._top(prepared, spans, count)) is None:
            chunks = -(-count * prepared.steps // _ROW_STEPS_AT_ONCE)
        else:
            chunks = -(-count * (8 * prepared.steps + 3 * top * prepared.long_steps) * (top + 1) // _BITS_AT_ONCE)
        size = -(-count // chunks)
        for first in range(0, count, size):
            chunk = [units[first : first + size] for units in wholes]
            if not self.kernel.check(prepared.condition, spans, chunk, top, self._seconds):
                raise Disagreement("Z3 has proved the plan, and Lean's kernel refuses what it computed for some rows")


def _span(units: Integers, step: Fraction) -> Span:
    """Return a span for the column. It is rounded outward, so that blocks share spans and each is measured once."""
    least, most = extremes(units)
    if least == most:
        return Span(0, least, step.denominator)
    base = -(2 ** _rounded_up(least.bit_length())) if least < 0 else 0
    return Span(_rounded_up((most - base).bit_length()), base, step.denominator)


def _rounded_up(bits: int) -> int:
    return bits + bits % 2
