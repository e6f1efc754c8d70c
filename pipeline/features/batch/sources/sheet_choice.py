"""Chooses the sheet to check, and accounts for the others. This module is trusted.

Invariant: each other sheet is reported with a reason. One that looks like data stops the run, unless --sheet chose.
"""

import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, islice, takewhile

from proofmint.claims.core.source import listing, quoted
from proofmint.pipeline.features.batch.near_names import header_key, near_name
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.letters import best_header, checked_keys, letters_in
from proofmint.pipeline.features.batch.sources.outside_rows import SAMPLE_ROWS, Sample, content_of
from proofmint.pipeline.features.batch.sources.sheet_cells import Sheet, SheetRow, cell_text
from proofmint.pipeline.features.batch.sources.sheet_marks import letters_of
from proofmint.pipeline.features.batch.sources.table import TITLE_ROWS, no_header

_COMPARED_CELLS = 500  # Near names are slow to find, so only so many cells of a sheet are tried.
_MOST_SETTINGS = 12  # A longer list of names with values is a table.
_VALUE_HEADERS = frozenset(("value", "values", "setting", "wert", "valeur", "valor", "valore", "waarde"))


@dataclass(frozen=True)
class SheetTop:
    """The first rows of a sheet that hold anything."""

    name: str
    is_hidden: bool
    cells: list[SheetRow]
    places: list[int]  # These are the rows' places in the sheet, from 0.
    rows: list[list[str]]
    columns: list[int]  # These are the places of the columns in `rows`.
    known: int  # Its header has this many of the rule's names.
    header: int | None  # This is the header's index in `rows`.

    def sample(self, keys: Collection[str], reading: Reading) -> Sample:
        """Return the header and the first rows of a sheet that has a header."""
        assert self.header is not None
        header, letters = self.rows[self.header], letters_in(reading).values()
        lettered = [letters_of(at) in letters for at in self.columns]
        header = [cell or "column" * is_chosen for cell, is_chosen in zip(header, lettered, strict=True)]
        keys = checked_keys(header, keys, {}, reading) | {*map(header_key, compress(header, lettered))}
        return Sample(header, self.rows[self.header + 1 :], keys)


def choose_sheet(sheets: Iterable[Sheet], keys: Collection[str], reading: Reading) -> tuple[SheetTop, dict[str, str]]:
    """Return the sheet that fits the rule best, and the reason for passing over each other one.

    Raises Unreadable if another sheet looks like data for the rule too, unless --sheet has chosen.
    """
    names, tops = [], []
    for sheet in sheets:
        names.append(sheet.name)
        if reading.sheet is None or sheet.name.strip().casefold() == reading.sheet.strip().casefold():
            tops.append(_top(sheet, keys, reading))
    if reading.sheet is not None:
        if not tops:
            raise Unreadable(
                "unknown-name", f"there is no sheet {quoted(reading.sheet)}; the sheets are {listing(names)}"
            )
        tops = [top for top in tops if top.name == reading.sheet] or tops[:1]
    if not (headed := [top for top in tops if top.header is not None]):
        raise no_header(reading.header_row)
    best = max(headed, key=lambda top: (top.known * (top.header != len(top.rows) - 1), top.known, not top.is_hidden))
    if reading.sheet is not None:
        return best, {name: "--sheet names another" for name in names if name != best.name}
    others, sample = [top for top in tops if top is not best], best.sample(keys, reading)
    is_known = best.known or letters_in(reading)
    fitting = [top for top in tops if top is best or (is_known and _looks_like_data(top, sample))]
    tables = [top for top in others if is_known and _holds_a_table(top.rows, sample)]
    if len(fitting) > 1 or best.is_hidden:
        shown = listing(quoted(top.name) + " (hidden)" * top.is_hidden for top in fitting)
        fault = f"the sheets {shown} all look like data for the rule" if fitting[1:] else f"the sheet is {shown}"
        raise Unreadable("schema", f"{fault}; a run checks one sheet, so name it with --sheet")
    if tables:
        shown = listing(quoted(top.name) + " (hidden)" * top.is_hidden for top in tables)
        raise Unreadable(
            "schema",
            f"a table of data under other headers would not be checked, in {shown}; a run checks one sheet, so pass "
            f"--sheet {shlex.quote(best.name)} to set the others aside, and check each with --sheet and --column",
        )
    return best, {top.name: "it holds no table of data" if top.rows else "it has no cells" for top in others}


