"""Puts a report on e-invoices in their own terms: files and lines in place of rows. It changes no status."""

import re
from decimal import Decimal
from functools import cache

from proofmint.pipeline.features.batch.checks import Checks
from proofmint.pipeline.features.batch.invoices.table import InvoiceTable, shown
from proofmint.pipeline.features.batch.report import BatchReport, ControlTotal, PassedOver, RowProblem
from proofmint.pipeline.features.batch.tally import Tally, written
from proofmint.pipeline.support.invoices.document import Invoice
from proofmint.pipeline.support.invoices.elements import BadInvoice

_ROWS = r"\brows? ([0-9]+(?:(?:, | and )[0-9]+\b(?! more))*)"
_FIRST_NAME = re.compile(r"(?:at index ([0-9]+), )?`(?:stated_)?([\w.]+)(?:\((\w+)\))?")
_AMOUNT = re.compile(r"(`(?!len\(|breakdown_rows_for|items_in)[^`]*` is )(-?[0-9]+(?:\.[0-9]+)?)(?=$|;| and `)")
_ITEM = re.compile(r"at index ([0-9]+), (?=`(?:\w+\()?(row|line|allowance|charge)\b)")
_TOTALS = {"allowances": "allowance_total", "charges": "charge_total"}


def in_terms_of_files(report: BatchReport, table: InvoiceTable) -> BatchReport:
    """Return the report with the file of each row that it names, and with those passed over. Raises Unreadable."""
    documents, invoice_at = table.documents, cache(table.invoice)

    # Quoted text stays as it is, and so do the rows of another table.
    naming_rows = re.compile(rf"`[^`]*`|\"[^\"]*\"|{_ROWS}(?: of {re.escape(report.rows.file)}(?!\w)|( of ))?")

    def files(match: re.Match[str]) -> str:
        rows = [int(row) for row in re.findall("[0-9]+", match[1] or "")]
        if not rows or match[2] or not 0 < min(rows) <= max(rows) <= documents.count:
            return match[0]
        return re.sub("[0-9]+", lambda row: shown(documents.path(int(row[0]) - 1)), match[1])

    def placed(problem: RowProblem) -> RowProblem:
        at = (problem.of_row or problem.row) - 1
        invoice, path = invoice_at(at), shown(documents.path(at))
        if isinstance(invoice, BadInvoice):
            return problem.model_copy(update={"file": path, "line": invoice.line, "reason": invoice.message})
        reason = _in_money(problem, invoice) if (problem.claim or "").startswith("BR-") else problem.reason
        found = {"invoice": invoice.fields.invoice_number, "currency": invoice.fields.currency}
        # If the fault is in a joined table, the reason names that place.
        place = {"row": at + 1, "of_row": None, "file": path, "line": _line_of(problem, invoice)}
        return problem.model_copy(update=found | place | {"reason": naming_rows.sub(files, reason)})

    passed = documents.passed_over
    others = [
        PassedOver(reason=reason, count=passed.counts[reason], files=tuple(paths))
        for reason, paths in sorted(passed.first.items())
    ]
    rows = {
        "problems": tuple(map(placed, report.rows.problems)),
        "passed_over": (*report.rows.passed_over, *others),
        "currencies": tuple(sorted(table.currencies)),
    }
    claims = tuple(
        one.model_copy(update={"reason": one.reason and naming_rows.sub(files, one.reason)}) for one in report.claims
    )
    return report.model_copy(update={"claims": claims, "rows": report.rows.model_copy(update=rows)})


def totals_by_currency(tally: Tally, checks: Checks) -> tuple[ControlTotal, ...]:
    """Return the control totals of each currency. The tally has them under a result's name and the currency."""
    found = []
    for key, totals in sorted(tally.totals.items()):
        name, currency = key.split(" ")
        if totals:
            claimed, right, difference = (
                _with_cents(written(one, checks.results[name])) for one in (*totals, totals[0] - totals[1])
            )
            compared = {"claimed": claimed, "difference": difference} if name in checks.layout.claimed else {}
            found.append(ControlTotal(name=name, unit=currency, right=right, **compared))
    return tuple(found)


def _in_money(problem: RowProblem, invoice: Invoice) -> str:
    """Return the reason against a calculation rule, with amounts as money and with the VAT category."""

    def category(match: re.Match[str]) -> str:
        items = vars(invoice.fields)["breakdown" if match[2] == "row" else f"{match[2]}s"]
        if int(match[1]) >= len(items):  # A rule of one's own may use these names for other lists.
            return match[0]
        item = items[int(match[1])]
        return f"for category {item['category']} at {Decimal(item['rate']):%}, "

    in_money = _AMOUNT.sub(lambda match: f"{match[1]}{_with_cents(match[2])} {invoice.fields.currency}", problem.reason)
    return _ITEM.sub(category, in_money)


def _with_cents(amount: str) -> str:
    whole, _, decimals = amount.partition(".")
    return f"{whole}.{decimals.ljust(2, '0')}" if whole.lstrip("-").isdigit() else amount


def _line_of(problem: RowProblem, invoice: Invoice) -> int | None:
    """Return the line of the amount that a reason opens with, if it opens with one."""
    if (first := _FIRST_NAME.match(problem.reason.removeprefix(f"{problem.claim}: "))) is None:
        return None
    index, name, argument = first.groups()
    if index is None:
        return invoice.places.get(_TOTALS.get(name, name))
    item, _, field = (argument or name).partition(".")
    key = f"breakdown[{index}].{field or 'taxable'}" if item == "row" else f"{item}s[{index}].amount"
    return invoice.places.get(key)
