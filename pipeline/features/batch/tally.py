"""Adds up what the rows of a table came to.

Invariant: verified rows are counted only in the kernel's verdicts. Every other row is among the problems.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import pyarrow as pa
from pydantic import JsonValue

from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.rule import Named
from proofmint.claims.core.types import Quantity
from proofmint.claims.core.values import as_json, show
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.loops.nested import ValueColumn
from proofmint.pipeline.features.batch.sources.json_text import write_json
from proofmint.pipeline.features.batch.sources.table import RowSet, add_rows
from proofmint.pipeline.features.batch.totals_outline import OutlineEntry
from proofmint.pipeline.kernel.rows import join_rows
from proofmint.pipeline.kernel.rules import Verdict
from proofmint.pipeline.kernel.status import Status

SHOWN = 10  # rows of each status that a report lists
RowPathName = Literal["fast", "wide", "single"]
Totals = tuple[Fraction, Fraction]  # claimed, right


@dataclass(frozen=True)
class RowFinding:
    reason: str
    column: str | None = None
    claim: str | None = None
    claimed: str | None = None
    right: str | None = None
    difference: str | None = None
    file: str | None = None  # These two say where the fault stands, if that is in a group or in a joined table.
    row: int | None = None


def written(value: Value, named: Named) -> str:
    """Return a result's value as a cell of the results holds it."""
    content = as_json(value, named.type)
    return content if isinstance(content, str) else write_json(content)


def why_wrong(named: Named, claimed: str, right: str) -> str:
    beyond = f", which is not within {named.within}" if named.within else ""
    return f"`{named.name}` is claimed to be {claimed}, and it is {right}{beyond}"


def mismatch(named: Named, header: str, claimed: Value, right: Value) -> RowFinding:
    """Return the finding that a claimed value is not the right one."""
    reason = why_wrong(named, show(claimed, named.type), show(right, named.type))
    difference = None
    if isinstance(claimed, Fraction) and isinstance(right, Fraction) and isinstance(named.type, Quantity):
        difference = written(claimed - right, named)
    return RowFinding(reason, header, None, written(claimed, named), written(right, named), difference)


@dataclass(frozen=True)
class KeptRows:
    """What the claims about the table read of some rows: their inputs and right values, without empty cells."""

    offsets: Rows
    cells: Mapping[str, ValueColumn]
    texts: list[str]  # by their codes


@dataclass(frozen=True)
class Closing:
    """What the last row of a part carries on to the next part, by input, or else why it carries nothing."""

    values: Mapping[str, Value]
    fault: tuple[Status, str] | None = None


@dataclass
class Tally:
    """What one part came to, or all parts so far. The first row of its span is row 0."""

    span: int = 0
    total: int = 0  # This counts the rows of the span that were not passed over.
    verdicts: dict[str | None, Verdict] = field(default_factory=dict)  # These are by claim, or None for whole rows.
    problems: Counter[Status] = field(default_factory=Counter)
    paths: Counter[tuple[RowPathName, tuple[str, ...]]] = field(default_factory=Counter)  # with who vouched
    first: list[tuple[int, Status, list[RowFinding]]] = field(default_factory=list)
    totals: dict[str, Totals | None] = field(default_factory=dict)  # None once a decimal does not end
    false_rows: Counter[str] = field(default_factory=Counter)  # for each claim
    broken_at: dict[str, tuple[int, str]] = field(default_factory=dict)  # for each claim, its first false row and why
    tidied: Counter[str] = field(default_factory=Counter)
    defaults: dict[str, JsonValue] = field(default_factory=dict)  # These stood in for empty cells.
    rows_by_default: Counter[str] = field(default_factory=Counter)
    tolerated: Counter[str] = field(default_factory=Counter)  # By result, the verified rows that are not exact.
    warnings: set[str] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, RowSet] = field(default_factory=dict)  # by reason
    wrong_totals: Sequence[str] = ()  # These say why totals rows do not add up, for the whole table.
    outline: Sequence[OutlineEntry] = ()  # This and the next are of one part, and are not added up.
    totals_offsets: frozenset[int] = frozenset()  # These rows were left out as totals rows.
    last_skimmed: int | None = None  # This is the offset of the last row that was too small to hold totals.
    kept: list[KeptRows] = field(default_factory=list)
    watched: Any = None  # This is what a `RowWatcher` made of one part.
    closing: Closing | None = None
    has_links: bool = False  # Some row follows another in its sequence, in the whole table.
    results: bytes | pa.Table | None = None
    is_guess_wrong: bool = False  # The part was not checked, as a spelling has to be settled first.

    def add_verdicts(self, verdicts: Mapping[str | None, Verdict]) -> None:
        """Join verdicts on further rows to those so far. Raise WrongEvidence if they are of another check."""
        for claim, verdict in verdicts.items():
            self.verdicts[claim] = join_rows(self.verdicts[claim], verdict) if claim in self.verdicts else verdict

    def count_in(self, name: str, totals: Totals | None) -> None:
        """Add to a result's control totals. None, for a sum that has no last decimal place, ends them."""
        before = self.totals.get(name, (Fraction(0), Fraction(0)))
        self.totals[name] = before and totals and (before[0] + totals[0], before[1] + totals[1])

    def add(self, later: "Tally") -> None:
        """Add the part that follows those so far. Raise WrongEvidence if its verdicts are of another check."""
        # The parts of a table that was moved come in any order, so the lowest rows are kept.
        found = [*self.first, *((self.span + row, status, findings) for row, status, findings in later.first)]
        found.sort(key=lambda one: one[0])
        statuses = sorted({status for _, status, _ in found})
        self.first = [one for status in statuses for one in [one for one in found if one[1] is status][:SHOWN]]
        for name, (row, reason) in later.broken_at.items():
            self.broken_at[name] = min(here := (self.span + row, reason), self.broken_at.get(name, here))
        for name, totals in later.totals.items():
            self.count_in(name, totals)
        add_rows(self.passed_over, later.passed_over, self.span)
        self.span += later.span
        self.total += later.total
        self.add_verdicts(later.verdicts)
        self.problems += later.problems
        self.paths += later.paths
        self.false_rows += later.false_rows
        self.tidied += later.tidied
        self.defaults |= later.defaults
        self.rows_by_default += later.rows_by_default
        self.tolerated += later.tolerated
        self.warnings |= later.warnings
        self.versions |= later.versions


def ends(value: Fraction) -> bool:
    """Return whether the value has a last decimal place."""
    return decimal_places(value) is not None
