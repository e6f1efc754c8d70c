"""Has Lean's kernel check computed rows: all in one statement, or else in groups that have the same lengths.

Nothing here need be trusted: a statement is made from the rows themselves, and the kernel asks for its theorem.
"""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.nested import Lists, Records, TooManyItems, ValueColumn
from proofmint.claims.lower.rows import RowRule
from proofmint.claims.lower.stated_rows import RowStater
from proofmint.claims.lower.unrolling import DependsOnData
from proofmint.pipeline.engine.plans.choice import PlanDrafter
from proofmint.pipeline.features.batch.leaves import alike
from proofmint.pipeline.features.batch.planned import PlannedGroup
from proofmint.pipeline.kernel.rows import check_columns, check_stretches
from proofmint.proposer.cuts import StretchDrafter
from proofmint.prover.rows import LeanRowChecker, RowsRefused

_FEWEST_STATED = 6  # Below this, checking each row costs less than setting up a statement for their lengths.


class LeanRows:
    """Sends one rule's rows to Lean. Any thread may use it."""

    def __init__(self, lean: LeanRowChecker, check: RowRule, seconds: float) -> None:
        self._lean, self._stater = lean, RowStater(check)
        self._drafter = StretchDrafter(PlanDrafter(threading.Lock()).choose, seconds)

    @property
    def is_sandboxed(self) -> bool:
        """Return whether Lean runs in a sandbox, which is known once it has checked something."""
        return self._lean.kernel.is_sandboxed

    def confirm(self, planned: PlannedGroup) -> Iterator[PlannedGroup | Rows]:
        """Yield each row once: with Lean's theorem, or as left for the single path. Raise CheckerUnavailable."""
        return self._in_stretches(self._only(planned, np.arange(len(planned.rows))), may_retry=True)

    def _only(self, planned: PlannedGroup, chosen: Rows, fixed: Iterable[str] = ()) -> PlannedGroup:
        return replace(planned, rows=planned.rows[chosen], computed=planned.computed.alike(chosen, self._stater, fixed))

    def _in_stretches(self, group: PlannedGroup, *, may_retry: bool) -> Iterator[PlannedGroup | Rows]:
        """Do as `confirm`. Rows that the kernel refuses go on to a statement that has no hints."""
        rows, theorem = np.arange(len(group.rows)), None
        parts: list[Rows] = []
        try:
            if draft := self._drafter.draft(group.computed.in_stretches):
                theorem = check_stretches(self._lean, group.computed, draft)
        except TooManyItems as excess:
            if len(rows) > 1:
                parts, rows = np.array_split(rows, min(len(rows), excess.share + 1)), rows[:0]
        except RowsRefused as refused:
            if may_retry and len(refused.rows) < len(rows):
                parts, rows, may_retry = [np.delete(rows, refused.rows)], refused.rows, False
        except (LimitReached, OutOfTime, RecursionError):
            pass
        if theorem:
            yield replace(group, theorems=(*group.theorems, theorem))
            return
        for part in parts:
            yield from self._in_stretches(self._only(group, part), may_retry=may_retry)
        if len(rows):
            columns = [one.only(rows) for one in (*group.computed.cells.values(), *group.computed.right.values())]
            yield from self._written_out(group, _by_lengths(columns, rows), frozenset())

    def _written_out(
        self, planned: PlannedGroup, groups: Iterable[Rows], fixed: frozenset[str]
    ) -> Iterator[PlannedGroup | Rows]:
        """Do as `confirm` for groups of the rows that agree in their lengths, and in the `fixed` variables."""
        for chosen in groups:
            if len(chosen) < _FEWEST_STATED:
                yield planned.rows[chosen]
                continue
            group = self._only(planned, chosen, fixed)
            try:
                theorem = check_columns(self._lean, group.computed)
            except (LimitReached, RecursionError):
                yield group.rows
            except DependsOnData as dependent:
                columns = group.computed.in_columns.columns
                keys = [one.units for var, one in columns.items() if var.data in dependent.names]
                yield from self._written_out(group, alike(keys), dependent.names) if keys else [group.rows]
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
