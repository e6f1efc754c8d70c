"""Writes one made-up invoice in either syntax. Totals are worked out here in decimals, unless a test states others."""

from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

LINES = [("S", "19", "59.97"), ("S", "7", "10.83"), ("AE", "0", "40.00")]
UBL, CII = "urn:oasis:names:specification:ubl:schema:xsd:", "urn:un:unece:uncefact:data:standard:"


def figures(lines=LINES, allowances=(("S", "19", "5.00"),), charges=(("S", "7", "2.50"),), taxable=0, vat=0, **off):
    """`taxable` and `vat` are added to the first row of the breakdown, and `off` to totals. Later figures follow."""
    groups = defaultdict(Decimal)
    for items, sign in ((lines, 1), (allowances, -1), (charges, 1)):
        for code, rate, amount in items:
            groups[code, rate] += sign * Decimal(amount)
    rows = []
    for (code, rate), base in groups.items():
        base += Decimal(0 if rows else taxable)
        tax = (base * Decimal(rate or 0) / 100).quantize(Decimal("0.01"), ROUND_HALF_UP) + Decimal(0 if rows else vat)
        rows.append((code, rate, base, tax))
    found = {"lines": lines, "allowances": allowances, "charges": charges, "breakdown": off.pop("edit", list)(rows)}

    def state(name, *parts):
        found[name] = sum(map(Decimal, parts), Decimal(off.get(name, "0.00")))
        return found[name]

    gross, less, more = (
        state(f"{kind}_total", *(one[2] for one in found[f"{kind}s"])) for kind in ("line", "allowance", "charge")
    )
    net, tax = state("net_total", gross, -less, more), state("vat_total", *(row[3] for row in found["breakdown"]))
    state("amount_due", state("gross_total", net, tax), -state("prepaid", "20.00"), state("rounding", "0.02"))
    return found


def tag(path, *content, more=""):
    first, _, rest = path.partition("/")
    if rest:
        return f"<{first}>{tag(rest, *content, more=more)}</{first}>"
    return f"<{path}{more}>{''.join(map(str, content))}</{path}>"


def ubl(number="A-1", currency="EUR", root="Invoice", account="DE02120300000000202051", **changes):
    said = figures(**changes)

    def money(name, amount):
        return tag(f"cbc:{name}", amount, more=f' currencyID="{currency}"') + "\n"

    def category(name, code, rate):
        return tag(name, tag("cbc:ID", code), tag("cbc:Percent", rate) if rate else "", VAT) + "\n"

    totals = {
        "LineExtensionAmount": "line_total", "TaxExclusiveAmount": "net_total", "TaxInclusiveAmount": "gross_total",
        "AllowanceTotalAmount": "allowance_total", "ChargeTotalAmount": "charge_total", "PrepaidAmount": "prepaid",
        "PayableRoundingAmount": "rounding", "PayableAmount": "amount_due",
    }  # fmt: skip
    parts = [
        tag("cbc:ID", number),
        tag("cbc:IssueDate", "2026-03-02"),
        tag("cbc:DueDate", "2026-04-01"),
        tag("cbc:DocumentCurrencyCode", currency),
        tag(
            "cac:AccountingSupplierParty/cac:Party",
            tag("cac:PartyTaxScheme", tag("cbc:CompanyID", "DE123456789"), VAT),
            tag("cac:PartyLegalEntity/cbc:RegistrationName", "Müller &amp; Sohn"),
        ),
        tag("cac:AccountingCustomerParty/cac:Party/cac:PartyLegalEntity/cbc:RegistrationName", "Stadtwerke"),
        tag("cac:PaymentMeans/cac:PayeeFinancialAccount/cbc:ID", account),
        *(
            tag(
                "cac:AllowanceCharge",
                tag("cbc:ChargeIndicator", flag),
                money("Amount", amount),
                category("cac:TaxCategory", *kind),
            )
            for name, flag in (("allowances", "false"), ("charges", "true"))
            for *kind, amount in said[name]
        ),
        tag(
            "cac:TaxTotal",
            money("TaxAmount", said["vat_total"]),
            *(
                tag(
                    "cac:TaxSubtotal",
                    money("TaxableAmount", base),
                    money("TaxAmount", tax),
                    category("cac:TaxCategory", *kind),
                )
                for *kind, base, tax in said["breakdown"]
            ),
        ),
        tag("cac:LegalMonetaryTotal", *(money(name, said[key]) for name, key in totals.items())),
        *(
            tag(
                f"cac:{root}Line",
                money("LineExtensionAmount", amount),
                category("cac:Item/cac:ClassifiedTaxCategory", *kind),
            )
            for *kind, amount in said["lines"]
        ),
    ]
    names = (
        f' xmlns="{UBL}{root}-2" xmlns:cac="{UBL}CommonAggregateComponents-2" xmlns:cbc="{UBL}CommonBasicComponents-2"'
    )
    return HEAD + tag(root, "\n".join(["", *parts, ""]), more=names)


