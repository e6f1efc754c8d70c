"""Reads what a user says about how to read a joined table. It has the flags of the table that is checked."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from proofmint.claims.core.source import listing, quoted, suggestion
from proofmint.pipeline.features.batch.reading import EVERY_COLUMN, Reading

JoinedFiles = Mapping[str, tuple[str, Reading]]  # By a table's name, these are its file and its flags.
_BY_NAME = {"column": "columns", "unit": "units", "date_format": "date_formats"}
OPTIONS = tuple(name for name in Reading.__dataclass_fields__ if name not in ("values", "group_by"))


def options_by_table(written: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return the keywords that flags like `hours.sheet=June` give each table. Raises ValueError."""
    found: dict[str, dict[str, Any]] = {}
    for one in written:
        full, sign, value = one.partition("=")
        table, _, flag = full.strip().partition(".")
        if not (table and flag and sign):
            raise ValueError(f"--table-option is followed by NAME.FLAG=VALUE, like hours.sheet=June; not {quoted(one)}")
        options, key = found.setdefault(table, {}), flag.lstrip("-").replace("-", "_")
        if key == "ignore":
            options.setdefault(key, []).append(value)
            continue
        if key in _BY_NAME:
            options, (name, sign, said) = options.setdefault(_BY_NAME[key], {}), value.partition("=")
            if not sign and key != "date_format":
                raise ValueError(f"--table-option {table}.{flag}= is followed by NAME=VALUE; not {quoted(value)}")
            key, value = (name.strip(), said) if sign else (EVERY_COLUMN, value)
        if key in options:
            raise ValueError(f"--table-option gives {quoted(full)} twice; remove one")
        options[key] = value
    return found


def with_readings(tables: Mapping[str, str], options: Mapping[str, Mapping[str, Any]]) -> JoinedFiles:
    """Return the file of each table with how to read it. Raises ValueError."""
    for table in options.keys() - {*tables}:
        raise ValueError(f"there are options for {quoted(table)}, and no table of that name{suggestion(table, tables)}")
    return {table: (file, _reading(table, dict(options.get(table, {})))) for table, file in tables.items()}


def _reading(table: str, options: dict[str, Any]) -> Reading:
    if (formats := options.pop("date_format", None)) is not None:
        options["date_formats"] = {EVERY_COLUMN: formats} if isinstance(formats, str) else formats
    for name in options.keys() - {*OPTIONS}:
        fix = suggestion(name, OPTIONS) or f"; the options are {listing(OPTIONS)}"
        raise ValueError(f"{quoted(name)} is no option of the table `{table}`{fix}")
    if isinstance(options.get("ignore"), str):
        options["ignore"] = [options["ignore"]]
    if isinstance(rows := options.get("totals_rows"), list | tuple | set):
        options["totals_rows"] = ",".join(map(str, rows)) or "none"
    try:
        reading = TypeAdapter(Reading).validate_python(options) if options else Reading()
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"the option `{first['loc'][0]}` of the table `{table}`: {first['msg'].lower()}") from None
    if reading.header_row is not None and reading.header_row < 1:
        raise ValueError(f"the option `header_row` of the table `{table}` is at least 1")
    return reading
