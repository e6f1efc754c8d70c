"""Gives each row the rows of another table that have its key, as a list or as a record.

This module is trusted. Invariants:
- A list gets all rows that match, in the order of their file. A record gets its one match, or the row is invalid.
- A row of the other table counts as matched only if a row with its key has taken it.
- A row of the other table whose key cannot be read stops the run, as it may belong to any row.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from proofmint.claims.core import limits
from proofmint.claims.core.table_rule import TableJoin
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.moving.batches import (
    PLACE,
    RowBatch,
    end_to_end,
    numbered,
    run_starts,
    sorted_by,
)
from proofmint.pipeline.features.batch.moving.findings import KeyFinding, in_a_sentence
from proofmint.pipeline.features.batch.moving.gathering import ItemColumns
from proofmint.pipeline.features.batch.moving.keys import KEY, NO_KEY, RowKey
from proofmint.pipeline.features.batch.moving.scanning import Scanned, TableToScan
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, ranges
from proofmint.pipeline.features.batch.report import KeyFault
from proofmint.pipeline.features.batch.sources.nested import ListCells, RecordCells, empty_cells, stretches
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.tally import SHOWN

_TAKER = "taker"


class _Lookup:
    """The other table's rows in one range of keys, key by key. A last one, row -1, is empty and matches nothing."""

    def __init__(self, spool: Spool, key: RowKey, columns: Collection[int]) -> None:
        """Raises InvalidInput and KeyCollision."""
        blank = RowBatch(
            {PLACE: np.full(1, -1 - key.table.first_row), KEY: np.full(1, 2**62)},
            dict.fromkeys(columns, empty_cells(1)),
        )
        some, count = [], 0
        for batch in spool.as_stored():
            some.append(batch)
            # The rest have the same key, and no list or record could take them.
            if (count := count + len(batch)) > limits.LIST_ITEMS and spool.size > spool.spill.room.lookup:
                break
        rows = end_to_end([*some, blank])
        self.spool, self.rows = spool, rows.only(sorted_by([rows.marks[KEY]]))
        key.require_same_in_runs(self.rows, self.rows.marks[KEY])
        edges = run_starts(self.rows.marks[KEY])
        self.starts, self.counts = edges[:-1], np.append(np.diff(edges)[:-1], 0)
        self.numbers = self.rows.marks[KEY][self.starts]
        self.takers = np.full(len(self.numbers), NO_KEY)  # Each key has the number of a row that took it.

    def find(self, numbers: Rows) -> Rows:
        """Return the place of each number among the keys, or the last place if it is none of them."""
        kinds = numbered(numbers)
        distinct = np.zeros(int(kinds.max()) + 1, np.int64)
        distinct[kinds] = numbers
        found = np.searchsorted(self.numbers, distinct)
        return np.where(self.numbers[found] == distinct, found, len(self.numbers) - 1)[kinds]


@dataclass(frozen=True)
class JoinSides:
    join: TableJoin
    column: int  # This is the place of the joined input among the columns of the table that is checked.
    ours: RowKey
    theirs: RowKey
    items: ItemColumns
    errors: Callable[[], AbstractContextManager[None]]  # Within it, an error is about the other table.


