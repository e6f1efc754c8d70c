"""Reads dates with two-digit years, with times, and in a pattern of the user's. This module is trusted.

Invariants:
- A century comes only from bounds that leave one. Bounds never choose between orders of the parts.
- A time with a zone gives a day only if --time-zone says where days are counted.
"""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.clock import SECONDS_A_DAY
from proofmint.claims.core.source import quoted
from proofmint.pipeline.features.batch.arrays import bytes_of
from proofmint.pipeline.features.batch.clock_cells import read_datetime_cell, read_time_cell
from proofmint.pipeline.features.batch.notation.date_patterns import compiled
from proofmint.pipeline.features.batch.notation.month_names import in_english
from proofmint.pipeline.features.batch.reading import DateOrder, Unreadable
from proofmint.pipeline.features.batch.spelling import (
    MONTH_NUMBERS,
    BadCell,
    CellNotation,
    Spelling,
    WrongGuess,
    days_in,
    plain,
    read_day,
)

AS_WRITTEN = "as-written"
YearMonthDay = tuple[int, int, int]  # They are the year, the month and the day.

_SHORT = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,2})")
_SHORT_NAMED = re.compile(
    r"(?:(?P<first>[0-9]{1,2})\.?[- /]?)?(?P<month>[a-z]{3,9})\.?[- /]?(?(first)|(?P<second>[0-9]{1,2})[, /-]) ?'?"
    r"(?P<year>[0-9]{2})"
)
_STAMP = re.compile(
    r"(?P<date>.*?[0-9日])(?:[,;]? +(?:at |- )?|T)(?P<time>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)"
    r"(?:[.,](?P<fraction>[0-9]+))?(?P<half> ?[AaPp]\.?[Mm]\.?)?(?: Uhr)? ?"
    r"(?P<zone>(?:[A-Z]{1,5} ?)?(?:[-+][0-9]{1,2}(?::?[0-9]{2})?)?)"
)
_OFFSET = re.compile(r"(?:Z|UTC|GMT)? ?(?:([-+])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?)?")
_PLAIN_TIME = r"([0-9])[ T](?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?$"
_ANY_TIME = r"([0-9日])(?:[,;]? +(?:at |- )?|T)[0-9]{1,2}(?::| ?[AaPp]\.?[Mm]).*$"


def without_times(cells: pa.Array) -> pa.Array:
    """Return the cells without whatever follows their dates, for the evidence on their order."""
    return pc.replace_substring_regex(cells, _ANY_TIME, r"\1")


def without_plain_times(cells: pa.Array, notation: CellNotation | None) -> pa.Array:
    """Cut off, all at once, the times that `read_date_cell` would pass by. The column then has few distinct cells."""
    if notation is None or notation.header_zone or notation.pattern or not (bytes_of(cells)[1] == ord(":")).any():
        return cells
    return pc.replace_substring_regex(cells, _PLAIN_TIME, r"\1")


def short_dates_in(written: str) -> dict[DateOrder, YearMonthDay]:
    """Return the parts of a date with a two-digit year, for each order in which the calendar has such a day."""
    text, orders = plain(written[:100]), dict[DateOrder, YearMonthDay]()
    if found := _SHORT.fullmatch(text):
        first, middle, last = map(int, found.group(1, 3, 4))
        if len(found[4]) == 2:
            orders = {DateOrder.DMY: (last, middle, first), DateOrder.MDY: (last, first, middle)}
        if len(found[1]) == 2:
            orders[DateOrder.YMD] = first, middle, last
    elif (found := _SHORT_NAMED.fullmatch(in_english(text).lower())) and found["month"] in MONTH_NUMBERS:
        parts = int(found["year"]), MONTH_NUMBERS[found["month"]], int(found["first"] or found["second"])
        orders = dict.fromkeys(DateOrder, parts)
    return {order: parts for order, parts in orders.items() if _day((2000 + parts[0], *parts[1:]))}


def looks_like_a_date(written: str) -> bool:
    """Tell whether a cell is a date in any order, with or without its century and a time."""
    text = found["date"] if (found := _STAMP.fullmatch(plain(written[:100]))) else written
    return bool(days_in(in_english(text[:100])) or short_dates_in(text))


