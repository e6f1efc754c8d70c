"""E-invoices as a table, with one row for each file."""
