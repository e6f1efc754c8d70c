"""Every row and column of a text file is checked, listed as passed over, or stops the run."""

import json

import pytest

from proofmint.pipeline.features.batch.near_names import near_name
from proofmint.pipeline.features.batch.reading import DecimalMark
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.tables import batch
from proofmint.pipeline.frontends.cli.table_text import render_batch
from proofmint.pipeline.kernel.status import Status

LIMIT = "inputs: {amount: EUR}\nclaims: {small: amount <= 1000 EUR}\n"
NET = "inputs: {gross: EUR}\ndefine: {tax: gross * 20%, net: gross - tax}\n"
ECHO = "inputs: {x: number, on: date}\ndefine: {y: x, day: on}\nmint: [y, day]\n".replace("on", "due")


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(text, "FIRST_BYTES", 100)
    monkeypatch.setattr(text, "PART_BYTES", 300)


def passed_over(report):
    return {one.reason: (one.count, one.rows) for one in report.rows.passed_over}


def test_titles_blank_rows_and_repeated_headers_are_listed(run, small_parts):
    page = "id,gross,net,,Note\n" + "a,100,80,,x\n" * 30 + ",,,,\n"
    report = run(NET, "Payroll,March\nEmployees,90\nYear:,2025,2026\n\n" + page + page + "\ufeff" + page)
    assert (report.status, report.rows.verified) == (Status.VERIFIED, 90)
    assert passed_over(report) == {
        "above the header": (3, (1, 2, 3)),
        "blank": (4, (4, 36, 68, 100)),
        "repeats the header": (2, (37, 69)),
    }
    found = json.loads(report.to_json())["rows"]
    assert [one["header"] for one in found["unchecked_columns"]] == ["id", "column 4", "Note"]
    assert {"reason": "repeats the header", "count": 2, "rows": [37, 69]} in found["passed_over"]
    shown = render_batch(report)
    assert "rows 1, 2, 3: above the header" in shown
    assert "`id`, `column 4`, `Note`" in shown


@pytest.mark.parametrize(
    "above",
    ["gross,tax,Net pay\n100,99,1\n\n", "100,99,1\n", "name,x,y,z,tax,gross\nBo,,,,,5\n", "Bo,#REF!,#REF!\n"],
)
def test_data_above_the_header_stops_the_run_until_the_row_is_named(run, above):
    rows, header = above + "gross,tax,net\n100,20,80\n", above.count("\n") + 1
    assert f"--header-row {header}" in run(NET, rows).errors[0].message
    told = run(NET, rows, header_row=header)
    assert told.verified
    assert sum(one.count for one in told.rows.passed_over) == header - 1


@pytest.mark.parametrize(
    ("rows", "invalid"),
    [
        ("amount,note\n1,500.00,\n2,750.00,\n900.00,\n", [2, 3]),
        ("amount,note\n1,500.00,\n2,750.00,\n", [2, 3]),
        ("amount,note\n12,50,\n7,25,\n", [2, 3]),
        ("amount,note\n" + "1,500.00,\n" * 60 + "900,\n", list(range(2, 12))),
        ("amount,note\n900,a,\n800,,\n1,500.00,b,\n", [4]),
        ("amount,note\n900,a,\n800,,\n", []),
        ("amount,note\n900,a\n800\n", []),
        ("amount,note\n900.00\n1,500.00\n800.00,a\n", [3]),
        ("amount,fee\n9,\n1,500.00\n", []),
        ("id,amount,balance\na,900,5\n5000,12\n", [3]),
        ('who,amount,balance\n"TV 55"","5000.00","7"\n"b","1","2"\n', [2]),
        ('who,amount,note\n"TV 55"","5000.00","7"\n', [2]),
        ('who,amount\n"pipe,5000\nb,6000\ntube 5",200\nc,1\n', [2]),
        ('who,amount,size,note\n"TV,5000,55",7\n', [2]),
        ('who,amount,note\n"Roe, Ann",7\n', []),
        ('amount,who\n5,"pipe\n6000,tube 5"\n', [2]),
        ('who,amount\n"1 Main St, Flat 2\nLeeds, UK",200\n"Big" shop,5\n', []),
    ],
)
def test_a_row_whose_cells_have_shifted_is_invalid(run, small_parts, rows, invalid):
    report = run(LIMIT, rows)
    assert [(one.row, one.status) for one in report.rows.problems] == [(row, Status.INVALID) for row in invalid]
    assert report.verified == (not invalid)


def test_a_stray_quote_in_the_header_cannot_swallow_rows(run):
    assert "quote" in run(LIMIT, 'amount,"note\n5000,"a"\n5,b\n').errors[0].message


@pytest.mark.parametrize("line", ['{"amount": null}', '{"amount": ""}', "{}", "null"])
def test_a_json_record_with_nothing_in_it_is_invalid(run, line):
    report = run(LIMIT, f'{{"amount": 1}}\n\n{line}\n')
    assert ([one.row for one in report.rows.problems], passed_over(report)) == ([3], {"blank": (1, (2,))})


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("place", [0, 40, 80])
@pytest.mark.parametrize(
    ("doubtful", "settling", "read"),
    [
        ("12.500,2025-01-01", '"0,5",2025-01-01', ["12500", "2025-01-01"]),
        ("12.500,2025-01-01", "0.5,2025-01-01", ["12.5", "2025-01-01"]),
        ("1,03.04.2025", "1,04.13.2025", ["1", "2025-03-04"]),
        ("1,03/04/2025", "1,13/04/2025", ["1", "2025-04-03"]),
    ],
)
def test_a_cell_anywhere_settles_its_column(write, tmp_path, small_parts, jobs, place, doubtful, settling, read):
    rows = ["7,2025-01-01"] * 80
    rows.insert(20, doubtful)
    rows.insert(place, settling)
    table, out = write("\n".join(["x,due", *rows]), "rows.csv"), tmp_path / "out.tsv"
    assert batch(write(ECHO), table, out=out, jobs=jobs).rows.verified == 82
    assert out.read_text().splitlines()[rows.index(doubtful) + 1].split("\t")[-2:] == read


