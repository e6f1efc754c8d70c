"""Evaluates a row's terms on many rows by plans, and states the results for Lean's kernel to check.

Invariants:
- Every result is read from the evaluation by the row program's own term.
- Only sound rows are kept, and a row that the evaluation left is not sound.
- `plans` holds every plan that took part in any result.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from proofmint.claims.core.terms import Term
from proofmint.claims.lower.integer_columns import Amounts, Flags, Rows
from proofmint.claims.lower.loops.bodies import PlanChooser
from proofmint.claims.lower.loops.frames import Evaluation
from proofmint.claims.lower.loops.nested import ValueColumn
from proofmint.claims.lower.rows import RowProgram
from proofmint.claims.lower.stated_rows import ColumnStatement, RowStater
from proofmint.claims.lower.stretches import StretchStatement

_STATEMENTS = ("in_columns", "in_stretches")


class ComputedRows:
    """What plans compute for the sound rows among some. It counts only with a theorem of each of those plans."""

    def __init__(self, row: RowProgram, cells: Mapping[str, ValueColumn], count: int, choose: PlanChooser) -> None:
        """Evaluate `count` rows, given a column for each of the program's cells. Raise as `Evaluation` does."""
        evaluation = Evaluation(row.program, {var: cells[name] for name, var in row.cells.items()}, count, choose)

        def flags(term: Term) -> Flags:
            column = evaluation.columns[term]
            assert isinstance(column, Amounts)
            return column.flags

        self.check, self.count, self.plans = row.check, count, tuple(evaluation.plans)
        self.cells = {name: cells[name] for name in row.cells}
        self.right = {name: evaluation.columns[term] for name, term in row.results.items()}
        self.agrees, self.is_exact, self.holds = (
            {name: flags(term) for name, term in terms.items()} for terms in (row.agrees, row.is_exact, row.holds)
        )
        self.is_wide = evaluation.is_wide
        self.is_left = evaluation.is_left
        self.is_sound = flags(row.sound) & ~self.is_left  # These two alone have a lane for each row that was given.
        self._stater, self._fixed = RowStater(row.check), frozenset[str]()
        if not self.is_sound.all():
            self._keep(np.flatnonzero(self.is_sound))

    def alike(self, chosen: Rows, stater: RowStater, fixed: Iterable[str] = ()) -> "ComputedRows":
        """Return the chosen rows, whose statement is to have constants in place of the `fixed` variables."""
        rows = copy(self)
        for name in _STATEMENTS:
            vars(rows).pop(name, None)
        rows._stater, rows._fixed = stater, self._fixed.union(fixed)
        if len(chosen) < self.count:
            rows._keep(chosen)
        return rows

    def _keep(self, chosen: Rows) -> None:
        self.count, self.is_wide = len(chosen), self.is_wide[chosen]
        self.cells, self.right = (
            {name: column.only(chosen) for name, column in columns.items()} for columns in (self.cells, self.right)
        )
        self.agrees, self.is_exact, self.holds = (
            {name: flags[chosen] for name, flags in named.items()} for named in (self.agrees, self.is_exact, self.holds)
        )

    @cached_property
    def in_columns(self) -> ColumnStatement:
        """Return the statement that these results are the rule's. Raise as `RowStater.state` does."""
        assert self._stater.check is self.check
        return self._stater.state(self.cells, self.right, self.agrees, self.holds, self.count, self._fixed)

    @cached_property
    def in_stretches(self) -> StretchStatement:
        """Return the same statement for rows of any lengths. Raise as `RowStater.state_stretches` does."""
        assert self._stater.check is self.check
        return self._stater.state_stretches(self.cells, self.right, self.agrees, self.holds, self.count)

    def are_stated_by(self, statement: object) -> bool:
        """Return whether that is a statement that these very rows have made."""
        return any(vars(self)[name] is statement for name in _STATEMENTS if name in vars(self))
