"""Puts the rows of each sequence in their order.

This module is trusted. Invariants:
- A batch holds whole sequences, or one stretch of a single sequence. Such stretches follow each other in order.
- A row whose place in its sequence is in doubt is invalid, and stands no later than it might.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from proofmint.claims.core.source import listing, quoted
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch, numbered, run_starts, sorted_by
from proofmint.pipeline.features.batch.moving.keys import KEY, KEY_BOUNDS, RowKey
from proofmint.pipeline.features.batch.moving.orders import FIRST, OrderPart
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, ranges_of_each, within
from proofmint.pipeline.features.batch.sources.table import Sequences


class Sequencer:
    def __init__(self, by: RowKey, order: Sequence[OrderPart], spill: Spill, *, is_as_written: bool) -> None:
        self._by, self._order, self._spill, self._is_as_written = by, order, spill, is_as_written
        self._marks = [f"{kind} {at}" for at, one in enumerate(order) for kind in ("whole", "fraction")[: one.width]]

    def pieces(self, batches: Iterable[RowBatch], size: int) -> Iterator[tuple[Spool, RowBatch | None, bool]]:
        """Take all rows, of about `size` bytes. Raises Unreadable, InvalidInput and WrongGuess.

        Yields each piece for `ordered`, with a row of the sequence that it continues, and whether that goes on.
        """
        spill, room = self._spill, self._spill.room.part
        split = spill.split(spill.each(self._marked, batches), KEY, KEY_BOUNDS, spill.ranges_for(size, room))
        self._by.require_one_way_of_writing()
        for (spool,) in ranges_of_each(zip(split), room):
            stretches = list(within(spool, [*self._marks, PLACE]))
            first = next(spool.as_stored()).between(0, 1) if len(stretches) > 1 else None
            for at, stretch in enumerate(stretches):
                yield stretch, first if at else None, at + 1 < len(stretches)

    def _marked(self, batch: RowBatch) -> RowBatch:
        marks, broken = {KEY: self._by.numbers(batch)}, dict[int, str]()
        self._by.require_readable(batch, marks[KEY], "this row belongs to no sequence")
        for at, one in enumerate(self._order):
            marks[f"whole {at}"], fractions, faults = one.read(batch)
            if one.width > 1:
                marks[f"fraction {at}"] = np.zeros(len(batch), np.int64) if fractions is None else fractions
            else:
                is_broken = () if fractions is None else np.flatnonzero(fractions).tolist()
                faults = dict.fromkeys(is_broken, "is not a whole number") | faults
            why = f"its place in its sequence is not known, as {quoted(one.part.header)}"
            broken = {row: f"{why} {fault}" for row, fault in faults.items()} | broken
        for name in self._marks if broken else ():
            marks[name] = marks[name].copy()
            marks[name][list(broken)] = FIRST
        return batch.marked(marks, broken)

    def ordered(self, piece: tuple[Spool, RowBatch | None, bool]) -> tuple[RowBatch, Sequences]:
        """Return a piece's rows with their order. Raises InvalidInput and KeyCollision."""
        (spool, earlier, goes_on), by = piece, self._by
        batch = spool.whole()
        keys = [numbered(batch.marks[KEY]), *(batch.marks[name] for name in self._marks)]
        order = sorted_by(keys)
        starts, named = run_starts(keys[0][order]), batch.narrowed(by.columns)
        by.require_same(named, by, named.only(order[starts[:-1]][keys[0]]))
        if earlier is not None:
            by.require_same(named.between(0, 1), by, earlier)
        ties = {} if self._is_as_written else self._ties(batch, order, keys)
        return batch.marked({}, ties), Sequences(order, starts, earlier is not None, goes_on)

    def _ties(self, batch: RowBatch, order: Rows, keys: Sequence[Rows]) -> Mapping[int, str]:
        """Return the rows that are level with another of their sequence, each with its reason."""
        is_level = np.ones(len(order) - 1, bool)
        for key in (one[order] for one in keys):
            is_level &= key[1:] == key[:-1]
        found, table = dict[int, str](), self._by.table
        headers = listing(quoted(one.part.header) for one in self._order)
        for at in np.flatnonzero(is_level).tolist():
            rows = order[at : at + 2].tolist()
            first, second = map(table.row, batch.places[rows])
            reason = (
                f"row {first} and row {second} are in one sequence and have the same {headers}, so their order is in "
                "doubt; correct one, or add a column or `as_written` to `order`"
            )
            found |= {row: reason for row in rows if row not in found}
        return found
