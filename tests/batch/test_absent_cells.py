"""Optional inputs, defaults, records, patterns and tolerances in tables."""

import json

import pytest
import xlsxwriter

from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.pipeline.frontends.cli.table_text import render_batch

RULE = r"""
inputs:
  gross: {type: USD, min: 0}
  bonus: {type: USD, min: 5, optional: true}
  left_on: {type: date, optional: true}
  fee: {type: USD, default: 1.50}
  team: {type: text, default: ""}
  code:
    pattern: '(?P<region>S)?(?P<number>\d+)L'
    fields: {region: {type: [S], optional: true}, number: {type: integer, max: 9999}}
    default: 0L
define:
  net:
    value: >
      gross + (bonus if present(bonus) else 0) - fee + code.number * 1 USD + (100 USD if present(code.region) else 0)
      + (day(left_on) * 1 USD if present(left_on) else 0) + (1000 USD if team == "A" else 0)
    within: 0.01 USD
"""
HEADER = "gross,bonus,left_on,fee,team,code,net\n"
ROWS = {
    "10,,,,,,8.50": "verified",
    "10,5,,0,,2L,17.00": "verified",
    "10,NULL,2025-01-03,,A,S2L,1113.50": "verified",
    "10,,,,,,8.51": "verified",
    "10,,,,,,8.49": "verified",
    "10,,,,,,8.511": "refuted",
    "10,,,,,,13.50": "refuted",
    "10,4,,,,,12.50": "invalid",
    "10,,,,,2X,10.50": "invalid",
    "10,,,,,12345L,12353.50": "invalid",
    "10,,,,null,,8.50": "invalid",
    "10,n/a,,,,,8.50": "invalid",
    ",,,,,,-1.50": "invalid",
}


@pytest.mark.parametrize("level", ["z3_checkers", "lean_checkers"])
@pytest.mark.parametrize(("copies", "path"), [(1, "single"), (4, "fast")])
def test_empty_cells_and_tolerances_on_each_path(request, results, level, copies, path):
    rows = [*ROWS] * copies if path == "fast" else [*ROWS][2:7]
    report, written = results(RULE, HEADER + "\n".join(rows), checkers=request.getfixturevalue(level))
    assert [row["row_status"] for row in written] == [ROWS[row] for row in rows]
    assert [one.name for one in report.rows.paths] == [path]
    assert report.tolerated == {"net": 2 * copies}
    assert {row["verified_net"] for row in written if row["net"] == "8.51"} == {"8.50"}
    assert report.defaults["fee"] == "1.50"
    assert report.rows.by_default["fee"] == sum(not row.split(",")[3] for row in rows)


def test_z3_checks_the_distance_that_the_evaluator_accepts(run, monkeypatch):
    for module in ("claims.lower.rows", "pipeline.features.batch.single"):
        monkeypatch.setattr(f"proofmint.{module}.are_equal", lambda *_: True)
    assert run(RULE, "gross,net\n10,8.51\n").verified
    assert run(RULE, "gross,net\n10,8.52\n").rows.verified == 0


def test_lean_checks_the_distance_that_a_plan_accepts(run, lean_checkers, monkeypatch):
    compute = ComputedRows.__init__

    def accept_all(rows, *arguments):
        compute(rows, *arguments)
        rows.agrees["net"] = rows.agrees["net"] | True

    monkeypatch.setattr(ComputedRows, "__init__", accept_all)
    table = "gross,net\n" + "10,8.51\n" * 6 + "10,8.52\n"
    assert run(RULE, table).verified  # At this level, the loop that runs a plan is trusted.
    assert not run(RULE, table, checkers=lean_checkers).verified


def test_a_missing_column_is_reported(run):
    report = run(RULE, "id,gross,net\na,10,9.00\n", values={"fee": "1", "bonus": "null"})
    assert report.verified and report.rows.without_column == ("left_on", "team", "code")
    assert "left_on: in every row" in render_batch(report)
    assert 'team = "": in 1 row, as there is no column' in render_batch(report)


@pytest.mark.parametrize("header", ["bonsu", "vonus", "Bonus paid", "LeftOn", "left", "fees", "tax code"])
def test_a_misspelt_header_never_means_absent(run, header):
    table = f"gross,{header},net\n10,7,8.50\n"
    assert "would count as absent" in run(RULE, table).errors[0].message
    assert run(RULE, table, ignore=(header,)).verified


def test_a_misspelt_key_never_means_absent(run):
    rows = [{"gross": 10, "bonus": 5, "net": 13.5}, {"gross": 10, "bonus": None, "net": 8.5}, {"gross": 10, "net": 8.5}]
    assert run(RULE, json.dumps(rows)).verified
    assert "`bonsu` nearly" in run(RULE, json.dumps([*rows, {"gross": 10, "bonsu": 5, "net": 8.5}])).errors[0].message


def test_all_missing_columns_and_empty_cells_come_at_once(run, pay):
    [error] = run(pay, "Gross pay,net\n1,1\n").errors
    assert "`gross`, `pretax` or `status`" in error.message and '--column "gross=Gross pay"' in error.message
    problems = run(pay, "gross,pretax,status,net\n,,,1\n").rows.problems
    assert [problem.column for problem in problems] == ["gross", "pretax", "status"]


