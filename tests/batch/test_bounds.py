"""Plans on fixed-point bounds give the exact evaluator's results, on ties too, and Z3 refuses a wrong bound."""

import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest

import proofmint
from proofmint.claims.check.loader import load
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import Unsettled
from proofmint.claims.core.evaluator import Evaluator
from proofmint.claims.core.numerals import write_number
from proofmint.claims.core.rule import Case
from proofmint.claims.core.terms import ONE, Mode, Op, floor, make, number, variable
from proofmint.claims.lower.double_words import double_word
from proofmint.claims.lower.expansions import expansion
from proofmint.claims.lower.plan import PlanNode, PlanStep, Range, Way
from proofmint.claims.lower.running import PlanRunner, step_of
from proofmint.pipeline.support.files import DiskFiles
from proofmint.proposer.planning import draft_plan
from proofmint.proposer.planning.fixed_point import NARROW_BITS, FixedPointArithmetic
from proofmint.proposer.planning.nodes import NodeBuilder
from proofmint.z3_checks.plan import WrongPlan, prove_plan

FORMULAS = {
    "payment": "a * r / (1 - (1 + r) ** -n)",
    "future value": "a * ((1 + r) ** n - 1) / r if r != 0 else a * n",
    "either sign": "(a - 500) * (r - 0.25) ** (n - 3) - a / (r + 1) ** 7",
    "real power": "a * (1 + r) ** (n / 2)",
    "square root": "sqrt(a * a + n - 1) * (1 + r)",
    "exp and log": "a * exp(-r * n) + log(1 + r)",
    "floats": "shortest_decimal(round_digits(round_digits(a, 53, 2, half_even) * (1 + r), 53, 2, half_even))",
    "decimals": "round_digits(a * (1 + r) / n, 28, 10, half_even)",
}


def facts(draw):
    """Half of the rows have round numbers, whose results often lie on a step or on a tie."""
    if draw.random() < 0.5:
        rate = Fraction(draw.choice(["0", "0.1", "0.21", "0.25", "0.5", "0.44", "1"]))
        return {"a": Fraction(draw.randrange(0, 10**5, 5), 100), "r": rate, "n": Fraction(draw.choice([1, 1, 2, 3, 4]))}
    amount, rate = Fraction(draw.randrange(10**8), 100), Fraction(draw.randrange(1, 2000), 10**5)
    return {"a": amount, "r": rate, "n": Fraction(draw.randint(3, 360))}


@pytest.fixture
def paths_of(write, results):
    """Return how many rows took each path, once all have come out as the evaluator says."""

    def paths_of(definitions, rows):
        text = f"inputs: {{a: number, r: number, n: integer}}\ndefine:\n{definitions}\nmint: [y]\n"
        rule, expected = load(write(text), DiskFiles(), for_rows=True).rule, []
        for row in rows:
            case = Case({var: row[var.name] for var in rule.inputs})
            try:
                expected.append(("verified", write_number(case.evaluator.evaluate(rule.definitions["y"].term))))
            except Failure:
                expected.append(("refuted", ""))
            except Unsettled:
                expected.append(("unknown", ""))
        report, found = results(text, [["a", "r", "n"], *[list(map(write_number, row.values())) for row in rows]])
        assert [(row["row_status"], row["verified_y"]) for row in found] == expected
        return Counter({path.name: path.rows for path in report.rows.paths})

    return paths_of


@pytest.mark.parametrize(("seed", "name"), list(enumerate(FORMULAS)))
def test_roundings_of_bounds_agree_with_the_evaluator(paths_of, seed, name):
    draw, mode = random.Random(seed), list(Mode)[seed % len(Mode)]
    rows = [row for row in (facts(draw) for _ in range(120)) if row["r"] or name != "payment"]
    paths = paths_of(f"  x: {FORMULAS[name]}\n  y: round(x, 0.01, {mode})", rows)
    assert paths["fast"] > 50
    assert paths["single"] < 12


