"""`verify doctor`: tries each part, and downloads nothing."""

import platform

import typer

from proofmint.claims.deadline import Deadline
from proofmint.claims.errors import CheckerUnavailable
from proofmint.pipeline.cli.terminal import harmless
from proofmint.pipeline.status import Status
from proofmint.pipeline.version import VERSION
from proofmint.prover import toolchain
from proofmint.z3_checks.process import Z3


def command() -> None:
    """Say which checkers work here, and what to do about the rest."""
    z3_works, z3_detail = _try_z3()
    parts = [("Proofmint", True, f"{VERSION} on Python {platform.python_version()}"), ("Z3", z3_works, z3_detail)]
    for part, is_fine, detail in [*parts, *toolchain.describe()]:
        mark = typer.style("ok     ", fg="green") if is_fine else typer.style("not yet", fg="yellow")
        typer.echo(f"{mark} {part}: {harmless(detail)}")
    raise typer.Exit(0 if z3_works else Status.ERROR.exit_code)


def _try_z3() -> tuple[bool, str]:
    try:
        with Z3() as z3:
            answer = z3.solve("(declare-const x Int)(assert (= (* 2 x) 1))(check-sat)", Deadline.after(30))
            return (True, z3.version) if answer == "unsat" else (False, "it answers wrongly. Reinstall z3-solver.")
    except CheckerUnavailable as fault:
        return False, str(fault)
