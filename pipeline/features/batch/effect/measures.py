"""Chooses the results of two versions to compare, and states as terms what is measured of each on a row.

This module is trusted. Invariant: every figure of a report is the sum of one of these terms over rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.typed import Typed, convert, unified
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.errors import Code, InvalidInput, invalid_input
from proofmint.claims.core.rule import Named
from proofmint.claims.core.source import SourceError, quoted, suggestion
from proofmint.claims.core.terms import ZERO, Op, Term, choose, field, number
from proofmint.claims.core.types import PURE_NUMBER, OptionalOf, Plain, Quantity, Record, Type, describe
from proofmint.claims.core.values import equal, unit_of


@dataclass(frozen=True)
class Measured:
    """A result that both versions have, or one field of it. Each of `terms` is known by its role, such as `old`."""

    name: str
    kind: Type
    terms: dict[str, Named]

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
        return self.terms if self.is_amount else {"changed": self.terms["changed"]}


def compared_names(old: ClaimFile, new: ClaimFile, only: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the definitions to compare, and a note on each result that only one version has. Raise InvalidInput."""
    before, after = old.rule.definitions, new.rule.definitions
    for file in (old, new):
        if lacking := [name for name in only if name not in file.rule.definitions]:
            fix = suggestion(lacking[0], file.rule.definitions)
            raise _refusal(file, "unknown-name", f"--only: {quoted(lacking[0])} is not defined here{fix}")
    if only:
        return list(dict.fromkeys(only)), []
    wanted = dict.fromkeys([*_results_of(new), *_results_of(old)])
    notes = [
        f"`{name}` is not compared, as only the {'old' if name in before else 'new'} version has it"
        for name in wanted
        if name not in before or name not in after
    ]
    if not (names := [name for name in after if name in wanted and name in before]):
        raise _refusal(new, "unknown-name", "the two files share no result; name a definition of both with --only")
    return names, notes


def _results_of(file: ClaimFile) -> list[str]:
    """Return what is minted, or else every sum of money, and what no other definition uses, unless it is constant."""
    definitions = file.rule.definitions
    used = [*(named.term.data.body for named in definitions.values()), *(one.term for one in file.rule.assumptions)]
    helpers = {term.data.name for term in reachable(used) if term.op is Op.CALL}
    money = [] if file.mint else [name for name, one in definitions.items() if _is_money(one.type)]
    found = [name for name, one in definitions.items() if one.term.free and (name in money or name not in helpers)]
    return [*(named.name for named in file.mint), *found]


def _is_money(kind: Type) -> bool:
    return isinstance(kind, Quantity) and unit_of(kind).places is not None


def measures_of(
    old: Named, new: Named, file: ClaimFile, over_shared: Sequence[Callable[[Term], Term]]
) -> Iterator[Measured]:
    """Yield what is measured of a definition. `over_shared` rewrites the terms of each version. Raise InvalidInput."""
    waiting = [(new.name, Typed(over_shared[0](old.term), old.type), Typed(over_shared[1](new.term), new.type))]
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
        yield Measured(name, kind, named)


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