def cii(number="A-1", currency="EUR", kind="380", account="DE02 1203 0000 0000 2020 51", profile="", **changes):
    said = figures(**changes)

    def category(code, rate):
        return (
            tag("ram:TypeCode", "VAT")
            + tag("ram:CategoryCode", code)
            + (tag("ram:RateApplicablePercent", rate) if rate else "")
        )

    def date(name, day):
        return tag(f"{name}/udt:DateTimeString", day, more=' format="102"')

    totals = {
        "LineTotalAmount": "line_total", "ChargeTotalAmount": "charge_total", "AllowanceTotalAmount": "allowance_total",
        "TaxBasisTotalAmount": "net_total", "TaxTotalAmount": "vat_total", "RoundingAmount": "rounding",
        "GrandTotalAmount": "gross_total", "TotalPrepaidAmount": "prepaid", "DuePayableAmount": "amount_due",
    }  # fmt: skip
    settlement = [
        tag("ram:InvoiceCurrencyCode", currency),
        tag("ram:SpecifiedTradeSettlementPaymentMeans/ram:PayeePartyCreditorFinancialAccount/ram:IBANID", account),
        *(
            tag(
                "ram:ApplicableTradeTax",
                tag("ram:CalculatedAmount", tax),
                tag("ram:BasisAmount", base),
                category(*kind),
            )
            for *kind, base, tax in said["breakdown"]
        ),
        *(
            tag(
                "ram:SpecifiedTradeAllowanceCharge",
                tag("ram:ChargeIndicator/udt:Indicator", flag),
                tag("ram:ActualAmount", amount),
                tag("ram:CategoryTradeTax", category(*kind)),
            )
            for name, flag in (("allowances", "false"), ("charges", "true"))
            for *kind, amount in said[name]
        ),
        date("ram:SpecifiedTradePaymentTerms/ram:DueDateDateTime", "20260401"),
        tag(
            "ram:SpecifiedTradeSettlementHeaderMonetarySummation",
            *(
                tag(f"ram:{name}", said[key], more=f' currencyID="{currency}"' * (key == "vat_total"))
                for name, key in totals.items()
            ),
        ),
    ]
    trade = [
        *(
            tag(
                "ram:IncludedSupplyChainTradeLineItem/ram:SpecifiedLineTradeSettlement",
                tag("ram:ApplicableTradeTax", category(*kind)),
                tag("ram:SpecifiedTradeSettlementLineMonetarySummation/ram:LineTotalAmount", amount),
            )
            for *kind, amount in said["lines"]
        ),
        tag(
            "ram:ApplicableHeaderTradeAgreement",
            tag(
                "ram:SellerTradeParty",
                tag("ram:Name", "Müller &amp; Sohn"),
                tag("ram:SpecifiedTaxRegistration/ram:ID", "DE123456789", more=' schemeID="VA"'),
            ),
            tag("ram:BuyerTradeParty/ram:Name", "Stadtwerke"),
        ),
        tag("ram:ApplicableHeaderTradeSettlement", "\n".join(settlement)),
    ]
    parts = [
        tag(
            "rsm:ExchangedDocumentContext/ram:GuidelineSpecifiedDocumentContextParameter/ram:ID",
            f"urn:cen.eu:en16931:2017{profile}",
        ),
        tag(
            "rsm:ExchangedDocument",
            tag("ram:ID", number),
            tag("ram:TypeCode", kind),
            date("ram:IssueDateTime", "20260302"),
        ),
        tag("rsm:SupplyChainTradeTransaction", "\n".join(trade)),
    ]
    names = (
        f' xmlns:rsm="{CII}CrossIndustryInvoice:100" xmlns:udt="{CII}UnqualifiedDataType:100"'
        f' xmlns:ram="{CII}ReusableAggregateBusinessInformationEntity:100"'
    )
    return HEAD + tag("rsm:CrossIndustryInvoice", "\n".join(["", *parts, ""]), more=names)


HEAD, VAT = '<?xml version="1.0" encoding="UTF-8"?>\n', tag("cac:TaxScheme/cbc:ID", "VAT")
