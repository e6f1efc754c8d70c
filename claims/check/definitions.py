"""A rule's names. Each definition is checked when first needed, and a function once per set of argument types.

This module is trusted. Its invariants: a name is declared once, and no definition depends on itself.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from proofmint.claims.check.declarations import DomainReader, checked_name
from proofmint.claims.check.expressions import Context, ExpressionChecker
from proofmint.claims.check.forms import FormChecker
from proofmint.claims.check.own_names import RESERVED
from proofmint.claims.check.tolerances import read_tolerance
from proofmint.claims.check.typed import Typed, Unchecked, is_unknown
from proofmint.claims.check.unrounded import UnroundedReals
from proofmint.claims.check.value_reader import ValueReader
from proofmint.claims.core import limits
from proofmint.claims.core.binding import Definition, fresh
from proofmint.claims.core.notes import Note, NoteRole, noted
from proofmint.claims.core.rule import Input, Named
from proofmint.claims.core.source import Place, SourceError
from proofmint.claims.core.terms import Term, after, variable
from proofmint.claims.core.tolerance import EXACTLY
from proofmint.claims.core.types import Choice, ListOf, Plain, Record, Type, sort_of
from proofmint.claims.syntax.places import CallerSource, Excerpt
from proofmint.claims.syntax.tree import DeclaredType, Keyed, WrittenDefinition
from proofmint.claims.syntax.wordings import Wordings

if TYPE_CHECKING:
    from networkx import DiGraph

    from proofmint.claims.check.foreign import ForeignDefinitions


class Names:
    """The inputs and definitions of a rule."""

    def __init__(self, values: ValueReader, wordings: Wordings) -> None:
        self.values, self.wordings, self.diagnostics = values, wordings, values.diagnostics
        self.expressions = ExpressionChecker(self, values.units, values.diagnostics)
        self.reals = UnroundedReals(values.diagnostics)
        self.declared: list[Input] = []
        self.inputs: dict[str, Typed] = {}
        self.whole_inputs: set[Term] = set()
        self._places: dict[str, Place] = {}
        self._ranks: dict[str, tuple[int, int, str]] = {}
        self.written: dict[str, WrittenDefinition] = {}
        self._checked: dict[tuple[str, tuple[Type, ...]], tuple[Definition, Type]] = {}
        self._in_progress: dict[str, None] = {}
        self._new_calls: list[tuple[str, str]] = []  # Callers and whom they call, until `_calls` takes them in.
        self._chain_lengths: dict[str, int] = {}

    def forms(self, name: str = "") -> FormChecker:
        """Return the checker for the body of a definition, or with no name for a condition."""
        return FormChecker(self.expressions, self.values, self.wordings, lambda: self._foreign, name)

    @cached_property
    def _foreign(self) -> "ForeignDefinitions":
        """Return the definitions in other files. Most rules have none, and need not import what reads them."""
        from proofmint.claims.check.foreign import ForeignDefinitions

        return ForeignDefinitions(self.declared)

    def names(self) -> list[str]:
        return list(self._places)

    def parameters(self, name: str) -> tuple[str, ...] | None:
        return self.written[name].parameters if name in self.written else None

    def check_unused(self, key: Excerpt) -> str:
        """Return a new name. Raises SourceError if it is taken, or cannot be a name."""
        name = checked_name(key)
        if first := self._places.get(name):
            where = f"line {first.line}" + ("" if first.source is key.place.source else f" of {first.source.name}")
            raise SourceError("schema", f"`{name}` is already defined on {where}; choose another name", key.place)
        return name

    def read_input(self, node: Keyed[DeclaredType]) -> Input:
        """Return an input or a `for` name, without declaring it. Raises SourceError."""
        domain = DomainReader(self.values, for_inputs=True).read(node.value)
        self.reals.declare(declared := Input(variable(self.check_unused(node.key), sort_of(domain.type)), domain))
        return declared

    def add_input(self, node: Keyed[DeclaredType]) -> None:
        """Declare an input. Raises SourceError."""
        declared, place = self.read_input(node), node.key.place
        # Stored proofs depend on this order. A caller's inputs have no lines, and rank as their printed file has them.
        line = len(self.declared) if isinstance(place.source, CallerSource) else place.line
        self._ranks[declared.name] = line, place.column, declared.name
        self.declared.append(declared)
        self.inputs[declared.name] = Typed(declared.term, declared.domain.type)
        self._places[declared.name] = place
        if declared.domain.step == 1:
            self.whole_inputs.add(declared.term)

    def add_definition(self, node: WrittenDefinition) -> None:
        """Declare a definition, without checking its body. Raises SourceError."""
        key, listed = node.name, node.parameters
        name = self.check_unused(key)
        self._places[name], self.written[name] = key.place, node
        if len({checked_name(replace(key, text=word)) for word in listed}) < len(listed):
            raise SourceError("schema", f"`{name}` has two parameters with the same name")
        if listed and node.within:
            message = "nobody claims a function's value; write `within` on a definition that calls it"
            raise SourceError("schema", message, node.within.place)
        if listed and name in RESERVED:
            raise SourceError("schema", f"`{name}` is a built-in function; choose another name")

    def check_all(self) -> dict[str, Named]:
        """Check every definition, and return the exact ones with no parameters. A function gets unknown arguments."""
        found = {}
        for name, written in self.written.items():
            with self.diagnostics.at(written.name.place):
                definition, kind = self._instance(name, (Plain.UNKNOWN,) * len(written.parameters))
                if not written.parameters and (term := self.reals.defined(definition)) is not None:
                    within = read_tolerance(written.within, kind, self.expressions) if written.within else EXACTLY
                    found[name] = Named(name, term, kind, written.name.place, within)
        return found

    def call(self, name: str, arguments: list[Typed], replaced: Mapping[Term, Term]) -> Typed:
        """Return a call of a definition, with some inputs replaced. Raises SourceError or Unchecked."""
        caller = next(reversed(self._in_progress), None)
        if caller is not None and name in self._in_progress:
            circle = " → ".join([*self._path(name, caller)[:20], name])
            raise SourceError("cycle", f"`{name}` depends on itself: {circle}; for a running value, use a `fold`")
        if caller is not None:
            self._new_calls.append((caller, name))
        if arguments:  # Errors that any call would show belong to the function alone.
            self._instance(name, (Plain.UNKNOWN,) * len(arguments))
        before = len(self.diagnostics)
        definition, kind = self._instance(name, tuple([argument.type for argument in arguments]))
        if arguments and len(self.diagnostics) > before:
            code, message = self.diagnostics.last()
            raise SourceError(
                code, message if message.startswith("in this call") else f"in this call of `{name}`: {message}"
            )
        self._count_chain(name)
        if is_unknown(kind):
            raise Unchecked
        given = [argument.term for argument in arguments]
        inputs = [replaced.get(var, var) for var in definition.variables[len(given) :]]
        return Typed(after(given, definition.call(*given, *inputs)), kind)

    @cached_property
    def _calls(self) -> "DiGraph[str]":
        """Return the graph of calls. Only a rule with a cycle needs it, and networkx is slow to import."""
        from networkx import DiGraph

        return DiGraph()

    def _path(self, first: str, last: str) -> list[str]:
        """Return the shortest chain of calls that leads from one definition to another."""
        from networkx import shortest_path

        self._calls.add_edges_from([*self._new_calls, (last, first)])
        self._new_calls.clear()
        return list(shortest_path(self._calls, first, last))

    def _count_chain(self, name: str) -> None:
        if caller := next(reversed(self._in_progress), None):
            length = max(self._chain_lengths.get(caller, 1), self._chain_lengths.get(name, 1) + 1)
            self._check_chain(length)
            self._chain_lengths[caller] = length

    @staticmethod
    def _check_chain(length: int) -> None:
        if length > limits.DEFINITION_DEPTH:
            raise SourceError(
                "limit", f"a chain of definitions may be at most {limits.DEFINITION_DEPTH:,} long; use a `fold`"
            )

    def _instance(self, name: str, kinds: tuple[Type, ...]) -> tuple[Definition, Type]:
        """Return a definition checked for arguments of these types, and its result's type. Raises SourceError."""
        if (name, kinds) in self._checked:
            return self._checked[name, kinds]
        self._check_chain(len(self._in_progress) + 1)
        written = self.written[name]
        local = {word: Typed(fresh(word, sort_of(k)), k) for word, k in zip(written.parameters, kinds, strict=True)}
        self._in_progress[name], context = None, Context(local, is_in_function=bool(local))
        try:
            result = self.forms(name).check(written.body, context)
        finally:
            del self._in_progress[name]
        for word in written.parameters:
            self.expressions.check_hiding(word, result.term, written.name.place)
        kind = _with_fixed_names(result.type)
        body = noted(result.term, Note(NoteRole.DEFINITION, name, kind, written.name.place))
        read = sorted(body.free & self.inputs.keys(), key=self._ranks.__getitem__)
        variables = [parameter.term for parameter in local.values()] + [self.inputs[word].term for word in read]
        self._checked[name, kinds] = Definition(name, tuple(variables), body, len(local)), kind
        return self._checked[name, kinds]


def _with_fixed_names(kind: Type) -> Type:
    """Return a result's type, in which text can be only what was written, so that a mistyped name is an error.

    A plain list of texts stays open, since `x in names` is how a rule asks about any other.
    """
    if isinstance(kind, Record):
        return replace(kind, fields=tuple((name, _with_fixed_names(part)) for name, part in kind.fields))
    if isinstance(kind, ListOf) and isinstance(kind.item, Record):
        return ListOf(_with_fixed_names(kind.item))
    return replace(kind, is_literal=False) if isinstance(kind, Choice) else kind
