"""`verify replay` of a decision: works out the policy, the rule's proofs, the findings and the votes again.

Invariant: the replay's status is never better than its own findings, and it allows nothing.
"""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from proofmint.claims.check.claim_file import EarlierValue, LookUp
from proofmint.claims.check.loader import Files
from proofmint.claims.core.source import SourceError
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.report import ClaimReport, Report
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.gate import core, proofs, sealing
from proofmint.pipeline.features.gate.examining import Examiner
from proofmint.pipeline.features.gate.forms import Findings, Ruling, State
from proofmint.pipeline.features.gate.invoices import DOCUMENT
from proofmint.pipeline.features.gate.policy import Policy, load_policy
from proofmint.pipeline.features.gate.request import request_for
from proofmint.pipeline.kernel.status import Status, worst
from proofmint.pipeline.records.certificates.comparison import differences
from proofmint.pipeline.records.certificates.record import RunRecord, findings_of
from proofmint.pipeline.records.certificates.replayer import Replayed, Replayer
from proofmint.pipeline.records.certificates.statement import Envelope, OpenedStatement, open_envelope
from proofmint.pipeline.support.signing import BadEnvelope

_AT_BEST = {"allow": [], "hold": [Status.NEEDS_REVIEW], "deny": [Status.REFUTED]}
_SETTLED = {"answer", "state", "reasons", "hold", "votes", "issued_at", "expires_at"}


def replay(opened: OpenedStatement, replayer: Replayer, paths: tuple[str, ...]) -> Replayed:
    """Replay a decision, and return what differs from its certificate. Raise BadEnvelope and InvalidInput.

    `paths` may hold the e-invoice that was its request, which is then read again.
    """
    ruling, loaded = opened.read(Ruling), list[Policy]()
    if paths[1:]:
        raise BadEnvelope("a gate's decision is about one request; give --rows one file at most")
    if (rows := next(iter(paths), None)) is not None and DOCUMENT not in ruling.request:
        raise BadEnvelope("this certificate is of a gate's decision and has no rows; leave out --rows")
    of_policy = open_envelope(_beside(replayer, ruling.proofs))
    if of_policy.kind != proofs.KIND:
        raise BadEnvelope("the certificate that it cites is not one of a policy")

    def rerun(name: str, files: Files, checkers: Checkers, _: LookUp) -> tuple[Run, Report]:
        loaded.append(policy := load_policy(name, files))
        return proofs.prove_rule(policy, checkers)

    of_rule = replayer.replay_run(proofs.in_present_form(of_policy.read(RunRecord)), rerun)
    if (run := of_rule.run) is None:
        return of_rule
    policy, origins = loaded[0], {origin.handle: origin.certificate for origin in ruling.findings.origins}

    def look_up(handle: str) -> EarlierValue:
        if handle not in origins:
            raise SourceError("bad-value", "the certificate names no source for this handle")
        return replayer.value(handle, origins[handle])

    examiner = Examiner(policy, run.checkers)
    found = examiner.examine([(ruling.request, look_up)], findings_of(run, of_rule.report).claims)[0].findings
    unlike = [*of_rule.differences, *differences(_said(ruling), _found(ruling, policy, found, replayer))]
    if not sealing.names_request(opened.subjects, ruling):
        unlike.append("subject: it does not name the request by its id and digest")
    if ruling.types and ruling.types != policy.types_of(ruling.request):
        unlike.append("types: they are not those that the rule gives to the request's values")
    if rows is not None and (sent := request_for(Path(rows), policy.types)) != ruling.request:
        names = [name for name in sent | ruling.request if sent.get(name) != ruling.request.get(name)]
        unlike.append(f"request: {rows} is not the file that was decided; it differs in {', '.join(names[:10])}")
    claims = tuple(ClaimReport(**dict(check)) for check in found.claims)
    status = worst([found.status, *_AT_BEST[ruling.answer]])
    report = of_rule.report.model_copy(update={"status": status, "claims": claims, "title": policy.title})
    used = (ruling.proofs, *filter(None, [ruling.hold]), *replayer.behind(list(origins.values())))
    return Replayed(report, tuple(unlike), (*of_rule.notes, *_notes(ruling, rows)), run, beside=used)


def _beside(replayer: Replayer, digest: str) -> Envelope:
    """Return a certificate that the decision cites. Raise BadEnvelope if it was not given."""
    if (envelope := replayer.fetch(digest)) is None:
        raise BadEnvelope(f"it cites the certificate {digest[:23]}, which is not beside it; get it whole, with --cert")
    return envelope


def _compared(findings: Findings) -> dict[str, object]:
    """Return the findings without their reasons, whose wording a release may change."""
    claims = {check.name: [check.status.value, *check.checked_by] for check in findings.claims}
    return findings.model_dump(mode="json") | {"claims": claims}


def _said(ruling: Ruling) -> dict[str, object]:
    """Return the parts of a ruling that a replay compares."""
    named = ruling.model_dump(mode="json", include={"policy", "policy_digest", "rule", "level", "answer"})
    return named | _compared(ruling.findings)


def _found(ruling: Ruling, policy: Policy, findings: Findings, replayer: Replayer) -> dict[str, object]:
    """Return the same parts as `_said`, as the replay works them out. Raise BadEnvelope."""
    verdict: core.Resolution | None = core.decide(findings, policy.quorum, ruling.requester)
    if ruling.duplicate_of is not None:
        verdict = core.duplicate(ruling.duplicate_of, State.ALLOWED, policy.unique)
    if ruling.hold is not None and policy.quorum is not None and verdict and verdict.answer == "hold":
        hold = sealing.open_ruling(_beside(replayer, ruling.hold), []).ruling
        if hold.model_dump(exclude=_SETTLED) != ruling.model_dump(exclude=_SETTLED):
            raise BadEnvelope("it settles the hold of another request")
        votes = [
            vote
            for envelope in ruling.votes
            if (vote := sealing.open_vote(envelope))
            if (own := policy.people.get(vote.by)) is None
            or vote.credential != own.key_id
            or sealing.is_signed_by(envelope, own)
        ]
        counted = core.counted(hold, ruling.hold, policy.quorum, votes)
        verdict = core.settle(hold, policy.quorum, counted, _time(ruling.issued_at))
    named = {"policy": policy.name, "policy_digest": policy.digest, "rule": policy.file.digest}
    return named | {"level": policy.level.value, "answer": verdict.answer if verdict else "hold"} | _compared(findings)


def _time(written: str) -> datetime:
    """Return a ruling's time. Raise BadEnvelope if it is badly written."""
    try:
        return datetime.strptime(written, "%Y-%m-%dT%H:%M:%S%z")
    except ValueError:
        raise BadEnvelope("its `issued_at` is not a time") from None


def _notes(ruling: Ruling, rows: str | None) -> Iterator[str]:
    """Yield what a replay of this ruling cannot show."""
    yield f"the gate's answer was {ruling.answer}; a replay allows nothing, so to act on an allow, use `verify redeem`"
    if ruling.duplicate_of is not None:
        yield "only the ledger can show that it repeats an earlier request, as the gate says"
    if rows is None and DOCUMENT in ruling.request:
        yield "its facts were read from an e-invoice; to check that they are that file's, pass it with --rows FILE"
    if ruling.votes:
        yield "only the gate's signature shows that a vote came from the holder of a token"
