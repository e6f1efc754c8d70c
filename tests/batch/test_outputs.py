"""Results files and certificates."""

import base64
import json
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

from proofmint.pipeline.features.batch.results import writers
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.replay import replay_file
from proofmint.pipeline.frontends.api.tables import batch
from proofmint.pipeline.kernel.status import Status

RULE = "inputs: {x: USD}\ndefine: {half: x / 2}\nmint: [half]\n"
NOTES = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "-5.25", "a;=1", 'say "hi", twice', "<r><t>x</t></r>", "http://x"]
TABLE = "=head,x\n" + "".join(f'"{note.replace(chr(34), chr(34) * 2)}",-1.0{at}\n' for at, note in enumerate(NOTES))


def test_csv_results_hold_no_formula(results, tmp_path):
    _, rows = results(RULE, TABLE)
    assert [row["'=head"] for row in rows] == [f"'{note}" for note in NOTES[:5]] + NOTES[5:]
    assert [row["verified_half"] for row in rows[:3]] == ["-0.50", "-0.505", "-0.51"]
    assert '"a;=1"' in (tmp_path / "results.csv").read_text()


def test_xlsx_results_hold_no_formula_and_go_on_in_another_sheet(run, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 7)
    assert run(RULE, TABLE, out=tmp_path / "out.XLSX").verified
    first, second = (list(sheet.rows) for sheet in openpyxl.load_workbook(tmp_path / "out.XLSX"))
    assert [row[0].value for row in first + second[1:]] == ["=head", *NOTES]
    assert {cell.data_type for row in first + second for cell in row} == {"s", "n"}
    assert str(first[2][-1].value) == "-0.505"


def test_parquet_results_keep_text_as_it_was(run, tmp_path):
    assert run(RULE, TABLE, out=tmp_path / "out.parquet").verified
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["=head"], table["row_status"][0], table["verified_half"][1]) == (NOTES, "verified", "-0.505")


def test_a_column_cannot_pass_for_a_result(results):
    _, (row,) = results(RULE, "x,row_status\noops,verified\n")
    assert (row["row_status"], row["row_status_2"]) == ("invalid", "verified")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_run_that_stops_leaves_the_old_results(run, tmp_path, monkeypatch, name):
    monkeypatch.setattr(text, "FIRST_BYTES", 20)
    monkeypatch.setattr(text, "PART_BYTES", 20)
    (tmp_path / name).write_text("old")
    assert run(RULE, "x\n" + "1\n" * 400 + '"1,234"\n', out=tmp_path / name).errors
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if "out" in path.name} == {name: "old"}


def test_outputs_never_overwrite_inputs(write, tmp_path):
    rule, rows = write(RULE), write("x\n1\n", "rows.csv")
    (tmp_path / "link.csv").symlink_to(rows)
    for outputs in (
        {"out": tmp_path / "link.csv"},
        {"cert": rows},
        {"out": tmp_path / "a.txt"},
        {"out": f"{rows}/a.csv"},
    ):
        assert batch(rule, rows, **outputs).status is Status.INVALID
    assert Path(rows).read_text() == "x\n1\n"


@pytest.fixture
def certified(write, tmp_path):
    rule = write(RULE + "claims: {positive: x > 0 USD, smaller: {always: abs(half) <= abs(x)}}\n")
    rows, cert = write("Betrag;secret\n" + "1.230;Zoe\n" * 8, "rows.csv"), tmp_path / "cert.json"
    assert batch(rule, rows, cert=cert, columns={"x": "Betrag"}, decimal="comma").kept.certificate == str(cert)
    Path(rule).unlink()
    return cert, rows


def test_a_certificate_replays_with_its_table_and_no_other(certified, write, z3_checkers):
    cert, rows = certified
    replay = replay_file(str(cert), (), z3_checkers, rows=rows)
    assert (bool(replay), replay.reproduced, replay.report.rows.totals[0].right) == (True, True, "4920.00")
    assert b"Zoe" not in base64.b64decode(json.loads(cert.read_text())["payload"])
    assert "--rows" in replay_file(str(cert), (), z3_checkers).errors[0].message
    other = replay_file(str(cert), (), z3_checkers, rows=write(Path(rows).read_text() + "\n", "other.csv"))
    assert other.status is Status.REFUTED
    assert other.differences[0].startswith("table.digest")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"verified":8', '"verified":9'),
        ('"checked_by":["z3"],"totals"', '"checked_by":["z3","lean"],"totals"'),
        ('"comma"', '"point"'),
        ('"subject":[{"name":"rows.csv"', '"subject":[{"name":"other.csv"'),
    ],
)
def test_an_edited_certificate_does_not_replay(certified, z3_checkers, old, new):
    cert, rows = certified
    envelope = json.loads(cert.read_text())
    payload = base64.b64decode(envelope["payload"]).decode()
    assert old in payload
    cert.write_text(json.dumps(envelope | {"payload": base64.b64encode(payload.replace(old, new).encode()).decode()}))
    replay = replay_file(str(cert), (), z3_checkers, rows=rows)
    assert (replay.status, replay.reproduced) == (Status.REFUTED, False)
