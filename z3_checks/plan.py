"""Has Z3 prove a plan: for all inputs in range, each node stays within its range and each result equals its term.

Invariants:
- Nothing that the plan says is believed. Its order, ranges, lemmas and cited nodes are all checked.
- The proof is an induction with one small problem for each node and each lemma, so its cost grows no faster than the
  rule. A problem takes the nodes that it does not cite as unknowns within their ranges.
- A lemma is proved of the rows that pass every check. A range is proved of all rows.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import OutOfTime, ProofmintError
from proofmint.claims.core.terms import BOOL, Mode, Op, Term
from proofmint.claims.lower.expansions import expansion
from proofmint.claims.lower.plan import (
    CALLED_OPS,
    OPEN_END,
    Exact,
    ExactCall,
    FixedPoint,
    Form,
    Plan,
    PlanLemma,
    PlanNode,
    PlanStep,
    Way,
)
from proofmint.z3_checks.process import Z3, Z3Error
from proofmint.z3_checks.writer import CHECK_ON_REALS, write_call, write_constant, write_sort, write_whole

_PROBLEMS_AT_ONCE = 500  # their answers must fit a pipe, as nothing reads it while we write
_PARTS_OF_A_CALL = (PlanStep.HAS_VALUE, PlanStep.NUMERATOR, PlanStep.DENOMINATOR)
_ENDS = (Op.BELOW, Op.ABOVE)
_CONDITIONS = (Op.LE, Op.LT, Op.EQ, Op.NOT, Op.AND, Op.OR)


class WrongPlan(ProofmintError):
    """The plan does not compute its terms, or is not well formed."""


def prove_plan(z3: Z3, plan: Plan, deadline: Deadline) -> None:
    """Return only if Z3 proves the plan.

    Raises WrongPlan, OutOfTime, LimitReached, and CheckerUnavailable, of which UnknownOperator is a kind.
    """
    problems = list(dict.fromkeys(_problems(plan)))
    for first in range(0, len(problems), _PROBLEMS_AT_ONCE):
        asked = problems[first : first + _PROBLEMS_AT_ONCE]
        printed = z3.ask("(reset)\n" + "\n".join(f"(push)\n{problem}\n(pop)" for problem in asked), deadline)
        answers = printed.split()
        if not {*answers} <= {"sat", "unsat", "unknown"} or len(answers) != len(asked):
            raise Z3Error(printed)
        if "sat" in answers:
            raise WrongPlan(f"Z3 refutes a step:\n{asked[answers.index('sat')]}")
        if "unknown" in answers:
            raise OutOfTime


def _problems(plan: Plan) -> Iterator[str]:
    """Yield problems that are all unsatisfiable only if the plan is right. Raises WrongPlan and UnknownOperator."""
    for var, node in plan.inputs.items():
        _demand((node.op, node.least, node.most) == (Op.VAR, plan.ranges[var].least, plan.ranges[var].most))
    inputs, earlier = set(plan.inputs.values()), set[PlanNode]()
    _demand(len(inputs) == len(plan.inputs) and plan.guesses.keys().isdisjoint(plan.inputs))
    for node in plan.nodes:
        _demand(earlier.issuperset(node.args) and node.least <= node.most and (node.op is Op.VAR) == (node in inputs))
        _demand(_is_well_formed(node))
        earlier.add(node)
        if (
            node.args and not node.is_flag and isinstance(node.op, Op)
        ):  # The other steps keep to their ranges as they run.
            yield _stays_in_range(node)
    proved, said = set[PlanLemma](), dict[Term, list[Exact | FixedPoint]]()
    for lemma in plan.lemmas:
        _demand(proved.issuperset(lemma.premises))
        yield _LemmaProblem(earlier, lemma.cited).of(lemma, plan)
        proved.add(lemma)
        said.setdefault(lemma.term, []).append(lemma.meaning)
    names = {var.data for var in plan.inputs}
    _demand(all(term.free <= names and one.meaning in said.get(term, ()) for term, one in plan.results.items()))


def _demand(condition: bool) -> None:
    """Raise WrongPlan unless a condition on the plan's form holds."""
    if not condition:
        raise WrongPlan("it is not well formed")


