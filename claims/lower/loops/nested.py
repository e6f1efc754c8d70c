"""Holds a column of lists or records as flat columns of numbers. Each place in a column is a lane.

Invariants:
- A step is positive, and so is each `over`. A condition is 1 or 0, and a text is its code.
- Each list lies within its `items`. Lists may overlap, and may stand there in any order.
- No array is written to once a column holds it.
- No flat column is made with more than `MOST_ITEMS` lanes, so memory does not follow the lengths of lists.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.terms import ListSort, RecordSort, Sort
from proofmint.claims.core.types import ListOf, Record, Type
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.integer_columns import Amounts, Lanes, Rows, narrowed

MOST_ITEMS = 2**20
BITS_FOR_AN_ITEM = 512  # Numbers that are longer than this count as several items.


class TooManyItems(LimitReached):
    """The lanes need `share` times the room that there is. Fewer rows at once may fit."""

    def __init__(self, share: int) -> None:
        super().__init__("its lists are too long")
        self.share = share


def require_room(items: int = 0, bits: int = 0) -> None:
    """Raise TooManyItems if a column may not have so many items, or so many bits in all."""
    if (needed := max(items, bits // BITS_FOR_AN_ITEM)) > MOST_ITEMS:
        raise TooManyItems(-(-needed // MOST_ITEMS))


@dataclass(frozen=True)
class Records:
    """A column of records, as a column for each field."""

    fields: Mapping[str, "ValueColumn"]

    def only(self, lanes: Lanes) -> "Records":
        """Return the records of these lanes."""
        return Records({name: column.only(lanes) for name, column in self.fields.items()})


@dataclass(frozen=True)
class Lists:
    """A column of lists, each of which is the `count` items from its `start` on."""

    starts: Rows
    counts: Rows
    items: "ValueColumn | None"  # With None, the item at each place is that place's number, so a range takes no room.

    @staticmethod
    def of(counts: Rows, items: "ValueColumn") -> "Lists":
        """Return the lists of these lengths, whose items follow one another."""
        return Lists(np.cumsum(counts) - counts, counts, items)

    def only(self, lanes: Lanes) -> "Lists":
        """Return the lists of these lanes."""
        return Lists(self.starts[lanes], self.counts[lanes], self.items)

    def items_at(self, places: Rows) -> "ValueColumn":
        """Return the items at these places of `items`."""
        return Amounts(places) if self.items is None else self.items.only(places)

    @cached_property
    def firsts(self) -> Rows:
        """Return where each list starts in `flat`. Raise TooManyItems."""
        require_room(int(self.counts.sum()))
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def owners(self) -> Rows:
        """Return for each item of `flat` the lane of its list. Raise TooManyItems."""
        return np.repeat(np.arange(len(self.firsts)), self.counts)

    @cached_property
    def flat(self) -> "ValueColumn":
        """Return the items of the first list, then those of the next, and so on. Raise TooManyItems."""
        total = int(self.counts.sum())
        if self.items is not None and np.array_equal(self.starts, self.firsts):
            return self.items.only(slice(total))
        return self.items_at(np.repeat(self.starts - self.firsts, self.counts) + np.arange(total))


ValueColumn = Amounts | Lists | Records


def blank(sort: Sort, count: int) -> ValueColumn:
    """Return a column of zeros and empty lists, for lanes whose value is never used."""
    if isinstance(sort, RecordSort):
        return Records({name: blank(part, count) for name, part in sort.fields})
    zeros = np.zeros(count, np.int64)
    return Lists(zeros, zeros, blank(sort.item, 0)) if isinstance(sort, ListSort) else Amounts(zeros)


def stacked(columns: Sequence[Any]) -> ValueColumn:
    """Return a copy of the lanes of one or more columns of one sort, one after another. Raise TooManyItems."""
    if isinstance(columns[0], Records):
        return Records({name: stacked([one.fields[name] for one in columns]) for name in columns[0].fields})
    if isinstance(columns[0], Lists):
        require_room(int((counts := np.concatenate([one.counts for one in columns])).sum()))
        return Lists.of(counts, stacked([one.flat for one in columns]))
    step = common_step(*{one.step for one in columns})
    assert step is not None
    units = narrowed(np.concatenate([one.in_steps(step).units for one in columns]))
    if all(one.over is None for one in columns):
        return Amounts(units, step)
    overs = [np.ones(len(one.units), np.int64) if one.over is None else one.over for one in columns]
    return Amounts(units, step, narrowed(np.concatenate(overs)))


def value_at(column: ValueColumn, kind: Type, lane: int, single: Callable[[Fraction, Type], Any]) -> Any:
    """Return the value in one lane. `single` gives the value that a number stands for, from its type."""
    if isinstance(column, Records):
        assert isinstance(kind, Record)
        return {name: value_at(column.fields[name], of, lane, single) for name, of in kind.fields}
    if isinstance(column, Lists):
        assert isinstance(kind, ListOf)
        items = column.items_at(column.starts[lane] + np.arange(count := int(column.counts[lane])))
        return tuple([value_at(items, kind.item, at, single) for at in range(count)])
    return single(column.at(lane), kind)


def column_of(values: Sequence[Any], kind: Type, number: Callable[[Any], Fraction]) -> ValueColumn:
    """Return the column of these values of one type. `number` gives the number that stands for a single value."""
    if isinstance(kind, Record):
        return Records({name: column_of([one[name] for one in values], of, number) for name, of in kind.fields})
    if isinstance(kind, ListOf):
        items = column_of([item for one in values for item in one], kind.item, number)
        return Lists.of(np.array(list(map(len, values)), np.intp), items)
    numbers = list(map(number, values))
    above = narrowed(np.array([one.numerator for one in numbers], object))
    return Amounts(above, over=narrowed(np.array([one.denominator for one in numbers], object)))
