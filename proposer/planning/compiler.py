"""Turns terms into nodes, with a lemma for each that says what it comes to.

A number stays exact while that is cheap. On bounds, one that would grow long is bounded in fixed point, and the next
rounding or comparison makes it exact again, on the rows that the bounds settle.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from proofmint.claims.core.binding import fresh
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.operators import UnknownOperator
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import BOOL, ONE, TRUE, ZERO, Mode, Op, Term
from proofmint.claims.lower.double_words import Values
from proofmint.claims.lower.expansions import expansion
from proofmint.claims.lower.plan import (
    CALLED_OPS,
    Exact,
    ExactCall,
    FixedPoint,
    Form,
    PlanLemma,
    PlanNode,
    PlanResult,
    PlanStep,
    Range,
    Way,
)
from proofmint.proposer.planning import ways
from proofmint.proposer.planning.fixed_point import NARROW_BITS, FixedPointArithmetic
from proofmint.proposer.planning.forms import FormArithmetic, form_of
from proofmint.proposer.planning.nodes import MOST_BITS, NodeBuilder

_DECIDING = (Op.WHOLE, Op.LE, Op.LT, Op.EQ)
_GUESS_STEP = Fraction(1, 2**46)


class PlanCompiler:
    def __init__(self, ranges: Mapping[Term, Range], sample: Mapping[Term, Values], bits: int | None) -> None:
        """Bounds have so many bits. With None there are none."""
        self.nodes = NodeBuilder(ranges, sample, may_check=bits == NARROW_BITS)
        self.forms, self.fixed = FormArithmetic(self.nodes), FixedPointArithmetic(self.nodes, bits or NARROW_BITS)
        self.lemmas: list[PlanLemma] = []
        self.guesses: dict[Term, Form] = {}
        self.bits, self._ranges = bits, ranges
        self._exact: dict[Term, PlanLemma | None] = {}
        self._bounded: dict[Term, PlanLemma] = {}
        self._weakened: dict[tuple[Term, FixedPoint], PlanLemma] = {}

    def lemma(
        self,
        term: Term,
        premises: Sequence[PlanLemma],
        work_out: Callable[[], Exact | FixedPoint],
        by: Way | PlanNode | None = None,
    ) -> PlanLemma:
        """Return a new lemma, which cites the nodes that `work_out` makes."""
        self.nodes.cited = {}
        meaning = work_out()
        self.lemmas.append(PlanLemma(term, meaning, premises, list(self.nodes.cited), by))
        return self.lemmas[-1]

    def known(self, term: Term) -> PlanLemma:
        """Return the lemma of a term that must be exact. Raises LimitReached and UnknownOperator."""
        if (found := self.exact(term)) is None:
            raise LimitReached("bounds do not give a number that is not rounded")
        return found

    def result(self, term: Term) -> tuple[PlanResult, PlanLemma]:
        """Return a term as a plan's result, with its lemma. Raises LimitReached and UnknownOperator."""
        found: list[PlanResult] = []
        is_end = term.op in (Op.BELOW, Op.ABOVE)
        lemma = self._weaker(self.bounded(term.args[0]), self.fixed.for_summing) if is_end else self.known(term)

        def work_out() -> Exact:
            if isinstance(x := lemma.meaning, Exact):
                found.append(self.forms.as_result(x.value, x.when))
            else:
                node, when = (x.low, x.has_low) if term.op is Op.BELOW else (x.high, x.has_high)
                found.append(PlanResult(node, x.step, when=when))
            return found[0].meaning

        final = self.lemma(term, (lemma,), work_out)
        return found[0], final

    def split(self, lemma: PlanLemma) -> tuple[Form | PlanNode, PlanNode]:
        """Return an exact lemma's value, and where it holds."""
        assert isinstance(lemma.meaning, Exact)
        return lemma.meaning.value, lemma.meaning.when or self.nodes.yes

    def _flags(self, lemma: PlanLemma) -> tuple[PlanNode, PlanNode]:
        value, when = self.split(lemma)
        assert isinstance(value, PlanNode)
        return value, when

    def _where(self, value: Form | PlanNode, when: PlanNode) -> Exact:
        return Exact(value, None if when is self.nodes.yes else when)

    def form(self, term: Term) -> Form | None:
        """Return what a number comes to, if it is exact."""
        value = self.split(found)[0] if (found := self.exact(term)) else None
        return value if isinstance(value, Form) else None

    @recursive
    def exact(self, term: Term) -> PlanLemma | None:
        """Return the lemma that says exactly what a term is, or None for a number that only bounds give."""
        if term not in self._exact:
            self._exact[term] = self._work_out(term)
        return self._exact[term]

    def _work_out(self, term: Term) -> PlanLemma | None:
        nodes, args = self.nodes, term.args
        if term.op is Op.CONST:
            constant = nodes.truth(term.data) if term.sort is BOOL else Form({}, term.data)
            return self.lemma(term, (), lambda: Exact(constant))
        if term.op is Op.VAR:
            form = self.guesses.get(term) or Form({nodes.inputs[term]: self._ranges[term].step})
            return self.lemma(term, (), lambda: Exact(form))
        if term.op in (Op.NOTE, Op.BETWEEN):
            return None
        if taken := self._settled_by_first(term):
            first, other = taken
            rest = self.exact(other)
            return rest and self.lemma(term, (first, rest), lambda: rest.meaning)
        if way := ways.exact_way(self, term):
            return self._exactly_by(term, way)
        if term.op in CALLED_OPS:
            return self._unrounded(term) or (None if self.bits else self._called(term))
        parts = [found for arg in args if (found := self.exact(arg))]
        if len(parts) == len(args):
            found = self.lemma(term, parts, partial(self._of_exact, term.op, parts))
            if self._is_short(found):
                return found
        if term.op not in _DECIDING:
            return None
        if way := ways.way_to_compare(term):
            return self._exactly_by(term, way)
        return self._decided(term)

    def _settled_by_first(self, term: Term) -> tuple[PlanLemma, Term] | None:
        """Return a constant condition's lemma and what the term then comes to, so that the rest gets no steps."""
        if term.op not in (Op.IF, Op.AND, Op.OR, Op.IMPLIES):
            return None
        value, when = self._flags(first := self.known(term.args[0]))
        if value.op is not Op.CONST or when is not self.nodes.yes:
            return None
        if term.op is Op.IF:
            return first, term.args[1 if value.least else 2]
        if bool(value.least) != (term.op is Op.OR):
            return first, term.args[1]
        return first, TRUE if term.op is Op.IMPLIES else term.args[0]

    def _of_exact(self, op: Op, parts: list[PlanLemma]) -> Exact:
        nodes, (values, whens) = self.nodes, zip(*map(self.split, parts), strict=True)
        value = self.forms.of(op, list(values))
        if op is Op.IF:
            return self._where(value, nodes.both(whens[0], nodes.choose(values[0], *whens[1:])))
        if op in (Op.AND, Op.OR, Op.IMPLIES) and whens[1] not in (nodes.yes, whens[0]):
            is_unread = values[0] if op is Op.OR else nodes.deny(values[0])
            return self._where(value, nodes.both(whens[0], nodes.either(is_unread, whens[1])))
        return self._where(value, nodes.both(*whens))

    def _is_short(self, lemma: PlanLemma) -> bool:
        """Return whether an exact value is worth keeping. A double-word step may yet round a long product."""
        value, _ = self.split(lemma)
        if self.bits is None:
            return True
        if isinstance(value, Form) and any(node.size.bit_length() > 3 * self.bits for node in value.nodes):
            return False
        if self.bits > NARROW_BITS or lemma.term.op not in _DECIDING or lemma.term.args[0].sort is BOOL:
            return True
        return self.nodes.long.isdisjoint(value.nodes if isinstance(value, Form) else [value])

    def _applying(self, condition: PlanLemma) -> PlanNode:
        return self.nodes.both(*self._flags(condition))

    def _exactly_by(self, term: Term, way: Way) -> PlanLemma | None:
        found = expansion(term, way)
        condition, formula = self.known(found.condition), self.exact(found.formula)
        if formula is None:
            return None
        value, when = self.split(formula)

        def work_out() -> Exact:
            return self._where(value, self.nodes.both(when, self._applying(condition)))

        return self.lemma(term, (condition, formula), work_out, way)

    def _unrounded(self, term: Term) -> PlanLemma | None:
        """Return the lemma of a rounding to significant digits whose number has too few to be changed."""
        if term.op is not Op.ROUND_DIGITS or any(arg.op is not Op.CONST for arg in term.args[1:]):
            return None
        if (x := self.form(term.args[0])) is None:
            return None
        most = x.most_unrounded(*[Form({}, arg.data) for arg in term.args[1:]])
        if most is None or abs(x.constant) + sum(abs(factor) * node.size for node, factor in x.parts.items()) > most:
            return None
        premise = self.known(term.args[0])
        return self.lemma(term, (premise,), lambda: premise.meaning)

    def _called(self, term: Term) -> PlanLemma:
        """Return the lemma of an operator that its own function works out. The sample shows how long a value gets."""
        nodes, parts = self.nodes, [self.known(arg) for arg in term.args]
        nodes.cited = {}
        call = ExactCall(term, tuple(self.forms.as_result(self.split(part)[0]) for part in parts))
        cited, args = dict(nodes.cited), tuple(dict.fromkeys(node for one in call.arguments for node in one.nodes))
        trial = PlanNode(PlanStep.CALL, args, -(2**MOST_BITS), 2**MOST_BITS, data=call)
        seen = [value for value in nodes.values(trial) if value is not None]
        bits = max([max(abs(value.numerator), value.denominator).bit_length() for value in seen], default=0)
        most = 2 ** (bits + bits // 2 + 64)
        is_signed = term.op is Op.LOG or call.arguments[0].node.least < 0
        node = nodes.node(PlanStep.CALL, args, -most * is_signed, most, data=call)

        def work_out() -> Exact:
            nodes.cited = cited
            above = nodes.node(PlanStep.NUMERATOR, (node,), node.least, most)
            value = Form({above: Fraction(1)}, over=nodes.node(PlanStep.DENOMINATOR, (node,), 1, most))
            has_value = nodes.node(PlanStep.HAS_VALUE, (node,), 0, 1, True)
            return Exact(value, nodes.both(has_value, *[self.split(part)[1] for part in parts]))

        return self.lemma(term, parts, work_out, node)

    def _decided(self, term: Term) -> PlanLemma:
        """Return the lemma of a rounding down or a comparison, from the bounds of its arguments."""
        if term.op is Op.WHOLE:
            assert term.data is Mode.FLOOR
            x = self._weaker(self.bounded(term.args[0]), self.fixed.for_rounding)

            def rounded() -> Exact:
                value, when = self.fixed.floor(_bounds(x))
                return self._where(form_of(value), when)

            return self.lemma(term, (x,), rounded)
        a, b = map(self.bounded, term.args)
        return self.lemma(term, (a, b), lambda: self._where(*self.fixed.compared(term.op, *self._aligned(a, b))))

    def _aligned(self, a: PlanLemma, b: PlanLemma) -> tuple[FixedPoint, FixedPoint]:
        return self.fixed.aligned(_bounds(a), _bounds(b))

    def _weaker(self, lemma: PlanLemma, *changes: Callable[[FixedPoint], FixedPoint]) -> PlanLemma:
        """Return a lemma with other bounds on the same term. One for each change keeps Z3's problems small."""
        for change in changes:
            self.nodes.cited = {}
            if (bounds := change(_bounds(lemma))) != lemma.meaning:
                if (key := (lemma.term, bounds)) not in self._weakened:
                    self.lemmas.append(PlanLemma(lemma.term, bounds, (lemma,), list(self.nodes.cited)))
                    self._weakened[key] = self.lemmas[-1]
                lemma = self._weakened[key]
        return lemma

    @recursive
    def bounded(self, term: Term) -> PlanLemma:
        """Return the lemma with a number's bounds. Raises LimitReached and UnknownOperator."""
        if self.bits is None:
            raise LimitReached("an exact plan has no bounds")
        if term not in self._bounded:
            self._bounded[term] = self._weaker(self._from_exact(term) or self._bound(term), self.fixed.tidied)
        return self._bounded[term]

    def _from_exact(self, term: Term) -> PlanLemma | None:
        """Return an exact number as its own bounds, unless those of its parts give better ones."""
        if (form := self.form(term)) is None or form.over:
            return None
        exact, nodes = self.known(term), self.nodes

        def point() -> FixedPoint:
            one = self.forms.as_result(form)
            return self.fixed.point(one.node, one.step, self.split(exact)[1])

        found = self.lemma(term, (exact,), point)
        is_long = self.bits == NARROW_BITS and _bounds(found).low in nodes.long
        return None if is_long and term.op not in (Op.VAR, Op.WHOLE) else self._weaker(found, self.fixed.snug)

    def _bound(self, term: Term) -> PlanLemma:
        """Return the bounds of an operator from those of its arguments."""
        fixed, args = self.fixed, term.args
        if taken := self._settled_by_first(term):
            rest = self.bounded(taken[1])
            return self.lemma(term, (taken[0], rest), lambda: rest.meaning)
        if way := ways.way_to_bound(self, term):
            return self._bounded_by(term, way)
        match term.op:
            case Op.NOTE:
                x = self._weaker(self.bounded(args[0]), fixed.binary)
                return self.lemma(term, (x,), lambda: x.meaning)
            case Op.NEG:
                x = self.bounded(args[0])
                return self.lemma(term, (x,), lambda: fixed.negative(_bounds(x)))
            case Op.MUL | Op.DIV if args[1].op is Op.CONST or (term.op is Op.MUL and args[0].op is Op.CONST):
                other, factor = (args[0], args[1].data) if args[1].op is Op.CONST else (args[1], args[0].data)
                factor = 1 / factor if term.op is Op.DIV and factor else factor
                x = self.bounded(other)
                return self.lemma(term, (x,), lambda: fixed.times(_bounds(x), factor))
            case Op.MUL:
                a, b = (self._weaker(self.bounded(arg), fixed.with_short_step, fixed.not_negative) for arg in args)
                if max(_bounds(a).low.least, _bounds(b).low.least) < 0:
                    return self._bounded_by(term, Way("size", int(self.form(args[0]) is None)))
                return self.lemma(term, (a, b), lambda: fixed.product(_bounds(a), _bounds(b)))
            case Op.DIV if args[0] is ONE:
                x = self._weaker(self.bounded(args[1]), fixed.with_short_step)
                return self.lemma(term, (x,), lambda: fixed.inverse(_bounds(x)))
            case Op.ADD | Op.SUB | Op.MIN | Op.MAX:
                a, b = map(self.bounded, args)
                return self.lemma(term, (a, b), lambda: fixed.combined(term.op, *self._aligned(a, b)))
            case Op.BETWEEN:
                a, b = map(self.bounded, args)
                return self.lemma(term, (a, b), lambda: fixed.between(*self._aligned(a, b)))
            case Op.IF:
                test, a, b = self.known(args[0]), self.bounded(args[1]), self.bounded(args[2])
                return self.lemma(term, (test, a, b), lambda: fixed.chosen(*self._flags(test), *self._aligned(a, b)))
        raise UnknownOperator(term.op, "The plan compiler")

    def _bounded_by(self, term: Term, way: Way) -> PlanLemma:
        found, fixed = expansion(term, way), self.fixed
        condition, formula = self.known(found.condition), self.bounded(found.formula)
        error = None if found.error is ZERO else self.bounded(found.error)

        def work_out() -> FixedPoint:
            near = _bounds(formula) if error is None else fixed.widened(*self._aligned(formula, error))
            return fixed.provided(near, self._applying(condition))

        return self.lemma(term, (condition, formula, *filter(None, [error])), work_out, way)

    def estimates(self, term: Term) -> Values:
        """Return about what a number is on the sample, on the rows where it has a lower bound."""
        x = _bounds(self.bounded(term))
        with np.errstate(all="ignore"):
            return self.nodes.floats(x.low, x.has_low) * float(min(x.step, Fraction(2) ** 1000))

    def guessed_logarithm(self, term: Term) -> Term:
        """Return a new variable whose value is near the logarithm of a number."""
        x, seen = _bounds(self.bounded(term)), self.estimates(term)
        logs = np.log(seen[(seen > 0) & np.isfinite(seen)])
        least, most = (int(1.5 * end / _GUESS_STEP) for end in (logs.min(initial=-0.01), logs.max(initial=0.01)))
        of_step = math.log(x.step.numerator) - math.log(x.step.denominator)

        def guess(low: Values) -> Values:
            return np.asarray((np.log(low.astype(float)) + of_step) / float(_GUESS_STEP))

        self.guesses[var := fresh("guess")] = Form(
            {self.nodes.node(PlanStep.GUESS, (x.low,), least, most, data=guess): _GUESS_STEP}
        )
        return var


def _bounds(lemma: PlanLemma) -> FixedPoint:
    assert isinstance(lemma.meaning, FixedPoint)
    return lemma.meaning
