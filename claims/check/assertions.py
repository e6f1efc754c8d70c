"""Checks what a file says about its rule: the given case, examples, values to mint and claims.

This module is trusted. Its invariant: a claim is left out only if an error is reported, or if it is in words that have
no draft, which `Wordings` then holds.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, assert_never

from pydantic import JsonValue

from proofmint.claims.check.claim_file import Always, Claim, Holds, LeanClaim, Possible, SmtClaim
from proofmint.claims.check.claim_index import ClaimIndex, ClaimPlace
from proofmint.claims.check.definitions import Names
from proofmint.claims.check.expressions import Context
from proofmint.claims.check.forms import UNDRAFTED
from proofmint.claims.check.near_misses import ComparedTexts
from proofmint.claims.check.typed import UNKNOWN, Typed, is_unknown
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.errors import LimitReached, Unsettled
from proofmint.claims.core.evaluator import MissingInput, Value
from proofmint.claims.core.missing import in_words, lacking
from proofmint.claims.core.notes import Note, NoteRole, noted
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.rule import Case, CitedClaim, Condition, Hints, Named, Rule
from proofmint.claims.core.source import Place, Source, SourceError, quoted, suggestion
from proofmint.claims.core.terms import Op, Term, all_of, walk
from proofmint.claims.core.types import Domain, Plain
from proofmint.claims.core.values import are_equal, as_term, equal, show
from proofmint.claims.syntax import ambiguity, tree
from proofmint.claims.syntax.places import Excerpt
from proofmint.claims.syntax.tree import Body, FileTree, Keyed, WrittenValue, text_of
from proofmint.claims.syntax.wordings import drafted_claim


class AssertionReader:
    def __init__(self, names: Names, definitions: dict[str, Named], read_beside: Callable[[str], Source]) -> None:
        self.names, self.diagnostics, self.definitions, self.read_beside = (
            names,
            names.diagnostics,
            definitions,
            read_beside,
        )
        self.forms = names.forms()
        self.defaults: dict[Case, dict[str, JsonValue]] = {}  # Those that what is asked of each case may read.
        self._unreadable: dict[Case, set[str]] = {}
        self._index = ClaimIndex(())
        self._cited: dict[ClaimPlace, CitedClaim | None] = {}

    def read(
        self, documents: Sequence[FileTree], rule: Rule, *, for_rows: bool
    ) -> tuple[Case, tuple[Named, ...], tuple[Claim, ...]]:
        """Return the given case, the definitions to mint and the claims of the last file. Report each error."""
        top, self._index = documents[-1], ClaimIndex(documents)
        is_asked = top.mint or any(isinstance(one.form, tree.HoldsForm | tree.SaysClaimForm) for one in top.claims)
        has_case = not for_rows and bool(top.given or is_asked)
        given = self._case(top.given, self.names.values.read_fact, is_whole=has_case)
        mint = self._mint(top)
        claims = self._examples(top, rule)
        taken = {claim.name for claim in claims} | {f"mint_{named.name}" for named in mint}
        asked = [(named.term, named.place) for named in mint]
        for at, node in enumerate(top.claims):
            key, place = node.name, (len(documents) - 1, at)
            self._cited[place] = None
            with self.diagnostics.at(node.form.place):
                if key.text in taken:
                    raise SourceError(
                        "schema", f"the report uses the name `{key.text}` itself; choose another", key.place
                    )
                if claim := self._claim(node, given, place):
                    claims.append(claim)
                if isinstance(claim, Always):
                    self._cited[place] = CitedClaim(claim.name, claim.variables, claim.condition.term, claim.hints)
                asked += [(claim.condition.term, claim.place)] if isinstance(claim, Holds) else []
        if not for_rows:
            self._try_case(given, top.given_place, rule, asked)
            self._check_meaning(given, top, rule, [term for term, _ in asked])
        return given, mint, tuple(claims)

    def condition(self, node: Body, context: Context) -> Condition:
        """Return a condition with its words for reports. Report each error."""
        text = text_of(node)
        written = f"the condition on line {node.place.line}" if text is None else " ".join(text.split())
        term = UNKNOWN.term
        with self.diagnostics.at(node.place):
            term = self.names.reals.exact(self.forms.condition(node, context))
        return Condition(term, written, node.place)

    def _case(
        self,
        given: Iterable[Keyed[WrittenValue]],
        read: Callable[[WrittenValue, Domain], Value | None],
        *,
        is_whole: bool = True,
    ) -> Case:
        """Return the case with these facts, and report each that is wrong.

        If it `is_whole`, an input that it may leave out, and does, is absent or has its default.
        """
        inputs, values = {declared.name: declared for declared in self.names.declared}, self.names.values
        written: dict[str, WrittenValue | None] = {}
        for key, node in ((fact.key, fact.value) for fact in given):
            if key.text in inputs:
                written[key.text] = node
            else:
                is_defined = self.names.parameters(key.text) is not None
                fix = "; a definition's value goes in a claim" if is_defined else suggestion(key.text, inputs)
                self.diagnostics.add("unknown-name", f"{quoted(key.text)} is not an input{fix}", key.place)
        left_out = [name for name, var in inputs.items() if is_whole and var.domain.may_be_left_out]
        values.defaults = {}
        facts = {
            inputs[name]: value
            for name in dict.fromkeys([*written, *left_out])
            if (value := values.read_named(name, written.get(name), inputs[name].domain, read)) is not None
        }
        case = Case(facts)
        untyped = {name for name, var in inputs.items() if var.domain.type is Plain.UNKNOWN}
        self._unreadable[case] = untyped | written.keys() - {var.name for var in facts}
        self.defaults[case], values.defaults = values.defaults, {}
        return case

    def _check_meaning(self, given: Case, top: FileTree, rule: Rule, asked: list[Term]) -> None:
        """Report the facts that the rule would probably take for something other than what was meant."""
        # A claim's own comparisons are written beside the facts, and may be about their very spelling.
        calls = [term for term in walk(asked) if term.op is Op.CALL] if given.facts else []
        if near := ComparedTexts(rule, calls).near_miss({var.name: value for var, value in given.facts.items()}):
            place = next((fact.value.place for fact in top.given if fact.key.text == near[0]), top.place)
            self.diagnostics.add("bad-value", near[1], place)
        for node, left in self.names.expressions.added_percentages:
            with suppress(Failure, MissingInput, LimitReached):
                if left.free <= {var.name for var in given.facts} and not self.diagnostics:
                    doubt = ambiguity.in_added_percentage(node, given.evaluator.evaluate(left))
                    self.diagnostics.add_ambiguity("syntax", doubt, node.place)

    def _try_case(self, case: Case, place: Place | None, rule: Rule, asked: list[tuple[Term, Place]]) -> None:
        """Evaluate now, to report missing inputs, broken assumptions and limits with the other errors."""
        assumed = [(assumption.term, assumption.place, assumption) for assumption in rule.assumptions]
        tried = (assumed if asked or case.facts else []) + [(term, its_place, None) for term, its_place in asked]
        read = {name for term, _, _ in tried for name in term.free}
        used = self.defaults[case].items()
        self.defaults[case] = {name: value for name, value in used if name.partition(".")[0] in read}
        stopped: list[tuple[Term, str, Place]] = []
        for term, its_place, assumption in tried:
            if self.diagnostics and UNKNOWN.term in reachable([term]):
                continue
            if self.names.wordings.found and is_undrafted([term]):
                continue
            with self.diagnostics.at(its_place):
                try:
                    if case.evaluator.evaluate(term) is not True and assumption:
                        raise Failure("it is false")
                except Unsettled:
                    pass  # The claim or the value is then unknown.
                except Failure as failure:
                    if assumption:
                        broken = f"the assumption {quoted(assumption.text)} on line {its_place.line}: {failure}"
                        raise SourceError("bad-value", f"these facts break {broken}", place) from None
                except MissingInput as missing:
                    stopped.append((term, missing.name, its_place))
        if asked and stopped:
            terms, met, places = zip(*stopped, strict=True)
            found = lacking(rule, case, terms, met).without(self._unreadable[case])
            if found.needed:
                have, them = ("have", "them") if found.needed[1:] else ("has", "it")
                message = f"{in_words(found.needed)} {have} no value, and missing is never zero"
                fix = f"add {them} under `given`{found.afterthought}"
                self.diagnostics.add("missing-input", f"{message}; {fix}", place or places[0])

    def definition(self, key: Excerpt) -> Named:
        """Return the definition of this name. Raises SourceError if there is none without parameters."""
        if unrounded := self.names.reals.helpers.get(key.text):
            raise SourceError("type-mismatch", unrounded.message, unrounded.note.place)
        if key.text in self.definitions:
            return self.definitions[key.text]
        if self.names.parameters(key.text):
            raise SourceError(
                "type-mismatch", f"`{key.text}` is a function; name a definition that calls it", key.place
            )
        is_input = key.text in self.names.inputs
        fix = "; it is an input" if is_input else suggestion(key.text, self.definitions)
        raise SourceError("unknown-name", f"{quoted(key.text)} is not a definition{fix}", key.place)

    def _mint(self, top: FileTree) -> tuple[Named, ...]:
        """Return the definitions to mint, each once, and report each wrong name."""
        found = {}
        for node in top.mint:
            with self.diagnostics.at(node.place):
                named = self.definition(node)
                found[named.name] = named
        return tuple(found.values())

    def _examples(self, top: FileTree, rule: Rule) -> list[Claim]:
        """Return a claim for each example, and report each error."""
        claims: list[Claim] = []
        for number, node in enumerate(top.examples, 1):
            if isinstance(node, tree.Gap):
                continue
            with self.diagnostics.at(node.place):
                case = self._case(node.given, self.names.values.read)
                expected = [self._expectation(entry.key, entry.value, case) for entry in node.expected]
                if not (parts := [condition for condition, _ in expected]):
                    continue  # The reader has reported this.
                self._try_case(case, node.place, rule, [(part.term, part.place) for part in parts])
                whole = Condition(all_of([p.term for p in parts]), " and ".join(p.text for p in parts), node.place)
                example = Holds(name=f"example_{number}", place=node.place, condition=whole, case=case)
                tolerated = tuple(name for _, name in expected if name)
                claims.append(replace(example, defaults=self.defaults[case], tolerated=tolerated))
        return claims

    def _expectation(self, key: Excerpt, node: WrittenValue, case: Case) -> tuple[Condition, str | None]:
        """Return the condition that a definition has an example's value, and report each error.

        With it comes the definition's name, if only its `within` can make that true.
        """
        with self.diagnostics.at(node.place):
            named = self.definition(key)
            value = None if is_unknown(named.type) else self.names.values.read(node, Domain.of(named.type))
            if value is not None:
                written = f"{named.name} == {show(value, named.type)}" + f" within {named.within}" * bool(named.within)
                side = noted(named.term, Note(NoteRole.SIDE, named.name, named.type, key.place))
                same = equal(side, as_term(value, named.type), named.type, named.within)
                term = noted(same, Note(NoteRole.COMPARISON, written, Plain.BOOL, key.place))
                is_inexact = False
                with suppress(Failure, MissingInput, LimitReached):
                    if named.within and not self.diagnostics:
                        is_inexact = not are_equal(case.evaluator.evaluate(named.term), value, named.type)
                return Condition(term, written, key.place), named.name if is_inexact else None
        return Condition(UNKNOWN.term, "", node.place), None

    def _claim(self, node: tree.WrittenClaim, given: Case, place: ClaimPlace) -> Claim | None:
        """Return a claim, or None for words that have no draft and for a gap. Raises SourceError."""
        name, form = node.name.text, node.form
        common: dict[str, Any] = {
            "name": name,
            "place": node.name.place,
            "require": node.require,
            "advisory": node.advisory,
        }
        if isinstance(form, tree.SaysClaimForm):
            draft = self.names.wordings.draft_for("claim", name, form.words, form.place, advisory=node.advisory)
            if draft is None:
                return None
            form = drafted_claim(name, draft, self.diagnostics)
        match form:
            case tree.Gap():
                return None
            case tree.HoldsForm():
                context = self.forms.locals.bound(form.let, Context())
                return Holds(condition=self._claimed(form, context), case=given, **common)
            case tree.LeanForm(statement=statement):
                return LeanClaim(
                    statement=statement.text, statement_place=statement.place_of(0), proof=form.proof, **common
                )
            case tree.SmtForm():
                return SmtClaim(script=self.read_beside(form.path), expect=form.expect, **common)
            case tree.AlwaysForm():
                return Always(**self._quantified(form, place), **common)
            case tree.PossibleForm():
                return Possible(**self._quantified(form, place), **common)
        assert_never(form)

    def _quantified(self, form: tree.QuantifiedForm, place: ClaimPlace) -> dict[str, Any]:
        """Return the condition, the `for` names and the hints of a claim, by their fields' names."""
        variables, context = [], Context()
        for written in form.variables:
            with self.diagnostics.at(written.key.place):
                variables.append(declared := self.names.read_input(self._apart(written, form, place)))
                context = context.binding(written.key.text, Typed(declared.term, declared.domain.type))
        context = self.forms.locals.bound(form.let, context)
        lemmas = tuple(self.condition(hint, context) for hint in form.lemmas)
        invariants = tuple(self.condition(hint, context) for hint in form.invariants)
        using: list[CitedClaim | None] = []
        for name in form.using:
            with self.diagnostics.at(name.place):
                using += [self._named(name, cited) for cited in self._index.named(name, place)]
        hints = Hints(
            lemmas, invariants, form.proof, tuple(dict.fromkeys(filter(None, using))), partial(self._citable, place)
        )
        return {"condition": self._claimed(form, context), "variables": tuple(variables), "hints": hints}

    def _claimed(self, form: tree.HoldsForm | tree.QuantifiedForm, context: Context) -> Condition:
        """Return a claim's condition, in a context that has its local names. Report each error."""
        claimed = self.condition(form.condition, context)
        self.forms.locals.check_hiding(form.let, context, claimed.term)
        return claimed

    def _apart(
        self, written: Keyed[tree.DeclaredType], form: tree.QuantifiedForm, place: ClaimPlace
    ) -> Keyed[tree.DeclaredType]:
        """Return a `for` name. One in a used file's claim is renamed if a later file has taken its name."""
        name = written.key.text
        if self._index.is_used(place):
            taken = {*self.names.names(), *(other.key.text for other in form.variables if other is not written)}
            while name in taken:
                name += "_"
        return Keyed(replace(written.key, text=name), written.value)

    def _named(self, name: Excerpt, place: ClaimPlace) -> CitedClaim | None:
        """Return a claim that `using` names. Raises SourceError if it is a used file's and has an error."""
        if (cited := self._cite(place)) is None and self._index.is_used(place):
            file = self._index.documents[place[0]].place.source.name
            raise SourceError("schema", f"{quoted(name.text)} has an error; run `verify` on {file} to see it")
        return cited

    @recursive
    def _cite(self, place: ClaimPlace) -> CitedClaim | None:
        """Return an earlier claim as a hint, or None if it has an error. A used file's is checked on first need."""
        if place not in self._cited:
            node, errors = self._index.documents[place[0]].claims[place[1]], len(self.diagnostics)
            if not isinstance(node.form, tree.AlwaysForm):
                return None
            parts = self._quantified(node.form, place)
            cited = CitedClaim(node.name.text, parts["variables"], parts["condition"].term, parts["hints"])
            is_whole = len(self.diagnostics) == errors and UNKNOWN.term not in reachable([cited.condition])
            self._cited[place] = cited if is_whole else None
        return self._cited[place]

    def _citable(self, place: ClaimPlace) -> list[CitedClaim]:
        """Return all that a claim may cite. The file has loaded by now, so an error only leaves one out."""
        return [*filter(None, map(self._cite, self._index.before(place)))]


def is_undrafted(terms: Iterable[Term]) -> bool:
    """Return whether the terms reach words that have no draft."""
    return any(term.data is UNDRAFTED for term in reachable(terms))
