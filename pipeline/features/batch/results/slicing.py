"""Cuts a table's parts smaller where each row gives many lines of results, so that memory does not follow the lists.

This module is trusted. Invariant: the slices of a part have each of its rows once, and their spans add up to its own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from proofmint.pipeline.features.batch.sources.table import Block, LoadedPart, Part, notes_of

FIRST_SLICE_ROWS = 256
_SLICE_BYTES = 2**24


class PartSlicer:
    def __init__(self, width: int) -> None:
        """Take the number of the table's columns."""
        self._width, self._rows = width, FIRST_SLICE_ROWS

    def learn(self, rows: int, results: bytes | pa.Table) -> None:
        """Size later slices by the results that so many rows have given."""
        size = len(results) if isinstance(results, bytes) else results.nbytes
        if rows >= FIRST_SLICE_ROWS:
            self._rows = min(4 * self._rows, max(FIRST_SLICE_ROWS, _SLICE_BYTES * rows // max(size, 1)))

    def sliced(self, parts: Iterable[Part]) -> Iterator[Part]:
        """Yield the rows of the parts in their order. Raises Unreadable."""
        for part in parts:
            block, first = part.read(range(self._width)), 0
            while first < max(block.count, 1):
                end = min(first + self._rows, block.count)
                size = part.size * (end - first) // block.count if block.count else part.size
                yield LoadedPart(_slice(block, first, end), size)
                first = max(end, 1)


def _slice(block: Block, first: int, end: int) -> Block:
    """Return some rows, with the span up to the next row. The first slice has what the block says of all its rows."""
    rows = np.arange(first, end)
    start, stop = block.offset(first) if first else 0, block.offset(end) if end < block.count else block.span
    return replace(
        block,
        count=len(rows),
        cells={at: cells.only(rows) for at, cells in block.cells.items()},
        span=stop - start,
        offsets=None if block.offsets is None else block.offsets[rows] - start,
        broken=notes_of(block.broken, rows),
        tidied=Counter() if first else block.tidied,
        records=block.records if isinstance(block.records, bool) else block.records[rows],
        passed_over={} if first else block.passed_over,
        totals_marks={at - start: mark for at, mark in block.totals_marks.items() if start <= at < stop},
    )
