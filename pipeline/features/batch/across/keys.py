"""Has the provers vouch that keys are unique, and that the rows of another table have their matches.

This module is trusted. Invariant: it gives a verdict only if the provers have checked a number for every row.
"""

from collections.abc import Iterable

import numpy as np

from proofmint.claims.core.errors import Disagreement
from proofmint.claims.core.terms import variable
from proofmint.claims.lower.integer_columns import Amounts, Integers
from proofmint.pipeline.features.batch.across.folds import Folder
from proofmint.pipeline.features.batch.across.provers import RowProvers
from proofmint.pipeline.kernel.rules import Verdict, conjunction

_LEFT, _RIGHT = variable("left"), variable("right")
Pairs = Iterable[tuple[Integers, Integers]]


def all_differ(pairs: Pairs, rows: int, provers: RowProvers) -> Verdict:
    """Return the verdict that some numbers ascend, given each with the next. Raise as a `Folder` does."""
    folder, count, last = Folder(provers), 0, np.array([-1])

    def ascend(left: Integers, right: Integers) -> None:
        folder.prove("the keys ascend", _LEFT < _RIGHT, {_LEFT: Amounts(left), _RIGHT: Amounts(right)})

    for left, right in (pair for pair in pairs if len(pair[0])):
        if not np.array_equal(left[1:], right[:-1]) or (count and left[0] != last[0]):
            raise Disagreement("a key was not compared with the one before it")
        ascend(left, right)
        count, last = count + len(left), right[-1:]
    if count != rows - 1:
        raise Disagreement("a row was lost as the keys were compared, or was counted twice")
    if not count:  # The key of the only row comes after none.
        ascend(last, last + 1)
    return conjunction(folder.verdicts, provers.level)


def all_match(pairs: Pairs, rows: int, provers: RowProvers) -> Verdict:
    """Return the verdict that the two numbers of each of one or more rows are equal. Raise as a `Folder` does."""
    folder, count = Folder(provers), 0
    for left, right in (pair for pair in pairs if len(pair[0])):
        folder.prove("each row has its match", _LEFT.eq(_RIGHT), {_LEFT: Amounts(left), _RIGHT: Amounts(right)})
        count += len(left)
    if count != rows:
        raise Disagreement("a row was lost as the tables were joined, or was counted twice")
    return conjunction(folder.verdicts, provers.level)
