"""Reads a request, given as JSON, an e-invoice or Python values. This module is trusted, as decisions rest on it.

Invariants:
- No float touches a request. Each number, date and truth value in the result is text.
- A request has at most MOST_VALUES values, nested at most DEEPEST deep, and no key twice in one object.
"""

import json
import os
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import NoReturn

from pydantic import JsonValue

from proofmint.claims.core import limits
from proofmint.claims.core.code_pages import foreign_reading, latin_reading
from proofmint.claims.core.errors import Code, invalid_input
from proofmint.claims.core.numerals import write_number
from proofmint.claims.core.source import Source, SourceError, decode, quoted, two_encodings
from proofmint.claims.core.strict_json import JsonReader, NestedTooDeeply, RepeatedKey
from proofmint.pipeline.features.gate.forms import Request
from proofmint.pipeline.features.gate.invoices import DOCUMENT, invoice_facts
from proofmint.pipeline.kernel.mint import Verified
from proofmint.pipeline.support.invoices.document import Invoice, is_markup, read_invoice
from proofmint.pipeline.support.invoices.elements import MOST_BYTES, BadInvoice

# A plain text is never taken for a path, as it may have come from the sender.
RequestValues = Mapping[str, object] | Invoice | bytes | os.PathLike[str]
MOST_VALUES, DEEPEST = 1_000_000, 32
_JSON = JsonReader(integer=str, decimal=str)
_SHAPE = 'a request is an object of facts and claimed values, like {"amount": "120.00"}'
_NOT_JSON = {
    ("```",): "remove the lines of ``` around it, which are Markdown's",
    ("//", "/*", "#"): "JSON has no comments",
    ("}", "]"): "give the missing value, or remove the comma before this bracket",
}


def read_request(path: str) -> Request | Invoice:
    """Return the request in a JSON file, or the e-invoice in an XML file. Raises InvalidInput."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        _refuse(path, "io", f"cannot read {path}: {getattr(error, 'strerror', None) or error}")
    return parse_request(content, path)


def parse_request(content: bytes, name: str = "request") -> Request | Invoice:
    """Return an e-invoice, or the request in JSON with each number as the digits written. Raises InvalidInput."""
    if is_markup(content) or content.startswith(b"%PDF"):
        return parse_invoice(content, name)
    try:
        parsed = _JSON.read(_certain_text(decode(name, content)))
    except NestedTooDeeply:
        _refuse(name, "limit", f"{name}: a request may nest at most {DEEPEST} deep")
    except RepeatedKey as error:
        _refuse(name, "schema", f"{name}: {quoted(ascii(error.key)[1:-1])} is there twice; remove one")
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        fix = next((fix for start, fix in _NOT_JSON.items() if error.doc.startswith(start, error.pos)), _SHAPE)
        _refuse(name, "syntax", f"{name} is not JSON ({where}): {error.msg}; {fix}", error.lineno, error.colno)
    except SourceError as error:
        _refuse(name, error.code, f"{name}: {error.message}")
    return as_request(parsed, name)


def parse_invoice(content: bytes, name: str) -> Invoice:
    """Return the e-invoice in a file. Raises InvalidInput."""
    try:
        return read_invoice(content)
    except BadInvoice as bad:
        _refuse(name, bad.code, f"{name}: {bad.message}", bad.line or 1)


def _certain_text(source: Source) -> str:
    """Return the text of a request. Raises SourceError if a string may well say something else in another code page."""
    for text in source.text.split('"') if source.is_guessed else ():
        if other := foreign_reading(text) or latin_reading(text):
            raise SourceError("syntax", two_encodings(text, other))
    return source.text


def request_for(sent: RequestValues, types: Mapping[str, JsonValue]) -> Request:
    """Return the request in values, a file or its bytes. An e-invoice gives its digest, and its facts in `types`.

    Raises InvalidInput.
    """
    if isinstance(sent, bytes | os.PathLike):
        sent = parse_request(sent) if isinstance(sent, bytes) else read_request(os.fspath(sent))
    if isinstance(sent, Invoice):
        return as_request(invoice_facts(sent, types)) | {DOCUMENT: sent.digest}
    if isinstance(sent, str):
        _refuse("request", "schema", f"request: {_SHAPE}; for a file, pass a pathlib.Path or its bytes")
    return as_request(sent)


def as_request(content: Mapping[str, object], name: str = "request") -> Request:
    """Return the request that Python values stand for. `name` is its place in errors. Raises InvalidInput."""
    counter = count()

    def written(value: object, depth: int) -> JsonValue:
        if depth > DEEPEST or next(counter) > MOST_VALUES:
            raise SourceError("limit", f"a request may hold {MOST_VALUES:,} values, nested at most {DEEPEST} deep")
        if isinstance(value, str):
            return _text(value)
        if isinstance(value, Mapping):
            return {_text(key): written(part, depth + 1) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [written(item, depth + 1) for item in value]
        return _scalar(value)

    try:
        request = written(content, 0)
        if not isinstance(request, dict):
            raise SourceError("schema", _SHAPE)
        if DOCUMENT in request:
            raise SourceError("schema", f"only the gate itself writes `{DOCUMENT}`; send the invoice's XML")
    except SourceError as error:
        _refuse(name, error.code, f"{name}: {error.message}")
    return request


def _text(text: object) -> str:
    """Return a name or a text unchanged. Raises SourceError if it is not text, or is too long."""
    if not isinstance(text, str):
        raise SourceError("schema", f"a name is text, not {type(text).__name__}")
    if len(text) > limits.TEXT_CHARACTERS:
        raise SourceError("limit", f"text may have at most {limits.TEXT_CHARACTERS:,} characters")
    if not text.isascii() and text.encode(errors="replace").decode() != text:
        raise SourceError("syntax", "it holds a lone surrogate, which is no character")
    return text


def _scalar(value: object) -> JsonValue:
    """Return an exact value as text, or a verified one as its handle. Raises SourceError for any other."""
    match value:
        case None:
            return None
        case bool():
            return "true" if value else "false"
        case int() | Fraction():
            return _text(write_number(Fraction(value)))
        case Decimal() if value.is_finite() and abs(value.adjusted()) <= limits.WRITTEN_DIGITS:
            return _text(f"{value:f}")
        case date() | time():
            return value.isoformat()
        case Verified():
            return {"handle": value.handle}
    raise SourceError("bad-value", f"this {type(value).__name__} is not an exact value; pass text, a Decimal or a date")


def _refuse(name: str, code: Code, message: str, line: int = 1, column: int = 1) -> NoReturn:
    """Raise InvalidInput with one error in the request called `name`."""
    raise invalid_input(code, message, name, line, column) from None
