"""Reads a column of amounts as exact integers. Plain cells are read all at once, and the others one by one.

Invariants:
- A cell that is read at once gets the value that it would get by itself.
- A cell that is empty, bad or off the column's step is listed as such, and its `units` mean nothing.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.types import Quantity
from proofmint.claims.lower.integer_columns import Flags, Integers, Rows, times
from proofmint.claims.lower.plan import NARROW_LIMIT
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, bytes_of, one_text, text_array
from proofmint.pipeline.features.batch.notation.numbers import is_duration, read_exported_amount
from proofmint.pipeline.features.batch.reading import DecimalMark
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import MARKS, SIGNS, TYPED, BadCell, Spelling, read_amount

_DIGITS = 18  # that always fit 64 bits
_POWERS = 10 ** np.arange(_DIGITS + 1, dtype=np.int64)
_USUAL_PLACES, _MOST_PLACES = 9, 40


@dataclass
class Numbers:
    """A column in which each cell is `units × step`, except for those that are listed apart."""

    units: Integers
    step: Fraction = Fraction(1)
    odd: dict[int, Fraction] = field(default_factory=dict)  # exact values that are off the step
    bad: dict[int, str] = field(default_factory=dict)
    blank: list[int] = field(default_factory=list)

    def at(self, place: int) -> Fraction:
        """Return the exact value of a cell that is neither bad nor blank."""
        return self.odd[place] if place in self.odd else int(self.units[place]) * self.step

    def repeated(self, sources: Rows) -> "Numbers":
        """Return a column in which each cell is the one at its source."""

        def places(listed: Collection[int]) -> list[int]:
            return np.flatnonzero(np.isin(sources, list(listed))).tolist() if listed else []

        odd = {place: self.odd[int(sources[place])] for place in places(self.odd)}
        bad = {place: self.bad[int(sources[place])] for place in places(self.bad)}
        return Numbers(self.units.take(sources), self.step, odd, bad, places(self.blank))


def read_amounts(cells: Cells, kind: Quantity, spelling: Spelling, least_places: int) -> Numbers:
    """Return the cells as numbers with at least `least_places` decimal places. Raise Unreadable and WrongGuess."""
    if not (spelling.notation and is_duration(kind)) or np.any(cells.typed):
        return _read_cells(cells, kind, spelling, least_places)
    encoded = pc.dictionary_encode(cells.text)  # A duration such as 7:30 is read by itself, and it repeats.
    return _read_cells(Cells(encoded.dictionary), kind, spelling, least_places).repeated(as_numpy(encoded.indices))


def _read_cells(cells: Cells, kind: Quantity, spelling: Spelling, least_places: int) -> Numbers:
    """Do as `read_amounts`, and read each cell that is not plain by itself."""
    typed, notation = cells.typed, spelling.notation
    if typed is True:
        spelling = TYPED
    mark = MARKS[spelling.decimal or DecimalMark.POINT]
    units, places, is_read = _read_plain(cells.text, mark, kind)
    if spelling.decimal is None:  # Text with a decimal mark may be in doubt, or may settle the column.
        is_read = is_read & ((places == 0) | typed)
    if mark != "." and not isinstance(typed, bool):
        is_read = is_read & ~typed
    if notation and (notation.doubt or notation.scale != 1):  # A currency's sign may contradict the header.
        is_read = is_read & as_numpy(pc.match_substring_regex(cells.text, "^[-0-9., ]*$")) & (not notation.doubt)
    most = int(np.max(places, initial=0))
    common = max(least_places, most)
    if np.ndim(places):
        widened = _POWERS[most - places]
        is_read = is_read & (np.abs(units) <= NARROW_LIMIT // widened)
        units = np.where(is_read, units, 0) * widened
    units = times(units, 10 ** (common - most))
    divisor = 1
    if notation and notation.scale != 1:
        shift = decimal_places(notation.scale) or 0
        scale = notation.scale * 10**shift
        units, common, divisor = times(units, scale.numerator), common + shift, scale.denominator
    while common > least_places and not (units % 10).any():
        units, common = units // 10, common - 1
    numbers = Numbers(units, Fraction(1, 10**common * divisor))
    if not np.all(is_read):
        rest = np.flatnonzero(~np.broadcast_to(is_read, len(units)))
        found = {}
        for place, written in zip(rest.tolist(), cells.text.take(as_arrow(rest)).to_pylist(), strict=True):
            try:
                own = TYPED if cells.is_typed(place) else spelling
                if not written.strip():
                    numbers.blank.append(place)
                elif notation:
                    found[place] = read_exported_amount(written, kind, own, notation)
                else:
                    found[place] = read_amount(written, kind, own)
            except BadCell as bad:
                numbers.bad[place] = str(bad)
        if notation and is_duration(kind) and any(decimal_places(value) is None for value in found.values()):
            _refine(numbers, kind.unit.size.numerator)  # 18:20 is no decimal of minutes, but plans can count seconds.
        _take_in(numbers, found, common)
    return numbers


def _read_plain(text: pa.Array, mark: str, kind: Quantity) -> tuple[Integers, Integers, Flags]:
    """Return each cell's digits, its decimal places, and whether it was read. The last two may be one value for all."""
    if (read := _read_digits(text, mark)) is not None:
        return read
    other = re.escape("," if mark == "." else ".")
    currency = str(kind.unit).partition("/")[0]
    signs = "|".join(re.escape(sign) for sign, codes in SIGNS.items() if len(sign) == 1 and currency in codes.split())
    fraction = rf"{re.escape(mark)}[0-9]{{1,{_USUAL_PLACES}}}"
    # A thousands separator counts only beside a decimal mark, where it cannot be one itself.
    digits = rf"(?:[0-9]+(?:{fraction})?|[1-9][0-9]{{0,2}}(?:{other}[0-9]{{3}})+{fraction})"
    is_plain = as_numpy(pc.match_substring_regex(text, rf"^ *-?(?:(?:{signs})?{digits}|{digits} ?(?:{signs})) *$"))
    ends, content = bytes_of(text)
    is_plain = is_plain & (np.diff(ends) <= _DIGITS)
    ends, content = bytes_of(pc.if_else(as_arrow(is_plain), text, one_text("0")))
    is_kept = (content - 48 < 10) | (content == ord(mark)) | (content == ord("-"))
    dropped = np.flatnonzero(~is_kept)
    read = _read_digits(text_array((ends - np.searchsorted(dropped, ends)).astype(np.int32), content[is_kept]), mark)
    assert read is not None
    return read[0], read[1], read[2] & is_plain


