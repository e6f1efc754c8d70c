"""Compiles the pattern of --date-format, such as `DD.MM.YY` or `%d%b%Y`. This module is trusted.

Invariant: a pattern has one year and one day of that year, and a cell can fit it in only one way.
"""

import re
from contextlib import suppress
from functools import lru_cache

from proofmint.claims.core.source import quoted
from proofmint.pipeline.features.batch.reading import DateOrder, Unreadable

_LETTERS = {
    "YYYY": "%Y", "JJJJ": "%Y", "AAAA": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MON": "%b", "MM": "%m", "M": "%m",
    "DDD": "%j", "DD": "%d", "TT": "%d", "D": "%d",
}  # fmt: skip
_NUMBERS = {
    "Y": ("year", 4), "y": ("short_year", 2), "m": ("month", 2), "d": ("day", 2), "j": ("day_of_year", 3),
    "H": ("hour", 2), "I": ("hour", 2), "M": ("minute", 2), "S": ("second", 2),
}  # fmt: skip
_WORDS = {
    "b": r"(?P<month_name>[^\W\d_]{3,10})\.?", "a": r"[^\W\d_]{2,10}\.?", "p": r"(?P<half>[ap])\.?m\.?",
    "f": r"(?P<fraction>[0-9]{1,9})", "z": r"(?P<zone>[a-z]{1,5}|[-+][0-9:]{2,5})", "%": "%",
}  # fmt: skip
_SAME = str.maketrans("BAZe", "bazd")
_HINT = "write one like DD.MM.YY, MMDDYYYY or %d%b%Y"


@lru_cache(256)
def compiled(pattern: str) -> re.Pattern[str]:
    """Return the expression for a pattern, with a named group for each part. Raise Unreadable."""
    codes = pattern if "%" in pattern else _as_codes(pattern)
    pieces = re.findall(r"%-?.?|.", codes.strip(), re.S)
    letters = [piece[-1].translate(_SAME) if len(piece) > 1 else None for piece in pieces]
    expression = ""
    for at, (piece, letter) in enumerate(zip(pieces, letters, strict=True)):
        if letter in _NUMBERS:
            name, width = _NUMBERS[letter]
            is_joined = any(one in _NUMBERS for one in (*letters[max(0, at - 1) : at], *letters[at + 1 : at + 2]))
            expression += f"(?P<{name}>[0-9]{{{width if is_joined or letter in 'YyMS' else 1},{width}}})"
        elif letter in _WORDS:
            expression += _WORDS[letter]
        elif letter is None:
            expression += " +" if piece == " " else re.escape(piece)
        else:
            raise Unreadable("schema", f"--date-format: {quoted(piece)} is no part of a date; {_HINT}")
    parts = "".join(sorted(letter for letter in letters if letter and letter in "Yymbdj")).lower()
    if sorted(parts) not in (list("dmy"), list("bdy"), list("jy")):
        raise Unreadable("schema", f"--date-format: {quoted(pattern)} needs one year, one month and one day; {_HINT}")
    if ("I" in letters) != ("p" in letters):
        raise Unreadable("schema", "--date-format: %I and %p go together; for hours up to 23, write %H")
    try:
        return re.compile(expression, re.I)
    except re.error:
        raise Unreadable("schema", f"--date-format: {quoted(pattern)} has a part twice; {_HINT}") from None


def _as_codes(pattern: str) -> str:
    """Return a pattern in letters as one in the codes of strftime. A time may follow any date, so it is cut off."""
    text = re.split(r"[ T]+HH?:M", pattern.upper())[0]
    letters = _LETTERS | ({"JJ": "%d", "AA": "%y"} if "AA" in text else {"JJ": "%y"})  # French, or else German
    return re.sub("|".join(sorted(letters, key=len, reverse=True)), lambda found: letters[found[0]], text)


def order_of(pattern: str) -> DateOrder | None:
    """Return the order of a pattern's parts, if it is one of the usual three."""
    names = [name.removeprefix("short_").removesuffix("_name") for name in compiled(pattern).groupindex]
    order = "".join(name[0] for name in names if name in ("year", "month", "day"))
    return DateOrder(order) if order in [*DateOrder] else None


def pattern_in(note: str) -> str | None:
    """Return a header's note if it is a pattern, as in `Date (DD/MM/YYYY)`."""
    if re.fullmatch(r"(?i)[ymdtja./ -]{6,}(?:[ T]hh?:[a-z:]+)?", note):
        with suppress(Unreadable):
            compiled(note)
            return note
    return None
