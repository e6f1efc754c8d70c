"""Reduces the nodes that a reader has generated to core terms.

This module is trusted. Its invariants:
- A node becomes the core's operator of the same name, and each node is reduced once for one set of arguments.
- A step becomes a definition of its own, which reads the variables of its body. Equal steps are one definition.
- No name of the claim file is looked up, so none can capture a part of a reading.
"""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import assert_never

from proofmint.claims.check import list_functions, solving
from proofmint.claims.check.typed import Typed
from proofmint.claims.core import limits
from proofmint.claims.core.binding import Definition, close, fresh
from proofmint.claims.core.cases import plainest
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.notes import ForeignNote, ForeignTable, NoteRole, Row, Table, noted
from proofmint.claims.core.reals import EXP, LOG, SQRT
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.source import Place, Source
from proofmint.claims.core.terms import FALSE, ZERO, Op, Term, list_of, make, walk
from proofmint.claims.core.types import PURE_NUMBER, Domain, ListOf, Plain, Type, sort_of
from proofmint.claims.core.values import as_term, equal
from proofmint.claims.syntax.generated import Caption, Construct, Expr, Stop

_REALS = {"exp": EXP, "log": LOG, "sqrt": SQRT}
_NOWHERE = Caption("", Place(Source("", "")))


@dataclass
class SharedSteps:
    """What the readings of one rule have in common, so that equal parts of them are equal terms."""

    definitions: dict[Term, Definition] = field(default_factory=dict)  # by body
    tables: dict[Hashable, Table] = field(default_factory=dict)
    names: Counter[str] = field(default_factory=Counter)
    size: int = 0


class GeneratedTerms:
    """Reduces nodes in which each key of `with` stands for the term that `arguments` has for it."""

    def __init__(self, arguments: Mapping[str, Term], shared: SharedSteps | None = None) -> None:
        self._arguments, self._shared = arguments, shared or SharedSteps()
        self._variables = {term.data: term for term in walk(arguments.values()) if term.op is Op.VAR}
        self._known: dict[Expr, Term] = {}

    def term(self, value: Expr, within: Caption = _NOWHERE) -> Term:
        """Return the term of a node. A part with no place of its own gets that of `within`. Raises LimitReached."""
        if value.op is Op.CONST:
            return as_term(value.constant, value.type)
        if (known := self._known.get(value)) is None:
            self._shared.size += 1
            if self._shared.size > limits.GENERATED_OPERATIONS:
                raise LimitReached(f"a rule may read at most {limits.GENERATED_OPERATIONS:,} operations in other files")
            known = self._known[value] = self._reduced(value, within)
        return known

    @recursive
    def _reduced(self, value: Expr, within: Caption) -> Term:
        op, kind = value.op, value.type
        if isinstance(op, Construct):
            return self._construct(op, value, within)
        if op is Op.IF and any(stops := [arg.op is Construct.FAILURE for arg in value.args[1:]]):
            test, then, otherwise = value.args
            needed, result, stop = (test, then, otherwise) if stops[1] else (~test, otherwise, then)
            return self._provided(self.term(needed, within), self.term(result, within), stop.data, kind, within)
        args, sort = [self.term(arg, within) for arg in value.args], sort_of(kind)
        match op:
            case Op.VAR:
                var = fresh(value.data if value.data.isascii() and value.data.isidentifier() else "x", sort)
                return self._variables.setdefault(var.data, var)
            case Op.LIST if isinstance(kind, ListOf):
                return list_of(args, sort_of(kind.item))
            case Op.EQ:
                return equal(args[0], args[1], value.args[0].type)
            case Op.DISTINCT:
                return list_functions.distinct(Typed(args[0], kind)).term
            case Op.MAP | Op.FILTER | Op.ALL:
                return make(op, args[0], close(args[1], args[2]), sort=sort)
            case Op.FOLD | Op.SCAN:
                return make(op, args[0], args[1], close(args[2], close(args[3], args[4])), sort=sort)
            case Op.TABLE:
                rows, unique, when_none, place = value.data
                table = self._shared.tables.setdefault(value.data, ForeignTable(rows, unique, when_none))
                return _placed(NoteRole.STEP, make(op, *args, data=table, sort=sort), "", kind, place)
            case Op.POW if (times := value.args[1].constant) is None or times.denominator != 1:
                return _placed(NoteRole.STEP, make(op, *args), value.data or "a power", kind, within.place)
        return make(op, *args, data=value.data, sort=sort)

    def _construct(self, construct: Construct, value: Expr, within: Caption) -> Term:
        match construct:
            case Construct.ARGUMENT:
                return self._arguments[value.data]
            case Construct.STEP:
                return self._step(value.data, self.term(value.args[0], value.data), value.type)
            case Construct.FAILURE:
                stand_in = ZERO if value.type is Plain.NOTHING else as_term(plainest(Domain.of(value.type)), value.type)
                return self._provided(FALSE, stand_in, value.data, value.type, within)
            case Construct.RETYPED:
                return self.term(value.args[0], within)
            case Construct.REAL:
                call = _REALS[value.data].call(self.term(value.args[0], within))
                return _placed(NoteRole.STEP, call, value.data, PURE_NUMBER, within.place)
            case Construct.SOLVE:
                least, most, step, mode, caption = value.data
                unknown, gap = (Typed(self.term(arg, caption), PURE_NUMBER) for arg in value.args)
                return solving.root_of(gap, unknown, (least, most, step), mode, caption.label, caption.place).term
        assert_never(construct)

    def _step(self, caption: Caption, term: Term, kind: Type) -> Term:
        """Return the call of a step's definition. Its name is safe in Lean, and is no name of the claim file."""
        body = _placed(NoteRole.DEFINITION, term, caption.label, kind, caption.place)
        if body not in self._shared.definitions:
            read = tuple([self._variables[name] for name in sorted(body.free, key=_in_order_of_making)])
            word = re.sub(r"[^A-Za-z0-9]+", "_", caption.label).strip("_")[-40:]
            self._shared.names[word] += 1
            name = f"step.at_{word}" + (f"__{count}" if (count := self._shared.names[word]) > 1 else "")
            self._shared.definitions[body] = Definition(name, read, body)
        definition = self._shared.definitions[body]
        return definition.call(*definition.variables)

    def _provided(self, needed: Term, result: Term, stop: Stop, kind: Type, within: Caption) -> Term:
        place = stop.place or within.place
        reason = f"{stop.reason} ({place})" if stop.is_unknown else stop.reason
        table = Table((Row("", place),), when_none=reason, is_written=False, is_unsettled=stop.is_unknown)
        table = self._shared.tables.setdefault((stop, place), table)
        return _placed(NoteRole.STEP, make(Op.TABLE, needed, result, data=table, sort=result.sort), "", kind, place)


def _placed(role: NoteRole, term: Term, text: str, kind: Type, place: Place) -> Term:
    return noted(term, ForeignNote(role, text, kind, place))


def _in_order_of_making(name: str) -> tuple[int, str]:
    """Return a key that puts inputs by name, and then other variables as they were made, alike in every run."""
    written, _, serial = name.partition("#")
    return int(serial or -1), written
