"""Summarises the entries of runs on tables, as they were recorded. Nothing here shows that one is true."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError

from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates.bundle import certificate_digest
from proofmint.pipeline.records.certificates.statement import open_envelope
from proofmint.pipeline.records.ledger.entries import Entry, damaged
from proofmint.pipeline.records.ledger.store import CERTIFICATE
from proofmint.pipeline.support.signing import BadEnvelope

STOPPED = "stopped table"  # This is the kind of entry for a run that did not get through its rows.


class _JoinedSummary(BaseModel, defer_build=True):
    name: str
    digest: str


class _TableSummary(BaseModel, defer_build=True):
    name: str
    digest: str | None
    total: int | None = None
    verified: int | None = None
    refuted: int | None = None
    invalid: int | None = None
    unknown: int | None = None
    checked_by: tuple[str, ...] | None = None
    totals: dict[str, dict[str, str]] | None = None
    joined: dict[str, _JoinedSummary] | None = None


class _RunSummary(BaseModel, defer_build=True):
    file: str
    title: str | None = None
    status: Status
    rule: str | None = None
    table: _TableSummary
    not_verified: dict[str, Status] = Field(default_factory=dict)  # These are the claims that count.
    errors: list[dict[str, str | int]] = Field(default_factory=list)


def table_summary(entry: Entry) -> dict[str, Any] | None:
    """Return the rule, status, table, counts and totals of such an entry, or else None. Raises LedgerUnavailable."""
    content: Any = entry.content if entry.kind in (CERTIFICATE, STOPPED) else None
    if not isinstance(content, dict):
        return None
    try:
        if entry.kind == CERTIFICATE:
            if (opened := open_envelope(content)).kind != "table":
                return None
            if certificate_digest(content) != entry.key:
                raise damaged(f"entry {entry.number} does not match its digest")
            said: Any = opened.predicate
            run, table = said["run"], said["table"]
            content = run["findings"] | {"file": run["sources"]["entry"], "table": table["findings"] | table}
            counted = [claim for claim in content["claims"] if not claim.get("advisory")]
            content["not_verified"] = {one["name"]: one["status"] for one in counted if one["status"] != "verified"}
        summary = _RunSummary.model_validate(content).model_dump(mode="json", exclude_none=True)
    except (BadEnvelope, ValidationError, KeyError, TypeError, AttributeError):
        raise damaged(f"the run in entry {entry.number} cannot be read") from None
    return {"title": None} | summary
