"""`verify diff --rows`: who gains and loses, and the total cost."""

import csv
import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest

import proofmint
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.kernel.status import Status
from proofmint.proposer import folds

OLD = """
inputs: {gross: {type: EUR, min: 0}}
define:
  tax: round(gross * 20%, 0.01 EUR, half_up)
  net: gross - tax
  band: '"high" if gross > 100 EUR else "low"'
mint: [net, band]
"""
NEW = OLD.replace("gross * 20%", "max(gross - 50 EUR, 0) * 30%").replace("> 100", "> 200")
ROWS = "id,team,gross,net\na,x,100,80\nb,y,150,120\nc,x,300,240\nd, x ,50,40\n"


@pytest.fixture
def effect(write):
    def effect(old=OLD, new=NEW, rows=ROWS, **keywords):
        rows = write(rows, "rows.csv") if isinstance(rows, str) else rows
        return proofmint.diff(write(old, "old.yaml"), write(new, "new.yaml"), rows=rows, cache=False, **keywords)

    return effect


def changes(report):
    return {one.name: one.change for one in report.effects or pytest.fail(report.to_json())}


@pytest.mark.parametrize(("require", "checker"), [(None, "z3"), ("lean", "lean")])
def test_who_gains_and_loses(effect, tmp_path, require, checker):
    report = effect(by="team", out=tmp_path / "out.csv", require=require, timeout=300)
    net, band = report.effects
    assert (report.status, net.old, net.new, net.change) == (Status.REFUTED, "480.00", "480.00", "0.00")
    assert (net.gains.rows, net.gains.total, net.losses.rows, net.losses.total) == (2, "15.00", 1, "-15.00")
    assert [(one.row, one.cells["id"], one.change) for one in net.gains.largest] == [
        (5, "d", "10.00"),
        (2, "a", "5.00"),
    ]
    assert [(one.group, one.rows, one.changed) for one in net.groups] == [({"team": "x"}, 3, 3), ({"team": "y"}, 1, 0)]
    assert (band.changed, band.examples[0].old, band.examples[0].new, band.gains) == (1, "high", "low", None)
    assert checker in net.checked_by and "own `net` is not read" in report.warnings[0]
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines[0].endswith("old_net,new_net,change_net,old_band,new_band,change_band")
    assert lines[2] == "b,y,150,120,verified,,120.00,120.00,0.00,high,low,true"
    assert proofmint.batch(tmp_path / "old.yaml", tmp_path / "out.csv")


def test_the_figures_are_those_of_a_plain_loop_over_many_parts(effect, monkeypatch):
    monkeypatch.setattr(text, "FIRST_BYTES", 900)
    monkeypatch.setattr(text, "PART_BYTES", 900)
    draw = random.Random(4)
    rows = [(f"e{at}", str(draw.randrange(12)), 10 * draw.randrange(40)) for at in range(400)]
    lines = ["id,team,gross", *(",".join(map(str, row)) for row in rows), f"Total,,{sum(row[2] for row in rows)}"]
    (net,) = effect(rows="\n".join(lines), by="team", only="net", jobs=2).effects
    gaps = [(Decimal(gross) / 5 - Decimal(max(gross - 50, 0)) * 3 / 10, at + 2) for at, (*_, gross) in enumerate(rows)]
    for one in (net, *net.groups):
        own = [gap for gap, row in zip(gaps, rows, strict=True) if one.group in (None, {"team": row[1]})]
        assert (one.rows, Decimal(one.change)) == (len(own), sum(gap for gap, _ in own))
        assert one.losses.rows == sum(gap < 0 for gap, _ in own)
        assert [row.row for row in one.losses.largest] == [row for _, row in sorted(own)[: 1 if one.group else 5]]
    assert [one.group["team"] for one in net.groups] == list(map(str, range(12)))


def test_only_a_table_that_does_not_change_is_verified(effect):
    report = effect(new=OLD.replace("gross * 20%", "gross / 5 if gross < 1000 EUR else 0"))
    assert report and [one.name for one in report.claims] == ["net_unchanged", "band_unchanged"]


@pytest.mark.parametrize(
    ("new", "row", "status"),
    [
        (NEW, "e,z,,1", Status.INVALID),
        (OLD.replace("min: 0", "min: 0, max: 500"), "e,z,501,1", Status.INVALID),
        (NEW.replace("gross - tax", "gross - tax + 0 EUR * (1 EUR / gross)"), "e,z,0,0", Status.UNKNOWN),
        (NEW, "Total,,601,", Status.UNKNOWN),
    ],
)
def test_figures_that_lack_a_row_never_look_whole(effect, new, row, status):
    report = effect(new=new, rows=ROWS + row, by="team")
    assert (report.status, report.effects, report.partial_effects[0].rows) == (status, None, 4)
    assert sum(one.left_out for one in report.partial_effects[0].groups) == report.rows.total - 4
    assert all("`new_net`" in one.reason for one in report.rows.problems if one.status is Status.REFUTED)
    assert '"effects"' not in report.to_json() and not report.rows.totals


def test_a_wrong_sum_is_caught(effect, monkeypatch):
    right = folds.running_totals
    monkeypatch.setattr(folds, "running_totals", lambda *given: right(*given) + 1)
    report = effect()
    assert (report.status, report.effects, report.partial_effects) == (Status.ERROR, None, None)


