"""Builds the results of one block: its lines as they came, each with its row's status, reason and values.

Invariants:
- Each line gets the status and the values of its own row, and a row has a line for each item of its longest list.
- A difference stands once, and a line that is added for an item repeats no checked amount, so columns add up.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.core.rule import Named
from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Quantity
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.claims.lower.loops.nested import ValueColumn, column_of
from proofmint.claims.lower.rows import EvaluatedRow
from proofmint.pipeline.features.batch.arrays import as_arrow, as_texts, one_text
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.results.csv_text import digit_codes
from proofmint.pipeline.features.batch.results.form import ResultColumn, ResultsForm
from proofmint.pipeline.features.batch.results.values import CellValues, ReadLeaf, cell_values
from proofmint.pipeline.features.batch.sources.table import Block, Cells
from proofmint.pipeline.features.batch.tally import RowFinding
from proofmint.pipeline.kernel.status import Status

_PlacedTexts = tuple[Rows, Rows | int, pa.Array]  # These are rows, the place of a line among theirs, and texts.
_LIKE_A_DATE = r"^([0-9]{1,2}/[0-9]{1,4}|[0-9]{4}/[0-9]{1,2})$"


@dataclass(frozen=True)
class ResultLines:
    columns: list[pa.Array]
    sources: Rows  # Each belongs to this row of the block, or to this one of its lines if it has groups.

    def with_places(self, block: Block) -> pa.Table:
        """Return the lines of a block that was moved, and last the place of each in the file."""
        places = block.offsets if block.lines is None else block.lines.places
        assert places is not None
        columns = [*self.columns, as_arrow(places[self.sources])]
        return pa.Table.from_arrays(columns, list(map(str, range(len(columns)))))


class ResultRows:
    def __init__(self, block: Block, form: ResultsForm, read_leaf: ReadLeaf) -> None:
        self._block, self._form, self._read_leaf = block, form, read_leaf
        self._columns = {(str(one.role), one.name, one.path): one for one in form.columns}
        self._shown = {one.name for one in form.columns}
        self._pieces: dict[ResultColumn, list[_PlacedTexts]] = defaultdict(list)
        self._reasons: list[_PlacedTexts] = []
        self._items = np.zeros(block.count, np.intp)  # This is the length of each row's longest list.
        self.warnings = set[str]()

    def put_computed(self, rows: Rows, computed: ComputedRows) -> None:
        """Set the values of rows that plans have computed."""
        for name, named in computed.check.results.items():
            self._put(named, rows, computed.right[name], computed.cells.get(name), self._read_leaf)

    def put_evaluated(self, row: int, evaluated: EvaluatedRow) -> None:
        """Set the values of a row that the exact evaluator has worked out."""
        texts = Texts({})
        for name, named in evaluated.check.results.items():
            right, claimed = (
                None if value is None else column_of([value], named.type, texts.number)
                for value in (evaluated.right[name], evaluated.claimed.get(name))
            )
            self._put(named, np.array([row]), right, claimed, texts.value)

    def put_reasons(self, rows: Rows, reasons: Iterable[str]) -> None:
        """Set the reasons for these rows."""
        self._reasons.append((rows, 0, as_texts(reasons)))

    def _put(
        self, named: Named, rows: Rows, right: ValueColumn | None, claimed: ValueColumn | None, read_leaf: ReadLeaf
    ) -> None:
        if named.name not in self._shown:
            return
        ours, theirs = (
            {} if column is None else dict(cell_values(CellValues(named.type, column, rows)))
            for column in (right, claimed)
        )
        compared = [path for path, one in theirs.items() if path in ours and isinstance(one.kind, Quantity)]
        differences = {path: theirs[path].less(ours[path]) for path in compared}
        for role, by_path in (("right", ours), ("claimed", theirs), ("difference", differences)):
            for path, cells in by_path.items():
                if (column := self._columns.get((role, named.name, path))) is None:
                    continue
                if cells.items is not None:
                    np.maximum.at(self._items, cells.rows, cells.items + 1)
                items = 0 if cells.items is None else cells.items
                self._pieces[column].append((cells.rows, items, cells.texts(read_leaf)))

    def lines(
        self, statuses: Sequence[Status], codes: NDArray[np.int8], findings: Mapping[int, list[RowFinding]]
    ) -> ResultLines:
        """Return the block's lines of results. Each row's code is the place of its status in `statuses`."""
        reasons = ("; ".join(finding.reason for finding in found) for found in findings.values())
        self.put_reasons(np.array(list(findings), np.intp), reasons)
        block, form = self._block, self._form
        starts = np.arange(block.count + 1) if block.lines is None else block.lines.starts
        own = np.diff(starts)  # Each row has so many lines in the table.
        counts = np.maximum(own, self._items)
        firsts, rows = np.cumsum(counts) - counts, np.repeat(np.arange(block.count), counts)
        places = np.arange(len(rows)) - firsts[rows]
        is_own = places < own[rows]
        sources = starts[rows] + np.minimum(places, own[rows] - 1)

        def gathered(pieces: Sequence[_PlacedTexts], is_repeated: bool) -> pa.Array:
            taken, texts, start = np.zeros(len(rows), np.int64), [as_texts([""])], 1
            for some, place, some_texts in pieces:
                taken[firsts[some] + place] = np.arange(start, start + len(some))
                texts.append(some_texts)
                start += len(some)
            if is_repeated and block.lines is not None:
                taken = np.where(is_own, taken[firsts[rows]], 0)
            return pa.concat_arrays(texts).take(as_arrow(taken))

        cells = block.cells if block.lines is None else block.lines.cells
        columns = [self._as_it_came(at, cells[at]) for at in range(len(form.table_headers))]
        if not is_own.all():
            columns = [texts.take(as_arrow(sources)) for texts in columns]
            columns = [_only(texts, is_own) if at in form.once else texts for at, texts in enumerate(columns)]
        columns += [as_texts(statuses).take(as_arrow(codes[rows])), gathered(self._reasons, True)]
        if form.has_items:
            columns.append(_only(as_arrow(places + 1).cast(pa.string()), places < self._items[rows]))
        for one in form.columns:
            texts = gathered(self._pieces[one], one.role == "right" and one.is_repeated and not one.is_item)
            columns.append(self._for_a_spreadsheet(texts) if isinstance(one.kind, Quantity) else texts)
        return ResultLines(columns, sources)

    def _as_it_came(self, column: int, cells: Cells) -> pa.Array:
        """Return a column of the table. What its file holds as a number gets the decimal mark of the results."""
        if self._form.format == "csv" and digit_codes(cells.text).any():
            self.warnings.add(
                f"Excel drops leading zeros and long digits, as in {quoted(self._form.table_headers[column])}, "
                "when it opens a CSV file; results that end in .xlsx keep them"
            )
        if not self._form.has_decimal_comma or cells.typed is False:
            return cells.text
        with_commas = pc.replace_substring(cells.text, ".", ",")
        return with_commas if cells.typed is True else pc.if_else(as_arrow(cells.typed), with_commas, cells.text)

    def _for_a_spreadsheet(self, amounts: pa.Array) -> pa.Array:
        """Return amounts with the decimal mark of the results, and a space where `1/3` would become a date."""
        if self._form.format == "csv" and b"/" in amounts.buffers()[2].to_pybytes():
            amounts = pc.replace_substring_regex(amounts, _LIKE_A_DATE, r" \1")
        return pc.replace_substring(amounts, ".", ",") if self._form.has_decimal_comma else amounts


def _only(texts: pa.Array, is_kept: Flags) -> pa.Array:
    """Return the texts, with the others made empty."""
    return pc.if_else(as_arrow(is_kept), texts, one_text(""))
