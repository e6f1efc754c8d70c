"""Provides `Gate`, through which every frontend decides, approves and redeems requests."""

import asyncio
import os
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, Self

from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT
from proofmint.pipeline.features.gate import sealing
from proofmint.pipeline.features.gate.deciding import Asked, Decider
from proofmint.pipeline.features.gate.forms import Decision, Refused
from proofmint.pipeline.features.gate.identity import Identity, Role
from proofmint.pipeline.features.gate.policy import load_policy
from proofmint.pipeline.features.gate.proofs import Proofs, claims_nothing
from proofmint.pipeline.features.gate.request import RequestValues, request_for
from proofmint.pipeline.features.gate.store import DecisionStore, no_such_decision
from proofmint.pipeline.features.gate.tokens import Tokens
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates.bundle import bundled
from proofmint.pipeline.records.certificates.sources import RecordingFiles
from proofmint.pipeline.records.certificates.statement import Envelope
from proofmint.pipeline.records.ledger import Ledger, provenance
from proofmint.pipeline.records.ledger.entries import damaged, is_name
from proofmint.pipeline.records.ledger.mistyped import refuse_mistyped
from proofmint.pipeline.records.ledger.senders import was_sent_by
from proofmint.pipeline.records.ledger.store import CERTIFICATE
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.paths import PathName
from proofmint.pipeline.support.settings import chosen_ledger
from proofmint.pipeline.support.signing import PrivateKey, read_private


class Gate:
    """A policy with warm provers. Safe to share between threads and tasks; close it, or use `with`.

    A wrong policy, key or ledger raises InvalidInput, and so does a request that is no mapping of exact values.
    A ledger that cannot be written raises CheckerUnavailable: there is then no decision.

    A server passes `remote=True`, as its callers cannot read the ledger: a handle in a request then names only a value
    that its sender may read. With `create=False`, a ledger that does not exist is an error and is not started.
    """

    def __init__(
        self,
        policy: PathName,
        *,
        key: PathName | PrivateKey | None = None,
        ledger: PathName | Ledger | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        queue: int = 10_000,
        remote: bool = False,
        create: bool = True,
    ) -> None:
        self._is_remote = remote
        files = RecordingFiles(DiskFiles(), os.fspath(policy))
        self.policy = load_policy(os.fspath(policy), files)
        self._key = read_private(os.fspath(key)) if isinstance(key, str | os.PathLike) else key
        with ExitStack() as closing:
            if not isinstance(ledger, Ledger):
                if (address := chosen_ledger(ledger)) is not None and create:
                    refuse_mistyped(address, [policy, key] if isinstance(key, str | os.PathLike) else [policy])
                ledger = None if address is None else closing.enter_context(Ledger(address, create=create))
            self._store = None if ledger is None else DecisionStore(ledger, self._key)
            if self._store is not None and self._key is not None:
                self._store.versions.put_in_force(self.policy)
            self._decider = Decider(self.policy, files.sources(), self._store, self._key, timeout, queue)
            closing.enter_context(self._decider)
            self._closing = closing.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: Any) -> None:
        self._closing.__exit__(*fault)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def close(self) -> None:
        self._closing.close()

    @property
    def backlog(self) -> int:
        return self._decider.backlog

    def warm(self) -> Status | None:
        """Start the provers and prove the rule's own claims now. Return their status, or None if it makes none."""
        self._decider.submit(ready := Future[Proofs]())
        record = ready.result().record
        return None if claims_nothing(record) else record.findings.status

    def identify(self, *, token: str | None = None, key: PathName | None = None) -> Identity:
        """Return the holder of a token of this gate, or of a key under the policy's `people`. Raises Refused."""
        if key is not None and token is None:
            private = read_private(os.fspath(key))
            for name, public in self.policy.people.items():
                if public.key_id == private.key_id:
                    return Identity(name, frozenset({Role.REQUESTER, Role.APPROVER}), private.key_id, private)
            raise Refused("unauthenticated", "the policy does not list this key under `people`")
        if key is not None or token is None:
            raise Refused("unauthenticated", "give either a token or a key")
        if self._key is None:
            raise Refused("unauthenticated", "a token is checked against the gate's key; give it with --key")
        return Tokens(self._required_store.ledger, self._key).check(token)

    def decide(
        self, request: RequestValues, *, by: Identity | None = None, idempotency_key: str | None = None
    ) -> Decision:
        """Decide values, or the Path or bytes of an e-invoice. The result is true only for `allow`. Raises Refused."""
        return self._submit(request, by, idempotency_key).result()

    async def adecide(
        self, request: RequestValues, *, by: Identity | None = None, idempotency_key: str | None = None
    ) -> Decision:
        return await asyncio.wrap_future(self._submit(request, by, idempotency_key))

    def decision(self, decision_id: str) -> Decision:
        """Return a decision as it stands now. Raises Refused."""
        first = self._required_store.first(decision_id)
        if first.ruling.policy != self.policy.name:
            raise no_such_decision()
        return self._required_store.current(first, self.policy)

    async def adecision(self, decision_id: str) -> Decision:
        return await asyncio.to_thread(self.decision, decision_id)

    def approve(self, decision_id: str, *, by: Identity, comment: str = "") -> Decision:
        """Record an approval of a held request, and return the decision as it then stands. Raises Refused."""
        return self._required_store.vote(self.policy, decision_id, by, True, comment)

    async def aapprove(self, decision_id: str, *, by: Identity, comment: str = "") -> Decision:
        return await asyncio.to_thread(self.approve, decision_id, by=by, comment=comment)

    def reject(self, decision_id: str, *, by: Identity, comment: str = "") -> Decision:
        """Record a rejection, which denies a held request, and return the decision. Raises Refused."""
        return self._required_store.vote(self.policy, decision_id, by, False, comment)

    async def areject(self, decision_id: str, *, by: Identity, comment: str = "") -> Decision:
        return await asyncio.to_thread(self.reject, decision_id, by=by, comment=comment)

    def redeem(self, decision_id: str, request: RequestValues, *, by: Identity) -> Decision:
        """Use up an allow for `request`, the facts that you are about to act on, and return the decision.

        It returns once for each allow, and otherwise raises Refused.
        """
        return self._required_store.redeem(self.policy, decision_id, request_for(request, self.policy.types), by)

    async def aredeem(self, decision_id: str, request: RequestValues, *, by: Identity) -> Decision:
        return await asyncio.to_thread(self.redeem, decision_id, request, by=by)

    def certificate(self, decision: Decision) -> Envelope:
        """Return the decision's certificate, with all that `verify replay` needs beside it."""
        if self._store is not None:
            return whole_certificate(self._store, decision)
        proofs = self._decider.certificates[sealing.open_ruling(decision.certificate, []).ruling.proofs]
        return bundled(decision.certificate, [proofs.envelope])

    @property
    def _required_store(self) -> DecisionStore:
        if self._store is None:
            raise Refused("conflict", "this needs the gate's ledger; name it with --ledger")
        return self._store

    def _submit(self, request: RequestValues, by: Identity | None, idempotency_key: str | None) -> Future[Decision]:
        if by is not None:
            by.demand(Role.REQUESTER)
        if idempotency_key is not None and not (self._required_store and is_name(idempotency_key)):
            raise Refused("conflict", "an idempotency key is printable text of 1 to 400 characters")
        values_of = by.limited_to if by and self._is_remote else None
        facts = request_for(request, self.policy.types)
        self._decider.submit(asked := Asked(facts, by.name if by else None, idempotency_key, values_of))
        return asked.answer