def test_ties_go_to_one_exact_plan_whatever_their_exponents(paths_of, monkeypatch):
    proved = []
    monkeypatch.setattr("proofmint.pipeline.kernel.rows.prove_plan", lambda *args: proved.append(prove_plan(*args)))
    draw = random.Random(0)
    ties = [{"a": Fraction(10**n, 2), "r": Fraction(1, 10), "n": Fraction(n)} for n in range(1, 12)]
    ordinary = [facts(draw) | {"r": Fraction(draw.randrange(1, 999), 10**5)} for _ in range(99)]
    paths = paths_of("  y: round(a * (1 + r) ** n, 1, half_even)", ordinary + ties)
    assert (paths["single"], len(proved)) == (0, 2)
    assert paths["wide"] >= len(ties)


@pytest.mark.parametrize(
    "definition",
    [
        "root(a, n, 0.01, floor)",
        "1 if a * (1 + r) ** n <= a + a * r else 0",
        "{solve: i, where: '(1 - (1 + i) ** -n) / i == n / (1 + r)', from: 0.001, to: 3, step: 0.001, mode: up}",
    ],
)
def test_roots_comparisons_and_solve_agree_with_the_evaluator(paths_of, definition):
    draw = random.Random(1)
    rows = [row for row in (facts(draw) for _ in range(40)) if row["r"] > 0.005 and row["n"] < 200]
    paths = paths_of(f"  y: {definition}", rows)
    assert paths["single"] < len(rows) / 4


def test_a_sum_of_powers_adds_up_bounds_and_its_ties_are_worked_out_exactly(paths_of):
    draw = random.Random(2)
    rows = [row | {"n": row["n"] % 30} for row in (facts(draw) for _ in range(60))]
    rows += [{"a": Fraction(121 * cents, 2000), "r": Fraction(1, 10), "n": Fraction(2)} for cents in (1, 3, 5)]
    paths = paths_of("  y: round(sum(a / (1 + r) ** k for k in range(1, n + 1)), 0.01, half_even)", rows)
    assert (paths["fast"] > 40, paths["wide"] >= 3, paths["single"]) == (True, True, 0)


def test_rows_with_any_empty_cells_share_one_plan(results):
    rule = "inputs: {n: integer, a: {type: integer, min: 1}, b: integer, c: integer}\nmint: [y]\n"
    rule += "define: {y: a if n == 0 else b + c if n == 1 else n}\n"
    rows = [[str(n), a, b, c] for n in range(3) for a in ("", "5") for b in ("", "7") for c in ("", "1")]
    report, found = results(rule, [["n", "a", "b", "c"], *rows])
    expected = [a if n == "0" else "8" * bool(b and c) if n == "1" else n for n, a, b, c in rows]
    assert [(row["row_status"], row["verified_y"]) for row in found] == [
        ("verified" if y else "invalid", y) for y in expected
    ]
    assert [(path.name, path.rows) for path in report.rows.paths] == [("fast", 11), ("single", 3)]


@pytest.mark.parametrize("inner", ["root(x, 2, 0.1, down)", "round(n, x, up)"])
def test_an_irrational_number_that_must_be_exact_leaves_a_row_unknown_on_every_path(paths_of, inner):
    rows = [{"a": Fraction(a), "r": Fraction(1, 2), "n": Fraction(3)} for a in (2, 3, 4, 5, 6, 7)]
    assert paths_of(f"  f(x): {inner}\n  y: round(sqrt(n) + f(a ** r), 0.01, half_up)", rows) == {"wide": 1}


def test_real_functions_of_numbers_of_any_size_take_a_plan(paths_of):
    draw = random.Random(3)
    long = [[Fraction(draw.getrandbits(draw.randint(8, 200)) + 1) for _ in "arn"] for _ in range(30)]
    rows = [dict(zip("arn", row, strict=True)) for row in long]
    assert paths_of("  y: round(sqrt(a / r) + log(n), 0.0001, half_up)", rows) == {"wide": 30}


def test_a_given_list_under_a_real_function_is_summed_on_bounds(write, monkeypatch):
    proved = []
    monkeypatch.setattr("proofmint.pipeline.kernel.rows.prove_plan", lambda *args: proved.append(prove_plan(*args)))
    rule = "inputs: {xs: {list: integer}}\ndefine: {y: 'round(sum(sqrt(x) for x in xs), 0.01, half_up)'}\n"
    rule += f"given: {{xs: {[900] * 1200}}}\nclaims: {{right: y == 36000}}\n"
    assert proofmint.verify(write(rule), cache=False).verified
    assert proved


