"""Works out the hints for some rows: the states of loops, single items, and the bounds of powers."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from proofmint.claims.core.binding import close, opened
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import (
    NUMBER,
    TRUE,
    ZERO,
    ListSort,
    Op,
    Term,
    choose,
    floor,
    item,
    length,
    list_of,
    make,
)
from proofmint.claims.lower.flatten import Flattener
from proofmint.claims.lower.integer_columns import Amounts, narrowed
from proofmint.claims.lower.loops import list_steps
from proofmint.claims.lower.loops.bodies import PlanChooser
from proofmint.claims.lower.loops.frames import Evaluation, FrameProgram
from proofmint.claims.lower.loops.nested import Lists
from proofmint.claims.lower.loops.rewriting import FrameRewriter
from proofmint.claims.lower.stretch_draft import INDEX
from proofmint.claims.lower.stretches import ColumnNames, FlatColumn, StretchStatement

POWER_PARTS = 10**20  # A power's bounds count so many parts of 1, as in PowerHints.lean.
_ROUNDING_PARTS = 10**7  # One rounding in so many is too near a tie for bounds that count such parts.
_FURTHEST_MISSING = 64
_LONGEST_POWER = 2**21  # bits
_LONGEST_BOUND = 128  # bits


class _TotalDivision(Flattener):
    """Makes a quotient by 0 be 0, as it is in Lean, where a branch that is not taken needs its hints too."""

    @recursive
    def rebuild(self, term: Term) -> Term:
        term = super().rebuild(term)
        return choose(term.args[1].eq(0), ZERO, term) if term.op is Op.DIV and term.args[1].free else term


class HintPrograms:
    """Keeps the program for each hint, so that its plans are drafted once. No prover need vouch for them."""

    def __init__(self, choose_plan: PlanChooser, seconds: float) -> None:
        self.choose_plan, self._seconds = choose_plan, seconds
        self._programs: dict[tuple[Term, ...], FrameProgram] = {}

    def of(self, terms: tuple[Term, ...]) -> FrameProgram:
        """Return the program for flat terms. Raise LimitReached and OutOfTime."""
        if terms not in self._programs:
            deadline = Deadline.after(self._seconds)
            total, rewriter = _TotalDivision(deadline), FrameRewriter({}, deadline)
            self._programs[terms] = FrameProgram([rewriter.rewrite(total.flat(term)) for term in terms])
        return self._programs[terms]


class HintColumns:
    """The hints for one statement. A method's `turns` is the count of the loop whose `INDEX` a term reads, or None.

    Each may raise LimitReached, TooManyItems and OutOfTime.
    """

    def __init__(self, statement: StretchStatement, programs: HintPrograms) -> None:
        self._statement, self._programs, self._names = statement, programs, ColumnNames("hint")
        self._padded: dict[Term, FlatColumn] = {}

    @property
    def columns(self) -> Mapping[Term, FlatColumn]:
        """Return the hints so far, by their variables."""
        return self._names.columns

    def item(self, items: Term, place: Term) -> Term:
        """Return a term for what a column holds at a place, which a branch not taken may have outside its list."""
        held = choose(place < length(items), item(items, make(Op.MAX, place, ZERO)), ZERO)
        values, places = self._evaluated(None, held, place)
        if items not in self.columns:  # The states of a loop reach as far as they are read.
            reach = np.clip(places.wholes() + 1, 0, _FURTHEST_MISSING)  # This hint only makes the stretch that long.
            self._names.add(Lists.of(reach, Amounts(np.zeros(reach.sum(), np.int64))))
        return self._names.value(values, NUMBER)

    def states(self, count: Term, start: Term, turn: Term) -> Term:
        """Return the LAMBDA that gives a loop's state after so many turns."""
        so_far, inner = opened(turn)
        index, body = opened(inner)
        is_plain = body.args[:1] == (so_far,) and so_far.data not in body.args[-1].free
        if is_plain and (body.op, start) in ((Op.ADD, ZERO), (Op.AND, TRUE)):  # These need not go turn by turn.
            added = body.args[1] if body.op is Op.ADD else choose(body.args[1], 0, 1)
            (each,) = self._evaluated(None, _mapped(count, close(index, added)))
            totals = list_steps.running_totals(each)
            after = Lists.of(each.counts, totals if body.op is Op.ADD else Amounts(totals.units == 0))
        else:
            (after,) = self._evaluated(None, make(Op.SCAN, _places(count), start, turn, sort=ListSort(start.sort)))
        (before,) = self._evaluated(None, list_of([start], start.sort))
        return self._names.items(list_steps.joined(before, after), start.sort)

    def power(self, base: Term, exponent: Term, turns: Term | None) -> list[Term]:
        """Return the lists for the five numbers of a `PowerHint`."""
        bases, exponents = self._evaluated(turns, base, exponent)
        counts = bases.counts if turns else np.ones(self._statement.count, np.intp)
        tops, bottoms = (bases.flat if turns else bases).in_lowest_terms()
        times = (exponents.flat if turns else exponents).wholes()
        hints = np.array(list(map(_power_hint, tops.tolist(), bottoms.tolist(), times.tolist())), object).reshape(-1, 5)
        return [self._names.add(Lists.of(counts, Amounts(narrowed(units)))) for units in hints.T]

    def around(self, low: Term, high: Term, turns: Term | None) -> list[Term]:
        """Return the variables for a short decimal that is at most `low`, and for one that is at least `high`."""
        found = []
        for column in self._evaluated(turns, floor(low * _ROUNDING_PARTS), -floor(-high * _ROUNDING_PARTS)):
            parts = Amounts((column.flat if turns else column).in_lowest_terms()[0], Fraction(1, _ROUNDING_PARTS))
            found.append(self._names.add(Lists.of(column.counts, parts) if turns else parts))
        return found

    def _evaluated(self, turns: Term | None, *terms: Term) -> list[Any]:
        """Return a column for each term. With `turns`, it holds a list for each row."""
        program = self._programs.of(tuple([_mapped(turns, close(INDEX, term)) if turns else term for term in terms]))
        read = frozenset[str]().union(*(term.free for term in program.terms))
        columns = {**self._statement.columns, **self.columns}
        for var in columns.keys() - self._padded.keys():
            if var.data in read:
                self._padded[var] = _padded(columns[var])
        evaluation = Evaluation(program, self._padded, self._statement.count, self._programs.choose_plan)
        return [evaluation.columns[term] for term in program.terms]


def _padded(column: FlatColumn) -> FlatColumn:
    """Return lists with the 0 that the lane after each holds, which is what `min` starts from in an empty one."""
    if isinstance(column, Amounts):
        return column
    zeros = np.zeros_like(column.counts)
    return list_steps.joined(column, Lists.of(zeros + 1, Amounts(zeros)))


def _places(count: Term) -> Term:
    return make(Op.RANGE, ZERO, count, sort=ListSort(NUMBER))


def _mapped(count: Term, each: Term) -> Term:
    return make(Op.MAP, _places(count), each, sort=ListSort(each.sort))


def _power_hint(top: int, bottom: int, times: int) -> tuple[int, ...]:
    """Return the hint for `(top / bottom) ** times`, or zeros, which the kernel refuses, if there is no short one."""
    if times < 0:
        top, bottom, times = bottom, top, -times
    if top >= 0 and bottom > 0 and times * (top | bottom).bit_length() <= _LONGEST_POWER:
        low, rest = divmod(top**times * POWER_PARTS, bottom**times)
        if low.bit_length() <= _LONGEST_BOUND:
            return top, bottom, times, low, low + bool(rest)
    return (0,) * 5
