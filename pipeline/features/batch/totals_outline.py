"""Finds the rows of one block that may hold totals, and adds up the rows between them. This module is trusted.

Invariants:
- Every row of the block is in exactly one entry of its outline, and the entries are in order.
- Sums are exact. A cell that cannot be read is counted as such, and never as zero.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice

import numpy as np

from proofmint.claims.core.types import Domain, Plain, Quantity
from proofmint.claims.lower.integer_columns import extremes, total
from proofmint.pipeline.features.batch.amounts import Numbers
from proofmint.pipeline.features.batch.columns import Column, Texts
from proofmint.pipeline.features.batch.evidence import Spellings
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.sources.nested import any_text
from proofmint.pipeline.features.batch.sources.outside_rows import content_of
from proofmint.pipeline.features.batch.sources.table import Block, Cells, SourceTable, TotalsMark, filled_rows
from proofmint.pipeline.features.batch.totals_labels import (
    SummaryLabel,
    TotalsLabel,
    has_a_word,
    is_bare_label,
    label_in,
    rank_of,
    summary_in,
)

_SAMPLE_ROWS = 40
_MOST_IDENTIFYING = 8
_FEW_SUSPECTS = 100
_ID_HEADER = re.compile(r"(?:^|[\W_])(?:id|no|nr|number|code|ref|key)\b|(?:nummer|nr|id)$")
_NOTE_HEADER = re.compile(r"note|comment|remark|memo|bemerkung|kommentar|notiz")
_COUNT = re.compile(r"\W*[0-9]+(?: [^\W\d]+)?\W*|(?i:count|anzahl|all)\b.*|\W+")


@dataclass(frozen=True)
class ColumnSum:
    """What the cells of one column come to in some rows."""

    total: Fraction = Fraction(0)
    extremes: tuple[Fraction, Fraction] | None = None  # It is None if no cell holds a number.
    unreadable: int = 0

    def __add__(self, other: "ColumnSum") -> "ColumnSum":
        """Return the sum over both sets of rows."""
        ends = [*(self.extremes or ()), *(other.extremes or ())]
        both = (min(ends), max(ends)) if ends else None
        return ColumnSum(self.total + other.total, both, self.unreadable + other.unreadable)


@dataclass(frozen=True)
class TotalsSigns:
    """What speaks for and against a row being a totals row, apart from its amounts."""

    label: TotalsLabel = TotalsLabel.NONE
    identified: int = 0  # Beside its label, so many cells identify it as other rows are identified.
    gaps: int = 0  # So many cells are blank that other rows fill.
    is_anonymous: bool = False  # It has gaps, and no label or other text.
    has_formula: bool = False
    is_declared: bool = False
    mentions_a_subtotal: bool = False  # It is filled in like the others, and says `Subtotal` among other words.
    summary: SummaryLabel = SummaryLabel.NONE  # It is set only if the row has no label or formula of a totals row.

    @property
    def is_plainly_totals(self) -> bool:
        """Return whether the row holds totals, whatever its amounts are."""
        if self.is_declared or self.label >= TotalsLabel.SUBTOTAL:
            return True
        if self.has_formula:
            return bool(self.label or self.gaps) or not self.identified
        return self.label is TotalsLabel.WORD and self.gaps > 0 and not self.identified

    @property
    def is_plainly_ordinary(self) -> bool:
        """Return whether the row is identified as fully as the others are, like that of a supplier called Total."""
        has_signs = self.gaps or self.has_formula or self.mentions_a_subtotal or self.is_plainly_totals
        return self.identified > 1 and not has_signs

    @property
    def is_probably_totals(self) -> bool:
        """Return whether the row either holds totals or stops the run, unless a flag says otherwise."""
        if self.has_formula and self.identified == 1:  # That one cell may be a label in any words.
            return True
        return self.is_plainly_totals or (self.label is TotalsLabel.WORD and not self.identified)


@dataclass(frozen=True)
class OutlineEntry:
    """Some ordinary rows, or one row that may hold totals."""

    offset: int  # This is the place of its first row in the block's span.
    rows: int
    sums: Mapping[int, ColumnSum]  # The key is the column's place.
    signs: TotalsSigns | None = None  # It is None for ordinary rows.
    faults: Mapping[int, str] = field(default_factory=dict)  # By column, why a total cannot be read.
    other_summaries: Collection[int] = ()
    floats: Collection[int] = ()  # The file holds these columns' cells in binary.


@dataclass(frozen=True)
class RowPattern:
    """What the ordinary rows of a table look like, as its first rows show."""

    amounts: Mapping[int, Domain]  # These are the checked columns of amounts.
    watched: Sequence[int]  # A label is looked for in these, and in the amounts.
    identifying: Mapping[
        int, tuple[str, str | None]
    ]  # By column, its kind of content, and any value that all rows have.

    @staticmethod
    def of(table: SourceTable, domains: Mapping[int, Domain], reading: Reading) -> "RowPattern | None":
        """Return the pattern, or None if no checked column holds amounts or no row holds totals. Raises Unreadable."""
        domains = {at: replace(domain.content, default=None) for at, domain in domains.items()}  # A sum is of cells.
        amounts = {at: domain for at, domain in domains.items() if isinstance(domain.type, Quantity)}
        if reading.named_totals_rows() == set() or not amounts:
            return None
        width, sample = len(table.headers), list[dict[int, str]]()
        others = [at for at in range(width) if at not in amounts][: 4 * _MOST_IDENTIFYING]
        for part in islice(table.parts(small_first=True), 1):
            block = filled_rows(part, [*others, *amounts], width, table.headers)
            rows = range(min(block.count, _SAMPLE_ROWS))
            texts = {at: _texts(block.cells[at], rows) for at in others}
            sample = [{at: texts[at][row].strip() for at in others} for row in rows if row not in block.broken]
        sample = [row for row in sample if max(map(label_in, row.values()), default=0) < TotalsLabel.WORD]
        naming = [at for at in others if _may_identify(table.headers[at], [row[at] for row in sample], at)]
        filled = [row for row in sample if any(row[at] for at in naming)]
        identifying = {}
        for at in naming if 2 * len(filled) >= len(sample) else ():
            cells = [row[at] for row in filled if row[at]]
            if cells and (5 * len(cells) >= 4 * len(filled) or len(filled) - len(cells) == 1 < len(cells)):
                identifying[at] = content_of(cells[0]), cells[0] if len({*cells}) == 1 else None
        identifying = dict(islice(identifying.items(), _MOST_IDENTIFYING))
        # A label among checked choices or dates makes its row invalid, so those columns need no watch.
        free = [at for at in others if at not in domains or domains[at].type is Plain.TEXT]
        before = [at for at in free if at < min(amounts)]
        watched = {*others[:1], *[at for at in naming if at in free][:2], *before[-1:]}
        return RowPattern(amounts, sorted(watched), identifying)

    @property
    def columns(self) -> set[int]:
        """Return the columns that `signs` reads."""
        return {*self.amounts, *self.watched, *self.identifying}

    def suspects(self, block: Block) -> dict[int, TotalsLabel]:
        """Return the rows that need a closer look, with their labels. The block has the watched columns and amounts."""
        rows = [*block.rows_at(block.totals_marks)] if block.totals_marks else []
        cells = {at: block.cells[at] for at in self.watched if at in self.identifying}
        if cells and block.count:
            rows += replace(block, cells=cells).blank_rows().tolist()
            if any(not one.stand_in[block.count - 1].as_py().strip() for one in cells.values()):
                rows.append(block.count - 1)
        found = dict.fromkeys(rows, TotalsLabel.NONE)
        for at in {*self.watched, *self.amounts}:
            worded = np.flatnonzero(any_text(block.cells[at], has_a_word)).tolist()
            for row, text in zip(worded, _texts(block.cells[at], worded) if worded else (), strict=True):
                if label := rank_of(text, is_first=at in self.watched[:1]):
                    found[row] = max(label, found.get(row, label))
        return {row: label for row, label in found.items() if row not in block.broken}

    def too_small(self, block: Block, suspects: Mapping[int, TotalsLabel], columns: Mapping[int, Column]) -> set[int]:
        """Return the suspects, if there are many, that have only faint signs and are far below the sums above them.

        Such a row, as one of many that say `Lump sum`, is an ordinary one unless a totals row stands above it.
        """
        if len(suspects) <= _FEW_SUSPECTS:
            return set()
        is_small = np.ones(block.count, bool)
        for numbers in (column.numbers[()] for column in columns.values()):
            units = np.asarray(numbers.units)
            is_small &= (units == 0) | (abs(units) < abs(units.cumsum() - units) // 2)
            is_small[[*numbers.odd]] = False
        is_small[[*block.rows_at(block.totals_marks), block.count - 1]] = False
        has_gap = np.zeros(block.count, bool)
        for at in self.identifying:
            has_gap[replace(block, cells={at: block.cells[at]}).blank_rows()] = True
        faintest = np.where(has_gap, TotalsLabel.NONE, TotalsLabel.PHRASE).tolist()
        return {row for row in np.flatnonzero(is_small).tolist() if row in suspects and suspects[row] <= faintest[row]}

    def signs(
        self, block: Block, suspects: Collection[int], named: Collection[int], rule_texts: Collection[str]
    ) -> dict[int, TotalsSigns]:
        """Return the signs of the rows that may hold totals, and of the `named` ones, if they have an amount.

        A text of the rule is a name, and no label.
        """
        names, rows, columns = {text.casefold() for text in rule_texts}, sorted({*suspects, *named}), [*self.columns]
        taken = (_texts(block.cells[at], rows) for at in columns)
        found = {}
        for row, *texts in zip(rows, *taken, strict=True):
            cells = dict(zip(columns, map(str.strip, texts), strict=True))
            signs = self._signs_of(cells, block.totals_marks.get(block.offset(row)), names)
            if signs and (row in named or not signs.is_plainly_ordinary):
                found[row] = signs
        return found

    def _signs_of(
        self, cells: Mapping[int, str], mark: TotalsMark | None, names: Collection[str]
    ) -> TotalsSigns | None:
        """Return the signs of one row, or None if it has no amount."""
        worded = {
            at: text for at, text in cells.items() if not (text.replace(".", "").isdigit() or text.casefold() in names)
        }
        labels = {at: label for at, text in worded.items() if (label := label_in(text))}
        summaries = {} if labels or mark else {at: one for at, text in worded.items() if (one := summary_in(text))}
        if not any(cells[at] and at not in labels for at in self.amounts):
            return None
        others = {at: cells[at] for at in self.identifying if at not in labels and at not in summaries}
        identified = sum(
            content_of(text) == content and text != constant and not (content == "text" and _COUNT.fullmatch(text))
            for at, text in others.items()
            for content, constant in [self.identifying[at]]
        )
        gaps = sum(not text for text in others.values())
        is_named = any(text and text != self.identifying[at][1] for at, text in others.items())
        label = max(labels.values(), default=TotalsLabel.NONE)
        # A full row may speak of a subtotal, as `Correction of subtotal` and `Grand Total Services Ltd` do.
        is_mention = label >= TotalsLabel.SUBTOTAL and identified > 0 and not gaps
        is_mention = is_mention and not any(is_bare_label(cells[at], others.values()) for at in labels)
        return TotalsSigns(
            TotalsLabel.PHRASE if is_mention else label,
            identified,
            gaps,
            is_anonymous=gaps > 0 and not (labels or summaries or is_named),
            has_formula=mark is not None,
            is_declared=mark is not None and mark.is_declared,
            mentions_a_subtotal=is_mention,
            summary=max(summaries.values(), default=SummaryLabel.NONE),
        )

    def read(self, block: Block, headers: Sequence[str], spellings: Spellings) -> dict[int, Column]:
        """Return the block's amounts by column. Raises Unreadable and WrongGuess."""
        # An optional has two leaves, of which the last is its amount.
        return {
            at: Column(headers[at], block.cells[at], domain, {(): [*spellings[at].values()][-1]}, Texts({}))
            for at, domain in self.amounts.items()
        }


