"""Brings the cells of a key to the forms in which they are compared, and to one number for each row.

The *exact* form of a cell is its normal text. The *loose* form also drops what people and spreadsheets change without
meaning to: case, spaces, leading zeros, and the spelling of a number or a date.

This module is trusted. Invariants:
- Cells with one exact form have one loose form, and texts that are equal get one number.
- No form depends on the other cells of the column.
"""

import datetime
import hashlib
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.core.text import normal_text
from proofmint.claims.lower.integer_columns import Flags
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, as_texts, bytes_of, one_text, text_array
from proofmint.pipeline.features.batch.clock_cells import read_time_cell
from proofmint.pipeline.features.batch.reading import DateOrder
from proofmint.pipeline.features.batch.spelling import MONTH_NUMBERS, BadCell, days_in

# This is a kind of date or number, or a count of digits, which is negative for a stored number.
KeySpelling = str | int
_CLEAR, _YEAR_LAST, _MONTH = "clear", "year last", "month"  # The orders of day and month are the other kinds of date.
_POINTED, _UNPOINTED, _ZONED, _LOCAL = "1.234", "1234", "with a zone", "with no zone"
OFFSET = r"(?:[zZ]|(?i:utc)|(?P<sign>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2}))$"
_DECLARE = "write them alike, or declare {} under `inputs`: as %s, or as `text` to compare them as they are written"
ONE_OR_TWO = "may be one key or two; " + _DECLARE % "`integer` or `date` for one"
Words = NDArray[np.uint64]
_ASCII_SPACES = "".join(filter(str.isspace, map(chr, range(128))))
_DATE = (
    r"[0-9]{1,4}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{1,4}"
    r"|[0-9]{1,2}[a-z]{0,2}\.?[- /]?[a-z]{3,9}\.?[- /,]{0,2}[0-9]{2,4}|[a-z]{3,9}\.? [0-9]{1,2}[a-z]{0,2},? [0-9]{4}"
    r"|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.?[-/ ']{1,2}(?:[0-9]{2}){1,2}"
    r"|[0-9]{1,2}[-/.](?:19|20)[0-9]{2}|(?:19|20)[0-9]{2}[-/](?:0?[1-9]|1[0-2])"
)
_TIME = r"^[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[ap]\.?m\.?)?$"
_PLAINER = str.maketrans("‘’ʼ´“”‒–—−", "''''\"\"----")
_DATE_AND_TIME = rf"^(?P<date>{_DATE})(?:[t, ]+0?(?P<time>[0-9]{{1,2}}:.*))?$"
_NUMERAL_STEPS = (
    (r"^([-+']?[0-9]{1,3})[,']([0-9]{3})(?:[,']([0-9]{3}))?(?:[,']([0-9]{3}))?(\.[0-9]*)?$", r"\1\2\3\4\5"),
    (r"^([-+']?[0-9]+)[.,]0*$", r"\1"),
    (r"^([-+']?[0-9]*)[.,]([0-9]*[1-9])0*$", r"\1.\2"),
)
LOST_DIGITS = "has lost digits; format the column as text, and save it again"
_ERRORS = "#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #NV #BEZUG! #WERT! #ZAHL! #VALEUR!".split()  # noqa: SIM905
_MOST_ZEROS, _SAMPLE = 40, 2000
_LONGEST = 128  # A longer text, in bytes, is hashed by itself.
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)


def exact_texts(texts: pa.Array, check: Callable[[str], None] | None) -> pa.Array:
    """Return each cell's normal text. `check` is shown each cell that is not ASCII."""

    def normal(written: str) -> str:
        if check:
            check(written)
        return normal_text(written, is_cell=True)

    content = bytes_of(texts)[1]
    if len(content) and content.max() > 127:
        texts = _rewritten(texts, ~as_numpy(pc.string_is_ascii(texts)), normal)
    return pc.ascii_trim(texts, _ASCII_SPACES) if len(content) and content.min() <= ord(" ") else texts


