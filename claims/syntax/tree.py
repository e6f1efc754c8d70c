"""The syntax tree of a claim file: written values, declared types, the forms of definitions, claims and the file.

Every reader builds these nodes, and claims/check/ reads nothing else. A reader reports each error of structure that it
finds and goes on, so a tree may have gaps. A tree is never used once an error has been reported for it.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from proofmint.claims.core.rule import Level
from proofmint.claims.core.source import Place
from proofmint.claims.core.terms import Mode
from proofmint.claims.syntax.grammar import parse
from proofmint.claims.syntax.nodes import Expression, Syntax, syntax
from proofmint.claims.syntax.places import Excerpt

_TreePart = TypeVar("_TreePart", covariant=True)


@syntax
class Placed(Syntax):
    """A node outside an expression."""

    place: Place


class Gap(Placed):
    """Stands where the reader has reported an error, so that the rest of the file can be checked."""


@syntax
class Keyed(Syntax, Generic[_TreePart]):
    """A name or a key, with what is written under it."""

    key: Excerpt
    value: _TreePart


# Written values. A single one is an `Excerpt`, because only its declared type tells what the text means.


@syntax
class ListValue(Placed):
    """`[1, 2]`."""

    items: tuple["WrittenValue", ...]


@syntax
class RecordValue(Placed):
    """`{hours: 8, rate: 12.50}`, or `{handle: …}`."""

    entries: tuple[Keyed["WrittenValue"], ...]

    @property
    def by_name(self) -> dict[str, "WrittenValue"]:
        return {entry.key.text: entry.value for entry in self.entries}


WrittenValue = Excerpt | ListValue | RecordValue


# Declared types.


@syntax
class NamedType(Placed):
    """`number`, `date` or a unit."""

    word: str


@syntax
class ChoiceType(Placed):
    """`[single, joint]`."""

    names: tuple[Excerpt, ...]


@syntax
class ListType(Placed):
    """`{list: T, min_length:, max_length:}`."""

    item: "DeclaredType"
    min_length: Excerpt | None = None
    max_length: Excerpt | None = None


@syntax
class RecordType(Placed):
    """`{fields: {name: T}, pattern:}`."""

    entries: tuple[Keyed["DeclaredType"], ...]
    pattern: Excerpt | None = None


@syntax
class BoundedType(Placed):
    """`{type: T, min:, max:, places:}`. Each bound keeps its key, where an error says that it does not apply."""

    base: "DeclaredType"
    least: Keyed[WrittenValue] | None = None
    most: Keyed[WrittenValue] | None = None
    places: Keyed[Excerpt] | None = None


@syntax
class OptionalType(Placed):
    """A type with `optional: true`, or with `default:`, beside its own keys."""

    base: "DeclaredType"
    default: WrittenValue | None = None


DeclaredType = OptionalType | NamedType | ChoiceType | ListType | RecordType | BoundedType | Gap


# The bodies of definitions and conditions.


@syntax
class ExpressionText(Syntax):
    """An expression in the claim language's own notation. A reader of another notation gives an `Expression`.

    It is parsed on first use. The text may prove to be a choice's name, which need not parse, and a rule that is past
    a limit must be refused before all of it is parsed.
    """

    excerpt: Excerpt

    @property
    def place(self) -> Place:
        return self.excerpt.place

    @cached_property
    def parsed(self) -> Expression:
        """Return the expression. Raises SourceError."""
        return parse(self.excerpt)


@syntax
class ListBody(Placed):
    """A list whose items may be any body."""

    items: tuple["Body", ...]


LocalNames = tuple[Keyed["Body"], ...]


@syntax
class WithLocals(Placed):
    """A mapping that may carry `let: {name: e}`."""

    _: KW_ONLY
    let: LocalNames = ()


@syntax
class FormBase(WithLocals):
    """What every form of definition may carry: local names, the type of its result, and a citation."""

    _: KW_ONLY
    type: DeclaredType | None = None
    source: str | None = None


@syntax
class ValueForm(FormBase):
    """`{value: e}`."""

    value: "Body"


@syntax
class RecordForm(FormBase):
    """`{record: {name: e}}`."""

    entries: tuple[Keyed["Body"], ...]


@syntax
class CaseRow(WithLocals):
    """`{when: c, then: e}`, or with no condition `{else: e}`."""

    when: "Body | None"
    then: "Body"
    source: str | None = None


@syntax
class CasesForm(FormBase):
    """`{cases: […], hit:}`."""

    rows: tuple[CaseRow | Gap, ...]
    is_unique: bool = False


@syntax
class MatchForm(FormBase):
    """`{match: e, table: {name: e}}`. The key `else` takes any other value."""

    subject: "Body"
    rows: tuple[Keyed["Body"], ...]


@syntax
class ThresholdRow(Placed):
    """`100 USD: e`, or `over 100 USD: e`. `label` is the key as reports quote it."""

    label: str
    start: "ExpressionBody"
    is_over: bool
    value: "Body"


@syntax
class StepsForm(FormBase):
    """`{steps: e, table: {threshold: e}, until: t}`."""

    subject: "Body"
    rows: tuple[ThresholdRow, ...]
    until: "ExpressionBody | None" = None


@syntax
class BracketsForm(FormBase):
    """`{brackets: e, table: {threshold: rate}}`."""

    subject: "Body"
    rows: tuple[ThresholdRow, ...]


@syntax
class FoldForm(FormBase):
    """`{fold: item in items, start: e, next: e, keep:, invariant:}`."""

    item: Excerpt
    items: "ExpressionBody"
    start: "Body"
    next: "Body"
    keeps_all: bool = False
    invariants: tuple["Body", ...] = ()


@syntax
class SolveForm(FormBase):
    """`{solve: r, where: a == b, from:, to:, step:, mode:}`. Only a form with an error has no mode."""

    unknown: Excerpt
    equation: "ExpressionBody"
    least: "ExpressionBody"
    most: "ExpressionBody"
    step: "ExpressionBody"
    mode: Mode | None


@syntax
class SaysForm(FormBase):
    """`{says: words, type: T}`."""

    words: str


class Attachment(NamedTuple):
    """A workbook, a program or a model as it was read. `digest` covers all in it that a reader may take in."""

    form: str
    name: str
    content: bytes
    digest: str


@syntax
class ForeignForm(FormBase):
    """`{workbook: path, cell:, with:}`, `{python: path, function:, with:}` or `{dmn: path, decision:, with:}`.

    It has no `file` where it was read with no access to files.
    """

    form: str
    path: Excerpt
    target: Excerpt
    bound: tuple[Keyed["Body"], ...]
    file: Attachment | None = None


TARGET_KEYS = {"workbook": "cell", "python": "function", "dmn": "decision"}  # by the form of a `ForeignForm`
DefinitionForm = (
    ValueForm | RecordForm | CasesForm | MatchForm | StepsForm | BracketsForm | FoldForm | SolveForm | SaysForm
    | ForeignForm
)  # fmt: skip
ExpressionBody = ExpressionText | Expression | Gap  # where only an expression may stand
Body = ExpressionBody | ListBody | DefinitionForm


@syntax
class WrittenDefinition(Syntax):
    """`name: body`, or `name(a, b): body`."""

    name: Excerpt
    parameters: tuple[str, ...]
    body: Body
    within: ExpressionBody | None = None  # It is written among the keys of the body.


# Claims.


@syntax
class HoldsForm(WithLocals):
    """`c`, or `{holds: c}`."""

    condition: Body


@syntax
class QuantifiedForm(WithLocals):
    """A claim about all legal cases, with its `for` names and its hints."""

    condition: Body
    variables: tuple[Keyed[DeclaredType], ...] = ()
    lemmas: tuple[Body, ...] = ()
    invariants: tuple[Body, ...] = ()
    proof: str | None = None
    using: tuple[Excerpt, ...] = ()


class AlwaysForm(QuantifiedForm):
    """`{always: c}`."""


class PossibleForm(QuantifiedForm):
    """`{possible: c}`."""


@syntax
class LeanForm(Placed):
    """`{lean: statement, proof:}`."""

    statement: Excerpt
    proof: str | None = None


@syntax
class SmtForm(Placed):
    """`{smtlib: path, expect: sat}`."""

    path: str
    expect: str


@syntax
class SaysClaimForm(Placed):
    """`{says: words}`."""

    words: str


DraftedClaimForm = HoldsForm | AlwaysForm | PossibleForm
ClaimForm = DraftedClaimForm | LeanForm | SmtForm | SaysClaimForm | Gap


@syntax
class WrittenClaim(Syntax):
    """A named claim, with what every form of claim may carry."""

    name: Excerpt
    form: ClaimForm
    require: Level = Level.Z3
    advisory: bool = False
    source: str | None = None


@syntax
class WrittenExample(Placed):
    """`{given: {…}, expect: {…}}`."""

    given: tuple[Keyed[WrittenValue], ...]
    expected: tuple[Keyed[WrittenValue], ...]
    source: str | None = None


# The section `table`.

AS_WRITTEN = "as_written"  # Under `order`, this stands for a row's place in the file.


@syntax
class WrittenSequence(Placed):
    """`{by: [employee], order: period}`."""

    by: tuple[Excerpt, ...]
    order: tuple[Excerpt, ...]


@syntax
class WrittenCarry(Syntax):
    """`name: {from: source, first: 0}`."""

    name: Excerpt
    source: Excerpt
    first: WrittenValue | None = None


@syntax
class WrittenJoin(Syntax):
    """`name: {table:, on:, unmatched:}`. `on` has each column of this table with that of the other."""

    name: Excerpt
    table: Excerpt
    on: tuple[Keyed[Excerpt], ...]
    allows_unmatched: bool = False


@syntax
class WrittenTable(Placed):
    """Where the inputs of a table's rows come from, and what holds of all rows together."""

    _: KW_ONLY
    key: tuple[Excerpt, ...] = ()
    sequence: WrittenSequence | None = None
    carries: tuple[WrittenCarry, ...] = ()
    joins: tuple[WrittenJoin, ...] = ()
    claims: tuple[WrittenClaim, ...] = ()


