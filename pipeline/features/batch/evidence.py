"""Decides each column's decimal mark, order of dates and form of durations, from cells that have only one reading.

The decision rests on the whole column. To spare a clean file a second reading, `guess_spellings` looks only at the top
of the table. A cell that could change such a guess raises `WrongGuess` when it is read, and the run then starts again
with `settle_spellings`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, Plain, Quantity, dotted
from proofmint.claims.lower.shapes import Path, leaf_domains
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, bytes_of, text_array
from proofmint.pipeline.features.batch.clock_cells import dates_in
from proofmint.pipeline.features.batch.notation.clock_forms import ClockForms
from proofmint.pipeline.features.batch.notation.dates import short_dates_in, two_short_days, without_times
from proofmint.pipeline.features.batch.notation.numbers import is_duration, undressed
from proofmint.pipeline.features.batch.notation.short_years import possible_orders
from proofmint.pipeline.features.batch.notation.told import with_notation
from proofmint.pipeline.features.batch.reading import DateOrder, DecimalMark, EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.sources.table import Block, Cells, Part, SourceTable
from proofmint.pipeline.features.batch.spelling import (
    MARKS,
    Spelling,
    days_in,
    is_in_cents,
    numerals_in,
    plain,
    two_amounts,
    two_days,
)
from proofmint.pipeline.features.batch.spreading import Spread

Spellings = dict[int, dict[Path, Spelling]]  # by the column's place
SpellingsOf = Callable[[SourceTable, Mapping[int, Domain], Reading], Spellings]  # It guesses or settles them.
_WITH_DATES = (Plain.DATE, Plain.DATETIME)


@dataclass
class _ColumnEvidence:
    domain: Domain
    told: Spelling
    votes: Counter[str] = field(default_factory=Counter)  # for each reading, the cells that allow no other
    separators: set[str] = field(default_factory=set)  # between the parts of dates
    doubtful: str | None = None  # the first cell that could be read in two ways
    row: int = 1  # of that cell
    doubt: Unreadable | None = None  # It is set if that cell has a two-digit year.
    short_dates: Counter[str] = field(default_factory=Counter)  # These have not voted yet.
    short_rows: dict[str, int] = field(default_factory=dict)  # Each of them first stands on this row.
    clocks: ClockForms | None = None

    @property
    def is_of_dates(self) -> bool:
        """Return whether the cells are dates, and not amounts."""
        return self.domain.type in _WITH_DATES

    def gather(self, cells: Cells, row_at: Callable[[int], int]) -> None:
        """Count the votes of these cells. `row_at` gives the number of the row that a place is in."""
        notation = self.told.notation
        if self.clocks:
            self.clocks.gather(cells.text, row_at)
        if cells.typed is True or (self.told.decimal and not self.is_of_dates):
            return
        if self.is_of_dates and notation:
            cells = replace(cells, text=without_times(cells.text))
        elif self.domain.type is Plain.DATETIME:
            cells = replace(cells, text=dates_in(cells.text))
        places = np.arange(len(cells.text)) if cells.typed is False else np.flatnonzero(~cells.typed)
        text = cells.text if cells.typed is False else cells.text.take(as_arrow(places))
        encoded = pc.dictionary_encode(text if self.is_of_dates else _digit_patterns(text))
        indices = as_numpy(encoded.indices)
        # Distinct cells are numbered as they first come, so the running maximum rises at each one's first place.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(indices), prepend=-1))
        distinct = zip(encoded.dictionary.to_pylist(), np.bincount(indices).tolist(), places[firsts], strict=True)
        for written, count, place in distinct:
            if not self.is_of_dates:
                is_doubtful = self._vote(written, numerals_in(undressed(written) if notation else written), count)
            elif (days := days_in(written)) or not (notation and notation.has_one_century):
                is_doubtful = self._vote(written, days, count)
            else:
                is_doubtful, orders = False, short_dates_in(written)
                if orders and not (len(orders) == len(DateOrder) and len({*orders.values()}) == 1):
                    self.short_dates[written] += count
                    self.short_rows.setdefault(written, row_at(place))
            if is_doubtful and self.doubtful is None:
                self.doubtful, self.row = cells.text[int(place)].as_py(), row_at(place)

    def count_short_dates(self) -> None:
        """Let the dates with two-digit years vote, once the whole column has been seen."""
        for written, orders in possible_orders(self.short_dates, [*self.votes]).items() if self.short_dates else ():
            if self._vote(written, orders, self.short_dates[written]) and self.doubtful is None:
                self.doubtful, self.row, self.doubt = written, self.short_rows[written], two_short_days(written, orders)

    def _vote(self, written: str, readings: Mapping[Any, object], count: int) -> bool:
        """Count the cells that are written so, and return whether they are in doubt."""
        is_doubtful = len({*readings.values()}) > 1
        if len(readings) == 1:
            self.votes[next(iter(readings))] += count
        if self.is_of_dates and (is_doubtful or len(readings) == 1):
            self.separators.add(plain(written).lstrip("0123456789")[:1])
        return is_doubtful


_Leaves = dict[tuple[int, Path], _ColumnEvidence]


def _digit_patterns(text: pa.Array) -> pa.Array:
    """Turn each digit but a leading zero into 1, so that a column has few distinct cells and the same readings."""
    ends, content = bytes_of(text)
    is_digit = content - ord("0") < 10
    follows_digit = np.concatenate([[False], is_digit])
    follows_digit[ends] = False
    return text_array(ends, np.where(is_digit & (follows_digit[:-1] | (content != ord("0"))), ord("1"), content))


def guess_spellings(table: SourceTable, domains: Mapping[int, Domain], reading: Reading) -> Spellings:
    """Return provisional spellings if the top of the table leaves no doubt, and else the final ones."""
    leaves = _gathered(table, islice(table.parts(small_first=True), 1), domains, reading)
    is_unclear = any(len(one.votes) > 1 or (one.doubtful and not one.votes) for one in leaves.values())
    needs_all = any(one.short_dates or (one.clocks and one.clocks.has_any) for one in leaves.values())
    if is_unclear or needs_all or isinstance(reading, EarlierReading):
        return settle_spellings(table, domains, reading)
    spellings = _as_told(table, domains, reading)
    for (column, path), one in leaves.items():
        spellings[column][path] = replace(_with(one.told, next(iter(one.votes), None)), is_guess=True)
    return spellings


def settle_spellings(table: SourceTable, domains: Mapping[int, Domain], reading: Reading) -> Spellings:
    """Read the whole table and return each column's spelling. Raises Unreadable for one that it leaves in doubt."""
    leaves, spellings = _gathered(table, table.parts(), domains, reading), _as_told(table, domains, reading)
    for one in leaves.values():
        one.count_short_dates()
    for (column, path), one in leaves.items():
        way = _decision(one, leaves.values())
        if isinstance(reading, EarlierReading):
            way = _earlier_decision(one, way, reading.settled.get(table.headers[column], ()))
        if one.doubtful and not way:
            doubt = one.doubt or (two_days if one.is_of_dates else two_amounts)(one.doubtful)
            mixed = ", whose other cells are written both ways" if len(one.votes) > 1 else ""
            where = f"in the column {quoted(table.headers[column])}{mixed}"
            raise Unreadable(doubt.code, f"{where}, {doubt.message}", one.row)
        spelling = _with(one.told, way)
        spellings[column][path] = one.clocks.settled(spelling) if one.clocks else spelling
    return spellings


