"""One sheet of an XLSX workbook, or of an XLS or ODS one."""

import datetime
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from proofmint.claims.source import listing, quoted
from proofmint.pipeline.batch.arrays import as_texts
from proofmint.pipeline.batch.reading import Reading, Unreadable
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


class Workbook:
    is_point_usual = False

    def __init__(self, file: BinaryIO, keys: Collection[str], reading: Reading) -> None:
        with _damage():
            if zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as archive:
                    if sum(entry.file_size for entry in archive.infolist()) > _UNPACKED_BYTES:
                        raise Unreadable("limit", "a workbook may unpack to at most 2 GiB; save the sheet as CSV")
            file.seek(0)
            self._sheet, place, self.headers, self.passed_over = _choose(
                CalamineWorkbook.from_filelike(file), keys, reading
            )
        self.first_row = place + 2
        self.size = max(0, (self._sheet.end or (0, 0))[0] - place)
        self.how = {"format": "workbook", "sheet": self._sheet.name, "header_row": str(place + 1)}

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        rows = islice(self._sheet.iter_rows(), self.first_row - 1, None)
        while True:
            with _damage():
                some = list(islice(rows, PART_ROWS // 16 if small_first else PART_ROWS))
            if not some:
                return
            yield Ready(_block(some), len(some))


def _choose(
    book: CalamineWorkbook, keys: Collection[str], reading: Reading
) -> tuple[CalamineSheet, int, list[str], list[str]]:
    """The sheet whose header has the most of the rule's names, and the others that have some."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if reading.sheet is not None:
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == reading.sheet.strip().casefold()]
        if not names:
            there = listing(sheet.name for sheet in sheets)
            raise Unreadable("unknown-name", f"there is no sheet {quoted(reading.sheet)}; the sheets are {there}")
    found = []
    for sheet in map(book.get_sheet_by_name, names):
        top = islice(sheet.iter_rows(), reading.header_row or TITLE_ROWS) if sheet.end else ()
        rows = [[_text(cell)[0] for cell in row] for row in top]
        if best := find_header(rows, keys, reading.header_row):
            found.append((best[0], sheet, best[1], rows[best[1]]))
    if not found:
        raise no_header()
    known, sheet, place, headers = max(found, key=lambda one: one[0])
    if known and len(alike := [one[1].name for one in found if one[0] == known]) > 1:
        raise Unreadable("schema", f"the sheets {listing(alike)} all fit the rule; name one with --sheet")
    return sheet, place, headers, [one[1].name for one in found if one[0] > 1 and one[1] is not sheet]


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
