"""Builds the syntax tree from a claim file in YAML or JSON.

This module is trusted. Its invariants:
- Every key of the document is either put into the tree or reported as an error, in the sections that are asked for.
- It leaves a part out of the tree, or puts a `Gap` there, only after it has reported an error.
- It looks at structure alone. Names, types, units and values are for claims/check/.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from enum import Enum, auto
from typing import Any, TypeVar

from proofmint.claims.core.rule import Level
from proofmint.claims.core.source import Diagnostics, Place, Source, SourceError, listing, quoted, suggestion
from proofmint.claims.core.terms import Mode
from proofmint.claims.syntax import tree
from proofmint.claims.syntax.digests import RULE_KEYS
from proofmint.claims.syntax.document import (
    Mapping,
    Node,
    Sequence,
    YamlScalar,
    as_mapping,
    as_scalar,
    one_of,
    one_or_many,
    plain,
    read_document,
)
from proofmint.claims.syntax.grammar import NAME, is_generator, is_name
from proofmint.claims.syntax.places import DraftSource, Excerpt
from proofmint.claims.syntax.table_reader import read_table
from proofmint.claims.syntax.tree import Body, DeclaredType, ExpressionText, Gap, Keyed, WrittenValue

FORMAT = 1
KEYS = ("format", "title", "source", "use", *RULE_KEYS, "given", "examples", "mint", "claims", "table", "require")
FORMS = {
    "value": (),
    "record": (),
    "cases": ("hit",),
    "match": ("table",),
    "steps": ("table", "until"),
    "brackets": ("table",),
    "fold": ("start", "next", "keep", "invariant"),
    "says": (),
    "solve": ("where", "from", "to", "step", "mode"),
    **{form: (target, "with") for form, target in tree.TARGET_KEYS.items()},
}
CLAIM_FORMS = {
    "holds": ("let",),
    "always": ("for", "let", "proof", "using", "lemmas", "invariant"),
    "possible": ("for", "let", "using", "lemmas", "invariant"),
    "lean": ("proof",),
    "smtlib": ("expect",),
    "says": (),
}
COMMON_CLAIM_KEYS = ("require", "advisory", "source")
COMMON_TYPE_KEYS = ("optional", "default")
OVER = "over "
_ReadPart = TypeVar("_ReadPart")
Attach = Callable[[str, Excerpt], tree.Attachment]  # It reads the file of a form and a path, or raises SourceError.


class Sections(Enum):
    """How much of a file is read. An error in the rest is not reported."""

    USED = auto()  # Only what another file takes in by `use`, and the claims that it may cite.
    RULE = auto()  # That, and the title, the source and the level.
    WITHOUT_GIVEN = auto()
    ALL = auto()


def read_file(
    source: Source, diagnostics: Diagnostics, sections: Sections = Sections.ALL, attach: Attach | None = None
) -> tree.FileTree:
    """Return the tree of a claim file, and report its errors. Raises SourceError if it is no claim file at all."""
    top = read_document(source, diagnostics)
    if not isinstance(top, Mapping):
        raise SourceError("schema", "a claim file is a mapping, with keys like `inputs` and `claims`", top.place)
    if "format" in top and (version := as_scalar(top["format"], "1")).text != str(FORMAT):
        message = f"this release reads format {FORMAT}, not {quoted(version.text)}; correct it, or upgrade Proofmint"
        raise SourceError("schema", message, version.place)
    top.allow_only(KEYS, diagnostics)
    return TreeReader(diagnostics, attach).file(top, sections)


def read_value(node: Node) -> WrittenValue:
    """Return a written value. Any YAML is one, until it meets its type."""
    if isinstance(node, YamlScalar):
        return node
    if isinstance(node, Sequence):
        return tree.ListValue(node.place, tuple(map(read_value, node.items)))
    return tree.RecordValue(node.place, _keyed(node, read_value))


def _keyed(node: Mapping, read: Callable[[Node], _ReadPart]) -> tuple[Keyed[_ReadPart], ...]:
    return tuple([Keyed(key, read(value)) for key, value in node.entries.values()])


class TreeReader:
    """Reads the parts of a file. Its public methods raise nothing: they report each error to `diagnostics`."""

    def __init__(self, diagnostics: Diagnostics, attach: Attach | None = None) -> None:
        self.diagnostics, self._attach = diagnostics, attach
        self._attached: list[tree.Attachment] = []

    def file(self, top: Mapping, sections: Sections) -> tree.FileTree:
        """Return the tree of these sections of a file."""
        defined = top.section("define", "names", self.diagnostics).entries.values()
        parts: dict[str, Any] = {
            "uses": tuple(self._guarded(node, as_scalar, "a path") for node in one_or_many(top.get("use"))),
            "units": self._names(top.get("units"), "a unit's name"),
            "inputs": _keyed(top.section("inputs", "names", self.diagnostics), self.type),
            "assumptions": self._bodies(top.get("assume")),
            "definitions": tuple(self._definition(key, node) for key, node in defined),
            "attached": tuple(self._attached),
        }
        if sections is not Sections.USED:
            parts |= {key: self._free_text(top, key) for key in ("title", "source")} | {"require": self.level(top)}
        if sections is Sections.USED:  # An error in a claim matters only to a file that cites it.
            parts["claims"] = TreeReader(Diagnostics(), self._attach)._claims(top)
        if sections in (Sections.WITHOUT_GIVEN, Sections.ALL):
            parts["claims"] = self._claims(top)
            parts["examples"] = tuple(self._guarded(node, self._example) for node in one_or_many(top.get("examples")))
            parts["mint"] = self._names(top.get("mint"), "a definition's name")
            parts["table"] = self._table(top) if "table" in top else None
        if sections is Sections.ALL and "given" in top:
            parts |= {"given": self._given(top), "given_place": top.entries["given"][0].place}
        written = {key: plain(top[key]) for key in (*RULE_KEYS, "claims", "table") if key in top}
        return tree.FileTree(top.place, written=written, **parts)

    def type(self, node: Node) -> DeclaredType:
        """Return a declared type."""
        return self._guarded(node, self._type)

    def body(self, node: Node) -> Body:
        """Return the body of a definition or a condition."""
        return self._guarded(node, self._body)

    def level(self, node: Mapping) -> Level:
        """Return the level under `require`, or the default."""
        return Level(self._option(node, "require", tuple(Level)) or Level.Z3)

    def drafted_claim(self, node: Node) -> tree.DraftedClaimForm | Gap:
        """Return a model's claim. It is a statement alone: it cannot be advisory, name a file or bring Lean text."""
        for form in ("holds", "always", "possible"):
            if isinstance(node, Mapping) and node.entries.keys() - ({"for"} & {*CLAIM_FORMS[form]}) == {form}:
                return self._statement(node, form)
        message = (
            "a drafted claim is `holds: …`, or `always: …` or `possible: …` with an optional `for`, and nothing else"
        )
        self.diagnostics.add("schema", message, node.place)
        return Gap(node.place)

    def _guarded(self, node: Any, read: Callable[..., _ReadPart], *more: object) -> _ReadPart | Gap:
        """Return `read(node, *more)`. If that raises SourceError, report it and return `Gap`."""
        place: Place = node.place
        try:
            return read(node, *more)
        except SourceError as error:
            self.diagnostics.add(error.code, error.message, error.place or place)
            return Gap(place)

    def _names(self, node: Node | None, wanted: str) -> tuple[Excerpt, ...]:
        read = [self._guarded(item, as_scalar, wanted) for item in one_or_many(node)]
        return tuple(name for name in read if isinstance(name, Excerpt))

    def _option(self, node: Mapping, key: str, words: Collection[str]) -> str | None:
        word = self._guarded(node[key], one_of, words) if key in node else None
        return word if isinstance(word, str) else None

    def _free_text(self, top: Mapping, key: str) -> str | None:
        if key in top and not isinstance(top[key], YamlScalar):
            self.diagnostics.add("schema", f"`{key}` is text; put it in quotes", top[key].place)
        return _remark(top, key)

    def _type(self, node: Node) -> DeclaredType:
        if isinstance(node, YamlScalar):
            return tree.NamedType(node.place, as_scalar(node, "a type").text)
        if isinstance(node, Sequence):
            return tree.ChoiceType(node.place, tuple(as_scalar(item, "a name") for item in node.items))
        base, is_optional = self._base_type(node), self._option(node, "optional", ("true", "false")) == "true"
        default = read_value(node["default"]) if "default" in node else None
        return tree.OptionalType(node.place, base, default) if is_optional or default else base

    def _base_type(self, node: Mapping) -> DeclaredType:
        if "list" in node:
            node.allow_only(("list", "min_length", "max_length", *COMMON_TYPE_KEYS), self.diagnostics)
            item = self.type(node["list"])
            least, most = (_count(node[key]) if key in node else None for key in ("min_length", "max_length"))
            return tree.ListType(node.place, item, least, most)
        if "pattern" in node and "fields" not in node:
            message = "a `pattern` reads a text into a record; add `fields`, with a type for each named group"
            raise SourceError("schema", message, node.entries["pattern"][0].place)
        if "fields" in node:
            node.allow_only(("fields", "pattern", *COMMON_TYPE_KEYS), self.diagnostics)
            entries = _keyed(as_mapping(node["fields"], "the fields and their types"), self.type)
            pattern = as_scalar(node["pattern"], "a pattern in single quotes") if "pattern" in node else None
            return tree.RecordType(node.place, entries, pattern)
        node.allow_only(("type", "min", "max", "places", *COMMON_TYPE_KEYS), self.diagnostics)

        def bound(key: str, read: Callable[[Node], _ReadPart]) -> Keyed[_ReadPart] | None:
            return Keyed(node.entries[key][0], read(node[key])) if key in node else None

        base = self.type(node["type"])
        return tree.BoundedType(
            node.place, base, bound("min", read_value), bound("max", read_value), bound("places", _count)
        )

    def _definition(self, key: YamlScalar, node: Node) -> tree.WrittenDefinition:
        within = None
        if isinstance(node, Mapping) and "within" in node:
            within = self._operand(node, "within", "an amount")
            node = Mapping(node.place, {word: entry for word, entry in node.entries.items() if word != "within"})
        if not (header := re.fullmatch(r"([^()]*)\((.*)\)", key.text)):
            return tree.WrittenDefinition(key, (), self.body(node), within)
        parameters = tuple(word.strip() for word in header[2].split(",")) if header[2].strip() else ()
        return tree.WrittenDefinition(replace(key, text=header[1].rstrip()), parameters, self.body(node), within)

    def _bodies(self, node: Node | None) -> tuple[Body, ...]:
        return tuple(map(self.body, one_or_many(node)))

    def _body(self, node: Node) -> Body:
        match node:
            case YamlScalar():
                return ExpressionText(as_scalar(node, "an expression"))
            case Sequence(items=[YamlScalar(text=text)]) if is_generator(text):
                # YAML reads an unquoted `[e for x in xs]` as a list of one item, which could mean nothing else.
                return ExpressionText(Excerpt(node.place, f"[{text}]"))
            case Sequence():
                return tree.ListBody(node.place, tuple(map(self.body, node.items)))
        if "within" in node:
            message = "`within` is for a whole definition; write it among the keys directly under the definition's name"
            raise SourceError("schema", message, node.entries["within"][0].place)
        forms = [form for form in FORMS if form in node]
        if len(forms) != 1:
            near = "".join([suggestion(key, FORMS) for key in node.entries if key not in FORMS][:1])
            if not forms and not near:
                near = "; give the result under `value`" if "let" in node else "; a record's fields go under `record`"
            raise SourceError("schema", f"a definition is an expression, or has exactly one of {listing(FORMS)}{near}")
        node.allow_only((forms[0], *FORMS[forms[0]], "let", "source", "type"), self.diagnostics)
        declared = self.type(node["type"]) if "type" in node else None
        return replace(self._form(node, forms[0]), let=self._locals(node), type=declared, source=self._citation(node))

    def _form(self, node: Mapping, form: str) -> tree.DefinitionForm:
        place = node.place
        match form:
            case "value":
                return tree.ValueForm(place, self.body(node[form]))
            case "record":
                if not (fields := as_mapping(node[form], "the fields and their values")).entries:
                    raise SourceError("schema", "a record needs at least one field", fields.place)
                return tree.RecordForm(place, _keyed(fields, self.body))
            case "cases":
                return self._cases(node)
            case "match":
                rows = tuple(Keyed(key, self.body(value)) for key, value in self._rows(node))
                return tree.MatchForm(place, self.body(node[form]), rows)
            case "steps":
                until = self._guarded(node["until"], _last_threshold) if "until" in node else None
                return tree.StepsForm(place, self.body(node[form]), self._thresholds(node), until)
            case "brackets":
                return tree.BracketsForm(place, self.body(node[form]), self._thresholds(node))
            case "fold":
                return self._fold(node)
            case "solve":
                return self._solve(node)
        return self._foreign(node, form) if form in tree.TARGET_KEYS else tree.SaysForm(place, _words(node))

    def _foreign(self, node: Mapping, form: str) -> tree.ForeignForm:
        if isinstance(node.place.source, DraftSource):
            raise SourceError("schema", "a draft cannot read a file")
        path, key = as_scalar(node[form], "a path"), tree.TARGET_KEYS[form]
        target = as_scalar(node[key], f"the {key} to read")
        bound = _keyed(node.section("with", "places and their values", self.diagnostics), self.body)
        if self._attach is None:
            return tree.ForeignForm(node.place, form, path, target, bound)
        try:
            self._attached.append(file := self._attach(form, path))
        except SourceError as error:
            raise SourceError(error.code, error.message, error.place or path.place) from None
        return tree.ForeignForm(node.place, form, path, target, bound, file)

    def _locals(self, node: Mapping) -> tree.LocalNames:
        return _keyed(node.section("let", "names and their values", self.diagnostics), self.body)

    def _required(self, node: Mapping, key: str) -> Body:
        return self._guarded(node, lambda _: self.body(node[key]))

    def _operand(self, node: Mapping, key: str, wanted: str) -> tree.ExpressionBody:
        return self._guarded(node, lambda _: ExpressionText(as_scalar(node[key], wanted)))

    def _citation(self, node: Mapping) -> str | None:
        if "source" in node:
            with self.diagnostics.at(node["source"].place):
                if isinstance(node.place.source, DraftSource):
                    raise SourceError("schema", "a draft cannot cite a `source`")
                return as_scalar(node["source"], "a citation").text
        return None

    def _cases(self, node: Mapping) -> tree.CasesForm:
        written = node["cases"]
        if not isinstance(written, Sequence) or not written.items:
            raise SourceError("schema", "`cases` is a list of rows, each with `when` and `then`", written.place)
        rows = tuple(self._guarded(item, self._case_row, item is written.items[-1]) for item in written.items)
        return tree.CasesForm(node.place, rows, self._option(node, "hit", ("first", "unique")) == "unique")

    def _case_row(self, node: Node, is_last: bool) -> tree.CaseRow:
        row = as_mapping(node, "a row with `when` and `then`")
        row.allow_only((*(["else"] if "else" in row else ["when", "then"]), "let", "source"), self.diagnostics)
        if "else" in row and not is_last:
            raise SourceError("schema", "`else` must be the last row")
        when = None if "else" in row else self.body(row["when"])
        then = self._required(row, "else" if when is None else "then")
        return tree.CaseRow(row.place, when, then, self._citation(row), let=self._locals(row))

    def _rows(self, node: Mapping) -> Iterable[tuple[YamlScalar, Node]]:
        with self.diagnostics.at(node.place):
            if rows := as_mapping(node["table"], "the table's rows").entries.values():
                return rows
            raise SourceError("schema", "a table needs at least one row", node["table"].place)
        return ()

    def _thresholds(self, node: Mapping) -> tuple[tree.ThresholdRow, ...]:
        rows = []
        for key, value in self._rows(node):
            is_over = key.text.startswith(OVER)
            start = ExpressionText(key.rest(len(OVER)) if is_over else key)
            rows.append(tree.ThresholdRow(key.place, key.text, start, is_over, self.body(value)))
        return tuple(rows)

    def _fold(self, node: Mapping) -> tree.FoldForm:
        header = as_scalar(node["fold"], "`name in list`")
        split = re.match(rf"\s*({NAME})\s+in\b", header.text)
        if split is None or not is_name(split[1]):
            raise SourceError("syntax", "write `fold: k in xs`, with a name and a list", header.place)
        return tree.FoldForm(
            node.place,
            item=Excerpt(header.place, split[1]),
            items=ExpressionText(header.rest(split.end())),
            start=self._required(node, "start"),
            next=self._required(node, "next"),
            keeps_all=self._option(node, "keep", ("all", "last")) == "all",
            invariants=self._bodies(node.get("invariant")),
        )

    def _solve(self, node: Mapping) -> tree.SolveForm:
        unknown = as_scalar(node["solve"], "the name of the unknown")
        if not is_name(unknown.text):
            raise SourceError("syntax", "write `solve: r`, with a name, and the equation under `where`", unknown.place)
        least, most, step = (self._operand(node, key, "a constant") for key in ("from", "to", "step"))
        mode = self._guarded(node, lambda _: Mode(one_of(node["mode"], tuple(Mode))))
        equation = self._operand(node, "where", "an equation")
        return tree.SolveForm(
            node.place, unknown, equation, least, most, step, mode if isinstance(mode, Mode) else None
        )

    def _given(self, holder: Mapping) -> tuple[Keyed[WrittenValue], ...]:
        return _keyed(holder.section("given", "inputs and their values", self.diagnostics), read_value)

    def _example(self, node: Node) -> tree.WrittenExample:
        example, expected = as_mapping(node, "`given` and `expect`"), Mapping(node.place)
        example.allow_only(("given", "expect", "source"), self.diagnostics)
        with self.diagnostics.at(node.place):
            if not (expected := as_mapping(example["expect"], "definitions and their values")).entries:
                raise SourceError("schema", "an example must expect something", expected.place)
        return tree.WrittenExample(node.place, self._given(example), _keyed(expected, read_value), _remark(example))

    def _table(self, top: Mapping) -> tree.WrittenTable:
        table = top.section("table", "`key`, `sequence`, `carry`, `join` or `claims`", self.diagnostics)
        return replace(read_table(table, self.diagnostics, read_value), claims=self._claims(table))

    def _claims(self, top: Mapping) -> tuple[tree.WrittenClaim, ...]:
        claimed = top.section("claims", "names and claims", self.diagnostics).entries.values()
        return tuple(self._claim(key, node) for key, node in claimed)

    def _claim(self, key: YamlScalar, node: Node) -> tree.WrittenClaim:
        form = self._guarded(node, self._claim_form)
        if not isinstance(node, Mapping):
            return tree.WrittenClaim(key, form)
        advisory = self._option(node, "advisory", ("true", "false")) == "true"
        return tree.WrittenClaim(key, form, self.level(node), advisory, _remark(node))

    def _claim_form(self, node: Node) -> tree.ClaimForm:
        if isinstance(node, Sequence):
            raise SourceError("schema", "a claim is one condition; join several with `and`, or give each a name")
        if isinstance(node, YamlScalar):
            return tree.HoldsForm(node.place, self.body(node))
        forms = [form for form in CLAIM_FORMS if form in node]
        if len(forms) != 1:
            near = "".join(suggestion(word, CLAIM_FORMS) for word in node.entries if not forms)
            raise SourceError("schema", f"a claim is a condition, or has exactly one of {listing(CLAIM_FORMS)}{near}")
        node.allow_only((form := forms[0], *CLAIM_FORMS[form], *COMMON_CLAIM_KEYS), self.diagnostics)
        match form:
            case "says":
                return tree.SaysClaimForm(node.place, _words(node))
            case "lean":
                return tree.LeanForm(
                    node.place, proof=_proof(node), statement=as_scalar(node[form], "a Lean statement")
                )
            case "smtlib":
                expect = one_of(node["expect"], ("sat", "unsat"))
                return tree.SmtForm(node.place, as_scalar(node[form], "a path").text, expect)
        return self._statement(node, form)

    def _statement(self, node: Mapping, form: str) -> tree.DraftedClaimForm:
        if form == "holds":
            return tree.HoldsForm(node.place, self.body(node[form]), let=self._locals(node))
        return (tree.AlwaysForm if form == "always" else tree.PossibleForm)(
            node.place,
            let=self._locals(node),
            proof=_proof(node),
            condition=self.body(node[form]),
            variables=_keyed(node.section("for", "names and their types", self.diagnostics), self.type),
            lemmas=self._bodies(node.get("lemmas")),
            invariants=self._bodies(node.get("invariant")),
            using=self._names(node.get("using"), "a claim's name"),
        )


def _last_threshold(node: Node) -> ExpressionText:
    if (written := as_scalar(node, "a threshold")).text.startswith(OVER):
        raise SourceError("bad-value", "`until` is the last value that the table covers, so it takes no `over`")
    return ExpressionText(written)


def _count(node: Node) -> Excerpt:
    return as_scalar(node, "a whole number")


def _proof(node: Mapping) -> str | None:
    return as_scalar(node["proof"], "a Lean proof").text if "proof" in node else None


def _remark(node: Mapping, key: str = "source") -> str | None:
    """Return the text under a key that changes no meaning, or None if it holds anything else."""
    return found.text if isinstance(found := node.get(key), YamlScalar) else None


def _words(node: Mapping) -> str:
    """Return the words of a `says`, with single spaces. Raises SourceError."""
    if isinstance(node.place.source, DraftSource):
        raise SourceError("schema", "a draft cannot hold `says`")
    if words := " ".join(as_scalar(node["says"], "a rule or claim in words").text.split()):
        return words
    raise SourceError("schema", "expected a rule or claim in words here", node["says"].place)
