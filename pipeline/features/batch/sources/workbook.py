"""Reads one sheet of an XLSX, XLS or ODS workbook as a table. This module is trusted.

Invariant: every row below the header is in a block or is listed as passed over.
A damaged file is an error as a whole.
"""

import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import accumulate, dropwhile
from typing import BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core.source import quoted
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.notation.headers import split_header
from proofmint.pipeline.features.batch.notation.hints import money_stated, stated_words
from proofmint.pipeline.features.batch.notation.measures import measure_in
from proofmint.pipeline.features.batch.notation.told import PERCENTAGES
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.captions import CaptionRules, PartWithoutCaptions, passed_over
from proofmint.pipeline.features.batch.sources.floats import noise_bounds
from proofmint.pipeline.features.batch.sources.letters import checked_keys, name_by_letters, top_row
from proofmint.pipeline.features.batch.sources.other_formats import refuse_other_package
from proofmint.pipeline.features.batch.sources.outside_rows import SAMPLE_ROWS, rows_above
from proofmint.pipeline.features.batch.sources.sheet_cells import (
    FaultyCell,
    LabelledNumber,
    Sheet,
    SheetCell,
    SheetRow,
    cell_text,
)
from proofmint.pipeline.features.batch.sources.sheet_choice import SheetTop, choose_sheet
from proofmint.pipeline.features.batch.sources.sheet_marks import CellLookup, SheetMarks
from proofmint.pipeline.features.batch.sources.table import (
    BLANK,
    PART_ROWS,
    Block,
    Cells,
    InnerKey,
    LoadedPart,
    Part,
    RowSet,
    TotalsMark,
    add_rows,
)
from proofmint.pipeline.features.batch.sources.table_ranges import TableRange, named_table, range_under

MOST_CELLS = 100_000_000
_PART_CELLS = 2**19
_UNPACKED_BYTES = 2 * 2**30


class _SheetReader(Protocol):
    def sheets(self) -> Iterator[Sheet]: ...


