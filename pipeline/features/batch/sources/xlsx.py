"""Reads the sheets of an XLSX workbook, at a cost that follows its cells and not its span. This module is trusted.

Invariants:
- A number is the stored value, not the shown one. An error or an uncalculated formula gives a faulty cell.
- Rows that are out of order, and a cell that is there twice, are errors.
"""

import datetime
import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from proofmint.pipeline.features.batch.sources.sheet_cells import (
    UNCALCULATED,
    DeclaredTable,
    NumberFormat,
    Sheet,
    SheetCell,
    SheetRow,
    error_cell,
    moment_text,
    number_format,
)
from proofmint.pipeline.features.batch.sources.sheet_marks import (
    LAST_ROW,
    ConditionalLabel,
    SheetMarks,
    column_of,
    range_of,
)

_PIECE_BYTES = 2**16
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_GENERAL = NumberFormat()
_TRUE = ("1", "true")
_SIGNS = {
    "equal": "=", "notEqual": "<>", "lessThan": "<", "lessThanOrEqual": "<=", "greaterThan": ">",
    "greaterThanOrEqual": ">=",
}  # fmt: skip


class Xlsx:
    """An XLSX file. Reading a damaged one raises ValueError, LookupError or a parser's own error."""

    def __init__(self, archive: ZipFile, *, trusts_zeros: bool) -> None:
        """Read the shared strings and the styles. With `trusts_zeros`, a formula's stored 0 is always its value."""
        self._archive = archive
        self._paths = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        main = next((path for kind, path in self._links("").values() if kind == "officeDocument"), "xl/workbook.xml")
        if main.endswith(".bin"):
            raise ValueError("it is in the binary format XLSB")
        self._book, self._parts = self._tree(main), self._links(main)
        paths = dict(self._parts.values())
        settings = {
            key: value
            for tag in ("workbookPr", "calcPr")
            for one in self._book.iterfind("{*}" + tag)
            for key, value in one.items()
        }
        self._is_1904 = settings.get("date1904") in _TRUE
        # A program that cannot calculate stores 0 for each formula, and asks the spreadsheet to calculate on loading.
        is_uncalculated = settings.get("fullCalcOnLoad") in _TRUE or settings.get("calcOnSave") in ("0", "false")
        self._has_placeholders = is_uncalculated and not trusts_zeros
        strings = paths.get("sharedStrings", "xl/sharedStrings.xml")
        self._strings = [_text(one) for one in self._children(strings, "sst")] if strings.lower() in self._paths else []
        path = paths.get("styles", "xl/styles.xml")
        styles = self._tree(path) if path.lower() in self._paths else Element("")
        self._codes = {one.get("numFmtId"): one.get("formatCode") for one in styles.iterfind("{*}numFmts/{*}numFmt")}
        self._formats = self._number_formats(styles)
        self._conditional_styles = {str(at): one for at, one in enumerate(styles.iterfind("{*}dxfs/*"))}

    def sheets(self) -> Iterator[Sheet]:
        """Yield the sheets in order. A chart has no rows."""
        for entry in self._book.iterfind("{*}sheets/{*}sheet"):
            kind, path = self._parts[next(value for key, value in entry.items() if key.endswith("}id"))]
            marks = SheetMarks()
            rows = self._rows(path, marks) if kind == "worksheet" else iter(())
            is_hidden = entry.get("state", "visible") != "visible"
            yield Sheet(entry.get("name", ""), is_hidden, rows, marks, tuple(self._tables(path)))

    def _tables(self, sheet: str) -> Iterator[DeclaredTable]:
        """Yield the sheet's tables that have a header row."""
        for kind, linked in self._links(sheet).values():
            if kind == "table" and (table := self._tree(linked)).get("headerRowCount") != "0" and table.get("ref"):
                headers = tuple(_unescaped(one.get("name", "")) for one in table.iterfind("{*}tableColumns/*"))
                name = table.get("displayName") or table.get("name", "")
                yield DeclaredTable(name, *range_of(table.attrib["ref"]), headers)

    def _tree(self, path: str) -> Element:
        """Return a small XML part of the archive, parsed whole."""
        return ElementTree.fromstring(self._archive.read(self._paths[path.lower()]))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the path of each part that `part` refers to, by its id."""
        folder, name = posixpath.split(part)
        if (path := posixpath.join(folder, "_rels", f"{name}.rels")).lower() not in self._paths:
            return {}
        return {
            link.get("Id", ""): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in self._tree(path)
        }

    def _number_formats(self, styles: Element) -> dict[str, NumberFormat]:
        """Return the formats that matter, by the number of the style as a cell writes it."""
        numbers = (one.get("numFmtId", "0") for one in styles.iterfind("{*}cellXfs/{*}xf"))
        formats = (number_format(int(number), self._codes.get(number)) for number in numbers)
        return {str(style): one for style, one in enumerate(formats) if one != _GENERAL}

    def _children(self, path: str, parent: str, rest: list[Element] | None = None) -> Iterator[Element]:
        """Yield the children of the element called `parent`, and keep only a few of them in memory.

        The rest of the document is then added to `rest`.
        """
        builder = ElementTree.TreeBuilder()
        top = builder.start("top", {})  # The growing tree is reached through this, which is faster than by events.
        parser, holder = ElementTree.XMLParser(target=builder), None
        with self._archive.open(self._paths[path.lower()]) as file:
            while piece := file.read(_PIECE_BYTES):
                parser.feed(piece)
                holder = top.find(".//{*}" + parent) if holder is None else holder
                if holder is not None:
                    yield from holder[:-1]
                    del holder[:-1]
        parser.close()
        holder = top.find(".//{*}" + parent) if holder is None else holder
        yield from () if holder is None else holder
        if rest is not None:
            rest += top

    def _rows(self, path: str, marks: SheetMarks) -> Iterator[SheetRow]:
        """Yield the rows that hold anything, and fill in `marks`. Raises ValueError."""
        place, formats, rest = -1, self._formats, list[Element]()
        spilled: list[tuple[int, range]] = []  # Each is an uncalculated array formula's last row and columns.
        for row in self._children(path, "sheetData", rest):
            said = row.get("r") or (len(row) and _place(row[0].get("r", "A0"))[0] + 1)
            before, place = place, int(said) - 1 if said else place + 1
            if not before < place < LAST_ROW:
                raise ValueError(f"its row {place + 1} is out of order")
            space = row.tag.removesuffix("row")
            cell_tag, value_tag, formula_tag = space + "c", space + "v", space + "f"
            cells, column = dict[int, SheetCell](), -1
            for cell in row.findall(cell_tag):
                address = cell.get("r")
                column = column_of(address.rstrip("0123456789")) if address else column + 1
                if not len(cell):
                    continue
                if column in cells:
                    raise ValueError(f"it has the cell {address} twice")
                kind, saved, formula = cell.get("t", "n"), cell.findtext(value_tag), cell.find(formula_tag)
                if formula is not None and formula.text:
                    marks.note_formula(place, column, formula.text)
                if formula is not None and self._is_uncalculated(kind, saved):
                    cells[column] = UNCALCULATED
                    if formula.get("t") == "array":
                        last_row, last_column = _place(formula.get("ref", "A1").rpartition(":")[2])
                        spilled.append((last_row, range(column, last_column + 1)))
                elif spilled and any(column in columns for _, columns in spilled):
                    cells[column] = UNCALCULATED
                elif kind == "n" and saved:
                    shown = formats.get(cell.get("s", "0"))
                    cells[column] = shown.cell(float(saved), self._is_1904) if shown else float(saved)
                elif value := self._other_value(cell, kind, saved):
                    cells[column] = value
            spilled = spilled and [one for one in spilled if one[0] > place]
            if cells:
                yield place, cells
        for formatting in rest[0].iterfind(".//{*}conditionalFormatting"):
            marks.labels += self._conditional_labels(formatting)
        for kind, linked in self._links(path).values():
            if kind == "table" and (table := self._tree(linked)).get("totalsRowCount", "0") != "0":
                marks.totals_rows.add(range_of(table.get("ref", ""))[0][-1])

    def _conditional_labels(self, formatting: Element) -> Iterator[ConditionalLabel]:
        """Yield the labels that the rules for some ranges may show. Newer rules hold their own style and ranges."""
        addresses = (formatting.get("sqref") or formatting.findtext("{*}sqref") or "").split()
        for rule in formatting.iterfind("{*}cfRule"):
            shown = self._conditional_styles.get(rule.get("dxfId", ""), rule).find(".//{*}numFmt")
            number = "0" if shown is None else shown.get("numFmtId", "0")
            code = None if shown is None else shown.get("formatCode") or self._codes.get(number)
            if not (addresses and (label := number_format(int(number), code).label)):
                continue
            ranges = list(map(range_of, addresses))
            anchor = ranges[0][0].start, ranges[0][1].start
            condition = rule.findtext("{*}formula") or rule.findtext("{*}f") or ""
            if rule.get("type") == "cellIs" and rule.get("operator") in _SIGNS:
                first = addresses[0].partition(":")[0].replace("$", "")
                condition = first + _SIGNS[rule.attrib["operator"]] + condition
            elif rule.get("type") != "expression":
                condition = ""
            if any(rows.start < anchor[0] or columns.start < anchor[1] for rows, columns in ranges):
                condition = ""  # Programs differ in which cell it is then written for.
            yield from (ConditionalLabel(rows, columns, label, condition, anchor) for rows, columns in ranges)

    def _is_uncalculated(self, kind: str, saved: str | None) -> bool:
        """Return whether what a formula's cell stores is not its result."""
        if kind == "n" and saved == "0":
            return self._has_placeholders
        return not saved and kind not in ("str", "inlineStr", "e")

    def _other_value(self, cell: Element, kind: str, saved: str | None) -> SheetCell:
        """Return the value of a cell that holds no number, which is "" if it has none."""
        if kind == "inlineStr":
            return "".join(map(_text, cell.iterfind("{*}is"))) or saved or ""
        if kind == "e":
            return error_cell(saved or "#N/A")
        if not saved:
            return ""
        if kind == "s":
            return self._strings[int(saved)]
        if kind == "d" and ":" not in saved[:3]:
            return moment_text(datetime.datetime.fromisoformat(saved))
        return str(saved in _TRUE).lower() if kind == "b" else _unescaped(saved)


def _text(string: Element) -> str:
    """Return the text of a string, without the guides to its pronunciation."""
    parts = (part for run in string if not run.tag.endswith("rPh") for part in run.iter())
    return _unescaped("".join([part.text or "" for part in parts if part.tag.rpartition("}")[2] == "t"]))


def _unescaped(text: str) -> str:
    """Return text with escapes such as _x000D_ replaced by their characters."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _place(address: str) -> tuple[int, int]:
    """Return the row and the column of an address such as B7, from 0."""
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, column_of(letters)
