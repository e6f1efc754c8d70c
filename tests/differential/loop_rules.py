"""Generates rules with lists and loops, and compares what plans compute for them with the exact evaluator.

For a long run: python -m tests.differential.loop_rules FIRST_SEED LAST_SEED
"""

import json
import random
import sys
import tempfile
import threading
from collections import Counter
from fractions import Fraction
from math import lcm
from pathlib import Path

import numpy as np

from proofmint.claims.check.loader import load
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.rule import Level
from proofmint.claims.core.terms import Mode
from proofmint.claims.lower.integer_columns import Amounts, narrowed
from proofmint.claims.lower.loops.nested import Lists, Records, column_of, value_at
from proofmint.claims.lower.rows import EvaluatedRow, RowRule
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.leaves import RowGroup
from proofmint.pipeline.features.batch.planned import PlannedGroup, Planner
from proofmint.pipeline.support.files import DiskFiles

INPUTS = {
    "a": {"type": "number", "places": 2},
    "n": "integer",
    "day": "date",
    "off": {"list": "date"},
    "xs": {"list": "number"},
    "grid": {"list": {"list": "integer"}},
    "lines": {
        "list": {"fields": {"net": "number", "kind": ["p", "q"], "cut": {"type": "integer", "optional": "true"}}}
    },
}


class LoopRules:
    """Each method returns an expression of one type. `scope` holds the numbers that loops around it bind."""

    def __init__(self, seed):
        self.random, self.define, self.names = random.Random(seed), {}, 0

    def name(self, start):
        self.names += 1
        return f"{start}{self.names}"

    def pick(self, *forms):
        form = self.random.choice(forms)
        return form() if callable(form) else form

    def number(self, depth, scope):
        if depth <= 0:
            return self.pick("a", "n", "2", "0.5", "(1/3)", *scope, *scope[-2:] * 2)
        x, xs, c = (lambda of=of: of(depth - 1, scope) for of in (self.number, self.numbers, self.condition))
        y = lambda: self.number(self.random.randrange(depth), scope)  # noqa: E731
        return self.pick(
            lambda: f"({x()} {self.pick('+', '-', '*', '+', '/')} {y()})",
            lambda: f"({x()} {self.pick('+', '-', '*')} {y()})",
            lambda: f"round({x()}, {self.pick('1', '0.01')}, {self.pick(*Mode)})",
            lambda: f"({x()} if {c()} else {y()})",
            lambda: f"{self.pick('sum', 'sum', 'len', 'min', 'max')}({xs()})",
            lambda: f"{self.pick('sum', 'len')}({xs()})",
            lambda: f"{xs()}[{self.pick('0', '0', '1', 'n', y)}]",
            lambda: f"({y()} ** {self.pick('n', '2', '(n - 2)')})",
            lambda: self.fold(depth, scope, keep=False),
            lambda: self.pick(
                f"workdays(day, day + n * 5 day, {self.pick('off', '[2025-01-06]')})",
                "((add_workdays(day, n * 3 - 4, off) - day) / 1 day)",
            ),
        )

    def condition(self, depth, scope):
        item = self.name("t")
        compared = lambda: f"{self.number(depth, scope)} {self.pick('<', '<=', '==', '!=')} {self.number(0, scope)}"  # noqa: E731
        if depth <= 0:
            return compared()
        xs, test = lambda: self.numbers(depth - 1, scope), lambda: self.condition(depth - 1, [*scope, item])
        return self.pick(
            compared,
            lambda: f"{self.pick('all', 'any')}({test()} for {item} in {xs()})",
            lambda: f"{self.pick('all', 'any')}(1 / {item} < {self.number(0, scope)} for {item} in {xs()})",
            lambda: f"({compared()} {self.pick('and', 'or', 'implies')} {self.condition(depth - 1, scope)})",
            lambda: f"({self.number(0, scope)} in {xs()})",
            lambda: f"({xs()} == {xs()})",
        )

    def numbers(self, depth, scope):
        if depth <= 0:
            constant = self.pick("range(18)", "[j * j - 4 for j in range(18)]")
            return self.pick("xs", "xs", "range(n)", "range(-2, n)", "[a, 1, n]", constant, "[l.net for l in lines]")
        item, xs = self.name("i"), lambda: self.numbers(depth - 1, scope)
        inner, grid = [*scope, item], self.pick("grid", "distinct(grid)")
        fields = [*scope, f"{item}.net", self.pick(f"{item}.cut", *[f"({item}.cut if present({item}.cut) else 0)"] * 3)]
        return self.pick(
            lambda: f"[{self.number(depth - 1, inner)} for {item} in {xs()}]",
            lambda: f"[{self.number(depth - 1, inner)} for {item} in {xs()} if {self.condition(depth - 1, inner)}]",
            lambda: f"[{self.number(depth - 1, fields)} for {item} in {self.lines()}]",
            lambda: f"[sum({self.number(depth - 1, inner)} for {item} in row) for row in {grid}]",
            lambda: f"{self.pick('sorted', 'distinct')}({xs()})",
            lambda: f"sorted({xs()}, reverse = true)",
            lambda: f"{xs()}[{self.pick('', '1', 'n')}:{self.pick('3', '9', 'n')}]",
            lambda: f"({xs()} if {self.condition(depth - 1, scope)} else {xs()})",
            lambda: f"allocate(round({self.number(0, scope)}, 0.01, up), [abs({item}) for {item} in {xs()}], 0.01)",
            lambda: f"range({self.pick('mod(n, 3)', f'mod({self.number(0, scope)}, 4)')})",
            lambda: self.fold(depth, scope, keep=True),
        )

    def lines(self):
        return self.pick(
            "lines", "distinct(lines)", "sorted(lines, key = net)", '[m for m in lines if m.kind == "p"]', "lines[1:]"
        )

    def fold(self, depth, scope, *, keep):
        """Define a function of the scope that is a fold, with a number, a record or a list as its running value."""
        name, item, own = self.name("f"), self.name("k"), [self.name("p") for _ in scope[-2:]]
        fold = {"fold": f"{item} in {self.numbers(depth - 1, own)}"} | ({"keep": "all"} if keep else {})
        call, inner = f"{name}({', '.join(scope[-2:] or ['0'])})", [*own, item]
        step = lambda *state: f"{state[0]} {self.pick('+', '-', '* 1.05 +')} {self.number(depth - 1, [*inner, *state])}"  # noqa: E731
        match self.random.randrange(4):
            case 0:
                state = f"{name}.u", f"{name}.v"
                start, after = (
                    {"u": self.number(0, own), "v": "1"},
                    {"u": step(*state), "v": f"max({item}, {state[0]})"},
                )
                fold |= {"start": {"record": start}, "next": {"record": after}}
                value = f"[r.u - r.v for r in {call}]" if keep else f"{call}.u"
            case 1:
                kept = f"[{step('s')} for s in {name} if s != {item}]"
                fold |= {"start": "xs", "next": self.pick(kept, f"{name}[1:] if {item} > 0 else {kept}")}
                value = f"[sum(r) for r in {call}]" if keep else f"sum({call})"
            case _:
                fold |= {"start": self.number(0, own), "next": step(name)}
                value = call
        self.define[f"{name}({', '.join(own or ['unused'])})"] = fold
        return value

    def rule(self):
        result = self.random.choice([self.number, self.number, self.numbers, self.condition])(3, [])
        return json.dumps({"inputs": INPUTS, "define": self.define | {"y": result}, "mint": ["y"]})

    def facts(self, has_huge):
        draw = self.random

        def whole():
            is_huge = has_huge and draw.random() < 0.05
            return Fraction(draw.choice([2**62, 2**63 - 1, -(2**63), 10**25]) if is_huge else draw.randint(-3, 9))

        def some(each):
            return tuple(each() for _ in range(draw.choice([0, 1, 2, 2, 3, 3, 4, 7])))

        def line():
            cut = {"present?": (is_there := draw.random() < 0.8), "value!": whole() * is_there}
            return {"net": whole() / 10, "kind": draw.choice("pq"), "cut": cut}

        return {
            "a": whole() / draw.choice([1, 100]),
            "n": Fraction(200_000 if has_huge and draw.random() < 0.04 else draw.randint(-1, 6)),
            "day": Fraction(739250 + draw.randrange(14)),
            "off": some(lambda: Fraction(739250 + draw.randrange(20))),
            "xs": some(lambda: whole() / draw.choice([1, 1, 2])),
            "grid": some(lambda: some(whole)[:2]),
            "lines": some(line),
        }


