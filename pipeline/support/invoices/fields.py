"""The facts of an invoice, and how both syntaxes write their values. This module is trusted.

Invariants:
- An amount is a decimal in the document's currency, with the value that was written.
- Each line, allowance, charge and row of the breakdown has a VAT category that the standard knows, and a rate.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from proofmint.claims.core.source import quoted
from proofmint.claims.core.strict_json import Numeral
from proofmint.pipeline.support.invoices.elements import Tag, at_most_one

MOST_ITEMS = 10_000
CREDIT_NOTES = frozenset({"81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "502", "503", "532"})
_WITH_RATES, _WITHOUT_VAT = ("S", "L", "M", "B"), ("Z", "E", "AE", "K", "G", "O")
_DECIMAL = re.compile(r"[-+]?(?=\.?[0-9])[0-9]{0,18}(\.[0-9]{0,8}0*)?")
_DAY = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:Z|[-+][0-9]{2}:[0-9]{2})?|([0-9]{8})")
_IBAN = re.compile(r"[A-Za-z]{2}[0-9]{2}( ?[A-Za-z0-9]){11,30}")


VatItem = dict[str, str]
ZERO = Numeral("0.00")


@dataclass(frozen=True, kw_only=True)
class InvoiceFields:
    """What rules read of an invoice, under these names. None is absent."""

    invoice_number: str
    currency: str
    syntax: str
    is_credit_note: bool
    issue_date: str | None
    due_date: str | None
    seller: str | None
    seller_vat_id: str | None
    buyer: str | None
    buyer_vat_id: str | None
    buyer_reference: str | None
    order_number: str | None
    payee_account: str | None
    line_total: Numeral
    allowance_total: Numeral | None
    charge_total: Numeral | None
    net_total: Numeral
    vat_total: Numeral
    gross_total: Numeral
    prepaid: Numeral
    rounding: Numeral
    amount_due: Numeral
    lines: list[VatItem]
    allowances: list[VatItem]
    charges: list[VatItem]
    breakdown: list[VatItem]
    payee_accounts: list[str]


class AmountReader:
    """Reads the values of one invoice, and notes the line of each amount. Its methods raise BadInvoice."""

    def __init__(self, currency: Tag) -> None:
        if not re.fullmatch("[A-Z]{3}", currency.text):
            raise currency.fault(f"is {quoted(currency.text)}, and a currency is an ISO 4217 code, such as EUR")
        self.currency = currency.text
        self.places: dict[str, int] = {}  # The keys are like `amount_due` and `breakdown[0].vat`.

    def amount(self, tag: Tag, name: str) -> Numeral:
        """Return the amount that rules call `name`."""
        if (currency := _currency_of(tag) or self.currency) != self.currency:
            raise tag.fault(f"is in {quoted(currency)}, and the document's currency is {self.currency}")
        value = _decimal(tag)
        if value != (cents := value.quantize(Decimal("0.01"))):
            raise tag.fault(f"is {value:f}, and EN 16931 allows an amount two decimals at most")
        self.places[name] = tag.line
        return Numeral(f"{cents + 0:f}")

    def if_stated(self, tag: Tag | None, name: str) -> Numeral | None:
        """Return an amount that the invoice need not have."""
        return None if tag is None else self.amount(tag, name)

    def vat_total(self, totals: list[Tag], tax_currency: str | None) -> Tag | None:
        """Return the VAT total in the document's currency. Beside it may stand one in the accounting currency."""
        for tag in totals:
            if (currency := _currency_of(tag)) is None and _decimal(tag):
                raise tag.fault("has no `currencyID`, which BR-CO-15 asks for", "missing-input")
            if currency not in (None, self.currency, tax_currency):
                which = f"neither the document's currency, {self.currency}, nor its `TaxCurrencyCode`"
                raise tag.fault(f"is in {quoted(currency or '')}, which is {which}")
        own = [tag for tag in totals if _currency_of(tag) in (None, self.currency)]
        at_most_one([tag for tag in totals if _currency_of(tag) not in (None, self.currency)])
        return at_most_one(own)

    def add(self, items: list[VatItem], name: str, category: VatItem, **amounts: Tag) -> None:
        """Add an item with these amounts to the list that rules call `name`."""
        if len(items) == MOST_ITEMS:
            raise next(iter(amounts.values())).fault(f"is past the limit of {MOST_ITEMS:,} in `{name}`", "limit")
        read = {key: self.amount(tag, f"{name}[{len(items)}].{key}") for key, tag in amounts.items()}
        items.append(category | read)


