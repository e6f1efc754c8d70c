"""Keys, groups, joins and sequences, in memory and through the temporary file."""

import datetime
import random
from collections import defaultdict
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from proofmint.claims.core import limits
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.moving import keys, spill
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch
from proofmint.pipeline.features.batch.moving.key_texts import loose_texts
from proofmint.pipeline.features.batch.moving.table_options import options_by_table, with_readings
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.claims import replay
from proofmint.pipeline.frontends.api.tables import batch
from proofmint.pipeline.frontends.cli.table_text import render_batch

DOUBLE = "inputs: {%s n: integer}\ndefine: {twice: 2 * n}\ntable: {%s}\n"
REGISTER = """
inputs:
  shifts: {list: {fields: {day: date, hours: {type: number, min: 0, max: 16}}}}
  contract: {fields: {rate: GBP, bonus: {type: GBP, default: 0}}}
define:
  gross: contract.rate * sum(s.hours for s in shifts) + contract.bonus
table:
  key: [id]
  join:
    shifts: {table: hours, on: [id]}
    contract: {table: grades, on: [grade]}
"""
LINES = """
inputs:
  lines: {list: {fields: {price: {type: EUR, min: 0}, rate: number}}}
  bands: {list: {fields: {rate: number}}}
define:
  total: sum(line.price for line in lines) * len(bands)
"""
BANDS = {"bands": '[{"rate": 1}]'}
GRADES = "grade,rate,bonus\nA,10,\nB,20,5\n"


@pytest.fixture
def little_room(monkeypatch):
    """Everything goes to the file, and is split again and again."""
    monkeypatch.setattr(spill, "ROOM", spill.Room(held=0, part=6000, splitting=9000, lookup=6000))
    monkeypatch.setattr(text, "PART_BYTES", 1500)
    monkeypatch.setattr(text, "FIRST_BYTES", 1500)


def claims(report):
    return {claim.name: claim for claim in report.claims}


def keyed(*ids):
    return "id,n,twice\n" + "".join(f'"{one}",1,2\n' for one in ids)


@pytest.mark.parametrize("seed", range(4))
def test_ranges_hold_each_row_once_and_fit_however_the_marks_are_skewed(little_room, seed):
    draw = np.random.default_rng(seed)
    marks = np.concatenate([draw.integers(-(2**61), 2**61, 900), np.full(2000, 7), draw.integers(0, 20, 900)])
    draw.shuffle(marks)
    with ExitStack() as cleanup:
        spool = spill.Spool(spill.Spill(2, cleanup), "mark")
        for places in np.split(np.arange(len(marks)), 38):
            spool.add(RowBatch({PLACE: places, "mark": marks[places]}))
        pieces = [piece.whole() for piece in spill.pieces(spool, PLACE)]
    assert max(piece.size for piece in pieces) <= spill.ROOM.part
    in_order = [piece.places[np.argsort(piece.marks["mark"], kind="stable")] for piece in pieces]
    assert np.concatenate(in_order).tolist() == np.argsort(marks, kind="stable").tolist()


@pytest.mark.parametrize(
    ("declared", "first", "second"),
    [
        ("", "E1", " E1\u00a0"),
        ("", "Zoe\u0308", "Zo\u00eb"),
        ("", "x" * 300, "x" * 300),
        ("id: number,", "1.50", "3/2"),
        ("id: integer,", "007", "7.0"),
        ("id: date,", "2025-01-31", "31 Jan 2025"),
        ("id: [north, south],", "North", "north"),
        ("id: {type: integer, default: 4},", "", "4"),
    ],
)
def test_a_repeated_key_names_both_rows(run, declared, first, second):
    other = {"id: date,": "2025-02-01", "id: [north, south],": "south"}.get(declared, "9")
    report = run(DOUBLE % (declared, "key: [id]"), keyed(first, other, second))
    (fault,) = report.rows.key_faults
    assert (report.status, report.rows.verified, fault.first_row, fault.row) == ("refuted", 3, 2, 4)
    assert "row 2 and row 4" in claims(report)["key_is_unique"].reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("007", "7"),
        ("7", "7.0"),
        ("'12", "12"),
        ("1,234", "1234"),
        ("e1", "E1"),
        ("DE12 3456", "DE123456"),
        ("ＡＢ", "AB"),
        ("2025-01-31", "31 Jan 2025"),
        ("2025-01-31", "2025-01-31 00:00:00"),
        ("1/2/2025", "01/02/2025"),
        ("2025-03-04", "04/03/2025"),
        ("13/02/2025", "02/14/2025"),
        ("1234", "1.234"),
        ("2025-01-31T12:00:00+01:00", "2025-01-31 11:00:00Z"),
        ("2025-01-02 10:00:00.000000+0100", "2025-01-02 09:00:00.000000Z"),
        ("2025-01-31", "2025-02-01 00:00:00+0100"),
    ],
)
def test_plain_keys_that_may_be_one_stop_the_run_until_they_are_declared(run, first, second):
    (error,) = run(DOUBLE % ("", "key: [id]"), keyed(first, "other", second, *["other", "more"] * 8)).errors
    assert error.line in (2, 4) and "declare `id`" in error.message
    as_text = run(DOUBLE % ("id: text,", "key: [id]"), keyed(first, "other", second))
    assert (as_text.rows.verified, as_text.rows.key_faults) == (3, ())


