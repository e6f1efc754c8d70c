"""Holds some rows of a table, by column, so that they can be cut, picked and put together.

This module is trusted. Invariant: a row keeps its place in the file, its cells, its marks and its faults.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy
from proofmint.pipeline.features.batch.sources.nested import ListCells, NestedCells, RecordCells, offsets_of
from proofmint.pipeline.features.batch.sources.table import Cells, notes_of

PLACE = "place"  # Every batch has this mark: each row's distance from the first row of its table.


@dataclass(frozen=True)
class RowBatch:
    marks: Mapping[str, Rows]  # Rows are moved by these numbers.
    cells: Mapping[int, Cells] = field(default_factory=dict)  # The key is the column's place.
    broken: Mapping[int, str] = field(default_factory=dict)  # The cells of these rows may stand in the wrong columns.
    is_encoding_guessed: bool = False
    faults: Mapping[int, str] = field(default_factory=dict)  # A key, a join or an order has made these rows invalid.

    def __len__(self) -> int:
        return len(self.places)

    @property
    def places(self) -> Rows:
        return self.marks[PLACE]

    @property
    def size(self) -> int:
        """Return about how many bytes the rows take."""
        notes = 200 * (len(self.broken) + len(self.faults))
        return 8 * len(self) * len(self.marks) + sum(map(size_of, self.cells.values())) + notes

    def marked(self, marks: Mapping[str, Rows], faults: Mapping[int, str] | None = None) -> "RowBatch":
        """Return the batch with further marks and faults. A row keeps the fault that it had."""
        return replace(self, marks={**self.marks, **marks}, faults={**(faults or {}), **self.faults})

    def narrowed(self, columns: Iterable[int], *marks: str) -> "RowBatch":
        """Return the rows with only these columns and marks."""
        kept = {name: self.marks[name] for name in (PLACE, *marks)}
        return replace(self, marks=kept, cells={at: self.cells[at] for at in columns})

    def only(self, rows: Rows) -> "RowBatch":
        """Return a copy of these rows, in this order."""
        marks = {name: numbers.take(rows) for name, numbers in self.marks.items()}
        cells = {at: one.only(rows) for at, one in self.cells.items()}
        return RowBatch(
            marks, cells, notes_of(self.broken, rows), self.is_encoding_guessed, notes_of(self.faults, rows)
        )

    def between(self, start: int, end: int) -> "RowBatch":
        """Return the rows from `start` up to `end`, which may share their memory with the others."""
        if end - start == len(self):
            return self
        marks = {name: numbers[start:end] for name, numbers in self.marks.items()}
        cells = {at: _between(one, start, end) for at, one in self.cells.items()}
        broken, faults = (
            notes_of(notes, np.arange(start, end)) if notes else {} for notes in (self.broken, self.faults)
        )
        return RowBatch(marks, cells, broken, self.is_encoding_guessed, faults)

    def in_file_order(self) -> "RowBatch":
        """Return the rows by their places. Those with one place keep their order."""
        is_sorted = bool((self.places[1:] >= self.places[:-1]).all())
        return self if is_sorted else self.only(sorted_by([self.places]))


def end_to_end(batches: Sequence[RowBatch]) -> RowBatch:
    """Return one batch with the rows of all, which have the same columns and marks."""
    if len(batches) == 1:
        return batches[0]
    return RowBatch(
        {name: np.concatenate([one.marks[name] for one in batches]) for name in batches[0].marks},
        {at: _cells_end_to_end([one.cells[at] for one in batches]) for at in batches[0].cells},
        _notes_end_to_end([one.broken for one in batches], list(map(len, batches))),
        any(one.is_encoding_guessed for one in batches),
        _notes_end_to_end([one.faults for one in batches], list(map(len, batches))),
    )


def sorted_by(keys: Sequence[Rows]) -> Rows:
    """Return the order that sorts by the first key, then by the next, and so on. Level rows keep their order."""
    count = len(keys[0])
    bits = count.bit_length()
    packed, used = np.arange(count), bits
    for key in reversed(keys) if count else ():
        least = int(key.min())
        width = (int(key.max()) - least).bit_length()
        if used + width > 63:
            return np.lexsort(keys[::-1])
        packed |= (key.astype(np.int64, copy=False) - least) << used
        used += width
    packed.sort()  # NumPy sorts integers several times as fast as it finds their order.
    packed &= 2**bits - 1
    return packed


def numbered(numbers: Rows) -> Rows:
    """Return 0 for the first number and its repeats, 1 for the next one that differs, and so on."""
    return as_numpy(pc.dictionary_encode(as_arrow(numbers)).indices)


def run_starts(numbers: Rows) -> Rows:
    """Return where each run of equal numbers begins, and where the last one ends."""
    is_edge = np.ones(len(numbers) + 1, bool)
    is_edge[1:-1] = numbers[1:] != numbers[:-1]
    return np.flatnonzero(is_edge)


def size_of(cells: Cells) -> int:
    """Return about how many bytes the cells take."""
    more = 200 * len(cells.faults) + (8 * len(cells.origin.rows) if cells.origin else 0)
    if isinstance(cells, ListCells):
        return more + 8 * len(cells) + size_of(cells.items)
    if isinstance(cells, RecordCells):
        return more + sum(map(size_of, cells.fields.values()))
    return more + int(cells.text.nbytes)


def _between(cells: Cells, start: int, end: int) -> Cells:
    has_notes = cells.faults or cells.labels or cells.conditional_labels or cells.origin or cells.noise is not None
    if has_notes or isinstance(cells, NestedCells):
        return cells.only(np.arange(start, end))
    return Cells(cells.text[start:end], cells.typed if isinstance(cells.typed, bool) else cells.typed[start:end])


def _cells_end_to_end(pieces: Sequence[Cells]) -> Cells:
    """Return the cells of one column together. Their numbers are prepared, so labels and noise are dropped."""
    first, counts = pieces[0], list(map(len, pieces))
    notes: dict[str, Any] = {"faults": _notes_end_to_end([one.faults for one in pieces], counts)}
    if first.origin:
        notes["origin"] = replace(first.origin, rows=np.concatenate([one.origin.rows for one in pieces if one.origin]))
    if not isinstance(first, NestedCells) or not all(_is_alike(one, first) for one in pieces):
        kinds = [one.typed for one in pieces]
        is_uniform = all(kind is kinds[0] for kind in kinds) and isinstance(kinds[0], bool)
        typed = kinds[0] if is_uniform else np.concatenate(list(map(np.broadcast_to, kinds, counts)))
        return Cells(pa.concat_arrays([one.text for one in pieces]), typed, **notes)
    flags = [one.present for one in cast(Sequence[NestedCells], pieces)]
    if any(one is not None for one in flags):
        filled = zip(flags, counts, strict=True)
        notes["present"] = np.concatenate([np.ones(count, bool) if one is None else one for one, count in filled])
    if isinstance(first, RecordCells):
        records = cast(Sequence[RecordCells], pieces)
        fields = {name: _cells_end_to_end([one.fields[name] for one in records]) for name in first.fields}
        return RecordCells(fields=fields, **notes)
    lists = cast(Sequence[ListCells], pieces)
    offsets = offsets_of(np.concatenate([np.diff(one.offsets) for one in lists]))
    return ListCells(items=_cells_end_to_end([one.items for one in lists]), offsets=offsets, **notes)


def _is_alike(one: Cells, other: Cells) -> bool:
    """Return whether cells nest in the same way. In JSON, each part of a column may have its own way."""
    if isinstance(one, ListCells) and isinstance(other, ListCells):
        return _is_alike(one.items, other.items)
    if isinstance(one, RecordCells) and isinstance(other, RecordCells):
        fields = one.fields.values(), other.fields.values()
        return list(one.fields) == list(other.fields) and all(map(_is_alike, *fields))
    return type(one) is type(other) and (one.typed is True) == (other.typed is True)


def _notes_end_to_end(pieces: Sequence[Mapping[int, str]], counts: Sequence[int]) -> dict[int, str]:
    found, start = dict[int, str](), 0
    for notes, count in zip(pieces, counts, strict=True):
        if notes:
            found |= {start + row: note for row, note in notes.items()}
        start += count
    return found
