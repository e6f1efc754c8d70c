"""Exports in workbooks: Excel tables, column letters, and cells that are stored as times or percentages."""

import datetime

import pytest
import xlsxwriter

from proofmint.pipeline.kernel.status import Status

NET = "inputs: {gross: EUR}\ndefine: {net: gross * 80%}\n"
PAY = [["who", "gross", "net"], ["Ann", 100, 80], ["Bo", 200, 160]]


@pytest.fixture
def book(tmp_path):
    """`cells` are blocks of rows by their top left corners. Those in `tables` are Excel tables of that name."""

    def book(cells, tables=None):
        with xlsxwriter.Workbook(path := tmp_path / "rows.xlsx") as made:
            sheet = made.add_worksheet("March")
            for corner, rows in cells.items():
                top, left = xlsxwriter.utility.xl_cell_to_rowcol(corner)
                if name := (tables or {}).get(corner):
                    options = {"name": name, "columns": [{"header": one} for one in rows[0]]}
                    sheet.add_table(top, left, top + len(rows) - 1, left + len(rows[0]) - 1, options)
                for row, values in enumerate(rows, top):
                    for column, one in enumerate(values, left):
                        value, code = one if isinstance(one, tuple) else (one, "General")
                        sheet.write(row, column, value, made.add_format({"num_format": code}))
        return path

    return book


def said(report):
    return " ".join([*(one.message for one in report.errors), *(one.reason for one in report.rows.problems)])


def passed(report):
    return {one.reason: list(one.rows) for one in report.rows.passed_over if one.rows and one.reason != "blank"}


def test_cells_beside_and_below_a_table_are_listed(run, book):
    cells = {
        "B3": PAY,
        "F2": [["Rates", 1, 2], ["VAT", 0.2, 3], ["a", 1], ["b", 2], ["c", 3]],
        "B8": [["Checked by", "Al"]],
    }
    report = run(NET, book(cells | {"B1": [["Payroll"]]}, {"B3": "Pay"}))
    assert (report.status, report.rows.total, report.rows.read_as["table"]) == (Status.VERIFIED, 2, "Pay")
    assert passed(report) == {
        "above the header": [1],
        "the cells outside the table `Pay`": [2, 3, 4, 5, 6],
        "below the table `Pay`": [8],
    }


def test_what_is_typed_on_to_a_table_is_checked_with_it(run, book):
    narrow = [row[:2] for row in PAY]
    for corner in ("C1", "E1"):
        report = run(NET, book({"A1": narrow, corner: [["Net (€)"], [80], [1]]}, {"A1": "Pay"}))
        assert (report.rows.verified, report.rows.refuted) == (1, 1)
    assert run(NET, book({"A1": PAY, "A4": [["Cy", 10, 9]]}, {"A1": "Pay"})).rows.refuted == 1
    assert run(NET, book({"A1": PAY, "A4": [["Cy", "n/a", "n/a"]]}, {"A1": "Pay"})).rows.invalid == 1
    report = run(NET, book({"A1": PAY, "A6": [["Total:", 300, 241]]}, {"A1": "Pay"}))
    assert (report.status, report.rows.total) == (Status.REFUTED, 2)


def test_data_further_below_a_table_stops_the_run_unless_the_table_is_named(run, book):
    path = book({"A1": PAY, "A6": [["Cy", 10, 9]]}, {"A1": "Pay"})
    assert "row 6 looks like data" in said(run(NET, path)) and "March!Pay" in said(run(NET, path))
    for name in ("March!Pay", "pay"):
        report = run(NET, path, sheet=name)
        assert (report.verified, passed(report)) == (True, {"below the table `Pay`": [6]})


