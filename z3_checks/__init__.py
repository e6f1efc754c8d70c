"""Obligations as Z3 problems: proofs, counterexamples and witnesses."""
