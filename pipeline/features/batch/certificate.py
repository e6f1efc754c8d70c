"""One certificate for a table: its digest, how it was read, and what was found. A replay reads the table again."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any, Literal, cast

from pydantic import Field

from proofmint.claims.check.claim_file import LookUp
from proofmint.claims.check.loader import Files
from proofmint.claims.core.source import listing, quoted, suggestion
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.batch.invoices.files import InvoiceFiles
from proofmint.pipeline.features.batch.invoices.opening import RowSource, name_of, open_rows
from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
from proofmint.pipeline.features.batch.reading import (
    DateOrder,
    DecimalMark,
    EarlierReading,
    PlainReading,
    Reading,
    Unreadable,
)
from proofmint.pipeline.features.batch.report import BatchReport, JoinedTable
from proofmint.pipeline.features.batch.run import TableRun
from proofmint.pipeline.features.batch.sources.frames import FRAME_FORMAT, FrameTable
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates.comparison import differences
from proofmint.pipeline.records.certificates.record import RunRecord, record_of
from proofmint.pipeline.records.certificates.replayer import Replayed, Replayer
from proofmint.pipeline.records.certificates.sources import Sources
from proofmint.pipeline.records.certificates.statement import Envelope, OpenedStatement, Stored, Subject, issue
from proofmint.pipeline.support.paths import NamedFrame
from proofmint.pipeline.support.signing import BadEnvelope, PrivateKey

KIND = "table"
_LISTED_FILES = 5000


class StoredReading(Stored):
    """The flags, as they were given."""

    columns: dict[str, str]
    values: dict[str, str]
    ignore: tuple[str, ...] = ()
    group_by: str | tuple[str, ...] | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    totals_rows: str | None = None
    units: dict[str, str] = Field(default={}, exclude_if=lambda said: not said)
    date_formats: dict[str, str] = Field(default={}, exclude_if=lambda said: not said)
    time_zone: str | None = Field(default=None, exclude_if=lambda said: not said)


class StoredColumn(Stored):
    header: str
    role: Literal["input", "claimed"]
    decimal: str | None = None
    dates: str | None = None
    read_as: str | None = Field(default=None, exclude_if=lambda said: not said)


class StoredTotal(Stored):
    right: str
    claimed: str | None = None


class JoinFindings(Stored):
    """How a joined table was read for one input."""

    read_as: dict[str, str]
    columns: dict[str, StoredColumn]
    total: int
    unmatched: int
    unchecked_columns: int
    rows_passed_over: int
    sheets_passed_over: int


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
    # The first format has none of these.
    unchecked_columns: int = 0
    rows_passed_over: int = 0
    sheets_passed_over: int = 0
    only_computed: bool = False
    by_default: dict[str, int] = Field(default={}, exclude_if=lambda rows: not rows)
    tolerated: dict[str, int] = Field(default={}, exclude_if=lambda rows: not rows)
    joins: dict[str, JoinFindings] = Field(default={}, exclude_if=lambda joins: not joins)


class StoredJoinedTable(Stored):
    name: str  # This is the file's.
    digest: str
    reading: StoredReading
    is_frame: bool = False


class StoredTable(Stored):
    # The first was made by readers that assumed what a file left in doubt, and the second without exports' notation.
    format: Literal[1, 2, 3] = 1
    name: str
    digest: str
    # The digest covers every e-invoice. Unless there are very many, they are listed too, so that a replay can name one.
    files: dict[str, str] = Field(default={}, exclude_if=lambda files: not files)
    reading: StoredReading
    findings: TableFindings
    joined: dict[str, StoredJoinedTable] = Field(default={}, exclude_if=lambda tables: not tables)


class TableRecord(Stored):
    run: RunRecord
    table: StoredTable

    def subjects(self) -> list[Subject]:
        joined = [Subject.of(one.name, one.digest) for one in self.table.joined.values()]
        return [Subject.of(self.table.name, self.table.digest), *joined, *self.run.subjects()]


def certify(
    table: TableRun, digest: str, run: Run, report: BatchReport, sources: Sources, key: PrivateKey | None
) -> Envelope:
    """Return the certificate of a table run. It holds no row, so it can be shown to those who may not see the table."""
    stored = StoredTable(
        format=3,
        name=_bare_name(table.name),
        digest=digest,
        files=_listed(table.source),
        reading=StoredReading.model_validate(asdict(table.reading)),
        findings=_findings(report),
        joined={name: _joined(other) for name, other in table.others.items()},
    )
    record = TableRecord(run=record_of(run, report, sources), table=stored)
    return issue(KIND, record.subjects(), record, key)


def _bare_name(path: str) -> str:
    return PurePath(path).name.encode(errors="replace").decode()


def _joined(other: OtherFile) -> StoredJoinedTable:
    """Return what binds a joined table. Raises InvalidInput if the file is no longer the one that was read."""
    digest = other.source.digest()
    other.check_unchanged()
    reading, is_frame = StoredReading.model_validate(asdict(other.reading)), isinstance(other.source, FrameTable)
    return StoredJoinedTable(name=_bare_name(other.name), digest=digest, reading=reading, is_frame=is_frame)


def _reopened(stored: StoredJoinedTable, name: str, cleanup: ExitStack) -> OtherFile:
    """Open a joined table as it was read, or the file that its frame was saved in. Raises InvalidInput."""
    reading = Reading(**dict(stored.reading))
    if not stored.is_frame or isinstance(name, NamedFrame):
        return OtherFile.opened(name, reading, cleanup)
    try:
        return OtherFile(name, FrameTable.saved_in(name), reading)
    except Unreadable as fault:
        raise fault.about(name) from None


def _listed(source: RowSource) -> dict[str, str]:
    """Return the SHA-256 of each e-invoice by its name, if there are several and not too many."""
    if not (isinstance(source, InvoiceFiles) and 1 < source.count <= _LISTED_FILES):
        return {}
    return {name.decode(errors="backslashreplace"): digest for name, digest in source.digests()}


def _other_files(recorded: dict[str, str], found: dict[str, str]) -> Iterator[str]:
    """Yield the e-invoices that are not as the certificate lists them."""
    for what, names in (
        ("changed", [name for name in recorded if found.get(name, recorded[name]) != recorded[name]]),
        ("missing", [name for name in recorded if name not in found]),
        ("added", [name for name in found if name not in recorded]),
    ):
        if names and recorded and found:
            yield f"table.files: {what}: {listing(names)}"


def _findings(report: BatchReport) -> TableFindings:
    rows = report.rows
    return TableFindings(
        read_as=rows.read_as,
        columns={one.name: StoredColumn(**one.model_dump(exclude={"name"})) for one in rows.columns},
        total=rows.total,
        verified=rows.verified,
        refuted=rows.refuted,
        invalid=rows.invalid,
        unknown=rows.unknown,
        checked_by=tuple(name for name in rows.checked_by if name != "exact"),
        totals={
            f"{one.name} in {one.unit}" if rows.currencies else one.name: StoredTotal(
                right=one.right, claimed=one.claimed
            )
            for one in rows.totals
        },
        unchecked_columns=len(rows.unchecked_columns),
        rows_passed_over=sum(one.count or 0 for one in rows.passed_over if not one.files),
        sheets_passed_over=sum(one.sheet is not None for one in rows.passed_over),
        only_computed=rows.only_computed,
        by_default=rows.by_default,
        tolerated=report.tolerated or {},
        joins={one.input: _join_findings(one) for one in rows.tables},
    )


def _join_findings(table: JoinedTable) -> JoinFindings:
    return JoinFindings(
        read_as=table.read_as,
        columns={one.name: StoredColumn(**one.model_dump(exclude={"name"})) for one in table.columns},
        total=table.total,
        unmatched=table.unmatched,
        unchecked_columns=len(table.unchecked_columns),
        rows_passed_over=sum(one.count or 0 for one in table.passed_over),
        sheets_passed_over=sum(one.sheet is not None for one in table.passed_over),
    )


def _require_each_table(stored: StoredTable, given: Collection[str]) -> None:
    """Raise BadEnvelope unless just the tables are given that the certificate joins."""
    for name in (name for name in given if name not in stored.joined):
        raise BadEnvelope(f"this certificate joins no table {quoted(name)}{suggestion(name, stored.joined)}")
    if lacking := {name: one for name, one in stored.joined.items() if name not in given}:
        files = ", ".join(ascii(one.name[:100]) for one in lacking.values())
        flags = " ".join(f"--table {ascii(name[:100])[1:-1]}=FILE" for name in lacking)
        raise BadEnvelope(f"this certificate is also of {files}; pass {flags}")


def replay(opened: OpenedStatement, replayer: Replayer, paths: tuple[str, ...], tables: Mapping[str, str]) -> Replayed:
    """Check the table or the e-invoices at `paths` again, and return what differs from its certificate.

    `tables` are the paths of the joined tables. Raise BadEnvelope and InvalidInput.
    """
    record = opened.read(TableRecord)
    stored = record.table
    if not paths:
        raise BadEnvelope(f"this certificate is of the table {stored.name[:100]!a}; pass it with --rows FILE")
    _require_each_table(stored, tables)
    rows, is_of_a_frame = name_of(paths), stored.findings.read_as.get("format") == FRAME_FORMAT
    if (is_frame := isinstance(paths[0], NamedFrame)) and not is_of_a_frame:
        raise BadEnvelope(f"this certificate is of the file {stored.name[:100]!a}; pass that file, and not a frame")
    with ExitStack() as cleanup:
        try:
            source = FrameTable.saved_in(rows) if is_of_a_frame and not is_frame else open_rows(paths, cleanup)
        except Unreadable as fault:
            raise fault.about(rows) from None
        other = tuple(differences(stored.digest, source.digest(), "table.digest"))
        others = {}
        for name, one in stored.joined.items():
            others[name] = _reopened(one, tables[name], cleanup)
            other += tuple(differences(one.digest, others[name].source.digest(), f"table.joined.{name}.digest"))
        if other := (*_other_files(stored.files, _listed(source)), *other):
            return Replayed(Report(status=Status.REFUTED, file=rows), other)
        table = TableRun(
            name=rows, source=source, reading=Reading(**dict(stored.reading)), others=others, is_replay=True
        )
        replayed = _replay_rows(record, replayer, table)
        if replayed.differences and stored.format < 3:
            note = _note_on_earlier_reading(replayed)
            then = _earlier_reading(stored) if stored.format == 1 else PlainReading(**vars(table.reading))
            replayed = _replay_rows(record, replayer, replace(table, reading=then))
            replayed = replace(replayed, notes=(*replayed.notes, note))
    if sorted(map(repr, opened.subjects)) == sorted(map(repr, record.subjects())):
        return replayed
    unlike = "subject: it does not name exactly the certificate's table and files, by their digests"
    return replace(replayed, differences=(*replayed.differences, unlike))


def _replay_rows(record: TableRecord, replayer: Replayer, table: TableRun) -> Replayed:
    def rerun(entry: str, files: Files, checkers: Checkers, _: LookUp) -> tuple[Run, Report]:
        return table.verify(entry, files, checkers)

    replayed, recorded = replayer.replay_run(record.run, rerun), record.table.findings
    if not isinstance(replayed.report, BatchReport):
        return replayed
    found = _findings(replayed.report)
    if record.table.format == 1:
        found = _in_first_format(found, recorded)
    return replace(replayed, differences=(*replayed.differences, *differences(recorded, found, "table")))


def _in_first_format(found: TableFindings, recorded: TableFindings) -> TableFindings:
    """Return the findings as far as the first format has them.

    It took a column's spelling from the first rows, or from other columns. So a spelling is compared only where both
    name one; the counts and totals show whether the cells were read alike.
    """
    columns = dict(found.columns)
    for name in found.columns.keys() & recorded.columns.keys():
        ours, theirs = found.columns[name], recorded.columns[name]
        unsaid = [key for key in ("decimal", "dates") if None in (getattr(ours, key), getattr(theirs, key))]
        columns[name] = ours.model_copy(update={key: getattr(theirs, key) for key in unsaid})
    required = {key: value for key, value in found if TableFindings.model_fields[key].is_required()}
    return TableFindings.model_validate(required | {"columns": columns})


def _earlier_reading(stored: StoredTable) -> EarlierReading:
    """Return the flags of a certificate in the first format, with the choices that it records as if they were flags."""
    how, ways = stored.findings.read_as, {way.value: way for way in (*DecimalMark, *DateOrder)}
    settled = {
        column.header: tuple(
            cast(DecimalMark | DateOrder, ways[way]) for way in (column.decimal, column.dates) if way in ways
        )
        for column in stored.findings.columns.values()
    }
    chosen: dict[str, Any] = {key: how[key] for key in ("sheet", "delimiter") if key in how}
    chosen["totals_rows"] = "none"
    if re.fullmatch("[1-9][0-9]{0,6}", how.get("header_row", "")):
        chosen["header_row"] = int(how["header_row"])
    return EarlierReading(**dict(stored.reading) | chosen, settled=settled)


def _note_on_earlier_reading(today: Replayed) -> str:
    report = today.report
    found = report.errors[0].message if report.errors else today.differences[0]
    if isinstance(report, BatchReport) and not report.errors:
        invalid = (f"row {one.row}: {one.reason}" for one in report.rows.problems if one.status is Status.INVALID)
        found = next(invalid, found)
    return (
        "an earlier release made this certificate, and the reading of tables has since been corrected. "
        f"A new check of this table is {report.status.value}: {found}"
    )
