"""Reads an invoice or a credit note in UN/CEFACT's Cross Industry Invoice. This module is trusted.

Invariant: every line, and every allowance and charge on the document, is read. Only a document that declares an
extension of the standard has lines that do not count, as they sum up or describe others.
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

_SCHEMA = "urn:un:unece:uncefact:data:standard:"
ROOTS = {"CrossIndustryInvoice": f"{_SCHEMA}CrossIndustryInvoice:100"}
_CII = Vocabulary(
    {
        "rsm": ROOTS["CrossIndustryInvoice"],
        "ram": f"{_SCHEMA}ReusableAggregateBusinessInformationEntity:100",
        "udt": f"{_SCHEMA}UnqualifiedDataType:100",
    }
)
_PROFILE = "rsm:ExchangedDocumentContext/ram:GuidelineSpecifiedDocumentContextParameter/ram:ID"
_ACCOUNT = "ram:SpecifiedTradeSettlementPaymentMeans/ram:PayeePartyCreditorFinancialAccount"
_DUE = "ram:SpecifiedTradePaymentTerms/ram:DueDateDateTime/udt:DateTimeString"
_AGREEMENT = "ram:ApplicableHeaderTradeAgreement"


def read_cii(root: Tag) -> tuple[InvoiceFields, AmountReader]:
    """Return the fields of a `CrossIndustryInvoice`, and what has read them. Raise BadInvoice."""
    document = _CII.one(root, "rsm:ExchangedDocument", "BR-02")
    trade = _CII.one(root, "rsm:SupplyChainTradeTransaction", "BR-16")
    settlement = _CII.one(trade, "ram:ApplicableHeaderTradeSettlement", "BR-05")
    values = AmountReader(_CII.one(settlement, "ram:InvoiceCurrencyCode", "BR-05"))
    is_extended = any("#conformant#" in tag.text for tag in _CII.all(root, _PROFILE))
    lines = _lines(trade, values, is_extended)
    totals = _CII.one(settlement, "ram:SpecifiedTradeSettlementHeaderMonetarySummation", "BR-12")
    vat_total = values.vat_total(_CII.all(totals, "ram:TaxTotalAmount"), _CII.text(settlement, "ram:TaxCurrencyCode"))
    allowances, charges = _allowances_and_charges(settlement, values, is_extended)
    seller, seller_vat_id = _party(trade, "ram:SellerTradeParty")
    buyer, buyer_vat_id = _party(trade, "ram:BuyerTradeParty")
    paid_to = accounts(
        _CII.all(settlement, f"{_ACCOUNT}/ram:IBANID") + _CII.all(settlement, f"{_ACCOUNT}/ram:ProprietaryID")
    )
    return InvoiceFields(
        invoice_number=required_text(_CII.one(document, "ram:ID", "BR-02")),
        currency=values.currency,
        syntax="CII",
        is_credit_note=_CII.text(document, "ram:TypeCode") in CREDIT_NOTES,
        issue_date=day(_CII.optional(document, "ram:IssueDateTime/udt:DateTimeString")),
        due_date=sole(map(day, _CII.all(settlement, _DUE))),
        seller=seller,
        seller_vat_id=seller_vat_id,
        buyer=buyer,
        buyer_vat_id=buyer_vat_id,
        buyer_reference=_CII.text(trade, f"{_AGREEMENT}/ram:BuyerReference"),
        order_number=_CII.text(trade, f"{_AGREEMENT}/ram:BuyerOrderReferencedDocument/ram:IssuerAssignedID"),
        payee_account=sole(paid_to),
        line_total=values.amount(_CII.one(totals, "ram:LineTotalAmount", "BR-12"), "line_total"),
        allowance_total=values.if_stated(_CII.optional(totals, "ram:AllowanceTotalAmount"), "allowance_total"),
        charge_total=values.if_stated(_CII.optional(totals, "ram:ChargeTotalAmount"), "charge_total"),
        net_total=values.amount(_CII.one(totals, "ram:TaxBasisTotalAmount", "BR-13"), "net_total"),
        vat_total=values.if_stated(vat_total, "vat_total") or ZERO,  # An invoice with no VAT may leave it out.
        gross_total=values.amount(_CII.one(totals, "ram:GrandTotalAmount", "BR-14"), "gross_total"),
        prepaid=values.if_stated(_CII.optional(totals, "ram:TotalPrepaidAmount"), "prepaid") or ZERO,
        rounding=values.if_stated(_CII.optional(totals, "ram:RoundingAmount"), "rounding") or ZERO,
        amount_due=values.amount(_CII.one(totals, "ram:DuePayableAmount", "BR-15"), "amount_due"),
        lines=lines,
        allowances=allowances,
        charges=charges,
        breakdown=_breakdown(settlement, values),
        payee_accounts=paid_to,
    ), values


def _category(tag: Tag, rule: str) -> VatItem:
    scheme, code = _CII.one(tag, "ram:TypeCode", rule), _CII.one(tag, "ram:CategoryCode", rule)
    return vat_category(scheme, code, _CII.optional(tag, "ram:RateApplicablePercent"))


def _lines(trade: Tag, values: AmountReader, is_extended: bool) -> list[VatItem]:
    lines = list[VatItem]()
    for tag in _CII.all(trade, path := "ram:IncludedSupplyChainTradeLineItem"):
        kind = _CII.text(tag, "ram:AssociatedDocumentLineDocument/ram:LineStatusReasonCode")
        if not (is_extended and kind in ("GROUP", "INFORMATION")):
            settlement = _CII.one(tag, "ram:SpecifiedLineTradeSettlement", "BR-24")
            category = _category(_CII.one(settlement, "ram:ApplicableTradeTax", "BR-CO-04"), "BR-CO-04")
            amount = _CII.one(
                settlement, "ram:SpecifiedTradeSettlementLineMonetarySummation/ram:LineTotalAmount", "BR-24"
            )
            values.add(lines, "lines", category, amount=amount)
    if not lines:
        raise missing(trade, path, "BR-16")
    return lines


def _allowances_and_charges(
    settlement: Tag, values: AmountReader, is_extended: bool
) -> tuple[list[VatItem], list[VatItem]]:
    allowances, charges = list[VatItem](), list[VatItem]()
    for tag in _CII.all(settlement, "ram:SpecifiedTradeAllowanceCharge"):
        adds = is_charge(_CII.one(tag, "ram:ChargeIndicator/udt:Indicator", "CII"))
        rule = "BR-37" if adds else "BR-32"
        category = _category(_CII.one(tag, "ram:CategoryTradeTax", rule), rule)
        amount = _CII.one(tag, "ram:ActualAmount", "BR-36" if adds else "BR-31")
        values.add(charges if adds else allowances, "charges" if adds else "allowances", category, amount=amount)
    for tag in _CII.all(settlement, "ram:SpecifiedLogisticsServiceCharge"):
        if not is_extended:
            raise tag.fault("is not part of EN 16931, and the document declares no extension", "schema")
        category = _category(_CII.one(tag, "ram:AppliedTradeTax", "BR-37"), "BR-37")
        values.add(charges, "charges", category, amount=_CII.one(tag, "ram:AppliedAmount", "BR-36"))
    return allowances, charges


def _breakdown(settlement: Tag, values: AmountReader) -> list[VatItem]:
    breakdown = list[VatItem]()
    for tag in _CII.all(settlement, path := "ram:ApplicableTradeTax"):
        taxable, vat = _CII.one(tag, "ram:BasisAmount", "BR-45"), _CII.one(tag, "ram:CalculatedAmount", "BR-46")
        values.add(breakdown, "breakdown", _category(tag, "BR-47"), taxable=taxable, vat=vat)
    if not breakdown:
        raise missing(settlement, path, "BR-CO-18")
    return breakdown


def _party(trade: Tag, path: str) -> tuple[str | None, str | None]:
    """Return a party's name and its VAT identifier."""
    if (party := _CII.optional(trade, f"{_AGREEMENT}/{path}")) is None:
        return None, None
    ids = _CII.all(party, "ram:SpecifiedTaxRegistration/ram:ID")
    return _CII.text(party, "ram:Name"), sole(tag.text for tag in ids if tag.attributes.get("schemeID") == "VA")
