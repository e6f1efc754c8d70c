"""Suggests the ranges that a plan is drafted for. Nothing here need be trusted.

Ranges are rounded outward by their lengths in bits, so few plans serve all the values that a table can have.
"""

from collections.abc import Sequence

import numpy as np

from proofmint.claims.lower.integer_columns import Amounts
from proofmint.claims.lower.plan import Range

Ranges = tuple[Range, ...]
_SAMPLE = 2_000
_SHORT, _SPARE_BITS = 2**40, 6


def ranges_of(leaves: Sequence[Amounts]) -> Ranges:
    """Return ranges that hold all lanes, and much more. A plan checks its own steps where that is too much for them."""
    return tuple([_ample(leaf) for leaf in leaves])


def usual_ranges(leaves: Sequence[Amounts], share: float, spare_bits: int) -> Ranges:
    """Return the ranges that about this share of each leaf's values lie in, made so many bits longer."""
    ranges = []
    for leaf in leaves:
        sizes = np.sort(np.abs(leaf.units[:: -(-len(leaf.units) // _SAMPLE)]))
        size, (least, most) = int(sizes[int((len(sizes) - 1) * share)]) << spare_bits, leaf.extremes
        ranges.append(_around(leaf, max(-size, least), min(size, most), 2))
    return tuple(ranges)


def _ample(leaf: Amounts) -> Range:
    (least, most), (lowest, highest) = leaf.extremes, leaf.expected
    if lowest is not None and highest is not None and -_SHORT < lowest <= least and most <= highest < _SHORT:
        return Range(leaf.step, lowest, highest)
    spare = _SPARE_BITS if max(-least, most) < _SHORT else 0
    return _around(leaf, least << spare if least < 0 else least, most << spare if most > 0 else most, 8)


def _around(leaf: Amounts, least: int, most: int, slack: int) -> Range:
    """Return a range with room to spare, so that the next block or turn may fit too, but none past what is expected."""
    bits = max(1, least.bit_length(), most.bit_length())
    if bits > 64:  # Long numbers cost the same in any range, so their ranges double.
        slack = min(4096, 2 ** (bits - 1).bit_length())
    rounded = -(-bits // slack) * slack
    size, (lowest, highest) = 2 ** (min(rounded, 63) if bits <= 63 else rounded) - 1, leaf.expected
    (seen_least, seen_most), start = leaf.extremes, -size if least < 0 else 0
    return Range(
        leaf.step,
        max(start, lowest) if lowest is not None and lowest <= max(least, seen_least) else start,
        min(size, highest) if highest is not None and min(most, seen_most) <= highest else size,
    )
