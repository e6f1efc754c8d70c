"""`verify batch`."""

from pathlib import Path
from typing import Annotated

import typer

from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.reviewers import chosen_reviewers
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.frontends.cli.file_job import PrintedReport
from proofmint.pipeline.frontends.cli.flags import (
    AllowUnsandboxed,
    AsOneObject,
    CertPath,
    FormatName,
    KeyPath,
    LedgerAddress,
    NoCache,
    ReportFormat,
    RequireFlag,
    ReviewerKeys,
    Scheduler,
    Timeout,
    chosen_format,
)
from proofmint.pipeline.frontends.cli.output import print_and_exit
from proofmint.pipeline.frontends.cli.table_flags import (
    JoinedTables,
    PartsAtOnce,
    TableOptions,
    joined_files,
    loading_the_engine,
    with_reading_flags,
)
from proofmint.pipeline.frontends.cli.table_text import render_batch, show_bar
from proofmint.pipeline.support.settings import chosen_ledger


@with_reading_flags
def command(
    rule: Annotated[str, typer.Argument(metavar="RULE.yaml", help="A claim file.")],
    rows: Annotated[
        list[str],
        typer.Argument(
            metavar="ROWS",
            help="CSV, TSV, XLSX, Parquet or JSON Lines; - for standard input. Or e-invoices: files or folders.",
        ),
    ],
    reading: Reading,
    tables: JoinedTables = None,
    table_options: TableOptions = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RESULTS", help="Write every row's result: .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    as_json: AsOneObject = False,
    format_name: FormatName = None,
    require: RequireFlag = None,
    cert: CertPath = None,
    key: KeyPath = None,
    ledger: LedgerAddress = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    no_cache: NoCache = False,
    trust: ReviewerKeys = None,
    jobs: PartsAtOnce = None,
    scheduler: Scheduler = None,
    allow_unsandboxed: AllowUnsandboxed = False,
) -> None:
    """Check every row of a table against a rule."""
    form, ledger = chosen_format(format_name, as_json), chosen_ledger(ledger)
    with loading_the_engine():
        from proofmint.pipeline.features.batch.job import TableJob

    job = TableJob(
        rule,
        tuple(rows),
        reading,
        tables=joined_files(tables, table_options),
        out=out,
        cert=cert,
        key=key,
        ledger=ledger,
        threads=jobs,
        scheduler=scheduler,
    )
    options = Options(
        require=require,
        timeout=timeout,
        use_cache=not no_cache,
        reviewers=chosen_reviewers(trust),
        allow_unsandboxed=allow_unsandboxed,
    )
    with Checkers(options) as checkers:
        report = job.verify(checkers, show_bar)
    text = render_batch(report) if form is ReportFormat.TEXT else report.to_json()
    print_and_exit([PrintedReport(text, report.status)], form)
