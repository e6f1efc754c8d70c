"""Defines a plan: steps on integers that compute some terms for every row within a range.

Invariants:
- A plan is only a draft until z3_checks/plan.py has proved it. The meanings stated here are those that it proves, and
  those that the code which runs a plan must follow.
- A plan may leave a row unsettled, and then says nothing of it. A row is settled if it passes every `PlanStep.CHECK`,
  and the flag `when` of each result is true on it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from math import lcm
from typing import Any

from proofmint.claims.core.terms import Op, Term

NARROW_LIMIT = 2**63 - 1
# An end of a range that is this far from zero only estimates a size. No proof shows it or rests on it, as Z3 is slow
# with long numerals, and a step on Python's integers cannot overflow.
OPEN_END = 2**1024
_MOST_DIGITS = 1_000
# A plan may work these out by the operator's own exact function, one row after another.
CALLED_OPS = (
    *(Op.POW, Op.ROOT, Op.ROUND_DIGITS, Op.SHORTEST_DECIMAL, Op.EXP, Op.LOG, Op.REAL_POWER),
    *(Op.EXP_BOUND, Op.LOG_BOUND, Op.RATIONAL_POWER),
)


class PlanStep(Enum):
    """The steps that are no operator of a rule."""

    CHECK = auto()  # Its argument. A row on which that is outside the node's range is unsettled.
    GUESS = auto()  # Any integer within its range, which `data` suggests from the arguments.
    CALL = auto()  # What the `ExactCall` in `data` comes to. Only the three steps below read it.
    HAS_VALUE = auto()  # Whether the call has a value whose numerator and denominator are within the call's range.
    NUMERATOR = auto()  # Of that value, within the call's range.
    DENOMINATOR = auto()  # Of that value, from 1 to the top of the call's range.


@dataclass(frozen=True, eq=False)
class PlanNode:
    """Stands for an integer from `least` to `most`, or a flag. Op.DIV rounds down, and its divisor is positive."""

    op: Op | PlanStep
    args: tuple["PlanNode", ...]
    least: int
    most: int
    is_flag: bool = False
    data: "ExactCall | Callable[..., Any] | None" = None

    @property
    def is_narrow(self) -> bool:
        """Return whether the node fits in 64 bits."""
        return self.least >= -NARROW_LIMIT and self.most <= NARROW_LIMIT

    @property
    def size(self) -> int:
        """Return the greatest size that the node may have."""
        return max(-self.least, self.most)


@dataclass(frozen=True)
class Form:
    """Stands for the rational `(constant + Σ factor × node) / over`, where `over` is positive or absent."""

    parts: Mapping[PlanNode, Fraction]
    constant: Fraction = Fraction(0)
    over: PlanNode | None = None

    @property
    def nodes(self) -> tuple[PlanNode, ...]:
        """Return the nodes that the form reads."""
        return (*self.parts, self.over) if self.over else tuple(self.parts)

    def most_unrounded(self, digits: "Form", base: "Form") -> Fraction | None:
        """Return a size up to which this number has at most so many digits in a base, or None if there is none."""
        if self.over or any(one.nodes or one.constant.denominator != 1 for one in (digits, base)):
            return None
        below = lcm(*[size.denominator for size in (self.constant, *self.parts.values())])
        if not (1 <= digits.constant <= _MOST_DIGITS and 2 <= base.constant <= _MOST_DIGITS):
            return None
        places = next((n for n in range(below.bit_length()) if pow(int(base.constant), n, below) == 0), None)
        return None if places is None else base.constant ** (int(digits.constant) - places)


@dataclass(frozen=True)
class Exact:
    """Says that a term equals `value`: on every row, or on those on which the flag `when` is true."""

    value: Form | PlanNode  # The node is a flag.
    when: PlanNode | None = None


@dataclass(frozen=True)
class FixedPoint:
    """Says that a number is at least `step × low` where `has_low`, and at most `step × high` where `has_high`."""

    low: PlanNode
    high: PlanNode
    step: Fraction
    has_low: PlanNode
    has_high: PlanNode


@dataclass(frozen=True)
class Range:
    """Says that a variable is `step` times an integer from `least` to `most`."""

    step: Fraction
    least: int
    most: int


@dataclass(frozen=True)
class PlanResult:
    """Stands for a flag, or for the rational `step × node / over`: on every row, or where the flag `when` is true."""

    node: PlanNode
    step: Fraction = Fraction(1)
    over: PlanNode | None = None
    when: PlanNode | None = None

    @property
    def meaning(self) -> Exact:
        """Return what the result says of its term."""
        return Exact(self.node if self.node.is_flag else Form({self.node: self.step}, over=self.over), self.when)

    @property
    def nodes(self) -> tuple[PlanNode, ...]:
        """Return the nodes that the result reads."""
        return tuple(node for node in (self.node, self.over, self.when) if node)


@dataclass(frozen=True)
class ExactCall:
    """The operator of a term, which is one of `CALLED_OPS`, on these numbers in place of the term's arguments."""

    term: Term
    arguments: tuple[PlanResult, ...]


@dataclass(frozen=True)
class Way:
    """Names one of the formulas in `expansions`, with the choices that it leaves open."""

    name: str
    size: int = 0
    guess: Term | None = None


@dataclass(frozen=True, eq=False)
class PlanLemma:
    """Says what a term comes to. That follows from the premises and the steps of the cited nodes.

    `by` names what else it takes: a formula, a node that calls the operator, or else what the operator means.
    """

    term: Term
    meaning: Exact | FixedPoint
    premises: Sequence["PlanLemma"] = ()
    cited: Sequence[PlanNode] = ()
    by: Way | PlanNode | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """Holds the steps that compute `results` from `inputs`, and what a prover needs to check them."""

    ranges: Mapping[Term, Range]
    inputs: Mapping[Term, PlanNode]
    nodes: Sequence[PlanNode]  # each after its arguments
    results: Mapping[Term, PlanResult]
    lemmas: Sequence[PlanLemma]  # each after its premises
    guesses: Mapping[Term, Form]  # the value of each variable that only formulas read
