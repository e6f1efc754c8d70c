"""Puts columns together, and keeps their numbers short.

This module is trusted. Invariant: no lane changes its value.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np

from proofmint.claims.core.types import ListOf, Record, Type
from proofmint.claims.lower.integer_columns import Amounts, Rows, narrowed
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn, stacked

_SHORT_BITS = 40


def end_to_end(columns: Sequence[Any]) -> ValueColumn:
    """Return `stacked` of the columns, with no limit on the items of their lists."""
    if len(columns) == 1:
        only: ValueColumn = columns[0]
        return only
    if isinstance(columns[0], Records):
        return Records({name: end_to_end([one.fields[name] for one in columns]) for name in columns[0].fields})
    if isinstance(columns[0], Lists):
        return Lists.of(np.concatenate([one.counts for one in columns]), end_to_end([one.flat for one in columns]))
    return stacked(columns)


def put_together(pieces: Sequence[tuple[Rows, ValueColumn]]) -> ValueColumn:
    """Return one column, given columns with the places of their lanes. Each place must be there once."""
    places = np.concatenate([rows for rows, _ in pieces])
    lanes = np.full(len(places), len(places))  # A place that no piece has is then out of range.
    lanes[places] = np.arange(len(places))
    return end_to_end([column for _, column in pieces]).only(lanes)


def on_one_step(amounts: Amounts, most_bits: int) -> Amounts | None:
    """Return the amounts with no `over`, or None if their common denominator has more than so many bits."""
    if amounts.over is None:
        return amounts
    (above, below), common = amounts.in_lowest_terms(), 1
    for one in np.unique(below).tolist():
        if (common := lcm(common, one)).bit_length() > most_bits:
            return None
    return Amounts(narrowed(above.astype(object) * (common // below.astype(object))), Fraction(1, common))


def shortened(column: ValueColumn, kind: Type) -> ValueColumn:
    """Return a column whose numbers are on a short step, or else in their lowest terms."""

    def short(amounts: Amounts, _: Type) -> Amounts:
        if amounts.over is None and amounts.step.denominator.bit_length() <= _SHORT_BITS:
            return Amounts(narrowed(amounts.units), amounts.step)
        above, below = amounts.in_lowest_terms()
        return on_one_step(lowest := Amounts(above, over=below), _SHORT_BITS) or lowest

    return with_leaves(column, kind, short)


def with_leaves(column: ValueColumn, kind: Type, change: Callable[[Amounts, Type], Amounts]) -> ValueColumn:
    """Return a column in which `change` has replaced each flat column, given its type."""
    if isinstance(column, Records):
        assert isinstance(kind, Record)
        return Records({name: with_leaves(column.fields[name], of, change) for name, of in kind.fields})
    if isinstance(column, Lists):
        assert isinstance(kind, ListOf)
        return Lists.of(column.counts, with_leaves(column.flat, kind.item, change))
    return change(as_numbers(column), kind)


def as_numbers(amounts: Amounts) -> Amounts:
    """Return a column of flags as ones and zeros, and any other as it is."""
    return Amounts(amounts.units.astype(np.int64)) if amounts.units.dtype == bool else amounts
