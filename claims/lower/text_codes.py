"""Gives texts short numbers. Text has only equality, so any numbering keeps the meaning."""


class TextNumbering(dict[str, int]):
    """Numbers each text as it is first seen."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))
