"""Works out what a column's header and the flags say of its cells. This module is trusted.

Invariant: a unit, a date format or a zone in a header is honoured or stops the run, unless a flag overrides it.
"""

import re
import shlex
from dataclasses import replace
from fractions import Fraction

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, Plain, Quantity, describe
from proofmint.claims.core.units import DAY, HOUR
from proofmint.pipeline.features.batch.notation.date_patterns import compiled, order_of, pattern_in
from proofmint.pipeline.features.batch.notation.dates import AS_WRITTEN, zone_named
from proofmint.pipeline.features.batch.notation.headers import ZONE, split_header
from proofmint.pipeline.features.batch.notation.hints import unit_among_words, unit_in_titles, zone_among_words
from proofmint.pipeline.features.batch.notation.measures import Contradiction, Measure, measure_in
from proofmint.pipeline.features.batch.notation.numbers import is_duration
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, Reading, Unreadable
from proofmint.pipeline.features.batch.spelling import CellNotation, Clock, Spelling

AS_IT_STANDS = "1"
PERCENTAGES = "percentages in "  # With a header, it is the key under which a sheet says `all` or `some`.
_CLOCK_FORMAT = re.compile(r"(?i)\b(?:(?:dd?|hh?|mm?|ss?)(?:[:.](?:hh?|mm?|ms|ss?|ff+))+|hhmm(?:ss)?|mmss)\b")


def with_notation(spelling: Spelling, header: str, domain: Domain, reading: Reading, how: dict[str, str]) -> Spelling:
    """Return the spelling of one column, or of one field that it holds. Raise Unreadable."""
    if not reading.reads_exports:
        return spelling
    if isinstance(domain.type, Quantity):
        return replace(spelling, notation=_of_amounts(header, domain, domain.type, reading, how))
    if domain.type in (Plain.DATE, Plain.DATETIME):
        return _of_dates(spelling, header, domain, reading, how["format"])
    return spelling


def _of_amounts(header: str, domain: Domain, kind: Quantity, reading: Reading, how: dict[str, str]) -> CellNotation:
    """Return what a bare number counts, by --unit or else by the header."""
    told, flag = reading.units.get(header), f"--unit {shlex.quote(header.strip()[:100])}="
    if told in (AS_IT_STANDS, str(kind.unit)):
        return CellNotation(unit=told, clock=Clock.HOURS if kind.unit.size == HOUR.size else None)
    note = " ".join(split_header(header)[1]) if told is None else told
    measure, where = measure_in(note), f"the column {quoted(header)}" if told is None else f"--unit: {quoted(note)}"
    if told is not None and (not measure.is_understood or measure == Measure()):
        raise Unreadable("schema", f"{where} is no unit; write one like hour, cents, thousands, %, h:mm or m:ss, or 1")
    as_it_stands = f"{flag}{str(kind.unit) or AS_IT_STANDS} to read its numbers as they stand"
    try:
        scale = measure.scale(kind)
    except Contradiction as other:
        fix = f"choose another column with --column, change the rule's type, or pass {as_it_stands}"
        raise Unreadable("schema", f"{where} says {other}, and the rule has {describe(kind)}; {fix}") from None
    is_doubtful = False
    if told is None and scale != 1:
        shown = how.get(PERCENTAGES + header)
        is_fraction = domain.most is not None and domain.most <= 1
        counts_points = domain.step == 1 or (domain.most is not None and 10 <= domain.most <= 100)
        if shown == "all" and measure.share != 1:  # The sheet stores 19% as 0.19.
            scale, is_doubtful = Fraction(1), counts_points
        elif not kind.unit.powers and scale == measure.share == Fraction(1, 100) and not shown:
            scale, is_doubtful = Fraction(1) if counts_points else scale, not (is_fraction or counts_points)
        else:  # A sheet's format may show thousands of what it stores in full.
            is_doubtful = not kind.unit.powers or (measure.multiple != 1 and how["format"] == "workbook")
            is_doubtful |= len(note) == 1 and not measure.units  # `Net (c)` may follow `Gross (a)` and `Tax (b)`.
    doubt = None
    if is_doubtful:
        doubt = (
            f"it is in doubt whether the header's {quoted(note)} is still to be applied; pass "
            f"{flag}{shlex.quote(note)} to apply it, or {as_it_stands}"
        )
    elif told is None and scale == 1 and (hint := _hint_against(header, measure, kind, reading, how)):
        fix = f"pass {as_it_stands}, or give --unit what they count, such as cents, thousands or minute"
        doubt = f"{hint}, and the rule has {describe(kind)}; {fix}"
    clock = measure.clock
    if told is None and is_duration(kind) and not clock and (form := _CLOCK_FORMAT.search(note)):
        fix = f"export it as h:mm:ss or as decimals, or pass {as_it_stands}"
        raise Unreadable("schema", f"{where} is written as {quoted(form[0])}, which is not read; {fix}")
    if clock is None and is_duration(kind) and measure.units and scale * kind.unit.size == HOUR.size:
        clock = Clock.HOURS
    if told is None and kind.unit.size >= DAY.size:  # Only a flag can say that a day of this column has 24 hours.
        clock = None
    unit = note if measure.units or scale != 1 else None
    return CellNotation(unit=unit, scale=scale, doubt=doubt, clock=clock)


def _hint_against(header: str, measure: Measure, kind: Quantity, reading: Reading, how: dict[str, str]) -> str | None:
    """Return what speaks against reading a bare number in the rule's unit, though the header converts nothing."""
    if measure.clock and is_duration(kind):
        return f"a cell under {measure.clock} holds a bare number"
    if word := unit_among_words(header, kind, reading):
        return f"the header says {quoted(word)}"
    if word := unit_in_titles(how, kind, has_own_currency=bool(measure.currencies)):
        return f"a title or a caption says that amounts are in {quoted(word)}"
    return None


def _of_dates(spelling: Spelling, header: str, domain: Domain, reading: Reading, kind_of_file: str) -> Spelling:
    """Return the spelling with the column's pattern, zones and bounds."""
    notes = split_header(header)[1]
    own = next(filter(None, map(pattern_in, notes)), None)
    pattern = reading.date_formats.get(header) or own or reading.date_formats.get(EVERY_COLUMN)
    if own and header not in reading.date_formats and reading.dates not in (None, order_of(own)):
        fix = f"leave out the flag, or pass --date-format {shlex.quote(header.strip()[:100])}=PATTERN"
        raise Unreadable("schema", f"the column {quoted(header)} contradicts --dates {reading.dates}; {fix}")
    iso = pattern and compiled(pattern).match("2025-01-02")
    if iso and iso.groupdict().get("month") == "02" and kind_of_file in ("workbook", "parquet", "arrow"):
        raise Unreadable("schema", f"the date format {quoted(pattern or '')} would swap stored dates; save this as CSV")
    if reading.time_zone not in (None, AS_WRITTEN):
        zone_named(reading.time_zone or "")
    days = None
    if domain.least is not None and domain.most is not None:
        size = 1 if domain.type is Plain.DATE else 86_400
        days = int(domain.least // size), int(domain.most // size)
    zone = next((found[0] for note in notes if (found := re.search(rf"\b(?:{ZONE.pattern})(?!\w)", note))), None)
    zone = zone or zone_among_words(header, reading)
    notation = CellNotation(pattern=pattern, days=days, header_zone=zone, zone=reading.time_zone)
    return replace(spelling, dates=order_of(pattern) if pattern else spelling.dates, notation=notation)