def _texts(cells: Cells, rows: Sequence[int]) -> list[str]:
    """Return the texts of a few cells. Those of a whole column of lists would take long to write."""
    texts: list[str] = cells.only(np.array(rows, np.intp)).text.to_pylist()
    return texts


def _may_identify(header: str, cells: Sequence[str], place: int) -> bool:
    """Tell whether a column holds names, dates or ids, and not notes or amounts that a totals row would add up."""
    key = header_key(header[:100])
    if _NOTE_HEADER.search(key):
        return False
    numbers = [cell for cell in cells if content_of(cell) == "number"]
    is_id = (place == 0 or bool(_ID_HEADER.search(key))) and all(map(str.isdigit, numbers))
    return is_id or 2 * len(numbers) < sum(map(bool, cells))


def outline_of(block: Block, columns: Mapping[int, Column], signs: Mapping[int, TotalsSigns]) -> list[OutlineEntry]:
    """Return the block's entries. `signs` holds the rows that may be totals, and the last row is always looked at."""
    sums = {at: _Summer(column.numbers[()], {*column.bad, *block.broken}) for at, column in columns.items()}
    entries, start = [], 0
    for row in sorted({*signs, block.count - 1}) if block.count else ():
        if start < row:
            between = {at: one.over(start, row) for at, one in sums.items()}
            entries.append(OutlineEntry(block.offset(start), row - start, between))
        mark = block.totals_marks.get(block.offset(row))
        faults = {at: column.bad[row] for at, column in columns.items() if _is_a_bad_total(block, at, column, row)}
        own = {at: one.over(row, row + 1) for at, one in sums.items()}
        floats = [at for at in columns if block.cells[at].noise is not None and block.cells[at].is_typed(row)]
        usual = TotalsSigns() if row not in block.broken and any(one.extremes for one in own.values()) else None
        summaries = mark.other_summaries if mark else ()
        entries.append(OutlineEntry(block.offset(row), 1, own, signs.get(row, usual), faults, summaries, floats))
        start = row + 1
    return entries