def _gathered(table: SourceTable, parts: Iterable[Part], domains: Mapping[int, Domain], reading: Reading) -> _Leaves:
    """Return the evidence in these parts on each leaf whose spelling no flag gives."""
    told, leaves = _as_told(table, domains, reading), _Leaves()
    for column, domain in domains.items():
        for path, leaf in leaf_domains(domain).items():
            one, kind = _ColumnEvidence(leaf, spelling := told[column][path]), leaf.type
            if isinstance(kind, Quantity) and spelling.notation and is_duration(kind):
                one.clocks = ClockForms(_header_of(table, column, path), kind)
            has_order = spelling.dates or (spelling.notation and spelling.notation.pattern)
            if one.clocks or (not has_order if one.is_of_dates else isinstance(kind, Quantity) and not reading.decimal):
                leaves[column, path] = one
    wanted, start = sorted({column for column, _ in leaves}), table.first_row
    for part in parts if wanted else ():
        block = part.read(wanted)
        if block.broken:  # Their cells may stand in the wrong columns.
            block = replace(block, broken={}).without(np.array(list(block.broken)))
        spread = {column: Spread(block.cells[column], domains[column]) for column in wanted}
        for (column, path), evidence in leaves.items():
            evidence.gather(spread[column].leaves[path], partial(_row_at, start, block, spread[column], path))
        start += block.span
    return leaves


