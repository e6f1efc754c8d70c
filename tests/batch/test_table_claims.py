import json
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from proofmint.claims.check.loader import load
from proofmint.claims.core.evaluator import Evaluator
from proofmint.claims.core.types import CONTENT, PRESENT
from proofmint.pipeline.features.batch import block_check
from proofmint.pipeline.features.batch.across import by_keys, kept_table, table_claims
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.support.files import DiskFiles
from proofmint.proposer import folds

RULE = """\
inputs:
  id: text
  dept: text
  boss: {type: text, optional: true}
  hours: {type: number, min: 0}
  rate: GBP
  total: GBP
define:
  gross: hours * rate
  per_hour: gross / hours
  paid(people): sum(p.gross for p in people)
table:
  claims:
"""
# Each is true of some of the tables below, or would be with a small slip in its reduction.
REDUCED = [
    "paid(rows) / len(rows) < total",
    "all(r.gross <= sum(s.gross for s in rows) / 12 for r in rows)",
    'any(r.hours > 7 for r in rows if r.dept == "IT")',
    "max(r.per_hour for r in rows if r.hours > 0) - min(r.rate for r in rows) > 17 GBP",
    'max(-r.rate for r in rows if r.dept == "Ops") < -11 GBP',
    "len([r.per_hour for r in rows]) > 0",
    "total > 0 or sum(r.per_hour for r in rows) > 0",
    "max(r.rate / (r.hours + 1) for r in rows) > 20 GBP",
    "len(distinct([r.dept, r.id] for r in rows if r.hours > 2)) > 17",
    "sum(distinct(r.hours / 3 for r in rows)) == 12",
    "all(sum(r.gross for r in rows if r.dept == d) <= 1100 GBP for d in distinct(r.dept for r in rows))",
    'all(len([r for r in rows if r.dept == d]) > 7 for d in ["Ops", "IT"])',
    "all(r.boss in [s.id for s in rows] for r in rows if present(r.boss))",
    "all(r.rate < 2.5 * min(s.rate for s in rows if s.dept == r.dept) for r in rows)",
    "any(len([s for s in rows if present(s.boss) and s.boss == r.id]) > 1 for r in rows)",
]
ON_THE_LIST = [
    "sorted(r.gross for r in rows)[len(rows) - 1] > 200 GBP",
    "rows[0].hours < rows[len(rows) - 1].hours",
    "all(len([s for s in rows if s.rate > r.rate and s.dept == r.dept]) < 12 for r in rows)",
]


def with_claims(*claims, **named):
    named |= {f"c{at}": claim for at, claim in enumerate(claims)}
    return RULE + "".join(f"    {name}: {json.dumps(claim)}\n" for name, claim in named.items())


def people(seed, count=30):
    draw = random.Random(seed)
    return [
        {
            "id": f"Employee {draw.randrange(40)}",
            "dept": draw.choice(["Ops", "IT", "Sales"]),
            "boss": f"Employee {draw.randrange(40)}" if draw.random() < 0.1 * seed else None,
            "hours": draw.randrange(seed % 2, 9),
            "rate": draw.randrange(10, 30),
        }
        for _ in range(count)
    ]


def as_lines(rows):
    return "".join(json.dumps(row | {"gross": row["hours"] * row["rate"]}) + "\n" for row in rows)


def is_true(claim, rule, rows):
    """The exact evaluator's answer on the real list."""

    def fields(row):
        facts = {name: Fraction(value) if isinstance(value, int) else value for name, value in row.items()}
        facts["boss"] = {PRESENT: row["boss"] is not None, CONTENT: row["boss"] or ""}
        evaluator = Evaluator({var.term: facts[var.name] for var in rule.inputs if var.name in facts})
        return {
            name: evaluator.evaluate(named.term)
            for name, named in claim.fields.items()
            if name != "per_hour" or row["hours"]
        }

    listed = tuple(map(fields, rows))
    try:
        return Evaluator({claim.rows: listed, rule.inputs[-1].term: Fraction(85)}).holds(claim.condition.term)
    except KeyError:  # It has read a `per_hour` that fails.
        return False


@pytest.mark.parametrize("seed", [1, 2])
def test_reduced_claims_come_out_as_on_the_real_list(run, write, monkeypatch, seed):
    monkeypatch.setattr(text, "PART_BYTES", 1500)
    monkeypatch.setattr(by_keys, "BUCKET_LANES", 16)
    monkeypatch.setattr(kept_table, "LISTED_TEXTS", 5)
    monkeypatch.setattr(table_claims, "MOST_LISTED_ROWS", 30 if seed == 1 else 29)
    rule, rows = with_claims(*REDUCED, *ON_THE_LIST), people(seed)
    report = run(rule, as_lines(rows), values={"total": "85"})
    file = load(write(rule), DiskFiles(), for_rows=True)
    expected = ["verified" if is_true(claim, file.rule, rows) else "refuted" for claim in file.table.claims]
    expected[len(REDUCED) :] = expected[len(REDUCED) :] if seed == 1 else ["unknown"] * len(ON_THE_LIST)
    assert [claim.status for claim in report.claims] == expected
    assert {"verified", "refuted"} <= {*expected}


