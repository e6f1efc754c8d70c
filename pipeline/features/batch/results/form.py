"""Decides which columns the results have, and how a file of them is written.

Invariant: no column of the table can pass for one of ours.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa

from proofmint.claims.core.rule import Named
from proofmint.claims.core.types import ListOf, OptionalOf, Quantity, Record, Type
from proofmint.claims.lower.shapes import Path
from proofmint.pipeline.features.batch.reading import DecimalMark
from proofmint.pipeline.features.batch.results.csv_text import as_lines
from proofmint.pipeline.records.output_kinds import ITEM_COLUMN, STATUS_COLUMNS

Format = Literal["csv", "tsv", "xlsx", "parquet", "arrow"]
ResultRole = Literal["right", "claimed", "difference"]


@dataclass(frozen=True)
class ResultColumn:
    """One of our columns. It holds a result, one field of it, or that of each of its items."""

    header: str
    role: ResultRole
    name: str
    path: Path  # These fields lead to it.
    kind: Type
    is_item: bool
    is_repeated: bool = True  # A right value then stands on each line of a group, and else on the first.


@dataclass(frozen=True, kw_only=True)
class ResultsForm:
    format: Format
    delimiter: str
    has_decimal_comma: bool
    table_headers: Sequence[str]
    columns: tuple[ResultColumn, ...]
    once: frozenset[int]  # These columns of the table are left empty on the lines that are added for items.

    @cached_property
    def has_items(self) -> bool:
        """Return whether a result is a list, or has one in a field."""
        return any(column.is_item for column in self.columns)

    @cached_property
    def headers(self) -> list[str]:
        """Return the headers of the table's columns and of ours."""
        ours = [*STATUS_COLUMNS, *[ITEM_COLUMN] * self.has_items, *(column.header for column in self.columns)]
        return [*_apart(self.table_headers, ours), *ours]

    def encoded(self, columns: Sequence[pa.Array]) -> bytes | pa.Table:
        """Return lines of results as their writer takes them."""
        if self.format in ("csv", "tsv"):
            return as_lines(columns, self.delimiter)
        return pa.Table.from_arrays(columns, self.headers)


def dialect(form: Format, source_delimiter: str | None, marks: Iterable[DecimalMark]) -> tuple[str, bool]:
    """Return the delimiter, and whether numbers get a decimal comma, given the marks that the table's columns have.

    Excel splits a CSV file at the list separator of its locale, which is a semicolon wherever the comma is decimal.
    """
    if form != "csv":
        return "\t", False
    usual = DecimalMark.COMMA if source_delimiter == ";" else DecimalMark.POINT
    has_comma = next(iter(marks), usual) is DecimalMark.COMMA
    return ";" if has_comma or source_delimiter == ";" else ",", has_comma


def columns_of(
    results: Mapping[str, Named], claimed: Collection[str], *, shows_claimed_items: bool
) -> tuple[ResultColumn, ...]:
    """Return the columns of a check: each right value, then each claimed item, then each difference."""
    right = [one for name, named in results.items() for one in parts_of(f"verified_{name}", named)]
    compared = [one for one in right if one.name in claimed]
    roles: list[tuple[ResultRole, list[ResultColumn]]] = [
        ("claimed", [one for one in compared if one.is_item and shows_claimed_items]),
        ("difference", [one for one in compared if isinstance(one.kind, Quantity)]),
    ]
    more = [
        ResultColumn(f"{role}_{one.header.partition('_')[2]}", role, one.name, one.path, one.kind, one.is_item)
        for role, some in roles
        for one in some
    ]
    return (*right, *more)


def parts_of(header: str, named: Named) -> list[ResultColumn]:
    """Return the columns that hold a right value."""
    return [
        ResultColumn(".".join([header, *path]), "right", named.name, path, kind, is_item)
        for path, kind, is_item in _parts(named.type, (), False)
    ]


def _parts(kind: Type, path: Path, is_item: bool) -> Iterator[tuple[Path, Type, bool]]:
    """Yield what fills one cell each. A list within an item stays whole."""
    if isinstance(kind, OptionalOf):
        yield from _parts(kind.content, path, is_item)
    elif isinstance(kind, Record):
        for name, part in kind.fields:
            yield from _parts(part, (*path, name), is_item)
    elif isinstance(kind, ListOf) and not is_item:
        yield from _parts(kind.item, path, True)
    else:
        yield path, kind, is_item


def _apart(headers: Sequence[str], ours: Sequence[str]) -> list[str]:
    """Return the headers, renamed where they repeat or could pass for one of ours, as an earlier run's would."""
    taken, names = set(ours), []
    for at, header in enumerate(headers, 1):
        name = header if header.strip() else f"column_{at}"
        while name.strip() in taken:
            name = f"{name.strip()}_{at}"
        taken.add(name.strip())
        names.append(name)
    return names
