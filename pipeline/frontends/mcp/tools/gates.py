"""Tools for the operator's gates. An agent asks; people approve, and whoever acts redeems."""

import json
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from proofmint.claims.core.errors import invalid_input
from proofmint.claims.core.source import listing, quoted
from proofmint.pipeline.features.gate.forms import Check, Decision, State
from proofmint.pipeline.features.gate.gate import Gate
from proofmint.pipeline.features.gate.request import RequestValues, parse_invoice
from proofmint.pipeline.features.gate.store import no_such_decision
from proofmint.pipeline.frontends.mcp.state import ServerState
from proofmint.pipeline.frontends.mcp.tools.tool import Tool, ToolAnswer, ToolCall
from proofmint.pipeline.frontends.page.content import declared
from proofmint.pipeline.support.invoices.elements import MOST_BYTES


class Decided(ToolAnswer, frozen=True):
    status: Literal["allow", "deny", "hold", "invalid", "error"]
    id: str | None = None
    state: State | None = None
    reasons: tuple[str, ...] = ()
    duplicate_of: str | None = Field(default=None, description="The earlier decision on the same facts.")
    claims: tuple[Check, ...] = ()
    defaults: dict[str, JsonValue] | None = Field(default=None, description="These stood in for absent facts.")
    tolerated: tuple[str, ...] | None = Field(default=None, description="These passed only by their `within`.")
    policy_digest: str | None = None
    approvals_needed: int | None = None
    expires_at: str | None = None
    entry: int | None = None


class _GateTool(Tool, frozen=True):
    answer: ClassVar = Decided
    policy: str

    @classmethod
    def described(cls, state: ServerState) -> str | None:
        return super().described(state) if state.gates else None

    def run(self, call: ToolCall) -> ToolAnswer:
        if (gate := call.state.gates.get(self.policy)) is None:
            message = f"there is no policy {quoted(self.policy)}; this server has {listing(call.state.gates)}"
            raise invalid_input("unknown-name", message, "policy")
        decision = self.decision(gate, call)
        return Decided.model_validate(dict(decision) | {"status": decision.answer})

    def decision(self, gate: Gate, call: ToolCall) -> Decision:
        raise NotImplementedError


class AskGate(_GateTool, frozen=True):
    """Ask whether an action may go ahead. Only `allow` lets it; `hold` waits for a person, and you cannot approve it.
    Pass the decision's `id` to whatever carries the action out. The same facts sent twice are denied as a duplicate,
    so give an `idempotency_key` if you may retry."""

    name: ClassVar = "ask_gate"
    changes_nothing: ClassVar = False
    request: dict[str, Any] | str = Field(
        description="The facts and the claimed values, each as text or as a handle. Or the path of an e-invoice."
    )
    idempotency_key: str | None = Field(default=None, description="A retry with the same key gets the same decision.")

    @classmethod
    def described(cls, state: ServerState) -> str | None:
        policies = {
            name: {
                "title": gate.policy.title,
                "facts": {var.name: declared(var.domain) for var in gate.policy.rule.inputs},
                "claimed": list(gate.policy.claimed),
            }
            for name, gate in state.gates.items()
        }
        return (said := super().described(state)) and f"{said} The policies: {json.dumps(policies)}"

    def decision(self, gate: Gate, call: ToolCall) -> Decision:
        return gate.decide(self._sent(call), by=call.caller.identify(), idempotency_key=self.idempotency_key)

    def _sent(self, call: ToolCall) -> RequestValues:
        if not isinstance(self.request, str):
            return self.request
        try:
            with call.state.root.open(self.request) as file:
                return parse_invoice(file.read(MOST_BYTES + 1), self.request)
        except OSError as error:
            raise invalid_input("io", f"cannot read {self.request}: {error.strerror or error}", "request") from None


class GetDecision(_GateTool, frozen=True):
    """One of your decisions as it stands now, to see whether a person has settled a hold."""

    name: ClassVar = "get_decision"
    id: str

    def decision(self, gate: Gate, call: ToolCall) -> Decision:
        who, decision = call.caller.identify(), gate.decision(self.id)
        if decision.requester != (who and who.name):
            raise no_such_decision()
        return decision
