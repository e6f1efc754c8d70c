"""A `solve` whose equation holds real numbers, of which bounds give only the sign.

It means what any `solve` does: see `solving`. This module is trusted. Its invariants:
- The check alone says what the value means, so the provers need not repeat the search.
- A sign that the bounds leave unclear counts as neither sign, nor as zero.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from proofmint.claims.check.bounds import ends, interval
from proofmint.claims.check.intervals import Intervals
from proofmint.claims.check.real_arithmetic import ROOT, UNCLEAR, provided
from proofmint.claims.check.smoothness import Smoothness
from proofmint.claims.check.solving import Crossing, Solved, bisection, without_jump
from proofmint.claims.core.binding import Definition, fresh
from proofmint.claims.core.reals import REAL_FUNCTIONS, SIGN, Search
from proofmint.claims.core.terms import TRUE, ZERO, Op, Term, after, choose, is_whole, make, number, walk


class _RealIntervals(Intervals):
    """Also bounds the real functions across a bracket."""

    def __init__(self) -> None:
        super().__init__()
        self.divides = True  # Like a quotient, these and powers may have no value between two points that have one.

    def call(self, call: Term, bounds: Sequence[Term | None]) -> Term:
        if call.data not in REAL_FUNCTIONS or bounds[0] is None:
            return super().call(call, bounds)
        return interval(*map(call.data.call, ends(bounds[0])))  # Each of them rises.


def equation_in(solve: Term) -> Callable[[Term], Term]:
    """Return the function from a point to the left side less the right, for the term of a `solve`."""
    solved: Solved = solve.args[1].data
    gap = solved.gap_at(ZERO).data
    call = next(part for part in walk([solve.args[0]], into=lambda part: part.data is not gap) if part.data is gap)
    return lambda point: gap.call(point, *call.args[1:])


def solved_by_bounds(solve: Term) -> Term:
    """Return the term of a `solve`, written so that it reads its equation only through signs and comparisons."""
    solved: Solved = solve.args[1].data
    rounding, gap_at = solve.args[1].args[1], equation_in(solve)
    (least, most), step = solve.data.within, rounding.args[1].data
    half, x = step / 2, fresh(solved.unknown)
    read = tuple(part for part in walk([gap_at(ZERO)]) if part.op is Op.VAR)
    side = Definition(f"{solved.name}.side", (x, *read), SIGN.call(gap_at(x)), 1)

    def side_at(point: Term) -> Term:
        return side.call(point, *read)

    def rounded(point: Term) -> Term:
        return rounding.with_args([point, rounding.args[1]])

    def gap_after(point: Term) -> Term:
        # A comparison of bounds becomes a definition of its own, so it must evaluate a call's argument for itself.
        return gap_at(point) if point.op is Op.VAR else after([point], gap_at(point))

    first, last = side_at(number(least)), side_at(number(most))
    # The search passes a point whose sign is unclear, as it does an exact root.
    found = bisection(lambda at: choose(first <= last, 1, -1) * side_at(at) - UNCLEAR, least, most, half)
    found = make(Op.TABLE, first * last <= 0, found, data=replace(solve.data, within=None))
    low = Search(f"{solved.name}.low", read, provided(~first.eq(UNCLEAR) & ~last.eq(UNCLEAR), found, ROOT)).call(*read)
    # A root that is too near `low` to tell may lie on either side of it, which matters only if `low` is a tie.
    is_unclear, high = side_at(low).eq(UNCLEAR), low + half
    start = choose(is_unclear, low - half, low)
    is_no_tie = rounded(low - half / 2).eq(rounded(low + half / 2))
    side_below = choose(is_unclear, choose(is_no_tie & (start >= least), side_at(low - half), 0), side_at(low))
    is_bracket = (high <= most) & (side_below * side_at(high)).eq(-1)
    crosses = provided(is_bracket, TRUE, ROOT)
    if not Smoothness(x, (least, most)).is_smooth(gap_at(x)):
        sign = side_at(high)
        gaps = sign * gap_after(start), sign * gap_after(high)
        crosses = without_jump(
            crosses, Crossing(gap_after, sign, (start, high), gaps, (least, most, step)), _RealIntervals()
        )
    is_root = side_at(low).eq(0)
    is_stretch = ~is_whole(low / step) & side_at(low - half).eq(0)
    root = rounded(choose(is_root, choose(is_stretch, low - half, low), low + half / 2))
    is_on_grid = (low >= least) & (low <= most) & is_whole(low / half)
    return make(Op.TABLE, is_on_grid & (is_root | crosses), root, data=replace(solved, by_bounds=True))
