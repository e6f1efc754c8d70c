"""Look-alikes of what banks, brokers, shops and time trackers export. Each reads like its clean twin, or stops."""

from pathlib import Path

import pytest

import proofmint
from proofmint.pipeline.features.batch.notation.measures import Contradiction, measure_in
from proofmint.pipeline.features.batch.reading import DateOrder
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.replay import replay_file
from proofmint.pipeline.kernel.status import Status

RECENT = "{type: date, min: 2000-01-01, max: 2049-12-31}"


def twin(kind, name="x"):
    """A rule under which a row is verified only if the cell `name` equals the clean one in `twin`."""
    return f"inputs: {{{name}: {kind}, twin: {kind}}}\nclaims: {{same: {name} == twin}}"


def table(header, cells, clean):
    return f"{header}|twin\n" + "".join(f"{one}|{other}\n" for one, other in zip(cells, clean, strict=True))


def said(report):
    return " ".join([*(one.message for one in report.errors), *(one.reason for one in report.rows.problems)])


def passed(report):
    return {one.reason: list(one.rows) for one in report.rows.passed_over if one.rows}


@pytest.mark.parametrize(
    ("kind", "header", "cells", "clean", "flags"),
    [
        ("EUR", "X (€)", ["'-4.00", "€-", "- €", "12.-", "1.200,- €", "-7,--", '="5.10"'], "-4 0 0 12 1200 -7 5.1", {}),
        ("CHF", "X in CHF", ["Fr. 12.–", "1'200.-", "3.50", "12.50-"], "12 1200 3.5 -12.5", {}),
        ("USD", "X [$]", ["$ -   ", "$-??", "'+3"], "0 0 3", {}),
        ("EUR", "X (cents)", ["1250", "-3", "100", "7", "0", "19"], "12.5 -0.03 1 0.07 0 0.19", {}),
        ("GBP", "X (GBp)", ["1250"], "12.5", {}),
        ("USD", "X (in thousands)", ["1.5", "$2", "(3)"], "1500 2000 -3000", {}),
        ("EUR", "X TEUR", ["2"], "2000", {}),
        ("EUR", "X (USD)", ["2"], "2", {"units": {"x": "EUR"}}),
        ("EUR/kWh", "X (ct/kWh)", ["31.5"], "0.315", {}),
        ("USD", "X ($/h)", ["31.5"], "31.5", {}),
        ("kg", "X (g)", ["1500", "2 kg"], "1.5 2", {}),
        ("{type: number, max: 1}", "X %", ["19", "7.5%"], "0.19 0.075", {}),
        ("{type: number, max: 100}", "X (%)", ["19"], "19", {}),
        ("number", "X (%)", ["19%", "0"], "0.19 0", {}),
        ("number", "X (%)", ["19"], "0.19", {"units": {"x": "%"}}),
        ("minute", "X (h)", ["1.5", "1:30", "01:30:00", "0.25", "2", "3"], "90 90 90 15 120 180", {}),
        ("hour", "X (min)", ["90", "20", "1", "2", "3", "4"], "1.5 1/3 1/60 1/30 0.05 1/15", {}),
        ("hour", "x", ["1:30", "37:45", "-0:15", "(2:00)", "8", "PT1H30M"], "1.5 37.75 -0.25 -2 8 1.5", {}),
        ("minute", "x", ["1:30", "0:45"], "90 45", {}),
        (
            "second",
            "x",
            ["100:00:01", "-00:00:01.5", "1 day, 6:00:00", "-1 day, 23:00:00"],
            "360001 -1.5 108000 -3600",
            {},
        ),
        ("minute", "X (mm:ss)", ["1:30", "1:00:30"], "1.5 60.5", {}),
        ("second", "x", ["1:30.5"], "90.5", {"units": {"x": "m:ss"}}),
        (RECENT, "x", ["20.05.25", "08.05.25", "31-Dec-49"], "2025-05-20 2025-05-08 2049-12-31", {}),
        (RECENT, "x", ["5/20/25 9:05 PM", "6/1/25"], "2025-05-20 2025-06-01", {}),
        (RECENT, "x", ["25-03-04", "49-03-04"], "2025-03-04 2049-03-04", {}),
        (RECENT, "x", ["25/03/04"], "2025-03-04", {"dates": DateOrder.YMD}),
        (
            "{type: date, min: 1930-06-01, max: 2030-05-31}",
            "x",
            ["13.06.30", "13.05.30"],
            "1930-06-13 2030-05-13",
            {"dates": DateOrder.DMY},
        ),
        (
            "date",
            "x",
            ["2025-02-28T23:59:59.999", "25.02.2025, 12:52 Uhr", "Feb 3, 2025 1:05:00 PM"],
            "2025-02-28 2025-02-25 2025-02-03",
            {},
        ),
        (
            "date",
            "x",
            ["2025-02-28T23:30:00Z", "2025-03-01 00:00:00 +0200"],
            "2025-03-01 2025-02-28",
            {"time_zone": "Europe/Berlin"},
        ),
        ("date", "X (UTC)", ["2025-02-28 23:30", "2025-02-28"], "2025-03-01 2025-02-28", {"time_zone": "+01:00"}),
        ("date", "x", ["Feb 28, 2025 11:30:00 PM PST"], "2025-02-28", {"time_zone": "as-written"}),
        ("datetime", "x", ["2025-07-01T10:00:00Z"], "2025-07-01T12:00", {"time_zone": "Europe/Berlin"}),
        (RECENT, "x", ["30-01-25", "03-02-25", "14-02-25"], "2025-01-30 2025-02-03 2025-02-14", {}),
        (RECENT, "x", ["3. März 2025", "03-déc-25"], "2025-03-03 2025-12-03", {}),
        ("date", "X (MM/DD/YYYY)", ["03/04/2025"], "2025-03-04", {}),
        ("date", "x", ["04032025"], "2025-03-04", {"date_formats": {"": "DDMMYYYY"}}),
        (RECENT, "x", ["04MAR25:23:10:00"], "2025-03-04", {"date_formats": {"x": "%d%b%y:%H:%M:%S"}}),
        ("date", "x", ["2024366"], "2024-12-31", {"date_formats": {"x": "%Y%j"}}),
    ],
)
def test_a_cell_reads_like_its_clean_twin(run, kind, header, cells, clean, flags):
    report = run(twin(kind), table(header, cells, clean.split()), **flags)
    assert (report.status, report.rows.verified) == (Status.VERIFIED, len(cells)), said(report)


