"""Reads the cells of one input or claimed value, in one block of rows, as numbers.

Invariants:
- A row with any cell that cannot be read is in `bad`. An empty cell is never zero.
- Two texts have the same number only if they are the same text.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import count, filterfalse
from math import ceil, floor

import numpy as np
import pyarrow.compute as pc

from proofmint.claims.core import limits
from proofmint.claims.core.arithmetic import FIRST_DAY, LAST_DAY
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.source import quoted
from proofmint.claims.core.text import normal_text
from proofmint.claims.core.types import Choice, Domain, Plain, Quantity, Type
from proofmint.claims.lower.integer_columns import Amounts, narrowed
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn, value_at
from proofmint.claims.lower.shapes import Path, leaf_domains
from proofmint.pipeline.features.batch.amounts import Numbers, put_values, read_amounts
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.clock_cells import at_midnight, read_time_cell
from proofmint.pipeline.features.batch.legacy_text import GuessedText, check_against_garbled_rule, other_readings
from proofmint.pipeline.features.batch.notation.dates import read_date_cell, read_moment_cell, without_plain_times
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import BadCell, Spelling, read_choice, read_truth
from proofmint.pipeline.features.batch.spreading import Spread

EMPTY = "the cell is empty, and an empty cell is never zero"


class Texts:
    """Gives each text a number. The rule's own texts keep theirs from block to block."""

    def __init__(self, of_the_rule: Mapping[str, int], *, is_guessed: bool = False, is_earlier: bool = False) -> None:
        """Take whether the cells' encoding was guessed, and whether they are read for an `EarlierReading`."""
        self.by_code, self._readings = list(of_the_rule), other_readings(() if is_earlier else tuple(of_the_rule))
        self._guessed = GuessedText(of_the_rule) if is_guessed and not is_earlier else None
        self._codes = {normal_text(text, is_cell=True): code for text, code in of_the_rule.items()} | dict(of_the_rule)

    def code(self, text: str) -> int:
        """Return the text's number. Raise BadCell if it is too long, and Unreadable if its encoding is in doubt."""
        if self._guessed:
            self._guessed.check(text)
        if text not in self._codes:
            text = normal_text(text, is_cell=True)
            if len(text) > limits.TEXT_CHARACTERS:
                raise BadCell(f"text may have at most {limits.TEXT_CHARACTERS:,} characters")
            if text not in self._codes:
                check_against_garbled_rule(text, self._readings)
                self._codes[text] = len(self.by_code)
                self.by_code.append(text)
        return self._codes[text]

    def plain_codes(self, distinct: list[str]) -> list[int] | None:
        """Return the numbers of distinct texts at once, or None unless all are ASCII that `code` leaves as it is."""
        is_plain = "".join(distinct).isascii() and all(distinct) and list(map(str.strip, distinct)) == distinct
        if (
            not is_plain
            or max(map(len, distinct), default=0) > limits.TEXT_CHARACTERS
            or self._readings.keys() & distinct
        ):
            return None
        new = list(filterfalse(self._codes.__contains__, distinct))
        self._codes.update(zip(new, count(len(self.by_code))))
        self.by_code += new
        return list(map(self._codes.__getitem__, distinct))

    def choice(self, written: str, names: tuple[str, ...]) -> int:
        """Return the number of the name that a cell spells. Raise as `code` does, or BadCell if there is none."""
        try:
            name = read_choice(written, names)
        except BadCell:
            self.code(written)  # A doubt about the encoding is the better message.
            raise
        return self._codes[name] if name in self._codes else self.code(name)

    def number(self, value: Value) -> Fraction:
        """Return the number that stands for a single value that came from no cell, such as a default."""
        if not isinstance(value, str):
            assert isinstance(value, Fraction | bool)
            return Fraction(value)
        if value not in self._codes:
            self._codes[value] = len(self.by_code)
            self.by_code.append(value)
        return Fraction(self._codes[value])

    def value(self, number: Fraction, kind: Type) -> Value:
        """Return the value of this type that a leaf's number stands for."""
        if isinstance(kind, Choice) or kind is Plain.TEXT:
            return self.by_code[int(number)]
        return number == 1 if kind is Plain.BOOL else number


