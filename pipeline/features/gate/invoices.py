"""Turns an e-invoice into a request. This module is trusted, as a decision rests on its facts.

Invariant: only this module puts `DOCUMENT` in a request, and the facts beside it are those of the bytes that it names.
"""

from collections.abc import Mapping

from pydantic import JsonValue

from proofmint.claims.core.strict_json import Numeral
from proofmint.pipeline.support.invoices.document import Invoice

DOCUMENT = "e-invoice"  # A request has the file's digest under this, which no input can be called.


def invoice_facts(invoice: Invoice, types: Mapping[str, JsonValue]) -> dict[str, object]:
    """Return the fields that have a type, as `comparing` writes types, and that are not absent."""

    def as_typed(value: object, kind: JsonValue) -> object:
        kind = kind.get("type", kind) if isinstance(kind, dict) else kind
        parts = kind if isinstance(kind, dict) else {}
        if isinstance(value, list):
            return [as_typed(item, parts.get("list")) for item in value]
        if isinstance(value, dict) and isinstance(fields := parts.get("fields"), dict):
            return {
                name: as_typed(value[name], fields[name])
                for name in value
                if name in fields and value[name] is not None
            }
        if isinstance(value, Numeral):
            # A bare number would be taken for one in the rule's currency, whatever the invoice's is.
            return f"{value} {invoice.fields.currency}" if parts.get("unit") else str(value)
        return value

    facts = as_typed(vars(invoice.fields), {"fields": dict(types)})
    assert isinstance(facts, dict)
    return facts
