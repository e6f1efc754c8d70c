"""Bounds the numbers that would grow long, and makes them exact again at the next rounding or comparison."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

import numpy as np

from proofmint.claims.core.binding import fresh
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.operators import UnknownOperator
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import ONE, ZERO, Mode, Op, Term
from proofmint.claims.lower.double_words import Values
from proofmint.claims.lower.expansions import expansion
from proofmint.claims.lower.plan import (
    Exact,
    FixedPoint,
    Form,
    PlanLemma,
    PlanResult,
    PlanStep,
    Range,
    Way,
)
from proofmint.proposer.planning import ways
from proofmint.proposer.planning.exact import ExactCompiler
from proofmint.proposer.planning.fixed_point import NARROW_BITS, FixedPointArithmetic
from proofmint.proposer.planning.forms import form_of

_GUESS_STEP = Fraction(1, 2**46)


class PlanCompiler(ExactCompiler):
    def __init__(self, ranges: Mapping[Term, Range], sample: Mapping[Term, Values], bits: int | None) -> None:
        super().__init__(ranges, sample, bits)
        self.fixed = FixedPointArithmetic(self.nodes, bits or NARROW_BITS)
        self._bounded: dict[Term, PlanLemma] = {}
        self._weakened: dict[tuple[Term, FixedPoint], PlanLemma] = {}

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
