"""Reads one cell as people and spreadsheets spell it.

Invariant: what could mean two things is never guessed, and no float touches a value.
"""

import datetime
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cache, lru_cache

from proofmint.claims.check.value_reader import ValueReader, as_node
from proofmint.claims.core import currencies, limits
from proofmint.claims.core.numerals import read_numeral
from proofmint.claims.core.source import Diagnostics, Place, Source, listing, quoted, suggestion
from proofmint.claims.core.text import normal_text
from proofmint.claims.core.types import Domain, Quantity, describe
from proofmint.claims.core.units import Units
from proofmint.pipeline.features.batch.reading import DateOrder, DecimalMark, Unreadable

MARKS = {DecimalMark.POINT: ".", DecimalMark.COMMA: ","}
SIGNS = {
    "$": "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU DOP JMD TTD BBD BSD BZD BMD KYD XCD FJD NAD",
    "US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "S$": "SGD", "HK$": "HKD",
    "R$": "BRL", "€": "EUR", "£": "GBP GIP FKP SHP EGP", "¥": "JPY CNY", "￥": "JPY CNY", "円": "JPY", "元": "CNY",
    "₹": "INR", "Rs": "INR PKR LKR NPR", "Rs.": "INR PKR LKR NPR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS",
    "₫": "VND", "₴": "UAH", "₦": "NGN", "₱": "PHP", "฿": "THB", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "R": "ZAR",
    "kr": "SEK NOK DKK ISK", "kr.": "SEK NOK DKK ISK", "Fr.": "CHF", "SFr.": "CHF", "MX$": "MXN", "NT$": "TWD",
    "Rp": "IDR", "RM": "MYR", "lei": "RON", "лв.": "BGN", "руб.": "RUB", "грн.": "UAH", "TL": "TRY", "Euro": "EUR",
}  # fmt: skip
# A number format may show these beside an amount of money without making it another amount.
_HARMLESS_LABELS = frozenset(("per", "p.a.", "p.m.", "net", "gross", "cr", "dr", "each", "e"))
# Not all of NFKC, which would make 102 of 10².
_PLAINER = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u00a0\u202f\u2009\u3000\u2212\u2013’", "    --'", "\u200b\u200e\u200f\ufeff"
)
_AMOUNT = re.compile(
    r"(?P<sign>[-+(]?) *(?P<before>Rs\.|kr\.|Fr\.|[^-+(0-9., ]*) *(?P<inner>[-+(]?) *"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' _]*[0-9])?)(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    r"(?P<closing>[-)]?) *(?P<after>[^-)]*?) *(?P<last>[-)]?)"
)
# In threes, or in twos and a last three as in India.
_GROUPED = r"[1-9][0-9]{0,2}([%s' _])(?:(?:[0-9]{3}\2)*|(?:[0-9]{2}\2)+)[0-9]{3}"
_SPELT_WITH = {
    mark: re.compile(rf"([0-9]*|{_GROUPED % other})(?:[{sign}]([0-9]+))?")
    for mark, sign, other in ((DecimalMark.POINT, ".", ","), (DecimalMark.COMMA, ",", "."))
}
_RATIO = re.compile(r"-?[0-9]+/[0-9]+")
_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? AM) ?(?:Z|UTC|[-+][0-9]{2}:?[0-9]{2})?$", re.I)
_YEAR_FIRST = re.compile(r"([0-9]{4})(?:[-/.年] ?([0-9]{1,2})[-/.月] ?([0-9]{1,2})日?|([0-9]{2})([0-9]{2}))")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4})")
_NAMED_MONTH = re.compile(
    r"(?:(?P<first>[0-9]{1,2})(?:st|nd|rd|th|\.)?[- /]?)?(?P<month>[a-z]{3,9})\.?[- /]?"
    r"(?(first)|(?P<second>[0-9]{1,2})(?:st|nd|rd|th)?[, /-]),? ?(?P<year>[0-9]{4})"
)
_TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui"), 1)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "f", "0", "falsch", "nein", "faux", "non"), 0)


class BadCell(Exception):
    """A cell cannot be read. Its row is invalid, and the other rows are still checked."""


class WrongGuess(Exception):
    """A cell could change the spelling that was guessed from the top of its column."""


