"""Writes what a rule decides from bounds on real numbers with the real functions themselves, for a plan to bound.

Invariants:
- Wherever a rewritten term has a value, that is the true value of its source.
- It may fail where its source does not, so nothing may be concluded from a failure.
"""

from dataclasses import replace
from fractions import Fraction

from proofmint.claims.core.binding import Definition, reachable
from proofmint.claims.core.notes import NeedsExact, Table
from proofmint.claims.core.reals import EXP, LOG, SIGN, SQRT, FromBounds, has_bounds
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import ZERO, Op, Term, choose, is_whole, make, number

_NO_VALUE = Table((), is_written=False)
_PRECISION = 128


class RealRewriter:
    """Rewrites the terms of one rule."""

    def __init__(self, *, as_written: bool = True) -> None:
        """Unless `as_written`, the terms keep the evaluator's bounds, at the first of its precisions."""
        self._as_written = as_written
        self._known: dict[tuple[Term, bool], Term] = {}
        self._definitions: dict[tuple[Definition, bool], Definition] = {}

    def of(self, term: Term) -> Term:
        """Return a term with Op.EXP, Op.LOG and Op.REAL_POWER in place of its bounds."""
        return self._within(term, False) if has_bounds([term]) else term

    @recursive
    def _within(self, term: Term, is_real: bool) -> Term:
        """Return a term rewritten. It `is_real` inside a rounding or a comparison that is decided from bounds."""
        if (term, is_real) not in self._known:
            # The check of a `solve` is right only for the kind of equation that it was written for.
            is_inside = is_real and not _is_solve(term)
            args = [self._within(arg, is_inside) for arg in term.args]
            self._known[term, is_real] = self._rebuilt(term, args, is_real)
        return self._known[term, is_real]

    def _rebuilt(self, term: Term, args: list[Term], is_real: bool) -> Term:
        if is_real and term.op is Op.POW and (args[1].op is not Op.CONST or args[1].data.denominator != 1):
            x, y = args
            has_value = (x > 0) | (x.eq(0) & (y >= 0)) | ((x < 0) & is_whole(y))
            return _provided(has_value, make(Op.REAL_POWER, x, y))
        if term.op in (Op.EXP_BOUND, Op.LOG_BOUND):  # Bounds of any precision are bounds, and these take least time.
            return term.with_args([args[0], number(_PRECISION)])
        if term.op is not Op.CALL:
            return term.with_args(args)
        if is_real and term.data in (EXP, LOG, SQRT, SIGN):
            return _real_function(term.data, args[0])
        if (key := (term.data, is_real)) not in self._definitions:
            self._definitions[key] = self._definition(*key)
        return self._definitions[key].call(*args)

    def _definition(self, called: Definition, is_real: bool) -> Definition:
        written = called.written if isinstance(called, FromBounds) and self._as_written else None
        # A plan could bound an irrational step or index, but a row must fare as it does on the single path.
        if written is None or _is_solve(written) or _needs_exact(called):
            body = self._within(called.body, is_real)
        elif written.op is Op.ROUND:  # Only its first argument is sure to stand where real numbers may.
            body = written.with_args([self._within(written.args[0], True), self._within(written.args[1], is_real)])
        else:
            body = self._within(written, True)
        if isinstance(called, FromBounds) and called.written and called.written.data is SIGN:
            body = _provided(is_whole(body), body)  # A search must not pass a sign that finer bounds would settle.
        if isinstance(called, FromBounds):
            return Definition(called.name, called.variables, body, called.parameters)
        return called if body is called.body else replace(called, body=body)


def _is_solve(term: Term) -> bool:
    return isinstance(term.data, Table) and term.data.within is not None


def _needs_exact(called: Definition) -> bool:
    return any(isinstance(part.data, NeedsExact) for part in reachable([called.body]))


def _provided(condition: Term, value: Term) -> Term:
    """Return a term that fails unless the condition holds. It unfolds to `value` itself, and to no branch."""
    return make(Op.AFTER, make(Op.TABLE, condition, ZERO, data=_NO_VALUE), value)


def _real_function(function: Definition, x: Term) -> Term:
    if function is EXP:
        return make(Op.EXP, x)
    if function is LOG:
        return _provided(x > 0, make(Op.LOG, x))
    if function is SQRT:
        return _provided(x >= 0, make(Op.REAL_POWER, x, number(Fraction(1, 2))))
    return choose(x > 0, 1, choose(x < 0, -1, 0))
