"""Starts and ends the process. It is ready for Ctrl-C before anything slow is imported."""

import gc
import io
import os
import sys
from contextlib import ExitStack, suppress
from typing import NoReturn

from proofmint.pipeline.frontends.cli.stopping import run_until_stopped, signals_held
from proofmint.pipeline.kernel.status import Status


def main() -> NoReturn:
    """Run the process's command line, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = Status.ERROR.exit_code
    gc.set_threshold(50_000)  # At the usual 700, a long list spends a third of its time in collections.
    gc.disable()  # `run_command` turns it on after its imports, which make much that lasts and no garbage.

    def run() -> None:
        nonlocal code
        try:
            code = run_command(sys.argv[1:])
            if sys.stdout is not None:
                sys.stdout.flush()
        except OSError:
            code = Status.ERROR.exit_code
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again on exit

    if (number := run_until_stopped(run)) is not None:
        code = 128 + number
        with suppress(OSError):  # the terminal may be gone
            over_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
            print(f"{over_progress}verify: interrupted; nothing more was verified", file=sys.stderr)
    gc.freeze()  # Everything is closed by now, so Python's last collections would only walk all that was imported.
    sys.exit(code)


def run_command(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    with ExitStack() as cleanup:
        if any(argument.startswith(("--cert", "--html", "--out", "--emit")) for argument in arguments):
            with signals_held():  # An interrupt during the imports would leave the earlier outputs in place.
                from proofmint.pipeline.frontends.cli.stale_outputs import remove_on_exit

                remove_on_exit(arguments, cleanup)
        from proofmint.pipeline.frontends.cli.dispatch import dispatch

        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        return dispatch(arguments)
