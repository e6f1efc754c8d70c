"""Gathers the columns of a record's fields, such as `employee.age`, into one column that holds the record.

Invariants:
- A gathered cell holds what its fields' cells hold, with their faults.
- A field that has neither a column nor a --set is named in `left_out`, for `lay_out` to report with the others.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.source import quoted
from proofmint.claims.core.strict_json import Numeral
from proofmint.claims.core.types import Domain, Quantity
from proofmint.claims.core.values import as_json, if_present
from proofmint.claims.lower.shapes import is_nested
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.header_matching import match_headers
from proofmint.pipeline.features.batch.layout import domains_of
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.set_values import read_set
from proofmint.pipeline.features.batch.sources.json_text import as_cell, marked_texts, read_json
from proofmint.pipeline.features.batch.sources.table import Block, Cells, Part, SourceTable
from proofmint.pipeline.features.batch.stored_numbers import prepare_numbers


@dataclass(frozen=True)
class _Gathering:
    """Where a record, or one of its fields, comes from: a column, a --set, or its own fields."""

    domain: Domain
    column: int | None = None
    fixed: object = None
    fields: tuple[tuple[str, "_Gathering"], ...] = ()

    def columns(self) -> dict[int, Domain]:
        """Return what each column that it reads holds."""
        own = {} if self.column is None else {self.column: self.domain}
        return own | {at: domain for _, part in self.fields for at, domain in part.columns().items()}

    def content(self, texts: Mapping[int, list[str]], row: int) -> object:
        """Return its JSON value in one row. A record whose cells are all empty is left out, if it needs any."""
        if self.column is not None:
            return _content(texts[self.column][row], self.domain)
        if not self.fields:
            return self.fixed
        record = {name: part.content(texts, row) for name, part in self.fields}
        may_be_empty = all(part.may_be_left_out for _, part in self.domain.content.fields)
        is_empty = all(part is None for part in record.values())
        return None if is_empty and (self.domain.may_be_left_out or not may_be_empty) else record


def _content(cell: str, domain: Domain) -> object:
    if is_nested(domain.content.type) and cell.lstrip().startswith(("[", "{")):
        try:
            return read_json(cell)
        except ValueError:
            pass
    return cell if cell.strip() else None


def record_fields(file: ClaimFile) -> dict[str, str | None]:
    """Return the name of each field of a record, like `employee.age`, with the shorter one that its column may have."""
    domains, inputs = domains_of(file), {var.name for var in file.rule.inputs}
    waiting, names = list(domains.items()), list[str]()
    for name, domain in waiting:
        fields = [(f"{name}.{field}", part) for field, part in domain.content.fields]
        waiting += fields
        names += dict(fields)
    # The fields of a code have names like `number`, which a column may well have for another reason.
    plain = {name for name in inputs if domains[name].content.pattern is None}
    short = {name: name.rpartition(".")[2] for name in names if name.partition(".")[0] in plain}
    in_lists = [field for one in domains.values() if one.content.item for field, _ in one.content.item.content.fields]
    count = Counter([*short.values(), *domains, *in_lists])
    return {name: short[name] if count[short.get(name, "")] == 1 else None for name in names}


class WithRecordColumns:
    """A table with a further column for each record whose fields have columns or a --set of their own."""

    def __init__(self, table: SourceTable, file: ClaimFile, reading: Reading) -> None:
        """Find the fields' columns. Raise Unreadable."""
        self._table, self._reading, domains, fields = table, reading, domains_of(file), record_fields(file)
        found = match_headers(table.headers, [*domains, *fields], reading)
        short = {word: name for name, word in fields.items() if word and name.partition(".")[0] not in found}
        short = {
            word: name for word, name in short.items() if {name, name.partition(".")[0]}.isdisjoint(reading.values)
        }
        by_word = match_headers(table.headers, short, replace(reading, columns={}))
        self._found = {short[word]: at for word, at in by_word.items() if at not in found.values()} | found
        self._given = [name for name in fields if name in self._found or name in reading.values]
        self.left_out: list[str] = []  # These fields have no column.
        self.headers, self._added, columns = list(table.headers), dict[int, _Gathering](), dict(reading.columns)
        for name, domain in domains.items():
            if any(field.startswith(f"{name}.") for field in self._given):
                self._added[len(self.headers)] = self._gathering(name, domain)
                columns[name] = f"{name}.*"
                while columns[name] in self.headers:  # The results of an earlier run have one.
                    columns[name] += "*"
                self.headers.append(columns[name])
        self.leaf_headers = {
            (at, name.partition(".")[2]): table.headers[self._found[name]]
            for name in self._given
            for at in self._added
            if name in self._found and self.headers[at].startswith(name.partition(".")[0] + ".*")
        }
        self.gathered = {table.headers[self._found[name]]: name for name in self._given if name in self._found}
        self.reading = replace(
            reading,
            columns={name: header for name, header in columns.items() if name not in fields},
            values={name: value for name, value in reading.values.items() if name not in fields},
        )
        self.inner_keys = [key for key in table.inner_keys if key[0] not in self.gathered]
        self.first_row, self.size, self.how = table.first_row, table.size, table.how
        self.passed_rows, self.passed_sheets = table.passed_rows, table.passed_sheets

    def _gathering(self, name: str, domain: Domain) -> _Gathering:
        """Return where the record or the field of this name comes from. Raise Unreadable."""
        inner = [field for field in self._given if field.startswith(f"{name}.")]
        is_set, column = name in self._reading.values, self._found.get(name)
        if is_set + (column is not None) + bool(inner) > 1:
            also = f"its field {quoted(inner[0])}" if inner else "--set"
            raise Unreadable("schema", f"`{name}` is given twice, also by {also}; leave out a flag, or see --ignore")
        if is_set:
            value, _ = read_set(name, self._reading.values[name], domain, self._reading, Texts({}))
            fixed, content = as_json(value, domain.type), if_present(value)
            is_number = isinstance(domain.content.type, Quantity) and isinstance(content, Fraction)
            if is_number and isinstance(content, Fraction) and decimal_places(content) is not None:
                fixed = Numeral(str(fixed))  # The other cells' decimal mark is not its own.
            return _Gathering(domain, fixed=fixed)
        if column is not None:
            return _Gathering(domain, column)
        fields = {field: (f"{name}.{field}", part) for field, part in domain.content.fields}
        lacking = {
            full: part
            for full, part in fields.values()
            if not any(one == full or one.startswith(f"{full}.") for one in self._given)
        }
        self.left_out += lacking
        parts = [(field, self._gathering(*one)) for field, one in fields.items() if one[0] not in lacking]
        return _Gathering(domain, fields=tuple(parts))

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, in parts. Raises Unreadable."""
        is_earlier = isinstance(self._reading, EarlierReading)
        for part in self._table.parts(small_first=small_first):
            yield _PartWithRecords(part, self._added, self.headers, is_earlier) if self._added else part


@dataclass(frozen=True)
class _PartWithRecords:
    part: Part
    added: dict[int, _Gathering]
    headers: list[str]
    is_earlier: bool

    @property
    def size(self) -> int:
        """Return this part's share of the table's size."""
        return self.part.size

    def read(self, columns: Sequence[int]) -> Block:
        """Return a block with at least these columns. Raises Unreadable."""
        wanted = {at: self.added[at].columns() for at in columns if at in self.added}
        sources = {at: domain for some in wanted.values() for at, domain in some.items()}
        block = self.part.read(sorted({*sources, *(at for at in columns if at not in wanted)}) or [0])
        cleaned = prepare_numbers(block, sources, is_earlier=self.is_earlier)
        cells, tidied = dict(block.cells), Counter(block.tidied)
        texts = {at: marked_texts(cleaned.cells[at]) for at in sources}
        for at, own in wanted.items():
            faults = {
                row: f"{quoted(self.headers[source])}: {fault}"
                for source in own
                for row, fault in cleaned.cells[source].faults.items()
            }
            records = (as_cell(self.added[at].content(texts, row)) for row in range(block.count))
            cells[at], tidied[at] = Cells(as_texts(records), faults=faults), sum(cleaned.tidied[one] for one in own)
        return replace(block, cells=cells, tidied=tidied)
