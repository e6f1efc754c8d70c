"""The results of a run on a table: their columns, their lines, and the files that hold them."""
