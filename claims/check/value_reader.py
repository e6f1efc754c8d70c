"""Reads a written value against its domain.

This module is trusted. Its invariant: a value that it returns is exactly the one written, in the domain's unit, and
lies in the domain. Nothing is rounded to fit.
"""

import re
from collections.abc import Callable, Hashable
from fractions import Fraction

from pydantic import JsonValue

from proofmint.claims.check.claim_file import HANDLE, EarlierValue, LookUp, no_ledger
from proofmint.claims.check.patterns import groups_in
from proofmint.claims.core import limits
from proofmint.claims.core.cases import plainest
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.numerals import NUMERAL, read_numeral, write_number
from proofmint.claims.core.source import Diagnostics, Place, SourceError, listing, quoted, suggestion, unknown_key
from proofmint.claims.core.text import TRUTHS, normal_text
from proofmint.claims.core.types import (
    CONTENT,
    POINTS_IN_TIME,
    PRESENT,
    Choice,
    Domain,
    ListOf,
    OptionalOf,
    Plain,
    Quantity,
    Record,
    Type,
    describe,
)
from proofmint.claims.core.units import UNIT, Units
from proofmint.claims.core.values import as_json, checked_text, read_point, show, unit_of
from proofmint.claims.syntax import ambiguity
from proofmint.claims.syntax.commas import split_number_in
from proofmint.claims.syntax.places import Excerpt
from proofmint.claims.syntax.tree import Keyed, ListValue, RecordValue, WrittenValue

_AMOUNT = re.compile(rf"([-+]?)({NUMERAL})(?:\s*/\s*({NUMERAL}))?(?:\s*(%)|\s+({UNIT}))?")
_MOST_REMEMBERED = 20_000
_Read = Callable[[WrittenValue, Domain], Value | None]


