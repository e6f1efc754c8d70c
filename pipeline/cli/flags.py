"""The flags that several commands share."""

from enum import StrEnum, auto
from typing import Annotated

import typer

from proofmint.claims.errors import Diagnostic, InvalidInput
from proofmint.claims.rule import Level
from proofmint.pipeline.checkers import Options


def wrong_usage(message: str) -> InvalidInput:
    return InvalidInput([Diagnostic(code="schema", message=message, file="command line")])


def _checked(timeout: float) -> float:
    try:
        return Options(timeout=timeout).timeout
    except ValueError as fault:
        raise wrong_usage(f"--timeout: {fault}") from None


class Format(StrEnum):
    TEXT = auto()
    JSON = auto()
    JUNIT = auto()
    SARIF = auto()
    GITHUB = auto()
    MARKDOWN = auto()


def chosen_format(named: Format | None, as_json: bool) -> Format:
    if as_json and named not in (None, Format.JSON):
        raise wrong_usage(f"--json and --format {named} ask for different things; leave one out")
    return named or (Format.JSON if as_json else Format.TEXT)


Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")]
FormatName = Annotated[Format | None, typer.Option("--format", help="How to print the reports.  [default: text]")]
Paths = Annotated[list[str], typer.Argument(metavar="FILE...", help="Claim files, or folders of them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")]
Require = Annotated[Level | None, typer.Option(help="The least checker that counts.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", callback=_checked, help="The budget for each claim.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every draft and its feedback.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep found proofs.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Files to check at once.  [default: one a core]")]
ProposerName = Annotated[
    str | None,
    typer.Option("--proposer", metavar="NAME", help="A model, for what the built-in proposer leaves."),
]
