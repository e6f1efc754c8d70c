"""Runs a plan on columns of integers.

Invariants:
- A node is held in 64 bits only if its range fits them. If the plan is proved, no step can then overflow.
- Every node is within its range on every row, settled or not.
- An input array is never written to.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core import arithmetic, real_bounds
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.operators import OPERATORS
from proofmint.claims.core.terms import Op, Term
from proofmint.claims.lower.double_words import FACTOR_LIMIT, Values, double_word
from proofmint.claims.lower.plan import ExactCall, Plan, PlanNode, PlanStep

_ROWS_AT_ONCE = 2**14  # The arrays that are in use then stay in the processor's cache.
_WIDE_BITS_AT_ONCE = 2**26  # for one node
_UNMETERED = {Op.EXP_BOUND: real_bounds.exp_bound, Op.LOG_BOUND: real_bounds.log_bound}


def _choose(condition: Values, a: Values, b: Values) -> Values:
    """Return `a` where the condition is true, and `b` elsewhere."""
    if a.dtype == object:
        return np.where(condition, a, b)
    chosen: Values = b ^ ((a ^ b) * condition)  # `where` branches, and so takes four times as long on mixed rows
    return chosen


_STEPS: dict[Op | PlanStep, Callable[..., Values]] = {
    Op.ADD: np.add, Op.SUB: np.subtract, Op.MUL: np.multiply, Op.DIV: np.floor_divide,
    Op.MIN: np.minimum, Op.MAX: np.maximum, Op.IF: _choose,
    Op.LE: np.less_equal, Op.LT: np.less, Op.EQ: np.equal,
    Op.NOT: np.logical_not, Op.AND: np.logical_and, Op.OR: np.logical_or,
}  # fmt: skip


def step_of(node: PlanNode) -> tuple[tuple[PlanNode, ...], Callable[..., Values]]:
    """Return the nodes that a node is worked out from, and the function from their values to its own."""
    if node.op is Op.CONST:
        return (), partial(np.array, [node.least], _held_as(node))
    if parts := double_word(node):
        return parts.nodes, parts.quotient
    if isinstance(node.op, PlanStep):
        return node.args, partial(_special, node)
    if all(part.is_narrow for part in (node, *node.args)):
        return node.args, _STEPS[node.op]
    return node.args, partial(_widened, node)


def _widened(node: PlanNode, *args: Values) -> Values:
    """Return the values of a step that needs Python's integers."""
    widened = [arg if arg.dtype == bool else arg.astype(object, copy=False) for arg in args]
    return _STEPS[node.op](*widened).astype(_held_as(node), copy=False)


def _special(node: PlanNode, *args: Values) -> Values:
    """Return the values of a `PlanStep`. A check returns its very argument if every row passes."""
    match node.op:
        case PlanStep.CHECK:
            return _clipped(node, args[0])
        case PlanStep.GUESS if callable(node.data):
            with np.errstate(all="ignore"):
                guess = np.clip(np.nan_to_num(node.data(*args)), -FACTOR_LIMIT, FACTOR_LIMIT)
            return _clipped(node, guess.astype(np.int64))
        case PlanStep.CALL if isinstance(node.data, ExactCall):
            return _called(node, node.data, dict(zip(node.args, args, strict=True)))
        case PlanStep.HAS_VALUE:
            return np.array([value is not None for value in args[0]], bool)
        case PlanStep.NUMERATOR:
            return np.array([node.least if value is None else value.numerator for value in args[0]], _held_as(node))
        case PlanStep.DENOMINATOR:
            return np.array([1 if value is None else value.denominator for value in args[0]], _held_as(node))
    raise ValueError(f"{node.op} is not well formed")


def _clipped(node: PlanNode, values: Values) -> Values:
    if not node.least <= int(values.min()) <= int(values.max()) <= node.most:
        values = values if node.is_narrow else values.astype(object)
        values = np.minimum(np.maximum(values, node.least), node.most)
    return values.astype(_held_as(node), copy=False)