@pytest.mark.parametrize(
    ("kind", "header", "cells", "cause"),
    [
        ("EUR", "X (USD)", ["1"], "says another currency"),
        ("EUR", "X $", ["1"], "says another currency"),
        ("EUR", "X (%)", ["1"], "says a share"),
        ("EUR", "X #", ["1"], "a count or an id"),
        ("EUR", "X (h)", ["1"], "says another unit"),
        ("hour", "X (days)", ["1"], "says another unit"),
        ("EUR/hour", "X (EUR/day)", ["1"], "a rate per another unit"),
        ("EUR", "X (employer)", ["1"], "no column is called `x`"),
        ("EUR", "X (cents)", ["€12"], "has a currency's sign"),
        ("number", "X (%)", ["19"], "--unit 'X (%)'=%"),
        ("integer", "X (cents)", ["19"], "in doubt whether"),
        ("EUR", "x", ["$-"], "another currency"),
        ("EUR", "x", ["-"], "a bare dash"),
        ("EUR", "x", ["1.200.-"], "could be|not a number"),
        ("number", "x", ["1:30"], "a unit of time"),
        ("second", "x", ["1:30"], "or minutes and seconds"),
        ("minute", "x", ["1:30", "45:10"], "or minutes and seconds"),
        ("hour", "x", ["1:30", "1:02:03"], "or minutes and seconds"),
        ("minute", "X (min)", ["1:30"], "or minutes and seconds"),
        ("minute", "x", ["7:30", "8"], "has no unit beside"),
        ("hour", "x", ["1:75"], "is not"),
        ("date", "x", ["20.05.25"], "its century is in doubt"),
        ("{type: date, min: 1900-01-01, max: 2049-12-31}", "x", ["20.05.25", "14.05.25"], "its century is in doubt"),
        (RECENT, "x", ["20.05.75"], "in no century"),
        (RECENT, "x", ["03.04.25", "05.04.25"], "--dates dmy or --dates mdy"),
        (RECENT, "x", ["25-03-04", "24-03-04"], "--dates dmy or --dates ymd"),
        (RECENT, "x", ["25/03/04", "25/03/13"], "--dates dmy or --dates ymd"),
        (RECENT, "x", ["19.03.01", "24.07.01"], "--dates dmy or --dates ymd"),
        ("date", "x", ["2025-02-28T23:30:00Z"], "--time-zone"),
        ("date", "X (UTC)", ["2025-02-28 23:30"], "--time-zone"),
        ("date", "x", ["2025-02-28 25:30"], "no such time"),
        ("date", "x", ["04032025"], "--date-format"),
        (RECENT, "x", ["24/06/15", "24/12/15", "25/06/15", "25/12/15"], "--dates dmy or --dates ymd"),
        ("EUR", "X (c)", ["1"], "in doubt whether"),
        ("EUR", "X (per 100)", ["1"], "no column is called `x`"),
    ],
)
def test_a_cell_in_doubt_is_refused_with_its_cause(run, kind, header, cells, cause):
    rule = f"inputs: {{x: {kind}}}\nclaims: {{same: x == x}}"
    report = run(rule, f"id|{header}\n" + "".join(f"a|{cell}\n" for cell in cells))
    assert report.status is Status.INVALID and any(one in said(report) for one in cause.split("|")), said(report)


