"""Reads a unit as a header writes it, such as `€`, `in thousands` or `ct/kWh`. This module is trusted.

Invariant: a word that names a currency, a scale or a unit is converted exactly or refused, and is never dropped.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from proofmint.claims.core import currencies, unit_table
from proofmint.claims.core.source import SourceError
from proofmint.claims.core.types import Quantity
from proofmint.claims.core.units import DAY, SECOND, Unit, Units
from proofmint.pipeline.features.batch.spelling import SIGNS, Clock


def _by_word(*groups: tuple[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in groups for word in words.split()}


_CURRENCY_NAMES = _by_word(
    ("€", "euro euros"), ("$", "dollar dollars"), ("£", "sterling pounds pence penny p gbx"), ("¥", "yen"),
    ("CHF", "franken rappen"), ("Rs", "rupee rupees"), ("INR", "paise"),
)  # fmt: skip
_HUNDREDTHS = frozenset("cent cents ct cts c ¢ centimes centavos pence penny p gbx rappen paise öre øre minor".split())  # noqa: SIM905
_MULTIPLES = _by_word(
    ("1e2", "hundred hundreds"),
    ("1e3", "thousand thousands thous ths 000 000s 1000 1000s x1000 k tsd tausend milliers miles_de migliaia тыс 千"),
    ("1e5", "lakh lakhs"), ("1e6", "million millions millionen millones mio mn mln млн"), ("1e7", "crore crores"),
    ("1e9", "billion billions bn mrd milliarden"),
)  # fmt: skip
_GLUED = {"k": "thousand", "K": "thousand", "T": "thousand", "m": "million", "M": "million", "bn": "billion"}
_SHARES = _by_word(("1e-2", "% percent percentage pct prozent"), ("1e-3", "‰ permille promille"), ("1e-4", "bp bps"))
_UNIT_NAMES = _by_word(
    ("hour", "hrs hr h std stunden stunde heures horas uren"), ("minute", "mins min minuten minutos"),
    ("second", "secs sec sek sekunden"), ("day", "d tage tag jours días"), ("kg", "kg kgs"), ("km", "km"),
    ("kWh", "kwh"), ("month", "mo monat monate"), ("year", "yr yrs annum jahr jahre"), ("week", "wk wks"),
)  # fmt: skip
_PERIODS = _by_word(
    ("hour", "hourly"), ("day", "daily"), ("week", "weekly"), ("month", "monthly p.m"),
    ("year", "yearly annual annually p.a"),
)  # fmt: skip
_HARMLESS = frozenset("in en of us x + - ± decimal dec dezimal optional required units pcs stk each".split())  # noqa: SIM905
_ALSO_WORDS = ("ALL", "TOP", "R")  # These name a currency less often than something else.
_CLOCKS = ((Clock.HOURS, r"\[?hh?\]?:mm?(:ss?)?"), (Clock.MINUTES, r"\[?(mm?|min)\]?:(ss?|sec)"))


class Contradiction(Exception):
    """A unit cannot be turned into that of the rule. The message says what it is."""


@dataclass
class Measure:
    """What some words say that a column's numbers count."""

    currencies: list[list[str]] = field(default_factory=list)  # Each sign may stand for several codes.
    is_in_hundredths: bool = False
    multiple: Fraction = Fraction(1)
    share: Fraction = Fraction(1)
    units: list[str] = field(default_factory=list)
    per: list[str] = field(default_factory=list)
    clock: Clock | None = None
    is_a_count: bool = False
    is_understood: bool = True  # Every word is one of a unit, so the header means no more than its name.

    def scale(self, kind: Quantity) -> Fraction:
        """Return what the number 1 is in the unit of `kind`. Raise Contradiction."""
        above = Unit(tuple(part for part in kind.unit.powers if part[1] > 0))
        below = Unit(tuple((symbol, -power) for symbol, power in kind.unit.powers if power < 0))
        scale, is_money = self.multiple * self.share, str(above) in currencies.PLACES
        if self.is_in_hundredths:
            if above.powers and above.places != 2:
                raise Contradiction("hundredths of a currency")
            scale /= 100
        if below.powers and any(_size_in(below, one) != 1 for one in self.per):
            raise Contradiction("a rate per another unit")
        if not above.powers:
            return scale
        if self.share != 1:
            raise Contradiction("a share")
        if self.is_a_count and is_money:
            raise Contradiction("a count or an id")
        if any(str(above) not in codes for codes in self.currencies):
            raise Contradiction("another currency" if is_money else "money")
        # `Salary (month)` says what the money is for.
        periods = [one for one in self.units if is_money and one.lower().rstrip("s") in ("week", "month", "year")]
        if below.powers and any(_size_in(below, one) != 1 for one in periods):
            raise Contradiction("a rate per another unit")
        sizes = {_size_in(above, one) for one in self.units if one not in periods}
        if None in sizes or len(sizes) > 1:
            raise Contradiction("another unit")
        return scale * (next(iter(sizes), None) or 1)


