"""Decides in which orders the two-digit dates of a column may be read. This module is trusted.

Invariant: the year is taken to stand last only if the column speaks against its standing first.
"""

from collections.abc import Collection, Iterable, Sequence

from proofmint.pipeline.features.batch.notation.dates import YearMonthDay, short_dates_in
from proofmint.pipeline.features.batch.reading import DateOrder


def possible_orders(cells: Collection[str], other_votes: Iterable[str]) -> dict[str, dict[DateOrder, YearMonthDay]]:
    """Return the readings of distinct cells, given in the file's order. `other_votes` are of dates with full years."""
    orders = {cell: short_dates_in(cell) for cell in cells}
    if any(found.keys() == {DateOrder.YMD} for found in orders.values()):
        return orders
    if any(other_votes) or any(DateOrder.YMD not in found for found in orders.values()) or _repeats_its_last(orders):
        return {
            cell: {order: parts for order, parts in found.items() if order is not DateOrder.YMD}
            for cell, found in orders.items()
        }
    return orders


def _repeats_its_last(orders: dict[str, dict[DateOrder, YearMonthDay]]) -> bool:
    """Tell whether the last parts keep to one year or two in a row, while the first ones range more widely.

    Read with the year first, such dates would lie years apart, and all on one day of the month. That does happen on the
    first of a month, and in a schedule, which is then in order. With hyphens, year-first dates are too usual to rule
    out unless the column is in order only the other way.
    """
    firsts, _, lasts = zip(*(found[DateOrder.YMD] for found in orders.values()), strict=True)
    if min(lasts) == 1 or max(lasts) - min(lasts) >= min(2, max(firsts) - min(firsts)):
        return False
    in_order = {order for order in DateOrder if _is_in_order([found.get(order) for found in orders.values()])}
    if any("-" in cell for cell in orders):
        return bool(in_order) and DateOrder.YMD not in in_order
    return in_order != {DateOrder.YMD}


def _is_in_order(dates: Sequence[YearMonthDay | None]) -> bool:
    """Tell whether all are dates, and run forwards or backwards."""
    known = sorted(filter(None, dates))
    return list(dates) in (known, known[::-1])
