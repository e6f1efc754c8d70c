"""Values by their handles. One that this process minted is believed; one from the ledger is first replayed."""

from dataclasses import dataclass

from pydantic import BaseModel, Field, JsonValue

from proofmint.claims.handles import HANDLE, EarlierValue
from proofmint.claims.loader import Files
from proofmint.claims.rule import Level
from proofmint.claims.source import Mistake
from proofmint.pipeline.agents.recent import Recent
from proofmint.pipeline.certificates import record as records
from proofmint.pipeline.certificates.replayer import Replayer
from proofmint.pipeline.certificates.sources import RecordingFiles
from proofmint.pipeline.certificates.statement import issue
from proofmint.pipeline.checkers import Checkers
from proofmint.pipeline.ledger import Ledger, provenance
from proofmint.pipeline.report import Kept, Report
from proofmint.pipeline.run import Run
from proofmint.pipeline.signing import PrivateKey
from proofmint.pipeline.verification import verify_text

MOST_REMEMBERED = 10_000


class Value(BaseModel, frozen=True):
    """A verified value. Pass its handle on, and never its digits."""

    value: JsonValue
    unit: str | None = None
    handle: str
    rule: str = Field(description="The digest of the rule.")
    inputs: dict[str, JsonValue]
    assumptions: tuple[str, ...]
    checked_by: tuple[str, ...]
    sources: tuple[str, ...] = Field(description="The handles among its inputs.")


@dataclass(frozen=True)
class Held:
    earlier: EarlierValue
    value: Value
    entry: int | None = None


class Handles:
    def __init__(self, ledger: Ledger | None, key: PrivateKey | None) -> None:
        self._ledger, self._key = ledger, key
        self._held = Recent[Held](MOST_REMEMBERED)

    def verify(self, name: str, files: Files, checkers: Checkers) -> Report:
        """Raises InvalidInput, and CheckerUnavailable if the values cannot be recorded: then nobody gets them."""
        recording = None if self._ledger is None else RecordingFiles(files, name)
        run, report = verify_text(name, recording or files, checkers, lambda one: self.held(one, checkers).earlier)
        certificate = ""
        if report.verified and recording and self._ledger:
            record = records.record_of(run, report, recording.sources())
            envelope = issue(records.KIND, record.subjects(), record, self._key)
            entry = self._ledger.record(envelope, self._key, provenance.value_labels(record.findings))
            kept = Kept(entry=entry.number, signer=self._key.key_id if self._key else None)
            certificate, report = entry.key, report.model_copy(update={"kept": kept})
        self._remember(run, report, certificate)
        return report

    def held(self, handle: str, checkers: Checkers) -> Held:
        """Raises Mistake and CheckerUnavailable."""
        if held := self._held.get(handle):
            return held
        if not HANDLE.fullmatch(handle):
            raise Mistake("bad-value", "a handle is `sha256:` and 64 hexadecimal digits; copy it whole")
        entry = self._ledger and provenance.entry_of(self._ledger, handle)
        recorded = entry and provenance.recorded(entry)
        if not (self._ledger and entry and recorded):
            raise Mistake("bad-value", "this server knows no value with this handle; compute the value again")
        earlier = Replayer(checkers, self._ledger.certificate).value(handle, entry.key)
        value = Value.model_validate(recorded.value(earlier.name) | {"checked_by": list(earlier.checked_by)})
        self._held.put(handle, held := Held(earlier, value, entry.number))
        return held

    def _remember(self, run: Run, report: Report, certificate: str) -> None:
        for named in run.file.mint if report.verified else ():
            minted = report.values[named.name]
            before = self._held.get(minted.handle)
            if before and Level.LEAN in before.value.checked_by and Level.LEAN not in minted.checked_by:
                continue
            earlier = EarlierValue(
                handle=minted.handle,
                name=named.name,
                value=run.file.given.evaluator.evaluate(named.term),
                type=named.type,
                rule=minted.rule,
                assumptions=minted.assumptions,
                checked_by=minted.checked_by,
                certificate=certificate,
            )
            value = Value.model_validate(minted, from_attributes=True)
            self._held.put(minted.handle, Held(earlier, value, report.kept.entry if report.kept else None))
