"""Gathers the results as an Arrow table, in which a column has its own type wherever that loses nothing."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.types import Plain, Quantity, Type
from proofmint.pipeline.features.batch.arrays import as_texts, one_text
from proofmint.pipeline.features.batch.results.form import ResultsForm
from proofmint.pipeline.records.output_kinds import ITEM_COLUMN

_TYPES = {Plain.BOOL: pa.bool_(), Plain.DATE: pa.date32(), Plain.DATETIME: pa.timestamp("s")}


class ResultsInMemory:
    """Takes the place of a results file."""

    def __init__(self, form: ResultsForm, source: pa.Schema | None) -> None:
        """Take the types of the table's own columns as `source`, if it has any."""
        self._form, self._source = form, {one.name: one.type for one in source or ()}
        self._parts = [form.encoded([as_texts([]) for _ in form.headers])]

    def write(self, rows: bytes | pa.Table) -> None:
        """Add one part's rows."""
        self._parts.append(rows)

    def finish(self) -> pa.Table:
        """Return the table. An empty cell is null."""
        form, texts = self._form, pa.concat_tables(self._parts)
        kinds = {one.header: one.kind for one in form.columns}
        types = dict(zip(form.headers, map(self._source.get, form.table_headers), strict=False))
        types |= {ITEM_COLUMN: pa.int64()} if form.has_items else {}
        columns = []
        for name, column in zip(form.headers, texts.columns, strict=True):
            column = pc.if_else(pc.equal(column, one_text("")), pa.nulls(1, pa.string())[0], column)
            with suppress(pa.ArrowException, ValueError):  # What no such type holds, such as `1/3`, stays text.
                column = column.cast(types.get(name) or _type_of(kinds.get(name), column))
            columns.append(column)
        return pa.Table.from_arrays(columns, form.headers)


def _type_of(kind: Type | None, texts: pa.ChunkedArray) -> pa.DataType:
    """Return the Arrow type for a result's cells. Raises ValueError for more places than a decimal can have."""
    if not isinstance(kind, Quantity):
        return _TYPES.get(kind, pa.string()) if isinstance(kind, Plain) else pa.string()
    points = pc.find_substring(texts, ".")
    longest = pc.max(pc.filter(pc.subtract(pc.binary_length(texts), points), pc.match_substring(texts, "."))).as_py()
    if (places := max((longest or 1) - 1, kind.unit.places or 0)) + (pc.max(pc.binary_length(texts)).as_py() or 0) > 38:
        raise ValueError("too many digits")
    return pa.decimal128(38, places)