class Column(Spread):
    """The values of one column in one block."""

    def __init__(
        self, header: str, cells: Cells, domain: Domain, spellings: Mapping[Path, Spelling], texts: Texts
    ) -> None:
        """Read the cells in the given spellings. Raise Unreadable and WrongGuess."""
        super().__init__(cells, domain)
        self.header, self.domain, self._texts = header, domain, texts
        self.domains = leaf_domains(domain)
        try:
            self.numbers = {
                path: self._read(self.leaves[path], of, spellings.get(path, Spelling()))
                for path, of in self.domains.items()
            }
        except Unreadable as fault:
            raise Unreadable(fault.code, f"in the column {quoted(header)}, {fault.message}") from None
        self.odd: set[int] = set()  # These rows have a number that is off its column's step.
        is_whole_cell = not (self.starts or domain.may_be_left_out)
        for path, numbers in self.numbers.items():
            if known := self.known.get(path):
                put_values(numbers, {texts.number(value): places for value, places in known.items()})
            self.odd.update(self.row_of(path, place) for place in numbers.odd)
            for place, reason in (numbers.bad | dict.fromkeys(() if is_whole_cell else numbers.blank, EMPTY)).items():
                self.mark_bad(path, place, reason)
        if is_whole_cell:
            self.is_empty[self.numbers[()].blank] = True

    def _read(self, cells: Cells, domain: Domain, spelling: Spelling) -> Numbers:
        """Return the numbers for one kind of leaf. Raise Unreadable and WrongGuess."""
        match kind := domain.type:
            case Quantity():
                places = decimal_places(domain.step) if domain.step else kind.unit.places
                return read_amounts(cells, kind, spelling, places or 0)
            case Choice(names):
                return _each_distinct(cells, lambda written: self._texts.choice(written, names))
            case Plain.DATE:
                days = Cells(without_plain_times(cells.text, spelling.notation))
                return _each_distinct(days, lambda written: read_date_cell(written, spelling))
            case Plain.TIME:
                return _each_distinct(cells, read_time_cell)
            case Plain.DATETIME:
                return _read_moments(cells, spelling)
            case Plain.BOOL:
                return _each_distinct(cells, read_truth)
        return _each_distinct(cells, self._texts.code, self._texts.plain_codes)

    @cached_property
    def on_steps(self) -> ValueColumn:
        """Return the values of all rows. Those of a bad row, an odd one or an empty cell mean nothing."""
        return self._nested(self.domain, (), 0, with_odd=False)

    @cached_property
    def with_odd(self) -> ValueColumn:
        """Return `on_steps` with the right values for the odd rows too, for which some numbers are fractions."""
        return self._nested(self.domain, (), 0, with_odd=True)

    def _nested(self, domain: Domain, path: Path, depth: int, *, with_odd: bool) -> ValueColumn:
        """Return the column of all values at one place in the type."""
        if domain.item is not None:
            return Lists.of(self.lengths[path, depth], self._nested(domain.item, path, depth + 1, with_odd=with_odd))
        if domain.fields:
            return Records({name: self._nested(of, (*path, name), 0, with_odd=with_odd) for name, of in domain.fields})
        numbers = self.numbers[path]
        if not (with_odd and numbers.odd):
            return Amounts(numbers.units, numbers.step, expected=_expected(domain, numbers.step))
        units, over = numbers.units.astype(object), np.ones(len(numbers.units), object)
        for place, value in numbers.odd.items():
            units[place], over[place] = (value / numbers.step).as_integer_ratio()
        return Amounts(narrowed(units), numbers.step, narrowed(over))

    def value(self, row: int) -> Value | None:
        """Return the value in a row that is not bad, or None for an empty cell."""
        if self.is_empty[row]:
            return None
        column = self.with_odd if row in self.odd else self.on_steps
        value: Value = value_at(column, self.domain.type, row, self._texts.value)
        return value


def _expected(domain: Domain, step: Fraction) -> tuple[int | None, int | None]:
    """Return the bounds of a single value's domain, in steps."""
    least, most = (FIRST_DAY, LAST_DAY) if domain.type is Plain.DATE else (None, None)
    return (
        least if domain.least is None else ceil(domain.least / step),
        most if domain.most is None else floor(domain.most / step),
    )


def _read_moments(cells: Cells, spelling: Spelling) -> Numbers:
    """Return a column of datetimes as numbers. Raise Unreadable and WrongGuess."""

    def read(written: str) -> int:
        return read_moment_cell(written, spelling)

    if not ((notation := spelling.notation) and (notation.pattern or notation.header_zone)):
        midnights, seconds = at_midnight(cells.text)
        with suppress(Unreadable):  # Its message must quote the cell as it was written, and so must each reason.
            numbers = _each_distinct(Cells(midnights), read)
            bad = np.array(list(numbers.bad), np.intp)
            reasons = _each_distinct(cells.only(bad), read).bad
            if len(reasons) == len(bad):
                named = {int(bad[at]): reason for at, reason in reasons.items()}
                return Numbers(numbers.units + seconds, bad=named, blank=numbers.blank)
    return _each_distinct(cells, read)


def _each_distinct(
    cells: Cells, read: Callable[[str], int], read_all: Callable[[list[str]], list[int] | None] = lambda _: None
) -> Numbers:
    """Return the cells as numbers, with one call of `read` for each distinct text unless `read_all` takes them all."""
    encoded = pc.dictionary_encode(cells.text)
    indices, values, faults = as_numpy(encoded.indices), [], dict[int, str | None]()
    if codes := read_all(distinct := encoded.dictionary.to_pylist()):
        return Numbers(np.array(codes, np.int64).take(indices))
    for at, written in enumerate(distinct):
        values.append(0)
        try:
            if written.strip():
                values[at] = read(written)
            else:
                faults[at] = None
        except BadCell as bad:
            faults[at] = str(bad)
    numbers = Numbers(np.array(values, np.int64).take(indices))
    for place in np.flatnonzero(np.isin(indices, list(faults))).tolist() if faults else ():
        if (reason := faults[int(indices[place])]) is None:
            numbers.blank.append(place)
        else:
            numbers.bad[place] = reason
    return numbers
