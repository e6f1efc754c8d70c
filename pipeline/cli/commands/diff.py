"""`verify diff`."""

from typing import Annotated

import typer

from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.cli.flags import AsJson, NoCache, ProposerName, Require, Timeout, Verbose
from proofmint.pipeline.cli.many import Job
from proofmint.pipeline.cli.output import print_and_exit, writer
from proofmint.pipeline.cli.terminal import show_progress
from proofmint.pipeline.diff import diff_files


def command(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Compare only this definition.")] = None,
    as_json: AsJson = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    verbose: Verbose = False,
    no_cache: NoCache = False,
    proposer: ProposerName = None,
) -> None:
    """Prove that two versions of a rule agree, or show where they differ."""
    options = Options(require=require, timeout=timeout, use_cache=not no_cache, verbose=verbose, proposer=proposer)
    job = Job(lambda path, checkers: diff_files(old, path, checkers, only or ()), options, writer(as_json))
    with Checkers(options, show_progress) as checkers:
        print_and_exit([job(new, checkers)])
