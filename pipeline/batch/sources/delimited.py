"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.csv

from proofmint.claims.source import quoted
from proofmint.pipeline.batch.arrays import Rows, as_texts
from proofmint.pipeline.batch.reading import Reading, Unreadable
from proofmint.pipeline.batch.sources.table import MOST_COLUMNS, TITLE_ROWS, Block, Cells, Part, find_header, no_header
from proofmint.pipeline.batch.sources.text import FIRST_BYTES, LONGEST_ROW_BYTES, Text, last_line_end

_DELIMITERS = ",;\t|"
_QUOTE = ord('"')
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


class Delimited:
    def __init__(self, text: Text, keys: Collection[str], reading: Reading) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW_BYTES))
        top = text.raw(text.start, 8 * FIRST_BYTES)
        lines = [line[0] for line in islice(_LINE.finditer(top), 20 * max(TITLE_ROWS, reading.header_row or 0))]
        if text.start + sum(map(len, lines)) < text.size and len(lines) > 1:
            lines.pop()  # it may be cut short
        if b"\0" in b"".join(lines[:1]):
            raise Unreadable("syntax", "this is not a table; save it as CSV, XLSX, Parquet or JSON Lines")
        decoded = [line.decode() for line in text.utf8(b"".join(lines)).splitlines(keepends=True)]
        found = []
        for delimiter in _told(reading.delimiter) or _DELIMITERS:
            reader = csv.reader(decoded, delimiter=delimiter, skipinitialspace=True)
            rows = [(row, reader.line_num) for row in islice(reader, reading.header_row or TITLE_ROWS)]
            if best := find_header([row for row, _ in rows], keys, reading.header_row):
                found.append((best[0], delimiter, best[1], *rows[best[1]]))
        if not found:
            raise no_header(reading.header_row)
        _, self._delimiter, place, self.headers, above = max(found, key=lambda one: (one[0], len(one[3])))
        if len(self.headers) > MOST_COLUMNS:
            raise Unreadable("limit", f"a table may have at most {MOST_COLUMNS:,} columns")
        self._text, self._start = text, text.start + sum(map(len, lines[:above]))
        self.first_row, self.size, self.is_point_usual = place + 2, text.size - self._start, self._delimiter == ","
        self.how = {"format": "csv", "delimiter": self._delimiter, "header_row": str(place + 1)}

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        for content, size in self._text.pieces(self._start, self._last_end, small_first):
            has_quotes = isinstance(raw := content.obj, bytes) and b'"' in raw
            is_spaced = has_quotes and isinstance(raw, bytes) and f'{self._delimiter} "'.encode() in raw
            yield _Piece(pa.py_buffer(content), size, self._delimiter, len(self.headers), has_quotes, is_spaced)
        self.how["encoding"] = self._text.encoding or "utf-8"

    def _last_end(self, content: bytes, is_last: bool) -> int:
        """A line end within quotes ends no row."""
        end = len(content) if is_last else last_line_end(content)
        if b'"' not in content:
            return end
        bounds = _quoted_bounds(content, end, ord(self._delimiter))
        if is_last and len(bounds) % 2:
            raise _stray_quote(content, int(bounds[-1]))
        while end and (before := int(np.searchsorted(bounds, end))) % 2:
            end = last_line_end(content, int(bounds[before - 1]))
        return end


def _told(delimiter: str | None) -> str | None:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0 '):
        raise Unreadable("schema", "--delimiter is one ASCII character, or `tab`")
    return delimiter


def _quoted_bounds(content: bytes, end: int, delimiter: int) -> Rows:
    """The places of the quotes that open and close cells, by turns. A quote in the midst of a bare cell is text."""
    data = np.frombuffer(content, np.uint8, end)
    quotes = np.flatnonzero(data == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[[delimiter, *b'\r\n"']] = True
    # At either end of the data, a clipped index finds the quote itself.
    if (
        is_edge[data.take(quotes[::2] - 1, mode="clip")].all()
        and is_edge[data.take(quotes[1::2] + 1, mode="clip")].all()
    ):
        return quotes
    edges = re.escape(bytes([delimiter])) + rb"\r\n"
    bounds = []
    for cell in re.compile(rb'(?<![^%b]) *+(")(?:[^"]++|"")*+(?:(") *+([^%b])?)?' % (edges, edges)).finditer(
        content, 0, end
    ):
        if cell[3] and re.search(rb"[\r\n]", cell[0]):  # it has swallowed other rows
            raise _stray_quote(content, cell.start(1))
        bounds += [cell.start(1), cell.start(2)] if cell[2] else [cell.start(1)]
    return np.array(bounds, np.intp)


def _stray_quote(content: bytes, at: int) -> Unreadable:
    near = quoted(content[last_line_end(content, at) : at + 20].decode(errors="replace")[-70:])
    return Unreadable("syntax", f'a quote opens a cell and is not closed, in {near}; close it, or write it as ""')


@dataclass(frozen=True)
class _Piece:
    content: pa.Buffer
    size: int
    delimiter: str
    width: int
    has_quotes: bool
    is_spaced: bool

    def read(self, columns: Sequence[int]) -> Block:
        if self.is_spaced:  # Arrow takes a quote after a space for text
            return self._read_ragged(columns)
        names = [str(column) for column in columns]
        try:
            table = pyarrow.csv.read_csv(
                self.content,
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(self.content) + 1, column_names=list(map(str, range(self.width)))
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.has_quotes and '"',
                    newlines_in_values=self.has_quotes,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string()), include_columns=names
                ),
            )
        except pa.ArrowInvalid:
            return self._read_ragged(columns)
        texts = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return Block(len(table), dict(zip(columns, map(Cells, texts), strict=True)), len(table))

    def _read_ragged(self, columns: Sequence[int]) -> Block:
        """A short row has empty cells at its end. A long one has slipped, unless most end in such empty cells."""
        lines = io.StringIO(self.content.to_pybytes().decode(), newline="")
        rows = list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True))
        broken, usual = {}, mode([len(row) for row in rows if any(row)] or [self.width])
        for at, row in enumerate(rows):
            if len(row) < self.width:
                row += [""] * (self.width - len(row))
            elif len(row) > self.width and "".join(row[self.width if len(row) == usual else 0 :]).strip():
                mend = f"put quotes around a cell that holds `{self.delimiter}`"
                broken[at] = f"the row has {len(row)} cells and the header {self.width}; {mend}"
                row[self.width - 1] = self.delimiter.join(row[self.width - 1 :])
        cells = {column: Cells(as_texts([row[column] for row in rows])) for column in columns}
        return Block(len(rows), cells, len(rows), broken=broken)
