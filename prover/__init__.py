"""Obligations as Lean statements, and the confined processes that check their proofs."""
