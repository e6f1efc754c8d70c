"""Reads e-invoices as the rows of a table. This module is trusted.

Invariants:
- Each file is exactly one row, in the order of the files. One that cannot be read is a broken row with its reason.
- An amount reaches a rule in a currency only if that is the invoice's own.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Protocol

from proofmint.claims.core.source import listing
from proofmint.claims.core.types import Domain, Quantity, dotted
from proofmint.claims.lower.shapes import leaf_domains
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.json_text import as_cell
from proofmint.pipeline.features.batch.sources.table import Block, Cells, InnerKey, LoadedPart, Part, RowSet
from proofmint.pipeline.support.invoices.document import Invoice, read_invoice
from proofmint.pipeline.support.invoices.elements import BadInvoice
from proofmint.pipeline.support.invoices.fields import InvoiceFields, other_currency

FORMAT = "e-invoices"
HEADERS = ("file", *(one.name for one in fields(InvoiceFields)))
PLAIN_HEADERS = HEADERS[: HEADERS.index("lines")]  # Results leave out the lists, which come last.
CURRENCY_COLUMN = HEADERS.index("currency")
_AMOUNTS = {one.name for one in fields(InvoiceFields) if "Numeral" in str(one.type)}
_PART_FILES, _PART_CHARACTERS, _FIRST_FILES = 2048, 4 * 2**20, 4
_LISTED_FILES = 10
_ONLY_FOR_TABLES = ("decimal", "dates", "delimiter", "encoding", "sheet", "header_row", "totals_rows", "group_by")


def shown(path: str) -> str:
    """Return a path as text, also if its bytes are in no encoding."""
    return path.encode(errors="replace").decode()


@dataclass
class PassedFiles:
    """The files that are no rows, by reason: how many, and the first few by name."""

    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, list[str]] = field(default_factory=dict)

    def add(self, reason: str, path: str) -> None:
        self.counts[reason] += 1
        self.first[reason] = sorted([*self.first.get(reason, ()), shown(path)])[:_LISTED_FILES]

    def summary(self) -> str:
        """Return the reasons with their first files, for an error."""
        return "; ".join(f"{listing(paths[:3])}: {reason}" for reason, paths in sorted(self.first.items()))


class Documents(Protocol):
    """Some files, by their places from 0."""

    count: int
    passed_over: PassedFiles

    def path(self, at: int) -> str:
        """Return the name of a file, as reports show it."""

    def content(self, at: int) -> bytes:
        """Return its bytes. Raises BadInvoice and Unreadable."""


@dataclass
class SingleInvoice:
    """A file that was opened as a table, and holds an invoice."""

    name: str
    whole: bytes
    count: int = 1
    passed_over: PassedFiles = field(default_factory=PassedFiles)

    def path(self, at: int) -> str:
        return self.name

    def content(self, at: int) -> bytes:
        return self.whole


class InvoiceTable:
    """A table with a row for each file, and a column for each field of an invoice."""

    first_row = 1

    def __init__(self, documents: Documents, reading: Reading, domains: Mapping[str, Domain]) -> None:
        """Take the types that a rule gives to its names. Raises Unreadable for a flag that is about tables."""
        if flags := [name for name in _ONLY_FOR_TABLES if getattr(reading, name)]:
            raise Unreadable("schema", f"--{flags[0].replace('_', '-')} does not apply to e-invoices; leave it out")
        self.documents, self.size, self.how = documents, documents.count, {"format": FORMAT}
        self.headers, self.inner_keys = list(HEADERS), list[InnerKey]()
        self.passed_rows, self.passed_sheets = dict[str, RowSet](), dict[str, str]()
        self.currencies = set[str]()  # These are of the invoices that have been read.
        by_key = {header_key(reading.columns.get(name, name)): domain for name, domain in domains.items()}
        self._units = {
            f"{header}.{dotted(path)}".rstrip("."): str(leaf.type.unit)
            for header in HEADERS
            if header in by_key
            for path, leaf in leaf_domains(by_key[header]).items()
            if isinstance(leaf.type, Quantity)
        }

    def invoice(self, at: int) -> Invoice | BadInvoice:
        """Return the invoice at a place, or why there is none. Raises Unreadable."""
        try:
            return read_invoice(self.documents.content(at))
        except BadInvoice as bad:
            return bad.with_traceback(None)

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        at = 0
        while at < self.size:
            most = _FIRST_FILES if small_first and not at else _PART_FILES
            rows, broken, characters = list[list[str]](), dict[int, str](), 0
            while at < self.size and len(rows) < most and characters < _PART_CHARACTERS:
                cells, fault = self._row(at)
                broken |= {len(rows): fault} if fault else {}
                rows.append(cells)
                at, characters = at + 1, characters + sum(map(len, cells))
            columns = {
                place: Cells(as_texts(texts), HEADERS[place] in _AMOUNTS)
                for place, texts in enumerate(zip(*rows, strict=True))
            }
            yield LoadedPart(Block(len(rows), columns, len(rows), broken=broken, records=True), len(rows))

    def _row(self, at: int) -> tuple[list[str], str | None]:
        """Return a file's cells, and why they cannot be checked if that is so."""
        name, invoice = shown(self.documents.path(at)), self.invoice(at)
        if isinstance(invoice, BadInvoice):
            where = f"line {invoice.line}: " if invoice.line else ""
            return [name, *[""] * (len(HEADERS) - 1)], where + invoice.message
        self.currencies.add(invoice.fields.currency)
        faults = (other_currency(one, unit, invoice.fields.currency) for one, unit in self._units.items())
        return [name, *map(as_cell, vars(invoice.fields).values())], next(filter(None, faults), None)