@pytest.mark.parametrize("cell", ["", "1.23457E+11", "1,23457E11", "#N/A", "NaN"])
def test_a_row_with_no_key_is_invalid_and_leaves_the_claim_open(run, cell):
    report = run(DOUBLE % ("", "key: [id]"), keyed("a", cell, "b"))
    assert (report.rows.invalid, report.rows.problems[0].row) == (1, 3)
    assert claims(report)["key_is_unique"].status == "unknown" and "row 3" in claims(report)["key_is_unique"].reason


def test_keys_with_one_number_by_chance_are_told_apart(run, monkeypatch):
    real = keys.mixed_in
    monkeypatch.setattr(keys, "mixed_in", lambda seeds, texts: seeds if seeds[0] == 1 else real(seeds, texts))
    report = run(DOUBLE % ("", "key: [id]"), keyed("a", "b"))
    assert (report.rows.verified, report.rows.key_faults) == (2, ())


def month(draw, people):
    """A register and its hours, both shuffled, with faults of every kind."""
    hours = [(f"p{draw.randrange(people + 3)}", draw.randrange(1, 29), draw.randrange(12)) for _ in range(4 * people)]
    hours += [("p1", 1, 1)] * 200
    draw.shuffle(hours)
    worked = defaultdict(int)
    for name, _, count in hours:
        worked[name] += count
    rows = [(f"p{at}", draw.choice("AB")) for at in [*range(people), 5, 5]]
    draw.shuffle(rows)
    pay = [10 * worked[name] if grade == "A" else 20 * worked[name] + 5 for name, grade in rows]
    register = "id,grade,gross\n" + "".join(
        f"{name},{grade},{right + (at % 9 == 0)}\n"
        for at, ((name, grade), right) in enumerate(zip(rows, pay, strict=True))
    )
    sheet = "id,day,hours\n" + "".join(f"{name},2026-02-{day:02},{count}\n" for name, day, count in hours)
    named = [name for name, _, _ in hours]
    unmatched = sorted((named.index(name) + 2, named.count(name)) for name in {*named} if int(name[1:]) >= people)
    return register, sheet, [name for name, _ in rows], pay, unmatched


def test_joins_give_the_same_report_and_results_in_memory_and_on_disk(results, request):
    register, sheet, names, pay, unmatched = month(random.Random(1), 300)
    tables = {"hours": sheet, "grades": GRADES}
    report, rows = results(REGISTER, register, tables=tables)
    assert [(row["id"], float(row["verified_gross"])) for row in rows] == list(zip(names, pay, strict=True))
    assert [problem.row for problem in report.rows.problems] == list(range(2, 92, 9))
    faults = {
        name: [(one.row, one.count) for one in report.rows.key_faults if one.claim == name] for name in claims(report)
    }
    assert faults["shifts_all_matched"] == unmatched
    assert faults["key_is_unique"] == [(row, 1) for row, name in enumerate(names, 2) if name == "p5"][1:]
    request.getfixturevalue("little_room")
    spilled, same = results(REGISTER, register, tables=tables)
    assert (spilled.rows, same) == (report.rows, rows)
    assert [one.reason for one in spilled.claims] == [one.reason for one in report.claims]


