"""Gives a rule's terms their bounds, and reports the real numbers that no `round` or `solve` takes in.

This module is trusted. Its invariant: a definition that has no exact value is only a helper, and never a result.
"""

from dataclasses import dataclass

from proofmint.claims.check.real_functions import is_real_call
from proofmint.claims.check.real_terms import RealTerms
from proofmint.claims.check.wholeness import constant_value
from proofmint.claims.core.binding import Definition
from proofmint.claims.core.notes import REAL_POWER, ForeignNote, Note
from proofmint.claims.core.reals import WHERE_ALLOWED, FromBounds
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.rule import Input
from proofmint.claims.core.source import Diagnostics, Source, quoted
from proofmint.claims.core.terms import Op, Term
from proofmint.claims.syntax.places import CallerSource


@dataclass(frozen=True)
class Unrounded:
    """A real function, or a power with a constant exponent that is not whole, as it is written."""

    note: Note
    is_power: bool

    @property
    def message(self) -> str:
        return f"{quoted(self.note.text)} may have no exact value; {WHERE_ALLOWED}"


def _is_for_algebra(unrounded: Unrounded) -> bool:
    """Return whether it is a power that a caller wrote. SymPy may work on one, though it is never minted."""
    return unrounded.is_power and isinstance(unrounded.note.place.source, CallerSource)


class UnroundedReals:
    """The real numbers of one rule. `helpers` has the definitions that have a value only inside a rounding."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self.helpers: dict[str, Unrounded] = {}
        self._homes: dict[str, Source] = {}  # The claim file in which each helper is defined.
        self._diagnostics, self._terms = diagnostics, RealTerms()
        self._unrounded: dict[Term, Unrounded | None] = {}

    def declare(self, declared: Input) -> None:
        """Take in an input, or a `for` name of the claim that comes next."""
        self._terms.declare(declared)

    def exact(self, term: Term) -> Term:
        """Return a term with its bounds, and report a real number that is not rounded. Raises LimitReached."""
        if unrounded := self._first_in(term := self._terms.rewritten(term)):
            self._report(unrounded)
        return term

    def exact_or_none(self, term: Term) -> Term | None:
        """Return a term with its bounds, or None if it has a real number that is not rounded. Raises LimitReached."""
        return None if self._first_in(term := self._terms.rewritten(term)) else term

    def defined(self, definition: Definition) -> Term | None:
        """Return the call of a definition with no parameters, or None if it is only a helper. Raises LimitReached."""
        term = self._terms.rewritten(definition.call(*definition.variables))
        if (unrounded := self._first_in(term)) is None:
            return term
        self.helpers[definition.name], self._homes[definition.name] = unrounded, definition.body.data.place.source
        return term if _is_for_algebra(unrounded) else None

    def report_unused_helpers(self, source: Source) -> None:
        """Report each helper in this file that nothing rounds."""
        for name, unrounded in self.helpers.items():
            home = self._homes[name] if isinstance(unrounded.note, ForeignNote) else unrounded.note.place.source
            if name not in self._terms.bounded and home is source and not _is_for_algebra(unrounded):
                self._report(unrounded)

    def _report(self, unrounded: Unrounded) -> None:
        # Such a power was once a failure, and a certificate keeps that reading.
        add = self._diagnostics.add_ambiguity if unrounded.is_power else self._diagnostics.add
        add("type-mismatch", unrounded.message, unrounded.note.place)

    @recursive
    def _first_in(self, term: Term) -> Unrounded | None:
        """Return a real number that a rewritten term needs exactly, or None. A function comes before a power."""
        if term not in self._unrounded:
            self._unrounded[term] = self._search(term) if self._terms.may_be_real(term) else None
        return self._unrounded[term]

    def _search(self, term: Term) -> Unrounded | None:
        parts = term.args[:3] if term.op in (Op.FOLD, Op.SCAN) else term.args
        if term.op is Op.CALL and not isinstance(term.data, FromBounds):
            parts = (*parts, term.data.body)
        found = [*filter(None, [self._first_in(part) for part in parts])]
        if term.op is Op.NOTE:
            inner = term.args[0]
            exponent = constant_value(inner.args[1]) if inner.op is Op.POW else None
            is_real_power = inner.op is Op.POW and term.data.text == REAL_POWER
            if is_real_call(inner) or is_real_power or (exponent is not None and exponent.denominator != 1):
                found.insert(0, Unrounded(term.data, inner.op is Op.POW))
        return min(found, key=lambda one: one.is_power, default=None)
