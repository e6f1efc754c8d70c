"""Turns values into the texts of cells, for many rows at once.

Invariant: a text is exactly what `written` gives for that value.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.types import CONTENT, PRESENT, ListOf, OptionalOf, Quantity, Record, Type
from proofmint.claims.core.values import as_json
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.integer_columns import Amounts, Flags, times
from proofmint.claims.lower.shapes import Path
from proofmint.pipeline.features.batch.arrays import as_arrow, as_texts
from proofmint.pipeline.features.batch.sources.json_text import as_cell

ReadLeaf = Callable[[Fraction, Type], Value]  # It gives the value of a type that a number stands for.
_PLAIN_PLACES = 6  # Past these, Arrow writes small decimals with an exponent.


@dataclass(frozen=True)
class CellValue:
    """What fills one cell in each of some rows."""

    kind: Type
    content: Any  # It is one row's value, or a value of many rows with `Amounts` for its leaves.
    is_present: Flags | bool

    def texts(self, count: int, read_leaf: ReadLeaf) -> pa.Array:
        """Return the cells of the `count` rows, whether the value is present in them or not."""
        kind, content = self.kind, self.content
        if not isinstance(content, Amounts):
            return as_texts(as_cell(as_json(_in_row(content, kind, at, read_leaf), kind)) for at in range(count))
        if (short := short_decimals(kind, content)) is not None:
            return short
        firsts = places = np.arange(count)
        if content.over is None:  # Dates, choices and flags repeat.
            _, firsts, places = np.unique(content.units, return_index=True, return_inverse=True)
        return as_texts(as_cell(as_json(read_leaf(content.at(at), kind), kind)) for at in firsts.tolist()).take(
            as_arrow(places)
        )

    def less(self, other: "CellValue") -> "CellValue":
        """Return the exact difference of two amounts. This one has no denominator of its own in each row."""
        ours, theirs, is_present = self.content, other.content, self.is_present & other.is_present
        if not isinstance(ours, Amounts):
            return CellValue(self.kind, ours - theirs, is_present)
        step = common_step(ours.step, theirs.step) or ours.step
        # Twice each side fits its integers, so the difference does.
        first, second = (times(one.units, 2 * int(one.step / step)) // 2 for one in (ours, theirs))
        if theirs.over is not None:
            first = first.astype(object) * theirs.over
        return CellValue(self.kind, Amounts(first - second, step, theirs.over), is_present)


def cell_values(
    value: Any, kind: Type, path: Path = (), item: int | None = None, is_present: Flags | bool = True
) -> Iterator[tuple[tuple[Path, int | None], CellValue]]:
    """Yield each cell of a value, with the fields that lead to it and the place of its item, if it is in a list."""
    if isinstance(kind, OptionalOf):
        flag = value[PRESENT].units != 0 if isinstance(value[PRESENT], Amounts) else value[PRESENT]
        yield from cell_values(value[CONTENT], kind.content, path, item, is_present & flag)
    elif isinstance(kind, Record):
        for name, part in kind.fields:
            yield from cell_values(value[name], part, (*path, name), item, is_present)
    elif isinstance(kind, ListOf) and item is None:
        for at, one in enumerate(value):
            yield from cell_values(one, kind.item, path, at, is_present)
    else:
        yield (path, item), CellValue(kind, value, is_present)


def _in_row(content: Any, kind: Type, row: int, read_leaf: ReadLeaf) -> Any:
    """Return one row's value."""
    if isinstance(kind, ListOf):
        return tuple(_in_row(one, kind.item, row, read_leaf) for one in content)
    if isinstance(kind, Record):
        return {name: _in_row(content[name], part, row, read_leaf) for name, part in kind.fields}
    return read_leaf(content.at(row), kind) if isinstance(content, Amounts) else content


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
