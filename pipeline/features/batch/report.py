"""What a run on a table found, as programs read it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.kernel.status import Status


class CheckedColumn(BaseModel, frozen=True, defer_build=True):
    name: str
    header: str
    role: Literal["input", "claimed"]
    decimal: str | None = None  # the mark, and the order of dates, where the file or a flag settled them
    dates: str | None = None
    read_as: str | None = None  # the unit, the form of durations or the date format that the header or a flag gave


class RowPath(BaseModel, frozen=True, defer_build=True):
    """How some of the verified and refuted rows were worked out, and who vouches for them."""

    name: Literal["fast", "wide", "single"]
    rows: int
    checked_by: tuple[str, ...]


class RowProblem(BaseModel, frozen=True, defer_build=True):
    row: int  # as a spreadsheet counts: titles, the header and blank rows too
    status: Status
    reason: str
    column: str | None = None
    claim: str | None = None
    claimed: str | None = None
    right: str | None = None
    difference: str | None = None  # claimed less right
    of_row: int | None = None  # This row has the status, if the fault is on a line of its group or in a joined table.
    file: str | None = None  # It is that of a joined table, or of an e-invoice.
    # Only a row that is an e-invoice has these.
    line: int | None = None
    invoice: str | None = None
    currency: str | None = None


class ControlTotal(BaseModel, frozen=True, defer_build=True):
    """Over the rows that have a right value."""

    name: str
    unit: str | None = None
    right: str
    claimed: str | None = None
    difference: str | None = None


class UncheckedColumn(BaseModel, frozen=True, defer_build=True):
    header: str  # `column 7` for one that has none
    ignored: bool = False  # It was set aside by --ignore.


class PassedOver(BaseModel, frozen=True, defer_build=True):
    """A sheet that was not checked, or all the rows or files that were not checked for one reason."""

    reason: str
    sheet: str | None = None
    count: int | None = None
    rows: tuple[int, ...] | None = None  # the first ten
    files: tuple[str, ...] | None = None  # In a folder of e-invoices, these are the first ten.


class KeyFault(BaseModel, frozen=True, defer_build=True):
    """A row that repeats a key, or a row of a joined table that matches none."""

    claim: str
    file: str
    row: int
    first_row: int | None = None  # This row has the key first.
    count: int = 1  # In a joined table, so many rows have this key.
    reason: str


class JoinedTable(BaseModel, frozen=True, defer_build=True):
    name: str
    input: str
    file: str
    total: int
    unmatched: int
    read_as: dict[str, str]
    columns: tuple[CheckedColumn, ...]
    unchecked_columns: tuple[UncheckedColumn, ...]
    passed_over: tuple[PassedOver, ...]


class RowsReport(BaseModel, frozen=True, defer_build=True):
    total: int = 0
    verified: int = 0
    refuted: int = 0
    invalid: int = 0
    unknown: int = 0
    checked_by: tuple[str, ...] = ()  # who vouches for every verified row
    file: str
    read_as: dict[str, str] = Field(default_factory=dict)
    columns: tuple[CheckedColumn, ...] = ()
    unchecked_columns: tuple[UncheckedColumn, ...] = ()
    without_column: tuple[str, ...] = ()  # These inputs and fields are absent, or have their default, in every row.
    by_default: dict[str, int] = Field(default_factory=dict)  # So many rows used each default.
    passed_over: tuple[PassedOver, ...] = ()
    only_computed: bool = False  # Nothing in the table was compared with the rule.
    paths: tuple[RowPath, ...] = ()
    problems: tuple[RowProblem, ...] = ()  # of the first few rows of each status
    totals: tuple[ControlTotal, ...] = ()
    carried: dict[str, str] = Field(default_factory=dict)  # Each such input has the name that it comes from.
    tables: tuple[JoinedTable, ...] = ()  # There is one for each join.
    key_faults: tuple[KeyFault, ...] = ()  # These are the first ten of each claim.
    currencies: tuple[str, ...] | None = None  # Only e-invoices have these.
    results: str | None = None


class BatchReport(Report, frozen=True, defer_build=True):
    """True only if every row and every claim is verified."""

    rows: RowsReport
    arrow: Any = Field(default=None, exclude=True, repr=False)  # The results, if they were asked for as a table.
