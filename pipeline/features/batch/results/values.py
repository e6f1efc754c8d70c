"""Turns values into the texts of cells, for many rows at once.

Invariant: a text is exactly what `written` gives for that value.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.types import CONTENT, PRESENT, ListOf, OptionalOf, Quantity, Record, Type
from proofmint.claims.core.values import as_json
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.integer_columns import Amounts, Rows, times
from proofmint.claims.lower.loops.nested import MOST_ITEMS, Lists, Records, ValueColumn, value_at
from proofmint.claims.lower.shapes import Path
from proofmint.pipeline.features.batch.arrays import as_arrow, as_texts
from proofmint.pipeline.features.batch.sources.json_text import as_cell

ReadLeaf = Callable[[Fraction, Type], Value]  # It gives the value of a type that a number stands for.
_PLAIN_PLACES = 6  # Past these, Arrow writes small decimals with an exponent.


@dataclass(frozen=True)
class CellValues:
    """What fills some cells of one column of the results."""

    kind: Type
    content: ValueColumn
    rows: Rows  # Each value belongs to this row,
    items: Rows | None = None  # and to the item at this place, if it is in a list.

    def only(self, chosen: Rows) -> "CellValues":
        """Return the chosen cells."""
        items = None if self.items is None else self.items[chosen]
        return CellValues(self.kind, self.content.only(chosen), self.rows[chosen], items)

    def texts(self, read_leaf: ReadLeaf) -> pa.Array:
        """Return the text of each cell."""
        kind, content = self.kind, self.content
        firsts = places = np.arange(len(self.rows))
        if isinstance(content, Amounts) and (short := short_decimals(kind, content)) is not None:
            return short
        if isinstance(content, Amounts) and content.over is None:  # Dates, choices and flags repeat.
            _, firsts, places = np.unique(content.units, return_index=True, return_inverse=True)
        distinct = (as_cell(as_json(value_at(content, kind, at, read_leaf), kind)) for at in firsts.tolist())
        return as_texts(distinct).take(as_arrow(places))

    def less(self, other: "CellValues") -> "CellValues":
        """Return the exact differences of two columns of amounts, in the cells that both have."""
        here, there = [one.rows if one.items is None else one.rows * MOST_ITEMS + one.items for one in (self, other)]
        if not np.array_equal(here, there):
            _, own, others = np.intersect1d(here, there, assume_unique=True, return_indices=True)
            return self.only(own).less(other.only(others))
        ours, theirs = self.content, other.content
        assert isinstance(ours, Amounts) and isinstance(theirs, Amounts)
        step, over = common_step(ours.step, theirs.step) or ours.step, None
        # Twice each side fits its integers, so the difference does.
        first, second = (times(one.units, 2 * int(one.step / step)) // 2 for one in (ours, theirs))
        if ours.over is not None or theirs.over is not None:
            own, others = (np.asarray(1 if one.over is None else one.over).astype(object) for one in (ours, theirs))
            first, second, over = first.astype(object) * others, second.astype(object) * own, own * others
        return replace(self, content=Amounts(first - second, step, over))


def cell_values(cells: CellValues, path: Path = ()) -> Iterator[tuple[Path, CellValues]]:
    """Yield the cells of each field that is present, with the fields that lead to it. An item has cells of its own."""
    kind, content = cells.kind, cells.content
    if isinstance(kind, OptionalOf) and isinstance(content, Records):
        present = np.flatnonzero(cast(Amounts, content.fields[PRESENT]).units)
        yield from cell_values(replace(cells, kind=kind.content, content=content.fields[CONTENT]).only(present), path)
    elif isinstance(kind, Record) and isinstance(content, Records):
        for name, part in kind.fields:
            yield from cell_values(replace(cells, kind=part, content=content.fields[name]), (*path, name))
    elif isinstance(kind, ListOf) and isinstance(content, Lists) and cells.items is None:
        items = np.arange(len(content.owners)) - content.firsts[content.owners]
        yield from cell_values(CellValues(kind.item, content.flat, cells.rows[content.owners], items), path)
    elif len(cells.rows):
        yield path, cells


def short_decimals(kind: Type, amounts: Amounts) -> pa.Array | None:
    """Return the amounts as `written` gives them, but all at once. Return None for any other kind of value."""
    if not isinstance(kind, Quantity) or amounts.over is not None:
        return None
    least, needed = kind.unit.places or 0, decimal_places(amounts.step)
    if needed is None or (places := max(least, needed)) > _PLAIN_PLACES:
        return None
    units = times(amounts.units, int(amounts.step * 10**places))
    if units.dtype == object:
        return None
    content = pa.py_buffer(np.stack([units, units >> 63], axis=1))
    texts = pa.Array.from_buffers(pa.decimal128(38, places), len(units), [None, content]).cast(pa.string())
    if places > least:
        texts = pc.replace_substring_regex(texts, rf"(\.[0-9]{{{max(least, 1)}}}[0-9]*?)0+$", r"\1")
        texts = texts if least else pc.replace_substring_regex(texts, r"\.0$", "")
    return texts
