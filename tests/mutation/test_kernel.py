"""Each rule of the kernel, and the mint, against forged theorems and against true theorems of something else."""

import copy
import pickle
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import pytest

from proofmint.claims.check.loader import load
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import LeanStatement, Question
from proofmint.claims.core.rule import Case, Level
from proofmint.claims.lower.drafts import Argument, Evidence, Task
from proofmint.pipeline.engine import run as runs
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.judging import judge_claim, judge_value
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.kernel import rules
from proofmint.pipeline.kernel.mint import ExactValue, mint
from proofmint.pipeline.kernel.rules import Verdict, conjunction, for_all_cases, foreign, on_case, settles
from proofmint.pipeline.kernel.seal import SEAL, WrongEvidence
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.kernel.theorems import (
    Theorem,
    check_cases,
    check_draft,
    check_lake_proof,
    check_smtlib,
)
from proofmint.pipeline.support.files import DiskFiles
from proofmint.prover.lean import Accepted
from proofmint.z3_checks.cases import CaseChecker

Z3, LEAN = Level.Z3, Level.LEAN
RULE = """
    inputs: {x: {type: integer, min: 0}}
    define: {y: x + 1, z: x + 2}
    given: {x: 3}
    mint: [y, z]
    claims:
      grows: {always: x > 1 implies y > 2}
      positive: {always: y > 0}
      now: y == 4
      some: {possible: y == 4}
      spare: {holds: x == 0, advisory: true}
"""


class World:
    """A file, and true theorems about it from the real Z3."""

    def __init__(self, file, checkers):
        self.file, self.checkers, self.claims = file, checkers, {claim.name: claim for claim in file.claims}

    def question(self, name, wanted):
        return Question(name, self.file.rule, (), self.claims[name].condition.term, wanted)

    def case(self, x):
        return Case({self.file.rule.inputs[0]: Fraction(x)})

    def prove(self, obligation):
        return check_draft(self.checkers.z3, Task(Z3, obligation), Argument(seconds=30), Deadline.after(60))

    def verdict(self, name):
        return judge_claim(self.file, self.claims[name], Attempt(self.checkers, name, Z3)).verdict

    def values(self):
        exact = [ExactValue(self.file, named) for named in self.file.mint]
        return exact, [judge_value(Attempt(self.checkers, "value", Z3), one).verdict for one in exact]


@pytest.fixture
def world(write, z3_checkers):
    rules._checkers_of.cache_clear()  # An earlier result would hide a mutant.
    return World(load(write(RULE), DiskFiles()), z3_checkers)


def forgeries(real):
    """Yield objects with all the fields of a sealed one, which the kernel did not make."""
    yield SimpleNamespace(**vars(real))
    yield copy.copy(real)
    for kind in (type(real), type("Subclass", (type(real),), {})):
        vars(blank := object.__new__(kind)).update(vars(real))
        yield blank


def by_lean(statement):
    """Return a theorem as Lean's adapter would make it. Only a test may borrow the seal."""
    return Theorem(LEAN, "4", statement, seal=SEAL)


def rejects(rule, *args):
    with pytest.raises(WrongEvidence):
        rule(*args)


def test_a_theorem_or_verdict_cannot_be_made_or_changed_outside(world):
    theorem, verdict = world.prove(world.question("positive", False).obligation()), world.verdict("now")
    for make in (
        lambda: Theorem(LEAN, "4", theorem.statement),
        lambda: Theorem(LEAN, "4", theorem.statement, seal=object()),
        lambda: replace(theorem, checker=LEAN),
        lambda: Verdict(None, frozenset([("lean",)])),
        lambda: replace(verdict, teams=frozenset([("lean",)])),
    ):
        with pytest.raises(TypeError, match="only the kernel"):
            make()


def test_an_adapter_makes_no_theorem_of_what_its_checker_refuses(world):
    assert isinstance(world.prove(world.question("now", False).obligation()), Feedback)
    shortcut, question, cases = CaseChecker(), world.question("now", True), [world.case(x) for x in (3, 4)]
    with shortcut.z3:
        theorem, refused = check_cases(shortcut, question, cases)
    assert refused is None and on_case(question, cases[0], [theorem], Z3).checked_by == ("exact", "z3")
    rejects(on_case, question, world.case(3), [theorem], Z3)


