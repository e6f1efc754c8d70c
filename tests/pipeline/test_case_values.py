"""A prover that gets a case as plain values says what the exact evaluator says, both ways."""

import json
import random
from dataclasses import replace
from fractions import Fraction

import pytest

import proofmint
from proofmint.claims.check.loader import load
from proofmint.claims.core import limits
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Question, value_question
from proofmint.claims.core.operators import OPERATORS
from proofmint.claims.core.rule import Case, Level
from proofmint.claims.core.terms import Op
from proofmint.claims.lower.loops import computed_case
from proofmint.claims.lower.loops.computed_case import ComputedCase
from proofmint.pipeline.engine import case_values
from proofmint.pipeline.engine.case_values import confirm_by_values
from proofmint.pipeline.kernel.rows import from_plans
from proofmint.pipeline.kernel.seal import WrongEvidence
from proofmint.pipeline.kernel.theorems import CaseStatement, Theorem, check_cases_in_lean
from proofmint.pipeline.support.files import DiskFiles

MODES = ("half_up", "half_down", "half_even", "up", "down", "floor", "ceiling")
ROUNDINGS = " + ".join(f"{3**at} * round(l.price * rate, 0.5, {mode})" for at, mode in enumerate(MODES))
RULE = f"""\
inputs:
  rate: number
  lines:
    list: {{fields: {{kind: [a, b], who: text, price: number, on: date, paid: bool, parts: {{list: integer}}}}}}
define:
  rounded: '[{ROUNDINGS} for l in lines]'
  kept: '[l for l in lines if l.kind == "a" and not l.paid or l.who == "x"]'
  due: sum(mod(l.price, 3) / rate + day(add_months(l.on, sum(l.parts))) for l in kept)
  scale: {{brackets: due, table: {{0: 1%, 20: 2%, 900: 3%}}}}
  balance: {{fold: l in lines, start: 1, next: 'min(max(round(balance / 3, 0.01, up) - l.price, -2), 50)'}}
  running: {{fold: l in kept, start: 0, next: running + abs(l.price), keep: all}}
  ordered: sorted([l.price for l in lines])[1] + len(distinct([l.who for l in lines]))
"""
NAMES = ("rounded", "due", "scale", "balance", "running", "ordered")


def lines(count):
    chance = random.Random(count)
    return [
        {
            "kind": chance.choice("ab"),
            "who": chance.choice(["a", "x", '" ⟩ sorry']),
            "price": str(Fraction(chance.randint(-40, 40), chance.choice([1, 3, 4]))),
            "on": f"2024-01-{chance.randint(1, 31):02}",
            "paid": chance.random() < 0.3,
            "parts": [chance.randint(-2, 2) for _ in range(chance.randint(0, 2))],
        }
        for _ in range(count)
    ]


def file_of(write, count, more="mint: due", rule=RULE):
    given = json.dumps({"rate": "3/2", "lines": lines(count)})
    return load(write(f"{rule}given: {given}\n{more}"), DiskFiles())


def off(value):
    """Return a value that differs in its last number."""
    return (*value[:-1], off(value[-1])) if isinstance(value, tuple) else value + Fraction(1, 100)


def answer(checkers, level, question, case):
    return confirm_by_values(checkers, level, question, case, Deadline.after(300))


@pytest.mark.parametrize(("level", "count"), [(Level.Z3, 500), (Level.LEAN, 20)])
def test_each_right_value_is_confirmed_and_each_wrong_one_refused(write, lean_checkers, monkeypatch, level, count):
    monkeypatch.setattr(limits, "WRITTEN_OUT_VALUES", 100)  # The lists that are values go as facts too.
    file = file_of(write, count)
    for name in NAMES:
        named = file.rule.definitions[name]
        right = file.given.evaluator.evaluate(named.term)
        asked = value_question(file.rule, named, right, file.given)
        theorem = answer(lean_checkers, level, *asked)
        assert isinstance(theorem, Theorem), name
        assert (theorem.checker, theorem.statement) == (level, CaseStatement(*asked))
        refusal = answer(lean_checkers, level, *value_question(file.rule, named, off(right), file.given))
        assert refusal.kind in ("failed", "rejected"), name


@pytest.mark.parametrize(("level", "count"), [(Level.Z3, 250), (Level.LEAN, 20)])
def test_a_case_that_fails_or_is_not_legal_is_refused(write, lean_checkers, level, count):
    file = file_of(write, count, "claims: {any: sum(l.price / rate for l in lines) < 10 ** 9}")
    question, (rate, listed) = Question("any", file.rule, (), file.claims[0].condition.term, True), file.rule.inputs
    *first, last = file.given.facts[listed]
    assert isinstance(answer(lean_checkers, level, question, file.given), Theorem)
    for wrong in (
        {rate: Fraction(0)},
        {listed: (*first, last | {"kind": "c"})},
        {listed: (*first, last | {"parts": (Fraction(1, 2),)})},
    ):
        assert answer(lean_checkers, level, question, Case(file.given.facts | wrong)).kind in ("failed", "rejected")


