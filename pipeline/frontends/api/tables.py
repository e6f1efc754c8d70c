"""Provides `verify batch` as a Python function. The batch engine and its libraries load when it is called."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, DateOrder, DecimalMark, Reading
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.frontends.api.keywords import Require, level_of, trusting
from proofmint.pipeline.frontends.api.outputs import earlier_outputs
from proofmint.pipeline.support.files import each_name
from proofmint.pipeline.support.output_files import stale_removed
from proofmint.pipeline.support.paths import PathName, path_of


def batch(
    rule: PathName,
    rows: PathName | Iterable[PathName],
    *,
    out: PathName | None = None,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
    ignore: Iterable[str] | None = None,
    group_by: str | None = None,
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
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    cert: PathName | None = None,
    key: PathName | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    trust: PathName | Iterable[PathName] = (),
    allow_unsandboxed: bool = False,
    progress: Callable[[int, float], None] | None = None,
) -> BatchReport:
    """Check every row of a table against a rule. The report is true only if all rows and claims are verified.

    `rows` is a table, or the files and folders of e-invoices.
    `values` are what `--set` gives, as text. `ignore` holds the headers of columns to set aside.
    `date_format` is one pattern for all dates, or a pattern for each name. `units` are what `--unit` gives.
    `progress` is told the rows done and their share of the table.
    """
    if not (paths := each_name(rows)):
        raise ValueError("`rows` names no file")
    with stale_removed(earlier_outputs(rule, *paths, key, out=out, cert=cert)):
        from proofmint.pipeline.features.batch.job import TableJob

        if not all(isinstance(value, str) for value in (values or {}).values()):
            raise TypeError('each of `values` is text, such as "0.19", as a float is not exact')
        if (jobs is not None and jobs < 1) or (header_row is not None and header_row < 1):
            raise ValueError("`jobs` and `header_row` are at least 1")
        if not isinstance(totals_rows, str | None):
            totals_rows = ",".join(map(str, totals_rows)) or "none"
        reading = Reading(
            columns=dict(columns or {}),
            values=dict(values or {}),
            ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore or ()),
            group_by=group_by,
            decimal=None if decimal is None else DecimalMark(decimal),
            dates=None if dates is None else DateOrder(dates),
            date_formats={EVERY_COLUMN: date_format} if isinstance(date_format, str) else dict(date_format or {}),
            time_zone=time_zone,
            units=dict(units or {}),
            delimiter=delimiter,
            encoding=encoding,
            sheet=sheet,
            header_row=header_row,
            totals_rows=totals_rows,
        )
        level = level_of(require)
        options = Options(require=level, timeout=timeout, use_cache=cache, allow_unsandboxed=allow_unsandboxed)
        out, cert, key = map(path_of, (out, cert, key))
        job = TableJob(os.fspath(rule), paths, reading, out=out, cert=cert, key=key, threads=jobs, scheduler=scheduler)
        try:
            options = trusting(options, trust)
        except InvalidInput as invalid:
            return BatchReport(**dict(invalid_report(job.rule, invalid)), rows=RowsReport(file=paths[0]))
        with Checkers(options) as checkers:
            return job.verify(checkers, progress or (lambda rows, share: None))
