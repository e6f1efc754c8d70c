"""Passes over the lines that results add for the items of a list, so that results read like their table.

This module is trusted. Invariants:
- A line is passed over only if it has no claimed value and no amount of the rule.
- Any other such line may repeat its row. It counts only by a flag, if the rule reads our columns, or if the rule
  gathers lines and it has a value that the line above does not.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.types import Quantity
from proofmint.claims.lower.integer_columns import Flags
from proofmint.claims.lower.shapes import is_nested
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.field_columns import record_fields
from proofmint.pipeline.features.batch.header_matching import ignored_columns
from proofmint.pipeline.features.batch.layout import domains_of, field_names
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.headers import with_loose_keys
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.sources.table import Block, Cells, Part, RowSet, SourceTable, add_rows
from proofmint.pipeline.records.output_kinds import ITEM_COLUMN, STATUS_COLUMNS

_REASON = "holds only a further item of the results above"
_IN_DOUBT = (
    "this is a further line of the results above, and may only repeat their cells; check the table that they were "
    f"made from, or pass --ignore {ITEM_COLUMN} to take each line for a row"
)


def value_columns(headers: Sequence[str], file: ClaimFile, reading: Reading) -> frozenset[int]:
    """Return the columns that may hold a claimed value, an amount, a list or a record. The others may name a row."""
    kinds = {name: domain.content.type for name, domain in domains_of(file).items()}
    names = [name for name, kind in kinds.items() if isinstance(kind, Quantity) or is_nested(kind)]
    names += [*file.rule.definitions, *(field_names(file, reading) if reading.group_by else ())]
    names += [name for pair in record_fields(file).items() for name in pair if name]
    keys = with_loose_keys({header_key(reading.columns.get(name, name)) for name in names}, headers)
    return frozenset(at for at, header in enumerate(headers) if header_key(header.rstrip(".*")) in keys)


def item_column(headers: Sequence[str], reading: Reading) -> int | None:
    """Return the column that numbers the items in results, unless there is none or it is ignored. Raises Unreadable."""
    ours = [*STATUS_COLUMNS, ITEM_COLUMN]
    last = headers.index(ITEM_COLUMN) if ITEM_COLUMN in headers else 0
    return last if headers[: last + 1][-len(ours) :] == ours and last not in ignored_columns(headers, reading) else None


def without_item_lines(table: SourceTable, file: ClaimFile, reading: Reading) -> SourceTable:
    """Return the table without such lines, if it has the columns of results with items. Raises Unreadable."""
    if (item := item_column(table.headers, reading)) is None:
        return table
    values = value_columns(table.headers, file, reading)
    return _WithoutItemLines(table, item, values, bool(reading.group_by))


class _WithoutItemLines:
    def __init__(self, table: SourceTable, item: int, values: frozenset[int], is_grouped: bool) -> None:
        self._table, self._item, self._values, self._is_grouped = table, item, values, is_grouped
        self.headers, self.inner_keys = table.headers, table.inner_keys
        self.first_row, self.size, self.how = table.first_row, table.size, table.how
        self.passed_rows, self.passed_sheets = table.passed_rows, table.passed_sheets

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        for part in self._table.parts(small_first=small_first):
            yield _PartOfResults(part, self._item, self._values, self._is_grouped)


@dataclass(frozen=True)
class _PartOfResults:
    part: Part
    item: int
    values: frozenset[int]
    is_grouped: bool

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""
        block = self.part.read(sorted({*columns, *self.values, self.item}))
        values = {at: block.cells[at] for at in self.values}
        empty = replace(block, cells=values).blank_rows() if values else np.zeros(0, np.intp)
        is_further = as_numpy(pc.match_substring_regex(block.cells[self.item].text, "^(?:[2-9]|[1-9][0-9]+)$"))
        rows, passed = empty[is_further[empty]], dict(block.passed_over)
        if max(self.values, default=0) < self.item:
            may_repeat = (
                is_further & _repeat_the_line_above(values.values(), block.count) if self.is_grouped else is_further
            )
            in_doubt = np.setdiff1d(np.flatnonzero(may_repeat), rows).tolist()
            block = replace(block, broken={**dict.fromkeys(in_doubt, _IN_DOUBT), **block.broken})
        add_rows(passed, {_REASON: RowSet.of(rows if block.offsets is None else block.offsets[rows])})
        records = block.records if isinstance(block.records, bool) else np.delete(block.records, rows)
        return replace(block.without(rows), passed_over=passed, records=records)


def _repeat_the_line_above(columns: Iterable[Cells], count: int) -> Flags:
    """Return which lines have only blanks and the cells of the line above. The first may, for all a block shows."""
    repeats = np.ones(count, bool)
    for texts in (cells.text for cells in columns if count > 1):
        repeats[1:] &= as_numpy(pc.equal(texts[1:], texts[:-1])) | (as_numpy(pc.binary_length(texts[1:])) == 0)
    return repeats
