"""Sends groups of rows through proved plans. These are the fast and the wide path.

Nothing here need be trusted: `PlannedBody` checks that a plan is for its lanes, and the kernel asks for its theorem.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from proofmint.claims.core.binding import reachable
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.terms import ListSort, Op
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.bodies import PlanRequest
from proofmint.claims.lower.loops.nested import TooManyItems, require_room
from proofmint.claims.lower.rows import RowProgram, RowRule
from proofmint.claims.lower.running import PlanRunner
from proofmint.pipeline.engine.plans.proving import PlanProver
from proofmint.pipeline.features.batch.leaves import RowGroup, count_items, out_of_bounds
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.z3_checks.process import Z3

FEWEST_ROWS = 6  # Below this, checking each row costs less than proving a plan, unless the rule has lists.
_MANY_ROWS = 200  # With fewer, a turn of a fold costs the same on long integers.


@dataclass(frozen=True)
class PlannedGroup:
    """The sound rows of a group, with what plans computed for them, and Z3's theorem of each plan."""

    rows: Rows
    computed: ComputedRows
    theorems: tuple[Theorem, ...]


class Planner:
    """Sends groups of rows through plans. Any thread may use it."""

    def __init__(self, check: RowRule, z3: Z3, proving: threading.Lock, seconds: float) -> None:
        self._check, self._proving, self._seconds = check, proving, seconds
        terms = [*(named.term for named in check.results.values()), *check.claims.values()]
        terms += [assumed.term for assumed in check.rule.assumptions]
        self._has_lists = any(isinstance(part.sort, ListSort) for part in reachable(terms))
        self._fewest_rows = -(-FEWEST_ROWS // 6) if self._has_lists else FEWEST_ROWS
        # One running value past 64 bits would slow every turn of all rows, so such rows get a run of their own.
        self._tries_narrow = any(part.op in (Op.FOLD, Op.SCAN) for part in reachable(terms))
        self.prover = PlanProver(z3, proving, seconds)
        # Both are by the names of the cells. A rule may have a program on bounds, and then an exact one.
        self._programs: dict[tuple[tuple[str, ...], bool], RowProgram | None] = {}
        self._seen: Counter[tuple[str, ...]] = Counter()

    def compute(self, group: RowGroup) -> Iterator[PlannedGroup | Rows]:
        """Yield each row once: as computed, or as left for the single path. Raise CheckerUnavailable."""
        self._seen[names := tuple(group.cells)] += len(group.rows)
        if self._seen[names] < self._fewest_rows:
            yield group.rows
            return
        if self._has_lists and (is_invalid := out_of_bounds(group.cells.values())) is not None:
            yield group.rows[is_invalid]  # Its count may be huge.
            group = group.only(~is_invalid)
        if len(group.rows):
            yield from self._attempt(group, on_bounds=True, may_be_wide=False)

    def _attempt(self, group: RowGroup, *, on_bounds: bool, may_be_wide: bool) -> Iterator[PlannedGroup | Rows]:
        """Do as `compute`. The rows that this way does not settle go on to the next: wide plans, then exact ones."""
        if (row := self._program(tuple(group.cells), on_bounds)) is None:
            yield group.rows
            return
        rows, is_left = group.rows, np.ones(len(group.rows), bool)
        may_be_wide |= not self._tries_narrow or len(rows) < _MANY_ROWS
        try:
            computed = ComputedRows(row, group.cells, len(rows), self.prover.choose if may_be_wide else self._narrow)
            require_room(max(map(count_items, computed.right.values()), default=0))  # A range takes none until now.
        except TooManyItems as excess:
            if len(rows) > 1:
                for piece in np.array_split(np.arange(len(rows)), min(len(rows), excess.share + excess.share // 8)):
                    yield from self._attempt(group.only(piece), on_bounds=on_bounds, may_be_wide=may_be_wide)
                return
        except (LimitReached, RecursionError):
            pass
        else:
            is_left = computed.is_left
            if (is_unsound := ~(computed.is_sound | is_left)).any():  # No other plan would find them sound.
                yield rows[is_unsound]
            if computed.count:
                theorems = tuple([self.prover.theorems[plan] for plan in computed.plans])
                yield PlannedGroup(rows if computed.count == len(rows) else rows[computed.is_sound], computed, theorems)
        if not is_left.any():
            return
        if may_be_wide and not row.is_on_bounds:
            yield rows[is_left]
            return
        if not may_be_wide and is_left.mean() > 0.5:
            self._tries_narrow = False
        yield from self._attempt(group.only(is_left), on_bounds=on_bounds and not may_be_wide, may_be_wide=True)

    def _narrow(self, request: PlanRequest) -> PlanRunner | None:
        runner = self.prover.choose(request)
        return runner if runner and runner.is_narrow else None

    def _program(self, names: tuple[str, ...], on_bounds: bool) -> RowProgram | None:
        if (key := (names, on_bounds)) not in self._programs:
            with self._proving:
                try:
                    if key not in self._programs:
                        deadline = Deadline.after(self._seconds)
                        self._programs[key] = RowProgram(self._check, names, deadline, on_bounds=on_bounds)
                except (LimitReached, OutOfTime, RecursionError):
                    self._programs[key] = None
        return self._programs[key]
