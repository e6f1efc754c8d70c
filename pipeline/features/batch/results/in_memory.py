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

    def __init__(self, form: ResultsForm, frame: pa.Table | None) -> None:
        """Take the table that is checked as `frame`, if it is in memory."""
        self._form, self._frame = form, frame
        self._parts = [form.encoded([as_texts([]) for _ in form.headers])]

    def write(self, rows: bytes | pa.Table) -> None:
        """Add one part's rows."""
        self._parts.append(rows)

    def finish(self) -> pa.Table:
        """Return the table. An empty cell is null."""
        form, texts = self._form, pa.concat_tables(self._parts)
        kinds = {one.header: one.kind for one in form.columns}
        own = dict(zip(form.headers, self._frame.columns if self._frame is not None else (), strict=False))
        is_row_for_row = not form.has_items and all(len(column) == len(texts) for column in own.values())
        types = {name: column.type for name, column in own.items() if _reads_back(column.type)}
        types |= {ITEM_COLUMN: pa.int64()} if form.has_items else {}
        columns = []
        for name, column in zip(form.headers, texts.columns, strict=True):
            if is_row_for_row and name in own:
                columns.append(own[name])
                continue
            column = pc.if_else(pc.equal(column, one_text("")), pa.nulls(1, pa.string())[0], column)
            with suppress(pa.ArrowException, ValueError):  # What no such type holds, such as `1/3`, stays text.
                column = column.cast(types.get(name) or _type_of(kinds.get(name), column))
            columns.append(column)
        return pa.Table.from_arrays(columns, form.headers)


def _reads_back(kind: pa.DataType) -> bool:
    """Return whether the text of a cell of this type gives its value again, if it gives one at all."""
    return bool(pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_large_string(kind))


def _type_of(kind: Type | None, texts: pa.ChunkedArray) -> pa.DataType:
    """Return the Arrow type for a result's cells. Raises ValueError for more places than a decimal can have."""
    if not isinstance(kind, Quantity):
        return _TYPES.get(kind, pa.string()) if isinstance(kind, Plain) else pa.string()
    points = pc.find_substring(texts, ".")
    longest = pc.max(pc.filter(pc.subtract(pc.binary_length(texts), points), pc.match_substring(texts, "."))).as_py()
    if (places := max((longest or 1) - 1, kind.unit.places or 0)) + (pc.max(pc.binary_length(texts)).as_py() or 0) > 38:
        raise ValueError("too many digits")
    return pa.decimal128(38, places)
