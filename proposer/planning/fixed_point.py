"""Interval arithmetic in fixed point. Each number's step is chosen so that the sample's values fill the bits.

A row that leaves the sample's range by far loses a bound, and never gets a wrong one. A lower bound outlasts an
overflow, so that a huge number can still be told from a small one.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from proofmint.claims.core.terms import Op
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.plan import NARROW_LIMIT, FixedPoint, PlanNode
from proofmint.proposer.planning.nodes import NodeBuilder

NARROW_BITS = 60  # A sum of two such numbers is still a factor for a double-word step.
_WORTH_A_CAP = 6  # bits of a product that its factors' ranges would waste
_SUMMED_BITS = 56
_LONGEST_ODD_BITS = 32  # of a step, which is otherwise made a power of two
_SURE_GUESS_BITS = 112  # A float's guess at the quotient of a longer dividend needs Python's integers.


class FixedPointArithmetic:
    def __init__(self, nodes: NodeBuilder, bits: int) -> None:
        self._nodes, self._bits, self._limit = nodes, bits, 1 << bits
        self._spare = 8 << (bits - NARROW_BITS) // 6  # Later rows may have so many times the sample's greatest value.

    def point(self, node: PlanNode, step: Fraction, when: PlanNode) -> FixedPoint:
        """Return the bounds of an exact number."""
        return FixedPoint(node, node, step, when, when)

    def _room(self, x: FixedPoint) -> int:
        """Return how many steps in size to allow a number, from the rows of the sample where it has a bound."""
        ends = self._nodes.seen(x.low, x.has_low), self._nodes.seen(x.high, x.has_high)
        return self._spare * (1 + max(int(abs(end).max(initial=0)) for end in ends))

    # Each of these gives other bounds on the same number, or its argument if that will do.

    def tidied(self, x: FixedPoint) -> FixedPoint:
        """Return bounds that fit the bits, with a range that is not far beyond the sample's."""
        if _is_constant(x):
            return x
        most = self._room(x)
        if x.low is not x.high and _size(x) > max(4 * most, 2 ** (self._bits // 3)):
            x = self.capped(x, max(most, 2 ** (self._bits // 3)))
        if _size(x) > self._limit:
            x = self.rescaled(x, x.step * 2 ** (_size(x).bit_length() - self._bits))
        return x

    def snug(self, x: FixedPoint) -> FixedPoint:
        """Return the bounds of an exact number with a range near the sample's, which decides how fine a step may be."""
        most = self._room(x)
        return self.capped(x, most) if not _is_constant(x) and _size(x) > 4 * most else x

    def capped(self, x: FixedPoint, most: int) -> FixedPoint:
        nodes = self._nodes
        top, bottom = nodes.const(most), nodes.const(-most)
        low, high = (nodes.extreme(Op.MIN, nodes.extreme(Op.MAX, end, bottom), top) for end in (x.low, x.high))
        has_low = nodes.both(x.has_low, nodes.compare(Op.LE, bottom, x.low))
        return FixedPoint(low, high, x.step, has_low, nodes.both(x.has_high, nodes.compare(Op.LE, x.high, top)))

    def not_negative(self, x: FixedPoint) -> FixedPoint:
        """Return bounds whose lower one is never negative, if the sample's numbers are not."""
        nodes = self._nodes
        if x.low.least >= 0 or (nodes.floats(x.low, x.has_low) < 0).any():
            return x
        has_low = nodes.both(x.has_low, nodes.compare(Op.LE, nodes.const(0), x.low))
        return replace(x, low=nodes.extreme(Op.MAX, x.low, nodes.const(0)), has_low=has_low)

    def binary(self, x: FixedPoint) -> FixedPoint:
        """Return bounds whose step is a power of two."""
        return x if _odd(x.step) == 1 else self.rescaled(x, self._finest(_size(x) * x.step, Fraction(1)))

    def with_short_step(self, x: FixedPoint) -> FixedPoint:
        return self.binary(x) if _length(_odd(x.step)) > _LONGEST_ODD_BITS else x

    def for_rounding(self, x: FixedPoint) -> FixedPoint:
        return x if self._is_plain(_size(x), x.step) else self.binary(x)

    def for_summing(self, x: FixedPoint) -> FixedPoint:
        """Return bounds of which hundreds add up in 64 bits. The step is a power of 256, so plans agree on it."""
        bits = max(1, ceil(_size(x) * x.step)).bit_length()
        return self.rescaled(x, Fraction(2) ** (-(-bits // 8) * 8 - _SUMMED_BITS))

    def rescaled(self, x: FixedPoint, step: Fraction) -> FixedPoint:
        ratio = x.step / step
        low, high = self._scaled(x.low, ratio, up=False), self._scaled(x.high, ratio, up=True)
        return replace(x, low=low, high=high, step=step)

    def _finest(self, size: Fraction, base: Fraction) -> Fraction:
        """Return about the least `base` times a power of two in which a number of this size fits the bits."""
        steps = size / base or Fraction(1)
        step = base * Fraction(2) ** (steps.numerator.bit_length() - steps.denominator.bit_length() - self._bits)
        return step if size / step <= self._limit - 8 else step * 2

    def _is_plain(self, size: int, ratio: Fraction) -> bool:
        """Return whether one quick step multiplies by a ratio, with no error but its rounding."""
        above, below = ratio.numerator, ratio.denominator
        if below.bit_count() == 1:
            return above <= self._limit or below == 1
        return max(size * above, below) <= 2 * self._limit

    def _scaled(self, node: PlanNode, ratio: Fraction, *, up: bool) -> PlanNode:
        """Return a whole number at or just beyond `node × ratio`."""
        nodes = self._nodes
        if node.op is Op.CONST or node.size * ratio < 1:
            return nodes.const(ceil(node.most * ratio) if up else floor(node.least * ratio))
        if self._is_plain(node.size, ratio):
            return self._divided(nodes.times(node, nodes.const(ratio.numerator)), ratio.denominator, up=up)
        unit = self._finest(ratio, Fraction(1))
        near = floor(ratio / unit) * unit
        slack = ceil(max(0, node.most if up else -node.least) * (ratio - near))
        scaled = self._scaled(node, near, up=up)
        return nodes.plus(scaled, nodes.const(slack if up else -slack)) if slack else scaled

    def _divided(self, node: PlanNode, divisor: int, *, up: bool) -> PlanNode:
        nodes = self._nodes
        if not up or divisor == 1:
            return nodes.div(node, nodes.const(divisor))
        if node.is_narrow and node.op is not Op.MUL and node.most + divisor > NARROW_LIMIT:  # The sum would be long.
            return nodes.plus(nodes.div(node, nodes.const(divisor)), nodes.const(1))
        return nodes.div(nodes.plus(node, nodes.const(divisor - 1)), nodes.const(divisor))

    def aligned(self, a: FixedPoint, b: FixedPoint) -> tuple[FixedPoint, FixedPoint]:
        """Return both with one step. Where it can, that keeps what is exact in either so."""
        size = _size(a) * a.step + _size(b) * b.step
        if (common := common_step(a.step, b.step)) and size / common <= 2 * self._limit:
            return self.rescaled(a, common), self.rescaled(b, common)
        base = common_step(*[_odd(one.step) for one in (a, b) if not _is_constant(one)]) or Fraction(1)
        step = self._finest(size, base if _length(base) <= _LONGEST_ODD_BITS else Fraction(1))
        return self.rescaled(a, step), self.rescaled(b, step)

    # The operators. Those on two numbers that add, compare or choose take them aligned.

    def negative(self, x: FixedPoint) -> FixedPoint:
        return FixedPoint(self._nodes.negated(x.high), self._nodes.negated(x.low), x.step, x.has_high, x.has_low)

    def times(self, x: FixedPoint, factor: Fraction) -> FixedPoint:
        if not factor:
            return self.point(self._nodes.const(0), Fraction(1), self._nodes.yes)
        return replace(x if factor > 0 else self.negative(x), step=x.step * abs(factor))

    def combined(self, op: Op, a: FixedPoint, b: FixedPoint) -> FixedPoint:
        """Return a sum, a difference, a minimum or a maximum."""
        nodes = self._nodes
        if op is Op.SUB:
            has_low, has_high = nodes.both(a.has_low, b.has_high), nodes.both(a.has_high, b.has_low)
            return FixedPoint(nodes.sub(a.low, b.high), nodes.sub(a.high, b.low), a.step, has_low, has_high)
        low, high = (
            nodes.add(x, y) if op is Op.ADD else nodes.extreme(op, x, y) for x, y in ((a.low, b.low), (a.high, b.high))
        )
        return FixedPoint(low, high, a.step, nodes.both(a.has_low, b.has_low), nodes.both(a.has_high, b.has_high))

    def chosen(self, condition: PlanNode, when: PlanNode, a: FixedPoint, b: FixedPoint) -> FixedPoint:
        nodes = self._nodes
        low, high = nodes.choose(condition, a.low, b.low), nodes.choose(condition, a.high, b.high)
        has_low = nodes.both(when, nodes.choose(condition, a.has_low, b.has_low))
        return FixedPoint(low, high, a.step, has_low, nodes.both(when, nodes.choose(condition, a.has_high, b.has_high)))

    def between(self, low: FixedPoint, high: FixedPoint) -> FixedPoint:
        return replace(low, high=high.high, has_high=high.has_high)

    def widened(self, x: FixedPoint, error: FixedPoint) -> FixedPoint:
        """Return the bounds of a number that is within `error` of `x`."""
        nodes = self._nodes
        has_low, has_high = (nodes.both(has, error.has_high) for has in (x.has_low, x.has_high))
        return FixedPoint(nodes.sub(x.low, error.high), nodes.add(x.high, error.high), x.step, has_low, has_high)

    def provided(self, x: FixedPoint, when: PlanNode) -> FixedPoint:
        return replace(x, has_low=self._nodes.both(x.has_low, when), has_high=self._nodes.both(x.has_high, when))

    def product(self, a: FixedPoint, b: FixedPoint) -> FixedPoint:
        """Return the bounds of a product, of which one factor has a lower bound that is never negative."""
        nodes, zero = self._nodes, self._nodes.const(0)
        a, b = (a, b) if b.low.least >= 0 else (b, a)
        most = _size(a) * _size(b)
        if a.low.least >= 0 and (needed := self._room_for_product(a, b)) << _WORTH_A_CAP < most > self._limit:
            return self._capped_product(a, b, 2 ** max(1, needed.bit_length() - self._bits))
        divisor = 2 ** max(0, (most - 1).bit_length() - self._bits)
        is_low_below = nodes.compare(Op.LT, a.low, zero)
        is_high_below = nodes.no if a.low.least >= 0 else nodes.compare(Op.LT, a.high, zero)
        low = self._divided(nodes.times(a.low, nodes.choose(is_low_below, b.high, b.low)), divisor, up=False)
        high = self._divided(nodes.times(a.high, nodes.choose(is_high_below, b.low, b.high)), divisor, up=True)
        has_low = nodes.both(a.has_low, b.has_low, nodes.choose(is_low_below, b.has_high, nodes.yes))
        has_high = nodes.both(a.has_low if a.low.least >= 0 else nodes.yes, b.has_low, a.has_high, b.has_high)
        return FixedPoint(low, high, a.step * b.step * divisor, has_low, has_high)

    def _room_for_product(self, a: FixedPoint, b: FixedPoint) -> int:
        """Return how large a product may get. A power gives up its greatest rows if they crowd out the rest."""
        nodes, cited = self._nodes, dict(self._nodes.cited)
        where = nodes.both(a.has_low, b.has_low)
        nodes.cited = cited
        seen = (nodes.floats(a.low, where) + 1) * (nodes.floats(b.low, where) + 1)
        most = self._spare * int(seen.max(initial=1))
        if a != b or not len(seen):
            return most
        return min(most, max(int(np.quantile(seen, 0.1)), ceil(1 / a.step**2)) << 2 * self._bits // 5)

    def _capped_product(self, a: FixedPoint, b: FixedPoint, divisor: int) -> FixedPoint:
        """Return the bounds of a product of numbers that are not negative, with no upper one where it overflows."""
        nodes, zero, cap = self._nodes, self._nodes.const(0), self._nodes.const(self._limit)
        low = nodes.extreme(Op.MIN, self._divided(nodes.times(a.low, b.low), divisor, up=False), cap)
        highs = nodes.times(nodes.extreme(Op.MAX, a.high, zero), nodes.extreme(Op.MAX, b.high, zero))
        high = nodes.extreme(Op.MIN, self._divided(highs, divisor, up=True), cap)
        has_low = nodes.both(a.has_low, b.has_low)
        has_high = nodes.both(has_low, a.has_high, b.has_high, nodes.compare(Op.LT, high, cap))
        return FixedPoint(low, high, a.step * b.step * divisor, has_low, has_high)

    def inverse(self, x: FixedPoint) -> FixedPoint:
        """Return the bounds of `1 / x`, on the rows where those of `x` keep clear of zero."""
        nodes, zero = self._nodes, self._nodes.const(0)
        lows, highs = nodes.floats(x.low, x.has_low), nodes.floats(x.high, x.has_high)
        above, below = lows[lows > 0], -highs[highs < 0]
        is_below = nodes.compare(Op.LT, x.high, zero) if len(above) and len(below) else nodes.truth(len(below) > 0)
        mirrored = x if is_below is nodes.no else self.negative(x)
        size = self.chosen(is_below, nodes.yes, mirrored, x)
        seen = np.concatenate([above, below]) if len(above) or len(below) else np.ones(1)
        smallest = max(seen.min(), np.median(seen) / 2 ** (self._bits // 3))
        least = max(1, size.low.least, int(smallest) // (8 * self._spare))
        one = 2 ** min(self._bits + least.bit_length() - 2, max(_SURE_GUESS_BITS, 2 * self._bits - 8))

        def quotient(end: PlanNode, above: int) -> PlanNode:
            return nodes.div(nodes.const(above), nodes.extreme(Op.MAX, end, nodes.const(least)))

        high = nodes.plus(quotient(size.low, one - 1), nodes.const(1))
        low = nodes.choose(size.has_high, quotient(size.high, one - (size.low is size.high)), zero)
        has_low = nodes.both(size.has_low, nodes.compare(Op.LT, zero, size.low))
        has_high = nodes.both(size.has_low, nodes.compare(Op.LE, nodes.const(least), size.low))
        found = FixedPoint(low, high, 1 / (x.step * one), has_low, has_high)
        return self.chosen(is_below, nodes.yes, found if is_below is nodes.no else self.negative(found), found)

    # Each of these returns an exact result, and where the bounds settle it.

    def floor(self, x: FixedPoint) -> tuple[PlanNode, PlanNode]:
        nodes = self._nodes
        above, below = nodes.const(x.step.numerator), nodes.const(x.step.denominator)
        low, high = (nodes.div(nodes.times(end, above), below) for end in (x.low, x.high))
        return low, nodes.both(x.has_low, x.has_high, nodes.compare(Op.EQ, low, high))

    def compared(self, op: Op, a: FixedPoint, b: FixedPoint) -> tuple[PlanNode, PlanNode]:
        nodes = self._nodes

        def surely(op: Op, x: FixedPoint, y: FixedPoint) -> PlanNode:
            return nodes.both(x.has_high, y.has_low, nodes.compare(op, x.high, y.low))

        if op is Op.EQ:
            is_true = nodes.both(surely(Op.LE, a, b), surely(Op.LE, b, a))
            return is_true, nodes.either(is_true, nodes.either(surely(Op.LT, a, b), surely(Op.LT, b, a)))
        is_true = surely(op, a, b)
        return is_true, nodes.either(is_true, surely(Op.LT if op is Op.LE else Op.LE, b, a))


def _size(x: FixedPoint) -> int:
    return max(x.low.size, x.high.size)


def _is_constant(x: FixedPoint) -> bool:
    return x.low.op is x.high.op is Op.CONST


def _odd(step: Fraction) -> Fraction:
    """Return a step without its powers of two."""
    above, below = step.numerator, step.denominator
    return Fraction(above // (above & -above), below // (below & -below))


def _length(step: Fraction) -> int:
    return (step.numerator * step.denominator).bit_length()
