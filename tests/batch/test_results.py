"""Results as a spreadsheet opens them, with their differences and the items of their lists."""

import codecs
import os
import shutil
import subprocess

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from proofmint.pipeline.features.batch.results import slicing
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records import results_record

THIRDS = "inputs: {x: EUR}\ndefine: {half: x / 2, third: x / 3}\nmint: [third]\n"
GERMAN = "Name;Nr;x;half\nMüller;00731;-1.234,50;-617,25\n=1+1;1234567890123456789;1,00;0,40\n"
PLAN = """
inputs: {loan: text, amount: USD, months: {type: integer, min: 0, max: 9}}
define:
  plan:
    fold: n in range(months)
    start: {record: {left: total, note: '"none"'}}
    next: {record: {left: plan.left - amount, note: '"last" if n + 1 == months else "more"'}}
    keep: all
  dues: '[amount for n in range(months)]'
  total: amount * months
claims: {named: loan != "none"}
mint: [plan, total]
"""
LOANS = 'loan,branch,amount,months,dues\nA,x,5.00,2,"[5, 5]"\nB,y,7.50,0,[]\nC,z,1.00,1,"[1.25, 3]"\nD,z,oops,1,[1]\n'
both_paths = pytest.mark.parametrize("copies", [1, 6])


def repeated(table, copies):
    header, _, rows = table.partition("\n")
    return f"{header}\n{rows * copies}"


def test_a_german_spreadsheet_opens_the_results_of_a_german_file(run, tmp_path):
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not installed")
    report = run(THIRDS, GERMAN.encode("cp1252"), out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"Name;Nr;")
    assert "`Nr`" in report.warnings[0]
    # Semicolons and German, with quoted cells as text, and with dates and formulas recognised as Excel does.
    options = "--infilter=CSV:59,34,76,1,,1031,true,true,false,false,false,0,true"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", options, "--convert-to", "xlsx", "--outdir", tmp_path, "out.csv"]
    subprocess.run(command, check=True, capture_output=True, timeout=300, cwd=tmp_path)
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (header[0], *header[6:]) == ("Name", "verified_half", "verified_third", "difference_half")
    assert [row[:5] + row[6:] for row in rows] == [
        ("Müller", "00731", -1234.5, -617.25, "verified", -617.25, -411.5, 0),
        ("'=1+1", "1234567890123456789", 1, 0.4, "refuted", 0.5, " 1/3", -0.1),
    ]


@pytest.mark.parametrize(
    ("table", "name", "line"),
    [
        ("x,half\n3.00,1.50\n", "a.csv", "3.00,1.50,verified,,1.50,1.00,0.00"),
        ("x;half\n3.00;1.50\n", "a.csv", "3.00;1.50;verified;;1.50;1.00;0.00"),
        ("x;half\n6;3\n", "a.csv", "6;3;verified;;3,00;2,00;0,00"),
        ("x|half\n3,00|1,50\n", "a.csv", "3,00;1,50;verified;;1,50;1,00;0,00"),
        ("x;half\n3,00;1,50\n", "a.tsv", "3,00\t1,50\tverified\t\t1.50\t1.00\t0.00"),
    ],
)
def test_results_are_written_as_their_table_is_and_read_like_it(run, tmp_path, table, name, line):
    first = run(THIRDS, table, out=tmp_path / name)
    assert (tmp_path / name).read_text("utf-8-sig").splitlines()[1] == line
    assert run(THIRDS, tmp_path / name).rows.totals == first.rows.totals


def test_stored_numbers_get_the_decimal_mark_of_the_results(results, tmp_path):
    pyarrow.parquet.write_table(pa.table({"id": ["1.2"], "x": [4.5], "half": ["2,25"]}), tmp_path / "rows.parquet")
    (row,) = results(THIRDS, tmp_path / "rows.parquet")[1]
    assert (row["id"], row["x"], row["difference_half"]) == ("1.2", "4,5", "0,00")


@both_paths
def test_each_format_has_each_difference(run, tmp_path, copies):
    rule = "inputs: {x: USD, n: integer}\ndefine: {share: x / n, slip: {record: {net: x, late: n > 2}}}\n"
    rows = "1.00,4,0.30,1.00,yes\n1.00,3,0.33,0.99,yes\n-9e16,1,9e16,9e16,no\n".replace("9e16", "9" + "0" * 16)
    table = repeated("x,n,share,slip.net,slip.late\n" + rows, copies)
    run(rule, table, out=tmp_path / "out.parquet")
    found, huge = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict(), f"{18 * 10**16}.00"
    assert found["difference_share"] == ["0.05", "-1/300", huge] * copies
    assert found["difference_slip.net"] == ["0.00", "-0.01", huge] * copies
    assert found["verified_slip.late"] == ["true", "true", "false"] * copies
    run(rule, table, out=tmp_path / "out.xlsx")
    assert [*openpyxl.load_workbook(tmp_path / "out.xlsx").active.values][1][-2:] == (0.05, 0)