def test_a_totals_row_adds_up_the_cells_as_written(run):
    table = "name,gross,bonus,fee,net\nAnn,10,5,,13.50\nBen,10,,2,8.00\nCy,10,6,1,15.00\nTotal:,30,{},3,36.50\n"
    assert run(RULE, table.format(11)).verified
    assert run(RULE, table.format(12)).status == "refuted"


LINES = """
inputs:
  lines: {list: {fields: {price: EUR, discount: {type: EUR, optional: true}, count: {type: integer, default: 1}}}}
define:
  total: sum(l.price * l.count - (l.discount if present(l.discount) else 0) for l in lines)
  kept: lines
"""


@pytest.mark.parametrize("copies", [1, 6])
def test_fields_that_are_left_out_of_a_list(results, copies):
    lines = [{"price": "2", "discount": "1"}, {"price": "2", "count": 3, "discount": None}]
    rows = [
        {"lines": lines, "total": "7", "kept": [lines[0] | {"count": 1}, {"price": 2, "count": 3}]},
        {"lines": lines, "total": "7", "kept": [lines[0] | {"count": 1}, {"price": 2, "count": 3, "discount": 0}]},
        {"lines": [{"price": "2", "discont": "1"}], "total": "2", "kept": [{"price": 2, "count": 1}]},
    ]
    report, written = results(LINES, json.dumps(rows * copies))
    assert [row["row_status"] for row in written] == [*["verified"] * 2, *["refuted"] * 2, "invalid"] * copies
    assert [row["verified_kept.discount"] for row in written[:2]] == ["1.00", ""]
    assert report.defaults == {"lines.count": "1"}


def test_grouped_lines_may_lack_a_column(run):
    report = run(LINES, "invoice,price,discount,total\nA,2,,3\nA,2,1,\n", group_by="invoice")
    assert report.verified and report.rows.without_column == ("lines.count",)
    misspelt = run(LINES, "invoice,price,discont,total\nA,2,,4\nA,2,1,\n", group_by="invoice")
    assert "nearly names `lines.discount`" in misspelt.errors[0].message


def test_the_columns_of_an_input_are_no_claim_about_a_list_made_of_them(run):
    lines = "invoice,amount,rate,category,{}\nA,10,19%,S,3.80\nA,10,19%,S,\n"
    assert run("use: proofmint:vat_breakdown", lines.format("vat_total"), group_by="invoice").verified
    assert run("use: proofmint:vat_breakdown", lines.format("MwSt"), group_by="invoice").status == "invalid"


def test_a_field_that_is_a_choice_may_be_set(run):
    rule = 'inputs: {p: {fields: {zone: [a, b], n: integer}}}\ndefine: {y: p.n if p.zone == "b" else 0}'
    assert run(rule, "n,y\n1,1\n", values={"p.zone": "b"}).verified


PERSON = """
inputs:
  person: {fields: {pay: USD, home: {fields: {rate: number}, optional: true}, extra: {type: USD, default: 0}}}
define:
  due: person.pay * (person.home.rate if present(person.home) else 1) + person.extra
"""


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ('{"person": {"pay": 10, "home": {"rate": "50%"}}, "due": 5}\n{"person": {"pay": 5}, "due": 5}', {}),
        ("person.pay,person.home.rate,due\n10,50%,5\n5,,5", {}),
        ("Pay;Rate;due\n10,0;0,5;5\n5;;5", {}),
        ("Wage,due\n4,5\n4,5", {"columns": {"person.pay": "Wage"}, "values": {"person.extra": "1.00"}}),
        ("id,due\na,5\nb,5", {"values": {"person": '{"pay": 5}'}}),
    ],
)
def test_a_record_comes_from_a_cell_from_columns_or_from_flags(run, table, flags):
    report = run(PERSON, table, **flags)
    assert report.verified and report.rows.total == 2
    assert {one.header for one in report.rows.unchecked_columns} <= {"id"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("person.extra,due\n1,5", "no column is called `person.pay`"),
        ("person.pay,person.exra,due\n5,1,5", "nearly names `person.extra`"),
        ('person,person.pay,due\n"{""pay"": 5}",6,5', "given twice"),
    ],
)
def test_the_columns_of_a_record_leave_no_doubt(run, table, message):
    assert message in run(PERSON, table).errors[0].message


@pytest.mark.parametrize(("rule", "headers"), [(RULE, ["bonus", "gross", "net"]), (PERSON, ["pay", "extra", "due"])])
def test_another_currency_in_a_format_is_still_refused(run, tmp_path, rule, headers):
    with xlsxwriter.Workbook(tmp_path / "rows.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, headers)
        sheet.write_row(1, 0, [5, 10, 13.5 if rule is RULE else 15])
        sheet.write(1, 0, 5, book.add_format({"num_format": "[$£-809]0.00"}))
    assert run(rule, tmp_path / "rows.xlsx").rows.invalid == 1
