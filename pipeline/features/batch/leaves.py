"""Gathers the rows of a block that have the same cells, however long their lists are.

Invariant: a group's columns hold the values of its `rows`, in that order. One with flags has stand-ins where those are
false.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from proofmint.claims.lower.integer_columns import Amounts, Flags, Integers, Rows
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn
from proofmint.claims.lower.rows import filled_name
from proofmint.pipeline.features.batch.columns import Column


@dataclass(frozen=True)
class RowGroup:
    rows: Rows  # within the block, ascending
    cells: Mapping[str, ValueColumn]  # by the name of an input or a claimed value, without those that are empty

    def only(self, chosen: Rows | Flags) -> "RowGroup":
        """Return the group of the chosen rows."""
        return RowGroup(self.rows[chosen], {name: column.only(chosen) for name, column in self.cells.items()})


def groups_of(columns: Mapping[str, Column], rows: Rows, may_be_empty: Collection[str] = ()) -> Iterator[RowGroup]:
    """Yield these rows, which are in ascending order, in groups that have the same empty cells.

    Rows with a cell like `1/3` stand apart, so that the others need no denominators. All rows that have empty cells
    only among `may_be_empty` are one group, with a flag for each such cell, so that one plan serves them.
    """
    gaps = {name: column.is_empty[rows] for name, column in columns.items() if column.is_empty.any()}
    merged = [gaps.pop(name) for name in may_be_empty if name in gaps]
    keys = [*gaps.values(), *([np.any(merged, axis=0)] if merged else [])]
    if odd := {row for column in columns.values() for row in column.odd}:
        keys.append(np.isin(rows, list(odd)))
    for same in (rows[chosen] for chosen in alike(keys)) if keys else [rows]:
        first, cells = int(same[0]), dict[str, ValueColumn]()
        has_gaps = any(columns[name].is_empty[first] for name in may_be_empty)
        for name, column in columns.items():
            values = column.with_odd if first in odd else column.on_steps
            if has_gaps and name in may_be_empty and len(filled := _filled(column, rows, odd, first)):
                # An empty cell gets the value of a row near it, which is likely to be legal.
                cells[name] = values.only(filled[np.searchsorted(filled, same).clip(max=len(filled) - 1)])
                cells[filled_name(name)] = Amounts(~column.is_empty[same])
            elif not column.is_empty[first]:
                cells[name] = values if len(same) == len(column.is_empty) else values.only(same)
        yield RowGroup(same, cells)


def _filled(column: Column, rows: Rows, odd: set[int], like: int) -> Rows:
    """Return those of the rows whose cell is not empty, and can be read as that of the row `like` is."""
    filled = rows[~column.is_empty[rows]]
    return filled if like in odd or not column.odd else filled[~np.isin(filled, list(column.odd))]


def out_of_bounds(columns: Iterable[ValueColumn | None]) -> Flags | None:
    """Return which rows have a number outside its declared bounds, or None if none has. It only picks their path."""
    found: list[Flags] = []
    for column in columns:
        if isinstance(column, Amounts):
            least, most = column.expected
            found += [column.units < least] if least is not None and column.extremes[0] < least else []
            found += [column.units > most] if most is not None and column.extremes[1] > most else []
        elif isinstance(column, Records) and (fields := out_of_bounds(column.fields.values())) is not None:
            found.append(fields)
        elif isinstance(column, Lists) and (items := out_of_bounds([column.items])) is not None:
            before = np.concatenate([[0], np.cumsum(items)])
            found.append(before[column.starts + column.counts] > before[column.starts])
    return reduce(np.logical_or, found) if any(flags.any() for flags in found) else None


def count_items(column: ValueColumn) -> int:
    """Return how many items the longest of a column's outermost lists has, over all rows."""
    if isinstance(column, Records):
        return max(map(count_items, column.fields.values()), default=0)
    return int(column.counts.sum()) if isinstance(column, Lists) else 0


def alike(keys: Sequence[Integers]) -> list[Rows]:
    """Return the sets of places that agree in every key, each in ascending order."""
    ranks = np.array([np.unique(key, return_inverse=True)[1] for key in keys])
    order = np.lexsort(ranks)
    return np.split(order, np.flatnonzero(np.diff(ranks[:, order]).any(axis=0)) + 1)