class Workbook:
    """The chosen sheet, held in memory without its empty rows and columns."""

    def __init__(self, file: BinaryIO, keys: Collection[str], reading: Reading) -> None:
        """Choose the sheet that fits `keys`, the rule's names, and read it. Raises Unreadable."""
        with _damage():
            reader = _reader(file, reading)
            reading, named = named_table(reader.sheets(), reading)
            top, self.passed_sheets = choose_sheet(reader.sheets(), keys, reading)
            assert top.header is not None
            sheets = reader.sheets()
            sheet = next(sheet for sheet in sheets if sheet.name == top.name)
            bounds = range_under(sheet, top.cells[top.header], named, keys, reading)
            at_top, is_headless = top.header, False
            if not bounds:
                at_top, is_headless = top_row(top.rows, top.header, top.known, top.columns, reading)
            place, above = top.places[at_top], dict(zip(top.places, top.rows[:at_top], strict=False))
            rows: Iterator[SheetRow] = dropwhile(lambda row: row[0] < place, sheet.rows)
            if bounds:
                own = bounds.above(top.cells[: top.header])
                above = {row: [cell_text(cells.get(at, "")) for at in top.columns] for row, cells in own.items()}
                rows = bounds.rows(rows)
            self.passed_rows = rows_above(above, place, top.sample(keys, reading), reading)
            start, header = (place, {}) if is_headless else (place + 1, next(rows)[1])
            blocks, used = _blocks(rows, start, {*header}, top.name)
            self._columns, self.inner_keys = sorted(used), list[InnerKey]()
            self._blocks = _with_marks(blocks, start, sheet.marks, self._columns, top)
        self.headers = [cell_text(header.get(column, "")) for column in self._columns]
        self.how = {"format": "workbook", "sheet": top.name, "header_row": "none" if is_headless else str(place + 1)}
        if bounds:
            self._keep_within(bounds, start)
        self.first_row, self.size = start + 1, sum(block.count for block in self._blocks)
        self.how |= name_by_letters(self.headers, self._columns, reading)
        self._captions = None
        if reading.reads_exports:
            self.how |= self._percentages()
            first = [
                [cell_text(cells.get(at, "")) for at in self._columns]
                for row, cells in top.cells[top.header :][:SAMPLE_ROWS]
                if row >= start and not (bounds and row in bounds.outside)
            ]
            self.how |= money_stated(top.rows[:at_top], first)
            checked = checked_keys(self.headers, keys, self.how, reading)
            self._captions = CaptionRules.of(self.headers, first, checked, stated_words(self.how))

    def _keep_within(self, bounds: TableRange, start: int) -> None:
        """Pass over the rows and cells that are not the table's. The blocks begin at the place `start`."""
        self.how["table"] = bounds.table.name
        add_rows(self.passed_rows, bounds.passed_cells())
        for at, block in enumerate(self._blocks if bounds.outside else ()):
            rows = defaultdict[str, list[int]](list)
            for row in block.rows_at([place - start for place in bounds.outside]):
                rows[bounds.outside[start + block.offset(row)]].append(row)
            self._blocks[at], start = passed_over(block, rows), start + block.span

    def _percentages(self) -> dict[str, str]:
        """Return for each header with a % sign whether `all` or `some` of its numbers are formatted as percentages."""
        found = {}
        for column, header in zip(self._columns, self.headers, strict=True):
            if measure_in(" ".join(split_header(header)[1])).share != 1:
                cells = [block.cells[column] for block in self._blocks if column in block.cells]
                if labels := [label for one in cells for label in one.labels.values()]:
                    is_all = labels.count("") == sum(int(np.sum(one.typed)) for one in cells)
                    found[PERCENTAGES + header] = "all" if is_all else "some"
        return found

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows below the header, in parts."""
        for block in self._blocks:
            empty = Cells(as_texts([""] * block.count))
            cells = {at: block.cells.get(column, empty) for at, column in enumerate(self._columns)}
            part = LoadedPart(replace(block, cells=cells), block.count)
            yield PartWithoutCaptions(part, self._captions) if self._captions else part


def _reader(file: BinaryIO, reading: Reading) -> _SheetReader:
    """Return the reader for the file's format. Raises Unreadable, or a parser's own error."""
    file.seek(0)
    if file.read(2) != b"PK":
        from proofmint.pipeline.features.batch.sources.xls import Xls

        file.seek(0)
        return Xls(file.read())
    archive = zipfile.ZipFile(file)
    if sum(entry.file_size for entry in archive.infolist()) > _UNPACKED_BYTES:
        raise Unreadable("limit", "a workbook may unpack to at most 2 GiB; save the sheet as CSV")
    refuse_other_package(archive.namelist())
    if "content.xml" in archive.namelist():
        from proofmint.pipeline.features.batch.sources.ods import Ods

        return Ods(archive)
    from proofmint.pipeline.features.batch.sources.xlsx import Xlsx

    return Xlsx(archive, trusts_zeros=isinstance(reading, EarlierReading))


def _blocks(rows: Iterable[SheetRow], start: int, used: set[int], sheet: str) -> tuple[list[Block], set[int]]:
    """Return the rows from the place `start` as blocks, and the sheet's columns that hold anything."""
    blocks, some, count = [], list[SheetRow](), 0
    for row in rows:
        some.append(row)
        used.update(row[1])
        if (count := count + 1) * len(used) > MOST_CELLS:
            raise Unreadable("limit", f"the sheet {quoted(sheet)} has more than {MOST_CELLS:,} cells; save it as CSV")
        if len(some) >= PART_ROWS or len(some) * len(used) >= _PART_CELLS:
            blocks.append(_block(some, start))
            some, start = [], row[0] + 1
    return blocks + ([_block(some, start)] if some else []), used


