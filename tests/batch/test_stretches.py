"""Lean's kernel checks rows of all lengths, counts and exponents against one statement, and trusts no hint."""

import json
import random
import threading
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from proofmint.claims.lower.integer_columns import Amounts
from proofmint.claims.lower.loops.nested import Lists
from proofmint.pipeline.engine.plans.choice import PlanDrafter
from proofmint.pipeline.features.batch import lean_rows
from proofmint.proposer.cuts import StretchDrafter
from proofmint.prover.rows import LeanRowChecker, RowsRefused
from tests.batch.test_loop_plans import INVOICE, LOAN, invoices, loan, paths

LISTS = """
inputs:
  limit: {type: integer, min: 1, max: 50}
  shifts: {list: {fields: {hours: {type: number, min: -2, max: 12, places: 2}, kind: [day, night], paid: bool}}}
define:
  hours: '[shift.hours for shift in shifts]'
  nights: sum(shift.hours * 1.25 for shift in shifts if shift.kind == "night" and shift.paid)
  mean: sum(hours) / len(hours) if len(hours) > 0 else 0
  above: len([one for one in hours if one * len(hours) > sum(hours)])
  longest: max(hours) if len(hours) > 0 else 0
  last: hours[len(hours) - 1] + (hours[5] if len(hours) > 5 else 0) if len(hours) > 0 else 0
  rises: len([k for k in range(1, len(hours)) if hours[k - 1] < hours[k]])
  bank:
    fold: shift in [one for one in shifts if one.paid]
    start: {record: {left: limit, is_over: false}}
    next:
      record: {left: 'bank.left - round(shift.hours / limit, 0.01, half_even)', is_over: bank.is_over or bank.left < 0}
  totals: {fold: one in hours, start: 1, next: 'totals + round(limit / (abs(totals) + 1), 1, up) + one', keep: all}
claims: {short: {always: 'all(one < 11 for one in hours)', advisory: true}}
mint: [nights, mean, above, longest, last, rises, bank, totals]
"""
POWERS = """
inputs:
  principal: {type: USD, min: -5000, max: 2000000}
  rate: {type: number, min: -10%, max: 30%, places: 3}
  months: {type: integer, min: 1, max: 480}
define:
  growth: (1 + rate / 12) ** months
  payment: round(principal / months if rate == 0 else principal * rate / 12 * growth / (growth - 1), 1 USD, half_even)
  capped: round(max(-growth, min(2, growth)) + (growth if principal > 0 else 1), 0.01, up)
  doubles: 2 <= growth and growth < 4
  present: sum(round(principal * (1 + rate) ** -k, 1 USD, down) for k in range(mod(months, 7)))
mint: [payment, capped, doubles, present]
"""
PAYMENT = """
inputs: {principal: USD, rate: {type: number, min: 0.1%}, months: {type: integer, min: 1}}
define: {payment: 'round(principal * rate / 12 / (1 - (1 + rate / 12) ** -months), 0.01 USD, half_up)'}
mint: [payment]
"""


def timesheet(draw):
    shifts = [
        {"hours": str(draw.randint(-8, 48) / 4), "kind": draw.choice(["day", "night"]), "paid": draw.random() < 0.7}
        for _ in range(draw.choice([0, 1, 2, draw.randint(3, 40)]))
    ]
    return {"limit": draw.randint(1, 50), "shifts": shifts}


def annuity(draw, least_rate=-100):
    rate = draw.choice([max(0, least_rate), *(draw.randint(least_rate, 300) for _ in range(5))])
    return {"principal": draw.randint(-5000, 20000), "rate": str(rate / 1000), "months": draw.randint(1, 480)}


@pytest.fixture
def checked(monkeypatch):
    """Collect each statement in stretches with its draft, and whether the kernel accepted it."""
    found, accepts = [], LeanRowChecker.accepts_stretches

    def accepts_stretches(self, statement, draft):
        found.append([statement, draft, False])
        found[-1][-1] = accepts(self, statement, draft)
        return found[-1][-1]

    monkeypatch.setattr(LeanRowChecker, "accepts_stretches", accepts_stretches)
    return found


@pytest.fixture(scope="module")
def lean():
    checker = LeanRowChecker(1, 300)
    yield checker
    checker.kernel.close()


@pytest.mark.parametrize(("rule", "row"), [(LISTS, timesheet), (POWERS, annuity)], ids=["lists", "powers"])
def test_one_statement_serves_rows_of_every_shape(results, lean_checkers, checked, rule, row):
    draw = random.Random(1)
    report, _ = results(rule, json.dumps([row(draw) for _ in range(40)]), checkers=lean_checkers)
    assert report.rows.verified == 40 and report.rows.checked_by == ("z3", "lean") and "single" not in paths(report)
    assert [(statement.count, is_accepted) for statement, _, is_accepted in checked] == [(40, True)]


def off_by_one(column, row):
    """Return the column with the number of one row, or the last of its list, one unit off."""
    if isinstance(column, Lists):
        return Lists.of(column.counts, off_by_one(column.flat, column.firsts[row] + column.counts[row] - 1))
    units = column.units.copy()
    units[row] += -1 if units[row] else 1
    return Amounts(units, column.step)


