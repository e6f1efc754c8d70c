"""Reads a policy file, and the rule that it pins.

- A policy loads only if its rule has the pinned digest, and a trusted key signed each approval in the rule's locks.
- At least one claim reads a fact of the request, so no policy checks nothing.
- The digest covers all that the policy says but the rule's path, with the level and the ids of its keys.
- All file access goes through `Files`.
"""

import re
from collections.abc import Mapping as Table
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from pydantic import JsonValue

from proofmint.claims.check.assertions import AssertionReader
from proofmint.claims.check.claim_file import HANDLE, ClaimFile
from proofmint.claims.check.definitions import Names
from proofmint.claims.check.expressions import Context
from proofmint.claims.check.loader import Certified, Files, load
from proofmint.claims.check.near_misses import ComparedTexts
from proofmint.claims.check.scope import declare
from proofmint.claims.check.value_reader import ValueReader, as_node, is_left_out
from proofmint.claims.core.errors import InvalidInput
from proofmint.claims.core.rule import Condition, Level, Rule, strictest
from proofmint.claims.core.source import Diagnostics, Place, Source, SourceError, decode, quoted, suggestion
from proofmint.claims.core.terms import TRUE
from proofmint.claims.core.types import Domain
from proofmint.claims.core.units import Units
from proofmint.claims.syntax.digests import digest_of
from proofmint.claims.syntax.document import (
    Mapping,
    Node,
    YamlScalar,
    as_mapping,
    as_scalar,
    one_or_many,
    plain,
    read_document,
)
from proofmint.claims.syntax.tree import ExpressionText
from proofmint.claims.syntax.wordings import Wordings
from proofmint.claims.syntax.yaml_reader import TreeReader
from proofmint.pipeline.features.gate.comparing import may_be_left_out, type_as_json
from proofmint.pipeline.features.gate.core import Quorum
from proofmint.pipeline.features.gate.identity import NAME, NAME_FORM
from proofmint.pipeline.records.approvals import signer_of
from proofmint.pipeline.support.invoices.standard import ADVISORY, IDENTIFYING, calculation_rules
from proofmint.pipeline.support.signing import PublicKey, read_public

FORMAT = 1
OWN_NAMES = re.compile(r"request|approval_condition|(claimed|fact|rule)_.*")  # of the checks that the gate adds
KEYS = (
    *("format", "name", "title", "rule", "digest", "require", "claims", "claimed", "optional"),
    *("unique", "exact", "renamed", "backfill", "approval", "lasts", "redeemers", "people", "trust"),
)
_DURATION = re.compile(r"([0-9]{1,8}) +(second|minute|hour|day|week)s?")
_LONGEST = timedelta(days=366)


@dataclass(frozen=True, kw_only=True)
class Policy:
    """A policy, checked against its rule."""

    name: str
    title: str
    digest: str  # of what it says, with its keys by their ids
    file: ClaimFile  # the rule's, without its `given`
    rule: Rule
    units: Units
    level: Level
    claims: Table[str, Condition]
    exactness: Table[str, Condition]  # Each is false if these amounts of an invoice pass only by a tolerance.
    claimed: tuple[str, ...]  # the definitions that a request must give a value for
    optional: tuple[str, ...]  # the inputs that it may leave out
    types: Table[str, JsonValue]  # Of every name that a request may give: see `comparing`.
    unique: tuple[str, ...]  # The names that identify a request. With none, it may be repeated.
    exact: tuple[str, ...]  # Texts under these names repeat one another only if they are equal.
    renamed: Table[str, str]  # For each name of an earlier version, the one that it has in this.
    backfill: Table[str, JsonValue]  # What a request counts as having given, if its version lacked the name.
    approval_when: Condition | None
    quorum: Quorum | None
    lasts: timedelta
    redeemers: tuple[str, ...]  # if none, the requester
    people: Table[str, PublicKey]
    trusted_rules: frozenset[str]

    @property
    def fact_names(self) -> list[str]:
        """Return the names that can identify a request: the inputs and the claimed definitions."""
        return [*(var.name for var in self.rule.inputs), *self.claimed]

    @cached_property
    def compared_texts(self) -> ComparedTexts:
        """Return what a request's texts may be compared with. A request may claim a value for any definition."""
        terms = [one.term for one in (*self.claims.values(), self.approval_when) if one is not None]
        return ComparedTexts(self.rule, [*terms, *(named.term for named in self.rule.definitions.values())])

    def types_of(self, request: Table[str, JsonValue]) -> dict[str, JsonValue]:
        """Return the types of the names that a request gives, or that have a meaning if it does not."""
        given = {name: self.types[name] for name in request if name in self.types}
        return given | {name: kind for name, kind in self.types.items() if may_be_left_out(kind)}


