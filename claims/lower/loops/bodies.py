"""Runs plans for a body: some terms with no list or loop in them, whose other parts come as columns.

Invariants:
- Whoever chooses the plans is not trusted. A result is read from a plan by the body's own term.
- A lane runs on a plan only if its values lie within the plan's ranges, which is all that the proof assumes.
- Each plan that ran is reported, so that the kernel can ask for its theorem.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count as numbered
from math import inf

import numpy as np

from proofmint.claims.core.binding import replace
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.terms import BOOL, Op, Term, make, variable, walk
from proofmint.claims.lower.integer_columns import Amounts, Flags, Rows
from proofmint.claims.lower.plan import Range
from proofmint.claims.lower.running import PlanRunner
from proofmint.claims.lower.unrolling import Basics

MOST_ROUNDS = 3


def leaf_variable(place: int) -> Term:
    """Return the variable for a leaf, which is one number among those that a body or a row reads."""
    return variable(f"#{place}")


@dataclass(frozen=True)
class PlanRequest:
    """Asks for a plan for terms on the variables of these leaves, for all their lanes or for most."""

    terms: tuple[Term, ...]
    leaves: Sequence[Amounts]
    count: int
    round: int  # So many plans have taken other lanes already.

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

    def run(self, operands: Sequence[Amounts], count: int, choose: PlanChooser) -> Iterator[BodyRun]:
        """Yield each of `count` lanes once, given a column for each operand. Raise Disagreement for an unfit plan."""
        terms, lanes = self._terms_on(tuple([one.over is not None for one in operands])), None
        leaves = [leaf for one in operands for leaf in one.leaves]
        for done in range(MOST_ROUNDS):
            request = PlanRequest(terms, leaves, count, done)
            if (runner := choose(request)) is None:
                break
            if (inside := request.within(_ranges(runner, request))) is None:
                yield BodyRun(lanes, runner, _results(runner, terms, leaves, count))
                return
            lanes = np.arange(count) if lanes is None else lanes
            if taken := int(np.count_nonzero(inside)):
                results = _results(runner, terms, [leaf.only(inside) for leaf in leaves], taken)
                yield BodyRun(lanes[inside], runner, results)
            lanes, leaves, count = lanes[~inside], [leaf.only(~inside) for leaf in leaves], count - taken
        yield BodyRun(lanes, None, [Amounts(np.zeros(count, np.int64))] * len(terms))

    def _terms_on(self, are_fractions: tuple[bool, ...]) -> tuple[Term, ...]:
        """Return the terms with the variable of a leaf for each operand, or the quotient of two for a fraction."""
        if are_fractions not in self._on_leaves:
            leaves, standing = map(leaf_variable, numbered()), {}
            for operand, is_fraction in zip(self.operands, are_fractions, strict=True):
                value = next(leaves) / next(leaves) if is_fraction else next(leaves)
                standing[operand] = value.eq(1) if operand.sort is BOOL else value
            basics = Basics(Deadline(inf))
            self._on_leaves[are_fractions] = tuple(map(basics.flat, replace(self._terms, standing).args))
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


def _results(runner: PlanRunner, terms: Sequence[Term], leaves: Sequence[Amounts], count: int) -> list[Amounts]:
    """Return the value of each term in `count` lanes, which are all within the plan's ranges."""
    values = runner.run({leaf_variable(at): leaf.units for at, leaf in enumerate(leaves)}, count)
    return [
        Amounts(values[one.node], one.step, values[one.over] if one.over else None, (one.node.least, one.node.most))
        for one in (runner.plan.results[term] for term in terms)
    ]
