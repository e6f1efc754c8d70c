"""Reads a claim file and the files that it uses. All file access goes through `Files`."""

import hashlib
import json
from typing import Protocol

from pydantic import JsonValue

from proofmint.claims import limits
from proofmint.claims.assertions import AssertionReader
from proofmint.claims.declarations import checked_name
from proofmint.claims.definitions import Names
from proofmint.claims.document import Mapping, Node, Scalar, Sequence, as_scalar, one_or_many, read_document
from proofmint.claims.expressions import Context
from proofmint.claims.foundations import NotedUnits, foundations
from proofmint.claims.handles import LookUp, no_ledger
from proofmint.claims.rule import ClaimFile, Rule
from proofmint.claims.source import Mistake, Mistakes, Place, Source, decode, quoted
from proofmint.claims.values import ValueReader

FORMAT = 1
NOTHING_TO_CHECK = "there is nothing to check; add `claims` that are not advisory, `examples` or `mint`"
RULE_KEYS = ("units", "inputs", "assume", "define")
KEYS = ("format", "title", "source", "use", *RULE_KEYS, "given", "examples", "mint", "claims", "require")


class Files(Protocol):
    def locate(self, path: str, beside: str) -> str:
        """The name of the file that `path` means when it is written in the file `beside`."""

    def identity(self, name: str) -> str:
        """The same for all names of one file."""

    def read(self, name: str) -> bytes:
        """Raises OSError. It need not read far past `limits.FILE_BYTES`."""


def load(name: str, files: Files, *, rule_only: bool = False, look_up: LookUp = no_ledger) -> ClaimFile:
    """Raises InvalidInput with every mistake. With `rule_only`, facts and claims are not read."""
    limits.allow_deep_rules()
    loader = _Loader(files, look_up)
    with loader.mistakes.at(Place(Source(name, ""))):
        try:
            loaded = loader.load(name, rule_only)
        except RecursionError:
            raise Mistake("limit", "the rule nests too deeply; split its longest expressions") from None
    loader.mistakes.raise_if_any()
    return loaded


class _Loader:
    def __init__(self, files: Files, look_up: LookUp) -> None:
        self.files, self.look_up, self.mistakes = files, look_up, Mistakes()
        self.documents: list[Mapping] = []  # each after those that it uses
        self.seen: set[str] = set()
        self.is_complete = True

    def load(self, name: str, rule_only: bool) -> ClaimFile:
        top = self.take_in(name)
        if not self.is_complete:  # every name from the missing file would be reported too
            self.mistakes.raise_if_any()
        names = Names(ValueReader(units := NotedUnits(), self.mistakes, self.look_up))
        self.declare(names)
        reader = AssertionReader(names, names.check_all(), self.read_beside)
        assumed = [node for document in self.documents for node in one_or_many(document.get("assume"))]
        rule = Rule(tuple(names.declared), tuple(reader.condition(n, Context()) for n in assumed), reader.definitions)
        digest = self.digest(foundations(units, top, self.read_beside))
        asked = Mapping(top.place) if rule_only else top
        given, mint, claims = reader.read(asked, rule)
        counted = [claim for claim in claims if not claim.advisory]
        if not (rule_only or mint or counted or self.mistakes):
            self.mistakes.add("schema", NOTHING_TO_CHECK, top.place)
        title, citation, level = self.free_text(top, "title"), self.free_text(top, "source"), reader.level(top)
        uses = tuple(sorted(self.seen - {self.files.identity(name)}))
        sources = tuple(names.values.sources)
        return ClaimFile(top.place.source, uses, title, citation, level, rule, digest, given, mint, claims, sources)

    def source(self, name: str) -> Source:
        try:
            return decode(name, self.files.read(name))
        except OSError as error:
            raise Mistake("io", f"cannot read {name}: {error.strerror or error}") from None

    def read_beside(self, path: Scalar) -> Source:
        return self.source(self.files.locate(path.text, path.place.source.name))

    def take_in(self, name: str) -> Mapping:
        self.seen.add(self.files.identity(name))
        document = read_document(self.source(name), self.mistakes)
        if not isinstance(document, Mapping):
            raise Mistake("schema", "a claim file is a mapping, with keys like `inputs` and `claims`", document.place)
        if "format" in document and (version := as_scalar(document["format"], "1")).text != str(FORMAT):
            message = (
                f"this release reads format {FORMAT}, not {quoted(version.text)}; correct it, or upgrade Proofmint"
            )
            raise Mistake("schema", message, version.place)
        document.allow_only(KEYS, self.mistakes)
        for node in one_or_many(document.get("use")):
            with self.mistakes.at(node.place):
                self.use(node)
        self.documents.append(document)
        return document

    def use(self, node: Node) -> None:
        try:
            used = self.files.locate(as_scalar(node, "a path").text, node.place.source.name)
            if self.files.identity(used) not in self.seen:
                if len(self.seen) > limits.USED_FILES:
                    raise Mistake("limit", f"a rule may use at most {limits.USED_FILES} files")
                self.take_in(used)
        except Mistake:
            self.is_complete = False
            raise

    def declare(self, names: Names) -> None:
        for document in self.documents:
            for node in one_or_many(document.get("units")):
                with self.mistakes.at(node.place):
                    names.values.units.declare(checked_name(as_scalar(node, "a unit's name")))
        for key, add in (("inputs", names.add_input), ("define", names.add_definition)):
            for document in self.documents:
                for name, node in document.section(key, "names", self.mistakes).entries.values():
                    with self.mistakes.at(name.place):
                        add(name, node)

    def free_text(self, top: Mapping, key: str) -> str | None:
        node = top.get(key)
        if node is not None and not isinstance(node, Scalar):
            self.mistakes.add("schema", f"`{key}` is text; put it in quotes", node.place)
        return node.text if isinstance(node, Scalar) else None

    def digest(self, beneath: JsonValue) -> str:
        """Of what the rule says, in every file. Comments, layout, file names, facts and claims are no part of it."""
        said: list[JsonValue] = [
            [[key, _content(document[key])] for key in RULE_KEYS if key in document] for document in self.documents
        ]
        return digest_of(["proofmint rule", FORMAT, [part for part in said if part], beneath])


def _content(node: Node) -> JsonValue:
    if isinstance(node, Scalar):
        return node.text
    if isinstance(node, Sequence):
        return [_content(item) for item in node.items]
    return {"entries": [[key, _content(value)] for key, (_, value) in node.entries.items()]}


def digest_of(content: JsonValue) -> str:
    """SHA-256 of canonical JSON. With no floats and ASCII keys, this is the form of RFC 8785."""
    canonical = json.dumps(content, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()
