"""What the section `table` says, once it is checked: where inputs come from, and what holds of all rows together.

Invariant: a carried value and a field of a row are terms over the inputs of one row, as a definition is.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from proofmint.claims.core.rule import Condition, Input, Level, Named
from proofmint.claims.core.source import Place
from proofmint.claims.core.terms import Term

KEY_CLAIM = "key_is_unique"


@dataclass(frozen=True)
class TableColumn:
    """A name under `key`, `by`, `order` or `on`. One that is no input is a plain column, or a field of a record."""

    name: str
    input: Input | None
    place: Place


@dataclass(frozen=True)
class RowSequence:
    """Rows that agree in `by` follow each other by `order`."""

    by: tuple[TableColumn, ...]
    order: tuple[TableColumn, ...]
    is_as_written: bool  # Rows that `order` leaves level, or all if it is empty, follow each other as in the file.
    place: Place


@dataclass(frozen=True)
class Carry:
    """An input that has the value of `source` on the row before, and `first` on the first row of a sequence.

    Both have the input's type. With no `first`, the first row has its own cell, or else leaves the input out.
    """

    input: Input
    source: Named
    first: Named | None
    place: Place


@dataclass(frozen=True)
class TableJoin:
    """A list or a record that is made of the rows of another table."""

    input: Input
    table: str
    on: tuple[tuple[TableColumn, str], ...]  # Each has the name of the other table's column.
    allows_unmatched: bool
    place: Place

    @property
    def claim(self) -> str:
        """Return the name of the claim that each row of the other table has a match."""
        return f"{self.input.name}_all_matched"


@dataclass(frozen=True, kw_only=True)
class TableClaim:
    """A condition on the list `rows`, which has a record of `fields` for each row, and on inputs that do not vary."""

    name: str
    place: Place
    require: Level
    advisory: bool
    condition: Condition
    rows: Term
    fields: Mapping[str, Named]  # These are the inputs and definitions that the condition reads of a row.


@dataclass(frozen=True, kw_only=True)
class TableRule:
    """The whole section."""

    key: tuple[TableColumn, ...] = ()
    sequence: RowSequence | None = None
    carries: tuple[Carry, ...] = ()
    joins: tuple[TableJoin, ...] = ()
    claims: tuple[TableClaim, ...] = ()
