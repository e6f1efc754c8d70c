"""Writes a term out with no loop, list or call, so that one pass over it serves many rows."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from proofmint.claims.binding import all_below, apply, iterate, sum_below
from proofmint.claims.deadline import Deadline
from proofmint.claims.errors import LimitReached, ProofmintError
from proofmint.claims.flatten import Flattener, Simplifier
from proofmint.claims.terms import ONE, TRUE, Mode, Op, Term, choose, floor, item, length, number, walk
from proofmint.claims.unfolding import month_start, month_start_formula

LONGEST_LOOP = 2_000
MOST_TERMS = 100_000
HALF = Fraction(1, 2)
STRAIGHT = (
    *(Op.CONST, Op.VAR, Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.POW, Op.MIN, Op.MAX, Op.WHOLE, Op.IF),
    *(Op.LE, Op.LT, Op.EQ, Op.NOT, Op.AND, Op.OR, Op.IMPLIES),
)


class Steered(ProofmintError):
    """The count of a loop, or an exponent, depends on these variables. With values for them it may be straight."""

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__(", ".join(sorted(names)))
        self.names = names


class Straightener(Simplifier):
    """Each step holds by definition in lean/Proofmint/Spec. Text has only equality, so `codes` may be any numbering."""

    def __init__(self, codes: Mapping[str, int], deadline: Deadline) -> None:
        super().__init__(deadline, LONGEST_LOOP)
        self.codes = codes

    def straight(self, term: Term) -> Term:
        """Raises Steered, or LimitReached for what has no straight form."""
        flat = self.flat(term)
        for count, part in enumerate(walk([flat], into=lambda t: t.op in STRAIGHT)):
            if part.op not in STRAIGHT or count > MOST_TERMS:
                raise LimitReached("it has a root, or a very long loop")
        return flat

    def constant(self, term: Term) -> Fraction:
        if (flat := self.flat(term)).op is not Op.CONST:
            raise Steered(flat.free)
        return Fraction(flat.data)

    def step(self, term: Term) -> Term | None:
        args = term.args
        match term.op:
            case Op.TEXT:
                return number(self.codes[term.data])
            case Op.MONTH_START if term.free:
                return month_start_formula(args[0])
            case Op.MONTH_OF if term.free:
                guess = floor((args[0] + 355) * 4800 / 146097)
                return choose(month_start(guess + 1) <= args[0], guess + 1, guess)
            case Op.POW:
                self.constant(args[1])
            case Op.ITERATE | Op.ALL_BELOW | Op.NTH_PLACE | Op.SHARE:
                self.constant(args[0])
        return super().step(term)


class FilterStraightener(Straightener):
    """Also loops over what a filter keeps, by passing over the rest: `loop_over_kept` in lean/Proofmint/Facts.lean."""

    def step(self, term: Term) -> Term | None:
        if term.op not in (Op.SUM, Op.ALL, Op.FOLD) or (kept := self._kept(term.args[0])) is None:
            return super().step(term)
        count, place = kept
        if term.op is Op.SUM:
            return sum_below(count, lambda index: choose(*place(index), 0))

        def holds(index: Term) -> Term:
            is_kept, value = place(index)
            return is_kept.implies(apply(term.args[1], value))

        def turn(so_far: Term, index: Term) -> Term:
            is_kept, value = place(index)
            return choose(is_kept, apply(term.args[2], so_far, value), so_far)

        return all_below(count, holds) if term.op is Op.ALL else iterate(count, term.args[1], turn)

    def _kept(self, items: Term) -> tuple[Term, Callable[[Term], tuple[Term, Term]]] | None:
        """The length before any filter; and for each place, whether it is kept and what it then holds."""
        if (items := self.head(items)).op not in (Op.MAP, Op.FILTER):
            return None
        source, each = items.args
        if (inner := self._kept(source)) is None and items.op is Op.MAP:
            return None
        count, before = inner or (length(source), lambda index: (TRUE, item(source, index)))

        def place(index: Term) -> tuple[Term, Term]:
            is_kept, value = before(index)
            return (is_kept, apply(each, value)) if items.op is Op.MAP else (is_kept & apply(each, value), value)

        return count, place


class Basics(Flattener):
    """From a straight term to one with no power, and no rounding but `floor`."""

    def step(self, term: Term) -> Term | None:
        if term.op is Op.POW:
            return _by_squaring(term.args[0], term.args[1].data.__floor__())
        if term.op is Op.WHOLE and term.data is not Mode.FLOOR:
            return _by_floor(term.args[0], term.data)
        return None


def _by_squaring(base: Term, exponent: int) -> Term:
    if exponent < 2:
        return base if exponent == 1 else ONE / _by_squaring(base, -exponent) if exponent else ONE
    half = _by_squaring(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _by_floor(x: Term, mode: Mode) -> Term:
    tie_above, tie_below = floor(x + HALF), -floor(-x + HALF)
    match mode:
        case Mode.CEILING:
            return -floor(-x)
        case Mode.UP:
            return choose(x < 0, floor(x), -floor(-x))
        case Mode.DOWN:
            return choose(x < 0, -floor(-x), floor(x))
        case Mode.HALF_UP:
            return choose(x < 0, tie_below, tie_above)
        case Mode.HALF_DOWN:
            return choose(x < 0, tie_above, tie_below)
    return choose((floor(tie_above / 2) * 2).eq(tie_above), tie_above, tie_below)
