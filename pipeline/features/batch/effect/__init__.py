"""`verify diff --rows`: what a change of a rule does to the rows of a table."""