class ValueReader:
    """Reads a value against its domain. It is never rounded to fit. None stands for an error, already noted."""

    def __init__(self, units: Units, diagnostics: Diagnostics, look_up: LookUp = no_ledger) -> None:
        self.units, self.diagnostics, self.look_up = units, diagnostics, look_up
        self.sources: list[EarlierValue] = []
        self.defaults: dict[str, JsonValue] = {}  # Those that `read_named` has used, by names like `lines.discount`.
        self._names: list[str] = []  # They lead to the value that is being read.
        self._scalars: dict[Hashable, tuple[Value, Domain]] = {}

    def read_named(self, name: str, node: WrittenValue | None, domain: Domain, read: _Read) -> Value | None:
        """Return an input or a field as `read` gives it. With no node, its domain must let it be left out."""
        self._names.append(name)
        value = self._left_out(domain) if node is None else read(node, domain)
        self._names.pop()
        return value

    def _left_out(self, domain: Domain) -> Value:
        """Return the default of a domain, or else the value that is absent."""
        assert domain.may_be_left_out
        if domain.default is None:
            return plainest(domain)
        default: Value = domain.default
        if (name := ".".join(self._names)) not in self.defaults:
            self.defaults[name] = as_json(default, domain.type)
        return default

    def read_fact(self, node: WrittenValue, domain: Domain) -> Value | None:
        """Return a value under the file's own `given`, where any part may be a handle, or None after an error."""
        return self._read(node, domain, takes_handles=True)

    def read(self, node: WrittenValue, domain: Domain) -> Value | None:
        """Return a value that holds no handle, or None after an error."""
        return self._read(node, domain, takes_handles=False)

    def _read(self, node: WrittenValue, domain: Domain, *, takes_handles: bool) -> Value | None:
        # The items of a long list repeat, and the key has all that a clear number, flag or text depends on.
        key = (id(domain), node.text, node.quote, node.place.source) if isinstance(node, Excerpt) else None
        if key in self._scalars:
            return self._scalars[key][0]
        with self.diagnostics.at(node.place):
            if domain.type is Plain.UNKNOWN:
                return None
            if isinstance(node, Excerpt) and is_left_out(node, domain):
                if isinstance(kind := domain.content.type, Choice) and node.text in kind.names:
                    fix = f'write "{node.text}" in quotes for the name, or leave the value out'
                    raise SourceError("bad-value", f"`{node.text}` could be that name or an absent value; {fix}")
                return self._left_out(domain)
            if isinstance(domain.type, OptionalOf):
                content = self._read(node, domain.content, takes_handles=takes_handles)
                return None if content is None else {PRESENT: True, CONTENT: content}
            if (handle := handle_in(node, domain.type)) is not None:
                if not takes_handles:
                    raise SourceError(
                        "bad-value", "a handle may stand only under the file's own `given`; write the value"
                    )
                return self._earlier(handle, node.place, domain)
            read_part = self.read_fact if takes_handles else self.read
            if isinstance(domain.type, ListOf):
                return self._list(node, domain, read_part)
            if isinstance(domain.type, Record):
                return self._record(node, domain, read_part)
            if not isinstance(node, Excerpt):
                raise SourceError("bad-value", f"expected {describe(domain.type)} here")
            if node.is_blank:
                raise SourceError("bad-value", "the value is missing; a blank is never zero or empty text")
            value = self._scalar(node.text, domain.type)
            if isinstance(value, Fraction):
                _check_range(value, domain)
            if doubt := _ambiguity(node, domain):
                self.diagnostics.add_ambiguity("bad-value", doubt, node.place)
            elif len(self._scalars) < _MOST_REMEMBERED:
                self._scalars[key] = value, domain  # The domain is kept, so that no other gets its id.
            return value
        return None

    def _earlier(self, handle: str, place: Place, domain: Domain) -> Value | None:
        """Return the value that a handle names, checked against the domain. Raises SourceError."""
        if not HANDLE.fullmatch(handle):
            raise SourceError("bad-value", f"{quoted(handle)} is not a whole handle: sha256: and then 64 hex digits")
        earlier = next((source for source in self.sources if source.handle == handle), None)
        if earlier is None:
            self.sources.append(earlier := self.look_up(handle))
        return self.read(as_node(as_json(earlier.converted(domain.type), domain.type), place), domain)

    def _list(self, node: WrittenValue, domain: Domain, read_part: _Read) -> Value | None:
        """Return a list, or None after an error in an item. Raises SourceError."""
        assert domain.item is not None
        if not isinstance(node, ListValue):
            raise SourceError("bad-value", "expected a list here, like [1, 2, 3]")
        if len(node.items) > limits.LIST_ITEMS:
            raise SourceError("limit", f"a list may have at most {limits.LIST_ITEMS:,} items")
        if unit_of(domain.item.type).places:
            self.diagnostics.add_ambiguity("bad-value", split_number_in(node.items, is_money=True), node.place)
        if domain.least is not None and len(node.items) < domain.least:
            raise SourceError(
                "bad-value", f"the list has {len(node.items)} items, and its min_length is {domain.least}"
            )
        if domain.most is not None and len(node.items) > domain.most:
            raise SourceError("bad-value", f"the list has {len(node.items)} items, and its max_length is {domain.most}")
        items = tuple(value for item in node.items if (value := read_part(item, domain.item)) is not None)
        return items if len(items) == len(node.items) else None

    def _record(self, node: WrittenValue, domain: Domain, read_part: _Read) -> Value | None:
        """Return a record, or None after an error in a field. Raises SourceError."""
        fields = dict(domain.fields)
        if isinstance(node, Excerpt) and domain.pattern is not None and not node.is_blank:
            node, read_part = _matched(node, domain.pattern, fields), self.read
        if not isinstance(node, RecordValue):
            raise SourceError("bad-value", f"expected {describe(domain.type)} here")
        for key in (entry.key for entry in node.entries if entry.key.text not in fields):
            self.diagnostics.add("schema", unknown_key(key.text, fields), key.place)
        written = node.by_name
        if absent := [name for name in fields if name not in written and not fields[name].may_be_left_out]:
            raise SourceError("missing-input", f"this record lacks {listing(absent)}")
        parts = {name: self.read_named(name, written.get(name), part, read_part) for name, part in fields.items()}
        record = {name: value for name, value in parts.items() if value is not None}
        return record if len(record) == len(fields) else None

    def _scalar(self, written: str, kind: Type) -> Value:
        """Return the value of a text in a type that has no parts. Raises SourceError."""
        if isinstance(kind, Quantity):
            return self._amount(written.strip(), kind)
        if kind in POINTS_IN_TIME:
            return read_point(written.strip(), kind)
        if kind is Plain.BOOL:
            if written not in TRUTHS:
                raise SourceError("bad-value", f"{quoted(written)} is not a bool; write true or false")
            return TRUTHS[written]
        written = checked_text(written)
        if isinstance(kind, Choice) and written not in kind.names:
            fix = suggestion(written, kind.names)
            raise SourceError("bad-value", f"{quoted(written)} is not one of {listing(kind.names)}{fix}")
        return written

    def _amount(self, written: str, kind: Quantity) -> Fraction:
        """Return a number in the unit of `kind`. Raises SourceError or LimitReached."""
        match = _AMOUNT.fullmatch(written)
        if not match:
            raise SourceError("bad-value", f"{quoted(written)} is not a number; {_number_fix(written)}")
        sign, above, below, percent, unit = match.groups()
        if below and read_numeral(below) == 0:
            raise SourceError("bad-value", f"{quoted(written)} divides by zero")
        value = read_numeral(above) / read_numeral(below) if below else read_numeral(above)
        value = -value if sign == "-" else value
        if percent and kind.unit.dimension:
            raise SourceError("bad-value", f"a percentage has no unit, and this is {describe(kind)}")
        if percent:
            return value / 100 / kind.unit.size
        if not unit or kind.is_zero:
            return value
        written_in = self.units.read(unit)
        if written_in.dimension != kind.unit.dimension:
            raise SourceError("unit-mismatch", f"{quoted(written)} is in {written_in}, and this is {describe(kind)}")
        return value * written_in.size / kind.unit.size


