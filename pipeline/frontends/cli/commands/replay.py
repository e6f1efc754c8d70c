"""`verify replay`."""

from typing import Annotated

import typer

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.frontends.api.replay import replay_file
from proofmint.pipeline.frontends.cli.flags import AsOneObject, Emit, Timeout, TrustedKeys, pairs, wrong_usage
from proofmint.pipeline.frontends.cli.record_text import replay_lines
from proofmint.pipeline.frontends.cli.terminal import show_progress


def command(
    certificate: Annotated[str, typer.Argument(metavar="CERT", help="A file that --cert wrote.")],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Further e-invoices, after --rows.")
    ] = None,
    trust: TrustedKeys = None,
    rows: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="The table, or the e-invoices or their folder, that it is of."),
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="A table that was joined. Repeatable.")
    ] = None,
    as_json: AsOneObject = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    emit: Emit = None,
) -> None:
    """Check a certificate again, with no model, network or cache."""
    if more and not rows:
        raise wrong_usage("a replay takes one certificate; name what it is of with --rows")
    options = Options(timeout=timeout, proposer="built-in")
    with Checkers(options, show_progress) as checkers:
        paths, tables = (*(rows or ()), *(more or ())), pairs("--table", table or (), "FILE")
        replay = replay_file(certificate, trust or (), checkers, paths, emit, tables)
    show_progress("")
    if replay.errors and not as_json:
        raise InvalidInput(replay.errors)
    typer.echo(replay.to_json() if as_json else "\n".join(replay_lines(replay)))
    raise typer.Exit(replay.exit_code)
