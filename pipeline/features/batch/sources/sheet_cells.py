"""Defines the cells that every kind of workbook gives, and reads number formats. This module is trusted.

Invariant: a format never rounds a number. It only marks it as a date or a duration, or labels it.
"""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from proofmint.pipeline.features.batch.sources.floats import without_exponent
from proofmint.pipeline.features.batch.sources.sheet_marks import SheetMarks


class LabelledNumber(NamedTuple):
    """A number whose format shows text beside it, such as a currency. A percentage has an empty label."""

    number: float
    label: str


class FaultyCell(NamedTuple):
    """A cell that has no value to check."""

    text: str
    reason: str


SheetCell = str | float | LabelledNumber | FaultyCell
SheetRow = tuple[int, dict[int, SheetCell]]  # The row's place, and its cells that hold anything by theirs; from 0.

UNCALCULATED = FaultyCell(
    "#a formula that was never calculated",
    "it holds a formula that was never calculated; recalculate the workbook in a spreadsheet program, and save it",
)


@dataclass(frozen=True)
class DeclaredTable:
    """A range that the workbook declares to be a table with a header row. Places count from 0."""

    name: str
    rows: range
    columns: range
    headers: tuple[str, ...]

    def holds(self, row: int, column: int) -> bool:
        """Return whether this cell is in the range."""
        return row in self.rows and column in self.columns


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook."""

    name: str
    is_hidden: bool
    rows: Iterator[SheetRow]  # They are in order, none is empty, and they last until the next sheet is asked for.
    marks: SheetMarks = field(default_factory=SheetMarks)
    tables: tuple[DeclaredTable, ...] = ()


def cell_text(cell: SheetCell) -> str:
    """Return a cell as text. A number is its shortest decimal, whatever its format."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, FaultyCell):
        return cell.text
    return without_exponent(repr(cell.number if isinstance(cell, LabelledNumber) else cell))


def error_cell(text: str) -> FaultyCell:
    """Return the cell for an error such as #REF!."""
    return FaultyCell(text, f"it holds the error `{text[:40]}`; correct its formula")


@dataclass(frozen=True)
class NumberFormat:
    """What a format shows a number as, and any text that it shows beside it."""

    shows: Literal["number", "date", "duration"] = "number"
    label: str = ""
    is_percentage: bool = False

    def cell(self, number: float, is_1904: bool) -> SheetCell:
        """Return the cell that a stored number is in this format. `is_1904` tells from which year days count."""
        if self.shows != "number":
            with suppress(OverflowError, ValueError):
                return _time_text(number, self.shows == "duration", is_1904)
        return LabelledNumber(number, self.label) if self.label or self.is_percentage else number


def _time_text(days: float, is_duration: bool, is_1904: bool) -> str:
    """Return a count of days as a date, a time or a duration. Raises OverflowError or ValueError."""
    span = datetime.timedelta(milliseconds=round(days * 86_400_000))
    if is_duration or days < 0:
        return str(span)
    # Excel counts a 29 February 1900, which did not exist.
    start = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 31 if days < 60 else 30)
    return str((start + span).time()) if days < 1 else moment_text(start + span)


def moment_text(moment: datetime.datetime) -> str:
    """Return a date and time as text, with no time if it is midnight."""
    return str(moment.date() if moment.time() == datetime.time() else moment)


_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|[_*].|\[\$(?P<currency>[^]-]*)[^]]*\]|\[[^]]*\]|(?i:general)|(?P<bare>.)'
)
_DATE_IDS = {*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)}
_DURATION_ID = 46
_PERCENTAGE_IDS = (9, 10)


@lru_cache(1024)
def number_format(number: int, code: str | None) -> NumberFormat:
    """Return the format that Excel writes as `code`, or its built-in format `number` if there is no code."""
    if code is None and number in _PERCENTAGE_IDS:
        return NumberFormat(is_percentage=True)
    if code is None:
        return NumberFormat("date" if number in _DATE_IDS else "duration" if number == _DURATION_ID else "number")
    bare, labels = "", [""]
    for token in _TOKEN.finditer(code):
        if token["bare"] == ";":
            labels.append("")
        elif len(labels) == 1 and re.fullmatch(r"\[(h+|m+|s+)\]", token[0], re.I):
            return NumberFormat("duration")
        else:
            bare += (token["bare"] or "") * (len(labels) == 1)
            is_text = token["bare"] and token["bare"] not in "0123456789#?.,%@"
            labels[-1] += token["quoted"] or token["escaped"] or token["currency"] or (token[0] if is_text else "")
    if re.search("[dmyhs]", bare, re.I) and not re.search("[0#?]", re.sub(r"(?i)s[.,]0+", "", bare)):
        return NumberFormat("date")
    # The first two sections are for positive and for negative numbers. After conditions, the third is for all others.
    sections = labels[: 3 if re.search(r"\[[<>=]", code) else 2]
    return NumberFormat(label=" ".join(dict.fromkeys(filter(None, map(label_of, sections)))), is_percentage="%" in bare)


def label_of(shown: str) -> str:
    """Return the text that is shown beside a number, without signs and brackets."""
    return " ".join(re.sub(r"[-+−()]", " ", shown).split())
