"""Finds the numbers that a plan may have only bounds on, and lets a sum over a list add up those bounds.

Invariant: a rewritten sum is a number between the sum of its items' lower bounds and that of their upper ones. So
whatever a plan settles from it is true of the exact sum. The same goes for a list's least and greatest.
"""

from collections.abc import Collection, Sequence

from proofmint.claims.core.binding import function
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import NUMBER, ONE, ListSort, Op, RecordSort, Term, field, make, walk
from proofmint.claims.lower.plan import CALLED_OPS
from proofmint.claims.lower.unrolling import UNROLLED_OPS

PLANNED_OPS = frozenset([*UNROLLED_OPS, *CALLED_OPS, Op.BELOW, Op.ABOVE, Op.BETWEEN])
_GROWING = (Op.POW, Op.EXP, Op.LOG, Op.REAL_POWER, Op.BETWEEN)
_LONG = (*_GROWING, Op.ROUND_DIGITS, Op.SHORTEST_DECIMAL)
_ROUNDING = (Op.WHOLE, Op.ROOT, Op.BELOW, Op.ABOVE)
_HIGHEST_SHORT_POWER = 4
_BOUNDS = RecordSort((("low", NUMBER), ("high", NUMBER)))


def unrounded_parts(terms: Sequence[Term], long_ops: Collection[Op] = _LONG) -> set[Term]:
    """Return the parts of some arithmetic that hold one of these operators, where nothing has rounded it."""
    found = set[Term]()
    for part in walk(terms, into=lambda part: part.op in PLANNED_OPS):
        is_long = (part.op in long_ops and not _is_short_power(part)) or not found.isdisjoint(part.args)
        if is_long and part.sort is NUMBER and part.op in PLANNED_OPS and part.op not in _ROUNDING:
            found.add(part)
    return found


def _is_short_power(term: Term) -> bool:
    if term.op not in (Op.POW, Op.REAL_POWER):
        return False
    base, exponent = term.args
    is_low = term.op is Op.POW and exponent.op is Op.CONST and 0 <= exponent.data <= _HIGHEST_SHORT_POWER
    return is_low or base is ONE


class BoundedSums:
    """Rewrites terms that frames can evaluate."""

    def __init__(self) -> None:
        self._known: dict[Term, Term] = {}
        self.has_any = False

    @recursive
    def of(self, term: Term) -> Term:
        """Return a term in which each sum of unrounded powers is taken on bounds."""
        if term not in self._known:
            self._known[term] = self._summed(term.with_args([self.of(arg) for arg in term.args]))
        return self._known[term]

    def _summed(self, term: Term) -> Term:
        if term.op not in (Op.SUM, Op.LEAST, Op.GREATEST) or term.args[0].op is not Op.MAP:
            return term
        items, each = term.args[0].args
        body = each.args[0]
        is_own_field = body.op is Op.FIELD and body.args[0].op is Op.BOUND and body.args[0].data == 0
        if is_own_field and items.op is Op.MAP and (record := items.args[1].args[0]).op is Op.RECORD:
            (items, each), body = items.args, record.args[record.data.index(body.data)]
        if body not in unrounded_parts([body], _GROWING):
            return term
        self.has_any = True
        ends = make(Op.RECORD, make(Op.BELOW, body), make(Op.ABOVE, body), data=("low", "high"), sort=_BOUNDS)
        bounds = make(Op.MAP, items, make(Op.LAMBDA, ends, data=each.data, sort=_BOUNDS), sort=ListSort(_BOUNDS))

        def total(end: str) -> Term:
            picked = function(lambda one: field(one, end), sort=_BOUNDS)
            return make(term.op, make(Op.MAP, bounds, picked, sort=ListSort(NUMBER)))

        return make(Op.BETWEEN, total("low"), total("high"))