def _block(rows: Sequence[SheetRow], start: int) -> Block:
    """Return some rows as a block whose span begins at the place `start`."""
    columns = defaultdict[int, list[SheetCell]](lambda: [""] * len(rows))
    for at, (_, cells) in enumerate(rows):
        for column, cell in cells.items():
            columns[column][at] = cell
    numbers = {column: _numbers(cells) for column, cells in columns.items()}
    noise = noise_bounds(numbers)
    read = {
        column: Cells(
            as_texts(map(cell_text, cells)),
            ~np.isnan(numbers[column]),
            {at: cell.reason for at, cell in enumerate(cells) if type(cell) is FaultyCell},
            {at: cell.label for at, cell in enumerate(cells) if type(cell) is LabelledNumber},
            noise=noise[column],
        )
        for column, cells in columns.items()
    }
    offsets, passed = np.array([place - start for place, _ in rows]), dict[str, RowSet]()
    add_rows(passed, {BLANK: RowSet.outside(offsets, int(offsets[-1]))})
    return Block(len(rows), read, int(offsets[-1]) + 1, offsets, passed_over=passed)


def _with_marks(blocks: list[Block], start: int, marks: SheetMarks, columns: list[int], top: SheetTop) -> list[Block]:
    """Return the blocks, which begin at the place `start`, with the sheet's totals and conditional formats marked."""
    if not (marks.summing_rows or marks.totals_rows or marks.labels):
        return blocks
    starts = list(accumulate((block.span for block in blocks), initial=start))
    places = [first + np.asarray(block.offsets) for first, block in zip(starts, blocks, strict=False)]
    look_up, marked = _cell_lookup(blocks, places, top), []
    for block, first, rows in zip(blocks, starts, places, strict=False):
        totals = {
            row - first: TotalsMark(
                row in marks.totals_rows,
                [columns.index(at) for at in marks.other_summaries.get(row, ()) if at in columns],
            )
            for row in (marks.summing_rows | marks.totals_rows).intersection(rows.tolist())
        }
        labels = defaultdict[int, dict[int, str]](dict)
        for one in marks.labels:
            within = range(*np.searchsorted(rows, [one.rows.start, one.rows.stop]))
            for column in filter(one.columns.__contains__, block.cells if within else ()):
                for at in within:
                    if block.cells[column].is_typed(at) and one.may_show(int(rows[at]), column, look_up):
                        labels[column][at] = f"{labels[column].get(at, '')}\n{one.label}".strip()
        cells = {column: replace(one, conditional_labels=labels[column]) for column, one in block.cells.items()}
        marked.append(replace(block, cells=cells, totals_marks=totals))
    return marked


def _cell_lookup(blocks: Sequence[Block], places: Sequence[Rows], top: SheetTop) -> CellLookup:
    """Return the function that gives a cell's value to a condition. `places` holds the rows of each block."""

    @cache
    def values(column: int) -> dict[int, str | Decimal]:
        """Return the values in one column, by their rows."""
        found: dict[int, SheetCell] = {place: cells[column] for place, cells in top.cells if column in cells}
        known = {
            row: one if type(one) is str else Decimal(cell_text(one))
            for row, one in found.items()
            if type(one) is not FaultyCell
        }
        for block, rows in zip(blocks, places, strict=True):
            if cells := block.cells.get(column):
                for at, (row, text) in enumerate(zip(rows.tolist(), cells.text.to_pylist(), strict=True)):
                    known[row] = Decimal(text) if cells.is_typed(at) else text
        return known

    return lambda row, column: values(column).get(row)


def _numbers(cells: Sequence[SheetCell]) -> NDArray[np.float64]:
    """Return the number in each cell, or NaN."""
    return np.array(
        [one if type(one) is float else one.number if type(one) is LabelledNumber else np.nan for one in cells]
    )


@contextmanager
def _damage() -> Iterator[None]:
    """Turn any parser's error into Unreadable."""
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # The parsers of ZIP, XML and XLS raise errors of many kinds.
        fix = "if it has a password, remove that; if it is an archive, unpack it; else save it again as XLSX"
        raise Unreadable("syntax", f"this is not a workbook that can be read ({str(error)[:100]}); {fix}") from None
