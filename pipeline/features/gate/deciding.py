"""Decides requests on one thread that owns a policy's provers. All that wait share a call of a prover and a write.

Invariants:
- Each request's answer comes from `core.decide` on that request's own findings.
- With a ledger, nobody hears of a decision before the ledger has it.
- A fault is raised to everyone who waits. It never becomes an answer.
"""

import queue
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

from proofmint.claims.check.claim_file import EarlierValue, no_ledger
from proofmint.claims.core.rule import Level
from proofmint.claims.syntax.digests import digest_of
from proofmint.pipeline.engine.checkers import Checkers, Options
from proofmint.pipeline.features.gate import core, sealing
from proofmint.pipeline.features.gate.comparing import differing
from proofmint.pipeline.features.gate.examining import Examined, Examiner
from proofmint.pipeline.features.gate.forms import DECISION, Decision, Refused, Request, Ruling
from proofmint.pipeline.features.gate.policy import Policy
from proofmint.pipeline.features.gate.proofs import Proofs, proofs_for
from proofmint.pipeline.features.gate.recording import Recorder
from proofmint.pipeline.features.gate.sealing import SealedRuling
from proofmint.pipeline.features.gate.store import DecisionStore
from proofmint.pipeline.records.certificates.record import written_time
from proofmint.pipeline.records.certificates.replayer import Replayer
from proofmint.pipeline.records.certificates.sources import Sources
from proofmint.pipeline.records.ledger import provenance
from proofmint.pipeline.support.signing import PrivateKey
from proofmint.z3_checks.cases import CaseChecker

_AT_ONCE = {Level.Z3: 64, Level.LEAN: 32}
_RETRY_SECONDS = 60  # for proofs that a time-out or a fault has left open


@dataclass(frozen=True, eq=False)
class Asked:
    request: Request
    requester: str | None
    idempotency_key: str | None
    values_of: str | None = None  # If set, its handles may name only the values that this account sent.
    answer: Future[Decision] = field(default_factory=Future)


