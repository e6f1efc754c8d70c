"""Gives the keys inside a column of JSON objects or Parquet structs columns of their own, such as `result.net`.

This module is trusted. Invariant: an inner column holds what its outer cell holds under that key, with its faults.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from proofmint.claims.core.strict_json import Numeral
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.sources.json_text import as_cell, read_json
from proofmint.pipeline.features.batch.sources.nested import RecordCells
from proofmint.pipeline.features.batch.sources.table import Block, Cells, InnerKey, Part, SourceTable


def keys_inside(outer: str, content: object) -> Iterator[InnerKey]:
    """Yield each key within the JSON value of the column `outer`, also those of objects in lists."""
    waiting: list[tuple[InnerKey, object]] = [((outer,), content)]
    for path, value in waiting:
        if isinstance(value, list):
            waiting += [(path, item) for item in value if isinstance(item, dict | list)]
        elif isinstance(value, dict):
            for key, part in value.items():
                yield (*path, key)
                if isinstance(part, dict | list):
                    waiting.append(((*path, key), part))


class WithInnerColumns:
    """A table with a further column for each inner key that a flag names."""

    def __init__(self, table: SourceTable, named: Collection[InnerKey]) -> None:
        self._table = table
        self._added = {len(table.headers) + at: (table.headers.index(key[0]), key[1:]) for at, key in enumerate(named)}
        self.headers = [*table.headers, *map(".".join, named)]
        # A named key speaks for those within it, and for the objects that lead to it.
        self.inner_keys = [
            key for key in table.inner_keys if not any(key[: len(one)] == one[: len(key)] for one in named)
        ]
        self.first_row, self.size, self.how = table.first_row, table.size, table.how
        self.passed_rows, self.passed_sheets = table.passed_rows, table.passed_sheets

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        return (_PartWithInner(part, self._added) for part in self._table.parts(small_first=small_first))


def with_inner_columns(table: SourceTable, headers: Collection[str]) -> SourceTable:
    """Return the table with a column for each of `headers` that is no column but an inner key."""
    wanted = {*map(header_key, headers)} - {*map(header_key, table.headers)}
    named = [key for key in table.inner_keys if header_key(".".join(key)) in wanted] if wanted else []
    return WithInnerColumns(table, named) if named else table


@dataclass(frozen=True)
class _PartWithInner:
    part: Part
    added: dict[int, tuple[int, InnerKey]]  # By an inner column's place, the outer column and the keys within it.

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""
        block = self.part.read(sorted({self.added[at][0] if at in self.added else at for at in columns}))
        cells = dict(block.cells)
        for at in self.added.keys() & columns:
            outer, path = self.added[at]
            cells[at] = replace(_cells_inside(block.cells[outer], path), faults=block.cells[outer].faults)
        return replace(block, cells=cells)


def _cells_inside(outer: Cells, path: InnerKey) -> Cells:
    """Return the cells of the values under these keys."""
    inner: Cells | None = outer
    for key in path:
        inner = inner.fields.get(key) if isinstance(inner, RecordCells) else None
    if inner is not None and type(inner) is Cells and not isinstance(inner.typed, bool):  # It was cut out of JSON.
        return inner
    values = [_inside(text, path) for text in outer.text.to_pylist()]
    return Cells(as_texts(map(as_cell, values)), np.array([type(value) is Numeral for value in values], bool))


def _inside(cell: str, path: InnerKey) -> object:
    """Return the value under these keys, or None. Within a list, it is the list of the items' values."""
    value: object = None
    with suppress(ValueError):
        value = read_json(cell)
    for key in path:
        if isinstance(value, list):
            value = [item.get(key) if isinstance(item, dict) else None for item in value]
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value
