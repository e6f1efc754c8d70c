"""Reads the key of each row: by value where it names an input, and by its normal text in a plain column.

Rows are moved by a number that is worked out from the key. This module is trusted. Invariants:
- Keys that are equal, or that may be, have the same number. So rows with different numbers have different keys.
- Rows with one number count as one key only after `require_same` has compared the keys themselves.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.errors import Code, InvalidInput
from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import PRESENT, Choice, Domain, OptionalOf, Plain
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.claims.lower.shapes import Path
from proofmint.pipeline.features.batch.amounts import Numbers
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, as_texts, bytes_of, one_text
from proofmint.pipeline.features.batch.columns import Column, Texts
from proofmint.pipeline.features.batch.evidence import Spellings
from proofmint.pipeline.features.batch.legacy_text import GuessedText
from proofmint.pipeline.features.batch.moving.batches import RowBatch
from proofmint.pipeline.features.batch.moving.key_texts import (
    ONE_OR_TWO,
    KeySpelling,
    digit_ways,
    doubt_between,
    exact_texts,
    loose_texts,
    mixed_in,
    spoilt,
)
from proofmint.pipeline.features.batch.notation.date_patterns import order_of
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, DateOrder, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.table import Cells, SourceTable
from proofmint.pipeline.features.batch.spelling import Spelling, WrongGuess

KEY = "key"  # This mark holds the number of the key by which rows are being moved.
NO_KEY = -1  # This is the number of a row whose key cannot be read.
KEY_BOUNDS = (NO_KEY, 2**62 - 1)
_Cell = tuple[int, str]  # These are its row's place and its text.


class KeyCollision(WrongGuess):
    """Two keys have one number by chance. With another seed, they will not."""


@dataclass(frozen=True)
class TablePlaces:
    """Names the rows of one table."""

    file: str
    first_row: int
    name: str  # Messages call it so. That is the file, with the sheet if it has several.

    @staticmethod
    def of(file: str, table: SourceTable) -> "TablePlaces":
        name = f"sheet {quoted(table.how['sheet'])} of {file}" if table.passed_sheets else file
        return TablePlaces(file, table.first_row, name)

    def row(self, place: int) -> int:
        return self.first_row + int(place)

    def error(self, code: Code, message: str, place: int = 0) -> InvalidInput:
        return Unreadable(code, message, self.row(place)).about(self.file)


@dataclass(frozen=True)
class KeyPart:
    """One column of a key."""

    name: str
    header: str
    source: int | Cells  # This is the column's place, or the one cell that stands for every row.
    domain: Domain | None  # It is None for a plain column.
    spellings: Mapping[Path, Spelling] = field(default_factory=dict)
    date_order: DateOrder | None = None  # A flag or another column has given the file's dates this order.
    is_as_written: bool = False  # Earlier certificates compared the keys of groups as text, with no doubt.

    def cells(self, batch: RowBatch) -> Cells:
        if isinstance(self.source, int):
            return batch.cells[self.source]
        return self.source.only(np.zeros(len(batch), np.intp))


@dataclass(frozen=True)
class _Forms:
    """The cells of one part of a key. An absent value has an empty form."""

    exact: pa.Array
    loose: pa.Array
    faults: Mapping[int, str]
    ways: Mapping[KeySpelling, int] = field(default_factory=dict)


class RowKey:
    """Some columns of one table. Any thread may use it."""

    def __init__(self, parts: Sequence[KeyPart], table: TablePlaces, seed: int) -> None:
        self.parts, self.table, self._seed = parts, table, seed
        self.columns = [part.source for part in parts if isinstance(part.source, int)]
        self._guessed = GuessedText()
        self.guessed_beyond_ascii = set[
            bool
        ]()  # For each text key that is not ASCII, whether its encoding was guessed.
        self._ways: list[tuple[int, int, KeySpelling, str]] = []  # Each has a part, a row's place, a way and the cell.

    def numbers(self, batch: RowBatch) -> Rows:
        """Return the number of each row's key, or NO_KEY. Raises Unreadable and WrongGuess."""
        starts = self._run_starts(batch)
        if starts is None:
            return self._numbers(batch)
        return np.repeat(self._numbers(batch.narrowed(self.columns).only(starts)), np.diff(starts, append=len(batch)))

    def _run_starts(self, batch: RowBatch) -> Rows | None:
        """Return where each run of rows with the same cells begins, if that leaves far fewer keys to read."""
        cells = [batch.cells[at] for at in self.columns]
        if batch.broken or len(batch) < 2 or any(one.faults or not isinstance(one.typed, bool) for one in cells):
            return None
        is_start = np.zeros(len(batch), bool)
        is_start[0] = True
        for count in (min(len(batch), 200), len(batch)):  # The first few rows show whether it is worth a look.
            for one in cells:
                is_start[1:count] |= as_numpy(pc.not_equal(one.text[1:count], one.text[: count - 1]))
            if 4 * np.count_nonzero(is_start) > 3 * count:
                return None
        return np.flatnonzero(is_start)

    def _numbers(self, batch: RowBatch) -> Rows:
        mixed, unreadable = np.full(len(batch), self._seed, np.uint64), list(batch.broken)
        for at, part in enumerate(self.parts):
            forms = self._forms(part, batch)
            mixed = mixed_in(mixed, forms.loose)
            unreadable += forms.faults
            for way, row in forms.ways.items():
                self._ways.append((at, int(batch.places[row]), way, forms.exact[row].as_py()))
        numbers = (mixed >> np.uint64(2)).view(np.int64)
        numbers[unreadable] = NO_KEY
        return numbers

    def _forms(self, part: KeyPart, batch: RowBatch) -> _Forms:
        """Read one part. Raises Unreadable and WrongGuess."""
        cells, domain = part.cells(batch), part.domain
        if domain is not None and domain.content.type is not Plain.TEXT:
            return _values(part, cells, domain)
        exact = exact_texts(cells.text, self._guessed.check if batch.is_encoding_guessed else None)
        if bytes_of(exact)[1].max(initial=0) > 127:
            self.guessed_beyond_ascii.add(batch.is_encoding_guessed)
        is_empty = np.diff(bytes_of(exact)[0]) == 0
        faults = dict.fromkeys(np.flatnonzero(is_empty).tolist(), "is empty")
        faults |= {row: f"cannot be read: {fault}" for row, fault in cells.faults.items()}
        marks = {} if part.is_as_written else spoilt(exact, is_plain=domain is None)
        if domain is None:
            loose, ways = loose_texts(exact, part.date_order)
            return _Forms(exact, loose, faults | marks, ways)
        if domain.may_be_left_out:
            exact = pc.if_else(as_arrow(is_empty), one_text(domain.default or ""), exact)
            faults = {row: faults[row] for row in cells.faults}
        faults |= marks
        return _Forms(exact, exact, faults, {} if part.is_as_written else digit_ways(exact, cells.typed))

    def faults(self, batch: RowBatch, rows: Rows) -> dict[int, str]:
        """Return why the key of each of these rows, which have NO_KEY, cannot be read."""
        some = batch.narrowed(self.columns).only(rows)
        found = dict(some.broken)
        for part in self.parts:
            for row, fault in self._forms(part, some).faults.items():
                found.setdefault(row, f"{quoted(part.header)} {fault}")
        return {int(rows[row]): found[row] for row in sorted(found)}

    def require_readable(self, batch: RowBatch, numbers: Rows, consequence: str) -> None:
        """Raise InvalidInput for the first row with no key. `consequence` says what that leaves in doubt."""
        if len(rows := np.flatnonzero(numbers == NO_KEY)):
            row = rows[np.argmin(batch.places[rows])]
            message = f"{consequence}, as {self.faults(batch, row[None])[int(row)]}; correct or remove it"
            raise self.table.error("bad-value", message, batch.places[row])

    def is_absent(self, batch: RowBatch) -> Flags:
        """Return which rows leave out an optional part."""
        found = np.zeros(len(batch), bool)
        for part in self.parts:
            if part.domain and isinstance(part.domain.type, OptionalOf):
                found |= np.diff(bytes_of(self._forms(part, batch).exact)[0]) == 0
        return found

    def beyond_ascii(self, batch: RowBatch) -> Flags:
        """Return which rows have a key that is not all ASCII."""
        return ~np.all([as_numpy(pc.string_is_ascii(part.cells(batch).text)) for part in self.parts], axis=0)  # type: ignore[no-any-return]

    def shown(self, batch: RowBatch, rows: Rows) -> list[str]:
        """Return the key of each of these rows, as its cells have it."""
        some = batch.narrowed(self.columns).only(rows)
        said = (
            [f"{part.header.strip()[:60]} {quoted(text.strip())}" for text in part.cells(some).text.to_pylist()]
            for part in self.parts
        )
        return list(map(", ".join, zip(*said, strict=True)))

    def require_same(self, batch: RowBatch, other: "RowKey", others: RowBatch) -> None:
        """Compare each row with the one at its place in `others`, which has the same number.

        Raises InvalidInput if two keys may or may not be one, and KeyCollision if they are plainly two.
        """
        for part, theirs in zip(self.parts, other.parts, strict=True):
            rows = np.flatnonzero(as_numpy(pc.not_equal(part.cells(batch).text, theirs.cells(others).text)))
            if not len(rows):
                continue
            ours, those = batch.narrowed(self.columns).only(rows), others.narrowed(other.columns).only(rows)
            forms, their_forms = self._forms(part, ours), other._forms(theirs, those)
            if not forms.loose.equals(their_forms.loose):
                raise KeyCollision
            if len(unlike := np.flatnonzero(as_numpy(pc.not_equal(forms.exact, their_forms.exact)))):
                at = int(unlike[np.argmin(ours.places[unlike])])
                cells = (ours.places[at], forms.exact[at].as_py()), (those.places[at], their_forms.exact[at].as_py())
                raise self._in_doubt(part, other, *cells, ONE_OR_TWO)

    def require_same_in_runs(self, batch: RowBatch, numbers: Rows) -> None:
        """Do as `require_same` for each row whose number is that of the row above it."""
        is_suspect = np.zeros(max(len(batch) - 1, 0), bool)
        for at in self.columns:
            is_suspect |= as_numpy(pc.not_equal(batch.cells[at].text[1:], batch.cells[at].text[:-1]))
        if len(rows := np.flatnonzero(is_suspect & (numbers[1:] == numbers[:-1]))):
            keys = batch.narrowed(self.columns)
            self.require_same(keys.only(rows + 1), self, keys.only(rows))

    def require_one_way_of_writing(self, other: "RowKey | None" = None) -> None:
        """Raise InvalidInput if a column, here or in `other`, has had cells that cannot be compared as text."""
        first: dict[tuple[int, KeySpelling], tuple[RowKey, _Cell]] = {}
        for key in filter(None, (self, other)):
            for at, place, way, text in sorted(key._ways, key=lambda one: one[:2]):
                first.setdefault((at, way), (key, (place, text)))
        for (at, way), (its_at, its_way) in product(first, repeat=2):
            (key, cell), (its, its_cell) = first[at, way], first[its_at, its_way]
            if at == its_at and (doubt := doubt_between(way, its_way)):
                raise key._in_doubt(key.parts[at], its, cell, its_cell, doubt)

    def _in_doubt(self, part: KeyPart, other: "RowKey", cell: _Cell, its: _Cell, doubt: str) -> InvalidInput:
        """Return the error for a cell of this key and one of `other`. `doubt` has a gap for the key's name."""
        where = f"row {other.table.row(its[0])}" + f" of {other.table.name}" * (other.table != self.table)
        cells = f"{quoted(cell[1])} here and {quoted(its[1])} on {where}"
        message = f"in the column {quoted(part.header)}, {cells} {doubt.format(quoted(part.name))}"
        return self.table.error("bad-value", message, cell[0])


