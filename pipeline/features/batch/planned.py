"""Chooses a plan for each body of a rule, and has Z3 prove it. These are the fast and the wide path.

Nothing here need be trusted: `PlannedBody` checks that a plan is for its lanes, and the kernel asks for its theorem.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from proofmint.claims.core.binding import reachable
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement, LimitReached, OutOfTime
from proofmint.claims.core.terms import ListSort
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.bodies import PlanRequest
from proofmint.claims.lower.loops.nested import TooManyItems
from proofmint.claims.lower.plan import Plan
from proofmint.claims.lower.rows import RowProgram, RowRule
from proofmint.claims.lower.running import PlanRunner
from proofmint.pipeline.features.batch.leaves import RowGroup
from proofmint.pipeline.features.batch.plan_choice import PlanDrafter
from proofmint.pipeline.kernel.rows import check_plan
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.z3_checks.plan import WrongPlan
from proofmint.z3_checks.process import Z3

FEWEST_ROWS = 6  # Below this, checking each row costs less than proving a plan, unless the rule has lists.


@dataclass(frozen=True)
class PlannedGroup:
    """The sound rows of a group, with what plans computed for them, and Z3's theorem of each plan."""

    rows: Rows
    computed: ComputedRows
    theorems: tuple[Theorem, ...]


class PlanProver(PlanDrafter):
    """Answers requests with proved plans, and keeps their theorems. Any thread may use it, as `proving` guards Z3."""

    def __init__(self, z3: Z3, proving: threading.Lock, seconds: float) -> None:
        """Take the time for each plan."""
        super().__init__(proving)
        self._z3, self._seconds = z3, seconds
        self.theorems: dict[Plan, Theorem] = {}
        self.is_closed = False

    def choose(self, request: PlanRequest) -> PlanRunner | None:
        """Return a proved plan for all lanes or for some, or None if there is none. Raise CheckerUnavailable."""
        if self.is_closed:
            raise CheckerUnavailable("the run was stopped")
        return super().choose(request)

    def admits(self, plan: Plan) -> bool:
        """Return whether Z3 proves a plan in time. Raise CheckerUnavailable."""
        try:
            self.theorems[plan] = check_plan(self._z3, plan, Deadline.after(self._seconds))
        except (LimitReached, OutOfTime, RecursionError):
            return False
        except WrongPlan as wrong:
            raise Disagreement(f"a plan for the rows is not proved, as {str(wrong)[:600]}") from None
        return True


class Planner:
    """Sends groups of rows through plans. Any thread may use it."""

    def __init__(self, check: RowRule, z3: Z3, proving: threading.Lock, seconds: float) -> None:
        self._check, self._proving, self._seconds = check, proving, seconds
        terms = [*(named.term for named in check.results.values()), *check.claims.values()]
        terms += [assumed.term for assumed in check.rule.assumptions]
        has_lists = any(isinstance(part.sort, ListSort) for part in reachable(terms))
        self._fewest_rows = -(-FEWEST_ROWS // 6) if has_lists else FEWEST_ROWS
        self.prover = PlanProver(z3, proving, seconds)
        # Both are by the names of the cells. A rule with sums of powers has a program on bounds, and then an exact one.
        self._programs: dict[tuple[tuple[str, ...], bool], RowProgram | None] = {}
        self._seen: Counter[tuple[str, ...]] = Counter()

    def compute(self, group: RowGroup, *, bounds_sums: bool = True) -> Iterator[PlannedGroup | Rows]:
        """Yield each row once: as computed, or as left for the single path. Raise CheckerUnavailable."""
        names, rows = tuple(group.cells), group.rows
        self._seen[names] += len(rows)
        if self._seen[names] < self._fewest_rows or (row := self._program(names, bounds_sums)) is None:
            yield rows
            return
        is_left = np.ones(len(rows), bool)
        try:
            computed = ComputedRows(row, group.cells, len(rows), self.prover.choose)
        except TooManyItems as excess:
            if len(rows) > 1:
                for piece in np.array_split(np.arange(len(rows)), min(len(rows), excess.share + excess.share // 8)):
                    yield from self.compute(group.only(piece), bounds_sums=bounds_sums)
                return
        except (LimitReached, RecursionError):
            pass
        else:
            is_left = ~computed.is_sound
            if computed.count:
                theorems = tuple([self.prover.theorems[plan] for plan in computed.plans])
                yield PlannedGroup(rows if computed.count == len(rows) else rows[~is_left], computed, theorems)
        if is_left.any():
            yield from self.compute(group.only(is_left), bounds_sums=False) if row.bounds_sums else [rows[is_left]]

    def _program(self, names: tuple[str, ...], bounds_sums: bool) -> RowProgram | None:
        if (key := (names, bounds_sums)) not in self._programs:
            with self._proving:
                try:
                    if key not in self._programs:
                        deadline = Deadline.after(self._seconds)
                        self._programs[key] = RowProgram(self._check, names, deadline, bounds_sums=bounds_sums)
                except (LimitReached, OutOfTime, RecursionError):
                    self._programs[key] = None
        return self._programs[key]
