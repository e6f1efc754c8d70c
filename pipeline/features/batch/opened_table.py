"""Opens the table that is checked, and any that its rule joins, and works out which column holds what.

This module is trusted. Invariant: a table is moved if it is grouped, or if its rule has a key, a sequence or a join.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.pipeline.features.batch.evidence import Spellings, SpellingsOf
from proofmint.pipeline.features.batch.field_columns import WithRecordColumns, record_fields
from proofmint.pipeline.features.batch.flag_headers import with_real_headers
from proofmint.pipeline.features.batch.invoices.opening import RowSource
from proofmint.pipeline.features.batch.invoices.table import InvoiceTable
from proofmint.pipeline.features.batch.layout import Layout, cell_domains, domains_of, field_names, lay_out
from proofmint.pipeline.features.batch.legacy_text import check_against_garbled_rule, other_readings
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading
from proofmint.pipeline.features.batch.results.item_lines import without_item_lines
from proofmint.pipeline.features.batch.sources.inner_keys import with_inner_columns
from proofmint.pipeline.features.batch.sources.opening import TableFile
from proofmint.pipeline.features.batch.sources.table import SourceTable

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
    from proofmint.pipeline.features.batch.moving.table import MovedTable


@dataclass(frozen=True)
class OpenedTable:
    file: ClaimFile
    table: SourceTable
    reading: Reading  # These are the flags for reading its rows.
    layout: Layout
    moved: "MovedTable | None" = None  # This is the table again, if it is moved.

    def spellings(self, spellings_of: SpellingsOf) -> Spellings:
        """Return how each column is spelt, by a guess or for good. Raises Unreadable and InvalidInput."""
        if self.moved:
            return self.moved.spellings(self.layout, spellings_of)
        return spellings_of(self.table, cell_domains(self.file, self.layout), self.reading)


def open_for_rule(
    file: ClaimFile, name: str, source: "RowSource | InvoiceTable", reading: Reading, others: Mapping[str, "OtherFile"]
) -> OpenedTable:
    """Open the table in `source`, which messages call `name`. Raises Unreadable and InvalidInput."""
    rule = file.table
    if others or reading.group_columns or rule.key or rule.sequence or rule.joins:
        return _open_to_move(file, name, source, reading, others)
    lines = _lines(file, source, reading)
    return OpenedTable(file, lines, lines.reading, lay_out(file, lines, lines.reading, lines.gathered, lines.left_out))


def _open_to_move(
    file: ClaimFile, name: str, source: "RowSource | InvoiceTable", reading: Reading, others: Mapping[str, "OtherFile"]
) -> OpenedTable:
    """Do as `open_for_rule`, for a table that is moved. No other run spends time on importing what moves rows."""
    from proofmint.pipeline.features.batch.moving.layout import MovedLayout, named_columns, without_joined
    from proofmint.pipeline.features.batch.moving.other_tables import OtherTable, require_each_table, split_columns
    from proofmint.pipeline.features.batch.moving.table import MovedTable

    rule = file.table
    require_each_table(rule, others)
    reading, of_joins = split_columns(rule, reading)
    plain = [column.name for column in named_columns(rule) if column.input is None]
    lines = _lines(without_joined(file), source, reading, plain)
    joins = zip(rule.joins, of_joins, strict=True)
    moved = MovedLayout(lines, file, {one.input.name: OtherTable(one, others[one.table], said) for one, said in joins})
    table = MovedTable(name, moved, file)
    layout = lay_out(file, table, moved.reading, lines.gathered, moved.left_out, moved.key_columns)
    return OpenedTable(file, table, moved.reading, layout, table)


def _lines(
    file: ClaimFile, source: "RowSource | InvoiceTable", reading: Reading, plain: Sequence[str] = ()
) -> WithRecordColumns:
    """Return the rows as the file has them, with a column for each record and inner key. Raises Unreadable.

    `plain` names the keys that are no inputs.
    """
    names = [
        *domains_of(file),
        *plain,
        *reading.group_columns,
        *(field_names(file, reading) if reading.group_by else ()),
    ]
    names += [name for pair in record_fields(file).items() for name in pair if name]
    keys = {header_key(reading.columns.get(name, name)) for name in names}
    table: SourceTable = source if isinstance(source, InvoiceTable) else cast(TableFile, source).table(keys, reading)
    if not isinstance(reading, EarlierReading) and (others := other_readings(tuple(names))):
        for header in table.headers:
            check_against_garbled_rule(header_key(header), others)
    own = len(table.headers)
    table = with_inner_columns(table, [*reading.columns.values(), *reading.ignore, *reading.group_columns, *plain])
    reading = with_real_headers(table, reading, domains_of(file))
    table = without_item_lines(table, file, reading)
    # A key inside a record gets a column, which is no second source of that field.
    inner = [header for header in table.headers[own:] if header in plain and header not in reading.columns.values()]
    return WithRecordColumns(table, file, replace(reading, ignore=(*reading.ignore, *inner)))
