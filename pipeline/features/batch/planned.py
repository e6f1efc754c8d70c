"""Chooses a plan for each body of a rule, and has Z3 prove it. These are the fast and the wide path.

Nothing here need be trusted: `PlannedBody` checks that a plan is for its lanes, and the kernel asks for its theorem.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from proofmint.claims.core.binding import reachable
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement, LimitReached, OutOfTime
from proofmint.claims.core.terms import ListSort, Term
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.bodies import PlanRequest, leaf_variable
from proofmint.claims.lower.loops.nested import TooManyItems
from proofmint.claims.lower.plan import Plan
from proofmint.claims.lower.rows import RowProgram, RowRule
from proofmint.claims.lower.running import PlanRunner
from proofmint.pipeline.features.batch.leaves import RowGroup
from proofmint.pipeline.features.batch.plan_ranges import Ranges, covers, ranges_of, usual_ranges
from proofmint.pipeline.kernel.rows import check_plan
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.proposer.planning import draft_plan
from proofmint.z3_checks.plan import WrongPlan
from proofmint.z3_checks.process import Z3

FEWEST_ROWS = 6  # Below this, checking each row costs less than proving a plan, unless the rule has lists.
_USUAL = ((0.99, 0), (0.5, 12), (0.5, 6), (0.5, 0))  # Each is a share of the lanes, and bits to spare.


@dataclass(frozen=True)
class PlannedGroup:
    """The sound rows of a group, with what plans computed for them, and Z3's theorem of each plan."""

    rows: Rows
    computed: ComputedRows
    theorems: tuple[Theorem, ...]


class _Plans:
    """The plans that were drafted, and those that were proved, for one body with leaves in the same steps."""

    def __init__(self, terms: tuple[Term, ...]) -> None:
        self._terms = terms
        self.proved: dict[Ranges, PlanRunner] = {}
        self.is_hopeless = False
        self._drafts: dict[Ranges, PlanRunner | None] = {}

    def covering(self, request: PlanRequest, *, is_narrow: bool) -> PlanRunner | None:
        """Return a proved plan for all lanes, in 64 bits or not, if there is one."""
        proved = tuple(self.proved.items())  # Another thread may add to it.
        return next((one for key, one in proved if one.is_narrow == is_narrow and covers(key, request.leaves)), None)

    def best(self, request: PlanRequest) -> Ranges | None:
        """Return the ranges of a plan: in 64 bits for all lanes or for most, or else a wide one for all or for half."""
        for ranges in self._narrow_ranges(request):
            may_fit = all(max(-one.least, one.most).bit_length() <= 64 for one in ranges)
            if may_fit and (draft := self.draft(ranges)) and draft.is_narrow:
                return ranges
        if found := self.covering(request, is_narrow=False):
            return tuple(found.plan.ranges.values())
        if self.draft(ranges := ranges_of(request.leaves, 8)):
            return ranges
        return ranges if self.draft(ranges := usual_ranges(request.leaves, 0.5, 0)) else None

    def _narrow_ranges(self, request: PlanRequest) -> Iterator[Ranges]:
        yield from (ranges_of(request.leaves, slack) for slack in (8, 1))
        if request.round == 0:
            for ranges, runner in self.proved.items():
                if runner.is_narrow and (inside := request.within(ranges)) is not None and inside.mean() >= 0.9:
                    yield ranges
            yield from (usual_ranges(request.leaves, share, spare) for share, spare in _USUAL)

    def draft(self, ranges: Ranges) -> PlanRunner | None:
        """Return a plan for these ranges, which may not be proved yet, or None if there is none."""
        if ranges not in self._drafts:
            try:
                by_variable = {leaf_variable(at): one for at, one in enumerate(ranges)}
                self._drafts[ranges] = PlanRunner(draft_plan(self._terms, by_variable))
            except (LimitReached, RecursionError):
                self._drafts[ranges] = None
        return self._drafts[ranges]


