"""Evaluates rewritten terms on columns. Plans do the arithmetic, and this hands them their lanes.

A frame has a lane for each row, for each item of some lists, or for each fold that is still running. A term is worked
out in the outermost frame that binds all its variables, and once there.

Invariants:
- In a row that is not left, each of the program's terms has the evaluator's value wherever that has one. Both sides of
  a branch are worked out, so a part that would fail or is not reached has some value, on which nothing depends.
- A lane that no plan takes, or whose loop is too long, leaves its row. Nothing may be read from such a row.
- Every plan that ran is in `Evaluation.plans`.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from proofmint.claims.core import limits
from proofmint.claims.core.binding import close, opened
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.operators import UnknownOperator
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import Op, Scalar, Term, walk
from proofmint.claims.lower.integer_columns import FAR, Amounts, Flags, Rows, narrowed
from proofmint.claims.lower.loops import list_steps
from proofmint.claims.lower.loops.bodies import PlanChooser, PlannedBody
from proofmint.claims.lower.loops.guards import guards_of
from proofmint.claims.lower.loops.nested import MOST_ITEMS, Lists, Records, ValueColumn, blank, stacked
from proofmint.claims.lower.loops.turns import increment_of, take_turns
from proofmint.claims.lower.loops.unrounded import PLANNED_OPS, unrounded_parts
from proofmint.claims.lower.plan import Plan

_MOST_TURNS = limits.EVALUATION_STEPS // 4  # These are one row's, with the loops around them. A turn takes four steps.
_STEPS = PLANNED_OPS - {Op.VAR}
_REDUCED: dict[Op, np.ufunc] = {Op.SUM: np.add, Op.LEAST: np.minimum, Op.GREATEST: np.maximum}


class FrameProgram:
    """Rewritten terms, with the bodies that have been cut out of them. Any thread may use it."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = tuple(terms)
        self._bodies: dict[tuple[tuple[Term, ...], frozenset[str]], PlannedBody] = {}
        self._opened: dict[Term, tuple[Term, Term]] = {}
        self.written: dict[Term, ValueColumn] = {}  # Lists of constants, in one lane, serve every evaluation.
        self._increments: dict[Term, Term | None] = {}
        self._guards: dict[tuple[Term, ...], dict[Term, Term]] = {}

    def body(self, terms: tuple[Term, ...], names: frozenset[str]) -> PlannedBody:
        """Return the body for these terms in a frame that binds these names. What reads none of them is an operand."""
        if (terms, names) not in self._bodies:
            unrounded = unrounded_parts(terms)
            self._bodies[terms, names] = PlannedBody(
                terms,
                lambda part: _is_step(part) and (part in unrounded or not (part.free and names.isdisjoint(part.free))),
            )
        return self._bodies[terms, names]

    def open(self, function: Term) -> tuple[Term, Term]:
        """Return a LAMBDA's variable and its body, the same on each call."""
        return self._opened.get(function) or self._opened.setdefault(function, opened(function))

    def guard(self, loop: Term, roots: tuple[Term, ...]) -> Term | None:
        """Return the condition outside which these terms do not depend on a loop in them, or None."""
        if roots not in self._guards:
            self._guards[roots] = guards_of(roots)
        return self._guards[roots].get(loop)

    def increment(self, turn: Term) -> Term | None:
        """Return the LAMBDA from an item to what a fold's turn adds for it, or None unless adding is all it does."""
        if turn not in self._increments:
            so_far, inner = opened(turn)
            var, body = opened(inner)
            self._increments[turn] = (added := increment_of(body, so_far)) and close(var, added)
        return self._increments[turn]


class Evaluation:
    """The values of a program's terms on some rows."""

    def __init__(
        self, program: FrameProgram, inputs: Mapping[Term, ValueColumn], count: int, choose: PlanChooser
    ) -> None:
        """Evaluate it on `count` rows. Raise Disagreement, TooManyItems, and LimitReached if every row is left."""
        self.program, self.choose = program, choose
        self.plans: dict[Plan, None] = {}
        self.is_left, self.is_wide = np.zeros(count, bool), np.zeros(count, bool)
        constants = _Frame(self, 1, {})
        constants.known.update(program.written)
        rows = _Frame(self, count, inputs, constants, np.zeros(count, np.intp), roots=program.terms, is_rows=True)
        self.columns: dict[Term, ValueColumn] = dict(zip(program.terms, rows.values(program.terms), strict=True))
        new = {term: one for term, one in constants.known.items() if term not in program.written and _is_written(term)}
        program.written = program.written | new


