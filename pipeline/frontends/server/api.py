"""The routes of the gate and of the ledger."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field, JsonValue
from starlette.concurrency import run_in_threadpool

from proofmint.pipeline.features.gate.forms import Decision, Refused
from proofmint.pipeline.features.gate.gate import whole_certificate
from proofmint.pipeline.features.gate.identity import Role
from proofmint.pipeline.features.gate.request import parse_request
from proofmint.pipeline.features.gate.sealing import is_signed_by
from proofmint.pipeline.features.gate.store import COMMENT_CHARACTERS
from proofmint.pipeline.features.gate.tokens import readable_entry
from proofmint.pipeline.frontends.page.content import declared
from proofmint.pipeline.frontends.server.guard import GuardedRoute, Problem, access, caller, shared
from proofmint.pipeline.frontends.server.reviews import Review
from proofmint.pipeline.frontends.server.service import Queue
from proofmint.pipeline.records.ledger import provenance, views
from proofmint.pipeline.records.ledger.senders import own_number

REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, 503: {"model": Problem}}
NEWEST = 2**53
After = Annotated[int, Query(ge=0, le=NEWEST)]
router = APIRouter(prefix="/v1", route_class=GuardedRoute, responses=REFUSALS)

_ANYONE, _REVIEWERS = access(*Role), access(Role.APPROVER, Role.AUDITOR)
_STATUS_OF = {"allow": 200, "deny": 403, "hold": 409}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"model": Decision, "description": "Allow."},
    403: {"model": Decision | Problem, "description": "Deny, or a refusal."},
    409: {"model": Decision | Problem, "description": "Hold, or a refusal."},
}
_A_REQUEST = {
    "requestBody": {
        "required": True,
        "description": "Facts and claimed values by name. A number is read as the digits that were sent. "
        "Or an e-invoice in UBL or CII.",
        "content": {"application/json": {"schema": {"type": "object"}}, "application/xml": {}},
    }
}
_GATE_PARAMETERS = [
    {"name": "policy", "in": "path", "required": True, "schema": {"type": "string"}},
    {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string", "minLength": 1, "maxLength": 400}},
]


class Comment(BaseModel, extra="forbid"):
    comment: str = Field(default="", max_length=COMMENT_CHARACTERS)


class DraftChoice(Comment):
    drafts: list[Annotated[str, Field(max_length=64)]] = Field(description="The id of one draft for each wording.")


def _answered(decision: Decision) -> Response:
    """Return a decision with a status that is 2xx only for allow, so that a client that reads no body is safe."""
    return Response(decision.model_dump_json(), _STATUS_OF[decision.answer], media_type="application/json")


@router.get("/gates", openapi_extra=_ANYONE)
def policies(request: Request) -> dict[str, list[dict[str, JsonValue]]]:
    """List the policies, with what a request must give."""
    service = shared(request).service
    return {
        "gates": [
            {
                "name": name,
                "title": (policy := gate.policy).title,
                "digest": policy.digest,
                "rule": policy.file.digest,
                "level": policy.level.value,
                "inputs": {var.name: declared(var.domain) for var in policy.rule.inputs},
                "optional": list(policy.optional),
                "claimed": list(policy.claimed),
                "claims": {label: claim.text for label, claim in policy.claims.items()},
                "approval": policy.approval_when.text if policy.approval_when else None,
            }
            for name, gate in service.gates.items()
        ]
    }


@router.post(
    "/gates/{policy}",
    responses=_ANSWERS,
    openapi_extra=access(Role.REQUESTER) | _A_REQUEST | {"parameters": _GATE_PARAMETERS},
)
async def decide(request: Request) -> Response:
    """Decide a request. The status is 200 for allow, 403 for deny and 409 for hold."""
    common, name = shared(request), request.path_params["policy"]  # read by hand: this is the route that must be fast
    gate, facts = common.service.gate(name), parse_request(await request.body())
    decision = await gate.adecide(facts, by=caller(request), idempotency_key=request.headers.get("idempotency-key"))
    common.metrics.decisions.labels(name, decision.answer).inc()
    return _answered(decision)


@router.get("/queue", openapi_extra=_REVIEWERS)
def queue(request: Request, after: After = 0) -> Queue:
    """List what waits for a person, the oldest first."""
    return shared(request).service.queue(after)


@router.get("/decisions/{id}", responses=_ANSWERS, openapi_extra=_ANYONE)
def decision(request: Request, id: str) -> Response:
    """Get a decision as it stands now. A requester sees only their own."""
    return _answered(shared(request).service.decision(id, caller(request)))


@router.get("/decisions/{id}/certificate", openapi_extra=_ANYONE)
def certificate(request: Request, id: str) -> dict[str, JsonValue]:
    """Get a decision's certificate, with the policy, the rule and its proofs beside it, for `verify replay`."""
    service = shared(request).service
    return whole_certificate(service.store, service.decision(id, caller(request)), caller(request))


