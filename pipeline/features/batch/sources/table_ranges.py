"""Keeps to the range of an Excel table, where the header is that of one. This module is trusted.

Invariant: each cell outside the range is checked with the table, is listed as passed over, or stops the run.
"""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from proofmint.claims.core.source import listing, quoted
from proofmint.pipeline.features.batch.near_names import header_key, near_name
from proofmint.pipeline.features.batch.notation.headers import with_loose_keys
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.letters import is_value, letters_in
from proofmint.pipeline.features.batch.sources.sheet_cells import DeclaredTable, Sheet, SheetCell, SheetRow, cell_text
from proofmint.pipeline.features.batch.sources.sheet_marks import letters_of
from proofmint.pipeline.features.batch.sources.table import RowSet
from proofmint.pipeline.features.batch.totals_labels import TotalsLabel, label_in


def named_table(sheets: Iterable[Sheet], reading: Reading) -> tuple[Reading, DeclaredTable | None]:
    """Return the Excel table that --sheet names, as `Pay` or `March!Pay`, and the flags that lead to its header."""
    said, found = (reading.sheet or "").strip().casefold(), None
    for sheet in sheets if said and reading.reads_exports else ():
        if sheet.name.strip().casefold() == said:
            return reading, None
        for table in sheet.tables:
            if said in (table.name.casefold(), f"{sheet.name}!{table.name}".casefold()):
                found = replace(reading, sheet=sheet.name, header_row=table.rows.start + 1), table
    return found or (reading, None)


class TableRange:
    """The cells of a sheet that belong to one Excel table, or that someone has typed on to it."""

    def __init__(self, sheet: Sheet, table: DeclaredTable, header: SheetRow, keys: Collection[str], reading: Reading):
        """Take the table's header row. `keys` are the rule's names. Raise Unreadable if another table fits them too."""
        self.table, self._sheet, self._is_named = table, sheet, False
        self._others = [other for other in sheet.tables if other is not table]
        texts = {column: cell_text(cell) for column, cell in header[1].items()}
        self._keys = with_loose_keys(keys, texts.values())
        self._letters, self._texts = letters_in(reading).values(), texts
        self._columns = set(table.columns)
        self._beside: list[int] = []
        self.outside: dict[int, str] = {}  # By place, why a row is not the table's.

    def take_in_neighbours(self) -> None:
        """Take in the columns and tables that go on with this one, as no flag has chosen it. Raise Unreadable."""
        place, own = self.table.rows.start, self.table
        free = {at for at in self._texts if not any(one.holds(place, at) for one in self._others)}
        for at, step in ((own.columns.stop, 1), (own.columns.start - 1, -1)):
            while at in free:
                self._columns.add(at)
                at += step
        self._columns |= {at for at in free if self._is_checked(at) or near_name(self._texts[at], self._keys)}
        self._others = [one for one in self._others if (one.columns, one.headers) != (own.columns, own.headers)]
        enough = max(1, min(2, _names_in(own, self._keys)))
        if rivals := [one for one in self._others if _names_in(one, self._keys, is_near=True) >= enough]:
            names = listing(quoted(one.name) for one in (own, *rivals))
            raise Unreadable("schema", f"the tables {names} all look like data for the rule; {self._choice()}")

    def keep_to_the_range(self) -> None:
        """Leave out all that is not in the range, as a flag has chosen the table."""
        self._is_named = True

    def above(self, rows: Iterable[SheetRow]) -> dict[int, dict[int, SheetCell]]:
        """Return the cells above the table, in its own columns and in no other table."""
        found = {place: self._own_cells(place, cells) for place, cells in rows}
        return {place: cells for place, cells in found.items() if cells}

    def rows(self, rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
        """Yield the rows from the header on, without the cells beside them, and fill in `outside`. Raise Unreadable."""
        checked = [at for at in self._columns if self._is_checked(at)]
        ranges = [one.rows for one in self._sheet.tables if one is self.table or one not in self._others]
        last, valued = self.table.rows.start, set[int]()
        for place, whole in rows:
            if not (cells := self._own_cells(place, whole)):
                continue
            is_inside = any(place in one for one in ranges)
            if not is_inside or place < self.table.rows.start + 50:
                values = {at for at in checked if at in cells and is_value(cell_text(cells[at]))}
                valued |= values if is_inside else set()
            if is_inside or self._goes_on(place, cells, values, valued, is_next=place == last + 1):
                last = place
            else:
                self.outside[place] = f"below the table {quoted(self.table.name)}"
            yield place, cells

    def passed_cells(self) -> dict[str, RowSet]:
        """Return the rows that have cells which were left out."""
        return {
            f"the cells outside the table {quoted(self.table.name)}": RowSet.of(np.array(self._beside, np.intp) + 1)
        }

    def _goes_on(
        self, place: int, cells: Mapping[int, SheetCell], values: set[int], valued: set[int], *, is_next: bool
    ) -> bool:
        """Tell whether a row below the range is checked with it. `valued` are the columns with numbers or dates."""
        if self._is_named:
            return False
        has_label = any(label_in(cell_text(cell)) >= TotalsLabel.WORD for cell in cells.values())
        if values and (has_label or place in self._sheet.marks.summing_rows):
            return True
        is_like = 2 * len(values) > len(valued) if valued else len(cells) >= len(self.table.columns)
        if is_next and (is_like or values or len(cells) >= len(self.table.columns)):
            return True
        if is_like or len(values) > 1:
            fault = f"row {place + 1} looks like data, but stands below the table {quoted(self.table.name)}"
            raise Unreadable("schema", f"{fault}; extend the table over it, or {self._choice()}", place + 1)
        return False

    def _own_cells(self, place: int, cells: Mapping[int, SheetCell]) -> dict[int, SheetCell]:
        """Return a row's cells in the table's columns, and note the row if it has others."""
        others = [one.columns for one in self._others if place in one.rows]
        own = {at: cell for at, cell in cells.items() if at in self._columns and not any(at in one for one in others)}
        if len(own) < len(cells):
            self._beside.append(place)
        return own

    def _is_checked(self, column: int) -> bool:
        return header_key(self._texts.get(column, "")) in self._keys or letters_of(column) in self._letters

    def _choice(self) -> str:
        return f"pass --sheet {shlex.quote(f'{self._sheet.name}!{self.table.name}')} to check that table alone"


def range_under(
    sheet: Sheet, header: SheetRow, named: DeclaredTable | None, keys: Collection[str], reading: Reading
) -> TableRange | None:
    """Return the range of the Excel table that has this header row, if one has. Raise Unreadable."""
    tables = [one for one in sheet.tables if one.rows.start == header[0] and named in (None, one)]
    if not (tables and reading.reads_exports):
        return None
    found = TableRange(sheet, max(tables, key=lambda one: _names_in(one, keys)), header, keys, reading)
    if named:
        found.keep_to_the_range()
    elif _names_in(found.table, keys) or letters_in(reading):
        found.take_in_neighbours()
    else:
        return None  # The rule's columns only stand beside a table.
    return found


def _names_in(table: DeclaredTable, keys: Collection[str], *, is_near: bool = False) -> int:
    """Count a table's headers that are among `keys`, or with `is_near`, nearly so."""
    keys = with_loose_keys(keys, table.headers)
    return sum(header_key(one) in keys or bool(is_near and near_name(one, keys)) for one in table.headers)