class Clock(StrEnum):
    """How a duration of two parts, such as 1:30, is meant."""

    HOURS = "h:mm"
    MINUTES = "m:ss"


@dataclass(frozen=True, kw_only=True)
class CellNotation:
    """What a column's header, the flags and the input's bounds say of its cells."""

    unit: str | None = None  # This is the unit of a bare number, as the header or a flag writes it.
    scale: Fraction = Fraction(1)  # This is its size in the rule's unit.
    doubt: str | None = None  # It says why a bare number stops the run.
    clock: Clock | None = None
    pattern: str | None = None  # It is that of the dates.
    days: tuple[int, int] | None = None  # A two-digit year lies between these.
    header_zone: str | None = None
    zone: str | None = None  # Times with a zone are converted to this one.

    @property
    def has_one_century(self) -> bool:
        """Return whether the bounds leave one century for some two-digit year."""
        return self.days is not None and self.days[1] - self.days[0] < 2 * 36_524


@dataclass(frozen=True)
class Spelling:
    """How one column is spelt, as far as that is known."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    is_guess: bool = False  # Only the top of the column has been seen.
    is_earlier: bool = False  # It is for an `EarlierReading`.
    omits_midnight: bool = False  # A sheet's datetime at midnight reads as its date alone.
    notation: CellNotation | None = None  # Without it, the notation of exports is not read.

    def in_words(self) -> list[str]:
        """Return what the report shows of the notation."""
        told = self.notation or CellNotation()
        return [str(one) for one in (told.unit, told.clock, told.pattern, told.zone) if one]


TYPED = Spelling(DecimalMark.POINT)  # of a number that was never text


def plain(written: str) -> str:
    """Return the text trimmed, with plain characters in place of wide digits and unusual spaces and signs."""
    return (written if written.isascii() else written.translate(_PLAINER)).strip()


def numerals_in(written: str) -> dict[DecimalMark, str]:
    """Return the digits of an amount with a decimal point, for each mark that they make sense with."""
    amount = _AMOUNT.fullmatch(plain(written)) if len(written) <= limits.WRITTEN_DIGITS else None
    return _numerals(amount) if amount else {}


def _numerals(amount: re.Match[str]) -> dict[DecimalMark, str]:
    """Do as `numerals_in` for an amount that is already matched."""
    found = {mark: m for mark, spelt in _SPELT_WITH.items() if (m := spelt.fullmatch(amount["digits"]))}
    if amount["exponent"] and len(found) > 1:  # Nobody groups the digits of 1.234E+05.
        found = {mark: m for mark, m in found.items() if not m[2]} or found
    return {mark: f"{m[1].replace(m[2] or ' ', '') or 0}.{m[3] or 0}" for mark, m in found.items()}


def is_in_cents(domain: Domain) -> bool:
    """Tell whether a domain holds only amounts of money with at most two decimal places."""
    return isinstance(domain.type, Quantity) and domain.type.unit.places is not None and (domain.step or 0) * 100 >= 1


def is_amount(written: str) -> bool:
    """Tell whether a cell is a number, alone or with a currency or a percent sign."""
    amount = _AMOUNT.fullmatch(plain(written)) if len(written) <= 100 else None
    label = amount and (amount["before"] or amount["after"])
    return bool(amount and _numerals(amount)) and (not label or label == "%" or bool(currencies_of(label)))


def label_on(written: str) -> str:
    """Return the sign or the unit that stands beside an amount, if any."""
    amount = _AMOUNT.fullmatch(plain(written))
    return amount["before"] or amount["after"] if amount and not _RATIO.fullmatch(written) else ""


def read_amount(written: str, kind: Quantity, spelling: Spelling) -> Fraction:
    """Return the amount in the unit of `kind`. Raise BadCell and WrongGuess, or Unreadable if it has two readings."""
    if len(written) > limits.WRITTEN_DIGITS:
        raise BadCell(f"a number may be written with at most {limits.WRITTEN_DIGITS:,} digits")
    text = plain(written)
    if _RATIO.fullmatch(text):
        return _as_in_a_claim_file(text, kind)
    amount = _AMOUNT.fullmatch(text)
    signs = amount and "".join(amount.group("sign", "inner", "closing", "last"))
    if not amount or signs not in ("", "+", "-", "()") or (amount["before"] and amount["after"]):
        raise BadCell(f"{quoted(written)} is not a number")
    numeral = _one_numeral(written, _numerals(amount), spelling)
    value = read_numeral(numeral) * (-1 if signs in ("-", "()") else 1)
    if exponent := int(amount["exponent"] or 0):
        if spelling is not TYPED and _has_lost_digits(amount, numeral, spelling):
            raise BadCell(f"{quoted(written)} has lost digits; format the column as a number, and save it again")
        value *= Fraction(10) ** exponent
    label = amount["before"] or amount["after"]
    if not label or label == str(kind.unit) or _is_its_currency(written, label, kind):
        return value
    if amount["before"]:
        raise BadCell(f"{quoted(written)} is not a number")
    try:
        return value * _one(label, kind)
    except BadCell:
        raise BadCell(f"{quoted(written)} is not {describe(kind)}") from None


def _has_lost_digits(amount: re.Match[str], numeral: str, spelling: Spelling) -> bool:
    """Tell whether a program rounded a number to a few digits, as in 1.23457e+06. A round 1e6 or 2.5E+06 is exact."""
    exponent, digits = int(amount["exponent"]), sum(map(str.isdigit, amount["digits"]))
    if exponent <= len(numeral.partition(".")[2]):
        return False
    return exponent > 10 or (not spelling.is_earlier and digits >= (3 if "+" in amount["exponent"] else 6))


def _one_numeral(written: str, numerals: dict[DecimalMark, str], spelling: Spelling) -> str:
    """Return the reading that the column's spelling allows. Raise as `read_amount` does."""
    if not numerals:
        raise BadCell(f"{quoted(written)} is not a number")
    if spelling.is_guess and spelling.decimal not in numerals and len(numerals) <= len({*numerals.values()}):
        raise WrongGuess
    if spelling.decimal is not None:
        if spelling.decimal not in numerals:
            raise BadCell(f"{quoted(written)} is not a number with a decimal {spelling.decimal}; see --decimal")
        return numerals[spelling.decimal]
    if len({*numerals.values()}) > 1:
        raise two_amounts(written)
    return next(iter(numerals.values()))


