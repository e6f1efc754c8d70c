"""What a proposer offers Lean's kernel for rows in stretches: hints, two conditions on lanes, and a proof.

The kernel checks all of it, so nothing here is trusted. See `Draft` in lean/Proofmint/Columns/Stretches.lean.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from proofmint.claims.core.terms import BOOL, Mode, Sort, Term, variable
from proofmint.claims.lower.stretches import FlatColumn

INDEX = variable("#index")  # of a turn, in a condition on each lane
LAST = variable("#last")  # the index of a row's last lane
GUARD = variable("#guard", BOOL)  # In a proof, this stands for the premise of an `AtEachTurn`.


@dataclass(frozen=True, eq=False)
class Applied:
    """A theorem of `Proofmint.Columns`, with all its arguments."""

    name: str
    args: tuple["Proof", ...]


@dataclass(frozen=True, eq=False)
class AtEachTurn:
    """A proof for each `INDEX` below `LAST` of which the guard is true."""

    guard: Term
    proof: "Proof"


@dataclass(frozen=True)
class LaneCheck:
    """The proof that a condition is true, which is one of the draft's `first`, or of its `each` if `is_turn`."""

    condition: Term
    is_turn: bool


@dataclass(frozen=True)
class BeforeFirst:
    """The proof that a column's list has its first item at every negative place too."""

    items: Term


class PowerPart(Enum):
    """The last three arguments that say what `PowerHint` says."""

    VALUES = auto()
    PLACE = auto()
    PROOF = auto()


@dataclass(frozen=True)
class HintedPower:
    """A part of the fact that five columns from `first` on bound a power, in the first lane or at a turn."""

    first: Term
    is_turn: bool
    part: PowerPart


@dataclass(frozen=True)
class RecordMaker:
    """The constructor of a record, applied to its first fields. With `is_type`, the type of that function."""

    record: Term
    given: int
    is_type: bool = False


Proof = Applied | AtEachTurn | LaneCheck | BeforeFirst | HintedPower | RecordMaker | Term | Sort | Mode


@dataclass(frozen=True, eq=False)
class StretchDraft:
    """`proof` shows a statement's condition from the conditions `first` and `each`, which have no loop."""

    hints: Mapping[Term, FlatColumn]
    first: tuple[Term, ...]  # These hold in a row's first lane. They read lists at 0.
    each: tuple[Term, ...]  # These hold in every lane of a row but the last. They read lists at `INDEX` and one on.
    powers: tuple[Term, ...]  # the first column of each power's hint
    proof: Proof


def applied(name: str, *args: Proof) -> Applied:
    """Return a theorem applied to these arguments."""
    return Applied(name, args)
