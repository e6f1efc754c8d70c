"""What every kind of file is read as."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.pipeline.batch.arrays import Flags, Rows, as_arrow, as_numpy, bytes_of
from proofmint.pipeline.batch.reading import Unreadable

PART_ROWS = 32_768  # for files that are not cut by size
TITLE_ROWS = 100
MOST_COLUMNS = 16_384
_SURE_DIGITS = 15


@dataclass(frozen=True)
class Cells:
    text: pa.Array  # of strings, with no nulls
    typed: Flags | bool = False  # a number that the file holds as one is in plain notation, whatever the locale

    def is_typed(self, row: int) -> bool:
        return self.typed if isinstance(self.typed, bool) else bool(self.typed[row])

    def only(self, rows: Rows) -> "Cells":
        return Cells(self.text.take(as_arrow(rows)), self.typed if isinstance(self.typed, bool) else self.typed[rows])


@dataclass(frozen=True)
class Block:
    count: int
    cells: dict[int, Cells]  # by the column's place
    span: int  # the rows of the file that it stands for, blank ones included
    offsets: Rows | None = None  # of its rows within the span, unless they follow one another
    broken: dict[int, str] = field(default_factory=dict)  # rows that could not be split into cells
    tidied: Counter[int] = field(default_factory=Counter)  # for each column, the floats that lost binary noise

    def offset(self, row: int) -> int:
        return row if self.offsets is None else int(self.offsets[row])

    def blank_rows(self) -> Rows:
        rows = None
        for cells in self.cells.values():
            ends, content = bytes_of(cells.text)
            if rows is None:  # a cheap look at first bytes rules out most rows
                is_suspect = ends[1:] == ends[:-1]
                if len(content) and content.min() <= ord(" "):
                    is_suspect |= content.take(ends[:-1], mode="clip") <= ord(" ")
                rows = np.flatnonzero(is_suspect)
            if not len(rows):
                break
            rows = rows[as_numpy(pc.match_substring_regex(cells.only(rows).text, r"^\s*$"))]
        rows = np.arange(self.count) if rows is None else rows
        return rows[~np.isin(rows, list(self.broken))] if self.broken else rows

    def without(self, rows: Rows) -> "Block":
        kept = np.delete(np.arange(self.count), rows)
        return replace(
            self,
            count=len(kept),
            cells={column: cells.only(kept) for column, cells in self.cells.items()},
            offsets=kept if self.offsets is None else self.offsets[kept],
            broken={int(np.searchsorted(kept, row)): reason for row, reason in self.broken.items()},
        )


class Part(Protocol):
    @property
    def size(self) -> int:
        """Its share of the table's `size`."""

    def read(self, columns: Sequence[int]) -> Block:
        """At least these columns. Raises Unreadable."""


class Table(Protocol):
    headers: list[str]
    first_row: int  # the number of the row below the header, counting from 1
    size: int
    is_point_usual: bool
    how: dict[str, str]  # it was read, for the report and the certificate

    def parts(self, *, small_first: bool = False) -> Iterator[Part]: ...


@dataclass(frozen=True)
class Ready:
    """A part that is read already."""

    block: Block
    size: int

    def read(self, columns: Sequence[int]) -> Block:
        return self.block


def filled_rows(part: Part, columns: Sequence[int], width: int) -> Block:
    """A row is passed over only if all its cells are blank, and not merely those that are checked."""
    block = part.read(columns)
    if len(blank := block.blank_rows()) and len(block.cells) < width:
        block = part.read(range(width))
        blank = block.blank_rows()
    return block.without(blank) if len(blank) else block


def header_key(header: str) -> str:
    """`Gross Pay ` and `gross_pay` have one key."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", header) if unicodedata.category(c) != "Cf")
    return re.sub(r"[\s_-]+", "_", visible.strip()).casefold()


def find_header(rows: Iterable[Sequence[str]], keys: Collection[str], told: int | None) -> tuple[int, int] | None:
    """How many of the keys the best row has, and its place: the first with the most, or else the first widest."""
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
    if told is not None:
        return Unreadable("schema", f"--header-row: row {told} is empty; give the number of the row of column names")
    return Unreadable("schema", "the table is empty; it needs a row of column names, and rows below it")


def float_text(shortest: str) -> tuple[str, bool]:
    """A float's shortest decimal with no exponent, and whether noise past 15 digits was dropped from it."""
    if len(shortest) <= _SURE_DIGITS and "e" not in shortest:
        return shortest.removesuffix(".0"), False
    exact = Decimal(shortest)
    tidy = Decimal(format(exact, f".{_SURE_DIGITS - 1}e"))
    written = format(tidy, "f")
    return (written.rstrip("0").removesuffix(".") if "." in written else written), tidy != exact