def other_currency(name: str, unit: str, currency: str) -> str | None:
    """Return why a rule cannot read the field `name` in `unit`, or None if it can."""
    if unit in ("", currency) or name.endswith("rate"):
        return None
    return f"the invoice is in {currency}, and the rule reads `{name}` in {unit}"


def _currency_of(tag: Tag) -> str | None:
    return tag.attributes["currencyID"].strip() if "currencyID" in tag.attributes else None


def _decimal(tag: Tag) -> Decimal:
    """Return a number as XML Schema writes it. Raise BadInvoice."""
    if not _DECIMAL.fullmatch(tag.text):
        said = f"is {quoted(tag.text)}" if tag.text else "is empty"
        raise tag.fault(f"{said}; a number here is like -1234.50, with up to 18 digits before the point and 8 after")
    return Decimal(tag.text)


def vat_category(scheme: Tag, code: Tag, percent: Tag | None) -> VatItem:
    """Return a category with its rate, which is 0 if a category that bears no VAT has none. Raise BadInvoice."""
    if scheme.text.upper() != "VAT":
        raise scheme.fault(f"names the tax {quoted(scheme.text)}, and EN 16931 has only VAT")
    if code.text not in (known := _WITH_RATES + _WITHOUT_VAT):
        raise code.fault(f"is {quoted(code.text)}, and the VAT categories are {', '.join(known)}")
    if percent is None and code.text in _WITH_RATES:
        raise code.fault(f"is the VAT category {code.text}, which needs a rate beside it", "missing-input")
    if (rate := _decimal(percent) if percent else Decimal(0)) < 0 and percent:
        raise percent.fault(f"is {rate:f}, and a VAT rate cannot be negative")
    return {"category": code.text, "rate": Numeral(f"{abs(rate).scaleb(-2).normalize():f}")}


def is_charge(indicator: Tag) -> bool:
    """Return whether the indicator marks a charge, and not an allowance. Raise BadInvoice."""
    if indicator.text not in ("true", "1", "false", "0"):
        raise indicator.fault(f"is {quoted(indicator.text)}; it is `true` for a charge, or `false` for an allowance")
    return indicator.text in ("true", "1")


def required_text(tag: Tag) -> str:
    """Return a text that may not be empty. Raise BadInvoice."""
    if not tag.text:
        raise tag.fault("is empty", "missing-input")
    return tag.text


def day(tag: Tag | None) -> str | None:
    """Return a date as 2025-01-31, or None for none. A zone is dropped. Raise BadInvoice."""
    if tag is None or not tag.text:
        return None
    if (written := _DAY.fullmatch(tag.text)) and tag.attributes.get("format", "102").strip() == "102":
        with suppress(ValueError):
            return date.fromisoformat(written[1] or written[2]).isoformat()
    raise tag.fault(f"is {quoted(tag.text)}; a date is like 2025-01-31 in UBL, and like 20250131 in CII's format 102")


def accounts(tags: Iterable[Tag]) -> list[str]:
    """Return each account once. An IBAN loses its spaces and is in capitals, so that it equals itself."""
    texts = (tag.text.replace(" ", "").upper() if _IBAN.fullmatch(tag.text) else tag.text for tag in tags)
    return list(dict.fromkeys(filter(None, texts)))


def sole(texts: Iterable[str | None]) -> str | None:
    """Return the text if all agree. With several it is absent, so that no rule checks one while another is used."""
    distinct = set(filter(None, texts))
    return distinct.pop() if len(distinct) == 1 else None