def read_numbers(part: KeyPart, cells: Cells, domain: Domain, texts: Texts) -> tuple[Numbers, Flags, dict[int, str]]:
    """Return an input's cells as numbers, which are absent, and the faults. Raises Unreadable and WrongGuess."""
    column = Column(part.header, replace(cells, origin=None), domain, part.spellings, texts)
    *_, numbers = column.numbers.values()  # An optional has two leaves, of which the last is its value.
    is_absent = np.zeros(len(cells), bool)
    if (PRESENT,) in column.numbers:
        is_absent = np.asarray(column.numbers[PRESENT,].units) == 0
    faults = dict.fromkeys(numbers.blank, "is empty")
    return numbers, is_absent, faults | {row: f"cannot be read: {fault}" for row, fault in column.bad.items()}


def date_order_of(header: str, reading: Reading, spellings: Spellings) -> DateOrder | None:
    """Return the order that the flags give a plain column's dates, or else that the file's other columns all have."""
    if pattern := reading.date_formats.get(header) or reading.date_formats.get(EVERY_COLUMN):
        return order_of(pattern)
    shown = {one.dates for column in spellings.values() for one in column.values() if one.dates}
    return reading.dates or (shown.pop() if len(shown) == 1 else None)


def same_values(part: KeyPart, cells: Cells, written: pa.Array) -> pa.Array:
    """Return texts that are equal where the cells have one value. A cell with a fault stays as it is `written`."""
    assert part.domain is not None
    forms, is_bad = _values(part, cells, part.domain), np.zeros(len(cells), bool)
    is_bad[list(forms.faults)] = True
    return pc.if_else(as_arrow(is_bad), pc.binary_join_element_wise(written, one_text(""), one_text("?")), forms.exact)


def names_of(domain: Domain) -> Texts:
    """Return texts in which the names of a choice have their declared order."""
    kind = domain.content.type
    return Texts({name: at for at, name in enumerate(kind.names)} if isinstance(kind, Choice) else {})


def _values(part: KeyPart, cells: Cells, domain: Domain) -> _Forms:
    """Return each cell's value as a text that no other value has. Raises Unreadable and WrongGuess."""
    numbers, is_absent, faults = read_numbers(part, cells, domain, names_of(domain))
    units, scale = np.asarray(numbers.units), numbers.step.denominator
    if units.dtype == object or scale >= 2**63 or numbers.odd:
        texts = as_texts(str(numbers.at(row)) for row in range(len(units)))
    elif scale == 1:
        texts = as_arrow(units).cast(pa.string())
    else:  # This is how `Fraction` writes them.
        common = np.gcd(units, scale)
        above, below = (as_arrow(side // common).cast(pa.string()) for side in (units, scale))
        texts = pc.if_else(as_arrow(common == scale), above, pc.binary_join_element_wise(above, below, one_text("/")))
    if is_absent.any():
        texts = pc.if_else(as_arrow(is_absent), one_text(""), texts)
    return _Forms(texts, texts, faults)
