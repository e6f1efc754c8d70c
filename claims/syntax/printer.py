"""Prints the syntax tree as a claim file that reads back to the same tree.

An `ExpressionText` is printed as it was written. Any other expression gets the brackets that it has in the tree, and
more only where precedence or a second reading needs them.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self, assert_never

import yaml

from proofmint.claims.core import limits
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.rule import Level
from proofmint.claims.core.source import SourceError
from proofmint.claims.core.terms import Op
from proofmint.claims.syntax import ambiguity, nodes, tree
from proofmint.claims.syntax.nodes import Expression
from proofmint.claims.syntax.places import NULLS, Excerpt

# Precedence, from the loosest. An operator's entry has its sign, its own level and the least level of each operand.
_IMPLIES, _CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(11)
_BINARY = {
    Op.IMPLIES: ("implies", _IMPLIES, _CONDITIONAL, _IMPLIES),
    Op.OR: ("or", _OR, _OR, _AND),
    Op.AND: ("and", _AND, _AND, _NOT),
    Op.ADD: ("+", _SUM, _SUM, _PRODUCT),
    Op.SUB: ("-", _SUM, _SUM, _PRODUCT),
    Op.MUL: ("*", _PRODUCT, _PRODUCT, _SIGNED),
    Op.DIV: ("/", _PRODUCT, _PRODUCT, _SIGNED),
    Op.POW: ("**", _POWER, _ATOM, _SIGNED),
}
_LEVELS = {
    nodes.Conditional: _CONDITIONAL,
    nodes.Negation: _NOT,
    nodes.ComparisonChain: _COMPARISON,
    nodes.Signed: _SIGNED,
}
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_LONGEST_KEY = 1_000  # YAML reads no key of more than 1,024 characters on the line of its value.


def precedence(node: Expression) -> int:
    """Return a number that is greater for a node that binds more tightly."""
    if isinstance(node, nodes.BinaryArithmetic | nodes.Connective):
        return _BINARY[node.op][1]
    return _LEVELS.get(type(node), _ATOM)


def _operand(node: Expression, least: int) -> str:
    return expression_text(node) if precedence(node) >= least else f"({expression_text(node)})"


@recursive
def expression_text(node: Expression) -> str:
    """Return an expression in the claim language's notation."""
    match node:
        case nodes.Reference():
            return node.name
        case nodes.NumberLiteral():
            return node.digits + (node.unit if node.unit in ("", "%") else f" {node.unit}")
        case nodes.DateLiteral():
            return node.text
        case nodes.TextLiteral():
            return '"' + "".join(map(_escaped, node.text)) + '"'
        case nodes.TruthLiteral():
            return "true" if node.value else "false"
        case nodes.Bracketed():
            return f"({expression_text(node.inner)})"
        case nodes.BinaryArithmetic() | nodes.Connective():
            return _binary(node)
        case nodes.Signed():
            return ("-" if node.is_negative else "+") + _operand(node.operand, _SIGNED)
        case nodes.Negation():
            return f"not {_operand(node.operand, _NOT)}"
        case nodes.ComparisonChain():
            first, *rest = [_operand(side, _SUM) for side in node.sides]
            return first + "".join(f" {sign} {side}" for sign, side in zip(node.relations, rest, strict=True))
        case nodes.Conditional():
            then, test = _operand(node.then, _OR), _operand(node.test, _OR)
            return f"{then} if {test} else {_operand(node.otherwise, _CONDITIONAL)}"
        case nodes.ListLiteral():
            return f"[{', '.join([expression_text(item) for item in node.items])}]"
        case nodes.Subscript():
            return f"{_operand(node.items, _ATOM)}[{expression_text(node.index)}]"
        case nodes.Slice():
            first, stop = ["" if end is None else expression_text(end) for end in (node.first, node.stop)]
            return f"{_operand(node.items, _ATOM)}[{first}:{stop}]"
        case nodes.FieldAccess():
            return f"{_operand(node.record, _ATOM)}.{node.name}"
        case nodes.Comprehension():
            return f"[{expression_text(node.loop)}]"
        case nodes.ForEach():
            filters = "".join([f" if {_operand(test, _OR)}" for test in node.filters])
            return f"{expression_text(node.element)} for {node.name} in {_operand(node.items, _OR)}{filters}"
        case nodes.Application():
            arguments = [expression_text(argument) for argument in node.arguments]
            arguments += [f"{one.name} = {expression_text(one.value)}" for one in node.replacements]
            return f"{node.name}({', '.join(arguments)})"
    assert_never(node)


