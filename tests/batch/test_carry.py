import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from proofmint.claims.lower.integer_columns import Amounts
from proofmint.pipeline.features.batch.across.carry_proposer import CarryProposer
from proofmint.pipeline.features.batch.moving import spill
from proofmint.proposer.recurrences import Recurrence

ACCOUNT = """\
inputs:
  amount: GBP
  before: {type: GBP, min: 0}
define:
  interest: round(min(before, 500 GBP) * 1%, 0.01 GBP, down)
  balance: before + interest + amount
table:
  key: [account, n]
  sequence: {by: account, order: n}
  carry:
    before: {from: balance, first: 100}
"""
HEADER = ["account", "n", "amount", "balance"]


def pounds(pence):
    return f"{pence // 100}.{pence % 100:02}"


def statement(accounts, length, *, shuffled=True):
    rows, draw = [], random.Random(1)
    for account in range(accounts):
        balance = 10_000
        for n in range(1, length + 1):
            amount = draw.randrange(5_000)
            balance += min(balance, 50_000) // 100 + amount
            rows.append([f"A{account}", str(n), pounds(amount), pounds(balance)])
    if shuffled:
        draw.shuffle(rows)
    return [HEADER, *rows]


def problems(report):
    return {problem.row: problem.status for problem in report.rows.problems}


@pytest.mark.parametrize(("accounts", "length", "loops"), [(20, 12, 0), (2, 150, 1)])
def test_a_wrong_claim_blames_its_own_row_in_short_and_long_sequences(run, monkeypatch, accounts, length, loops):
    ran, real = [], Recurrence.run
    monkeypatch.setattr(Recurrence, "run", lambda *args: ran.append(real(*args)) or ran[-1])
    rows = statement(accounts, length)
    rows[40][3] = "1.00"
    rows[50][3] = ""
    report = run(ACCOUNT, rows)
    assert problems(report) == {41: "refuted", 51: "invalid"}
    assert (report.rows.verified, len([*filter(None, ran)])) == (accounts * length - 2, loops)
    assert [(claim.name, claim.status) for claim in report.claims] == [("key_is_unique", "verified")]


@pytest.mark.parametrize(
    ("column", "cell", "first", "said"),
    [
        (2, "n/a", 4, "past row 4"),
        (2, "", 4, "`amount`: the cell is empty"),
        (2, "-900.00", 5, "past row 5, earlier in this sequence: `before (carried)`"),
        (1, "4", 4, "past row"),
    ],
)
def test_after_a_row_with_no_value_the_rest_of_its_sequence_is_invalid(run, column, cell, first, said):
    rows = statement(2, 8, shuffled=False)
    rows[3][column] = cell
    report = run(ACCOUNT, rows)
    assert [row for row, status in problems(report).items() if status == "invalid"] == [*range(first, 10)]
    assert said in report.rows.problems[-1].reason and report.rows.verified == 10


def test_a_carried_input_with_a_column_is_compared_and_may_open_the_sequence(results, run):
    rows = "account,n,amount,Before\nA,1,1,200\nA,2,1,203\nA,3,1,999\nA,4,1,209.09\n"
    report, written = results(ACCOUNT.replace(", first: 100", ""), rows)
    assert problems(report) == {4: "refuted"}
    assert [row["verified_before"] for row in written] == ["200.00", "203.00", "206.03", "209.09"]
    assert problems(run(ACCOUNT, rows))[2] == "refuted"


def test_an_opening_cell_alone_is_no_check(run, results):
    rule = ACCOUNT.replace(", first: 100", "").replace("  key: [account, n]\n", "")
    rows = "account,n,amount,before\nA,1,1,200\nB,1,1,77\n"
    assert "nothing to check" in run(rule, rows).errors[0].message
    assert results(rule, rows)[0].rows.only_computed
    longer = run(rule, rows + "A,2,1,203\n")
    assert longer and not longer.rows.totals


def test_a_sequence_needs_a_first_value_and_takes_no_set(run):
    rows = statement(1, 2)
    assert "add `first: VALUE`" in run(ACCOUNT.replace(", first: 100", ""), rows).errors[0].message
    assert "is carried" in run(ACCOUNT, rows, values={"before": "5"}).errors[0].message