def two_amounts(written: str) -> Unreadable:
    """Return the error for an amount that has two readings."""
    readings = " or ".join(numeral.removesuffix(".0") for numeral in numerals_in(written).values())
    return Unreadable("bad-value", f"{quoted(written)} could be {readings}; pass --decimal point or --decimal comma")


def currencies_of(label: str) -> list[str]:
    """Return the currencies that a sign or a code may stand for."""
    return SIGNS[label].split() if label in SIGNS else [label] if label in currencies.PLACES else []


def why_mislabelled(label: str, kind: Quantity) -> str | None:
    """Return why a number that a sheet shows with this label cannot be taken as a `kind`, or None if it can."""
    if "%" in label:
        return (
            "its number format adds a % sign as text, so 5% is stored as 5; use a percentage format, or remove the sign"
        )
    ours, *per = str(kind.unit).split("/")
    for word in re.split(r"[\s/]+", label) if ours in currencies.PLACES else ():
        if codes := currencies_of(word) or currencies_of(word.strip(",.")):
            if ours not in codes:
                return f"its number format shows {quoted(word)}, another currency, and this is {describe(kind)}"
        elif any(map(_is_a_letter_or_currency, word)) and not _is_harmless(word.lower(), per):
            return (
                f"its number format shows {quoted(word)}, which may be another currency or scale, and this is "
                f"{describe(kind)}; show the currency's code, or no text"
            )
    with suppress(BadCell):
        if _one(label, kind) != 1:
            return f"its number format shows the unit {quoted(label)}, and this is {describe(kind)}"
    return None


def _is_a_letter_or_currency(character: str) -> bool:
    return character.isalpha() or unicodedata.category(character) == "Sc"


def _is_harmless(word: str, per: Collection[str]) -> bool:
    """Tell whether a word says nothing of the currency, or shortens a unit that the amount is per."""
    return word in _HARMLESS_LABELS or any(word in (unit, unit[0], unit[0] + unit[-1], unit[:2]) for unit in per)


