"""Decides which plan is to take some lanes of a body, and drafts a new one where that pays. Nothing here is trusted.

Lanes go to a plan in 64 bits, then to an exact one on long integers, and last to one with long bounds. Each kind waits
for ever more lanes before it drafts again, so the cost of proving does not follow the data.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.terms import Term
from proofmint.claims.lower.loops.bodies import PlanRequest, leaf_variable
from proofmint.claims.lower.plan import Plan
from proofmint.claims.lower.running import PlanRunner
from proofmint.pipeline.engine.plans.ranges import Ranges, ranges_of, usual_ranges
from proofmint.proposer.planning import draft_plan
from proofmint.proposer.planning.fixed_point import NARROW_BITS

_LONG_BITS = 200
# By the bits of a plan's bounds: so many lanes cost about as much on the next path as the plan does to prove.
_WORTH_A_PLAN = {NARROW_BITS: 1_000, None: 2, _LONG_BITS: 8}
_TRIAL_LANES, _LONG_TRIAL_LANES = 2_000, 24
_USUAL = ((0.99, 2), (0.5, 12), (0.5, 4))  # Each is a share of the lanes, and bits to spare.


@dataclass(eq=False)
class PlanKind:
    """The plans of one kind for a body, of which the latest is first."""

    bits: int | None  # of its bounds, or None for exact numbers
    plans: list[PlanRunner] = field(default_factory=list)
    drafts: int = 0
    missed: int = 0  # So many lanes found no plan of this kind since the last draft.
    has_failed: bool = False  # The last draft was of no use.

    def fitting(self, request: PlanRequest) -> PlanRunner | None:
        """Return a plan that has not had these lanes, and whose ranges hold all of them or else most."""
        best, most = None, 0.5
        for runner in tuple(self.plans):  # Another thread may add to it.
            if runner not in request.tried:
                if (inside := request.within(tuple(runner.plan.ranges.values()))) is None:
                    return runner
                best, most = (runner, share) if (share := float(inside.mean())) >= most else (best, most)
        return best

    def is_due(self, request: PlanRequest) -> bool:
        """Count lanes that found no plan, and return whether a draft is now worth its cost."""
        self.missed += request.count
        is_first = not request.tried if self.bits == NARROW_BITS else not self._has_held(request)
        is_first &= self.bits != _LONG_BITS or not request.tried  # Long bounds seldom settle what others have left.
        if is_first and not self.has_failed:  # Ranges grow by many bits at a time.
            return True
        return self.missed >= _WORTH_A_PLAN[self.bits] << self.drafts

    def _has_held(self, request: PlanRequest) -> bool:
        """Return whether a plan has had some of these lanes within its ranges, and so has left them unsettled."""
        inside = (request.within(tuple(one.plan.ranges.values())) for one in request.tried if one in self.plans)
        return any(flags is None or flags.any() for flags in inside)

    def draft(self, request: PlanRequest) -> PlanRunner | None:
        """Return the draft that settles the most lanes of a trial, or None if none settles enough."""
        is_narrow = self.bits == NARROW_BITS
        best, most = None, 0.3 if is_narrow else 0.0
        for ranges in self._ranges(request):
            if (found := self._tried(request, ranges)) and found[1] > most:
                best, most = found
            if most >= 0.95 or (found and (not is_narrow or request.within(ranges) is not None)):
                break
        self.drafts, self.missed, self.has_failed = self.drafts + 1, 0, best is None
        return best

    def _ranges(self, request: PlanRequest) -> Iterator[Ranges]:
        """Yield ranges for all lanes, and then ones that leave out the outliers, if there are any."""
        yield ranges_of(request.leaves)
        for share, spare in _USUAL:
            if request.within(ranges := usual_ranges(request.leaves, share, spare)) is not None:
                yield ranges

    def _tried(self, request: PlanRequest, ranges: Ranges) -> tuple[PlanRunner, float] | None:
        """Return a draft with the share of the lanes that it settles in a trial, or None if there is no such draft."""
        is_narrow, inside = self.bits == NARROW_BITS, request.within(ranges)
        lanes = np.arange(request.count) if inside is None else np.flatnonzero(inside)
        if not len(lanes) or (is_narrow and any(max(-one.least, one.most).bit_length() > 63 for one in ranges)):
            return None
        rows = {leaf_variable(at): leaf.units[lanes] for at, leaf in enumerate(request.leaves)}
        try:
            runner = PlanRunner(draft_plan(request.terms, dict(zip(rows, ranges, strict=True)), rows, self.bits))
        except (LimitReached, RecursionError):
            return None
        if is_narrow and not runner.is_narrow:
            return None
        stride = -(-len(lanes) // (_TRIAL_LANES if is_narrow else _LONG_TRIAL_LANES))
        _, is_settled = runner.run({var: units[::stride] for var, units in rows.items()}, len(lanes[::stride]))
        return runner, float(is_settled.mean()) * len(lanes) / request.count


class PlanDrafter:
    """Answers requests for plans, each of which it drafts once. Any thread may use it."""

    def __init__(self, drafting: threading.Lock) -> None:
        self._drafting = drafting
        self._kinds: dict[tuple[tuple[Term, ...], tuple[Fraction, ...]], list[PlanKind]] = {}

    def choose(self, request: PlanRequest) -> PlanRunner | None:
        """Return a plan for all lanes or for some, or None if there is none."""
        if (key := (request.terms, tuple([leaf.step for leaf in request.leaves]))) not in self._kinds:
            self._kinds.setdefault(key, [PlanKind(NARROW_BITS), PlanKind(None), PlanKind(_LONG_BITS)])
        for kind in tuple(kinds := self._kinds[key]):
            if found := kind.fitting(request):
                return found
            if kind.is_due(request):
                with self._drafting:
                    if found := kind.fitting(request):
                        return found
                    if kind in kinds and (draft := kind.draft(request)):
                        if self.admits(draft.plan):
                            kind.plans.insert(0, draft)
                            return draft
                        kinds.remove(kind)
        return None

    def admits(self, plan: Plan) -> bool:
        """Return whether a new plan may run. If not, no other of its kind is drafted for the body."""
        return True
