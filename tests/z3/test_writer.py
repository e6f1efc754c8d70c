"""The one SMT writer: what it has a rule for means what the evaluator says, and all else is refused."""

from dataclasses import replace
from fractions import Fraction

import pytest

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.evaluator import Evaluator
from proofmint.claims.core.operators import OPERATORS, UnknownOperator
from proofmint.claims.core.operators.record import Special
from proofmint.claims.core.terms import ListSort, Mode, Op, make, number, to_whole, variable
from proofmint.claims.lower import facts
from proofmint.claims.lower.flatten import Flattener
from proofmint.claims.lower.grids import Grids
from proofmint.claims.lower.plan import PlanLemma, Range
from proofmint.claims.lower.unfolding import power_formula
from proofmint.claims.lower.unrolling import Basics
from proofmint.proposer.planning import draft_plan
from proofmint.z3_checks.encoding import Encoding
from proofmint.z3_checks.ground import ground_script
from proofmint.z3_checks.plan import prove_plan
from proofmint.z3_checks.writer import write_denial, write_function, write_name

X = variable("x")


def answer(checkers, script):
    return checkers.z3.solve(f"{script}\n(check-sat)", Deadline.after(60))


@pytest.mark.parametrize("op", [op for op, one in OPERATORS.items() if one.unfolding is not Special.PRIMITIVE])
def test_an_operator_that_should_have_been_unfolded_is_refused(op):
    with pytest.raises(UnknownOperator, match=op.name):
        Encoding([make(op, X) <= 1], Grids([]))
    with pytest.raises(UnknownOperator, match=op.name):
        write_function("f", [X], make(op, X))
    with pytest.raises(UnknownOperator, match=op.name):
        write_denial(make(op, number(2)) <= 1)


def test_a_primitive_with_no_rule_is_an_unknown_for_all_cases_and_an_error_for_one(monkeypatch):
    monkeypatch.setitem(OPERATORS, Op.ABS, replace(OPERATORS[Op.ABS], unfolding=Special.PRIMITIVE))
    assert make(Op.ABS, X) in Encoding([make(Op.ABS, X) <= 1], Grids([])).unknowns
    with pytest.raises(UnknownOperator, match="ABS"):
        ground_script(make(Op.ABS, number(2)) <= 1, Deadline.after(60))


def test_a_list_or_a_stray_variable_is_refused():
    items = variable("items", ListSort(X.sort))
    with pytest.raises(UnknownOperator):
        Encoding([items.eq(items)], Grids([]))
    with pytest.raises(UnknownOperator):
        write_denial(X.eq(X))


def test_a_plan_for_an_operator_with_no_rule_is_neither_drafted_nor_proved(z3_checkers):
    ranges, size = {X: Range(Fraction(1), 0, 9)}, make(Op.ABS, X)
    with pytest.raises(UnknownOperator):
        draft_plan([size], ranges)
    plan = draft_plan([X], ranges)
    lemma = PlanLemma(size, plan.results[X].meaning, plan.lemmas)
    plan = replace(plan, lemmas=[*plan.lemmas, lemma], results={size: plan.results[X]})
    with pytest.raises(UnknownOperator):
        prove_plan(z3_checkers.z3, plan, Deadline.after(60))


@pytest.mark.parametrize("mode", Mode)
def test_the_formula_of_a_rounding_meets_the_fact_that_lean_proves(mode):
    deadline = Deadline.after(60)
    fact = Basics(deadline).flat(Flattener(deadline).flat(facts.rounding(mode, X).statement))
    for quarters in range(-20, 21):
        assert Evaluator({X: Fraction(quarters, 4)}).evaluate(fact) is True


@pytest.mark.parametrize("mode", Mode)
def test_z3_rounds_as_the_evaluator_does(z3_checkers, mode):
    for quarters in (-10, -9, -6, -4, -2, 0, 2, 3, 6, 10):
        rounded = to_whole(number(Fraction(quarters, 4)), mode)
        value = Evaluator({}).evaluate(rounded)
        assert answer(z3_checkers, write_denial(rounded.eq(value))) == "unsat"
    assert answer(z3_checkers, write_denial(rounded.eq(value + 1))) == "sat"


def test_a_power_is_written_as_products():
    for exponent in range(-9, 20):
        assert Evaluator({}).evaluate(power_formula(number(-3), exponent)) == Fraction(-3) ** exponent


def test_a_name_cannot_carry_commands():
    assert write_name(variable("é) (assert false"), 7) == "____assert_false.7"