def two_short_days(written: str, orders: dict[DateOrder, YearMonthDay]) -> Unreadable:
    """Return the error for a date whose parts could stand in these orders."""
    readings = " or ".join(dict.fromkeys("’{:02}-{:02}-{:02}".format(*parts) for parts in orders.values()))
    flags = " or ".join(f"--dates {order}" for order in orders)
    return Unreadable("bad-value", f"{quoted(written)} could be {readings}, as year-month-day; pass {flags}")


def zone_named(name: str) -> datetime.tzinfo:
    """Return the zone of an offset such as +01:00, or of a name such as Europe/Berlin. Raise Unreadable."""
    if name and (found := _OFFSET.fullmatch(name)):
        minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
        return datetime.timezone(datetime.timedelta(minutes=-minutes if found[1] == "-" else minutes))
    with suppress(KeyError, ValueError, OSError):
        if "/" in name:  # A short name, such as IST, stands for several zones.
            return ZoneInfo(name)
    fix = f"write one like Europe/Berlin, UTC or +01:00, or `{AS_WRITTEN}`"
    raise Unreadable("schema", f"--time-zone: there is no zone {quoted(name)}; {fix}")


def read_date_cell(written: str, spelling: Spelling) -> int:
    """Return the day's number. Raise as `read_day` does."""
    if (notation := spelling.notation) is None:
        return read_day(written, spelling.dates, spelling.is_guess)
    day, seconds, _, zone = _split(written, spelling, notation)
    zone = zone or notation.header_zone
    # Programs write a plain date as midnight in their own zone.
    if seconds is None or not zone or not (seconds or notation.zone):
        return day
    return _in_our_zone(written, day * SECONDS_A_DAY + seconds, zone, notation) // SECONDS_A_DAY


def read_moment_cell(written: str, spelling: Spelling) -> int:
    """Return the datetime's number. Raise as `read_day` does."""
    if (notation := spelling.notation) is None:
        return read_datetime_cell(written, spelling)
    try:
        day, seconds, fraction, zone = _split(written, spelling, notation)
    except BadCell:
        if looks_like_a_date(written) or notation.pattern:
            raise
        return read_datetime_cell(written, spelling)
    if seconds is None:
        return read_datetime_cell(datetime.date.fromordinal(day).isoformat(), spelling)
    if fraction.strip("0"):
        raise BadCell(f"{quoted(written)} is not in whole seconds, and it is never rounded to fit")
    zone, moment = zone or (notation.zone and notation.header_zone), day * SECONDS_A_DAY + seconds
    return _in_our_zone(written, moment, zone, notation) if zone else moment


def _split(written: str, spelling: Spelling, notation: CellNotation) -> tuple[int, int | None, str, str | None]:
    """Return a cell's day, its seconds since midnight if it has a time, any part of a second, and its zone."""
    text = plain(written[:100])
    if notation.pattern and (found := compiled(notation.pattern).fullmatch(text)):
        parts, seconds = found.groupdict(), None
        if "hour" in parts:
            half = f" {parts['half']}m" if "half" in parts else ""
            seconds = read_time_cell(f"{parts['hour']}:{parts.get('minute', '00')}:{parts.get('second', '00')}{half}")
        return _day_by_pattern(text, found, notation), seconds, parts.get("fraction", ""), parts.get("zone")
    if not (found := _STAMP.fullmatch(text)):
        return _day_of(text, spelling, notation), None, "", None
    seconds = read_time_cell(found["time"] + (found["half"] or ""))
    return _day_of(found["date"], spelling, notation), seconds, found["fraction"] or "", found["zone"]


def _in_our_zone(written: str, moment: int, zone: str, notation: CellNotation) -> int:
    """Return a moment of another zone on the clock of --time-zone. Raise BadCell."""
    if notation.zone == AS_WRITTEN:
        return moment
    if notation.zone is None:
        fix = f"pass --time-zone with the rule's own, such as Europe/Berlin, or --time-zone {AS_WRITTEN}"
        raise BadCell(f"{quoted(written)} has a time zone ({zone}), and may be another day or hour elsewhere; {fix}")
    try:
        day, seconds = divmod(moment, SECONDS_A_DAY)
        theirs = (datetime.datetime.fromordinal(day) + datetime.timedelta(seconds=seconds)).replace(
            tzinfo=zone_named(zone)
        )
        ours = theirs.astimezone(zone_named(notation.zone))
    except (Unreadable, OverflowError):
        fix = f"export it with an offset such as +01:00, or pass --time-zone {AS_WRITTEN}"
        raise BadCell(f"{quoted(written)} cannot be converted from the zone {quoted(zone)}; {fix}") from None
    if theirs.utcoffset() != theirs.replace(fold=1).utcoffset():
        raise BadCell(f"{quoted(written)} falls in a change of the clocks in {zone}; export it with its offset")
    return ours.toordinal() * SECONDS_A_DAY + 3600 * ours.hour + 60 * ours.minute + ours.second