def _binary(node: nodes.BinaryArithmetic | nodes.Connective) -> str:
    sign, _, least_left, least_right = _BINARY[node.op]
    left, right = _operand(node.left, least_left), _operand(node.right, least_right)
    if node.op is Op.POW and isinstance(node.left, nodes.NumberLiteral) and node.left.unit not in ("", "%"):
        left = f"({left})"
    ends_in_a_number = node.op in (Op.DIV, Op.SUB) and isinstance(node.right, nodes.NumberLiteral)
    if ends_in_a_number and ambiguity.in_last_operation(f"{left[-40:]} {sign} {right}"):
        right = f"({right})"
    return f"{left} {sign} {right}"


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()


class _QuotedText(str):
    """Text that keeps its quotes, because they settle a second reading."""

    __slots__ = ()


def as_data(node: nodes.Syntax | Excerpt) -> Any:
    """Return a node as the texts, lists and dicts of a claim file. Raises ValueError for a tree with a gap."""
    match node:
        case Excerpt():
            needs_quotes = node.text in NULLS or re.search(r"[,|]|\.[0-9]{3}\b", node.text)
            return _QuotedText(node.text) if node.quote and needs_quotes else node.text
        case tree.ExpressionText():
            return node.excerpt.text
        case tree.NamedType():
            return node.word
        case tree.ListValue() | tree.ListBody():
            return _each(node.items)
        case tree.ChoiceType():
            return [name.text for name in node.names]
        case tree.RecordValue():
            return _keyed(node.entries)
        case tree.RecordType():
            return _present(pattern=node.pattern) | {"fields": _keyed(node.entries)}
        case tree.OptionalType():
            base = as_data(node.base)
            absence = {"optional": "true"} if node.default is None else {"default": as_data(node.default)}
            return (base if isinstance(base, dict) else {"type": base}) | absence
        case tree.WrittenDefinition():
            body = as_data(node.body)
            if node.within is None:
                return body
            return (body if isinstance(body, dict) else {"value": body}) | {"within": as_data(node.within)}
        case tree.ListType():
            return _present(list=node.item, min_length=node.min_length, max_length=node.max_length)
        case tree.BoundedType():
            return _present(type=node.base) | _keyed(filter(None, (node.least, node.most, node.places)))
        case tree.CaseRow():
            result = {"else" if node.when is None else "then": node.then}
            return _present(let=_keyed(node.let), when=node.when, **result, source=node.source)
        case tree.WrittenExample():
            return _present(given=_keyed(node.given), expect=_keyed(node.expected), source=node.source)
        case tree.WrittenClaim():
            level, advisory = _level(node.require), "true" if node.advisory else None
            claim = _claim_form(node.form) | _present(require=level, advisory=advisory, source=node.source)
            return claim["holds"] if claim.keys() == {"holds"} and isinstance(claim["holds"], str) else claim
        case tree.WrittenTable():
            return _table(node)
        case tree.FileTree():
            return _file(node)
    if isinstance(node, tree.DefinitionForm):
        return _present(let=_keyed(node.let)) | _form(node) | _present(type=node.type, source=node.source)
    if isinstance(node, Expression):
        return expression_text(node)
    raise ValueError(f"{type(node).__name__} has no text of its own")


def _each(parts: Iterable[nodes.Syntax | Excerpt]) -> list[Any]:
    return [as_data(part) for part in parts]


