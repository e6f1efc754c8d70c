"""A run on a table in the formats for CI, and in a ledger."""

import json
from xml.etree import ElementTree

import openpyxl
import pytest

import proofmint
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.ledger import Ledger
from proofmint.pipeline.records.ledger.entries import LedgerUnavailable


@pytest.fixture
def verify(capsys, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    write("inputs: {x: USD}\ndefine: {y: 2 * x}", "rule.yaml")
    write("who,x,y\nZoe,1,2\n", "good.csv")
    write("who,x,y\nZoe,1,2\n" + "Bo,1,3\n" * 12 + "Al,one,2\n", "bad.csv")
    write('who,x,y\nZoe,"1,234",2\n', "doubtful.csv")
    return lambda line: (run_command(line.split()), capsys.readouterr().out)


def test_findings_point_at_the_rows_of_the_table(verify):
    code, printed = verify("batch rule.yaml bad.csv --format github")
    assert (
        code == 2 and "::error file=bad.csv,line=3,col=1,title=row 3%3A refuted::`y` is claimed to be 3.00" in printed
    )
    assert "2 more that are not verified" in printed and "title=unchecked%3A note::`who`" in printed
    results = json.loads(verify("batch rule.yaml bad.csv --format sarif")[1])["runs"][0]["results"]
    places = [one["locations"][0]["physicalLocation"] for one in results if one["ruleId"] == "invalid"]
    assert (places[0]["artifactLocation"]["uri"], places[0]["region"]["startLine"]) == ("bad.csv", 15)
    assert "doubtful.csv:2" in verify("batch rule.yaml doubtful.csv --format markdown")[1]


def test_a_good_table_is_a_test_that_passes_and_a_sheet_has_cells(verify):
    code, printed = verify("batch rule.yaml good.csv --format junit")
    assert (code, ElementTree.fromstring(printed).attrib) == (
        0, {"name": "proofmint", "tests": "1", "failures": "0", "errors": "0"}
    )  # fmt: skip
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 3]):
        book.active.append(row)
    book.save("rows.xlsx")
    assert "rows.xlsx:Sheet!2:2" in verify("batch rule.yaml rows.xlsx --format markdown")[1]


def test_a_ledger_has_each_run_whatever_its_status(verify, tmp_path):
    verify("keygen ann")
    codes = [verify(f"batch rule.yaml {name}.csv --ledger books.db --key ann.key")[0] for name in ("good", "bad")]
    stopped = proofmint.batch("rule.yaml", "doubtful.csv", ledger="books.db", key="ann.key")
    assert (codes, stopped.status, stopped.kept.entry) == ([0, 2], Status.INVALID, 3)
    listed = verify("ledger list --ledger books.db")[1]
    assert "invalid: doubtful.csv, stopped; bad-value at doubtful.csv:2" in listed
    assert "invalid: bad.csv, 14 rows: 1 verified, 12 refuted, 1 invalid  [z3]" in listed
    assert "verify replay CERT --rows FILE" in verify("ledger show 1 --ledger books.db")[1]
    assert verify("ledger audit --ledger books.db --trust ann.pub")[0] == 0
    assert verify("ledger export 2 --ledger books.db --out cert.json")[0] == 0
    assert proofmint.replay("cert.json", rows="bad.csv", trust="ann.pub").reproduced
    assert b"1,234" not in (tmp_path / "books.db").read_bytes()


def test_a_run_that_the_ledger_cannot_take_is_an_error(verify, tmp_path, monkeypatch):
    def full(*_, **__):
        raise LedgerUnavailable("the disk is full")

    monkeypatch.setattr(Ledger, "append", full)
    report = proofmint.batch("rule.yaml", "good.csv", ledger="books.db", cert="cert.json")
    assert (report.status, report.kept, (tmp_path / "cert.json").exists()) == (Status.ERROR, None, False)


def test_findings_point_into_a_joined_table(verify, write):
    rule = "inputs: {x: USD, more: {list: {fields: {z: USD}}}}\ndefine: {y: x + sum(one.z for one in more)}\n"
    write(rule + "table: {join: {more: {table: extras, on: [who]}}}", "rule.yaml")
    write("who,z\nZoe,1\nZoe,one\nAl,1\n", "extras.csv")
    printed = verify("batch rule.yaml good.csv --table extras=extras.csv --format github")[1]
    assert "::error file=extras.csv,line=3,col=1,title=row 2%3A invalid" in printed
    assert "::error file=extras.csv,line=4,col=1,title=more_all_matched%3A refuted" in printed
    assert printed.endswith("Proofmint: invalid (1 refuted, 1 invalid)\n")
    verify("batch rule.yaml good.csv --table extras=extras.csv --ledger books.db")
    shown = verify("ledger show 1 --ledger books.db")[1]
    assert "more_all_matched (refuted)" in shown and "--rows FILE --table extras=FILE" in shown
