"""Provides `verify`, `replay`, `lint`, `show` and `init` in Python.

A wrong file gives an `invalid` report, and no exception.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.engine.reviewers import chosen_reviewers
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.frontends.api.keywords import Require, level_of, outputs_of, trusting
from proofmint.pipeline.frontends.api.outputs import earlier_outputs
from proofmint.pipeline.records.certificates.result import Replay
from proofmint.pipeline.support.files import DiskFiles, each_name
from proofmint.pipeline.support.output_files import stale_removed, write_new
from proofmint.pipeline.support.paths import ArrowStream, PathName, each_path, path_of, path_or_frame


def verify(
    path: PathName,
    *,
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    explain: bool = False,
    emit: PathName | None = None,
    verbose: bool = False,
    cache: bool = True,
    allow_unsandboxed: bool = False,
    proposer: str | None = None,
    dojo: bool = False,
    narrate: bool = False,
    cert: PathName | None = None,
    key: PathName | None = None,
    ledger: PathName | None = None,
    html: PathName | None = None,
    trust: PathName | Iterable[PathName] = (),
    jobs: int = 1,
) -> Report:
    """Check the claims in a file, and mint its values. The report is true only if the run is verified.

    With `jobs` above 1, worker processes may share the search on slow claims.
    """
    with stale_removed(earlier_outputs(path, key, cert=cert, html=html, emit=emit)):
        options = Options(
            require=level_of(require),
            timeout=timeout,
            allow_unsandboxed=allow_unsandboxed,
            use_cache=cache,
            explain=explain,
            verbose=verbose,
            proposer=proposer,
            dojo=dojo,
            narrate=narrate,
            jobs=jobs,
        )
        try:
            options = trusting(options, trust)
            outputs = outputs_of(emit=emit, cert=cert, key=key, ledger=ledger, html=html)
        except InvalidInput as invalid:
            return invalid_report(os.fspath(path), invalid)
        with Checkers(options) as checkers:
            return outputs.verify(os.fspath(path), checkers)


def replay(
    certificate: PathName,
    *,
    trust: PathName | Iterable[PathName] = (),
    rows: PathName | Iterable[PathName] | ArrowStream | None = None,
    tables: Mapping[str, PathName | ArrowStream] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    emit: PathName | None = None,
) -> Replay:
    """Check a certificate again. The result is true only if it records a verified run, and that comes out the same."""
    from proofmint.pipeline.frontends.api.replay import replay_file

    with (
        stale_removed(earlier_outputs(certificate, emit=emit)),
        Checkers(Options(timeout=timeout, proposer="built-in")) as checkers,
    ):
        joined = {name: path_or_frame(path, name) for name, path in (tables or {}).items()}
        return replay_file(os.fspath(certificate), each_path(trust), checkers, each_name(rows), path_of(emit), joined)


def lint(
    path: PathName,
    *,
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    verbose: bool = False,
    cache: bool = True,
    proposer: str | None = None,
    trust: PathName | Iterable[PathName] = (),
) -> Report:
    """Prove that no definition of a rule can fail, and that every row can be hit."""
    from proofmint.pipeline.frontends.api.linting import lint_any

    options = Options(require=level_of(require), timeout=timeout, verbose=verbose, use_cache=cache, proposer=proposer)
    try:
        options = trusting(options, trust)
    except InvalidInput as invalid:
        return invalid_report(os.fspath(path), invalid)
    with Checkers(options) as checkers:
        return lint_any(os.fspath(path), checkers)


def show(path: PathName, *, trust: PathName | Iterable[PathName] = ()) -> str:
    """Return what was understood of a claim file, as a claim file that means the same. Raises InvalidInput."""
    from proofmint.pipeline.features.show import show_file

    return show_file(os.fspath(path), DiskFiles(), chosen_reviewers(each_path(trust)))


def init(source: PathName, path: PathName = "claim.yaml") -> None:
    """Write first claims on a workbook, a Python file or a DMN model to a new file. Raises InvalidInput."""
    from proofmint.pipeline.features.starter import starter_for

    write_new(Path(path), starter_for(os.fspath(source), Path(path)), is_private=False)
