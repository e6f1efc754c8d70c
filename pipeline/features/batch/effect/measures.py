"""Chooses the results of two versions to compare, and states as terms what is measured of each on a row.

This module is trusted. Invariant: every figure of a report is the sum of one of these terms over rows.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.typed import Typed, convert, unified
from proofmint.claims.core.binding import expand, reachable
from proofmint.claims.core.errors import Code, InvalidInput, invalid_input
from proofmint.claims.core.rule import Named
from proofmint.claims.core.source import SourceError, listing, quoted, suggestion
from proofmint.claims.core.terms import ZERO, Op, Term, choose, field, number, walk
from proofmint.claims.core.types import PURE_NUMBER, OptionalOf, Plain, Quantity, Record, Type, describe
from proofmint.claims.core.values import equal

_STRICT = {Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.MIN, Op.MAX, Op.ABS, Op.ROUND, Op.NOTE, Op.AFTER, Op.RECORD}


@dataclass(frozen=True)
class Measured:
    """A result that both versions have, or one field of it. Each of `terms` is known by its role, such as `old`."""

    name: str
    kind: Type
    terms: dict[str, Named]
    is_running: bool  # The sum of a running total would count an early row again and again.

    @property
    def is_amount(self) -> bool:
        return isinstance(self.kind, Quantity)

    @property
    def shown(self) -> list[Named]:
        """Return what the results file has of each row."""
        return [self.terms[role] for role in ("old", "new", "change")]

    @property
    def summed(self) -> dict[str, Named]:
        """Return the terms that are added up. The change of anything but an amount is counted."""
        if self.is_amount and not self.is_running:
            return self.terms
        return {role: named for role, named in self.terms.items() if role in ("gains", "losses", "changed")}


@dataclass(frozen=True)
class Compared:
    """The definitions to compare. `parts` are among them only because a result is made of them."""

    names: list[str]
    parts: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    lone: tuple[tuple[str, str], ...] = ()  # Each of these results is only in the `old` version, or only in the `new`.


def compared_in(old: ClaimFile, new: ClaimFile, only: Sequence[str]) -> Compared:
    """Return those that `only` names, or else the results of the two. Raise InvalidInput."""
    before, after = old.rule.definitions, new.rule.definitions
    for file in (old, new):
        if lacking := [name for name in only if name not in file.rule.definitions]:
            fix = suggestion(lacking[0], file.rule.definitions)
            raise _refusal(file, "unknown-name", f"--only: {quoted(lacking[0])} is not defined here{fix}")
    if only:
        return Compared(list(dict.fromkeys(only)))
    minted, last = [named.name for named in (*new.mint, *old.mint)], [*_unused_in(new), *_unused_in(old)]
    wanted = dict.fromkeys(minted or last)
    lone = {name: "old" if name in before else "new" for name in wanted if name not in before or name not in after}
    running, notes = [name for name in after if name in _running_in(old) | _running_in(new)], []
    parts = frozenset() if minted else (_money_in(old, wanted) & _money_in(new, wanted) | {*running}) - {*wanted}
    if not (names := [name for name in after if name in before and (name in wanted or name in parts)]):
        raise _refusal(new, "unknown-name", "the two files share no result; name a definition of both with --only")
    if others := [
        name for name in dict.fromkeys([*last, *running]) if name in before and name in after and name not in names
    ]:
        notes.append(f"not compared, as not under `mint`: {listing(others)}; see --only")
    return Compared(names, parts if {*names} - parts else frozenset(), tuple(notes), tuple(lone.items()))


def _running_in(file: ClaimFile) -> set[str]:
    """Return the running totals: definitions that are carried to the next row, and that read what was carried."""
    terms = [one.source.term for one in file.table.carries if one.input.name in one.source.term.free]
    carried = {part for term in terms for part in walk([term], into=lambda part: part.op is not Op.CALL)}
    return {name for name, one in file.rule.definitions.items() if one.term in carried}


def _unused_in(file: ClaimFile) -> list[str]:
    """Return the definitions that no other uses, apart from constants. A running total yields to its parts."""
    definitions = file.rule.definitions
    for passed in (_running_in(file), set()):
        own = {name: one.term for name, one in definitions.items() if one.term.free and name not in passed}
        used = [*(term.data.body for term in own.values()), *(one.term for one in file.rule.assumptions)]
        helpers = {term.data.name for term in reachable(used) if term.op is Op.CALL}
        if found := [name for name in own if name not in helpers]:
            break
    return found


def _money_in(file: ClaimFile, results: Collection[str]) -> frozenset[str]:
    """Return the sums of money that the results work out on every row. One in a branch may fail where they do not."""
    definitions = file.rule.definitions
    waiting, seen = [one.term for name, one in definitions.items() if name in results], set[Term]()
    while waiting:
        if (term := waiting.pop()) not in seen and term.free:
            seen.add(term)
            waiting += [expand(term)] if term.op is Op.CALL else term.args if term.op in _STRICT else []
    money = {
        name for name, one in definitions.items() if isinstance(one.type, Quantity) and one.type.unit.places is not None
    }
    return frozenset(name for name in money if definitions[name].term in seen)


def measures_of(
    defined: str, files: Sequence[ClaimFile], over_shared: Sequence[Callable[[Term], Term]]
) -> Iterator[Measured]:
    """Yield what is measured of a definition. `over_shared` rewrites the terms of each version. Raise InvalidInput."""
    (old, new), file = (one.rule.definitions[defined] for one in files), files[1]
    is_running = any(defined in _running_in(one) for one in files)
    waiting = [(defined, Typed(over_shared[0](old.term), old.type), Typed(over_shared[1](new.term), new.type))]
    for name, before, after in waiting:
        if (was := _fields(before)) and (now := _fields(after)) and was.keys() & now.keys():
            waiting += [(f"{name}.{part}", was[part], now[part]) for part in now if part in was]
            continue
        try:
            kind = unified([after, before])[1]
        except SourceError:
            why = f"`{name}` was {describe(before.type)}, and is now {describe(after.type)}, so no change can be told"
            raise _refusal(file, "type-mismatch", f"{why}; to compare the rest, use --only") from None
        terms = _terms(convert(before, kind), convert(after, kind), kind)
        named = {role: Named(f"{role}_{name}", one.term, one.type, new.place) for role, one in terms.items()}
        yield Measured(name, kind, named, is_running)


def _fields(value: Typed) -> dict[str, Typed]:
    """Return the fields of a record that is never absent, and nothing for any other value."""
    if not isinstance(value.type, Record) or isinstance(value.type, OptionalOf):
        return {}
    return {name: Typed(field(value.term, name), kind) for name, kind in value.type.fields}


def _terms(old: Term, new: Term, kind: Type) -> dict[str, Typed]:
    both, change = {"old": Typed(old, kind), "new": Typed(new, kind)}, ~equal(old, new, kind)
    if not isinstance(kind, Quantity):
        return both | {"change": Typed(change, Plain.BOOL), "changed": _count(change)}
    change = new - old
    return both | {
        "change": Typed(change, kind),
        "gain": Typed(choose(change > ZERO, change, ZERO), kind),
        "loss": Typed(choose(change < ZERO, change, ZERO), kind),
        "gains": _count(change > ZERO),
        "losses": _count(change < ZERO),
    }


def _count(condition: Term) -> Typed:
    return Typed(choose(condition, number(1), ZERO), PURE_NUMBER)


def _refusal(file: ClaimFile, code: Code, message: str) -> InvalidInput:
    return invalid_input(code, message, file.source.name)
