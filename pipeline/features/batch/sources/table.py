"""Defines the form in which every kind of table is read.

This module is trusted, as it decides which rows are passed over. Invariants:
- Each row of a file is in exactly one block, or is counted with its reason among those that were passed over.
- A row is passed over as blank only if all its cells are blank, checked or not.
- Every cell is text. A stored number is its decimal, and is marked as typed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, bytes_of, one_text
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Unreadable

PART_ROWS = 32_768  # This applies to files that are not cut by size.
FIRST_ROWS = 4096  # This is the short first part of such a file.
TITLE_ROWS = 100
MOST_COLUMNS = 16_384
BLANK = "blank"
InnerKey = tuple[str, ...]  # This is a column, and the keys that lead to a value within its cells.
_LISTED_ROWS = 10
_BY_LETTER = re.compile(r"^column [A-Z]{1,3}$| \(column [A-Z]{1,3}\)$")  # A flag has added this to a header.


@dataclass(frozen=True)
class RowSet:
    """Some rows, by their count and the numbers of the first few."""

    count: int = 0
    first: tuple[int, ...] = ()

    @staticmethod
    def of(rows: Rows) -> "RowSet":
        """Return the set of these row numbers, which are in order."""
        return RowSet(len(rows), tuple(rows[:_LISTED_ROWS].tolist()))

    @staticmethod
    def outside(rows: Rows, end: int) -> "RowSet":
        """Return the rows from 0 up to `end` that are not among `rows`."""
        inside = rows[rows < end]
        is_outside = np.ones(min(end, len(inside) + _LISTED_ROWS), bool)
        is_outside[inside[(inside >= 0) & (inside < len(is_outside))]] = False
        return RowSet(end - len(inside), RowSet.of(np.flatnonzero(is_outside)).first)

    def __add__(self, other: "RowSet") -> "RowSet":
        """Return the union with a set that has no row in common with this one."""
        return RowSet(self.count + other.count, tuple(sorted(self.first + other.first)[:_LISTED_ROWS]))

    def moved(self, by: int) -> "RowSet":
        """Return the set with `by` added to each number."""
        return RowSet(self.count, tuple(row + by for row in self.first))


def add_rows(passed: dict[str, RowSet], more: Mapping[str, RowSet], start: int = 0) -> None:
    """Add to `passed` the rows of `more`, which count from `start`. Both are by the reason for passing them over."""
    for reason, rows in more.items():
        if rows.count:
            passed[reason] = passed.get(reason, RowSet()) + rows.moved(start)


@dataclass(frozen=True)
class CellOrigin:
    """Where some cells, records or items of lists stand in a file, if they were gathered from other rows."""

    file: str | None  # It is None for the table that is checked.
    rows: Rows  # These are row numbers, one for each cell, record or item.
    headers: Mapping[str, str]  # The key is a field's name, or empty for what has no fields.
    table: str | None = None  # Messages call the other table so.

    def only(self, places: Rows) -> "CellOrigin":
        """Return the origin of these cells, records or items."""
        return replace(self, rows=self.rows[places])


@dataclass(frozen=True)
class Cells:
    """The cells of one column in a block."""

    text: pa.Array  # It holds strings, and no nulls.
    typed: Flags | bool = False  # A number that the file holds as one is in plain notation, whatever the locale.
    faults: Mapping[int, str] = field(default_factory=dict)  # These say, by row, why a cell cannot be checked.
    labels: Mapping[int, str] = field(default_factory=dict)  # These are, by row, the texts that number formats add.
    conditional_labels: Mapping[int, str] = field(default_factory=dict)  # Conditional formats may add these.
    noise: NDArray[np.float64] | None = None  # For doubles, this is the most noise that each may hold.
    origin: CellOrigin | None = None

    def __len__(self) -> int:
        return len(self.text)

    @property
    def stand_in(self) -> pa.Array:
        """Return texts that cost nothing to make, and are blank or a header just where the cells are."""
        return self.text

    def is_typed(self, row: int) -> bool:
        """Return whether the file holds this cell as a number, and not as text."""
        return self.typed if isinstance(self.typed, bool) else bool(self.typed[row])

    def only(self, rows: Rows) -> "Cells":
        """Return the cells of these rows, numbered again from 0."""
        return Cells(
            self.text.take(as_arrow(rows)),
            self.typed if isinstance(self.typed, bool) else self.typed[rows],
            notes_of(self.faults, rows),
            notes_of(self.labels, rows),
            notes_of(self.conditional_labels, rows),
            None if self.noise is None else self.noise[rows],
            self.origin and self.origin.only(rows),
        )


def notes_of(notes: Mapping[int, str], rows: Rows) -> dict[int, str]:
    """Return the notes on these rows, which are numbered again from 0. A row may be among them several times."""
    found = np.flatnonzero(np.isin(rows, list(notes))).tolist() if notes else []
    return {at: notes[int(rows[at])] for at in found}


@dataclass(frozen=True)
class TotalsMark:
    """A workbook's sign that a row holds totals: a formula that sums its own column, or a table's declaration."""

    is_declared: bool
    other_summaries: Collection[int]  # These columns hold an average, a count or the like.


@dataclass(frozen=True)
class GroupLines:
    """The lines of a file that a block's rows were gathered from, for the results."""

    cells: dict[int, Cells]  # These are all the file's columns. A row's lines are together, and in their order.
    starts: Rows  # Each row's lines begin here, and the last row's end at one more.
    places: Rows  # Each line stands so far below the table's first row.


