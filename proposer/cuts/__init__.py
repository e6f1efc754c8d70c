"""Cuts the loops and powers out of a statement on rows, so that Lean's kernel can check all lanes at once.

Each gives way to columns of hints, by the theorems in lean/Proofmint/Columns/{Cuts,Bounds}.lean.
Nothing here is trusted.
"""

from proofmint.proposer.cuts.loops import StretchDrafter

__all__ = ["StretchDrafter"]
