"""`--group-by`: turns the lines that share a key into one row, in which they are a list input.

This module is trusted. Invariants:
- Every line that is not passed over is in exactly one group, in the order of the file. One with no key stops the run.
- A group is invalid if one of its lines is, or if its lines differ in a value of the whole group that is read.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core import limits
from proofmint.claims.core.missing import in_words
from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, Plain
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.claims.lower.shapes import is_nested
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy
from proofmint.pipeline.features.batch.header_matching import match_headers
from proofmint.pipeline.features.batch.layout import domains_of, field_names
from proofmint.pipeline.features.batch.moving.batches import (
    PLACE,
    RowBatch,
    end_to_end,
    numbered,
    run_starts,
    sorted_by,
)
from proofmint.pipeline.features.batch.moving.duplicates import ascending
from proofmint.pipeline.features.batch.moving.gathering import WHOLE, ItemColumns
from proofmint.pipeline.features.batch.moving.keys import KEY, KEY_BOUNDS, NO_KEY, KeyPart, RowKey, same_values
from proofmint.pipeline.features.batch.moving.scanning import Scanned, TableToScan, filled
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, ranges_of_each
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.nested import ListCells, RecordCells
from proofmint.pipeline.features.batch.sources.table import CellOrigin, Cells

LINES = -1  # For the results, this column of a batch holds each group's lines as they came.


@dataclass(frozen=True)
class GroupLayout:
    """Which columns of the lines make lists, and which belong to whole groups."""

    keys: Sequence[int]
    lists: Mapping[str, ItemColumns]
    checked: Mapping[int, Domain]  # These are named like inputs or definitions.
    others: Sequence[int]  # These columns of the lines come first in the table of groups, and the lists follow.

    @staticmethod
    def of(headers: Sequence[str], keys: Sequence[int], file: ClaimFile, reading: Reading) -> "GroupLayout":
        """Match the headers with the rule's names. Raises Unreadable."""
        domains = domains_of(file)
        found = match_headers(headers, dict.fromkeys([*domains, *field_names(file, reading)]), reading)
        lists = _lists_in(found, file, reading)
        taken = {at for one in lists.values() for at in one.columns.values()}
        checked = {found[name]: domain for name, domain in domains.items() if name in found and name not in lists}
        return GroupLayout(keys, lists, checked, [at for at in range(len(headers)) if at not in taken or at in keys])

    @property
    def domains(self) -> dict[int, Domain]:
        """Return what each checked column of the lines holds."""
        return {**self.checked, **{at: of for one in self.lists.values() for at, of in one.domains.items()}}


def _lists_in(found: Mapping[str, int], file: ClaimFile, reading: Reading) -> dict[str, ItemColumns]:
    """Return the lists that the lines make. `found` has the columns by their names. Raises Unreadable."""
    domains, definitions, lists = domains_of(file), file.rule.definitions, dict[str, ItemColumns]()
    for name, domain in domains.items():
        if (item := domain.content.item) is None or name in reading.values:
            continue
        if not (parts := dict(item.content.fields)):
            lists |= {name: ItemColumns(domain, {WHOLE: found[name]})} if name in found else {}
            continue
        places = {part: found.get(f"{name}.{part}", None if part in domains else found.get(part)) for part in parts}
        fields = {part: at for part, at in places.items() if at is not None}
        lacking = [part for part in parts if part not in fields and not parts[part].may_be_left_out]
        if fields and not lacking:
            lists[name] = ItemColumns(domain, fields)
        elif fields and name not in found and name not in definitions:
            fix = f"pass --column {name}.{lacking[0]}=HEADER"
            raise Unreadable("missing-input", f"--group-by: no column holds {in_words(lacking)} of `{name}`; {fix}")
    of_inputs = {at for name in lists.keys() - definitions.keys() for at in lists[name].columns.values()}
    if not of_inputs:
        message = "--group-by needs a list input, with a column named like it or like each of its fields; see --column"
        raise Unreadable("missing-input", message)
    if isinstance(reading, EarlierReading):
        return lists
    # The facts themselves claim nothing about a list that is made of them.
    return {name: one for name, one in lists.items() if name not in definitions or {*one.columns.values()} - of_inputs}