@dataclass(frozen=True)
class Sequences:
    """Which of a block's rows follows which. A sequence that `continues` or `goes_on` is alone in its block."""

    order: Rows  # These are the block's rows, sequence by sequence.
    starts: Rows  # Each sequence begins at this place in `order`, and the last one ends at one more.
    continues: bool = False  # It began in the part before.
    goes_on: bool = False  # It ends in a later part.


@dataclass(frozen=True)
class Block:
    """The rows of one part of a table, by column."""

    count: int
    cells: dict[int, Cells]  # The key is the column's place.
    span: int  # It stands for this many rows of the file, blank ones included.
    offsets: Rows | None = None  # These are its rows' places in the span, unless they follow one another.
    broken: dict[int, str] = field(default_factory=dict)  # These rows could not be split into cells.
    tidied: Counter[int] = field(default_factory=Counter)  # It counts, by column, the floats that lost binary noise.
    records: Flags | bool = False  # A program wrote these rows as data, so they count even if every cell is empty.
    passed_over: Mapping[str, RowSet] = field(default_factory=dict)  # This is the rest of the span, by reason.
    totals_marks: Mapping[int, TotalsMark] = field(default_factory=dict)  # The key is a place in the span.
    is_encoding_guessed: bool = False
    is_moved: bool = (
        False  # Its rows come from all over the table, so its span is 0 and its offsets count from the top.
    )
    lines: GroupLines | None = None  # Only a block of groups has these, and no row is taken out of it.
    sequences: Sequences | None = None  # No row is taken out of a block with these either.

    def offset(self, row: int) -> int:
        """Return the place of a row within the span."""
        return row if self.offsets is None else int(self.offsets[row])

    def rows_at(self, offsets: Collection[int]) -> list[int]:
        """Return the rows that have these places within the span."""
        places = np.arange(self.count) if self.offsets is None else self.offsets
        return [int(row) for row in np.flatnonzero(np.isin(places, list(offsets)))]

    def blank_rows(self) -> Rows:
        """Return the rows that are blank in all the columns that were read, apart from broken ones."""
        rows = None
        for cells in self.cells.values():
            ends, content = bytes_of(cells.stand_in)
            if rows is None:  # A cheap look at first bytes rules out most rows.
                is_suspect = ends[1:] == ends[:-1]
                if len(content) and content.min() <= ord(" "):
                    is_suspect |= content.take(ends[:-1], mode="clip") <= ord(" ")
                rows = np.flatnonzero(is_suspect)
            if not len(rows):
                break
            rows = rows[as_numpy(pc.match_substring_regex(cells.only(rows).stand_in, r"^\s*$"))]
        rows = np.arange(self.count) if rows is None else rows
        return rows[~np.isin(rows, list(self.broken))] if self.broken else rows

    def without(self, rows: Rows) -> "Block":
        """Return the block without these rows. The others keep their places in the span."""
        if not len(rows):
            return self
        kept = np.delete(np.arange(self.count), rows)
        return replace(
            self,
            count=len(kept),
            cells={column: cells.only(kept) for column, cells in self.cells.items()},
            offsets=kept if self.offsets is None else self.offsets[kept],
            broken={int(np.searchsorted(kept, row)): reason for row, reason in self.broken.items() if row not in rows},
        )