@router.post("/decisions/{id}/approve", responses=_ANSWERS, openapi_extra=access(Role.APPROVER))
def approve(request: Request, id: str, body: Comment | None = None) -> Response:
    """Record an approval, and answer with the decision. The status is 409 while it needs more."""
    gate = shared(request).service.gate_of(id)
    return _answered(gate.approve(id, by=caller(request), comment=body.comment if body else ""))


@router.post("/decisions/{id}/reject", responses=_ANSWERS, openapi_extra=access(Role.APPROVER))
def reject(request: Request, id: str, body: Comment | None = None) -> Response:
    """Record a rejection, and answer with the decision. That is a denial, so the status is 403."""
    gate = shared(request).service.gate_of(id)
    return _answered(gate.reject(id, by=caller(request), comment=body.comment if body else ""))


@router.post("/decisions/{id}/redeem", openapi_extra=access(Role.REQUESTER) | _A_REQUEST)
async def redeem(request: Request, id: str) -> Decision:
    """Use up an allow, for the facts that you are about to act on. The status 200 comes once."""
    facts, gate = parse_request(await request.body()), await run_in_threadpool(shared(request).service.gate_of, id)
    return await run_in_threadpool(gate.redeem, id, facts, by=caller(request))


@router.get("/reviews/{id}", openapi_extra=_ANYONE)
def review(request: Request, id: str) -> Review:
    """Get a drafted formalisation, with its lock file once it is approved."""
    found = shared(request).service.reviews.get(id)
    if not caller(request).may_see(found.requester):
        raise Refused("not-found", "there is no review with this id")
    return found


@router.post("/reviews/{id}/approve", openapi_extra=access(Role.APPROVER))
def approve_review(request: Request, id: str, body: DraftChoice) -> Review:
    return shared(request).service.reviews.answer(id, caller(request), True, body.drafts, body.comment)


@router.post("/reviews/{id}/reject", openapi_extra=access(Role.APPROVER))
def reject_review(request: Request, id: str, body: Comment | None = None) -> Review:
    return shared(request).service.reviews.answer(id, caller(request), False, (), body.comment if body else "")


@router.get("/values/{handle}", openapi_extra=_ANYONE)
def value(request: Request, handle: str) -> dict[str, JsonValue]:
    """Get a value as it was recorded, with its certificate. It is for its sender, approvers and auditors."""
    service, who = shared(request).service, caller(request)
    entry = readable_entry(service.ledger, handle, who)
    if entry is None or (found := provenance.recorded(entry)) is None:
        raise Refused("not-found", provenance.NOT_SENT)
    shown = found.value(found.name_of(handle)) | {"format": 1, "entry": own_number(service.ledger, entry, who.name)}
    signed = is_signed_by(found.envelope, service.key.public)
    return shown | {"signed_by_this_server": signed, "envelope": provenance.self_contained(service.ledger, entry)}


@router.get("/ledger", openapi_extra=_REVIEWERS)
def search(
    request: Request,
    q: Annotated[str, Query(max_length=400, description="An id, account, policy, answer, text fact or handle.")] = "",
    before: Annotated[int, Query(ge=1, le=NEWEST, description="Start below this entry.")] = NEWEST,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> dict[str, list[dict[str, JsonValue]]]:
    """Search the ledger's entries, the newest first."""
    return {"entries": [views.summary(entry) for entry in shared(request).service.search(q, before, limit)]}


@router.get("/ledger/{number}", openapi_extra=_REVIEWERS)
def entry(request: Request, number: Annotated[int, Path(ge=1, le=10**14)]) -> dict[str, JsonValue]:
    """Get an entry, with the path that leads from it to the ledger's root."""
    ledger = shared(request).service.ledger
    if ledger.at(number) is None:
        raise Refused("not-found", "the ledger has no entry with this number")
    return views.details(ledger, str(number))
