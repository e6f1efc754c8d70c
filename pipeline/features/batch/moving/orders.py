"""Reads a column that orders rows as whole numbers that sort as its values do.

This module is trusted. Invariant: a cell is ordered by its value or has a fault. None is ordered as text.
"""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor

import numpy as np
import pyarrow.compute as pc

from proofmint.claims.core.arithmetic import LAST_DAY
from proofmint.claims.core.clock import SECONDS_A_DAY
from proofmint.claims.core.source import listing, quoted
from proofmint.claims.core.text import normal_text
from proofmint.claims.core.types import PURE_NUMBER, Domain, Plain, Quantity
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.moving.batches import RowBatch
from proofmint.pipeline.features.batch.moving.key_texts import OFFSET
from proofmint.pipeline.features.batch.moving.keys import KeyPart, names_of, read_numbers
from proofmint.pipeline.features.batch.notation.dates import AS_WRITTEN, zone_named
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import MONTH_NUMBERS, Spelling, days_in, plain

_SECOND = datetime.timedelta(seconds=1)
_LARGEST, _FINEST = 2**61, 10**18
FIRST = -_LARGEST - 1  # A row with no order comes before all others.
_CLOCK = r"[0-9]{1,2}:[0-9]{2}"
_YEAR = "(?P<year>(?:19|20)[0-9]{2})"
# These are periods like `2025-W07`, `Week 7` and `03/2025`. Only the numbers may change from cell to cell.
_PERIODS = (
    re.compile(rf"(?P<lead>[^0-9]*){_YEAR}(?P<gap>[^0-9.,]+)(?P<number>[0-9]{{1,9}})"),
    re.compile(rf"(?P<lead>[^0-9]*)(?P<number>[0-9]{{1,2}})(?P<gap>[^0-9,]+){_YEAR}"),
    re.compile(r"(?P<lead>[^0-9]*)(?P<number>[0-9]{1,9})(?P<gap>)(?P<year>)"),
)
_MAY_BE_NEGATIVE = re.compile(r"[^\W\d] ?- ?[0-9]{1,3}")  # `T-3` may come before `T-2`, and `P-3` after `P-2`.
_DAY, _MONTH = "(?:0[1-9]|[12][0-9]|3[01])", "(?:0[1-9]|1[0-2])"
_YEAR_FIRST = re.compile(f"{_YEAR}{_MONTH}{_DAY}?")
# A spreadsheet may have dropped the first zero of a day or a month.
_YEAR_LAST = re.compile(f"(?:(?:[1-9]|{_DAY}){_MONTH}|(?:[1-9]|{_MONTH}){_DAY}|{_MONTH}){_YEAR}")
_NAMED_MONTH = re.compile(rf"(?P<name>[a-z]{{3,9}})\.?[-/ ]{_YEAR}")