def loose_texts(exact: pa.Array, order: DateOrder | None = None) -> tuple[pa.Array, dict[KeySpelling, int]]:
    """Return each cell's loose form, and for each way to write a date the first cell that shows it.

    `order` is that of the file's dates, if a flag or another column gives it.
    """
    if 2 * len(pc.unique(exact[:_SAMPLE])) > len(exact[:_SAMPLE]):
        return _loose_texts(exact, order)
    encoded = pc.dictionary_encode(exact)  # Periods and dates repeat, so each is worked out once.
    (loose, ways), indices = _loose_texts(encoded.dictionary, order), as_numpy(encoded.indices)
    return loose.take(encoded.indices), {way: int(np.argmax(indices == at)) for way, at in ways.items()}


def _loose_texts(exact: pa.Array, order: DateOrder | None) -> tuple[pa.Array, dict[KeySpelling, int]]:
    texts, ways = exact, dict[KeySpelling, int]()
    if not (raw := bytes_of(exact)[1].tobytes()).isascii():
        texts = _rewritten(texts, ~as_numpy(pc.string_is_ascii(texts)), _folded)
        raw = bytes_of(texts)[1].tobytes()
    texts = pc.ascii_lower(texts)
    if _may_hold_dates(texts, raw) and (is_date := pc.match_substring_regex(texts, _DATE_AND_TIME)).true_count:
        dates, ways = _loose_dates(texts.filter(is_date))
        texts, places = pc.replace_with_mask(texts, is_date, dates), np.flatnonzero(as_numpy(is_date))
        ways = {way: int(places[at]) for way, at in ways.items()}
        if order and _YEAR_LAST in ways:
            ways.setdefault(order, ways[_YEAR_LAST])
    if b":" in raw:
        texts = _rewritten(texts, as_numpy(pc.match_substring_regex(texts, _TIME)), _loose_time)
    for space in (space for space in _ASCII_SPACES if space.encode() in raw):
        texts = pc.replace_substring(texts, space, "")
    texts = pc.ascii_trim(texts, '="') if b'"' in raw else texts  # Exports write `="007"` to keep the zeros.
    ways |= _first(_UNPOINTED, as_numpy(pc.ascii_is_decimal(texts)) & (np.diff(bytes_of(texts)[0]) > 3))
    if any(mark in raw for mark in b".,'"):
        is_numeral = pc.match_substring_regex(texts, r"^[-+']?[0-9]*[.,'][0-9.,']*$")
        numerals = texts.filter(is_numeral)
        if len(numerals):
            ways |= _first(_POINTED, as_numpy(pc.match_substring_regex(texts, r"^[1-9][0-9]{0,2}(?:\.[0-9]{3})+$")))
        for pattern, replacement in _NUMERAL_STEPS:
            numerals = pc.replace_substring_regex(numerals, pattern, replacement)
        texts = pc.replace_with_mask(texts, is_numeral, numerals)
    return _last_number_unpadded(pc.ascii_ltrim(texts, "0+'")), ways


def _first(way: KeySpelling, is_so: Flags) -> dict[KeySpelling, int]:
    return {way: int(np.argmax(is_so))} if is_so.any() else {}


def _last_number_unpadded(texts: pa.Array) -> pa.Array:
    """Return the texts without the zeros that open a number at their end, as in `week07`, unless it is a fraction.

    Only the last number is taken, so that two codes of one length never become alike.
    """
    ends, content = bytes_of(texts)
    if not len(content):
        return texts
    starts = ends[:-1] + np.diff(bytes_of(pc.ascii_rtrim(texts, "0123456789"))[0])
    rows = np.flatnonzero((content.take(starts, mode="clip") == ord("0")) & (starts + 1 < ends[1:]))
    if not len(rows := rows[~np.isin(content[starts[rows] - 1], list(b".,"))]):
        return texts
    is_kept, dropped = np.ones(len(content), bool), np.zeros(len(ends), np.int32)
    for _ in range(_MOST_ZEROS):
        is_kept[starts[rows]] = False
        dropped[rows + 1] += 1
        starts[rows] += 1
        if not len(rows := rows[(content[starts[rows]] == ord("0")) & (starts[rows] + 1 < ends[rows + 1])]):
            break
    return text_array(ends - np.cumsum(dropped, dtype=np.int32), content[is_kept])


