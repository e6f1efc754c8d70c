"""Works out, from the headers alone, what a table looks like once it is grouped and joined, and where its keys are.

This module is trusted. Invariant: every name under `key`, `by`, `order` and `on` has just one source, or is an error.
"""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.missing import in_words
from proofmint.claims.core.source import listing
from proofmint.claims.core.table_rule import TableColumn, TableRule
from proofmint.claims.core.types import Domain
from proofmint.claims.lower.shapes import is_nested
from proofmint.pipeline.features.batch.field_columns import WithRecordColumns, record_fields
from proofmint.pipeline.features.batch.header_matching import find_column, match_headers
from proofmint.pipeline.features.batch.layout import domains_of, field_domain, field_names
from proofmint.pipeline.features.batch.moving.grouping import GroupLayout
from proofmint.pipeline.features.batch.moving.other_tables import OtherTable
from proofmint.pipeline.features.batch.near_names import near_name
from proofmint.pipeline.features.batch.reading import Unreadable


def named_columns(rule: TableRule) -> Iterator[TableColumn]:
    """Yield each name by which the table's own rows are keyed, ordered or joined."""
    yield from rule.key
    yield from (*rule.sequence.by, *rule.sequence.order) if rule.sequence else ()
    yield from (column for join in rule.joins for column, _ in join.on)


def without_joined(file: ClaimFile) -> ClaimFile:
    """Return the file with only the inputs that its own table may give."""
    joined = {join.input.name for join in file.table.joins}
    inputs = tuple(one for one in file.rule.inputs if one.name not in joined)
    return replace(file, rule=replace(file.rule, inputs=inputs)) if joined else file


class MovedLayout:
    """The columns are those of the file or of its groups, then each list that a group makes, then each joined input."""

    def __init__(self, lines: WithRecordColumns, file: ClaimFile, others: Mapping[str, OtherTable]) -> None:
        """`others` are by the input that each gives. Raises Unreadable."""
        reading, own = lines.reading, without_joined(file)
        self.lines, self.others, self.group = lines, others, None
        self.headers, self.left_out, columns = list(lines.headers), list(lines.left_out), dict(reading.columns)
        self.sources = list(range(len(lines.headers)))  # These are the columns of the file that come first.
        if reading.group_columns:
            keys = dict.fromkeys(find_column(lines.headers, said, "--group-by") for said in reading.group_columns)
            self.group = group = GroupLayout.of(lines.headers, list(keys), own, reading)
            self.sources = list(group.others)
            self.headers = [*(lines.headers[at] for at in group.others), *group.lists]
            self.left_out += [f"{name}.{field}" for name, one in group.lists.items() for field in one.left_out]
            # What --column says of the lines is spent. Of the rows, it still says the rest.
            spent = {*field_names(own, reading), *group.lists} - (domains_of(file).keys() - group.lists.keys())
            columns = {name: header for name, header in columns.items() if name not in spent}
        self.field_domains: dict[str, Domain] = {}  # These keys are fields of records.
        self.plain = self._plain_columns(file, columns)
        self.joined: dict[str, int] = {}
        for name, other in others.items():
            columns[name] = name
            while match_headers(self.headers, [columns[name]], replace(reading, columns={}, ignore=())):
                columns[name] += " joined"
            self.joined[name] = len(self.headers)
            self.headers.append(columns[name])
            self.left_out += [f"{name}.{field}" for field in other.items.left_out]
        self.reading = replace(reading, columns={name: one for name, one in columns.items() if name not in self.plain})

    def _plain_columns(self, file: ClaimFile, columns: Mapping[str, str]) -> dict[str, int]:
        """Return the place of each key that is no input. Raises Unreadable."""
        names = list(dict.fromkeys(one.name for one in named_columns(file.table) if one.input is None))
        fields = {name: header for header, name in self.lines.gathered.items() if name in names}
        self.field_domains = {name: field_domain(file, name) for name in names if name in record_fields(file)}
        for name in (name for name, of in self.field_domains.items() if is_nested(of.content.type)):
            raise Unreadable("type-mismatch", f"`{name}` is a list or a record, and a key takes single values")
        found = match_headers(
            self.headers, names, replace(self.lines.reading, columns={**columns, **fields}, ignore=())
        )
        if lacking := [name for name in names if name not in found]:
            raise self.no_columns(lacking)
        return found

    def no_columns(self, names: list[str]) -> Unreadable:
        """Return the error for keys that have no column."""
        near = {name: next((one for one in self.headers if near_name(one, [name])), "HEADER") for name in names}
        flags = " ".join(f"--column {shlex.quote(f'{name}={header.strip()[:100]}')}" for name, header in near.items())
        whose = "columns of whole groups" if self.group else "columns"
        message = f"the rule's `table` names {in_words(names)}, and no column is called so; pass {flags}"
        return Unreadable("missing-input", f"{message}. The {whose} are {listing(self.headers[: len(self.sources)])}")

    @property
    def key_columns(self) -> frozenset[int]:
        """Return the columns that are in use as keys, though they may hold no input."""
        grouped = [self.sources.index(at) for at in self.group.keys] if self.group else []
        return frozenset([*grouped, *self.plain.values()])
