"""The operators on lists, for all lanes at once. They move items and add them up, and need no plan.

Invariants:
- Where the evaluator's operator has a value, the lane has that value. Where it fails, the lane has some value.
- A sum is taken in 64 bits only if it would fit with each of its items as large as the largest.
- Each function may raise TooManyItems.
"""

from collections.abc import Sequence

import numpy as np

from proofmint.claims.core.terms import Sort
from proofmint.claims.lower.integer_columns import Amounts, Flags, Integers, Rows, bit_lengths, narrowed
from proofmint.claims.lower.loops.nested import Lists, ValueColumn, blank, require_room, stacked
from proofmint.claims.lower.plan import NARROW_LIMIT


def listed(columns: Sequence[ValueColumn], count: int) -> Lists:
    """Return for each of `count` lanes the list of its values in one or more columns."""
    require_room(len(columns) * count)
    places = np.arange(len(columns) * count).reshape(len(columns), count).T.ravel()
    return Lists.of(np.full(count, len(columns)), stacked(columns).only(places))


def joined(first: Lists, second: Lists) -> Lists:
    """Return for each lane the items of its first list, and then those of its second."""
    order = np.argsort(np.concatenate([first.owners, second.owners]), kind="stable")
    require_room(len(order))
    return Lists.of(first.counts + second.counts, stacked([first.flat, second.flat]).only(order))


def chosen(condition: Flags, then: Lists, otherwise: Lists) -> Lists:
    """Return for each lane one of its two lists."""
    return joined(
        Lists(then.starts, then.counts * condition, then.items),
        Lists(otherwise.starts, otherwise.counts * ~condition, otherwise.items),
    )


def item_at(lists: Lists, index: Rows, sort: Sort) -> ValueColumn:
    """Return each list's item at its index. The items have this sort."""
    is_inside = (index >= 0) & (index < lists.counts)
    if not is_inside.any():
        return blank(sort, len(index))
    places = lists.starts + index
    return lists.items_at(np.where(is_inside, places, places[is_inside.argmax()]))


def sliced(lists: Lists, first: Rows, stop: Rows) -> Lists:
    """Return each list's items from `first` to just below `stop`."""
    first = np.clip(first, 0, lists.counts)
    return Lists(lists.starts + first, np.clip(stop, first, lists.counts) - first, lists.items)


def filtered(lists: Lists, is_kept: Flags) -> Lists:
    """Return the lists with only the kept items. `is_kept` has a lane for each item of `lists.flat`."""
    return Lists.of(_each(np.add, is_kept.astype(np.int64), lists, 0), lists.flat.only(np.flatnonzero(is_kept)))


def all_true(lists: Lists, holds: Flags) -> Amounts:
    """Return whether all of each list's items meet a test. `holds` has a lane for each item of `lists.flat`."""
    return Amounts(_each(np.logical_and, holds, lists, 1))


def reduced(by: np.ufunc, lists: Lists) -> Amounts:
    """Return the sum, the least or the greatest of each list of numbers, and 0 for an empty one."""
    items = _numbers(lists)
    units, over = _on_one_denominator(lists)
    largest = max(map(abs, Amounts(units).extremes))
    if by is np.add and largest * int(lists.counts.max(initial=0)) > NARROW_LIMIT:
        units = units.astype(object)
    return Amounts(narrowed(_each(by, units, lists, 0)), items.step, over)


def running_totals(lists: Lists) -> Amounts:
    """Return for each number of `lists.flat` the total of its list up to it, and with it."""
    units, over = _on_one_denominator(lists)
    is_wide = max(map(abs, Amounts(units).extremes)) * len(units) > NARROW_LIMIT
    through = np.cumsum(units.astype(object) if is_wide else units)  # These totals run on from list to list.
    totals = through - (through - units)[lists.firsts[lists.owners]]
    return Amounts(narrowed(totals), _numbers(lists).step, None if over is None else over[lists.owners])


def in_order(lists: Lists, keys: Lists) -> Lists:
    """Return each list's items in the order of their keys, which are as many. A tie goes to the earlier item."""
    lists = Lists(lists.starts, keys.counts, lists.items)
    return Lists.of(keys.counts, lists.flat.only(np.lexsort((_ranks(_on_one_denominator(keys)[0]), keys.owners))))


def without_repeats(lists: Lists, keys: Lists) -> Lists:
    """Return the items whose key no earlier item of their list has. Each key is a list of numbers."""
    each = keys.flat
    assert isinstance(each, Lists)
    numbers = _numbers(each)
    parts = [numbers.units] if numbers.over is None else list(numbers.in_lowest_terms())
    kinds = keys.owners  # Items are of one kind while they are in one list and their keys agree so far.
    for ranks in map(_ranks, parts):
        for place in range(int(each.counts.max(initial=0))):
            here = np.where(place < each.counts, ranks.take(each.firsts + place, mode="clip") + 1, 0)
            kinds = _ranks(kinds * (len(ranks) + 1) + here)
    is_first = np.zeros(len(kinds), bool)
    is_first[np.unique(kinds, return_index=True)[1]] = True
    return filtered(Lists(lists.starts, keys.counts, lists.items), is_first)


def _numbers(lists: Lists) -> Amounts:
    """Return the items of lists of numbers."""
    assert isinstance(lists.flat, Amounts)
    return lists.flat


def _each(by: np.ufunc, values: Integers, lists: Lists, if_empty: int) -> Integers:
    """Return each list's values, combined. There is one value for each item of `lists.flat`."""
    combined, filled = np.full(len(lists.counts), if_empty, values.dtype), np.flatnonzero(lists.counts)
    combined[filled] = by.reduceat(values, lists.firsts[filled])
    return combined


def _on_one_denominator(lists: Lists) -> tuple[Integers, Integers | None]:
    """Return the units of each item over a denominator that its list shares, and those denominators, if any."""
    items = _numbers(lists)
    if items.over is None:
        return items.units, None
    common = _each(np.lcm, items.over.astype(object), lists, 1)
    require_room(bits=int((bit_lengths(common) * lists.counts).sum()))
    return narrowed(items.units.astype(object) * (common[lists.owners] // items.over)), narrowed(common)


def _ranks(values: Integers) -> Rows:
    """Return for each value how many distinct ones are less."""
    return np.unique(values, return_inverse=True)[1]