def test_a_column_that_is_written_both_ways_settles_nothing(run, small_parts):
    top = "amount\n0.50\n12.500\n" + "7\n" * 400
    assert run(LIMIT, top).verified
    (error,) = run(LIMIT, top + '"0,50"\n').errors
    assert (error.line, "both ways" in error.message, "--decimal" in error.message) == (3, True, True)


def test_the_rarer_mark_of_a_whole_column_makes_its_rows_invalid(run, small_parts):
    report = run(LIMIT, "amount;who\n0.50;a\n" + "7;a\n" * 100 + "0,50;a\n" * 5)
    assert ([one.row for one in report.rows.problems], report.rows.columns[0].decimal) == ([2], "comma")


def test_another_column_settles_a_rate_but_not_three_decimals_of_money(run):
    rule = "inputs: {amount: EUR, rate: number}\nclaims: {small: amount * rate <= 1000 EUR}\n"
    assert run(rule, "amount,rate\n12.50,1.125\n").verified
    assert "--decimal" in run(rule, "amount,rate\n12.500,0.19\n").errors[0].message
    assert run(rule, "amount\n12\n", values={"rate": "1.125"}).verified
    assert "two ways" in run(rule, "rate\n1\n", values={"amount": "12.500 €"}).errors[0].message
    assert (
        "two ways" in run(rule, "amount\n12\n", values={"rate": "1.125"}, decimal=DecimalMark.COMMA).errors[0].message
    )


def test_a_json_number_is_never_in_doubt_but_a_json_string_is(run):
    assert run(LIMIT, '{"amount": 12.500}\n{"amount": "0,50"}\n').verified
    assert "--decimal" in run(LIMIT, '{"amount": "12.500"}\n{"amount": 0.5}\n').errors[0].message


@pytest.mark.parametrize(
    ("cell", "is_lost"),
    [("1.23457e+06", True), ("1.23E+06", True), ("1e+05", False), ("2.5E6", False), ("1.234E+03", False)],
)
def test_an_exponent_that_hides_digits_is_refused(run, cell, is_lost):
    report = run(LIMIT.replace("1000", "9000000"), f"amount\n{cell}\n")
    assert ["lost digits" in one.reason for one in report.rows.problems] == [True] * is_lost
    assert report.verified != is_lost


@pytest.mark.parametrize(
    "header",
    [
        "nett",
        "NetPay",
        "Net Pay",
        "NETPAY",
        "net_amount",
        "Net (final)",
        "nte",
        "net2",
        "Net pay this period",
        "Net (no VAT)",
        "Netpayable",
        "Class 1 net",
    ],
)
def test_a_column_that_nearly_names_a_definition_stops_the_run(run, header):
    rows = f"gross,tax,{header}\n100,20,99\n"
    message = run(NET, rows).errors[0].message
    assert ("--column" in message, "--ignore" in message, f"`{header}`" in message) == (True, True, True)
    assert run(NET, rows, columns={"net": header}).status is Status.REFUTED
    aside = run(NET, rows, ignore=(header,))
    assert aside.verified
    assert [(one.header, one.ignored) for one in aside.rows.unchecked_columns] == [(header, True)]


def test_a_second_table_beside_the_first_stops_the_run(run):
    assert "a second `net`" in run(NET, "gross,net,,gross 2,net 2\n100,80,,200,5\n").errors[0].message


def test_a_short_row_of_amounts_above_the_header_stops_the_run(run):
    assert run(NET, "Bo,100,55\nname,dept,site,cc,gross,net\nb,x,y,z,100,80\n").errors[0].line == 1


@pytest.mark.parametrize("header", ["date", "note", "name", "Tax code", "tax_id", "network", "state", "Employee"])
def test_ordinary_headers_are_near_nothing(header):
    assert near_name(header, ["net", "tax", "rate", "employee_tax"], {"net", "tax", "employee_tax"}) is None


def test_ignore_sets_aside_an_exact_name_too_and_must_name_a_column(write):
    rule, rows = write(NET), write("gross,tax,net\n100,20,99\n", "rows.csv")
    assert batch(rule, rows, ignore=["Net"]).verified
    assert "no column `nte`" in batch(rule, rows, ignore=["nte"]).errors[0].message
    assert "both" in batch(rule, rows, ignore="net", columns={"net": "net"}).errors[0].message


@pytest.mark.parametrize("more", ["", "claims: {noted: {holds: gross > 0 EUR, advisory: true}}", "claims: {c: 1 < 2}"])
def test_a_run_that_compares_nothing_must_write_its_results_and_says_so(run, results, more):
    rule, rows = f"{NET}mint: [net]\n{more}", "gross,Take home\n100,1\n"
    assert "--out" in run(rule, rows).errors[0].message
    report, _ = results(rule, rows)
    assert (report.verified, report.rows.only_computed) == (True, True)
    assert render_batch(report).endswith("only computed, nothing compared)")


def test_groups_list_what_they_pass_over(run):
    rule = "inputs: {prices: {list: EUR}}\ndefine: {total: sum(prices)}\n"
    report = run(rule, "Title\nkey,prices,total\nA,1,3\n\nkey,prices,total\nA,2,\n", group_by="key")
    assert report.verified
    assert passed_over(report) == {"above the header": (1, (1,)), "blank": (1, (4,)), "repeats the header": (1, (5,))}
