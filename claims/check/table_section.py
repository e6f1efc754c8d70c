"""Checks the names and types in the section `table`.

This module is trusted. Its invariants:
- A part of the section is left out only if an error is reported.
- An input is carried or joined, never both, and no key, order or first value rests on a carried input.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from proofmint.claims.check.assertions import AssertionReader
from proofmint.claims.check.expressions import Context
from proofmint.claims.check.typed import Typed, Unchecked, convert, is_unknown
from proofmint.claims.check.value_reader import ValueReader
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.rule import Condition, Input, Named
from proofmint.claims.core.source import Diagnostics, Place, SourceError, quoted, suggestion
from proofmint.claims.core.table_rule import (
    KEY_CLAIM,
    Carry,
    RowSequence,
    TableClaim,
    TableColumn,
    TableJoin,
    TableRule,
)
from proofmint.claims.core.terms import Op, Term, variable
from proofmint.claims.core.types import ListOf, Record, describe, sort_of
from proofmint.claims.core.values import as_term
from proofmint.claims.syntax import tree
from proofmint.claims.syntax.grammar import is_name
from proofmint.claims.syntax.places import Excerpt

ROWS = "rows"
_ROWS_VARIABLE = "#rows"  # No input can have this name.


class TableChecker:
    """Reports each error and goes on."""

    def __init__(self, reader: AssertionReader, written: tree.WrittenTable) -> None:
        self.reader, self.names, self.diagnostics, self.written = reader, reader.names, reader.diagnostics, written
        self.inputs = {declared.name: declared for declared in self.names.declared}
        self.sources = {one.name.text: "carried" for one in written.carries}
        self.sources |= {one.name.text: "joined" for one in written.joins}

    def table(self, taken: Collection[str]) -> TableRule:
        """Return the checked section. `taken` has the names of the file's other claims."""
        written, carries, joins, claims = self.written, [], [], []
        for carry in written.carries:
            with self.diagnostics.at(carry.name.place), suppress(Unchecked):
                carries.append(self._carry(carry))
        for join in written.joins:
            with self.diagnostics.at(join.name.place):
                joins.append(self._join(join))
        own = {KEY_CLAIM: written.key[0].place} if written.key else {}
        own |= {join.claim: join.place for join in joins if not join.allows_unmatched}
        for name in own.keys() & taken:
            self.diagnostics.add("schema", f"this makes the claim `{name}`; give your own another name", own[name])
        for claim in written.claims:
            with self.diagnostics.at(claim.name.place):
                if (name := claim.name.text) in (*taken, *own, ROWS):
                    raise SourceError("schema", f"the report already has a claim `{name}`; choose another name")
                claims += self._claim(claim)
        sequence = self._sequence(written.sequence) if written.sequence else None
        key = self._columns(written.key)
        return TableRule(key=key, sequence=sequence, carries=tuple(carries), joins=tuple(joins), claims=tuple(claims))

    def _columns(self, names: Iterable[Excerpt]) -> tuple[TableColumn, ...]:
        columns = []
        for name in names:
            with self.diagnostics.at(name.place):
                columns.append(self._column(name))
        return tuple(columns)

    def _column(self, name: Excerpt) -> TableColumn:
        """Return an input with a single value, or a plain column. Raises SourceError."""
        declared, fault = self.inputs.get(name.text), None
        if self.names.parameters(name.text) is not None:
            fault = "a definition"
        elif name.text in self.sources:
            fault = self.sources[name.text]
        elif declared and isinstance(kind := declared.domain.content.type, ListOf | Record):
            fault = describe(kind)
        if fault:
            fix = "name a column of the table, or an input that one gives a single value"
            raise SourceError("type-mismatch", f"`{name.text}` is {fault}; {fix}", name.place)
        return TableColumn(name.text, declared, name.place)

    def _sequence(self, written: tree.WrittenSequence) -> RowSequence:
        is_as_written = written.order[-1].text == tree.AS_WRITTEN
        order = written.order[:-1] if is_as_written else written.order
        for name in order:
            if name.text == tree.AS_WRITTEN:
                self.diagnostics.add("schema", f"`{name.text}` orders all rows, so it must come last", name.place)
            elif name.text in [one.text for one in written.by]:
                message = f"{quoted(name.text)} is under `by`, so it is the same throughout a sequence and orders none"
                self.diagnostics.add("schema", message, name.place)
        return RowSequence(self._columns(written.by), self._columns(order), is_as_written, written.place)

    def _input(self, name: Excerpt) -> Input:
        """Return the input of this name. Raises SourceError."""
        if name.text not in self.inputs:
            is_defined = self.names.parameters(name.text) is not None
            fix = "; it is a definition" if is_defined else suggestion(name.text, self.inputs)
            message = f"{quoted(name.text)} is not an input{fix or '; declare it under `inputs`'}"
            raise SourceError("unknown-name", message, name.place)
        return self.inputs[name.text]

    def _field(self, name: str, place: Place) -> Named:
        """Return an input or a definition as a value of one row."""
        declared = self.inputs.get(name)
        return Named(name, declared.term, declared.domain.type, place) if declared else self.reader.definitions[name]

    def _carry(self, written: tree.WrittenCarry) -> Carry:
        """Return a carried input. Raises SourceError or Unchecked."""
        declared, name = self._input(written.name), written.source
        if self.sources[declared.name] != "carried":
            raise SourceError("schema", f"`{declared.name}` is both carried and joined; keep one")
        source = self._field(name.text, name.place) if name.text in self.inputs else self.reader.definition(name)
        carried = self._converted(Typed(source.term, source.type), declared, name)
        first = None
        if written.first is not None:
            first = Named("first", self._first(written.first, declared), declared.domain.type, written.first.place)
        return Carry(declared, Named(name.text, carried, declared.domain.type, name.place), first, written.name.place)

    def _converted(self, value: Typed, declared: Input, written: Excerpt) -> Term:
        """Return a value in the type of an input. Raises SourceError or Unchecked."""
        try:
            return convert(value, declared.domain.type)
        except SourceError as error:
            message = f"`{declared.name}` cannot take {quoted(written.text)}: {error.message}"
            raise SourceError(error.code, message, written.place) from None

    def _first(self, written: tree.WrittenValue, declared: Input) -> Term:
        """Return a value as `given` would take it, or an expression that reads the rule's names."""
        if isinstance(written, Excerpt) and self._is_expression(written, declared):
            value = self.reader.forms.check(tree.ExpressionText(written), Context())
            term = self.names.reals.exact(self._converted(value, declared, written))
            if carried := sorted(name for name in term.free if self.sources.get(name) == "carried"):
                message = f"`first` rests on `{carried[0]}`, which is itself carried; use a value, or another input"
                raise SourceError("cycle", message, written.place)
            return term
        if (constant := self.names.values.read(written, declared.domain)) is None:
            raise Unchecked
        return as_term(constant, declared.domain.type)

    def _is_expression(self, written: Excerpt, declared: Input) -> bool:
        """Return whether a text is one of the rule's names, or is no value and reads one."""
        names = self.names.names()
        if written.text in names and not written.quote:
            return True
        is_value = ValueReader(self.names.values.units, Diagnostics()).read(written, declared.domain) is not None
        words = "".join(letter if letter.isalnum() or letter == "_" else " " for letter in written.text).split()
        return not is_value and any(word in names or suggestion(word, names) for word in filter(is_name, words))

    def _join(self, written: tree.WrittenJoin) -> TableJoin:
        """Return a joined input. Raises SourceError."""
        declared = self._input(written.name)
        if not (isinstance(kind := declared.domain.content.type, ListOf | Record) or is_unknown(kind)):
            fix = "declare it as `{list: {fields: …}}` for all rows that match, or as `{fields: …}` for the one"
            raise SourceError("type-mismatch", f"`{declared.name}` is {describe(kind)}, and a join gives rows; {fix}")
        if not is_name(table := written.table.text):
            fix = f"write a name here, like `hours`, and give the file by `--table hours={table}`"
            raise SourceError("schema", f"{quoted(table)} is no name for a table; {fix}", written.table.place)
        on = tuple((self._column(pair.key), pair.value.text) for pair in written.on)
        return TableJoin(declared, table, on, written.allows_unmatched, written.name.place)

    def _claim(self, written: tree.WrittenClaim) -> list[TableClaim]:
        """Return the claim, or nothing after an error. Raises SourceError."""
        if isinstance(form := written.form, tree.Gap):
            return []
        if not isinstance(form, tree.HoldsForm):
            fix = "other forms go under the file's own `claims`"
            raise SourceError("schema", f"a claim about the table is a condition, or has `holds`; {fix}")
        place, errors = written.name.place, len(self.diagnostics)
        fields = {name: self._field(name, place) for name in (*self.inputs, *self.reader.definitions)}
        if not fields:
            raise SourceError("schema", "a row holds nothing to make a claim about; declare the columns under `inputs`")
        rows, condition = self._condition(form, fields)
        if len(self.diagnostics) > errors:
            return []
        if _ROWS_VARIABLE not in condition.term.free:
            fix = "write one like `sum(r.amount for r in rows) == total`, or move it to the file's own `claims`"
            raise SourceError("schema", f"this claim does not read `rows`; {fix}")
        if varying := sorted(condition.term.free & self.sources.keys()):
            raise SourceError("type-mismatch", differs_by_row(varying[0]))
        # The claim is read again with only the fields that it needs, so that no other is worked out or can fail.
        row = sort_of(_record_of(fields))
        read = {one.data for one in reachable([condition.term]) if one.op is Op.FIELD and one.args[0].sort == row}
        fields = {name: fields[name] for name in fields if name in read} or dict([next(iter(fields.items()))])
        rows, condition = self._condition(form, fields)
        return [
            TableClaim(
                name=written.name.text,
                place=place,
                require=written.require,
                advisory=written.advisory,
                condition=condition,
                rows=rows,
                fields=fields,
            )
        ]

    def _condition(self, form: tree.HoldsForm, fields: Mapping[str, Named]) -> tuple[Term, Condition]:
        """Return the variable for rows with these fields, and the claim's condition on it."""
        kind = ListOf(_record_of(fields))
        rows = Typed(variable(_ROWS_VARIABLE, sort_of(kind)), kind)
        context = self.reader.forms.locals.bound(form.let, Context({ROWS: rows}))
        return rows.term, self.reader.condition(form.condition, context)


def _record_of(fields: Mapping[str, Named]) -> Record:
    return Record(tuple((name, named.type) for name, named in fields.items()))


def differs_by_row(name: str) -> str:
    """Return the error for a claim about the table that reads an input which has no one value."""
    fix = f"read it of each row, as in `r.{name} for r in rows`, and do the same for a definition that rests on it"
    return f"this claim needs `{name}`, which differs from row to row; {fix}"
