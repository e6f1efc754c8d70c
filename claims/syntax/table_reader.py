"""Builds the syntax tree of the section `table`, apart from its claims.

This module is trusted. Its invariants are those of `yaml_reader`.
"""

from collections.abc import Callable

from proofmint.claims.core.source import Diagnostics, SourceError, quoted
from proofmint.claims.syntax import tree
from proofmint.claims.syntax.document import Mapping, Node, YamlScalar, as_mapping, as_scalar, one_of, one_or_many
from proofmint.claims.syntax.places import Excerpt

TABLE_KEYS = ("key", "sequence", "carry", "join", "claims")
SEQUENCE_KEYS, CARRY_KEYS, JOIN_KEYS = ("by", "order"), ("from", "first"), ("table", "on", "unmatched")
UNMATCHED = ("refuted", "allowed")


def read_table(
    table: Mapping, diagnostics: Diagnostics, read_value: Callable[[Node], tree.WrittenValue]
) -> tree.WrittenTable:
    """Return the section with no claims, and report each error."""
    table.allow_only(TABLE_KEYS, diagnostics)
    key, sequence, carries, joins = tuple[Excerpt, ...](), None, [], []
    with diagnostics.at(table.place):
        key = _columns(table, "key") if "key" in table else ()
    with diagnostics.at(table.place):
        sequence = _sequence(table["sequence"], diagnostics) if "sequence" in table else None
    for name, node in table.section("carry", "inputs and where they come from", diagnostics).entries.values():
        with diagnostics.at(node.place):
            carry = _entry(node, CARRY_KEYS, f"{name.text}: {{from: DEFINITION, first: VALUE}}", diagnostics)
            first = read_value(carry["first"]) if "first" in carry else None
            carries.append(tree.WrittenCarry(name, as_scalar(carry["from"], "a definition's name"), first))
    for name, node in table.section("join", "inputs and their tables", diagnostics).entries.values():
        with diagnostics.at(node.place):
            joins.append(_join(name, node, diagnostics))
    if carries and "sequence" not in table:
        fix = "add `sequence: {by: [COLUMN], order: COLUMN}`, or `sequence: {order: as_written}` for the file's order"
        diagnostics.add("schema", f"`carry` needs to know which row comes before; {fix}", carries[0].name.place)
    return tree.WrittenTable(table.place, key=key, sequence=sequence, carries=tuple(carries), joins=tuple(joins))


def _entry(node: Node, keys: tuple[str, ...], usage: str, diagnostics: Diagnostics) -> Mapping:
    """Return a mapping, and report each key that it may not have. Raises SourceError for anything else."""
    if not isinstance(node, Mapping):
        raise SourceError("schema", f"write `{usage}`", node.place)
    node.allow_only(keys, diagnostics)
    return node


def _columns(holder: Mapping, key: str) -> tuple[Excerpt, ...]:
    """Return the one or more names under a key. Raises SourceError."""
    names = tuple(as_scalar(item, "the name of an input or a column") for item in one_or_many(holder[key]))
    if not names:
        raise SourceError("schema", f"`{key}` needs the name of at least one input or column", holder[key].place)
    for at, name in enumerate(names):
        if name.text in [earlier.text for earlier in names[:at]]:
            raise SourceError("schema", f"{quoted(name.text)} stands twice under `{key}`", name.place)
    return names


def _sequence(node: Node, diagnostics: Diagnostics) -> tree.WrittenSequence:
    sequence = _entry(node, SEQUENCE_KEYS, "sequence: {by: [COLUMN], order: COLUMN}", diagnostics)
    if "order" not in sequence:
        fix = f"name the column that orders the rows, or write `order: {tree.AS_WRITTEN}` for the file's order"
        raise SourceError("schema", f"`order` is missing here; {fix}", node.place)
    by = _columns(sequence, "by") if one_or_many(sequence.get("by")) else ()
    return tree.WrittenSequence(node.place, by, _columns(sequence, "order"))


def _join(name: YamlScalar, node: Node, diagnostics: Diagnostics) -> tree.WrittenJoin:
    join = _entry(node, JOIN_KEYS, f"{name.text}: {{table: NAME, on: [COLUMN]}}", diagnostics)
    if isinstance(join["on"], Mapping) and (pairs := as_mapping(join["on"], "columns").entries.values()):
        on = [tree.Keyed[Excerpt](own, as_scalar(other, "a column of the other table")) for own, other in pairs]
    else:
        on = [tree.Keyed(column, column) for column in _columns(join, "on")]
    allows_unmatched = "unmatched" in join and one_of(join["unmatched"], UNMATCHED) == "allowed"
    return tree.WrittenJoin(name, as_scalar(join["table"], "a name for the other table"), tuple(on), allows_unmatched)