def load_policy(name: str, files: Files) -> Policy:
    """Return the policy in the file `name`. Raises InvalidInput, with the place of each error."""
    diagnostics = Diagnostics()
    with diagnostics.at(Place(Source(name, ""))):
        policy = _PolicyReader(files, diagnostics).policy(name)
    diagnostics.raise_if_any()
    return policy


class _PolicyReader:
    """Reads the parts of a policy. A method raises SourceError or adds to `diagnostics` if its part is wrong."""

    def __init__(self, files: Files, diagnostics: Diagnostics) -> None:
        self.files, self.diagnostics = files, diagnostics

    def policy(self, name: str) -> Policy:
        """Return the policy in a file. It is valid only if no diagnostic was added."""
        top = as_mapping(read_document(decode(name, self.content(name)), self.diagnostics), "a policy")
        if "rule" not in top:
            raise SourceError("schema", "a policy names its claim file under `rule`, and this has no `rule`", top.place)
        if "format" in top and as_scalar(top["format"], "1").text != str(FORMAT):
            raise SourceError("schema", f"this release reads policies of format {FORMAT}", top["format"].place)
        top.allow_only(KEYS, self.diagnostics)
        file = self.pinned_rule(top)
        names = Names(ValueReader(Units(), self.diagnostics), Wordings(file.drafts))
        declare(names, file.documents)
        reader = AssertionReader(names, names.check_all(), lambda _: file.source)
        rule = replace(file.rule, definitions=reader.definitions)
        approval = as_mapping(top["approval"], "`when`, `count` and `by`") if "approval" in top else None
        trust = top.section("trust", "`locks` and `handles`", self.diagnostics)
        trust.allow_only(("locks", "handles"), self.diagnostics)
        lock_keys, people = [self.key(node) for node in one_or_many(trust.get("locks"))], self.people(top)
        self.check_locks(file, lock_keys, top)
        lasts, own_name = _duration(top["lasts"]), _name(top["name"])
        said = [[key, plain(node)] for key, (_, node) in top.entries.items() if key != "rule"]
        level = strictest(file.require, TreeReader(self.diagnostics).level(top))
        key_ids = [key.key_id for key in (*lock_keys, *people.values())]
        inputs = {var.name: var.domain for var in rule.inputs}
        claimed = _among(top.get("claimed"), list(rule.definitions), "a definition")
        types = {name: Domain.of(named.type) for name, named in rule.definitions.items()} | inputs
        standard = calculation_rules(rule.definitions)
        # An invoice that comes again in the other syntax, or with another account, is still the same invoice.
        usual = IDENTIFYING if standard and inputs.keys() >= {*IDENTIFYING} else tuple(inputs)
        unique = _unique(top["unique"], [*inputs, *claimed]) if "unique" in top else usual
        if loose := [name for name in unique if name in claimed and rule.definitions[name].within]:
            message = f"`{loose[0]}` has `within`, so a repeat could claim another value for it; list inputs instead"
            self.diagnostics.add("schema", message, top["unique"].place)
        return Policy(
            name=own_name,
            title=as_scalar(top["title"], "text").text if "title" in top else file.title or own_name,
            digest=digest_of(["proofmint policy", FORMAT, [*sorted(said)], level.value, [*key_ids]]),
            file=file,
            rule=rule,
            units=names.values.units,
            level=level,
            claims=self.claims(top, reader, {name: one for name, one in standard.items() if name not in ADVISORY}),
            exactness={ADVISORY[name]: one for name, one in standard.items() if name in ADVISORY},
            claimed=claimed,
            optional=_among(top.get("optional"), list(inputs), "an input"),
            types={name: type_as_json(kind) for name, kind in types.items()},
            unique=unique,
            exact=_among(top.get("exact"), [*inputs, *claimed], "an input or a claimed definition"),
            renamed=self.renamed(top, [*inputs, *claimed]),
            backfill=self.backfill(top, rule, names.values),
            approval_when=_approval_condition(approval, reader) if approval else None,
            quorum=self.quorum(approval, lasts) if approval else None,
            lasts=lasts,
            redeemers=tuple(map(_name, one_or_many(top.get("redeemers")))),
            people=people,
            trusted_rules=frozenset(map(_digest, one_or_many(trust.get("handles")))),
        )

    def content(self, name: str, place: Place | None = None) -> bytes:
        """Return the bytes of a file that is named at `place`."""
        try:
            content = self.files.read(name)
        except OSError as error:
            raise SourceError("io", f"cannot read {name}: {error.strerror or error}", place) from None
        self.diagnostics.accepts_ambiguities = isinstance(content, Certified)
        return content

    def located(self, node: Node) -> str:
        """Return the name of the file that a path in the policy reaches."""
        return self.files.locate(as_scalar(node, "a path").text, node.place.source.name)

    def pinned_rule(self, top: Mapping) -> ClaimFile:
        """Return the rule's claim file, if it has the digest that the policy pins."""
        self.content(path := self.located(top["rule"]), top["rule"].place)
        file = load(path, self.files, for_rows=True)
        for source in (one.place.source for one in file.documents if one.place.source.is_guessed):
            read_document(source, self.diagnostics)  # A request is compared with its texts, so none may be in doubt.
        if "digest" not in top:
            raise SourceError("schema", f"pin the rule, with the line `digest: {file.digest}`", top["rule"].place)
        if _digest(top["digest"]) != file.digest:
            message = f"{path} is not the rule that is pinned here; once its change is reviewed, pin {file.digest}"
            raise SourceError("bad-value", message, top["digest"].place)
        return file

    def claims(self, top: Mapping, reader: AssertionReader, standard: dict[str, Condition]) -> dict[str, Condition]:
        """Return the conditions that a request must meet, by name: those of an invoice's `standard`, and its own."""
        claims, written = dict(standard), top.section("claims", "names and conditions", self.diagnostics)
        for key, node in written.entries.values():
            with self.diagnostics.at(node.place):
                if OWN_NAMES.fullmatch(key.text) or key.text in standard:
                    raise SourceError(
                        "schema", f"a decision uses the name `{key.text}` itself; choose another", key.place
                    )
                claims[key.text] = reader.condition(
                    ExpressionText(as_scalar(node, "a condition on the request")), Context()
                )
        if not self.diagnostics and not any(claim.term.free for claim in claims.values()):
            message = "nothing is checked; under `claims`, give at least one condition that reads a fact of the request"
            raise SourceError("schema", message, written.place)
        return claims

    def renamed(self, top: Mapping, known: list[str]) -> dict[str, str]:
        """Return the present name of each fact that earlier versions called by another."""
        renamed = {}
        for key, node in top.section("renamed", "earlier names and present ones", self.diagnostics).entries.values():
            if key.text in known:
                message = f"the rule still has {quoted(key.text)}; write the earlier name first, as in `old: new`"
                raise SourceError("schema", message, key.place)
            [renamed[key.text]] = _among(as_scalar(node, "a name"), known, "an input or a `claimed` definition")
        return renamed

    def backfill(self, top: Mapping, rule: Rule, values: ValueReader) -> dict[str, JsonValue]:
        """Return the value that each added input has in the requests that were sent before it."""
        domains = {var.name: var.domain for var in rule.inputs}
        written = top.section("backfill", "inputs and their values", self.diagnostics).entries.values()
        filled: dict[str, JsonValue] = {}
        for key, node in written:
            [name] = _among(key, list(domains), "an input")
            filled[name] = None if isinstance(node, YamlScalar) and is_left_out(node, domains[name]) else plain(node)
            values.read(as_node(filled[name], node.place), domains[name])
        return filled

    def quorum(self, approval: Mapping, lasts: timedelta) -> Quorum:
        """Return who must approve a held request, how many of them, and how soon."""
        approval.allow_only(("when", "count", "by", "within"), self.diagnostics)
        by = tuple(dict.fromkeys(map(_name, one_or_many(approval["by"]))))
        count = as_scalar(approval["count"], "a number") if "count" in approval else YamlScalar(approval.place, "1")
        if count.text not in [str(number) for number in range(1, len(by) + 1)]:
            message = f"`count` is a whole number from 1 up to the number of people under `by`, who are {len(by)}"
            raise SourceError("bad-value", message, count.place)
        return Quorum(int(count.text), by, _duration(approval["within"]) if "within" in approval else lasts)

    def key(self, node: Node) -> PublicKey:
        """Return the public key in the file that `node` names."""
        path = self.located(node)
        try:
            return read_public(path, self.content(path, node.place))
        except InvalidInput as invalid:
            raise SourceError(invalid.diagnostics[0].code, invalid.diagnostics[0].message, node.place) from None

    def people(self, top: Mapping) -> dict[str, PublicKey]:
        """Return each person's key by name. No two may share one."""
        people: dict[str, PublicKey] = {}
        for name, node in top.section("people", "names and their .pub files", self.diagnostics).entries.values():
            key = self.key(node)
            if any(key.key_id == other.key_id for other in people.values()):
                raise SourceError("bad-value", "two names share this key, so one person could count twice", node.place)
            people[_name(name)] = key
        return people

    def check_locks(self, file: ClaimFile, trusted: list[PublicKey], top: Mapping) -> None:
        """Add a diagnostic for each approval in the rule's locks that no trusted key signed."""
        for approval in file.approvals:
            if signer_of(approval, trusted) is None:
                fix = "name its signer's .pub file under `trust: {locks: ...}`, or approve it again with --key"
                message = f"no trusted key signed the approval of {quoted(approval.name)}; {fix}"
                self.diagnostics.add("bad-value", message, top["rule"].place)


