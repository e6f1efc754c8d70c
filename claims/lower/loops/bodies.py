"""Runs plans for a body: some terms with no list or loop in them, whose other parts come as columns.

Invariants:
- Whoever chooses the plans is not trusted. A result is read from a plan by the body's own term.
- A lane runs on a plan only if its values lie within the plan's ranges, which is all that the proof assumes.
- A lane takes its results only from a plan that settles it.
- Each plan that ran is reported, so that the kernel can ask for its theorem.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count as numbered

import numpy as np

from proofmint.claims.core.binding import replace
from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.terms import BOOL, Op, Term, make, variable, walk
from proofmint.claims.lower.integer_columns import Amounts, Flags, Rows
from proofmint.claims.lower.loops.nested import require_room
from proofmint.claims.lower.plan import Range
from proofmint.claims.lower.running import PlanRunner

MOST_ROUNDS = 12


@lru_cache(1024)
def leaf_variable(place: int) -> Term:
    """Return the variable for a leaf, which is one number among those that a body or a row reads."""
    return variable(f"#{place}")


@dataclass(frozen=True)
class PlanRequest:
    """Asks for a plan for terms on the variables of these leaves, for all their lanes or for most."""

    terms: tuple[Term, ...]
    leaves: Sequence[Amounts]
    count: int
    tried: tuple[PlanRunner, ...] = ()  # These have left the lanes, as outside their ranges or unsettled.

    def within(self, ranges: Sequence[Range]) -> Flags | None:
        """Return which lanes are within the ranges, or None if all are. It does not compare steps."""
        inside = None
        for leaf, allowed in zip(self.leaves, ranges, strict=True):
            least, most = leaf.extremes
            if least < allowed.least or most > allowed.most:
                inside = (leaf.units >= allowed.least) & (leaf.units <= allowed.most) & (inside is None or inside)
        return inside


PlanChooser = Callable[[PlanRequest], PlanRunner | None]


@dataclass(frozen=True)
class BodyRun:
    """What one plan computed for some lanes. With no plan, they are the lanes that none took."""

    lanes: Rows | None  # None stands for all.
    runner: PlanRunner | None
    results: Sequence[Amounts]


class PlannedBody:
    """Some terms, cut off below their arithmetic. Any thread may use it."""

    def __init__(self, terms: tuple[Term, ...], is_step: Callable[[Term], bool]) -> None:
        """Take the test for a part that a plan is to compute. The parts below those are the `operands`."""
        self.operands = [part for part in walk(terms, into=is_step) if not is_step(part)]
        self._terms = make(Op.LIST, *terms)
        self._on_leaves: dict[tuple[bool, ...], tuple[Term, ...]] = {}

    def run(
        self, operands: Sequence[Amounts], count: int, choose: PlanChooser, is_wanted: Flags | None = None
    ) -> Iterator[BodyRun]:
        """Yield each of `count` lanes once, given a column for each operand. Raise Disagreement and TooManyItems.

        No plan takes a lane that is not wanted.
        """
        terms, lanes = self._terms_on(tuple([one.over is not None for one in operands])), None
        leaves = [leaf for one in operands for leaf in one.leaves]
        if is_wanted is not None and 0 < (wanted := int(np.count_nonzero(is_wanted))) < count:
            yield BodyRun(np.flatnonzero(~is_wanted), None, [Amounts(np.zeros(count - wanted, np.int64))] * len(terms))
            lanes, leaves, count = np.flatnonzero(is_wanted), [leaf.only(is_wanted) for leaf in leaves], wanted
        request = PlanRequest(terms, leaves, count)
        while len(request.tried) < MOST_ROUNDS and (runner := choose(request)):
            results, is_taken = _results(runner, request)
            if is_taken.all():
                yield BodyRun(lanes, runner, results)
                return
            lanes = np.arange(count) if lanes is None else lanes
            if is_taken.any():
                yield BodyRun(lanes[is_taken], runner, results)
            rest = np.flatnonzero(~is_taken)
            lanes, count = lanes[rest], len(rest)
            request = PlanRequest(terms, [leaf.only(rest) for leaf in request.leaves], count, (*request.tried, runner))
        yield BodyRun(lanes, None, [Amounts(np.zeros(count, np.int64))] * len(terms))

    def _terms_on(self, are_fractions: tuple[bool, ...]) -> tuple[Term, ...]:
        """Return the terms with the variable of a leaf for each operand, or the quotient of two for a fraction."""
        if are_fractions not in self._on_leaves:
            leaves, standing = map(leaf_variable, numbered()), {}
            for operand, is_fraction in zip(self.operands, are_fractions, strict=True):
                value = next(leaves) / next(leaves) if is_fraction else next(leaves)
                standing[operand] = value.eq(1) if operand.sort is BOOL else value
            self._on_leaves[are_fractions] = replace(self._terms, standing).args
        return self._on_leaves[are_fractions]


def _ranges(runner: PlanRunner, request: PlanRequest) -> list[Range]:
    """Return the plan's range for each leaf. Raise Disagreement unless it is for these terms, in the leaves' steps."""
    plan = runner.plan
    ranges = [plan.ranges.get(leaf_variable(at)) for at in range(len(request.leaves))]
    fitting = [
        allowed
        for allowed, leaf in zip(ranges, request.leaves, strict=True)
        if allowed and allowed.step == leaf.step and len(leaf.units) == request.count
    ]
    has_results = all(
        (result := plan.results.get(term)) and result.step > 0 and result.node.is_flag == (term.sort is BOOL)
        for term in request.terms
    )
    if not (has_results and len(fitting) == len(ranges) == len(plan.ranges)):
        raise Disagreement("a plan is not for the rows that it was given")
    return fitting


def _results(runner: PlanRunner, request: PlanRequest) -> tuple[list[Amounts], Flags]:
    """Return the value of each term in the lanes that are within a plan's ranges and that it settles, and which are."""
    inside = request.within(_ranges(runner, request))
    if inside is not None and not inside.any():
        return [], inside
    chosen, count = (slice(None), request.count) if inside is None else (inside, int(np.count_nonzero(inside)))
    if not runner.is_narrow:
        kept = {node for result in runner.plan.results.values() for node in (result.node, result.over) if node}
        require_room(bits=count * max(max(-node.least, node.most).bit_length() for node in kept))
    inputs = {leaf_variable(at): leaf.units[chosen] for at, leaf in enumerate(request.leaves)}
    values, is_settled = runner.run(inputs, count)
    results = [
        Amounts(values[one.node], one.step, values[one.over] if one.over else None, (one.node.least, one.node.most))
        for one in (runner.plan.results[term] for term in request.terms)
    ]
    if not is_settled.all():
        results = [one.only(is_settled) for one in results]
    if inside is None:
        return results, is_settled
    inside[np.flatnonzero(inside)] = is_settled
    return results, inside