class _Frame:
    def __init__(
        self,
        evaluation: Evaluation,
        count: int,
        bound: Mapping[Term, ValueColumn],
        parent: "_Frame | None" = None,
        origins: Rows | slice = slice(0),
        *,
        roots: tuple[Term, ...] = (),
        lengths: Rows | int = 1,
        is_rows: bool = False,
    ) -> None:
        """Take the parent's lane for each lane, or a slice from its first, and the `lengths` of the parent's loops.

        With `roots`, the frame is asked only for those terms and their parts.
        """
        self._roots = roots
        self._evaluation, self._count, self.known = evaluation, count, dict(bound)
        self._names = frozenset(var.data for var in bound)
        self._parent, self._origins, self._lengths, self._is_rows = parent, origins, lengths, is_rows

    @recursive
    def values(self, terms: Sequence[Term]) -> list[Any]:
        """Return a column for each term. All their arithmetic goes into one body."""
        known = self.known
        needed = [term for term in dict.fromkeys(_fields(terms)) if term not in known and term.op is not Op.CONST]
        if self._parent and (outer := [term for term in needed if self._names.isdisjoint(term.free)]):
            known.update(zip(outer, [one.only(self._origins) for one in self._parent.values(outer)], strict=True))
        if steps := tuple([term for term in needed if term not in known and _is_step(term)]):
            known.update(zip(steps, self._by_plans(steps), strict=True))
        for term in terms:
            if term not in known:
                known[term] = self._work_out(term) if self._count else blank(term.sort, 0)
        return [known[term] for term in terms]

    def _by_plans(self, terms: tuple[Term, ...]) -> Sequence[ValueColumn]:
        """Return the columns of arithmetic terms, from the plans that their lanes fit."""
        if not self._count:
            return [blank(term.sort, 0) for term in terms]
        evaluation = self._evaluation
        body = evaluation.program.body(terms, self._names)
        operands = self.values(body.operands)
        # The lanes of a row that is left hold no true values, and would only ask for plans of their own.
        rows = self._rows_of(None) if evaluation.is_left.any() else slice(None)
        is_wanted = None if isinstance(rows, slice) else ~evaluation.is_left[rows]  # Constants serve every row.
        runs = list(body.run(operands, self._count, evaluation.choose, is_wanted))
        lanes = [np.arange(self._count) if run.lanes is None else run.lanes for run in runs[1:] and runs]
        for run in runs:
            if run.runner is None:
                self._leave(run.lanes)
            else:
                evaluation.plans[run.runner.plan] = None
                if not run.runner.is_narrow:
                    evaluation.is_wide[self._rows_of(run.lanes)] = True
        if not lanes:
            return runs[0].results
        order = np.argsort(np.concatenate(lanes), kind="stable")
        return [stacked(parts).only(order) for parts in zip(*(run.results for run in runs), strict=True)]

    def _work_out(self, term: Term) -> ValueColumn:
        """Return the column of a term that is no arithmetic, and that this frame must work out."""
        args: list[Any] = self.values([arg for arg in term.args if arg.op is not Op.LAMBDA])
        match term.op:
            case Op.CONST:
                value = Fraction(term.data)
                return Amounts(
                    narrowed(np.array([value.numerator], object)).repeat(self._count), Fraction(1, value.denominator)
                )
            case Op.RECORD:
                return Records(dict(zip(term.data, args, strict=True)))
            case Op.FIELD:
                column: ValueColumn = args[0].fields[term.data]
                return column
            case Op.LIST if args:
                return list_steps.listed(args, self._count)
            case Op.LIST | Op.MISSING:
                return blank(term.sort, self._count)
            case Op.RANGE:
                return self._range(term, args[0].wholes(), args[1].wholes())
            case Op.JOIN:
                return list_steps.joined(*args)
            case Op.IF:
                return list_steps.chosen(args[0].flags, *args[1:])
            case Op.LEN:
                return Amounts(args[0].counts)
            case Op.ITEM:
                return list_steps.item_at(args[0], args[1].wholes(), term.sort)
            case Op.SLICE:
                return list_steps.sliced(args[0], args[1].wholes(), args[2].wholes())
            case Op.SUM | Op.LEAST | Op.GREATEST:
                return list_steps.reduced(_REDUCED[term.op], args[0])
            case Op.SORTED:
                return list_steps.in_order(*args)
            case Op.DISTINCT:
                return list_steps.without_repeats(*args)
            case Op.MAP | Op.FILTER | Op.ALL:
                return self._each_item(term, self._to_run(term, args[0], MOST_ITEMS))
            case Op.FOLD | Op.SCAN:
                return self._each_turn(term, self._to_run(term, args[0], _MOST_TURNS), args[1])
        raise UnknownOperator(term.op, "A frame")

    def _each_item(self, loop: Term, lists: Lists) -> ValueColumn:
        """Return a MAP, FILTER or ALL."""
        results = self._on_items(loop.args[1], lists)
        if loop.op is Op.MAP:
            return Lists(lists.firsts, lists.counts, results)
        return (list_steps.filtered if loop.op is Op.FILTER else list_steps.all_true)(lists, results.flags)

    def _on_items(self, function: Term, lists: Lists) -> Any:
        """Return the column of a LAMBDA's values, on all items of all lists at once."""
        var, body = self._evaluation.program.open(function)
        bound, owners = {var: lists.flat}, lists.owners
        items = _Frame(self._evaluation, len(owners), bound, self, owners, roots=(body,), lengths=lists.counts)
        return items.values([body])[0]

    def _each_turn(self, loop: Term, lists: Lists, start: ValueColumn) -> ValueColumn:
        """Return a FOLD or SCAN. The longest lists come first, so the lanes that still run are always the first."""
        if increment := self._evaluation.program.increment(loop.args[2]):  # A running total needs no turns.
            added = Lists(lists.firsts, lists.counts, self._on_items(increment, lists))
            amounts = list_steps.joined(list_steps.listed([start], self._count), added)
            if loop.op is Op.FOLD:
                return list_steps.reduced(np.add, amounts)
            return Lists(amounts.firsts + 1, lists.counts, list_steps.running_totals(amounts))
        so_far, inner = self._evaluation.program.open(loop.args[2])
        var, body = self._evaluation.program.open(inner)
        order = np.argsort(-lists.counts, kind="stable")
        ordered, starts = (
            _Frame(self._evaluation, self._count, {}, self, order, lengths=lists.counts),
            lists.starts[order],
        )

        def next_state(state: ValueColumn, running: int, turn: int) -> Any:
            bound = {so_far: state} | ({var: lists.items_at(starts[:running] + turn)} if var.data in body.free else {})
            return _Frame(self._evaluation, running, bound, ordered, slice(running), roots=(body,)).values([body])[0]

        states = take_turns(lists.counts[order], start.only(order), next_state, keeps_all=loop.op is Op.SCAN)
        return states.only(np.argsort(order))

    def _range(self, term: Term, first: Rows, stop: Rows) -> Lists:
        """Return the whole numbers from `first` to just below `stop`."""
        counts = np.maximum(stop - first, 0)
        is_beyond = (counts > limits.LIST_ITEMS) | (np.abs(first) == FAR) | (np.abs(stop) == FAR)
        if is_beyond.any() and (is_reached := self._reached(term)) is not None:
            counts, is_beyond = counts * is_reached, is_beyond & is_reached
        return Lists(first, self._unless(is_beyond, counts), None)

    def _reached(self, loop: Term) -> Flags | None:
        """Return the lanes that may depend on a loop, or None if all may."""
        guard = self._evaluation.program.guard(loop, self._roots)
        return None if guard is None or (flags := self.values([guard])[0].flags).all() else flags

    def _to_run(self, loop: Term, lists: Lists, turns: int) -> Lists:
        """Return a loop's lists, empty where it is not reached. Leave a lane with more turns, nested loops and all."""
        counts = lists.counts if (is_reached := self._reached(loop)) is None else lists.counts * is_reached
        counts = self._unless(counts * self._repeats > turns, counts)
        return lists if counts is lists.counts else Lists(lists.starts, counts, lists.items)

    @cached_property
    def _repeats(self) -> Rows:
        """Return for each lane the product of the lengths of the loops around it."""
        return (self._parent._repeats * self._lengths)[self._origins] if self._parent else np.ones(1, np.intp)

    def _unless(self, is_too_much: Flags, sizes: Rows) -> Rows:
        """Return the sizes, with 0 for the lanes that are too much, which are left."""
        if not is_too_much.any():
            return sizes
        self._leave(np.flatnonzero(is_too_much))
        return np.where(is_too_much, 0, sizes)

    def _leave(self, lanes: Rows | None) -> None:
        """Leave the rows of these lanes, or of all. Raise LimitReached once every row is left."""
        self._evaluation.is_left[self._rows_of(lanes)] = True
        if self._evaluation.is_left.all():
            raise LimitReached("no plan takes these rows")

    def _rows_of(self, lanes: Rows | None) -> Rows | slice:
        """Return the rows that these lanes, or all, belong to. A lane of constants belongs to every row."""
        lanes = np.arange(self._count) if lanes is None else lanes
        if self._is_rows or self._parent is None:
            return lanes if self._is_rows else slice(None)
        return self._parent._rows_of(lanes if isinstance(self._origins, slice) else self._origins[lanes])


def _is_step(term: Term) -> bool:
    """Return whether a plan can compute the term from its arguments."""
    return term.op in _STEPS and isinstance(term.sort, Scalar)


def _is_written(term: Term) -> bool:
    """Return whether a term is made of constants alone, with no arithmetic and so with no plan."""
    return all(part.op in (Op.CONST, Op.LIST, Op.JOIN, Op.RECORD) for part in walk([term]))


def _fields(terms: Sequence[Term]) -> Iterator[Term]:
    """Yield the terms, with its fields in place of each record that is written out."""
    for term in terms:
        if term.op is Op.RECORD:
            yield from _fields(term.args)
        else:
            yield term
