"""Reads Parquet files. This module is trusted.

Invariants:
- Every row counts, even if all its cells are null. A null is an empty cell, and never zero.
- Integers and decimals keep all their digits, and a narrow float that may have lost some is a faulty cell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from numpy.typing import NDArray

from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, as_texts, bytes_of, one_text
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.floats import (
    float_text,
    noise_bounds,
    short_decimal,
    why_inexact,
    without_exponent,
)
from proofmint.pipeline.features.batch.sources.json_text import as_cell
from proofmint.pipeline.features.batch.sources.nested import ListCells, RecordCells, offsets_of
from proofmint.pipeline.features.batch.sources.table import FIRST_ROWS, PART_ROWS, Block, Cells, InnerKey, Part, RowSet

_TIME_UNITS = {"s": "second", "ms": "millisecond", "us": "microsecond", "ns": "nanosecond"}
_FLOATS: dict[int, type[np.floating[Any]]] = {16: np.float16, 32: np.float32, 64: np.float64}


class Parquet:
    """A Parquet file, as a table."""

    first_row = 1

    def __init__(self, file: BinaryIO, reading: Reading) -> None:
        """Read the file's schema. Raises Unreadable."""
        try:
            self._file = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            self.headers: list[str] = self._file.schema_arrow.names
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise _damaged(error) from None
        self.inner_keys = inner_keys_of(self._file.schema_arrow)
        self._is_earlier = isinstance(reading, EarlierReading)
        self.size: int = self._file.metadata.num_rows
        self.how = {"format": "parquet"}
        self.passed_rows, self.passed_sheets = dict[str, RowSet](), dict[str, str]()

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        try:
            for batch in self._file.iter_batches(FIRST_ROWS if small_first else PART_ROWS * 2, use_threads=False):
                batch.validate(full=True)  # Text that is not UTF-8 would fail later, far from its cause.
                yield ArrowPart(batch, self._is_earlier)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from None


def inner_keys_of(schema: pa.Schema) -> list[InnerKey]:
    """Return the fields of all structs, also of those in lists."""
    keys, waiting = list[InnerKey](), [((one.name,), one.type) for one in schema]
    for path, kind in waiting:
        if pa.types.is_struct(kind):
            fields: list[Any] = [((*path, one.name), one.type) for one in kind]
            keys += [key for key, _ in fields]
            waiting += fields
        elif pa.types.is_nested(kind) and hasattr(kind, "value_type"):
            waiting.append((path, kind.value_type))
    return keys


def _damaged(error: Exception) -> Unreadable:
    """Return the error for a file that Arrow cannot read."""
    return Unreadable("syntax", f"this Parquet file cannot be read ({str(error)[:150]}); write it again")


@dataclass(frozen=True)
class ArrowPart:
    """Some rows as Arrow holds them."""

    batch: pa.RecordBatch
    is_earlier: bool

    @property
    def size(self) -> int:
        """Return the number of rows."""
        return len(self.batch)

    def read(self, columns: Sequence[int]) -> Block:
        """Return these columns as text, with lists and structs as flat columns of it."""
        doubles = {at: _floats(one) for at, one in enumerate(self.batch.columns) if pa.types.is_float64(one.type)}
        noise = noise_bounds(doubles) if doubles.keys() & columns else {}
        block = Block(self.size, {}, self.size, records=True)
        for column in columns:
            if pa.types.is_nested((values := self.batch.column(column)).type):
                nested = _Nested(self.is_earlier)
                cells = replace(nested.read(values, np.arange(self.size)), faults=nested.faults)
                block.tidied[column] = nested.tidied
            else:
                cells = _cells(values)
            block.cells[column] = replace(
                cells, noise=noise.get(column), faults={} if self.is_earlier else cells.faults
            )
        return block


def _floats(values: pa.Array) -> NDArray[Any]:
    """Return the floats of a column, with 0 for a null."""
    stored = np.frombuffer(values.buffers()[1] or b"", _FLOATS[values.type.bit_width], values.offset + len(values))
    return np.where(as_numpy(values.is_valid()), stored[values.offset :], 0)


def _cells(values: pa.Array) -> Cells:
    """Return a column of plain values as text."""
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if pa.types.is_floating(kind):
        return _float_cells(values)
    if pa.types.is_duration(kind):
        counts = values.cast(pa.int64()).cast(pa.string())
        text = pc.binary_join_element_wise(counts, one_text(_TIME_UNITS[kind.unit]), one_text(" "))
    else:
        try:
            text = values.cast(pa.string())
        except pa.ArrowException:
            text = as_texts(_one_text(values[at : at + 1]) for at in range(len(values)))
    return Cells(pc.coalesce(text, one_text("")), bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind)))


