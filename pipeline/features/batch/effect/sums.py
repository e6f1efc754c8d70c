"""Adds up several columns for each group of rows, in one piece of work for the provers.

This module is trusted. Invariant: each sum comes from `Folder.fold`, over every lane of its group that is not zero.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.terms import Op
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.pipeline.features.batch.across.folds import Folder
from proofmint.pipeline.features.batch.across.provers import Unconfirmed
from proofmint.pipeline.features.batch.across.stacking import end_to_end, on_one_step

_MOST_DENOMINATOR_BITS = 200


@dataclass(frozen=True)
class GroupedAmounts:
    """Lanes that each belong to a group. A column is left out once its denominators have no small multiple."""

    groups: Rows
    columns: Mapping[str, Amounts]

    @staticmethod
    def joined(some: Sequence["GroupedAmounts"]) -> "GroupedAmounts":
        """Return the lanes of one or more, one after another."""
        names = [name for name in some[0].columns if all(name in one.columns for one in some)]
        columns = {name: cast(Amounts, end_to_end([one.columns[name] for one in some])) for name in names}
        return GroupedAmounts(np.concatenate([one.groups for one in some]), columns)

    def summed(self, folder: Folder) -> "GroupedAmounts":
        """Return one lane for each group, in their order. There must be a lane. Raise CheckerUnavailable."""
        order = np.argsort(self.groups, kind="stable")
        groups = self.groups[order]
        is_first = np.append(True, groups[1:] != groups[:-1])
        lanes, firsts = {}, []
        for name, column in self.columns.items():
            amounts = on_one_step(column, _MOST_DENOMINATOR_BITS)
            if amounts is not None and amounts.step.denominator.bit_length() <= _MOST_DENOMINATOR_BITS:
                counts = is_first | (amounts.units[order] != 0)
                lanes[name] = amounts.only(order[counts])
                firsts.append(is_first[counts])
        sums, alike = dict[str, Amounts](), dict[object, list[int]]()
        for at, amounts in enumerate(lanes.values()):
            alike.setdefault(amounts.step, []).append(at)
        names, count = list(lanes), int(np.count_nonzero(is_first))
        for places in alike.values():
            together = cast(Amounts, end_to_end([lanes[names[at]] for at in places]))
            try:
                folded = folder.fold(Op.ADD, together, np.flatnonzero(np.concatenate([firsts[at] for at in places])))
            except Unconfirmed as unconfirmed:
                raise CheckerUnavailable(f"no prover confirmed the totals: {unconfirmed}") from None
            sums |= {names[at]: folded.only(slice(n * count, (n + 1) * count)) for n, at in enumerate(places)}
        return GroupedAmounts(groups[is_first], sums)
