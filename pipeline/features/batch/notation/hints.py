"""Finds units and zones that a file mentions in passing: in a title, or among a header's words. This module is trusted.

Invariant: such a unit is never applied, as it may mean something else. It only puts bare numbers in doubt.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from proofmint.claims.core import currencies
from proofmint.claims.core.types import Quantity
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.headers import CURRENCY_CODES
from proofmint.pipeline.features.batch.notation.measures import Contradiction, measure_in
from proofmint.pipeline.features.batch.notation.numbers import is_duration
from proofmint.pipeline.features.batch.reading import Reading

AMOUNTS_IN = "amounts in"  # Under this key, a table says what its titles and captions give as the unit of its money.
_SEPARATOR = "; "
_WORDS = re.compile(r"(?:[A-Z]{1,2})?[$€£¥₹]|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[0-9]+")
_SCALES = re.compile(
    r"cents|cent|pence|centimes|centavos|rappen|paise|minor|micros|thousands?|tsd|tausend|000|lakhs?|lacs|crores?"
    r"|millions?|millionen|mill?|mio|mln|billions?|bn|mrd|[tk](?:eur|usd|chf|gbp|sek|nok|dkk)"
)
_SHORT_SCALES = ("k", "m", "mm", "mn", "b", "cr")  # These count only beside a currency.
_TIMES = re.compile(r"(?:second|sec|minute|min|hour|hr|day|week)s|sec|min|ms|sekunden|minuten|stunden|std|tage")
_OTHER_TIMES = ("millis", "milliseconds", "microseconds", "nanoseconds")
_MONEY = r"(?:amounts?|figures|values|prices|beträge|angaben|werte|montants|importes|bedragen)"
_STATEMENT = re.compile(
    rf"(?i)(?:\b{_MONEY}\b[^.;]{{0,30}}? (?:in|en)|(?:^|\()(?:in|en)|\b(?:currency|währung|devise|moneda|valuta):?)"
    r" +([^;)]{1,40})"
)
_ZONE = re.compile(
    r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z])(?: ?[-+][0-9:]{1,5})?|(?:pacific|mountain|central|eastern) time"
)


def _is_currency(word: str) -> bool:
    if len(word) <= 3 and word.isalpha():
        return word.upper() in CURRENCY_CODES
    return bool(measure_in(word).currencies)


def _is_money(kind: Quantity) -> bool:
    return str(kind.unit).partition("/")[0] in currencies.PLACES


def _differs(word: str, kind: Quantity) -> bool:
    """Tell whether a word names a unit that is not the rule's."""
    with suppress(Contradiction):
        return measure_in(word).scale(kind) != 1
    return True


def _scale_among(words: Sequence[str]) -> str | None:
    """Return the first word that speaks of a scale, such as `cents` or the `m` of `EUR m`."""
    for at, word in enumerate(words):
        is_short = word.lower() in _SHORT_SCALES and any(map(_is_currency, words[max(0, at - 1) : at + 2]))
        if is_short or _SCALES.fullmatch(word.lower()):
            return word
    return None


def _names_for(header: str, reading: Reading) -> list[str]:
    """Return the names that --column gives to a header."""
    return [name for name, said in reading.columns.items() if header_key(said) == header_key(header)]


def unit_among_words(header: str, kind: Quantity, reading: Reading) -> str | None:
    """Return a word such as the `cents` of `amount_cents`, if it speaks against the rule's unit.

    Only --column can give a name a header with more words than its own.
    """
    if not (names := _names_for(header, reading)) or not kind.unit.powers:
        return None
    own = {word.lower() for name in names for word in _WORDS.findall(name)}
    words: list[str] = [word for word in _WORDS.findall(header[:200]) if word.lower() not in own]
    if _is_money(kind):
        named = [*filter(_is_currency, words)]  # In `USD to EUR`, either may be the column's.
        return _scale_among(words) or (named[0] if named and all(_differs(one, kind) for one in named) else None)
    if is_duration(kind):  # In the singular, as in `Day shift` and `Second job`, most are no units.
        times = (one for one in words if _TIMES.fullmatch(one.lower()) and _differs(one.lower(), kind))
        return next(times, None) or next((one for one in words if one.lower() in _OTHER_TIMES), None)
    for word in words:
        with suppress(Contradiction):
            if len(word) > 1 and word.lower() != "in" and measure_in(word.lower()).scale(kind) != 1:
                return word
    return None


def zone_among_words(header: str, reading: Reading) -> str | None:
    """Return the zone in a header such as `created_utc`, if --column gives it to a name that has none."""
    names, found = _names_for(header, reading), _ZONE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:200]))
    if not found or not names or any(map(_ZONE.search, names)):
        return None
    return found[0] if " time" in found[0].lower() else found[0].upper()


def money_stated_in(text: str) -> list[str]:
    """Return each currency and scale that a text such as `All amounts in USD` or `(in thousands)` states."""
    text = re.sub(r"\b(?!1[,. ]000\b)[1-9][0-9]*(?:[,.' ]000)+", "1", text[:1000])  # `10,000` is no scale.
    words = [word for said in _STATEMENT.findall(text) for word in _WORDS.findall(said)[:5]]
    codes = [word for word in words if _is_currency(word) and (len(word) != 3 or word.isupper())]
    return [one for one in words if one in codes or _SCALES.fullmatch(one.lower()) or (codes and one in _SHORT_SCALES)]


def money_stated(above: Iterable[Sequence[str]], below: Iterable[Sequence[str]]) -> dict[str, str]:
    """Return the entry for `AMOUNTS_IN`, if the titles or the captions among the first rows state a unit."""
    rows = [*above, *(row for row in below if row and not any(map(str.strip, row[1:])))]
    words = [word for row in rows for word in money_stated_in(" ".join(" ".join(row).split()))]
    return {AMOUNTS_IN: _SEPARATOR.join(dict.fromkeys(words))} if words else {}


def stated_words(how: dict[str, str]) -> list[str]:
    """Return the words that `money_stated` found."""
    return how[AMOUNTS_IN].split(_SEPARATOR) if AMOUNTS_IN in how else []


def unit_in_titles(how: dict[str, str], kind: Quantity, *, has_own_currency: bool) -> str | None:
    """Return a word of a title or a caption that speaks against the rule's unit."""
    if not _is_money(kind):
        return None
    words = stated_words(how)
    others = (word for word in words if not has_own_currency and _is_currency(word) and _differs(word, kind))
    return _scale_among(words) or next(others, None)
