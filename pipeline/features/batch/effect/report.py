"""What a change of a rule does to a table, as programs read it. A change is the new value less the old."""

from pydantic import BaseModel

from proofmint.pipeline.features.batch.report import BatchReport


class RowChange(BaseModel, frozen=True, defer_build=True):
    row: int
    cells: dict[str, str]  # These name the row, by their headers.
    old: str
    new: str
    change: str | None = None  # Only an amount has one.


class Movement(BaseModel, frozen=True, defer_build=True):
    """The rows whose amount is higher under the new version, or those whose amount is lower."""

    rows: int
    total: str | None = None
    largest: tuple[RowChange, ...] = ()


class Effect(BaseModel, frozen=True, defer_build=True):
    """The effect on one result, in the whole table or in one group of rows."""

    name: str
    unit: str | None = None
    is_part: bool = False  # It was not asked for, but a result is made of it.
    group: dict[str, str] | None = None  # These are the cells under --by.
    rows: int  # All figures are over so many rows.
    left_out: int  # These rows lack a checked value in one version or both.
    changed: int
    unchanged: int
    # Only an amount has these. Its sums are None if their common denominator has no bound.
    old: str | None = None
    new: str | None = None
    change: str | None = None
    gains: Movement | None = None
    losses: Movement | None = None
    examples: tuple[RowChange, ...] | None = None  # For any other result, these are the first rows that change.
    checked_by: tuple[str, ...] = ()
    groups: tuple["Effect", ...] | None = None


class EffectReport(BatchReport, frozen=True, defer_build=True):
    """True only if no row of the table changes. `file` and `rule` are those of the new version."""

    old_file: str
    old_rule: str | None = None
    effects: tuple[Effect, ...] | None = None  # It is None unless every row is in the figures, and the table is sound.
    partial_effects: tuple[Effect, ...] | None = None  # These are the figures of the other case.
