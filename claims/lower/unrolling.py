"""Writes a term out with no loop, list or call, so that one pass over it serves many rows.

Invariants:
- An unrolled term has the value of its source for all values of the variables, with each text as its code.
- It holds only `UNROLLED_OPS`, and each exponent is constant. A term with no such form raises an error.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial

from proofmint.claims.core.binding import all_below, apply, iterate, sum_below
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached, ProofmintError
from proofmint.claims.core.reals import FromBounds, require_settled
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import ONE, ZERO, Mode, Op, Term, choose, item, length, number, walk
from proofmint.claims.lower.flatten import LOOPS, Flattener, Simplifier
from proofmint.claims.lower.unfolding import month_of_formula, month_start_formula, power_formula, rounding_formula

LONGEST_LOOP = 2_000
MOST_TERMS = 100_000
_LONGEST_COMPARED = 50
UNROLLED_OPS = (
    *(Op.CONST, Op.VAR, Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.POW, Op.MIN, Op.MAX, Op.WHOLE, Op.IF),
    *(Op.LE, Op.LT, Op.EQ, Op.NOT, Op.AND, Op.OR, Op.IMPLIES),
)


class DependsOnData(ProofmintError):
    """The count of a loop, or an exponent, depends on these variables. With values for them it may unroll."""

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__(", ".join(sorted(names)))
        self.names = names


class LoopUnroller(Simplifier):
    """Writes out every loop. Text has only equality, so `codes` may give texts any distinct numbers."""

    longest_formula = 200

    def __init__(self, codes: Mapping[str, int], deadline: Deadline, ops: tuple[Op, ...] = UNROLLED_OPS) -> None:
        super().__init__(deadline, LONGEST_LOOP)
        self.codes, self.ops = codes, ops

    def unroll(self, term: Term) -> Term:
        """Return a term unrolled. Raises DependsOnData, OutOfTime, and LimitReached if it has no such form."""
        flat = self.flat(term)
        for count, part in enumerate(walk([flat], into=lambda t: t.op in self.ops)):
            if part.op not in self.ops or count > MOST_TERMS:
                raise LimitReached("it has a root, or a very long loop")
        return flat

    def constant(self, term: Term) -> Fraction:
        """Return the value of a number that reads no variable. Raises DependsOnData."""
        if (flat := self.flat(term)).op is not Op.CONST:
            raise DependsOnData(flat.free)
        return Fraction(flat.data)

    def step(self, term: Term) -> Term | None:
        """Take a step as `Simplifier` does, and also write out texts and the calendar. Raises DependsOnData."""
        args = term.args
        match term.op:
            case Op.TEXT:
                return number(self.codes[term.data])
            case Op.MONTH_START if term.free:
                return month_start_formula(args[0])
            case Op.MONTH_OF if term.free:
                return month_of_formula(args[0])
            case Op.CALL if isinstance(term.data, FromBounds):
                require_settled(term)  # An unrolled term could not tell a failure from bounds that settle nothing.
            case Op.POW:
                self.constant(args[1])
            case Op.SORTED | Op.DISTINCT if self.constant(length(args[0])) > _LONGEST_COMPARED:
                raise LimitReached("it compares each two items of a long list")
            case op if op in LOOPS:
                self.constant(args[0])
        return super().step(term)


_FilteredItem = Callable[[Term], tuple[tuple[Term, ...], Term]]  # from an index to the filters' tests and the item


class FilterUnroller(LoopUnroller):
    """Also loops over what a filter keeps, by passing over the rest: see lean/Proofmint/Columns/Unfiltered.lean."""

    def step(self, term: Term) -> Term | None:
        """Take a step as `LoopUnroller` does, or turn a loop over a filtered list into one over the whole list."""
        if term.op not in (Op.SUM, Op.LEN, Op.ALL, Op.FOLD) or (kept := self._kept(term.args[0])) is None:
            return super().step(term)
        count, place = kept

        def if_kept(index: Term, then: Callable[[Term], Term], otherwise: Term | None) -> Term:
            tests, value = place(index)
            result = then(value)
            for test in reversed(tests):
                result = test.implies(result) if otherwise is None else choose(test, result, otherwise)
            return result

        if term.op is Op.ALL:
            return all_below(count, lambda index: if_kept(index, partial(apply, term.args[1]), None))
        if term.op is Op.FOLD:
            start, turn = term.args[1:3]
            return iterate(count, start, lambda so_far, index: if_kept(index, partial(apply, turn, so_far), so_far))
        return sum_below(count, lambda index: if_kept(index, lambda value: value if term.op is Op.SUM else ONE, ZERO))

    @recursive
    def _kept(self, items: Term) -> tuple[Term, _FilteredItem] | None:
        """Return a list's length before any filter and what stands at each place, or None if it has no filter."""
        if (items := self.head(items)).op not in (Op.MAP, Op.FILTER):
            return None
        source, each = items.args
        if (inner := self._kept(source)) is None and items.op is Op.MAP:
            return None
        count, before = inner or (length(source), lambda index: ((), item(source, index)))

        @recursive
        def place(index: Term) -> tuple[tuple[Term, ...], Term]:
            tests, value = before(index)
            return (tests, apply(each, value)) if items.op is Op.MAP else ((*tests, apply(each, value)), value)

        return count, place


class Basics(Flattener):
    """Rewrites an unrolled term so that it has no power, and no rounding but `floor`."""

    def step(self, term: Term) -> Term | None:
        """Return the formula of a power or a rounding, or None for any other term."""
        if term.op is Op.POW:
            return power_formula(term.args[0], math.floor(term.args[1].data))
        if term.op is Op.WHOLE and term.data is not Mode.FLOOR:
            return rounding_formula(term.args[0], term.data)
        return None
