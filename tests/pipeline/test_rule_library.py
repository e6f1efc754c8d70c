from fractions import Fraction
from functools import reduce
from math import floor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import proofmint
from proofmint.claims.check.loader import load
from proofmint.pipeline.frontends.api.files import verify_file
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.support.files import DiskFiles, ReadOnce
from proofmint.pipeline.support.rule_library import library

# Users' handles and gate policies rest on these. A rule changes only to correct a wrong result: see rule_library.py.
DIGESTS = {
    "capital_ratios": "c9870ba0d9806fc9",
    "day_counts": "e01dfa654a2b358c",
    "en16931": "03656a788f3b9306",
    "eu_aprc": "41c090431555fa93",
    "loan": "f5d1e9b61349e49a",
    "loan_apr": "91adb66e10247891",
    "loan_schedule": "1687e3c1203888e8",
    "uk_national_insurance": "b817d326cf350316",
    "uk_paye": "20942e1ab1a89a10",
    "uk_payroll_2026_27": "57678b6e42d44606",
    "us_payroll_2026": "6b4de23bcd3c4b6c",
    "us_payroll_2027": "d9a76c7ced51eeda",
    "vat_breakdown": "389f23a02eb78d1b",
    "vat_invoice": "754e75d52d32b8f9",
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


def loan(facts):
    file = load("claim.yaml", ReadOnce(DiskFiles(), {"claim.yaml": f"use: proofmint:loan\n{facts}".encode()}))
    return {named.name: file.given.evaluator.evaluate(named.term) for named in file.mint}


@settings(max_examples=25)
@given(st.integers(100, 3000), st.integers(0, 10), st.sampled_from([0, 1, 12, 36, 100]), st.integers(1, 480))
@example(2000, 0, 36, 360)
@example(100, 0, 0, 480)
def test_a_loan_follows_the_payments_that_are_made(principal, fees, percent, months):
    found = loan(
        f"given: {{principal: {principal}, fees: {fees}, annual_rate: {percent}%, months: {months}}}\n"
        "mint: [payment, last_payment, payments_made, finance_charge, apr]"
    )
    owed, paid = Fraction(principal), []
    while owed:
        owed += Fraction(floor(owed * percent / 12 + Fraction(1, 2)), 100)
        paid.append(owed if len(paid) == months - 1 else min(owed, found["payment"]))
        owed -= paid[-1]
    assert (found["payments_made"], found["last_payment"]) == (len(paid), paid[-1])
    assert found["finance_charge"] == sum(paid) - principal + fees

    def worth(apr):
        return reduce(lambda later, payment: (later + payment) / (1 + apr / 12), reversed(paid), 0)

    half_step = Fraction(1, 200_000)
    assert worth(found["apr"] + half_step) <= principal - fees <= worth(found["apr"] - half_step)


def test_vat_is_rounded_once_for_each_rate(check):
    report = check("""
        use: proofmint:vat_invoice
        given:
          lines: [{quantity: 1, price: 0.50, category: standard}, {quantity: 1, price: 0.50, category: reduced}]
          adjustments: []
          standard_rate: 19%
          reduced_rate: 19%
        mint: [vat_total]
    """)
    assert report.values["vat_total"].value == "0.19"
