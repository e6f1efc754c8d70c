"""Makes the nodes of a plan, each once and with its range, and works them out on a sample of rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import Op, Term
from proofmint.claims.lower.double_words import Values, double_word
from proofmint.claims.lower.plan import NARROW_LIMIT, OPEN_END, ExactCall, PlanNode, PlanStep, Range
from proofmint.claims.lower.running import step_of

MOST_BITS = 100_000
_ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV)
_LEAST_SPARE_BITS = 3  # A check must leave later rows this much room above the sample.


class NodeBuilder:
    """Where the ranges settle a step, no node is made. `cited` collects the nodes that the next lemma rests on."""

    def __init__(self, ranges: Mapping[Term, Range], sample: Mapping[Term, Values], *, may_check: bool) -> None:
        """With `may_check`, a step that would leave 64 bits gets arguments that are checked to be like the sample's."""
        self.inputs = {var: PlanNode(Op.VAR, (), within.least, within.most) for var, within in ranges.items()}
        self.nodes = list(self.inputs.values())
        self.cited: dict[PlanNode, None] = {}
        self.long: set[PlanNode] = set()  # These need Python's integers, or follow from one that does.
        self.long.update(node for node in self.nodes if not node.is_narrow)
        self._made: dict[tuple[object, ...], PlanNode] = {}
        self._values = {
            node: sample[var].astype(np.int64 if node.is_narrow else object)
            for var, node in self.inputs.items()
            if var in sample
        }
        self.sampled = max(map(len, sample.values()), default=1)
        self._may_check = may_check
        self.yes, self.no = self.truth(True), self.truth(False)

    def node(
        self,
        op: Op | PlanStep,
        args: tuple[PlanNode, ...],
        least: int,
        most: int,
        is_flag: bool = False,
        data: ExactCall | Callable[..., Any] | None = None,
    ) -> PlanNode:
        if max(least.bit_length(), most.bit_length()) > MOST_BITS:
            raise LimitReached("its numbers grow too long")
        if op in _ARITHMETIC and any(map(_is_open, args)):
            least, most = _signs_only(op, args, max(-least, most, OPEN_END))
        if (made := self._made.get(key := (op, args, least, most, is_flag, data))) is None:
            self.nodes.append(made := PlanNode(op, args, least, most, is_flag, data))
            self._made[key] = made
            read = [arg for arg in parts.nodes if arg.op is not Op.CONST] if (parts := double_word(made)) else args
            if not made.is_narrow or not self.long.isdisjoint(read):
                self.long.add(made)
        self.cited[made] = None
        return made

    @recursive
    def values(self, node: PlanNode) -> Values:
        """Return a node's values on the sample."""
        if node not in self._values:
            args, step = step_of(node)
            self._values[node] = step(*[self.values(arg) for arg in args])
        return self._values[node]

    def seen(self, node: PlanNode, where: PlanNode) -> Values:
        """Return a node's values on those rows of the sample where a flag is true."""
        values, chosen = (np.broadcast_to(self.values(one), self.sampled) for one in (node, where))
        return np.asarray(values[chosen])

    def floats(self, node: PlanNode, where: PlanNode) -> NDArray[np.float64]:
        """Return about what `seen` does, for a node of at most some hundred bits."""
        return np.asarray(self.seen(node, where), float)

    def const(self, value: int) -> PlanNode:
        return self.node(Op.CONST, (), value, value)

    def truth(self, value: bool) -> PlanNode:
        return self.node(Op.CONST, (), int(value), int(value), True)

    def flag(self, op: Op, *args: PlanNode) -> PlanNode:
        return self.node(op, args, 0, 1, True)

    def add(self, a: PlanNode, b: PlanNode) -> PlanNode:
        if is_constant(a, 0) or is_constant(b, 0):
            return b if is_constant(a, 0) else a
        if a.size + b.size > NARROW_LIMIT:
            a, b = self._shortened(a, 61), self._shortened(b, 61)
        return self.plus(a, b)

    def plus(self, a: PlanNode, b: PlanNode) -> PlanNode:
        """Add with no check."""
        return self._worked_out(Op.ADD, a, b, a.least + b.least, a.most + b.most)

    def sub(self, a: PlanNode, b: PlanNode) -> PlanNode:
        if a.size + b.size > NARROW_LIMIT:
            a, b = self._shortened(a, 61), self._shortened(b, 61)
        if not b.is_narrow and b.op is Op.MUL:  # A double-word step adds its product.
            self.cited[b] = None
            return self.plus(self.times(b.args[0], self.negated(b.args[1])), a)
        return self._worked_out(Op.SUB, a, b, a.least - b.most, a.most - b.least)

    def negated(self, a: PlanNode) -> PlanNode:
        return self._worked_out(Op.SUB, self.const(0), a, -a.most, -a.least)

    def mul(self, a: PlanNode, b: PlanNode) -> PlanNode:
        if self._may_check and a.size * b.size > NARROW_LIMIT:
            if checked := self._short_factors(a, b):
                a, b = checked
            elif a in self.long and a.op is Op.MUL and b not in self.long:  # It stays a product of two words.
                self.cited[a] = None
                short, other = sorted(a.args, key=lambda arg: arg.size)
                a, b = other, self.mul(short, b)
            else:
                a, b = self._shortened(a, 56), self._shortened(b, 56)
        return self.times(a, b)

    def times(self, a: PlanNode, b: PlanNode) -> PlanNode:
        """Multiply with no check."""
        if is_constant(a, 1) or is_constant(b, 1):
            return b if is_constant(a, 1) else a
        corners = [x * y for x in (a.least, a.most) for y in (b.least, b.most)]
        least = max(0, min(corners)) if a is b else min(corners)
        return self._worked_out(Op.MUL, *((b, a) if a.op is Op.CONST else (a, b)), least, max(corners))

    def div(self, a: PlanNode, b: PlanNode) -> PlanNode:
        if is_constant(b, 1):
            return a
        corners = [x // y for x in (a.least, a.most) for y in (b.least, b.most)]
        if b.op is Op.CONST:
            return self._worked_out(Op.DIV, a, b, min(corners), max(corners))
        return self.node(Op.DIV, (a, b), min(*corners, 0), max(*corners, 0))

    def _worked_out(self, op: Op, a: PlanNode, b: PlanNode, least: int, most: int) -> PlanNode:
        return self.const(least) if a.op is b.op is Op.CONST else self.node(op, (a, b), least, most)

    def _seen_bits(self, a: PlanNode) -> int:
        values = self.values(a)
        return max(int(values.min()).bit_length(), int(values.max()).bit_length())

    def _short_factors(self, a: PlanNode, b: PlanNode) -> tuple[PlanNode, PlanNode] | None:
        """Return the factors with checks that keep their product in 64 bits, or None if the sample leaves no room."""
        if not self.long.isdisjoint((a, b)):
            return None
        seen = [self._seen_bits(one) for one in (a, b)]
        if (spare := 61 - sum(seen)) < _LEAST_SPARE_BITS:
            return None
        first = min(a.size.bit_length(), max(seen[0] + spare // 2, 61 - b.size.bit_length()))
        return self._checked(a, first), self._checked(b, 61 - first)

    def _shortened(self, a: PlanNode, bits: int) -> PlanNode:
        """Return a node with a check that it has so many bits, if the sample leaves room."""
        is_worth = self._may_check and a not in self.long and a.size.bit_length() > bits
        return self._checked(a, bits) if is_worth and self._seen_bits(a) + _LEAST_SPARE_BITS <= bits else a

    def _checked(self, a: PlanNode, bits: int) -> PlanNode:
        if a.size.bit_length() <= bits:
            return a
        return self.node(PlanStep.CHECK, (a,), max(a.least, 1 - 2**bits), min(a.most, 2**bits - 1))

    def extreme(self, op: Op, a: PlanNode, b: PlanNode) -> PlanNode:
        if a is b or _is_at_most(a, b) or _is_at_most(b, a):
            return a if _is_at_most(a, b) == (op is Op.MIN) else b
        pick = min if op is Op.MIN else max
        return self.node(op, (a, b), pick(a.least, b.least), pick(a.most, b.most))

    def choose(self, condition: PlanNode, a: PlanNode, b: PlanNode) -> PlanNode:
        if condition.op is Op.CONST or a is b:
            return a if condition.least else b
        if not a.is_flag:
            return self.node(Op.IF, (condition, a, b), min(a.least, b.least), max(a.most, b.most))
        if self.yes in (a, b):
            return self.either(condition, b) if a is self.yes else self.either(self.deny(condition), a)
        return self.either(self.both(condition, a), self.both(self.deny(condition), b))

    def compare(self, op: Op, a: PlanNode, b: PlanNode) -> PlanNode:
        at_most, at_least = _is_at_most(a, b), _is_at_most(b, a)
        below, above = at_most and a.most < b.least, at_least and a.least > b.most
        always, never = {
            Op.LE: (at_most, above),
            Op.LT: (below, at_least),
            Op.EQ: (at_most and at_least, below or above),
        }[op]
        return self.truth(always) if always or never else self.flag(op, a, b)

    def deny(self, a: PlanNode) -> PlanNode:
        return self.truth(not a.least) if a.op is Op.CONST else self.flag(Op.NOT, a)

    def both(self, *flags: PlanNode) -> PlanNode:
        found = self.yes
        for flag in dict.fromkeys(flags):
            found = self._connect(Op.AND, found, flag)
        return found

    def either(self, a: PlanNode, b: PlanNode) -> PlanNode:
        return self._connect(Op.OR, a, b)

    def _connect(self, op: Op, a: PlanNode, b: PlanNode) -> PlanNode:
        for one, other in ((a, b), (b, a)):
            if one.op is Op.CONST:
                return other if bool(one.least) == (op is Op.AND) else one
            if one.op is op and other in one.args:
                self.cited[one] = None
                return one
        return a if a is b else self.flag(op, a, b)


def is_constant(node: PlanNode, value: int) -> bool:
    return node.op is Op.CONST and node.least == value


def _is_open(node: PlanNode) -> bool:
    return node.op is not Op.CONST and node.size >= OPEN_END


def _is_at_most(a: PlanNode, b: PlanNode) -> bool:
    """Return whether those ends of the ranges that Z3 knows of show that `a` is at most `b`."""
    is_known = (a.op is Op.CONST or a.most < OPEN_END) and (b.op is Op.CONST or b.least > -OPEN_END)
    return a is b or (is_known and a.most <= b.least)


def _signs_only(op: Op | PlanStep, args: tuple[PlanNode, ...], size: int) -> tuple[int, int]:
    """Return a range that follows from the signs of a step's arguments alone."""
    lowest = min(arg.least for arg in args)
    if op is Op.SUB or lowest < 0:
        return -size, size
    return int(lowest > 0 and op is not Op.DIV), size