def test_a_doubt_far_down_a_column_is_found(run, monkeypatch):
    monkeypatch.setattr(text, "PART_BYTES", 64)
    monkeypatch.setattr(text, "FIRST_BYTES", 64)
    for kind, usual, late, cause in (("minute", "8", "7:30", "no unit"), (RECENT, "2025-01-01", "25-03-04", "ymd")):
        rule = f"inputs: {{x: {kind}}}\nclaims: {{same: x == x}}"
        assert cause in said(run(rule, "id,x\n" + f"a,{usual}\n" * 40 + f"a,{late}\n"))


def test_a_claimed_date_takes_its_century_from_the_inputs(run):
    rule = f"inputs: {{sent: {RECENT}}}\ndefine: {{due: sent + 30 day}}"
    report = run(rule, "sent;due\n20.12.49;19.01.50\n14.05.25;14.06.25\n")
    assert (report.rows.verified, report.rows.refuted) == (1, 1)


def test_durations_in_seconds_take_the_fast_path(run):
    rule = "inputs: {duration: minute}\ndefine: {amount: 'round(duration * 90 USD/hour, 0.01 USD, half_up)'}"
    rows = "duration,amount\n" + "".join(f"00:18:{second:02},{27 + second / 40:.2f}\n" for second in range(0, 60, 2))
    report = run(rule, rows)
    assert report.verified and [path.name for path in report.rows.paths] == ["fast"]


def test_part_of_a_cent_under_a_header_in_cents_is_outside_its_type(run):
    report = run("inputs: {x: EUR}\nclaims: {few: x < 9 EUR}", "id,X (cents)\n" + "a,10\n" * 7 + "a,10.5\n")
    assert (report.rows.verified, report.rows.invalid) == (7, 1)


