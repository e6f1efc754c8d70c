"""What spans the rows of a table: carried values, claims about all rows, and the proofs of keys and joins."""
