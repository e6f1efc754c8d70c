"""Decides which rows of a table hold totals, and checks those against the other rows. This module is trusted.

Invariants:
- A row is set aside only if each sum in it is right, or if the run can no longer be verified. A row of averages or
  extremes has no sums, and is set aside only if --totals-rows says so.
- A row that could be a totals row or an ordinary one stops the run, unless --totals-rows says which.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, Quantity
from proofmint.claims.core.values import show
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.table import RowSet, add_rows
from proofmint.pipeline.features.batch.totals_labels import SummaryLabel, TotalsLabel
from proofmint.pipeline.features.batch.totals_outline import ColumnSum, OutlineEntry, TotalsSigns

ADDS_UP, DOES_NOT_ADD_UP = "a totals row, which adds up", "a totals row, which does not add up"
NOT_ADDED = "a totals row, which cannot be added up while rows are invalid"
NO_SUMS = "a totals row, with no sum in a checked column"
_SHOWN_FAULTS = 10
_UNLIKELY_ROWS = 4  # A row equals the sum of so many others too seldom to be taken for chance.
_MOST_NOISE = Fraction(1, 10_000)


@dataclass(frozen=True)
class _Running:
    """What the ordinary rows come to, from the top of the table to some place."""

    rows: int = 0
    sums: Mapping[int, ColumnSum] = field(default_factory=dict)

    def plus(self, entry: OutlineEntry) -> "_Running":
        """Return the sums with the entry's rows added."""
        return _Running(self.rows + entry.rows, {at: self.of(at) + one for at, one in entry.sums.items()})

    def of(self, column: int) -> ColumnSum:
        """Return the sum of one column."""
        return self.sums.get(column) or ColumnSum()


@dataclass(frozen=True)
class _Comparison:
    """How a row's amounts compare with the sums of some rows."""

    rows: int
    equal: int  # So many columns equal their sums.
    wrong: Mapping[int, tuple[Fraction, Fraction]]  # By column, these are the row's amount and the sum.
    is_zero: bool  # No column that is equal holds anything but zero.
    is_close: bool  # Some amount is larger than any of the rows', and near their sum.
    is_open: bool  # Some column has cells that cannot be read.

    @property
    def adds_up(self) -> bool:
        """Return whether something was compared, and all of it agrees."""
        return self.equal > 0 and not self.wrong


