"""Holds what the claims about a table read of each row, in pieces on disk.

This module is trusted. Its invariants:
- Each row that was added is in one piece, with its number.
- Two texts have the same code only if they are the same text, whichever pieces they stand in.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from fractions import Fraction
from functools import partial

import numpy as np

from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.terms import text_code
from proofmint.claims.core.types import Choice, Plain, Type
from proofmint.claims.lower.aggregates import ROW_NUMBER
from proofmint.claims.lower.integer_columns import Amounts, Rows, narrowed
from proofmint.claims.lower.loops.nested import ValueColumn
from proofmint.claims.lower.rows import RowRule
from proofmint.pipeline.features.batch.across.spill import ColumnStore
from proofmint.pipeline.features.batch.across.stacking import with_leaves
from proofmint.pipeline.features.batch.tally import KeptRows

LISTED_TEXTS = 200_000


class TableTexts:
    """The first texts get short codes from a list. Later ones are spelt out in their codes, so the list stays short."""

    def __init__(self, of_the_rule: Mapping[str, int]) -> None:
        self._codes, self._by_code, self._listed = dict(of_the_rule), list(of_the_rule), len(of_the_rule) + LISTED_TEXTS

    def code(self, text: str) -> int:
        """Return the code of a text."""
        if text not in self._codes:
            if len(self._by_code) >= self._listed:
                return self._listed + text_code(text)
            self._codes[text] = len(self._by_code)
            self._by_code.append(text)
        return self._codes[text]

    def number(self, value: Value) -> Fraction:
        """Return the number that stands for a single value."""
        assert isinstance(value, str | Fraction | bool)
        return Fraction(self.code(value) if isinstance(value, str) else value)

    def value(self, number: Fraction, kind: Type) -> Value:
        """Return the value of this type that a number stands for."""
        if not _is_text(kind):
            return number == 1 if kind is Plain.BOOL else number
        if (spelt := int(number) - self._listed) < 0:
            return self._by_code[int(number)]
        return spelt.to_bytes(-(-spelt.bit_length() // 8))[1:].decode()


class KeptTable:
    """For one thread. Its methods raise OSError."""

    def __init__(self, check: RowRule, cleanup: ExitStack) -> None:
        self.count, self.texts, self._kinds = 0, TableTexts(check.codes), check.kinds
        self._store = ColumnStore(cleanup)

    def add(self, kept: KeptRows, first_row: int) -> None:
        """Take some rows, whose offsets count from the row with this number."""
        recode = partial(self._recoded, kept.texts)
        cells = {name: with_leaves(column, self._kinds[name], recode) for name, column in kept.cells.items()}
        self._store.put("rows", (kept.offsets + first_row, cells))
        self.count += len(kept.offsets)

    def _recoded(self, by_code: list[str], amounts: Amounts, kind: Type) -> Amounts:
        if not _is_text(kind):
            return amounts
        used, places = np.unique(amounts.wholes(), return_inverse=True)
        return Amounts(narrowed(np.array([self.texts.code(by_code[code]) for code in used.tolist()], object))[places])

    def pieces(self) -> Iterator[tuple[Rows, dict[str, ValueColumn]]]:
        """Yield the numbers of some rows, and their columns without the empty ones. The order is always the same."""
        for numbers, cells in self._store.get("rows"):
            yield numbers, cells | {ROW_NUMBER.data: Amounts(numbers)}


def _is_text(kind: Type) -> bool:
    return isinstance(kind, Choice) or kind is Plain.TEXT
