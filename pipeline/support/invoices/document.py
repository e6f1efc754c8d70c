"""Tells an invoice from other files, and reads it in its syntax. This module is trusted.

Invariant: an `Invoice` holds the digest of the very bytes that its fields were read from.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, localcontext

from proofmint.claims.core.source import quoted
from proofmint.pipeline.support.invoices import cii, ubl
from proofmint.pipeline.support.invoices.elements import BadInvoice, Tag, read_tags
from proofmint.pipeline.support.invoices.fields import InvoiceFields

OPENING_BYTES = 2**16  # So much of a file shows what it is.
_ROOTS = ubl.ROOTS | cii.ROOTS
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)*\s*<[?!A-Za-z_]")
_PAGE = re.compile(rb"<(?:!doctype\s+)?html[\s>]", re.IGNORECASE)
_PDF = "this is a PDF; if it is a Factur-X or ZUGFeRD invoice, save the XML that is attached to it, and check that"


@dataclass(frozen=True)
class Invoice:
    """An invoice or a credit note."""

    fields: InvoiceFields
    places: Mapping[str, int]  # These are the lines of the amounts, by names like `breakdown[0].vat`.
    digest: str


def _opening(content: bytes) -> bytes:
    """Return the start of a file, in which the markup of UTF-16 reads like that of UTF-8."""
    return content[:OPENING_BYTES].replace(b"\0", b"")


def is_markup(content: bytes) -> bool:
    """Return whether a file opens as XML or HTML does."""
    return bool(_MARKUP.match(_opening(content)))


def names_invoice(content: bytes) -> bool:
    """Return whether a file opens with markup that names the namespace of an invoice."""
    return is_markup(content) and any(name.encode() in _opening(content) for name in _ROOTS.values())


def is_xml(content: bytes) -> bool:
    """Return whether a file opens with markup that is not just a web page."""
    return names_invoice(content) or (is_markup(content) and not _PAGE.search(_opening(content)))


def read_invoice(content: bytes) -> Invoice:
    """Return the invoice in a file. Raise BadInvoice."""
    if not is_markup(content):
        what = "this is not XML, so it is no UBL or CII invoice" if content.strip() else "the file is empty"
        raise BadInvoice("syntax", _PDF if content.startswith(b"%PDF") else what)
    root = _unwrapped(read_tags(content))
    if _ROOTS.get(root.name) != root.namespace:
        raise BadInvoice("schema", f"this XML is no UBL or CII invoice: {_what_else(root)}", root.line)
    with localcontext(Context(prec=40)):  # The host program's own context might round.
        fields, values = cii.read_cii(root) if root.name in cii.ROOTS else ubl.read_ubl(root)
    return Invoice(fields, values.places, f"sha256:{hashlib.sha256(content).hexdigest()}")


def _unwrapped(root: Tag) -> Tag:
    """Return the document inside the envelope in which Peppol sends it, or else the root itself."""
    if root.name != "StandardBusinessDocument":
        return root
    inside = [tag for tag in root.children if tag.name != "StandardBusinessDocumentHeader"]
    if len(inside) != 1:
        raise root.fault(f"holds {len(inside)} documents, and must hold one", "schema")
    return inside[0]


def _what_else(root: Tag) -> str:
    if root.name == "CrossIndustryDocument":
        return "it is in ZUGFeRD 1, which is older than EN 16931"
    if root.name in _ROOTS:
        return f"its {quoted(root.name)} is not in the namespace {_ROOTS[root.name]}"
    return f"its root is {quoted(root.name)}, and not `Invoice`, `CreditNote` or `CrossIndustryInvoice`"
