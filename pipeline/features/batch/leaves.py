"""Gathers the rows of a block that have the same cells, however long their lists are.

Invariant: a group's columns hold the values of its `rows`, in that order.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from proofmint.claims.lower.integer_columns import Flags, Integers, Rows
from proofmint.claims.lower.loops.nested import ValueColumn
from proofmint.pipeline.features.batch.columns import Column


@dataclass(frozen=True)
class RowGroup:
    rows: Rows  # within the block, ascending
    cells: Mapping[str, ValueColumn]  # by the name of an input or a claimed value, without those that are empty

    def only(self, chosen: Rows | Flags) -> "RowGroup":
        """Return the group of the chosen rows."""
        return RowGroup(self.rows[chosen], {name: column.only(chosen) for name, column in self.cells.items()})


def groups_of(columns: Mapping[str, Column], rows: Rows) -> Iterator[RowGroup]:
    """Yield these rows, which are in ascending order, in groups that have the same empty cells.

    Rows with a cell like `1/3` stand apart, so that the others need no denominators.
    """
    keys = [column.is_empty[rows] for column in columns.values() if column.is_empty.any()]
    if odd := {row for column in columns.values() for row in column.odd}:
        keys.append(np.isin(rows, list(odd)))
    for same in (rows[chosen] for chosen in alike(keys)) if keys else [rows]:
        first = int(same[0])
        filled = {name: column for name, column in columns.items() if not column.is_empty[first]}
        cells = {name: column.with_odd if first in odd else column.on_steps for name, column in filled.items()}
        is_all = all(len(same) == len(column.is_empty) for column in filled.values())
        yield RowGroup(same, cells if is_all else {name: column.only(same) for name, column in cells.items()})


def alike(keys: Sequence[Integers]) -> list[Rows]:
    """Return the sets of places that agree in every key, each in ascending order."""
    ranks = np.array([np.unique(key, return_inverse=True)[1] for key in keys])
    order = np.lexsort(ranks)
    return np.split(order, np.flatnonzero(np.diff(ranks[:, order]).any(axis=0)) + 1)
