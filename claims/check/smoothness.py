"""Recognises equations that plainly have no pole, jump or hole in their whole range, such as sums of discounted flows.

Bounding those across a bracket would cost the provers more than all the rest. This module is trusted. Its invariant: a
term that it calls smooth, and that has a value somewhere in the range, has one everywhere in it, and is continuous.
"""

from fractions import Fraction

from proofmint.claims.check.real_functions import is_real_call
from proofmint.claims.check.wholeness import constant_value
from proofmint.claims.core.binding import expand, opened, substitute
from proofmint.claims.core.reals import EXP
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import Op, Term, number

_ALWAYS_SMOOTH = (Op.NOTE, Op.AFTER, Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.MIN, Op.MAX, Op.ABS, Op.SUM)
_MOST_TERMS = 5_000


class Smoothness:
    """Judges terms while the variable `x` ranges between two ends."""

    def __init__(self, x: Term, ends: tuple[Fraction, Fraction]) -> None:
        self._x, self._ends = x, ends
        self._smooth: dict[Term, bool] = {}
        self._positive: dict[Term, bool] = {}
        self._linear: dict[Term, bool] = {}

    def _varies(self, term: Term) -> bool:
        return self._x.data in term.free

    @recursive
    def is_smooth(self, term: Term) -> bool:
        """Return True only if a term is smooth."""
        if term not in self._smooth:
            is_plain = term is self._x or not self._varies(term)
            self._smooth[term] = is_plain or (len(self._smooth) < _MOST_TERMS and self._by_operator(term))
        return self._smooth[term]

    def _by_operator(self, term: Term) -> bool:
        args = term.args
        match term.op:
            case Op.CALL if not is_real_call(term):
                return self.is_smooth(expand(term))
            case Op.MAP:
                return not self._varies(args[0]) and self.is_smooth(opened(args[1])[1])
            case Op.CALL:
                is_safe = term.data is EXP or self._is_positive(args[0])
            case Op.POW:
                is_safe = self._is_positive(args[0])
            case Op.DIV:
                is_safe = not self._varies(args[1]) or self._is_positive(args[1])
            case Op.IF:
                is_safe = not self._varies(args[0])
            case op:
                is_safe = op in _ALWAYS_SMOOTH
        return is_safe and False not in [self.is_smooth(arg) for arg in args]

    @recursive
    def _is_positive(self, term: Term) -> bool:
        """Return True only if a term is above zero wherever in the range it has a value."""
        if term not in self._positive:
            if self._is_linear(term):
                values = [constant_value(substitute(term, {self._x: number(end)})) for end in self._ends]
                is_positive = all(value is not None and value > 0 for value in values)
            elif term.op is Op.CALL:
                is_entered = not is_real_call(term) and len(self._positive) < _MOST_TERMS
                is_positive = term.data is EXP or (is_entered and self._is_positive(expand(term)))
            else:
                last, first = term.args[-1:], term.args[:1]
                parts = {Op.NOTE: last, Op.AFTER: last, Op.POW: first, **dict.fromkeys((Op.ADD, Op.MUL), term.args)}
                is_positive = term.op in parts and False not in [self._is_positive(part) for part in parts[term.op]]
            self._positive[term] = is_positive
        return self._positive[term]

    @recursive
    def _is_linear(self, term: Term) -> bool:
        """Return True only if a term is a straight line in `x`, so that its ends bound it."""
        if term not in self._linear:
            varying = [arg for arg in term.args if self._varies(arg)]
            is_scaled = len(varying) == 1 and (term.op is Op.MUL or (term.op is Op.DIV and varying[0] is term.args[0]))
            is_straight = is_scaled or term.op in (Op.NOTE, Op.ADD, Op.SUB, Op.NEG)
            self._linear[term] = not varying or (is_straight and False not in [self._is_linear(arg) for arg in varying])
        return self._linear[term]
