"""Runs a recurrence row by row, as one compiled loop on Python's integers. The provers check each of its steps.

All that does not rest on the state is worked out on columns first, so the loop holds only the arithmetic of the state.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from math import inf
from typing import Any, cast

import numpy as np

from proofmint.claims.core.binding import replace
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.terms import BOOL, Op, RecordSort, Scalar, Term, choose, field, make, variable, walk
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.integer_columns import Amounts, Rows, narrowed
from proofmint.claims.lower.loops.bodies import PlanChooser
from proofmint.claims.lower.loops.frames import Evaluation, FrameProgram
from proofmint.claims.lower.loops.nested import Records, ValueColumn
from proofmint.claims.lower.plan import Plan, PlanNode, Range
from proofmint.claims.lower.unrolling import UNROLLED_OPS, Basics
from proofmint.proposer.planning import draft_plan

MOST_BITS = 3_400  # A carried number has at most about 1,000 digits.
_STATE_LIMIT = 2**128
_CODE = {
    Op.ADD: "{} + {}", Op.SUB: "{} - {}", Op.MUL: "{} * {}", Op.DIV: "{} // {}",
    Op.MIN: "{0} if {0} < {1} else {1}", Op.MAX: "{0} if {0} > {1} else {1}", Op.IF: "{1} if {0} else {2}",
    Op.LE: "{} <= {}", Op.LT: "{} < {}", Op.EQ: "{} == {}", Op.NOT: "not {}", Op.AND: "{} and {}", Op.OR: "{} or {}",
}  # fmt: skip
_CompiledLoop = Callable[..., list[tuple[int, ...]] | None]


class Recurrence:
    """The next value of each number in a state, as arithmetic on the state and on `operands`."""

    def __init__(self, states: Sequence[Term], nexts: Mapping[Term, Term], operands: Sequence[Term]) -> None:
        self._states, self._leaves, self._operands = states, list(nexts), FrameProgram(operands)
        self._nexts = make(Op.LIST, *(choose(one, 1, 0) if one.sort is BOOL else one for one in nexts.values()))

    @staticmethod
    def of(nexts: Mapping[Term, Term]) -> "Recurrence | None":
        """Return the recurrence of these variables and their rewritten next values, or None if a list rests on them."""
        leaves = dict(pair for var, term in nexts.items() for pair in _leaves(var, term))
        names = {var.data for var in nexts}

        def is_step(term: Term) -> bool:
            is_open_power = term.op is Op.POW and term.args[1].op is not Op.CONST
            is_arithmetic = term.op in UNROLLED_OPS and term.op is not Op.VAR and not is_open_power
            return is_arithmetic and (term.op is Op.CONST or not names.isdisjoint(term.free))

        operands = [part for part in walk(leaves.values(), into=is_step) if not (is_step(part) or part in leaves)]
        is_flat = all(isinstance(one.sort, Scalar) for one in leaves)
        return (
            Recurrence(list(nexts), leaves, operands)
            if is_flat and all(names.isdisjoint(one.free) for one in operands)
            else None
        )

    def run(
        self, cells: Mapping[Term, ValueColumn], first: Mapping[Term, ValueColumn], counts: Rows, plans: PlanChooser
    ) -> list[ValueColumn] | None:
        """Return the state after each row, or None. Sequences of `counts` rows follow each other, each from `first`."""
        found = Evaluation(self._operands, cells, int(counts.sum()), plans)
        operands = cast(dict[Term, Amounts], found.columns)
        starts = [one for var in self._states for one in _flat(first[var])]
        if found.is_left.any() or any(one.over is not None for one in starts):
            return None
        columns = [leaf for one in operands.values() for leaf in one.leaves]
        terms, steps = self._terms(operands), [one.step for one in starts]
        for _ in range(len(steps) + 2):  # A next value may need a finer step than the first.
            ranges = [Range(step, -_STATE_LIMIT, _STATE_LIMIT) for step in steps]
            ranges += [Range(one.step, *one.extremes) for one in columns]
            plan = draft_plan(terms, {variable(f"v{at}"): one for at, one in enumerate(ranges)})
            finer = [
                common_step(step, plan.results[term].step) or step for step, term in zip(steps, terms, strict=True)
            ]
            if finer == steps:
                break
            steps = finer
        else:
            return None
        if (loop := _compiled(plan, terms, steps)) is None:
            return None
        rows = zip(*(one.units.tolist() for one in columns), range(counts.sum()), strict=True)
        each_start = zip(
            *(one.in_steps(step).units.tolist() for one, step in zip(starts, steps, strict=True)), strict=True
        )
        states: list[tuple[int, ...]] = []
        for count, start in zip(counts.tolist(), each_start, strict=True):
            if (more := loop(islice(rows, count), *start)) is None:
                return None
            states += more
        numbers = np.array(states, object).T
        leaves = (Amounts(narrowed(units), step) for units, step in zip(numbers, steps, strict=True))
        return [_nested(first[var], leaves) for var in self._states]

    def _terms(self, operands: Mapping[Term, Amounts]) -> list[Term]:
        """Return the next values on a variable for each leaf of the state, and then for each of the operands."""
        variables = (variable(f"v{at}") for at in range(len(self._leaves) + 2 * len(operands)))
        standing = {}
        for term in (*self._leaves, *operands):
            is_fraction = term in operands and operands[term].over is not None
            value = next(variables) / next(variables) if is_fraction else next(variables)
            standing[term] = value.eq(1) if term.sort is BOOL else value
        return list(map(Basics(Deadline(inf)).flat, replace(self._nexts, standing).args))


def _leaves(var: Term, term: Term) -> Iterator[tuple[Term, Term]]:
    """Yield each part of a state that is no record, with its next value."""
    if not isinstance(var.sort, RecordSort):
        yield var, term
        return
    for name, _ in var.sort.fields:
        yield from _leaves(field(var, name), _field_of(term, name))


def _field_of(record: Term, name: str) -> Term:
    if record.op is Op.IF:
        return choose(record.args[0], _field_of(record.args[1], name), _field_of(record.args[2], name))
    return record.args[record.data.index(name)] if record.op is Op.RECORD else field(record, name)


def _flat(column: ValueColumn) -> list[Amounts]:
    if isinstance(column, Records):
        return [leaf for part in column.fields.values() for leaf in _flat(part)]
    return [cast(Amounts, column)]


def _nested(like: ValueColumn, leaves: Iterator[Amounts]) -> ValueColumn:
    if isinstance(like, Records):
        return Records({name: _nested(part, leaves) for name, part in like.fields.items()})
    return next(leaves)


def _compiled(plan: Plan, terms: Sequence[Term], steps: Sequence[Fraction]) -> _CompiledLoop | None:
    """Return a function of the rows and the first state that gives each next state, or None once one is out of range.

    Its source holds only numbers and names of our own making.
    """
    results = [plan.results[term] for term in terms]
    names: dict[PlanNode, str] = {node: var.data for var, node in plan.inputs.items()}
    needed, lines = {one.node for one in results}, list[str]()
    for node in reversed(plan.nodes):
        needed.update(node.args if node in needed else ())
    for node in (one for one in plan.nodes if one in needed and one not in names):
        if node.op is not Op.CONST and node.op not in _CODE:
            return None
        names[node] = f"({node.least:#x})" if node.op is Op.CONST else f"n{len(lines)}"
        if node.op is not Op.CONST:
            lines.append(f"{names[node]} = {_CODE[node.op].format(*(names[arg] for arg in node.args))}")
    if any(one.over for one in results):
        return None
    state = "".join(f"v{at}, " for at in range(len(steps)))
    values = "".join(
        f"{names[one.node]} * {int(one.step / step):#x}, " for one, step in zip(results, steps, strict=True)
    )
    is_within = " and ".join(f"{-_STATE_LIMIT:#x} <= v{at} <= {_STATE_LIMIT:#x}" for at in range(len(steps)))
    lines = [f"if not ({is_within}): return None", *lines, f"{state}= after = {values}", "states.append(after)"]
    cells = "".join(f"v{at}, " for at in range(len(steps), len(plan.ranges)))
    source = f"def loop(rows, {state}):\n states = []\n for {cells}_, in rows:\n  " + "\n  ".join(lines)
    made: dict[str, Any] = {}
    exec(source + "\n return states", made)
    return cast(_CompiledLoop, made["loop"])