def _is_well_formed(node: PlanNode) -> bool:
    """Return whether a node has what its step needs, and is a flag just if that gives one."""
    args, calls = node.args, [arg for arg in node.args if arg.op is PlanStep.CALL]
    if node.op is Op.CONST:
        return not args and node.least == node.most
    if node.is_flag != (node.op in (*_CONDITIONS, PlanStep.HAS_VALUE)) or bool(args) == (node.op is Op.VAR):
        return False
    if node.op in _PARTS_OF_A_CALL:
        if len(args) != 1 or not calls:
            return False
        least = 1 if node.op is PlanStep.DENOMINATOR else calls[0].least
        return node.is_flag or (node.least, node.most) == (least, calls[0].most)
    if node.op is PlanStep.CALL:
        call = node.data
        if not isinstance(call, ExactCall) or call.term.op not in CALLED_OPS:
            return False
        return all({*one.nodes} <= {*args} and (one.over is None or one.over.least > 0) for one in call.arguments)
    return not calls and (node.op is not Op.DIV or args[1].least > 0)


def _stays_in_range(node: PlanNode) -> str:
    """Return the problem that a node leaves its range while its arguments are within theirs."""
    problem = _StepProblem({node, *node.args}, [], whole=True)
    name = problem.name(node, is_in_range=False)
    problem.define(node)
    return problem.denying(problem.in_range(node, name))


class _StepProblem:
    """Builds one problem about some of `nodes`, in which those that are `cited` are defined by their steps.

    Unless `whole`, a node is any real that meets its step. That asks for more, but Z3 has a complete procedure for it.
    """

    def __init__(self, nodes: set[PlanNode], cited: Iterable[PlanNode], *, whole: bool = False) -> None:
        self._nodes, self._whole = nodes, whole
        self._names: dict[PlanNode, str] = {}
        self._lines: list[str] = []
        self._is_linear = True
        for node in cited:
            self.define(node)

    def denying(self, wanted: str) -> str:
        """Return the finished problem, which is unsatisfiable only if `wanted` follows."""
        check = "(check-sat)" if self._is_linear or self._whole else CHECK_ON_REALS
        return "\n".join([*self._lines, f"(assert (not {wanted}))", check])

    def name(self, node: PlanNode, *, is_in_range: bool = True) -> str:
        """Return a node's numeral or name, declared within its range unless told otherwise. Raises WrongPlan."""
        _demand(node in self._nodes and node.op is not PlanStep.CALL)
        if node.op is Op.CONST:
            return write_constant(bool(node.least)) if node.is_flag else self._number(node.least)
        if node not in self._names:
            name = self._names[node] = self._unknown(is_condition=node.is_flag)
            if is_in_range and not node.is_flag:
                self._assume(self.in_range(node, name))
        return self._names[node]

    def in_range(self, node: PlanNode, name: str) -> str:
        """Return the condition that a value is within those ends of a node's range that are not open."""
        ends = [self._number(node.least)] if node.least > -OPEN_END else []
        ends += [name, self._number(node.most)] if node.most < OPEN_END else [name]
        return f"(<= {' '.join(ends)})" if len(ends) > 1 else "true"

    def define(self, node: PlanNode) -> None:
        """Assert that a node equals its step on its arguments. Raises WrongPlan and UnknownOperator."""
        if node.op is PlanStep.CHECK:
            self._assume(f"(= {self.name(node)} {self.name(node.args[0])})")
        if not node.args or isinstance(node.op, PlanStep):
            return
        name, args = self.name(node), [self.name(arg) for arg in node.args]
        if node.op in (Op.MUL, Op.DIV):
            self._is_linear &= node.args[1].op is Op.CONST
        if node.op is Op.DIV:
            product = f"(* {name} {args[1]})"
            self._assume(f"(<= {product} {args[0]} (+ {product} (- {args[1]} {self._number(1)})))")
        else:
            self._assume(f"(= {name} {write_call(node.op, *args)})")

    def _assume(self, condition: str) -> None:
        self._lines.append(f"(assert {condition})")

    def _unknown(self, *, is_condition: bool) -> str:
        """Declare an unknown, and return its name."""
        name = f"n{len(self._lines)}"
        self._lines.append(f"(declare-const {name} {write_sort(is_condition, is_whole=self._whole)})")
        return name

    def _number(self, value: int) -> str:
        """Return an integer as a numeral of the sort that nodes have in this problem."""
        return write_whole(value) if self._whole else write_constant(Fraction(value))


