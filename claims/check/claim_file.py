"""A claim file once it is read and checked, and the earlier values that its facts name by handle."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from pydantic import JsonValue

from proofmint.claims.core.errors import Diagnostic
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.rule import Case, Condition, Hints, Input, Level, Named, Rule
from proofmint.claims.core.source import Place, Source, SourceError
from proofmint.claims.core.table_rule import TableRule
from proofmint.claims.core.types import (
    CONTENT,
    PRESENT,
    Choice,
    ListOf,
    OptionalOf,
    Plain,
    Quantity,
    Record,
    Type,
    describe,
)
from proofmint.claims.syntax.lock import Approval, Says
from proofmint.claims.syntax.tree import Attachment, FileTree
from proofmint.claims.syntax.wordings import Wording

HANDLE = re.compile(r"sha256:[0-9a-f]{64}")
NO_LEDGER = "a handle needs a ledger to be looked up in; name one with --ledger"


@dataclass(frozen=True, kw_only=True)
class EarlierValue:
    """A value as a replay of its certificate has just worked it out. No part of it is copied from a record."""

    handle: str
    name: str
    value: Value
    type: Type
    rule: str
    assumptions: tuple[str, ...]
    checked_by: tuple[str, ...]
    certificate: str  # its digest
    file: "ClaimFile | None" = field(default=None, compare=False, repr=False)  # the one that minted it

    def converted(self, wanted: Type) -> Value:
        """Return the value in the units of `wanted`. Raises SourceError."""
        return self._converted(self.value, self.type, wanted)

    def _converted(self, value: Value, kind: Type, wanted: Type) -> Value:
        message = f"this handle gives {describe(kind)} from `{self.name}`, and {describe(wanted)} is needed"
        match value, kind, wanted:
            case _, _, OptionalOf() if not isinstance(kind, OptionalOf):
                return {PRESENT: True, CONTENT: self._converted(value, kind, wanted.content)}
            case Fraction(), Quantity(), Quantity():
                if kind.unit.dimension != wanted.unit.dimension and not kind.is_zero:
                    raise SourceError("unit-mismatch", message)
                return value * kind.unit.size / wanted.unit.size
            case tuple(), ListOf(), ListOf():
                return tuple(self._converted(item, kind.item, wanted.item) for item in value)
            case dict(), Record(), Record() if value.keys() == dict(wanted.fields).keys():
                kinds = dict(kind.fields)
                return {name: self._converted(value[name], kinds[name], part) for name, part in wanted.fields}
            case str(), _, Choice() | Plain.TEXT:
                return value
            case _, Plain(), Plain() if kind is wanted:
                return value
        raise SourceError("type-mismatch", message)


LookUp = Callable[[str], EarlierValue]  # raises SourceError


def no_ledger(handle: str) -> EarlierValue:
    raise SourceError("bad-value", NO_LEDGER)


@dataclass(frozen=True, kw_only=True)
class ClaimBase:
    name: str
    place: Place
    require: Level = Level.Z3
    advisory: bool = False


@dataclass(frozen=True, kw_only=True)
class Holds(ClaimBase):
    condition: Condition
    case: Case
    # Only an example has these: the defaults that its case uses, and the values that agree only by their `within`.
    defaults: Mapping[str, JsonValue] = field(default_factory=dict, compare=False)
    tolerated: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Always(ClaimBase):
    condition: Condition
    variables: tuple[Input, ...] = ()
    hints: Hints = field(default_factory=Hints)


@dataclass(frozen=True, kw_only=True)
class Possible(ClaimBase):
    condition: Condition
    variables: tuple[Input, ...] = ()
    hints: Hints = field(default_factory=Hints)


@dataclass(frozen=True, kw_only=True)
class LeanClaim(ClaimBase):
    statement: str
    statement_place: Place
    proof: str | None


@dataclass(frozen=True, kw_only=True)
class SmtClaim(ClaimBase):
    script: Source
    expect: str


Claim = Holds | Always | Possible | LeanClaim | SmtClaim


@dataclass(frozen=True)
class ClaimFile:
    source: Source
    uses: tuple[str, ...]  # the identities of the files that it takes in
    title: str | None
    citation: str | None
    require: Level
    rule: Rule
    digest: str  # of the rule
    given: Case
    mint: tuple[Named, ...]
    claims: tuple[Claim, ...]
    sources: tuple[EarlierValue, ...] = ()  # what `given` names by handle
    wordings: tuple[Wording, ...] = ()  # each `says`
    documents: tuple[FileTree, ...] = field(default=(), repr=False)  # each after those that it uses
    ambiguities: tuple[Diagnostic, ...] = ()  # only a certificate's files load with any
    defaults: Mapping[str, JsonValue] = field(default_factory=dict)  # those that the given case uses
    attached: tuple[Attachment, ...] = field(default=(), repr=False)  # each workbook, program and model that it reads
    table: TableRule = field(default_factory=TableRule)  # It is the file's own, and never that of a file that it uses.

    @property
    def drafts(self) -> dict[Says, str]:
        return {wording.says: wording.draft for wording in self.wordings if wording.draft is not None}

    @property
    def approvals(self) -> tuple[Approval, ...]:
        """Return the approvals of its words. Their signatures are not yet checked."""
        return tuple(wording.approval for wording in self.wordings if wording.approval)

    @property
    def unapproved(self) -> tuple[Wording, ...]:
        """Return the words that count and have no approval. While there are any, the file mints nothing."""
        return tuple(wording for wording in self.wordings if not (wording.approval or wording.advisory))
