"""Provides `verify batch` as a Python function. The batch engine and its libraries load when it is called."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from proofmint.claims.core.errors import InvalidInput
from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.moving.table_options import with_readings
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, DateOrder, DecimalMark, Reading
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.frontends.api.keywords import Require, level_of, trusting
from proofmint.pipeline.frontends.api.outputs import earlier_outputs
from proofmint.pipeline.support.files import each_name
from proofmint.pipeline.support.output_files import stale_removed
from proofmint.pipeline.support.paths import ArrowStream, PathName, path_of, path_or_frame
from proofmint.pipeline.support.settings import chosen_ledger


def batch(
    rule: PathName,
    rows: PathName | Iterable[PathName] | ArrowStream,
    *,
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
    require: Require = None,
    timeout: float = DEFAULT_TIMEOUT,
    cert: PathName | None = None,
    key: PathName | None = None,
    ledger: PathName | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    trust: PathName | Iterable[PathName] = (),
    allow_unsandboxed: bool = False,
    progress: Callable[[int, float], None] | None = None,
) -> BatchReport:
    """Check every row of a table against a rule. The report is true only if all rows and claims are verified.

    `rows` is a table's file, an Arrow table, a pandas or Polars frame, or the files and folders of e-invoices.
    With `as_arrow`, the report's `arrow` holds the results.
    `values` are what `--set` gives, as text. `ignore` holds the headers of columns to set aside.
    `date_format` is one pattern for all dates, or a pattern for each name. `units` are what `--unit` gives.
    `tables` are the files that the rule joins, and `table_options` holds for each such keywords as `sheet`.
    `progress` is told the rows done and their share of the table.
    """
    if not (paths := each_name(rows)):
        raise ValueError("`rows` names no file")
    files = {name: path_or_frame(path, name) for name, path in (tables or {}).items()}
    with stale_removed(earlier_outputs(rule, *paths, *files.values(), key, out=out, cert=cert)):
        from proofmint.pipeline.features.batch.job import TableJob

        reading = reading_of(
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
        check_table_keywords(out, as_arrow, jobs)
        level = level_of(require)
        options = Options(require=level, timeout=timeout, use_cache=cache, allow_unsandboxed=allow_unsandboxed)
        out, cert, key = map(path_of, (out, cert, key))
        try:
            options, ledger = trusting(options, trust), chosen_ledger(ledger)
        except InvalidInput as invalid:
            return BatchReport(**dict(invalid_report(os.fspath(rule), invalid)), rows=RowsReport(file=paths[0]))
        job = TableJob(
            os.fspath(rule),
            paths,
            reading,
            tables=with_readings(files, table_options or {}),
            out=out,
            as_arrow=as_arrow,
            cert=cert,
            key=key,
            ledger=ledger,
            threads=jobs,
            scheduler=scheduler,
        )
        with Checkers(options) as checkers:
            return job.verify(checkers, progress or (lambda rows, share: None))


def reading_of(
    *,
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
) -> Reading:
    """Return what the keywords of `batch` and `diff` say about reading a table. Raises TypeError and ValueError."""
    if not all(isinstance(value, str) for value in (values or {}).values()):
        raise TypeError('each of `values` is text, such as "0.19", as a float is not exact')
    if header_row is not None and header_row < 1:
        raise ValueError("`header_row` is at least 1")
    if not isinstance(totals_rows, str | None):
        totals_rows = ",".join(map(str, totals_rows)) or "none"
    return Reading(
        columns=dict(columns or {}),
        values=dict(values or {}),
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore or ()),
        group_by=group_by if isinstance(group_by, str) else tuple(group_by or ()) or None,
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


def check_table_keywords(out: PathName | None, as_arrow: bool, jobs: int | None) -> None:
    """Raise ValueError if these keywords of a run on a table are wrong."""
    if jobs is not None and jobs < 1:
        raise ValueError("`jobs` is at least 1")
    if as_arrow and out is not None:
        raise ValueError("the results go to `out` or come back `as_arrow`; leave out one")