def on_steps(column):
    """Return a column of fractions as a table's reader gives it: in one step, with no denominators."""
    if isinstance(column, Records):
        return Records({name: on_steps(part) for name, part in column.fields.items()})
    if isinstance(column, Lists):
        return Lists(column.starts, column.counts, on_steps(column.items))
    below = lcm(*column.over.tolist())
    return Amounts(narrowed(column.units.astype(object) * (below // column.over)), Fraction(1, below))


def compare(path, rows, z3, *, as_fractions=False):
    """Assert that plans give each row the evaluator's values, or none where it fails. Return counts of the outcomes."""
    file = load(str(path), DiskFiles(), for_rows=True)
    texts = Texts({"p": 0, "q": 1})
    results = {named.name: named for named in file.mint}
    names = {"inputs": tuple(rows[0]), "claimed": (), "counted": (), "constants": {}, "claims": {}}
    check = RowRule(rule=file.rule, digest="", level=Level.Z3, results=results, codes={"p": 0, "q": 1}, **names)
    cells = {name: column_of([row[name] for row in rows], check.kinds[name], texts.number) for name in rows[0]}
    group = RowGroup(
        np.arange(len(rows)), cells if as_fractions else {name: on_steps(one) for name, one in cells.items()}
    )
    found, outcomes = {}, Counter()
    for planned in Planner(check, z3, threading.Lock(), 300).compute(group):
        for at, row in enumerate(planned.rows.tolist()) if isinstance(planned, PlannedGroup) else ():
            right = planned.computed.right
            found[row] = {name: value_at(right[name], check.kinds[name], at, texts.value) for name in results}
            outcomes["wide" if planned.computed.is_wide[at] else "fast"] += 1
    for at, facts in enumerate(rows):
        try:
            with Deadline.after(300).enforced():
                expected = EvaluatedRow(check, facts, {}).right
        except Failure:
            expected = None
        except LimitReached:
            continue
        assert at not in found or found[at] == expected, (Path(path).read_text(), facts, found[at], expected)
        outcomes["fails" if expected is None else "left"] += at not in found
    return outcomes


def trial(seed, folder, z3):
    """Compare one generated rule on generated rows."""
    rules, path = LoopRules(seed), Path(folder, f"loops{seed}.yaml")
    path.write_text(rules.rule())
    return compare(path, [rules.facts(seed % 3 == 0) for _ in range(30)], z3, as_fractions=seed % 7 == 0)


if __name__ == "__main__":
    from proofmint.z3_checks.process import Z3

    total, solver = Counter(), Z3()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(*map(int, sys.argv[1:])):
            total += (one := trial(number, scratch, solver))
            if one["left"]:
                print(number, dict(one))
    solver.close()
    print(dict(total))
