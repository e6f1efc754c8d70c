"""Tells the labels of totals rows, in several languages. This module is trusted.

Invariant: a label alone never decides that a row holds totals, unless it could not be a name.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from proofmint.claims.core import currencies
from proofmint.claims.core.code_pages import GUESSED_ENCODING
from proofmint.claims.lower.integer_columns import Flags
from proofmint.pipeline.features.batch.arrays import as_numpy, bytes_of, text_array


class TotalsLabel(IntEnum):
    """How surely a cell says that its row holds totals."""

    NONE = 0
    PHRASE = 1  # It begins or ends with such a word, like `Total Sales` and `Total Energies`.
    WORD = 2  # It is `Total` or `Total March 2025`, which could still be a name.
    SUBTOTAL = 3  # It is `Subtotal` or `Total:`, which no name is.
    GRAND_TOTAL = 4


class SummaryLabel(IntEnum):
    """How surely a cell says that its row holds averages or extremes."""

    NONE = 0
    POSSIBLE = 1  # It is `Max` or `Average Joe Ltd`, which may well be a name.
    WORD = 2  # It is `Average` or `Minimum pay`.


def _listed(words: str) -> tuple[str, ...]:
    """Return the words, of which `_` stands for a space, and also what legacy text garbles them into."""
    found = [word.replace("_", " ") for word in words.split()]
    for word in [word for word in found if not word.isascii()]:
        for page in ("cp1250", "cp1251", "cp932", "gbk"):
            with suppress(UnicodeError):
                found.append(word.capitalize().encode(page).decode(GUESSED_ENCODING).lower())
    return tuple(dict.fromkeys(found))


_WORDS = _listed(
    "total totals totale totali totaux totales totais totaal totalt sum summe summen summa suma somme somma soma "
    "gesamt insgesamt ergebnis i_alt yhteensä razem ogółem celkem spolu součet összesen ukupno skupaj toplam "
    "jumlah σύνολο итого итог всего разом всього общо 合計 合计 計 합계 المجموع الإجمالي"
)
_SUBTOTALS = _listed(
    "subtotal subtotals sub_total subtotale subtotaal sous_total zwischensumme teilsumme teilergebnis delsumma delsum "
    "välisumma mezisoučet ara_toplam подытог 小計 小计 소계"
)
_GRAND_TOTALS = _listed(
    "grand_total grand_totals grandtotal gesamtsumme gesamtergebnis gesamtbetrag endsumme total_général total_general "
    "total_geral totale_complessivo totale_generale eindtotaal totalsumma genel_toplam общий_итог 総計 総合計 "
    "总计 總計 총계"
)
_SUMMARIES = _listed(
    "average averages avg median minimum maximum lowest highest mittelwert durchschnitt ø moyenne médiane promedio "
    "mediana mínimo máximo minimo massimo gemiddelde gemiddeld medelvärde genomsnitt gennemsnit gjennomsnitt keskiarvo "
    "średnia průměr átlag ortalama среднее минимум максимум 平均 最小 最大 평균"
)
_SUMMARIES_OR_NAMES = _listed("mean min max media média")
_FILLERS = _listed(
    "amount amounts all due overall report page period month year quarter week q h for of the rows items net gross pay "
    "netto brutto betrag monat jahr ht ttc du mois january february march april may june july august september october "
    "november december jan feb mar apr jun jul aug sep sept oct nov dec januar februar märz mai juni juli "
    "oktober dezember"
)
_ALL = (*_WORDS, *_SUBTOTALS, *_GRAND_TOTALS)
# Every label holds one of these, so a column that has none needs no closer look.
_LAST_WORDS = [word.split()[-1] for word in (*_ALL, *_SUMMARIES, *_SUMMARIES_OR_NAMES)]
_STEMS = {word if "total" not in word else "total" for word in _LAST_WORDS}
_ANY_STEM = "(?i)" + "|".join(sorted(stem for stem in _STEMS if not any(one in stem for one in _STEMS - {stem})))
_ANY_WORD = rf"(?i)(?:^|[^a-z])(?:{'|'.join(map(re.escape, _LAST_WORDS))})(?:$|[^a-z])"
# Each stem in ASCII holds one of these letters.
_RARE = {next((letter for letter in "ougzl" if letter in stem), stem[0]) for stem in _STEMS if stem.isascii()}
_STEM_LETTERS = "".join(letter + letter.upper() for letter in _RARE).encode()
_LONGEST_LABEL = 100


def has_a_word(texts: pa.Array) -> Flags:
    """Return which texts hold the last word of some label. A column with none costs one scan of its bytes."""
    if not _may_hold_a_stem(bytes_of(texts)[1]):
        return np.zeros(len(texts), bool)
    return as_numpy(pc.match_substring_regex(texts, _ANY_WORD))


def rank_of(cell: str, *, is_first: bool) -> TotalsLabel:
    """Return a cell's label, or the one that is as sure as its label of averages or extremes.

    `Average` ranks as a word in the first column of text. Elsewhere it may be a rating, and ranks as a phrase.
    """
    cell = cell[: _LONGEST_LABEL + 1]
    if (label := label_in(cell)) or not (summary := summary_in(cell)):
        return label
    return TotalsLabel.WORD if is_first and summary is SummaryLabel.WORD else TotalsLabel.PHRASE


def _may_hold_a_stem(content: NDArray[np.uint8]) -> bool:
    """Tell whether the bytes of a column hold part of a label. Numbers and most ids are ruled out without a regex."""
    if (highest := content.max(initial=0)) < ord("A"):
        return False
    if highest < 128 and not any(map(content.tobytes().__contains__, _STEM_LETTERS)):
        return False
    whole = text_array(np.array([0, len(content)], np.int32), content)
    return bool(pc.match_substring_regex(whole, _ANY_STEM).true_count)


@lru_cache(10_000)
def label_in(cell: str) -> TotalsLabel:
    """Return what kind of label a cell is. Case, digits, signs and what is in brackets play no part."""
    if len(cell) > _LONGEST_LABEL:
        return TotalsLabel.NONE
    words = _words_in(cell)
    text = " ".join(words)
    for label, known in ((TotalsLabel.GRAND_TOTAL, _GRAND_TOTALS), (TotalsLabel.SUBTOTAL, _SUBTOTALS)):
        if any(f"{text} ".startswith(f"{one} ") or f" {text}".endswith(f" {one}") for one in known):
            return label
    is_phrase = any(f"{text} ".startswith(f"{one} ") or f" {text}".endswith(f" {one}") for one in _WORDS)
    if is_phrase and cell.rstrip().endswith(":"):
        return TotalsLabel.SUBTOTAL
    if _without(words, _FILLERS) in _WORDS or text.startswith("total for "):
        return TotalsLabel.WORD
    return TotalsLabel.PHRASE if is_phrase else TotalsLabel.NONE


@lru_cache(10_000)
def summary_in(cell: str) -> SummaryLabel:
    """Return how surely a cell labels a row of averages or extremes. `Max Weber` is no such label."""
    if len(cell) > _LONGEST_LABEL or not (words := _words_in(cell)):
        return SummaryLabel.NONE
    if (own := _without(words, _FILLERS)) in _SUMMARIES:
        return SummaryLabel.WORD
    is_possible = own in _SUMMARIES_OR_NAMES or words[0] in _SUMMARIES or words[-1] in _SUMMARIES
    return SummaryLabel.POSSIBLE if is_possible else SummaryLabel.NONE


def is_bare_label(cell: str, beside: Iterable[str]) -> bool:
    """Return whether a label has no words of its own, as `Subtotal Sales` has none beside a cell that says `Sales`."""
    return _without(_words_in(cell), {*_FILLERS, *(word for text in beside for word in _words_in(text))}) in _ALL


def _words_in(cell: str) -> list[str]:
    """Return a cell's words in small letters, without currencies and what is in brackets."""
    words = re.split(r"[\s\d_:;,.*=/#%&$€£-]+", re.sub(r"\(.*\)|[][<>]", " ", cell[:_LONGEST_LABEL].lower()))
    return [word for word in words if word and word.upper() not in currencies.PLACES]


def _without(words: Iterable[str], left_out: Collection[str]) -> str:
    return " ".join(word for word in words if word not in left_out)
