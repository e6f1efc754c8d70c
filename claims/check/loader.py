"""Reads a claim file and the files that it uses. All file access goes through `Files`.

This module is trusted. Its invariants: no `ClaimFile` is returned once an error has been reported, and its digest
covers all that the rule says in every file.
"""

from collections import abc
from functools import partial
from pathlib import PurePath
from typing import Protocol

from pydantic import JsonValue

from proofmint.claims.check.assertions import AssertionReader
from proofmint.claims.check.claim_file import ClaimFile, LookUp, no_ledger
from proofmint.claims.check.definitions import Names
from proofmint.claims.check.expressions import Context
from proofmint.claims.check.foundations import NotedUnits, foundations
from proofmint.claims.check.near_misses import holds_text
from proofmint.claims.check.scope import declare
from proofmint.claims.check.table_section import TableChecker
from proofmint.claims.check.value_reader import ValueReader
from proofmint.claims.core import limits
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.rule import Rule
from proofmint.claims.core.source import Diagnostics, Place, Source, SourceError, decode
from proofmint.claims.core.table_rule import TableRule
from proofmint.claims.syntax import lock
from proofmint.claims.syntax.digests import digest_of as digest_of
from proofmint.claims.syntax.digests import rule_content
from proofmint.claims.syntax.lock import Approval, Says
from proofmint.claims.syntax.lock_signatures import NO_REVIEWERS, Reviewers
from proofmint.claims.syntax.places import CallerSource, Excerpt
from proofmint.claims.syntax.printer import PrintedTree
from proofmint.claims.syntax.tree import Attachment, FileTree, Gap
from proofmint.claims.syntax.wordings import Approvals, NotApproved, Wordings
from proofmint.claims.syntax.yaml_reader import FORMAT, Sections, read_file

NOTHING_TO_CHECK = "there is nothing to check; add `claims` that are not advisory, `examples` or `mint`"


class Files(Protocol):
    def locate(self, path: str, beside: str) -> str:
        """Return the name of the file that `path` means when it is written in the file `beside`."""

    def identity(self, name: str) -> str:
        """Return a key that is the same for all names of one file."""

    def read(self, name: str) -> bytes:
        """Return the bytes of a file. Raises OSError. It need not read far past `limits.most_bytes`."""


class Certified(bytes):
    """The bytes of a file as a certificate holds them. Ambiguous text in it keeps the reading that it had then."""


def load(
    name: str,
    files: Files,
    *,
    rule_only: bool = False,
    for_rows: bool = False,
    look_up: LookUp = no_ledger,
    reviewers: Reviewers = NO_REVIEWERS,
) -> ClaimFile:
    """Return a checked claim file. Raises InvalidInput with every error, or NotApproved.

    With `rule_only`, facts and claims are not read. With `for_rows`, `given` is not, and a bare rule is enough.
    """
    loaded = _load(_Loader(files, look_up, {}, reviewers), name, rule_only, for_rows)
    if loaded.unapproved:
        raise NotApproved(loaded.unapproved)
    return loaded


def load_on_trial(
    name: str,
    files: Files,
    drafts: abc.Mapping[Says, str],
    look_up: LookUp = no_ledger,
    *,
    for_rows: bool = False,
    reviewers: Reviewers = NO_REVIEWERS,
) -> ClaimFile:
    """Return a checked claim file, with `drafts` for the words that no lock covers. Raises InvalidInput.

    Where words have no draft, a definition fails and a claim is left out.
    """
    return _load(_Loader(files, look_up, drafts, reviewers), name, rule_only=False, for_rows=for_rows)


def _load(loader: "_Loader", name: str, rule_only: bool, for_rows: bool) -> ClaimFile:
    """Return what the loader reads. Raises InvalidInput if it has reported any error."""
    with loader.diagnostics.at(Place(Source(name, ""))):
        try:
            loaded = loader.load(name, rule_only, for_rows)
        except RecursionError:
            raise SourceError("limit", "the rule nests too deeply; split its longest expressions") from None
    loader.diagnostics.raise_if_any()
    return loaded


