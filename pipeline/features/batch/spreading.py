"""Spreads the cells of one column into the cells of their leaves: the items of lists, and the fields of records.

Invariants:
- A value is absent, or has its default, only where its type allows that, and its cell is empty, null or has no key.
- Every row has leaves. Those of an empty cell, or of one that cannot be spread, are placeholders that mean nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from pydantic import JsonValue

from proofmint.claims.check.value_reader import ValueReader, as_node
from proofmint.claims.core import limits
from proofmint.claims.core.cases import plainest
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.source import Diagnostics, Place, Source, quoted
from proofmint.claims.core.strict_json import Numeral
from proofmint.claims.core.types import CONTENT, PRESENT, Choice, Domain, OptionalOf, Plain, describe, dotted
from proofmint.claims.core.units import Units
from proofmint.claims.core.values import as_json
from proofmint.claims.lower.integer_columns import Rows
from proofmint.claims.lower.shapes import Path, is_nested, leaf_domains
from proofmint.pipeline.features.batch.arrays import as_arrow, as_numpy, as_texts, one_text
from proofmint.pipeline.features.batch.field_keys import flat_parts, keys_of
from proofmint.pipeline.features.batch.sources.json_cells import as_nested
from proofmint.pipeline.features.batch.sources.json_text import as_cell, read_json
from proofmint.pipeline.features.batch.sources.nested import ListCells, NestedCells, stretches
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import BadCell

_NULLS = ("null", "NULL")  # Databases write these for no value.
_TEXT_OR_NULL = "`null` could be that text or an absent value; for an absent one, leave the cell empty"
_NOWHERE = Place(Source("", ""))
_TOO_LONG = f"a list may have at most {limits.LIST_ITEMS:,} items"
ListPlace = tuple[Path, int]  # These are the fields that lead to a list, and how many lists lie between them and it.


class Spread:
    """A column's cells, with lists and records spread out into the cells of their leaves."""

    def __init__(self, cells: Cells, domain: Domain) -> None:
        self.leaves: dict[Path, Cells] = {(): cells}
        self.starts: dict[Path, Rows] = {}  # where each row's leaves begin, if it has several
        self.lengths: dict[ListPlace, Rows] = {}  # For each list in the type, those of all that the rows hold, in turn.
        self.origin = cells.origin
        self.item_offsets = cells.offsets if isinstance(cells, ListCells) else np.zeros(0, np.intp)  # within `origin`
        self.bad_items: dict[int, int] = {}  # By row, the place in `origin` of the item that makes it bad.
        self.is_empty = np.zeros(len(cells), bool)  # These rows have a placeholder, and no value.
        self.bad = dict(cells.faults)
        # A default, a placeholder or a pattern gives the leaves at these places their value, and their cells are empty.
        self.known: dict[Path, dict[Value, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.defaults: dict[str, JsonValue] = {}  # Those that were used, by the fields that lead to them.
        self.rows_by_default = Counter[str]()
        nested = cells if isinstance(cells, NestedCells) else None
        if nested is None and is_nested(domain.content.type) and domain.content.pattern is None:
            nested = as_nested(cells.text)
        if nested is not None and (parts := flat_parts(nested, domain)):
            self._take_flat(nested, domain, parts)
            return
        if isinstance(cells, NestedCells):
            cells = self.leaves[()] = Cells(cells.text, faults=cells.faults)
        if domain.content.pattern is not None:  # Codes repeat, so each is read once.
            encoded = pc.dictionary_encode(cells.text)
            sources = as_numpy(encoded.indices).astype(np.intp)
            self.bad = {}
            self._spread(encoded.dictionary.to_pylist(), np.bincount(sources).tolist(), domain)
            self._repeat(sources)
            self.bad = dict(cells.faults) | self.bad
        elif is_nested(domain.content.type):
            self._spread(cells.text.to_pylist(), [1] * len(cells.text), domain)
        elif domain.may_be_left_out:
            self._find_left_out(cells, domain)

    def row_of(self, path: Path, place: int) -> int:
        """Return the row that the leaf at this place belongs to."""
        return int(np.searchsorted(self.starts[path], place, "right")) - 1 if self.starts else place

    def mark_bad(self, path: Path, place: int, reason: str) -> None:
        """Make the row of the leaf at this place bad, unless it is already."""
        if (row := self.row_of(path, place)) not in self.bad:
            self.bad[row] = f"{dotted(path)}: {reason}".removeprefix(": ")
            if self.origin and len(self.item_offsets) and len(self.lengths) == 1:  # Each item has one such leaf.
                self.bad_items[row] = int(self.item_offsets[row] + place - self.starts[path][row])

    def _take_flat(self, cells: NestedCells, domain: Domain, parts: Mapping[Path, tuple[Cells, Domain]]) -> None:
        """Do as `_spread` for lists or records of single values, all at once."""
        count, is_optional = len(cells), isinstance(domain.type, OptionalOf)
        is_there = np.ones(count, bool) if cells.present is None else cells.present
        starts = cells.offsets[:-1] if isinstance(cells, ListCells) else np.arange(count)
        lead: Path = (CONTENT,) if is_optional else ()
        self.leaves, self.is_empty = {}, ~(is_there | is_optional)
        self.lengths = {(lead, 0): np.diff(cells.offsets)} if isinstance(cells, ListCells) else {}
        if is_optional:
            flags = Cells(pc.if_else(as_arrow(is_there), one_text("true"), one_text("false")))
            self.leaves[PRESENT,], self.starts[PRESENT,] = flags, np.arange(count)
        absent = [] if isinstance(cells, ListCells) else np.flatnonzero(~is_there).tolist()
        for path, (part, of) in parts.items():
            self._take_single(Spread(part, of), of, (*lead, *path), starts, absent)
        for lengths in self.lengths.values():
            self.bad = dict.fromkeys(np.flatnonzero(lengths > limits.LIST_ITEMS).tolist(), _TOO_LONG) | self.bad

    def _take_single(self, single: "Spread", domain: Domain, path: Path, starts: Rows, absent: list[int]) -> None:
        """Take over the leaves of one field, or of plain items. The rows in `absent` have no record."""
        skipped = set(absent)
        for inner, leaf in leaf_domains(domain).items():
            full = (*path, *inner)
            self.leaves[full], self.starts[full] = single.leaves[inner], starts
            for value, places in single.known[inner].items():
                if places := [place for place in places if place not in skipped] if skipped else places:
                    self.known[full][value] = places
            if absent:
                self.known[full][plainest(leaf)] += absent
        for place, reason in sorted(single.bad.items()):
            self.mark_bad(full, place, reason)
        if single.defaults and (places := [at for at in single.known[()][domain.default] if at not in skipped]):
            self.defaults[dotted(path)] = single.defaults[""]
            self.rows_by_default[dotted(path)] = len(np.unique(np.searchsorted(starts, places, "right")))

    def _find_left_out(self, cells: Cells, domain: Domain) -> None:
        """Do as `_spread` for a column of single values, all at once. Absence is a leaf, so the rows keep one shape."""
        trimmed, kind = pc.utf8_trim_whitespace(cells.text), domain.content.type
        is_left_out = as_numpy(pc.is_in(trimmed, as_texts(["", *_nulls_of(domain)])))
        if kind is Plain.TEXT:
            doubtful = np.flatnonzero(as_numpy(pc.is_in(trimmed, as_texts(_NULLS))))
            self.bad = dict.fromkeys(doubtful.tolist(), _TEXT_OR_NULL) | self.bad
        places = np.flatnonzero(is_left_out).tolist()
        cells = replace(cells, text=pc.if_else(as_arrow(is_left_out), one_text(""), cells.text))
        if isinstance(domain.type, OptionalOf):
            flags = Cells(pc.if_else(as_arrow(is_left_out), one_text("false"), one_text("true")))
            self.leaves = {(PRESENT,): flags, (CONTENT,): cells}
            self.known[CONTENT,][plainest(domain.content)] = places
        elif places:
            self.leaves, self.known[()][domain.default] = {(): cells}, places
            self.defaults[""], self.rows_by_default[""] = as_json(domain.default, kind), len(places)

    def _spread(self, written: list[str], counts: list[int], domain: Domain) -> None:
        """Read each cell as JSON or by its pattern, and gather its lengths and leaves. It stands for so many rows."""
        self._found: dict[Path, list[object]] = {path: [] for path in leaf_domains(domain)}
        self._keys: dict[tuple[Path, tuple[str, ...]], list[str | None]] = {}
        self._matches: dict[tuple[Path, str], tuple[Value, dict[str, JsonValue]]] = {}
        self._used = set[str]()  # The defaults of the row that is being read.
        self._lengths: dict[ListPlace, list[int]] = {place: [] for place in _lists_of(domain)}
        starts: dict[Path, list[int]] = {path: [] for path in self._found}
        list_starts: dict[ListPlace, list[int]] = {place: [] for place in self._lengths}
        self.is_empty, placeholder = np.ones(len(written), bool), plainest(domain)
        for row, text in enumerate(written):
            for path, found in self._found.items():
                starts[path].append(len(found))
            for place, lengths in self._lengths.items():
                list_starts[place].append(len(lengths))
            self._item: int | None = None  # This item of the cell's own list is being read.
            try:
                if text.strip() or domain.may_be_left_out:
                    self._walk(_parsed(text, domain), domain, ())
                    self.is_empty[row] = False
            except BadCell as bad:
                self.bad[row] = str(bad)
                if self.origin and len(self.item_offsets) and self._item is not None:
                    self.bad_items[row] = int(self.item_offsets[row]) + self._item
                self._take_back(starts, list_starts)
            if self.is_empty[row]:
                self._put(placeholder, domain, ())
            if self._used:
                self.rows_by_default.update(dict.fromkeys(self._used, counts[row]))
                self._used.clear()
        self.starts = {path: np.array(firsts, np.intp) for path, firsts in starts.items()}
        self.lengths = {place: np.array(lengths, np.intp) for place, lengths in self._lengths.items()}
        self._list_starts = list_starts
        self.leaves = {
            path: Cells(as_texts(map(as_cell, found)), np.array([type(leaf) is Numeral for leaf in found], bool))
            for path, found in self._found.items()
        }

    def _take_back(self, starts: Mapping[Path, list[int]], list_starts: Mapping[ListPlace, list[int]]) -> None:
        """Forget what was gathered from the last cell."""
        for place, lengths in self._lengths.items():
            del lengths[list_starts[place][-1] :]
        for path, found in self._found.items():
            del found[starts[path][-1] :]
            for places in self.known[path].values():
                while places and places[-1] >= len(found):
                    places.pop()

    def _repeat(self, sources: Rows) -> None:
        """Turn what was gathered from distinct cells into that of rows, each of which has the cell at its source."""
        self.is_empty = self.is_empty[sources]
        bad = np.flatnonzero(np.isin(sources, list(self.bad)))
        self.bad = {row: self.bad[source] for row, source in zip(bad.tolist(), sources[bad].tolist(), strict=True)}
        for place, lengths in self.lengths.items():
            firsts = np.array(self._list_starts[place], np.intp)
            self.lengths[place] = lengths[stretches(firsts[sources], np.diff(firsts, append=len(lengths))[sources])[1]]
        for path, cells in self.leaves.items():
            offsets, taken = stretches(
                self.starts[path][sources], np.diff(self.starts[path], append=len(cells))[sources]
            )
            self.starts[path] = offsets[:-1]
            self.leaves[path] = cells.only(taken)
            order = np.argsort(taken, kind="stable")
            copies = np.split(order, np.searchsorted(taken[order], np.arange(1, len(cells.text))))
            for places in self.known[path].values():
                places[:] = [copy for place in places for copy in copies[place].tolist()]

    def _walk(self, content: object, domain: Domain, path: Path, depth: int = 0) -> None:
        """Gather the lengths and leaves of one cell's content. Raise BadCell."""
        if domain.may_be_left_out:
            word = content.strip() if isinstance(content, str) else None
            if content is None or word == "" or word in _nulls_of(domain):
                self._left_out(domain, path, depth)
                return
            if word in _NULLS and domain.content.type is Plain.TEXT:
                raise BadCell(f"{dotted(path)}: {_TEXT_OR_NULL}".removeprefix(": "))
        if self.origin and isinstance(content, str) and is_nested(domain.content.type):
            content = _parsed(content, domain)  # It was a cell of its own before it was gathered.
        if isinstance(domain.type, OptionalOf):
            self._put(True, domain.fields[0][1], (*path, PRESENT))
            self._walk(content, domain.content, (*path, CONTENT))
        elif domain.item is not None and isinstance(content, list):
            if len(content) > limits.LIST_ITEMS:
                raise BadCell(_TOO_LONG)
            self._lengths[path, depth].append(len(content))
            for at, item in enumerate(content):
                self._item = self._item if depth or dotted(path) else at
                self._walk(item, domain.item, path, depth + 1)
        elif domain.fields and isinstance(content, dict):
            if (keys := self._keys.get(place := (path, tuple(content)))) is None:
                keys = self._keys[place] = keys_of(place[1], dict(domain.fields))
            for key, (name, part) in zip(keys, domain.fields, strict=True):
                self._walk(content.get(key), part, (*path, name))
        elif domain.pattern is not None and isinstance(content, str):
            self._put(self._matched(content, domain, path), domain, path)
        elif is_nested(domain.type) or isinstance(content, list | dict):
            raise BadCell(f"expected {describe(domain.type)}, not {quoted(as_cell(content) or 'null')}")
        else:
            self._found[path].append(content)

    def _left_out(self, domain: Domain, path: Path, depth: int) -> None:
        """Gather the leaves of a default, or of a value that is absent."""
        if domain.default is None:
            self._put(plainest(domain), domain, path)
            return
        if (name := dotted(path)) not in self.defaults:
            self.defaults[name] = as_json(domain.default, domain.type)
        self._used.add(name)
        self._put(domain.default, domain, path, depth)

    def _matched(self, text: str, domain: Domain, path: Path) -> Value:
        """Return the record that a pattern reads, just as it would in a claim file. Raise BadCell."""
        if (path, text) not in self._matches:
            reader = ValueReader(Units(), Diagnostics())
            value = reader.read_named(dotted(path), as_node(str(text), _NOWHERE), domain, reader.read)
            if value is None:
                raise BadCell(reader.diagnostics.last()[1])
            used = {name.removeprefix("."): default for name, default in reader.defaults.items()}
            self._matches[path, text] = value, used
            self.defaults |= used
        value, used = self._matches[path, text]
        self._used.update(used)
        return value

    def _put(self, value: Value, domain: Domain, path: Path, depth: int = 0) -> None:
        """Gather the lengths and leaves of a value that is known already."""
        if isinstance(value, tuple) and domain.item is not None:
            self._lengths[path, depth].append(len(value))
            for item in value:
                self._put(item, domain.item, path, depth + 1)
        elif isinstance(value, dict):
            for name, part in domain.fields:
                self._put(value[name], part, (*path, name))
        else:
            self.known[path][value].append(len(self._found[path]))
            self._found[path].append(None)


def _lists_of(domain: Domain, path: Path = (), depth: int = 0) -> list[ListPlace]:
    """Return the place of each list in a domain."""
    if domain.item is not None:
        return [(path, depth), *_lists_of(domain.item, path, depth + 1)]
    return [place for name, part in domain.fields for place in _lists_of(part, (*path, name))]


def _nulls_of(domain: Domain) -> tuple[str, ...]:
    """Return the words that can only mean that a value of this domain is absent."""
    kind = domain.content.type
    if isinstance(kind, Choice):
        return () if "null" in map(str.lower, kind.names) else _NULLS
    return () if kind is Plain.TEXT else _NULLS


def _parsed(text: str, domain: Domain) -> object:
    """Return what a cell of a list or a record holds: JSON, or a text for a pattern. Raise BadCell."""
    has_pattern = domain.content.pattern is not None
    if text.strip() in ("", *_NULLS) or (has_pattern and not text.lstrip().startswith("{")):
        return text
    try:
        return read_json(text)
    except ValueError:
        if has_pattern:
            return text
        if domain.content.item is not None:
            raise BadCell(f"{quoted(text)} is not a list; write one like [1, 2], or see --group-by") from None
        fix = f'write JSON like {{"{domain.content.fields[0][0]}": …}}, or give each field a column'
        raise BadCell(f"{quoted(text)} is not a record; {fix}") from None