def test_a_unit_counts_in_records_groups_and_mapped_columns(run):
    record = "inputs: {item: {fields: {price: EUR}}}\nclaims: {one: item.price == 1 EUR}"
    lines = "inputs: {lines: {list: {fields: {price: EUR}}}}\ndefine: {total: sum(one.price for one in lines)}"
    assert run(record, "id,Price (cents)\na,100\n").verified
    assert run(lines, "id,Price (cents),Total (€)\na,100,3\na,200,\n", group_by="id").verified
    assert "another currency" in said(run(record, "id,Price ($)\na,1\n"))
    assert "another currency" in said(run(lines, "id,Price ($),total\na,1,1\n", group_by="id"))
    assert "another currency" in said(run(record, "id,Cost (net, USD)\na,1\n".replace(",C", ";C").replace("a,", "a;"),
                                          columns={"item.price": "Cost (net, USD)"}))  # fmt: skip


def test_a_unit_may_be_given_for_an_inner_key(run):
    rows = '{"gross": 10, "tax": 2, "result": {"net": 800}}'
    assert run(NET, rows, columns={"net": "result.net"}, units={"net": "cents"}).verified


def test_a_joined_table_is_read_as_an_export_too(write):
    rule = write(
        f"inputs: {{day: {RECENT}, shifts: {{list: {{fields: {{took: minute, rate: EUR/hour}}}}}}}}\n"
        "define: {pay: sum(one.took * one.rate for one in shifts)}\n"
        "table: {key: [emp_no, day], join: {shifts: {table: hours, on: [emp_no, day]}}}"
    )
    rows = write("Emp. No.;Day;Pay (€)\n1;20.05.25;30.-\n1;14.05.25;€-\n", "rows.csv")
    hours = "Day,Emp No,Took (h),{}\nWeek one\n2025-05-20 08:00,1,1:30,1000\n2025-05-20 13:00,1,1.5,1000\n"
    report = proofmint.batch(rule, rows, tables={"hours": write(hours.format("Rate (ct/h)"), "hours.csv")})
    assert (report.verified, report.rows.total) == (True, 2), said(report)
    report = proofmint.batch(rule, rows, tables={"hours": write(hours.format("Rate ($)"), "hours.csv")})
    assert "another currency" in said(report)


def test_no_word_of_a_unit_is_dropped():
    from proofmint.claims.core.types import Quantity
    from proofmint.claims.core.units import Units

    euros = Quantity(Units().read("EUR"))
    scales = {
        "k€": 1000,
        "€m": 10**6,
        "EUR '000": 1000,
        "in Tsd. €": 1000,
        "Mio. EUR": 10**6,
        "x 1,000": 1000,
        "A-B": 1,
    }
    assert {note: measure_in(note).scale(euros) for note in scales} == scales
    for note in ("usd", "US dollars", "£000", "kUSD", "pence", "kg", "gallons", "bps", "excl. VAT, CHF"):
        with pytest.raises(Contradiction):
            measure_in(note).scale(euros)


NET = "inputs: {gross: EUR, tax: EUR}\ndefine: {net: gross - tax}"


def test_headers_match_without_their_punctuation(run):
    rule = "inputs: {emp_no: text, rate_percent: number, amount: USD}\ndefine: {running_bal: amount * rate_percent}"
    report = run(rule, "Summary,,Amt.\n\nEmp. No.,Rate (%),Amount*,Running Bal.\nE1,2,5,10\n")
    assert report.verified and not report.rows.unchecked_columns


@pytest.mark.parametrize("twice", ["Tax (€),Tax (EUR)", "Tax,Tax (€)", "Tax.,Tax:", "Tax (%),Tax (€)"])
def test_two_headers_that_come_to_one_name_are_in_doubt(run, twice):
    rows = f"gross,{twice},net\n10,1,2,8\n"
    assert "could each be `tax`" in said(run(NET, rows))
    assert run(NET, rows, columns={"tax": "C"}).verified


