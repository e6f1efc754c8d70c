"""Exact arithmetic on forms.

Sums and constant factors stay symbolic for as long as they can, so that a bracket costs three steps and not six.
"""

from collections.abc import Callable
from fractions import Fraction

from proofmint.claims.core.operators import UnknownOperator
from proofmint.claims.core.terms import Op
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.plan import Form, PlanNode, PlanResult
from proofmint.proposer.planning.nodes import NodeBuilder

_LONGEST_SUM = 24


class FormArithmetic:
    def __init__(self, nodes: NodeBuilder) -> None:
        self._nodes = nodes

    def of(self, op: Op, parts: list[Form | PlanNode]) -> Form | PlanNode:
        """Return an operator on its arguments. Op.WHOLE rounds down. Raises LimitReached and UnknownOperator."""
        nodes = self._nodes
        flags = [part for part in parts if isinstance(part, PlanNode)]
        forms = [part for part in parts if isinstance(part, Form)]
        match op:
            case Op.ADD | Op.SUB:
                return self._sum(forms[0], forms[1] if op is Op.ADD else _times(forms[1], -1))
            case Op.NEG:
                return _times(forms[0], -1)
            case Op.MUL:
                return self._product(*forms)
            case Op.DIV:
                return self._product(forms[0], self._inverse(forms[1]))
            case Op.WHOLE:
                return self._floor(forms[0])
            case Op.MIN | Op.MAX if not (forms[0].over or forms[1].over):
                return self._merged(forms[0], forms[1], lambda a, b: nodes.extreme(op, a, b))
            case Op.MIN | Op.MAX:
                return self._choice(self._compare(Op.LE, *forms), *(forms if op is Op.MIN else forms[::-1]))
            case Op.IF:
                return self._choice(flags[0], *forms) if forms else nodes.choose(*flags)
            case Op.EQ if flags:
                return nodes.choose(flags[0], flags[1], nodes.deny(flags[1]))
            case Op.LE | Op.LT | Op.EQ:
                return self._compare(op, *forms)
            case Op.NOT:
                return nodes.deny(flags[0])
            case Op.IMPLIES:
                return nodes.either(nodes.deny(flags[0]), flags[1])
            case Op.AND:
                return nodes.both(*flags)
            case Op.OR:
                return nodes.either(*flags)
        raise UnknownOperator(op, "The plan compiler")

    def as_result(self, value: Form | PlanNode, when: PlanNode | None = None) -> PlanResult:
        """Return a value with one node for its numerator."""
        if isinstance(value, PlanNode):
            return PlanResult(value, when=when)
        return PlanResult(self.in_steps(value, step := step_of_forms(value)), step, value.over, when)

    def in_steps(self, form: Form, step: Fraction) -> PlanNode:
        """Return a form's numerator as a whole number of steps. A long part comes last, as a double-word step wants."""
        nodes, constant, total = self._nodes, int(form.constant / step), None
        parts = [(int(factor / step), node) for node, factor in form.parts.items()]
        parts.sort(key=lambda part: (part[1] in nodes.long, part[0] < 0))
        if not parts or parts[0][0] < 0 or (constant and parts[-1][1] in nodes.long):
            total, constant = nodes.const(constant), 0
        for factor, node in parts:
            size = nodes.mul(node, nodes.const(abs(factor)))
            total = size if total is None else nodes.add(total, size) if factor > 0 else nodes.sub(total, size)
        assert total is not None
        return nodes.add(total, nodes.const(constant))

    def _above(self, form: Form, factor: PlanNode | None) -> Form:
        """Return a form's numerator, times a node if one is given."""
        if factor is None:
            return Form(form.parts, form.constant)
        if not form.parts:
            return _times(form_of(factor), form.constant)
        step = step_of_forms(form)
        return form_of(self._nodes.mul(self.in_steps(form, step), factor), step)

    def _both(self, a: PlanNode | None, b: PlanNode | None) -> PlanNode | None:
        return self._nodes.mul(a, b) if a and b else a or b

    def _sum(self, a: Form, b: Form) -> Form:
        over = a.over
        if a.over is not b.over:
            a, b, over = self._above(a, b.over), self._above(b, a.over), self._both(a.over, b.over)
        parts = dict(a.parts)
        for node, factor in b.parts.items():
            parts[node] = parts.get(node, 0) + factor
        total = Form({node: factor for node, factor in parts.items() if factor}, a.constant + b.constant, over)
        if len(total.parts) <= _LONGEST_SUM:
            return total
        return form_of(self.in_steps(total, step := step_of_forms(total)), step, over)

    def _product(self, a: Form, b: Form) -> Form:
        if a.parts and b.parts:
            product = _times(self._above(a, self.in_steps(b, step := step_of_forms(b))), step)
        else:
            product = _times(a, b.constant) if a.parts else _times(b, a.constant)
        return Form(product.parts, product.constant, self._both(a.over, b.over))

    def _inverse(self, form: Form) -> Form:
        """Return `1 / form`, which for 0 is 0 as in Lean. The rule's own guards keep such a row from counting."""
        nodes = self._nodes
        above = Form({form.over: Fraction(1)}) if form.over else Form({}, Fraction(1))
        if not form.parts:
            return _times(above, 1 / form.constant if form.constant else 0)
        step = step_of_forms(form)
        size, one = self.in_steps(form, step), nodes.const(1)
        top = form.over or one
        if size.least < 1:
            top = nodes.mul(top, nodes.extreme(Op.MAX, nodes.extreme(Op.MIN, size, one), nodes.const(-1)))
            size = nodes.extreme(Op.MAX, size, nodes.negated(size)) if size.least < 0 else size
            size = nodes.extreme(Op.MAX, size, one)
        return form_of(top, 1 / step, size)

    def _floor(self, form: Form) -> Form:
        nodes, step = self._nodes, Fraction(1, step_of_forms(form).denominator)
        if step == 1 and not form.over:
            return form
        divisor = nodes.const(step.denominator)
        return form_of(nodes.div(self.in_steps(form, step), nodes.mul(form.over, divisor) if form.over else divisor))

    def _merged(
        self, a: Form, b: Form, merge: Callable[[PlanNode, PlanNode], PlanNode], over: PlanNode | None = None
    ) -> Form:
        step = step_of_forms(a, b)
        return form_of(merge(self.in_steps(a, step), self.in_steps(b, step)), step, over)

    def _choice(self, condition: PlanNode, a: Form, b: Form) -> Form:
        nodes = self._nodes
        one = nodes.const(1)
        over = nodes.choose(condition, a.over or one, b.over or one) if a.over or b.over else None
        return self._merged(a, b, lambda x, y: nodes.choose(condition, x, y), over)

    def _compare(self, op: Op, a: Form, b: Form) -> PlanNode:
        if a.over is not b.over:
            a, b = self._above(a, b.over), self._above(b, a.over)
        if (a.parts, a.constant) == (b.parts, b.constant):
            return self._nodes.truth(op is not Op.LT)
        if a.parts.keys() & b.parts.keys():  # What both sides share cancels, with its long factors.
            a, b = self._sum(Form(a.parts, a.constant), _times(Form(b.parts, b.constant), -1)), Form({})
        if not b.parts:
            a, b = Form(a.parts), Form({}, b.constant - a.constant)
        elif not a.parts:
            a, b = Form({}, a.constant - b.constant), Form(b.parts)
        step = step_of_forms(a, b)
        return self._nodes.compare(op, self.in_steps(a, step), self.in_steps(b, step))


def form_of(node: PlanNode, step: Fraction = Fraction(1), over: PlanNode | None = None) -> Form:
    return Form({}, step * node.least, over) if node.op is Op.CONST else Form({node: step}, over=over)


def step_of_forms(*forms: Form) -> Fraction:
    return common_step(*[size for form in forms for size in (form.constant, *form.parts.values())]) or Fraction(1)


def _times(form: Form, factor: Fraction | int) -> Form:
    parts = {node: own * factor for node, own in form.parts.items()} if factor else {}
    return Form(parts, form.constant * factor, form.over)