def is_left_out(node: Excerpt, domain: Domain) -> bool:
    """Return whether a text stands for no value, where the domain allows that. Forms send "" for an empty field."""
    return domain.may_be_left_out and (node.is_null or not normal_text(node.text))


def _matched(written: Excerpt, pattern: str, fields: dict[str, Domain]) -> WrittenValue:
    """Return the record that a pattern reads in a text. Raises SourceError."""
    groups = groups_in(checked_text(written.text), pattern)
    if absent := [name for name, field in fields.items() if name not in groups and not field.may_be_left_out]:
        fix = "if that may be so, give the field `optional: true` or a `default`"
        raise SourceError("missing-input", f"{quoted(written.text)} has nothing for {listing(absent)}; {fix}")
    for name, digits in groups.items():
        field = fields[name].content
        if isinstance(field.type, Quantity) and (doubt := ambiguity.in_group(name, digits, field.step)):
            raise SourceError("bad-value", doubt)
    return as_node(dict(groups), written.place)


def _ambiguity(written: Excerpt, domain: Domain) -> str | None:
    if domain.type is Plain.TEXT:
        return ambiguity.in_text(written)
    if not isinstance(domain.type, Quantity):
        return None
    digits, _, unit = written.text.partition(" ")
    doubt = ambiguity.in_amount(digits, domain.type.unit, domain.step)
    # A program pads bare digits to a column's places. Only a person adds the unit to those.
    return doubt if doubt and (unit or not (written.quote or written.place.source.is_json)) else None


def handle_in(node: WrittenValue, kind: Type) -> str | None:
    """Return the handle that is written, or None. Text may be any digest, so there it must be `{handle: ...}`."""
    if isinstance(node, RecordValue):
        inner = node.by_name.get("handle") if len(node.entries) == 1 and not isinstance(kind, Record) else None
        return inner.text.strip().lower() if isinstance(inner, Excerpt) else None
    if not isinstance(node, Excerpt) or kind is Plain.TEXT or (isinstance(kind, Choice) and node.text in kind.names):
        return None
    return written if (written := node.text.strip().lower()).startswith("sha256:") else None


def as_node(content: JsonValue, place: Place) -> WrittenValue:
    """Return the tree of a value in the form that JSON reports have, as if it were written at `place`."""
    if isinstance(content, list):
        return ListValue(place, tuple([as_node(item, place) for item in content]))
    if isinstance(content, dict):
        return RecordValue(place, tuple([Keyed(Excerpt(place, key), as_node(v, place)) for key, v in content.items()]))
    if content is None:
        return Excerpt(place, "")
    return Excerpt(place, str(content).lower() if isinstance(content, bool) else str(content), '"')


def _number_fix(written: str) -> str:
    if re.search(r"[0-9][,'’\s][0-9]", written):
        return "write it with a decimal point and no thousands separator: 85000.50 or 85_000.50"
    if re.search(r"[$€£¥]", written):
        return "leave out the currency sign, or write its code after the number: 12.50 USD"
    if re.search(r"[0-9][eE][-+]?[0-9]", written):
        return "write out all its digits, as an exponent often means that some were lost"
    if re.search(r"[−–(]|-$", written):
        return "write a negative with a plain minus sign in front: -12.50"
    return "write one like 1234.50, 1/3, 7.5% or 90 minute"


def _check_range(value: Fraction, domain: Domain) -> None:
    """Raise SourceError if a value is off the domain's step or outside its bounds."""

    def refusal(why: str) -> SourceError:
        return SourceError("bad-value", f"{show(value, domain.type)} {why}")

    if domain.step is not None and (value.numerator * domain.step.denominator) % (
        value.denominator * domain.step.numerator
    ):
        grid = "a whole number" if domain.step == 1 else f"a multiple of {write_number(domain.step)}"
        raise refusal(f"is not {grid}, and it is never rounded to fit; correct it or its type")
    if domain.least is not None and value < domain.least:
        raise refusal(f"is below the minimum, {show(domain.least, domain.type)}")
    if domain.most is not None and value > domain.most:
        raise refusal(f"is above the maximum, {show(domain.most, domain.type)}")
