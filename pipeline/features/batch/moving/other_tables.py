"""Opens a table that is joined, and works out which of its columns hold the key and the fields.

This module is trusted. Invariants:
- Every field has a column, unless it may be left out and no other column may mean it.
- An error about a joined table names its file, and the flag as that table takes it.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from proofmint.claims.core.missing import in_words
from proofmint.claims.core.source import listing, quoted, suggestion
from proofmint.claims.core.table_rule import TableJoin, TableRule
from proofmint.pipeline.features.batch.evidence import SpellingsOf
from proofmint.pipeline.features.batch.flag_headers import with_real_headers
from proofmint.pipeline.features.batch.header_matching import ignored_columns, match_headers
from proofmint.pipeline.features.batch.invoices.opening import open_rows
from proofmint.pipeline.features.batch.moving.gathering import WHOLE, ItemColumns, item_of
from proofmint.pipeline.features.batch.moving.keys import KeyPart, TablePlaces, date_order_of
from proofmint.pipeline.features.batch.moving.scanning import TableToScan
from proofmint.pipeline.features.batch.near_names import header_key, may_mean, near_name, numbered_copy
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.results.item_lines import item_column
from proofmint.pipeline.features.batch.sources.inner_keys import with_inner_columns
from proofmint.pipeline.features.batch.sources.opening import TableFile
from proofmint.pipeline.support.paths import NamedFrame

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.sources.frames import FrameTable

_FLAG = re.compile(r"--(?!table|column \S+\.)([a-z]+(?:-[a-z]+)*)")


@dataclass(frozen=True)
class OtherFile:
    """What --table names."""

    name: str
    source: "TableFile | FrameTable"
    reading: Reading

    @staticmethod
    def opened(name: str, reading: Reading, cleanup: ExitStack) -> "OtherFile":
        """Open a file or a frame until `cleanup` ends. Raises InvalidInput."""
        try:
            if not isinstance(name, NamedFrame):
                return OtherFile(name, TableFile(name, cleanup), reading)
            return OtherFile(name, cast("FrameTable", open_rows((name,), cleanup)), reading)
        except Unreadable as fault:
            raise fault.about(name) from None

    def check_unchanged(self) -> None:
        """Raise InvalidInput if the file has been written to since it was opened."""
        try:
            self.source.check_unchanged()
        except Unreadable as fault:
            raise fault.about(self.name) from None


def require_each_table(rule: TableRule, given: Mapping[str, OtherFile]) -> None:
    """Raise Unreadable unless just the tables are given that the rule joins."""
    needed = list(dict.fromkeys(join.table for join in rule.joins))
    for name in (name for name in given if name not in needed):
        fix = suggestion(name, needed) or (f"; it joins {in_words(needed)}" if needed else "; add `join` under `table`")
        raise Unreadable("unknown-name", f"--table: the rule joins no table {quoted(name)}{fix}")
    if lacking := [name for name in needed if name not in given]:
        flags = " ".join(f"--table {name}=FILE" for name in lacking)
        raise Unreadable("missing-input", f"the rule joins {in_words(lacking)}; pass {flags}")


def names_in(join: TableJoin) -> list[str]:
    """Return the names that a joined table's columns have: those of the key, and of the fields or the input."""
    fields = [name for name, _ in item_of(join.input.domain).content.fields]
    return list(dict.fromkeys([*(name for _, name in join.on), *fields, *[join.input.name] * (not fields)]))


def split_columns(rule: TableRule, reading: Reading) -> tuple[Reading, list[dict[str, str]]]:
    """Return the flags without what --column says of joined tables, and that for each join. Raises Unreadable."""
    own, of_joins = dict(reading.columns), [dict[str, str]() for _ in rule.joins]
    for join, columns in zip(rule.joins, of_joins, strict=True):
        for said in (said for said in reading.values if said.partition(".")[0] == join.input.name):
            raise Unreadable("schema", f"--set: `{said}` comes from the table `{join.table}`; leave out the flag")
        for name in names_in(join):
            for said in (f"{join.table}.{name}", f"{join.input.name}.{name}", *[name] * (name == join.input.name)):
                if said in reading.columns:
                    columns[name] = reading.columns[said]
                    own.pop(said, None)
    for join in rule.joins:
        for said in (said for said in own if said.partition(".")[0] in (join.table, join.input.name)):
            known = [f"{join.table}.{name}" for name in names_in(join)]
            if said.partition(".")[0] == join.input.name or "." in said:
                raise Unreadable("unknown-name", f"--column: {quoted(said)} is none of {listing(known)}")
    return replace(reading, columns=own), of_joins