def test_faults_in_joined_rows_name_their_file_and_row(run):
    register = "id,grade,gross\na,A,10\nb,A,170\nc,C,0\nd,B,5\ne,,0\nf,A,0\n"
    hours = "id,day,hours\na,2026-02-01,1\na,2026-02-02,lots\nb,2026-02-01,17\n"
    report = run(REGISTER, register, tables={"hours": hours, "grades": GRADES + "B,21,0\n"})
    found = [(one.of_row, one.row, one.file and one.file[-5:], one.column) for one in report.rows.problems]
    assert found[:2] == [(2, 3, "hours", "hours"), (3, 4, "hours", "hours")]
    reasons = [problem.reason for problem in report.rows.problems[2:]]
    assert "no row of" in reasons[0] and "row 3 and row 4" in reasons[1] and "`grade` is empty" in reasons[2]
    assert (report.rows.verified, report.rows.invalid) == (1, 5)


def test_a_joined_table_has_its_own_flags_totals_and_errors(run):
    register = "id,grade,gross\na,A,10\nb,B,1.234\n".replace("1.234", "5")
    hours = "Stunden\nNr;day;Std\na;01.02.2026;0,5\na;02.02.2026;0,5\nSumme;;%s\n"
    flags = {"columns": {"hours.id": "Nr", "shifts.hours": "Std"}}
    (error,) = run(REGISTER, register, tables={"hours": hours % "1,0", "grades": GRADES}, **flags).errors
    assert error.file.endswith("hours") and error.line == 3 and "--table-option hours.dates=" in error.message
    flags["options"] = {"hours": {"dates": "dmy"}}
    report = run(REGISTER, register, tables={"hours": hours % "1,0", "grades": GRADES}, **flags)
    assert (report.rows.verified, report.rows.tables[0].total, report.rows.tables[0].passed_over[-1].rows) == (
        2,
        2,
        (5,),
    )
    wrong = run(REGISTER, register, tables={"hours": hours % "1,5", "grades": GRADES}, **flags)
    assert "hours, on row 5" in claims(wrong)["totals row"].reason


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"grades": GRADES}, "--table hours=FILE"),
        ({"grades": GRADES, "hours": "id,day,hours\n", "more": GRADES}, "joins no table `more`"),
        ({"grades": GRADES, "hours": "id,day,hrs\na,2026-02-01,1\n"}, "--column hours.hours="),
        ({"grades": "grade,rate,bonsu\nA,1,1\n", "hours": "id,day,hours\n"}, "would count as absent"),
        ({"grades": GRADES, "hours": "id,day,hours\na,2026-02-01,1\n,2026-02-01,7\na,2026-02-02,1\n"}, "`id` is empty"),
        ({"grades": GRADES, "hours": "id,day,hours\nA,2026-02-01,1\n"}, "may be one key or two"),
    ],
)
def test_a_join_that_is_in_doubt_stops_the_run(run, tables, said):
    assert said in run(REGISTER, "id,grade,gross\na,A,10\n", tables=tables).errors[0].message


def test_typed_keys_match_by_value_across_kinds_of_file(run, tmp_path):
    rule = """
inputs: {id: integer, month: date, extra: {fields: {amount: GBP}, optional: true}, tips: {list: GBP}}
define: {due: sum(tips) + (extra.amount if present(extra) else 0 GBP)}
table:
  join:
    extra: {table: more, on: [id, month], unmatched: allowed}
    tips: {table: tips, on: [id]}
"""
    more = pa.table({"id": [7.0, 7.0, 9.0], "month": ["1 May 2026", "1 June 2026", "1 June 2026"], "amount": [1, 2, 3]})
    pyarrow.parquet.write_table(more, tmp_path / "more.parquet")
    tables = {"more": tmp_path / "more.parquet", "tips": '{"id": 8, "tips": 4}\n{"id": "08", "tips": 0.5}\n'}
    report = run(rule, "id,due\n007,2\n8,4.50\n", tables=tables, values={"month": "2026-06-01"})
    assert (report.rows.verified, report.rows.key_faults, list(claims(report))) == (2, (), ["tips_all_matched"])


