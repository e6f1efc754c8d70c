"""Writes findings as a Markdown table, with what fails at its top."""

import re
from collections import Counter
from collections.abc import Sequence

from proofmint.pipeline.frontends.cli.ci.findings import CiFinding
from proofmint.pipeline.kernel.status import worst

MOST_BYTES = 900_000  # GitHub drops a step's summary past 1 MiB


def headline(findings: Sequence[CiFinding]) -> str:
    counts = Counter(finding.label for finding in findings if finding.status is not None and not finding.is_repeat)
    status = worst(finding.status for finding in findings if finding.counts and finding.status is not None)
    return f"Proofmint: {status} ({', '.join(f'{count} {label}' for label, count in counts.items())})"


def write(findings: Sequence[CiFinding]) -> str:
    lines, size = [f"## {headline(findings)}", "", "| status | where | what | details |", "|---|---|---|---|"], 0
    for shown, finding in enumerate(sorted(findings, key=lambda finding: not finding.fails)):
        label = f"**{finding.label}**" if finding.fails else finding.label
        cells = map(_code, (f"{finding.file}:{finding.cell or finding.line}", finding.name, finding.message))
        row = f"| {' | '.join([label, *cells])} |"
        if (size := size + len(row.encode()) + 1) > MOST_BYTES:
            return "\n".join([*lines, "", f"{len(findings) - shown} more are left out; `--json` has them all."])
        lines.append(row)
    return "\n".join(lines)


def _code(text: str) -> str:
    """Return text as a code span, the only place where it is safe from links, mentions and HTML."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    parts = (re.sub(r"(\\*)\|", r"\1\1\\|", line) for line in text[:2000].split("\n") if line.strip())
    return "<br>".join(f"{fence} {part} {fence}" for part in parts)
