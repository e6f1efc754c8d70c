"""`verify serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from proofmint.claims.errors import CheckerUnavailable
from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.cli.flags import ProposerName, Timeout, wrong_usage
from proofmint.pipeline.cli.gate_flags import refusals
from proofmint.pipeline.cli.record_flags import KeyPath, LedgerAddress
from proofmint.pipeline.cli.terminal import harmless
from proofmint.pipeline.outputs import chosen_ledger
from proofmint.pipeline.server.config import Config
from proofmint.pipeline.settings import setting

_EXTRA = ("fastapi", "uvicorn", "prometheus_client", "python_multipart")


def command(
    policies: Annotated[list[str] | None, typer.Argument(metavar="[POLICY]...", help="The gates to open.")] = None,
    key: KeyPath = None,
    ledger: LedgerAddress = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8400,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key.")] = None,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="Told of each decided hold.")] = None,
    rate: Annotated[int, typer.Option(min=1, help="Requests a second for each account.")] = Config.rate,
    queue: Annotated[int, typer.Option(min=1, help="The most requests, and jobs, that may wait.")] = Config.queue,
    upload_mib: Annotated[int, typer.Option(min=1, max=900, help="The largest upload.")] = Config.upload_bytes // 2**20,
    job_timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="The budget for each job.")
    ] = Config.job_seconds,
    timeout: Timeout = DEFAULT_TIMEOUT,
    proposer: ProposerName = None,
) -> None:
    """Serve gates, verification and the review page over HTTP."""
    if not all(map(find_spec, _EXTRA)):
        raise CheckerUnavailable('the server needs its extra. Run: pip install "proofmint[server]"')
    if key is None or (address := chosen_ledger(ledger)) is None:
        raise wrong_usage("a server signs and records all that it decides; give --key NAME.key and --ledger ADDRESS")
    if (tls_cert is None) != (tls_key is None):
        raise wrong_usage("give both --tls-cert and --tls-key, or neither")
    if not host.strip():
        raise wrong_usage("--host is empty; for every interface, write 0.0.0.0")
    _ = Checkers(Options(proposer=proposer)).model  # a wrong name shows now, not in each job
    try:
        config = Config(
            policies=tuple(policies or ()),
            key=str(key),
            ledger=address,
            webhook=webhook or setting("webhook"),
            proposer=proposer,
            timeout=timeout,
            job_seconds=job_timeout,
            upload_bytes=upload_mib * 2**20,
            rate=rate,
            queue=queue,
        )
    except ValueError as wrong:
        raise wrong_usage(f"--webhook: {wrong}") from None
    from proofmint.pipeline.server.serving import serve

    with refusals(as_json=False):
        tls = (tls_cert, tls_key) if tls_cert and tls_key else None
        serve(config, host, port, tls, lambda line: typer.echo(harmless(line)))