def test_more_matches_than_a_list_holds_make_only_their_row_invalid(run, little_room, monkeypatch):
    monkeypatch.setattr(limits, "LIST_ITEMS", 100)
    hours = "id,day,hours\nb,2026-02-01,1\n" + "a,2026-02-01,1\n" * 900
    report = run(REGISTER, "id,grade,gross\na,B,1\nb,A,10\n", tables={"hours": hours, "grades": GRADES})
    assert (report.rows.verified, report.rows.key_faults) == (1, ()) and "more than 100" in report.rows.problems[
        0
    ].reason


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_groups_by_several_columns_keep_their_lines_in_the_order_of_the_file(results, little_room, is_shuffled):
    draw = random.Random(2)
    groups = {
        (f"s{at % 7}", at // 7): [draw.randrange(99) for _ in range(draw.choice([1, 2, 5, 150]))] for at in range(40)
    }
    lines = [(*key, price, sum(prices)) for key, prices in groups.items() for price in prices]
    lines = draw.sample(lines, len(lines)) if is_shuffled else lines
    table = "seller,no,price,rate,total\n" + "".join(f"{a},{b},{price},0,{total}\n" for a, b, price, total in lines)
    table += f"Total,,{sum(line[2] for line in lines)},,{sum(map(sum, groups.values()))}\n"
    report, rows = results(LINES, table, group_by=("seller", "no"), values=BANDS)
    assert (report.status, report.rows.total, report.rows.unchecked_columns) == ("verified", 40, ())
    assert [(row["seller"], int(row["no"]), int(row["price"]), float(row["verified_total"])) for row in rows] == lines


def test_faults_in_a_group_name_their_line(run):
    table = "no,price,rate,total\nA,1,0,\nB,1,0,2\nA,-1,0,0\nB,1,0,3\nC,1,0,\nC,1,0,two\nD,1,0,2\nD,1,0,2.00\n"
    report = run(LINES, table, group_by="no", values=BANDS)
    assert [(one.of_row, one.row, one.column) for one in report.rows.problems] == [
        (2, 4, "price"),
        (3, 5, "total"),
        (6, 7, "total"),
    ]


def test_a_certificate_binds_every_table(write, tmp_path):
    rows, cert = write("id,grade,gross\na,A,10\nb,B,5\n", "register.csv"), tmp_path / "cert.json"
    tables = {"hours": write("id;day;h\na;01.02.2026;1\n", "hours.csv"), "grades": write(GRADES, "grades.csv")}
    options = {"hours": {"dates": "dmy", "columns": {"hours": "h"}}}
    report = batch(write(REGISTER, "rule.yaml"), rows, tables=tables, table_options=options, cert=cert)
    again = replay(cert, rows=rows, tables=tables)
    assert (again.reproduced, again.status, report.rows.verified) == (True, report.status, 2)
    assert "--table hours=FILE" in replay(cert, rows=rows, tables={"grades": tables["grades"]}).errors[0].message
    assert "`more`" in replay(cert, rows=rows, tables=tables | {"more": rows}).errors[0].message
    changed = replay(cert, rows=rows, tables=tables | {"grades": write(GRADES + "\n", "other.csv")})
    assert changed.status == "refuted" and "grades" in changed.differences[0]


def test_results_never_replace_a_joined_table(write, tmp_path):
    rule, rows = write(DOUBLE % ("", ""), "rule.yaml"), write(keyed("a"), "rows.csv")
    assert batch(rule, rows, out=tmp_path / "earlier.csv")
    written = (tmp_path / "earlier.csv").read_bytes()
    assert batch(rule, rows, tables={"t": tmp_path / "earlier.csv"}, out=tmp_path / "earlier.csv").status == "invalid"
    assert (tmp_path / "earlier.csv").read_bytes() == written


def test_the_options_of_a_table():
    said = ["t.sheet=a=b", "t.header-row=3", "t.ignore=x", "t.ignore=y", "t.column=id=Nr", "t.date-format=DD/MM/YYYY"]
    reading = with_readings({"t": "t.csv"}, options_by_table(said))["t"][1]
    assert (reading.sheet, reading.header_row, reading.ignore, reading.columns) == ("a=b", 3, ("x", "y"), {"id": "Nr"})
    for wrong in (["t.shet=a"], ["u.sheet=a"], ["t.decimal=dot"], ["sheet=a"], ["t.sheet=a", "t.sheet=b"]):
        with pytest.raises(ValueError, match="option"):
            with_readings({"t": "t.csv"}, options_by_table(wrong))


SEQUENCE = """
inputs: {%s n: integer, before: integer}
define: {so_far: 3 * before + n - 2 * before + (1 if before > n else 0)}
table:
  sequence: {by: [%s], order: %s}
  carry: {before: {from: so_far, first: 0}}
"""


def so_far(amounts):
    value, found = 0, []
    for amount in amounts:
        found.append(value := value + amount + (value > amount))
    return found


def test_short_sequences_and_a_very_long_one_follow_their_order_through_the_file(results, little_room):
    draw, rows = random.Random(3), []
    for name, length in [("long", 900), *((f"s{at}", at % 9 + 1) for at in range(60))]:
        amounts = [draw.randrange(50) for _ in range(length)]
        rows += [(name, at * 7 - 30, *pair) for at, pair in enumerate(zip(amounts, so_far(amounts), strict=True))]
    draw.shuffle(rows)
    table = "who,step,n,so_far\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    report, written = results(SEQUENCE % ("", "who", "step"), table)
    assert (report.status, report.rows.verified, report.warnings) == ("verified", len(rows), ())
    assert [(row["who"], int(row["step"])) for row in written] == [row[:2] for row in rows]


@pytest.mark.parametrize(
    ("declared", "cells"),
    [
        ("", ["9", "10", "100"]),
        ("", ["20121219", "20121220", "20122012"]),
        ("", ["31/12/2025", "02/01/2026", "01/02/2026"]),
        ("", ["2025-W52", "2026-W2", "2026-W10"]),
        ("", ["Week 9", "Week 10", "Week 11"]),
        ("", ["2025-12-31 9:00", "2025-12-31 10:00", "2026-01-01 08:00"]),
        ("", ["Nov 2025", "Dec 2025", "Jan 2026"]),
        ("", ["11/2025", "12/2025", "1/2026"]),
        ("step: text,", ["9", "10", "100"]),
        ("step: number,", ["-1.5", "-1.25", "0.1"]),
        ("step: [Jan, Feb, Mar],", ["jan", "Feb", "Mar"]),
    ],
)
def test_an_order_goes_by_value(run, declared, cells):
    rows = [f"{cell},{n},{total}\n" for cell, n, total in zip(cells, (5, 1, 9), so_far((5, 1, 9)), strict=True)]
    assert run(SEQUENCE % (declared, "", "step"), "step,n,so_far\n" + rows[2] + rows[0] + rows[1]).verified


@pytest.mark.parametrize("cells", [("T-3", "T-2"), ("m - 2", "m - 1")])
def test_a_dash_that_may_be_a_minus_orders_nothing(run, cells):
    (error,) = run(SEQUENCE % ("", "", "step"), "step,n,so_far\n{},1,6\n{},5,5\n".format(*cells)).errors
    assert "may be a minus" in error.message


def test_a_place_in_doubt_makes_the_rest_of_its_sequence_invalid(results, run):
    table = "who,step,n,so_far\na,1,1,1\na,2,1,2\na,2,1,3\na,3,1,5\nb,1,1,1\nb,?,1,2\nc,1,1,1\n"
    report, rows = results(SEQUENCE % ("", "who", "step"), table)
    assert [row["row_status"] for row in rows] == ["verified", *["invalid"] * 5, "verified"]
    assert "row 3 and row 4" in report.rows.problems[0].reason
    table = table.replace("1,3\n", "1,4\n").replace("1,5", "1,6")
    assert run(SEQUENCE % ("", "who", "[step, as_written]"), table).rows.verified == 5
    for cells, said in ((",1", "belongs to no sequence"), ("A,2", "one key or two")):
        assert (
            said in run(SEQUENCE % ("", "who", "step"), f"who,step,n,so_far\na,1,1,1\n{cells},1,2\n").errors[0].message
        )
    for cells in (
        ("Jan", "Feb"),
        ("2025.9", "2025.10"),
        ("122024", "012025"),
        ("31122024", "1012025"),
        ("Jan-24", "Jan-25"),
    ):
        table = "step,n,so_far\n{},1,1\n{},1,2\n".format(*cells)
        assert "declare `step`" in run(SEQUENCE % ("", "", "step"), table).errors[0].message


def test_a_full_disk_is_named_as_the_cause(run, little_room, monkeypatch):
    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spill.tempfile, "TemporaryFile", full)
    assert "TMPDIR" in run(DOUBLE % ("", "key: [id]"), keyed("a", "b")).errors[0].message