def test_a_claim_that_bounds_cannot_settle_is_not_refuted(run):
    rule = "inputs: {x: number}\nclaims: {whole: {holds: 'round(exp(log(x)), 1, floor) <= x'}}\n"
    report = run(rule, "x\n" + "2.5\n" * 8 + "3\n")
    assert (report.rows.verified, report.rows.refuted, report.rows.unknown) == (8, 0, 1)


A, R, N = map(variable, "arn")
RANGES = {A: Range(Fraction(1, 100), 0, 10**9), R: Range(Fraction(1, 1000), 1, 300), N: Range(Fraction(1), 1, 7)}
ROWS = {A: np.array([5, 10**6, 777]), R: np.array([1, 300, 25]), N: np.array([1, 7, 4])}
PAYMENT = floor(A * R / (ONE - (R + 1) ** -N))


def prove(z3_checkers, term, change=lambda plan: plan, bits=NARROW_BITS):
    prove_plan(z3_checkers.z3, change(draft_plan([term], RANGES, ROWS, bits)), Deadline.after(120))


@pytest.mark.parametrize(
    ("step", "spoil"),
    [
        ("product", lambda x, nodes: replace(x, high=nodes.plus(x.high, nodes.const(-1)))),
        ("product", lambda x, nodes: replace(x, low=nodes.plus(x.low, nodes.const(1)))),
        ("inverse", lambda x, nodes: replace(x, high=x.low)),
        ("inverse", lambda x, nodes: replace(x, has_high=nodes.yes)),
        ("capped", lambda x, nodes: replace(x, has_high=nodes.yes)),
        ("floor", lambda found, nodes: (found[0], nodes.yes)),
    ],
)
def test_z3_refuses_a_bound_that_is_wrong_in_its_last_place_or_claims_too_many_rows(
    z3_checkers, monkeypatch, step, spoil
):
    right = getattr(FixedPointArithmetic, step)
    monkeypatch.setattr(FixedPointArithmetic, step, lambda self, *args: spoil(right(self, *args), self._nodes))
    with pytest.raises(WrongPlan, match="Z3 refutes"):
        prove(z3_checkers, PAYMENT)


def test_z3_refuses_a_formula_without_its_error_or_its_condition(z3_checkers, monkeypatch):
    growth = floor(A * make(Op.EXP, R))
    prove(z3_checkers, PAYMENT + growth)
    for step in ("widened", "provided"):
        with monkeypatch.context() as patch, pytest.raises(WrongPlan, match="Z3 refutes"):
            patch.setattr(FixedPointArithmetic, step, lambda self, x, _: x)
            prove(z3_checkers, floor(A * make(Op.LOG, R)))


def test_z3_refuses_an_upper_bound_as_a_lower_one_for_a_sum(z3_checkers, monkeypatch):
    right, below = FixedPointArithmetic.for_summing, make(Op.BELOW, R**N)
    prove(z3_checkers, below)
    monkeypatch.setattr(FixedPointArithmetic, "for_summing", lambda *args: replace(x := right(*args), low=x.high))
    with pytest.raises(WrongPlan, match="Z3 refutes"):
        prove(z3_checkers, below)


def test_a_result_needs_its_own_lemma(z3_checkers):
    def always(plan):
        return replace(plan, results={term: replace(one, when=None) for term, one in plan.results.items()})

    for bits in (NARROW_BITS, None):
        with pytest.raises(WrongPlan):
            prove(z3_checkers, PAYMENT, always, bits)


def test_z3_refuses_an_exact_call_on_other_arguments(z3_checkers, monkeypatch):
    right = NodeBuilder.node

    def swapped(self, op, *args, data=None):
        return right(self, op, *args, data=data and replace(data, arguments=data.arguments[::-1]))

    prove(z3_checkers, R**N, bits=None)
    monkeypatch.setattr(NodeBuilder, "node", swapped)
    with pytest.raises(WrongPlan, match="Z3 refutes"):
        prove(z3_checkers, R**N, bits=None)


