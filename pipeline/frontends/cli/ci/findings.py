"""Reports as one flat list, from which every format is written."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from proofmint.pipeline.engine.report import ClaimReport, Report, Site
from proofmint.pipeline.features.batch.effect.report import EffectReport
from proofmint.pipeline.features.batch.report import RowsReport
from proofmint.pipeline.frontends.cli.effect_text import effects_in, figures_of, group_table
from proofmint.pipeline.frontends.cli.table_text import counts_of, left_unchecked, total_of, with_open_ones_joined
from proofmint.pipeline.frontends.cli.terminal import harmless, written_case
from proofmint.pipeline.kernel.status import Status, worst


@dataclass(frozen=True)
class CiFinding:
    """A claim, an error or a warning. Its texts hold no control character but the line feed."""

    report: str  # the file that was checked, which may use the one that the finding is in
    file: str
    name: str
    status: Status | None  # None for a warning
    message: str
    line: int = 1
    column: int = 1
    counts: bool = True  # toward the run's status
    cell: str | None = None
    sites: tuple[Site, ...] = ()
    is_repeat: bool = False  # Other findings say the same, so a headline does not count it.

    @property
    def fails(self) -> bool:
        return self.counts and self.status is not Status.VERIFIED

    @property
    def label(self) -> str:
        return "note" if self.status is None else self.status.value + ("" if self.counts else " (advisory)")


def findings_of(report_json: str) -> list[CiFinding]:
    content = json.loads(report_json)
    values = content.pop("values")
    report = Report.model_validate(content)
    path = _relative(report.file)
    claims = with_open_ones_joined(report.claims) if "rows" in content else report.claims
    found = [_of_claim(path, claim) for claim in claims]
    if "rows" in content and (rows := RowsReport.model_validate(content["rows"])).total:
        found += _of_rows(path, rows, report)
    if "old_file" in content:
        found += _of_effects(path, EffectReport.model_validate(content))
    for error in report.errors:
        cell, message = error.cell and _text(error.cell), _text(error.message)
        place, message = _relative(error.file), f"in {cell}: {message}" if cell else message
        found.append(CiFinding(path, place, error.code, Status.INVALID, message, error.line, error.column, cell=cell))
    for name, minted in values.items():
        amount = f"{written_case({name: minted['value']})} {minted['unit'] or ''}".rstrip()
        message = f"{amount}, checked by {', '.join(minted['checked_by'])}"
        found.append(CiFinding(path, path, _text(f"mint_{name}"), report.status, _text(message)))
    notes = (*report.warnings, *(report.changes or ()))
    found += [CiFinding(path, path, "note", None, _text(note), counts=False) for note in notes]
    if not report.verified and not any(finding.fails for finding in found):  # no format may look like a pass
        found.append(CiFinding(path, path, "run", report.status, f"the run is {report.status}"))
    return found


def _of_claim(path: str, claim: ClaimReport) -> CiFinding:
    counts = not claim.advisory or claim.status is Status.ERROR
    message, name = _text("\n".join(_details(claim))), _text(harmless(claim.name))
    sites = tuple(
        one.model_copy(update={"file": _relative(one.file), "what": _text(one.what)}) for one in claim.sites or ()
    )
    return CiFinding(path, path, name, claim.status, message, claim.line or 1, counts=counts, sites=sites)


def _of_rows(path: str, rows: RowsReport, report: Report) -> Iterator[CiFinding]:
    """Yield a finding for each row that the report lists, one for all rows, and notes on what was not checked."""
    table, formats = _relative(rows.file), {one.file: one.read_as for one in rows.tables} | {rows.file: rows.read_as}

    def at_row(file: str, row: int, name: str, status: Status, message: str) -> CiFinding:
        how, found = formats.get(file, {}), CiFinding(path, _relative(file), _text(name), status, _text(message))
        if how.get("format") in ("csv", "jsonl"):
            return replace(found, line=row)
        return replace(found, cell=_text(f"{how['sheet']}!{row}:{row}") if "sheet" in how else f"row {row}")

    for (file, row, status), grouped in groupby(rows.problems, lambda one: (one.file, one.row, one.status)):
        first, *further = grouped
        message = "\n".join(one.reason for one in (first, *further))
        if file and rows.read_as.get("format") == "e-invoices" and not first.of_row:
            yield CiFinding(
                path, _relative(file), _text(first.invoice or file), status, _text(message), first.line or 1
            )
        else:
            yield at_row(file or rows.file, row, f"row {first.of_row or row}", status, message)
    for fault in rows.key_faults:
        yield replace(at_row(fault.file, fault.row, fault.claim, Status.REFUTED, fault.reason), is_repeat=True)
    if rows.read_as.get("format") == "e-invoices" and rows.total > 1:  # No one file stands for them all.
        table = path
    details = [counts_of(rows), *map(total_of, rows.totals)]
    if more := rows.total - rows.verified - len({one.of_row or one.row for one in rows.problems}):
        details.append(f"{more:,} more that are not verified are not listed here; --out lists every row")
    details += [f"checked by {', '.join(rows.checked_by)}"] if rows.checked_by else []
    status = worst(one for one in Status if getattr(rows, one, 0))
    yield CiFinding(path, table, "rows", status, _text("\n".join(details)), is_repeat=bool(rows.problems))
    for label, note, _ in left_unchecked(rows, report.defaults or {}):
        yield CiFinding(path, table, label, None, _text(note), counts=False)


def _of_effects(path: str, report: EffectReport) -> Iterator[CiFinding]:
    """Yield a note with the figures of each result."""
    for effect in effects_in(report):
        lines = [f"{label} {line}".strip() for label, line in figures_of(report, effect)] + [*group_table(effect)]
        yield CiFinding(path, _relative(report.rows.file), effect.name, None, _text("\n".join(lines)), counts=False)


def _details(claim: ClaimReport) -> Iterator[str]:
    yield from filter(None, [claim.reason])
    if claim.counterexample:
        yield f"counterexample: {written_case(claim.counterexample)}"
    yield from (f"at {site.where}: {site.what}" for site in claim.sites or ())
    if found := claim.difference:
        yield f"the largest difference found: {found.value} {found.unit or ''}".rstrip()
    if claim.checked_by:
        yield f"checked by {', '.join(claim.checked_by)}"


def _text(written: str) -> str:
    """Return text without control characters, or U+FFFE and U+FFFF, which XML has no way to write."""
    return "\n".join(map(harmless, written.split("\n"))).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _relative(name: str) -> str:
    """Return a path from the root of the checkout, which is what CI systems want."""
    root, path = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd()), Path(os.path.abspath(name))  # noqa: PTH100
    return _text(harmless((path.relative_to(root) if path.is_relative_to(root) else path).as_posix()))
