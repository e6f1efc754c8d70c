"""Every path agrees with the exact evaluator, on random rules and rows."""

import json
import random
from collections import Counter
from fractions import Fraction

import pytest

from proofmint.claims.check.loader import load
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.numerals import write_number
from proofmint.claims.core.rule import Case
from proofmint.claims.core.terms import Mode
from proofmint.claims.core.values import as_json
from proofmint.pipeline.features.batch import planned
from proofmint.pipeline.support.files import DiskFiles
from proofmint.prover import rows as lean_rows

INPUTS = """
inputs:
  a: {type: number, places: 2}
  b: number
  n: integer
  on: bool
  kind: [low, high, other]
  when: date
  xs: {list: {type: number, places: 1}}
"""
EDGES = [2**63 - 1, 2**63, 2**62, 2**32, 2**31, 3037000500, 10**18 - 1, 10**18, 2**64 + 1, 10**30]


class Rules:
    def __init__(self, seed, *, linear=False):
        self.random, self.linear = random.Random(seed), linear

    def constant(self):
        return self.random.choice(["1", "2", "7", "0.5", "0.07", "(1/3)", "(-3)", "(-0.25)", "1000000"])

    def amount(self, depth):
        pick = self.random.choice
        if depth == 0:
            return pick(["a", "a", "b", "n", "n", self.constant(), "0"])
        x, y = self.amount(depth - 1), self.amount(self.random.randrange(depth))
        rounded = f"round({x}, {pick(['1', '0.01', '0.05', '10'])}, {pick(list(Mode))})"
        forms = [
            *(f"({x} + {y})", f"({x} - {y})", f"(-{x})", f"({x} * {self.constant()})", f"({x} / {self.constant()})"),
            *(f"min({x}, {y})", f"max({x}, {y})", f"abs({x})", f"mod({x}, {self.constant()})", rounded, rounded),
            f"({x} if {self.condition(depth - 1)} else {y})",
            f"({x} + {pick(['day', 'month', 'year', 'weekday'])}({pick(['when', 'add_months(when, 13)'])}))",
            f"sum(x * 3 + {y} for x in xs)",
        ]
        if not self.linear:
            forms += [f"({x} * {y})", f"({x} / {y})", f"({x} / {y})", f"mod({x}, {y})", f"({x} ** {pick('23')})"]
            forms += [f"sum(x * x for x in xs if x < {y})", f"({x} + xs[1])"]
        return pick(forms)

    def condition(self, depth):
        pick = self.random.choice
        compared = f"{self.amount(depth)} {pick(['<', '<=', '==', '!=', '>'])} {self.amount(0)}"
        return pick([compared, compared, f"(on and {compared})", f'(kind == "low" or {compared})', "on == (n < 0)"])

    def whole(self, is_huge):
        size = self.random.choice([0, 1, 5, 25, 50, self.random.randrange(100), self.random.randrange(10**5)])
        if is_huge and self.random.random() < 0.6:
            size = self.random.choice(EDGES) // self.random.choice([1, 1, 2, 7, 100]) + self.random.randint(-1, 1)
        return size * self.random.choice([1, -1])

    def facts(self, is_huge):
        return {
            "a": Fraction(self.whole(is_huge), 100),
            "b": Fraction(self.whole(is_huge), self.random.choice([1, 10, 1000] * 10 + [3])),
            "n": Fraction(self.whole(is_huge)),
            "on": self.random.random() < 0.5,
            "kind": self.random.choice(["low", "high", "other"]),
            "when": Fraction(self.random.choice([738945, 738579, self.random.randint(1, 3_650_000)])),
            "xs": tuple(Fraction(self.whole(False), 10) for _ in range(self.random.choice([0, 2, 2, 2]))),
        }


