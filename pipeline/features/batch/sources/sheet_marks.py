"""Holds what a sheet says of its cells beside their values: totals, and conditional formats. This module is trusted.

Invariant: a conditional format counts as shown unless its condition is a simple comparison that is plainly false.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

LAST_ROW, LAST_COLUMN = 2**24, 2**14
CellLookup = Callable[[int, int], str | Decimal | None]  # It takes a row and a column, and gives None if in doubt.

_RANGE_SUM = re.compile(
    r"[=+]*(?:ROUND\()?(?:SUM\(|SUBTOTAL\((?:9|109)[,;])([A-Z]{1,3})([0-9]+):\1([0-9]+)\)(?:[,;][0-9]\))?"
)
_OTHER_SUMMARY = re.compile(r"\b(?:AVERAGE|COUNT|MIN|MAX|MEDIAN)\w*\(|SUBTOTAL\((?!9\b|109\b)", re.I)
_COMPARISON = re.compile(
    r'\s*(\$?)([A-Z]{1,3})(\$?)([0-9]{1,8})\s*(<>|<=|>=|[=<>])\s*(?:"([ !#-~€£¥]*)"|(-?[0-9]+(?:\.[0-9]+)?))\s*'
)
_OPERATORS = {
    "=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


@dataclass(frozen=True)
class ConditionalLabel:
    """The text that a conditional format shows beside the numbers of a range."""

    rows: range
    columns: range
    label: str
    condition: str  # It is a formula, written for the cell `anchor`.
    anchor: tuple[int, int]

    def may_show(self, row: int, column: int, look_up: CellLookup) -> bool:
        """Return whether the condition may hold for the cell at this row and column, both from 0."""
        if not (parts := _comparison(self.condition)):
            return True
        fixed_column, letters, fixed_row, number, sign, text, numeral = parts.groups()
        value = look_up(
            int(number) - 1 + (0 if fixed_row else row - self.anchor[0]),
            column_of(letters) + (0 if fixed_column else column - self.anchor[1]),
        )
        if isinstance(value, Decimal) and numeral:
            return bool(_OPERATORS[sign](value, Decimal(numeral)))
        if isinstance(value, str) and text is not None and sign in ("=", "<>"):
            return bool(_OPERATORS[sign](value.casefold(), text.casefold()))
        return True


_comparison = lru_cache(256)(_COMPARISON.fullmatch)


@dataclass
class SheetMarks:
    """A reader fills these in as it goes, so they are whole only after the sheet's last row."""

    summing_rows: set[int] = field(default_factory=set)  # A formula in each sums its own column.
    totals_rows: set[int] = field(default_factory=set)  # The workbook declares these as a table's totals.
    other_summaries: dict[int, set[int]] = field(default_factory=dict)  # By row, the columns of averages and counts.
    labels: list[ConditionalLabel] = field(default_factory=list)

    def note_formula(self, row: int, column: int, formula: str) -> None:
        """Record what the formula of the cell at this row and column, both from 0, says about totals."""
        if ":" not in formula and "[" not in formula:
            return
        if found := _RANGE_SUM.fullmatch(re.sub(r"^of:|[\s$[\].]", "", formula).upper()):
            if column_of(found[1]) == column and not int(found[2]) <= row + 1 <= int(found[3]):
                self.summing_rows.add(row)
        elif _OTHER_SUMMARY.match(formula.removeprefix("of:").lstrip("=+")):
            self.other_summaries.setdefault(row, set()).add(column)


def range_of(address: str) -> tuple[range, range]:
    """Return the rows and the columns, from 0, of a range such as B2:C9, B2, B:C or 2:9. Raises ValueError."""
    ends = [re.split(r"(?=[0-9])|$", end, maxsplit=1) for end in address.replace("$", "").split(":")]
    rows = [int(digits) - 1 for _, digits in ends if digits] or [0, LAST_ROW]
    columns = [column_of(letters) for letters, _ in ends if letters] or [0, LAST_COLUMN]
    return range(min(rows), max(rows) + 1), range(min(columns), max(columns) + 1)


@lru_cache(LAST_COLUMN)
def column_of(letters: str) -> int:
    """Return the place, from 0, of a column such as AB. Raises ValueError."""
    name = letters.replace("$", "").upper()
    column = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(name[:4]))) - 1
    if not (name.isalpha() and column < LAST_COLUMN):
        raise ValueError(f"it has a column called {letters[:10]!a}")
    return column


def letters_of(column: int) -> str:
    """Return the letters of the column at this place, from 0."""
    return (letters_of(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
