"""The commands as Python functions. A wrong file gives an `invalid` report, not an exception."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from proofmint.claims.errors import InvalidInput
from proofmint.claims.rule import Level
from proofmint.pipeline.certificates.answer import Replay
from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.outputs import Outputs, chosen_ledger
from proofmint.pipeline.report import Report
from proofmint.pipeline.verification import invalid_report

PathName = str | os.PathLike[str]
Require = Literal["z3", "lean"] | None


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
    narrate: bool = False,
    cert: PathName | None = None,
    key: PathName | None = None,
    ledger: PathName | None = None,
    html: PathName | None = None,
) -> Report:
    """Check the claims in a file, and mint its values. The report is true only if the run is verified."""
    options = Options(
        require=_level(require),
        timeout=timeout,
        allow_unsandboxed=allow_unsandboxed,
        use_cache=cache,
        explain=explain,
        verbose=verbose,
        proposer=proposer,
        narrate=narrate,
    )
    try:
        address = chosen_ledger(None if ledger is None else os.fspath(ledger))
        outputs = Outputs(emit=_path(emit), cert=_path(cert), key=_path(key), ledger=address, html=_path(html))
    except InvalidInput as invalid:
        return invalid_report(os.fspath(path), invalid)
    with Checkers(options) as checkers:
        return outputs.verify(os.fspath(path), checkers)


def replay(
    certificate: PathName,
    *,
    trust: PathName | Iterable[PathName] = (),
    rows: PathName | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    emit: PathName | None = None,
) -> Replay:
    """Check a certificate again. The result is true only if it records a verified run, and that comes out the same."""
    from proofmint.pipeline.certificates.replay import replay_file

    keys = [Path(key) for key in ([trust] if isinstance(trust, str | os.PathLike) else trust)]
    table = None if rows is None else os.fspath(rows)
    with Checkers(Options(timeout=timeout, proposer="built-in")) as checkers:
        return replay_file(os.fspath(certificate), keys, checkers, table, _path(emit))


def lint(
    path: PathName,
    *,
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
    proposer: str | None = None,
) -> Report:
    """Prove that no definition of a rule can fail, and that every row can be hit."""
    from proofmint.pipeline.lint import lint_file

    with Checkers(Options(require=_level(require), timeout=timeout, use_cache=cache, proposer=proposer)) as checkers:
        return lint_file(os.fspath(path), checkers)


def diff(
    old: PathName,
    new: PathName,
    *,
    only: Iterable[str] = (),
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
    proposer: str | None = None,
) -> Report:
    """Prove that two versions of a rule agree on every legal case, or show where they differ."""
    from proofmint.pipeline.diff import diff_files

    with Checkers(Options(require=_level(require), timeout=timeout, use_cache=cache, proposer=proposer)) as checkers:
        return diff_files(os.fspath(old), os.fspath(new), checkers, [only] if isinstance(only, str) else list(only))


def _level(require: Require) -> Level | None:
    return None if require is None else Level(require)


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)