def test_joined_fields_that_are_codes_or_lists_are_read_and_placed(run):
    rule = """
inputs:
  jobs: {list: {fields: {code: {fields: {grade: integer}, pattern: "G(?P<grade>[0-9])"}, tips: {list: GBP}}}}
define: {due: sum(job.code.grade * 1 GBP + sum(job.tips) for job in jobs)}
claims: {few: len(jobs) < 2}
table: {join: {jobs: {table: jobs, on: [id]}}}
"""
    jobs = 'id,code,tips\na,G1,"[1, 2]"\nb,G1,[]\nb,X,[]\nc,G1,[]\nd,G1,[]\nc,G2,[]\n'
    report = run(rule, "id,due\na,4\nb,2\nc,3\nd,1\n", tables={"jobs": jobs})
    bad, false = report.rows.problems
    assert (report.rows.verified, bad.of_row, bad.row) == (2, 3, 4) and "`jobs` is rows 5, 7 of" in false.reason


def test_a_stored_number_is_not_compared_with_a_text_that_has_leading_zeros(run):
    rule = "inputs: {id: text, tips: {list: GBP}}\nclaims: {few: len(tips) < 9}\n"
    rule += "table: {join: {tips: {table: t, on: [id], unmatched: allowed}}}"
    (error,) = run(rule, "id\n007\n123\n", tables={"t": '{"id": 7, "tips": 1}\n'}).errors
    assert error.file.endswith("t") and "leading zeros" in error.message
    assert run(rule, "id\n007\n123\n", tables={"t": '{"id": 123, "tips": 1}\n'}).rows.tables[0].unmatched == 0


