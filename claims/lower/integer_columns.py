"""Holds a column of exact numbers as one array of integers.

Invariant: no operation wraps. An array leaves 64 bits for Python's own integers before a result could overflow.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.lower.plan import NARROW_LIMIT

Integers = NDArray[Any]  # These are int64, or Python's integers.
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Lanes = Rows | Flags | slice
FAR = 2**61  # A count or an index is cut off here, so that adding two cannot wrap.


@dataclass(frozen=True)
class Amounts:
    """A column of numbers, each of which is `units × step / over`."""

    units: Integers
    step: Fraction = Fraction(1)
    over: Integers | None = None
    # These are bounds that the units are expected to keep. They guide the choice of a plan, and nothing rests on them.
    expected: tuple[int | None, int | None] = (None, None)

    @cached_property
    def extremes(self) -> tuple[int, int]:
        """Return the least and the greatest of the units."""
        return extremes(self.units)

    @property
    def flags(self) -> Flags:
        """Return a column of conditions as flags."""
        return self.units.astype(bool, copy=False)

    @property
    def leaves(self) -> list["Amounts"]:
        """Return the column itself, or its numerators and its denominators if it has those."""
        return [self] if self.over is None else [Amounts(self.units, self.step), Amounts(self.over, expected=(1, None))]

    def only(self, rows: Lanes) -> "Amounts":
        """Return the amounts of these rows."""
        return Amounts(self.units[rows], self.step, None if self.over is None else self.over[rows], self.expected)

    def in_steps(self, step: Fraction) -> "Amounts":
        """Return the same amounts in a step that divides this one."""
        return self if step == self.step else Amounts(times(self.units, int(self.step / step)), step, self.over)

    def in_lowest_terms(self) -> tuple[Integers, Integers]:
        """Return the numerator and the denominator of each amount."""
        above, below = self._as_quotients()
        common = np.gcd(above, below)
        return narrowed(above // common), narrowed(below // common)

    def wholes(self) -> Rows:
        """Return the amounts rounded down, and cut off at `FAR` in size."""
        units = self.units if self.step == 1 and self.over is None else np.floor_divide(*self._as_quotients())
        return np.clip(units, -FAR, FAR).astype(np.intp, copy=False)

    def _as_quotients(self) -> tuple[Integers, Integers]:
        over = np.ones(len(self.units), np.int64) if self.over is None else self.over
        return times(self.units, self.step.numerator), times(over, self.step.denominator)

    def at(self, row: int) -> Fraction:
        """Return the amount of one row."""
        return int(self.units[row]) * self.step / (1 if self.over is None else int(self.over[row]))

    def total(self) -> Fraction | None:
        """Return the sum, or None if an amount has no last decimal place, as such a sum grows without bound."""
        if self.over is None and decimal_places(self.step) is not None:
            return total(self.units) * self.step
        summed = Fraction(0)
        for value in map(self.at, range(len(self.units))):
            if decimal_places(value) is None:
                return None
            summed += value
        return summed


def extremes(values: Integers) -> tuple[int, int]:
    """Return the least and the greatest value, or two zeros if there is none."""
    return (int(values.min()), int(values.max())) if len(values) else (0, 0)


def narrowed(values: Integers) -> Integers:
    """Return the values in 64 bits if all fit, and else as they are."""
    is_needlessly_wide = values.dtype == object and max(map(abs, extremes(values))) <= NARROW_LIMIT
    return values.astype(np.int64) if is_needlessly_wide else values


def bit_lengths(values: Integers) -> Rows:
    """Return the length of each value in bits."""
    return np.fromiter(map(int.bit_length, values.tolist()), np.intp, len(values))


def times(values: Integers, factor: int) -> Integers:
    """Return the exact products, where NumPy would wrap in silence."""
    if factor == 1:
        return values
    size = max(1, *map(abs, extremes(values)))
    return (values if size * abs(factor) <= NARROW_LIMIT else values.astype(object)) * factor


def total(values: Integers) -> int:
    """Return the exact sum."""
    if values.dtype == object or max(map(abs, extremes(values))) * len(values) <= NARROW_LIMIT:
        return int(values.sum())
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())
