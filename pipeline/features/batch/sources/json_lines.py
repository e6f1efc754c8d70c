"""Reads JSON Lines, with one object for each row, and JSON arrays of objects. This module is trusted.

Invariants:
- The columns are the keys of all rows, and a number keeps its digits.
- A line that is neither blank nor an object with keys is a broken row, and is never dropped.
- A line is cut into columns as it stands only if it fits the shape. The strict reader refuses or rewrites any other.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.pipeline.features.batch.arrays import as_arrow, as_texts, bytes_of
from proofmint.pipeline.features.batch.legacy_text import check_guessed_headers
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.inner_keys import keys_inside
from proofmint.pipeline.features.batch.sources.json_columns import JsonColumns
from proofmint.pipeline.features.batch.sources.json_shapes import LineShape, fitting, lines_of
from proofmint.pipeline.features.batch.sources.json_text import read_json, write_json
from proofmint.pipeline.features.batch.sources.table import (
    FIRST_ROWS,
    MOST_COLUMNS,
    PART_ROWS,
    Block,
    InnerKey,
    Part,
    RowSet,
    no_header,
)
from proofmint.pipeline.features.batch.sources.text import Text, last_line_end

_LARGEST_ARRAY_BYTES = 256 * 2**20
_MOST_INNER_KEYS = 2000
_FIRST_RECORDS = 16  # So many are read before the shape is tried on the rest.
_OR_ENCODING = ". The file is not UTF-8, so it may need --encoding"


class JsonLines:
    """A table of JSON objects. The keys are gathered first, as any row may bring a new one that has to be checked."""

    first_row = 1

    def __init__(self, text: Text, names: Collection[str], reading: Reading, *, is_array: bool) -> None:
        """Read the file once for its keys. `names` are the rule's. An array is kept in memory. Raises Unreadable."""
        self._text, self._items = text, _items_of(text) if is_array else None
        self.size = text.size if self._items is None else len(self._items)
        self.how = {"format": "json" if is_array else "jsonl"}
        self.passed_rows, self.passed_sheets = dict[str, RowSet](), dict[str, str]()
        keys, inner, shape = dict[str, object](), dict[InnerKey, None](), LineShape()
        for lines, _ in self._pieces():
            for record in _new_records(lines_of(lines), shape):
                keys |= record
                _add_inner_keys(inner, record, names)
            if len(keys) > MOST_COLUMNS:
                raise Unreadable("limit", f"a table may have at most {MOST_COLUMNS:,} columns")
        if not keys:
            first = text.raw(text.start, text.size if text.size < 2**20 else 2**20).strip()
            message = "no line holds a whole JSON object; write each row on one line, or put the rows in [ ]"
            message += _OR_ENCODING * text.is_guessed
            raise Unreadable("syntax", message) if first.strip(b"[]{} \r\n") else no_header()
        self.headers, self.inner_keys, self._pattern = list(keys), list(inner), shape.pattern()
        if text.is_guessed:
            check_guessed_headers(self.headers, names, reading)

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        for lines, size in self._pieces(small_first):
            yield _Lines(lines, size, self.headers, self._pattern, self._text.is_guessed)
        self.how["encoding"] = self._text.encoding or "utf-8"

    def _pieces(self, small_first: bool = False) -> Iterator[tuple[bytes, int]]:
        """Yield whole lines in UTF-8, each piece with its share of `size`."""
        if self._items is None:
            pieces = self._text.pieces(self._text.start, _last_end, small_first)
            yield from ((bytes(content), size) for content, size in pieces)
            return
        rows = FIRST_ROWS if small_first else PART_ROWS
        for first in range(0, len(self._items), rows):
            items = self._items[first : first + rows]
            yield "\n".join(map(write_json, items)).encode(errors="replace"), len(items)


def _new_records(lines: pa.Array, shape: LineShape) -> Iterator[dict[str, object]]:
    """Yield in order the records that may have a new key, and add them to the shape."""
    pattern, count = None, _FIRST_RECORDS
    while len(lines):
        if pattern != (pattern := shape.pattern()):
            lines = lines.filter(as_arrow(~fitting(lines, pattern)))
        for line in lines[:count].to_pylist():
            if isinstance(record := _record(line), dict):
                shape.add(record)
                yield record
        lines, count = lines[count:], 16 * count


def _add_inner_keys(inner: dict[InnerKey, None], record: dict[str, object], names: Collection[str]) -> None:
    """Add the keys within a record's values. Past a limit, they are data such as ids, and only `names` are added."""
    for outer, value in record.items():
        for key in keys_inside(outer, value) if isinstance(value, dict | list) else ():
            if key not in inner and (
                len(inner) < _MOST_INNER_KEYS or (len(inner) < MOST_COLUMNS and header_key(key[-1]) in names)
            ):
                inner[key] = None


def _last_end(content: bytes, is_last: bool) -> int:
    """Return where the last whole line ends, or 0."""
    return len(content) if is_last else last_line_end(content)


def _items_of(text: Text) -> list[object]:
    """Return the items of a file that is one array. Raises Unreadable."""
    if text.size > _LARGEST_ARRAY_BYTES:
        raise Unreadable("limit", f"a JSON array may have at most {_LARGEST_ARRAY_BYTES // 2**20} MiB; use JSON Lines")
    try:
        items = read_json(text.utf8(text.raw(text.start, text.size)).decode())
    except ValueError as error:
        raise Unreadable(
            "syntax", f"this is not JSON: {error}{_OR_ENCODING * text.is_guessed}", getattr(error, "lineno", 1)
        ) from None
    assert isinstance(items, list)
    return items


def _record(line: bytes) -> dict[str, object] | str:
    """Return the object on a line, which is empty for a blank line, or else the reason why it has none."""
    text = line.decode().strip().lstrip("\ufeff\x1e").removesuffix(",")  # Joined files and cut arrays have these.
    try:
        content = read_json(text) if text else {}
    except ValueError as error:
        return f"the line is not JSON: {getattr(error, 'msg', error)}"
    return content if isinstance(content, dict) and (content or not text) else "the line is not a JSON object with keys"


@dataclass(frozen=True)
class _Lines:
    """Some whole lines of a file, in UTF-8."""

    content: bytes
    size: int
    headers: list[str]
    pattern: str | None  # of the lines that need no strict reader
    is_encoding_guessed: bool

    def read(self, columns: Sequence[int]) -> Block:
        """Return these columns. A missing key gives an empty cell."""
        lines = lines_of(self.content)
        is_odd = ~fitting(lines, self.pattern)
        while True:
            found = {at: _record(lines[at].as_py()) for at in np.flatnonzero(is_odd).tolist()}
            plain = lines
            if found:
                written = [write_json(one) if isinstance(one, dict) else "{}" for one in found.values()]
                escaped = as_texts(one.encode(errors="backslashreplace").decode() for one in written)
                plain = pc.replace_with_mask(lines, as_arrow(is_odd), escaped.view(pa.binary()))
            ends, content = bytes_of(plain)
            objects = JsonColumns(content.tobytes() if found else self.content, len(lines))
            if not len(repeats := objects.places_of_repeats()):
                break
            is_odd[np.searchsorted(ends, repeats, "right") - 1] = True  # The strict reader refuses these.
        is_record = np.ones(len(lines), bool)
        is_record[[at for at, one in found.items() if not one]] = False
        return Block(
            len(lines),
            {column: objects.column(self.headers[column]) for column in columns},
            len(lines),
            broken={at: reason for at, reason in found.items() if isinstance(reason, str)},
            records=is_record,
            is_encoding_guessed=self.is_encoding_guessed,
        )