def _read_digits(text: pa.Array, mark: str) -> tuple[Integers, Integers, Flags] | None:
    """Do as `_read_plain` for cells of only digits, a sign and a mark, or return None.

    Arrow reads integers three times as fast as decimals, so each mark becomes a 0 that is then taken out.
    """
    ends, content = bytes_of(text)
    if not len(content):
        return None if len(text) else (np.zeros(0, np.int64), np.array(0), np.array(True))
    lengths, lowest = np.diff(ends), content.min()
    if content.max() > ord("9") or lowest < ord(",") or lengths.max() > _DIGITS or (shortest := lengths.min()) < 1:
        return None
    first = content[: ends[1]].tobytes()
    places = np.array(len(first) - 1 - first.find(mark.encode()))
    marks = np.subtract(ends[1:], places + 1, dtype=np.intp)
    is_read = np.array(True)
    is_uniform = 0 < places < shortest and (content.take(marks) == ord(mark)).all()
    if not is_uniform:
        found = as_numpy(pc.find_substring(text, mark))
        places = np.where(found < 0, 0, lengths - 1 - found)
        marks, is_read = (ends[:-1] + found)[found >= 0], (found < 0) | (places > 0)
    content = content.copy()
    content[marks] = ord("0")
    try:
        units = as_numpy(text_array(ends, content).cast(pa.int64()))
    except pa.ArrowInvalid:
        return None
    scale = _POWERS[places]
    sizes = np.abs(units) if lowest <= ord("-") else units
    surplus = sizes // (scale * 10) * (scale * 9)
    if not is_uniform:
        surplus[places == 0] = 0
        if (is_long := places > _USUAL_PLACES).any():  # one such cell would make all the others long
            is_read, places = is_read & ~is_long, np.where(is_long, 0, places)
    return units - (surplus if sizes is units else surplus * np.sign(units)), places, is_read


def _refine(numbers: Numbers, parts: int) -> None:
    """Make the column's step so fine that one of `parts` parts is a whole number of steps."""
    scale = lcm(numbers.step.denominator, parts)
    numbers.units, numbers.step = times(numbers.units, scale // numbers.step.denominator), Fraction(1, scale)


def _take_in(numbers: Numbers, found: dict[int, Fraction], places: int) -> None:
    """Put the values that were read one by one into the column.

    A few with very many places stay apart, so that the rest keep a coarse step.
    """
    needs = [need for value in found.values() if (need := decimal_places(value) or 0) > places and need <= _MOST_PLACES]
    if 16 * len(needs) < len(numbers.units):
        needs = [need for need in needs if need <= _USUAL_PLACES]
    if needs:
        _refine(numbers, 10 ** max(needs))
    scale, whole = numbers.step.denominator, {}
    for place, value in found.items():
        if scale % value.denominator:
            numbers.odd[place] = value
        else:
            whole[place] = value.numerator * (scale // value.denominator)
    is_narrow = all(abs(units) <= NARROW_LIMIT for units in whole.values())
    numbers.units = numbers.units.astype(numbers.units.dtype if is_narrow else object)
    numbers.units[list(whole)] = np.array(list(whole.values()), numbers.units.dtype)


def put_values(numbers: Numbers, places: Mapping[Fraction, list[int]]) -> None:
    """Give blank cells values. With each value come the places that get it."""
    needs = [need for value in places if (need := decimal_places(value) or 0) <= _MOST_PLACES]
    scale = lcm(numbers.step.denominator, 10 ** max(needs, default=0))
    units = times(numbers.units, scale // numbers.step.denominator)
    is_narrow = all(abs(value * scale) <= NARROW_LIMIT for value in places)
    numbers.units, numbers.step = units.astype(units.dtype if is_narrow else object), Fraction(1, scale)
    for value, those in places.items():
        if scale % value.denominator:
            numbers.odd |= dict.fromkeys(those, value)
        else:
            numbers.units[those] = int(value * scale)
    filled = {place for those in places.values() for place in those}
    numbers.blank = [place for place in numbers.blank if place not in filled]
