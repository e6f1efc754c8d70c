"""Holds the cells of lists and records as flat columns, so that no JSON is written or read for them.

This module is trusted. Invariant: `text` is the JSON of just what the flat columns hold.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.pipeline.features.batch.arrays import as_texts, text_array
from proofmint.pipeline.features.batch.sources.json_text import as_cell, marked_texts
from proofmint.pipeline.features.batch.sources.table import Cells, notes_of


@dataclass(frozen=True, kw_only=True)
class NestedCells(Cells):
    """Cells whose text is made only when it is asked for."""

    text: pa.Array = field(init=False, repr=False, compare=False)
    present: Flags | None = None  # It is None if no cell is empty.

    def __getattr__(self, name: str) -> Any:
        if name != "text":
            raise AttributeError(name)
        object.__setattr__(self, name, as_texts(map(as_cell, _contents(self))))
        return self.text

    @property
    def stand_in(self) -> pa.Array:
        """Return a bracket for each cell that is not empty."""
        ends = offsets_of(np.ones(len(self), bool) if self.present is None else self.present)
        return text_array(ends.astype(np.int32), b"[" * int(ends[-1]))

    def _notes_of(self, rows: Rows) -> dict[str, Any]:
        """Return `faults` and `present` for these rows."""
        return {"faults": notes_of(self.faults, rows), "present": None if self.present is None else self.present[rows]}


@dataclass(frozen=True, kw_only=True)
class ListCells(NestedCells):
    """A list in each cell. The items of row `r` are those from `offsets[r]` up to `offsets[r + 1]`."""

    items: Cells
    offsets: Rows  # They begin with 0. An empty cell has no items.

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def only(self, rows: Rows) -> "ListCells":
        """Return the cells of these rows, numbered again from 0."""
        offsets, places = stretches(self.offsets[rows], self.offsets[rows + 1] - self.offsets[rows])
        origin = self.origin and self.origin.only(places)
        return ListCells(items=self.items.only(places), offsets=offsets, origin=origin, **self._notes_of(rows))


@dataclass(frozen=True, kw_only=True)
class RecordCells(NestedCells):
    """A record in each cell. Each field has a cell for each row, which is empty where the record's is."""

    fields: Mapping[str, Cells]  # There is at least one.

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))

    def only(self, rows: Rows) -> "RecordCells":
        """Return the cells of these rows, numbered again from 0."""
        fields = {name: cells.only(rows) for name, cells in self.fields.items()}
        return RecordCells(fields=fields, origin=self.origin and self.origin.only(rows), **self._notes_of(rows))


def empty_cells(count: int) -> Cells:
    return Cells(text_array(np.zeros(count + 1, np.int32), b""))


def any_text(cells: Cells, test: Callable[[pa.Array], Flags]) -> Flags:
    """Return which cells have a text, or a key or a value within them, that passes a test."""
    if isinstance(cells, ListCells):
        return np.diff(offsets_of(any_text(cells.items, test))[cells.offsets]) > 0
    if isinstance(cells, RecordCells):
        found: Flags = np.any([any_text(one, test) for one in cells.fields.values()], axis=0)
        return found | test(as_texts(cells.fields)).any()
    return test(cells.text)


def offsets_of(counts: Rows | Flags) -> Rows:
    """Return where each of some stretches of these lengths begins, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def stretches(starts: Rows, counts: Rows) -> tuple[Rows, Rows]:
    """Return the offsets that these stretches have when they are put end to end, and all the places in them."""
    offsets = offsets_of(counts)
    return offsets, np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])


def _contents(cells: Cells) -> list[object]:
    """Return each cell as a JSON value."""
    found: list[object]
    if isinstance(cells, ListCells):
        items, ends = _contents(cells.items), cells.offsets.tolist()
        found = [items[ends[row] : ends[row + 1]] for row in range(len(cells))]
    elif isinstance(cells, RecordCells):
        columns = map(_contents, cells.fields.values())
        found = [dict(zip(cells.fields, parts, strict=True)) for parts in zip(*columns, strict=True)]
    else:
        truths = {"true": True, "false": False} if cells.typed is True else {}
        return [truths.get(text, text or None) for text in marked_texts(cells)]
    for row in () if cells.present is None else np.flatnonzero(~cells.present).tolist():
        found[row] = None
    return found