def _approval_condition(approval: Mapping, reader: AssertionReader) -> Condition:
    """Return the condition under which a request is held. With no `when`, every request is."""
    if "when" not in approval:
        return Condition(TRUE, "true", approval.place)
    return reader.condition(ExpressionText(as_scalar(approval["when"], "a condition")), Context())


def _unique(node: Node, known: list[str]) -> tuple[str, ...]:
    """Return the names that identify a request."""
    if isinstance(node, YamlScalar) and node.is_blank:
        message = "`unique` is blank; list the facts that identify a request, or write `unique: []` to allow repeats"
        raise SourceError("schema", message, node.place)
    return tuple(dict.fromkeys(_among(node, known, "an input or a `claimed` definition")))


def _matched(node: Node, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
    written = as_scalar(node, wanted).text
    if (match := pattern.fullmatch(written)) is None:
        raise SourceError("bad-value", f"{quoted(written)} is not {wanted}", node.place)
    return match


def _name(node: Node) -> str:
    return _matched(node, NAME, f"a name: {NAME_FORM}")[0]


def _digest(node: Node) -> str:
    return _matched(node, HANDLE, "a rule's digest: sha256: and then 64 hex digits")[0]


def _duration(node: Node) -> timedelta:
    """Return a length of time, from a second to a year."""
    number, unit = _matched(node, _DURATION, "a length of time, like 15 minute or 2 day").groups()
    duration = timedelta(**{f"{unit}s": int(number)})
    if not timedelta() < duration <= _LONGEST:
        raise SourceError("bad-value", f"a decision lasts from 1 second to {_LONGEST.days} days", node.place)
    return duration


def _among(node: Node | None, known: list[str], kind: str) -> tuple[str, ...]:
    """Return the names that `node` lists, each of which must be known."""
    names = [as_scalar(one, kind) for one in one_or_many(node)]
    for name in names:
        if name.text not in known:
            message = f"{quoted(name.text)} is not {kind} of the rule{suggestion(name.text, known)}"
            raise SourceError("unknown-name", message, name.place)
    return tuple(name.text for name in names)