def _is_its_currency(written: str, label: str, kind: Quantity) -> bool:
    """Return whether the label is a sign of the amount's currency. Raise BadCell if it is another's."""
    codes = currencies_of(label)
    if codes and str(kind.unit).partition("/")[0] not in codes:
        raise BadCell(f"{quoted(written)} is in another currency, and this is {describe(kind)}")
    return bool(codes)


@lru_cache(1024)
def _one(label: str, kind: Quantity) -> Fraction:
    """Return the size of the labelled unit in the unit of `kind`. Raise BadCell."""
    return _as_in_a_claim_file("1%" if label == "%" else f"1 {label}", kind)


def _as_in_a_claim_file(written: str, kind: Quantity) -> Fraction:
    """Return the amount as a claim file's `given` would read it. Raise BadCell."""
    diagnostics = Diagnostics()
    value = ValueReader(Units(), diagnostics).read(as_node(written, Place(Source("", ""))), Domain(kind))
    if not isinstance(value, Fraction):
        raise BadCell(diagnostics.last()[1])
    return value


def days_in(written: str) -> dict[DateOrder, int]:
    """Return the day that a date means, for each order in which it makes sense."""
    text = _MIDNIGHT.sub("", plain(written[:100]))
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, found.group(1, 3, 4))
        days = {DateOrder.DMY: _day(year, second, first), DateOrder.MDY: _day(year, first, second)}
        return {order: day for order, day in days.items() if day}
    day = None
    if found := _YEAR_FIRST.fullmatch(text):
        day = _day(*[int(part) for part in found.groups() if part])
    elif (found := _NAMED_MONTH.fullmatch(text.lower())) and found["month"] in MONTH_NUMBERS:
        day = _day(int(found["year"]), MONTH_NUMBERS[found["month"]], int(found["first"] or found["second"]))
    return dict.fromkeys(DateOrder, day) if day else {}


def _day(year: int, month: int, day: int) -> int | None:
    """Return the day's number, or None if there is no such day."""
    try:
        return datetime.date(year, month, day).toordinal()
    except ValueError:
        return None


@lru_cache(100_000)
def read_day(written: str, order: DateOrder | None, is_guess: bool = False) -> int:
    """Return the day's number.

    Raises BadCell, Unreadable if it has two readings, or WrongGuess if `order` is only a guess.
    """
    days = days_in(written)
    if is_guess and days and order not in days and len(days) <= len({*days.values()}):
        raise WrongGuess
    if order is None and len({*days.values()}) > 1:
        raise two_days(written)
    if order in days or (days and order is None):
        return days[order or next(iter(days))]
    if days:
        raise BadCell(f"{quoted(written)} is not a date in the order {order}; see --dates")
    if re.fullmatch(r"[0-9]{5}(\.0*)?", written.strip()):
        raise BadCell(f"{quoted(written)} looks like a spreadsheet's serial number; format the column as dates")
    raise BadCell(f"{quoted(written)} is not a date; write a day that exists, with its full year, like 2025-01-31")


def two_days(written: str) -> Unreadable:
    """Return the error for a date that has two readings."""
    readings = " or ".join(datetime.date.fromordinal(day).isoformat() for day in days_in(written).values())
    return Unreadable("bad-value", f"{quoted(written)} could be {readings}; pass --dates dmy or --dates mdy")


def read_truth(written: str) -> int:
    """Return 1 for a word that means true, and 0 for one that means false. Raise BadCell."""
    if (word := plain(written).lower()) not in _TRUTHS:
        raise BadCell(f"{quoted(written)} is not a bool; write true or false, or yes or no")
    return _TRUTHS[word]


def read_choice(written: str, names: tuple[str, ...]) -> str:
    """Return the one name that the cell spells. Raise BadCell."""
    written = normal_text(written, is_cell=True) if written not in names else written
    alike = [written] if written in names else _by_folded(names).get(folded(written), [])
    if len(alike) > 1:
        alike = [name for name in alike if name == written.strip()]
    if len(alike) != 1:
        raise BadCell(f"{quoted(written)} is not one of {listing(names)}{suggestion(written, names)}")
    return alike[0]


@cache
def _by_folded(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Return the names by their folded spelling."""
    return {folded(name): [other for other in names if folded(other) == folded(name)] for name in names}


def folded(written: str) -> str:
    """Return the text without differences of case or of Unicode form."""
    return unicodedata.normalize("NFC", plain(written)).casefold()
