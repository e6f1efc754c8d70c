"""Holds what all parts of one table share: how it is read, what is checked, and the provers."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.rule import Level
from proofmint.claims.lower.rows import EvaluatedRow
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.features.batch import single
from proofmint.pipeline.features.batch.across.provers import RowProvers
from proofmint.pipeline.features.batch.checks import Checks
from proofmint.pipeline.features.batch.evidence import Spellings
from proofmint.pipeline.features.batch.layout import Layout
from proofmint.pipeline.features.batch.lean_rows import LeanRows
from proofmint.pipeline.features.batch.planned import Planner
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.results.form import ResultsForm
from proofmint.pipeline.features.batch.totals_outline import RowPattern
from proofmint.pipeline.features.batch.watching import RowWatcher
from proofmint.pipeline.kernel.rows import JudgedRows
from proofmint.prover.rows import LeanRowChecker

_MOST_UNCONFIRMED = 16


@dataclass(frozen=True)
class TableSetup:
    """All that a worker needs beside the rule."""

    layout: Layout
    reading: Reading
    spellings: Spellings
    results: ResultsForm | None
    pattern: RowPattern | None  # It is None if no totals rows are looked for.
    first_row: int
    watcher: RowWatcher | None = None
    currency: int | None = None  # If rows have their own currencies, this column has them.


class TableCheckers:
    """Any thread may use it. The checkers stay their owner's to close."""

    def __init__(self, file: ClaimFile, setup: TableSetup, checkers: Checkers, threads: int) -> None:
        self.setup, self.checkers, seconds = setup, checkers, checkers.options.timeout
        self.checks = Checks(file, setup.layout, setup.reading, checkers.options.require)
        self.proving = threading.Lock()
        self.planner = Planner(self.checks.row_rule, checkers.z3, self.proving, seconds)
        self.lean_rows = LeanRowChecker(threads, seconds) if self.checks.row_rule.level is Level.LEAN else None
        self.lean = LeanRows(self.lean_rows, self.checks.row_rule, seconds) if self.lean_rows else None
        self.provers = RowProvers(checkers, self.checks.row_rule.level, self.proving, self.lean_rows)
        view, check = self.checks.view, self.checks.row_rule
        self.carrier = None
        if view.table.carries:
            from proofmint.pipeline.features.batch.across.carrying import Carrier

            self.carrier = Carrier(view, check, self.provers, setup.first_row)
        self.is_closed = False
        _ = checkers.z3.version  # A missing Z3 shows before any row is read.
        self._unconfirmed = 0  # This counts the latest rows, with none confirmed between them.

    def confirm(self, rows: Mapping[int, EvaluatedRow]) -> list[tuple[list[int], JudgedRows | str]]:
        """Do as `single.confirm`, but give up on a prover that hangs, which would cost each row its whole time."""
        with self.proving:
            if self._unconfirmed >= _MOST_UNCONFIRMED:
                raise CheckerUnavailable(
                    f"no prover confirmed any of {self._unconfirmed} rows on end, so the rest were not tried. "
                    "Raise --timeout, or run `verify doctor`."
                )
            found = list(single.confirm(self.checks.row_rule, self.checkers, rows))
            has_any = any(isinstance(judged, JudgedRows) for _, judged in found)
            self._unconfirmed = 0 if has_any else self._unconfirmed + len(rows)
            return found

    def close(self) -> None:
        """Stop the checks that are under way, and the processes that check columns."""
        self.is_closed = self.planner.prover.is_closed = True
        self.provers.stopped.set()
        if self.lean_rows:
            self.lean_rows.kernel.close()