def test_for_all_cases_takes_only_its_own_theorem_at_its_level(world):
    question, witness = world.question("grows", False), world.case(2)
    theorem, other = world.prove(question.obligation()), world.prove(world.question("positive", False).obligation())
    assert for_all_cases(question, [theorem], Z3, witness).checked_by == ("z3",)
    assert for_all_cases(question, [by_lean(theorem.statement)], Z3, witness).checked_by == ("lean",)
    assert for_all_cases(question, [theorem, by_lean(theorem.statement)], LEAN, witness).checked_by == ("z3", "lean")
    on_one_case = world.prove(replace(question, wanted=True).about(witness))
    for wrong in ([], [other], [theorem, other], [on_one_case], [Evidence("unsat")], *zip(forgeries(theorem))):
        rejects(for_all_cases, question, wrong, Z3, witness)
    rejects(for_all_cases, question, [theorem], LEAN, witness)
    rejects(for_all_cases, question, [theorem, by_lean(other.statement)], LEAN, witness)


def test_for_all_cases_needs_a_witness_that_is_legal_and_applies_and_is_no_counterexample(world):
    question = world.question("grows", False)
    theorem = world.prove(question.obligation())
    for x in (1, -5, "5/2"):
        rejects(for_all_cases, question, [theorem], Z3, world.case(x))
    false = world.question("now", False)
    rejects(for_all_cases, false, [by_lean(false.obligation())], Z3, world.case(0))
    never = replace(world.question("positive", True), condition=~world.claims["positive"].condition.term)
    rejects(for_all_cases, never, [world.prove(never.obligation())], Z3, world.case(0))


def test_an_empty_share_of_a_rule_needs_a_witness_of_that_rule(world):
    rule, now, spare = world.file.rule, world.claims["now"].condition, world.claims["spare"].condition
    question = replace(world.question("positive", False), rule=rule.assuming(now, spare))
    theorem = world.prove(question.obligation())
    assert for_all_cases(question, [theorem], Z3, world.case(7), rule).status == "verified"
    rejects(for_all_cases, question, [theorem], Z3, world.case(7))
    rejects(for_all_cases, question, [theorem], Z3, world.case(-1), rule)
    rejects(for_all_cases, question, [theorem], Z3, world.case(0), rule.assuming(spare))


def test_on_case_takes_only_a_theorem_of_that_question_and_case(world):
    question, case, another = world.question("positive", True), world.case(3), world.case(4)
    theorem = world.prove(question.about(case))
    assert on_case(question, case, [theorem], Z3).checked_by == ("exact", "z3")
    others = world.prove(question.about(another)), world.prove(world.question("now", True).about(case))
    for wrong in ([], *zip(others), *zip(forgeries(theorem))):
        rejects(on_case, question, case, wrong, Z3)
    rejects(on_case, question, case, [theorem], LEAN)
    false = world.question("now", True)
    rejects(on_case, false, another, [by_lean(false.about(another))], Z3)


def test_a_conjunction_is_never_of_nothing_and_no_stronger_than_a_part(world):
    by_z3, on_one, question = world.verdict("grows"), world.verdict("now"), world.question("positive", False)
    lean_alone = for_all_cases(question, [by_lean(question.obligation())], LEAN, world.case(0))
    assert conjunction([by_z3, on_one], Z3).checked_by == ("z3",)
    assert conjunction([on_one], Z3).checked_by == ("exact", "z3")
    both = [world.prove(question.obligation()), by_lean(question.obligation())]
    assert conjunction([for_all_cases(question, both, LEAN, world.case(0)), lean_alone], LEAN).checked_by == ("lean",)
    shared = conjunction([on_one, lean_alone], Z3)
    assert conjunction([shared, by_z3], Z3).checked_by == shared.checked_by == ("z3", "lean")
    rejects(conjunction, [shared], LEAN)
    rejects(conjunction, [lean_alone, by_z3], LEAN)
    for wrong in ([], [by_z3, None], [Status.VERIFIED], [by_lean(None)], *zip(forgeries(by_z3))):
        rejects(conjunction, wrong, Z3)


