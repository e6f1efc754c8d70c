"""Decisions, votes and redemptions in the ledger.

The ledger holds one entry at most of each kind and key. That alone puts votes in order, and lets one redemption win,
however many processes write. Whatever is read back counts only under a signature.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from pydantic import JsonValue
from sqlalchemy import exists, select

from proofmint.claims.types import Plain
from proofmint.pipeline.certificates.record import written_time
from proofmint.pipeline.certificates.statement import Envelope, Subject, issue, open_envelope
from proofmint.pipeline.gate import core, sealing
from proofmint.pipeline.gate.forms import (
    APPROVAL,
    DECISION,
    OUTCOME,
    REDEMPTION,
    Decision,
    Redemption,
    Refused,
    Request,
    Vote,
)
from proofmint.pipeline.gate.identity import Identity, Role
from proofmint.pipeline.gate.policy import Policy
from proofmint.pipeline.gate.sealing import Sealed
from proofmint.pipeline.ledger import AlreadyRecorded, Entry, Ledger, NewEntry, schema
from proofmint.pipeline.ledger.entries import damaged, is_name
from proofmint.pipeline.signing import BadEnvelope, PrivateKey

COMMENT_CHARACTERS = 2_000
FOR_REVIEW = "for review"  # the label of what waits for a person until an outcome has its key. No name has a space
_MOST_FACT_LABELS = 4


def fact_label(text: str) -> str:
    return f"fact {text.strip().casefold()}"


def entry_for(sealed: Sealed, policy: Policy | None = None) -> NewEntry:
    """With the policy, its first text facts, such as a payee, find it too."""
    ruling = sealed.ruling
    texts = [ruling.request.get(v.name) for v in policy.rule.inputs if v.domain.type is Plain.TEXT] if policy else []
    labels = [ruling.id, ruling.answer, ruling.policy, ruling.requester or "", FOR_REVIEW * (ruling.answer == "hold")]
    labels += [fact_label(text) for text in texts[:_MOST_FACT_LABELS] if isinstance(text, str)]
    return NewEntry(OUTCOME if ruling.hold else DECISION, ruling.id, sealed.envelope, tuple(filter(is_name, labels)))


def undecided(ledger: Ledger, kinds: Sequence[str], most: int, after: int = 0) -> list[tuple[int, str]]:
    """The numbers and keys of the entries that wait for a person, the oldest first."""
    entries, labels, outcomes = schema.entries.c, schema.labels.c, schema.entries.alias().c
    query = (
        select(entries.number, entries.key)
        .join_from(schema.labels, schema.entries, labels.number == entries.number)
        .where(labels.label == FOR_REVIEW, labels.number > after, entries.kind.in_(kinds))
        .where(~exists().where(outcomes.kind == OUTCOME, outcomes.key == entries.key))
        .order_by(labels.number)
        .limit(most)
    )
    with ledger.database.reading() as connection:
        return [(number, key) for number, key in connection.execute(query)]


def ids_from(ledger: Ledger, kinds: Sequence[str], start: str, most: int) -> list[str]:
    """The whole ids that begin with these hex digits."""
    entries = schema.entries.c
    query = select(entries.key).where(entries.kind.in_(kinds), entries.key.between(start, start + "f" * 32))
    with ledger.database.reading() as connection:
        return list(connection.execute(query.limit(most)).scalars())


def checked_comment(comment: str) -> str:
    """Raises Refused."""
    if len(comment) > COMMENT_CHARACTERS:
        raise Refused("conflict", f"a comment may have at most {COMMENT_CHARACTERS:,} characters")
    return comment.strip().encode(errors="replace").decode()


def no_such_decision() -> Refused:
    return Refused("not-found", "there is no decision with this id")


@dataclass(frozen=True)
class Book:
    """With no key it can take the vote of a person who has their own, but settles and redeems nothing."""

    ledger: Ledger
    key: PrivateKey | None

    def sealed(self, kind: str, decision_id: str) -> Sealed | None:
        return None if (entry := self.ledger.get(kind, decision_id)) is None else self.opened(entry)

    def opened(self, entry: Entry) -> Sealed:
        """Raises Refused for one that another key signed."""
        try:
            sealed = sealing.open_ruling(entry.content, [self.key.public] if self.key else [], entry.number)
        except BadEnvelope as bad:
            raise Refused("conflict", f"entry {entry.number} is no decision of this gate: {bad}") from None
        if sealed.ruling.id != entry.key or (sealed.ruling.hold is None) != (entry.kind == DECISION):
            raise damaged(f"entry {entry.number} holds another decision than its key says")
        return sealed

    def first(self, decision_id: str) -> Sealed:
        """Raises Refused."""
        if (first := self.sealed(DECISION, decision_id)) is None:
            raise no_such_decision()
        return first

    def current(self, first: Sealed, policy: Policy | None) -> Decision:
        """A hold that its votes or the clock have decided is settled on the way. Raises Refused."""
        latest, votes = self._latest(first, policy)
        spent = self.ledger.get(REDEMPTION, first.ruling.id) if latest.ruling.answer == "allow" else None
        in_force = policy.digest if policy else None
        decision = sealing.view(latest, datetime.now(UTC), in_force, votes, _redemption(spent) if spent else None)
        if decision and self.key is None:
            raise Refused(
                "conflict", "the ledger has an allow, but without the gate's key (--key) it cannot be believed"
            )
        return decision

    def vote(self, policy: Policy, decision_id: str, by: Identity, approves: bool, comment: str) -> Decision:
        """Raises Refused."""
        by.demand(Role.APPROVER)
        first, signer = self.first(decision_id), by.key or self._signing_key()
        hold, digest = first.ruling, first.digest
        if hold.answer != "hold":
            raise Refused("conflict", f"this request is not held for approval: the answer was {hold.answer}")
        if hold.policy_digest != policy.digest or policy.quorum is None:
            raise Refused("conflict", "it was held under another policy, or another version; it must be sent again")
        while True:
            envelopes = list(self._envelopes(decision_id))
            earlier = [vote for vote, _ in self._counted(first, policy, envelopes)]
            at = written_time(datetime.now(UTC))
            vote = Vote(
                id=decision_id,
                hold=digest,
                by=by.name,
                credential=by.credential,
                approves=approves,
                comment=checked_comment(comment),
                at=at,
            )
            if objection := core.objection(hold, digest, policy.quorum, earlier, vote):
                raise objection
            envelope, place = sealing.seal_vote(vote, hold, signer), f"{decision_id} {len(envelopes) + 1}"
            with suppress(AlreadyRecorded):  # another vote took this place: judge again, with that one before it
                self.ledger.append(NewEntry(APPROVAL, place, envelope, (decision_id, by.name)), signer=self.key)
                return self.current(first, policy)

    def redeem(self, policy: Policy, decision_id: str, request: Request, by: Identity) -> Decision:
        """Returns for one caller, once, and only after the ledger has it. Raises Refused."""
        by.demand(Role.REQUESTER)
        key, first = self._signing_key(), self.first(decision_id)
        if by.name not in (policy.redeemers or [first.ruling.requester]):
            who = ", ".join(policy.redeemers) or "its requester"
            raise Refused("forbidden", f"the policy lets only {who} redeem it")
        allow, now = self._latest(first, policy)[0], datetime.now(UTC)
        if why := core.why_void(allow.ruling, policy.digest, request, now):
            raise Refused("conflict", why)
        redemption = Redemption(id=decision_id, allow=allow.digest, by=by.name, at=written_time(now))
        receipt = issue(REDEMPTION, [Subject.of(decision_id, allow.digest)], redemption, key)
        try:
            self.ledger.append(NewEntry(REDEMPTION, decision_id, receipt, (decision_id, by.name)), signer=key)
        except AlreadyRecorded as already:
            earlier = _redemption(already.entry)
            raise Refused("conflict", f"{earlier.by} redeemed it at {earlier.at}, and it serves only once") from None
        return sealing.view(allow, now, policy.digest).model_copy(update={"redemption": redemption})

    def _signing_key(self) -> PrivateKey:
        if self.key is None:
            raise Refused("conflict", "this needs the gate's key; give it with --key")
        return self.key

    def _latest(self, first: Sealed, policy: Policy | None) -> tuple[Sealed, list[Vote]]:
        hold = first.ruling
        if hold.answer != "hold":
            return first, []
        if outcome := self.sealed(OUTCOME, hold.id):
            if outcome.ruling.hold != first.digest:
                raise damaged(f"entry {outcome.entry} settles another hold")
            return outcome, []
        now, counted, lasts = datetime.now(UTC), [], None
        verdict = core.lapsed(hold) if core.has_expired(hold, now) else None
        if policy is not None and policy.quorum is not None and policy.digest == hold.policy_digest:
            counted, lasts = self._counted(first, policy, list(self._envelopes(hold.id))), policy.lasts
            verdict = core.settle(hold, policy.quorum, [vote for vote, _ in counted], now)
        if verdict is None or self.key is None:
            return first, [vote for vote, _ in counted]
        settled = vars(verdict) | {
            "hold": first.digest,
            "votes": tuple(envelope for _, envelope in counted),
            "issued_at": written_time(now),
            "expires_at": written_time(now + lasts if lasts and verdict.answer == "allow" else now),
        }
        outcome = sealing.seal_ruling(hold.model_copy(update=settled), self.key)
        try:
            return replace(outcome, entry=self.ledger.append(entry_for(outcome, policy), signer=self.key)[0].number), []
        except AlreadyRecorded:
            return self._latest(first, policy)

    def _envelopes(self, decision_id: str) -> Iterator[JsonValue]:
        for place in count(1):
            if (entry := self.ledger.get(APPROVAL, f"{decision_id} {place}")) is None:
                return
            yield entry.content

    def _counted(self, first: Sealed, policy: Policy, envelopes: list[JsonValue]) -> list[tuple[Vote, Envelope]]:
        """The gate signs for the holder of a token. Without its key those votes are shown, and decide nothing."""
        signed = [
            (vote, envelope)
            for envelope in envelopes
            if isinstance(envelope, dict) and (vote := sealing.open_vote(envelope))
            if self.key is None or sealing.is_signed_by(envelope, self.key.public, policy.people.get(vote.by))
        ]
        votes = [vote for vote, _ in signed]
        kept = core.counted(first.ruling, first.digest, policy.quorum, votes) if policy.quorum else []
        return [signed[votes.index(vote)] for vote in kept]


def _redemption(entry: Entry) -> Redemption:
    """Whoever wrote it, the allow is spent."""
    try:
        return open_envelope(entry.content).read(Redemption)
    except BadEnvelope as bad:
        raise damaged(f"the redemption in entry {entry.number} cannot be read, as {bad}") from None
