"""Arithmetic on real numbers that are known only by their bounds, as core terms.

An operand is an exact number, or the record of its bounds. This module is trusted. Its invariants:
- Where a result has a value, it holds the true one. Its ends are equal only if that is exact.
- It fails only where the true calculation does. Where the bounds cannot tell, it is unsettled.
"""

from collections.abc import Callable
from fractions import Fraction

from proofmint.claims.check.bounds import ends, hull, interval, map_items, only_value, record
from proofmint.claims.check.wholeness import constant_value
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.notes import NeedsExact, Table
from proofmint.claims.core.terms import (
    FALSE,
    NUMBER,
    ONE,
    TRUE,
    ZERO,
    Mode,
    Op,
    RecordSort,
    Sort,
    Term,
    after,
    all_of,
    choose,
    field,
    is_whole,
    make,
    number,
)

UNCLEAR = Fraction(1, 2)  # the sign of a number whose bounds reach both zero and beyond it
_MOST_PERIODS = 2_000  # A quotient of logarithms is tried as a whole number up to this size.


def _unsettled(what: str, kind: type[Table] = Table) -> Table:
    why = f"bounds of about 300 digits cannot settle {what}"
    return kind((), when_none=why, is_written=False, is_unsettled=True)


ROUNDING = _unsettled(
    "a rounding whose value is on a tie, too near one, or too large; simplify the formula, or change the step or mode"
)
COMPARISON = _unsettled("a comparison: the two sides are equal, or too near each other")
ROOT = _unsettled("on which side of a tie or of the range's end the root lies; change the step, the mode or the range")
_DIVISOR, _DOMAIN = (
    Table(
        (), when_none=f"bounds cannot tell {what} from zero; simplify the formula", is_written=False, is_unsettled=True
    )
    for what in ("a divisor", "a base, or the argument of `log` or `sqrt`,")
)
_NOT_EXACT = _unsettled("a number that must be exact, such as an index or a step; round it first", NeedsExact)
_NO_LOGARITHM, _NEGATIVE_BASE, _NEGATIVE_ROOT, _ZERO_BASE = (
    Table((), when_none=why, is_written=False)
    for why in (
        "the logarithm of a number that is not positive",
        "a negative number to a power that is not whole",
        "a root of a negative number",
        "zero to a negative power",
    )
)


def provided(condition: Term, value: Term, otherwise: Table) -> Term:
    """Return `value` if the condition holds. If not, the table says why there is none."""
    return value if condition is TRUE else make(Op.TABLE, condition, value, data=otherwise, sort=value.sort)


def _stopped(why: Table, condition: Term = TRUE) -> Term:
    """Return bounds that fail for this reason if the condition holds, and else are unsettled."""
    failing = make(Op.TABLE, data=why, sort=interval(ZERO, ZERO).sort)
    return provided(condition, failing, _DOMAIN)


def _ends(x: Term) -> tuple[Term, Term]:
    return (x, x) if x.sort is NUMBER else ends(x)


def _is_exact(x: Term) -> Term:
    return TRUE if x.sort is NUMBER else _ends(x)[0].eq(_ends(x)[1])


def _corners(op: Op, a: Term, b: Term) -> list[Term]:
    return [make(op, x, y) for x in _ends(a) for y in _ends(b)]


def rising(term: Term, args: list[Term]) -> Term:
    """Return the bounds of an operator on numbers that never falls as one of them rises."""
    return interval(*[term.with_args([_ends(arg)[side] for arg in args]) for side in (0, 1)])


def negative(x: Term) -> Term:
    low, high = _ends(x)
    return interval(-high, -low)


def difference(a: Term, b: Term) -> Term:
    (a_low, a_high), (b_low, b_high) = _ends(a), _ends(b)
    return interval(a_low - b_high, a_high - b_low)


def size(x: Term) -> Term:
    low, high = _ends(x)
    return interval(make(Op.MAX, make(Op.MAX, low, -high), ZERO), make(Op.MAX, -low, high))


def times(a: Term, b: Term) -> Term:
    """Return the bounds of a product. With an exact factor each end needs only one of the other's, which saves time."""
    if NUMBER not in (a.sort, b.sort):
        return hull(_corners(Op.MUL, a, b))
    factor, (low, high) = (a, _ends(b)) if a.sort is NUMBER else (b, _ends(a))
    return choose(factor < 0, interval(factor * high, factor * low), interval(factor * low, factor * high))


def quotient(a: Term, b: Term) -> Term:
    if b.sort is NUMBER:
        return times(a, ONE / b)
    low, high = ends(b)
    # A divisor that is exactly zero fails in the division itself.
    return provided((low > 0) | (high < 0) | low.eq(high), hull(_corners(Op.DIV, a, b)), _DIVISOR)


def of_items(op: Op, items: Term, bits: int) -> Term:
    """Return the bounds of the sum, the least or the greatest of a list of bounds."""
    # Only a division by bounds and a logarithm make denominators that pile up in a sum.
    if op is Op.SUM and any(part.data in (_DIVISOR, _NO_LOGARITHM) for part in reachable([items])):
        items = map_items(items, lambda item: shortened(item, NUMBER, bits))

    def at(side: int) -> Term:
        return make(op, map_items(items, lambda item: ends(item)[side]))

    return interval(at(0), at(1))


def shortened(bounds: Term, sort: Sort, bits: int) -> Term:
    """Return the bounds of a value of this sort, rounded outward unless they are exact, so that they do not grow."""
    if isinstance(sort, RecordSort):
        return record({name: shortened(field(bounds, name), part, bits) for name, part in sort.fields})
    if sort is not NUMBER:
        return bounds
    (low, high), step = ends(bounds), number(Fraction(1, 2**bits))
    outward = interval(make(Op.ROUND, low, step, data=Mode.FLOOR), make(Op.ROUND, high, step, data=Mode.CEILING))
    return choose(low.eq(high), bounds, outward)


