"""How the core holds what is decided from bounds on real numbers, such as the rounding of a logarithm.

Invariants:
- Every term that works with bounds lies under a call of a `FromBounds` definition, whose result is exact.
- Such a call has three outcomes. A value is the true one. A failure is a true one. Otherwise the bounds settle
  nothing, and the evaluator raises `Unsettled`.
- To a prover that third outcome looks like a failure. So a prover only confirms cases that the evaluator has
  settled, and in a claim about all cases it gets unknowns in place of these calls: see `real_unknowns`.
- A call of `exp`, `log` or `sqrt` that is left as it was written settles nothing, so it can refute no claim.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import Definition, apply, fresh, reachable
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.evaluator import Evaluator, MissingInput, Scope
from proofmint.claims.core.notes import Table
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import Op, Term, after, item, length, list_of, make, number, walk


@dataclass(frozen=True, eq=False, repr=False)
class FromBounds(Definition):
    """An exact result that the body decides from bounds.

    `written` is the term that it stands for, over the same variables. Wherever that has a value, because each of its
    exponents turns out to be whole, the value is this one.
    """

    written: Term | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Search(Definition):
    """A search for a number that its caller checks, so that any number may stand in for it."""


WHERE_ALLOWED = (
    "put it inside the first argument of `round`, like round(sqrt(x), 0.0001, half_up), or in a `solve`'s `where`"
)


def _without_value(name: str) -> Definition:
    table = Table((), when_none=f"`{name}` has no exact value; {WHERE_ALLOWED}", is_written=False, is_unsettled=True)
    x = fresh("x")
    return Definition(name, (x,), after([x], make(Op.TABLE, data=table)), 1)


EXP, LOG, SQRT = map(_without_value, ("exp", "log", "sqrt"))
REAL_FUNCTIONS = (EXP, LOG, SQRT)
SIGN = _without_value("sign")  # for `solve`: -1, 0 or 1, or else `UNCLEAR`


_MOST_LISTED = 500
_OTHER_LENGTH = Table((), is_written=False)
_HAS_BOUNDS: WeakKeyDictionary[Definition, bool] = WeakKeyDictionary()


def has_bounds(terms: Iterable[Term]) -> bool:
    """Return whether the terms reach anything that is decided from bounds."""
    return any([_has_bounds(term.data) for term in walk(terms) if term.op is Op.CALL])  # noqa: C419


@recursive
def _has_bounds(definition: Definition) -> bool:
    if (known := _HAS_BOUNDS.get(definition)) is None:
        known = _HAS_BOUNDS[definition] = isinstance(definition, FromBounds | Search) or has_bounds([definition.body])
    return known


def with_body(definition: Definition, body: Term) -> Definition:
    """Return a definition with a body that means something else, so that it no longer stands for what was written."""
    changed = replace(definition, body=body)
    return replace(changed, written=None) if isinstance(changed, FromBounds) else changed


def require_settled(term: Term) -> None:
    """Raise LimitReached unless a term is constant, and has a value or a true failure."""
    try:
        if not term.free and not term.loose:
            Evaluator({}).evaluate(term)
            return
    except Failure:
        return
    except MissingInput:
        pass
    raise LimitReached("bounds on a real number may leave it unsettled")


class FinishedSearches:
    """Puts the evaluator's result in place of each search of one case, so that the provers only check it."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._known: dict[tuple[Term, Scope], Term] = {}
        self._bodies: dict[tuple[Definition, Term], Definition] = {}

    def of(self, term: Term) -> Term:
        """Return a closed term with the same value on the case. Raises Unsettled and LimitReached."""
        if not has_bounds([term]):
            return term
        with suppress(Failure, MissingInput):
            self._evaluator.evaluate(term)
        return self._within(term, self._evaluator.top)

    @recursive
    def _within(self, term: Term, frame: Scope) -> Term:
        if (term, frame) not in self._known:
            self._known[term, frame] = self._rebuilt(term, frame) if term.args or term.op is Op.CALL else term
        return self._known[term, frame]

    def _rebuilt(self, term: Term, frame: Scope) -> Term:
        if term.op is Op.MAP and (listed := self._listed(term, frame)) is not None:
            return self._within(listed, frame)
        args, data = [self._within(arg, frame) for arg in term.args], term.data
        # In any other loop, a call that reads its variable has no one result, so the provers repeat its searches.
        if term.op is Op.CALL and not term.loose and _has_bounds(data):
            called = self._evaluator.frame_of(term, frame)
            if isinstance(data, Search) and self._evaluator.is_known(data.body, called):
                return number(self._evaluator.value(data.body, called))
            if called.known and (body := self._within(data.body, called)) is not data.body:
                data = self._bodies.setdefault((data, body), replace(data, body=body))
        return make(term.op, *args, data=data, sort=term.sort)

    def _listed(self, loop: Term, frame: Scope) -> Term | None:
        """Return a short list whose items hold searches, written out item by item and evaluated, or None."""
        if loop.loose or not self._evaluator.is_known(loop, frame) or not has_bounds([loop.args[1]]):
            return None
        (items, each), count = loop.args, len(self._evaluator.value(loop, frame))
        if count > _MOST_LISTED or not any(isinstance(part.data, Search) for part in reachable([each])):
            return None
        listed = list_of([apply(each, item(items, at)) for at in range(count)], each.sort)
        checked = make(Op.TABLE, length(items).eq(count), listed, data=_OTHER_LENGTH, sort=loop.sort)
        with suppress(LimitReached):
            self._evaluator.value(checked, frame)
            return checked
        return None