@pytest.fixture
def agree(write, results):
    def agree(rules, counts, **options):
        text = f"{INPUTS}define:\n  y: {rules.amount(3)}\n  z: >\n    {rules.condition(1)}\nmint: [z]\n"
        rule = load(write(text), DiskFiles(), for_rows=True).rule
        lines, expected = [], []
        for is_huge in [False] * counts[0] + [True] * counts[1]:
            facts = rules.facts(is_huge)
            case = Case({var: facts[var.name] for var in rule.inputs})
            try:
                y, z = (case.evaluator.evaluate(rule.definitions[name].term) for name in "yz")
                typo = rules.random.choice([0, 0, 0, Fraction(1, 100), 2**64])
                y_said = round(y, 2) if rules.random.random() < 0.8 else y
                y_said += typo
                expected.append(("verified" if y_said == y else "refuted", write_number(y), str(z).lower()))
            except Failure:
                y_said = Fraction(0)
                expected.append(("refuted", "", ""))
            row = {var.name: as_json(facts[var.name], var.domain.type) for var in rule.inputs}
            lines.append(json.dumps(row | {"y": write_number(y_said)}))
        report, rows = results(text, "\n".join(lines), **options)
        assert [(row["row_status"], row["verified_y"], row["verified_z"]) for row in rows] == expected, text
        return report, rows

    return agree


def test_the_plans_agree_with_the_evaluator(agree):
    paths = Counter()
    for seed in range(24):
        report, _ = agree(Rules(seed), (50, 40 * (seed % 2)))
        paths += Counter({path.name: path.rows for path in report.rows.paths})
    assert min(paths["fast"], paths["wide"]) > 200
    assert 0 < paths["single"] < paths.total() / 2


@pytest.mark.parametrize("seed", range(100, 104))
def test_single_rows_get_the_same_results_and_reasons(agree, monkeypatch, seed):
    by_plans, rows = agree(Rules(seed), (25, 8))
    monkeypatch.setattr(planned, "FEWEST_ROWS", 10**9)
    singly, same_rows = agree(Rules(seed), (25, 8))
    assert {path.name for path in singly.rows.paths} == {"single"} != {path.name for path in by_plans.rows.paths}
    assert (rows, by_plans.rows.totals, by_plans.rows.problems) == (same_rows, singly.rows.totals, singly.rows.problems)


@pytest.mark.parametrize("seed", range(200, 205))
def test_the_kernel_agrees_too(agree, lean_checkers, monkeypatch, seed):
    monkeypatch.setattr(lean_rows, "FEWEST_LANES", 0 if seed < 203 else 10**9)
    report, _ = agree(Rules(seed, linear=seed % 2 == 0), (30, 10), checkers=lean_checkers)
    assert report.rows.checked_by[-2:] == ("z3", "lean")
    assert any(path.name != "single" and "lean" in path.checked_by for path in report.rows.paths)


def test_a_result_that_wraps_to_the_claimed_value_is_refuted(results):
    rule = "inputs: {a: integer, b: integer}\ndefine: {product: a * b, total: a + b}\n"
    pairs = [(2**32, 2**32), (2**63 - 1, 1), (-(2**63), -1), (3037000500, 3037000500), (2**62, 2**62), (-(2**62), 4)]

    def wrapped(value):
        return (value + 2**63) % 2**64 - 2**63

    rows = [[a, b, wrap(a * b), wrap(a + b)] for wrap in (wrapped, int) for a, b in pairs]
    report, found = results(rule, [["a", "b", "product", "total"], *[list(map(str, row)) for row in rows]])
    assert [row["row_status"] for row in found] == ["refuted"] * 6 + ["verified"] * 6
    assert [path.name for path in report.rows.paths] == ["wide"]


def test_a_few_huge_rows_leave_the_rest_on_the_fast_path(run):
    rows = [[str(n), str(3 * n * n)] for n in [*range(500), *range(10**12, 10**12 + 8), 10**40]]
    report = run("inputs: {n: integer}\ndefine: {y: 3 * n * n}\n", [["n", "y"], *rows])
    assert report.verified
    assert [(path.name, path.rows) for path in report.rows.paths] == [("fast", 500), ("wide", 9)]


LOAN = """
inputs: {principal: USD, rate: number, months: {type: integer, min: 1}}
define:
  payment: round(principal * rate / (1 - (1 + rate) ** -months), 0.01 USD, half_up)
  balance:
    fold: k in range(months)
    start: principal
    next: balance + round(balance * rate, 0.01 USD, half_even) - payment
mint: [payment, balance]
"""


