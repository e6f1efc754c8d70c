"""What the core tree remembers of the text, for explanations and errors.

Invariant: none of it changes a value, apart from a table's `unique`, `is_unsettled` and `within`.
"""

from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from proofmint.claims.core.source import Place
from proofmint.claims.core.terms import Op, Term, make
from proofmint.claims.core.types import Type

# This marks a reader's power that has a value for any exponent. Like a root it must be rounded, and so never fails.
REAL_POWER = "a power whose exponent need not be whole"


class NoteRole(Enum):
    """What a noted term is in the user's text."""

    DEFINITION = auto()  # a definition's whole body
    CALL = auto()  # a what-if, or a call of a function
    STEP = auto()  # an operation that can fail
    ROUNDING = auto()
    COMPARISON = auto()
    SIDE = auto()  # of a comparison
    LOCAL = auto()  # a name under `let`
    CITED = auto()  # a mapping with a `source`
    READ = auto()  # the result of a workbook, a program or a model
    ASSUMED = auto()  # that result, with one assumption of its reading


@dataclass(frozen=True)
class Note:
    """The text, the type and the place of a term as it was written."""

    role: NoteRole
    text: str
    type: Type
    place: Place  # of the scalar or mapping that holds the text


class ForeignNote(Note):
    """The note on a part of a workbook, a program or a model. Reports name its file as well as its line."""


def noted(term: Term, note: Note) -> Term:
    """Return a term with the same value that carries the note."""
    return make(Op.NOTE, term, data=note, sort=term.sort)


@dataclass(frozen=True)
class Row:
    """A table's row as it was written."""

    label: str
    place: Place


@dataclass(frozen=True, eq=False)
class Table:
    """The `data` of Op.TABLE, with one row for each value."""

    rows: tuple[Row, ...]
    unique: bool = False
    when_none: str = "no row holds"
    is_written: bool = True  # false for the check of a definition's `type`
    is_open_ended: bool = False  # thresholds are dates, and there is no `until`
    is_unsettled: bool = False  # With no row, bounds on a real number have settled nothing: see `reals`.
    within: tuple[Fraction, Fraction] | None = None  # the range of a `solve`, which bounds its value


class ForeignTable(Table):
    """A table whose rows stand in a workbook, a program or a model."""


class NeedsExact(Table):
    """The check that a number which bounds give is exact, where an operator such as `root` takes no other."""


class Bracket(Table):
    """One of the brackets whose thresholds vary. Its one row is a rate times a part of the amount, and else it is 0."""


def table_parts(table: Term) -> tuple[list[tuple[Term, Term]], Term | None]:
    """Return a table's conditions with their values, and its `else` value or None."""
    args = table.args
    return list(zip(args[::2], args[1::2], strict=False)), args[-1] if len(args) % 2 else None
