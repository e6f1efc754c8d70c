"""Tools that make one value, look one up, and put values into text."""

from typing import ClassVar, Literal

from pydantic import Field

from proofmint.claims.errors import invalid_input
from proofmint.claims.rule import Level
from proofmint.claims.source import Mistake
from proofmint.pipeline.agents.handles import Value
from proofmint.pipeline.agents.office import Office
from proofmint.pipeline.agents.tools.tool import Answer, Call, Inputs, Require, Tool
from proofmint.pipeline.compute.algebra.problem import is_algebra
from proofmint.pipeline.compute.calculator import RESULT, calculate
from proofmint.pipeline.rendering import Filling, Refusal, fill


class OneValue(Answer, frozen=True):
    status: Literal["verified", "refuted", "unknown", "invalid", "error"]
    result: Value | None = None
    entry: int | None = Field(default=None, description="Its record in the ledger.")


class Text(Answer, frozen=True):
    status: Literal["rendered", "refused", "invalid", "error"]
    text: str | None = None
    values: tuple[Value, ...] = ()
    refusals: tuple[Refusal, ...] = ()


class _Quick(Tool, frozen=True):
    def is_quick(self, office: Office) -> bool:
        return office.setup.require is not Level.LEAN


class Compute(_Quick, frozen=True):
    """Compute an exact expression with units, and have a prover confirm it. Use this for all arithmetic.
    The syntax is Python's, with literals such as 7.5%, 15.50 USD/hour and 2025-01-31, and
    round(x, 0.01 USD, half_up). The result has a handle: use it in later `inputs` and in `render`.
    A condition that is false is `refuted`."""

    name: ClassVar = "compute"
    answer: ClassVar = OneValue
    expression: str
    inputs: Inputs
    unit: str | None = Field(default=None, description="Give the result in this unit.")
    require: Require = None

    def is_quick(self, office: Office) -> bool:
        return self.require != "lean" and super().is_quick(office)

    def run(self, call: Call) -> Answer:
        if is_algebra(self.expression):
            raise invalid_input("syntax", "this is computer algebra; send it to the tool `algebra`", "expression")
        desk, checkers = call.desk, call.desk.checkers(self.require)
        route, look_up = desk.route(checkers), desk.look_up(checkers)
        report = calculate(self.expression, self.inputs, route, look_up=look_up, unit=self.unit)
        if not report.verified:
            reason = next((claim.reason for claim in report.claims if claim.reason), None)
            return Answer(status=report.status, reason=reason, errors=report.errors)
        result = Value.model_validate(report.values[RESULT], from_attributes=True)
        return OneValue(status="verified", result=result, entry=report.kept.entry if report.kept else None)


class LookUp(_Quick, frozen=True):
    """The value that a handle stands for, with its inputs, its assumptions and the checkers that vouch for it."""

    name: ClassVar = "look_up"
    answer: ClassVar = OneValue
    handle: str

    def run(self, call: Call) -> Answer:
        try:
            held = call.office.handles.held(self.handle.strip().lower(), call.desk.checkers())
        except Mistake as mistake:
            raise invalid_input(mistake.code, mistake.message, "handle") from None
        return OneValue(status="verified", result=held.value, entry=held.entry)


class Render(_Quick, frozen=True):
    """Turn your answer into the text for the user. Write each value as its handle in braces, like
    "The tax is {sha256:…}."; it is filled in with its digits and its unit. Any other quantity, in digits or in words,
    is refused with its place, unless it is in `user_words`. Show the user the returned text unchanged."""

    name: ClassVar = "render"
    answer: ClassVar = Text
    text: str
    user_words: str = Field(default="", description="What the user wrote, word for word.")
    rules: list[str] | None = Field(default=None, description="Take only the values of the rules with these digests.")

    def run(self, call: Call) -> Answer:
        checkers, used = call.desk.checkers(), list[Value]()

        def filling(handle: str) -> Filling:
            held = call.office.handles.held(handle, checkers)
            used.append(held.value)
            return Filling.of(held.earlier)

        done = fill(self.text, filling, self.user_words, self.rules)
        return Text(status=done.status, text=done.text, values=tuple(used) if done else (), refusals=done.refusals)