class _Loader:
    def __init__(self, files: Files, look_up: LookUp, on_trial: abc.Mapping[Says, str], reviewers: Reviewers) -> None:
        self.reviewers = reviewers
        self.files, self.look_up, self.diagnostics = files, look_up, Diagnostics()
        self.documents: list[FileTree] = []  # each after those that it uses
        self.seen: dict[str, list[str]] = {}  # by identity, each with those that it uses
        self.wordings = Wordings(on_trial, self.read_locks)
        self.attached: dict[tuple[str, str], Attachment] = {}  # by form and identity
        self.is_complete = True

    def load(self, name: str, rule_only: bool, for_rows: bool) -> ClaimFile:
        top = self.take_in(name, Sections.RULE if rule_only else Sections.WITHOUT_GIVEN if for_rows else Sections.ALL)
        if not self.is_complete:  # every name from the missing file would be reported too
            self.diagnostics.raise_if_any()
        units = NotedUnits(is_in_a_file=not isinstance(top.place.source, CallerSource))
        names, read_beside = (
            Names(ValueReader(units, self.diagnostics, self.look_up), self.wordings),
            partial(self.read_beside, name),
        )
        declare(names, self.documents)
        reader = AssertionReader(names, names.check_all(), read_beside)
        assumed = [node for document in self.documents for node in document.assumptions]
        rule = Rule(tuple(names.declared), tuple(reader.condition(n, Context()) for n in assumed), reader.definitions)
        digest = self.digest(foundations(units, top, read_beside))
        given, mint, claims = reader.read(self.documents, rule, for_rows=for_rows)
        taken = [*(claim.name for claim in claims), *(f"mint_{named.name}" for named in mint)]
        table = TableChecker(reader, top.table).table(taken) if top.table else TableRule()
        names.expressions.names_in_functions.report(self.diagnostics, top.place.source)
        if not (rule_only and top.written.keys() & {"claims", "table"}):  # A claim that was not read may use one.
            names.reals.report_unused_helpers(top.place.source)
        wordings = tuple(self.wordings.found.values())
        in_words = [wording for wording in wordings if wording.says.kind == "claim" and not wording.advisory]
        counted = [*in_words, *(claim for claim in claims if not claim.advisory)]
        if not (rule_only or for_rows or mint or counted or self.diagnostics):
            more = ". Only `verify batch` reads `table`" if top.table else ""
            self.diagnostics.add("schema", NOTHING_TO_CHECK + more, top.place)
        uses = tuple(sorted({*self.seen, *(one for _, one in self.attached)} - {self.files.identity(name)}))
        sources = tuple(names.values.sources)
        if not (rule_only or sources or any(holds_text(named.type) for named in mint)) and self.has_one_encoding():
            # Texts from one file are equal or not whatever their letters are, and a table's cells are watched.
            self.diagnostics.guessed_letters.clear()
        return ClaimFile(
            top.place.source, uses, top.title, top.source, top.require, rule, digest, given, mint, claims, sources,
            wordings, tuple(self.documents), self.diagnostics.ambiguities, reader.defaults[given],
            tuple(self.attached.values()), table,
        )  # fmt: skip

    def has_one_encoding(self) -> bool:
        """Return whether at most one of the files has text that is not ASCII. A workbook or a program may."""
        return not self.attached and sum(not one.place.source.text.isascii() for one in self.documents) <= 1

    def content(self, name: str) -> bytes:
        """Return the bytes of a file. Raises SourceError."""
        try:
            content = self.files.read(name)
        except OSError as error:
            raise SourceError("io", f"cannot read {name}: {error.strerror or error}") from None
        self.diagnostics.accepts_ambiguities = isinstance(content, Certified)
        return content

    def read_beside(self, beside: str, path: str) -> Source:
        """Return the text of the file that `path` means in the file `beside`. Raises SourceError."""
        name = self.files.locate(path, beside)
        return decode(name, self.content(name))

    def attach(self, beside: str, form: str, path: Excerpt) -> Attachment:
        """Return the workbook, program or model that `path` means in the file `beside`. Raises SourceError."""
        from proofmint.claims.readers.attachments import attachment

        name = self.files.locate(path.text, beside)
        if (key := (form, self.files.identity(name))) not in self.attached:
            if len(self.attached) >= limits.ATTACHED_FILES:
                raise SourceError("limit", f"a rule may read at most {limits.ATTACHED_FILES} such files")
            self.attached[key] = attachment(form, name, bytes(self.content(name)))
        return self.attached[key]

    @recursive
    def take_in(self, name: str, sections: Sections) -> FileTree:
        """Return the tree of a file, and add it to `documents` after those that it uses. Raises SourceError."""
        self.seen[self.files.identity(name)] = []
        if isinstance(content := self.content(name), PrintedTree):
            document = content.file
        else:
            document = read_file(decode(name, content), self.diagnostics, sections, partial(self.attach, name))
        for path in document.uses:
            if isinstance(path, Gap):
                self.is_complete = False
                continue
            with self.diagnostics.at(path.place):
                self.use(name, path)
        self.documents.append(document)
        return document

    def use(self, beside: str, path: Excerpt) -> None:
        """Take in a file that the file `beside` uses, unless that is done already. Raises SourceError."""
        try:
            used = self.files.locate(path.text, beside)
            self.seen[self.files.identity(beside)].append(self.files.identity(used))
            if self.files.identity(used) not in self.seen:
                if len(self.seen) > limits.USED_FILES:
                    raise SourceError("limit", f"a rule may use at most {limits.USED_FILES} files")
                self.take_in(used, Sections.USED)
        except SourceError:
            self.is_complete = False
            raise

    def reached_from(self) -> dict[str, set[str]]:
        """Return, for each file's identity, itself and all that it uses, however indirectly."""
        if len(self.seen) == 1:  # Most files use no other, and networkx is slow to import.
            return {identity: {identity} for identity in self.seen}
        import networkx

        graph = networkx.DiGraph([(user, used) for user, uses in self.seen.items() for used in (user, *uses)])
        return {identity: {identity, *networkx.descendants(graph, identity)} for identity in self.seen}

    def read_locks(self) -> Approvals:
        """Return the approvals in all locks. A file's lock covers the files that it uses, where their own do not."""
        by_identity = {self.files.identity(document.place.source.name): document for document in self.documents}
        holding: dict[str, dict[Says, Approval]] = {}
        written: dict[Says, Approval] = {}
        found: dict[Says, Approval] = {}
        reached = self.reached_from()
        for identity, document in by_identity.items():
            within = reached[identity]
            inherited = {
                says: approval
                for other in reversed(holding)
                if other in within
                for says, approval in holding[other].items()
                if says.kind == "definition"
            }
            approvals = self.read_lock(document.place)
            written |= {approval.of: approval for approval in approvals}
            accepted = filter(self.reviewers.accepts, approvals)
            holding[identity] = lock.still_holding(accepted, [by_identity[one] for one in within], inherited)
            found = inherited | holding[identity]  # the entry file comes last
        return Approvals(found, written, {says for says, one in written.items() if not self.reviewers.accepts(one)})

    def read_lock(self, beside: Place) -> tuple[Approval, ...]:
        """Return the approvals in the lock beside a file, or none if it has no lock, and report each error."""
        name = self.files.locate(PurePath(beside.source.name).name + lock.SUFFIX, beside.source.name)
        with self.diagnostics.at(beside):
            try:
                approvals = lock.read_lock(source := decode(name, self.files.read(name)), self.diagnostics)
                if false := next(filter(self.reviewers.finds_false, approvals), None):
                    raise lock.false_signature(false, source)
                return approvals
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    raise SourceError("io", f"cannot read {name}: {error.strerror or error}") from None
        return ()

    def digest(self, beneath: JsonValue) -> str:
        """Return the digest of what the rule says in every file, and of the draft for each definition in words."""
        said: list[JsonValue] = [content for one in self.documents if (content := rule_content(one))]
        drafted = lock.drafted_content({says: w.draft for says, w in self.wordings.found.items() if w.draft})
        return digest_of(["proofmint rule", FORMAT, said, beneath, *drafted])
