"""States rows for Lean's kernel with their lists as variables, so that one statement serves all lengths.

A row takes a stretch of lanes, as `EveryStretch` in lean/Proofmint/Columns/Table.lean reads them.

Invariants:
- A row's own values stand in its first lane, and each list's items from there on. No two stretches overlap.
- Column 0 holds 0 in each row's first lane, so the kernel's theorem covers every row.
- A hint adds a column or lengthens a stretch. It never changes a value that the statement reads.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from proofmint.claims.core.binding import function
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.terms import BOOL, NUMBER, ListSort, Op, RecordSort, Sort, Term, item, make, variable
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn

FlatColumn = Amounts | Lists  # It has a number for each row, or a list of numbers. Neither has an `over`.
FIRST_STATED = 2  # The columns before it count a row's lanes, and hold the last count.


@dataclass(frozen=True)
class StatedList:
    """A list as the kernel reads it from columns."""

    length: Term
    item: Term  # This is a LAMBDA of the index.


@dataclass(frozen=True, eq=False)
class StretchStatement:
    """The condition holds on each of `count` rows, where each variable has the value of its column or its list."""

    condition: Term
    columns: Mapping[Term, FlatColumn]
    lists: Mapping[Term, StatedList]
    count: int
    codes: Mapping[str, int]


class ColumnNames:
    """Gives flat columns their variables, which follow from the order and the sorts of the values alone."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.columns: dict[Term, FlatColumn] = {}
        self.lists: dict[Term, StatedList] = {}

    def add(self, column: FlatColumn) -> Term:
        """Return a new variable for a column."""
        sort = ListSort(NUMBER) if isinstance(column, Lists) else NUMBER
        self.columns[var := variable(f"#{self._prefix} {len(self.columns)}", sort)] = column
        return var

    def value(self, column: ValueColumn, sort: Sort) -> Term:
        """Return the term that reads a value of this sort from new columns. Raise LimitReached and TooManyItems."""
        if isinstance(column, Lists):
            assert isinstance(sort, ListSort)
            stated = StatedList(self.add(Amounts(column.counts)), self.items(column, sort.item))
            self.lists[var := variable(f"#{self._prefix} list {len(self.lists)}", sort)] = stated
            return var
        return _built(column, sort, self.value, self.add)

    def items(self, lists: Lists, sort: Sort) -> Term:
        """Return the LAMBDA that reads items of this sort by their index. Raise LimitReached and TooManyItems."""

        def read(column: ValueColumn, of: Sort, index: Term) -> Term:
            if isinstance(column, Lists):
                raise LimitReached("it has a list within a list")
            return _built(
                column,
                of,
                lambda part, its: read(part, its, index),
                lambda leaf: item(self.add(Lists.of(lists.counts, leaf)), index),
            )

        return function(lambda index: read(lists.flat, sort, index))


def _built(
    column: Amounts | Records, sort: Sort, part: Callable[[ValueColumn, Sort], Term], leaf: Callable[[Amounts], Term]
) -> Term:
    """Return the term for a record, a number or a condition, from the terms for its fields or its whole numbers."""
    if isinstance(column, Records):
        assert isinstance(sort, RecordSort)
        fields = [part(column.fields[name], of) for name, of in sort.fields]
        return make(Op.RECORD, *fields, data=tuple(name for name, _ in sort.fields), sort=sort)
    above, *below = [
        leaf(Amounts(one.units.astype(np.int64), one.step) if one.units.dtype == bool else one) for one in column.leaves
    ]
    value = above / below[0] if below else above
    return value.eq(1) if sort is BOOL else value


def stretch_lengths(columns: Sequence[FlatColumn], count: int) -> Rows:
    """Return how many lanes each of `count` rows takes."""
    return reduce(np.maximum, [one.counts for one in columns if isinstance(one, Lists)], np.ones(count, np.intp))


def in_lanes(columns: Sequence[FlatColumn], count: int) -> list[Amounts]:
    """Return the two columns that count lanes, and then the given ones. Lanes past the end of a list hold 0."""
    lengths = stretch_lengths(columns, count)
    firsts = np.cumsum(lengths) - lengths
    positions = np.arange(lengths.sum()) - np.repeat(firsts, lengths)
    laid = [Amounts(positions), Amounts(np.repeat(lengths - 1, lengths))]
    for column in columns:
        if isinstance(column, Amounts):
            laid.append(Amounts(np.repeat(column.units, lengths), column.step))
            continue
        items = column.flat
        assert isinstance(items, Amounts)
        units = np.zeros(len(positions), items.units.dtype)
        units[positions < np.repeat(column.counts, lengths)] = items.units
        laid.append(Amounts(units, items.step))
    return laid
