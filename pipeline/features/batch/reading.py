"""What a user may say about how to read a table. Whatever is left out is worked out from the file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from proofmint.claims.core.errors import Code, Diagnostic, InvalidInput

EVERY_COLUMN = ""  # This is the key of a date format that names no column.


class DecimalMark(StrEnum):
    POINT = auto()
    COMMA = auto()


class DateOrder(StrEnum):
    DMY = auto()
    MDY = auto()
    YMD = auto()  # Only a date with a two-digit year needs it.


@dataclass(frozen=True, kw_only=True)
class Reading:
    columns: Mapping[str, str] = field(default_factory=dict)  # a name in the rule → a header
    values: Mapping[str, str] = field(default_factory=dict)  # for inputs with no column
    ignore: tuple[str, ...] = ()  # headers of columns that are set aside
    group_by: str | tuple[str, ...] | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    totals_rows: str | None = None  # It is `none`, `all`, or row numbers with commas between them.
    units: Mapping[str, str] = field(default_factory=dict)  # a name or a header → the unit of its bare numbers
    date_formats: Mapping[str, str] = field(default_factory=dict)  # a name, a header or EVERY_COLUMN → a pattern
    time_zone: str | None = None

    @property
    def reads_exports(self) -> bool:
        """Return whether the notation of exports is read: units in headers, letters, captions and the like."""
        return not isinstance(self, PlainReading)

    @property
    def group_columns(self) -> tuple[str, ...]:
        """Return the columns that --group-by names."""
        return (self.group_by,) if self.group_by and isinstance(self.group_by, str) else tuple(self.group_by or ())

    def named_totals_rows(self) -> set[int] | None:
        """Return the rows that --totals-rows names, or None if they are to be found. Raises Unreadable."""
        if self.totals_rows in (None, "all"):
            return None
        if not re.fullmatch(r"none| *[0-9]{1,15}( *, *[0-9]{1,15})* *", said := str(self.totals_rows)):
            raise Unreadable("schema", "--totals-rows is `none`, `all`, or the numbers of rows, such as 12,30")
        return set(map(int, re.findall("[0-9]+", said)))


@dataclass(frozen=True, kw_only=True)
class PlainReading(Reading):
    """Reads a table without the notation of exports, to replay a certificate of the second format."""


@dataclass(frozen=True, kw_only=True)
class EarlierReading(PlainReading):
    """Reads a table as a certificate of the first format records it. Only a replay uses it.

    What the file leaves in doubt is decided as it was then. What the file plainly says is never overridden.
    """

    settled: Mapping[str, tuple[DecimalMark | DateOrder, ...]] = field(default_factory=dict)  # by header


class Unreadable(Exception):
    """The table as a whole cannot be checked. The message ends with the fix."""

    def __init__(self, code: Code, message: str, row: int = 1) -> None:
        super().__init__(code, message, row)
        self.code, self.message, self.row = code, message, row

    def about(self, table: str) -> InvalidInput:
        """Return this as an error in the named table."""
        return InvalidInput([Diagnostic(code=self.code, message=self.message, file=table, line=self.row)])
