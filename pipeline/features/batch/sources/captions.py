"""Passes over captions and wrapped descriptions among the rows of a table. This module is trusted.

Invariant: a row is passed over only if its one text stands where a row of data could not stand by it. A name, an id, a
date or a number with nothing beside it is a row with missing cells. Nor is a text passed over that says that the
export is cut short, or that states a currency or a scale which has not been compared with the rule's.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import bytes_of
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.dates import looks_like_a_date
from proofmint.pipeline.features.batch.notation.hints import money_stated_in
from proofmint.pipeline.features.batch.sources.letters import is_value
from proofmint.pipeline.features.batch.sources.table import Block, Part, RowSet, add_rows
from proofmint.pipeline.features.batch.totals_labels import label_in

CAPTION, WRAPPED = "a caption", "a wrapped description"
_DESCRIPTIONS = re.compile(
    r"descri|memo|detail|narrat|particulars|remark|comment|(?<![a-z])(?:desc|notes?|text|info|reference)(?![a-z])"
    r"|verwendungszweck|buchungstext|beschreibung|bemerkung|libell|concepto|omschrijving|mededeling|causale|opis"
)
_WORD = re.compile(r"[^\W\d_]{4}|[\u3040-\u9fff\uac00-\ud7af]{2}")
_AMOUNT_WITHIN = re.compile(r"(?<![0-9][.,])(?<![0-9])(?:[0-9]{1,3}(?:[.,][0-9]{3})*|[0-9]+)[.,][0-9]{2}(?![.,]?[0-9])")
_NO_VALUE = re.compile(r"(?i)(?:none|null|unknown|missing|error|invalid|not\b|no\b|unbekannt|true|false|#).{0,14}|#.*")
_NO_NAME = re.compile(r"[^\W\d][\w ]{2,30}:(?: |$)|[-=*]{2}|(?:\S+ +){7}")
_CUT_SHORT = re.compile(
    r"(?i)^(?:error|fehler|erreur)\b|truncated|been omitted|exceeded the (?:allowed|max)|(?:row|export) limit"
    r"|(?:only|limited to|showing)(?: the)? (?:first|last|top) [0-9]|nur die ersten [0-9]"
)
_MISTYPED_DATE = re.compile(r"\w+\.? [0-9]{1,2}\w{0,2},? [0-9]{2,4}")


@dataclass(frozen=True)
class CaptionRules:
    """Where the rows of one table, as its first ones show, could not have words alone."""

    width: int
    checked: frozenset[int]
    descriptions: frozenset[int]
    fewest_words: int  # A caption in the first column has so many. With 0, that column may hold words as data.
    has_ids: bool  # The first column holds ids, which may look like anything with a digit.
    has_names: bool  # It holds short names, so only a label, an ornament or a sentence is a caption there.
    stated: frozenset[str]  # These currencies and scales are compared with the rule's.

    @staticmethod
    def of(
        headers: Sequence[str], top: Sequence[Sequence[str]], keys: Collection[str], stated: Collection[str]
    ) -> "CaptionRules | None":
        """Return the rules, or None if any row could be data. `keys` are those of the checked columns."""
        width, named = len(headers), [header_key(header[:500]) for header in headers]
        checked = frozenset(at for at, key in enumerate(named) if key in keys)
        rows = [[*map(str.strip, row[:width]), *[""] * (width - len(row))] for row in top]
        rows = [row for row in rows if sum(map(bool, row)) > 1 and any(is_value(row[at]) for at in checked)]
        if not rows:
            return None
        first = [row[0] for row in rows if row[0]]
        # A totals row may be among them, with a label or nothing where the others have a date.
        most = len(rows) - (len(rows) > 2)
        dated = [at for at in range(width) if sum(_is_date(row[at]) for row in rows) >= most]
        has_values = sum(map(is_value, first)) >= most
        has_ids = 0 not in {*checked, *dated} and all(map(_is_id, first[:-1])) and sum(map(_is_id, first)) >= most
        descriptions = {at for at in range(1, width) if at not in checked and _DESCRIPTIONS.search(named[at])}
        # Where each row has a code as its reference, a code alone is a row.
        descriptions -= {at for at in descriptions if sum(_is_code(row[at]) for row in rows) >= most}
        is_margin = 0 not in checked and sum(not row[0] or bool(label_in(row[0])) for row in rows) == len(rows)
        is_sure = (width > 2 and (0 in dated or has_ids)) or (is_margin and bool(dated))
        is_free = 0 not in checked and not _DESCRIPTIONS.search(named[0]) and not (is_sure or has_values or has_ids)
        has_names = is_free and not any(len(cell.split()) > 4 or _NO_NAME.match(cell) for cell in first)
        fewest = 1 if is_sure or has_names else 2 if has_values or has_ids else 0
        wrapping = frozenset(descriptions if dated or has_ids else ())  # Else a description alone may be a row.
        rules = CaptionRules(width, checked, wrapping, fewest, has_ids, has_names, frozenset(stated))
        return rules if fewest or wrapping else None

    def why_passed_over(self, cells: dict[int, str]) -> str | None:
        """Return what a row is, if it is no data. `cells` are those that are not blank."""
        if cells and cells.keys() <= self.descriptions:
            # A long run of digits is a reference that has wrapped.
            is_number = any(is_value(cell) and not (cell.isdigit() and len(cell) > 6) for cell in cells.values())
            return None if is_number or any(map(_holds_cells, cells.values())) else WRAPPED
        if cells.keys() != {0} or not 0 < self.fewest_words <= len((text := cells[0]).split()):
            return None
        if _CUT_SHORT.search(text[:2000]) or not self.stated.issuperset(money_stated_in(text)):
            return None
        if self.has_names and not _NO_NAME.match(text):
            return None
        is_data = text[0].isdigit() or is_value(text) or _MISTYPED_DATE.fullmatch(text) or _NO_VALUE.fullmatch(text)
        is_id = self.has_ids and ":" not in text and (len(text) < 5 or (re.search("[0-9]", text) and len(text) < 30))
        is_id = is_id or (self.has_ids and (_is_code(text) or bool(re.fullmatch(r"[A-Z]+[-_][A-Z]+", text))))
        is_words = _WORD.search(text) and not (is_data or is_id or _AMOUNT_WITHIN.search(text) or _holds_cells(text))
        return CAPTION if is_words else None


def _is_date(cell: str) -> bool:
    return len(cell) < 40 and looks_like_a_date(cell)


def _is_id(cell: str) -> bool:
    """Tell whether a cell is a code such as E-1001, where a word could not stand."""
    return bool(re.fullmatch(r"\S*[0-9]\S*", cell[:100])) and not _WORD.search(cell[:100])


def _is_code(cell: str) -> bool:
    """Tell whether a cell is one word with a digit in it."""
    return len(cell.split()) == 1 and bool(re.search("[0-9]", cell))


def _holds_cells(text: str) -> bool:
    """Tell whether a text is a whole row, which has another separator or stands in quotes."""
    return any(is_value(piece) for piece in re.split(r"[,;\t|]", text[:2000])[1:] if piece[:1] not in ("", " "))


@dataclass(frozen=True)
class PartWithoutCaptions:
    """A part that passes over the same rows, whichever columns are read."""

    part: Part
    rules: CaptionRules

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""
        rules = self.rules
        block = self.part.read(
            columns if rules.checked.intersection(columns) else sorted({*columns, max(rules.checked)})
        )
        if not len(self._suspects(block)):
            return block
        block = block if len(block.cells) >= rules.width else self.part.read(range(rules.width))
        suspects, found = self._suspects(block), dict[str, list[int]]()
        texts = {at: block.cells[at].only(suspects).text.to_pylist() for at in range(rules.width)}
        for place, row in enumerate(suspects.tolist()):
            cells = {at: text for at, column in texts.items() if (text := column[place].strip())}
            if (reason := rules.why_passed_over(cells)) and not any(row in block.cells[at].faults for at in cells):
                found.setdefault(reason, []).append(row)
        return passed_over(block, found)

    def _suspects(self, block: Block) -> Rows:
        """Return the rows that the block's columns do not show to be data. Most blocks have none, at little cost."""
        is_open = np.ones(block.count, bool)
        if 0 in block.cells:  # A row that begins with a digit is data.
            ends, content = bytes_of(block.cells[0].text)
            if len(content):
                is_open = (ends[1:] == ends[:-1]) | (content.take(ends[:-1], mode="clip") - ord("0") > 9)
        if not is_open.any():
            return np.zeros(0, np.intp)
        later = [at for at in block.cells if at and at not in self.rules.descriptions]
        later.sort(key=lambda at: at not in self.rules.checked)
        rows = replace(block, cells={at: block.cells[at] for at in later}).blank_rows()
        return rows[is_open[rows]]


def passed_over(block: Block, rows: dict[str, list[int]]) -> Block:
    """Return the block without these rows, which are in order, and with each listed under its reason."""
    passed = dict(block.passed_over)
    for reason, some in rows.items():
        add_rows(passed, {reason: RowSet.of(np.array([*map(block.offset, some)], np.intp))})
    gone = np.array(sorted(row for some in rows.values() for row in some), np.intp)
    return replace(block, passed_over=passed).without(gone)