def _keyed(entries: Iterable[tree.Keyed[Any]]) -> dict[str, Any]:
    return {as_data(entry.key): as_data(entry.value) for entry in entries}


def _present(**parts: object) -> dict[str, Any]:
    """Return the parts as data, without those that are None or an empty collection."""
    return {
        key: as_data(part) if isinstance(part, nodes.Syntax | Excerpt) else part
        for key, part in parts.items()
        if part not in (None, [], {})
    }


def _level(level: Level) -> str | None:
    return None if level is Level.Z3 else level.value


def _form(node: tree.DefinitionForm) -> dict[str, Any]:
    match node:
        case tree.ValueForm():
            return {"value": as_data(node.value)}
        case tree.RecordForm():
            return {"record": _keyed(node.entries)}
        case tree.CasesForm():
            return _present(hit="unique" if node.is_unique else None, cases=_each(node.rows))
        case tree.MatchForm():
            return _present(match=node.subject, table=_keyed(node.rows))
        case tree.StepsForm():
            return _present(steps=node.subject, table=_thresholds(node.rows), until=node.until)
        case tree.BracketsForm():
            return _present(brackets=node.subject, table=_thresholds(node.rows))
        case tree.FoldForm():
            header, keep = f"{node.item.text} in {as_data(node.items)}", "all" if node.keeps_all else None
            return _present(fold=header, start=node.start, next=node.next, keep=keep, invariant=_each(node.invariants))
        case tree.SolveForm():
            within = {"from": node.least, "to": node.most, "step": node.step, "mode": node.mode and node.mode.value}
            return _present(solve=node.unknown, where=node.equation, **within)
        case tree.SaysForm():
            return {"says": node.words}
        case tree.ForeignForm():
            parts = {node.form: node.path, tree.TARGET_KEYS[node.form]: node.target, "with": _keyed(node.bound)}
            return _present(**parts)
    assert_never(node)


def _thresholds(rows: Iterable[tree.ThresholdRow]) -> dict[str, Any]:
    return {"over " * row.is_over + as_data(row.start): as_data(row.value) for row in rows}


def _claim_form(node: tree.ClaimForm) -> dict[str, Any]:
    match node:
        case tree.HoldsForm():
            return _present(let=_keyed(node.let), holds=node.condition)
        case tree.AlwaysForm() | tree.PossibleForm():
            form = "always" if isinstance(node, tree.AlwaysForm) else "possible"
            hints = _present(
                using=_each(node.using), lemmas=_each(node.lemmas), invariant=_each(node.invariants), proof=node.proof
            )
            return _present(**{form: node.condition, "for": _keyed(node.variables)}, let=_keyed(node.let)) | hints
        case tree.LeanForm():
            return _present(lean=node.statement.text, proof=node.proof)
        case tree.SmtForm():
            return {"smtlib": node.path, "expect": node.expect}
        case tree.SaysClaimForm():
            return {"says": node.words}
    raise ValueError("a gap has no text of its own")


def _file(node: tree.FileTree) -> dict[str, Any]:
    return _present(
        title=node.title,
        source=node.source,
        require=_level(node.require),
        use=_each(node.uses),
        units=_each(node.units),
        inputs=_keyed(node.inputs),
        assume=_each(node.assumptions),
        define={header(definition): as_data(definition) for definition in node.definitions},
        given=_keyed(node.given),
        examples=_each(node.examples),
        mint=_each(node.mint),
        claims={claim.name.text: as_data(claim) for claim in node.claims},
        table=node.table,
    )


def _table(node: tree.WrittenTable) -> dict[str, Any]:
    def join(one: tree.WrittenJoin) -> dict[str, Any]:
        is_alike = all(pair.key.text == pair.value.text for pair in one.on)
        on = _each(pair.key for pair in one.on) if is_alike else _keyed(one.on)
        return _present(table=one.table, on=on, unmatched="allowed" if one.allows_unmatched else None)

    return _present(
        key=_each(node.key),
        sequence=node.sequence and _present(by=_each(node.sequence.by), order=_each(node.sequence.order)),
        carry={one.name.text: _present(**{"from": one.source}, first=one.first) for one in node.carries},
        join={one.name.text: join(one) for one in node.joins},
        claims={claim.name.text: as_data(claim) for claim in node.claims},
    )


