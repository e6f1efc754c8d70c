"""Runs a check on a table, and writes the files that were asked for."""

from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from proofmint.claims.check.loader import Files
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.verification import invalid_report, unrecorded
from proofmint.pipeline.features.batch.invoices.opening import name_of, open_rows
from proofmint.pipeline.features.batch.moving.table_options import JoinedFiles
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.features.batch.results.writers import format_of, refusal
from proofmint.pipeline.features.batch.run import ShowRowsDone, TableRun
from proofmint.pipeline.features.batch.sources.opening import STANDARD_INPUT
from proofmint.pipeline.features.batch.table_checkers import TableSetup
from proofmint.pipeline.features.batch.workers import Workers
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.output_kinds import CERTIFICATE, RESULTS
from proofmint.pipeline.records.results_record import remember_results
from proofmint.pipeline.support.files import DiskFiles, each_name
from proofmint.pipeline.support.output_files import OutputFile, check_output_name, clear_all
from proofmint.pipeline.support.paths import is_same_file

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
    from proofmint.pipeline.features.batch.recording import TableRecorder
    from proofmint.pipeline.records.certificates.sources import RecordingFiles


@dataclass(frozen=True)
class TableJob:
    rule: str
    rows: str | tuple[str, ...]  # This is a table, or the files and folders of e-invoices.
    reading: Reading
    _: KW_ONLY
    tables: JoinedFiles = field(default_factory=dict)
    out: Path | None = None
    as_arrow: bool = False
    cert: Path | None = None
    key: Path | None = None
    ledger: str | None = None
    threads: int | None = None
    scheduler: str | None = None

    def verify(self, checkers: Checkers, progress: ShowRowsDone) -> BatchReport:
        """Check the table, and return the report, also if an input is invalid."""
        rows = RowsReport(file=name_of(each_name(self.rows)))
        inputs = (self.rule, *each_name(self.rows), *(path for path, _ in self.tables.values()), self.key, self.ledger)
        out = None if self.out is None else OutputFile(self.out, RESULTS, inputs)
        cert = None if self.cert is None else OutputFile(self.cert, CERTIFICATE, inputs)
        recorder: TableRecorder | None = None
        with ExitStack() as cleanup:
            try:
                self._check_outputs()
                if inputs.count(STANDARD_INPUT) > 1:
                    raise Unreadable("schema", "only one table can come from standard input; name the others' files")
                clear_all(out, cert)
                if cert or self.ledger:
                    from proofmint.pipeline.features.batch import recording

                    recorder = recording.TableRecorder(cert, self.key, self.ledger, cleanup)
                report = self._verify(checkers, progress, out, recorder, cleanup)
            except Unreadable as fault:
                report = BatchReport(**dict(invalid_report(self.rule, fault.about(rows.file))), rows=rows)
            except InvalidInput as invalid:
                report = BatchReport(**dict(invalid_report(self.rule, invalid)), rows=rows)
            except CheckerUnavailable as fault:
                report = unrecorded(BatchReport(status=Status.ERROR, file=self.rule, rows=rows), fault)
            return recorder.with_an_entry(report) if recorder else report

    def _verify(
        self,
        checkers: Checkers,
        progress: ShowRowsDone,
        out: OutputFile | None,
        recorder: "TableRecorder | None",
        cleanup: ExitStack,
    ) -> BatchReport:
        """Check the table. Raise Unreadable, InvalidInput and CheckerUnavailable."""
        files: Files = DiskFiles()
        recorded: RecordingFiles | None = None
        if recorder or self.scheduler:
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
            others=self._open_others(cleanup) if self.tables else {},
            out=out,
            as_arrow=self.as_arrow,
            threads=self.threads,
            spread=spread if self.scheduler else None,
            progress=progress,
        )
        if recorder and recorded:
            report = recorder.certified(table, self.rule, recorded, checkers)
        else:
            report = table.verify(self.rule, files, checkers)[1]
        if out and report.rows.results:
            remember_results(out.path)
        return report

    def _open_others(self, cleanup: ExitStack) -> dict[str, "OtherFile"]:
        """Open the joined tables until `cleanup` ends. Raise InvalidInput."""
        from proofmint.pipeline.features.batch.moving.other_tables import OtherFile

        return {name: OtherFile.opened(path, reading, cleanup) for name, (path, reading) in self.tables.items()}

    def _check_outputs(self) -> None:
        """Raise InvalidInput if the flags for outputs do not fit together."""
        if self.key and not (self.cert or self.ledger):
            raise refusal(self.key, "schema", "--key has nothing to sign; add --cert OUT.json or --ledger")
        check_output_name("--cert", self.cert, "OUT.json")
        if self.out:
            format_of(self.out)
        if self.out and self.cert and is_same_file(self.out, self.cert):
            raise refusal(self.out, "schema", "--out and --cert name the same file; give each its own")
