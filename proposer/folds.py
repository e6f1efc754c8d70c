"""Proposes running totals, extremes and orders for columns. The provers check each of them lane by lane."""

from collections.abc import Sequence

import numpy as np

from proofmint.claims.lower.integer_columns import Amounts, Integers, Rows, extremes, narrowed
from proofmint.claims.lower.plan import NARROW_LIMIT


def running_totals(units: Integers, starts: Rows) -> Integers:
    """Return the sum up to each lane, begun anew at each of `starts`."""
    if max(map(abs, extremes(units))) * len(units) > NARROW_LIMIT:
        units = units.astype(object)
    totals = np.cumsum(units)
    return narrowed(totals - np.repeat((totals - units)[starts], np.diff(starts, append=len(units))))


def extreme_places(amounts: Amounts, starts: Rows, *, is_least: bool) -> Rows:
    """Return the lane of the least or the greatest amount in each stretch, which begins at one of `starts`."""
    sizes = amounts.units
    if amounts.over is not None:  # Two different quotients differ by at least one over the square of the denominators.
        sizes = (sizes.astype(object) << 2 * extremes(amounts.over)[1].bit_length()) // amounts.over.astype(object)
    best = (np.minimum if is_least else np.maximum).reduceat(sizes, starts)
    found = np.flatnonzero(sizes == np.repeat(best, np.diff(starts, append=len(sizes))))
    return found[np.searchsorted(found, starts)]


def ascending_order(keys: Sequence[Integers]) -> Rows:
    """Return the lanes in the order of the first key, then of the second, and so on."""
    return np.lexsort([np.unique(key, return_inverse=True)[1] if key.dtype == object else key for key in keys[::-1]])
