"""Finds the header row, and the columns that flags name by their letters. This module is trusted.

Invariants:
- A single letter that is also the header of another column stops the run.
- Where only letters name columns, the first row is a header only if it looks unlike the rows below it.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from proofmint.claims.core.source import quoted
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.dates import looks_like_a_date
from proofmint.pipeline.features.batch.notation.headers import with_loose_keys
from proofmint.pipeline.features.batch.notation.numbers import CLOCK, undressed
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.sheet_marks import letters_of
from proofmint.pipeline.features.batch.sources.table import find_header
from proofmint.pipeline.features.batch.spelling import is_amount

_LETTERS = re.compile(r"(?i:column +([a-z]{1,3}))|([A-Z]{1,2})")
_NO_VALUE = re.compile(r"(?i)n[./]?a\.?|nan|null|none|nil|tb[acd]|unknown|missing|pending|error|[-–—?]+|#[a-z/0]+[!?]?")


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number, a date or a duration."""
    return is_amount(text := undressed(cell)) or looks_like_a_date(cell) or bool(CLOCK.fullmatch(text))


def letters_in(reading: Reading) -> dict[str, str]:
    """Return the letters of each column that a flag may name so, by the flag's own text."""
    said = [*reading.columns.values(), *reading.ignore, *reading.group_columns] if reading.reads_exports else []
    return {one: (found[1] or found[2]).upper() for one in said if (found := _LETTERS.fullmatch(one.strip()))}


def header_at(how: Mapping[str, str], said: str) -> str:
    """Return the header of the column that a flag names by its letter, or else the flag's own text."""
    return how.get(f"column {said}", said)


def best_header(
    rows: Sequence[Sequence[str]], keys: Collection[str], told: int | None, reading: Reading
) -> tuple[int, int] | None:
    """Do as `find_header`, but count a name with punctuation or a unit too, and no cell that is just a letter."""
    if not reading.reads_exports:
        return find_header(rows, keys, told)
    keys = {*keys} - {said.lower() for said in letters_in(reading) if len(said) == 1}
    exact, loose = find_header(rows, keys, told), with_loose_keys(keys, chain(*rows))
    found = exact if loose == keys else find_header(rows, loose, told)
    return found if exact and found and found[0] > exact[0] else exact


def top_row(
    rows: Sequence[Sequence[str]], header: int, known: int, places: Sequence[int], reading: Reading
) -> tuple[int, bool]:
    """Return the table's first row, and whether that is data and not a header. Raise Unreadable.

    The row at `header` looks most like one, and has `known` of the rule's names. `places` are those of the columns.
    """
    letters = letters_in(reading)
    chosen = [at for at, place in enumerate(places) if letters_of(place) in letters.values()]
    if reading.header_row is not None or not chosen:
        return header, False
    value = next((rows[header][at] for at in chosen if is_value(rows[header][at])), None)
    if known and value:
        fix = "if it is the header, name its row with --header-row; else put a row of column names above it"
        raise Unreadable("schema", f"the row that looks like the header has the value {quoted(value)}; {fix}")
    if known or (not value and any(cell.strip() in letters for cell in rows[header])):
        return header, False

    def is_like_a_header(at: int) -> bool:
        """Tell whether a row has only words, and has one above the values of a chosen column."""
        named = [one for one in chosen if one < len(rows[at]) and rows[at][one].strip()]
        named = [one for one in named if not _NO_VALUE.fullmatch(rows[at][one].strip())]
        below = (row[one] for row in rows[at + 1 :] for one in named if one < len(row))
        return not any(map(is_value, rows[at])) and any(map(is_value, below))

    if is_like_a_header(header):
        return header, False
    for at, row in enumerate(rows[:header]):  # These are narrower, but may be part of the table.
        filled = [cell.strip() for cell in row if cell.strip()]
        is_row = len(filled) > 1 or any(is_value(row[one]) for one in chosen if one < len(row))
        if is_row and not filled[0].endswith(":"):
            return at, not is_like_a_header(at)
    return header, True


def name_by_letters(headers: list[str], places: Sequence[int], reading: Reading) -> dict[str, str]:
    """Give each column that a flag names by its letter a header of its own, and return those for `header_at`.

    `places` are the columns' places in the sheet. Raise Unreadable.
    """
    letters, keys, found = [*map(letters_of, places)], [*map(header_key, headers)], {}
    for said, letter in letters_in(reading).items():
        if letter not in letters:
            continue
        at = letters.index(letter)
        if header_key(said) in keys and keys[at] != header_key(said):
            if len(said.strip()) > 1:  # `ID` is a word.
                continue
            other = letters[keys.index(header_key(said))]
            fix = f"write 'column {other}' for the first, or 'column {letter}' for the second"
            raise Unreadable("schema", f"{quoted(said)} is the header of one column and the letter of another; {fix}")
        if not keys[at]:
            headers[at] = f"column {letter}"
        elif keys.count(keys[at]) > 1 and header_key(headers[at]) == keys[at]:
            headers[at] += f" (column {letter})"
        found[f"column {said}"] = headers[at]
    return found


def checked_keys(
    headers: Sequence[str], keys: Collection[str], lettered: Mapping[str, str], reading: Reading
) -> set[str]:
    """Return `keys`, with those of the headers that are checked under a looser name or a letter."""
    if not reading.reads_exports:
        return {*keys}
    chosen = [header_at(lettered, said) for said in (*reading.columns.values(), *reading.group_columns)]
    return with_loose_keys(keys, headers) | {*map(header_key, chosen)}
