"""A rule in core terms, and a case: values for its inputs.

Invariant: a rule's terms read only its inputs, and a case's values have the types of theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property

from proofmint.claims.core import limits
from proofmint.claims.core.evaluator import Evaluator, Value
from proofmint.claims.core.source import Place
from proofmint.claims.core.terms import BOOL, TRUE, Op, Term, make
from proofmint.claims.core.tolerance import EXACTLY, Tolerance
from proofmint.claims.core.types import Domain, Type


class Level(StrEnum):
    """The least checker that counts."""

    Z3 = auto()
    LEAN = auto()


def strictest(*levels: Level | None) -> Level:
    """Return the strictest of these levels. None asks for nothing."""
    return Level.LEAN if Level.LEAN in levels else Level.Z3


@dataclass(frozen=True)
class Input:
    """A variable with the values that it may have."""

    term: Term
    domain: Domain

    def __hash__(self) -> int:
        """Return the term's hash alone, as a domain's is slow and every case looks its inputs up."""
        return hash(self.term)

    @property
    def name(self) -> str:
        """Return the name as it is written."""
        return str(self.term.data)


@dataclass(frozen=True)
class Named:
    """A definition with no parameters, as a term over the inputs."""

    name: str
    term: Term
    type: Type
    place: Place
    within: Tolerance = EXACTLY  # A claimed value may be this far off.

    @property
    def has_value(self) -> "Condition":
        """Return the condition that is true wherever the definition does not fail."""
        return Condition(make(Op.AFTER, self.term, TRUE, sort=BOOL), f"{self.name} has a value", self.place)


@dataclass(frozen=True)
class Condition:
    """A term that is true or false, with its text and place."""

    term: Term
    text: str
    place: Place


@dataclass(frozen=True)
class Rule:
    """Inputs, the assumptions that a legal case meets, and the definitions that have no parameters."""

    inputs: tuple[Input, ...]
    assumptions: tuple[Condition, ...]
    definitions: Mapping[str, Named]

    def assuming(self, *more: Condition) -> "Rule":
        """Return the rule with further assumptions."""
        return replace(self, assumptions=(*self.assumptions, *more))

    def with_assumed(self, rewrite: Callable[[Term], Term]) -> "Rule":
        """Return the rule with the term of each assumption rewritten."""
        return replace(self, assumptions=tuple(replace(one, term=rewrite(one.term)) for one in self.assumptions))


@dataclass(frozen=True, eq=False)
class Case:
    """Values for some inputs."""

    facts: Mapping[Input, Value]

    @cached_property
    def evaluator(self) -> Evaluator:
        """Return the one evaluator of this case, which remembers what it has worked out."""
        return Evaluator({declared.term: value for declared, value in self.facts.items()}, self.most_steps)

    @property
    def most_steps(self) -> int:
        """Return the limit on the steps for one term, which grows with the case's lists."""
        return limits.EVALUATION_STEPS + limits.STEPS_FOR_A_LISTED_VALUE * self.listed_values

    def with_fact(self, var: Input, value: Value) -> "Case":
        """Return the case with a value for a fresh variable too. The two share their evaluator."""
        assert var.term not in self.evaluator.top.known
        self.evaluator.top.known[var.term] = value
        vars(wider := Case({**self.facts, var: value}))["evaluator"] = self.evaluator
        return wider

    @cached_property
    def listed_values(self) -> int:
        """Return how many numbers, flags and texts its lists hold."""
        return sum(_count(value, is_listed=False) for value in self.facts.values())


def _count(value: Value, *, is_listed: bool) -> int:
    if isinstance(value, tuple):
        return sum([_count(item, is_listed=True) for item in value])
    if isinstance(value, dict):
        return sum([_count(part, is_listed=is_listed) for part in value.values()])
    return is_listed


@dataclass(frozen=True)
class Hints:
    """A user's drafts, trusted no more than a model's."""

    lemmas: tuple[Condition, ...] = ()
    invariants: tuple[Condition, ...] = ()
    proof: str | None = None
    using: tuple["CitedClaim", ...] = ()
    # This returns all the claims that `using` could name, for a proposer to try unasked.
    citable: Callable[[], Sequence["CitedClaim"]] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, eq=False)
class CitedClaim:
    """An `always` claim as a hint for another. Nothing says that it is true, so it is proved before it is used."""

    name: str
    variables: tuple[Input, ...]
    condition: Term
    hints: Hints = field(repr=False)
