"""`verify check`."""

import hashlib
import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.cli.flags import (
    AsJson,
    Jobs,
    NoCache,
    Paths,
    ProposerName,
    Require,
    Timeout,
    Verbose,
)
from proofmint.pipeline.cli.output import check_all_and_exit
from proofmint.pipeline.report import Report
from proofmint.pipeline.verification import verify_file


def command(
    paths: Paths,
    as_json: AsJson = False,
    require: Require = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    explain: Annotated[bool, typer.Option("--explain", help="Print the calculation as a tree.")] = False,
    emit: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the .lean and .smt2 files here.")] = None,
    verbose: Verbose = False,
    no_cache: NoCache = False,
    jobs: Jobs = None,
    proposer: ProposerName = None,
    narrate: Annotated[bool, typer.Option("--narrate", help="Have the model explain the result in prose.")] = False,
    allow_unsandboxed: Annotated[
        bool, typer.Option("--allow-unsandboxed", help="Run the file's own Lean text even with no sandbox.")
    ] = False,
) -> None:
    """Check the claims in files, and mint their values."""
    options = Options(
        require=require,
        timeout=timeout,
        allow_unsandboxed=allow_unsandboxed,
        use_cache=not no_cache,
        explain=explain,
        verbose=verbose,
        proposer=proposer,
        narrate=narrate,
    )
    is_one_file = len(paths) == 1 and not Path(paths[0]).is_dir()
    check_all_and_exit(partial(_verify_one, emit, is_one_file), options, paths, as_json, jobs)


def _verify_one(emit: Path | None, is_one_file: bool, path: str, checkers: Checkers) -> Report:
    if emit is not None and not is_one_file:  # two folders may hold files of one name
        emit /= f"{Path(path).stem}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:6]}"
    return verify_file(path, checkers, emit)