class Part(Protocol):
    """A piece of a table that can be read apart from the others, in any thread."""

    @property
    def size(self) -> int:
        """Return this part's share of the table's `size`."""

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""


class SourceTable(Protocol):
    """An open table of any format."""

    headers: list[str]
    inner_keys: list[InnerKey]
    first_row: int  # This is the number of the row below the header, counting from 1.
    size: int
    how: dict[str, str]  # It says how the file was read, for the report and the certificate.
    passed_rows: dict[str, RowSet]  # These belong to no part. The key is the reason.
    passed_sheets: dict[str, str]  # Each has the reason why it was passed over.

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the parts in the order of the file. With `small_first`, the first is short. Raises Unreadable."""


@dataclass(frozen=True)
class LoadedPart:
    """A part that is read already."""

    block: Block
    size: int

    def read(self, columns: Sequence[int]) -> Block:
        """Return the block, which has every column."""
        return self.block


def filled_rows(part: Part, columns: Sequence[int], width: int, header: Sequence[str] = ()) -> Block:
    """Read a part, and pass over rows that are blank or repeat `header` in all their cells, checked or not."""
    if (block := part.read(columns)).is_moved:  # That was done before it was moved.
        return block
    blank, repeats = block.blank_rows(), _repeats(block, header)
    if not len(blank) + len(repeats):
        return block
    if len(block.cells) < width:
        block = part.read(range(width))
        blank, repeats = block.blank_rows(), _repeats(block, header)
    is_record = np.broadcast_to(block.records, block.count)[blank]
    empty = dict.fromkeys(blank[is_record].tolist(), "every cell of the row is empty, and an empty cell is never zero")
    passed = dict(block.passed_over)
    for reason, rows in ((BLANK, blank[~is_record]), ("repeats the header", repeats)):
        add_rows(passed, {reason: RowSet.of(rows if block.offsets is None else block.offsets[rows])})
    block = replace(block, broken=block.broken | empty, passed_over=passed)
    return block.without(np.concatenate([blank[~is_record], repeats]))


def _repeats(block: Block, header: Sequence[str]) -> Rows:
    """Return the rows that equal the header in all the columns that were read."""
    header = [_BY_LETTER.sub("", one) for one in header]
    named = [column for column in block.cells if header and header[column].strip()]
    if not named:
        return np.zeros(0, np.intp)
    suspects = np.flatnonzero(as_numpy(pc.equal(block.cells[named[-1]].stand_in, one_text(header[named[-1]]))))
    for column, cells in block.cells.items() if len(suspects) else ():
        key = header_key(header[column])
        suspects = suspects[np.array([header_key(text) == key for text in cells.only(suspects).text.to_pylist()], bool)]
    return suspects[~np.isin(suspects, list(block.broken))] if len(suspects) else suspects


def find_header(rows: Iterable[Sequence[str]], keys: Collection[str], told: int | None) -> tuple[int, int] | None:
    """Return how many of `keys` the header has, and its place from 0, or None if every row is blank.

    The header is the row numbered `told`, or else the first wide row among those with the most keys.
    """
    ranked = [
        (len({header_key(cell) for cell in row[:MOST_COLUMNS] if len(cell) < 500} & {*keys}), filled, -at)
        for at, row in enumerate(rows)
        if (filled := sum(bool(cell.strip()) for cell in row)) and told in (None, at + 1)
    ]
    if not ranked:
        return None
    known = max(ranked)[0]
    widest = max(filled for count, filled, _ in ranked if count == known)
    # A label above the table ("Status: final") is narrower than the header, and a row of data may be a little wider.
    return known, next(-at for count, filled, at in ranked if count == known and 3 * filled > 2 * widest)


def no_header(told: int | None = None) -> Unreadable:
    """Return the error for a table with no header, or with none on the row that the user named."""
    if told is not None:
        return Unreadable("schema", f"--header-row: row {told} is empty; give the number of the row of column names")
    return Unreadable("schema", "the table is empty; it needs a row of column names, and rows below it")
