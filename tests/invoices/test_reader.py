import decimal
import re

import pytest

from proofmint.pipeline.support.invoices import elements, fields
from proofmint.pipeline.support.invoices.document import read_invoice
from proofmint.pipeline.support.invoices.elements import BadInvoice
from tests.invoices.made_up import HEAD, cii, tag, ubl

UBL, CII = ubl(), cii()
DUE = '<cbc:PayableAmount currencyID="EUR">99.69</cbc:PayableAmount>'
IN_SEK = tag("cac:TaxTotal/cbc:TaxAmount", "130.00", more=' currencyID="SEK"')
CII_IN_SEK = '<ram:TaxTotalAmount currencyID="SEK">130.00</ram:TaxTotalAmount>'
EXTENDED = "#conformant#urn:factur-x.eu:1p0:extended"


def read(text):
    return vars(read_invoice(text if isinstance(text, bytes) else text.encode()).fields)


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def before(text, name, new):
    return edited(text, f"<{name}", f"{new}<{name}")


def without(text, name):
    assert f"<{name}" in text
    return re.sub(rf"<{name}\b.*?</{name}>", "", text, flags=re.DOTALL)


def test_both_syntaxes_give_the_same_fields():
    found = read(UBL)
    assert read(CII) == found | {"syntax": "CII"}
    assert found["lines"][1] == {"category": "S", "rate": "0.07", "amount": "10.83"}
    assert found["breakdown"][0] == {"category": "S", "rate": "0.19", "taxable": "54.97", "vat": "10.44"}
    names = ("seller", "seller_vat_id", "buyer", "due_date", "payee_account", "amount_due")
    wanted = ["Müller & Sohn", "DE123456789", "Stadtwerke", "2026-04-01", "DE02120300000000202051", "99.69"]
    assert [found[name] for name in names] == wanted


def test_a_credit_note_is_known_by_its_root_or_its_type():
    typed = before(UBL, "cbc:DocumentCurrencyCode", tag("cbc:InvoiceTypeCode", "381"))
    found = [read(text)["is_credit_note"] for text in (UBL, CII, ubl(root="CreditNote"), cii(kind="381"), typed)]
    assert found == [False, False, True, True, True]


