"""Writes columns of text as CSV or TSV.

Invariant: no cell can run as a formula in a spreadsheet, and a number is left as it is.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.lower.integer_columns import Flags
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, bytes_of, one_text

_LINES_AT_ONCE = 2**17  # Arrow's text ends at 2 GiB.
# What a spreadsheet would run, unless it is no more than a number.
_FORMULA = r"^[\s\x{FEFF}]*[-=+@＝＋－＠]|^[\t\r]"
_NUMBER = r"^ *[-+]?[$€£¥]?[0-9.,'’ \x{A0}\x{202F}]*[0-9](?:[eE][-+]?[0-9]+|/[0-9]+|[ \x{A0}]?[%$€£¥])? *$"
_MAY_OPEN_A_FORMULA = np.zeros(256, bool)
_MAY_OPEN_A_FORMULA[[*range(33), *b"-=+@", 0xEF]] = True
_SHOWN_DIGITS = 11  # Excel shows a longer number with an exponent, and saves it so.


def as_lines(columns: Sequence[pa.Array], delimiter: str) -> bytes:
    """Return the rows as delimited text, with quotes only where they are needed, which Arrow's writer cannot do."""
    pieces = []
    for start in range(0, len(columns[0]), _LINES_AT_ONCE):
        cells = [_quoted(_defused(column.slice(start, _LINES_AT_ONCE)), delimiter) for column in columns]
        cells[-1] = _joined(cells[-1], "\n")
        pieces.append(bytes_of(pc.binary_join_element_wise(*cells, one_text(delimiter)))[1].tobytes())
    return b"".join(pieces)


def digit_codes(texts: pa.Array) -> Flags:
    """Return which texts are digits that a spreadsheet would shorten, such as `00731` or a long account number."""
    ends, content = bytes_of(texts)
    lengths = np.diff(ends)
    if not len(content):
        return np.zeros(len(texts), bool)
    first = content.take(ends[:-1], mode="clip")
    is_code = (first == ord("0")) & (content[1:].take(ends[:-1], mode="clip") - 48 < 10) if len(content) > 1 else False
    found: Flags = (is_code & (lengths > 1)) | ((lengths > _SHOWN_DIGITS) & (first - 48 < 10))
    if found.any():
        found[found.copy()] = as_numpy(pc.ascii_is_decimal(texts.filter(as_arrow(found))))
    return found


def _joined(*parts: pa.Array | str) -> pa.Array:
    """Return the parts joined, row by row."""
    return pc.binary_join_element_wise(*[one_text(part) if isinstance(part, str) else part for part in (*parts, "")])


def _defused(texts: pa.Array) -> pa.Array:
    """Return the texts, with an apostrophe before each that a spreadsheet would take for a formula."""
    ends, content = bytes_of(texts)
    if not len(content):
        return texts
    is_formula = _MAY_OPEN_A_FORMULA[content.take(ends[:-1], mode="clip")] & (ends[1:] > ends[:-1])
    if is_formula.any():
        suspects = texts.filter(as_arrow(is_formula))
        found = pc.and_not(pc.match_substring_regex(suspects, _FORMULA), pc.match_substring_regex(suspects, _NUMBER))
        is_formula[is_formula.copy()] = as_numpy(found)
    return pc.if_else(as_arrow(is_formula), _joined("'", texts), texts) if is_formula.any() else texts


def _quoted(texts: pa.Array, delimiter: str) -> pa.Array:
    """Return the texts with quotes where needed, also around other locales' separators, which could start a cell."""
    ends, content = bytes_of(texts)
    raw, needs_quotes = content.tobytes(), digit_codes(texts)
    if found := [byte for byte in b'"\r\n;\t' + delimiter.encode() if byte in raw]:
        needs_quotes[np.searchsorted(ends, np.flatnonzero(np.isin(content, found)), "right") - 1] = True
    if not needs_quotes.any():
        return texts
    mask = as_arrow(needs_quotes)
    return pc.replace_with_mask(texts, mask, _joined('"', pc.replace_substring(texts.filter(mask), '"', '""'), '"'))
