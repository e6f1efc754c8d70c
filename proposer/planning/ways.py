"""Chooses among the formulas of claims/lower/expansions.py, and their sizes, from the ranges and the sample."""

from collections.abc import Callable
from itertools import count
from math import factorial
from typing import Protocol

import numpy as np

from proofmint.claims.core import limits
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.terms import ONE, ZERO, Mode, Op, Term
from proofmint.claims.lower.double_words import Values
from proofmint.claims.lower.expansions import SERIES_RADIUS, unfloated
from proofmint.claims.lower.plan import Form, Way
from proofmint.proposer.planning.fixed_point import NARROW_BITS
from proofmint.proposer.planning.forms import step_of_forms

_HIGHEST_MULTIPLIED = 4  # A higher power is bounded, or is one exact step.
_FACTORED = (Op.MUL, Op.POW, Op.EXP, Op.REAL_POWER)
_LARGEST_EXPONENT = 200  # of `exp`. Rows beyond it stay unsettled.
_SERIES_BITS = 100
_NEAR_GUESS_BITS = 40  # A float's logarithm is right to so many places.


class Compiled(Protocol):
    """What the compiler knows of the terms so far."""

    bits: int | None

    def form(self, term: Term) -> Form | None: ...

    def estimates(self, term: Term) -> Values: ...

    def guessed_logarithm(self, term: Term) -> Term: ...


def exact_way(form: Callable[[Term], Form | None], term: Term, bits: int | None) -> Way | None:
    """Return a formula that may keep a term exact, or None if it has a step of its own or needs bounds."""
    match term.op:
        case Op.WHOLE if term.data is not Mode.FLOOR:
            return Way("floors")
        case Op.POW | Op.REAL_POWER if term.args[0] is ONE:  # as at a rate of 0
            return Way("one")
        case Op.POW if _is_whole_constant(term.args[1]):
            return Way("products") if abs(term.args[1].data) <= _HIGHEST_MULTIPLIED else None
        case Op.ROOT if bits:
            return Way("real")
        case Op.SHORTEST_DECIMAL if (x := form(unfloated(term.args[0]))) and not x.over:
            places = decimal_places(step_of_forms(x))
            return Way("short", places) if places is not None and places <= 8 else None
    return None


def way_to_compare(term: Term) -> Way | None:
    """Return a formula for a comparison that bounds might not settle as it stands."""
    return Way("factors") if term.op is Op.EQ and term.args[1] is ZERO and term.args[0].op in _FACTORED else None


def way_to_bound(known: Compiled, term: Term) -> Way | None:
    """Return the formula from which a term is bounded, or None if it has a step of its own. Raises LimitReached."""
    args, bits = term.args, known.bits or 0
    if (known.form(term) or term.op in (Op.ROOT, Op.WHOLE)) and (way := exact_way(known.form, term, bits)):
        return way
    match term.op:
        case Op.DIV if args[1].op is not Op.CONST and (args[0] is not ONE or args[1].op in _FACTORED):
            return Way("inverse")
        case Op.POW if _is_whole_constant(args[1]) and abs(args[1].data) <= limits.EXPONENT:
            return Way("rough products")
        case Op.POW:
            return Way("squares", _exponent_bits(known, args[1]))
        case Op.REAL_POWER:
            exponent = known.estimates(args[1])
            is_whole = known.form(args[1]) and np.allclose(exponent, np.round(exponent), rtol=1e-12, atol=0)
            return Way("whole" if is_whole else "logarithm")
        case Op.EXP:
            seen = known.estimates(args[0])
            size = np.abs(seen[(seen > -limits.EXP_ARGUMENT) & (seen < _LARGEST_EXPONENT)]).max(initial=0)
            size *= 1.5 if bits == NARROW_BITS else 64
            if size > SERIES_RADIUS and args[0].op is not Op.NOTE:  # A marked argument is halved already.
                return Way("halving", int(min(size, limits.EXP_ARGUMENT) / SERIES_RADIUS).bit_length())
            sure = min(bits, _SERIES_BITS)
            return Way("series", next(n for n in count(1) if factorial(n + 1) / SERIES_RADIUS ** (n + 1) > 2**sure))
        case Op.LOG:
            return Way("guess", min(bits // 2 - 2, _NEAR_GUESS_BITS), known.guessed_logarithm(args[0]))
        case Op.EXP_BOUND | Op.LOG_BOUND | Op.RATIONAL_POWER:
            raise LimitReached("the evaluator's own bounds are exact numbers")
        case Op.ROUND_DIGITS if not all(map(_is_whole_constant, args[1:])) or args[1].data < 1 or args[2].data < 2:
            raise LimitReached("the digits of a rounding vary")
        case Op.ROUND_DIGITS | Op.SHORTEST_DECIMAL:
            return Way("near")
    return None


def _is_whole_constant(term: Term) -> bool:
    return term.op is Op.CONST and term.data.denominator == 1


def _exponent_bits(known: Compiled, exponent: Term) -> int:
    """Return how many binary digits to allow: all that the range needs, unless the sample needs far fewer."""
    bits = int(min(np.abs(known.estimates(exponent)).max(initial=1), limits.EXPONENT)).bit_length() + 1
    if (form := known.form(exponent)) is None:
        return bits
    ends = [(factor * node.least, factor * node.most) for node, factor in form.parts.items()]
    most = max(abs(form.constant + sum(map(pick, ends))) for pick in (min, max))
    return min(bits, int(most).bit_length())
