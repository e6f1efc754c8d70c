"""Splits a header into its name and its notes, such as `Betrag` and `€`. This module is trusted.

Invariant: a header goes by its name alone only if each note is a unit or a format. `Tax (employer)` is not `tax`.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from proofmint.claims.core import currencies
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.date_patterns import pattern_in
from proofmint.pipeline.features.batch.notation.measures import measure_in

ZONE = re.compile(
    r"(?:UTC|GMT)(?: ?[-+][0-9:]{1,5})?|[ECMP][SD]?T|[CEW]ES?T|MES?Z|[BIJK]ST|A[ECW][SD]T"
    r"|(?:Africa|America|Asia|Australia|Europe|Pacific)/\w+"
)
_LONGEST = 1000
_BRACKETS = re.compile(r"\(([^()]*)\)|\[([^][]*)\]")
_SIGNS = "$€£¥₹₩₽₺%‰#"
# Those that are left out are words.
CURRENCY_CODES = sorted(currencies.PLACES.keys() - {"ALL", "BOB", "CUP", "GEL", "MAD", "PEN", "SOS", "TOP"})
_UNBRACKETED = re.compile(
    rf"^([{_SIGNS}])|(?<![0-9])(?<![0-9] )((?:\b(?:US|[kKTM]))?[{_SIGNS}](?:[kKmM]|'?000s?)?(?:/\w+)?)$"
    rf"|(?<=\S)[ ,/]+([kTM]?(?:{'|'.join(CURRENCY_CODES)})(?:/\w+)?|UTC)$"
)
# `Days in month` has no unit.
_AFTER_IN = re.compile(r"(?<=\S) (?:in|en|In|IN) (?!(?i:hour|day|week|month|year|monat|jahr)$)(.+)$")
_ANSWERS = re.compile(r"(?i)y/n|j/n|yes/no|ja/nein|true/false|1/0")


@lru_cache(4096)
def split_header(header: str) -> tuple[str, tuple[str, ...]]:
    """Return a header without its notes, and those notes."""
    text = " ".join(unicodedata.normalize("NFKC", header[:_LONGEST]).split())
    notes = [one or other for one, other in _BRACKETS.findall(text)]
    name = _BRACKETS.sub(" ", text).strip(" :*")
    for pattern in (_AFTER_IN, _UNBRACKETED):
        if (found := pattern.search(name)) and _is_understood(note := found[found.lastindex or 0]):
            name, notes = name[: found.start()] + name[found.end() :], [*notes, note]
    return name, tuple(note.strip() for note in notes)


def _is_understood(note: str) -> bool:
    """Tell whether a note says only how the cells are written."""
    note = note.strip()
    return bool(ZONE.fullmatch(note) or _ANSWERS.fullmatch(note) or pattern_in(note)) or measure_in(note).is_understood


def words_key(header: str) -> str:
    """Return a header's words without punctuation, so that `Emp. No.` is `emp_no`. Signs such as % are words."""
    text = header_key(re.sub(r"['’]", "", header[:_LONGEST]))
    # A mark that stands on a letter, as vowels do in Hindi, belongs to its word.
    kept = (c if c.isalnum() or unicodedata.category(c)[0] == "M" else f" {c} " if c in _SIGNS else " " for c in text)
    return "_".join("".join(kept).split())


@lru_cache(4096)
def loose_keys(header: str) -> tuple[frozenset[str], str | None]:
    """Return the names that a header has with all its words, and the one without its notes, if those are understood."""
    if header.endswith("*") and header.rstrip("*").endswith("."):  # Results have such a column for each record.
        return frozenset(), None
    whole, (name, notes) = words_key(header), split_header(header)
    spelt = [whole.replace("%", word) for word in ("percent", "pct")]
    spelt += [whole.replace("#", word) for word in ("no", "number")]
    bare = words_key(name) if notes and all(map(_is_understood, notes)) else None
    return frozenset(filter(None, spelt)), bare or None


def is_another_quantity(header: str) -> bool:
    """Tell whether a note makes a header a rate or an id, so that `Tax %` may stand beside `Tax`."""
    measure = measure_in(" ".join(split_header(header)[1]))
    return measure.share != 1 or measure.is_a_count


def with_loose_keys(keys: Collection[str], cells: Iterable[str]) -> set[str]:
    """Return `keys`, and the keys of those cells that are one of them but for punctuation or a unit."""
    wanted, found = {*map(words_key, keys)}, set(keys)
    starts = {key.partition("_")[0] for key in wanted}
    for cell in {cell for cell in cells if 0 < len(cell) <= _LONGEST}:
        if not starts.isdisjoint(words_key(cell).split("_")):
            whole, bare = loose_keys(cell)
            if bare in wanted or whole & wanted:
                found.add(header_key(cell))
    return found
