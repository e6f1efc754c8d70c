"""What an export only hints at, or what one slip could turn round, stops the run."""

import openpyxl
import pytest

import proofmint
from proofmint.pipeline.kernel.status import Status

RECENT = "{type: date, min: 2000-01-01, max: 2049-12-31}"
BANK = "inputs: {date: date, amount: EUR}\nclaims: {small: amount < 100 EUR}"
HEAD, ROW = "Date,Description,Reference,Amount\n", "2025-01-13,Shop,INV-1,10.00\n"


def said(report):
    return " ".join([*(one.message for one in report.errors), *(one.reason for one in report.rows.problems)])


def column(run, kind, header, cells, claim="x == x", **flags):
    rows = f"id|{header}\n" + "".join(f"a|{cell}\n" for cell in cells.split(";"))
    return run(f"inputs: {{x: {kind}}}\nclaims: {{it: {claim}}}", rows, columns={"x": header}, **flags)


@pytest.mark.parametrize(
    "cells",
    [
        "22/12/31;23/12/31;24/12/31",
        "24/11/30;24/12/31;17/01/31;22/03/31",
        "24/03/25;25/03/25;23/04/25;24/04/25",
        "19/04/15;12/10/15;23/04/15",
        "25/02/10;25/02/14;25/02/29;25/03/05",
        "20.05.25;14.05.25;32.05.25",
    ],
)
def test_the_place_of_a_short_year_is_not_guessed(run, cells):
    report = column(run, RECENT, "Day", cells)
    assert report.status is Status.INVALID and "--dates ymd" in said(report)


def test_one_working_week_has_its_year_last(run):
    assert column(run, RECENT, "Day", "17.03.25;19.03.25;21.03.25", "year(x) == 2025").verified


@pytest.mark.parametrize(
    ("kind", "header", "cells", "cause"),
    [
        ("EUR", "amount_cents", "1250", "says `cents`"),
        ("EUR", "AmountUSD", "1250", "says `USD`"),
        ("EUR", "Amount $ net", "1250", "says `$`"),
        ("EUR", "Betrag Tsd. EUR", "1250", "says `Tsd`"),
        ("EUR", "Amount (€MM)", "1250", "says `MM`"),
        ("EUR", "Amount (EUR mil)", "1250", "says `mil`"),
        ("kg", "weight_grams", "1250", "says `grams`"),
        ("hour", "DurationInSeconds", "90", "says `Seconds`"),
        ("day", "Leave hours", "8", "says `hours`"),
        ("hour", "Took (min)", "1:30", "or minutes and seconds"),
        ("hour", "Took (s)", "1:30", "or minutes and seconds"),
        ("hour", "Took (h:mm)", "7.30", "holds a bare number"),
        ("hour", "Took (hh.mm)", "7.30", "written as `hh.mm`"),
        ("hour", "Took (dd:hh:mm)", "01:02:30", "written as `dd:hh:mm`"),
        ("day", "Leave", "8:00", "seldom 24"),
        ("day", "Leave (h:mm)", "8:00", "seldom 24"),
        ("EUR", "Fee", "€ -,50", "a minus or a zero"),
        ("date", "created_utc", "2025-01-31 23:30", "--time-zone"),
        ("date", "Date (Pacific Time)", "2025-01-31 23:30", "--time-zone"),
    ],
)
def test_a_unit_or_a_zone_among_a_headers_words_is_not_dropped(run, kind, header, cells, cause):
    report = column(run, kind, header, cells)
    assert report.status is Status.INVALID and cause in said(report), said(report)


@pytest.mark.parametrize(
    ("kind", "header", "cells", "claim", "flags"),
    [
        ("EUR", "amount_cents", "1250", "x == 12.50 EUR", {"units": {"x": "cents"}}),
        ("EUR", "amount_eur", "12", "x == 12 EUR", {}),
        ("EUR", "Overtime hours pay, plan B", "12", "x == 12 EUR", {}),
        ("integer", "amount_cents", "1250", "x == 1250", {}),
        ("hour", "Second day hours", "8", "x == 8 hour", {}),
        ("hour", "On call", "8:30", "x == 8.5 hour", {}),
        ("day", "Ran", "12:00", "x == 0.5 day", {"units": {"x": "h:mm"}}),
        ("date", "CreatedAtUtc", "2025-01-31 23:30", "month(x) == 2", {"time_zone": "Europe/Berlin"}),
    ],
)
def test_other_words_and_a_flag_leave_no_doubt(run, kind, header, cells, claim, flags):
    report = column(run, kind, header, cells, claim, **flags)
    assert report.verified, said(report)


@pytest.mark.parametrize("title", ["All amounts are in USD", "(in thousands of euros)", "Währung:,CHF", "in TEUR"])
def test_a_title_with_another_unit_puts_bare_amounts_in_doubt(run, title):
    rows = f"{title}\n{HEAD}{ROW}"
    assert "a title or a caption says" in said(run(BANK, rows))
    assert run(BANK, rows, units={"amount": "EUR"}).verified


def test_a_workbooks_title_counts_too(write, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Figures in $"], ["date", "amount"], ["2025-01-13", 5]):
        book.active.append(row)
    book.save(tmp_path / "rows.xlsx")
    assert "a title or a caption says" in said(proofmint.batch(write(BANK), tmp_path / "rows.xlsx"))


def test_a_caption_that_states_a_currency_is_compared_with_the_rules(run):
    assert run(BANK, f"Amounts in EUR up to 10.000\n{HEAD}{ROW * 30}Currency: EUR\n{ROW}").verified
    assert "`USD`" in said(run(BANK, f"{HEAD}{ROW}Currency: USD\n{ROW}"))
    assert run(BANK, f"{HEAD}{ROW * 30}Currency: USD\n{ROW}").rows.invalid == 1


@pytest.mark.parametrize(
    "row",
    [",Fee -,-150,", ",150,,", ",2025-01-16,,", ",,INV-3,", "Exported data exceeded the allowed volume."],
)
def test_shifted_cells_a_code_and_a_notice_of_lost_rows_are_not_passed_over(run, row):
    assert run(BANK, f"{HEAD}{ROW * 3}{row}\n{ROW}").rows.invalid == 1


def test_a_long_id_alone_is_a_row(run):
    rows = "id,name,x\n1001,A,2\nch_3MmlLrLkdIwHu7ix0snNabcdefghB15,,\nEMP-ALPHA,,\n1002,B,4\n1003,C,7\n"
    assert run("inputs: {x: EUR}\nclaims: {it: x < 9 EUR}", rows).rows.invalid == 2


def test_a_first_row_with_no_value_is_no_header(run):
    report = run("inputs: {x: EUR}\nclaims: {it: x < 9 EUR}", "Ann,N/A\nBo,4\nCy,5\n", columns={"x": "B"})
    assert (report.rows.total, report.rows.invalid) == (3, 1)