@dataclass(frozen=True)
class OrderPart:
    """One column that orders rows. Its cells are read as values of a type, or as periods like a model."""

    part: KeyPart
    model: str | None = None

    @property
    def width(self) -> int:
        """Return how many marks it takes: one, or two if its values may have fractions."""
        domain = self.part.domain.content if self.part.domain and self.model is None else None
        return 2 if domain and isinstance(domain.type, Quantity) and (domain.step is None or domain.step % 1) else 1

    def read(self, batch: RowBatch) -> tuple[Rows, Rows | None, dict[int, str]]:
        """Return each value's whole part, any fraction, and the faults. Raises Unreadable and WrongGuess."""
        cells, domain = self.part.cells(batch), self.part.domain
        if self.model is not None:
            return _periods(cells, self.model)
        assert domain is not None
        numbers, is_absent, faults = read_numbers(self.part, cells, domain, names_of(domain))
        faults |= dict.fromkeys(np.flatnonzero(is_absent).tolist(), "is empty")
        notation = next(reversed([*self.part.spellings.values()]), Spelling()).notation
        if domain.content.type is Plain.DATETIME and notation and notation.zone not in (None, AS_WRITTEN):
            return _instants(cells, np.asarray(numbers.units), zone_named(notation.zone or ""), faults)
        units, scale = np.asarray(numbers.units), numbers.step.denominator
        if units.dtype != object and not numbers.odd and scale <= _FINEST and np.abs(units).max() <= _LARGEST:
            return (units, None, faults) if scale == 1 else (units // scale, units % scale * (_FINEST // scale), faults)
        wholes, fractions = np.zeros((2, len(batch)), np.int64)
        for row, value in enumerate(map(numbers.at, range(len(batch)))):
            if abs(value) > _LARGEST or _FINEST % value.denominator:
                faults.setdefault(row, "has more than 18 digits before or after its decimal mark")
            else:
                wholes[row], fractions[row] = floor(value), int(value % 1 * _FINEST)
        return wholes, fractions, faults


def order_of_texts(name: str, header: str, sample: Sequence[str]) -> Domain | str:
    """Return the type of a column of text that orders rows, or a model of its periods. Raises Unreadable.

    Most of its first cells decide. A cell of another kind makes its sequence invalid, so no order is ever guessed.
    """
    cells = [plain(normal_text(cell[:100], is_cell=True)) for cell in sample if cell.strip()]
    kinds = [_kind_of(cell) for cell in cells]
    if cells and all(map(_YEAR_LAST.fullmatch, cells)) and not all(map(_YEAR_FIRST.fullmatch, cells)):
        message = (
            f"the column {quoted(header)} orders the rows, and {quoted(cells[0])} may be a number or end in its year; "
            f"declare `{name}` under `inputs` as `integer`, or pass --date-format {name}=PATTERN, such as DDMMYYYY"
        )
        raise Unreadable("bad-value", message)
    for cell in filter(_MAY_BE_NEGATIVE.fullmatch, cells):
        message = (
            f"the column {quoted(header)} orders the rows, and the dash in {quoted(cell)} may be a minus; write plain "
            f"numbers, or declare `{name}` under `inputs` as a choice with its names in order"
        )
        raise Unreadable("bad-value", message)
    if Domain.of(Plain.DATETIME) in kinds:
        return Domain.of(Plain.DATETIME)
    if known := [kind for kind in kinds if kind is not None]:
        shapes = [_period(kind)[0] if isinstance(kind, str) else kind for kind in known]
        return known[shapes.index(max(shapes, key=shapes.count))]
    message = (
        f"the column {quoted(header)} orders the rows, and holds no whole numbers, dates, times or numbered periods "
        f"but {listing(map(quoted, dict.fromkeys(cells))) or 'blanks'}; declare `{name}` under `inputs`, "
        "as a number or as a choice with its names in order"
    )
    raise Unreadable("bad-value", message)


def in_words(kind: Domain | str) -> str:
    """Return how a column of text is ordered, for the report."""
    if isinstance(kind, str):
        return f"periods like {quoted(kind)}"
    return {Plain.DATE: "dates", Plain.TIME: "times", Plain.DATETIME: "datetimes"}.get(kind.type, "whole numbers")  # type: ignore[arg-type]


def _kind_of(cell: str) -> Domain | str | None:
    if re.fullmatch(r"-?[0-9]+", cell):
        return Domain(PURE_NUMBER, step=Fraction(1))
    if days_in(cell):
        return Domain.of(Plain.DATE)
    if re.search(_CLOCK, cell):
        return Domain.of(Plain.TIME if re.match(_CLOCK, cell) else Plain.DATETIME)
    if _period(cell)[0]:
        return cell
    # `2025.10` may be a month, and `1.10` a version, so only a declared number is ordered by its fraction.
    return None


def _instants(
    cells: Cells, clocks: Rows, zone: datetime.tzinfo, faults: dict[int, str]
) -> tuple[Rows, None, dict[int, str]]:
    """Do as `OrderPart.read` for the times on a zone's clocks, which show one hour twice as summer time ends."""
    distinct, kinds = np.unique(clocks, return_inverse=True)
    days, seconds = np.divmod(distinct, SECONDS_A_DAY)
    offsets = np.zeros((2, len(distinct)), np.int64)  # These hold if a time is shown for the first time, or the second.
    for at, (day, second) in enumerate(zip(days.clip(2, LAST_DAY - 1).tolist(), seconds.tolist(), strict=True)):
        clock = datetime.datetime.fromordinal(day) + datetime.timedelta(seconds=second)
        offsets[:, at] = [(zone.utcoffset(clock.replace(fold=fold)) or 0 * _SECOND) // _SECOND for fold in (0, 1)]
    first, second = clocks - offsets[0][kinds], clocks - offsets[1][kinds]
    for row in np.flatnonzero(first < second).tolist():
        if found := re.search(rf"([0-9]+):([0-9]{{2}})[0-9:.]* ?{OFFSET}", cells.text[row].as_py().strip()):
            ahead = (60 * int(found["hours"] or 0) + int(found["minutes"] or 0)) * (-1 if found["sign"] == "-" else 1)
            if (60 * int(found[1]) + int(found[2]) - ahead - second[row] // 60) % (24 * 60) == 0:
                first[row] = second[row]
        else:
            faults.setdefault(row, "is a time that the clocks show twice; write it with its offset, like +01:00")
    return first, None, faults


def _period(cell: str) -> tuple[tuple[object, ...], int]:
    """Return how a period is written, which is empty if the cell is none, and a number that orders it."""
    if (named := _NAMED_MONTH.fullmatch(cell.lower())) and named["name"] in MONTH_NUMBERS:
        return ("a month's name",), int(named["year"]) * 10**9 + MONTH_NUMBERS[named["name"]]
    for at, pattern in enumerate(_PERIODS):
        # `Jan-25` may be a day or a month.
        if (found := pattern.fullmatch(cell)) and found["lead"].lower().strip(" -/.'") not in MONTH_NUMBERS:
            return (at, found["lead"], found["gap"]), int(found["year"] or 0) * 10**9 + int(found["number"])
    return (), 0


def _periods(cells: Cells, model: str) -> tuple[Rows, None, dict[int, str]]:
    """Do as `OrderPart.read` for cells that are written like `model`."""
    like, encoded = _period(model)[0], pc.dictionary_encode(cells.text)
    values, reasons = [], dict[int, str]()
    for at, written in enumerate(encoded.dictionary.to_pylist()):
        form, value = _period(plain(normal_text(written[:100], is_cell=True)))
        values.append(value)
        if form != like:
            reasons[at] = f"holds {quoted(written)}, which is not written like {quoted(model)}"
    indices = as_numpy(encoded.indices)
    rows = np.flatnonzero(np.isin(indices, list(reasons))).tolist() if reasons else []
    faults = {row: reasons[int(indices[row])] for row in rows}
    return np.array(values, np.int64)[indices], None, faults | dict(cells.faults)
