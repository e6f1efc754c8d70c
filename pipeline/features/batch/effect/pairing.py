"""Makes one rule of two versions, whose results are what is measured of each row.

This module is trusted. Invariants:
- A row is legal only if it is legal in both versions, and each version has the values that it would have alone.
- Each version carries its own values from row to row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.binding import substitute
from proofmint.claims.core.errors import InvalidInput, invalid_input
from proofmint.claims.core.rule import Input, Named, Rule, strictest
from proofmint.claims.core.table_rule import Carry, RowSequence, TableColumn, TableJoin, TableRule
from proofmint.claims.core.terms import Term, variable
from proofmint.claims.core.types import Domain, sort_of
from proofmint.claims.syntax.digests import digest_of
from proofmint.pipeline.features.batch.effect.inputs import Clash, read_as, shared_domain
from proofmint.pipeline.features.batch.effect.measures import Compared, Measured, compared_in, measures_of
from proofmint.pipeline.features.batch.reading import Reading

_FlagValue = TypeVar("_FlagValue")


@dataclass(frozen=True)
class VersionPair:
    file: ClaimFile
    reading: Reading  # These are the flags, in the names of `file`.
    measures: Sequence[Measured]
    compared: Compared


class _Version:
    def __init__(self, label: str, file: ClaimFile, names: Sequence[str], reading: Reading) -> None:
        self.label, self.file = label, file
        self.carries = {one.input.name: one for one in file.table.carries}
        terms = [file.rule.definitions[name].term for name in names] + [one.term for one in file.rule.assumptions]
        terms += [named.term for one in file.table.carries for named in (one.source, one.first) if named]
        self.read = {name for term in terms for name in term.free}
        flagged = {*reading.columns, *reading.values}
        # By the name that it has in the pair, this is each input that a cell or a flag gives.
        self.given = {
            self.own(var.name) if f"{label}.{var.name}" in flagged else var.name: var
            for var in file.rule.inputs
            if var.name not in self.carries or self.carries[var.name].first is None
        }
        self.carried = {name: _input(self.own(name), one.input.domain) for name, one in self.carries.items()}
        self._cells: dict[Term, Term] = {}
        self._values: dict[Term, Term] = {}

    def own(self, name: str) -> str:
        """Return the name of an input that this version does not share."""
        return f"{name} ({self.label})"

    def read_from(self, inputs: dict[str, Input]) -> None:
        """Take the inputs of the pair, by name."""
        self._cells = {
            var.term: read_as(inputs[name].term, inputs[name].domain, var.domain) for name, var in self.given.items()
        }
        self._values = self._cells | {self.carries[name].input.term: var.term for name, var in self.carried.items()}

    def over_shared(self, term: Term) -> Term:
        return substitute(term, self._values)

    def own_carries(self) -> list[Carry]:
        """Return its carries over the inputs of the pair. With no `first`, a sequence starts with its first cell."""

        def first(carry: Carry) -> Named:
            named = carry.first or replace(carry.source, term=carry.input.term)
            return replace(named, term=substitute(named.term, self._cells))

        return [
            Carry(
                self.carried[name], replace(one.source, term=self.over_shared(one.source.term)), first(one), one.place
            )
            for name, one in self.carries.items()
        ]


def paired(old_file: ClaimFile, new_file: ClaimFile, only: Sequence[str], reading: Reading) -> VersionPair:
    """Return the two as one, to compare the definitions in `only`, or else their results. Raise InvalidInput."""
    names = (compared := compared_in(old_file, new_file, only)).names
    both = old, new = _Version("old", old_file, names, reading), _Version("new", new_file, names, reading)
    inputs = _shared_inputs(old, new, reading)
    for version in both:
        version.read_from(inputs)
    rewrites = old.over_shared, new.over_shared
    measures = [one for name in names for one in measures_of(name, (old_file, new_file), rewrites)]
    assumed = [one for version in both for one in version.file.rule.with_assumed(version.over_shared).assumptions]
    rule = Rule(
        (*inputs.values(), *old.carried.values(), *new.carried.values()),
        tuple({one.term: one for one in assumed}.values()),
        {},  # So no column is a claimed value.
    )
    file = replace(
        new_file,
        rule=rule,
        digest=digest_of(["proofmint effect", old_file.digest, new_file.digest]),
        require=strictest(old_file.require, new_file.require),
        mint=tuple(named for one in measures for named in one.terms.values()),
        claims=(),
        table=_shared_table(old, new, inputs),
        uses=tuple(sorted({*old_file.uses, *new_file.uses})),
        wordings=(*old_file.wordings, *(one for one in new_file.wordings if one not in old_file.wordings)),
        attached=(*old_file.attached, *new_file.attached),
    )
    return VersionPair(file, _in_shared_names(reading, both, inputs), measures, compared)


def _input(name: str, domain: Domain) -> Input:
    return Input(variable(name, sort_of(domain.type)), domain)


def _shared_inputs(old: _Version, new: _Version, reading: Reading) -> dict[str, Input]:
    """Return the inputs that cells and flags give. Raise InvalidInput."""
    with_units = {*reading.units, *(name for name, header in reading.columns.items() if header in reading.units)}
    domains = {name: var.domain for name, var in (old.given | new.given).items()}
    for name in [name for name in old.given if name in new.given]:
        try:
            domains[name] = shared_domain(name, old.given[name].domain, domains[name], frozenset(with_units))
        except Clash as clash:
            if idle := next((one for one in (old, new) if name not in one.read), None):
                del idle.given[name]
                domains[name] = (old.given | new.given)[name].domain
                continue
            fix = f"give one version its own with --column new.{name}=HEADER or --set new.{name}=VALUE"
            fix = f"say what the table counts with --unit {clash.name}=UNIT, or {fix}" if clash.is_of_scale else fix
            raise _refusal(new, f"the input {clash}, so one cell cannot serve both versions; {fix}") from None
    return {name: _input(name, domain) for name, domain in domains.items()}


def _in_shared_names(reading: Reading, both: Sequence[_Version], inputs: dict[str, Input]) -> Reading:
    """Return the flags with `new.rate` under its own name, and without those for claimed values, which none reads."""
    names = {f"{one.label}.{var.name}": name for one in both for name, var in one.given.items() if name != var.name}
    claimed = {name for one in both for name in (*one.file.rule.definitions, *one.carries)} - inputs.keys()

    def renamed(said: dict[str, _FlagValue]) -> dict[str, _FlagValue]:
        return {names.get(name, name): value for name, value in said.items()}

    columns = {name: header for name, header in reading.columns.items() if name.partition(".")[0] not in claimed}
    return replace(
        reading,
        columns=renamed(columns),
        values=renamed(dict(reading.values)),
        units=renamed(dict(reading.units)),
        date_formats=renamed(dict(reading.date_formats)),
    )


def _shared_table(old: _Version, new: _Version, inputs: dict[str, Input]) -> TableRule:
    """Return the section `table` of the pair, without the claims of either. Raise InvalidInput."""

    def shared(columns: Sequence[TableColumn]) -> tuple[TableColumn, ...]:
        return tuple(replace(one, input=one.input and inputs.get(one.name)) for one in columns)

    before, after = old.file.table, new.file.table
    if before.sequence and after.sequence and _order_of(before.sequence) != _order_of(after.sequence):
        raise _refusal(new, "the two versions put the rows in different sequences; give both the same `sequence`")
    sequence = after.sequence or before.sequence
    joins: dict[str, TableJoin] = {}
    for version, other in ((old, new), (new, old)):
        theirs = {one.input.name: _match_of(one) for one in other.file.table.joins}
        for join in version.file.table.joins:
            if (name := join.input.name) not in version.given:
                raise _refusal(version, f"`{name}` comes from another table, so no flag can give it")
            if name in other.given and theirs.get(name) != _match_of(join):
                raise _refusal(new, f"the two versions do not join `{name}` alike; give both the same `join`")
            on = tuple(zip(shared([one for one, _ in join.on]), (far for _, far in join.on), strict=True))
            joins[name] = replace(join, input=inputs[name], on=on)
    return TableRule(
        key=shared(after.key or before.key),
        sequence=sequence and replace(sequence, by=shared(sequence.by), order=shared(sequence.order)),
        carries=(*old.own_carries(), *new.own_carries()),
        joins=tuple(joins.values()),
    )


def _order_of(sequence: RowSequence) -> object:
    return {one.name for one in sequence.by}, [one.name for one in sequence.order], sequence.is_as_written


def _match_of(join: TableJoin) -> object:
    return join.table, {(one.name, far) for one, far in join.on}


def _refusal(version: _Version, message: str) -> InvalidInput:
    return invalid_input("type-mismatch", message, version.file.source.name)