def _outward(op: Op, x: Term, bits: int) -> Term:
    low, high = _ends(x)
    return interval(make(op, low, number(bits), data=Mode.FLOOR), make(op, high, number(bits), data=Mode.CEILING))


def exp(x: Term, bits: int) -> Term:
    return _outward(Op.EXP_BOUND, x, bits)


def log(x: Term, bits: int) -> Term:
    low, high = _ends(x)
    return choose(low > 0, _outward(Op.LOG_BOUND, x, bits), _stopped(_NO_LOGARITHM, high <= 0))


def log_to_base(x: Term, base: Term, bounds: Term) -> Term:
    """Return `bounds`, which are of log(x) / log(base) for two exact numbers, or the whole number that it is."""
    low, high = ends(bounds)
    whole = make(Op.ROUND, high, ONE, data=Mode.FLOOR)
    is_whole_number = (low <= whole) & (make(Op.ABS, whole) <= _MOST_PERIODS) & (base**whole).eq(x)
    return choose(is_whole_number, interval(whole, whole), bounds)


def sqrt(x: Term, bits: int) -> Term:
    (low, high), half = _ends(x), number(Fraction(1, 2))
    from_zero = interval(ZERO, choose(high > 0, ends(_of_positive(high, half, bits))[1], ZERO))
    return choose(
        low > 0, _of_positive(x, half, bits), choose(low.eq(0), from_zero, _stopped(_NEGATIVE_ROOT, high < 0))
    )


def power(base: Term, exponent: Term, bits: int) -> Term:
    (low, high), (least, most) = _ends(base), _ends(exponent)
    is_fractional = (make(Op.ROUND, most, ONE, data=Mode.FLOOR) < least) & (high < 0)
    of_zero = choose(least > 0, interval(ZERO, ZERO), _stopped(_ZERO_BASE, most < 0))
    otherwise = choose(low.eq(0) & high.eq(0), of_zero, _stopped(_NEGATIVE_BASE, is_fractional))
    real = choose(low > 0, _of_positive(base, exponent, bits), otherwise)
    if (constant := constant_value(exponent)) is not None and constant.denominator != 1:
        return real
    # Whole powers of long bounds are very long, so those go through the logarithm where they can.
    is_direct = all_of(
        [_is_exact(exponent), is_whole(least), TRUE if base.sort is NUMBER else (low <= 0) | low.eq(high)]
    )
    return choose(is_direct, _whole_power(base, least), real)


def over_power(a: Term, base: Term, exponent: Term, bits: int) -> Term:
    """Return the bounds of `a` divided by a power, as a product with the opposite power, which is far quicker."""
    product = times(a, power(base, -exponent if exponent.sort is NUMBER else negative(exponent), bits))
    # The quotient fails wherever either power does.
    return choose(_ends(base)[0] > 0, product, after([power(base, exponent, bits)], product))


def _whole_power(base: Term, exponent: Term) -> Term:
    if base.sort is NUMBER:
        return interval(base**exponent, base**exponent)
    low, high = ends(base)
    at_zero = choose((low < 0) & (high > 0), ZERO**exponent, low**exponent)
    is_clear = (exponent >= 0) | (low > 0) | (high < 0) | low.eq(high)
    return provided(is_clear, hull([low**exponent, high**exponent, at_zero]), _DIVISOR)


def _of_positive(base: Term, exponent: Term, bits: int) -> Term:
    """Return the bounds of a power whose base is positive. They are exact if both are, and the power is rational."""
    exact = make(Op.RATIONAL_POWER, _ends(base)[0], _ends(exponent)[0])
    is_rational = all_of([_is_exact(base), _is_exact(exponent), exact > 0])
    return choose(is_rational, interval(exact, exact), exp(times(exponent, _outward(Op.LOG_BOUND, base, bits)), bits))


# Each of these returns the condition that the bounds settle an exact result, and that result.
Settlement = tuple[Term, Term]


def rounded(x: Term, rounding: Callable[[Term], Term]) -> Settlement:
    """Decide a rounding, which never falls as its argument rises."""
    low, high = map(rounding, _ends(x))
    return low.eq(high), low


def compared(op: Op, a: Term, b: Term) -> Settlement:
    """Decide `<`, `<=` or `==`."""
    (a_low, a_high), (b_low, b_high) = _ends(a), _ends(b)
    if op is Op.EQ:
        are_exact = all_of([_is_exact(a), _is_exact(b)])
        return are_exact | (a_high < b_low) | (b_high < a_low), choose(are_exact, a_low.eq(b_low), FALSE)
    surely, possibly = (a_high < b_low, a_low < b_high) if op is Op.LT else (a_high <= b_low, a_low <= b_high)
    return surely.eq(possibly), surely


def sign(x: Term) -> Settlement:
    """Decide a sign. Its result is `UNCLEAR` where the bounds do not settle it."""
    low, high = _ends(x)
    is_zero = low.eq(0) & high.eq(0)
    return (low > 0) | (high < 0) | is_zero, choose(low > 0, 1, choose(high < 0, -1, choose(is_zero, 0, UNCLEAR)))


def exactly(bounds: Term, sort: Sort) -> Term:
    """Return the one value of this sort within the bounds. It is unsettled unless their ends are equal."""
    return only_value(bounds, sort, lambda is_one, value: provided(is_one, value, _NOT_EXACT))
