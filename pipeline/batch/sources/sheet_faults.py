"""What the workbook library does not tell: it reads #REF! as an empty cell, and holds a sheet as one dense grid."""

import posixpath
import re
import zipfile
from xml.etree import ElementTree

from proofmint.pipeline.batch.reading import Unreadable

MOST_CELLS = 100_000_000
_PIECE_BYTES = 2**22
_ERROR = re.compile(rb"""\st=["']e["']""")
_UNSAVED = re.compile(rb"""(?:</f>|<f[^<>]*/>)(?:<v\s*/>|<v></v>)?</c>""")
_CELL = re.compile(
    rb"""<c\s([^<>]*?\br=["']([A-Z]{1,3})([0-9]{1,7})["'][^<>]*)>(?:(?!</c>).)*?(?:<v>([^<]+)</v>)?</c>""", re.S
)
_FAR_CELL = re.compile(rb"""<c r=["']([A-Z]{2,3})[0-9]+["'][^<>/]*>""")
_ROW = re.compile(rb"""<row r=["']([0-9]{1,7})["']""")

Faults = dict[int, dict[int, str]]  # by row and column, from 0: the text that stands for the cell


def faults_in(archive: zipfile.ZipFile, sheet: str) -> Faults:
    """Raises Unreadable for a sheet that spans too many cells."""
    faults: Faults = {}
    if (path := _path_of(archive, sheet)) is None:
        return faults
    width, height, rest = 26, 0, b""
    with archive.open(path) as file:
        while piece := file.read(_PIECE_BYTES):
            rows, end, rest = (rest + piece).rpartition(b"</row>")
            rest = rest[-_PIECE_BYTES:]
            width = max([width, *map(_column_number, {*_FAR_CELL.findall(rows)})])
            last = _ROW.match(rows, max(0, rows.rfind(b"<row ", 0, max(0, rows.rfind(b"</c>")))))
            height = max(height, int(last[1])) if last and end else height
            for sign in (*_ERROR.finditer(rows), *_UNSAVED.finditer(rows)):
                cell = _CELL.match(rows, max(0, rows.rfind(b"<c ", 0, sign.start())))
                if cell and (_ERROR.search(b" " + cell[1]) or (sign.re is _UNSAVED and b'"str"' not in cell[1])):
                    text = cell[4].decode(errors="replace") if cell[4] else "#a formula that was never calculated"
                    faults.setdefault(int(cell[3]) - 1, {})[_column_number(cell[2]) - 1] = text
    if width * height > MOST_CELLS:
        mend = "clear what lies far from the table, or save it as CSV"
        raise Unreadable("limit", f"the sheet {sheet} spans more than {MOST_CELLS:,} cells; {mend}")
    return faults


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))


def _path_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """None unless it is an XLSX workbook."""
    parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not {*parts} <= {*archive.namelist()}:
        return None
    book, links = (ElementTree.fromstring(archive.read(part)) for part in parts)
    named = (entry.attrib for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    ids = [value for attributes in named for key, value in attributes.items() if key.endswith("}id")]
    paths = (
        posixpath.normpath(posixpath.join("/xl", link.get("Target", ""))) for link in links if link.get("Id") in ids
    )
    return next((path[1:] for path in paths if path[1:] in archive.namelist()), None)
