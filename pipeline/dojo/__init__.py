"""Joins the search by single tactics to lean-dojo: for claim files, and for Lake projects."""