def test_a_rate_may_stand_beside_its_amount(run):
    assert run(NET, "gross,Tax %,Tax,net\n10,20,2,8\n").verified
    assert run(NET, "gross,Tax (€),net\n10,7,8\n", values={"tax": "2"}).verified


def test_every_missing_column_is_reported_at_once(run):
    rule = "inputs: {a: EUR, b: EUR, p: {fields: {x: EUR, y: EUR}}, q: {fields: {u: EUR, v: EUR}}}\n"
    message = said(run(rule + "define: {net: a + b + p.y + q.v}", "x,u,net\n1,1,1\n"))
    assert all(f"`{name}`" in message for name in ("a", "b", "p.y", "q.v"))
    message = said(run(NET, "x,y,net\n1,1,1\n", columns={"gross": "Brutto", "tax": "Steuer"}))
    assert "`Brutto`" in message and "`Steuer`" in message


def test_a_letter_that_is_another_columns_header_is_in_doubt(run):
    rows = "gross,C,Other,net\n10,1,2,8\n"
    assert "'column B' for the first" in said(run(NET, rows, columns={"tax": "C"}))
    assert run(NET, rows, columns={"tax": "column C"}).verified
    assert run(NET, rows, columns={"tax": "column B"}).status is Status.REFUTED


def test_the_first_row_of_a_file_with_no_header_is_checked(run):
    letters = {"gross": "B", "tax": "C", "net": "D"}
    report = run(NET, "C,10,2,7\nB,10,2,8\n", columns={name: f"column {at}" for name, at in letters.items()})
    assert (report.rows.total, [one.row for one in report.rows.problems]) == (2, [1])
    assert run(NET, "C,10,2,7\nB,10,2,8\n", columns=letters).rows.total == 2
    assert run(NET, "Wer,Brutto,,Netto\nA,10,2,8\n", columns=letters).rows.total == 1
    small = "inputs: {x: EUR}\nclaims: {small: x < 9 EUR}"
    assert run(small, "A,500,,,\nBo,1,a,b,c\nCy,2,a,b,c\n", columns={"x": "B"}).rows.refuted == 1
    assert run(small, "Ann,,a\nBo,1,a\n", columns={"x": "B"}).rows.invalid == 1
    assert "--header-row" in said(run(NET, "net,10,2,7\nx,10,2,8\n", columns={"gross": "B", "tax": "C"}))


BANK = "inputs: {date: date, amount: USD}\nclaims: {small: amount < 100 USD}"
STATEMENT = "Date,Payee,Description,Amount\n2025-03-01,Ann,Rent for,10\n{}\n2025-03-02,Bo,Cash,20\n"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Posted Transactions", "a caption"),
        ("March,,,", "a caption"),
        ('"Downloaded on March 31, 2025 at 4:00 pm"', "a caption"),
        (",,the month of March (ref 12.50),", "a wrapped description"),
        ("2025-03-03,,,", None),
        ("31 Febr 2025,,,", None),
        ('"March 32, 2025",,,', None),
        ("unknown,,,", None),
        ("#REF!,,,", None),
        (",Carol,,", None),
        (",,12.50,", None),
        (",,Rent,500", None),
        ("Pending,,Rent,", None),
        ("Closing balance 30.00", None),
        ("Pending;Carol;Rent;500", None),
    ],
)
def test_a_row_is_passed_over_only_if_it_cannot_be_data(run, row, reason):
    report = run(BANK, STATEMENT.format(row))
    assert (report.verified, passed(report)) == ((True, {reason: [3]}) if reason else (False, {}))


def test_captions_in_a_margin_and_among_names(run):
    ledger = ",Date,Amount\nChecking,,\n,2025-01-15,-10\n,2025-01-20,30\nTotal for Checking,,20\n"
    assert (run(BANK, ledger).verified, passed(run(BANK, ledger))["a caption"]) == (True, [2])
    report = run(NET, "who,gross,tax,net\nDepartment: Sales\nAnn,10,2,8\n--- Admin ---,,,\nBo,10,2,8\nAdmin,,,\n")
    assert (report.rows.invalid, passed(report)) == (1, {"a caption": [2, 4]})


