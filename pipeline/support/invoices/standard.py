"""Finds the calculation rules of EN 16931 in a rule that is, uses or was copied from `proofmint:en16931`.

`use` takes in no claims, and a gate reads none about a case. So that neither passes an invoice that does not add up,
tables and gates take these from the definitions, which the rule's digest covers.
"""

import re
from collections.abc import Mapping

from proofmint.claims.core.rule import Condition, Named
from proofmint.claims.core.types import Plain

IDENTIFYING = ("seller", "invoice_number", "is_credit_note")
# Each of these is false if the amounts beside it pass only by the tolerance.
ADVISORY = {"taxable_needs_no_tolerance": "breakdown.taxable", "vat_needs_no_tolerance": "breakdown.vat"}
_NUMBERED = re.compile(r"br_[a-z]+_[0-9]{2}")


def calculation_rules(definitions: Mapping[str, Named]) -> dict[str, Condition]:
    """Return the conditions by their names in reports, the advisory ones too. Any other rule has none."""
    if "meets_en16931" not in definitions:
        return {}
    return {
        name.upper().replace("_", "-") if is_numbered else name: Condition(named.term, name, named.place)
        for name, named in definitions.items()
        if (is_numbered := _NUMBERED.fullmatch(name)) or name in ("split_payment", *ADVISORY)
        if named.type is Plain.BOOL
    }
