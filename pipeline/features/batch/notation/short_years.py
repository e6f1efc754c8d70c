"""Decides in which orders the two-digit dates of a column may be read. This module is trusted.

Invariant: the year is taken to stand last only if the column speaks against its standing first.
"""

from collections.abc import Collection, Iterable

from proofmint.pipeline.features.batch.notation.dates import Parts, short_dates_in
from proofmint.pipeline.features.batch.reading import DateOrder


def possible_orders(cells: Collection[str], other_votes: Iterable[str]) -> dict[str, dict[DateOrder, Parts]]:
    """Return the readings of each distinct cell. `other_votes` are those of the column's dates with full years."""
    orders = {cell: short_dates_in(cell) for cell in cells}
    if any(found.keys() == {DateOrder.YMD} for found in orders.values()):
        return orders
    if any(other_votes) or any(DateOrder.YMD not in found for found in orders.values()) or _repeats_its_last(orders):
        return {
            cell: {order: parts for order, parts in found.items() if order is not DateOrder.YMD}
            for cell, found in orders.items()
        }
    return orders


def _repeats_its_last(orders: dict[str, dict[DateOrder, Parts]]) -> bool:
    """Tell whether the last parts keep to one year or two in a row, while the first ones range more widely.

    Read with the year first, such dates would lie years apart, and all on the same day of the month. That does happen
    on the first of the month, and with hyphens, which year-first dates mostly have.
    """
    firsts, _, lasts = zip(*(found[DateOrder.YMD] for found in orders.values()), strict=True)
    is_plausible = min(lasts) == 1 or any("-" in cell for cell in orders)
    return not is_plausible and max(lasts) - min(lasts) < min(2, max(firsts) - min(firsts))
