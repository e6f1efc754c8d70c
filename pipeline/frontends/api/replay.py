"""Replays a certificate of any kind, and gives the answer of `verify replay`.

- A replay is `verified` only if the run comes out verified again, and differs from the record in nothing.
- A replay that differs gives no values.
- The replay of a gate's decision is never `verified`, as only the ledger knows whether an allow is still good.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from proofmint.claims.core.errors import CheckerUnavailable, Code, InvalidInput
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.emit import emit
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates import record as records
from proofmint.pipeline.records.certificates.bundle import earlier_in, read_certificate, refusal
from proofmint.pipeline.records.certificates.replayer import Replayed, Replayer, with_either_text
from proofmint.pipeline.records.certificates.result import Replay
from proofmint.pipeline.records.certificates.statement import Envelope, OpenedStatement, open_envelope
from proofmint.pipeline.support.files import each_name
from proofmint.pipeline.support.signing import BadEnvelope, PublicKey, read_public


def replay_file(
    path: str,
    trust: Sequence[Path | str],
    checkers: Checkers,
    rows: str | tuple[str, ...] | None = None,
    emit_to: Path | None = None,
    tables: Mapping[str, str] | None = None,
) -> Replay:
    """Replay a certificate file. With the key files in `trust`, one of them must have signed it.

    `rows` are the table or the e-invoices that it is of, and `tables` those that were joined, by their names.
    A wrong file gives an `invalid` result, and raises nothing.
    """
    try:
        trusted = [read_public(key) for key in trust]
        return replay_envelope(path, read_certificate(path), trusted, checkers, rows, emit_to, tables)
    except InvalidInput as invalid:
        return Replay(status=Status.INVALID, certificate=path, errors=invalid.diagnostics)


def replay_envelope(
    name: str,
    envelope: Envelope,
    trusted: Sequence[PublicKey],
    checkers: Checkers,
    rows: str | tuple[str, ...] | None = None,
    emit_to: Path | None = None,
    tables: Mapping[str, str] | None = None,
) -> Replay:
    """Replay an untrusted envelope, which messages call `name`.

    Raises InvalidInput if it is malformed, or if there are `trusted` keys and none of them signed it.
    """
    code: Code = "bad-value"
    try:
        opened, code = open_envelope(envelope, trusted), "schema"
        earlier = earlier_in(envelope)
        # These keys vouch for the certificate, so they may show who signed a lock but demand nothing of it.
        reviewers = replace(checkers.reviewers, keys=(*checkers.reviewers.keys, *(key.as_der() for key in trusted)))
        replayer = Replayer(checkers.beside(replace(checkers.options, reviewers=reviewers)), earlier.get)
        replayed = with_either_text(lambda: _by_kind(opened, replayer, each_name(rows), tables or {}))
    except BadEnvelope as bad:
        raise refusal(name, code, str(bad)) from None
    except CheckerUnavailable as fault:
        return Replay(status=Status.ERROR, certificate=name, notes=(str(fault),))
    used = [source.certificate for source in replayed.run.file.sources] if replayed.run else []
    if not replayed.differences and {*replayer.behind(used), *replayed.beside} != earlier.keys():
        replayed = replace(replayed, differences=("earlier: it does not hold exactly the sources' certificates",))
    if emit_to is not None and replayed.run is not None:
        emit(replayed.run.attempts, emit_to, name, (*each_name(rows), *(tables or {}).values()))
    if opened.kind == "decision" and _status(replayed) is Status.VERIFIED:
        # Only the ledger knows whether an allow is still good, so no script may take its replay for a yes.
        replayed = replace(replayed, report=replayed.report.model_copy(update={"status": Status.UNKNOWN}))
    return Replay(
        status=_status(replayed),
        certificate=name,
        kind=opened.kind,
        reproduced=not replayed.differences,
        signature="trusted" if opened.signer else "not checked" if opened.is_signed else "none",
        signer=opened.signer,
        differences=replayed.differences,
        notes=(*replayed.notes, *replayer.notes_on(used)),
        report=replayed.report if not replayed.differences else replayed.report.model_copy(update={"values": {}}),
    )


def _by_kind(opened: OpenedStatement, replayer: Replayer, rows: tuple[str, ...], tables: Mapping[str, str]) -> Replayed:
    """Replay a statement with the code for its kind, which is imported only when it is needed. Raises BadEnvelope."""
    if opened.kind == "table":
        from proofmint.pipeline.features.batch.certificate import replay as replay_table

        return replay_table(opened, replayer, rows, tables)
    if tables:
        raise BadEnvelope("this certificate is of no table; leave out --table")
    if opened.kind == "decision":
        from proofmint.pipeline.features.gate.replay import replay as replay_decision

        return replay_decision(opened, replayer, rows)
    if opened.kind != records.KIND:
        fix = "give it to `verify ledger audit --checkpoint`" if opened.kind == "checkpoint" else "upgrade Proofmint"
        raise BadEnvelope(f"this release cannot replay a statement of the kind `{opened.kind}`; {fix}")
    if rows:
        raise BadEnvelope("this certificate is of a claim file and has no rows; leave out --rows")
    return replayer.replay_claims(opened)


def _status(replayed: Replayed) -> Status:
    """Return the status of a replay. A certificate that differs is refuted, unless the replay could not finish."""
    status = replayed.report.status
    return Status.REFUTED if replayed.differences and status not in (Status.ERROR, Status.UNKNOWN) else status
