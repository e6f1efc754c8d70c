"""One proved plan serves a loop's body for all lengths and counts, and each row gets the evaluator's outcome."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.terms import Op
from proofmint.claims.lower.integer_columns import Amounts
from proofmint.claims.lower.loops import frames, list_steps, nested, turns
from proofmint.claims.lower.loops.nested import Lists
from proofmint.pipeline.features.batch import block_check
from proofmint.z3_checks.plan import WrongPlan, prove_plan
from tests.differential.loop_rules import trial

INVOICE = """
inputs: {lines: {list: {fields: {price: {type: EUR, min: 0, max: 1000}, count: {type: integer, min: 1, max: 99}}}}}
define: {total: 'sum(round(line.price * line.count * 1.19, 0.01 EUR, half_up) for line in lines)'}
"""
LOAN = """
inputs: {principal: {type: USD, min: 0}, rate: {type: number, min: 0, max: 9}, months: {type: integer, min: 0}}
define:
  balance: {fold: k in range(months), start: principal, next: 'balance + round(balance * rate, 0.01 USD, floor)'}
"""


def invoices(lengths):
    return [{"lines": [{"price": "100.00", "count": 2}] * length, "total": 238 * length} for length in lengths]


def loan(cents, percent, months):
    balance = cents
    for _ in range(months):
        balance += balance * percent // 100
    principal, balance = (f"{one // 100}.{one % 100:02}" for one in (cents, balance))
    return {
        "principal": principal,
        "rate": f"{percent // 100}.{percent % 100:02}",
        "months": months,
        "balance": balance,
    }


def paths(report):
    return {path.name: path.rows for path in report.rows.paths}


@pytest.fixture
def plans(monkeypatch):
    """Collect the plans that rows were judged by."""
    found, judge = {}, block_check.on_rows

    def on_rows(rows, theorems):
        found.update(dict.fromkeys(getattr(rows, "plans", ())))
        return judge(rows, theorems)

    monkeypatch.setattr(block_check, "on_rows", on_rows)
    return found


def test_plans_agree_with_the_evaluator_on_generated_loops(tmp_path, z3_checkers):
    outcomes = [trial(seed, tmp_path, z3_checkers.z3) for seed in range(30)]
    total = {name: sum(one[name] for one in outcomes) for name in ("fast", "wide", "fails", "left")}
    assert total["fast"] > 500 and total["wide"] > 10 and total["fails"] > 50
    assert total["left"] < 15  # These have a huge exponent in a part that is not reached.


@pytest.mark.parametrize(
    ("rule", "rows"), [(INVOICE, invoices), (LOAN, lambda counts: [loan(10**5, 1, count) for count in counts])]
)
def test_the_cost_of_proving_does_not_follow_the_lengths(run, plans, rule, rows):
    report = run(rule, json.dumps(rows(range(120))))
    assert report.verified and paths(report) == {"fast": 120}
    assert len(plans) <= 4 and sum(len(plan.nodes) for plan in plans) < 80


def test_one_row_with_a_long_list_takes_a_plan(run):
    report = run(INVOICE, json.dumps(invoices([5000])))
    assert report.verified and paths(report) == {"fast": 1}


@pytest.mark.parametrize("rows", [60, 300])
def test_a_state_that_leaves_its_range_sends_only_its_row_to_a_wider_plan(run, rows):
    report = run(LOAN, json.dumps([loan(10**5, 1, count % 60) for count in range(rows)] + [loan(10**5, 900, 40)]))
    assert report.verified and paths(report) == {"fast": rows, "wide": 1}


def test_a_count_outside_its_bounds_is_never_run(run, monkeypatch):
    counts, take_turns = [], frames.take_turns
    monkeypatch.setattr(frames, "take_turns", lambda *args, **more: counts.extend(args[0]) or take_turns(*args, **more))
    rows = [loan(10**5, 1, 3), loan(10**5, 1, 3) | {"months": 999}]
    report = run(LOAN.replace("integer, min: 0", "integer, max: 480"), json.dumps(rows))
    assert (report.rows.verified, report.rows.invalid, counts) == (1, 1, [3])


@pytest.mark.parametrize(
    "result",
    ["z if n < 5 else 0", "0 if n >= 5 or z < 0 else z", "sum([z] if n < 5 else [])", "sum(z for i in [1] if n < 5)"],
)
def test_a_fold_that_is_not_reached_takes_no_turns(run, monkeypatch, result):
    counts, take_turns = [], frames.take_turns
    monkeypatch.setattr(frames, "take_turns", lambda *args, **more: counts.extend(args[0]) or take_turns(*args, **more))
    rule = {
        "inputs": {"n": "integer"},
        "define": {"z": {"fold": "k in range(n)", "start": "2", "next": "z * z"}, "y": result},
    }
    report = run(json.dumps(rule), [["n", "y"], ["2", "16"], ["60", "0"], ["1000000", "0"]])
    assert report.verified and paths(report) == {"fast": 3} and max(counts) == 2


def test_a_running_total_takes_no_turns(run, monkeypatch):
    monkeypatch.setattr(frames, "take_turns", None)
    rule = """
    inputs: {xs: {list: integer}}
    define:
      balances: {fold: x in xs, start: 5, next: balances - x if x < 9 else 1 + balances, keep: all}
      y: sum(balances)
    """
    lists = {(): 0, (1, 9, 2): 4 + 5 + 3, (-(2**62),) * 3: 15 + 6 * 2**62}
    report = run(rule, json.dumps([{"xs": xs, "y": y} for xs, y in lists.items()]))
    assert report.verified and "single" not in paths(report)


def test_a_state_that_is_never_rounded_needs_few_plans(run, plans):
    rule = "inputs: {n: integer}\ndefine: {y: {fold: k in range(n), start: 1, next: y * 1.0005 + 1 / (k + 2)}}"
    values = [Fraction(1)]
    for k in range(100):
        values.append(values[-1] * Fraction("1.0005") + Fraction(1, k + 2))
    report = run(rule, json.dumps([{"n": n, "y": str(values[n])} for n in range(0, 101, 10)]))
    assert report.verified and "single" not in paths(report) and len(plans) < 30


def test_a_few_running_values_that_outgrow_a_wide_plan_get_the_next(run):
    rule = "inputs: {x: integer}\ndefine: {y: {fold: k in range(30), start: 1, next: y * x}}"
    report = run(rule, json.dumps([{"x": 2**bits, "y": str(2 ** (30 * bits))} for bits in [3] * 20 + [9, 19, 40]]))
    assert report.verified and paths(report) == {"wide": 23}


def test_a_rate_of_return_is_searched_for_in_64_bits(results):
    rule = """
    inputs: {price: EUR, flows: {list: EUR}}
    define:
      irr:
        solve: r
        where: sum(flows[k] / (1 + r) ** (k + 1) for k in range(len(flows))) == price
        from: -50%
        to: 200%
        step: 0.01%
        mode: half_up
    mint: [irr]
    """
    bonds = [{"price": "999.99", "flows": [50 + n] * (n % 9) + [1050 + n]} for n in range(40)]
    report, rows = results(rule, json.dumps(bonds))
    assert [Fraction(row["verified_irr"]) for row in rows] == [Fraction(50 + n, 1000) for n in range(40)]
    assert "single" not in paths(report) and paths(report).get("fast", 0) > 30


def test_a_wrong_step_or_range_in_a_body_is_refused(run, plans, z3_checkers):
    run(LOAN, json.dumps([loan(10**5, 1, 3)]))
    (body,) = [plan for plan in plans if any(node.op is Op.DIV for node in plan.nodes)]
    ((term, result),) = body.results.items()
    with pytest.raises(WrongPlan):
        prove_plan(
            z3_checkers.z3, replace(body, results={term: replace(result, step=result.step * 2)}), Deadline.after(60)
        )
    object.__setattr__(result.node, "most", result.node.most // 2)
    with pytest.raises(WrongPlan):
        prove_plan(z3_checkers.z3, body, Deadline.after(60))


def test_a_sum_that_wraps_to_the_claimed_value_is_refuted(results):
    lists = [[2**62] * 4, [2**63 - 1, 1], [-(2**62)] * 3, [2**61] * 8 + [5], [2**63 - 1, -(2**63 - 1)], []]
    rows = [{"xs": xs, "y": y} for xs in lists for y in (sum(xs), (sum(xs) + 2**63) % 2**64 - 2**63)]
    report, found = results("inputs: {xs: {list: integer}}\ndefine: {y: sum(xs)}", json.dumps(rows))
    assert [row["row_status"] for row in found] == ["verified", "refuted"] * 4 + ["verified"] * 4
    assert "single" not in paths(report)


@pytest.mark.parametrize(
    ("expression", "outcomes"),
    [
        ("all(6 / x > 2 for x in xs)", ["true", "false", "fails", "fails", "true"]),
        ("any(6 / x > 2 for x in xs)", ["true", "fails", "fails", "true", "false"]),
        ("sum(6 / x for x in xs if x != 0)", ["9", "2", "2", "6", "0"]),
        ("[6 / x for x in xs][0]", ["6", "fails", "fails", "fails", "fails"]),
        ("[x for x in xs if x > 1][0] if sum(xs) > 1 else -1", ["2", "3", "3", "-1", "-1"]),
        ("min(xs)", ["1", "0", "0", "0", "fails"]),
        ({"fold": "x in xs", "start": "1", "next": "x / y"}, ["2", "0", "fails", "0", "1"]),
    ],
)
def test_only_an_item_that_is_reached_can_fail(results, expression, outcomes):
    rule = json.dumps({"inputs": {"xs": {"list": "integer"}}, "define": {"y": expression}, "mint": ["y"]})
    report, rows = results(rule, json.dumps([{"xs": xs} for xs in ([1, 2], [3, 0], [0, 3], [1, 0], [])]))
    assert [row["verified_y"] or "fails" for row in rows] == outcomes
    assert paths(report).get("single", 0) == outcomes.count("fails")


def test_rows_are_taken_in_pieces_where_their_items_would_not_fit(results, monkeypatch):
    rule = "inputs: {n: integer}\ndefine: {y: '[sum(j for j in range(i)) for i in range(n)]'}\nmint: [y]"
    table = [["n"], *[[str(n)] for n in range(13)]]
    _, at_once = results(rule, table)
    monkeypatch.setattr(nested, "MOST_ITEMS", 60)
    report, in_pieces = results(rule, table)
    assert in_pieces == at_once and paths(report) == {"fast": 12, "single": 1}


def test_the_lists_that_a_fold_keeps_are_counted_as_it_goes(run, monkeypatch):
    kept, stacked = [], turns.stacked
    monkeypatch.setattr(turns, "stacked", lambda columns: kept.append(len(columns)) or stacked(columns))
    for module in (nested, turns):
        monkeypatch.setattr(module, "MOST_ITEMS", 500)
    fold = {"fold": "k in range(n)", "start": "[j for j in range(n)]", "next": "[b + 1 for b in z]", "keep": "all"}
    rule = {"inputs": {"n": "integer"}, "define": {"z": fold, "y": "sum(z[n - 1])"}}
    report = run(json.dumps(rule), [["n", "y"], *[["20", "590"]] * 10])
    assert report.verified and paths(report) == {"fast": 10}
    assert kept.count(20) == 10 and kept.count(1) < 11 * 20  # No run of too many rows went on to its end.


@pytest.mark.parametrize(
    ("result", "right"),
    [
        ("round(roots[len(xs) - 1], 0.01, up)", "2.65"),
        ("round(sum(one for one in roots[1:] if round(one, 1, down) > 1), 0.01, up)", "4.89"),
        ("round(sum(one * 2 for one in roots), 0.01, up)", "16.06"),
    ],
)
def test_a_list_of_real_numbers_is_worked_out_where_it_is_read(run, result, right):
    rule = {"inputs": {"xs": {"list": "integer"}}, "define": {"roots": "[x ** 0.5 for x in xs]", "y": result}}
    report = run(json.dumps(rule), json.dumps([{"xs": [2, 3, 5, 7], "y": right}] * 3))
    assert report.verified and "single" not in paths(report)


def test_so_are_rows_whose_results_would_not_fit(results, monkeypatch):
    monkeypatch.setattr(nested, "MOST_ITEMS", 60)
    report, rows = results("inputs: {n: integer}\ndefine: {y: range(n)}\nmint: [y]", [["n"], *[["25"]] * 7])
    assert paths(report) == {"fast": 7} and [row["verified_y"] for row in rows] == list(map(str, range(25))) * 7


def test_a_loop_past_the_limits_makes_only_its_row_invalid(run):
    rule = "inputs: {n: integer}\ndefine: {y: 'len([i for i in range(n) if i < 2])'}"
    report = run(rule, [["n", "y"], ["5", "2"], ["100001", "2"], ["1" + "0" * 30, "2"], ["100000", "2"]])
    assert (report.rows.verified, report.rows.invalid, paths(report)) == (2, 2, {"fast": 2})


def test_a_list_of_constants_is_worked_out_after_a_row_was_left(run):
    rule = (
        "inputs: {n: integer}\ndefine: {squares: '[j * j for j in range(50)]', y: 'sum(squares[k] for k in range(n))'}"
    )
    report = run(rule, [["n", "y"], ["3", "5"], ["200000", "0"], ["4", "14"]])
    assert (report.rows.verified, report.rows.invalid, paths(report)) == (2, 1, {"fast": 2})


def test_a_claim_is_refuted_on_a_row_that_is_too_long_for_the_evaluator(run, monkeypatch):
    monkeypatch.setattr("proofmint.claims.core.rule.Case.most_steps", 2000)
    rule = "inputs: {n: integer}\ngiven: {n: 1}\nclaims: {small: sum(i for i in range(n)) < 10}"
    report = run(rule, [["n"], ["2"], ["5000"]])
    assert [problem.reason for problem in report.rows.problems] == ["small: it is false"]


def test_cells_that_are_fractions_take_plans_too(run):
    rule = "inputs: {xs: {list: number}}\ndefine: {y: 'sum(xs) + len(distinct(xs))'}"
    rows = [{"xs": ["1/3", "2/6", "0.5"], "y": "19/6"}, {"xs": ["0.5"], "y": "1.5"}, {"xs": ["1/7"], "y": "1.14"}]
    report = run(rule, json.dumps(rows))
    assert (report.rows.verified, report.rows.refuted, paths(report)) == (2, 1, {"fast": 3})


def test_lean_does_not_rely_on_the_sums_of_numpy(run, lean_checkers, monkeypatch):
    rows = invoices([1, 2, 3] * 8)
    report = run(INVOICE, json.dumps(rows), checkers=lean_checkers)
    assert [(path.name, path.checked_by) for path in report.rows.paths] == [("fast", ("z3", "lean"))]
    reduced = list_steps.reduced

    def without_the_last(by, lists):
        return reduced(by, Lists(lists.starts, np.minimum(lists.counts, 2), lists.items))

    monkeypatch.setattr(list_steps, "reduced", without_the_last)
    short = json.dumps([row | {"total": min(row["total"], 476)} for row in rows])
    assert run(INVOICE, short).verified  # At this level, the code that adds up a list is trusted.
    assert not run(INVOICE, short, checkers=lean_checkers).verified


def test_an_index_is_cut_off_before_it_can_wrap():
    assert Amounts(np.array([10**30, -(10**30), 7], object), Fraction(1, 2)).wholes().tolist() == [2**61, -(2**61), 3]
