"""Puts the rows of each sequence in their order.

This module is trusted. Invariants:
- A batch holds whole sequences, or one stretch of a single sequence. Such stretches follow each other in order.
- A row whose place in its sequence is in doubt is invalid, and stands no later than it might.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor

import numpy as np
import pyarrow.compute as pc

from proofmint.claims.core.source import listing, quoted
from proofmint.claims.core.text import normal_text
from proofmint.claims.core.types import PURE_NUMBER, Domain, Plain, Quantity
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch, numbered, run_starts, sorted_by
from proofmint.pipeline.features.batch.moving.keys import KEY, KEY_BOUNDS, KeyPart, RowKey, names_of, read_numbers
from proofmint.pipeline.features.batch.moving.spill import Spill, Spool, ranges_of_each, within
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.sources.table import Cells, Sequences
from proofmint.pipeline.features.batch.spelling import days_in, plain

_LARGEST, _FINEST = 2**61, 10**18
_FIRST = -_LARGEST - 1  # A row with no order comes before all others.
_CLOCK = r"[0-9]{1,2}:[0-9]{2}"
# These are periods like `2025-03`, `2025-W07` and `Week 7`. Only the numbers may change from cell to cell.
_PERIOD = re.compile(r"(?P<lead>[^0-9]*)(?:(?P<year>(?:19|20)[0-9]{2})(?P<gap>[^0-9.,]+))?(?P<number>[0-9]{1,9})")


@dataclass(frozen=True)
class OrderPart:
    """One column that orders rows. Its cells are read as values of a type, or as periods like a model."""

    part: KeyPart
    model: str | None = None

    def read(self, batch: RowBatch) -> tuple[Rows, Rows | None, dict[int, str]]:
        """Return each value's whole part, any fraction, and the faults. Raises Unreadable and WrongGuess."""
        cells, domain = self.part.cells(batch), self.part.domain
        if self.model is not None:
            return _periods(cells, self.model)
        assert domain is not None
        numbers, is_absent, faults = read_numbers(self.part, cells, domain, names_of(domain))
        faults |= dict.fromkeys(np.flatnonzero(is_absent).tolist(), "is empty")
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
    if Domain.of(Plain.DATETIME) in kinds:
        return Domain.of(Plain.DATETIME)
    if known := [kind for kind in kinds if kind is not None]:
        shapes = [re.sub("[0-9]+", "9", kind) if isinstance(kind, str) else kind for kind in known]
        return known[shapes.index(max(shapes, key=shapes.count))]
    message = (
        f"the column {quoted(header)} orders the rows, and holds no whole numbers, dates, times or numbered periods "
        f"but {listing(map(quoted, dict.fromkeys(cells))) or 'blanks'}; declare `{name}` under `inputs`, "
        "as a number or as a choice with its names in order"
    )
    raise Unreadable("bad-value", message)


def _kind_of(cell: str) -> Domain | str | None:
    if re.fullmatch(r"-?[0-9]+", cell):
        return Domain(PURE_NUMBER, step=Fraction(1))
    if days_in(cell):
        return Domain.of(Plain.DATE)
    if re.search(_CLOCK, cell):
        return Domain.of(Plain.TIME if re.match(_CLOCK, cell) else Plain.DATETIME)
    if _PERIOD.fullmatch(cell):
        return cell
    # `2025.10` may be a month, and `1.10` a version, so only a declared number is ordered by its fraction.
    return None


def _periods(cells: Cells, model: str) -> tuple[Rows, None, dict[int, str]]:
    """Do as `OrderPart.read` for cells that are written like `model`."""
    like, encoded = _PERIOD.fullmatch(model), pc.dictionary_encode(cells.text)
    assert like is not None
    values, reasons = [], dict[int, str]()
    for at, written in enumerate(encoded.dictionary.to_pylist()):
        found = _PERIOD.fullmatch(plain(normal_text(written[:100], is_cell=True)))
        if found and found.group("lead", "gap") == like.group("lead", "gap"):
            values.append(int(found["year"] or 0) * 10**9 + int(found["number"]))
        else:
            values.append(0)
            reasons[at] = f"holds {quoted(written)}, which is not written like {quoted(model)}"
    indices = as_numpy(encoded.indices)
    rows = np.flatnonzero(np.isin(indices, list(reasons))).tolist() if reasons else []
    faults = {row: reasons[int(indices[row])] for row in rows}
    return np.array(values, np.int64)[indices], None, faults | dict(cells.faults)