def test_loops_and_powers_take_plans_whatever_their_counts(results, monkeypatch, lean_checkers):
    rows = [["principal", "rate", "months"]] + [[f"{900 + 37 * n}.10", f"0.00{n % 7}5", "36"[n % 2]] for n in range(16)]
    report, by_plans = results(LOAN, [*rows, ["1000", "0.01", "12"]])
    assert {path.name: path.rows for path in report.rows.paths} == {"fast": 17}
    assert by_plans[-1]["verified_payment"] == "88.85"
    paths = results(LOAN, rows, checkers=lean_checkers)[0].rows.paths
    assert [(path.name, path.checked_by) for path in paths] == [("fast", ("z3", "lean"))]
    monkeypatch.setattr(planned, "FEWEST_ROWS", 10**9)
    assert results(LOAN, rows)[1] == by_plans[:-1]


def test_loops_over_filtered_lists_keep_to_the_plan_and_the_kernel(results, lean_checkers):
    rule = """
    inputs: {lines: {list: {fields: {net: EUR, rate: number}}}}
    define:
      taxed: "[line for line in lines if line.rate > 0]"
      standard: sum(line.net / line.rate for line in taxed if line.rate == 19)
      count: len([line for line in taxed if line.net < 0 EUR])
      compound: {fold: line in taxed, start: 1, next: compound * line.rate}
    claims: {known: "all(line.rate in [7, 19] for line in taxed)"}
    mint: [standard, count, compound]
    """
    rates = [(19, 0, 7), (0, 0, 0), (19, 5, 19)] * 2
    table = [{"lines": [{"net": 38 * (1 - at), "rate": rate} for at, rate in enumerate(row)]} for row in rates]
    report, rows = results(rule, json.dumps(table), checkers=lean_checkers)
    assert [(path.name, path.checked_by) for path in report.rows.paths] == [("fast", ("z3", "lean"))]
    assert [
        [row[name] for name in ("row_status", "verified_standard", "verified_count", "verified_compound")]
        for row in rows[:3]
    ] == [
        ["verified", "2.00", "1", "133"],
        ["verified", "0.00", "0", "1"],
        ["refuted", "0.00", "1", "1805"],
    ]


def test_rows_with_no_numbers_in_them(results, lean_checkers):
    rule = """
    inputs: {k: integer, xs: {list: {fields: {x: number, day: date}}}}
    define: {ys: "[k * one.x for one in xs]"}
    mint: [ys]
    """
    report, rows = results(rule, '{"xs": []}\n' * 7, values={"k": "2"}, checkers=lean_checkers)
    assert [(path.name, path.checked_by) for path in report.rows.paths] == [("fast", ("z3", "lean"))]
    assert {row["verified_ys"] for row in rows} == {""}
    assert results(rule, "id\n" + "a\n" * 7, values={"k": "2", "xs": '[{"x": 2, "day": "2025-01-01"}]'})[1][6] == {
        "id": "a", "row_status": "verified", "row_reason": "", "row_item": "1", "verified_ys": "4"
    }  # fmt: skip


def test_roots_take_a_plan_and_a_row_that_fails_is_refuted_by_the_evaluator(results):
    rule = "inputs: {x: number}\ndefine: {side: 'root(x, 2, 0.001, half_up)'}\nmint: [side]\n"
    report, rows = results(rule, [["x"], *[[str(n)] for n in range(-1, 9)]])
    assert [row["verified_side"] for row in rows[:4]] == ["", "0", "1", "1.414"]
    assert [(path.rows, path.checked_by) for path in report.rows.paths] == [(9, ("z3",)), (1, ("exact",))]


def test_lists_and_text_as_results(results):
    rule = """
    inputs: {total: EUR, weights: {list: integer}, payer: text, payee: text}
    define:
      shares: allocate(total, weights, 0.01 EUR)
      other: payee if payer == "ACME" else payer
      is_own: payer == payee
    mint: [shares, other, is_own]
    """
    rows = [["total", "weights", "payer", "payee"]]
    rows += [["1.00", '"[1, 1, 1]"', "ACME", "Zoë"], ["-0.05", '"[1, 0, 3]"', "Bo", "Bo"]] * 4
    report, found = results(rule, rows)
    assert [path.name for path in report.rows.paths] == ["fast"]
    assert [[row[f"verified_{name}"] for name in ("shares", "other", "is_own")] for row in found[:6]] == [
        *(["0.34", "Zoë", "false"], ["0.33", "", ""], ["0.33", "", ""]),
        *(["-0.01", "Bo", "true"], ["0.00", "", ""], ["-0.04", "", ""]),
    ]