def test_words_that_are_part_of_a_name_are_no_unit(run):
    rule = "inputs: {days_in_month: day, wage_min: GBP, employer_pen: GBP}\n"
    rule += "claims: {all: days_in_month == 31 day and wage_min == employer_pen}"
    assert run(rule, "Days in month,WAGE MIN,EMPLOYER PEN\n31,5,5\n").verified


def test_a_flag_for_another_kind_of_column_is_refused(run):
    assert "is a date" in said(run(BANK, STATEMENT.format(""), units={"date": "cents"}))
    assert "is an amount" in said(run(BANK, STATEMENT.format(""), date_formats={"amount": "DDMMYY"}))


def test_a_repeated_header_is_known_though_a_column_has_none(run):
    report = run(NET, "gross,tax,\n10,2,8\ngross,tax,\n10,2,8\n", columns={"net": "C"})
    assert (report.verified, passed(report)) == (True, {"repeats the header": [3]})


def test_a_name_or_an_id_alone_is_a_row_with_missing_cells(run):
    assert run(NET, "who,gross,tax,net\nAnn,10,2,8\nCarol Smith,,,\nBo,10,2,8\n").rows.invalid == 1
    report = run(NET, "id,gross,tax,net\nDepartment: 10 Sales\nE1,10,2,8\nE2,,,\nE3,10,2,8\nTotal,20,4,16\n")
    assert (report.rows.invalid, passed(report)["a caption"]) == (1, [2])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff<!DOCTYPE html><html>", "HTML"),
        ('<?xml version="1.0"?><!-- x --><html xmlns:x="urn:schemas-microsoft-com:office:excel">', "HTML"),
        ("\n<TABLE border=1><tr><td>gross,tax,net".encode("utf-16"), "HTML"),
        ('<?xml version="1.0"?>\n<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "SpreadsheetML"),
        ("MIME-Version: 1.0\r\nX-Document-Type: Workbook\r\n", "MHTML"),
        ("<rows>\n<row><gross>1</gross></row></rows>", "an XML document"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "PDF"),
        ("OFXHEADER:100\nDATA:OFXSGML\n", "OFX"),
    ],
)
def test_another_format_is_called_what_it_is(run, content, name):
    message = said(run(NET, content))
    assert name in message and "XLSX" in message


def test_headers_in_angle_brackets_are_no_markup(run):
    for mark in ",\t":
        assert run(NET, "<TITLE>,<GROSS>,<TAX>,<NET>\na,10,2,8\n".replace(",", mark)).verified


def test_a_certificate_records_the_flags_for_exports(write, tmp_path, z3_checkers):
    rule = write("inputs: {day: date, took: minute}\nclaims: {short: took < 2 minute and month(day) == 3}")
    rows, cert = write("day,took\n04032025,1:30\n", "rows.csv"), tmp_path / "cert.json"
    assert proofmint.batch(rule, rows, date_format={"day": "DDMMYYYY"}, units={"took": "m:ss"}, cert=cert)
    assert replay_file(str(cert), (), z3_checkers, rows=rows).reproduced


@pytest.mark.parametrize(
    ("name", "status"), [("cells.csv", "invalid"), ("dollars.csv", "verified"), ("range.xlsx", "invalid")]
)
def test_a_certificate_of_the_second_format_replays_as_it_was(z3_checkers, name, status):
    rows = Path(__file__).with_name("second_format") / name
    replayed = replay_file(str(rows.with_suffix(".cert.json")), (), z3_checkers, rows=str(rows))
    assert (replayed.differences, replayed.report.status) == ((), status)
    assert any("A new check of this table is" in note for note in replayed.notes)
