"""Reads a cell that holds a time, or a date with a time.

Invariant: a zone or a part of a second is never dropped, and the order of day and month is never guessed.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.clock import SECONDS_A_DAY, read_time
from proofmint.claims.core.source import SourceError, quoted
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_numpy, bytes_of, text_array
from proofmint.pipeline.features.batch.spelling import BadCell, Spelling, plain, read_day

_TWELVE_HOURS = re.compile(r"(0?[1-9]|1[0-2])((?::[0-9]{2}){0,2}) ?([ap])\.?m\.?", re.I)
_DATE_AND_TIME = re.compile(r"(.*?[0-9日]),?(?: +|T)([0-9]{1,2}(?::| ?[AaPp]\.?[Mm]).*)")
_PLAIN_DATETIME = r"^[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}[ T](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9])?$"
_SECONDS_OF_DIGITS = {0: 36_000, 1: 3600, 3: 600, 4: 60, 6: 10, 7: 1}  # The key is a place in `hh:mm:ss`.


def read_time_cell(written: str) -> int:
    """Return the seconds since midnight. Raises BadCell."""
    text = plain(written[:100]).removesuffix(" Uhr")
    if found := _TWELVE_HOURS.fullmatch(text):
        text = f"{int(found[1]) % 12 + 12 * (found[3] in 'pP')}{found[2] or ':00'}"
    if re.fullmatch(r"0?[.,][0-9]+", text):
        raise BadCell(f"{quoted(written)} looks like a spreadsheet's part of a day; format the column as times")
    try:
        return int(read_time(text))
    except SourceError as error:
        raise BadCell(error.message) from None


def read_datetime_cell(written: str, spelling: Spelling) -> int:
    """Return the datetime's number. Raises as `read_day` does."""
    found = _DATE_AND_TIME.fullmatch(text := plain(written[:100]))
    if re.fullmatch(r"[0-9]{5}[.,][0-9]+", text):
        raise BadCell(f"{quoted(written)} looks like a spreadsheet's serial number; format it as a date with a time")
    midnight = read_day(found[1] if found else text, spelling.dates, spelling.is_guess) * SECONDS_A_DAY
    if not found and not spelling.omits_midnight:
        raise BadCell(f"{quoted(written)} has no time; save the column with its times, like 2025-01-31 00:00")
    return midnight + (read_time_cell(found[2]) if found else 0)


def at_midnight(datetimes: pa.Array) -> tuple[pa.Array, Rows]:
    """Return the cells with each plain time set to midnight, and the seconds that each has lost.

    The column then has few distinct cells. One with a zone, a part of a second or `pm` stays as it is.
    """
    rows = np.flatnonzero(as_numpy(pc.match_substring_regex(datetimes, _PLAIN_DATETIME)))
    ends, content = bytes_of(datetimes)
    content, seconds, lasts = content.copy(), np.zeros(len(datetimes), np.intp), ends[rows + 1]
    has_seconds = content[lasts - 6] == ord(":")
    starts = lasts - np.where(has_seconds, 8, 5)
    for place, worth in _SECONDS_OF_DIGITS.items():
        some = has_seconds if worth < 60 else slice(None)
        seconds[rows[some]] += (content[starts[some] + place] - ord("0")).astype(np.intp) * worth
        content[starts[some] + place] = ord("0")
    return text_array(ends, content), seconds


def dates_in(datetimes: pa.Array) -> pa.Array:
    """Return the cells without their times."""
    cells = [plain(cell[:100]) for cell in datetimes.to_pylist()]
    return pa.array([found[1] if (found := _DATE_AND_TIME.fullmatch(cell)) else cell for cell in cells], pa.string())