def _top(sheet: Sheet, keys: Collection[str], reading: Reading) -> SheetTop:
    """Read the first rows of a sheet, and find its header."""
    header_row = reading.header_row
    searched = max(TITLE_ROWS, header_row or 0)
    found = list(islice(sheet.rows, searched + SAMPLE_ROWS))
    places, columns = [place for place, _ in found], sorted({column for _, cells in found for column in cells})
    rows = [[cell_text(cells.get(column, "")) for column in columns] for _, cells in found]
    if header_row is None:
        best = best_header(rows[:searched], keys, None, reading)
    else:
        told = places.index(header_row - 1) + 1 if header_row - 1 in places else None
        best = best_header(rows, keys, told, reading) if told else None
    return SheetTop(sheet.name, sheet.is_hidden, found, places, rows, columns, *(best or (0, None)))


def _looks_like_data(top: SheetTop, chosen: Sample) -> bool:
    """Tell whether a sheet has rows under headers like those of the chosen sheet, or goes on with its table."""
    enough, budget = min(2, len(chosen.names)), _COMPARED_CELLS
    for at, row in enumerate(top.rows[:-1]):
        texts = [column for column, cell in enumerate(row) if cell and len(cell) < 100]
        exact = [column for column in texts if header_key(row[column]) in chosen.names]
        near = [column for column in texts[: max(0, budget)] if near_name(row[column], chosen.names)]
        budget -= len(texts)
        named, below = near if len(near) >= enough else exact, top.rows[at + 1 : at + 1 + SAMPLE_ROWS]
        if len(exact) >= enough or any(content_of(one[c]) in ("number", "date") for c in named for one in below):
            return True
    # A sheet with headers of its own is another table. One number by itself may be a version or a total.
    headless = takewhile(lambda row: not chosen.is_other_header(row), top.rows)
    fits = [count for row in headless if 2 * (count := chosen.fitting(row)) > len(chosen.values)]
    return sum(fits) >= (2 if len(chosen.values) > 1 else 3)


def _holds_a_table(rows: Sequence[Sequence[str]], chosen: Sample) -> bool:
    """Tell whether the first rows of a sheet are data under any headers, and not a cover, notes or a few settings."""
    contents = [{at: content_of(cell) for at, cell in enumerate(row) if cell.strip()} for row in rows]
    values = [{at for at, content in row.items() if content != "text"} for row in contents]
    is_labelled = [next(filter(str.strip, row), "").rstrip().endswith(":") for row in rows]
    if len(rows) > TITLE_ROWS or sum(map(bool, values)) > _MOST_SETTINGS:
        return True
    if sum(len(row) > 1 and not labelled for row, labelled in zip(values, is_labelled, strict=True)) > 1:
        return True
    for at, header in enumerate(contents[:-1]):
        if values[at] or is_labelled[at] or is_labelled[at + 1] or not header:
            continue
        below = list(takewhile(len, (row.keys() & header.keys() for row in contents[at + 1 :])))
        # These columns hold nothing but numbers, or nothing but dates, from the header down.
        uniform = [
            column
            for column in values[at + 1] & header.keys()
            if len({row[column] for row in contents[at + 1 : at + 1 + len(below)] if column in row}) == 1
            and header_key(rows[at][column]) not in _VALUE_HEADERS
            and not _is_numbering([row[column] for row in rows[at + 1 : at + 1 + len(below)]])
        ]
        is_first = not any(len(row) > 1 for row in contents[:at])  # Further down, it may be a setting in words.
        if len(values[at + 1] & header.keys()) > 1 or (uniform and len(header) > 2):
            return True
        if uniform and is_first and (len(below) > 1 or len(chosen.names) == 1):
            return True
        wide = sum(len(row) >= (3 if chosen.values else min(2, len(chosen.names))) for row in below)
        if wide >= (3 if chosen.values else 2) and not any(len(cell) > 60 for cell in rows[at]):
            return True
    return False


def _is_numbering(cells: Sequence[str]) -> bool:
    """Tell whether cells count from 1, as those before a list of notes do."""
    return all(cell.strip() == str(number) for number, cell in enumerate(cells, 1))
