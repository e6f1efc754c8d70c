"""Tells e-invoices from a table, by what was named and what it holds. This module is trusted."""

import os
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeAlias

from proofmint.pipeline.features.batch.invoices.files import InvoiceFiles
from proofmint.pipeline.features.batch.invoices.table import Documents, SingleInvoice
from proofmint.pipeline.features.batch.sources.opening import STANDARD_INPUT, TableFile
from proofmint.pipeline.support.invoices.document import OPENING_BYTES, is_markup, names_invoice
from proofmint.pipeline.support.invoices.elements import MOST_BYTES
from proofmint.pipeline.support.paths import NamedFrame

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.sources.frames import FrameTable

RowSource: TypeAlias = "TableFile | InvoiceFiles | FrameTable"


def open_rows(names: Sequence[str], cleanup: ExitStack) -> RowSource:
    """Open one file, or list the e-invoices of several and of folders, until `cleanup` ends. Raises Unreadable."""
    if isinstance(names[0], NamedFrame) and not names[1:]:
        from proofmint.pipeline.features.batch.sources import frames

        return frames.FrameTable(names[0].frame)
    if names[1:] or (names[0] not in ("", STANDARD_INPUT) and os.path.isdir(names[0])):  # noqa: PTH112
        return InvoiceFiles(names, cleanup)
    return TableFile(names[0], cleanup)


def name_of(names: Sequence[str]) -> str:
    """Return what reports call the rows."""
    return f"{names[0]} and {len(names) - 1:,} more" if names[1:] else names[0]


def documents_in(source: RowSource, name: str, inputs: Collection[str]) -> Documents | None:
    """Return the source's e-invoices, or None if it is a table.

    Under a rule whose `inputs` are an invoice's, any file that is plainly no table is a row, which says what it is.
    """
    if isinstance(source, InvoiceFiles):
        return source
    opening = source.opening(OPENING_BYTES)
    is_no_table = is_markup(opening) or opening.startswith(b"%PDF") or name.lower().endswith(".xml")
    if names_invoice(opening) or (is_no_table and {"invoice_number", "breakdown"} <= {*inputs}):
        return SingleInvoice(name, source.opening(MOST_BYTES + 1))
    return None
