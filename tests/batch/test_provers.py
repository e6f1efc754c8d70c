"""No row is verified on a wrong plan, a wrong column, or a prover's silence."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.digits import to_digits
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.terms import ONE, Mode, Op, make, to_whole, variable
from proofmint.claims.lower import running
from proofmint.claims.lower.plan import Range
from proofmint.pipeline.engine.attempt import Attempt, SearchResult
from proofmint.pipeline.kernel import rows as row_rules
from proofmint.pipeline.kernel.status import Status
from proofmint.proposer import planning
from proofmint.proposer.planning.compiler import PlanCompiler
from proofmint.proposer.planning.nodes import NodeBuilder
from proofmint.prover.columns import ColumnKernel, Span
from proofmint.prover.row_conditions import RowCondition
from proofmint.z3_checks.plan import WrongPlan, prove_plan

X, Y = variable("x"), variable("y")
RANGES = {X: Range(Fraction(1, 100), -(10**6), 10**6), Y: Range(Fraction(1), -50, 50)}


def prove(z3_checkers, term, change=lambda plan: plan):
    deadline = Deadline.after(60)
    prove_plan(z3_checkers.z3, change(planning.draft_plan([term], RANGES)), deadline)


@pytest.mark.parametrize(
    ("step", "wrong"),
    [
        ("add", lambda self, a, b: self.node(Op.SUB, (a, b), a.least - b.most, a.most - b.least)),
        ("add", lambda self, a, b: self.node(Op.ADD, (a, b), a.least + b.least, a.most + b.most - 1)),
        ("mul", lambda self, a, b: self.node(Op.MUL, (a, b), a.least * b.least, a.most * b.most)),
        ("div", lambda self, a, b: self.node(Op.DIV, (a, b), 0, a.most)),
        ("extreme", lambda self, op, a, b: a),
        ("compare", lambda self, op, a, b: self.flag(Op.LE, a, b)),
    ],
)
def test_z3_refuses_a_plan_with_a_wrong_step_or_too_small_a_range(z3_checkers, monkeypatch, step, wrong):
    term = make(Op.MAX, to_whole(X / 7, Mode.HALF_UP) * Y, X) < X / Y
    prove(z3_checkers, term)
    monkeypatch.setattr(NodeBuilder, step, wrong)
    with pytest.raises(WrongPlan):
        prove(z3_checkers, term)


def test_z3_refuses_a_result_at_another_scale(z3_checkers):
    def rescaled(plan):
        return replace(plan, results={term: replace(one, step=one.step * 10) for term, one in plan.results.items()})

    with pytest.raises(WrongPlan):
        prove(z3_checkers, X + Y, rescaled)


def test_a_plan_leaves_out_only_a_rounding_that_changes_nothing(z3_checkers, monkeypatch):
    prove(z3_checkers, to_digits(X * Y / 4, 10, 10, Mode.UP))
    changing = [to_digits(X * Y, 7, 10, Mode.UP), to_digits(X / 3, 28, 10, Mode.UP), to_digits(X, 53, 2, Mode.UP)]
    changing.append(to_digits(X / Y, 28, 10, Mode.UP))

    def left_out(self, term):
        return self.lemma(term, [premise := self.known(term.args[0])], lambda: premise.meaning)

    monkeypatch.setattr(PlanCompiler, "_unrounded", left_out)
    for term in changing:
        with pytest.raises(WrongPlan):
            prove(z3_checkers, term)


def test_a_wrong_plan_ends_the_run_in_an_error(run, pay, pay_rows, monkeypatch, tmp_path):
    monkeypatch.setattr(NodeBuilder, "choose", lambda self, condition, a, b: a)
    report = run(pay, pay_rows(20), out=tmp_path / "out.csv")
    assert (report.status, report.rows.verified) == (Status.ERROR, 0)
    assert not [path for path in tmp_path.iterdir() if "out.csv" in path.name]


def test_rows_that_no_prover_confirms_are_unknown(results, pay, pay_rows, monkeypatch):
    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr(row_rules, "prove_plan", too_slow)
    assert run_paths(results(pay, pay_rows(10))[0]) == [("single", 10)]
    monkeypatch.setattr(Attempt, "confirm", lambda *_: SearchResult(why_open="Z3 did not finish"))
    report, rows = results(pay, pay_rows(10))
    assert (report.status, report.rows.unknown, report.rows.checked_by) == (Status.UNKNOWN, 10, ())
    assert {(row["row_status"], row["verified_net"]) for row in rows} == {("unknown", "")}


def run_paths(report):
    return [(path.name, path.rows) for path in report.rows.paths]


def test_the_kernel_catches_a_fault_in_running_the_plan(run, pay, pay_rows, lean_checkers, monkeypatch):
    rows = pay_rows(300)
    rows[200][-1] = "1.00"
    report = run(pay, rows, checkers=lean_checkers)
    assert (report.rows.refuted, report.rows.checked_by, run_paths(report)) == (1, ("z3", "lean"), [("fast", 300)])
    monkeypatch.setitem(running._STEPS, Op.EQ, lambda a, b: np.equal(a, b) | (np.minimum(a, b) == 100))
    report = run(pay, rows, checkers=lean_checkers)
    assert (report.status, report.rows.verified) == (Status.ERROR, 0)
    assert "kernel refuses" in report.claims[-1].reason


@pytest.fixture(scope="module")
def kernel():
    kernel = ColumnKernel(1)
    yield kernel
    kernel.close()


def test_the_kernel_checks_each_lane_with_the_three_axioms(kernel):
    ratio = X * X / (X + Fraction(1, 4))
    condition = Definedness().holds(make(Op.ROUND, ratio, ONE, data=Mode.HALF_EVEN).eq(Y))
    stated = RowCondition.in_lanes(
        condition, [X, Y], {}, condition.args[0] & (to_whole(ratio / 1, Mode.HALF_EVEN) * 1).eq(Y)
    )
    xs = list(range(-18, 19))
    ys = [round(Fraction(x, 2) ** 2 / (Fraction(x, 2) + Fraction(1, 4))) for x in xs]
    spans = [Span(6, -32, 2), Span(6, -32, 1)]
    top = kernel.least_top(stated, spans, 60)

    def check(ys, top):
        return kernel.check(stated, spans, [np.array(xs), np.array(ys)], top, 60)

    assert set(check(ys, top).axioms) <= {"propext", "Classical.choice", "Quot.sound"}
    assert check(ys, top - 1) is None
    assert check(ys, None).axioms == check(ys, top).axioms
    for row, method in itertools.product((0, 17, len(xs) - 1), (top, None)):
        assert check([y + (at == row) for at, y in enumerate(ys)], method) is None


def test_the_kernel_refuses_a_formula_that_is_not_the_rule(kernel):
    easier, spans = RowCondition.in_lanes(X < Y, [X, Y], {}, X <= Y), [Span(0, 1, 1)] * 2
    with pytest.raises(LimitReached, match="not the rule"):
        kernel.check(easier, spans, [np.array([1])] * 2, 20, 60)
