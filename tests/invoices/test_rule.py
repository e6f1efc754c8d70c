"""Which of the library's claims an invoice breaks. The evaluator decides here; tables and gates add the provers."""

import pytest

from proofmint.claims.check.loader import load
from proofmint.claims.check.value_reader import ValueReader, as_node
from proofmint.claims.core.rule import Case
from proofmint.claims.core.source import Diagnostics, Place, Source
from proofmint.claims.core.units import Units
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.invoices.document import read_invoice
from proofmint.pipeline.support.invoices.standard import ADVISORY, calculation_rules
from tests.invoices.made_up import cii, ubl
from tests.invoices.test_reader import edited, without

FILE = load("proofmint:en16931", DiskFiles())
BOTH = pytest.mark.parametrize("write", [ubl, cii])
NUMBERS = {"S": "S", "Z": "Z", "E": "E", "AE": "AE", "K": "IC", "G": "G", "O": "O", "L": "AF", "M": "AG"}
RATES = {"S": "19", "L": "7", "M": "4", "B": "22", "O": None}


def broken(text):
    fields, reader = vars(read_invoice(text.encode()).fields), ValueReader(Units(), Diagnostics())
    case = Case(
        {one: reader.read(as_node(fields[one.name], Place(Source("", ""))), one.domain) for one in FILE.rule.inputs}
    )
    assert not reader.diagnostics
    false = {claim.name for claim in FILE.claims if not case.evaluator.holds(claim.condition.term)}
    assert case.evaluator.holds(FILE.rule.definitions["meets_en16931"].term) == (false <= ADVISORY.keys())
    return false


def of_category(code, amount="100.00"):
    kind = (code, RATES.get(code, "0"))
    return {"lines": [(*kind, amount)], "allowances": [(*kind, "10.00")], "charges": [(*kind, "3.00")]}


def test_a_rule_that_uses_the_library_gets_all_its_claims():
    assert calculation_rules(FILE.rule.definitions).keys() == {claim.name for claim in FILE.claims}


@BOTH
@pytest.mark.parametrize(
    ("number", "total"),
    list(
        enumerate(
            ["line_total", "allowance_total", "charge_total", "net_total", "vat_total", "gross_total", "amount_due"], 10
        )
    ),
)
def test_a_cent_in_a_total_breaks_its_own_rule(write, number, total):
    assert broken(write()) == set()
    assert broken(write(**{total: "0.01"})) == broken(write(**{total: "-0.01"})) == {f"BR-CO-{number}"}


@BOTH
@pytest.mark.parametrize("code", [*NUMBERS, "B"])
def test_a_taxable_amount_has_the_tolerance_of_its_syntax(write, code):
    rule = {f"BR-{NUMBERS[code]}-08" if code in NUMBERS else "split_payment"}
    is_lenient = code in (("S", "L", "M", "B") if write is ubl else ("Z", "E", "AE", "K", "G", "B"))
    assert broken(write(**of_category(code))) == set()
    for off in ("0.01", "-0.99"):
        assert broken(write(**of_category(code), taxable=off)) == (
            {"taxable_needs_no_tolerance"} if is_lenient else rule
        )
    assert broken(write(**of_category(code), taxable="1.00")) == rule


@BOTH
@pytest.mark.parametrize("code", NUMBERS)
def test_the_vat_of_each_category(write, code):
    rule = f"BR-{NUMBERS[code]}-09"
    found = [broken(write(**of_category(code), vat=off)) for off in ("0.01", "0.50", "-0.99", "1.00", "1.01")]
    near, both = {"vat_needs_no_tolerance"}, {rule, "BR-CO-17"}
    if RATES.get(code):
        assert found == [near, near, near, both if write is ubl else {rule} if code == "S" else near, both]
    else:
        assert found == [{rule}, both, both, both, both]


@BOTH
def test_a_half_cent_rounds_away_from_zero(write):
    for amount in ("0.50", "-0.50"):
        assert broken(write(lines=[("S", "19", amount)], allowances=[], charges=[])) == set()


@BOTH
def test_the_right_vat_at_a_tiny_rate_passes(write):
    tiny = {"lines": [("L", "0.3", "1000.00")], "allowances": [], "charges": []}
    assert (broken(write(**tiny)), "BR-CO-17" in broken(write(**tiny, vat="0.01"))) == (set(), True)


@BOTH
def test_what_the_official_validation_overlooks_is_refuted(write):
    assert broken(write(vat="-20.88")) == {"BR-CO-17", "BR-S-09"}  # The VAT has the wrong sign.
    assert broken(write(edit=lambda rows: rows[1:])) == {"BR-S-08"}  # One rate has no row.
    assert broken(write(edit=lambda rows: [*rows, rows[0]])) == {"BR-S-08"}  # It has two.
    assert broken(write(gross_total="-11.37")) == {"BR-CO-15"}  # The VAT is not added.


@BOTH
@pytest.mark.parametrize("kind", ["lines", "allowances", "charges"])
def test_a_category_with_no_breakdown_is_refuted(write, kind):
    items = {"lines": [("S", "19", "1.00")], "allowances": [], "charges": []}
    items[kind] = [*items[kind], ("G", "0", "0.00")]
    assert broken(write(**items, edit=lambda rows: rows[:1])) == {"BR-G-08"}


def test_a_missing_total_is_refuted_where_there_is_something_to_add():
    assert broken(without(ubl(allowances=[], charges=[]), "cbc:ChargeTotalAmount")) == set()
    assert broken(without(ubl(charges=[("S", "7", "0.00")]), "cbc:ChargeTotalAmount")) == {"BR-CO-12"}
    assert broken(without(cii(), "ram:AllowanceTotalAmount")) == {"BR-CO-11", "BR-CO-13"}
    assert broken(without(cii(), "ram:TaxTotalAmount")) == {"BR-CO-14", "BR-CO-15"}
    assert broken(edited(ubl(), ">false<", ">1<")) >= {"BR-CO-11", "BR-CO-12"}
