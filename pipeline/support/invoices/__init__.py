"""Reads e-invoices in the two syntaxes of EN 16931, UBL and CII, for tables and for the gate. Nothing here does I/O."""
