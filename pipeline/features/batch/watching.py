"""Lets other work, such as the comparison of two versions, see the right values of a table's rows as they come."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from proofmint.pipeline.features.batch.across.provers import RowProvers
from proofmint.pipeline.features.batch.columns import Column
from proofmint.pipeline.features.batch.layout import Layout
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.results.form import ResultsForm
from proofmint.pipeline.features.batch.sources.table import Block, SourceTable
from proofmint.pipeline.features.batch.tally import KeptRows
from proofmint.pipeline.kernel.rules import Verdict


class RowWatcher(Protocol):
    """It works in this process only. Each method may raise Unreadable and CheckerUnavailable."""

    def results_in(self, form: ResultsForm) -> ResultsForm:
        """Return the form of the results with its own columns."""

    def columns_in(self, table: SourceTable, layout: Layout, reading: Reading) -> tuple[int, ...]:
        """Return the columns that each block must have for it."""

    def start(self, provers: RowProvers) -> None:
        """Forget all rows so far, as the table is about to be read."""

    def of_block(self, block: Block, inputs: Mapping[str, Column], kept: Sequence[KeptRows]) -> Any:
        """Return what it makes of a block, given every result of the rows that have them. Any thread may call it."""

    def add(self, made: Any, first_row: int) -> None:
        """Take in what `of_block` made of a block that counts, and whose span begins at this row."""

    def finish(self, on_rows: Verdict | None) -> None:
        """Do the provers' last work, given the verdict on the rows that are verified."""
