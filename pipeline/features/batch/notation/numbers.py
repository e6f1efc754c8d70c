"""Reads amounts with an export's marks, such as `'-4.0`, `€-` and `12.-`, and durations. This module is trusted.

Invariant: a header's unit applies to a bare number, and never to a cell that has a unit of its own.
"""

import re
from fractions import Fraction

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Quantity, describe
from proofmint.claims.core.units import SECOND
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.spelling import (
    BadCell,
    CellNotation,
    Clock,
    Spelling,
    WrongGuess,
    currencies_of,
    label_on,
    plain,
    read_amount,
)

CLOCK = re.compile(
    r"([-+(]?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9]))?(?:[.,]([0-9]{1,9}))?(\)?)(?: ?(?:h|hrs|Std\.?))?"
)
# Python and pandas write a duration so, and a sheet's durations reach us so. Only its days have a sign.
_DAYS_AND_CLOCK = re.compile(r"(-?[0-9]{1,9}) days?,? \+?([0-9]{1,2}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]{1,9})?)")
_ISO_DURATION = re.compile(r"(-?)PT(?=[0-9])(?:([0-9]{1,9})H)?(?:([0-9]{1,9})M)?(?:([0-9]{1,9}(?:\.[0-9]{1,9})?)S)?")
_DEFUSED = re.compile(r"""'(?=[-+(0-9])(.*)|="(.*)\"""")
_DASH_FOR_ZERO = re.compile(r"([^-—\s0-9]*) *[-—]{1,2}\?{0,2} *([^-—\s0-9]*)")
_DASH_FOR_UNITS = re.compile(r"(?:€|EUR|CHF|S?Fr\.) ?-[.,][0-9]{2}|-[.,][0-9]{2} ?(?:€|EUR|CHF|S?Fr\.)")
_DASH_FOR_CENTS = re.compile(
    r"([^0-9]*?)(?<![0-9])([0-9]+|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\3[0-9]{3})*)(?!\3)[.,][-—]{1,2}([^-0-9]*)"
)


def is_duration(kind: Quantity) -> bool:
    """Return whether amounts of this type are lengths of time."""
    return kind.unit.dimension == SECOND.dimension


def undressed(written: str) -> str:
    """Return an amount without the apostrophe that keeps a spreadsheet from running it, and with no dash for zero."""
    text = plain(written)
    if len(text) > 100:
        return written
    if found := _DEFUSED.fullmatch(text):
        text = found[1] or found[2]
    if (found := _DASH_FOR_ZERO.fullmatch(text)) and currencies_of(found[1] + found[2]):
        return f"{found[1]}{found[2]} 0"
    if (found := _DASH_FOR_CENTS.fullmatch(text)) and not found[1].endswith((",", "'")):
        is_decimals = found[1].endswith(".") and not currencies_of(found[1].lstrip("-+( "))
        return text if is_decimals else found[1] + re.sub("[^0-9]", "", found[2]) + found[4]
    return text


def read_exported_amount(written: str, kind: Quantity, spelling: Spelling, notation: CellNotation) -> Fraction:
    """Return the amount in the unit of `kind`. Raise as `read_amount` does."""
    text = undressed(written)
    if (":" in text or "PT" in text) and (seconds := _seconds_in(text, kind, notation, spelling.is_guess)) is not None:
        return seconds / kind.unit.size
    if not text.strip("-—"):
        fix = "write 0 for zero, or leave the cell empty and give the input a `default`"
        raise BadCell(f"{quoted(written)} is not a number, as a bare dash may be zero or no value; {fix}")
    if _DASH_FOR_UNITS.fullmatch(text):
        raise BadCell(f"the dash in {quoted(written)} may be a minus or a zero; write a 0 before the decimals")
    value = read_amount(text, kind, spelling)
    if (notation.scale == 1 and not notation.doubt) or not value:
        return value
    if (label := label_on(text)) and not currencies_of(label):
        return value
    if notation.doubt:
        raise Unreadable("bad-value", notation.doubt)
    if label and notation.scale < 1:
        raise BadCell(f"{quoted(written)} has a currency's sign, and its header a smaller unit; see --unit")
    return value * notation.scale


def _seconds_in(text: str, kind: Quantity, notation: CellNotation, is_guess: bool) -> Fraction | None:
    """Return the length of a duration, or None if the cell is none. Raise as `read_amount` does."""
    clock, days, iso = (pattern.fullmatch(text) for pattern in (CLOCK, _DAYS_AND_CLOCK, _ISO_DURATION))
    if not is_duration(kind):
        if clock:
            fix = "if it is a duration, give the input a unit of time, such as `hour`"
            raise BadCell(f"{quoted(text)} is not {describe(kind)}; {fix}")
        return None
    if is_guess and (clock or days):
        raise WrongGuess
    if days:
        return 86_400 * int(days[1]) + 3600 * int(days[2]) + 60 * int(days[3]) + Fraction(days[4])
    if iso:
        return (3600 * int(iso[2] or 0) + 60 * int(iso[3] or 0) + Fraction(iso[4] or 0)) * (-1 if iso[1] else 1)
    if re.match(r"190[04]-0[12]-[0-9]{2} ", text):
        raise BadCell(f"{quoted(text)} is a day or more in a format for times of day; format the column as [h]:mm")
    if not clock or (clock[1] == "(") != bool(clock[6]):
        return None
    if clock[4] is None and notation.clock is None:
        raise BadCell(f"{quoted(text)} could be hours and minutes, or minutes and seconds; see --unit")
    is_in_hours = clock[4] is not None or notation.clock is Clock.HOURS
    if clock[4] is None and (clock[5] if is_in_hours else text[-1] not in "0123456789)"):
        raise BadCell(f"{quoted(text)} is not a duration in {notation.clock}; see --unit")
    seconds = (60 * int(clock[2]) + int(clock[3])) * (60 if is_in_hours else 1) + int(clock[4] or 0)
    return (seconds + Fraction(f"0.{clock[5] or 0}")) * (-1 if clock[1] in ("-", "(") else 1)