def _loose_time(written: str) -> str:
    try:
        return f"{read_time_cell(written)}s:"
    except BadCell:
        return written


def digit_ways(exact: pa.Array, typed: Flags | bool) -> dict[KeySpelling, int]:
    """Return a shortest cell that its file holds as a number, and a longest one of digits with a leading zero."""
    (ends, content), ways = bytes_of(exact), dict[KeySpelling, int]()
    lengths = np.diff(ends)
    if len(rows := np.flatnonzero(typed & (lengths > 0))):
        ways[-int(lengths[rows].min())] = int(rows[np.argmin(lengths[rows])])
    if len(content) and len(rows := np.flatnonzero((content.take(ends[:-1], mode="clip") == ord("0")) & (lengths > 1))):
        rows = rows[as_numpy(pc.ascii_is_decimal(exact.take(as_arrow(rows))))]
        ways |= {int(lengths[rows].max()): int(rows[np.argmax(lengths[rows])])} if len(rows) else {}
    return ways


def doubt_between(way: KeySpelling, other: KeySpelling) -> str | None:
    """Return why cells that are written in these ways cannot be compared as text, with a gap for the key's name."""
    if (way, other) in (
        *combinations((_MONTH, _YEAR_LAST, _CLEAR), 2),
        (_ZONED, _LOCAL),
        *combinations(reversed(DateOrder), 2),
    ):
        return "are dates that are written in two ways; " + _DECLARE % "`date` to compare days"
    if (way, other) == (_POINTED, _UNPOINTED):
        return "are numbers that may be written in two ways; " + _DECLARE % "`integer` or `number` to compare values"
    if isinstance(way, int) and isinstance(other, int) and 0 < -way < other:
        return (
            "cannot be compared as text, as the first is stored as a number and may have lost its leading zeros; "
            "store the column as text, or declare {} as `integer`"
        )
    return None


def spoilt(exact: pa.Array, *, is_plain: bool) -> dict[int, str]:
    """Return the cells that a program has put in place of a key, each with its fault. More count in a plain column."""
    found, raw = dict[int, str](), bytes_of(exact)[1].tobytes()
    if any(mark in raw for mark in b"+.,") and any(letter in raw for letter in b"eE"):
        rounded = r"^[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$" if is_plain else r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$"
        found = dict.fromkeys(np.flatnonzero(as_numpy(pc.match_substring_regex(exact, rounded))).tolist(), LOST_DIGITS)
    if b"#" in raw or (is_plain and any(letter in raw for letter in b"nN")):
        marks = as_texts([*_ERRORS, *("NaN", "nan", "NULL", "null") * is_plain])
        rows = np.flatnonzero(as_numpy(pc.is_in(exact, marks))).tolist()
        found |= dict.fromkeys(rows, "holds a program's mark for an error or a missing value")
    return found


def _may_hold_dates(texts: pa.Array, raw: bytes) -> bool:
    return any(mark in raw for mark in b"-/. ") and int(np.diff(bytes_of(texts)[0]).max()) >= len("1/1/25")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_PLAINER)).casefold()


def _rewritten(texts: pa.Array, is_chosen: Flags, rewrite: Callable[[str], str]) -> pa.Array:
    """Return the texts with the chosen ones rewritten, by one call for each that is distinct."""
    mask = as_arrow(is_chosen)
    encoded = pc.dictionary_encode(texts.filter(mask))
    return pc.replace_with_mask(
        texts, mask, as_texts(map(rewrite, encoded.dictionary.to_pylist())).take(encoded.indices)
    )


