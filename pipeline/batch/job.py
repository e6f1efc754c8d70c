"""A run on a table from the disk, with what it is to write."""

import os
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from proofmint.claims.errors import InvalidInput
from proofmint.claims.loader import Files
from proofmint.pipeline.batch.engine import Setup
from proofmint.pipeline.batch.reading import Reading, Unreadable
from proofmint.pipeline.batch.report import BatchReport, RowsReport
from proofmint.pipeline.batch.run import Progress, TableRun
from proofmint.pipeline.batch.sources.opening import TableFile
from proofmint.pipeline.batch.workers import Workers
from proofmint.pipeline.batch.writers import format_of, refusal
from proofmint.pipeline.checkers import Checkers
from proofmint.pipeline.files import DiskFiles
from proofmint.pipeline.outputs import Outputs
from proofmint.pipeline.report import Kept
from proofmint.pipeline.verification import invalid_report

if TYPE_CHECKING:
    from proofmint.pipeline.certificates.sources import RecordingFiles


@dataclass(frozen=True)
class Job:
    rule: str
    rows: str
    reading: Reading
    _: KW_ONLY
    out: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    threads: int | None = None
    scheduler: str | None = None

    def verify(self, checkers: Checkers, progress: Progress) -> BatchReport:
        try:
            with ExitStack() as cleanup:
                return self._verify(checkers, progress, cleanup)
        except Unreadable as fault:
            report = invalid_report(self.rule, fault.about(self.rows))
        except InvalidInput as invalid:
            report = invalid_report(self.rule, invalid)
        return BatchReport(**dict(report), rows=RowsReport(file=self.rows))

    def _verify(self, checkers: Checkers, progress: Progress, cleanup: ExitStack) -> BatchReport:
        self._check_outputs()
        files: Files = DiskFiles()
        recorded: RecordingFiles | None = None
        if self.cert or self.scheduler:
            from proofmint.pipeline.certificates import sources

            files = recorded = sources.RecordingFiles(files, self.rule)

        def spread(setup: Setup, cleanup: ExitStack) -> Workers:
            from proofmint.pipeline.batch.cluster_rows import on_cluster

            assert recorded and self.scheduler
            return cleanup.enter_context(on_cluster(self.scheduler, recorded.sources(), setup, checkers.options))

        table = TableRun(
            name=self.rows,
            source=TableFile(self.rows, cleanup),
            reading=self.reading,
            out=self.out,
            threads=self.threads,
            spread=spread if self.scheduler else None,
            progress=progress,
        )
        if self.cert and recorded:
            return self._certified(table, self.cert, recorded, checkers)
        return table.verify(self.rule, files, checkers)[1]

    def _certified(self, table: TableRun, path: Path, files: "RecordingFiles", checkers: Checkers) -> BatchReport:
        from proofmint.pipeline.batch.certificate import certify
        from proofmint.pipeline.certificates.bundle import write_certificate
        from proofmint.pipeline.signing import read_private

        key = None if self.key is None else read_private(self.key)
        digest = table.source.digest()
        run, report = table.verify(self.rule, files, checkers)
        if files.has_read(str(path)):
            raise refusal(path, "io", "this run reads that file, so it is not overwritten; choose another name")
        if table.source.digest() != digest:
            raise Unreadable("io", "the file changed while it was read; run the check again")
        write_certificate(path, certify(table, digest, run, report, files.sources(), key))
        return report.model_copy(update={"kept": Kept(certificate=str(path), signer=key.key_id if key else None)})

    def _check_outputs(self) -> None:
        if self.key and not self.cert:
            raise refusal(self.key, "schema", "--key has nothing to sign; add --cert OUT.json")
        Outputs(cert=self.cert)
        if self.out:
            format_of(self.out)
        taken: list[str | Path] = [self.rule, self.rows, *([self.key] if self.key else [])]
        for path in filter(None, (self.out, self.cert)):
            if any(_is_same(path, other) for other in taken):
                raise refusal(path, "io", "this run uses that file, so it is not overwritten; choose another name")
            taken.append(path)


def _is_same(path: Path, other: str | Path) -> bool:
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return DiskFiles().identity(os.fspath(path)) == DiskFiles().identity(os.fspath(other))
