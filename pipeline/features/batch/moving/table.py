"""A table whose rows are grouped, joined, put in order and watched for a repeated key on their way to be checked.

This module is trusted. Invariants:
- Each row of the file, or each group, is in exactly one part, with its place in the file.
- The parts depend only on the files and the flags, so a cluster gets those that threads would.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.table_rule import TableColumn
from proofmint.claims.core.types import Domain, Plain
from proofmint.claims.core.values import as_json
from proofmint.claims.lower.shapes import is_nested, leaf_domains
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.evidence import Spellings, SpellingsOf
from proofmint.pipeline.features.batch.invoices.table import FORMAT
from proofmint.pipeline.features.batch.layout import Layout, cell_domains
from proofmint.pipeline.features.batch.moving.batches import RowBatch
from proofmint.pipeline.features.batch.moving.duplicates import UniqueKey
from proofmint.pipeline.features.batch.moving.findings import KeyFinding
from proofmint.pipeline.features.batch.moving.grouping import LINES, Grouper
from proofmint.pipeline.features.batch.moving.joining import Joiner, JoinSides
from proofmint.pipeline.features.batch.moving.keys import KeyPart, RowKey, TablePlaces, date_order_of
from proofmint.pipeline.features.batch.moving.layout import MovedLayout, named_columns
from proofmint.pipeline.features.batch.moving.orders import OrderPart, in_words, order_of_texts
from proofmint.pipeline.features.batch.moving.other_tables import OtherTable
from proofmint.pipeline.features.batch.moving.scanning import Scanned, TableToScan
from proofmint.pipeline.features.batch.moving.sequences import Sequencer
from proofmint.pipeline.features.batch.moving.spill import Spill
from proofmint.pipeline.features.batch.set_values import read_set
from proofmint.pipeline.features.batch.sources.json_text import as_cell
from proofmint.pipeline.features.batch.sources.nested import ListCells, RecordCells
from proofmint.pipeline.features.batch.sources.table import Block, Cells, GroupLines, Part, Sequences, filled_rows
from proofmint.pipeline.features.batch.spelling import Spelling

_TEXT, _SAMPLE_ROWS = Domain(Plain.TEXT), 50


@dataclass(frozen=True)
class MovedPart:
    block: Block
    size: int

    @property
    def has_links(self) -> bool:
        """Return whether any of its rows follows another in a sequence."""
        sequences = self.block.sequences
        return sequences is not None and (sequences.continues or len(sequences.starts) <= self.block.count)

    @property
    def continues(self) -> bool:
        """Return whether its rows go on with the sequence of the part before."""
        return self.block.sequences is not None and self.block.sequences.continues

    def read(self, columns: Sequence[int]) -> Block:
        """Return the block, which has every column that is checked or written."""
        return self.block


@dataclass(frozen=True)
class JoinedRows:
    """How another table was read, for the report."""

    other: OtherTable
    source: TableToScan
    joiner: Joiner


class MovedTable:
    """Call `spellings`, then `start`, and then take all `parts`. That may be done again, with other spellings."""

    def __init__(self, name: str, moved: MovedLayout, file: ClaimFile) -> None:
        self._moved, self._file, lines = moved, file, moved.lines
        self._places, self._seed = TablePlaces.of(name, lines), 0
        self.headers, self.first_row, self.size, self.how = moved.headers, lines.first_row, 1, dict(lines.how)
        self.inner_keys = [key for key in lines.inner_keys if key[0] in self.headers]
        self.passed_rows, self.passed_sheets = lines.passed_rows, lines.passed_sheets
        self.file_headers, self.is_grouped = lines.headers, moved.group is not None
        if moved.group:
            self.how["group_by"] = ", ".join(lines.headers[at] for at in moved.group.keys)
        self.findings: list[KeyFinding] = []
        self.joined: list[JoinedRows] = []
        self.wrong_totals: list[str] = []  # These say why totals rows do not add up.
        self.tidied = Counter[str]()

    def spellings(self, layout: Layout, spellings_of: SpellingsOf) -> Spellings:
        """Work out how each file is spelt, and return that for each column. Raises Unreadable and InvalidInput."""
        moved, lines, group = self._moved, self._moved.lines, self._moved.group
        self._layout, self._seed = layout, self._seed + 1
        self._checked = {at: of for at, of in cell_domains(self._file, layout).items() if at < len(moved.sources)}
        domains = (group.domains if group else {}) | {moved.sources[at]: of for at, of in self._checked.items()}
        self._orders = self._orders_of_text()
        if said := [f"{self.headers[at].strip()} as {in_words(kind)}" for at, kind in self._orders.items()]:
            self.how["order"] = ", ".join(said)
        typed = {moved.sources[moved.plain[name]]: of for name, of in moved.field_domains.items()}
        spelt = spellings_of(lines, typed | domains, lines.reading)
        running = {name for one in self._file.table.carries for name in (one.input.name, one.source.name)}
        carried = [moved.sources[at] for name, at in layout.claimed.items() if name in running and at in self._checked]
        self._source = TableToScan(lines, lines.reading, domains, spelt, (), carried=carried)
        self._spelt = {at: spelt[source] for at, source in enumerate(moved.sources) if source in spelt}
        orders = {moved.sources[at]: of for at, of in self._orders.items() if isinstance(of, Domain)}
        self._spelt_orders = spellings_of(lines, (typed | domains) | orders, lines.reading) if orders else {}
        found = dict(self._spelt)
        for at, items in enumerate(group.lists.values() if group else (), len(moved.sources)):
            found[at] = items.spellings(spelt)
        self._others = {}
        for name, other in moved.others.items():
            source, _ = self._others[name] = other.read_with(
                [self._part(one) for one, _ in other.join.on], spellings_of
            )
            found[moved.joined[name]] = other.items.spellings(source.spellings)
        return found

    def _orders_of_text(self) -> dict[int, Domain | str]:
        """Return what each column holds that orders the rows, and has no type but text. Raises Unreadable."""
        moved, sequence, found = self._moved, self._file.table.sequence, dict[int, Domain | str]()
        for column in sequence.order if sequence else ():
            at = moved.plain.get(column.name, self._layout.inputs.get(column.name))
            domain = column.input.domain if column.input else moved.field_domains.get(column.name, _TEXT)
            if at is None or domain.content.type is not Plain.TEXT:
                continue
            sample, lines, source = [], moved.lines, moved.sources[at]
            for part in islice(lines.parts(small_first=True), 1):
                texts = filled_rows(part, [source], len(lines.headers), lines.headers).cells[source].text
                sample = texts[:_SAMPLE_ROWS].to_pylist()
            has_format = lines.headers[source] in lines.reading.date_formats
            found[at] = Domain(Plain.DATE) if has_format else order_of_texts(column.name, self.headers[at], sample)
        return found

    def _part(self, column: TableColumn) -> KeyPart:
        """Return where a key's column comes from. Raises Unreadable."""
        name, moved = column.name, self._moved
        domain = column.input.domain if column.input else moved.field_domains.get(name)
        if (at := moved.plain.get(name, self._layout.inputs.get(name))) is not None:
            order = date_order_of(self.headers[at], moved.reading, self._source.spellings)
            return KeyPart(name, self.headers[at], at, domain, self._spelt.get(at, {}), order)
        assert domain is not None
        if name not in moved.reading.values:
            raise moved.no_columns([name])
        value, _ = read_set(name, moved.reading.values[name], domain, moved.reading, Texts({}))
        cells = Cells(as_texts([as_cell(as_json(value, domain.type))]), typed=True)
        return KeyPart(name, name, cells, domain, dict.fromkeys(leaf_domains(domain), Spelling()))

    def _key(self, columns: Iterable[TableColumn]) -> RowKey:
        return RowKey([self._part(column) for column in columns], self._places, self._seed)

    def _order(self, column: TableColumn) -> OrderPart:
        part = self._part(column)
        if not isinstance(part.source, int) or (kind := self._orders.get(part.source)) is None:
            return OrderPart(part)
        if isinstance(kind, str):
            return OrderPart(part, kind)
        return OrderPart(replace(part, domain=kind, spellings=self._spelt_orders[self._moved.sources[part.source]]))

    def _group_key(self, columns: Iterable[int]) -> RowKey:
        """Return the key of groups, in which no cell may be empty."""
        source, parts = self._source, []
        for at in columns:
            header, domain = source.table.headers[at], source.domains.get(at)
            if not source.reading.reads_exports:
                parts.append(KeyPart(header, header, at, _TEXT, is_as_written=True))
            elif domain is None or is_nested(domain.content.type):
                parts.append(KeyPart(header, header, at, None))
            else:
                spelling = [*source.spellings[at].values()][-1]
                parts.append(KeyPart(header, header, at, replace(domain.content, default=None), {(): spelling}))
        return RowKey(parts, self._places, self._seed)

    def start(self, spill: Spill, rule_texts: Collection[str], *, with_results: bool) -> None:
        """Read every file. Raises Unreadable, InvalidInput and WrongGuess."""
        moved, rule, self._spill = self._moved, self._file.table, spill
        named = {
            part.source: part.domain for part in map(self._part, named_columns(rule)) if isinstance(part.source, int)
        }
        read = {*self._checked, *self._layout.watched, *named}
        kept = range(len(self.file_headers)) if with_results else [moved.sources[at] for at in read]
        keys = {at: self._source.domains.get(at) for at in (moved.group.keys if moved.group else ())}
        keys |= {moved.sources[at]: domain for at, domain in named.items()}
        self._source = replace(self._source, keys=keys)
        if self.how["format"] == FORMAT:  # No e-invoice is a totals row.
            self._source = replace(self._source, reading=replace(self._source.reading, totals_rows="none"))
        if group := moved.group:
            grouper = Grouper(
                group, replace(self._source, others=[*kept, *group.keys]), self._group_key(group.keys), spill
            )
            scanned = grouper.lines
            scanned.settle_totals(rule_texts, group.others)
            self._rows = grouper.groups(read, with_lines=with_results)
        else:
            scanned = Scanned(replace(self._source, others=kept), spill)
            scanned.settle_totals(rule_texts)
            self._rows = scanned.batches()
        self.how |= moved.lines.how  # The encoding is known only now.
        self.size, self._bytes, self.passed_rows = scanned.count, scanned.spool.size, scanned.passed_rows
        self.wrong_totals, self.tidied, self.joined = list(scanned.wrong_totals), scanned.tidied, []
        for name, other in moved.others.items():
            source, parts = self._others[name]
            ours, theirs = self._key(one for one, _ in other.join.on), RowKey(parts, other.places, self._seed)
            with other.errors():
                joiner = Joiner(
                    JoinSides(other.join, moved.joined[name], ours, theirs, other.items, other.errors),
                    source,
                    rule_texts,
                    spill,
                )
            self.joined.append(JoinedRows(other, source, joiner))
            self.wrong_totals += [f"in {other.file.name}, {fault}" for fault in joiner.scanned.wrong_totals]
            self.tidied.update(joiner.scanned.tidied)

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        """Yield the rows, and then fill `findings`. Raises Unreadable, InvalidInput and WrongGuess."""
        rule, spill, rows, size = self._file.table, self._spill, self._rows, self._bytes
        unique = UniqueKey(self._key(rule.key), spill, rule.key[0].place.line) if rule.key else None
        rows = unique.watch(rows) if unique else rows
        # A record from a small table is added last, so that it need not be moved.
        late = [one.joiner for one in self.joined if one.joiner.keeps_batches]
        for joiner in (one.joiner for one in self.joined if one.joiner not in late):
            rows, size = joiner.joined(rows), size + joiner.size

        def finished(batch: RowBatch, sequences: Sequences | None = None) -> MovedPart:
            for joiner in late:
                batch = joiner.with_record(batch)
            return self._as_part(batch, sequences)

        if sequence := rule.sequence:
            order = [self._order(column) for column in sequence.order]
            sequencer = Sequencer(self._key(sequence.by), order, spill, is_as_written=sequence.is_as_written)
            yield from spill.each(lambda piece: finished(*sequencer.ordered(piece)), sequencer.pieces(rows, size))
        else:
            yield from spill.each(finished, rows)
        findings = [(one.other.join, one.joiner.finding()) for one in self.joined]
        self.findings = [unique.finding()] if unique else []
        self.findings += [finding for join, finding in findings if not join.allows_unmatched]

    def _as_part(self, batch: RowBatch, sequences: Sequences | None) -> MovedPart:
        cells, lines, size = dict(batch.cells), None, len(batch)
        if isinstance(first := cells.get(len(self._moved.sources)), ListCells) and self.is_grouped:
            size = len(first.items)
        if isinstance(kept := cells.pop(LINES, None), ListCells):
            assert isinstance(kept.items, RecordCells) and kept.origin
            lines = GroupLines({int(at): one for at, one in kept.items.fields.items()}, kept.offsets, kept.origin.rows)
        block = Block(
            len(batch),
            cells,
            0,
            batch.places,
            {**batch.faults, **batch.broken},
            is_encoding_guessed=batch.is_encoding_guessed,
        )
        return MovedPart(replace(block, lines=lines, sequences=sequences, is_moved=True), size)