@pytest.mark.parametrize(
    "rows", ["p.id,twice\n1,2\n01,2\n", '{"p": {"id": 1}, "twice": 2}\n{"p": {"id": 1.0}, "twice": 2}']
)
def test_a_field_of_a_record_is_a_key_by_its_value(run, rows):
    report = run("inputs: {p: {fields: {id: integer}}}\ndefine: {twice: 2 * p.id}\ntable: {key: [p.id]}", rows)
    assert (report.rows.verified, len(report.rows.key_faults)) == (2, 1)


def test_a_guessed_encoding_decides_no_match(run):
    rule = "inputs: {tips: {list: GBP}}\ndefine: {due: sum(tips)}\n"
    rule += "table: {join: {tips: {table: t, on: [id], unmatched: allowed}}}"
    assert run(rule, "id,due\nMüller,1\n".encode("cp1252"), tables={"t": "id,tips\nMüller,1\nx,1\n"}).verified
    rows, tables = "id,due\nŁódź,0\n".encode("cp1250"), {"t": "id,tips\nŁódź,1\n"}
    assert "--encoding" in run(rule, rows, tables=tables).errors[0].message
    assert run(rule, rows, tables=tables, encoding="cp1250").rows.refuted == 1


def test_the_loose_form_joins_the_spellings_of_one_key_and_no_others():
    alike = [
        ["Week 07", "week 7", "WEEK007"],
        ["2025-03", "2025-3", "03/2025", "3.2025", "2025/03", "Mar 2025", "March 2025", "Mar-25"],
        ["2025-W07", "2025-W7"],
        ["9:00", "09:00:00", "9:00 AM"],
        ["7", '="007"', "+7.00"],
        ["O'Neil", "O’Neil"],
        *([one] for one in ("1.05", "1.5", "a01b2c", "a1b02c", "A0", "A", "A10", "9:00 PM", "2025-04", "20-12-34")),
    ]
    forms = iter(loose_texts(as_texts(cell for cells in alike for cell in cells))[0].to_pylist())
    found = [{next(forms) for _ in cells} for cells in alike]
    assert [len(one) for one in found] == [1] * len(alike) and len(set.union(*found)) == len(alike)
    assert all(
        {loose_texts(as_texts([cells[-1]]))[0][0].as_py()} == one for cells, one in zip(alike, found, strict=True)
    )


