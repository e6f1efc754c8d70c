"""The contract: what is checked in a row, and what a run comes to."""

import json
import subprocess
import sys

import pytest

from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.tables import batch
from proofmint.pipeline.kernel.status import Status


def test_a_mismatch_has_its_row_both_values_and_the_totals(run, pay, pay_rows):
    rows = pay_rows(8)
    assert run(pay, rows).verified
    rows[1][-1] = "1111.15"
    report = run(pay, rows)
    assert (report.status, report.exit_code, bool(report)) == (Status.REFUTED, 1, False)
    found = json.loads(report.to_json())["rows"]
    assert [found[key] for key in ("total", "verified", "refuted", "invalid", "checked_by")] == [8, 7, 1, 0, ["z3"]]
    (problem,), (total,) = report.rows.problems, report.rows.totals
    assert (problem.row, problem.column, problem.claimed, problem.right) == (2, "net", "1111.15", "1111.10")
    assert problem.difference == total.difference == "0.05"


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        (1, "", "`gross`: the cell is empty"),
        (2, " ", "`pretax`: the cell is empty"),
        (4, "", "`net`: the cell is empty"),
        (1, "2000.005", "not a multiple of 0.01"),
        (1, "-1", "below the minimum"),
        (1, "10000000.01", "above the maximum"),
        (2, "9999999", "breaks an assumption"),
        (3, "sngle", "did you mean `single`"),
        (4, "€12.00", "another currency"),
        (4, "1,2", "the row has 6 cells"),
        *((4, cell, "`net`: ") for cell in ("NaN", "#DIV/0!", "0x10", "-", ".", "1.2.3", "1-2", "--1", "12%", "10²")),
    ],
)
def test_a_bad_row_is_invalid_and_the_rest_go_on(results, pay, pay_rows, column, cell, reason):
    rows = pay_rows(8)
    rows[3][column] = cell
    report, found = results(pay, rows)
    assert (report.status, report.rows.verified, report.rows.problems[0].row) == (Status.INVALID, 7, 4)
    assert (found[2]["row_status"], found[2]["verified_net"]) == ("invalid", "")
    assert reason in found[2]["row_reason"]


def test_a_row_that_slipped_into_an_empty_last_cell_is_invalid(results):
    rule = "inputs: {a: USD, b: USD}\ndefine: {total: a + b}\nmint: [total]"
    _, rows = results(rule, "a,b,note\n1,2,\n1,234.50,2,\n3,4,\n")
    assert [row["row_status"] for row in rows] == ["verified", "invalid", "verified"]
    assert results(rule, "a,b\n1,2,\n3,4,\n")[0].verified


def test_an_empty_input_matters_only_where_it_is_reached(results):
    rule = (
        "inputs: {joint: bool, own: USD, other: USD}\ndefine: {income: own + other if joint else own}\nmint: [income]"
    )
    _, rows = results(rule, "joint,own,other\n" + "no,5,\nyes,5,\nYes,5,2\n" * 7)
    assert [row["verified_income"] or row["row_status"] for row in rows] == ["5.00", "invalid", "7.00"] * 7


def test_holds_claims_are_checked_on_each_row_and_the_others_once(results, pay, pay_rows):
    rule = f"""{pay}given: {{gross: 1, pretax: 2}}
examples: [{{given: {{gross: 10, pretax: 0, status: single}}, expect: {{tax: 1}}}}]
claims:
  small: tax < 500 USD
  noted: {{holds: 'status == "single"', advisory: true}}
  bounded: {{always: tax <= gross}}
"""
    report, rows = results(rule, pay_rows(8))
    statuses = {claim.name: claim.status for claim in report.claims}
    assert statuses == {"example_1": "verified", "bounded": "verified", "small": "refuted", "noted": "refuted"}
    assert [row["row_status"] == "verified" for row in rows] == [True] * 6 + [False] * 2
    assert "on 2 of 8 rows, first on row 8" in report.claims[2].reason
    assert results(rule, pay_rows(6))[0].verified
    assert results(rule.replace("always: tax <=", "always: tax <"), pay_rows(6))[0].status is Status.REFUTED


def test_set_and_column(run, pay):
    rows = "Brutto,status,Take home\n100.00,single,81.00\n"
    assert run(pay, rows, columns={"gross": "brutto", "net": "Take home"}, values={"pretax": "10 USD"}).verified


@pytest.mark.parametrize(
    ("rows", "reading", "code", "fix"),
    [
        ("", {}, "schema", "empty"),
        ("gross,pretax,status,net\n\n", {}, "schema", "no rows"),
        ("gross,pretax,status,nett\n1,0,single,1\n", {}, "schema", "--column net=nett"),
        ("Gross pay,pretax,status,net\n1,0,single,1\n", {}, "missing-input", '--column "gross=Gross pay"'),
        ("gross,pretax,status,net,NET\n1,0,single,1,2\n", {}, "schema", "could each be `net`"),
        ("gross,status,net\n1,single,1\n", {"values": {"pretax": "-1"}}, "bad-value", "below the minimum"),
        ("gross,status,net\n1,single,1\n", {"values": {"pretx": "1"}}, "unknown-name", "`pretax`"),
        ("gross,pretax,status,net\n1,0,single,1\n", {"values": {"pretax": "1"}}, "schema", "has a column too"),
        ("gross,pretax,status,net\n1,0,single,1\n", {"columns": {"tax": "due"}}, "unknown-name", "no column `due`"),
    ],
)
def test_a_table_that_cannot_be_checked_is_invalid(run, pay, rows, reading, code, fix):
    report = run(pay, rows, **reading)
    assert (report.status, report.errors[0].code) == (Status.INVALID, code)
    assert fix in report.errors[0].message


