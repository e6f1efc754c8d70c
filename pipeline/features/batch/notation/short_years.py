"""Decides in which orders the two-digit dates of a column may be read. This module is trusted.

Invariants:
- The year is taken to stand last only if the column speaks against its standing first.
- A few cells, which may be mistyped, do not turn round a column whose other cells speak against them.
"""

from calendar import monthrange
from collections.abc import Collection, Iterable, Sequence

from proofmint.pipeline.features.batch.notation.dates import YearMonthDay, short_dates_in
from proofmint.pipeline.features.batch.reading import DateOrder

_Readings = dict[str, dict[DateOrder, YearMonthDay]]
_YEAR, _MONTH, _DAY = range(3)  # These are the places of the parts, with the year first.
_YEARS_APART, _YEARS_APART_IN_ONE_MONTH = 6, 3


def possible_orders(cells: Collection[str], other_votes: Iterable[str]) -> _Readings:
    """Return the readings of distinct cells, given in the file's order. `other_votes` are of dates with full years.

    A cell that may be mistyped is left out, so that it settles nothing.
    """
    orders = {cell: short_dates_in(cell) for cell in cells}
    either = {cell: found for cell, found in orders.items() if DateOrder.YMD in found and len(found) > 1}
    has_year_first = any(found.keys() == {DateOrder.YMD} for found in orders.values())
    if len(orders) > len(either) > len(orders) / 2:
        year, day = (_DAY, _YEAR) if has_year_first else (_YEAR, _DAY)  # The other cells might be read so.
        if _spread(either, year) < min(2, _spread(either, day)):
            return either
    if has_year_first:
        return orders
    if any(other_votes) or len(either) < len(orders) or _repeats_its_last(orders):
        return {
            cell: {order: parts for order, parts in found.items() if order is not DateOrder.YMD}
            for cell, found in orders.items()
        }
    return orders


def _spread(orders: _Readings, place: int) -> int:
    """Return how far one part of the dates ranges."""
    parts = [found[DateOrder.YMD][place] for found in orders.values()]
    return max(parts) - min(parts)


def _repeats_its_last(orders: _Readings) -> bool:
    """Tell whether the last parts keep to one year or two in a row, while the first ones range widely.

    Read with the year first, such dates would lie years apart, and all on one day of the month. That does happen on a
    month's first, middle and last day, on the paydays of a few years, and in a schedule, which is then in order. With
    hyphens, year-first dates are too usual to rule out unless the column is in order only the other way.
    """
    dates = [found[DateOrder.YMD] for found in orders.values()]
    years_apart = _YEARS_APART if _spread(orders, _MONTH) else _YEARS_APART_IN_ONE_MONTH
    if _spread(orders, _DAY) > 1 or _spread(orders, _YEAR) < years_apart:
        return False
    if any(day in (1, 15, monthrange(2000 + year, month)[1]) for year, month, day in dates):
        return False
    in_order = {order for order in DateOrder if _is_in_order([found.get(order) for found in orders.values()])}
    if any("-" in cell for cell in orders):
        return bool(in_order) and DateOrder.YMD not in in_order
    return in_order != {DateOrder.YMD}


def _is_in_order(dates: Sequence[YearMonthDay | None]) -> bool:
    """Tell whether all are dates, and run forwards or backwards."""
    known = sorted(filter(None, dates))
    return list(dates) in (known, known[::-1])
