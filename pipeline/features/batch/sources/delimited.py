"""Reads CSV and TSV files. This module is trusted, as it decides which text is in which cell.

Invariants:
- A part ends only where a row does, and never within quotes.
- A row whose cells may have shifted is marked as broken, with its reason. It is neither dropped nor repaired.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from proofmint.claims.core.source import quoted
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_numpy, as_texts
from proofmint.pipeline.features.batch.legacy_text import check_guessed_headers
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.hints import money_stated, stated_words
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.captions import CaptionRules, PartWithoutCaptions
from proofmint.pipeline.features.batch.sources.csv_rows import (
    STRAY_QUOTE,
    SWALLOWED_ROWS,
    RowRules,
    columns_that_may_split,
    padded_width,
)
from proofmint.pipeline.features.batch.sources.letters import best_header, checked_keys, name_by_letters, top_row
from proofmint.pipeline.features.batch.sources.outside_rows import SAMPLE_ROWS, Sample, content_of, rows_above
from proofmint.pipeline.features.batch.sources.table import (
    MOST_COLUMNS,
    TITLE_ROWS,
    Block,
    Cells,
    InnerKey,
    Part,
    no_header,
)
from proofmint.pipeline.features.batch.sources.text import FIRST_BYTES, LONGEST_ROW_BYTES, Text, last_line_end

_DELIMITERS = ",;\t|"
_QUOTE = ord('"')
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


class Delimited:
    """A table whose cells are separated by one character."""

    def __init__(self, text: Text, keys: Collection[str], reading: Reading) -> None:
        """Find the separator and the header that fit `keys`, the rule's names, best. Raises Unreadable."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW_BYTES))
        top = text.raw(text.start, 8 * FIRST_BYTES)
        lines = [line[0] for line in islice(_LINE.finditer(top), 20 * max(TITLE_ROWS, reading.header_row or 0))]
        if text.start + sum(map(len, lines)) < text.size and len(lines) > 1:
            lines.pop()  # It may be cut short.
        if b"\0" in b"".join(lines[:1]):
            fix = "save it as CSV, XLSX, Parquet or JSON Lines, or pass --encoding if it is text"
            raise Unreadable("syntax", f"this is not a table; {fix}")
        decoded = [line.decode() for line in text.utf8(b"".join(lines)).splitlines(keepends=True)]
        found = []
        for delimiter in _told(reading.delimiter) or _DELIMITERS:
            reader = csv.reader(decoded, delimiter=delimiter, skipinitialspace=True)
            searched = reading.header_row or TITLE_ROWS
            ends = [(row, reader.line_num) for row in islice(reader, searched + SAMPLE_ROWS)]
            rows = [row for row, _ in ends]
            if best := best_header(rows[:searched], keys, reading.header_row, reading):
                found.append((best[0], delimiter, best[1], rows, [0, *(end for _, end in ends)]))
        if not found:
            raise no_header(reading.header_row)
        known, self._delimiter, place, rows, starts = max(found, key=lambda one: (one[0], len(one[3][one[2]])))
        places = range(len(rows[place]))
        place, is_headless = top_row(rows, place, known, places, reading)
        first, named = (place, []) if is_headless else (place + 1, rows[place])
        self.headers, below, above = named + [""] * (len(places) - len(named)), rows[first:], starts[first]
        places = range(len(self.headers))
        if len(self.headers) > MOST_COLUMNS:
            raise Unreadable("limit", f"a table may have at most {MOST_COLUMNS:,} columns")
        _check_quotes(decoded[:above], self._delimiter, reading)
        self._text, self._start = text, text.start + sum(map(len, lines[:above]))
        self.first_row, self.size = first + 1, text.size - self._start
        self.how = {
            "format": "csv",
            "delimiter": self._delimiter,
            "header_row": "none" if is_headless else str(first),
        }
        self.how |= name_by_letters(self.headers, places, reading)
        keys = checked_keys(self.headers, keys, self.how, reading)
        self._captions = None
        if reading.reads_exports:
            self.how |= money_stated(rows[:place], below[:SAMPLE_ROWS])
            self._captions = CaptionRules.of(self.headers, below[:SAMPLE_ROWS], keys, stated_words(self.how))
        self.passed_rows = rows_above(dict(enumerate(rows[:place])), place, Sample(self.headers, below, keys), reading)
        self.passed_sheets, self.inner_keys = dict[str, str](), list[InnerKey]()
        if text.is_guessed:
            check_guessed_headers(self.headers, keys, reading)
        self._has_stray_quote = False  # This is about the piece that was cut last.
        self._rules = self._row_rules(below, keys, isinstance(reading, EarlierReading))

    def _row_rules(self, top: Sequence[list[str]], keys: Collection[str], is_earlier: bool) -> RowRules:
        """Decide which short and long rows are harmless. The whole file is read only if its top rows are all long."""
        width, is_last_checked = len(self.headers), header_key(self.headers[-1]) in keys
        last_cells = {content_of(row[-1]) for row in top if len(row) == width and any(row) and row != self.headers}
        rules = RowRules(self._delimiter, width, 0, last_cells == {"number"} and not (is_last_checked or is_earlier))
        if self._delimiter == "," and not is_earlier:
            is_checked = [header_key(header) in keys for header in self.headers]
            rules = replace(rules, may_split=columns_that_may_split(top, is_checked))
        if not is_earlier and (last_cells or all(len(row) <= width for row in top)):
            return rules
        pieces = self._text.pieces(self._start, self._last_end)
        rows = (
            row for content, _ in pieces for row, _ in _rows(bytes(content), self._delimiter) if row != self.headers
        )
        padded = padded_width(rows, width, self._delimiter, is_last_checked=is_last_checked, by_majority=is_earlier)
        return replace(rules, padded_width=padded)

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows below the header, in parts. Raises Unreadable."""
        for content, size in self._text.pieces(self._start, self._last_end, small_first):
            has_quotes = isinstance(raw := content.obj, bytes) and b'"' in raw
            # Arrow takes a quote after a space for text.
            is_spaced = has_quotes and isinstance(raw, bytes) and f'{self._delimiter} "'.encode() in raw
            is_irregular = is_spaced or self._has_stray_quote
            piece = _Piece(pa.py_buffer(content), size, self._rules, has_quotes, is_irregular, self._text.is_guessed)
            yield PartWithoutCaptions(piece, self._captions) if self._captions else piece
        self.how["encoding"] = self._text.encoding or "utf-8"

    def _last_end(self, content: bytes, is_last: bool) -> int:
        """Return where the last whole row ends, or 0. A line end within quotes ends no row. Raises Unreadable."""
        end = len(content) if is_last else last_line_end(content)
        if b'"' not in content:
            self._has_stray_quote = False
            return end
        bounds, self._has_stray_quote = _quoted_bounds(content, end, ord(self._delimiter))
        if is_last and len(bounds) % 2:
            raise _stray_quote(content, int(bounds[-1]))
        while end and (before := int(np.searchsorted(bounds, end))) % 2:
            end = last_line_end(content, int(bounds[before - 1]))
        return end


def _told(delimiter: str | None) -> str | None:
    """Return the separator that --delimiter names, if any. Raises Unreadable."""
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0 '):
        raise Unreadable("schema", "--delimiter is one ASCII character, or `tab`")
    return delimiter


def _check_quotes(top: Sequence[str], delimiter: str, reading: Reading) -> None:
    """Raise Unreadable if a stray quote in the header, or above it, has swallowed lines."""
    if reading.header_row is None:
        content = "".join(top).encode()
        if len(bounds := _quoted_bounds(content, len(content), ord(delimiter))[0]) % 2:
            raise _stray_quote(content, int(bounds[-1]))


def _rows(content: bytes, delimiter: str) -> Iterator[tuple[list[str], str]]:
    """Yield each row's cells, and the text that they were read from."""
    lines, start = io.StringIO(content.decode(), newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        yield row, "".join(lines[start : reader.line_num])
        start = reader.line_num


def _quoted_bounds(content: bytes, end: int, delimiter: int) -> tuple[Rows, bool]:
    """Return the places of the quotes that open and close cells, by turns, and whether one has swallowed a separator.

    A quote in the midst of a bare cell is text. Raises Unreadable for one that has swallowed the end of a row.
    """
    data = np.frombuffer(content, np.uint8, end)
    quotes = np.flatnonzero(data == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[[delimiter, *b'\r\n"']] = True
    # At either end of the data, a clipped index finds the quote itself.
    if (
        is_edge[data.take(quotes[::2] - 1, mode="clip")].all()
        and is_edge[data.take(quotes[1::2] + 1, mode="clip")].all()
    ):
        return quotes, False
    bounds, has_stray = [], False
    for cell in _quoted_cell(delimiter).finditer(content, 0, end):
        if cell[3] and re.search(rb"[\r\n]", cell[0]):
            raise _stray_quote(content, cell.start(1))
        has_stray = has_stray or _is_stray(cell, delimiter)
        bounds += [cell.start(1), cell.start(2)] if cell[2] else [cell.start(1)]
    return np.array(bounds, np.intp), has_stray


@cache
def _quoted_cell(delimiter: int) -> re.Pattern[bytes]:
    """Return the pattern of a quoted cell. Its groups are the two quotes, and any text that follows the second."""
    edges = re.escape(bytes([delimiter])) + rb"\r\n"
    return re.compile(rb'(?<![^%b]) *+(")(?:[^"]++|"")*+(?:(") *+([^%b])?)?' % (edges, edges))


def _is_stray(cell: re.Match[bytes], delimiter: int) -> bool:
    """Return whether a quoted cell holds a separator and goes on after its closing quote."""
    return bool(cell[3]) and delimiter in cell[0]


def _stray_quote(content: bytes, at: int) -> Unreadable:
    """Return the error for the unclosed quote at the offset `at`."""
    near = quoted(content[last_line_end(content, at) : at + 20].decode(errors="replace")[-70:])
    return Unreadable("syntax", f'a quote opens a cell and is not closed, in {near}; close it, or write it as ""')


@dataclass(frozen=True)
class _Piece:
    """Some whole rows of a file, in UTF-8."""

    content: pa.Buffer
    size: int
    rules: RowRules
    has_quotes: bool
    is_irregular: bool
    is_encoding_guessed: bool

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with these columns."""
        return replace(self._read(columns), is_encoding_guessed=self.is_encoding_guessed)

    def _read(self, columns: Sequence[int]) -> Block:
        """Return these columns, read by Arrow if the rows are regular and else one by one."""
        try:
            if self.is_irregular or self.rules.may_split:
                return self._read_ragged(columns)
            block = self._read_regular(columns)
            return replace(block, broken=self._swallowed_rows()) if self._has_long_cells(block.count) else block
        except pa.ArrowInvalid:
            return self._read_ragged(columns)

    def _read_regular(self, columns: Sequence[int]) -> Block:
        """Read with Arrow, which raises ArrowInvalid for a row that is not as long as the header."""
        names = [str(column) for column in columns]
        table = pyarrow.csv.read_csv(
            self.content,
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(self.content) + 1,
                column_names=list(map(str, range(self.rules.width))),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.rules.delimiter,
                quote_char=self.has_quotes and '"',
                newlines_in_values=self.has_quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
        texts = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return Block(len(table), dict(zip(columns, map(Cells, texts), strict=True)), len(table))

    def _has_long_cells(self, rows: int) -> bool:
        """Tell whether the piece has more lines than rows."""
        if not self.has_quotes:
            return False
        inner = np.frombuffer(self.content, np.uint8)[:-1]
        return int(np.count_nonzero(inner == ord("\n")) or np.count_nonzero(inner == ord("\r"))) >= rows

    def _swallowed_rows(self) -> dict[int, str]:
        """Return the rows that two stray quotes have joined with others, each with its reason."""
        texts = [cells.text for cells in self._read_regular(range(self.rules.width)).cells.values()]
        pattern = r"{0}[\s\S]*[\r\n]|[\r\n][\s\S]*{0}".format(rf"\x{ord(self.rules.delimiter):02x}")
        suspects = np.flatnonzero(np.any([as_numpy(pc.match_substring_regex(text, pattern)) for text in texts], axis=0))
        rows = {at: [text[at].as_py() for text in texts] for at in suspects.tolist()}
        return {at: SWALLOWED_ROWS for at, row in rows.items() if self.rules.has_swallowed_rows(row)}

    def _read_ragged(self, columns: Sequence[int]) -> Block:
        """Read row by row. A short row gets empty cells at its end, and one whose cells have shifted is broken."""
        rules, rows, broken = self.rules, list[list[str]](), {}
        width, mark = rules.width, ord(rules.delimiter)
        for row, text in _rows(self.content.to_pybytes(), rules.delimiter):
            reason = rules.why_shifted(row)
            if '"' in text and any(_is_stray(cell, mark) for cell in _quoted_cell(mark).finditer(text.encode())):
                reason = STRAY_QUOTE
            elif '"' in text and rules.has_swallowed_rows(row):
                reason = SWALLOWED_ROWS
            if reason:
                broken[len(rows)] = reason
                row[width - 1 :] = [rules.delimiter.join(row[width - 1 :])] if len(row) >= width else []
            rows.append(row + [""] * (width - len(row)))
        cells = {column: Cells(as_texts([row[column] for row in rows])) for column in columns}
        return Block(len(rows), cells, len(rows), broken=broken)
