"""Exact numbers to and from their digits.

Invariant: nothing is rounded. `Decimal` only carries the digits, because `str` and `int` refuse long numbers.
"""

from decimal import Decimal
from fractions import Fraction

from proofmint.claims.core import limits
from proofmint.claims.core.errors import LimitReached

NUMERAL = r"(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+(?:_[0-9]+)*)?|\.[0-9]+)"
_SHORT_DIGITS = 100


def read_numeral(written: str) -> Fraction:
    """Return the value of text that matches `NUMERAL`. Raises LimitReached if it has too many digits."""
    digits = written.replace("_", "")
    whole, _, decimals = digits.partition(".")
    if len(digits) <= _SHORT_DIGITS:
        return Fraction(int(whole + decimals), 10 ** len(decimals))
    if len(whole) + len(decimals) > limits.WRITTEN_DIGITS:
        raise LimitReached(f"a number may be written with at most {limits.WRITTEN_DIGITS:,} digits")
    return Fraction(Decimal(digits))


def digits_of(whole: int) -> str:
    """Return a whole number in decimal digits, however long it is."""
    return str(whole) if whole.bit_length() < 2000 else format(Decimal(whole), "f")


def decimal_places(value: Fraction) -> int | None:
    """Return how many places write `value` exactly, or None if its decimal never ends."""
    below = value.denominator
    twos = (below & -below).bit_length() - 1
    rest = below >> twos
    fives = (rest.bit_length() - 1) * 1_000_000 // 2_321_929  # just under the logarithm to base 5
    while 5**fives < rest:
        fives += 1
    return max(twos, fives) if 5**fives == rest else None


def write_number(value: Fraction, least_places: int = 0) -> str:
    """Return the shortest exact decimal, padded to `least_places`, or p/q if there is none."""
    places = decimal_places(value)
    if places is None:
        return f"{digits_of(value.numerator)}/{digits_of(value.denominator)}"
    places = max(places, least_places)
    digits = digits_of(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    return ("-" if value.numerator < 0 else "") + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