class Sequencer:
    def __init__(self, by: RowKey, order: Sequence[OrderPart], spill: Spill, *, is_as_written: bool) -> None:
        self._by, self._order, self._spill, self._is_as_written = by, order, spill, is_as_written
        self._marks = [f"{kind} {at}" for at, one in enumerate(order) for kind in ("whole", "fraction")[: _width(one)]]

    def pieces(self, batches: Iterable[RowBatch], size: int) -> Iterator[tuple[Spool, RowBatch | None, bool]]:
        """Take all rows, of about `size` bytes. Raises Unreadable, InvalidInput and WrongGuess.

        Yields each piece for `ordered`, with a row of the sequence that it continues, and whether that goes on.
        """
        spill, room = self._spill, self._spill.room.part
        split = spill.split(spill.each(self._marked, batches), KEY, KEY_BOUNDS, spill.ranges_for(size, room))
        self._by.require_one_way_for_dates()
        for (spool,) in ranges_of_each(zip(split), room):
            stretches = list(within(spool, [*self._marks, PLACE]))
            first = next(spool.as_stored()).between(0, 1) if len(stretches) > 1 else None
            for at, stretch in enumerate(stretches):
                yield stretch, first if at else None, at + 1 < len(stretches)

    def _marked(self, batch: RowBatch) -> RowBatch:
        marks, broken = {KEY: self._by.numbers(batch)}, dict[int, str]()
        self._by.require_readable(batch, marks[KEY], "this row belongs to no sequence")
        for at, one in enumerate(self._order):
            marks[f"whole {at}"], fractions, faults = one.read(batch)
            if _width(one) > 1:
                marks[f"fraction {at}"] = np.zeros(len(batch), np.int64) if fractions is None else fractions
            else:
                is_broken = () if fractions is None else np.flatnonzero(fractions).tolist()
                faults = dict.fromkeys(is_broken, "is not a whole number") | faults
            why = f"its place in its sequence is not known, as {quoted(one.part.header)}"
            broken = {row: f"{why} {fault}" for row, fault in faults.items()} | broken
        for name in self._marks if broken else ():
            marks[name] = marks[name].copy()
            marks[name][list(broken)] = _FIRST
        return batch.marked(marks, broken)

    def ordered(self, piece: tuple[Spool, RowBatch | None, bool]) -> tuple[RowBatch, Sequences]:
        """Return a piece's rows with their order. Raises InvalidInput and KeyCollision."""
        (spool, earlier, goes_on), by = piece, self._by
        batch = spool.whole()
        keys = [numbered(batch.marks[KEY]), *(batch.marks[name] for name in self._marks)]
        order = sorted_by(keys)
        starts, named = run_starts(keys[0][order]), batch.narrowed(by.columns)
        by.require_same(named, by, named.only(order[starts[:-1]][keys[0]]))
        if earlier is not None:
            by.require_same(named.between(0, 1), by, earlier)
        ties = {} if self._is_as_written else self._ties(batch, order, keys)
        return batch.marked({}, ties), Sequences(order, starts, earlier is not None, goes_on)

    def _ties(self, batch: RowBatch, order: Rows, keys: Sequence[Rows]) -> Mapping[int, str]:
        """Return the rows that are level with another of their sequence, each with its reason."""
        is_level = np.ones(len(order) - 1, bool)
        for key in (one[order] for one in keys):
            is_level &= key[1:] == key[:-1]
        found, table = dict[int, str](), self._by.table
        headers = listing(quoted(one.part.header) for one in self._order)
        for at in np.flatnonzero(is_level).tolist():
            rows = order[at : at + 2].tolist()
            first, second = map(table.row, batch.places[rows])
            reason = (
                f"row {first} and row {second} are in one sequence and have the same {headers}, so their order is in "
                "doubt; correct one, or add a column or `as_written` to `order`"
            )
            found |= {row: reason for row in rows if row not in found}
        return found


def _width(order: OrderPart) -> int:
    """Return how many marks a column takes: one, or two if its values may have fractions."""
    domain = order.part.domain.content if order.part.domain and order.model is None else None
    return 2 if domain and isinstance(domain.type, Quantity) and (domain.step is None or domain.step % 1) else 1
