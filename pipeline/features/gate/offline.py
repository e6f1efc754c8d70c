"""Checks an allow without its gate, and remembers on this machine the requests that have been acted on.

Invariant: with `once`, a check is true only after its record is on the disk, and for one of any that run at once.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import platformdirs
from pydantic import JsonValue

from proofmint.claims.core.errors import InvalidInput, invalid_input
from proofmint.claims.syntax.digests import digest_of
from proofmint.pipeline.features.gate import core, sealing
from proofmint.pipeline.features.gate.comparing import by_value
from proofmint.pipeline.features.gate.forms import DECISION, EXPIRY, REDEMPTION, Decision
from proofmint.pipeline.features.gate.request import RequestValues, request_for
from proofmint.pipeline.features.gate.sealing import SealedRuling
from proofmint.pipeline.features.gate.versions import Versions
from proofmint.pipeline.records.certificates.bundle import read_certificate
from proofmint.pipeline.records.ledger import Ledger
from proofmint.pipeline.support.output_files import write_new
from proofmint.pipeline.support.paths import PathName, each_path
from proofmint.pipeline.support.settings import chosen_ledger
from proofmint.pipeline.support.signing import BadEnvelope, PublicKey, read_public

_SPENT = "this request was let through on this machine before, and it serves only once"


@dataclass(frozen=True)
class Allowed:
    """True only if the certificate allows this request now."""

    reason: str | None  # why not
    id: str | None = None
    expires_at: str | None = None

    def __bool__(self) -> bool:
        return self.reason is None


def allowed(
    certificate: PathName | Mapping[str, JsonValue],
    request: RequestValues,
    *,
    trust: PathName | Iterable[PathName],
    policy: str,
    once: bool = False,
    ledger: PathName | None = None,
) -> Allowed:
    """Check an allow with no prover or gate. `policy` is its name or its digest.

    With `once`, a true answer uses the request up on this machine. If a ledger is given or set, an allow that it shows
    as redeemed or superseded is false. Raises InvalidInput, and CheckerUnavailable if that ledger cannot be read.
    """
    keys = [read_public(key) for key in each_path(trust)]
    envelope = dict(certificate) if isinstance(certificate, Mapping) else read_certificate(os.fspath(certificate))
    if not keys:
        return Allowed("no key is trusted")
    try:
        sealed = sealing.open_ruling(envelope, keys)
    except BadEnvelope as bad:
        return Allowed(str(bad))
    reason = (
        core.why_void(sealed.ruling, policy, request_for(request, sealed.ruling.types), datetime.now(UTC))
        or _why_void_in(chosen_ledger(ledger), sealed)
        or (None if _is_first_use(sealed, keys, spends=once) else _SPENT)
    )
    return Allowed(reason, sealed.ruling.id, sealed.ruling.expires_at)


def note_redeemed(decision: Decision, key: PublicKey) -> None:
    """Have later checks on this machine deny a redeemed allow. A failure is ignored, as the ledger has the record."""
    with suppress(InvalidInput):
        _is_first_use(sealing.open_ruling(decision.certificate, []), [key], spends=True)


def _why_void_in(address: str | None, sealed: SealedRuling) -> str | None:
    """Return what a ledger has against an allow, or None. One that is not the gate's has nothing."""
    if address is None:
        return None
    with Ledger(address) as ledger:
        if (entry := ledger.get(DECISION, sealed.ruling.id)) is None:
            return None
        if ledger.get(REDEMPTION, entry.key):
            return "it has been redeemed, and it serves only once"
        if ledger.get(EXPIRY, entry.key):
            return core.lapsed(sealed.ruling).reasons[0]
        first = SealedRuling(sealed.ruling, sealed.envelope, entry.number)
        return core.SUPERSEDED.reasons[0] if Versions(ledger, None).is_superseded(first) else None


def _is_first_use(sealed: SealedRuling, keys: Sequence[PublicKey], *, spends: bool) -> bool:
    """Return whether this machine has no record of the request, and make one if `spends`. Raises InvalidInput."""
    ruling = sealed.ruling
    # The gate does not learn of this use, and allows the request anew once this allow has lapsed. It then names the
    # first one. A gate with no ledger cannot, so the facts count too.
    facts = {name: by_value(ruling.request.get(name), ruling.types.get(name)) for name in ruling.unique}
    signer = min(key.key_id for key in keys if sealing.is_signed_by(sealed.envelope, key))
    marks: list[JsonValue] = [*(ruling.first_sent_as or [ruling.id]), facts or sealed.digest]
    names = [digest_of([signer, ruling.policy, mark]).removeprefix("sha256:") for mark in marks]
    try:
        folder = platformdirs.user_data_path("proofmint") / "spent"
    except RuntimeError:
        if not spends:
            return True
        raise invalid_input(
            "io", "the use cannot be recorded with no home folder; set XDG_DATA_HOME", "spent"
        ) from None
    records = [folder / name[:2] / name for name in names]
    return not any(map(os.path.lexists, records)) and (not spends or all(_create(one, ruling.id) for one in records))


def _create(record: Path, decision_id: str) -> bool:
    """Write the record of a use, and return False if another check has just written it. Raises InvalidInput."""
    try:
        write_new(record, f"{decision_id}\n", is_private=True)
    except InvalidInput:
        if not os.path.lexists(record):
            raise
        return False
    return True