def test_a_foreign_statement_takes_only_a_theorem_of_its_own_text(write, z3_checkers):
    write("(assert true)(check-sat)", "p.smt2"), write("(assert (= 1 1))(check-sat)", "q.smt2")
    text = "claims: {p: {smtlib: p.smt2, expect: sat}, q: {smtlib: q.smt2, expect: sat}, l: {lean: 1 = 1}}"
    file = load(write(text), DiskFiles())
    problem, other, lean = file.claims
    theorem = check_smtlib(z3_checkers.z3, problem.script, Deadline.after(60))
    verdict = foreign(problem, theorem, Z3)
    assert verdict.checked_by == ("z3",)
    assert [settles(verdict, file.rule, claim, Z3) for claim in file.claims] == [True, False, False]
    assert foreign(lean, by_lean(LeanStatement("l", lean.statement)), LEAN).checked_by == ("lean",)
    for wrong in (other, replace(problem, expect="unsat"), lean):
        rejects(foreign, wrong, theorem, Z3)
    for forged in forgeries(theorem):
        rejects(foreign, problem, forged, Z3)
    rejects(foreign, problem, theorem, LEAN)
    for statement in (LeanStatement("l", "True"), LeanStatement("l", lean.statement, is_negated=True)):
        rejects(foreign, lean, by_lean(statement), Z3)


def test_a_lake_theorem_is_not_verified_by_its_negation_or_by_another():
    refusal, deadline = Feedback(kind="failed", message="no"), Deadline.after(60)
    verifier = SimpleNamespace(
        theorem="t", version="4", check_own_proof=lambda _: refusal, check=lambda *_, negated: Accepted(())
    )
    assert check_lake_proof(verifier, None, deadline) is refusal
    assert foreign("t", check_lake_proof(verifier, "rfl", deadline), LEAN).checked_by == ("lean",)
    rejects(foreign, "u", check_lake_proof(verifier, "rfl", deadline), LEAN)
    rejects(foreign, "t", check_lake_proof(verifier, "rfl", deadline, negated=True), LEAN)
    verifier.check_own_proof = lambda _: Accepted(())
    assert not check_lake_proof(verifier, None, deadline, negated=True).statement.is_negated


def test_a_verdict_settles_only_its_own_claim(world):
    rule, names = world.file.rule, ["grows", "positive", "now", "some"]
    for name in names:
        verdict, claim = world.verdict(name), world.claims[name]
        assert [other for other in names[:3] if settles(verdict, rule, world.claims[other], Z3)] == [name][
            : name != "some"
        ]
        assert settles(verdict, rule, claim, Z3) and not settles(verdict, rule, claim, LEAN)
        assert not settles(verdict, rule, replace(claim, require=LEAN), Z3)
        assert not settles(verdict, rule.assuming(claim.condition), claim, Z3)
        rejects(settles, copy.copy(verdict), rule, claim, Z3)
    denial, case = world.question("spare", False), world.file.given
    assert not settles(on_case(denial, case, [world.prove(denial.about(case))], Z3), rule, world.claims["spare"], Z3)
    assert not settles(world.verdict("now"), rule, replace(world.claims["now"], case=world.case(3)), Z3)


def test_the_mint_needs_a_verdict_on_each_value_and_on_each_claim_that_counts(world):
    file, (exact, of_values) = world.file, world.values()
    parts = [*map(world.verdict, ["grows", "positive", "now", "some"]), *of_values]
    run = conjunction(parts, Z3)
    assert {name: one.value for name, one in mint(file, exact, run, Z3).items()} == {"y": "4", "z": "5"}
    for at in range(len(parts)):
        rejects(mint, file, exact, conjunction(parts[:at] + parts[at + 1 :], Z3), Z3)
    for wrong in (Status.VERIFIED, of_values[0], *forgeries(run)):
        rejects(mint, file, exact, wrong, Z3)
    rejects(mint, file, exact, run, LEAN)
    rejects(mint, file, exact[:1], run, Z3)
    rejects(mint, file, world.values()[0], run, Z3)
    rejects(mint, replace(file, digest="another"), exact, run, Z3)