def header(definition: tree.WrittenDefinition) -> str:
    """Return a definition's key: its name, with its parameters if it has any."""
    return definition.name.text + (f"({', '.join(definition.parameters)})" if definition.parameters else "")


class _Dumper(yaml.SafeDumper):
    """Every scalar is read as text, so none needs quotes to keep it from being a number."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def represent_text(self, text: str) -> yaml.ScalarNode:
        needs_quotes = isinstance(text, _QuotedText) or text[:1] == "'" or not text.replace("\n", "").isprintable()
        style = '"' if needs_quotes else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(_QuotedText, _Dumper.represent_text)


def as_yaml(content: Mapping[str, Any]) -> str:
    """Return texts, lists and dicts as YAML, in which each character that does not show is an escape."""
    text = yaml.dump(dict(content), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)
    return re.sub(r"[^\n -~]", lambda found: _escaped(found[0]), text)  # Any such character stands in double quotes.


def as_json_text(content: object) -> str:
    """Return JSON on one line, which a YAML reader takes for the same text."""
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(content, ensure_ascii=False))


class PrintedTree(bytes):
    """The bytes of a claim file printed from a tree. The loader checks that tree, and a certificate holds these.

    So errors and explanations point where the tree's places do, and a replay reads the same tree from the bytes.
    """

    file: tree.FileTree

    @classmethod
    def of(cls, file: tree.FileTree) -> Self:
        """Print a tree as JSON. Its `written` may give some sections as their author wrote them.

        Raises SourceError if the text would be past a limit, so that a replay could not read it.
        """
        written = as_data(file) | dict(file.written)
        places = {entry.key.text: entry.key.place for entry in file.inputs}
        sections, values, length = [], 1, 4
        for name, section in written.items():
            lines, values, length = [], values + 2, length + len(name) + 10
            for key, part in section.items() if isinstance(section, dict) else [(None, section)]:
                lines.append(as_json_text(part) if key is None else f"  {as_json_text(key)}: {as_json_text(part)}")
                try:
                    values += _size(part) if key is None else _size({key: part}) - 1
                    _check_limits(values, length := length + len(lines[-1].encode()) + 2)
                except SourceError as error:
                    raise SourceError(error.code, error.message, places.get(key or "")) from None
            text = ",\n".join(lines)
            sections.append(f'"{name}": ' + (f"{{\n{text}\n}}" if isinstance(section, dict) else text))
        printed = cls(("{\n" + ",\n".join(sections) + "\n}\n").encode())
        printed.file = replace(file, written=written)
        return printed


def _check_limits(values: int, length: int) -> None:
    if values > limits.YAML_NODES:
        raise SourceError("limit", f"a file may hold at most {limits.YAML_NODES:,} values")
    if length > limits.FILE_BYTES:
        raise SourceError("limit", f"a file may have at most {limits.FILE_BYTES // 2**20} MiB")


def _size(data: Any) -> int:
    """Return how many values the YAML reader counts in the data. Raises SourceError if it could not read them."""
    if isinstance(data, str):
        if not data.isascii() and re.search("[\ud800-\udfff]", data):
            raise SourceError("syntax", "this holds bytes that are not text; write it in UTF-8")
        return 1 + len(data) // 32
    if isinstance(data, list):
        return 1 + sum(map(_size, data))
    if any(len(key) > _LONGEST_KEY // 6 and len(as_json_text(key)) > _LONGEST_KEY for key in data):
        raise SourceError("limit", f"a name may have at most {_LONGEST_KEY:,} characters")
    return 1 + sum(map(_size, data)) + sum(map(_size, data.values()))
