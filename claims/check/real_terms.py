"""Rewrites a checked term so that `exp`, `log`, `sqrt` and real powers are worked out by their bounds.

It starts at each rounding and each `solve`, and follows calls, so a helper may hold the real part. A rewritten term
has the sort of its source if it is exact, and else that of its bounds. This module is trusted. Its invariants:
- A term that needs no bounds stays the very same term.
- An exact result is the true one: bounds that do not settle it leave it unsettled.
- Conditions are always exact, so only the branch that is truly taken is evaluated.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from proofmint.claims.check import real_arithmetic as real
from proofmint.claims.check.bounds import bounds_sort, ends, point
from proofmint.claims.check.intervals import brackets_as_a_sum
from proofmint.claims.check.real_functions import is_real_call
from proofmint.claims.check.real_solving import equation_in, solved_by_bounds
from proofmint.claims.check.wholeness import WHOLE, WholeNumbers, Wholes, wholes_of
from proofmint.claims.core import limits
from proofmint.claims.core.binding import Definition, close, fresh, written_name
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.notes import NoteRole, Table
from proofmint.claims.core.reals import EXP, LOG, SIGN, SQRT, FromBounds
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.rule import Input
from proofmint.claims.core.terms import BOOL, NUMBER, ONE, ListSort, Mode, Op, Term, bare, choose, make, walk

# Binary places. The second is tried only where the first does not settle a rounding or a comparison.
PRECISIONS = (128, 1024)
_LOOPS = (Op.MAP, Op.FILTER, Op.ALL, Op.FOLD, Op.SCAN)


class RealTerms:
    """Rewrites the terms of one rule. `bounded` collects the names of the definitions that are worked out by bounds."""

    def __init__(self) -> None:
        self.bounded: set[str] = set()
        self._inputs: dict[Term, Wholes] = {}
        self._may_be_real: dict[Term, bool] = {}
        self._wholeness: dict[tuple[Definition, tuple[Wholes, ...]], WholeNumbers] = {}
        self._bodies: dict[tuple[WholeNumbers, tuple[bool, ...]], _RealBody] = {}
        self._definitions: dict[tuple[Definition, tuple[Term, ...], Term], Definition] = {}
        self._size = 0

    def declare(self, declared: Input) -> None:
        """Take in an input, or a `for` name of the claim that comes next."""
        self._inputs[declared.term] = wholes_of(declared.domain)

    def rewritten(self, term: Term) -> Term:
        """Return a term over the inputs, with bounds wherever they are needed. Raises LimitReached."""
        if not self.may_be_real(term):
            return term
        return _RealBody(self, WholeNumbers(self._inputs, self._wholeness), {}).of(term, None)

    @recursive
    def may_be_real(self, term: Term) -> bool:
        """Return whether a term reaches a real function, or a power whose exponent is no whole constant."""
        if (known := self._may_be_real.get(term)) is None:
            parts = (*term.args, term.data.body) if term.op is Op.CALL else term.args
            is_power = term.op is Op.POW and (term.args[1].op is not Op.CONST or term.args[1].data.denominator != 1)
            known = is_power or is_real_call(term) or True in [self.may_be_real(part) for part in parts]
            self._may_be_real[term] = known
        return known

    def call(self, call: Term, args: Sequence[Term], wholeness: WholeNumbers, bits: int | None) -> Term:
        """Return a call on rewritten arguments, of the definition rewritten for such arguments."""
        definition: Definition = call.data
        key = wholeness, tuple(new.sort != old.sort for new, old in zip(args, call.args, strict=True))
        if key not in self._bodies:
            with_bounds = [var for var, has_bounds in zip(definition.variables, key[1], strict=True) if has_bounds]
            self._bodies[key] = _RealBody(self, wholeness, {var: _for_bounds(var) for var in with_bounds})
        variables = tuple(self._bodies[key].of(var, bits, as_it_is=True) for var in definition.variables)
        body = self._bodies[key].of(definition.body, bits)
        if body.sort != definition.body.sort:
            self.bounded.add(definition.name)
        if (variables, body) != (definition.variables, definition.body):
            rewritten = replace(definition, variables=variables, body=body)
            definition = self._definitions.setdefault((definition, variables, body), rewritten)
        return definition.call(*args)

    def count(self) -> None:
        """Count one more rewritten term. Raises LimitReached if there are too many."""
        self._size += 1
        if self._size > 5 * limits.RULE_OPERATIONS:
            raise LimitReached("the rule has too many powers in too many different calls; split it")


def _for_bounds(var: Term) -> Term:
    return fresh(written_name(var), bounds_sort(var.sort))


def _lifted(new: Term, old: Term) -> Term:
    """Return a rewritten term as bounds, also if it is exact."""
    return point(new) if new.sort == old.sort else new


def _exact(new: Term, old: Term) -> Term:
    """Return a rewritten term as an exact value, which is unsettled if its bounds differ."""
    return new if new.sort == old.sort else real.exactly(new, old.sort)


class _RealBody:
    """Rewrites the terms of one body. `bits` is the precision, or None outside every rounding and `solve`."""

    def __init__(self, rule: RealTerms, wholeness: WholeNumbers, with_bounds: Mapping[Term, Term]) -> None:
        self._rule, self._wholeness, self._with_bounds = rule, wholeness, dict(with_bounds)
        self._names = {var.data for var in with_bounds}
        self._known: dict[tuple[Term, int | None], Term] = {}
        self._decided: dict[tuple[Term, Term], Term] = {}
        self._solved: dict[Term, Term] = {}
        self._turns: dict[tuple[Term, tuple[bool, ...]], _RealBody] = {}

    def of(self, term: Term, bits: int | None, *, as_it_is: bool = False) -> Term:
        """Return a term rewritten. A condition is made exact, unless it is wanted `as_it_is`. Raises LimitReached."""
        if not self._reads_bounds(term) and not self._rule.may_be_real(term):
            return term
        if (term, bits) not in self._known:
            self._rule.count()
            self._known[term, bits] = self._with_bounds.get(term) or self._work_out(term, bits)
        new = self._known[term, bits]
        # In a list or a record with bounds, a condition has them too, and they are equal.
        return ends(new)[0] if term.sort is BOOL and new.sort is not BOOL and not as_it_is else new

    def _reads_bounds(self, term: Term) -> bool:
        return not self._names.isdisjoint(term.free)

    @recursive
    def _work_out(self, term: Term, bits: int | None) -> Term:
        if isinstance(term.data, Table) and term.data.within is not None:
            return self._solve(term, bits)
        if term.op in _LOOPS:
            parts, new = self._loop(term, bits)
        else:
            inner = [bits or PRECISIONS[0] if term.op is Op.ROUND else bits, *[bits] * len(term.args)]
            parts = [self.of(arg, precision) for arg, precision in zip(term.args, inner, strict=False)]
            new = self._operator(term, parts, bits)
        has_bounds = any(part.sort != arg.sort for part, arg in zip(parts, term.args, strict=False))
        if term.sort is BOOL and new.sort is not BOOL:
            new = ends(new)[0]
        return self._from_bounds(term, new) if has_bounds and new.sort == term.sort else new

    def _from_bounds(self, term: Term, new: Term) -> Term:
        """Return an exact result as a call that marks it. One that reads bounds lies under such a call already."""
        if self._reads_bounds(term):
            return new
        if (term, new) not in self._decided:
            read = tuple(part for part in walk([new, term]) if part.op is Op.VAR)
            self._decided[term, new] = FromBounds("real.decided", read, new, written=term).call(*read)
        return self._decided[term, new]

    def _operator(self, term: Term, args: list[Term], bits: int | None) -> Term:
        """Return an operator that is no loop on its rewritten arguments."""
        pairs = list(zip(args, term.args, strict=True))
        has_bounds = any(new.sort != old.sort for new, old in pairs)
        if bits is not None and (is_real_call(term) or term.op is Op.POW):
            return self._real(term, args, bits)
        if term.op is Op.CALL and not is_real_call(term):
            return self._rule.call(term, args, self._wholeness.inside(term), bits)
        if not has_bounds:
            return term.with_args(args)
        match term.op:
            case Op.ROUND:
                step = _exact(*pairs[1])
                return self._decide(term, bits, lambda x, _: real.rounded(x, lambda at: term.with_args([at, step])))
            case Op.LE | Op.LT | Op.EQ:
                return self._decide(term, bits, lambda a, b: real.compared(term.op, a, b))
            case Op.NOTE if term.data.role is NoteRole.SIDE:
                return args[0]
            case Op.NOTE | Op.AFTER:
                return make(term.op, *args, data=term.data, sort=args[-1].sort)
            case Op.IF | Op.TABLE:
                is_value = [at % 2 == 1 or at == len(args) - 1 for at in range(len(args))]
                args = [_lifted(*pair) if value else pair[0] for pair, value in zip(pairs, is_value, strict=True)]
                return make(term.op, *args, data=term.data, sort=bounds_sort(term.sort))
            case Op.LIST | Op.JOIN | Op.RECORD | Op.FIELD:
                return make(term.op, *[_lifted(*pair) for pair in pairs], data=term.data, sort=bounds_sort(term.sort))
            case Op.ITEM if isinstance(args[0].sort, ListSort):
                return make(Op.ITEM, args[0], _exact(*pairs[1]), sort=args[0].sort.item)
            case Op.SLICE:
                return make(Op.SLICE, args[0], *[_exact(*pair) for pair in pairs[1:]], sort=args[0].sort)
            case Op.LEN:
                return term.with_args(args)
        assert bits is not None  # Outside, only a rounding has an argument with bounds.
        return self._arithmetic(term, args, bits) or term.with_args([_exact(*pair) for pair in pairs])

    def _arithmetic(self, term: Term, args: list[Term], bits: int) -> Term | None:
        """Return the bounds of an operator on numbers with bounds, or None if it needs exact ones."""
        match term.op:
            case Op.ADD | Op.MIN | Op.MAX:
                return real.rising(term, args)
            case Op.SUB:
                return real.difference(*args)
            case Op.NEG:
                return real.negative(*args)
            case Op.ABS:
                return real.size(*args)
            case Op.MUL:
                return real.times(*args)
            case Op.DIV:
                return self._quotient(term, args, bits)
            case Op.SUM | Op.LEAST | Op.GREATEST:
                return real.of_items(term.op, args[0], bits)
            case Op.MOD:
                a, b = term.args
                return self.of(a - make(Op.ROUND, a / b, ONE, data=Mode.FLOOR) * b, bits)
            case Op.BRACKETS:
                return self.of(brackets_as_a_sum(term), bits)
        return None

    def _quotient(self, term: Term, args: list[Term], bits: int) -> Term:
        """Return the bounds of a quotient. Two common ones have rules of their own."""
        above, below = map(bare, term.args)
        if below.op is Op.POW and args[1].sort is not NUMBER:
            return real.over_power(args[0], self.of(below.args[0], bits), self.of(below.args[1], bits), bits)
        logs = [self.of(one.args[0], bits) for one in (above, below) if one.data is LOG]
        bounds = real.quotient(*args)
        return real.log_to_base(logs[0], logs[1], bounds) if [x.sort for x in logs] == [NUMBER, NUMBER] else bounds

    def _real(self, term: Term, args: list[Term], bits: int) -> Term:
        """Return a power, or a call of a real function."""
        if term.op is Op.POW:
            is_exact = all(arg.sort is NUMBER for arg in args) and self._wholeness.of(term.args[1]) == WHOLE
            return term.with_args(args) if is_exact else real.power(args[0], args[1], bits)
        if term.data is SIGN:
            return self._decide(term, bits, real.sign)
        return {EXP: real.exp, LOG: real.log, SQRT: real.sqrt}[term.data](args[0], bits)

    def _decide(self, term: Term, bits: int | None, decision: Callable[..., real.Settlement]) -> Term:
        """Return an exact result from the first precision that settles it."""
        # Bounds that come from outside have their precision already.
        precisions = [bits] if self._reads_bounds(term) else PRECISIONS
        *earlier, (is_clear, result) = [decision(*[self.of(arg, one) for arg in term.args]) for one in precisions]
        if term.data is not SIGN:
            result = real.provided(is_clear, result, real.ROUNDING if term.op is Op.ROUND else real.COMPARISON)
        return reduce(lambda later, first: choose(first[0], first[1], later), reversed(earlier), result)

    def _loop(self, loop: Term, bits: int | None) -> tuple[list[Term], Term]:
        """Return the rewritten list of a loop, and the loop. A running value has bounds if any turn gives it some."""
        items, is_fold = self.of(loop.args[0], bits), loop.op in (Op.FOLD, Op.SCAN)
        variables, body = self._wholeness.opened(loop)
        start = [self.of(loop.args[1], bits)] if is_fold else []
        has_bounds = [new.sort != old.sort for new, old in zip([items, *start], loop.args, strict=False)][::-1]
        turn = self._turn(loop, variables, has_bounds)
        result = turn.of(body, bits)
        if is_fold and bits is not None and (has_bounds[0] or result.sort != body.sort):
            turn = self._turn(loop, variables, [True, has_bounds[1]])
            start = [_lifted(start[0], loop.args[1])]
            result = real.shortened(_lifted(turn.of(body, bits), body), body.sort, bits)
        if result is body and items is loop.args[0] and start == list(loop.args[1 : 1 + is_fold]):
            return [items], loop
        each = reduce(lambda inner, var: close(turn.of(var, bits, as_it_is=True), inner), reversed(variables), result)
        sort = {Op.FILTER: items.sort, Op.ALL: BOOL, Op.FOLD: result.sort}.get(loop.op, ListSort(result.sort))
        # Hinted invariants are drafts, and stay where they still fit.
        hints = loop.args[3:] if not any(has_bounds) and sort == loop.sort else ()
        return [items], make(loop.op, items, *start, each, *hints, sort=sort)

    def _turn(self, loop: Term, variables: Sequence[Term], has_bounds: Sequence[bool]) -> "_RealBody":
        """Return what rewrites a loop's body, where the marked ones among its variables have bounds."""
        if not any(has_bounds):
            return self
        if (key := (loop, tuple(has_bounds))) not in self._turns:
            more = {var: _for_bounds(var) for var, marked in zip(variables, has_bounds, strict=True) if marked}
            self._turns[key] = _RealBody(self._rule, self._wholeness, self._with_bounds | more)
        return self._turns[key]

    def _solve(self, term: Term, bits: int | None) -> Term:
        """Return a `solve`, which is written again for bounds if its equation needs any."""
        precision = bits if self._reads_bounds(term) else PRECISIONS[0]
        if term not in self._solved:
            gap = equation_in(term)(fresh("unknown"))
            self._solved[term] = term if self.of(gap, precision) is gap else solved_by_bounds(term)
        return term if self._solved[term] is term else self._from_bounds(term, self.of(self._solved[term], precision))