class Grouper:
    """Reads the lines, and then gives the groups."""

    def __init__(self, layout: GroupLayout, source: TableToScan, key: RowKey, spill: Spill) -> None:
        """Read the whole table. Raises Unreadable and WrongGuess."""
        self._layout, self._key, self._spill, self._table = layout, key, spill, source.table
        self._source = source
        self.lines = Scanned(source, spill, lambda batch: batch.marked({KEY: key.numbers(batch)}))

    def groups(self, read: Collection[int], *, with_lines: bool) -> Iterator[RowBatch]:
        """Yield a row for each group, with the columns `read` and the lists. Raises InvalidInput and KeyCollision."""
        spill = self._spill
        self._key.require_one_way_of_writing()
        if ascending(spill, self._first_keys(), self.lines.runs.count):
            return spill.each(partial(self._rows, read, with_lines), self._whole_runs(self._lines()))
        split = spill.split(self._lines(), KEY, KEY_BOUNDS, spill.ranges_for(self.lines.spool.size, spill.room.part))
        spools = (one for (one,) in ranges_of_each(zip(split), spill.room.part))
        return spill.each(lambda spool: self._rows(read, with_lines, self._side_by_side(spool)), spools)

    def _first_keys(self) -> Iterator[Rows]:
        """Yield the number of each run of lines with one key. If all differ, each group's lines stand together."""
        last = NO_KEY
        for batch in self.lines.runs.as_stored():
            firsts = batch.places[run_starts(batch.places)[:-1]]
            yield firsts[int(firsts[0] == last) :]
            last = firsts[-1]

    def _lines(self) -> Iterator[RowBatch]:
        """Yield all lines. Raises InvalidInput for one with no key, as its own group would be checked without it."""
        for batch in self.lines.as_read():
            self._key.require_readable(batch, batch.marks[KEY], "this line belongs to no group")
            yield batch

    def _whole_runs(self, batches: Iterable[RowBatch]) -> Iterator[list[RowBatch]]:
        """Yield lines that stand group by group, cut only between groups. Raises InvalidInput for one too large."""
        waiting, size, last, length = list[RowBatch](), 0, NO_KEY, 0
        for batch in batches:
            numbers = batch.marks[KEY]
            rest = len(batch) if numbers[-1] == last else int(np.argmax(numbers != last))  # These end the last group.
            if size >= self._spill.room.part and rest < len(batch):
                yield [*waiting, batch.between(0, rest)] if rest else waiting
                waiting, size, batch = [], 0, batch.between(rest, len(batch))
            waiting.append(batch)
            size, length, last = size + batch.size, length + len(batch) if numbers[-1] == last else 0, numbers[-1]
            self._require_few(length, batch, 0)
        yield from [waiting] if waiting else []

    def _side_by_side(self, spool: Spool) -> list[RowBatch]:
        """Return the lines of one range, group by group. Raises InvalidInput for a group that is too large."""
        if spool.size > self._spill.room.part:
            self._require_few(spool.count, next(spool.as_stored()), 0)
        batch = spool.whole()
        return [batch.only(sorted_by([numbered(batch.marks[KEY])]))]

    def _require_few(self, count: int, lines: RowBatch, row: int) -> None:
        """Raise InvalidInput if the group of this line, which has at least `count`, is too large for a list."""
        if count > limits.LIST_ITEMS:
            (shown,) = self._key.shown(lines, np.array([row]))
            message = (
                f"the group {shown} has more than {limits.LIST_ITEMS:,} lines, which is the most "
                "that a list may have; group by more columns, or make a claim about all rows under `table`"
            )
            raise self._key.table.error("limit", message, lines.places[row])

    def _rows(self, read: Collection[int], with_lines: bool, pieces: Sequence[RowBatch]) -> RowBatch:
        """Return the groups of lines that stand together. Raises InvalidInput and KeyCollision."""
        lines, layout, table = end_to_end(pieces), self._layout, self._table
        starts = run_starts(lines.marks[KEY])
        longest = int(np.argmax(np.diff(starts)))
        self._require_few(starts[longest + 1] - starts[longest], lines, starts[longest])
        self._key.require_same_in_runs(lines, lines.marks[KEY])
        self.lines.require_no_own_totals(lines, starts, {at for one in layout.lists.values() for at in one.domains})
        cells = {at: self._of_groups(lines, layout.others[at], starts) for at in read if at < len(layout.others)}
        for at, one in enumerate(layout.lists.values(), len(layout.others)):
            origin = one.origin(lines, None, table.first_row, table.headers)
            cells[at] = ListCells(items=one.cells(lines), offsets=starts, origin=origin)
        if with_lines:
            fields = RecordCells(fields={str(at): one for at, one in lines.cells.items()})
            cells[LINES] = ListCells(items=fields, offsets=starts, origin=CellOrigin(None, lines.places, {}))
        return RowBatch({PLACE: lines.places[starts[:-1]]}, cells, {}, lines.is_encoding_guessed)

    def _of_groups(self, lines: RowBatch, column: int, starts: Rows) -> Cells:
        """Return each group's value, which stands on one of its lines or is the same on several."""
        cells, header = lines.cells[column], self._table.headers[column]
        chosen, faults = starts[:-1].copy(), dict[int, str]()
        if column not in self._layout.keys:
            texts, is_filled = filled(cells)
            rows, firsts = np.arange(len(lines)), starts
            if not is_filled.all():
                rows, texts = np.flatnonzero(is_filled), texts.filter(as_arrow(is_filled))
                firsts = np.searchsorted(rows, starts)
                chosen = np.where(np.diff(firsts) > 0, np.append(rows, 0)[firsts[:-1]], chosen)
            differs, domain = _differs(texts, firsts), self._source.domains.get(column)
            if differs.any() and domain and self._source.reading.reads_exports and _has_values(domain):
                part = KeyPart(header, header, column, domain, self._source.spellings[column])
                differs = _differs(same_values(part, cells.only(rows), texts), firsts)
            groups, found = np.unique(np.searchsorted(firsts, np.flatnonzero(differs), "right") - 1, return_index=True)
            for group, at in zip(groups.tolist(), np.flatnonzero(differs)[found].tolist(), strict=True):
                first, said = self._row(lines, rows[firsts[group]]), texts[firsts[group]].as_py()
                faults[group] = (
                    f"the group's lines differ: {quoted(texts[at].as_py())}, and {quoted(said)} on row {first}"
                )
                chosen[group] = rows[at]
        for row in sorted(cells.faults, reverse=True):  # The group then has the fault of its first line with one.
            chosen[np.searchsorted(starts, row, "right") - 1] = row
        taken = cells.only(chosen)
        origin = CellOrigin(None, lines.places[chosen] + self._table.first_row, {WHOLE: header})
        return replace(taken, faults={**faults, **taken.faults}, origin=origin)

    def _row(self, lines: RowBatch, line: int) -> int:
        return self._table.first_row + int(lines.places[line])


def _differs(texts: pa.Array, firsts: Rows) -> Flags:
    """Return which texts differ from the one before them, apart from those that come first in a group."""
    differs = np.concatenate([[False], as_numpy(pc.not_equal(texts[1:], texts[:-1])), [False]])
    differs[firsts] = False
    return differs


def _has_values(domain: Domain) -> bool:
    """Return whether cells of this domain are single values that may be spelt in several ways."""
    return not is_nested(domain.content.type) and domain.content.type is not Plain.TEXT