def test_no_lemma_rests_on_an_open_end_of_a_range(z3_checkers, monkeypatch):
    term, ranges = number(2**2001) > A, {A: Range(Fraction(1), 0, 2**2000)}
    prove_plan(z3_checkers.z3, draft_plan([term], ranges), Deadline.after(120))
    monkeypatch.setattr(NodeBuilder, "compare", lambda self, *_: self.yes)
    with pytest.raises(WrongPlan, match="Z3 refutes"):
        prove_plan(z3_checkers.z3, draft_plan([term], ranges), Deadline.after(120))


def test_a_row_that_fails_a_check_is_unsettled():
    plan = draft_plan([cube := A * A * A], RANGES, ROWS | {A: np.array([5, 1000, 777])}, NARROW_BITS)
    assert any(node.op is PlanStep.CHECK for node in plan.nodes)
    values, is_settled = PlanRunner(plan).run(ROWS | {A: np.array([2, 10**9, 10**5])}, 3)
    assert is_settled.tolist() == [True, False, True]
    assert values[plan.results[cube].node][is_settled].tolist() == [8, 10**15]


def test_double_word_steps_agree_with_long_integers():
    draw, limit = random.Random(0), 2**61

    def node(op, *args):
        return PlanNode(op, args, *((-(2**123), 2**123) if args else (-limit, limit)))

    def constant(value):
        return PlanNode(Op.CONST, (), value, value)

    def some(most):
        return draw.choice([most, most - 1, draw.randint(0, most), draw.randint(0, most) >> draw.randrange(62)])

    a, b, plus, divisor = (node(Op.VAR) for _ in range(4))
    for shift in [*range(123), *[None] * 30]:
        below = divisor if shift is None else constant(2**shift)
        product = node(Op.MUL, a, draw.choice([a, b, b, constant(-some(limit))]))
        more = draw.choice([plus, constant(draw.choice([2 ** (shift or 0) - 1, -some(2**122)]))])
        above = draw.choice([product, node(Op.ADD, product, more), node(Op.ADD, more, product)])
        above = constant(2**63 + some(2**120)) if shift is None and draw.random() < 0.3 else above
        columns = {one: [draw.choice([1, -1]) * some(limit) for _ in range(300)] for one in (a, b, plus)}
        columns[divisor] = [max(1, some(limit)) for _ in range(300)]

        def exact(one, columns=columns):
            if one.op in (Op.VAR, Op.CONST):
                return np.array(columns.get(one, [one.least] * 300), object)
            return (np.add if one.op is Op.ADD else np.multiply)(*map(exact, one.args))

        right = exact(above) // exact(below)
        quotient, fits = PlanNode(Op.DIV, (above, below), -limit, limit), np.abs(right) <= limit
        if shift in range(1, 63) and shift % 2:
            cap, fits = some(limit), right >= 0
            quotient = PlanNode(Op.MIN, (replace(quotient, least=0, most=2**123), constant(cap)), 0, cap)
            right = np.minimum(right, cap)
        assert double_word(quotient)
        args, step = step_of(quotient)
        given = {one: exact(one)[fits].astype(np.int64) if one.op is Op.VAR else step_of(one)[1]() for one in args}
        assert not fits.any() or step(*map(given.get, args)).tolist() == right[fits].tolist()


def test_the_formulas_from_analysis_keep_within_their_errors():
    draw, x = random.Random(0), variable("x")

    def decimal(value):
        return Decimal(value.numerator) / value.denominator

    with localcontext(prec=120):
        for _ in range(200):
            at = Fraction(draw.choice([-(10**6), 10**6, draw.randint(-(10**6), 10**6)]), 16 * 10**6)
            found = expansion(make(Op.EXP, x), Way("series", draw.randrange(30)))
            series = decimal(Evaluator({x: at}).evaluate(found.formula))
            assert abs(decimal(at).exp() - series) <= decimal(found.error.data)
            size = draw.randrange(40)
            at = 1 + Fraction(draw.choice([-100, 100, draw.randint(-100, 100)]), 100 * 2 ** (size + 1))
            found = expansion(make(Op.LOG, x), Way("guess", size, number(0)))
            assert Evaluator({x: at}).holds(found.condition)
            near = decimal(Evaluator({x: at}).evaluate(found.formula))
            assert abs(decimal(at).ln() - near) <= decimal(found.error.data)
