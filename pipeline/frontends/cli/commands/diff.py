"""`verify diff`."""

from pathlib import Path
from typing import Annotated

import typer

from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT, Checkers, Options
from proofmint.pipeline.engine.reviewers import chosen_reviewers
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.diff.comparison import diff_files
from proofmint.pipeline.frontends.api.files import try_readings
from proofmint.pipeline.frontends.cli.file_job import FileJob, PrintedReport
from proofmint.pipeline.frontends.cli.flags import (
    AsJson,
    FormatName,
    NoCache,
    ProposerName,
    ReportFormat,
    RequireFlag,
    ReviewerKeys,
    Timeout,
    Verbose,
    chosen_format,
    wrong_usage,
)
from proofmint.pipeline.frontends.cli.output import print_and_exit, writer
from proofmint.pipeline.frontends.cli.table_flags import (
    JoinedTables,
    PartsAtOnce,
    TableOptions,
    joined_files,
    loading_the_engine,
    with_reading_flags,
)
from proofmint.pipeline.frontends.cli.table_text import show_bar
from proofmint.pipeline.frontends.cli.terminal import show_progress

NO_FLAGS = Reading()


@with_reading_flags
def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A claim file, a workbook, a Python file or a DMN model.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its later version.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Compare only this definition, cell, function or decision. Repeatable."),
    ] = None,
    rows: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Say who gains and loses in this table, and the total cost.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also give that for each value of this. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RESULTS", help="Write each row's old and new values, and their change.")
    ] = None,
    reading: Reading = NO_FLAGS,
    tables: JoinedTables = None,
    table_options: TableOptions = None,
    jobs: PartsAtOnce = None,
    as_json: AsJson = False,
    format_name: FormatName = None,
    require: RequireFlag = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    verbose: Verbose = False,
    no_cache: NoCache = False,
    trust: ReviewerKeys = None,
    proposer: ProposerName = None,
) -> None:
    """Prove that two versions of a rule agree, or show what differs."""
    options = Options(
        require=require,
        timeout=timeout,
        use_cache=not no_cache,
        reviewers=chosen_reviewers(trust),
        verbose=verbose,
        proposer=proposer,
    )
    form = chosen_format(format_name, as_json)
    if rows is not None:
        with loading_the_engine():
            from proofmint.pipeline.features.batch.effect.job import EffectJob
            from proofmint.pipeline.frontends.api.effect import effect_on_rows
            from proofmint.pipeline.frontends.cli.effect_text import render_effect

        joined = joined_files(tables, table_options)
        on_rows = EffectJob(
            rows=rows, reading=reading, tables=joined, only=only or (), by=by or (), out=out, threads=jobs
        )
        with Checkers(options) as checkers:
            report = effect_on_rows(old, new, on_rows, checkers, show_bar)
        text = render_effect(report) if form is ReportFormat.TEXT else report.to_json()
        print_and_exit([PrintedReport(text, report.status)], form)
    if by or out or tables or table_options or reading != NO_FLAGS:
        raise wrong_usage("--by, --out and the flags for reading a table need one; add --rows TABLE")
    job = FileJob(
        lambda path, checkers: diff_files(old, path, checkers, only or (), try_readings),
        options,
        writer(form is not ReportFormat.TEXT),
    )
    with Checkers(options, show_progress) as checkers:
        print_and_exit([job(new, checkers)], form)
