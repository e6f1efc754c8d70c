"""The JSON Schema of claim files, for editors. It knows their shape; `verify` alone knows their meaning."""

from typing import Any

from proofmint.claims.core.rule import Level
from proofmint.claims.core.terms import Mode
from proofmint.claims.syntax.table_reader import CARRY_KEYS, JOIN_KEYS, SEQUENCE_KEYS, TABLE_KEYS, UNMATCHED
from proofmint.claims.syntax.yaml_reader import CLAIM_FORMS, COMMON_CLAIM_KEYS, COMMON_TYPE_KEYS, FORMAT, FORMS, KEYS

Schema = dict[str, Any]


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _names(value: Schema) -> Schema:
    return {"type": ["object", "null"], "additionalProperties": value}


def _one_or_many(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": ["array", "null"], "items": item}]}


def _mapping(keys: tuple[str, ...], *required: str, **own: tuple[Schema, str]) -> Schema:
    """Return the schema of a mapping. `own` has the keys that mean something else here, or stand only here."""
    described = _KEYS | own
    properties = {key: {**described[key][0], "description": described[key][1]} for key in keys}
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


_SCALAR, _EXPRESSION, _TYPE, _VALUE = map(_ref, ("scalar", "expression", "type", "value"))
_KEYS: dict[str, tuple[Schema, str]] = {
    "format": ({"enum": [FORMAT, str(FORMAT)]}, "The version of this format."),
    "title": (_SCALAR, "Carried into reports."),
    "source": (_SCALAR, "A citation."),
    "use": (_one_or_many(_SCALAR), "Files whose units, inputs, assumptions and definitions are taken in."),
    "units": (_one_or_many(_SCALAR), "Extra units, each a dimension of its own."),
    "inputs": (_names(_TYPE), "The facts that vary from case to case, with their types."),
    "assume": (_one_or_many(_EXPRESSION), "What every legal case meets."),
    "define": (_names(_EXPRESSION), "Definitions, in any order. A name with parameters is a function."),
    "given": (_names(_VALUE), "The facts of one case."),
    "examples": (_one_or_many(_ref("example")), "Cases with the values that definitions must have."),
    "mint": (_one_or_many(_SCALAR), "Definitions to issue as verified values for the given case."),
    "claims": (_names(_ref("claim")), "What to check."),
    "require": ({"enum": [level.value for level in Level]}, "The least checker that counts."),
    "type": (_TYPE, "A unit, number, integer, bool, date, time, datetime, text, or a list of names."),
    "min": (_SCALAR, "The least value, inclusive."),
    "max": (_SCALAR, "The greatest value, inclusive."),
    "places": (_SCALAR, "The most decimal places."),
    "list": (_TYPE, "The type of each item."),
    "min_length": (_SCALAR, "The fewest items."),
    "max_length": (_SCALAR, "The most items."),
    "fields": (_names(_TYPE), "The fields of a record."),
    "pattern": (_SCALAR, "A regular expression that reads the record from a text, with a named group for each field."),
    "optional": ({"enum": [True, False, "true", "false"]}, "It may be absent, which present(x) tells."),
    "default": (_VALUE, "The value that it has where it is absent."),
    "within": (_SCALAR, "How far a claimed value may be off. The definition's own value stays exact."),
    "value": (_EXPRESSION, "An expression."),
    "let": (_names(_EXPRESSION), "Local names, each of which may use those before it."),
    "record": (_names(_EXPRESSION), "The fields of a record, with their values."),
    "cases": ({"type": "array", "items": _ref("row")}, "Rows with conditions."),
    "hit": ({"enum": ["first", "unique"]}, "With unique, two rows that hold are a failure."),
    "when": (_EXPRESSION, "The row's condition."),
    "then": (_EXPRESSION, "The row's value."),
    "else": (_EXPRESSION, "The value where no other row holds."),
    "match": (_EXPRESSION, "The name to look up."),
    "steps": (_EXPRESSION, "The number, date or time to look up among ascending thresholds."),
    "until": (_SCALAR, "The last number, date or time that the table covers."),
    "brackets": (_EXPRESSION, "The amount to which each rate applies in part."),
    "table": (_names(_EXPRESSION), "The rows."),
    "fold": (_SCALAR, "`name in list`."),
    "start": (_EXPRESSION, "The value before the first item."),
    "next": (_EXPRESSION, "The value after an item. The definition's own name is the value so far."),
    "keep": ({"enum": ["all", "last"]}, "With all, the list of the values after each item."),
    "says": (_SCALAR, "In words, for a model to draft and a person to approve with `verify review`."),
    "solve": (_SCALAR, "The name of the unknown."),
    "where": (_SCALAR, "The equation."),
    "from": (_SCALAR, "The least value of the unknown."),
    "to": (_SCALAR, "The greatest value of the unknown."),
    "step": (_SCALAR, "The root is rounded to a multiple of this."),
    "mode": ({"enum": [mode.value for mode in Mode]}, "How the root is rounded."),
    "workbook": (_SCALAR, "The path of an XLSX or XLSM file."),
    "cell": (_SCALAR, "The cell to read, like Calc!B42, or a defined name."),
    "python": (_SCALAR, "The path of a Python module. It is read, and not imported."),
    "function": (_SCALAR, "The function to read."),
    "dmn": (_SCALAR, "The path of a DMN model."),
    "decision": (_SCALAR, "The decision to read, or one of its components, like Approval.Status."),
    "with": (_names(_EXPRESSION), "Cells, parameters or input data, with their values. Numbers cross without a unit."),
    "invariant": (_one_or_many(_EXPRESSION), "A hint: what holds after any number of items."),
    "lemmas": (_one_or_many(_EXPRESSION), "Hints: conditions to prove first."),
    "using": (_one_or_many(_SCALAR), "Hints: earlier `always` claims, of this file or of a used one."),
    "holds": (_EXPRESSION, "True of the given case."),
    "always": (_EXPRESSION, "True, and never failing, in every legal case."),
    "possible": (_EXPRESSION, "True in some legal case."),
    "for": (_names(_TYPE), "More names to range over."),
    "lean": (_SCALAR, "A closed Lean proposition."),
    "proof": (_SCALAR, "One Lean term or `by` block."),
    "smtlib": (_SCALAR, "The path of an SMT-LIB problem."),
    "expect": ({"anyOf": [{"enum": ["sat", "unsat"]}, _names(_VALUE)]}, "Z3's answer, or an example's values."),
    "advisory": ({"enum": [True, False, "true", "false"]}, "Reported, but it does not decide the run."),
}


def _table_section() -> Schema:
    columns = _one_or_many(_SCALAR)
    by = columns, "Rows that agree in these form one sequence."
    order = columns, "What orders a sequence. `as_written` is the order of the file."
    carry = {
        "from": (_SCALAR, "The definition whose right value on the row before is taken."),
        "first": (_VALUE, "The value on the first row of a sequence."),
    }
    join = {
        "table": (_SCALAR, "The name under which --table gives the other file."),
        "on": ({"anyOf": [columns, _names(_SCALAR)]}, "The columns that must agree, or each with the other table's."),
        "unmatched": ({"enum": list(UNMATCHED)}, "Whether a row of the other table may match nothing."),
    }
    claim = {"anyOf": [_SCALAR, _mapping(("holds", "let", *COMMON_CLAIM_KEYS), "holds")]}
    return _mapping(
        TABLE_KEYS,
        key=(columns, "No two rows may agree in all of these inputs or columns."),
        sequence=(_mapping(SEQUENCE_KEYS, "order", by=by, order=order), "Which row comes before which."),
        carry=(_names(_mapping(CARRY_KEYS, "from", **carry)), "Inputs that come from the row before."),
        join=(_names(_mapping(JOIN_KEYS, "table", "on", **join)), "Inputs that come from another table."),
        claims=(_names(claim), "Conditions on `rows`, the list of each row's inputs and right values."),
    )


def claim_file_schema() -> Schema:
    forms = [_mapping((form, *keys, "let", "source", "within", "type"), form) for form, keys in FORMS.items()]
    claims = [_mapping((form, *keys, *COMMON_CLAIM_KEYS), form) for form, keys in CLAIM_FORMS.items()]
    types = [
        {"type": "array", "items": _SCALAR, "minItems": 1},
        _mapping(("type", "min", "max", "places", *COMMON_TYPE_KEYS), "type"),
        _mapping(("list", "min_length", "max_length", *COMMON_TYPE_KEYS), "list"),
        _mapping(("fields", "pattern", *COMMON_TYPE_KEYS), "fields"),
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Proofmint claim file",
        **_mapping(KEYS, table=(_table_section(), "For `verify batch`: what spans rows and files.")),
        "$defs": {
            # An editor's YAML reader turns some text into numbers, truth values or null.
            "scalar": {"not": {"type": ["array", "object"]}},
            "value": {"anyOf": [_SCALAR, {"type": "array", "items": _VALUE}, _names(_VALUE)]},
            "type": {"anyOf": [_SCALAR, *types]},
            "expression": {"anyOf": [_SCALAR, {"type": "array", "items": _EXPRESSION}, *forms]},
            "row": {
                "anyOf": [
                    _mapping(("when", "then", "let", "source"), "when", "then"),
                    _mapping(("else", "let", "source"), "else"),
                ]
            },
            "example": _mapping(("given", "expect", "source"), "expect"),
            "claim": {"anyOf": [_SCALAR, *claims]},
        },
    }
