"""One certificate for a table: its digest, how it was read, and what was found. A replay reads the table again."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Literal

from proofmint.claims.handles import LookUp
from proofmint.claims.loader import Files
from proofmint.pipeline.batch.reading import DateOrder, DecimalMark, Reading, Unreadable
from proofmint.pipeline.batch.report import BatchReport, RowsReport
from proofmint.pipeline.batch.run import TableRun
from proofmint.pipeline.batch.sources.opening import TableFile
from proofmint.pipeline.certificates.comparison import differences
from proofmint.pipeline.certificates.record import RunRecord, record_of
from proofmint.pipeline.certificates.replayer import Replayed, Replayer
from proofmint.pipeline.certificates.sources import Sources
from proofmint.pipeline.certificates.statement import Envelope, Opened, Stored, Subject, issue
from proofmint.pipeline.checkers import Checkers
from proofmint.pipeline.report import Report
from proofmint.pipeline.run import Run
from proofmint.pipeline.signing import BadEnvelope, PrivateKey
from proofmint.pipeline.status import Status

KIND = "table"


class StoredReading(Stored):
    """The flags, as they were given."""

    columns: dict[str, str]
    values: dict[str, str]
    group_by: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None


class StoredColumn(Stored):
    header: str
    role: Literal["input", "claimed"]
    decimal: str | None = None
    dates: str | None = None


class StoredTotal(Stored):
    right: str
    claimed: str | None = None


class TableFindings(Stored):
    """A replay works all of this out again. The paths are left out, as they may differ from release to release."""

    read_as: dict[str, str]
    columns: dict[str, StoredColumn]
    total: int
    verified: int
    refuted: int
    invalid: int
    unknown: int
    checked_by: tuple[str, ...]  # the provers among them
    totals: dict[str, StoredTotal]


class StoredTable(Stored):
    name: str
    digest: str
    reading: StoredReading
    findings: TableFindings


class TableRecord(Stored):
    run: RunRecord
    table: StoredTable

    def subjects(self) -> list[Subject]:
        return [Subject.of(self.table.name, self.table.digest), *self.run.subjects()]


def certify(
    table: TableRun, digest: str, run: Run, report: BatchReport, sources: Sources, key: PrivateKey | None
) -> Envelope:
    """It holds no row, so it can be shown to those who may not see the table."""
    name = PurePath(table.name).name.encode(errors="replace").decode()
    reading = asdict(table.reading)
    stored = StoredTable(
        name=name, digest=digest, reading=StoredReading.model_validate(reading), findings=_findings(report.rows)
    )
    record = TableRecord(run=record_of(run, report, sources), table=stored)
    return issue(KIND, record.subjects(), record, key)


def _findings(rows: RowsReport) -> TableFindings:
    return TableFindings(
        read_as=rows.read_as,
        columns={one.name: StoredColumn(**one.model_dump(exclude={"name"})) for one in rows.columns},
        **rows.model_dump(include={"total", "verified", "refuted", "invalid", "unknown"}),
        checked_by=tuple(name for name in rows.checked_by if name != "exact"),
        totals={one.name: StoredTotal(right=one.right, claimed=one.claimed) for one in rows.totals},
    )


def replay(opened: Opened, replayer: Replayer, rows: str | None) -> Replayed:
    """Raises BadEnvelope and InvalidInput."""
    record = opened.read(TableRecord)
    stored = record.table
    if rows is None:
        raise BadEnvelope(f"this certificate is of the table {stored.name[:100]!a}; pass it with --rows FILE")
    with ExitStack() as cleanup:
        try:
            source = TableFile(rows, cleanup)
        except Unreadable as fault:
            raise fault.about(rows) from None
        if other := tuple(differences(stored.digest, source.digest(), "table.digest")):
            return Replayed(Report(status=Status.REFUTED, file=rows), other)
        table = TableRun(name=rows, source=source, reading=Reading(**dict(stored.reading)))

        def rerun(entry: str, files: Files, checkers: Checkers, _: LookUp) -> tuple[Run, Report]:
            return table.verify(entry, files, checkers)

        replayed = replayer.replay_run(record.run, rerun)
    unlike = [*replayed.differences]
    if isinstance(replayed.report, BatchReport):
        unlike += differences(stored.findings, _findings(replayed.report.rows), "table")
    if sorted(map(repr, opened.subjects)) != sorted(map(repr, record.subjects())):
        unlike.append("subject: it does not name exactly the certificate's table and files, by their digests")
    return replace(replayed, differences=tuple(unlike))
