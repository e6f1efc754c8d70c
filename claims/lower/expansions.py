"""Formulas in plain arithmetic for the operators that a plan has no step for.

Invariant: wherever an expansion's condition is true, its term is within `error` of its formula. That holds for every
size and guess, so the compiler may choose them. Those for `exp` and `log` are taken from analysis.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import factorial

from proofmint.claims.core import limits
from proofmint.claims.core.digits import FLOAT_DIGITS, SAFE_DECIMAL_DIGITS, check_format, to_float
from proofmint.claims.core.terms import ONE, TRUE, ZERO, Op, Term, all_of, choose, floor, make, number, to_whole
from proofmint.claims.lower.digit_facts import SHORTEST_ERROR, within
from proofmint.claims.lower.plan import Way
from proofmint.claims.lower.unfolding import power_formula, rounding_formula

SERIES_RADIUS = Fraction(1, 16)


@dataclass(frozen=True)
class Expansion:
    formula: Term
    condition: Term = TRUE
    error: Term = ZERO


def expansion(term: Term, way: Way) -> Expansion:
    """Return a formula for a term. Raises ValueError if the way is not for such a term."""
    if (build := _WAYS.get((term.op, way.name))) is None or way.size < 0:
        raise ValueError(f"{way.name} is no formula for {term.op.name}")
    return build(term, way)


def rough(x: Term) -> Term:
    """Return `x` with a mark that tells the compiler not to keep it exact."""
    return make(Op.NOTE, x, data="rough")


def _is_whole(x: Term) -> Term:
    return floor(x).eq(x)


def _size(x: Term) -> Term:
    return make(Op.MAX, x, -x)


def _constant(term: Term) -> int:
    if term.op is not Op.CONST or term.data.denominator != 1:
        raise ValueError("a number is no whole constant")
    return int(term.data)


def _by_squares(term: Term, way: Way) -> Expansion:
    """A power whose exponent has at most `size` binary digits is a square for each, times the base for each 1."""
    x, n = term.args
    base, size = rough(choose(n < 0, ONE / x, x)), choose(n < 0, -n, n)
    result = None
    for place in reversed(range(way.size)):
        factor = choose(floor(size / 2**place).eq(floor(size / 2 ** (place + 1)) * 2), ONE, base)
        result = factor if result is None else result * result * factor
    return Expansion(result or ONE, _is_whole(n) & (size <= min(2**way.size - 1, limits.EXPONENT)))


def _rough_products(term: Term, _: Way) -> Expansion:
    x, n = term.args[0], _constant(term.args[1])
    return Expansion(power_formula(rough(ONE / x if n < 0 else x), abs(n)))


def _by_inverse(term: Term, _: Way) -> Expansion:
    """A quotient is a product with an inverse. That of a power or a product is taken before it can grow."""
    above, below = term.args
    if above is not ONE:
        return Expansion(above * (ONE / below))
    if below.op is Op.MUL:
        return Expansion((ONE / below.args[0]) * (ONE / below.args[1]))
    if below.op is Op.POW:
        return Expansion(below.args[0] ** -below.args[1], _is_whole(below.args[1]))
    if below.op in (Op.EXP, Op.REAL_POWER):
        return Expansion(below.with_args([*below.args[:-1], -below.args[-1]]))
    raise ValueError("this inverse has no formula")


def _by_size(term: Term, way: Way) -> Expansion:
    """One factor, which `size` picks, passes its sign to the other."""
    a, b = term.args[:: 1 if way.size else -1]
    size = make(Op.MAX, _size(b), ZERO)
    return Expansion((size if a is b else choose(b < 0, -a, a)) * size)


def _by_factors(term: Term, _: Way) -> Expansion:
    """A product or a power is zero just if a factor is, however small or large the others are."""
    x, zero = term.args
    if zero is ZERO and x.op is Op.MUL:
        return Expansion(x.args[0].eq(0) | x.args[1].eq(0))
    if zero is ZERO and x.op in (Op.POW, Op.REAL_POWER):
        base, exponent = x.args
        is_known = _is_whole(exponent) if x.op is Op.POW else (base > 0) | _is_whole(exponent)
        return Expansion(base.eq(0) & ~exponent.eq(0), is_known)
    if zero is ZERO and x.op is Op.EXP:
        return Expansion(~TRUE)
    raise ValueError("this is no comparison of a product with zero")


def _by_halving(term: Term, way: Way) -> Expansion:
    x = term.args[0]
    return Expansion(power_formula(make(Op.EXP, rough(x / 2**way.size)), 2**way.size), within(x, limits.EXP_ARGUMENT))


def _by_series(term: Term, way: Way) -> Expansion:
    """Near zero, what the series leaves out after the power `size` is less than twice the next term."""
    x, total = term.args[0], number(Fraction(1, factorial(way.size)))
    for power in reversed(range(way.size)):
        total = rough(x) * total + Fraction(1, factorial(power))
    error = 2 * SERIES_RADIUS ** (way.size + 1) / factorial(way.size + 1)
    return Expansion(total, within(x, SERIES_RADIUS), number(error))


def _near_guess(term: Term, way: Way) -> Expansion:
    """For any `g`, log(x) = g + log(1 + w) with w = x / exp(g) - 1, and log(1 + w) is within w² of a small `w`."""
    guess, near = way.guess or ZERO, Fraction(1, 2 ** (way.size + 1))
    half = make(Op.EXP, -guess / 2)  # It needs half the bits that the whole would.
    rest = term.args[0] * half * half - 1
    return Expansion(guess + rest, within(rest, near), number(near**2))


def _by_logarithm(term: Term, _: Way) -> Expansion:
    x, y = term.args
    return Expansion(choose(x > 0, make(Op.EXP, y * make(Op.LOG, x)), 0), (x > 0) | (x.eq(0) & (y > 0)))


def _by_real_root(term: Term, _: Way) -> Expansion:
    x, degree, step = term.args
    has_value = all_of([x >= 0, _is_whole(degree), degree >= 1, degree <= limits.EXPONENT, step > 0])
    return Expansion(to_whole(make(Op.REAL_POWER, x, ONE / degree) / step, term.data) * step, has_value)


def _near_unrounded(term: Term, _: Way) -> Expansion:
    """This is the fact `digits_error`."""
    x, (digits, base) = term.args[0], map(_constant, term.args[1:])
    if digits < 1 or base < 2:
        raise ValueError("this rounding has no value")
    check_format(digits, base)
    return Expansion(x, error=_size(x) * Fraction(base) ** (1 - digits))


def _short_decimal(term: Term, way: Way) -> Expansion:
    """This is the fact `shortest_of_short`, for a decimal of `size` places."""
    x = unfloated(term.args[0])
    units = x * 10**way.size
    return Expansion(x, _is_whole(units) & within(units, 10**SAFE_DECIMAL_DIGITS))


def unfloated(x: Term) -> Term:
    """Return the number whose nearest float `x` is, or `x` itself if it is no such rounding."""
    is_float = x.op is Op.ROUND_DIGITS and x.args[1] is number(FLOAT_DIGITS) and x is to_float(x.args[0])
    return x.args[0] if is_float else x


_WAYS: dict[tuple[Op, str], Callable[[Term, Way], Expansion]] = {
    (Op.WHOLE, "floors"): lambda term, _: Expansion(rounding_formula(term.args[0], term.data)),
    (Op.POW, "products"): lambda term, _: Expansion(power_formula(term.args[0], _constant(term.args[1]))),
    (Op.POW, "one"): lambda term, _: Expansion(ONE, term.args[0].eq(1) & _is_whole(term.args[1])),
    (Op.REAL_POWER, "one"): lambda term, _: Expansion(ONE, term.args[0].eq(1)),
    (Op.POW, "rough products"): _rough_products,
    (Op.POW, "squares"): _by_squares,
    (Op.MUL, "size"): _by_size,
    (Op.DIV, "inverse"): _by_inverse,
    (Op.EQ, "factors"): _by_factors,
    (Op.EXP, "halving"): _by_halving,
    (Op.EXP, "series"): _by_series,
    (Op.LOG, "guess"): _near_guess,
    (Op.REAL_POWER, "whole"): lambda term, _: Expansion(term.args[0] ** term.args[1], _is_whole(term.args[1])),
    (Op.REAL_POWER, "logarithm"): _by_logarithm,
    (Op.ROOT, "real"): _by_real_root,
    (Op.ROUND_DIGITS, "near"): _near_unrounded,
    (Op.SHORTEST_DECIMAL, "near"): lambda term, _: Expansion(term.args[0], error=_size(term.args[0]) * SHORTEST_ERROR),
    (Op.SHORTEST_DECIMAL, "short"): _short_decimal,
}
