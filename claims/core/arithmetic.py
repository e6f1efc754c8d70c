"""The exact meaning of rounding, roots, splitting and the calendar.

Invariants:
- Every number is a `Fraction` or an `int`. No float takes part.
- A calculation with no value raises `Failure`. It never returns a stand-in.
- One that would grow past the stated limits raises `LimitReached` before it starts.
"""

import datetime
from calendar import monthrange
from collections.abc import Sequence
from fractions import Fraction

from proofmint.claims.core import limits
from proofmint.claims.core.errors import LimitReached, ProofmintError
from proofmint.claims.core.terms import Mode

FIRST_DAY, LAST_DAY = datetime.date.min.toordinal(), datetime.date.max.toordinal()
_FOUR_CENTURIES = 146097  # days
_VALUE_BITS = limits.VALUE_DIGITS * 10 // 3


class Failure(ProofmintError):
    """A calculation that has no value."""


def bits(x: Fraction) -> int:
    """Return the length in bits of the longer of a fraction's two parts."""
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def check_size(size_in_bits: int) -> None:
    """Raise LimitReached if a number of this length is past the limit."""
    if size_in_bits > _VALUE_BITS:
        raise LimitReached(f"a value grows past {limits.VALUE_DIGITS:,} digits; round it along the way")


def whole(x: Fraction, what: str) -> int:
    """Return `x` as an integer. Raises Failure, which names it as `what`, if it is not whole."""
    if x.denominator != 1:
        raise Failure(f"{what} is not whole")
    return x.numerator


def divide(a: Fraction, b: Fraction) -> Fraction:
    """Return `a` divided by `b`. Raises Failure if `b` is zero."""
    if b == 0:
        raise Failure("division by zero")
    return a / b


def mod(a: Fraction, b: Fraction) -> Fraction:
    """Return the remainder of `a` by `b`, with the sign of `b`. Raises Failure if `b` is zero."""
    if b == 0:
        raise Failure("mod by zero")
    return a % b


def power(base: Fraction, exponent: Fraction) -> Fraction:
    """Return `base` to a whole exponent. Raises Failure for another exponent or a division by zero, or LimitReached."""
    if exponent.denominator != 1:
        raise Failure("the exponent is not whole; only inside `round`, or in a `solve`'s `where`, may it be any number")
    times = exponent.numerator
    if base == 0 and times < 0:
        raise Failure("zero to a negative power")
    if abs(times) > limits.EXPONENT:
        raise LimitReached(f"an exponent may be at most {limits.EXPONENT:,}")
    check_size(bits(base) * abs(times))
    return base**times


def to_whole(x: Fraction, mode: Mode) -> int:
    """Return `x` rounded to a whole number in this mode."""
    toward_zero, rest = divmod(abs(x.numerator), x.denominator)
    past_half = 2 * rest - x.denominator
    match mode:
        case Mode.HALF_UP:
            away = past_half >= 0
        case Mode.HALF_DOWN:
            away = past_half > 0
        case Mode.HALF_EVEN:
            away = past_half > 0 or (past_half == 0 and toward_zero % 2 == 1)
        case Mode.UP:
            away = rest > 0
        case Mode.DOWN:
            away = False
        case Mode.FLOOR:
            away = rest > 0 and x < 0
        case Mode.CEILING:
            away = rest > 0 and x > 0
    return -(toward_zero + away) if x.numerator < 0 else toward_zero + away


def _positive_step(step: Fraction) -> Fraction:
    """Return the step. Raises Failure unless it is positive."""
    if step.numerator <= 0:
        raise Failure("the step is not positive")
    return step


def round_to(x: Fraction, step: Fraction, mode: Mode) -> Fraction:
    """Return `x` rounded to a multiple of `step`. Raises Failure unless the step is positive."""
    return to_whole(x / _positive_step(step), mode) * step