class TotalsFinder:
    """Follows a table's outline from its first row to its last."""

    def __init__(
        self, amounts: Mapping[int, Domain], headers: Sequence[str], reading: Reading, carried: Collection[int] = ()
    ) -> None:
        """Take the checked columns of amounts, and those that are carried. Raises Unreadable for a wrong flag."""
        self._amounts, self._headers, self._carried = amounts, headers, carried
        self.named, self._is_every = reading.named_totals_rows(), reading.totals_rows == "all"
        self.passed_over: dict[str, RowSet] = {}
        self.faults: list[str] = []  # These say why the first few wrong totals rows are wrong.
        self._running = _Running()
        self._starts = [self._running]  # A total may run from any of these: the top, and the totals rows so far.
        self._on_top: list[tuple[int, OutlineEntry]] = []
        self._found: set[int] = set()
        self._doubt_if_last: Unreadable | None = None  # Any later row settles it.
        self._doubt_if_followed: Unreadable | None = None  # A later totals row settles it.
        self._is_followed = self._has_summaries = False

    def take(self, outline: Iterable[OutlineEntry], first_row: int) -> frozenset[int]:
        """Follow the next block, whose span begins on `first_row`, and return the offsets of its totals rows.

        Raises Unreadable for a row that is in doubt.
        """
        offsets = set()
        for entry in outline:
            self._doubt_if_last = None
            if entry.signs is not None and self._is_totals(first_row + entry.offset, entry, entry.signs):
                offsets.add(entry.offset)
                self._found.add(first_row + entry.offset)
            else:
                self._running, self._is_followed = self._running.plus(entry), True
        return frozenset(offsets)

    def has_totals_above(self, offset: int, outline: Iterable[OutlineEntry], first_row: int) -> bool:
        """Return whether `take` would find a totals row above this offset of the next block. Raises Unreadable."""
        return bool(self._found or deepcopy(self).take((one for one in outline if one.offset < offset), first_row))

    def finish(self) -> None:
        """Check the totals rows that stand above all other rows. Raises Unreadable for a row that is in doubt."""
        if doubt := self._doubt_if_last or (self._is_followed and self._doubt_if_followed):
            raise doubt
        if missing := sorted((self.named or set()) - self._found):
            raise Unreadable("schema", f"--totals-rows: row {missing[0]} is no row of the table with amounts")
        for row, entry in self._on_top:
            assert entry.signs is not None
            found = self._compare(entry, self._starts[0])
            is_told = self.named is not None or self._is_every
            if not (is_told or entry.signs.is_plainly_totals or (found.adds_up and found.rows > 1)):
                raise _in_doubt(row, "has the label of a totals row")
            self._record(row, entry, found)

    def _is_totals(self, row: int, entry: OutlineEntry, signs: TotalsSigns) -> bool:
        """Decide on one row, and check it if it holds totals. Raises Unreadable."""
        if self.named is not None and row not in self.named:
            return False
        if signs.summary and self._is_summary(entry, signs):
            if self.named is None and not self._is_every:
                raise _in_doubt(row, "looks like a row of averages or extremes")
            add_rows(self.passed_over, {NO_SUMS: RowSet.of(np.array([row]))})
            self._has_summaries = True
            return True
        is_plain = self.named is not None or signs.is_plainly_totals
        if not self._running.rows:
            self._on_top += [(row, entry)] if is_plain or signs.is_probably_totals else []
            return is_plain or signs.is_probably_totals
        start, found = self._best_comparison(entry, signs, is_plain or signs.is_probably_totals)
        if not is_plain and not self._is_totals_by_its_sums(row, signs, found):
            return False
        if is_plain or self._found:
            self._doubt_if_followed = None
        is_repeat = 0 < start == len(self._starts) - 2 and self._starts[-1].rows == self._running.rows
        if is_repeat and found.adds_up and self.named is None and not self._is_every:
            self._doubt_if_last = _in_doubt(row, "adds up only the rows of the totals row above it")
        self._record(row, entry, found)
        self._starts[start + 1 :], self._is_followed = [self._running], False
        return True

    def _is_summary(self, entry: OutlineEntry, signs: TotalsSigns) -> bool:
        """Tell whether a row with a label like `Average` or `Max` seems to describe the other rows."""
        if signs.summary is SummaryLabel.WORD and not signs.identified:
            return True
        columns = [
            (own.total, above.total, *above.extremes)
            for at, own in entry.sums.items()
            if own.extremes and (above := self._running.of(at)).extremes
        ]
        is_blank_beside = signs.gaps > 0 and not signs.identified
        if self.named is not None or is_blank_beside or (self._has_summaries and not signs.identified):
            return all(least <= said <= most for said, _, least, most in columns)
        rows = self._running.rows
        if rows < 2 or not columns or (signs.identified and all(least == most for _, _, least, most in columns)):
            return False
        return (
            all(said == least for said, _, least, _ in columns)
            or all(said == most for said, _, _, most in columns)
            or all(_is_rounded(said, total / rows) for said, total, _, _ in columns)
        )

    def _is_totals_by_its_sums(self, row: int, signs: TotalsSigns, found: _Comparison) -> bool:
        """Decide on a row that is not plainly a totals row. Raises Unreadable, or notes a doubt for `finish`."""
        is_word, has_others = signs.label is TotalsLabel.WORD or signs.has_formula, bool(self._found)
        adds_up = found.adds_up and (is_word or not found.is_zero)
        looks_summed = (adds_up or found.is_close or not found.is_zero) and (found.rows > 1 or has_others)
        why = "equals the sum of the rows above it" if adds_up else "looks like a totals row, but does not add up"
        is_doubtful_if_last = False
        if signs.has_formula and not signs.is_probably_totals:
            is_doubtful, why = True, "has a formula that sums its column"
        elif signs.is_probably_totals or (signs.label and not signs.identified) or signs.is_anonymous:
            is_enough = found.rows > (1 if is_word or signs.gaps else _UNLIKELY_ROWS - 1) or has_others
            if is_word and found.is_open and not found.wrong:
                return True
            if adds_up and (is_enough or is_word or signs.label):
                doubt = None if self._is_every else _in_doubt(row, why)
                self._doubt_if_followed, self._doubt_if_last = doubt, None if is_enough else doubt
                return True
            is_doubtful = is_word or bool(signs.label and (signs.gaps or looks_summed)) or (has_others and looks_summed)
            is_doubtful_if_last = adds_up or looks_summed
        elif signs.label:
            is_doubtful = (adds_up and found.rows > 1) or (is_word and signs.gaps > 0)
            is_doubtful_if_last = is_word and looks_summed
        else:
            is_doubtful = False
            is_doubtful_if_last = adds_up and found.is_close and (found.rows >= _UNLIKELY_ROWS or signs.gaps > 0)
        if is_doubtful and not self._is_every:
            raise _in_doubt(row, why)
        self._doubt_if_last = _in_doubt(row, why) if is_doubtful_if_last and not is_doubtful else None
        return is_doubtful

    def _best_comparison(self, entry: OutlineEntry, signs: TotalsSigns, is_likely: bool) -> tuple[int, _Comparison]:
        """Return the place in `_starts` from which the row adds up, or comes nearest to it, with that comparison."""
        latest = len(self._starts) - 1 - (self._starts[-1].rows == self._running.rows)
        while self._starts[latest].rows == self._running.rows:
            latest -= 1
        places: Iterable[int] = [0] if signs.label is TotalsLabel.GRAND_TOTAL else dict.fromkeys([latest, 0])
        if is_likely and signs.label is not TotalsLabel.GRAND_TOTAL and len(self.faults) < _SHOWN_FAULTS:
            places = range(latest, -1, -1)
        tried = []
        for place in places:
            tried.append((place, found := self._compare(entry, self._starts[place])))
            if found.adds_up:
                return place, found
        return min(tried, key=lambda one: sum(abs(said - summed) for said, summed in one[1].wrong.values()))

    def _compare(self, entry: OutlineEntry, start: _Running) -> _Comparison:
        """Compare a row's amounts with the sums of the ordinary rows since `start`."""
        rows, equal, wrong = self._running.rows - start.rows, list[Fraction](), {}
        typical, is_close, is_open = {}, False, False
        for at, own in entry.sums.items():
            running = self._running.of(at)
            if own.extremes is None or at in entry.other_summaries:
                continue
            if running.unreadable > start.of(at).unreadable:
                is_open = True
                continue
            said, summed = own.total, running.total - start.of(at).total
            least, most = running.extremes or (Fraction(0), Fraction(0))
            largest = max(-least, most)
            # A spreadsheet adds floats, and each step may round at the 15th digit.
            noise = min(rows * max(largest, abs(summed)) / 10**14, _MOST_NOISE) if at in entry.floats else 0
            if abs(said - summed) <= noise:
                equal.append(said)
            elif at in self._carried and self.named is not None:
                continue
            elif least <= said <= most and _may_be_typical(self._amounts[at], least, most):
                typical[at] = said, summed
            else:
                wrong[at] = said, summed
            is_close |= abs(said) > largest and 3 * abs(said - summed) <= abs(summed)
        return _Comparison(rows, len(equal), wrong if equal else wrong | typical, not any(equal), is_close, is_open)

    def _record(self, row: int, entry: OutlineEntry, found: _Comparison) -> None:
        """List a totals row, with its fault if it has one. Raises Unreadable if its amounts cannot be read."""
        for at, fault in entry.faults.items():
            if at not in entry.other_summaries:
                where = f"the totals row cannot be checked, in {quoted(self._headers[at])}"
                raise Unreadable("bad-value", f"{where}: {fault}", row)
        for at in (at for at in found.wrong if at in self._carried):
            raise Unreadable(
                "schema",
                f"the totals row has no sum in {quoted(self._headers[at])}, which is carried between rows, so it may "
                f"show a closing value; to leave that cell unchecked, name the totals rows, as in --totals-rows {row}",
                row,
            )
        reason = DOES_NOT_ADD_UP if found.wrong else NOT_ADDED if found.is_open else ADDS_UP
        reason = NO_SUMS if reason == ADDS_UP and not found.equal else reason
        add_rows(self.passed_over, {reason: RowSet.of(np.array([row]))})
        if found.wrong and len(self.faults) < _SHOWN_FAULTS:
            columns = ", ".join(
                f"{quoted(self._headers[at])} is {show(said, kind)} and its rows add up to {show(summed, kind)}"
                for at, (said, summed) in found.wrong.items()
                for kind in [self._amounts[at].type]
            )
            self.faults.append(f"on row {row}, {columns}")


def _may_be_typical(domain: Domain, least: Fraction, most: Fraction) -> bool:
    """Tell whether a totals row may show a column's average or common value, as for a rate or a year."""
    assert isinstance(domain.type, Quantity)
    unit = str(domain.type.unit)
    return "/" in unit or (not unit and (least == most or (domain.step != 1 and -1 <= least <= most <= 1)))


def _is_rounded(said: Fraction, exact: Fraction) -> bool:
    """Tell whether a number is another one, rounded to its own last decimal place or to the ninth."""
    places = next((places for places in range(9) if 10**places % said.denominator == 0), 9)
    return abs(said - exact) < Fraction(1, 10**places)


def _in_doubt(row: int, why: str) -> Unreadable:
    """Return the error for a row that may hold totals, or may be an ordinary one."""
    return Unreadable(
        "schema",
        f"row {row} {why}, and could be a totals row or an ordinary one; pass --totals-rows none to check every row "
        f"as an ordinary one, or name the totals rows, as in --totals-rows {row}",
        row,
    )