def test_every_mismatch_has_the_same_form_of_reason(results):
    rule = "inputs: {n: integer}\ndefine: {half: n * 0.5 USD, small: n / 8}\nclaims: {few: n < 25}"
    _, rows = results(
        rule,
        [["n", "half", "small"], *[[str(-n), "1.005", str(n % 2 or -n / 8)] for n in range(30)], ["30", "15", "3.75"]],
    )
    half = "`half` is claimed to be 1.005 USD, and it is {} USD"
    assert [rows[at]["row_reason"] for at in (2, 20)] == [half.format("-1.00"), half.format("-10.00")]
    assert rows[21]["row_reason"] == half.format("-10.50") + "; `small` is claimed to be 1, and it is -2.625"
    assert rows[30]["row_reason"].startswith("few: `n < 25` is false")


def test_parts_add_up_to_the_same(results, pay, pay_rows, monkeypatch):
    rows = [["Payroll"], [], *pay_rows(400)]
    for at in range(10, 400, 23):
        rows[at][-1], rows[at + 1], rows[at + 2][0] = "1.00", [], '"two\nlines, ""quoted"""'
    whole, found = results(pay, rows)
    assert [problem.row for problem in whole.rows.problems] == list(range(11, 400, 23))[:10]
    monkeypatch.setattr(text, "PART_BYTES", 700)
    in_parts, same = results(pay, rows)
    assert (in_parts.rows.problems, in_parts.rows.totals, same) == (whole.rows.problems, whole.rows.totals, found)


INVOICE = """
inputs:
  lines: {list: {fields: {price: EUR, count: integer}}}
  shipping: EUR
define:
  total: sum(line.price * line.count for line in lines) + shipping
"""


def test_group_by_gathers_lines_wherever_they_stand(results):
    table = "Invoice;item;Price;qty;shipping;total\nA;nut;1,50;2;1;6,25\nB;bolt;3;1;0;4\n\n"
    table += "A;pin;0,75;3;;\nC;x;1;1;0;2\nC;y;1;1;0;3\n"
    report, rows = results(INVOICE, table, group_by="invoice", columns={"lines.count": "qty"})
    found = [(row["Invoice"], row["row_status"], row["verified_total"]) for row in rows]
    right, invalid = ("A", "verified", "6.25"), ("C", "invalid", "")
    assert found == [right, ("B", "refuted", "3.00"), right, invalid, invalid]
    assert [(problem.of_row, problem.row) for problem in report.rows.problems] == [(None, 3), (6, 7)]
    assert [row["item"] for row in rows] == ["nut", "bolt", "pin", "x", "y"]


def test_a_line_with_no_key_stops_the_grouping(run):
    report = run(INVOICE, "invoice,price,count,shipping,total\nA,1,1,0,1\n,1,1,0,1\n", group_by="invoice")
    assert (report.status, report.errors[0].line) == (Status.INVALID, 3)


def test_the_function(write, pay, pay_rows, tmp_path):
    seen, rows = [], write("\n".join(map(",".join, pay_rows(9))), "rows.csv")
    assert batch(write(pay), rows, jobs=1, progress=lambda *now: seen.append(now)).rows.verified == 9
    assert seen == [(9, 1)]
    assert batch(write(pay), tmp_path / "none.csv").errors[0].code == "io"
    with pytest.raises(TypeError, match="float"):
        batch(write(pay), rows, values={"pretax": 0.1})


def test_the_command_reads_standard_input_and_prints_text_as_text(write, pay):
    rows = "gross,pretax,status,net\n100,0,single,90.01\n100,0,\x1b[2J,1\n"
    command = [sys.executable, "-m", "proofmint", "batch", write(pay), "-"]
    done = subprocess.run(command, input=rows, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (2, "")
    assert "row 2: `net`: claimed 90.01, right 90.00, difference 0.01" in done.stdout
    assert "row 3: `status`: `\\x1b[2J` is not one of" in done.stdout
    assert done.stdout.endswith("invalid (2 rows: 1 refuted, 1 invalid)\n")


@pytest.mark.parametrize("name", ["day_count.csv", "hmrc_ni.csv", "irs_2023.csv", "xrechnung.jsonl"])
def test_published_tables(shared, run, name):
    table = shared / "tables" / name
    expected = json.loads(table.with_suffix(".expect.json").read_text())
    report = run(table.with_suffix(".yaml").read_text(), table)
    assert report.status == expected["status"]
    assert expected["rows"].items() <= report.rows.model_dump().items()


def test_a_flat_run_imports_nothing_that_moves_or_carries_rows(write, pay, pay_rows):
    paths = write(pay, "rule.yaml"), write("".join(",".join(row) + "\n" for row in pay_rows(3)), "rows.csv")
    script = (
        "import sys, proofmint; assert proofmint.batch(*sys.argv[1:]);"
        "print([name.rpartition('.')[2] for name in sys.modules if '.moving.' in name or '.across.carry' in name])"
    )
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, timeout=120)
    assert done.stdout == "['table_options']\n", done.stderr
