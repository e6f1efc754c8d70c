"""What each target starts from. The first seed of each is one that it accepts."""

import base64
import datetime
import io
import json
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

ROOT = Path(__file__).resolve().parents[2]
FOUND = Path(__file__).parent / "found"

_EVERY_FORM = """format: 1
use: [rates.yaml]
units: [share]
inputs:
  x: &money {type: USD, min: 0, max: 100, places: 3}
  y: *money
  c: [a, z]
  d: date
  ls: {list: {fields: {n: share}}, min_length: 1, max_length: 3}
assume: [x >= 0]
define:
  f(v, w): v * w
  k: {cases: [{when: x > 1 USD, then: 1}, {else: 2}], hit: unique, type: integer}
  m: {match: c, table: {a: 1, else: {value: 2, source: s}}}
  s: {steps: d, table: {2020-01-01: 1, over 2021-01-01: 2}, until: 2030-01-01}
  b: {brackets: x, table: {0 USD: 10%, 5 USD: standard_rate}}
  o: {fold: l in ls, start: 0, next: o + l.n, keep: all}
given: {x: 1.5, y: 2, c: a, d: 2024-01-01, ls: [{n: 1}]}
examples: [{given: {x: 2}, expect: {k: 1}}]
mint: [k, m, s, b, o]
claims:
  one: {holds: k == 1, require: z3}
  two: {always: b(x = x + e) >= b, for: {e: {type: USD, min: 0}}, lemmas: [b >= 0]}
  three: {possible: m == 2, advisory: true}
  four: {smtlib: p.smt2, expect: sat}
  five: {lean: 1 = 1, proof: rfl}
"""
_EXPRESSIONS = """round(twice(tax) / 3, 0.01 USD, half_even)
sum(l.net * l.count for l in lines if l.count > 0) + max(xs) - min(x, none)
add_months(d, n) - date(year(d), month(d), day(d)) + weekday(d + 30 day) * 1 week
allocate(x, [k + 1 for k in range(1, n)], 0.01 USD)[0]
b and c in ["a"] or not t != "Zo\\u00eb" implies 0 <= r < 1_000
root(r ** -2, n, 0.001, floor) if any(v > 0 for v in xs) else abs(mod(n, -2))
tax(x = x + 15.50 USD/hour * h, c = "z") / len(xs)
(2 m^2 * 90 minute) ** 2 / 1 kg
all(e >= 2025-01-31 for e in [d, d])"""
_CELLS = (
    "1,234.50|(1.234,5 €)|US$ 1'000-|1,00,000|7.5%|1/3|90 minute|1.5E+03|2025-01-31T00:00Z|3/4/2025|1st Jan 2025|Yes"
)
_PROBLEM = """(set-logic QF_LIA) (set-option :produce-models true) (set-info :source |a b|) ; a remark
(declare-const x Int) (define-fun s () String "a""b") (push 1) (assert (> x #x0f))
(check-sat-assuming ((> x 1))) (get-model) (pop 1) (exit)"""
_ROW = {"x": 1.5, "n": 2, "d": "2025-01-31", "b": True, "c": "a", "xs": [1, 2], "lines": [{"net": 1, "count": 2}]}
_SHEET = """<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<dimension ref="A1:D3"/><sheetData>
<row r="1">{}</row>
<row r="2"><c r="A2"><v>1.5</v></c><c r="B2"><f>1+1</f><v>2</v></c><c r="C2" s="1"><v>45000.5</v></c></row>
<row r="3"><c r="A3" t="e"><v>#N/A</v></c><c r="C3" t="d"><v>2025-01-31</v></c><c r="D3" t="b"><v>1</v></c></row>
</sheetData></worksheet>"""


def _tables():
    text = 'Title\nx,n,d,b,c,t,xs,total\n"1,234.50",2,31/01/2025,yes,a,"say ""hi""\n","[1, 2]",2469\n'
    text += "\n0.5,1,,no,z,é,[],.5\n"
    columns = {name: [value] for name, value in _ROW.items()} | {"d": [datetime.date.min], "total": [Decimal("3.0")]}
    pyarrow.parquet.write_table(pa.table(columns), saved := io.BytesIO(), compression="none", store_schema=False)
    separated = ["sep=;\r\nx;n\r\n1,5;2\r\n", "x\tn\n1\t2\n".encode("utf-16")]
    return [text, *separated, f"{json.dumps(_ROW)}\n" * 2, json.dumps([_ROW, _ROW]), saved.getvalue()]


def seeds():
    sample = (ROOT / "tests/certificates/format_1/z3.json").read_bytes()
    statement = json.loads(base64.b64decode(json.loads(sample)["payload"]))
    for obligation in statement["predicate"]["obligations"]:
        obligation.pop("statement", None)  # long, and only for readers
    nodes = [("VAR", [], "time"), ("CONST", [], "0/1"), ("LE", [1, 0], ""), ("BOUND", [], "N0"), ("LAMBDA", [2], "N")]
    statement["predicate"]["obligations"][0]["argument"] |= {
        "nodes": [{"op": op, "args": args, "data": data} for op, args, data in nodes],
        "steps": [{"kind": "lemma", "parts": [2]}, {"kind": "induction", "parts": [1, 4]}],
    }
    rules = [path for folder in ("examples", "benchmarks/claims") for path in sorted((ROOT / folder).glob("*.yaml"))]
    headers = (f'<c r="{at}1" t="str"><v>{name}</v></c>' for at, name in zip("ABCD", "xndb", strict=True))
    written = {
        "claim_file": [_EVERY_FORM, *map(Path.read_bytes, rules)],
        "lock": [statement["predicate"]["sources"]["files"]["pay.yaml.lock"]["text"]],
        "expression": _EXPRESSIONS.splitlines(),
        "smtlib": [_PROBLEM, "(assert true)(check-sat)", '(echo "unsat")(include "a")(reset)'],
        "cell": _CELLS.split("|"),
        "table": _tables(),
        "sheet": [_SHEET.format("".join(headers))],
        "envelope": [sample],
        "certificate": [json.dumps(statement)],
    }
    return {name: [one if isinstance(one, bytes) else one.encode() for one in some] for name, some in written.items()}


def found(name):
    """The inputs that once showed a fault."""
    return [path.read_bytes() for path in sorted((FOUND / name).glob("*"))]
