"""Chooses plans for columns of values, and has Z3 prove them. Nothing here need be trusted."""