class OtherTable:
    def __init__(self, join: TableJoin, file: OtherFile, columns: Mapping[str, str]) -> None:
        """Open the table, with what --column says of it. Raises InvalidInput."""
        file = replace(file, name=f"<{join.table}>") if isinstance(file.name, NamedFrame) else file
        self.join, self.file, names = join, file, names_in(join)
        reading = replace(file.reading, columns={**file.reading.columns, **columns})
        with self.errors():
            table = file.source.table({header_key(reading.columns.get(name, name)) for name in names}, reading)
            self.table = with_inner_columns(table, [*reading.columns.values(), *reading.ignore])
            self.reading = with_real_headers(self.table, reading, dict(item_of(join.input.domain).content.fields))
            self.places = TablePlaces.of(file.name, table)
            self.found = self._columns(names)
        fields = [name for name, _ in item_of(join.input.domain).content.fields]
        items = {name: self.found[name] for name in fields if name in self.found}
        self.items = ItemColumns(join.input.domain, items if fields else {WHOLE: self.found[join.input.name]})

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn what is raised about the table as a whole into InvalidInput that names this table."""
        try:
            yield
        except Unreadable as fault:
            flag, name = _FLAG.search(fault.message), self.join.table
            how = f". For this table, write --{flag[1]} as --table-option {name}.{flag[1]}=…" if flag else ""
            raise Unreadable(fault.code, fault.message + how, fault.row).about(self.file.name) from None
        except OSError as error:
            raise Unreadable("io", f"cannot read it: {error.strerror or error}").about(self.file.name) from None

    def _columns(self, names: Sequence[str]) -> dict[str, int]:
        """Return the place of each name that has a column. Raises Unreadable."""
        headers, join = self.table.headers, self.join
        if (item := item_column(headers, self.reading)) is not None:
            raise Unreadable(
                "schema",
                "these are results with a line for each item of a list, so a row may be there several times; join the "
                f"table that they were made from, or pass --table-option {join.table}.ignore={headers[item]} to take "
                "each line for a row",
            )
        found = match_headers(headers, names, self.reading)
        full = {f"{join.input.name}.{name}": name for name in names if name not in found}
        found |= {full[name]: at for name, at in match_headers(headers, full, self.reading).items()}
        fields, keys = dict(item_of(join.input.domain).content.fields), [name for _, name in join.on]
        optional = [name for name, of in fields.items() if of.may_be_left_out and name not in keys]
        taken = {*found.values(), *ignored_columns(headers, self.reading)}
        unused = [header for at, header in enumerate(headers) if at not in taken]
        lacking = [name for name in names if name not in found]
        if needed := [name for name in lacking if name not in optional or found.keys().isdisjoint(fields)]:
            near = {name: next((one for one in unused if near_name(one, [name])), "HEADER") for name in needed}
            flags = " ".join(f"--column {shlex.quote(f'{join.table}.{name}={near[name][:100]}')}" for name in needed)
            called = in_words(needed).replace("` and `", "` or `")
            message = f"no column is called {called}, and missing is never zero; pass {flags}"
            raise Unreadable("missing-input", f"{message}. The columns are {listing(headers)}")
        for header in unused:
            aside = f"pass --table-option {shlex.quote(f'{join.table}.ignore={header.strip()[:100]}')} to set it aside"
            for name in (name for name in lacking if may_mean(header, name)):
                read = f"--column {shlex.quote(f'{join.table}.{name}={header.strip()[:100]}')}"
                message = f"the column {quoted(header)} nearly names `{name}`, which would count as absent"
                raise Unreadable("schema", f"{message}; pass {read} to read it, or {aside}")
            if copied := numbered_copy(header, [name for name in found if name not in keys]):
                raise Unreadable("schema", f"the column {quoted(header)} looks like a second `{copied}`; {aside}")
        return found

    def read_with(self, ours: Sequence[KeyPart], spellings_of: SpellingsOf) -> tuple[TableToScan, list[KeyPart]]:
        """Return how to scan the table, and its key, which has the types of `ours`. Raises InvalidInput."""
        places, items = [self.found[name] for _, name in self.join.on], self.items.domains
        typed = {at: part.domain for at, part in zip(places, ours, strict=True) if part.domain}
        with self.errors():
            spellings = of_keys = spellings_of(self.table, typed | items, self.reading)
            if any(items.get(at, domain) != domain for at, domain in typed.items()):
                of_keys = spellings_of(self.table, items | typed, self.reading)
        parts = []
        for at, part in zip(places, ours, strict=True):
            order = date_order_of(header := self.table.headers[at], self.reading, spellings)
            parts.append(replace(part, header=header, source=at, spellings=of_keys.get(at, {}), date_order=order))
        return TableToScan(
            self.table, self.reading, items, spellings, places, {at: typed.get(at) for at in places}
        ), parts
