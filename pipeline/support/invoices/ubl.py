"""Reads an invoice or a credit note in UBL 2.1. This module is trusted.

Invariant: every line, and every allowance and charge on the document, is read. Those inside a line, and its sub-lines,
are part of the line's own amount.
"""

from proofmint.pipeline.support.invoices.elements import Tag, Vocabulary, missing
from proofmint.pipeline.support.invoices.fields import (
    CREDIT_NOTES,
    ZERO,
    AmountReader,
    InvoiceFields,
    VatItem,
    accounts,
    day,
    is_charge,
    required_text,
    sole,
    vat_category,
)

_SCHEMA = "urn:oasis:names:specification:ubl:schema:xsd:"
ROOTS = {"Invoice": f"{_SCHEMA}Invoice-2", "CreditNote": f"{_SCHEMA}CreditNote-2"}
_UBL = Vocabulary({"cac": f"{_SCHEMA}CommonAggregateComponents-2", "cbc": f"{_SCHEMA}CommonBasicComponents-2"})


def read_ubl(root: Tag) -> tuple[InvoiceFields, AmountReader]:
    """Return the fields of an `Invoice` or a `CreditNote`, and what has read them. Raise BadInvoice."""
    values = AmountReader(_UBL.one(root, "cbc:DocumentCurrencyCode", "BR-05"))
    totals = _UBL.one(root, "cac:LegalMonetaryTotal", "BR-12")
    vat_total, breakdown = _vat(root, values)
    allowances, charges = _allowances_and_charges(root, values)
    seller, seller_vat_id = _party(root, "cac:AccountingSupplierParty")
    buyer, buyer_vat_id = _party(root, "cac:AccountingCustomerParty")
    paid_to = accounts(_UBL.all(root, "cac:PaymentMeans/cac:PayeeFinancialAccount/cbc:ID"))
    due = day(_UBL.optional(root, "cbc:DueDate"))
    return InvoiceFields(
        invoice_number=required_text(_UBL.one(root, "cbc:ID", "BR-02")),
        currency=values.currency,
        syntax="UBL",
        is_credit_note=root.name == "CreditNote" or _UBL.text(root, "cbc:InvoiceTypeCode") in CREDIT_NOTES,
        issue_date=day(_UBL.optional(root, "cbc:IssueDate")),
        due_date=due or sole(map(day, _UBL.all(root, "cac:PaymentMeans/cbc:PaymentDueDate"))),
        seller=seller,
        seller_vat_id=seller_vat_id,
        buyer=buyer,
        buyer_vat_id=buyer_vat_id,
        buyer_reference=_UBL.text(root, "cbc:BuyerReference"),
        order_number=_UBL.text(root, "cac:OrderReference/cbc:ID"),
        payee_account=sole(paid_to),
        line_total=values.amount(_UBL.one(totals, "cbc:LineExtensionAmount", "BR-12"), "line_total"),
        allowance_total=values.if_stated(_UBL.optional(totals, "cbc:AllowanceTotalAmount"), "allowance_total"),
        charge_total=values.if_stated(_UBL.optional(totals, "cbc:ChargeTotalAmount"), "charge_total"),
        net_total=values.amount(_UBL.one(totals, "cbc:TaxExclusiveAmount", "BR-13"), "net_total"),
        vat_total=values.amount(vat_total, "vat_total"),
        gross_total=values.amount(_UBL.one(totals, "cbc:TaxInclusiveAmount", "BR-14"), "gross_total"),
        prepaid=values.if_stated(_UBL.optional(totals, "cbc:PrepaidAmount"), "prepaid") or ZERO,
        rounding=values.if_stated(_UBL.optional(totals, "cbc:PayableRoundingAmount"), "rounding") or ZERO,
        amount_due=values.amount(_UBL.one(totals, "cbc:PayableAmount", "BR-15"), "amount_due"),
        lines=_lines(root, values),
        allowances=allowances,
        charges=charges,
        breakdown=breakdown,
        payee_accounts=paid_to,
    ), values


def _category(parent: Tag, path: str, rule: str) -> VatItem:
    tag = _UBL.one(parent, path, rule)
    scheme, code = _UBL.one(tag, "cac:TaxScheme/cbc:ID", rule), _UBL.one(tag, "cbc:ID", rule)
    return vat_category(scheme, code, _UBL.optional(tag, "cbc:Percent"))


def _lines(root: Tag, values: AmountReader) -> list[VatItem]:
    for other in ROOTS.keys() - {root.name}:
        if strays := _UBL.all(root, f"cac:{other}Line"):
            raise strays[0].fault(f"cannot stand in `{root.name}`, whose lines are `{root.name}Line`", "schema")
    lines = list[VatItem]()
    for tag in _UBL.all(root, path := f"cac:{root.name}Line"):
        category = _category(tag, "cac:Item/cac:ClassifiedTaxCategory", "BR-CO-04")
        values.add(lines, "lines", category, amount=_UBL.one(tag, "cbc:LineExtensionAmount", "BR-24"))
    if not lines:
        raise missing(root, path, "BR-16")
    return lines


def _allowances_and_charges(root: Tag, values: AmountReader) -> tuple[list[VatItem], list[VatItem]]:
    allowances, charges = list[VatItem](), list[VatItem]()
    for tag in _UBL.all(root, "cac:AllowanceCharge"):
        adds = is_charge(_UBL.one(tag, "cbc:ChargeIndicator", "UBL"))
        category = _category(tag, "cac:TaxCategory", "BR-37" if adds else "BR-32")
        amount = _UBL.one(tag, "cbc:Amount", "BR-36" if adds else "BR-31")
        values.add(charges if adds else allowances, "charges" if adds else "allowances", category, amount=amount)
    return allowances, charges


def _vat(root: Tag, values: AmountReader) -> tuple[Tag, list[VatItem]]:
    """Return the VAT total in the document's currency, and its breakdown."""
    totals = {_UBL.one(tag, "cbc:TaxAmount", "BR-CO-14"): tag for tag in _UBL.all(root, "cac:TaxTotal")}
    if (own := values.vat_total(list(totals), _UBL.text(root, "cbc:TaxCurrencyCode"))) is None:
        raise root.fault(f"has no `TaxTotal` in {values.currency}, which BR-CO-15 asks for", "missing-input")
    breakdown = list[VatItem]()
    for amount, total in totals.items():
        for tag in _UBL.all(total, "cac:TaxSubtotal"):
            if amount is not own:
                raise tag.fault("stands under the total in the accounting currency, which has no breakdown", "schema")
            taxable, vat = _UBL.one(tag, "cbc:TaxableAmount", "BR-45"), _UBL.one(tag, "cbc:TaxAmount", "BR-46")
            values.add(breakdown, "breakdown", _category(tag, "cac:TaxCategory", "BR-47"), taxable=taxable, vat=vat)
    if not breakdown:
        raise missing(totals[own], "cac:TaxSubtotal", "BR-CO-18")
    return own, breakdown


def _party(root: Tag, path: str) -> tuple[str | None, str | None]:
    """Return a party's name and its VAT identifier."""
    if (party := _UBL.optional(root, f"{path}/cac:Party")) is None:
        return None, None
    names = [_UBL.all(party, name) for name in ("cac:PartyLegalEntity/cbc:RegistrationName", "cac:PartyName/cbc:Name")]
    return sole(tag.text for tag in names[0] or names[1]), sole(
        _UBL.text(tag, "cbc:CompanyID")
        for tag in _UBL.all(party, "cac:PartyTaxScheme")
        if (_UBL.text(tag, "cac:TaxScheme/cbc:ID") or "").upper() == "VAT"
    )
