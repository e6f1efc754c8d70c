"""Cuts many JSON objects into columns at once, by the places of their brackets, colons and commas.

This module is trusted. Invariants:
- It is given only valid JSON: objects end to end, with at most one space on each side of a key or a value.
- A cell's text is what `as_cell` gives for the value that the strict reader finds, unless a key is there twice.
- A number is cut out as text, and is never converted.
"""

from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, as_texts, text_array
from proofmint.pipeline.features.batch.sources.json_text import as_cell, read_json
from proofmint.pipeline.features.batch.sources.nested import ListCells, RecordCells, offsets_of, stretches
from proofmint.pipeline.features.batch.sources.table import Cells

_QUOTE, _COMMA, _COLON, _SPACE, _LIST, _OBJECT, _NULL, _TRUE, _FALSE = b'",: [{ntf'
_MOST_DEPTH = 2  # Only lists of records are checked as flat columns, so anything deeper stays text.
_MOST_FIELDS = 256


class JsonColumns:
    """Some objects, one for each row. A group is an object or a list, and the rows are the first groups."""

    def __init__(self, content: bytes, count: int) -> None:
        self._content, self._codes, self._count = content, np.frombuffer(content, np.uint8), count
        self._backslashes = np.flatnonzero(self._codes == ord("\\"))
        may_escape_quotes = (self._codes[self._backslashes + 1] == _QUOTE).any()
        unescaped = content.replace(b"\\\\", b"__").replace(b'\\"', b"__") if may_escape_quotes else content
        self._marks, signs = _marks_by_group(np.frombuffer(unescaped, np.uint8))
        self._firsts = np.append(np.flatnonzero(signs | 32 == _OBJECT), len(signs))  # Each group's marks begin here.
        self._colons = np.flatnonzero(signs == _COLON)  # There is one for each member of an object.
        self._sizes = np.where(signs[self._firsts[:-1]] == _OBJECT, (np.diff(self._firsts) - 1) // 2, 0)
        self._members, self._owners = offsets_of(self._sizes), np.repeat(np.arange(len(self._sizes)), self._sizes)
        keys = pc.dictionary_encode(self._cut(self._marks[self._colons - 1] + 1, self._marks[self._colons]))
        self._numbers: dict[str, int] = {}
        numbers = [
            self._numbers.setdefault(as_cell(read_json(key)), len(self._numbers)) for key in keys.dictionary.to_pylist()
        ]
        self._keys = np.array(numbers, np.int32).take(as_numpy(keys.indices))

    def places_of_repeats(self) -> Rows:
        """Return the place in the text of each object that has a key twice."""
        width = max(1, len(self._numbers))
        if not (np.diff(pairs := self._owners * width + self._keys) <= 0).any():
            return np.zeros(0, np.intp)
        pairs.sort()
        places: Rows = self._marks[self._firsts[pairs[1:][pairs[1:] == pairs[:-1]] // width]]
        return places

    def column(self, key: str) -> Cells:
        """Return each row's value for a key. A missing key gives an empty cell."""
        starts, ends = self._values_of(key)
        nested = self._nested(starts, kinds := self._kinds(starts, ends), 1)
        return self._texts(starts, ends, kinds) if nested is None else nested

    def nested_column(self, key: str) -> ListCells | RecordCells | None:
        """Do as `column`, but return None unless the values make flat columns."""
        starts, ends = self._values_of(key)
        return self._nested(starts, self._kinds(starts, ends), 1)

    def _values_of(self, key: str) -> tuple[Rows, Rows]:
        """Return where each row's value for a key starts and ends."""
        members = np.flatnonzero(self._keys[: self._members[self._count]] == self._numbers.get(key, -1))
        starts, ends = self._values(self._colons[members])
        if len(members) < self._count:
            starts, ends = _among(starts, ends, self._owners[members], self._marks[self._firsts[: self._count]])
        return starts, ends

    def _values(self, marks: Rows) -> tuple[Rows, Rows]:
        """Return where the values after these marks start and end."""
        starts, ends = self._marks[marks] + 1, self._marks[marks + 1]
        return starts + (self._codes[starts] == _SPACE), ends - (self._codes[ends - 1] == _SPACE)

    def _kinds(self, starts: Rows, ends: Rows) -> NDArray[np.uint8]:
        """Return each value's first byte, which for a missing value is that of null."""
        kinds = self._codes[starts]
        kinds[starts == ends] = _NULL
        return kinds

    def _cut(self, starts: Rows, ends: Rows) -> pa.Array:
        """Return these stretches of the text, which do not overlap and are in order."""
        if (starts[1:] < ends[:-1]).any():  # The keys come depth by depth.
            breaks = np.flatnonzero(starts[1:] < ends[:-1]) + 1
            return pa.concat_arrays(list(map(self._cut, np.split(starts, breaks), np.split(ends, breaks))))
        bounds = np.zeros(2 * len(starts) + 1, np.int32)
        bounds[1::2], bounds[2::2] = starts, ends
        return text_array(bounds, self._content).take(as_arrow(np.arange(1, len(bounds), 2)))

    def _texts(self, starts: Rows, ends: Rows, kinds: NDArray[np.uint8]) -> Cells:
        """Return the values as text. The strict reader gives that of lists, objects, and strings with escapes."""
        is_string, is_hard = kinds == _QUOTE, kinds | 32 == _OBJECT
        text = self._cut(starts + is_string, np.where(kinds == _NULL, starts, ends - is_string))
        if len(self._backslashes) and is_string.any():
            is_hard |= np.searchsorted(self._backslashes, starts) < np.searchsorted(self._backslashes, ends)
        if is_hard.any():
            written = pc.dictionary_encode(self._cut(starts[is_hard], ends[is_hard]))
            values = cast(list[object], read_json(f"[{','.join(written.dictionary.to_pylist())}]"))
            read = as_texts(map(as_cell, values))
            sources = np.arange(len(text))
            sources[is_hard] = len(text) + as_numpy(written.indices)
            text = pa.concat_arrays([text, read]).take(as_arrow(sources))
        return Cells(text, (kinds <= ord("9")) & ~is_string)

    def _nested(self, starts: Rows, kinds: NDArray[np.uint8], depth: int) -> ListCells | RecordCells | None:
        """Return lists or records as flat columns, or None if those would not hold just what the text does."""
        present = kinds != _NULL
        kind = kinds[present.argmax()] if len(kinds) else _NULL
        if kind not in (_LIST, _OBJECT) or depth > _MOST_DEPTH or (kinds[present] != kind).any():
            return None
        order, openings = self._openings
        groups = order[np.searchsorted(openings, starts[present])]
        return self._lists(groups, present, depth) if kind == _LIST else self._records(groups, starts, present, depth)

    @cached_property
    def _openings(self) -> tuple[Rows, Rows]:
        """Return the groups in the order of the text, and where each begins."""
        order = np.argsort(places := self._marks[self._firsts[:-1]], kind="stable")
        return order, places[order]

    def _lists(self, groups: Rows, present: Flags, depth: int) -> ListCells | None:
        """Do as `_nested` for the lists that are these groups."""
        firsts, counts = self._firsts[groups], np.zeros(len(present), np.intp)
        is_filled = self._marks[firsts + 1] > self._marks[firsts] + 1
        counts[present] = (self._firsts[groups + 1] - firsts - 1) * is_filled
        items = self._inner(*self._values(stretches(firsts, counts[present])[1]), depth)
        if items is None:
            return None
        return ListCells(items=items, offsets=offsets_of(counts), present=None if present.all() else present)

    def _records(self, groups: Rows, places: Rows, present: Flags, depth: int) -> RecordCells | None:
        """Do as `_nested` for the objects that are these groups. All must have the same keys in the same order."""
        size, firsts, names, fields = self._sizes[groups[0]], self._members[groups], list(self._numbers), {}
        if not 0 < size <= _MOST_FIELDS or (self._sizes[groups] != size).any():
            return None
        for at in range(size):
            keys, (starts, ends) = self._keys[firsts + at], self._values(self._colons[firsts + at])
            if len(groups) < len(present):
                starts, ends = _among(starts, ends, np.flatnonzero(present), places)
            if (keys != keys[0]).any() or (cells := self._inner(starts, ends, depth)) is None:
                return None
            fields[names[keys[0]]] = cells
        return RecordCells(fields=fields, present=None if present.all() else present)

    def _inner(self, starts: Rows, ends: Rows, depth: int) -> Cells | None:
        """Return the items of lists or one field of records, or None if their cells would lose something."""
        if ((kinds := self._kinds(starts, ends)) | 32 == _OBJECT).any():
            return self._nested(starts, kinds, depth + 1)
        is_string, has_truths = kinds == _QUOTE, ((kinds == _TRUE) | (kinds == _FALSE)).any()
        if (is_string & (ends - starts == 2)).any() or (has_truths and is_string.any()):
            return None  # A cell cannot tell "" from null, or "true" from true.
        cells = self._texts(starts, ends, kinds)
        return replace(cells, typed=True) if has_truths else cells


def _marks_by_group(codes: NDArray[np.uint8]) -> tuple[Rows, NDArray[np.uint8]]:
    """Return the place and the byte of each bracket, colon and comma outside strings, in text with no escaped quote.

    They come depth by depth, so those of one group are together.
    """
    curly = codes | 32  # This makes square brackets curly.
    is_mark = (curly == _OBJECT) | (curly == ord("}")) | (codes == _COMMA) | (codes == _COLON)
    marks = np.flatnonzero(is_mark & ~_in_strings(codes == _QUOTE))
    signs = codes[marks]
    opens, closes = signs | 32 == _OBJECT, signs | 32 == ord("}")
    depths = (
        np.cumsum(opens.view(np.uint8) - closes.view(np.uint8), dtype=np.uint8) + closes
    )  # JSON_DEPTH is below 256.
    if depths.min() == depths.max():
        return marks, signs
    order = np.argsort(depths, kind="stable")[np.count_nonzero(depths == 0) :]  # A comma may follow a row.
    return marks[order], signs[order]


def _in_strings(is_quote: Flags) -> Flags:
    """Return whether an odd number of quotes stands at or before each place. It counts 64 places at a time."""
    packed = np.packbits(is_quote, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return np.unpackbits(words.view(np.uint8), count=len(is_quote), bitorder="little").view(bool)


def _among(starts: Rows, ends: Rows, rows: Rows, places: Rows) -> tuple[Rows, Rows]:
    """Return the stretches of all rows, given those of `rows`. Any other row has an empty one, at its place."""
    all_starts, all_ends = places.copy(), places.copy()
    all_starts[rows], all_ends[rows] = starts, ends
    return all_starts, all_ends
