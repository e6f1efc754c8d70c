"""Suggests the ranges that a plan is drafted for. Nothing here need be trusted.

Ranges are rounded outward by their lengths in bits, so few plans serve all the values that a table can have.
"""

from collections.abc import Sequence

import numpy as np

from proofmint.claims.lower.integer_columns import Amounts
from proofmint.claims.lower.plan import Range

Ranges = tuple[Range, ...]
_SAMPLE = 2_000


def ranges_of(leaves: Sequence[Amounts], slack: int) -> Ranges:
    """Return ranges that hold all lanes, with their lengths in bits rounded up to a multiple of `slack`."""
    return tuple([_around(leaf, *leaf.extremes, slack) for leaf in leaves])


def usual_ranges(leaves: Sequence[Amounts], share: float, spare_bits: int) -> Ranges:
    """Return the ranges that about this share of each leaf's values lie in, made so many bits longer."""
    ranges = []
    for leaf in leaves:
        sizes = np.sort(np.abs(leaf.units[:: -(-len(leaf.units) // _SAMPLE)]))
        size, (least, most) = int(sizes[int((len(sizes) - 1) * share)]) << spare_bits, leaf.extremes
        ranges.append(_around(leaf, max(-size, least), min(size, most), 2))
    return tuple(ranges)


def covers(outer: Sequence[Range], leaves: Sequence[Amounts]) -> bool:
    """Return whether every lane is within the ranges, which have the leaves' steps."""
    return all(
        one.least <= leaf.extremes[0] and leaf.extremes[1] <= one.most for one, leaf in zip(outer, leaves, strict=True)
    )


def _around(leaf: Amounts, least: int, most: int, slack: int) -> Range:
    """Return a range with room to spare, so that the next block or turn may fit too, but none past what is expected."""
    bits = max(1, least.bit_length(), most.bit_length())
    if bits > 64:  # Long numbers cost the same in any range, so their ranges double.
        slack = min(4096, 2 ** (bits - 1).bit_length())
    size, (lowest, highest) = 2 ** (-(-bits // slack) * slack) - 1, leaf.expected
    start = -size if least < 0 else 0
    return Range(
        leaf.step,
        max(start, lowest) if lowest is not None and lowest <= least else start,
        min(size, highest) if highest is not None and most <= highest else size,
    )