def whole_certificate(store: DecisionStore, decision: Decision, reader: Identity | None = None) -> Envelope:
    """Return the decision's certificate with those that it cites, less the values that `reader` may not read."""
    sender = reader.limited_to if reader else None
    ledger, ruling = store.ledger, sealing.open_ruling(decision.certificate, []).ruling
    beside = {ruling.proofs: ledger.certificate(ruling.proofs)}
    if ruling.hold is not None:
        beside[ruling.hold] = store.first(ruling.id).envelope
    for origin in ruling.findings.origins:
        entry = ledger.get(CERTIFICATE, origin.certificate)
        if entry is None or (source := provenance.recorded(entry)) is None:
            raise damaged(f"the certificate of the source `{origin.name}` is missing")
        if sender is None or was_sent_by(ledger, entry, sender):
            beside |= {digest: one.envelope for digest, one in provenance.ancestry(ledger, source).items()}
    if None in beside.values():
        raise damaged("the certificate of the policy is missing")
    return bundled(decision.certificate, filter(None, beside.values()))


def gate(
    policy: PathName,
    request: RequestValues,
    *,
    key: PathName | None = None,
    ledger: PathName | None = None,
    token: str | None = None,
    idempotency_key: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Decision:
    """Decide one request. The result is true only for `allow`. For many, keep a `Gate`."""
    with Gate(policy, key=key, ledger=ledger, timeout=timeout, create=token is None) as opened:
        by = None if token is None else opened.identify(token=token)
        return opened.decide(request, by=by, idempotency_key=idempotency_key)


async def agate(
    policy: PathName,
    request: RequestValues,
    *,
    key: PathName | None = None,
    ledger: PathName | None = None,
    token: str | None = None,
    idempotency_key: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Decision:
    return await asyncio.to_thread(
        gate, policy, request, key=key, ledger=ledger, token=token, idempotency_key=idempotency_key, timeout=timeout
    )
