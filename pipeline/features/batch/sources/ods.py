"""Reads the sheets of an OpenDocument spreadsheet. This module is trusted.

Invariant: a number is the stored value, not the shown one. An error or an uncalculated formula gives a faulty cell.
"""

import datetime
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from proofmint.pipeline.features.batch.sources.sheet_cells import (
    UNCALCULATED,
    LabelledNumber,
    Sheet,
    SheetCell,
    SheetRow,
    error_cell,
    label_of,
    moment_text,
)
from proofmint.pipeline.features.batch.sources.sheet_marks import LAST_COLUMN, LAST_ROW, SheetMarks

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:[0-9]+")
_DIGITS = re.compile(r"[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?")
_SPAN = re.compile(r"PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2})S")
_MOST_SPACES = 1000
_Events = Iterator[tuple[str, Element]]


class Ods:
    """An ODS file. Reading a damaged one raises ValueError, LookupError or a parser's own error."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def sheets(self) -> Iterator[Sheet]:
        """Yield the sheets in order."""
        hidden_styles = set()
        with self._archive.open("content.xml") as file:
            events = ElementTree.iterparse(file, ("start", "end"))
            for event, element in events:
                if event == "end" and element.tag == _STYLE + "style":
                    if any(part.get(_TABLE + "display") == "false" for part in element):
                        hidden_styles.add(element.get(_STYLE + "name"))
                elif event == "start" and element.tag == _TABLE + "table":
                    rows = _row_elements(events, element)
                    is_hidden = element.get(_TABLE + "style-name") in hidden_styles
                    marks = SheetMarks()
                    yield Sheet(element.get(_TABLE + "name", ""), is_hidden, _rows(rows, marks), marks)
                    for _ in rows:  # The next sheet follows in the same file.
                        pass


def _row_elements(events: _Events, table: Element) -> Iterator[Element]:
    """Yield the rows of `table`, and free each once it has been used."""
    depth = 0  # A chart in a cell has a table of its own.
    for event, element in events:
        if element is table:
            return
        if element.tag == _TABLE + "table":
            depth += 1 if event == "start" else -1
        elif event == "end" and not depth and element.tag == _TABLE + "table-row":
            yield element
            element.clear()


def _rows(elements: Iterator[Element], marks: SheetMarks) -> Iterator[SheetRow]:
    """Yield the rows that hold anything, with repeats written out, and fill in `marks`. Raises ValueError."""
    place = 0
    for row in elements:
        cells, column = dict[int, SheetCell](), 0
        for cell in row:
            end = column + _repeats(cell, "columns")
            if (value := _value(cell)) != "":
                if end > LAST_COLUMN:
                    raise ValueError(f"it has more than {LAST_COLUMN:,} columns")
                cells |= dict.fromkeys(range(column, end), value)
                marks.note_formula(place, column, cell.get(_TABLE + "formula", ""))
            column = end
        end = place + _repeats(row, "rows")
        if cells and end > LAST_ROW:
            raise ValueError(f"it has more than {LAST_ROW:,} rows")
        yield from ((at, cells) for at in range(place, end if cells else place))
        place = end


def _repeats(element: Element, what: str) -> int:
    """Return how many rows or columns an element stands for."""
    return max(1, int(element.get(f"{_TABLE}number-{what}-repeated", 1)))


def _value(cell: Element) -> SheetCell:
    """Return the value of a cell, which is "" if it has none."""
    kind, has_formula = cell.get(_OFFICE + "value-type"), _TABLE + "formula" in cell.attrib
    shown = "\n".join(map(_text, cell.findall(_TEXT + "p")))
    if "error" in (kind, cell.get(_CALC + "value-type")) or (has_formula and _ERROR.fullmatch(shown)):
        return error_cell(shown or "#N/A")
    if kind in ("float", "currency", "percentage"):
        if (saved := cell.get(_OFFICE + "value")) is None:
            return UNCALCULATED if has_formula else shown
        label = label_of(_DIGITS.sub(" ", shown.replace("%", "") if kind == "percentage" else shown))
        label = f"{label} {cell.get(_OFFICE + 'currency', '')}".strip()
        return LabelledNumber(float(saved), label) if label or kind == "percentage" else float(saved)
    if kind == "date":
        saved = cell.get(_OFFICE + "date-value", "")
        return moment_text(datetime.datetime.fromisoformat(saved)) if re.match("(?!0000)[0-9]{4}-", saved) else saved
    if kind == "time":
        span = _SPAN.fullmatch(saved := cell.get(_OFFICE + "time-value", ""))
        return ":".join(span.groups()) if span else saved
    if kind == "boolean":
        return cell.get(_OFFICE + "boolean-value", "").lower()
    if kind is None and has_formula and not len(cell):
        return UNCALCULATED
    return cell.get(_OFFICE + "string-value") or shown


def _text(element: Element) -> str:
    """Return the text of a paragraph, with its spaces, tabs and line breaks."""
    if element.tag == _TEXT + "s":
        return " " * min(int(element.get(_TEXT + "c", 1)), _MOST_SPACES)
    if element.tag in (_TEXT + "tab", _TEXT + "line-break"):
        return "\t" if element.tag == _TEXT + "tab" else "\n"
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
