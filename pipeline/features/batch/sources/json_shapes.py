"""Tells, for many lines at once, which are plain JSON objects with keys that were seen before. This module is trusted.

Invariants:
- The strict reader takes a line that fits, unless one of its objects has a key twice.
- Each key of a line that fits is in a record that was added, within the same keys.
- Outside its strings, a line that fits has no two spaces on end, and no other white space before its line end.
"""

import re
from dataclasses import dataclass, field
from json.encoder import encode_basestring, encode_basestring_ascii

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.lower.integer_columns import Flags
from proofmint.pipeline.features.batch.arrays import as_numpy, text_array

_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_SINGLE = rf"{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|\[\]|\{{\}}"
_MOST_COPIES = 2048  # of `_SINGLE` in a pattern, which doubles them at each depth
_LONGEST_KEY = 200
_MOST_KEY_CHARACTERS = 50_000  # in all their copies
_NO_PLAIN_BYTE = re.compile(rb"[^0-9A-Za-z_]")


@dataclass
class _SeenAt:
    """What was seen at one place in the records."""

    fields: dict[str, "_SeenAt"] = field(default_factory=dict)
    item: "_SeenAt | None" = None

    def pattern(self) -> str:
        """Return the pattern of a value at this place."""
        lists = [_listed(r"\[", self.item.pattern(), r"\]")] if self.item else []
        return f"(?:{'|'.join([_SINGLE, *lists, *([self.object_pattern()] if self.fields else [])])})"

    def object_pattern(self) -> str:
        """Return the pattern of an object with some of the keys, in any order."""
        keys: dict[str, list[str]] = {}
        for key, place in self.fields.items():
            keys.setdefault(place.pattern(), []).extend(_spellings(key))
        return _listed(r"\{", "|".join(f"(?:{'|'.join(some)}) ?: ?{value}" for value, some in keys.items()), r"\}")


class LineShape:
    """The keys of some records, and how they nest. Keys past a limit are left out, so their lines do not fit."""

    def __init__(self) -> None:
        self._top, self._copies, self._key_characters = _SeenAt(), 0, 0

    def add(self, record: dict[str, object]) -> None:
        """Let lines with the keys of this record fit."""
        self._add(self._top, record, 2)

    def pattern(self) -> str | None:
        """Return the pattern for `fitting`, or None if no line fits."""
        return rf"\A ?{self._top.object_pattern()} ?,?\r?\n?\z" if self._top.fields else None

    def _add(self, place: _SeenAt, value: object, copies: int) -> None:
        """Add what is within a value, of which the pattern would hold so many copies."""
        if self._copies + copies > _MOST_COPIES:
            return
        if isinstance(value, list):
            for item in value:
                if place.item is None:
                    place.item, self._copies = _SeenAt(), self._copies + copies
                if isinstance(item, dict | list):
                    self._add(place.item, item, 2 * copies)
        elif isinstance(value, dict):
            for key, part in value.items():
                if key not in place.fields:
                    size = copies * len(encode_basestring_ascii(key))
                    is_full = self._copies >= _MOST_COPIES or self._key_characters + size > _MOST_KEY_CHARACTERS
                    if is_full or len(key) > _LONGEST_KEY:
                        continue
                    place.fields[key] = _SeenAt()
                    self._copies, self._key_characters = self._copies + copies, self._key_characters + size
                if isinstance(part, dict | list):
                    self._add(place.fields[key], part, 2 * copies)


def lines_of(content: bytes) -> pa.Array:
    """Return the lines that `splitlines` finds, as bytes, each with its line end."""
    codes = np.frombuffer(content, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in content:
        is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
    is_end[-1:] = True
    return text_array(np.append(0, np.flatnonzero(is_end) + 1).astype(np.int32), content).view(pa.binary())


def fitting(lines: pa.Array, pattern: str | None) -> Flags:
    """Return which lines fit a shape's pattern."""
    return as_numpy(pc.match_substring_regex(lines, pattern)) if pattern else np.zeros(len(lines), bool)


def _listed(opening: str, one: str, closing: str) -> str:
    """Return the pattern of one or more things between brackets."""
    return f"{opening} ?(?:(?:{one}) ?, ?)*(?:{one}) ?{closing}"


def _spellings(key: str) -> list[str]:
    """Return the patterns of a key as it is usually written: in UTF-8, or with escapes for all that is not ASCII."""
    texts = (encode_basestring(key).encode(errors="backslashreplace"), encode_basestring_ascii(key).encode())
    return [_NO_PLAIN_BYTE.sub(lambda found: rb"\x%02x" % found[0][0], text).decode() for text in dict.fromkeys(texts)]
