"""The goals that an argument leaves for a solver. An argument proves its obligation if every one is refuted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from proofmint.claims.binding import apply
from proofmint.claims.deadline import Deadline
from proofmint.claims.drafts import Argument, Induction, Lemma, Reach
from proofmint.claims.facts import Fact, is_place
from proofmint.claims.flatten import Simplifier
from proofmint.claims.instances import Established, Instances
from proofmint.claims.obligations import Obligation
from proofmint.claims.terms import ZERO, variable

DENIAL = "denial"
# How many items an induction has passed. Its value is whole, and no drafted term may mention it.
DONE = variable("k#")


@dataclass(frozen=True)
class Goal:
    """To show: the hypotheses, the last of which denies the target, cannot all hold."""

    kind: Literal["lemma", "base", "step", "claim"]
    step: Lemma | Induction | None
    number: int | None  # of the step, counting from 1
    hypotheses: tuple[Fact, ...]
    established: tuple[Established, ...]

    def facts(self, reach: Reach, deadline: Deadline) -> list[Fact]:
        return Instances(Simplifier(deadline, reach.unroll_up_to), reach, self.established).for_goal(self.hypotheses)


def premise_name(number: int) -> str:
    return f"legal_{number + 1}"


def goals_of(obligation: Obligation, argument: Argument) -> Iterator[Goal]:
    known = [Fact(premise, premise_name(at)) for at, premise in enumerate(obligation.premises)]
    established: list[Established] = []
    names = {var.name for var in obligation.variables}
    for number, step in enumerate(argument.steps, 1):
        parts = [step.statement] if isinstance(step, Lemma) else [step.count, step.invariant]
        if any(part.loose or not part.free <= names for part in parts):
            raise ValueError("a step of an argument may mention only the obligation's variables")
        before = tuple(established)
        if isinstance(step, Lemma):
            yield Goal("lemma", step, number, (*known, Fact(~step.statement, DENIAL)), before)
            known.append(Fact(step.statement, f"lemma_{number}"))
        else:
            survives = (is_place(DONE, step.count) & apply(step.invariant, DONE)).implies(
                apply(step.invariant, DONE + 1)
            )
            yield Goal("base", step, number, (*known, Fact(~apply(step.invariant, ZERO), DENIAL)), before)
            yield Goal("step", step, number, (*known, Fact(~survives, DENIAL)), before)
            established.append(Established(f"invariant_{number}", step))
    yield Goal("claim", None, None, (*known, Fact(~obligation.goal, DENIAL)), tuple(established))