def refused(lean, statement, draft):
    with pytest.raises(RowsRefused) as refusal:
        lean.accepts_stretches(statement, draft)
    return refusal.value.rows.tolist()


def redrafted(statement):
    return statement, StretchDrafter(PlanDrafter(threading.Lock()).choose, 300).draft(statement)


@pytest.mark.parametrize(
    ("rule", "rows"),
    [(INVOICE, invoices([3, 0, 20, 1, 2, 5])), (LOAN, [loan(10**5, 1, count) for count in (3, 0, 20, 1, 2, 5)])],
    ids=["invoices", "loans"],
)
def test_the_kernel_refuses_a_wrong_value_or_a_wrong_state(run, lean_checkers, checked, lean, rule, rows):
    assert run(rule, json.dumps(rows), checkers=lean_checkers).verified
    [(statement, draft, _)] = checked
    assert lean.accepts_stretches(statement, draft)
    *_, result = statement.columns
    wrong = replace(statement, columns={**statement.columns, result: off_by_one(statement.columns[result], 2)})
    assert refused(lean, wrong, draft) == refused(lean, *redrafted(wrong)) == [2]
    for var, column in draft.hints.items():
        assert refused(lean, statement, replace(draft, hints={**draft.hints, var: off_by_one(column, 4)})) == [4]


def test_the_kernel_refuses_a_total_that_drops_an_item(run, lean_checkers, checked, lean):
    run(INVOICE, json.dumps(invoices([3, 2, 4])), checkers=lean_checkers)
    [(short, draft, _)] = checked
    run(INVOICE, json.dumps(invoices([3, 3, 4])), checkers=lean_checkers)
    whole, (*_, total) = checked[1][0], short.columns
    dropped = replace(whole, columns={**whole.columns, total: short.columns[total]})
    assert refused(lean, dropped, draft) == refused(lean, *redrafted(dropped)) == [1]
    assert not lean.accepts_stretches(dropped, replace(draft, each=(), proof=draft.proof.args[-1].args[0]))


def test_the_kernel_refuses_bounds_that_miss_the_power(results, lean_checkers, checked, lean):
    draw = random.Random(2)
    assert results(PAYMENT, json.dumps([annuity(draw, 1) for _ in range(9)]), checkers=lean_checkers)[0].verified
    [(statement, draft, _)] = checked
    assert lean.accepts_stretches(statement, draft)
    top, bottom, times, low, high, *_ = draft.hints
    for var in (top, bottom, times):
        assert refused(lean, statement, replace(draft, hints={**draft.hints, var: off_by_one(draft.hints[var], 5)}))
    for var, other in ((low, high), (high, low)):  # These still settle each rounding.
        hints = {**draft.hints, var: draft.hints[other]}
        assert refused(lean, statement, replace(draft, hints=hints)) == list(range(9))


def test_only_a_tie_that_bounds_cannot_settle_goes_on_to_the_exact_power(results, lean_checkers):
    rows = [{"principal": 1000 + at, "rate": "0.01", "months": 20 + at} for at in range(9)]
    rows[4] = {"principal": 6, "rate": "0.01", "months": 1}
    report, written = results(PAYMENT, json.dumps(rows), checkers=lean_checkers)
    assert report.verified and paths(report)["single"] == 1 and Fraction(written[4]["verified_payment"]) * 100 == 601


def test_a_loop_within_a_loop_is_written_out_for_each_length(run, lean_checkers, checked):
    rule = "inputs: {xs: {list: integer}}\ndefine: {y: 'sum(len([z for z in xs if z < x]) for x in xs)'}"
    rows = [{"xs": [at, 9, -1], "y": 3} for at in range(8)]
    report = run(rule, json.dumps(rows), checkers=lean_checkers)
    assert report.verified and paths(report) == {"fast": 8} and not checked


def test_rows_are_split_between_chunks_and_parts_but_none_is_lost(run, lean_checkers, checked, monkeypatch):
    monkeypatch.setattr("proofmint.prover.rows._BITS_AT_ONCE", 10**7)
    monkeypatch.setattr("proofmint.claims.lower.loops.nested.MOST_ITEMS", 200)
    monkeypatch.setattr(lean_rows, "check_columns", None)
    counts = np.arange(30)
    report = run(LOAN, json.dumps([loan(10**5, 1, int(count)) for count in counts]), checkers=lean_checkers)
    assert report.verified and paths(report) == {"fast": 30}
    assert len(checked) > 1 and sum(statement.count for statement, _, _ in checked) == 30


def test_states_too_long_for_lanes_are_never_sent(run, lean_checkers, checked):
    report = run(LOAN, json.dumps([loan(10**5 + at, 900, 40) for at in range(2)]), checkers=lean_checkers)
    assert report.verified and paths(report) == {"single": 2}
    assert [is_accepted for _, _, is_accepted in checked] == [False]