HEADER = "id,dept,hours,rate,gross\n"
SMALL = HEADER + "".join(f"E{at},Ops,{at},10,{10 * at}\n" for at in range(1, 9))
TOTAL = with_claims("sum(r.gross for r in rows) == total")


def test_a_refutation_gives_both_sides_or_the_rows(run):
    rule = with_claims(
        "sum(r.gross for r in rows) == total",
        "all(r.gross < total / 5 for r in rows)",
        "all(len([s for s in rows if s.hours < r.hours]) < 7 for r in rows)",
        'all(any(r.dept == d for r in rows) for d in ["Ops", "IT"])',
        mild={"holds": "any(r.hours > 8 for r in rows)", "advisory": "true"},
    )
    report = run(rule, "Payroll\n" + SMALL.replace("10,30", "10,31"), values={"total": "350"})
    mild, total, each, rank, listed = report.claims
    assert listed.reason.startswith('for "IT", no row of ')
    assert "is 360.00 GBP and `total` is 350.00 GBP, a difference of 10.00 GBP" in total.reason
    assert each.reason.startswith("on row 9 of ") and each.reason.endswith("also false on row 10")
    assert rank.reason.startswith("on row 10 of ")
    assert (mild.status, mild.advisory, total.checked_by, report.rows.refuted) == ("refuted", True, ("z3",), 1)


def test_lean_vouches_for_each_step(run, lean_checkers):
    rule = with_claims("sum(r.gross for r in rows) == total and len(distinct(r.id for r in rows)) == 8")
    report = run(rule, SMALL, values={"total": "360"}, checkers=lean_checkers)
    assert report and report.claims[0].checked_by == ("z3", "lean")


@pytest.mark.parametrize("row", ["E9,Ops,-1,10,-10", "E9,Ops,0,10,", "E9,Ops,0,10,0,0"])
def test_no_claim_is_verified_beside_an_invalid_row(run, row):
    (claim,) = run(TOTAL, f"{SMALL}{row}\n", values={"total": "360"}).claims
    assert claim.status == "unknown" and "1 of 9 has no right values" in claim.reason


def test_an_empty_cell_counts_only_where_a_claim_reads_it(run):
    rule = with_claims('all(r.dept == "Ops" for r in rows if r.hours > 0)', 'all(r.dept == "Ops" for r in rows)')
    guarded, plain = run(rule, SMALL + "E9,,0,10,0\n").claims
    assert (guarded.status, plain.status) == ("verified", "invalid") and "on row 10 of " in plain.reason


def test_a_text_that_nearly_matches_a_filter_is_not_passed_over(run):
    report = run(with_claims('sum(r.gross for r in rows if r.dept == "Ops") <= 360 GBP'), SMALL + "E9,OPS,1,10,10\n")
    assert (report.rows.invalid, report.claims[0].status) == (1, "unknown")


@pytest.mark.parametrize(
    ("rule", "rows", "said"),
    [
        (TOTAL, SMALL, "--set total=VALUE"),
        (with_claims("gross * len(rows) > 0"), SMALL, "differs from row to row"),
        (with_claims("len(rows) >= 0"), HEADER, "no rows"),
    ],
)
def test_a_claim_needs_rows_and_single_values(run, rule, rows, said):
    report = run(rule, rows)
    assert report.status == "invalid" and said in report.errors[0].message


def _lose_a_row(monkeypatch):
    real = block_check.KeptRows
    monkeypatch.setattr(block_check, "KeptRows", lambda rows, *more: replace(real(rows, *more), offsets=rows[1:]))


@pytest.mark.parametrize(
    "break_it",
    [
        lambda patch: patch.setattr(folds, "running_totals", lambda units, _: np.cumsum(units) + 100),
        lambda patch: patch.setattr(folds, "running_totals", lambda units, _: np.cumsum(units[:-1])),
        lambda patch: patch.setattr(folds, "extreme_places", lambda _, starts, **__: starts),
        lambda patch: patch.setattr(folds, "ascending_order", lambda keys: np.arange(len(keys[0]))[::-1]),
        lambda patch: patch.setattr(folds, "ascending_order", lambda keys: np.zeros(len(keys[0]), int)),
        _lose_a_row,
    ],
)
def test_a_wrong_proposal_is_an_error(run, monkeypatch, break_it):
    break_it(monkeypatch)
    rule = with_claims("len(distinct(r.id for r in rows)) * max(r.gross for r in rows) + paid(rows) > 0")
    assert run(rule, SMALL).status == "error"
