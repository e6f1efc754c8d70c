"""Rewrites a term into the operators that frames evaluate: arithmetic, and a few operators on whole lists.

Invariants:
- A rewritten term has the value of its source wherever that does not fail, with each text as its code.
- Only a loop over a short list of a constant length is written out, so no term follows the size of the data.
- `LinearDefinedness` is true exactly where `Definedness` is. It takes one pass over a loop, not one for each turn.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress

from proofmint.claims.core.binding import apply, close, function, opened, reachable, substitute
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.operators import UnknownOperator
from proofmint.claims.core.operators.workdays import is_weekday, weekdays_through
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import (
    BOOL,
    NUMBER,
    TRUE,
    ZERO,
    ListSort,
    Op,
    RecordSort,
    Scalar,
    Term,
    choose,
    field,
    floor,
    is_whole,
    item,
    length,
    list_of,
    make,
    walk,
)
from proofmint.claims.lower.loops.unrounded import PLANNED_OPS, unrounded_parts
from proofmint.claims.lower.plan import CALLED_OPS
from proofmint.claims.lower.unrolling import FilterUnroller

SHORT = 16
_REDUCTIONS = (Op.SUM, Op.LEN, Op.ALL, Op.FOLD)  # These can pass over what a filter drops.
_FROM_LISTS = (*_REDUCTIONS, Op.ITEM, Op.LEAST, Op.GREATEST)
_OF_ITEMS = (Op.ITEM, Op.SLICE, Op.MAP, Op.FILTER, Op.ALL, Op.FOLD, Op.SCAN)
_TO_LISTS = (Op.LIST, Op.JOIN, Op.RANGE, Op.MAP, Op.FILTER, Op.SCAN, Op.SLICE, Op.SORTED, Op.DISTINCT)
FRAME_OPS = frozenset([*PLANNED_OPS, *_FROM_LISTS, *_TO_LISTS, Op.RECORD, Op.FIELD, Op.MISSING, Op.LAMBDA, Op.BOUND])


class LinearDefinedness(Definedness):
    """States that no loop fails, for frames."""

    def _each_item(self, term: Term) -> Term:
        """Return the condition that no item fails. `all` stops at the first that fails or is false."""
        items, (var, body) = term.args[0], opened(term.args[1])
        if term.op is not Op.ALL or (needed := self.of(body)) is TRUE:
            return super()._each_item(term)
        stops = make(Op.FILTER, items, close(var, ~(needed & body)), sort=items.sort)
        return length(stops).eq(0) | substitute(needed, {var: item(stops, 0)})

    def _each_turn(self, term: Term) -> Term:
        return self.of_turns(term)

    def of_turns(self, term: Term) -> Term:
        """Return the condition that no turn fails, as a fold that carries it beside the running value."""
        items, start, turn = term.args[:3]
        so_far, inner = opened(turn)
        var, body = opened(inner)
        if (needed := self.of(body)) is TRUE:
            return TRUE
        if so_far.data not in needed.free:
            return make(Op.ALL, items, close(var, needed), sort=BOOL)
        first = _record({"value": start, "is_sound": TRUE})

        def checked(state: Term) -> Term:
            after = _record({"value": body, "is_sound": field(state, "is_sound") & needed})
            return close(var, substitute(after, {so_far: field(state, "value")}))

        return field(make(Op.FOLD, items, first, function(checked, "state", first.sort), sort=first.sort), "is_sound")


class FrameRewriter(FilterUnroller):
    """Writes out all but the loops and lists whose length is not a short constant."""

    longest_formula = SHORT

    def rewrite(self, term: Term) -> Term:
        """Return the term in `FRAME_OPS`. Raise OutOfTime, and LimitReached if it has no such form."""
        flat = self.flat(term)
        if any(part.op not in FRAME_OPS for part in walk([flat])):
            raise LimitReached("it has an operator that no plan computes")
        return flat

    def step(self, term: Term) -> Term | None:
        """Take a step as `FilterUnroller` does for a short loop, and else one toward `FRAME_OPS`."""
        op, args = term.op, term.args
        if op in (Op.FOLD, Op.SCAN) and args[3:]:  # Hinted invariants are not evaluated.
            return term.with_args(args[:3])
        if op in _OF_ITEMS and self._is_of_long_numbers(source := self.head(args[0])):
            return _fused(term, *source.args)
        if op is Op.FOLD and self._has_costly_turn(term):
            return _from_checked(term)
        if op in _FROM_LISTS and self._most_items(args[0], op in _REDUCTIONS) > SHORT:
            is_as_long = op is Op.LEN and (source := self.head(args[0])).op in (Op.MAP, Op.SCAN, Op.SORTED)
            return length(source.args[0]) if is_as_long else None
        if op in _BY_COUNT and not self._is_at_most(args[0], SHORT):
            return _BY_COUNT[op](_places(args[0]), *args[1:])
        if op is Op.ALLOCATE:
            return _allocation(*args)
        if op is Op.IF and isinstance(term.sort, RecordSort):
            parts = {name: choose(args[0], field(args[1], name), field(args[2], name)) for name, _ in term.sort.fields}
            return _record(parts)
        return None if op in (Op.POW, Op.ROOT, Op.SORTED, Op.DISTINCT) else super().step(term)

    def _is_of_long_numbers(self, items: Term) -> bool:
        """Return whether a list is a MAP to numbers that a plan may have only bounds on, and so no column of."""
        if items.op is not Op.MAP or not any(part.op in CALLED_OPS for part in reachable([items.args[1]])):
            return False
        body = self.flat(opened(items.args[1])[1])
        parts = body.args if body.op is Op.RECORD else [body]
        return not unrounded_parts(parts).isdisjoint(parts)

    def _has_costly_turn(self, fold: Term) -> bool:
        """Return whether a turn bounds numbers and leaves an exact one, as in `solve`, so one plan serves all."""
        if not any(part.op in CALLED_OPS for part in reachable([fold.args[2]])):
            return False
        body = self.flat(opened(opened(fold.args[2])[1])[1])
        parts = body.args if body.op is Op.RECORD else [body]
        return all(isinstance(part.sort, Scalar) for part in parts) and unrounded_parts(parts).isdisjoint(parts)

    def _is_at_most(self, count: Term, most: int) -> bool:
        return (flat := self.flat(count)).op is Op.CONST and flat.data <= most

    @recursive
    def _most_items(self, items: Term, may_filter: bool) -> int:
        """Return the length of a list before any filter if that is a short constant, and else more than `SHORT`."""
        match (items := self.head(items)).op:
            case Op.LIST:
                return len(items.args)
            case Op.JOIN:
                return sum(self._most_items(part, False) for part in items.args)
            case Op.RANGE if self._is_at_most(count := items.args[1] - items.args[0], SHORT):
                return max(0, int(self.constant(count)))
            case op if op is Op.MAP or (op is Op.FILTER and may_filter):
                return self._most_items(items.args[0], may_filter)
        return SHORT + 1


def _from_checked(fold: Term) -> Term | None:
    """Return a fold's value from the fold that shows that no turn fails, so that one pass serves both, or None."""
    with suppress(UnknownOperator):  # A fold that has operators of the proofs has no such partner.
        if fold.sort is NUMBER and (checked := LinearDefinedness().of_turns(fold)).op is Op.FIELD:
            return field(checked.args[0], "value")
    return None


