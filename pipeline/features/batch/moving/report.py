"""Adds to the report on the rows what their keys and the joined tables showed."""

from proofmint.pipeline.features.batch.header_matching import ignored_columns
from proofmint.pipeline.features.batch.moving.table import JoinedRows, MovedTable
from proofmint.pipeline.features.batch.report import JoinedTable, RowsReport
from proofmint.pipeline.features.batch.summary import checked_column, passed_over, unchecked_column


def with_moves(rows: RowsReport, table: MovedTable) -> RowsReport:
    """Return the report with each joined table in place of the input that it gives, and with the faults of keys."""
    joined = {one.other.join.input.name for one in table.joined}
    more = {
        "columns": tuple(one for one in rows.columns if one.name not in joined),
        "tables": tuple(map(_joined_table, table.joined)),
        "key_faults": tuple(fault for finding in table.findings for fault in finding.faults),
    }
    return rows.model_copy(update=more)


def _joined_table(joined: JoinedRows) -> JoinedTable:
    other, scanned, headers = joined.other, joined.joiner.scanned, joined.other.table.headers
    ignored = ignored_columns(headers, other.reading)
    return JoinedTable(
        name=other.join.table,
        input=other.join.input.name,
        file=other.file.name,
        total=scanned.count,
        unmatched=joined.joiner.unmatched,
        read_as=other.table.how,
        columns=tuple(
            checked_column(name, headers[at], "input", joined.source.spellings.get(at, {}).values())
            for name, at in sorted(other.found.items(), key=lambda one: one[1])
        ),
        unchecked_columns=tuple(
            unchecked_column(at, header, ignored) for at, header in enumerate(headers) if at not in other.found.values()
        ),
        passed_over=passed_over(scanned.passed_rows, other.table.passed_sheets),
    )