def root_floor(n: int, degree: int) -> int:
    """Return the greatest r with r ** degree <= n. The root of n's upper half starts Newton's method just above it."""
    half = n.bit_length() // degree // 2
    if half < 8:
        found = 0
        for bit in reversed(range(2 * half + 2)):
            if (found | 1 << bit) ** degree <= n:
                found |= 1 << bit
        return found
    above = (root_floor(n >> half * degree, degree) + 1) << half
    while (lower := ((degree - 1) * above + n // above ** (degree - 1)) // degree) < above:
        above = lower
    return above


def root(x: Fraction, degree: Fraction, step: Fraction, mode: Mode) -> Fraction:
    """Return the root of `x`, rounded once to a multiple of `step`.

    Raises LimitReached, or Failure if `x` is negative, the degree is not a whole number from 1, or the step is not
    positive.
    """
    if whole(degree, "the degree") < 1:
        raise Failure("a root of degree below 1")
    if x < 0:
        raise Failure("a root of a negative number")
    scaled = x / power(_positive_step(step), degree)
    low = Fraction(root_floor(int(scaled), int(degree)))
    if power(low, degree) == scaled:
        return low * step
    tie = power(low + Fraction(1, 2), degree)
    quarters = 1 if scaled < tie else 2 if scaled == tie else 3  # a rational on the root's side of the tie
    return to_whole(low + Fraction(quarters, 4), mode) * step


def allocate(total: Fraction, weights: Sequence[Fraction], step: Fraction) -> tuple[Fraction, ...]:
    """Return shares of `total` in multiples of `step` that add up to it.

    Spare steps go to the largest remainders, and then to the earlier place. Raises Failure if the total is off the
    step, a weight is negative, or none is positive.
    """
    steps = abs(total) / _positive_step(step)
    if steps.denominator != 1:
        raise Failure("the total is not a multiple of the step")
    if any(weight < 0 for weight in weights):
        raise Failure("a weight is negative")
    all_weight = sum(weights)
    if all_weight == 0:
        raise Failure("no weight is positive")
    quotas = [steps * weight / all_weight for weight in weights]
    shares = [int(quota) for quota in quotas]
    by_remainder = sorted(range(len(quotas)), key=lambda place: shares[place] - quotas[place])
    for place in by_remainder[: int(steps) - sum(shares)]:
        shares[place] += 1
    return tuple(share * (-step if total < 0 else step) for share in shares)


def calendar_day(day_number: Fraction) -> datetime.date:
    """Return the date of a day number. Raises Failure outside the years 1 to 9999."""
    if not FIRST_DAY <= day_number <= LAST_DAY:
        raise Failure("the date is outside the years 1 to 9999")
    return datetime.date.fromordinal(int(day_number))


def day_number(year: Fraction | int, month: Fraction | int, day: Fraction | int) -> Fraction:
    """Return the number of a date, where 0001-01-01 is 1. Raises Failure if there is no such date."""
    parts = [whole(Fraction(part), "a year, month or day") for part in (year, month, day)]
    try:
        return Fraction(datetime.date(*parts).toordinal())
    except (ValueError, OverflowError):
        raise Failure("there is no such date") from None


def add_days(start: Fraction, days: Fraction) -> Fraction:
    """Return the day that is `days` after `start`. Raises Failure if they are not whole, or it is off the calendar."""
    return Fraction(calendar_day(start + whole(days, "the number of days")).toordinal())


def add_months(start: Fraction, months: Fraction) -> Fraction:
    """Return the same day `months` later, or that month's last day. Raises Failure as `add_days` does."""
    day = calendar_day(start)
    year, month = divmod(12 * day.year + day.month - 1 + whole(months, "the number of months"), 12)
    if not datetime.MINYEAR <= year <= datetime.MAXYEAR:
        raise Failure("the date is outside the years 1 to 9999")
    return day_number(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def month_start(month: Fraction) -> Fraction:
    """Return the first day of a numbered month, as `monthStart` does in Lean: also beyond the calendar's ends."""
    cycles, rest = divmod(whole(month, "the month") - 12, 4800)
    return day_number(rest // 12 + 1, rest % 12 + 1, 1) + cycles * _FOUR_CENTURIES


def month_of(day: Fraction) -> Fraction:
    """Return the number of the month in which a day lies, also beyond the calendar's ends."""
    cycles, rest = divmod(day // 1 - 1, _FOUR_CENTURIES)
    within = calendar_day(Fraction(rest + 1))
    return Fraction(cycles * 4800 + within.year * 12 + within.month - 1)
