"""`verify replay`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from proofmint.claims.errors import InvalidInput
from proofmint.pipeline.certificates.replay import Replay, replay_file
from proofmint.pipeline.checkers import DEFAULT_TIMEOUT
from proofmint.pipeline.cli.flags import Timeout
from proofmint.pipeline.cli.terminal import harmless, render, show_progress
from proofmint.pipeline.status import Status

_MOST_SHOWN = 30


def command(
    certificate: Annotated[str, typer.Argument(metavar="CERT", help="A file that --cert wrote.")],
    trust: Annotated[
        list[Path] | None,
        typer.Option(metavar="NAME.pub", help="Demand a signature by this key, or by any of several."),
    ] = None,
    rows: Annotated[str | None, typer.Option(metavar="FILE", help="The table that a batch certificate is of.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    emit: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the .lean and .smt2 files here.")] = None,
    allow_unsandboxed: Annotated[
        bool, typer.Option("--allow-unsandboxed", help="Run the certificate's Lean text even with no sandbox.")
    ] = False,
) -> None:
    """Check a certificate again, with no model, network or cache."""
    replay = replay_file(
        certificate,
        trust or (),
        rows=rows,
        timeout=timeout,
        allow_unsandboxed=allow_unsandboxed,
        emit_to=emit,
        show_progress=show_progress,
    )
    show_progress("")
    if replay.errors and not as_json:
        raise InvalidInput(replay.errors)
    typer.echo(replay.to_json() if as_json else "\n".join(_lines(replay)))
    raise typer.Exit(replay.exit_code)


def _lines(replay: Replay) -> Iterator[str]:
    if replay.report is not None:
        yield render(replay.report) + "\n"
    yield typer.style(harmless(replay.certificate), bold=True)
    if replay.signer:
        yield _line("signed", "green", f"by the trusted key {replay.signer}")
    elif replay.signature == "none":
        yield _line("unsigned", "yellow", "the signer was not checked: nothing shows who made this certificate")
    else:
        yield _line("unchecked", "yellow", "the signer was not checked; pass --trust NAME.pub to learn who made it")
    yield from (_line("note", "yellow", note) for note in replay.notes)
    yield from (_line("differs", "red", difference) for difference in replay.differences[:_MOST_SHOWN])
    if len(replay.differences) > _MOST_SHOWN:
        yield _line("differs", "red", f"in {len(replay.differences) - _MOST_SHOWN} more places; see --json")
    if not replay.reproduced:
        yield typer.style("not reproduced", fg="red", bold=True) + ": do not rely on this certificate"
    elif replay.status is Status.VERIFIED:
        yield typer.style("reproduced", fg="green", bold=True) + ": the same verdicts, levels and values"
    else:
        yield typer.style("reproduced", fg="yellow", bold=True) + f", but the run that it records is {replay.status}"


def _line(label: str, colour: str, text: str) -> str:
    return f"  {typer.style(label.ljust(9), fg=colour)} {harmless(text)}"
