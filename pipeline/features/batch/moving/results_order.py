"""Puts the results of moved rows back in the order of their file."""

from collections.abc import Iterator

import pyarrow as pa

from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, pieces
from proofmint.pipeline.features.batch.results.form import ResultsForm
from proofmint.pipeline.features.batch.sources.table import Cells


class ResultsInOrder:
    def __init__(self, form: ResultsForm, spill: Spill) -> None:
        self._form, self._spool = form, Spool(spill)

    def write(self, lines: bytes | pa.Table) -> None:
        """Keep a part's lines, whose last column has the place of each in the file. Raises InvalidInput."""
        assert isinstance(lines, pa.Table)
        *texts, places = (column.chunk(0) for column in lines.columns)
        self._spool.add(RowBatch({PLACE: as_numpy(places)}, dict(enumerate(map(Cells, texts)))))

    def in_order(self) -> Iterator[bytes | pa.Table]:
        """Yield all lines, as their writer takes them."""
        return self._spool.spill.each(self._encoded, pieces(self._spool))

    def _encoded(self, piece: Spool) -> bytes | pa.Table:
        return self._form.encoded([cells.text for cells in piece.whole().cells.values()])
