import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import proofmint
from proofmint.pipeline.features.batch.invoices import files, table
from proofmint.pipeline.frontends.cli.ci.findings import findings_of
from proofmint.pipeline.frontends.cli.table_text import render_batch
from proofmint.pipeline.records.certificates.statement import open_envelope
from tests.invoices.made_up import cii, ubl

RULE = "proofmint:en16931"
DUE = "inputs: {amount_due: number}\nclaims: {positive: amount_due > 0}"
WRONG = ubl("A-3", amount_due="0.01")
INBOX = {
    "a.xml": ubl(),
    "b.XML": cii("A-2", "SEK"),
    "c.xml": WRONG,
    "cut.xml": ubl()[:700],
    "order": "<Order/>",
    "older/credit.xml": ubl("A-4", root="CreditNote", prepaid="50.00"),
    "older/near.xml": cii("A-5", vat="0.01"),
    "older/taxable.xml": ubl("A-6", "CHF", taxable="2.00"),
    "LICENSE": "Some words.",
    "a.pdf": "%PDF-1.7",
    "a.html": "<!DOCTYPE html><html></html>",
    "._a.xml": "\0\5\x16\7",
}


def filled(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def inbox(tmp_path_factory):
    folder = filled(tmp_path_factory.mktemp("month") / "inbox", INBOX)
    return folder, proofmint.batch(RULE, folder, out=folder / "results.csv", cert=folder / "cert.json")


def test_each_file_is_a_row_or_is_listed(inbox):
    folder, report = inbox
    with (folder / "results.csv").open(encoding="utf-8-sig") as results:
        rows = list(csv.DictReader(results))
    assert [
        (os.path.relpath(row["file"], folder), *map(row.get, ("invoice_number", "currency", "row_status")))
        for row in rows
    ] == [
        ("a.xml", "A-1", "EUR", "verified"),
        ("b.XML", "A-2", "SEK", "verified"),
        ("c.xml", "A-3", "EUR", "refuted"),
        ("cut.xml", "", "", "invalid"),
        ("older/credit.xml", "A-4", "EUR", "verified"),
        ("older/near.xml", "A-5", "EUR", "verified"),
        ("older/taxable.xml", "A-6", "CHF", "refuted"),
        ("order", "", "", "invalid"),
    ]
    assert [row["verified_exact_to_the_cent"] for row in rows[4:6]] == ["true", "false"]
    assert "lines" not in rows[0]
    passed = {Path(name).name for one in report.rows.passed_over for name in one.files}
    assert (report.status, passed) == ("invalid", {"LICENSE", "a.pdf", "a.html", "._a.xml"})


def test_a_fault_names_the_rule_the_file_the_line_and_both_amounts(inbox):
    folder, report = inbox
    due, cut, taxable, order = report.rows.problems
    assert (due.claim, due.file, due.invoice, due.currency) == ("BR-CO-16", str(folder / "c.xml"), "A-3", "EUR")
    assert "`amount_due` is 99.70 EUR and `gross_total - prepaid + rounding` is 99.69 EUR" in due.reason
    assert "PayableAmount" in WRONG.splitlines()[due.line - 1]
    assert (taxable.claim, "56.97" in INBOX["older/taxable.xml"].splitlines()[taxable.line - 1]) == ("BR-S-08", True)
    assert "for category S at 19%" in taxable.reason
    assert ("cut off" in cut.reason, "`Order`" in order.reason) == (True, True)
    shown = render_batch(report)
    assert f"c.xml:{due.line} (A-3, EUR): BR-CO-16" in shown
    assert shown.count("checked on only") == repr(findings_of(report.to_json())).count("checked on only") == 1
    [near] = [claim for claim in report.claims if claim.advisory and claim.status == "refuted"]
    assert (near.name, "near.xml" in near.reason) == ("vat_needs_no_tolerance", True)


def test_each_currency_has_its_own_total_and_a_credit_note_counts_against_it(inbox):
    totals = {one.unit: one.right for one in inbox[1].rows.totals}
    assert totals == {"CHF": "100.07", "EUR": "249.39", "SEK": "99.69"}


def test_the_certificate_replays_elsewhere_and_binds_every_file(inbox, tmp_path):
    folder = Path(shutil.copytree(inbox[0], tmp_path / "moved"))
    cert = folder / "cert.json"
    assert proofmint.replay(cert, rows=folder).reproduced
    names = sorted(name for name in INBOX if name.lower().endswith((".xml", "order")) and name[0] != ".")
    listing = "".join(f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\0" for name in names)
    assert hashlib.sha256(listing.encode()).hexdigest() in repr(open_envelope(json.loads(cert.read_text())).subjects)
    for change, said in (
        (lambda: (folder / "a.xml").write_text(ubl() + "\n"), "changed: a.xml"),
        (lambda: (folder / "cut.xml").unlink(), "missing: cut.xml"),
        (lambda: (folder / "older" / "new.xml").write_text(ubl()), "added: older/new.xml"),
    ):
        change()
        replay = proofmint.replay(cert, rows=folder)
        assert replay.status == "refuted"
        assert any(said in one.replace("`", "") for one in replay.differences)


def test_named_files_are_rows_whatever_they_hold_and_count_once(inbox, write, monkeypatch):
    monkeypatch.setattr(table, "_PART_FILES", 2)
    named = [inbox[0] / name for name in ("a.xml", "a.pdf", "older", "older/near.xml", "older/../a.xml")]
    rows = proofmint.batch(write(DUE), named).rows
    assert (rows.total, rows.verified, "PDF" in rows.problems[0].reason) == (5, 4, True)


def test_one_file_is_told_by_its_content(write, tmp_path):
    rule, path = write(DUE), filled(tmp_path / "in", {"invoice.xml": cii()}) / "invoice.xml"
    assert proofmint.batch(rule, shutil.copy(path, tmp_path / "invoice.dat"), cert=tmp_path / "c.json")
    assert proofmint.replay(tmp_path / "c.json", rows=path.parent)
    [problem] = proofmint.batch(RULE, write("<Order/>", "order.xml")).rows.problems
    assert "`Order`" in problem.reason


def test_what_cannot_be_a_run_on_invoices_is_refused(inbox, write, tmp_path):
    tables = filled(tmp_path / "tables", {"a.csv": "amount_due\n1", "b.csv": "amount_due\n2"})
    for rows, flags, reason in (
        (tables, {}, "no XML file"),
        (sorted(tables.iterdir()), {}, "a table is one file"),
        ([inbox[0], tmp_path / "gone.xml"], {}, "gone.xml"),
        (inbox[0], {"decimal": "comma"}, "--decimal does not apply"),
    ):
        assert reason in proofmint.batch(write(DUE), rows, **flags).errors[0].message


def test_a_file_that_changes_after_its_digest_stops_the_run(write, tmp_path, monkeypatch):
    folder, digest = filled(tmp_path / "in", {"a.xml": WRONG, "b.xml": cii()}), files.InvoiceFiles.digest
    monkeypatch.setattr(files.InvoiceFiles, "digest", lambda self: (digest(self), filled(folder, {"a.xml": ubl()}))[0])
    report = proofmint.batch(write(DUE), folder, cert=tmp_path / "c.json")
    assert "changed while it was read" in report.errors[0].message


def test_a_rule_that_uses_the_library_checks_its_claims_too_and_may_have_a_key(write, tmp_path):
    folder = filled(tmp_path / "my invoices", {"a.xml": cii("A-3"), "b.xml": ubl(currency="USD"), "c.xml": WRONG})
    ours = 'claims: {ours: present(buyer) and buyer == "Stadtwerke"}\nmint: [owed]'
    report = proofmint.batch(write(f"use: {RULE}\ntable: {{key: [seller, invoice_number]}}\n{ours}"), folder)
    claims = {claim.name: claim for claim in report.claims}
    assert [claims[name].status for name in ("ours", "BR-CO-16", "BR-S-08")] == ["verified", "refuted", "verified"]
    assert f"{folder / 'a.xml'} and {folder / 'c.xml'} both have" in claims["key_is_unique"].reason
    assert {one.unit: one.right for one in report.rows.totals} == {"EUR": "199.38", "USD": "99.69"}


@pytest.mark.parametrize(
    "rule",
    [
        "inputs: {due: EUR}\nclaims: {small: due < 500 EUR}",
        "inputs: {lines: {list: {fields: {amount: EUR}}}}\nclaims: {small: 'all(l.amount < 500 EUR for l in lines)'}",
    ],
)
def test_a_rule_in_euros_reads_no_other_currency(rule, inbox, write):
    columns = {"due": "amount_due"} if "due" in rule else {}
    rows = proofmint.batch(write(rule), [inbox[0] / "a.xml", inbox[0] / "b.XML"], columns=columns).rows
    assert (rows.verified, rows.invalid, "the invoice is in SEK" in rows.problems[0].reason) == (1, 1, True)


def test_the_public_invoices_are_verified_and_refuted_when_a_cent_off(shared):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, shared / "einvoices" / "check", shared / "einvoices"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
