"""Writes a run on a table down: as a certificate, and in a ledger.

Invariants:
- A certificate names the digest of the very bytes that were checked.
- A ledger gets an entry for each run, whatever its status, and none holds a cell. If it cannot, the run is an error.
"""

import os
from contextlib import ExitStack
from pathlib import Path, PurePath

from pydantic import JsonValue

from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.report import Kept
from proofmint.pipeline.engine.verification import unrecorded
from proofmint.pipeline.features.batch.certificate import certify
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.report import BatchReport
from proofmint.pipeline.features.batch.run import TableRun
from proofmint.pipeline.records.certificates.bundle import write_certificate
from proofmint.pipeline.records.certificates.sources import RecordingFiles
from proofmint.pipeline.records.certificates.statement import Envelope
from proofmint.pipeline.support.output_files import OutputFile
from proofmint.pipeline.support.signing import read_private


class TableRecorder:
    def __init__(self, cert: OutputFile | None, key: Path | None, ledger: str | None, cleanup: ExitStack) -> None:
        """Open the key and the ledger, before a wrong one can cost a run. Raise InvalidInput and CheckerUnavailable."""
        self._cert, self._key, self._ledger = cert, None if key is None else read_private(key), None
        self._digest: str | None = None
        self._is_entered = False
        if ledger is not None:
            from proofmint.pipeline.records.ledger import Ledger

            self._ledger = cleanup.enter_context(Ledger(ledger, create=True))

    def certified(self, table: TableRun, rule: str, files: RecordingFiles, checkers: Checkers) -> BatchReport:
        """Check the table, and keep its certificate. Raise Unreadable and InvalidInput."""
        self._digest = table.source.digest()
        run, report = table.verify(rule, files, checkers)
        if table.source.digest() != self._digest:
            raise Unreadable("io", "the file changed while it was read; run the check again")
        envelope = certify(table, self._digest, run, report, files.sources(), self._key)
        report = self.with_an_entry(report, envelope)
        if self._cert is None or (self._ledger and not report.kept):
            return report
        write_certificate(self._cert, envelope)
        kept = (report.kept or self._kept()).model_copy(update={"certificate": str(self._cert.path)})
        return report.model_copy(update={"kept": kept})

    def with_an_entry(self, report: BatchReport, certificate: Envelope | None = None) -> BatchReport:
        """Return the report of a run that the ledger has an entry for. One that stopped has no certificate."""
        if self._ledger is None or self._is_entered:
            return report
        from proofmint.pipeline.records.ledger.entries import NewEntry
        from proofmint.pipeline.records.ledger.table_entries import STOPPED

        self._is_entered = True
        try:
            if certificate is not None:
                entry = self._ledger.record(certificate, self._key, [report.rule] if report.rule else [])
            else:
                labels = (self._digest,) if self._digest else ()
                new = NewEntry(STOPPED, os.urandom(16).hex(), self._why_stopped(report), labels)
                entry = self._ledger.append(new, signer=self._key)[0]
        except CheckerUnavailable as fault:
            return unrecorded(report, fault)
        kept = self._kept().model_copy(update={"ledger": self._ledger.name, "entry": entry.number})
        return report.model_copy(update={"kept": kept})

    def _kept(self) -> Kept:
        return Kept(signer=self._key.key_id if self._key else None)

    def _why_stopped(self, report: BatchReport) -> JsonValue:
        """Return the places of the errors. Their messages are left out, as they may quote cells."""
        return {
            "status": report.status.value,
            "file": _base_name(report.file),
            "table": {"name": _base_name(report.rows.file), "digest": self._digest},
            "errors": [{"code": one.code, "file": _base_name(one.file), "line": one.line} for one in report.errors],
        }


def _base_name(path: str) -> str:
    return PurePath(path).name.encode(errors="replace").decode()