class PlanProver:
    """Answers requests for plans, and keeps their theorems. Any thread may use it, as `proving` guards Z3."""

    def __init__(self, z3: Z3, proving: threading.Lock, seconds: float, fewest_lanes: int = 1) -> None:
        """Take the time for each plan, and how many lanes are worth a new one."""
        self._z3, self._proving, self._seconds, self._fewest_lanes = z3, proving, seconds, fewest_lanes
        self._plans: dict[tuple[tuple[Term, ...], tuple[Fraction, ...]], _Plans] = {}
        self.theorems: dict[Plan, Theorem] = {}
        self.is_closed = False

    def choose(self, request: PlanRequest) -> PlanRunner | None:
        """Return a proved plan for all lanes or for some, or None if there is none. Raise CheckerUnavailable."""
        if self.is_closed:
            raise CheckerUnavailable("the run was stopped")
        key = request.terms, tuple([leaf.step for leaf in request.leaves])
        plans = self._plans.get(key) or self._plans.setdefault(key, _Plans(request.terms))
        if found := plans.covering(request, is_narrow=True):
            return found
        if plans.is_hopeless or (request.round and request.count < self._fewest_lanes):
            return plans.covering(request, is_narrow=False)
        with self._proving:
            return plans.covering(request, is_narrow=True) or self._proved(plans, plans.best(request))

    def _proved(self, plans: _Plans, ranges: Ranges | None) -> PlanRunner | None:
        """Return the plan for these ranges once Z3 has proved it, or None. Raise CheckerUnavailable."""
        if ranges is None or (draft := plans.draft(ranges)) is None:
            return None
        if ranges not in plans.proved and not plans.is_hopeless:
            try:
                self.theorems[draft.plan] = check_plan(self._z3, draft.plan, Deadline.after(self._seconds))
                plans.proved[ranges] = draft
            except (LimitReached, OutOfTime, RecursionError):
                plans.is_hopeless = True
            except WrongPlan as wrong:
                raise Disagreement(f"a plan for the rows is not proved, as {str(wrong)[:600]}") from None
        return plans.proved.get(ranges)


class Planner:
    """Sends groups of rows through plans. Any thread may use it."""

    def __init__(self, check: RowRule, z3: Z3, proving: threading.Lock, seconds: float) -> None:
        self._check, self._proving, self._seconds = check, proving, seconds
        terms = [*(named.term for named in check.results.values()), *check.claims.values()]
        terms += [assumed.term for assumed in check.rule.assumptions]
        has_lists = any(isinstance(part.sort, ListSort) for part in reachable(terms))
        self._fewest_rows = -(-FEWEST_ROWS // 6) if has_lists else FEWEST_ROWS
        self.prover = PlanProver(z3, proving, seconds, self._fewest_rows)
        self._programs: dict[tuple[str, ...], RowProgram | None] = {}  # by the names of the cells

    def compute(self, group: RowGroup) -> Iterator[PlannedGroup | Rows]:
        """Yield each row once: as computed, or as left for the single path. Raise CheckerUnavailable."""
        names, rows = tuple(group.cells), group.rows
        if (row := self._program(names) if len(rows) >= self._fewest_rows or names in self._programs else None) is None:
            yield rows
            return
        try:
            computed = ComputedRows(row, group.cells, len(rows), self.prover.choose)
        except TooManyItems as excess:
            pieces = np.array_split(np.arange(len(rows)), min(len(rows), excess.share + excess.share // 8))
        except (LimitReached, RecursionError):
            pieces = []
        else:
            if computed.count < len(rows):
                yield rows[~computed.is_sound]
                rows = rows[computed.is_sound]
            if len(rows):
                yield PlannedGroup(rows, computed, tuple([self.prover.theorems[plan] for plan in computed.plans]))
            return
        if len(pieces) < 2:
            yield rows
        else:
            for piece in pieces:
                yield from self.compute(group.only(piece))

    def _program(self, names: tuple[str, ...]) -> RowProgram | None:
        if names not in self._programs:
            with self._proving:
                try:
                    if names not in self._programs:
                        self._programs[names] = RowProgram(self._check, names, Deadline.after(self._seconds))
                except (LimitReached, OutOfTime, RecursionError):
                    self._programs[names] = None
        return self._programs[names]
