"""Turns terms into nodes for as long as they stay exact, with a lemma for each that says what it comes to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import BOOL, TRUE, Op, Term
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
    PlanStep,
    Range,
    Way,
)
from proofmint.proposer.planning import ways
from proofmint.proposer.planning.fixed_point import NARROW_BITS
from proofmint.proposer.planning.forms import FormArithmetic
from proofmint.proposer.planning.nodes import MOST_BITS, NodeBuilder

_DECIDING = (Op.WHOLE, Op.LE, Op.LT, Op.EQ)


class ExactCompiler(ABC):
    def __init__(self, ranges: Mapping[Term, Range], sample: Mapping[Term, Values], bits: int | None) -> None:
        """Bounds have so many bits. With None there are none, and every number stays exact."""
        self.nodes = NodeBuilder(ranges, sample, may_check=bits == NARROW_BITS)
        self.forms = FormArithmetic(self.nodes)
        self.lemmas: list[PlanLemma] = []
        self.guesses: dict[Term, Form] = {}
        self.bits, self._ranges = bits, ranges
        self._exact: dict[Term, PlanLemma | None] = {}

    @abstractmethod
    def _decided(self, term: Term) -> PlanLemma:
        """Return the lemma of a rounding down or a comparison whose arguments are not exact."""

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
        if way := ways.exact_way(self.form, term, self.bits):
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
        is_signed = term.op in (Op.LOG, Op.LOG_BOUND) or call.arguments[0].node.least < 0
        node = nodes.node(PlanStep.CALL, args, -most * is_signed, most, data=call)

        def work_out() -> Exact:
            nodes.cited = cited
            above = nodes.node(PlanStep.NUMERATOR, (node,), node.least, most)
            value = Form({above: Fraction(1)}, over=nodes.node(PlanStep.DENOMINATOR, (node,), 1, most))
            has_value = nodes.node(PlanStep.HAS_VALUE, (node,), 0, 1, True)
            return Exact(value, nodes.both(has_value, *[self.split(part)[1] for part in parts]))

        return self.lemma(term, parts, work_out, node)
