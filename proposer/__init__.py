"""Untrusted drafting. Nothing here decides anything: a checker judges every draft."""