def test_the_total_line_of_one_list_is_never_an_item_in_silence(run):
    lines = "no,day,what,price,rate,total\nA,2026-01-01,x,1,0,\nB,2026-01-02,y,5,0,5\nA,2026-01-03,z,2,0,\n"
    lines += "A,2026-01-04,Total,%s,0,%s\n"
    (error,) = run(LINES, lines % (3, 3), group_by="no", values=BANDS).errors
    assert error.line == 5 and "--totals-rows none" in error.message
    assert run(LINES, lines % (3, 6), group_by="no", values=BANDS, totals_rows="none").verified
    assert run(LINES, lines % (4, 7), group_by="no", values=BANDS).verified
    joined = LINES + "table: {join: {lines: {table: t, on: [no]}}}"
    (error,) = run(joined, "no,total\nA,6\nB,5\n", tables={"t": lines % (3, 3)}, values=BANDS).errors
    assert (error.file[-2:], error.line) == ("/t", 5)


TIPS = "inputs: {%s tips: {list: GBP}}\nclaims: {few: len(tips) < 9}\n"
TIPS += "table: {join: {tips: {table: t, on: [id], unmatched: allowed}}}"


def test_plain_dates_are_not_joined_across_two_declared_orders(run):
    rows, flags = "id\n01/02/2025\n", {"tables": {"t": "id,tips\n01/02/2025,1\n"}, "dates": "dmy"}
    assert "two ways" in run(TIPS % "", rows, options={"t": {"dates": "mdy"}}, **flags).errors[0].message
    assert run(TIPS % "", rows, options={"t": {"dates": "dmy"}}, **flags).verified


@pytest.mark.parametrize("declared", ["", "id: text,"])
def test_a_key_that_a_program_has_spoilt_joins_nothing_in_silence(run, tmp_path, declared):
    pyarrow.parquet.write_table(pa.table({"id": [2.0**53], "tips": [1]}), tmp_path / "t.parquet")
    for other in ("id,tips\n1.23457E+11,1\n", "id,tips\n#REF!,1\n", tmp_path / "t.parquet"):
        assert "belongs to" in run(TIPS % declared, "id\n123456789012\n", tables={"t": other}).errors[0].message


def test_times_follow_their_instants_as_summer_time_ends(run):
    times = ["2025-10-26T02:30:00+02:00", "2025-10-26T01:10:00Z", "2025-10-26T02:20:00+01:00", "2025-10-26 03:00"]
    rows = [f"{at},{n},{total}\n" for at, n, total in zip(times, (5, 1, 9, 2), so_far((5, 1, 9, 2)), strict=True)]
    rule, table = SEQUENCE % ("", "", "step"), "step,n,so_far\n" + "".join(reversed(rows))
    assert run(rule, table, time_zone="Europe/Berlin").verified
    assert "twice" in run(rule, table.replace("+02:00", ""), time_zone="Europe/Berlin").rows.problems[-1].reason


@pytest.mark.parametrize(
    ("written", "stored", "shown", "said"),
    [("E007", 7, '"E"000', "number format adds"), ("Mar-25", datetime.date(2025, 3, 1), "mmm-yy", "two ways")],
)
def test_a_key_that_a_sheet_shows_otherwise_joins_nothing_in_silence(run, tmp_path, written, stored, shown, said):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "tips"])
        sheet.write(1, 0, stored, book.add_format({"num_format": shown}))
        sheet.write(1, 1, 4)
    assert said in run(TIPS % "", f"id\n{written}\n", tables={"t": tmp_path / "t.xlsx"}).errors[0].message


def test_two_sheets_of_one_workbook_are_told_apart(write, tmp_path):
    sheets = {"Pay": [("id", "paid"), ("a", 1), ("b", 0)], "Hours": [("id", "hours"), ("a", 1), ("b", "x"), ("c", 1)]}
    with xlsxwriter.Workbook(book := str(tmp_path / "book.xlsx")) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    rule = "inputs: {hours: {list: number}}\ndefine: {paid: sum(hours)}\ntable: {join: {hours: {table: t, on: [id]}}}"
    report = batch(write(rule), book, sheet="Pay", tables={"t": book}, table_options={"t": {"sheet": "Hours"}})
    shown = render_batch(report)
    assert f"no row of sheet `Pay` of {book}: row 4 of sheet `Hours` of {book}" in shown
    assert f"on row 3 of sheet `Hours` of {book}" in shown and "skipped" not in shown
    assert report.rows.problems[0].file == report.rows.key_faults[0].file == book