def test_plans_bound_the_real_numbers_of_a_long_list_and_never_deny_them(write, z3_checkers):
    text = "inputs: {xs: {list: integer}}\ndefine: {y: 'sum(round(sqrt(x) + 1, 0.01, half_up) for x in xs)'}\nmint: y\n"
    file = load(write(f"{text}given: {{xs: {[2, 3] * 501}}}"), DiskFiles())
    right, wrong = (value_question(file.rule, file.mint[0], Fraction(y), file.given) for y in ("2575.14", "2575.15"))
    assert isinstance(answer(z3_checkers, Level.Z3, *right), Theorem)
    assert answer(z3_checkers, Level.Z3, *wrong) is None
    assert isinstance(answer(z3_checkers, Level.Z3, replace(wrong[0], wanted=False), file.given), Theorem)
    assert answer(z3_checkers, Level.Z3, replace(right[0], wanted=False), file.given) is None


def test_one_wrong_case_among_several_gives_no_theorem_by_lean(write, lean_checkers):
    file = file_of(write, 0, "claims: {small: rate < 2}")
    question, rate = Question("small", file.rule, (), file.claims[0].condition.term, True), file.rule.inputs[0]

    def checked(*rates):
        cases = [Case(file.given.facts | {rate: Fraction(one)}) for one in rates]
        return check_cases_in_lean(lean_checkers.lean_cases, question, cases, Deadline.after(300))

    assert len(checked(-(10**5000), 0, "3/2")) == 3
    assert all(isinstance(checked(*rates), Feedback) for rates in ([2], [2, 1], [1, 2]))


def test_lean_takes_no_case_of_a_statement_that_leaves_a_failure_out(write, lean_checkers, monkeypatch):
    monkeypatch.setitem(OPERATORS, Op.DIV, replace(OPERATORS[Op.DIV], preconditions=lambda _: []))
    file = file_of(write, 0, "claims: {any: 7 / rate < 99}")
    question = Question("any", file.rule, (), file.claims[0].condition.term, True)
    with pytest.raises(CheckerUnavailable, match="rules out every failure"):
        check_cases_in_lean(lean_checkers.lean_cases, question, [file.given], Deadline.after(300))


@pytest.mark.parametrize("spoil", [off, lambda states: states[:-1], lambda states: (off(states[0]), *states[1:])])
def test_a_wrong_guess_at_the_values_of_a_fold_confirms_nothing(write, z3_checkers, monkeypatch, spoil):
    class Spoiling(computed_case.Evaluator):
        def evaluate(self, term):
            return spoil(super().evaluate(term)) if term.op is Op.SCAN else super().evaluate(term)

    file = file_of(write, 250, "claims: {any: balance < 99}")
    question = Question("any", file.rule, (), file.claims[0].condition.term, True)
    assert isinstance(answer(z3_checkers, Level.Z3, question, file.given), Theorem)
    monkeypatch.setattr(computed_case, "Evaluator", Spoiling)
    assert answer(z3_checkers, Level.Z3, question, file.given).kind == "failed"


def test_the_kernel_wants_a_theorem_of_each_plan_and_a_yes(write, z3_checkers):
    file, prover = file_of(write, 20, "claims: {any: due < 10 ** 9}"), z3_checkers.plan_prover
    for wanted in (True, False):
        question = Question("any", file.rule, (), file.claims[0].condition.term, wanted)
        computed = ComputedCase(question, file.given, prover.choose, Deadline.after(300))
        theorems = [prover.theorems[plan] for plan in computed.plans]
        for given in ([], theorems[1:], theorems[::-1]) if wanted else (theorems,):
            with pytest.raises(WrongEvidence):
                from_plans(z3_checkers.z3, computed, given)


def test_a_file_with_a_long_list_is_minted_refuted_and_replayed(write, tmp_path, monkeypatch):
    monkeypatch.delattr(Question, "about")  # No item is written out as a term.
    rule = "inputs: {xs: {list: USD}}\ndefine: {taxes: '[round(x * 19%, 0.01 USD, half_up) for x in xs]'}\n"
    given = f"given: {{xs: [{', '.join(f'{at}.50' for at in range(2_000))}]}}\n"
    report = proofmint.verify(write(f"{rule}{given}mint: taxes"), cert=(cert := tmp_path / "cert.json"))
    taxes = report.values["taxes"]
    assert (taxes.value[-1], taxes.checked_by, "z3" in report.versions) == ("379.91", ("exact", "z3"), True)
    assert proofmint.replay(cert).reproduced
    (claim,) = proofmint.verify(write(f"{rule}{given}claims: {{low: max(taxes) < 379.91 USD}}")).claims
    assert (claim.status, claim.checked_by) == ("refuted", ("exact", "z3"))


def test_what_no_plan_computes_is_written_out_for_z3(check, monkeypatch):
    monkeypatch.setitem(case_values._FOR_ONE, Level.Z3, 1)
    monkeypatch.setattr("proofmint.pipeline.engine.plans.proving.PlanProver.choose", lambda *_: None)
    report = check("inputs: {xs: {list: integer}}\ndefine: {y: sum(2 * x for x in xs)}\ngiven: {xs: [1, 2]}\nmint: y")
    assert (report.values["y"].value, report.values["y"].checked_by) == ("6", ("exact", "z3"))


def test_the_steps_that_a_case_may_take_grow_with_its_lists(check, monkeypatch):
    monkeypatch.setattr(limits, "EVALUATION_STEPS", 2_000)
    text = f"inputs: {{xs: {{list: integer}}}}\ngiven: {{xs: {list(range(1_200))}}}\nmint: y\ndefine:\n  y: "
    assert check(f"{text}sum(2 * x + 1 for x in xs)").values["y"].value == "1440000"
    assert "steps" in check(f"{text}sum(sum(x * z for z in xs) for x in xs)").errors[0].message
