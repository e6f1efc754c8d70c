"""Groups, joins and orders the rows of tables, with a temporary file for what does not fit in memory."""
