"""Defines the flags, the identification and the output that the gate's commands share."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.features.gate.forms import Decision, Refused
from proofmint.pipeline.features.gate.gate import Gate
from proofmint.pipeline.features.gate.identity import Identity
from proofmint.pipeline.frontends.cli.flags import wrong_usage
from proofmint.pipeline.frontends.cli.terminal import harmless, render
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates.bundle import write_certificate
from proofmint.pipeline.support.output_files import OutputFile

PolicyPath = Annotated[str, typer.Argument(metavar="POLICY", help="The gate's policy file.")]
DecisionId = Annotated[str, typer.Argument(metavar="ID", help="As `verify gate` printed it.")]
FactsFlag = Annotated[
    str, typer.Option("--facts", metavar="REQUEST", help="The facts and claimed values in JSON, or an e-invoice.")
]
OwnKey = Annotated[
    Path | None,
    typer.Option("--as", metavar="NAME.key", help="Your own key.  [default: the token in PROOFMINT_TOKEN]"),
]
_COLOURS = {"allow": "green", "deny": "red", "hold": "yellow"}


@contextmanager
def refusals(as_json: bool) -> Iterator[None]:
    """End the command with status 1 if the block raises Refused, and show the errors of a file in their places."""
    try:
        yield
    except Refused as refused:
        said = {"format": 1, "answer": "deny", "refused": refused.code, "reasons": [str(refused)]}
        typer.echo(json.dumps(said) if as_json else f"refused: {harmless(str(refused))}", err=not as_json)
        raise typer.Exit(1) from None
    except InvalidInput as invalid:
        if as_json or invalid.diagnostics[0].source_line is None:
            raise
        report = Report(status=Status.INVALID, file=invalid.diagnostics[0].file, errors=invalid.diagnostics)
        typer.echo(render(report), err=True)
        raise typer.Exit(report.exit_code) from None


def given_token() -> str:
    """Return the caller's token, or empty text. It is never a flag, where the list of processes would show it."""
    return os.environ.get("PROOFMINT_TOKEN", "").strip()


def identity(gate: Gate, own_key: Path | None) -> Identity | None:
    """Return who is asking, or None."""
    if own_key is not None:
        return gate.identify(key=own_key)
    return gate.identify(token=token) if (token := given_token()) else None


def known_identity(gate: Gate, own_key: Path | None) -> Identity:
    if (who := identity(gate, own_key)) is None:
        raise wrong_usage("say who you are: set PROOFMINT_TOKEN, or give your key with --as NAME.key")
    return who


def show(gate: Gate, decision: Decision, as_json: bool, cert: OutputFile | None = None) -> None:
    if cert is not None:
        write_certificate(cert, gate.certificate(decision))
    typer.echo(decision.to_json() if as_json else "\n".join(_lines(decision)))


def _lines(decision: Decision) -> Iterator[str]:
    answer = typer.style(decision.answer, fg=_COLOURS[decision.answer], bold=True)
    yield f"{answer}  {harmless(f'{decision.id}  ({decision.policy})')}"
    lines = list(decision.reasons)
    width = max(len(claim.name) for claim in decision.claims)
    verified = [claim for claim in decision.claims if claim.status is Status.VERIFIED]
    lines += [f"verified  {claim.name.ljust(width)}  [{', '.join(claim.checked_by)}]" for claim in verified]
    lines += [
        f"default   {name}: {json.dumps(one, ensure_ascii=False)}" for name, one in (decision.defaults or {}).items()
    ]
    lines += [f"within    {name}: the claimed value passed only by the tolerance" for name in decision.tolerated or ()]
    if decision.answer == "hold":  # for whoever is to approve it
        lines.append(f"from      {decision.requester or 'someone not known'}")
        lines += [
            f"request   {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in decision.request.items()
        ]
    for vote in decision.votes:
        lines.append(f"{'approved' if vote.approves else 'rejected'}  by {vote.by}, {vote.at}  {vote.comment}".rstrip())
    if decision.redemption is not None:
        lines.append(f"redeemed  by {decision.redemption.by}, {decision.redemption.at}")
    elif decision.answer != "deny":
        lines.append(f"expires   {decision.expires_at}")
    if decision.entry is not None:
        lines.append(f"recorded  as entry {decision.entry}")
    if decision.answer == "hold" and (decision.entry is None or not decision.certificate["signatures"]):
        lines.append("note      to be approved, a request must be signed and recorded; add --key and --ledger")
    yield from (f"  {harmless(line)}" for line in lines)
