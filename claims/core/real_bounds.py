"""Rational bounds on exp and log, with the same values as lean/Proofmint/Spec/Reals.lean, which explains them.

Invariants:
- A bound is from above in the mode `ceiling`, and from below in any other. Every division rounds that way.
- Only integers and fractions take part.
"""

from fractions import Fraction
from functools import lru_cache

from proofmint.claims.core import arithmetic, limits
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.terms import Mode

_IRRATIONAL = "a number is irrational"


def halvings_of(x: Fraction) -> int:
    """Return how often `x`, which is not negative, is halved to bring it below 1/256."""
    return int(x).bit_length() + 8


def twos_in(x: Fraction) -> int:
    """Return the exponent of the greatest power of two at or below `x`, which is at least 1."""
    return int(x).bit_length() - 1


def exp_bound(x: Fraction, bits: Fraction, mode: Mode) -> Fraction:
    """Return a bound on e to the power `x`, worked out to so many binary places. Raises LimitReached."""
    if abs(x) > (most := limits.EXP_ARGUMENT):
        raise LimitReached(f"the argument of `exp`, or the logarithm of a power, may be at most {most:,} in size")
    up, places = mode is Mode.CEILING, max(0, int(bits))
    if x >= 0:
        return Fraction(_exp_of_positive(up, places, x), 1 << places)
    scale = inverse_scale(x, places)
    return Fraction(_quotient(up, scale << places, _exp_of_positive(not up, places, -x)), scale)


def inverse_scale(x: Fraction, bits: int) -> int:
    """Return the denominator of a bound on exp of a negative `x`. It leaves at least `bits` digits of the result."""
    return 1 << bits + 2 * (int(-x) + 1)


def log_bound(x: Fraction, bits: Fraction, mode: Mode) -> Fraction:
    """Return a bound on the natural logarithm of `x`, or 0 if it has none."""
    if x <= 0:
        return Fraction(0)
    up, places = mode is Mode.CEILING, max(0, int(bits))
    return -_log_from_one(not up, places, 1 / x) if x < 1 else _log_from_one(up, places, x)


def rational_root(x: Fraction, degree: int) -> Fraction | None:
    """Return the root of a positive `x` other than 1, if it is rational."""
    if x <= 0 or (x.numerator * x.denominator).bit_length() <= degree:
        return None
    root = Fraction(arithmetic.root_floor(x.numerator, degree), arithmetic.root_floor(x.denominator, degree))
    return root if root**degree == x else None


def rational_power(x: Fraction, y: Fraction) -> Fraction:
    """Return `x` to the power `y` if `rational_root` finds its root, and else 0. Raises LimitReached."""
    root = rational_root(x, y.denominator)
    return Fraction(0) if root is None else arithmetic.power(root, Fraction(y.numerator))


def exact_exp(x: Fraction) -> Fraction:
    """Return e to the power `x`. Raises LimitReached if that is irrational."""
    if x:
        raise LimitReached(_IRRATIONAL)
    return Fraction(1)


def exact_log(x: Fraction) -> Fraction:
    """Return the natural logarithm of `x`, or 0 if it has none. Raises LimitReached if it is irrational."""
    if x > 0 and x != 1:
        raise LimitReached(_IRRATIONAL)
    return Fraction(0)


def exact_power(x: Fraction, y: Fraction) -> Fraction:
    """Return `x` to the power `y`, or 0 if that has no value. Raises LimitReached, also if it is irrational."""
    if x == 1 or y == 0:
        return Fraction(1)
    if x == 0 or (x < 0 and y.denominator != 1):
        return Fraction(0)
    if not (found := arithmetic.power(x, y) if y.denominator == 1 else rational_power(x, y)):
        raise LimitReached(_IRRATIONAL)
    return found


def _quotient(up: bool, a: int, b: int) -> int:
    return -(-a // b) if up else a // b


def _exp_of_positive(up: bool, bits: int, x: Fraction) -> int:
    one, halvings = 1 << bits, halvings_of(x)
    u = _quotient(up, x.numerator << bits, x.denominator << halvings)
    total = 2 * one if up else one
    for place in range(bits // 8, 0, -1):
        total = one + _quotient(up, total * u, place << bits)
    for _ in range(halvings):
        total = -(-(total * total) >> bits) if up else (total * total) >> bits
    return total


def _log_from_one(up: bool, bits: int, x: Fraction) -> Fraction:
    twos = twos_in(x)
    return twos * _log_up_to_two(up, bits, Fraction(2)) + _log_up_to_two(up, bits, x / (1 << twos))


@lru_cache(maxsize=64)  # Every term of a discounted sum has the same base.
def _log_up_to_two(up: bool, bits: int, x: Fraction) -> Fraction:
    one, z = 1 << bits, (x - 1) / (x + 1)
    square = _quotient(up, z.numerator**2 << bits, z.denominator**2)
    total = one if up else 0
    for place in range(bits // 3 + 1, 0, -1):
        total = _quotient(up, one, 2 * place - 1) + _quotient(up, total * square, one)
    return 2 * z * Fraction(total, one)