def _size_in(ours: Unit, written: str) -> Fraction | None:
    """Return the size of a unit in ours, or None if it has none that is sure."""
    if written.lower() in (str(ours).lower(), f"{ours}s".lower()):
        return Fraction(1)
    with suppress(SourceError):
        theirs = Units().read(written)
        # A day of work or of leave is seldom 24 hours, and its week seldom 7 days.
        is_long = ours.dimension == SECOND.dimension and max(ours.size, theirs.size) >= DAY.size
        if theirs.dimension == ours.dimension and not (is_long and theirs.size != ours.size):
            return theirs.size / ours.size
    return None


@lru_cache(4096)
def measure_in(written: str) -> Measure:
    """Return what the words in a header's brackets, or those of --unit, say. The result is shared, so leave it be."""
    found, is_below = Measure(), False
    text = re.sub(r"(?i)\bper cent\b", "%", written).replace("GBp", "pence").replace("+/-", "±")
    text = re.sub(r"(?<=[0-9]) +%", "%", re.sub(r"\b1[,. ]000\b", "1000", text))
    for word in re.findall(r"/|[^\s/,;'’]+", text):
        if word.lower() in ("/", "per", "pro", "par", "je"):
            is_below = True
        elif is_below:
            found.per.append(_unit_named(word) or word)
            # `per 100`, `EUR/USD` and `per month` alone make it another quantity than its bare name.
            is_rate = found.currencies or found.units or found.is_in_hundredths
            found.is_understood &= bool(is_rate) and word[0].isalpha() and not _codes_of(word)
            is_below = False
        else:
            for part in _parts_of(word):
                _add(found, part)
    return found


def _parts_of(word: str) -> tuple[str, ...]:
    """Return a word, or the currency and the scale that `k€`, `TEUR` or `$000` joins."""
    for glued, scale in (_GLUED | {one: one for one in ("000", "000s", "mn", "Mio")}).items():
        for rest in {word.removeprefix(glued), word.removesuffix(glued)} - {word}:
            if _codes_of(rest) and not _codes_of(word):
                return rest, scale
    return (word,)


def _add(found: Measure, word: str) -> None:
    """Add what one word says."""
    small = word.lower().rstrip(".") or word
    is_label = len(word) == 1 and word.isupper() and word not in "KMLH"  # as in `Net (C)`
    if codes := [] if is_label else _codes_of(word):
        found.currencies.append(codes)
    if small in _HUNDREDTHS and not is_label:
        found.is_in_hundredths = True
    elif small in _MULTIPLES or word == "M" or (small in ("m", "mm") and found.currencies):
        found.multiple *= Fraction(_MULTIPLES.get(small, "1e6"))
    elif small in _SHARES:
        found.share *= Fraction(_SHARES[small])
    elif clock := next((clock for clock, pattern in _CLOCKS if re.fullmatch(pattern, small)), None):
        found.clock = clock
    elif word == "#":
        found.is_a_count = True
    elif small in _PERIODS:
        found.per.append(_PERIODS[small])
        found.is_understood = False
    elif not (codes or is_label) and (unit := _unit_named(word)):
        found.units.append(unit)
    elif not codes and small not in _HARMLESS:
        found.is_understood = False


def _codes_of(word: str) -> list[str]:
    """Return the currencies that a sign, a code or a name may stand for."""
    sign = _CURRENCY_NAMES.get(word.lower(), word if word in SIGNS else word.upper())
    if sign in _ALSO_WORDS:
        return []
    return SIGNS[sign].split() if sign in SIGNS else [sign] if sign in currencies.PLACES else []


def _unit_named(word: str) -> str | None:
    """Return the name of the unit that a word stands for, or None. It may be one with several meanings."""
    small = word.lower().rstrip(".")
    if small in _UNIT_NAMES:
        return _UNIT_NAMES[small]
    if small.removesuffix("s") in unit_table.AMBIGUOUS or word in unit_table.WITH_OFFSET:
        return word
    for name in dict.fromkeys((word, small) if len(small) > 2 else (word,)):
        name = re.sub(r"^([a-z]+)([23])$", r"\1^\2", name)  # NFKC makes m2 of m².
        with suppress(SourceError):
            return name if Units().read(name).powers else None
    return None
