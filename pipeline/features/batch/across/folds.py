"""Has the provers vouch for sums, extremes and groups, each as a rule on one lane and its neighbour.

This module is trusted. Its invariants:
- A sum is the last of some running totals, each of which is proved to be the one before it plus its lane.
- An extreme is the value of a lane of its stretch, which is proved to beat or equal every other.
- Lanes are in one group only if their keys are proved equal, and the groups' keys are proved to ascend.
- `verdicts` has the kernel's verdict on every lane that any result rests on.
"""

from collections.abc import Sequence

import numpy as np

from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.terms import TRUE, Op, Term, all_of, choose, variable
from proofmint.claims.lower.integer_columns import Amounts, Integers, Rows, extremes
from proofmint.pipeline.features.batch.across.provers import RowProvers, SideRule, Unconfirmed
from proofmint.pipeline.features.batch.across.stacking import as_numbers, on_one_step
from proofmint.pipeline.kernel.rules import Verdict
from proofmint.proposer import folds

MOST_DENOMINATOR_BITS = 2_000
_TOO_FINE = "its exact sum has a denominator of more than 600 digits; round each amount before it is added"
_ITEM, _BEFORE, _SO_FAR, _IS_FIRST, _BEST = map(variable, ("item", "before", "so far", "is first", "best"))
_ADDS_UP = _SO_FAR.eq(choose(_IS_FIRST.eq(1), 0, _BEFORE) + _ITEM)


class Folder:
    """Each method raises Unconfirmed and CheckerUnavailable, and Disagreement for a proposal that is wrong."""

    def __init__(self, provers: RowProvers) -> None:
        self.verdicts: list[Verdict] = []
        self._provers, self._rules = provers, dict[Term, SideRule]()

    def fold(self, op: Op, amounts: Amounts, starts: Rows | None = None) -> Amounts:
        """Return the sum, the least or the greatest of one or more amounts, or that of each stretch of them.

        A stretch begins at each of `starts`, which ascend from 0, and is not empty.
        """
        amounts, starts = as_numbers(amounts), np.zeros(1, np.intp) if starts is None else starts
        ends = np.append(starts[1:], len(amounts.units))
        if len(starts) == len(amounts.units) and self.verdicts:
            return amounts
        if op is Op.ADD:
            return self._running(amounts, starts).only(ends - 1)
        places = folds.extreme_places(amounts, starts, is_least=op is Op.MIN)
        if not ((starts <= places) & (places < ends)).all():
            raise Disagreement("the least or the greatest amount was taken from other rows")
        cells = {_ITEM: amounts, _BEST: amounts.only(np.repeat(places, ends - starts))}
        self.prove("no amount goes beyond the extreme", _BEST <= _ITEM if op is Op.MIN else _ITEM <= _BEST, cells)
        return amounts.only(places)

    def _running(self, amounts: Amounts, starts: Rows) -> Amounts:
        items = on_one_step(amounts, MOST_DENOMINATOR_BITS)
        if items is None or items.step.denominator.bit_length() > MOST_DENOMINATOR_BITS:
            raise Unconfirmed(_TOO_FINE)
        so_far, is_first = folds.running_totals(items.units, starts), np.zeros(len(items.units), np.int64)
        is_first[starts] = 1
        totals, before = Amounts(so_far, items.step), Amounts(np.roll(so_far, 1), items.step)
        cells = {_ITEM: items, _BEFORE: before, _SO_FAR: totals, _IS_FIRST: Amounts(is_first)}
        self.prove("each running total is the one before it plus one amount", _ADDS_UP, cells)
        return totals

    def groups(self, keys: Sequence[Integers]) -> tuple[Rows, Rows]:
        """Return the lanes with equal keys together, and where in that order each group begins."""
        count, keys = len(keys[0]), [key for key in keys if len({*extremes(key)}) > 1]
        if not keys:
            return np.arange(count), np.zeros(1, np.intp)
        order = folds.ascending_order(keys)
        if len(order) != count or not np.bincount(order, minlength=count).all():
            raise Disagreement("a row was lost as the rows were sorted")
        cells, ascends, same = dict[Term, Amounts](), TRUE, []
        for at, key in reversed(list(enumerate(keys))):
            earlier, later = variable(f"earlier {at}"), variable(f"later {at}")
            cells |= {earlier: Amounts(key[order[:-1]]), later: Amounts(key[order[1:]])}
            ascends = (earlier < later) | (earlier.eq(later) & ascends)
            same.append(earlier.eq(later))
        (is_same,) = self.prove("the keys of the groups ascend", ascends, cells, all_of(same))
        return order, np.flatnonzero(np.append(True, is_same.units == 0))

    def prove(self, name: str, claim: Term, cells: dict[Term, Amounts], *results: Term) -> list[Amounts]:
        """Have the provers check a condition in each of one or more lanes, and return the results there."""
        if claim not in self._rules:
            self._rules[claim] = self._provers.on_numbers(name, claim, list(cells), *results)
        count, *others = {len(column.units) for column in cells.values()}
        if others:
            raise Disagreement(f"some rows are missing where it is checked that {name}")
        found = self._rules[claim].work_out({var.data: column for var, column in cells.items()}, count)
        self.verdicts.append(found.verdict)
        return found.amounts