@both_paths
def test_each_item_has_a_line(results, copies):
    _, rows = results(PLAN, repeated(LOANS, copies))
    shown = ["loan", "branch", "amount", "row_status", "row_item", "verified_total", "verified_plan.note"]
    shown += ["verified_dues", "claimed_dues", "difference_dues"]
    assert [[row[name] for name in shown] for row in rows] == [
        ["A", "x", "5.00", "verified", "1", "10.00", "more", "5.00", "5.00", "0.00"],
        ["A", "x", "", "verified", "2", "", "last", "5.00", "5.00", "0.00"],
        ["B", "y", "7.50", "verified", "", "0.00", "", "", "", ""],
        ["C", "z", "1.00", "refuted", "1", "1.00", "last", "1.00", "1.25", "0.25"],
        ["C", "z", "", "refuted", "2", "", "", "", "3.00", ""],
        ["D", "z", "oops", "invalid", "", "", "", "", "", ""],
    ] * copies


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_results_with_items_read_like_their_table_and_may_be_replaced(run, tmp_path, monkeypatch, name):
    first, again = run(PLAN, LOANS, out=tmp_path / name).rows, run(PLAN, tmp_path / name).rows
    assert (again.total, again.verified, again.refuted, again.totals) == (4, 2, 1, first.totals)
    assert again.passed_over[0].count == 2
    monkeypatch.setattr(results_record, "_remembered", lambda path: [])
    assert run(PLAN, LOANS, out=tmp_path / name).rows.results


@pytest.mark.parametrize(("name", "kind", "other"), [("fee", "USD", "0"), ("loan", "text", '"Z"')])
def test_another_rule_does_not_count_a_row_once_for_each_item(run, tmp_path, name, kind, other):
    run(PLAN, "loan,fee,amount,months\nA,7.00,5.00,3\n", out=(out := tmp_path / "out.csv"))
    rule = f"inputs: {{{name}: {kind}}}\nclaims: {{c: {name} != {other}}}\ntable: {{claims: {{n: len(rows) == 3}}}}\n"
    report = run(rule, out)
    assert (report.status, report.rows.verified, report.rows.invalid) == (Status.INVALID, 1, 2)
    assert "--ignore row_item" in report.rows.problems[0].reason
    assert run(rule, out, ignore=["row_item"]).status is Status.VERIFIED


def test_another_rule_does_not_group_the_lines_that_were_added_for_items(run, tmp_path):
    run(PLAN, "loan,fee,fees,amount,months\nA,7.00,21.00,5.00,3\n", out=(out := tmp_path / "out.csv"))
    rule = "inputs: {lines: {list: {fields: {fee: USD}}}}\ndefine: {fees: sum(one.fee for one in lines)}\n"
    report = run(rule, out, group_by="loan")
    assert report.status is Status.INVALID and "--ignore row_item" in report.model_dump_json()
    assert run(rule, out, group_by="loan", ignore=["row_item"]).status is Status.VERIFIED


def test_results_with_items_are_not_joined_in_silence(run, tmp_path):
    run(PLAN, "loan,fee,amount,months\nA,7.00,5.00,3\n", out=(out := tmp_path / "out.csv"))
    rule = "inputs: {loans: {list: {fields: {fee: USD}}}}\ndefine: {fees: sum(one.fee for one in loans)}\n"
    rule, table = rule + "table: {join: {loans: {table: book, on: [loan]}}}\n", "loan,fees\nA,21.00\n"
    assert "book.ignore=row_item" in run(rule, table, tables={"book": out}).errors[0].message
    assert run(rule, table, tables={"book": out}, options={"book": {"ignore": ["row_item"]}})


def test_a_line_with_an_amount_is_never_passed_over(run, tmp_path):
    run(PLAN, LOANS, out=(out := tmp_path / "out.csv"))
    out.write_bytes(out.read_bytes().replace(b"A,x,,", b"A,x,99.00,"))
    assert run(PLAN, out).rows.invalid == 2


@pytest.mark.parametrize("is_remembered", [True, False])
def test_edited_german_results_are_kept(run, tmp_path, monkeypatch, is_remembered):
    if not is_remembered:
        monkeypatch.setattr(results_record, "_remembered", lambda path: [])
    out = tmp_path / "out.csv"
    for _ in range(2):
        assert run(THIRDS, GERMAN, out=out).rows.results
    out.write_bytes(edited := out.read_bytes().replace(b"\n", b";difference_note\n"))
    assert (run(THIRDS, GERMAN, out=out).status, out.read_bytes()) == (Status.INVALID, edited)


def test_rows_with_items_come_out_the_same_in_slices(results, monkeypatch):
    table = repeated(LOANS.replace("C,z", "\nE,too,many,1,[],cells\nC,z").replace("oops", "1.00"), 4) + "Total,,,,\n"
    whole = results(PLAN, table)
    monkeypatch.setattr(slicing, "FIRST_SLICE_ROWS", 3)
    monkeypatch.setattr(slicing, "_SLICE_BYTES", 1)
    report, rows = results(PLAN, table)
    assert (rows, report.rows.problems, report.rows.passed_over) == (
        whole[1],
        whole[0].rows.problems,
        whole[0].rows.passed_over,
    )
