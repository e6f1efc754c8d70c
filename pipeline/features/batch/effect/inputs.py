"""Lets two versions of a rule read one column, though they declare its input differently.

This module is trusted. Invariants:
- The shared domain admits a cell only if both versions do.
- Each version gets the value that it would read alone: in its own unit, and with its own default.
"""

from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm

from proofmint.claims.check.typed import scaled
from proofmint.claims.core.binding import function
from proofmint.claims.core.optionals import with_content
from proofmint.claims.core.terms import Op, Term, choose, field, make
from proofmint.claims.core.types import (
    CONTENT,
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
    sort_of,
)
from proofmint.claims.core.values import as_term


class Clash(Exception):
    """No cell can serve both versions. The message completes "the input ..."."""

    def __init__(self, name: str, why: str, *, is_of_scale: bool = False) -> None:
        super().__init__(f"`{name}` {why}")
        self.name, self.is_of_scale = name, is_of_scale


def shared_domain(name: str, old: Domain, new: Domain, with_units: frozenset[str]) -> Domain:
    """Return the domain of the cells that both can read. Only the inputs `with_units` may differ in scale.

    Raises Clash.
    """
    if old == new:
        return old
    content = _shared_content(name, old.content, new.content, with_units)
    if not (old.may_be_left_out and new.may_be_left_out):
        return content
    if old.default is not None and old.default == new.default and content.type == old.type == new.type:
        return replace(content, default=old.default)
    return Domain(OptionalOf.holding(content.type), fields=((PRESENT, Domain(Plain.BOOL)), (CONTENT, content)))


def _shared_content(name: str, old: Domain, new: Domain, with_units: frozenset[str]) -> Domain:
    """Do as `shared_domain` for values that are written out."""
    if old.pattern != new.pattern or (old.pattern and old.type != new.type):
        raise Clash(name, "is read by another pattern now")
    if old.fields and new.fields:
        before, after = dict(old.fields), dict(new.fields)
        fields = {
            part: shared_domain(f"{name}.{part}", before.get(part, domain), domain, with_units)
            for part, domain in (before | after).items()
        }
        kind = Record(tuple((part, domain.type) for part, domain in fields.items()))
        return Domain(kind, fields=tuple(fields.items()), pattern=old.pattern)
    item = old.item and new.item and shared_domain(name, old.item, new.item, with_units)
    shared, factor = ListOf(item.type) if item else _shared_type(name, old.type, new.type), _factor(new.type, old.type)
    if factor != 1 and name not in with_units:
        raise Clash(name, f"was {describe(old.type)}, and is now {describe(new.type)}", is_of_scale=True)
    leasts, mosts, steps = (
        [one * scale for one, scale in ((before, 1), (after, factor)) if one is not None]
        for before, after in ((old.least, new.least), (old.most, new.most), (old.step, new.step))
    )
    if leasts and mosts and max(leasts) > min(mosts):
        raise Clash(name, "has no value that both versions admit")
    step = Fraction(lcm(*(s.numerator for s in steps)), gcd(*(s.denominator for s in steps))) if steps else None
    return Domain(shared, max(leasts, default=None), min(mosts, default=None), step, item)


def _shared_type(name: str, old: Type, new: Type) -> Type:
    """Return the type of the single values that both have. Raises Clash."""
    if isinstance(old, Quantity) and isinstance(new, Quantity) and old.unit.dimension == new.unit.dimension:
        return old
    if isinstance(old, Choice) and isinstance(new, Choice):
        if not (names := tuple(one for one in old.names if one in new.names)):
            raise Clash(name, "has no value that both versions admit")
        return Choice(names)
    if old == new or (isinstance(old, Choice) and new is Plain.TEXT):
        return old
    if old is Plain.TEXT and isinstance(new, Choice):
        return new
    raise Clash(name, f"was {describe(old)}, and is now {describe(new)}")


def _factor(source: Type, target: Type) -> Fraction:
    """Return what converts an amount of one type to the other, or 1 if they are no amounts."""
    are_amounts = isinstance(source, Quantity) and isinstance(target, Quantity)
    return source.unit.size / target.unit.size if are_amounts else Fraction(1)  # type: ignore[union-attr]


def read_as(term: Term, shared: Domain, own: Domain) -> Term:
    """Return a value of the shared domain as a version reads it."""
    if shared == own:
        return term
    if not isinstance(shared.type, OptionalOf):
        content = _content_as(term, shared, own.content)
        return with_content(content) if isinstance(own.type, OptionalOf) else content
    content = _content_as(field(term, CONTENT), shared.content, own.content)
    if isinstance(own.type, OptionalOf):
        return make(Op.RECORD, field(term, PRESENT), content, data=(PRESENT, CONTENT), sort=sort_of(own.type))
    return choose(field(term, PRESENT), content, as_term(own.default, own.type))


def _content_as(term: Term, shared: Domain, own: Domain) -> Term:
    """Do as `read_as` for a value that is written out."""
    if (item := shared.item) and (own_item := own.item):
        each = function(lambda one: read_as(one, item, own_item), "item", sort_of(item.type))
        return term if each.args[0].op is Op.BOUND else make(Op.MAP, term, each, sort=sort_of(own.type))
    if own.fields:
        parts = [read_as(field(term, name), dict(shared.fields)[name], part) for name, part in own.fields]
        return make(Op.RECORD, *parts, data=tuple(dict(own.fields)), sort=sort_of(own.type))
    return scaled(term, _factor(shared.type, own.type))