KINDS = """\
inputs:
  day: date
  minutes: minute
  opening: hour
  last_day: {type: date, optional: true}
  state: {fields: {hours: hour, mood: [calm, busy], was_long: bool}}
  recent: {list: minute}
  worked: hour
define:
  gap: day - last_day if present(last_day) else 0 day
  after:
    record:
      hours: state.hours + minutes
      mood: '"busy" if state.was_long else "calm"'
      was_long: minutes > 30 minute
  window: '[recent[len(recent) - 1], minutes] if len(recent) > 0 else [minutes]'
  in_minutes: minutes + worked
  mood: after.mood
  two: sum(window)
claims:
  same: after.hours + opening == in_minutes
table:
  sequence: {order: as_written}
  carry:
    last_day: {from: day}
    state: {from: after, first: {hours: 0, mood: calm, was_long: false}}
    recent: {from: window, first: []}
    worked: {from: in_minutes, first: opening}
  claims:
    last: max(r.worked + r.minutes for r in rows) == sum(r.minutes for r in rows) + 2 hour
"""


@pytest.mark.parametrize("with_list", [True, False])
def test_dates_records_lists_and_other_units_are_carried(run, with_list):
    rule = KINDS.replace("after.hours + opening", "after.hours + 2 hour")
    rule = rule if with_list else rule.replace("from: window", "from: recent").replace("sum(window)", "minutes")
    rule = rule if with_list else "".join(line for line in rule.splitlines(True) if "recent" not in line)
    rows, day, before = [["day", "minutes", "opening", "gap", "mood", "two"]], date(2026, 1, 1), 0
    for at in range(70):
        day, minutes = day + timedelta(at % 3), at * 7 % 50
        mood, two = "busy" if before > 30 else "calm", minutes + before * with_list
        rows.append([str(one) for one in (day, minutes, "" if at else 2, at % 3, mood, two)])
        before = minutes
    report = run(rule, rows)
    assert report and report.rows.verified == 70, report.errors


@pytest.mark.parametrize(("kind", "said"), [("GBP", "is not a multiple of 0.01"), ("number", "1,000 digits")])
def test_a_value_that_is_never_rounded_stops_its_sequence(run, kind, said):
    rule = ACCOUNT.replace("round(min(before, 500 GBP) * 1%, 0.01 GBP, down)", "before / 7 ** 200").replace("GBP", kind)
    report = run(rule + "claims: {grows: balance > 0}", [row[:3] for row in statement(1, 9, shuffled=False)])
    assert report.rows.invalid and said in report.rows.problems[0].reason


def _shifted(proposal):
    return replace(proposal, nexts={name: Amounts(one.units + 1, one.step) for name, one in proposal.nexts.items()})


@pytest.mark.parametrize("count", [3, 30])
@pytest.mark.parametrize("change", [_shifted, lambda one: replace(one, is_given=np.zeros_like(one.is_given))])
def test_a_wrong_or_missing_link_is_an_error(run, monkeypatch, change, count):
    real = CarryProposer.propose
    monkeypatch.setattr(CarryProposer, "propose", lambda *args: change(real(*args)))
    assert run(ACCOUNT, statement(1, count)).status == "error"


def test_a_sequence_that_stops_in_one_part_stays_stopped_in_the_next(run, monkeypatch):
    monkeypatch.setattr(spill, "ROOM", spill.Room(held=0, part=6000, splitting=9000, lookup=6000))
    rows = statement(1, 500, shuffled=False)
    rows[200][2] = "n/a"
    found = run(ACCOUNT, rows).rows
    assert (found.verified, found.invalid, found.carried) == (199, 301, {"before": "balance"})


def test_a_closing_balance_in_a_totals_row_is_not_taken_for_a_wrong_sum(run):
    rows = [HEADER, ["A", "1", "10.00", "111.00"], ["A", "2", "20.00", "132.11"], ["Subtotal", "", "30.00", "132.11"]]
    (error,) = run(ACCOUNT, rows).errors
    assert error.line == 4 and "closing value" in error.message and "--totals-rows 4" in error.message
    assert run(ACCOUNT, rows, totals_rows="4").verified
    rows[-1][2] = "31.00"
    assert run(ACCOUNT, rows, totals_rows="4").status == "refuted"