SUB_LINE = tag("cac:SubInvoiceLine/cbc:LineExtensionAmount", "9.99")
OF_THE_LINE = tag("cac:AllowanceCharge", tag("cbc:ChargeIndicator", "true"), tag("cbc:Amount", "1.00"))
SAME = {
    "other prefixes": UBL.replace("cbc:", "b:").replace(":cbc", ":b").replace("cac:", "ns2:").replace(":cac", ":ns2"),
    "a comment in a number": edited(UBL, ">99.69<", ">9<!-- 1 -->9.69<"),
    "CDATA and a character reference": edited(UBL, ">99.69<", "><![CDATA[99]]>&#46;69<"),
    "a sign, zeros and spaces": edited(UBL, ">99.69<", ">\n +0099.6900000000000 <"),
    "indicators as digits": edited(edited(UBL, ">true<", ">1<"), ">false<", "> 0 <"),
    "a zone": edited(UBL, "2026-04-01", "2026-04-01+01:00"),
    "sub-lines": edited(UBL, "</cac:InvoiceLine>", f"{SUB_LINE}{OF_THE_LINE}</cac:InvoiceLine>"),
    "VAT in the accounting currency": before(UBL, "cac:TaxTotal", tag("cbc:TaxCurrencyCode", "SEK") + IN_SEK),
    "an envelope": tag("StandardBusinessDocument", "<StandardBusinessDocumentHeader/>", UBL.removeprefix(HEAD)),
    "a long attachment": before(UBL, "cac:TaxTotal", tag("cbc:EmbeddedDocumentBinaryObject", "QUJD" * 100_000)),
    "UTF-16": UBL.replace("UTF-8", "UTF-16").encode("utf-16"),
    "Windows-1252": UBL.replace("UTF-8", "windows-1252").encode("cp1252"),
    "a byte-order mark and CRLF": UBL.replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", SAME)
def test_another_spelling_reads_the_same(name):
    assert read(SAME[name]) == read(UBL)


def test_cii_may_have_a_second_vat_total_or_none():
    two = before(
        before(CII, "ram:TaxTotalAmount", CII_IN_SEK), "ram:InvoiceCurrencyCode", tag("ram:TaxCurrencyCode", "SEK")
    )
    assert read(two) == read(CII)
    assert read(without(CII, "ram:TaxTotalAmount"))["vat_total"] == "0.00"


def test_only_an_extension_has_lines_that_do_not_count():
    def with_group(text):
        mark = tag("ram:AssociatedDocumentLineDocument/ram:LineStatusReasonCode", "GROUP")
        return before(text, "ram:SpecifiedLineTradeSettlement", mark)

    assert [len(read(with_group(text))["lines"]) for text in (CII, cii(profile=EXTENDED))] == [3, 2]


FREIGHT = tag(
    "ram:SpecifiedLogisticsServiceCharge",
    tag("ram:AppliedAmount", "4.00"),
    tag("ram:AppliedTradeTax", tag("ram:TypeCode", "VAT"), tag("ram:CategoryCode", "Z")),
)


def test_the_freight_of_an_extension_is_a_charge():
    found = read(before(cii(profile=EXTENDED), "ram:SpecifiedTradePaymentTerms", FREIGHT))
    assert found["charges"][1] == {"category": "Z", "rate": "0", "amount": "4.00"}


def test_with_two_accounts_none_is_the_account():
    found = read(before(UBL, "cac:PaymentMeans", tag("cac:PaymentMeans/cac:PayeeFinancialAccount/cbc:ID", "12345")))
    assert (found["payee_account"], len(found["payee_accounts"])) == (None, 2)


def test_the_decimal_context_of_the_host_rounds_nothing():
    with decimal.localcontext(prec=2):
        assert read(UBL)["amount_due"] == "99.69"


ENTITY = '<!DOCTYPE Invoice [<!ENTITY a "99.69"><!ENTITY b SYSTEM "other.txt">]>'
REFUSED = [
    (edited(UBL, HEAD, HEAD + ENTITY).replace(">99.69<", ">&a;<"), "may not declare a document type"),
    (edited(UBL, ">99.69<", ">&a;<"), "undefined entity"),
    (UBL[:900], "cut off"),
    ("\n" + UBL, "something stands before"),
    (UBL + "<Invoice/>", "its own file"),
    (UBL.encode("cp1252"), "not in the encoding that it declares"),
    (UBL.replace("UTF-8", "Shift_JIS"), "save it as UTF-8"),
    (UBL.replace("UTF-8", "nothing"), "save it as UTF-8"),
    ("", "empty"),
    ("%PDF-1.7", "this is a PDF"),
    ("<Order/>", "its root is `Order`"),
    ("<Invoice/>", "not in the namespace"),
    ("<CrossIndustryDocument/>", "ZUGFeRD 1"),
    (tag("StandardBusinessDocument", UBL.removeprefix(HEAD) * 2), "holds 2 documents"),
    (f'<a xmlns="{"u" * 201}"/>', "a namespace may have"),
    ("<a>" * 100, "nested at most 64"),
    (edited(UBL, DUE, DUE * 2), "`PayableAmount` is there twice"),
    (before(UBL, "cac:LegalMonetaryTotal", "<cac:LegalMonetaryTotal/>"), "is there twice"),
    (before(UBL, "cac:ClassifiedTaxCategory", "<cac:ClassifiedTaxCategory/>"), "is there twice"),
    (before(UBL, "cac:TaxTotal", IN_SEK.replace("SEK", "EUR")), "`TaxAmount` is there twice"),
    (before(CII, "ram:TaxTotalAmount", CII_IN_SEK.replace("SEK", "EUR")), "is there twice"),
    (before(UBL, "cac:TaxTotal", IN_SEK), "neither the document's currency"),
    (edited(CII, ' currencyID="EUR"', ""), "has no `currencyID`"),
    (edited(UBL, DUE, DUE.replace("EUR", "USD")), "is in `USD`, and the document's currency is EUR"),
    (edited(CII, "<ram:ActualAmount", '<ram:ActualAmount currencyID="USD"'), "is in `USD`"),
    (ubl(currency="euro"), "ISO 4217"),
    (UBL.replace("cbc:PrepaidAmount", "PrepaidAmount"), "not in its namespace"),
    (edited(UBL, DUE, ""), "has no `PayableAmount`, which BR-15"),
    (without(UBL, "cac:InvoiceLine"), "BR-16"),
    (without(CII, "ram:IncludedSupplyChainTradeLineItem"), "BR-16"),
    (without(UBL, "cac:TaxTotal"), "BR-CO-15"),
    (without(UBL, "cac:TaxSubtotal"), "BR-CO-18"),
    (cii(edit=lambda rows: []), "BR-CO-18"),
    (without(UBL, "cac:ClassifiedTaxCategory"), "BR-CO-04"),
    (without(CII, "ram:CategoryTradeTax"), "BR-32"),
    (before(UBL, "cac:InvoiceLine", "<cac:CreditNoteLine/>"), "cannot stand in `Invoice`"),
    (before(CII, "ram:SpecifiedTradePaymentTerms", FREIGHT), "declares no extension"),
    (UBL.replace(">AE<", ">AA<"), "the VAT categories are"),
    (UBL.replace(">VAT<", ">GST<"), "has only VAT"),
    (without(UBL, "cbc:Percent"), "needs a rate"),
    (UBL.replace(">19<", ">-19<"), "cannot be negative"),
    (edited(UBL, ">true<", ">yes<"), "`true` for a charge"),
    (edited(UBL, ">99.69<", ">99.691<"), "two decimals at most"),
    (edited(UBL, ">99.69<", ">99<b/>.69<"), "must hold only its value"),
    *(
        (edited(UBL, ">99.69<", f">{bad}<"), "a number here is like")
        for bad in ("", ".", "99,69", "1e2", "NaN", "٩٩", "1_0", "9" * 19)
    ),
    (edited(UBL, "2026-04-01", "2026-02-30"), "a date is like"),
    (ubl(number=" "), "`ID` is empty"),
]


@pytest.mark.parametrize(
    ("text", "reason"), REFUSED, ids=lambda value: str(value[:20]).encode("ascii", "ignore").decode()
)
def test_what_is_in_doubt_is_refused(text, reason):
    with pytest.raises(BadInvoice) as refusal:
        read(text)
    assert reason in refusal.value.message


def test_a_fault_has_its_line():
    with pytest.raises(BadInvoice) as refusal:
        read(edited(UBL, ">99.69<", ">x<"))
    assert refusal.value.line == UBL[: UBL.index(DUE)].count("\n") + 1


@pytest.mark.parametrize(
    ("module", "limit"), [(elements, "MOST_BYTES"), (elements, "MOST_ELEMENTS"), (fields, "MOST_ITEMS")]
)
def test_each_limit_is_kept(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(BadInvoice) as refusal:
        read(UBL)
    assert refusal.value.code == "limit"
