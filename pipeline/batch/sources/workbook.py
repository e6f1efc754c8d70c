"""One sheet of an XLSX workbook, or of an XLS or ODS one."""

import datetime
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from proofmint.claims.source import listing, quoted
from proofmint.pipeline.batch.arrays import as_texts
from proofmint.pipeline.batch.reading import Reading, Unreadable
from proofmint.pipeline.batch.sources.sheet_faults import Faults, faults_in
from proofmint.pipeline.batch.sources.table import (
    PART_ROWS,
    TITLE_ROWS,
    Block,
    Cells,
    Part,
    Ready,
    find_header,
    float_text,
    no_header,
)

_UNPACKED_BYTES = 2 * 2**30


@dataclass(frozen=True)
class _Sheet:
    cells: CalamineSheet
    faults: Faults

    @property
    def height(self) -> int:
        return max(self.cells.end[0] if self.cells.end else -1, *self.faults, -1) + 1

    def rows(self) -> Iterator[list[object]]:
        """From the sheet's first row, and its first column that holds anything."""
        left, width = (self.cells.start or (0, 0))[1], self.cells.width
        stored: Iterator[Sequence[object]] = self.cells.iter_rows() if self.cells.end else iter(())
        for at in range(self.height):
            row = list(next(stored, ()))
            row += [""] * (width - len(row))
            for column, text in self.faults.get(at, {}).items():
                if 0 <= column - left < width:
                    row[column - left] = text
            yield row


class Workbook:
    is_point_usual = False

    def __init__(self, file: BinaryIO, keys: Collection[str], reading: Reading) -> None:
        with _damage(), zipfile.ZipFile(file) if zipfile.is_zipfile(file) else nullcontext() as archive:
            if archive and sum(entry.file_size for entry in archive.infolist()) > _UNPACKED_BYTES:
                raise Unreadable("limit", "a workbook may unpack to at most 2 GiB; save the sheet as CSV")
            file.seek(0)
            book, found = CalamineWorkbook.from_filelike(file), {}
            for name in _sheet_names(book, reading.sheet):
                faults = faults_in(archive, name) if archive else {}
                sheet = _Sheet(book.get_sheet_by_name(name), faults)
                top = [
                    [_text(cell)[0] for cell in row] for row in islice(sheet.rows(), reading.header_row or TITLE_ROWS)
                ]
                if best := find_header(top, keys, reading.header_row):
                    found[name] = best[0], sheet, best[1], top[best[1]]
        if not found:
            raise no_header(reading.header_row)
        name = max(found, key=lambda one: found[one][0])
        known, self._sheet, place, self.headers = found[name]
        if known and len(alike := [one for one in found if found[one][0] == known]) > 1:
            raise Unreadable("schema", f"the sheets {listing(alike)} all fit the rule; name one with --sheet")
        self.passed_over = [one for one in found if found[one][0] > 1 and one != name]
        self.first_row, self.size = place + 2, self._sheet.height - place - 1
        self.how = {"format": "workbook", "sheet": name, "header_row": str(place + 1)}

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        rows = islice(self._sheet.rows(), self.first_row - 1, None)
        while True:
            with _damage():
                some = list(islice(rows, PART_ROWS // 16 if small_first else PART_ROWS))
            if not some:
                return
            yield Ready(_block(some), len(some))


def _sheet_names(book: CalamineWorkbook, told: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if told is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if names := [sheet.name for sheet in sheets if sheet.name.strip().casefold() == told.strip().casefold()]:
        return names
    there = listing(sheet.name for sheet in sheets)
    raise Unreadable("unknown-name", f"there is no sheet {quoted(told)}; the sheets are {there}")


def _block(rows: Sequence[Sequence[object]]) -> Block:
    cells, tidied = {}, Counter[int]()
    for column, values in enumerate(zip(*rows, strict=True)):
        texts, noisy = zip(*map(_text, values), strict=True)
        cells[column] = Cells(as_texts(texts), np.array([type(value) is not str for value in values]))
        tidied[column] = sum(noisy)
    return Block(len(rows), cells, len(rows), tidied=tidied)


def _text(value: object) -> tuple[str, bool]:
    if type(value) is float:
        return float_text(repr(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value).lower() if type(value) is bool else str(value), False


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (Unreadable, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library is no Exception
        mend = "if it has a password, remove that; if it is an archive, unpack it; else save it again"
        raise Unreadable("syntax", f"this is not a workbook that can be read ({str(error)[:100]}); {mend}") from None