def _row_at(start: int, block: Block, spread: Spread, path: Path, place: int) -> int:
    return start + block.offset(spread.row_of(path, int(place)))


def _header_of(table: SourceTable, column: int, path: Path) -> str:
    """Return the header that a leaf's cells stand under, which differs for a record or a list that was gathered."""
    gathered: Mapping[tuple[int, str], str] = getattr(table, "leaf_headers", {})
    fields = dotted(path).split(".")
    names = (".".join(fields[:count]) for count in range(len(fields), -1, -1))
    return next((gathered[column, name] for name in names if (column, name) in gathered), table.headers[column])


def _as_told(table: SourceTable, domains: Mapping[int, Domain], reading: Reading) -> Spellings:
    """Return the spellings that the flags and the headers give. Raise Unreadable."""
    is_earlier, is_sheet = isinstance(reading, EarlierReading), table.how["format"] == "workbook"
    told = Spelling(reading.decimal, reading.dates, is_earlier=is_earlier, omits_midnight=is_sheet)
    return {
        column: {
            path: with_notation(told, _header_of(table, column, path), leaf, reading, table.how)
            for path, leaf in leaf_domains(domain).items()
        }
        for column, domain in domains.items()
    }


def _with(spelling: Spelling, way: str | None) -> Spelling:
    """Return the spelling with this decimal mark or order of dates, if there is one."""
    if isinstance(way, DecimalMark):
        return replace(spelling, decimal=way)
    return replace(spelling, dates=way) if isinstance(way, DateOrder) else spelling


def _decision(one: _ColumnEvidence, everything: Iterable[_ColumnEvidence]) -> str | None:
    """Go by the column's own cells, and by the other columns only for a doubtful cell that those do not settle."""
    if one.votes:
        ranked = sorted(one.votes, key=lambda way: (-one.votes[way], way in (DecimalMark.COMMA, DateOrder.MDY)))
        return None if one.doubtful and len(ranked) > 1 else ranked[0]
    alike = (other for other in everything if other.is_of_dates == one.is_of_dates)
    ways = {way for other in alike if one.separators <= other.separators for way in other.votes}
    if not one.doubtful or len(ways) != 1:
        return None
    way = ways.pop()
    # Three decimals in an amount of whole cents are too odd to accept on another column's word.
    return None if is_in_cents(one.domain) and MARKS[DecimalMark(way)] in plain(one.doubtful).strip(".") else way


def _earlier_decision(one: _ColumnEvidence, today: str | None, recorded: Iterable[str]) -> str | None:
    """Return what the certificate records, or else what the file shows, or else the convention that was assumed."""
    ways = [way for way in recorded if isinstance(way, DateOrder) == one.is_of_dates]
    if ways or not one.doubtful:
        return next(iter(ways), None)
    return today or (DateOrder.DMY if one.is_of_dates else DecimalMark.POINT)
