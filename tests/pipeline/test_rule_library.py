import pytest

import proofmint
from proofmint.claims.loader import load
from proofmint.pipeline.cli.entry import run_command
from proofmint.pipeline.files import DiskFiles
from proofmint.pipeline.rule_library import library
from proofmint.pipeline.verification import verify_file

# Users' handles and gate policies rest on these. To change a rule, add it under a new name.
DIGESTS = {
    "capital_ratios": "c9870ba0d9806fc9",
    "day_counts": "e01dfa654a2b358c",
    "loan": "5b820105386e54ea",
    "uk_payroll_2026_27": "57678b6e42d44606",
    "us_payroll_2026": "6b4de23bcd3c4b6c",
    "vat_invoice": "cfc7a9fcca7a4680",
}


def test_no_rule_has_changed():
    assert {name: load(f"proofmint:{name}", DiskFiles()).digest[7:23] for name in library()} == DIGESTS


@pytest.mark.parametrize("name", library())
def test_each_rule_cites_its_source_and_carries_proved_properties(name, tmp_path, lean_checkers):
    path = tmp_path / "mine.yaml"
    assert run_command(["init", str(path), "--from", name]) == 0
    report = verify_file(str(path), lean_checkers)
    assert report.verified, [(claim.name, claim.reason) for claim in report.claims]
    assert report.source and "Simplified" in path.read_text() and "expire" in path.read_text()


USER = """
    use: [proofmint:us_payroll_2026, proofmint:day_counts]
    define:
      accrued: net_pay * thirty_360(2026-01-01, pay_date)
    given: {pay_date: 2026-07-01, wages: 1000.00, earlier_wages: 0, frequency: monthly, filing_status: single}
    mint: accrued
"""


def test_a_file_uses_the_library_and_its_certificate_holds_the_rules(write, tmp_path):
    report = proofmint.verify(write(USER), cert=tmp_path / "run.json")
    assert report.values["accrued"].value == "461.75"
    assert proofmint.replay(tmp_path / "run.json")


def test_a_rule_is_refused_once_it_has_expired(check):
    [error] = check(USER.replace("2026-07-01", "2027-01-01")).errors
    assert "2026-12-31" in error.message


def test_an_unknown_rule_is_answered_with_those_there_are(check, tmp_path, capsys):
    assert "vat_invoice" in check("use: proofmint:../../README\nclaims: {c: true}").errors[0].message
    assert run_command(["init", str(tmp_path / "mine.yaml"), "--from", "vat_invoise"]) == 2
    assert "did you mean `vat_invoice`" in capsys.readouterr().err