def _one_text(one: pa.Array) -> str:
    """Return the text of one value from a column that Arrow cannot write whole."""
    try:
        return as_cell(one.cast(pa.string())[0].as_py())
    except pa.ArrowException:
        if pa.types.is_timestamp(one.type):  # It is too far away, or in a time zone that is not known here.
            return f"{one[0].value} {_TIME_UNITS[one.type.unit]}s after 1970" if one[0].is_valid else ""
    content = one[0].as_py()
    return content.hex() if isinstance(content, bytes) else "" if content is None else str(content)


def _float_cells(values: pa.Array) -> Cells:
    """Return a column of floats as their shortest decimals."""
    width = _FLOATS[values.type.bit_width]
    if width is np.float16:  # Arrow would write the digits of the float32 that it widens to.
        shortest = zip(map(str, _floats(values)), as_numpy(values.is_valid()), strict=True)
        text = as_texts(written.removesuffix(".0") if is_valid else "" for written, is_valid in shortest)
    else:
        text = pc.coalesce(values.cast(pa.string()), one_text(""))
    if (has_exponent := pc.match_substring(text, "e")).true_count:
        plain = as_texts(map(without_exponent, text.filter(has_exponent).to_pylist()))
        text = pc.replace_with_mask(text, has_exponent, plain)
    # These would else pass for texts, and for keys.
    stored = _floats(values)
    faults = {row: f"`{text[row].as_py()}` is not a number" for row in np.flatnonzero(~np.isfinite(stored)).tolist()}
    if width is np.float64:
        huge = np.flatnonzero(np.isfinite(stored) & (np.abs(stored) >= 2**53)).tolist()
        return Cells(text, True, faults | {row: why for row in huge if (why := why_inexact(text[row].as_py(), width))})
    # Fewer digits than these are exact, in any place.
    is_long = as_numpy(pc.match_substring_regex(text, r"[0-9.]{8}|^-?[0-9]{6}" if width is np.float32 else "[0-9]"))
    suspects = zip(np.flatnonzero(is_long).tolist(), text.filter(as_arrow(is_long)).to_pylist(), strict=True)
    inexact = {row: reason for row, written in suspects if (reason := why_inexact(written, width))}
    return Cells(text, True, inexact | faults)


@dataclass
class _Nested:
    """Reads a column of lists and structs."""

    is_earlier: bool
    faults: dict[int, str] = field(default_factory=dict)
    tidied: int = 0

    def read(self, values: pa.Array, rows: NDArray[np.intp]) -> Cells:
        """Return the values as cells. `rows` holds the row of the table that each belongs to."""
        kind, present = values.type, as_numpy(values.is_valid()) if values.null_count else None
        if pa.types.is_map(kind):
            values = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        if pa.types.is_struct(kind):
            fields = {of.name: self.read(part, rows) for of, part in zip(kind, values.flatten(), strict=True)}
            return RecordCells(fields=fields, present=present)
        if not pa.types.is_nested(kind):
            return self._leaves(values, rows)
        lengths = as_numpy(pc.list_value_length(values))
        lengths = lengths if present is None else np.where(present, lengths, 0)
        items = self.read(pc.list_flatten(values), np.repeat(rows, lengths))
        return ListCells(items=items, offsets=offsets_of(lengths), present=present)

    def _leaves(self, values: pa.Array, rows: NDArray[np.intp]) -> Cells:
        """Return plain values as text, and record their faults under their `rows`."""
        cells = _cells(values)
        self.faults |= {int(rows[at]): reason for at, reason in cells.faults.items()}
        text = cells.text
        if pa.types.is_float64(values.type) and (is_long := np.diff(bytes_of(text)[0]) > 15).any():
            long = zip(text.filter(as_arrow(is_long)).to_pylist(), rows[is_long].tolist(), strict=True)
            text = pc.replace_with_mask(text, as_arrow(is_long), as_texts(self._tidy(*one) for one in long))
        return Cells(text, cells.typed or pa.types.is_boolean(values.type))

    def _tidy(self, text: str, row: int) -> str:
        """Return a long double without its binary noise."""
        short = None if self.is_earlier else short_decimal(Decimal(text), 0, None)
        tidy = float_text(text) if short is None else format(short, "f")
        self.tidied += Decimal(tidy) != Decimal(text)
        self.faults |= {row: reason} if (reason := why_inexact(text, np.float64)) else {}
        return tidy
