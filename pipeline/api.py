"""The commands as Python functions. A wrong file gives an `invalid` report, not an exception."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from proofmint.claims.rule import Level
from proofmint.pipeline.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.report import Report
from proofmint.pipeline.verification import verify_file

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
) -> Report:
    """Check the claims in a file, and mint its values. The report is true only if the run is verified."""
    options = Options(
        require=_level(require),
        timeout=timeout,
        allow_unsandboxed=allow_unsandboxed,
        use_cache=cache,
        explain=explain,
        verbose=verbose,
    )
    with Checkers(options) as checkers:
        return verify_file(os.fspath(path), checkers, None if emit is None else Path(emit))


def lint(path: PathName, *, require: Require = None, timeout: float = DEFAULT_TIMEOUT, cache: bool = True) -> Report:
    """Prove that no definition of a rule can fail, and that every row can be hit."""
    from proofmint.pipeline.lint import lint_file

    with Checkers(Options(require=_level(require), timeout=timeout, use_cache=cache)) as checkers:
        return lint_file(os.fspath(path), checkers)


def diff(
    old: PathName,
    new: PathName,
    *,
    only: Iterable[str] = (),
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
) -> Report:
    """Prove that two versions of a rule agree on every legal case, or show where they differ."""
    from proofmint.pipeline.diff import diff_files

    with Checkers(Options(require=_level(require), timeout=timeout, use_cache=cache)) as checkers:
        return diff_files(os.fspath(old), os.fspath(new), checkers, [only] if isinstance(only, str) else list(only))


def _level(require: Require) -> Level | None:
    return None if require is None else Level(require)