def _is_a_bad_total(block: Block, at: int, column: Column, row: int) -> bool:
    """Tell whether a cell that cannot be read was meant as a number, and is not a label or a dash."""
    if row not in column.bad:
        return False
    text = block.cells[at].text[row].as_py()
    return row in block.cells[at].faults or (not label_in(text) and bool(re.search("[0-9#]", text)))


class _Summer:
    """Adds up stretches of one column."""

    def __init__(self, numbers: Numbers, bad: Collection[int]) -> None:
        self._numbers = numbers
        self._bad, self._odd = (np.array(sorted(rows), np.intp) for rows in (bad, numbers.odd.keys() - {*bad}))
        self._is_plain = None
        if bad or numbers.odd or numbers.blank:
            self._is_plain = np.ones(len(numbers.units), bool)
            self._is_plain[[*bad, *numbers.odd, *numbers.blank]] = False

    def over(self, start: int, end: int) -> ColumnSum:
        """Return what the rows from `start` up to `end` come to."""
        units, step = self._numbers.units[start:end], self._numbers.step
        units = units if self._is_plain is None else units[self._is_plain[start:end]]
        least, most = extremes(units)
        bad = range(*np.searchsorted(self._bad, [start, end]))
        found = ColumnSum(total(units) * step, (least * step, most * step) if len(units) else None, len(bad))
        for row in self._odd[slice(*np.searchsorted(self._odd, [start, end]))].tolist():
            value = self._numbers.odd[row]
            # The sum of many fractions grows without bound, and no totals row could state it.
            found += ColumnSum(round(value, 40), (value, value))
        return found
