"""The commands and their flags. What only one command needs is imported inside it, to keep start-up short."""

import hashlib
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from proofmint.claims.errors import CheckerUnavailable, Diagnostic, InvalidInput
from proofmint.claims.rule import Level
from proofmint.claims.source import suggestion
from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.cli.many import Check, Job, Printed, run_all
from proofmint.pipeline.cli.terminal import harmless, render, show_progress
from proofmint.pipeline.files import write_whole
from proofmint.pipeline.report import Report
from proofmint.pipeline.run import internal_fault
from proofmint.pipeline.status import Status, worst
from proofmint.pipeline.verification import verify_file
from proofmint.pipeline.version import VERSION

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    help="Check claims about a rule with Z3 and Lean, and mint verified values.\n\n"
    "`verify FILE...` is short for `verify check FILE...`.\n\n"
    "Exit status: 0 verified, 1 refuted, 2 invalid, 3 unknown or vacuous, 4 error.",
)

Paths = Annotated[list[str], typer.Argument(metavar="FILE...", help="Claim files, or folders of them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")]
Require = Annotated[Level | None, typer.Option(help="The least checker that counts.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The budget for each claim.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every draft and its feedback.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep found proofs.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Files to check at once.  [default: one a core]")]


@app.callback()
def _top(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    pass


@app.command()
def check(
    paths: Paths,
    as_json: AsJson = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    explain: Annotated[bool, typer.Option("--explain", help="Print the calculation as a tree.")] = False,
    emit: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the .lean and .smt2 files here.")] = None,
    verbose: Verbose = False,
    no_cache: NoCache = False,
    jobs: Jobs = None,
    allow_unsandboxed: Annotated[
        bool, typer.Option("--allow-unsandboxed", help="Run the file's own Lean text even with no sandbox.")
    ] = False,
) -> None:
    """Check the claims in files, and mint their values."""
    options = Options(
        require=require,
        timeout=_checked(timeout),
        allow_unsandboxed=allow_unsandboxed,
        use_cache=not no_cache,
        explain=explain,
        verbose=verbose,
    )
    is_one_file = len(paths) == 1 and not Path(paths[0]).is_dir()
    _finish(partial(_verify_one, emit, is_one_file), options, paths, as_json, jobs)


def _verify_one(emit: Path | None, is_one_file: bool, path: str, checkers: Checkers) -> Report:
    if emit is not None and not is_one_file:  # two folders may hold files of one name
        emit /= f"{Path(path).stem}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:6]}"
    return verify_file(path, checkers, emit)


@app.command()
def lint(
    paths: Paths,
    as_json: AsJson = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    verbose: Verbose = False,
    no_cache: NoCache = False,
    jobs: Jobs = None,
) -> None:
    """Prove that no definition can fail, and that every row can be hit."""
    from proofmint.pipeline.lint import lint_file

    options = Options(require=require, timeout=_checked(timeout), use_cache=not no_cache, verbose=verbose)
    _finish(lint_file, options, paths, as_json, jobs)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Compare only this definition.")] = None,
    as_json: AsJson = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    verbose: Verbose = False,
    no_cache: NoCache = False,
) -> None:
    """Prove that two versions of a rule agree, or show where they differ."""
    from proofmint.pipeline.diff import diff_files

    options = Options(require=require, timeout=_checked(timeout), use_cache=not no_cache, verbose=verbose)
    job = Job(lambda path, checkers: diff_files(old, path, checkers, only or ()), options, _writer(as_json))
    with Checkers(options, show_progress) as checkers:
        _print_and_exit([job(new, checkers)])


@app.command()
def init(path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("claim.yaml")) -> None:
    """Write a starter claim file."""
    if os.path.lexists(path):
        raise _wrong_usage(f"{path} exists already; name another file")
    write_whole(path, Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8"))
    typer.echo(harmless(f"Wrote {path}. Check it with: verify {path}"))


@app.command()
def doctor() -> None:
    """Say which checkers work here, and what to do about the rest."""
    from proofmint.pipeline.cli.doctor import examine

    raise typer.Exit(0 if examine() else Status.ERROR.exit_code)


@app.command()
def setup() -> None:
    """Fetch and build Lean now, rather than on first need."""
    from proofmint.prover import lean

    lean.setup()
    typer.echo("Lean is ready.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of claim files, for editors."""
    import json

    from proofmint.claims.schema import claim_file_schema

    typer.echo(json.dumps(claim_file_schema(), indent=2))


def _checked(timeout: float) -> float:
    try:
        return Options(timeout=timeout).timeout
    except ValueError as fault:
        raise _wrong_usage(f"--timeout: {fault}") from None


def _wrong_usage(message: str) -> InvalidInput:
    return InvalidInput([Diagnostic(code="schema", message=message, file="command line")])


def _writer(as_json: bool) -> Callable[[Report], str]:
    return Report.to_json if as_json else render


def _finish(check_one: Check, options: Options, paths: list[str], as_json: bool, jobs: int | None) -> NoReturn:
    commands = [command.name or "" for command in typer.main.get_group(app).commands.values()]
    if paths[0].isalpha() and not os.path.lexists(paths[0]):
        raise _wrong_usage(f"`{paths[0]}` is neither a file nor a command{suggestion(paths[0], commands)}")
    _print_and_exit(run_all(Job(check_one, options, _writer(as_json)), paths, jobs), summarise=not as_json)


def _print_and_exit(reports: Iterable[Printed], *, summarise: bool = False) -> NoReturn:
    statuses: list[Status] = []
    for printed in reports:
        show_progress("")
        typer.echo(("\n" if statuses and summarise else "") + printed.text)
        statuses.append(printed.status)
    if summarise and len(statuses) > 1:
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in reversed(Status) if status in statuses)
        typer.echo(f"\n{len(statuses)} files: {counts}")
    raise typer.Exit(worst(statuses).exit_code)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the checkers are closed
    sys.exit(run_command(sys.argv[1:]))


def run_command(arguments: list[str]) -> int:
    """The exit status. Nothing ends in a traceback, and with --json a wrong command line gets a report too."""
    if arguments == ["--version"]:
        typer.echo(f"proofmint {VERSION}")
        return 0
    group = typer.main.get_group(app)
    if arguments and arguments[0] not in (*group.commands, "-h", "--help"):
        arguments = ["check", *arguments]
    try:
        try:
            with group.make_context("verify", list(arguments) or ["--help"]) as context:
                group.invoke(context)
            return 0
        except typer.TyperException as wrong:
            raise _wrong_usage(f"{wrong.format_message()} See `verify --help`.") from None
    except typer.Exit as done:
        return done.exit_code if arguments else Status.INVALID.exit_code
    except InvalidInput as invalid:
        as_json = "--json" in arguments
        report = Report(status=Status.INVALID, file=invalid.diagnostics[0].file, errors=invalid.diagnostics)
        typer.echo(
            report.to_json() if as_json else f"verify: {harmless(invalid.diagnostics[0].message)}", err=not as_json
        )
        return report.exit_code
    except KeyboardInterrupt:
        show_progress("")
        typer.echo("verify: interrupted; nothing more was verified", err=True)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again on exit
        return Status.ERROR.exit_code
    except Exception as fault:
        typer.echo(
            f"verify: {fault if isinstance(fault, CheckerUnavailable | OSError) else internal_fault(fault)}", err=True
        )
        return Status.ERROR.exit_code
