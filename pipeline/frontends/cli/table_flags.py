"""Defines the flags that say how to read a table, which `batch` and `diff` share."""

import gc
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any

import typer

from proofmint.pipeline.features.batch.moving.table_options import JoinedFiles, options_by_table, with_readings
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, DateOrder, DecimalMark, Reading
from proofmint.pipeline.frontends.cli.flags import pairs, wrong_usage

PartsAtOnce = Annotated[
    int | None, typer.Option("--jobs", "-j", metavar="N", min=1, help="Parts to check at once.  [default: one a core]")
]
JoinedTables = Annotated[
    list[str] | None, typer.Option("--table", metavar="NAME=FILE", help="A table that the rule joins. Repeatable.")
]
TableOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--table-option",
        metavar="NAME.FLAG=VALUE",
        help="A flag for a joined table, like hours.sheet=June. Repeatable.",
    ),
]


def joined_files(tables: list[str] | None, options: list[str] | None) -> JoinedFiles:
    """Return what --table and --table-option say. Raises InvalidInput."""
    files = pairs("--table", tables or (), "FILE")
    try:
        return with_readings(files, options_by_table(options or ()))
    except ValueError as wrong:
        raise wrong_usage(str(wrong)) from None


def _reading(
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=HEADER", help="A name's column, by header or letter. Repeatable.")
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An input with no column. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="HEADER", help="A column to set aside unchecked. Repeatable.")
    ] = None,
    group_by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Gather the lines that share this into a list. Repeatable."),
    ] = None,
    decimal: Annotated[
        DecimalMark | None, typer.Option(help="The decimal mark, where the file does not show it.")
    ] = None,
    dates: Annotated[
        DateOrder | None, typer.Option(help="The order in 03/04/2025, where the file does not show it.")
    ] = None,
    date_format: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]PATTERN", help="How dates are written, such as DDMMYY or %d%b%Y. Repeatable."),
    ] = None,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Where times with a zone are counted, or `as-written`.")
    ] = None,
    unit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=UNIT", help="What a column counts, such as cents, %, hour or m:ss. Repeatable."),
    ] = None,
    delimiter: Annotated[str | None, typer.Option(metavar="CHARACTER", help="What separates cells, or `tab`.")] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text's encoding, such as shift-jis.")
    ] = None,
    sheet: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A workbook's sheet, or Excel table.")] = None,
    header_row: Annotated[int | None, typer.Option(metavar="NUMBER", min=1, help="The row of column names.")] = None,
    totals_rows: Annotated[
        list[str] | None,
        typer.Option(metavar="none|all|NUMBERS", help="Which rows hold totals, where the file leaves that in doubt."),
    ] = None,
) -> Reading:
    return Reading(
        columns=pairs("--column", column or (), "HEADER"),
        values=pairs("--set", values or ()),
        ignore=tuple(ignore or ()),
        group_by=tuple(group_by or ()) or None,
        decimal=decimal,
        dates=dates,
        date_formats=_date_formats(date_format or []),
        time_zone=time_zone,
        units=pairs("--unit", unit or (), "UNIT"),
        delimiter=delimiter,
        encoding=encoding,
        sheet=_once("--sheet", sheet, "run the check for each sheet"),
        header_row=header_row,
        totals_rows=",".join(totals_rows) if totals_rows else None,
    )


def _date_formats(given: list[str]) -> dict[str, str]:
    """Return the patterns of --date-format by the columns that they name. Raises InvalidInput."""
    for_all = _once("--date-format", [one for one in given if "=" not in one], "write NAME=PATTERN for each column")
    named = pairs("--date-format", [one for one in given if "=" in one], "PATTERN")
    return named if for_all is None else named | {EVERY_COLUMN: for_all}


def _once(flag: str, given: list[str] | None, fix: str) -> str | None:
    """Return a flag's one value, if any. Raises InvalidInput for several, as all but the last would be dropped."""
    if given and len({*given}) > 1:
        raise wrong_usage(f"{flag} takes one value; {fix}")
    return given[0] if given else None


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with those flags in place of its parameter `reading`, as Typer has no groups of flags."""
    flags, own = inspect.signature(_reading).parameters, inspect.signature(command)

    @wraps(command)
    def with_flags(**given: Any) -> None:
        reading = _reading(**{name: given.pop(name) for name in flags})
        command(**given, reading=reading)

    listed = [one for name, old in own.parameters.items() for one in (flags.values() if name == "reading" else [old])]
    setattr(with_flags, "__signature__", own.replace(parameters=listed))  # noqa: B010 (the type hides it)
    with_flags.__annotations__ = {one.name: one.annotation for one in listed}
    return with_flags


@contextmanager
def loading_the_engine() -> Iterator[None]:
    """Make the imports of the block quick."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads for matrices, and we have none.
    gc.disable()  # Loading makes much that lasts and no garbage, so collecting only takes time.
    yield
    gc.freeze()
    gc.enable()