class _LemmaProblem(_StepProblem):
    """Builds the problem that a lemma is false while its premises are true."""

    def of(self, lemma: PlanLemma, plan: Plan) -> str:
        """Return the problem. A term that no premise is about is an unknown. Raises WrongPlan and UnknownOperator."""
        term, meaning = lemma.term, lemma.meaning
        self._premises = {premise.term: premise.meaning for premise in lemma.premises}
        self._values: dict[Term, str] = {}
        _demand(not any(premise.op in _ENDS for premise in self._premises))  # Such a term has no one value.
        if term.op in _ENDS:
            return self.denying(self._of_end(term, meaning))
        if term in self._premises:
            value = self._of_term(term)
        elif isinstance(lemma.by, Way):
            value = self._by_formula(term, lemma.by)
        elif lemma.by is not None:
            return self.denying(self._by_call(term, lemma.by, meaning))
        elif term.op in (Op.WHOLE, Op.ROUND_DIGITS):
            return self.denying(self._of_rounding(term, meaning))
        else:
            value = self._by_operator(term, plan)
        return self.denying(self._says(meaning, value))

    def _flag(self, node: PlanNode | None) -> str:
        _demand(node is None or node.is_flag)
        return "true" if node is None else self.name(node)

    def _value(self, value: Form | PlanNode) -> str:
        """Return a flag or a number, written over the nodes. Raises WrongPlan if it may divide by zero."""
        if isinstance(value, PlanNode):
            return self._flag(value)
        _demand(not any(node.is_flag for node in value.nodes))
        parts = [f"(* {write_constant(factor)} {self.name(node)})" for node, factor in value.parts.items()]
        above = f"(+ {write_constant(value.constant)} {' '.join(parts)})" if parts else write_constant(value.constant)
        if value.over is None:
            return above
        _demand(value.over.least > 0)
        self._is_linear = False
        return write_call(Op.DIV, above, self.name(value.over))

    def _says(self, meaning: Exact | FixedPoint, value: str) -> str:
        """Return the condition that a meaning is true of a value."""
        if isinstance(meaning, Exact):
            return f"(=> {self._flag(meaning.when)} (= {self._value(meaning.value)} {value}))"
        low, high = (self._value(Form({end: meaning.step})) for end in (meaning.low, meaning.high))
        has_low, has_high = self._flag(meaning.has_low), self._flag(meaning.has_high)
        return f"(and (=> {has_low} (<= {low} {value})) (=> {has_high} (<= {value} {high})))"

    def _of_term(self, term: Term) -> str:
        """Return a term's value, of which the problem knows only what a premise says."""
        if term not in self._values:
            meaning = self._premises.get(term)
            if term.op is Op.CONST:
                self._values[term] = write_constant(term.data)
            elif isinstance(meaning, Exact) and meaning.when is None:
                self._values[term] = self._value(meaning.value)
            else:
                self._values[term] = self._unknown(is_condition=term.sort is BOOL)
                self._assume("true" if meaning is None else self._says(meaning, self._values[term]))
        return self._values[term]

    def _by_operator(self, term: Term, plan: Plan) -> str:
        """Return a term's value from those of its arguments. Raises WrongPlan and UnknownOperator."""
        args = [self._of_term(arg) for arg in term.args]
        match term.op:
            case Op.CONST:
                return self._of_term(term)
            case Op.VAR if term in plan.guesses:
                return self._value(plan.guesses[term])
            case Op.VAR:
                _demand(term in plan.inputs)
                return self._value(Form({plan.inputs[term]: plan.ranges[term].step}))
            case Op.NOTE:
                return args[0]
            case Op.BETWEEN:
                self._assume(f"(<= {args[0]} {(between := self._unknown(is_condition=False))} {args[1]})")
                return between
            case Op.DIV:
                self._is_linear &= term.args[1].op is Op.CONST
                self._tell_wholeness()
                return f"(ite (= {args[1]} 0.0) 0.0 (/ {args[0]} {args[1]}))"
        self._is_linear &= term.op is not Op.MUL or any(map(self._is_constant, term.args))
        return write_call(term.op, *args)

    def _by_formula(self, term: Term, way: Way) -> str:
        """Return an unknown of which an expansion is true. Raises WrongPlan."""
        try:
            found = expansion(term, way)
        except ValueError as wrong:
            raise WrongPlan(str(wrong)) from None
        condition, formula, error = map(self._of_term, (found.condition, found.formula, found.error))
        value = self._unknown(is_condition=term.sort is BOOL)
        if found.error.op is Op.CONST and not found.error.data:
            return f"(ite {condition} {formula} {value})"
        self._assume(f"(=> {condition} (<= (- {formula} {error}) {value} (+ {formula} {error})))")
        return value

    def _by_call(self, term: Term, node: PlanNode, meaning: Exact | FixedPoint) -> str:
        """Return the condition that a call gets the term's arguments, and has a value. Raises WrongPlan."""
        call = node.data
        if not (isinstance(call, ExactCall) and isinstance(meaning, Exact) and isinstance(meaning.value, Form)):
            raise WrongPlan("it is not well formed")
        parts = {one.op: one for one in self._nodes if one.args == (node,)}
        _demand(node.op is PlanStep.CALL and call.term is term and parts.keys() == {*_PARTS_OF_A_CALL})
        _demand(meaning.value == Form({parts[PlanStep.NUMERATOR]: Fraction(1)}, over=parts[PlanStep.DENOMINATOR]))
        _demand(len(call.arguments) == len(term.args))
        same = [
            f"(= {self._value(given.meaning.value)} {self._of_term(arg)})"
            for given, arg in zip(call.arguments, term.args, strict=True)
        ]
        return f"(=> {self._flag(meaning.when)} (and {self._flag(parts[PlanStep.HAS_VALUE])} {' '.join(same)}))"

    def _of_end(self, term: Term, meaning: Exact | FixedPoint) -> str:
        """Return the condition that a meaning is at or below the term's argument, or else at or above it."""
        if not (isinstance(meaning, Exact) and isinstance(meaning.value, Form)):
            raise WrongPlan("it is not well formed")
        found, x = self._value(meaning.value), self._of_term(term.args[0])
        return f"(=> {self._flag(meaning.when)} ({'<=' if term.op is Op.BELOW else '>='} {found} {x}))"

    def _of_rounding(self, term: Term, meaning: Exact | FixedPoint) -> str:
        """Return a condition under which a meaning is that of a rounding. Raises WrongPlan."""
        if not (isinstance(meaning, Exact) and isinstance(form := meaning.value, Form) and form.over is None):
            raise WrongPlan("it is not well formed")
        when, found, x = self._flag(meaning.when), self._value(form), self._of_term(term.args[0])
        if term.op is Op.WHOLE:
            _demand(term.data is Mode.FLOOR)
            _demand(all(size.denominator == 1 for size in (form.constant, *form.parts.values())))
            return f"(=> {when} (and (<= {found} {x}) (< {x} (+ {found} 1.0))))"
        # Such a rounding changes nothing, by the fact `digits_between`.
        _demand(all(arg.op is Op.CONST for arg in term.args[1:]))
        if (most := form.most_unrounded(*[Form({}, arg.data) for arg in term.args[1:]])) is None:
            raise WrongPlan("it is not well formed")
        return f"(=> {when} (and (= {found} {x}) (<= {write_constant(-most)} {found} {write_constant(most)})))"

    def _tell_wholeness(self) -> None:
        """Assert that no node lies strictly between 0 and 1 in size, which holds because nodes are whole."""
        for node, name in self._names.items():
            if not node.is_flag and node.least < 1:
                self._assume(f"(or (<= {name} (- 1.0)) (= {name} 0.0) (>= {name} 1.0))")

    def _is_constant(self, term: Term) -> bool:
        """Return whether a term is known to come to a constant."""
        meaning = self._premises.get(term)
        is_known = isinstance(meaning, Exact) and meaning.when is None and isinstance(meaning.value, Form)
        return term.op is Op.CONST or (is_known and not meaning.value.nodes)  # type: ignore[union-attr]
