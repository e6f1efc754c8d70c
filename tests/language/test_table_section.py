import jsonschema
import pytest
import yaml

from proofmint.claims.check.loader import load
from proofmint.claims.syntax.printer import as_data, as_yaml
from proofmint.claims.syntax.schema import claim_file_schema
from proofmint.pipeline.support.files import DiskFiles

RULE = """\
inputs:
  pay: GBP
  before: {type: GBP, min: 0}
  day: date
  shifts: {list: {fields: {hours: number}}}
define:
  so_far: before + pay
  twice(x): 2 * x
claims:
  grows: {always: pay >= 0 implies so_far >= before}
"""
TABLE = """\
table:
  key: [Staff no, day]
  sequence: {by: Staff no, order: [day, as_written]}
  carry:
    before: {from: so_far, first: 0}
  join:
    shifts: {table: hours, on: {Staff no: id}, unmatched: allowed}
  claims:
    total: {let: {each: '[r.pay for r in rows]'}, holds: sum(each) > 0, advisory: true, require: lean}
"""
ORDER = "sequence: {order: day}, "


def test_the_section_prints_back_and_fits_the_schema(write):
    file = load(write(RULE + TABLE), DiskFiles())
    printed = as_yaml(as_data(file.documents[-1]))
    assert as_data(load(write(printed, "again.yaml"), DiskFiles()).documents[-1]) == as_data(file.documents[-1])
    jsonschema.validate(yaml.load(RULE + TABLE, yaml.BaseLoader), claim_file_schema())
    (join,), (claim,) = file.table.joins, file.table.claims
    assert [(own.name, other) for own, other in join.on] == [("Staff no", "id")]
    assert join.allows_unmatched and file.table.sequence.is_as_written
    assert (claim.advisory, claim.require, list(claim.fields)) == (True, "lean", ["pay"])


def test_it_is_no_part_of_the_rule(write, check):
    assert load(write(RULE + TABLE), DiskFiles()).digest == load(write(RULE, "bare.yaml"), DiskFiles()).digest
    assert [(claim.name, claim.status) for claim in check(RULE + TABLE).claims] == [("grows", "verified")]
    write(RULE + "table: {key: [], nonsense: 1}", "used.yaml")
    assert not load(write("use: used.yaml"), DiskFiles(), for_rows=True).table.key


@pytest.mark.parametrize(
    ("section", "at", "said"),
    [
        ("keys: [day]", "keys", "did you mean `key`"),
        ("key: []", "[]", "at least one"),
        ("key: [day, day]", "day]", "twice"),
        ("key: so_far", "so_far", "is a definition"),
        ("key: shifts", "shifts", "is a list"),
        ("sequence: {by: day}", "{by", "`order: as_written`"),
        ("sequence: {by: day, order: day}", "day}", "is under `by`"),
        ("sequence: {order: [as_written, day]}", "as_written", "must come last"),
        ("carry: {before: {from: so_far}}", "before", "add `sequence"),
        (ORDER + "carry: {before: so_far}", "so_far", "write `before: {from:"),
        (ORDER + "carry: {befor: {from: so_far}}", "befor", "did you mean `before`"),
        (ORDER + "carry: {before: {from: sofar}}", "sofar", "did you mean `so_far`"),
        (ORDER + "carry: {before: {from: twice}}", "twice", "is a function"),
        (ORDER + "carry: {before: {from: day}}", "day}}", "cannot take `day`"),
        (ORDER + "carry: {before: {from: so_far, first: -1}}", "-1", "0.00"),
        (ORDER + "carry: {before: {from: so_far, first: so_far}}", "so_far}", "itself carried"),
        ("sequence: {order: before}, carry: {before: {from: so_far}}", "before}", "is carried"),
        ("join: {pay: {table: t, on: day}}", "pay", "a join gives rows"),
        ("join: {shifts: {table: hours.csv, on: day}}", "hours.csv", "--table hours=hours.csv"),
        ("join: {shifts: {table: t}}", "{table", "`on` is missing"),
        ("join: {shifts: {table: t, on: day, unmatched: allow}}", "allow", "did you mean `allowed`"),
        ("claims: {grows: len(rows) > 0}", "grows", "already has a claim"),
        ("key: day, claims: {key_is_unique: len(rows) > 0}", "key_is", "already has a claim"),
        ("claims: {c: pay > 0}", "c: pay", "does not read `rows`"),
        ("claims: {c: {always: len(rows) > 0}}", "c: {", "has `holds`"),
        ("claims: {c: all(r.pai > 0 for r in rows)}", "r.pai", "did you mean `pay`"),
        ("claims: {c: sum(r.pay for r in rows) == 5 EUR}", "sum", "does not convert"),
        (ORDER + "carry: {before: {from: so_far}}, claims: {c: so_far * len(rows) > 0}", "c: so", "differs from row"),
    ],
)
def test_an_error_has_its_place_and_its_fix(diagnostics, section, at, said):
    line = f"table: {{{section}}}"
    (found,) = diagnostics(RULE + line)
    assert said in found.message
    assert found.line == 11 and line[found.column - 1 :].startswith(at)
