"""Evaluates terms with lists and loops on whole columns, with one proved plan for each body."""