@syntax
class FileTree(Placed):
    """One claim file, without the files that it uses.

    `written` is the rule and the claims as texts, lists and dicts, in their author's order and spelling. A rule's
    digest covers that, and a model is shown it. No meaning is read from it. The digest also covers `attached`, the
    files that the rule reads.
    """

    _: KW_ONLY
    title: str | None = None
    source: str | None = None
    uses: tuple[Excerpt | Gap, ...] = ()
    units: tuple[Excerpt, ...] = ()
    inputs: tuple[Keyed[DeclaredType], ...] = ()
    assumptions: tuple[Body, ...] = ()
    definitions: tuple[WrittenDefinition, ...] = ()
    given: tuple[Keyed[WrittenValue], ...] = ()
    given_place: Place | None = None
    examples: tuple[WrittenExample | Gap, ...] = ()
    mint: tuple[Excerpt, ...] = ()
    claims: tuple[WrittenClaim, ...] = ()
    table: WrittenTable | None = None
    require: Level = Level.Z3
    written: Mapping[str, Any] = field(default_factory=dict)
    attached: tuple[Attachment, ...] = ()


def text_of(body: Body) -> str | None:
    """Return an expression as it was written, or None for any other body."""
    if isinstance(body, ExpressionText):
        return body.excerpt.text
    return None if isinstance(body, Placed) else body.span.text