class Joiner:
    def __init__(self, sides: JoinSides, source: TableToScan, rule_texts: Collection[str], spill: Spill) -> None:
        """Read the other table. Raises Unreadable about it, InvalidInput and WrongGuess."""
        self._sides, self._spill, self._headers = sides, spill, source.table.headers
        self._is_list = sides.items.domain.content.item is not None
        self._columns = {*source.domains, *source.others}
        self.scanned, self._rows = Scanned(source, spill), Spool(spill, KEY)
        self.scanned.settle_totals(rule_texts)
        for batch in spill.each(self._marked, self.scanned.batches()):
            self._rows.add(batch)
        self._pairs, self._first_unmatched = Spool(spill), list[tuple[int, int, str]]()
        self._unmatched_beyond_ascii = list[int]()  # It holds the place of the first such row.
        self._whole: _Lookup | None = None
        self.unmatched, self._has_unreadable = 0, False
        if self._rows.size <= spill.room.lookup:
            self._whole = self._looked_up(self._rows)

    def _looked_up(self, rows: Spool) -> _Lookup:
        """Return a range of the other table, ready for joining. Raises InvalidInput and WrongGuess."""
        lookup, sides = _Lookup(rows, self._sides.theirs, self._columns), self._sides
        if self._is_list:
            with sides.errors():
                starts = np.append(lookup.starts, len(lookup.rows))
                self.scanned.require_no_own_totals(lookup.rows, starts, sides.items.domains)
        return lookup

    def _marked(self, batch: RowBatch) -> RowBatch:
        theirs = self._sides.theirs
        numbers = theirs.numbers(batch)
        theirs.require_readable(batch, numbers, "it is not known which row this one belongs to")
        return batch.marked({KEY: numbers})

    @property
    def keeps_batches(self) -> bool:
        """Return whether `with_record` can join any batch as it is."""
        return self._whole is not None and not self._is_list

    @property
    def size(self) -> int:
        return self._rows.size

    def with_record(self, batch: RowBatch) -> RowBatch:
        """Return the rows with their records, if `keeps_batches`. Raise as `joined` does."""
        assert self._whole is not None
        return self._with_matches((self._whole, self._keyed(batch)))

    def joined(self, batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
        """Yield the rows with their matches. Raises Unreadable, InvalidInput and WrongGuess."""
        keyed = self._spill.each(self._keyed, batches)
        if self._whole:
            yield from self._from(self._whole, keyed)
            return
        ours = Spool(self._spill, KEY)
        for batch in keyed:
            ours.add(batch)
        for theirs, some in ranges([self._rows, ours], self._spill.room.lookup // 3):
            lookup = self._looked_up(theirs)
            yield from self._from(lookup, map(RowBatch.in_file_order, some.batches()))
            self._close(lookup)

    def _keyed(self, batch: RowBatch) -> RowBatch:
        """Return the rows with the numbers of their keys. One with no key is invalid. An absent key has no match."""
        ours = self._sides.ours
        numbers = ours.numbers(batch)
        faults = ours.faults(batch, rows) if len(rows := np.flatnonzero(numbers == NO_KEY)) else {}
        if faults:
            self._has_unreadable = True
        numbers[ours.is_absent(batch)] = NO_KEY
        why = f"`{self._sides.join.input.name}` cannot be looked up, as"
        return batch.marked({KEY: numbers}, {row: f"{why} {fault}" for row, fault in faults.items()})

    def _from(self, lookup: _Lookup, batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
        """Yield the rows with their matches, in batches that stay small however many rows share a long list."""

        def cut(batch: RowBatch) -> Iterator[tuple[_Lookup, RowBatch]]:
            counts = lookup.counts[lookup.find(batch.marks[KEY])] if self._is_list else np.zeros(len(batch), np.intp)
            sizes = np.cumsum(np.where(counts > limits.LIST_ITEMS, 0, counts)) * (lookup.rows.size // len(lookup.rows))
            edges = run_starts(sizes // self._spill.room.part).tolist()
            cuts = (batch.only(np.arange(start, end)) for start, end in pairwise(edges))
            return ((lookup, one) for one in (cuts if len(edges) > 2 else [batch]))

        return self._spill.each(self._with_matches, (piece for batch in batches for piece in cut(batch)))

    def _with_matches(self, given: tuple[_Lookup, RowBatch]) -> RowBatch:
        (lookup, batch), sides = given, self._sides
        found = lookup.find(numbers := batch.marks[KEY])
        starts, counts = lookup.starts[found], lookup.counts[found]
        matched = np.flatnonzero(counts)
        ours = batch.narrowed(sides.ours.columns)
        theirs = lookup.rows.narrowed(sides.theirs.columns).only(starts[matched])
        sides.ours.require_same(ours if len(matched) == len(batch) else ours.only(matched), sides.theirs, theirs)
        lookup.takers[found[matched]] = numbers[matched]
        is_wrong = counts > (limits.LIST_ITEMS if self._is_list else 1)
        is_wrong |= (counts == 0) & (not (self._is_list or sides.items.domain.may_be_left_out))
        wrong = np.flatnonzero(is_wrong)
        keys = zip(wrong.tolist(), found[wrong].tolist(), sides.ours.shown(ours, wrong), strict=True)
        faults = {row: self._fault(lookup, at, shown) for row, at, shown in keys}
        offsets, places = stretches(starts, np.where(is_wrong, 0, counts)) if self._is_list else (None, starts)
        rows = lookup.rows.narrowed(sides.items.columns.values()).only(places)
        table = sides.theirs.table
        origin = replace(sides.items.origin(rows, table.file, table.first_row, self._headers), table=table.name)
        items: Cells = sides.items.cells(rows)
        if offsets is not None:
            items = ListCells(items=items, offsets=offsets, origin=origin)
        elif isinstance(items, RecordCells):
            items = replace(items, present=None if len(matched) == len(batch) else counts > 0, origin=origin)
        else:
            items = replace(items, origin=origin)
        is_guessed = batch.is_encoding_guessed or rows.is_encoding_guessed
        batch = replace(batch, cells={**batch.cells, sides.column: items}, is_encoding_guessed=is_guessed)
        return batch.marked({}, faults)

    def _fault(self, lookup: _Lookup, found: int, shown: str) -> str:
        """Return why a row cannot take the matches of the key at `found`."""
        sides, count = self._sides, lookup.counts[found]
        name, table = sides.join.input.name, sides.theirs.table
        if not count:
            return f"`{name}`: no row of {table.name} has {shown}"
        if self._is_list:
            return (
                f"`{name}`: more than {limits.LIST_ITEMS:,} rows of {table.name} have {shown}, and no list holds more"
            )
        first, second = map(table.row, lookup.rows.places[lookup.starts[found] :][:2])
        return f"`{name}` takes one row, and row {first} and row {second} of {table.name} both have {shown}"

    def _close(self, lookup: _Lookup) -> None:
        """Note which rows of a range were taken, once every row that could take them has gone by."""
        left = np.zeros(len(lookup.numbers), np.intp)  # So many rows with each key were not taken.
        for batch in lookup.spool.batches():
            takers = lookup.takers[found := lookup.find(batch.marks[KEY])]
            self._pairs.add(RowBatch({PLACE: batch.marks[KEY], _TAKER: takers}))
            left += np.bincount(found[takers == NO_KEY], minlength=len(left))
        self.unmatched += int(left.sum())
        keys = np.flatnonzero(left)
        if len(keys) and self._sides.theirs.guessed_beyond_ascii:
            some = lookup.rows.only(lookup.starts[keys])
            places = some.places[self._sides.theirs.beyond_ascii(some)]
            self._unmatched_beyond_ascii = sorted([*self._unmatched_beyond_ascii, *np.sort(places)[:1].tolist()])[:1]
        rows = lookup.starts[keys := keys[np.argsort(lookup.rows.places[lookup.starts[keys]])[:SHOWN]]]
        shown = self._sides.theirs.shown(lookup.rows, rows)
        more = zip(lookup.rows.places[rows].tolist(), left[keys].tolist(), shown, strict=True)
        self._first_unmatched = sorted([*self._first_unmatched, *more])[:SHOWN]

    def _require_sure_encodings(self) -> None:
        """Raise InvalidInput if a key may have found no match only because one file's encoding was guessed wrongly."""
        ours, theirs = self._sides.ours, self._sides.theirs
        is_ours_guessed, is_theirs_guessed = True in ours.guessed_beyond_ascii, True in theirs.guessed_beyond_ascii
        if self._unmatched_beyond_ascii and ours.guessed_beyond_ascii and is_ours_guessed != is_theirs_guessed:
            flag = "--encoding " if is_ours_guessed else f"--table-option {self._sides.join.table}.encoding="
            message = (
                f"this row's key matches none, and the encoding of {(ours if is_ours_guessed else theirs).table.file} "
                f"was only guessed; name it, as in {flag}cp1252, or save that file as UTF-8"
            )
            raise theirs.table.error("syntax", message, self._unmatched_beyond_ascii[0])

    def finding(self) -> KeyFinding:
        """Return what the join came to, once all rows are joined. Raises InvalidInput for keys that are in doubt."""
        sides, table = self._sides, self._sides.theirs.table
        sides.ours.require_one_way_of_writing(sides.theirs)
        if self._whole:
            self._close(self._whole)
        self._require_sure_encodings()
        faults = tuple(
            KeyFault(
                claim=sides.join.claim,
                file=table.file,
                row=table.row(place),
                count=count,
                reason=f"row {table.row(place)} of {table.name} has {shown}"
                + f", like {count - 1:,} more" * (count > 1),
            )
            for place, count, shown in self._first_unmatched
        )
        what = f"{'row matches' if self.unmatched == 1 else 'rows match'} no row of {sides.ours.table.name}"
        why_false, why_open = in_a_sentence(self.unmatched, faults, what), None
        if why_false and self._has_unreadable:
            why_false, why_open = None, f"{why_false}. They may belong to a row whose key cannot be read"
        elif not self._rows.count:
            why_open = f"{table.name} has no rows; if it may be empty, add `unmatched: allowed` to the join"
        return KeyFinding(
            claim=sides.join.claim,
            line=sides.join.place.line,
            rows=self._rows.count,
            why_false=why_false,
            why_open=why_open,
            faults=faults,
            pairs=lambda: ((batch.places, batch.marks[_TAKER]) for batch in self._pairs.batches()),
        )
