"""Measures the effect of a change as a table's rows are checked: its sums for each group, and its largest rows.

This module is trusted. Invariants:
- A row is in the sums only if a prover has vouched for its values in both versions. Any other is counted as left out.
- A row is among the largest by its exact change, and of two equal ones the earlier is.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from heapq import nsmallest
from typing import NamedTuple, cast

import numpy as np

from proofmint.claims.core.rule import Level
from proofmint.claims.core.source import quoted
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.pipeline.features.batch.across.folds import Folder
from proofmint.pipeline.features.batch.across.provers import RowProvers
from proofmint.pipeline.features.batch.across.stacking import as_numbers
from proofmint.pipeline.features.batch.columns import Column, Texts
from proofmint.pipeline.features.batch.effect.measures import Measured
from proofmint.pipeline.features.batch.effect.naming import GroupLabel, column_of_flag, groups_in, naming_columns
from proofmint.pipeline.features.batch.effect.pairing import VersionPair
from proofmint.pipeline.features.batch.effect.sums import GroupedAmounts
from proofmint.pipeline.features.batch.invoices.table import FORMAT
from proofmint.pipeline.features.batch.layout import Layout
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.results.form import ResultsForm, parts_of
from proofmint.pipeline.features.batch.results.values import CellValues
from proofmint.pipeline.features.batch.sources.table import Block, SourceTable
from proofmint.pipeline.features.batch.tally import KeptRows
from proofmint.pipeline.kernel.rules import Verdict, conjunction
from proofmint.pipeline.kernel.seal import require

LARGEST = 5
MOST_GROUPS = 100_000
_WAITING_LANES = 2 * MOST_GROUPS
MovedWay = tuple[str, str]  # This is a result's name, and `gain`, `loss` or `changed`.


class Mover(NamedTuple):
    """A row that has changed. The largest sorts first."""

    rank: Fraction  # This is the size of its change, negated.
    row: int
    group: int
    values: tuple[str, ...]  # These are the old value, the new one and the change, and then the cells that name it.


@dataclass
class BlockEffect:
    labels: list[GroupLabel]
    left_out: Rows  # This and the next count the rows of each group.
    counted: Rows
    sums: GroupedAmounts | None = None
    movers: dict[MovedWay, list[Mover]] = field(default_factory=dict)
    fault: tuple[int, str] | None = None  # This row of the span belongs to no one group, for this reason.


class EffectMeter:
    """A `RowWatcher`. Its figures are whole once `finish` has returned."""

    def __init__(self, pair: VersionPair, by: Sequence[str], defined: Collection[str]) -> None:
        """Take the columns of --by, and the headers that would hold either version's definitions."""
        self.pair, self._by, self.defined = pair, by, {*map(header_key, defined)}

    def results_in(self, form: ResultsForm) -> ResultsForm:
        columns = [
            replace(part, is_repeated=named is not one.terms["change"])
            for one in self.pair.measures
            for named in one.shown
            for part in parts_of(named.name, named)
        ]
        claimed = {at for at, header in enumerate(form.table_headers) if header_key(header) in self.defined}
        return replace(form, columns=tuple(columns), once=form.once | claimed)

    def columns_in(self, table: SourceTable, layout: Layout, reading: Reading) -> tuple[int, ...]:
        if table.how["format"] == FORMAT:
            raise Unreadable("unsupported", "--rows takes a table, as e-invoices in several currencies have no total")
        self._grouping = list(dict.fromkeys(column_of_flag(table, layout, said, "--by") for said in self._by))
        self._naming = naming_columns(self.pair.file, layout, reading, self.defined)
        self._inputs = layout.inputs
        self.group_headers, self.naming_headers = (
            [layout.headers[at].strip() for at in places] for places in (self._grouping, self._naming)
        )
        return *self._grouping, *self._naming

    def start(self, provers: RowProvers) -> None:
        self._folder, self._waiting = Folder(provers), list[GroupedAmounts]()
        self.labels: dict[GroupLabel, int] = {}
        self.counted, self.left_out = Counter[int](), Counter[int]()  # These are rows, by group.
        self.largest: dict[MovedWay, list[Mover]] = {}
        self.largest_by_group: dict[tuple[MovedWay, int], Mover] = {}
        self.by_group: GroupedAmounts | None = None  # This and the next two stay None if no row has values.
        self.overall: GroupedAmounts | None = None
        self.verdict: Verdict | None = None

    def of_block(self, block: Block, inputs: Mapping[str, Column], kept: Sequence[KeptRows]) -> BlockEffect:
        groups, labels = groups_in(block, self._grouping, {at: inputs[name] for name, at in self._inputs.items()})
        summed = [named.name for one in self.pair.measures for named in one.summed.values()]
        pieces, movers = [], dict[MovedWay, list[Mover]]()
        for some in kept:
            rows = some.offsets if block.offsets is None else np.searchsorted(block.offsets, some.offsets)
            pieces.append(GroupedAmounts(groups[rows], {name: cast(Amounts, some.cells[name]) for name in summed}))
            for measured in self.pair.measures:
                for role in ("gain", "loss") if measured.is_amount else ("changed",):
                    found = self._movers(measured, role, some, block, rows, pieces[-1].groups)
                    movers.setdefault((measured.name, role), []).extend(found)
        lanes = GroupedAmounts.joined(pieces) if pieces else None
        counted = np.bincount(lanes.groups if lanes else groups[:0], minlength=len(labels))
        left_out = np.bincount(groups, minlength=len(labels)) - counted
        faults = [
            (block.offset(row), f"--by {quoted(header)}: {why}; correct that, or choose another column")
            for at, header in zip(self._grouping, self.group_headers, strict=True)
            for row, why in (block.cells[at].faults.items() if at not in self._inputs.values() else ())
        ]
        sums = lanes and lanes.summed(self._folder)
        return BlockEffect(labels, left_out, counted, sums, movers, min(faults, default=None))

    def _movers(
        self, measured: Measured, role: str, some: KeptRows, block: Block, rows: Rows, groups: Rows
    ) -> Iterator[Mover]:
        """Yield the rows that move furthest in one direction, of all and of each group."""
        amounts = as_numbers(cast(Amounts, some.cells[measured.terms[role].name]))
        order = np.flatnonzero(amounts.units)
        order = order[np.argsort(rows[order], kind="stable")]
        sizes = amounts.units[order] if amounts.over is None else np.array([*map(amounts.at, order.tolist())], object)
        order = order[np.argsort(-np.abs(sizes), kind="stable")]
        chosen = order[:LARGEST]
        if self._grouping:
            chosen = np.union1d(chosen, order[np.unique(groups[order], return_index=True)[1]])
        coded = Texts({})
        coded.by_code = some.texts
        texts = [
            CellValues(one.type, some.cells[one.name].only(chosen), chosen).texts(coded.value) for one in measured.shown
        ]
        texts += [block.cells[at].only(rows[chosen]).text for at in self._naming]
        for at, *values in zip(chosen.tolist(), *(one.to_pylist() for one in texts), strict=True):
            yield Mover(-abs(amounts.at(at)), int(some.offsets[at]), int(groups[at]), tuple(values))

    def add(self, made: BlockEffect, first_row: int) -> None:
        if made.fault:
            raise Unreadable("bad-value", made.fault[1], first_row + made.fault[0])
        if not (made.counted.any() or made.left_out.any()):
            return
        groups = [self.labels.setdefault(label, len(self.labels)) for label in made.labels]
        if len(self.labels) > MOST_GROUPS:
            raise Unreadable("limit", f"--by makes more than {MOST_GROUPS:,} groups; --out has each row's change")
        self.counted.update(dict(zip(groups, made.counted.tolist(), strict=True)))
        self.left_out.update(dict(zip(groups, made.left_out.tolist(), strict=True)))
        for direction, found in made.movers.items():
            movers = [Mover(one.rank, first_row + one.row, groups[one.group], one.values) for one in found]
            self.largest[direction] = nsmallest(LARGEST, [*self.largest.get(direction, ()), *movers])
            for one in movers:
                self.largest_by_group[direction, one.group] = min(
                    one, self.largest_by_group.get((direction, one.group), one)
                )
        if made.sums:
            self._waiting.append(replace(made.sums, groups=np.array(groups, np.intp)[made.sums.groups]))
        if sum(len(one.groups) for one in self._waiting) > _WAITING_LANES:
            self._waiting = [GroupedAmounts.joined(self._waiting).summed(self._folder)]

    def finish(self, on_rows: Verdict | None) -> None:
        require((on_rows is None) == (not self._waiting), "the sums are not of the rows that were verified")
        if on_rows is not None:
            self.by_group = GroupedAmounts.joined(self._waiting).summed(self._folder)
            self.overall = replace(self.by_group, groups=np.zeros_like(self.by_group.groups)).summed(self._folder)
            self.verdict = conjunction([on_rows, *self._folder.verdicts], Level.Z3)