def _called(node: PlanNode, call: ExactCall, values: Mapping[PlanNode, Values]) -> Values:
    """Return the exact value of a call on each row, or None where it has none within the node's range."""
    function: Any = _UNMETERED.get(call.term.op) or OPERATORS[call.term.op].evaluation
    mode, count = () if call.term.data is None else (call.term.data,), max(map(len, values.values()))

    def column(part: PlanNode | None) -> list[int]:
        return np.broadcast_to(1 if part is None else values[part], count).tolist()  # type: ignore[no-any-return]

    columns = [
        [
            Fraction(units * one.step.numerator, over * one.step.denominator)
            for units, over in zip(column(one.node), column(one.over), strict=True)
        ]
        for one in call.arguments
    ]
    found = np.full(count, None, object)
    for row, arguments in enumerate(zip(*columns, strict=True)):
        try:
            value = function(*arguments, *mode)
        except (arithmetic.Failure, LimitReached):
            continue
        if node.least <= value.numerator <= node.most and value.denominator <= node.most:
            found[row] = value
    return found


class PlanRunner:
    def __init__(self, plan: Plan) -> None:
        """Work out which of the plan's steps are needed, and when each array can be dropped or reused."""
        self.plan = plan
        self._kept = {node for result in plan.results.values() for node in result.nodes}
        self._flags = {result.when for result in plan.results.values() if result.when}
        needed = set(self._kept)
        self._constants: dict[PlanNode, Values] = {}
        # Each step comes with the nodes that it reads, and those that it is the last to read.
        self._steps: list[tuple[PlanNode, Callable[..., Values], Sequence[PlanNode], Sequence[PlanNode]]] = []
        for node in reversed(plan.nodes):
            if node.op is Op.CONST:
                self._constants[node] = step_of(node)[1]()
            elif node.args and (node in needed or node.op is PlanStep.CHECK):  # The proof rests on every check.
                args, step = step_of(node)
                self._steps.append((node, step, args, [arg for arg in dict.fromkeys(args) if arg not in needed]))
                needed.update(args)
        self._steps.reverse()
        plain = [(node, args) for node, _, args, _ in self._steps if not double_word(node)]
        self.is_narrow = all(node.is_narrow for node in needed if node.op is not Op.CONST) and all(
            node.op is not PlanStep.CALL and all(arg.is_narrow for arg in args) for node, args in plain
        )
        # A step may write over an array that an earlier step made and no later one reads, which keeps to the cache.
        shared = {part for node, args in plain if node.op is PlanStep.CHECK for part in (node, *args)}
        self._in_place = {
            node: arg
            for node, step, _, spent in self._steps
            for arg in spent
            if isinstance(step, np.ufunc) and arg.args and arg not in shared and arg.is_flag == node.is_flag
        }
        self.bits = max(node.size.bit_length() for node in needed)

    def run(self, inputs: Mapping[Term, Values], count: int) -> tuple[dict[PlanNode, Values], NDArray[np.bool_]]:
        """Return the values of the result nodes on `count` rows, and on which rows they are settled.

        Every input must be within the plan's range.
        """
        size = _ROWS_AT_ONCE if self.is_narrow else max(1, _WIDE_BITS_AT_ONCE // max(self.bits, 4096))
        size = -(-count // -(-count // size))
        is_settled = np.ones(count, bool)
        slices = [self._run(inputs, slice(at, at + size), is_settled[at : at + size]) for at in range(0, count, size)]
        if len(slices) == 1:
            return slices[0], is_settled
        return {node: np.concatenate([one[node] for one in slices]) for node in self._kept}, is_settled

    def _run(self, inputs: Mapping[Term, Values], rows: slice, is_settled: Values) -> dict[PlanNode, Values]:
        """Return the values of the result nodes on one slice of the rows, and clear the flags of the unsettled."""
        values: dict[PlanNode, Values] = {
            node: inputs[var][rows].astype(_held_as(node), copy=False) for var, node in self.plan.inputs.items()
        }
        values |= self._constants
        count = len(is_settled)
        for node, step, args, spent in self._steps:
            given = [values[arg] for arg in args]
            if node in self._in_place and len(room := values[self._in_place[node]]) == count:
                values[node] = step(*given, out=room)
            else:
                values[node] = step(*given)
            if node.op is PlanStep.CHECK and values[node] is not given[0]:
                is_settled &= values[node] == given[0]
            for arg in spent:
                del values[arg]
        for flag in self._flags:
            is_settled &= values[flag]
        return {node: np.broadcast_to(values[node], count) for node in self._kept}


def _held_as(node: PlanNode) -> type:
    """Return the type of the array that holds the node."""
    return bool if node.is_flag else np.int64 if node.is_narrow else object