@lru_cache(100_000)
def _day_of(text: str, spelling: Spelling, notation: CellNotation) -> int:
    """Return the number of a date with no time. Raise as `read_day` does."""
    if notation.pattern:
        if found := compiled(notation.pattern).fullmatch(text):
            return _day_by_pattern(text, found, notation)
        if not (len(days := days_in(text)) == len(DateOrder) and not text.isdigit()):
            raise BadCell(f"{quoted(text)} does not fit the date format {quoted(notation.pattern)}")
        return days[DateOrder.YMD]
    if not (orders := short_dates_in(text)):
        try:
            return read_day(
                english if days_in(english := in_english(text)) else text, spelling.dates, spelling.is_guess
            )
        except BadCell as bad:
            raise BadCell(f"{bad}, or see --date-format" if str(bad).endswith("-31") else str(bad)) from None
    if not notation.has_one_century:
        raise _no_century(text)
    if spelling.is_guess and (len(orders) < len(DateOrder) or len({*orders.values()}) > 1):
        raise WrongGuess
    if spelling.dates is None and len({*orders.values()}) > 1:
        orders.pop(DateOrder.YMD, None)  # The whole column has been seen, and would have left this order in doubt.
    if spelling.dates is None and len({*orders.values()}) > 1:
        raise two_short_days(text, orders)
    if spelling.dates is not None and spelling.dates not in orders:
        raise BadCell(f"{quoted(text)} is not a date in the order {spelling.dates}; see --dates")
    return _in_its_century(text, orders[spelling.dates or next(iter(orders))], notation)


def _day_by_pattern(text: str, found: re.Match[str], notation: CellNotation) -> int:
    """Return the number of a date that fits its pattern. Raise BadCell."""
    parts = found.groupdict()
    name = parts.get("month_name")
    month = MONTH_NUMBERS.get(in_english(name).lower(), 0) if name else int(parts.get("month", 1))
    year = int(parts.get("year") or parts["short_year"])
    if "short_year" in parts:
        day = _in_its_century(text, (year, month, int(parts.get("day", 1))), notation)
    else:
        day = _day((year, month, int(parts.get("day", 1))))
    later = int(parts.get("day_of_year", 1)) - 1
    if not day or not 0 <= later <= _day((datetime.date.fromordinal(day).year, 12, 31)) - day:
        raise BadCell(f"there is no such day as {quoted(text)} in the date format {quoted(notation.pattern or '')}")
    return day + later


def _in_its_century(text: str, parts: YearMonthDay, notation: CellNotation) -> int:
    """Return the number of the one day within the bounds that has these parts. Raise BadCell."""
    if not _day((2000 + parts[0], *parts[1:])):
        raise BadCell(f"there is no such day as {quoted(text)}")
    if notation.days is not None:
        first, last = (datetime.date.fromordinal(day) for day in notation.days)
        years = [year for year in range(first.year // 100 * 100 + parts[0], last.year + 1, 100) if year >= first.year]
        if len(years) > 1:
            years = [year for year in years if notation.days[0] <= _day((year, *parts[1:])) <= notation.days[1]]
        if len(years) == 1 and (day := _day((years[0], *parts[1:]))):
            return day
        if len(years) < 2:
            raise BadCell(f"{quoted(text)} is in no century a day from {first} to {last}")
    raise _no_century(text)


def _no_century(text: str) -> BadCell:
    fix = "write the full year, or give the date input a `min` and a `max` less than 100 years apart"
    return BadCell(f"{quoted(text)} has a two-digit year, and its century is in doubt; {fix}")


def _day(parts: YearMonthDay) -> int:
    """Return the day's number, or 0 if there is no such day."""
    try:
        return datetime.date(*parts).toordinal()
    except ValueError:
        return 0
