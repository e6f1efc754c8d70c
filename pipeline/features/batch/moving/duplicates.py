"""Finds the rows that repeat a key.

This module is trusted. Invariant: no fault is found only if every row has a key, and all their numbers differ.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from proofmint.claims.core.table_rule import KEY_CLAIM
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch, end_to_end, numbered
from proofmint.pipeline.features.batch.moving.findings import KeyFinding, in_a_sentence
from proofmint.pipeline.features.batch.moving.keys import KEY, KEY_BOUNDS, NO_KEY, RowKey
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, pieces, ranges_of_each
from proofmint.pipeline.features.batch.report import KeyFault
from proofmint.pipeline.features.batch.tally import SHOWN


def ascending(spill: Spill, numbers: Iterable[Rows], count: int) -> Spool | None:
    """Return about `count` numbers of keys in ascending order, as the mark PLACE, or None if two are equal."""

    def in_order(some: Spool) -> RowBatch | None:
        if some.size > spill.room.part:  # They are all equal.
            return None
        found = np.sort(np.concatenate([batch.places for batch in some.as_stored()]))
        return None if (found[1:] == found[:-1]).any() else RowBatch({PLACE: found})

    batches = (RowBatch({PLACE: some}) for some in numbers if len(some))
    split = spill.split(batches, PLACE, KEY_BOUNDS, spill.ranges_for(8 * count, spill.room.part))
    spool = Spool(spill)
    for batch in spill.each(in_order, (one for (one,) in ranges_of_each(zip(split), spill.room.part))):
        if batch is None:
            return None
        spool.add(batch)
    return spool


class UniqueKey:
    """Watches all rows go by, and then says whether any two have one key."""

    def __init__(self, key: RowKey, spill: Spill, line: int) -> None:
        self._key, self._spill, self._line = key, spill, line
        self._numbers, self._keys = Spool(spill), Spool(spill, KEY)
        self._unreadable, self._first_unreadable = 0, list[tuple[int, str]]()

    def watch(self, batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
        """Yield the batches, in which a row with no key is invalid. Raises Unreadable and WrongGuess."""
        for batch, numbers, faults in self._spill.each(self._read, batches):
            keys = batch.narrowed(self._key.columns).marked({KEY: numbers})
            keys = keys.only(np.flatnonzero(numbers != NO_KEY)) if faults else keys
            self._keys.add(keys)
            self._numbers.add(RowBatch({PLACE: keys.marks[KEY]}))
            self._unreadable += len(faults)
            places = [(int(batch.places[row]), fault) for row, fault in faults.items()]
            self._first_unreadable = sorted([*self._first_unreadable, *places])[:1]
            yield batch.marked({}, {row: f"it has no key, as {fault}" for row, fault in faults.items()})

    def _read(self, batch: RowBatch) -> tuple[RowBatch, Rows, dict[int, str]]:
        numbers = self._key.numbers(batch)
        unreadable = np.flatnonzero(numbers == NO_KEY)
        return batch, numbers, self._key.faults(batch, unreadable) if len(unreadable) else {}

    def finding(self) -> KeyFinding:
        """Return what all rows come to. Raises InvalidInput for keys that are in doubt, and KeyCollision."""
        self._key.require_one_way_of_writing()
        table, rows = self._key.table, self._numbers.count
        in_order = ascending(self._spill, (batch.places for batch in self._numbers.as_stored()), rows)
        count, faults = (0, ()) if in_order else self._repeats()
        unreadable = (f"row {table.row(place)} has no key, as {fault}" for place, fault in self._first_unreadable)
        return KeyFinding(
            claim=KEY_CLAIM,
            line=self._line,
            rows=rows + self._unreadable,
            why_false=in_a_sentence(count, faults, f"{'row repeats' if count == 1 else 'rows repeat'} a key"),
            why_open=next(unreadable, None),
            faults=faults,
            pairs=lambda: _neighbours(in_order or Spool(self._spill)),
        )

    def _repeats(self) -> tuple[int, tuple[KeyFault, ...]]:
        """Return how many rows have the key of an earlier one, and the first few. Raise as `finding` does."""
        key, count, found = self._key, 0, list[tuple[int, int, str]]()
        before: RowBatch | None = None  # This is the first row of a key that fills several pieces.
        for batch in map(Spool.whole, pieces(self._keys, PLACE)):
            if before is not None and before.marks[KEY][0] == batch.marks[KEY][0]:
                batch = end_to_end([before, batch])
            before, kinds = batch.between(0, 1), numbered(batch.marks[KEY])
            firsts = np.unique(kinds, return_index=True)[1][kinds]
            rows = np.flatnonzero(firsts != np.arange(len(batch)))
            key.require_same(batch.only(rows), key, batch.only(firsts[rows]))
            count += len(rows)
            rows = rows[:SHOWN]
            more = zip(
                batch.places[rows].tolist(), batch.places[firsts[rows]].tolist(), key.shown(batch, rows), strict=True
            )
            found = sorted([*found, *more])[:SHOWN]
        table = key.table
        return count, tuple(
            KeyFault(
                claim=KEY_CLAIM,
                file=table.file,
                row=table.row(place),
                first_row=table.row(first),
                reason=f"row {table.row(first)} and row {table.row(place)} of {table.name} both have {shown}",
            )
            for place, first, shown in found
        )


def _neighbours(in_order: Spool) -> Iterator[tuple[Rows, Rows]]:
    """Yield each number but the last, with the one after it."""
    numbers = np.zeros(0, np.int64)
    for batch in in_order.as_stored():
        numbers = np.concatenate([numbers[-1:], batch.places])
        yield from [(numbers[:-1], numbers[1:])] if len(numbers) > 1 else []
