"""Checks a claim file and writes the run down: as a certificate, in a ledger, as a page."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from proofmint.claims.check.claim_file import EarlierValue, no_ledger
from proofmint.claims.check.loader import Files
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.emit import emit
from proofmint.pipeline.engine.report import Kept, Report
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.engine.verification import invalid_report, unrecorded
from proofmint.pipeline.frontends.api.files import verify_text
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates import record as records
from proofmint.pipeline.records.certificates.bundle import bundled, certificate_digest, write_certificate
from proofmint.pipeline.records.certificates.replayer import Replayer
from proofmint.pipeline.records.certificates.sources import RecordingFiles
from proofmint.pipeline.records.certificates.statement import issue
from proofmint.pipeline.support.output_files import OutputFile, clear_all
from proofmint.pipeline.support.signing import read_private


@dataclass
class RecordedRun:
    """One run of a claim file, with the outputs that it is to write."""

    path: str
    checkers: Checkers
    origin: Files
    cert: OutputFile | None
    page: OutputFile | None
    emit_to: Path | None
    key_file: Path | None
    ledger: str | None

    def __post_init__(self) -> None:
        self.files = RecordingFiles(self.origin, self.path)
        self.run: Run | None = None
        self.report: Report | None = None
        self.digest: str | None = None  # of the certificate

    def verify(self) -> Report:
        """Check the file, write the outputs, and return the report. A failure is in the report and is not raised."""
        with ExitStack() as closing:
            try:
                report = self._verify_and_record(closing)
            except InvalidInput as invalid:
                report = invalid_report(self.path, invalid)
            except CheckerUnavailable as fault:
                report = unrecorded(self.report or Report(status=Status.ERROR, file=self.path), fault)
            try:
                return self._with_page(report)
            except InvalidInput as invalid:
                return report if report.errors else invalid_report(self.path, invalid)

    def _verify_and_record(self, closing: ExitStack) -> Report:
        """Check the file and record the run. The outputs, key and ledger come first: a wrong one costs no proving."""
        replayer, look_up = Replayer(beside=self.checkers), no_ledger
        clear_all(self.cert, self.page)
        key = None if self.key_file is None else read_private(self.key_file)
        if self.ledger is not None:
            from proofmint.pipeline.records.ledger import Ledger, provenance

            ledger = closing.enter_context(Ledger(self.ledger, create=True))
            replayer.fetch = ledger.certificate

            def look_up(handle: str) -> EarlierValue:
                return provenance.look_up(ledger, replayer, handle)

        self.run, self.report = run, report = verify_text(self.path, self.files, self.checkers, look_up)
        if self.emit_to is not None:
            emit(run.attempts, self.emit_to, self.path, self.files.names_read())
        is_recorded = self.ledger is not None and report.verified
        if self.cert is None and not is_recorded:
            return report
        if not all(wording.approved_by for wording in report.wordings or ()):
            why = "no certificate was written, as a replay has no model to draft the words; run `verify review` first"
            return report.model_copy(update={"warnings": (*report.warnings, why)})
        record = records.record_of(run, report, self.files.sources())
        envelope = issue(records.KIND, record.subjects(), record, key)
        self.digest, kept = certificate_digest(envelope), Kept(signer=key.key_id if key else None)
        if is_recorded:
            entry = ledger.record(envelope, key, provenance.value_labels(record.findings))
            kept = kept.model_copy(update={"ledger": ledger.name, "entry": entry.number})
        if self.cert is not None:
            earlier = replayer.behind([source.certificate for source in run.file.sources])
            write_certificate(self.cert, bundled(envelope, earlier.values()))
            kept = kept.model_copy(update={"certificate": str(self.cert.path)})
        return report.model_copy(update={"kept": kept})

    def _with_page(self, report: Report) -> Report:
        """Write the page if one is asked for, and return the report.

        A run that failed gets one too, so that no page of an earlier run is left to stand for it.
        """
        if (page := self.page) is None:
            return report
        from proofmint.pipeline.frontends.page import render_page

        page.write(render_page(report, self.run, self.files.sources(), self.digest if report.kept else None))
        return report.model_copy(update={"kept": (report.kept or Kept()).model_copy(update={"page": str(page.path)})})
