"""Reads a table that is in memory, such as a pandas or Polars frame, through Arrow's stream interface.

This module is trusted. Invariants:
- Its cells are read just as those of a Parquet file with the same columns are.
- The digest covers the headers and all that is read of each cell, and not how the table is cut into chunks.
"""

import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from proofmint.claims.core.source import quoted
from proofmint.pipeline.features.batch.arrays import as_arrow, bytes_of
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.parquet import ArrowPart, inner_keys_of
from proofmint.pipeline.features.batch.sources.table import FIRST_ROWS, PART_ROWS, Part, RowSet
from proofmint.pipeline.support.paths import ArrowStream

FRAME_FORMAT = "arrow"
_FAULTS = (pa.ArrowException, ValueError, TypeError, OverflowError, OSError)


class FrameTable:
    """A table in memory. It is both the source of a run and the table in it."""

    first_row = 0  # Rows are numbered as `iloc` and Polars' `row` take them.

    def __init__(self, frame: ArrowStream) -> None:
        """Take in all rows, with no copy where Arrow can. Raises Unreadable."""
        try:
            table = _with_pandas_columns(pa.RecordBatchReader.from_stream(frame).read_all())
            table.validate(full=True)
            columns = [
                column.cast(_plain(column.type, False)).cast(_plain(column.type, True)) for column in table.columns
            ]
        except _FAULTS as error:
            fix = "give each column a name of its own and values of one type, as `astype('string')` does in pandas"
            cause = "; ".join(map(str, error.args))[:300]
            raise Unreadable("syntax", f"this table cannot be read as Arrow ({cause}); {fix}") from None
        if isinstance(frame, pa.RecordBatchReader) and not len(table):
            raise Unreadable("io", "this stream gives no rows, and can be read only once; pass its `read_all()`")
        self._ranked = [
            name for name, one in zip(table.column_names, table.columns, strict=True) if _has_own_order(one)
        ]
        self.frame = pa.Table.from_arrays(columns, table.column_names)
        self.headers: list[str] = self.frame.schema.names
        self.inner_keys, self.size, self.how = (
            inner_keys_of(self.frame.schema),
            len(self.frame),
            {"format": FRAME_FORMAT},
        )
        self.passed_rows, self.passed_sheets = dict[str, RowSet](), dict[str, str]()

    @staticmethod
    def saved_in(path: str) -> "FrameTable":
        """Return the frame that was saved as this Parquet file. Raises Unreadable."""
        try:
            with Path(path).open("rb") as file:
                return FrameTable(pyarrow.parquet.ParquetFile(file).read())
        except _FAULTS:
            fix = "give the frame itself, or the Parquet file that it was saved as"
            raise Unreadable("syntax", f"this certificate is of a table in memory; {fix}") from None

    def require_plain_order(self, headers: Collection[str]) -> None:
        """Raise Unreadable if one of these columns, which put rows in sequence, ranks its values in its own way."""
        if ranked := [name for name in self._ranked if header_key(name) in map(header_key, headers)]:
            fix = "give `order` a column of its codes, or make it text to go by the values"
            raise Unreadable("schema", f"{quoted(ranked[0])} has categories in an order of their own; {fix}")

    def opening(self, size: int) -> bytes:
        """Return no bytes, as it is no file."""
        return b""

    def table(self, keys: Collection[str], reading: Reading) -> "FrameTable":
        return self

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts."""
        size = FIRST_ROWS if small_first else PART_ROWS * 2
        for start in range(0, self.size, size):
            # This copies, so that a part that is sent to a cluster does not take the whole table along.
            columns = [pa.concat_arrays(column.chunks) for column in self.frame.slice(start, size).columns]
            yield ArrowPart(pa.RecordBatch.from_arrays(columns, self.headers), False)

    def digest(self) -> str:
        """Return the SHA-256 of the table's content."""
        digest = hashlib.sha256(json.dumps(["proofmint frame", 1, self.headers, self.size]).encode())
        for part in self.parts():
            for _, cells in sorted(part.read(range(len(self.headers))).cells.items()):
                ends, content = bytes_of(cells.text)
                digest.update(json.dumps([cells.noise is not None, sorted(cells.faults)]).encode())
                for array in (np.broadcast_to(cells.typed, part.size), ends.astype("<i4"), content):
                    digest.update(array.tobytes())
        return f"sha256:{digest.hexdigest()}"

    def check_unchanged(self) -> None:
        """Do nothing. A certificate takes the digest again, which shows a write by another thread."""


def _has_own_order(column: pa.ChunkedArray) -> bool:
    """Return whether a column is of ordered categories, which do not ascend as values."""
    if not (pa.types.is_dictionary(column.type) and column.type.ordered):
        return False
    return any(
        (names := [one for one in chunk.dictionary.to_pylist() if one is not None]) != sorted(names)
        for chunk in column.chunks
    )


def _plain(kind: pa.DataType, decodes: bool) -> pa.DataType:
    """Return the type that holds the same values with no view, which Arrow cannot decode, and then no dictionary."""
    if pa.types.is_dictionary(kind):
        values = _plain(kind.value_type, decodes)
        return values if decodes else pa.dictionary(kind.index_type, values)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_timestamp(kind) and kind.unit == "s":  # Parquet has no such unit, and the digest must survive it.
        return pa.timestamp("ms", kind.tz)
    if pa.types.is_struct(kind):
        return pa.struct([(one.name, _plain(one.type, decodes)) for one in kind])
    is_list = pa.types.is_nested(kind) and hasattr(kind, "value_type")
    return pa.large_list(_plain(kind.value_type, decodes)) if is_list else kind


def _with_pandas_columns(table: pa.Table) -> pa.Table:
    """Return a table from pandas with a named index as its first columns, no unnamed one, and periods as text."""
    described: dict[str, Any] = table.schema.pandas_metadata or {}
    stored = {one["field_name"]: one["name"] for one in described.get("columns", ())}
    index, levels = [], described.get("index_columns", ())
    for level in levels:
        if isinstance(level, dict):  # A range is only described.
            values = np.arange(level["start"], level["stop"], level["step"])
            index += [(level["name"], as_arrow(values))] if len(values) == len(table) else []
        elif level in table.column_names:
            index.append((stored[level], table.column(level)))
    others = [(name, one) for name, one in zip(table.column_names, table.columns, strict=True) if name not in levels]
    columns = [(str(name), one) for name, one in index if name is not None and str(name) not in dict(others)] + others
    return pa.Table.from_arrays([_period_as_text(one) for _, one in columns], [name for name, _ in columns])


def _period_as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Return a month as `2026-03`, where Arrow holds a count of months."""
    is_period = getattr(column.type, "extension_name", None) == "pandas.period"
    return pa.array(column.to_pandas().astype("string"), pa.large_string()) if is_period else column
