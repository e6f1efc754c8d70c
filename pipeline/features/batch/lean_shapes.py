"""Has Lean's kernel check computed rows, in groups whose lists, loops and exponents have the same lengths.

Nothing here need be trusted: a statement is refused unless its rows are alike, and the kernel asks for its theorem.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn
from proofmint.claims.lower.stated_rows import RowStater
from proofmint.claims.lower.unrolling import DependsOnData
from proofmint.pipeline.features.batch.leaves import alike
from proofmint.pipeline.features.batch.planned import PlannedGroup
from proofmint.pipeline.kernel.rows import check_columns
from proofmint.prover.rows import LeanRowChecker

_FEWEST_STATED = 6  # Below this, checking each row costs less than setting up a statement on columns.


def with_lean(lean: LeanRowChecker, stater: RowStater, planned: PlannedGroup) -> Iterator[PlannedGroup | Rows]:
    """Yield each row once: with Lean's theorem, or as left for the single path. Raise CheckerUnavailable."""
    computed = planned.computed
    shapes = _by_lengths([*computed.cells.values(), *computed.right.values()], np.arange(computed.count))
    return _checked(lean, stater, planned, shapes, frozenset())


def _checked(
    lean: LeanRowChecker, stater: RowStater, planned: PlannedGroup, groups: Iterable[Rows], fixed: frozenset[str]
) -> Iterator[PlannedGroup | Rows]:
    """Do as `with_lean` for groups of the rows that agree in their lengths, and in the `fixed` variables."""
    for chosen in groups:
        if len(chosen) < _FEWEST_STATED:
            yield planned.rows[chosen]
            continue
        group = replace(planned, rows=planned.rows[chosen], computed=planned.computed.alike(chosen, stater, fixed))
        try:
            theorem = check_columns(lean, group.computed)
        except (LimitReached, RecursionError):
            yield group.rows
        except DependsOnData as dependent:
            keys = [one.units for var, one in group.computed.in_columns.columns.items() if var.data in dependent.names]
            yield from _checked(lean, stater, group, alike(keys), dependent.names) if keys else [group.rows]
        else:
            yield replace(group, theorems=(*group.theorems, theorem)) if theorem else group.rows


def _by_lengths(columns: list[ValueColumn], rows: Rows) -> Iterator[Rows]:
    """Yield these rows in groups whose lists have the same lengths, at every depth."""
    if not (lists := [one for column in columns for one in _lists_in(column)]):
        yield rows
        return
    for chosen in alike([one.counts for one in lists]):
        nested = [one.only(chosen) for one in lists if one.items and _lists_in(one.items)]
        items = [one.items_at(one.starts + at) for one in nested for at in range(one.counts[0])]
        yield from _by_lengths(items, rows[chosen])


def _lists_in(column: ValueColumn) -> list[Lists]:
    """Return the outermost lists in a column."""
    if isinstance(column, Records):
        return [one for part in column.fields.values() for one in _lists_in(part)]
    return [column] if isinstance(column, Lists) else []
