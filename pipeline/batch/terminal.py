"""A table's report, for people."""

from collections.abc import Iterator

import typer

from proofmint.pipeline.batch.report import BatchReport, RowProblem, RowsReport
from proofmint.pipeline.cli.terminal import harmless, render, show_progress
from proofmint.pipeline.status import Status

_BAR = 30
_PATHS = {
    "fast": "by a proved plan, in 64 bits",
    "wide": "by a proved plan, in longer integers",
    "single": "one by one",
}


def show_bar(rows: int, share: float) -> None:
    filled = round(_BAR * min(share, 1))
    show_progress(f"[{'#' * filled}{'-' * (_BAR - filled)}] {min(share, 1):4.0%}  {rows:,} rows")


def render_batch(report: BatchReport) -> str:
    rows = report.rows
    if not rows.total:
        return render(report)
    heading, *of_the_rule, _ = render(report).split("\n")
    counts = {status: getattr(rows, status) for status in ("verified", "refuted", "invalid", "unknown")}
    counted = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    open_claims = sum(claim.status is not Status.VERIFIED and not claim.advisory for claim in report.claims)
    claims = f"; {open_claims} of {len(report.claims)} claims not verified" if open_claims else ""
    status = typer.style(report.status.value, fg="green" if report.verified else "red", bold=True)
    summary = f"{status} ({rows.total:,} row{'s' * (rows.total != 1)}: {counted}{claims})"
    return "\n".join([heading, *_lines(rows), *of_the_rule, summary])


def _lines(rows: RowsReport) -> Iterator[str]:
    yield _line("table", f"{rows.file}  ({_read_as(rows)})")
    for role, label in (("input", "inputs"), ("claimed", "checked")):
        columns = [one for one in rows.columns if one.role == role]
        if columns:
            names = (one.name if one.name == one.header else f"{one.name} (`{one.header}`)" for one in columns)
            yield _line(label, ", ".join(names))
    for path in rows.paths:
        yield _line(
            path.name, f"{path.rows:,} row{'s' * (path.rows != 1)}, {_PATHS[path.name]}  [{', '.join(path.checked_by)}]"
        )
    for status in (Status.REFUTED, Status.INVALID, Status.UNKNOWN):
        problems = [problem for problem in rows.problems if problem.status is status]
        yield from (_line(status, _problem(problem), "red") for problem in problems)
        if more := getattr(rows, status) - len({problem.row for problem in problems}):
            yield _line("", f"and {more:,} more" + ("" if rows.results else "; --out lists every row"))
    for total in rows.totals:
        unit = f" {total.unit}" if total.unit else ""
        claimed = f"claimed {total.claimed}{unit}, " if total.claimed else ""
        difference = f", difference {total.difference}{unit}" if total.difference else ""
        yield _line("total", f"{total.name}: {claimed}right {total.right}{unit}{difference}")
    if rows.results:
        yield _line("wrote", f"{rows.results}  (the results)", "green")


def _read_as(rows: RowsReport) -> str:
    how = rows.read_as
    said = [how["format"], f"sheet {how['sheet']}" if "sheet" in how else ""]
    said.append("" if how.get("delimiter", ",") == "," else f"separated by {how['delimiter']!r}")
    said.append("" if how.get("encoding", "utf-8") == "utf-8" else how["encoding"])
    said.append("" if how.get("header_row", "1") == "1" else f"header on row {how['header_row']}")
    said.append(f"grouped by {how['group_by']}" if "group_by" in how else "")
    said += ["decimal comma" for column in rows.columns if column.decimal == "comma"]
    said += [f"dates {column.dates}" for column in rows.columns if column.dates]
    return ", ".join(dict.fromkeys(filter(None, said)))


def _problem(problem: RowProblem) -> str:
    if problem.difference is None or len(problem.difference) > 40:
        return f"row {problem.row}: {problem.reason}"
    values = f"claimed {problem.claimed}, right {problem.right}, difference {problem.difference}"
    return f"row {problem.row}: `{problem.column}`: {values}"


def _line(label: str, text: str, colour: str | None = None) -> str:
    return f"  {typer.style(label.ljust(9), fg=colour)} {harmless(text)}"
