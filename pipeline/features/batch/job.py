"""Runs a check on a table from the disk, and writes the files that were asked for.

Invariant: a certificate names the digest of the very bytes that were checked.
"""

from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from proofmint.claims.check.loader import Files
from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.report import Kept
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.checking import TableSetup
from proofmint.pipeline.features.batch.invoices.opening import name_of, open_rows
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.features.batch.results.writers import format_of, refusal
from proofmint.pipeline.features.batch.run import ShowRowsDone, TableRun
from proofmint.pipeline.features.batch.workers import Workers
from proofmint.pipeline.records.output_kinds import CERTIFICATE, RESULTS
from proofmint.pipeline.records.results_record import remember_results
from proofmint.pipeline.support.files import DiskFiles, each_name
from proofmint.pipeline.support.output_files import OutputFile, check_output_name, clear_all
from proofmint.pipeline.support.paths import is_same_file

if TYPE_CHECKING:
    from proofmint.pipeline.records.certificates.sources import RecordingFiles


@dataclass(frozen=True)
class TableJob:
    rule: str
    rows: str | tuple[str, ...]  # This is a table, or the files and folders of e-invoices.
    reading: Reading
    _: KW_ONLY
    out: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    threads: int | None = None
    scheduler: str | None = None

    def verify(self, checkers: Checkers, progress: ShowRowsDone) -> BatchReport:
        """Check the table, and return the report, also if an input is invalid."""
        try:
            with ExitStack() as cleanup:
                return self._verify(checkers, progress, cleanup)
        except Unreadable as fault:
            report = invalid_report(self.rule, fault.about(name_of(each_name(self.rows))))
        except InvalidInput as invalid:
            report = invalid_report(self.rule, invalid)
        return BatchReport(**dict(report), rows=RowsReport(file=name_of(each_name(self.rows))))

    def _verify(self, checkers: Checkers, progress: ShowRowsDone, cleanup: ExitStack) -> BatchReport:
        """Clear the outputs and check the table. Raise Unreadable and InvalidInput."""
        inputs = (self.rule, *each_name(self.rows), self.key)
        out = None if self.out is None else OutputFile(self.out, RESULTS, inputs)
        cert = None if self.cert is None else OutputFile(self.cert, CERTIFICATE, inputs)
        self._check_outputs()
        clear_all(out, cert)
        files: Files = DiskFiles()
        recorded: RecordingFiles | None = None
        if self.cert or self.scheduler:
            from proofmint.pipeline.records.certificates import sources

            files = recorded = sources.RecordingFiles(files, self.rule)

        def spread(setup: TableSetup, cleanup: ExitStack) -> Workers:
            from proofmint.pipeline.features.batch.cluster_rows import on_cluster

            assert recorded and self.scheduler
            return cleanup.enter_context(on_cluster(self.scheduler, recorded.sources(), setup, checkers.options))

        table = TableRun(
            name=name_of(each_name(self.rows)),
            source=open_rows(each_name(self.rows), cleanup),
            reading=self.reading,
            out=out,
            threads=self.threads,
            spread=spread if self.scheduler else None,
            progress=progress,
        )
        if cert and recorded:
            report = self._certified(table, cert, recorded, checkers)
        else:
            report = table.verify(self.rule, files, checkers)[1]
        if out and report.rows.results:
            remember_results(out.path)
        return report

    def _certified(self, table: TableRun, cert: OutputFile, files: "RecordingFiles", checkers: Checkers) -> BatchReport:
        """Check the table and write its certificate. Raise Unreadable and InvalidInput."""
        from proofmint.pipeline.features.batch.certificate import certify
        from proofmint.pipeline.records.certificates.bundle import write_certificate
        from proofmint.pipeline.support.signing import read_private

        key = None if self.key is None else read_private(self.key)
        digest = table.source.digest()
        run, report = table.verify(self.rule, files, checkers)
        if table.source.digest() != digest:
            raise Unreadable("io", "the file changed while it was read; run the check again")
        write_certificate(cert, certify(table, digest, run, report, files.sources(), key))
        return report.model_copy(update={"kept": Kept(certificate=str(cert.path), signer=key.key_id if key else None)})

    def _check_outputs(self) -> None:
        """Raise InvalidInput if the flags for outputs do not fit together."""
        if self.key and not self.cert:
            raise refusal(self.key, "schema", "--key has nothing to sign; add --cert OUT.json")
        check_output_name("--cert", self.cert, "OUT.json")
        if self.out:
            format_of(self.out)
        if self.out and self.cert and is_same_file(self.out, self.cert):
            raise refusal(self.out, "schema", "--out and --cert name the same file; give each its own")
