"""The claim language and its exact meaning, and the types that cross the seams."""
