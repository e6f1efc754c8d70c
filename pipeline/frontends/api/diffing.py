"""Provides `verify diff` in Python. A wrong file gives an `invalid` report, and no exception."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Literal

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.moving.table_options import with_readings
from proofmint.pipeline.features.diff.comparison import diff_files
from proofmint.pipeline.frontends.api.files import try_readings
from proofmint.pipeline.frontends.api.keywords import Require, level_of, trusting
from proofmint.pipeline.frontends.api.outputs import earlier_outputs
from proofmint.pipeline.frontends.api.tables import check_table_keywords, reading_of
from proofmint.pipeline.support.output_files import stale_removed
from proofmint.pipeline.support.paths import ArrowStream, PathName, path_of, path_or_frame


def diff(
    old: PathName,
    new: PathName,
    *,
    only: Iterable[str] = (),
    rows: PathName | ArrowStream | None = None,
    by: str | Iterable[str] = (),
    out: PathName | None = None,
    as_arrow: bool = False,
    tables: Mapping[str, PathName | ArrowStream] | None = None,
    table_options: Mapping[str, Mapping[str, object]] | None = None,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
    ignore: Iterable[str] | None = None,
    group_by: str | Iterable[str] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: Literal["dmy", "mdy", "ymd"] | None = None,
    date_format: str | Mapping[str, str] | None = None,
    time_zone: str | None = None,
    units: Mapping[str, str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    totals_rows: str | Iterable[int] | None = None,
    jobs: int | None = None,
    progress: Callable[[int, float], None] | None = None,
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    verbose: bool = False,
    cache: bool = True,
    proposer: str | None = None,
    trust: PathName | Iterable[PathName] = (),
) -> Report:
    """Prove that two versions of a rule agree on every legal case, or show where they differ.

    Both are claim files, or both workbooks, Python files or DMN models. With `rows`, it returns an `EffectReport`:
    what the change from one claim file to the other does to that table, which is read as `batch` reads it.
    """
    old, new = os.fspath(old), os.fspath(new)
    names, groups = ([one] if isinstance(one, str) else list(one) for one in (only, by))
    options = Options(require=level_of(require), timeout=timeout, verbose=verbose, use_cache=cache, proposer=proposer)
    reading = partial(
        reading_of,
        columns=columns,
        values=values,
        ignore=ignore,
        group_by=group_by,
        decimal=decimal,
        dates=dates,
        date_format=date_format,
        time_zone=time_zone,
        units=units,
        delimiter=delimiter,
        encoding=encoding,
        sheet=sheet,
        header_row=header_row,
        totals_rows=totals_rows,
    )
    if rows is None:
        if reading() != reading_of() or groups or out or as_arrow or tables or table_options:
            raise ValueError("`by`, `out` and the keywords for reading a table need one; pass `rows`")
        try:
            options = trusting(options, trust)
        except InvalidInput as invalid:
            return invalid_report(new, invalid)
        with Checkers(options) as checkers:
            return diff_files(old, new, checkers, names, try_readings)
    table, files = path_or_frame(rows), {name: path_or_frame(one, name) for name, one in (tables or {}).items()}
    with stale_removed(earlier_outputs(new, old, table, *files.values(), out=out)):
        from proofmint.pipeline.features.batch.effect.job import EffectJob
        from proofmint.pipeline.frontends.api.effect import effect_on_rows, invalid_effect

        check_table_keywords(out, as_arrow, jobs)
        job = EffectJob(
            rows=table,
            reading=reading(),
            tables=with_readings(files, table_options or {}),
            only=names,
            by=groups,
            out=path_of(out),
            as_arrow=as_arrow,
            threads=jobs,
        )
        try:
            options = trusting(options, trust)
        except InvalidInput as invalid:
            return invalid_effect(old, new, table, invalid)
        with Checkers(options) as checkers:
            return effect_on_rows(old, new, job, checkers, progress or (lambda rows, share: None))