def _fused(term: Term, items: Term, each: Term) -> Term:
    """Return one of `_OF_ITEMS`, whose list is `each` of the `items`, as one that works `each` out where it is read."""
    if term.op is Op.ITEM:
        return apply(each, item(items, term.args[1]))
    one, value = opened(each)
    if term.op in (Op.FOLD, Op.SCAN):
        so_far, turn = opened(term.args[2])
        return term.with_args([items, term.args[1], close(so_far, close(one, apply(turn, value)))])
    rest = term.args[1:] if term.op is Op.SLICE else [close(one, apply(term.args[1], value))]
    if term.op in (Op.MAP, Op.ALL):
        return term.with_args([items, *rest])
    return make(Op.MAP, make(term.op, items, *rest, sort=items.sort), each, sort=term.sort)


def _record(fields: Mapping[str, Term]) -> Term:
    sort = RecordSort(tuple((name, part.sort) for name, part in fields.items()))
    return make(Op.RECORD, *fields.values(), data=tuple(fields), sort=sort)


def _places(count: Term) -> Term:
    """Return the list of the indices below a whole count."""
    return make(Op.RANGE, ZERO, count, sort=ListSort(NUMBER))


def _mapped(numbers: Term, each: Callable[[Term], Term]) -> Term:
    return make(Op.MAP, numbers, body := function(each), sort=ListSort(body.sort))


def _kept(numbers: Term, test: Callable[[Term], Term]) -> Term:
    return make(Op.FILTER, numbers, function(test), sort=numbers.sort)


def _sorted(numbers: Term, keys: Term) -> Term:
    return make(Op.SORTED, numbers, keys, sort=numbers.sort)


def _allocation(total: Term, weights: Term, step: Term) -> Term:
    """Return the shares by largest remainders. Sorting the places twice gives each place its rank."""
    steps, all_weight, places = make(Op.ABS, total / step), make(Op.SUM, weights), _places(length(weights))

    def quota(weight: Term) -> Term:
        return floor(steps * weight / all_weight)

    shortfalls = _mapped(weights, lambda weight: quota(weight) * all_weight - steps * weight)
    ranks, quotas = _sorted(places, _sorted(places, shortfalls)), _mapped(weights, quota)
    spare, signed_step = steps - make(Op.SUM, quotas), choose(total < 0, -step, step)
    return _mapped(places, lambda at: (item(quotas, at) + choose(item(ranks, at) < spare, 1, 0)) * signed_step)


def _days_off(places: Term, holiday: Term) -> Term:
    """Return in order the holidays that are on a weekday, each once."""
    days = _kept(_mapped(places, lambda at: apply(holiday, at)), lambda day: is_whole(day) & is_weekday(day))
    days = make(Op.DISTINCT, days, _mapped(days, lambda day: list_of([day], NUMBER)), sort=days.sort)
    return _sorted(days, days)


def _workdays_through(places: Term, holiday: Term, day: Term) -> Term:
    return weekdays_through(day) - length(_kept(_days_off(places, holiday), lambda off: off <= day))


def _nth_workday(places: Term, holiday: Term, n: Term) -> Term:
    """Return the `n`-th working day, which each day off before it puts off by a weekday."""
    off = _days_off(places, holiday)
    worked = _mapped(_places(length(off)), lambda at: weekdays_through(item(off, at)) - at - 1)
    weekdays = n + length(_kept(worked, lambda before: before < n))
    return floor(weekdays) + floor((weekdays - 1) / 5) * 2


# Each takes the list of a counted loop's indices, and the loop's other arguments.
_BY_COUNT: dict[Op, Callable[..., Term]] = {
    Op.ITERATE: lambda places, start, turn: make(Op.FOLD, places, start, turn, sort=start.sort),
    Op.ALL_BELOW: lambda places, holds: make(Op.ALL, places, holds, sort=BOOL),
    Op.WORKDAYS_THROUGH: _workdays_through,
    Op.NTH_WORKDAY: _nth_workday,
}
