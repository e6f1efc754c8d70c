"""Reads a table once into a spool, and sets its totals rows aside after checking them against the others.

This module is trusted. Invariant: each row of the file is in `batches`, or is counted among those passed over.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, Plain
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.pipeline.features.batch.arrays import as_numpy, bytes_of
from proofmint.pipeline.features.batch.evidence import Spellings
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch, end_to_end, run_starts
from proofmint.pipeline.features.batch.moving.key_texts import LOST_DIGITS
from proofmint.pipeline.features.batch.moving.keys import KEY, NO_KEY
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, in_lots, pieces
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.table import (
    Block,
    Cells,
    Part,
    RowSet,
    SourceTable,
    TotalsMark,
    add_rows,
    filled_rows,
)
from proofmint.pipeline.features.batch.stored_numbers import prepare_numbers
from proofmint.pipeline.features.batch.totals_labels import TotalsLabel
from proofmint.pipeline.features.batch.totals_outline import OutlineEntry, RowPattern, outline_of
from proofmint.pipeline.features.batch.totals_rows import TotalsFinder

_Bits = NDArray[np.uint8]


@dataclass(frozen=True)
class TableToScan:
    table: SourceTable
    reading: Reading
    domains: Mapping[int, Domain]  # These are the columns that are checked.
    spellings: Spellings
    others: Collection[int]  # These are kept too.
    keys: Mapping[int, Domain | None] = field(default_factory=dict)  # A plain column has no domain.
    carried: Collection[int] = ()  # These hold values that go from row to row.


class Scanned:
    """All rows of a table, in the order of the file."""

    def __init__(self, source: TableToScan, spill: Spill, mark: Callable[[RowBatch], RowBatch] | None = None) -> None:
        """Read the table, and let `mark` give each batch the mark KEY. Raises Unreadable and WrongGuess."""
        self._source, self._spill, table = source, spill, source.table
        self._pattern = RowPattern.of(table, source.domains, source.reading)
        self._totals = np.zeros(0, np.intp)
        self._totals_marks: dict[int, TotalsMark] = {}
        self._has_suspects, self._mark = False, mark
        labelled = [np.zeros(0, np.intp)]
        self.spool, self.passed_rows, self.tidied = Spool(spill), dict[str, RowSet](), Counter[str]()
        self.runs = Spool(spill)  # Its mark PLACE holds the KEY of each run of rows that have the same one.
        self.wrong_totals: Sequence[str] = ()
        self._kept = sorted({*source.domains, *source.others}) or [0]
        start = 0
        for block, batch, suspects in spill.each(self._read, table.parts()):
            self.spool.add(batch.marked({PLACE: batch.places + start}))
            self._has_suspects |= bool(suspects)
            labelled.append(start + batch.places[sorted(row for row in suspects if suspects[row] >= TotalsLabel.WORD)])
            if mark:
                keys = batch.marks[KEY][run_starts(batch.marks[KEY])[:-1]]
                self.runs.add(RowBatch({PLACE: keys[keys != NO_KEY]}))
            self._totals_marks |= {start + at: one for at, one in block.totals_marks.items()}
            self.tidied += Counter({table.headers[at]: block.tidied[at] for at in source.domains})
            add_rows(self.passed_rows, block.passed_over, table.first_row + start)
            start += block.span
        self._labelled = np.concatenate(labelled)  # These rows say `Total` or the like.
        self._span, within = start, self.passed_rows
        self.passed_rows = dict(table.passed_rows)
        add_rows(self.passed_rows, within)

    def _read(self, part: Part) -> tuple[Block, RowBatch, Mapping[int, TotalsLabel]]:
        """Return a part's block, its rows, and those that may hold totals. Raises Unreadable and WrongGuess."""
        source, pattern, headers = self._source, self._pattern, self._source.table.headers
        is_earlier = isinstance(source.reading, EarlierReading)
        columns = sorted({*self._kept, *(pattern.columns if pattern else ())})
        block = filled_rows(part, columns, len(headers), () if is_earlier else headers)
        block = prepare_numbers(block, source.domains, is_earlier=is_earlier)
        if source.reading.reads_exports:
            block = replace(
                block, cells=block.cells | {at: _as_key(block.cells[at], of) for at, of in source.keys.items()}
            )
        places = np.arange(block.count) if block.offsets is None else block.offsets
        batch = RowBatch(
            {PLACE: places}, {at: block.cells[at] for at in columns}, block.broken, block.is_encoding_guessed
        )
        return block, self._mark(batch) if self._mark else batch, pattern.suspects(block) if pattern else {}

    @property
    def count(self) -> int:
        return self.spool.count - len(self._totals)

    def batches(self) -> Iterator[RowBatch]:
        """Yield the rows that hold no totals, in batches of about a part's size."""
        return self._spill.each(end_to_end, in_lots(self.as_read(), self._spill.room.part))

    def as_read(self) -> Iterator[RowBatch]:
        """Do as `batches`, with a batch for each part of the file."""
        for batch in self.spool.as_stored():
            batch = replace(batch, cells={at: batch.cells[at] for at in self._kept})
            totals = self._totals[slice(*np.searchsorted(self._totals, [batch.places[0], batch.places[-1] + 1]))]
            if len(totals) < len(batch):
                yield batch.only(np.flatnonzero(~np.isin(batch.places, totals))) if len(totals) else batch

    def settle_totals(self, rule_texts: Collection[str], once: Collection[int] = ()) -> None:
        """Find the totals rows, and check them. Raises Unreadable and WrongGuess.

        The columns `once` hold values of a whole group, which a total counts once. The rows then have the mark KEY.
        """
        pattern, table = self._pattern, self._source.table
        totals = TotalsFinder(
            pattern.amounts if pattern else {}, table.headers, self._source.reading, self._source.carried
        )
        if pattern and (totals.named or self._has_suspects or self._may_end_in_totals(pattern)):
            firsts = {at: self._first_in_groups(pattern, at, rule_texts) for at in pattern.amounts.keys() & once}
            outline = partial(self._outline, pattern, totals.named or (), rule_texts, firsts)
            found = list[int]()
            for batch, entries, skimmed in self._spill.each(outline, self.spool.as_stored()):
                if skimmed is not None and totals.has_totals_above(skimmed, entries, table.first_row):
                    entries = outline(batch, may_skim=False)[1]
                found += sorted(totals.take(entries, table.first_row))
            self._totals = np.array(found, np.intp)
        totals.finish()
        add_rows(self.passed_rows, totals.passed_over)
        self.wrong_totals = totals.faults

    def require_no_own_totals(self, lines: RowBatch, starts: Rows, columns: Collection[int]) -> None:
        """Raise Unreadable for a line that is called a total, and adds up the others of its list in one of `columns`.

        It has a key like them, so it passed for an ordinary row. Each list's lines begin at one of `starts`.
        """
        source, pattern = self._source, self._pattern
        if not (pattern and len(self._labelled) and source.reading.reads_exports) or source.reading.named_totals_rows():
            return
        found = self._labelled.take(np.searchsorted(self._labelled, lines.places), mode="clip")
        if not len(rows := np.flatnonzero(found == lines.places)):
            return
        block, lists = self._as_block(lines), np.searchsorted(starts, rows, "right") - 1
        pattern = replace(pattern, amounts={at: of for at, of in pattern.amounts.items() if at in columns})
        for column in pattern.read(block, source.table.headers, source.spellings).values():
            units = np.array(column.numbers[()].units, object)
            units[[*column.bad, *column.odd, *column.numbers[()].blank]] = 0
            is_total = (units[rows] != 0) & (2 * units[rows] == np.add.reduceat(units, starts[:-1])[lists])
            if is_total.any():
                row = source.table.first_row + int(lines.places[rows[is_total]].min())
                message = (
                    f"row {row} is labelled as a total and equals the sum of the other rows with its key, so it could "
                    "be their total or an item; pass --totals-rows none to count it as an item, or remove such rows"
                )
                raise Unreadable("schema", message, row)

    def _outline(
        self,
        pattern: RowPattern,
        named: Collection[int],
        rule_texts: Collection[str],
        firsts: Mapping[int, _Bits],
        batch: RowBatch,
        *,
        may_skim: bool = True,
    ) -> tuple[RowBatch, list[OutlineEntry], int | None]:
        """Return the batch with its outline, and the place of the last suspect that was too small for a closer look."""
        block, table = self._as_block(batch), self._source.table
        suspects, amounts = pattern.suspects(block), pattern.read(block, table.headers, self._source.spellings)
        skimmed = pattern.too_small(block, suspects, amounts) if may_skim and not (named or firsts) else set()
        rows = block.rows_at([row - table.first_row for row in named])
        signs = pattern.signs(block, suspects.keys() - skimmed, rows, rule_texts)
        for at, bits in firsts.items():
            is_repeat = (batch.marks[KEY] != NO_KEY) & ((bits[batch.places >> 3] >> (batch.places & 7)) & 1 == 0)
            is_repeat[[*rows, *(row for row, one in signs.items() if one.is_probably_totals)]] = False
            numbers = amounts[at].numbers[()]
            numbers.blank += np.flatnonzero(is_repeat).tolist()
            numbers.odd = {row: value for row, value in numbers.odd.items() if not is_repeat[row]}
        return batch, outline_of(block, amounts, signs), block.offset(max(skimmed)) if skimmed else None

    def _first_in_groups(self, pattern: RowPattern, column: int, rule_texts: Collection[str]) -> _Bits:
        """Return a bit for each row, which is set if it is the first of its group to fill this column."""

        def candidates(batch: RowBatch) -> RowBatch:
            block, is_filled = self._as_block(batch), filled(batch.cells[column])[1]
            signs = pattern.signs(block, pattern.suspects(block), (), rule_texts)
            is_filled[[row for row, one in signs.items() if one.is_probably_totals]] = False
            rows = np.flatnonzero(is_filled)
            return batch.narrowed((), KEY).only(rows[run_starts(batch.marks[KEY][rows])[:-1]])

        spool, bits = Spool(self._spill, KEY), np.zeros(self._span // 8 + 1, np.uint8)
        for batch in self._spill.each(candidates, self.spool.as_stored()):
            spool.add(batch)
        for batch in map(Spool.whole, pieces(spool)):
            places = batch.places[np.unique(batch.marks[KEY], return_index=True)[1]]
            np.bitwise_or.at(bits, places >> 3, (1 << (places & 7)).astype(np.uint8))
        return bits

    def _as_block(self, batch: RowBatch) -> Block:
        """Return stored rows as a block whose span begins at the top of the table."""
        marks = self._totals_marks
        marked = batch.places[np.isin(batch.places, list(marks))].tolist() if marks else []
        block = Block(len(batch), dict(batch.cells), 0, batch.places, dict(batch.broken))
        return replace(block, totals_marks={at: marks[at] for at in marked})

    def _may_end_in_totals(self, pattern: RowPattern) -> bool:
        """Tell whether the last row has an amount that is larger than all just above it.

        In a table with no sign of a totals row, only such a row can be one, so mostly nothing needs adding up.
        """
        if not self.spool.count:
            return False
        block = self._as_block(end_to_end(list(self.spool.as_stored(-2))))
        for column in pattern.read(block, self._source.table.headers, self._source.spellings).values():
            numbers = column.numbers[()]
            sizes = np.abs(numbers.units)
            sizes[[*column.bad, *block.broken, *numbers.blank]] = 0
            if numbers.odd or sizes[-1] > sizes[:-1].max(initial=0):
                return True
        return False


def _as_key(cells: Cells, domain: Domain | None) -> Cells:
    """Return the cells with a fault on each stored number that may not be the key that it stands for."""
    faults = {}
    if domain is None or domain.content.type is Plain.TEXT:
        fix = "store the keys as text, or declare the key as a number"
        shown = {row: label for row, label in cells.labels.items() if any(map(str.isalnum, label))}
        faults = {row: f"its number format adds {quoted(label)}; {fix}" for row, label in shown.items()}
    if cells.noise is not None:
        is_long = as_numpy(pc.match_substring_regex(cells.text, r"^-?[0-9]{16}")) & cells.typed
        faults |= dict.fromkeys(np.flatnonzero(is_long).tolist(), f"it {LOST_DIGITS}")
    return replace(cells, faults={**faults, **cells.faults}) if faults else cells


def filled(cells: Cells) -> tuple[pa.Array, Flags]:
    """Return the cells without the spaces at their ends, and which of them are not blank."""
    content = bytes_of(texts := cells.text)[1]
    if len(content) and not ord(" ") < content.min() <= content.max() < 128:
        texts = pc.utf8_trim_whitespace(texts)
    return texts, np.diff(bytes_of(texts)[0]) > 0
