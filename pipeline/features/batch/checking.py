"""Checks one part of a table: reads its block, and sets its totals rows aside.

Invariant: a row is left out as a totals row only if the tally says so.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from proofmint.pipeline.features.batch.block_check import BlockCheck
from proofmint.pipeline.features.batch.reading import EarlierReading
from proofmint.pipeline.features.batch.sources.table import Block, Part, filled_rows
from proofmint.pipeline.features.batch.spelling import WrongGuess
from proofmint.pipeline.features.batch.stored_numbers import prepare_numbers
from proofmint.pipeline.features.batch.table_checkers import TableCheckers
from proofmint.pipeline.features.batch.tally import (
    Closing,
    Tally,
)
from proofmint.pipeline.features.batch.totals_outline import outline_of


@dataclass(frozen=True)
class PartWithTotals:
    """A part whose totals rows are known, by their places in its span."""

    part: Part
    offsets: frozenset[int]

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns, and with the totals rows. Raises Unreadable."""
        return self.part.read(columns)


@dataclass(frozen=True)
class PartAfter:
    """A part that goes on with the sequence of the part before it."""

    part: Part
    closing: Closing

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""
        return self.part.read(columns)


class PartChecker(TableCheckers):
    """Any thread may check a part."""

    def check(self, part: Part) -> Tally:
        """Return what the part's rows came to. Raise Unreadable and CheckerUnavailable.

        Unless the part names its totals rows, the probable ones are left out. The tally says which, and the caller must
        check the part again if the whole table shows them to be others.
        """
        try:
            return self._check(part)
        except WrongGuess:
            return Tally(is_guess_wrong=True)

    def _check(self, part: Part) -> Tally:
        """Do as `check`, but raise WrongGuess."""
        layout, pattern = self.setup.layout, self.setup.pattern
        block = self._read(part, pattern.watched if pattern else ())
        if pattern is None:
            return BlockCheck(self, block, part.closing if isinstance(part, PartAfter) else None).tally
        named = block.rows_at(part.offsets) if isinstance(part, PartWithTotals) else None
        if not ((suspects := pattern.suspects(block)) or named):
            check = BlockCheck(self, block)
            amounts = {at: check.columns[name] for name, at in layout.columns.items() if at in pattern.amounts}
            if any(column.domain.may_be_left_out for column in amounts.values()):
                amounts = pattern.read(block, layout.headers, self.setup.spellings)
            check.tally.outline = outline_of(block, amounts, {})
            return check.tally
        if not pattern.columns <= block.cells.keys():
            block = self._read(part, pattern.columns)
        amounts = pattern.read(block, layout.headers, self.setup.spellings)
        skimmed = pattern.too_small(block, suspects, amounts) if named is None else set()
        signs = pattern.signs(block, suspects.keys() - skimmed, named or (), self.checks.row_rule.codes)
        outline = outline_of(block, amounts, signs)
        if named is None:
            named = [row for row, one in signs.items() if one.is_probably_totals]
        tally = BlockCheck(self, block.without(np.array(named, np.intp))).tally
        tally.outline, tally.totals_offsets = outline, frozenset(map(block.offset, named))
        tally.last_skimmed = block.offset(max(skimmed)) if skimmed else None
        return tally

    def _read(self, part: Part, more: Iterable[int]) -> Block:
        """Return the part's rows, with the columns that are checked or written and `more`. Raise Unreadable."""
        layout = self.setup.layout
        wanted, width = sorted({*layout.columns.values(), *layout.watched, *more}), len(layout.headers)
        is_earlier = isinstance(self.setup.reading, EarlierReading)
        columns = range(width) if self.setup.results or not wanted else wanted
        block = filled_rows(part, columns, width, () if is_earlier else layout.headers)
        domains = {at: self.checks.domains[name] for name, at in layout.columns.items()}
        return prepare_numbers(block, domains, is_earlier=is_earlier)
