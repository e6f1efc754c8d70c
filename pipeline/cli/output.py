"""Prints reports, and ends the command with their status."""

from collections.abc import Callable, Iterable
from typing import NoReturn

import typer

from proofmint.pipeline.checkers import Options
from proofmint.pipeline.cli.many import Check, Job, Printed, run_all
from proofmint.pipeline.cli.terminal import render, show_progress
from proofmint.pipeline.report import Report
from proofmint.pipeline.status import Status, worst


def writer(as_json: bool) -> Callable[[Report], str]:
    return Report.to_json if as_json else render


def check_all_and_exit(check: Check, options: Options, paths: list[str], as_json: bool, jobs: int | None) -> NoReturn:
    print_and_exit(run_all(Job(check, options, writer(as_json)), paths, jobs), summarise=not as_json)


def print_and_exit(reports: Iterable[Printed], *, summarise: bool = False) -> NoReturn:
    statuses: list[Status] = []
    for printed in reports:
        show_progress("")
        typer.echo(("\n" if statuses and summarise else "") + printed.text)
        statuses.append(printed.status)
    if summarise and len(statuses) > 1:
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in reversed(Status) if status in statuses)
        typer.echo(f"\n{len(statuses)} files: {counts}")
    raise typer.Exit(worst(statuses).exit_code)