def _loose_dates(texts: pa.Array) -> tuple[pa.Array, dict[KeySpelling, int]]:
    """Do as `loose_texts` for cells that look like a date, with or without a time."""
    is_zoned = as_numpy(pc.match_substring_regex(texts, f":[0-9.]+ ?{OFFSET}"))
    dates, times = pc.extract_regex(_rewritten(texts, is_zoned, _in_utc), _DATE_AND_TIME).flatten()
    encoded = pc.dictionary_encode(dates)
    found, ways = [_loose_date(date) for date in encoded.dictionary.to_pylist()], dict[KeySpelling, int]()
    for at, (_, its_ways) in enumerate(found):
        ways |= {way: int(np.argmax(as_numpy(encoded.indices) == at)) for way in its_ways if way not in ways}
    ways |= _first(_ZONED, is_zoned) | (_first(_LOCAL, ~is_zoned) if ways else {})
    times = pc.replace_substring_regex(times, r"^0?0(:00)+(\.0+)?z?$|(:00)*(\.0+)?z?$", "")
    dates = as_texts(loose for loose, _ in found).take(encoded.indices)
    return pc.ascii_rtrim(pc.binary_join_element_wise(dates, times, one_text("t")), "t"), ways


@lru_cache(2**14)
def _loose_date(written: str) -> tuple[str, tuple[KeySpelling, ...]]:
    """Return a date's loose form and the ways that it shows. Its century is left out of one with the year last."""
    days = days_in(written) or days_in(re.sub(r"(?<![0-9])(?=[0-9]{2}$)", "20", written))
    if not days:
        return (month, (_MONTH,)) if (month := _loose_month(written)) else (written, ())
    if parts := re.fullmatch(r"([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?(?:[0-9]{2})?([0-9]{2})", written):
        # Codes like `20-12-34` are common, and show no order of day and month.
        shows_order = len(days) == 1 and ("/" in written or bool(days_in(written)))
        return f"{int(parts[1])}/{int(parts[2])}/{parts[3]}", (_YEAR_LAST, *(days if shows_order else ()))
    return f"{datetime.date.fromordinal(days[DateOrder.DMY]):%Y%m%d}", (_CLEAR,)


def _in_utc(written: str) -> str:
    """Return a timestamp in ISO 8601 with a zone as the same instant in UTC, and any other text as it is."""
    try:
        instant = datetime.datetime.fromisoformat(re.sub(" ?utc$", "z", written).upper())
        return instant.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(" ") if instant.tzinfo else written
    except (ValueError, OverflowError):
        return written


def _loose_month(written: str) -> str | None:
    """Return a month in the loose form of `2025-03`, or None if the text is no month."""
    name, numbers = re.findall("[a-z]+", written), sorted(map(int, re.findall("[0-9]+", written)))
    if len(name) == len(numbers) == 1 and name[0] in MONTH_NUMBERS:
        return f"{numbers[0] + 2000 * (numbers[0] < 100)}-{MONTH_NUMBERS[name[0]]}"
    return f"{numbers[1]}-{numbers[0]}" if not name and len(numbers) == 2 and numbers[0] <= 12 else None


def mixed_in(numbers: Words, texts: pa.Array) -> Words:
    """Return each row's number with its text mixed in, eight bytes at a time."""
    ends, content = bytes_of(texts)
    padded = np.concatenate([content, np.zeros(8, np.uint8)])
    words: Words = np.ndarray(len(content) + 1, "<u8", padded, strides=(1,))
    starts, lengths = ends[:-1].astype(np.intp), np.diff(ends).astype(np.intp)
    numbers = _stirred(
        numbers + lengths.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) ^ _word(words, starts, lengths)
    )
    rows = np.flatnonzero(lengths > 8)
    for done in range(8, _LONGEST, 8):
        if len(rows):
            numbers[rows] = _stirred(numbers[rows] ^ _word(words, starts[rows] + done, lengths[rows] - done))
            rows = rows[lengths[rows] > done + 8]
    for row in rows.tolist():
        whole = numbers[row].tobytes() + content[ends[row] : ends[row + 1]].tobytes()
        numbers[row] = int.from_bytes(hashlib.blake2b(whole, digest_size=8).digest())
    return numbers


def _word(words: Words, starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> Words:
    return words[starts] & _MASKS.take(lengths, mode="clip")


def _stirred(numbers: Words) -> Words:
    """Apply the finaliser of SplitMix64, after which each bit depends on all."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(31)
    return numbers