def test_each_version_reads_its_inputs_in_its_own_way(effect):
    old = "inputs: {fee: {type: EUR, default: 1}, lines: {list: {fields: {price: EUR}}}}\n"
    old += "define: {due: fee + sum(one.price for one in lines)}"
    new = "inputs: {fee: {type: EUR, default: 2}, rate: number,"
    new += " lines: {list: {fields: {price: EUR, count: {type: integer, default: 3}}}}}\n"
    new += "define: {due: fee + rate * sum(one.price * one.count for one in lines)}"
    rows = "order,item,price,count,fee\nA,x,10,,\nB,x,1,2,5\nA,y,20,1,\n"
    assert "`rate`" in effect(old, new, rows, group_by="order").errors[0].message
    flags = {"group_by": "order", "values": {"rate": "1"}}
    assert "lines differ" in effect(old, new, rows, by="item", **flags).errors[0].message
    report = effect(old, new, rows, as_arrow=True, **flags)
    assert report.arrow["change_due"].to_pylist() == [21, 1, None]
    (due,) = report.effects
    assert [(one.cells, one.old, one.new) for one in due.gains.largest] == [
        ({"order": "A"}, "31.00", "52.00"),
        ({"order": "B"}, "6.00", "7.00"),
    ]


def test_units_are_converted_and_never_guessed(effect):
    old, new = "inputs: {t: hour}\ndefine: {paid: t}", "inputs: {t: minute}\ndefine: {paid: t + 1 minute}"
    assert "--unit t=UNIT" in effect(old, new, "t\n2\n").errors[0].message
    (paid,) = effect(old, new, "t\n2\n", units={"t": "hour"}).effects
    assert (paid.unit, paid.old, paid.new) == ("minute", "120", "121")
    assert "USD" in effect(OLD, OLD.replace("EUR", "USD")).errors[0].message


def test_one_rule_with_two_values_of_an_input_and_results_in_a_frame(effect):
    rule = "inputs: {x: EUR, n: integer}\ndefine: {slip: {record: {share: x / n, twice: 2 * x}}}"
    report = effect(rule, rule, pa.table({"x": [1, 3]}), values={"old.n": "2", "new.n": "3"}, as_arrow=True)
    assert changes(report) == {"slip.share": "-2/3", "slip.twice": "0.00"}
    assert report.arrow["change_slip.share"].to_pylist() == ["-1/6", "-0.50"]


YEAR = """
inputs: {pay: EUR, paid: EUR, extras: {list: {fields: {amount: EUR}}}}
define:
  tax: min((pay + sum(one.amount for one in extras)) * 10%, 25 EUR - paid)
  paid_to_date: paid + tax
table:
  key: [who, month]
  sequence: {by: [who], order: month}
  carry: {paid: {from: paid_to_date, first: 0}}
  join: {extras: {table: extras, on: [who, month]}}
"""


@pytest.mark.parametrize("first", [", first: 0", ""])
def test_each_version_carries_its_own_values(effect, write, tmp_path, first):
    rows = "who,team,month,pay,paid\nA,x,2,100,\nA,x,1,100,0\nB,y,1,10,0\nA,x,3,100,\n"
    old, more = YEAR.replace(", first: 0", first), {"extras": write("who,month,amount\nB,1,10\n", "extras.csv")}
    report = effect(old, old.replace("10%", "20%"), rows, tables=more, by="team", out=tmp_path / "out.csv")
    assert [one.change for one in report.effects[0].groups] == ["0.00", "2.00"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["change_tax"] for row in csv.DictReader(file)] == ["-5.00", "10.00", "2.00", "-5.00"]
    twice = effect(old, old.replace("10%", "20%"), rows + "B,y,1,10,0\n", tables=more, by="team")
    assert twice.effects is None and twice.exit_code > 1


def test_the_command(write, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    write(OLD, "old.yaml"), write(NEW, "new.yaml"), write(ROWS + "e,z,,1", "rows.csv")

    def verify(flags):
        return run_command(["diff", "old.yaml", "new.yaml", *flags.split()]), "".join(capsys.readouterr())

    code, printed = verify("--rows rows.csv --by team")
    assert code == 2 and "partial   net: old 480.00, new 480.00, change 0.00 EUR, over only 4 of 5 rows" in printed
    assert "row 4 (id c, team x): 240.00 → 225.00, -15.00" in verify("--rows rows.csv --format github")[1]
    assert json.loads(verify("--rows rows.csv --json --only tax")[1])["partial_effects"][0]["name"] == "tax"
    assert "did you mean" in verify("--rows rows.csv --by taem")[1].lower()
    assert "add --rows" in verify("--by team")[1]


def test_with_no_mint_a_helper_is_compared_only_if_every_row_works_it_out(effect):
    rule = "inputs: {x: EUR, n: integer}\ndefine: {fee: x / 10, share: x / n, due: fee + (share if n > 0 else 0)}"
    report = effect(rule, rule.replace("10", "5"), "x,n\n10,0\n10,2\n")
    assert changes(report) == {"fee": "2.00", "due": "2.00"}


@pytest.mark.parametrize(("before", "after"), [("b + pay", "b - pay"), ("first: 0", "first: 1")])
def test_a_running_total_is_compared_and_not_added_up(effect, before, after):
    rule = "inputs: {x: EUR, b: EUR}\ndefine: {pay: 2 * x, ytd: b + pay}\n"
    rule += "table: {sequence: {order: n}, carry: {b: {from: ytd, first: 0}}}"
    report = effect(rule, rule.replace(before, after), "n,x\n1,5\n2,5\n")
    assert (report.status, changes(report), report.effects[1].changed) == (
        Status.REFUTED,
        {"pay": "0.00", "ytd": None},
        2,
    )


@pytest.mark.parametrize("last", ["take: x - tax", "net: x - tax, take: net - 5 EUR"])
def test_a_result_of_one_version_keeps_the_two_from_agreeing(effect, last):
    rule = "inputs: {x: EUR}\ndefine: {tax: x / 5, net: x - tax}"
    report = effect(rule, rule.replace("net: x - tax", last), "x\n5\n")
    assert report.status is Status.UNKNOWN and "--only" in report.claims[-1].reason
