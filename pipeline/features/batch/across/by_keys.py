"""Gives each lane the sum or the extreme of all lanes with its key, in memory that follows neither's number.

Each piece is folded by key. What the pieces come to is folded again in buckets, and each result goes back to its piece.

This module is trusted. Invariant: a key's bucket depends on the key's value alone, so all its lanes meet in one.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import cast

import numpy as np

from proofmint.claims.core.terms import Op
from proofmint.claims.lower.integer_columns import Amounts, Integers, Rows
from proofmint.pipeline.features.batch.across.folds import Folder
from proofmint.pipeline.features.batch.across.spill import ColumnStore
from proofmint.pipeline.features.batch.across.stacking import as_numbers, end_to_end, put_together

BUCKET_LANES = 250_000
_PRIME, _MIXER = 2**31 - 1, 48_271


def fold_by_keys(
    op: Op, pieces: Iterable[tuple[Sequence[Amounts], Amounts]], lanes: int, folder: Folder
) -> Iterator[Amounts]:
    """Yield a column for each piece, given its keys and its values, and about how many lanes all pieces have."""
    buckets, count = -(-lanes // BUCKET_LANES), 0
    with ExitStack() as cleanup:
        store = ColumnStore(cleanup)
        for count, (columns, values) in enumerate(pieces, 1):
            keys = [part for column in columns for part in as_numbers(column).in_lowest_terms()]
            labels, firsts, folded = _folded(op, keys, values, folder)
            store.put(("labels", count), labels)
            keys = [key[firsts] for key in keys]
            for bucket, groups in _by_bucket(keys, buckets):
                store.put(bucket, (count, groups, [key[groups] for key in keys], folded.only(groups)))
        for bucket in range(buckets):
            if not (found := list(store.get(bucket))):
                continue
            owners, places, each_keys, each_values = zip(*found, strict=True)
            keys = [np.concatenate(parts) for parts in zip(*each_keys, strict=True)]
            labels, _, folded = _folded(op, keys, cast(Amounts, end_to_end(each_values)), folder)
            own_labels = np.split(labels, np.cumsum(list(map(len, places)))[:-1])
            for owner, groups, own in zip(owners, places, own_labels, strict=True):
                store.put(("results", owner), (groups, folded.only(own)))
        for owner in range(1, count + 1):
            results = cast(Amounts, put_together(list(store.get(("results", owner)))))
            yield results.only(next(store.get(("labels", owner))))


def _folded(op: Op, keys: Sequence[Integers], values: Amounts, folder: Folder) -> tuple[Rows, Rows, Amounts]:
    """Return each lane's group, a lane of each group, and what each group comes to."""
    order, starts = folder.groups(keys)
    labels = np.empty(len(order), np.intp)
    labels[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
    return labels, order[starts], folder.fold(op, values.only(order), starts)


def _by_bucket(keys: Sequence[Integers], buckets: int) -> Iterator[tuple[int, Rows]]:
    """Yield each bucket that some keys belong in, with their lanes."""
    mixed = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        mixed = (mixed + (key % _PRIME).astype(np.int64)) * _MIXER % _PRIME
    order = np.argsort(chosen := mixed % buckets, kind="stable")
    found, starts = np.unique(chosen[order], return_index=True)
    return zip(found.tolist(), np.split(order, starts[1:]), strict=True)
