"""States for Lean's kernel that computed results are the rule's.

Rows of any lengths are stated in stretches. Lists that have the same lengths in all rows can also be written out.

Invariants:
- Lean is given the inputs as they were read, and each claimed value as it was read wherever that is said to be right.
  A claimed value that need only be near is given beside the right one, and Lean compares the two.
- A constant stands for a column only if every row has that value.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.terms import BOOL, Term, number
from proofmint.claims.core.types import sort_of
from proofmint.claims.lower.integer_columns import Amounts, Flags
from proofmint.claims.lower.loops.bodies import leaf_variable
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn, stacked
from proofmint.claims.lower.rows import RowRule, RowTerms
from proofmint.claims.lower.shapes import Skeleton, term_of
from proofmint.claims.lower.stretches import ColumnNames, StretchStatement

_NamedTerms = tuple[tuple[str, Term], ...]


@dataclass(frozen=True, eq=False)
class ColumnStatement:
    """The condition holds on each of `count` rows, where each variable has its column's value."""

    condition: Term
    columns: Mapping[Term, Amounts]
    count: int
    codes: Mapping[str, int]


class RowStater:
    """Builds each condition once for all parts of a table. Any thread may use it."""

    def __init__(self, check: RowRule) -> None:
        self.check = check
        self._conditions: dict[tuple[_NamedTerms, ...], Term] = {}

    def state_stretches(
        self,
        cells: Mapping[str, ValueColumn],
        right: Mapping[str, ValueColumn],
        agrees: Mapping[str, Flags],
        holds: Mapping[str, Flags],
        count: int,
    ) -> StretchStatement:
        """Return the statement on `count` rows, with each list as a variable. Raise LimitReached and RecursionError."""
        check, names = self.check, ColumnNames("column")
        claimed = {name: _either(agrees[name], cells[name], right[name]) for name in self._exact(cells, right)}
        read = {name: column for name, column in cells.items() if name not in claimed or name in check.inputs}
        facts, values = (
            tuple([(name, names.value(column, sort_of(check.kinds[name]))) for name, column in columns.items()])
            for columns in (read, {**right, **claimed})
        )
        truths = tuple([(name, names.value(Amounts(flags), BOOL)) for name, flags in holds.items()])
        near = tuple([(name, names.value(Amounts(agrees[name]), BOOL)) for name in check.tolerant])
        condition = self._condition((facts, values, truths, near))
        return StretchStatement(condition, names.columns, names.lists, count, check.codes)

    def _exact(self, cells: Mapping[str, ValueColumn], right: Mapping[str, ValueColumn]) -> list[str]:
        """Return the results whose claimed values must be the right ones."""
        return [name for name in right if name in cells and name not in self.check.tolerant]

    def _condition(self, key: tuple[_NamedTerms, ...]) -> Term:
        """Return the condition for these facts, values, truths of claims, and truths of being near."""
        if key not in self._conditions:
            self._conditions.setdefault(key, RowTerms(self.check, dict(key[0])).confirming(*map(dict, key[1:])))
        return self._conditions[key]

    def state(
        self,
        cells: Mapping[str, ValueColumn],
        right: Mapping[str, ValueColumn],
        agrees: Mapping[str, Flags],
        holds: Mapping[str, Flags],
        count: int,
        fixed: frozenset[str],
    ) -> ColumnStatement:
        """Return the statement on `count` rows, with constants for the variables that are named in `fixed`.

        Raise LimitReached and RecursionError, and Disagreement if the rows differ in a length or in a fixed value.
        """
        check, columns = self.check, dict[Term, Amounts]()

        def leaf_term(leaf: Amounts) -> Term:
            var = leaf_variable(len(columns))
            columns[var] = Amounts(leaf.units.astype(np.int64), leaf.step) if leaf.units.dtype == bool else leaf
            if var.data not in fixed:
                return var
            if leaf.extremes[0] != leaf.extremes[1]:
                raise Disagreement("rows that differ were to be stated as one")
            return number(leaf.at(0))

        def terms_of(leaves: list[Amounts]) -> Iterator[Term]:
            for amounts in leaves:
                above, *below = map(leaf_term, amounts.leaves)
                yield above / below[0] if below else above

        def stated(name: str, skeleton: Skeleton, leaves: list[Amounts]) -> tuple[str, Term]:
            return name, term_of(check.kinds[name], skeleton, terms_of(leaves))

        read = {name: taken_apart(column) for name, column in cells.items()}
        facts, values = [stated(name, *parts) for name, parts in read.items()], []
        for name, column in right.items():
            is_claimed = name in self._exact(cells, right)
            values.append(
                stated(name, *taken_apart(_either(agrees[name], cells[name], column) if is_claimed else column))
            )
        truths = [(name, leaf_term(Amounts(flags)).eq(1)) for name, flags in holds.items()]
        near = [(name, leaf_term(Amounts(agrees[name])).eq(1)) for name in check.tolerant]
        leaf_term(Amounts(np.zeros(count, np.int64)))  # A condition may read no other column.
        condition = self._condition((tuple(facts), tuple(values), tuple(truths), tuple(near)))
        return ColumnStatement(condition, columns, count, check.codes)


def taken_apart(column: ValueColumn) -> tuple[Skeleton, list[Amounts]]:
    """Return the skeleton that all lanes share, and a column for each leaf. Raise Disagreement if they share none."""
    if isinstance(column, Records):
        parts = list(map(taken_apart, column.fields.values()))
    elif isinstance(column, Lists):
        if column.counts.min() != column.counts.max():
            raise Disagreement("rows that differ were to be stated as one")
        parts = [taken_apart(column.items_at(column.starts + at)) for at in range(column.counts[0])]
    else:
        return (), [column]
    return tuple([skeleton for skeleton, _ in parts]), [leaf for _, leaves in parts for leaf in leaves]


def _either(is_first: Flags, first: ValueColumn, second: ValueColumn) -> ValueColumn:
    """Return for each row one of two values. Raise TooManyItems."""
    return stacked([first, second]).only(np.arange(len(is_first)) + np.where(is_first, 0, len(is_first)))