class Decider:
    def __init__(
        self,
        policy: Policy,
        sources: Sources,
        store: DecisionStore | None,
        key: PrivateKey | None,
        timeout: float,
        most: int,
    ) -> None:
        """Start the thread. `timeout` is for each claim, and at most `most` requests may wait."""
        self._policy, self._sources, self._store, self._key, self._most = policy, sources, store, key, most
        self._checkers = Checkers(Options(require=policy.level, timeout=timeout, proposer="built-in"))
        self._checkers.dojo, self._checkers.repeats_questions = None, True
        self._shortcut = CaseChecker()
        self._examiner = Examiner(policy, self._checkers, self._shortcut)
        self._recorder = None if store is None else Recorder(store, policy)
        self._waiting: queue.SimpleQueue[Asked | Future[Proofs] | None] = queue.SimpleQueue()
        self._proofs: tuple[Proofs, float] | None = None
        self.certificates: dict[str, Proofs] = {}  # by digest
        self._is_closed, self._closing = False, threading.Lock()
        self._thread = threading.Thread(target=self._work, name=f"gate {policy.name}", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        """Return about how many requests wait."""
        return self._waiting.qsize()

    def submit(self, work: Asked | Future[Proofs]) -> None:
        """Queue a request, or a bare future that asks for the provers to be started. Raise Refused."""
        with self._closing:
            if self._is_closed or self.backlog >= self._most:
                raise Refused("busy", "the gate is closed" if self._is_closed else "too many requests wait; try again")
            self._waiting.put(work)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Decide what still waits, unless the program is being stopped, and end the thread."""
        with self._closing:
            self._is_closed = True
            self._waiting.put(None)
        try:
            self._thread.join(1 if kind in (KeyboardInterrupt, SystemExit) else None)
        finally:  # after an interrupt, too
            self._checkers.z3.kill()

    def _work(self) -> None:
        """Serve what waits, several requests at a time, until the gate is closed."""
        with self._checkers:
            is_last = False
            while not is_last:
                taken = [self._waiting.get()]
                with suppress(queue.Empty):
                    while len(taken) < _AT_ONCE[self._policy.level]:
                        taken.append(self._waiting.get_nowait())
                is_last = None in taken
                asked = [one for one in taken if isinstance(one, Asked) and one.answer.set_running_or_notify_cancel()]
                self._serve(asked, [one for one in taken if isinstance(one, Future)])
        self._shortcut.z3.close()

    def _serve(self, asked: list[Asked], warming: list[Future[Proofs]]) -> None:
        """Give each of these futures its result, or the fault that prevented one."""
        try:
            for future in warming:
                proofs = self._current_proofs()
                _ = self._shortcut.z3.version
                if self._policy.level is Level.LEAN:
                    _ = self._checkers.lean
                if self._recorder:
                    self._recorder.catch_up()
                future.set_result(proofs)
            if fresh := [one for one in asked if not self._is_repeated(one)]:
                self._decide(fresh)
        except Exception as fault:
            unanswered: list[Future[Any]] = [*warming, *(one.answer for one in asked)]
            for waiting in unanswered:
                if not waiting.done():
                    waiting.set_exception(fault)

    def _current_proofs(self) -> Proofs:
        """Return the proofs of the rule's own claims.

        If a time-out or a fault left them open, try again after a while.
        """
        if self._proofs is None or not (self._proofs[0].is_final or time.monotonic() < self._proofs[1]):
            if self._policy.level is Level.LEAN:
                self._checkers.warm_lean()
            ledger = self._store.ledger if self._store else None
            proofs = proofs_for(self._policy, self._sources, self._checkers, ledger, self._key)
            self._proofs, self.certificates[proofs.digest] = (proofs, time.monotonic() + _RETRY_SECONDS), proofs
        return self._proofs[0]

    def _decide(self, asked: list[Asked]) -> None:
        """Examine the requests, record their rulings, and answer them."""
        proofs = self._current_proofs()
        requests = [(one.request, partial(self._look_up, one.values_of)) for one in asked]
        examined = self._examiner.examine(requests, proofs.record.findings.claims)
        now = datetime.now(UTC)
        rulings = [self._ruling(one, found, proofs, now) for one, found in zip(asked, examined, strict=True)]
        sealed: Sequence[SealedRuling | None]
        if self._recorder is None:
            sealed = [sealing.seal_ruling(ruling, self._key) for ruling in rulings]
        else:  # Nobody hears of a decision before the ledger has it.
            sealed = self._recorder.record(rulings, [self._id(one) for one in asked if one.idempotency_key is not None])
        for one, its in zip(asked, sealed, strict=True):
            if its is not None:
                one.answer.set_result(sealing.view(its, now, self._policy.digest))
        for one, its in zip(asked, sealed, strict=True):  # These had an idempotency key that was in use twice at once.
            if its is None and not self._is_repeated(one):
                one.answer.set_exception(Refused("conflict", "its id is taken; send it again"))

    def _is_repeated(self, asked: Asked) -> bool:
        """Return whether its idempotency key was used before. If so, answer it as that request stands now."""
        if asked.idempotency_key is None or self._store is None:
            return False
        try:
            if (first := self._store.sealed(DECISION, self._id(asked))) is None:
                return False
            has_other_facts = differing(first.ruling.request, asked.request, self._policy.types)
            if has_other_facts or first.ruling.policy_digest != self._policy.digest:
                raise Refused("conflict", "this idempotency key was used for other facts, or under an earlier policy")
            asked.answer.set_result(self._store.current(first, self._policy))
        except Refused as refused:
            asked.answer.set_exception(refused)
        return True

    def _id(self, asked: Asked) -> str:
        """Return a random id, or the one that the requester's idempotency key always gives."""
        if asked.idempotency_key is None:
            return secrets.token_hex(16)
        return digest_of([DECISION, self._policy.name, asked.requester, asked.idempotency_key])[-32:]

    def _ruling(self, asked: Asked, examined: Examined, proofs: Proofs, now: datetime) -> Ruling:
        """Return what the gate signs for a request with these findings."""
        policy = self._policy
        verdict = core.decide(examined.findings, policy.quorum, asked.requester)
        quorum = policy.quorum if verdict.answer == "hold" else None
        return Ruling(
            id=self._id(asked),
            policy=policy.name,
            policy_digest=policy.digest,
            rule=policy.file.digest,
            proofs=proofs.digest,
            level=policy.level,
            requester=asked.requester,
            request=asked.request,
            types=policy.types_of(asked.request),
            unique=policy.unique,
            findings=examined.findings,
            versions=examined.versions,
            answer=verdict.answer,
            state=verdict.state,
            reasons=verdict.reasons,
            approvals_needed=quorum.count if quorum else 0,
            issued_at=written_time(now),
            expires_at=written_time(now + (quorum.within if quorum else policy.lasts)),
        )

    def _look_up(self, sender: str | None, handle: str) -> EarlierValue:
        """Return the value behind a handle, as a replay works it out. Raise SourceError and CheckerUnavailable."""
        if self._store is None:
            return no_ledger(handle)
        ledger = self._store.ledger
        return provenance.look_up(ledger, Replayer(self._checkers, ledger.certificate), handle, sender)
