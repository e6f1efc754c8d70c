"""`verify eval`."""

from typing import Annotated, cast

import typer

from proofmint.pipeline.cli.flags import Require, Timeout
from proofmint.pipeline.cli.output import writer
from proofmint.pipeline.cli.record_flags import AsOneObject, CertPath, KeyPath, LedgerAddress
from proofmint.pipeline.compute.assignments import assigned
from proofmint.pipeline.compute.inputs import Given
from proofmint.pipeline.compute.session import DEFAULT_TIMEOUT, Calculator


def command(
    expression: Annotated[str, typer.Argument(metavar="EXPR", help="Put -- before one that starts with a minus.")],
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An input: a value or a handle.")
    ] = None,
    unit: Annotated[str | None, typer.Option("--unit", metavar="UNIT", help="Give the result in this unit.")] = None,
    as_json: AsOneObject = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    explain: Annotated[bool, typer.Option("--explain", help="Print the calculation as a tree.")] = False,
    cert: CertPath = None,
    key: KeyPath = None,
    ledger: LedgerAddress = None,
) -> None:
    """Compute an exact expression with units, and mint its value."""
    inputs = cast(dict[str, Given], assigned("--set", values or ()))
    with Calculator(require=require, timeout=timeout, explain=explain, ledger=ledger, cert=cert, key=key) as calculator:
        report = calculator.evaluate(expression, inputs, unit=unit)
    typer.echo(writer(as_json)(report))
    raise typer.Exit(report.exit_code)