def test_several_tables_on_a_sheet(run, book):
    wrong, rates = [PAY[0], ["Cy", 10, 9]], [["band", "from", "rate"], ["a", 0, 0.1], ["b", 500, 0.2]]
    beside = book({"A1": PAY, "E1": wrong}, {"A1": "Staff", "E1": "Temps"})
    assert "`Staff`, `Temps` all look like data" in said(run(NET, beside))
    assert run(NET, beside, sheet="Staff").verified and run(NET, beside, sheet="Temps").rows.refuted == 1
    stacked = book({"A1": PAY, "A6": wrong}, {"A1": "Staff", "A6": "Temps"})
    assert (run(NET, stacked).rows.total, run(NET, stacked, sheet="Temps").rows.total) == (3, 1)
    assert run(NET, stacked, sheet="Staff").rows.total == 2
    for first, second, rows in (("A1", "A6", [6, 7, 8]), ("A6", "A1", [1, 2, 3]), ("E1", "A1", [1, 2, 3])):
        report = run(NET, book({first: PAY, second: rates}, {first: "Pay", second: "Rates"}))
        assert (report.verified, passed(report)) == (True, {"the cells outside the table `Pay`": rows})


def test_a_letter_is_the_sheets_own(run, book):
    path = book({"C2": [["who", "Brutto"], ["Ann", 100], ["Bo", 200]], "AA3": [[80], [1]]})
    report = run(NET, path, columns={"gross": "D", "net": "AA"})
    assert [(one.row, one.column) for one in report.rows.problems] == [(4, "column AA")]
    report = run(NET, book({"B2": [["Ann", 100, 1], ["Bo", 200, 160]]}), columns={"gross": "C", "net": "D"})
    assert (report.rows.total, [one.row for one in report.rows.problems]) == (2, [2])
    path = book({"A1": [[None, 100, 1], ["Bo", 200, 160, "a", "b"]]})
    assert run(NET, path, columns={"gross": "B", "net": "C"}).rows.refuted == 1


def test_time_cells_are_durations_and_timestamps_are_dates(run, book):
    rule = "inputs: {took: minute, twin: minute, day: date}\nclaims: {same: took == twin and day == 2025-02-28}"
    late = (datetime.datetime(2025, 2, 28, 23, 59, 59), "yyyy-mm-dd hh:mm")
    spans = [(90, "h:mm"), (1.5, "mm:ss"), (2250, "[h]:mm"), (-90, "[h]:mm:ss"), (0, "h:mm")]
    rows = [[(minutes / 1440, code), minutes, late] for minutes, code in spans]
    assert run(rule, book({"A1": [["Took (h)", "twin", "day"], *rows]})).rows.verified == len(spans)
    assert "[h]:mm" in said(run(rule, book({"A1": [["took", "twin", "day"], [(1.25, "h:mm"), 360, late]]})))


def test_a_format_that_scales_is_not_applied_twice(run, book):
    rule = "inputs: {rate: {type: number, max: 1}}\nclaims: {usual: rate == 19%}"
    assert run(rule, book({"A1": [["Rate (%)"], [(0.19, "0%")]]})).verified
    assert run(rule, book({"A1": [["Rate (%)"], [19]]})).verified
    assert "--unit" in said(run(rule, book({"A1": [["Rate (%)"], [19], [(0.19, "0.0%")]]})))
    rule = "inputs: {sales: EUR}\nclaims: {large: sales > 1000000 EUR}"
    assert "--unit" in said(run(rule, book({"A1": [["Sales (in thousands)"], [(5000, "#,##0,")]]})))


def test_captions_in_a_sheet(run, book):
    rule = "inputs: {date: date, amount: EUR}\nclaims: {small: amount < 9 EUR}"
    day = (datetime.date(2025, 3, 1), "dd.mm.yy")
    rows = [["Date", "Memo", "Amount (€)"], ["Booked"], [day, "Rent for", 1], [None, "March"], [day, "Cash", 2]]
    report = run(rule, book({"A1": rows}))
    assert (report.verified, passed(report)) == (True, {"a caption": [2], "a wrapped description": [4]})