@pytest.mark.parametrize("claims", [(), ("now",)])
@pytest.mark.parametrize(
    ("change", "lean_for", "mints"),
    [
        ({"require": LEAN}, "all", True),
        ({"require": LEAN}, "claims", False),
        ({"sources": "z3"}, "none", True),
        ({"sources": "z3"}, "values", False),
        ({"sources": "lean"}, "all", True),
        ({"wordings": (SimpleNamespace(approval=None, advisory=False),)}, "all", False),
    ],
)
def test_the_mint_is_no_stronger_than_the_file(world, claims, change, lean_for, mints):
    if checker := change.get("sources"):
        change = {"sources": (SimpleNamespace(checked_by=(checker,), assumptions=(), handle="h"),)}
    file = replace(world.file, claims=tuple(world.claims[name] for name in claims), **change)
    exact = [ExactValue(file, named) for named in file.mint]

    def verdict(question, kind):
        prove = by_lean if lean_for in ("all", kind) else world.prove
        return on_case(question, file.given, [prove(question.about(file.given))], Z3)

    parts = [verdict(world.question(name, True), "claims") for name in claims]
    run = conjunction(parts + [verdict(one.statement.question, "values") for one in exact], Z3)
    if mints:
        assert mint(file, exact, run, Z3).keys() == {"y", "z"}
    else:
        rejects(mint, file, exact, run, Z3)


@pytest.mark.parametrize("is_given", [True, False])
def test_lean_vouches_for_no_claim_on_a_value_that_it_has_not_checked(world, is_given):
    source = SimpleNamespace(checked_by=("z3",), assumptions=("earlier",), handle="h")
    claim = replace(world.claims["now"], case=world.file.given if is_given else world.case(3))
    file, question = replace(world.file, claims=(claim,), sources=(source,)), world.question("now", True)
    exact = [ExactValue(file, named) for named in file.mint]
    parts = [on_case(question, claim.case, [by_lean(question.about(claim.case))], Z3)]
    parts += [judge_value(Attempt(world.checkers, "value", Z3), one).verdict for one in exact]
    if is_given:
        rejects(mint, file, exact, conjunction(parts, Z3), Z3)
    else:
        value = mint(file, exact, conjunction(parts, Z3), Z3)["y"]
        assert (value.assumptions, value.sources, value.unit) == (("earlier",), ("h",), None)


def test_an_outcome_is_verified_only_as_its_verdict_says(world):
    verdict = world.verdict("now")
    rejects(Outcome, Status.VERIFIED, ("z3",))
    rejects(Outcome, "verified", ("z3",))
    rejects(Outcome.of, copy.copy(verdict))
    rejects(Outcome.of, pickle.loads(pickle.dumps(Verdict(None, verdict.teams, seal=SEAL))))
    rejects(lambda: replace(Outcome.of(verdict), checked_by=("exact", "z3", "lean")))
    rejects(lambda: replace(Outcome(Status.INVALID), status=Status.VERIFIED))


def test_a_run_takes_no_verdict_of_another_claim_or_below_the_level(world, monkeypatch):
    run, true = runs.Run(world.file, world.checkers), Outcome.of(world.verdict("now"))
    assert run.report().status == "invalid"
    assert run.judge("c", LEAN, lambda _: true)[1].status == "error"
    monkeypatch.setattr(runs, "judge_claim", lambda *_: true)
    run.judge_claims([world.claims["now"], replace(world.claims["spare"], advisory=False)])
    assert [claim.status for claim in run.claims] == ["verified", "error"] and run.report().status == "error"


def test_the_rules_are_those_that_the_module_lists():
    makers = {name for name, one in vars(rules).items() if getattr(one, "__annotations__", {}).get("return") is Verdict}
    assert all(f"`{name}`" in rules.__doc__ for name in makers - {"verdict_from"}) and len(makers) == 5
