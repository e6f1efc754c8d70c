"""Replaces each loop and each item in a statement by hints, and collects the conditions that justify that."""

from collections.abc import Mapping
from fractions import Fraction

from proofmint.claims.core.binding import apply, close, fresh, function, iterate, replace
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import BOOL, NUMBER, TRUE, ZERO, Op, RecordSort, Term, field, floor, item, make, walk
from proofmint.claims.lower.flatten import Simplifier
from proofmint.claims.lower.loops.bodies import PlanChooser
from proofmint.claims.lower.loops.rewriting import SHORT
from proofmint.claims.lower.stretch_draft import (
    GUARD,
    INDEX,
    LAST,
    AtEachTurn,
    BeforeFirst,
    LaneCheck,
    Proof,
    RecordMaker,
    StretchDraft,
    applied,
)
from proofmint.claims.lower.stretches import StatedList, StretchStatement
from proofmint.claims.lower.unrolling import UNROLLED_OPS, DependsOnData, FilterUnroller
from proofmint.proposer.cuts.bounds import PowerBounds, Uncut
from proofmint.proposer.cuts.hints import HintColumns, HintPrograms

_SETTLING = (Op.WHOLE, Op.LE, Op.LT, Op.EQ)
_NEXT = INDEX + 1


class _LoopKeeper(FilterUnroller):
    """Writes out all but powers and long loops, and reads each list from its columns."""

    def __init__(self, codes: Mapping[str, int], lists: Mapping[Term, StatedList], deadline: Deadline) -> None:
        super().__init__(codes, deadline)
        self.longest_unrolled = self.longest_formula = SHORT
        self._lists = lists

    def step(self, term: Term) -> Term | None:
        if term.op in (Op.LEN, Op.ITEM) and (stated := self._lists.get(self.head(term.args[0]))):
            return stated.length if term.op is Op.LEN else apply(stated.item, term.args[1])
        if term.op is Op.ALL_BELOW:
            return iterate(term.args[0], TRUE, lambda so_far, index: so_far & apply(term.args[1], index))
        return Simplifier.step(self, term) if term.op in (Op.POW, Op.ITERATE) else super().step(term)


class StretchDrafter:
    """Drafts hints and proofs for all parts of a table. Any thread may use it."""

    def __init__(self, choose_plan: PlanChooser, seconds: float) -> None:
        self._programs, self._seconds = HintPrograms(choose_plan, seconds), seconds
        self._goals: dict[tuple[object, ...], Term | None] = {}

    def draft(self, statement: StretchStatement) -> StretchDraft | None:
        """Return a draft, or None if there is nothing to cut, or a part that cannot be cut.

        Raise TooManyItems, LimitReached, OutOfTime and RecursionError.
        """
        key = (statement.condition, *statement.lists.values())
        keeper = _LoopKeeper(statement.codes, statement.lists, Deadline.after(self._seconds))
        try:
            if key not in self._goals:
                self._goals[key] = None  # A condition that has no flat form is tried once.
                self._goals[key] = keeper.flat(statement.condition)
            if (goal := self._goals[key]) is None:
                return None
            draft = _Cuts(keeper, HintColumns(statement, self._programs)).draft(goal)
        except (DependsOnData, Uncut):
            draft = None
        if draft is None or not (draft.hints or statement.lists):
            self._goals[key] = draft = None
        return draft


class _Cuts:
    """The cuts in one statement. A method's `turns` is the count of the loop that `INDEX` counts, or None."""

    def __init__(self, keeper: _LoopKeeper, hints: HintColumns) -> None:
        self._flat, self._hints = keeper.flat, hints
        self._checked: dict[LaneCheck, None] = {}
        self._bounds: dict[Term | None, PowerBounds] = {}
        self._cuts: dict[tuple[Term, Term | None], tuple[Term, Proof]] = {}
        self._loops: dict[tuple[Term, ...], tuple[Term, list[Proof]]] = {}

    def draft(self, goal: Term) -> StretchDraft:
        proof = self._prove(goal, None)
        first, each = (tuple([one.condition for one in self._checked if one.is_turn is at]) for at in (False, True))
        powers = tuple([var for bounds in self._bounds.values() for var in bounds.powers])
        return StretchDraft(self._hints.columns, first, each, powers, proof)

    @recursive
    def _prove(self, goal: Term, turns: Term | None) -> Proof:
        """Return the proof that a condition is true, from conditions that lanes can check."""
        steps: list[tuple[Proof, ...]] = []
        goal = self._flat(goal)
        while (part := self._next_cut(goal, turns)) is not None:
            value, same = self._cut(part, turns if INDEX.data in part.free else None)
            hole = fresh("x", part.sort)
            steps.append((part.sort, close(hole, replace(goal, {part: hole})), part, value, same))
            goal = self._flat(replace(goal, {part: value}))
        proof = self._check(goal, turns and turns > INDEX)
        for step in reversed(steps):
            proof = applied("Cut.replace", *step, proof)
        return proof

    def _check(self, condition: Term, guard: Term | None) -> Proof:
        """Have the first lane check a condition, or each turn of which the guard is true. Return the proof."""
        checked = LaneCheck(self._flat(guard.implies(condition) if guard else condition), guard is not None)
        self._checked[checked] = None
        return applied("Cut.follows", guard, condition, checked, GUARD) if guard else checked

    def _next_cut(self, goal: Term, turns: Term | None) -> Term | None:
        """Return an innermost part that lanes cannot compute, or None if there is none."""
        bounds = self._bounds_at(turns)
        for part in walk([goal], into=lambda term: term.op is not Op.ITERATE):
            if part.op in (Op.ITERATE, Op.ITEM) and bounds.is_loose(part.args[part.op is Op.ITEM]):
                raise Uncut("a count or a place is a power")
            if part.op is Op.ITERATE:
                return self._next_cut(part.args[0], turns) or part
            if part.op is Op.ITEM:
                items, place = part.args
                if items.op is not Op.VAR:
                    raise Uncut("a loop builds a list")
                if not (place in (INDEX, _NEXT) if turns else place is ZERO and items in self._hints.columns):
                    return part
            elif part.op in _SETTLING and any(map(bounds.is_loose, part.args)):
                return part
            elif part.op not in UNROLLED_OPS:
                raise Uncut("it has an operator that lanes do not compute")
        return None

    def _bounds_at(self, turns: Term | None) -> PowerBounds:
        if turns not in self._bounds:
            self._bounds[turns] = PowerBounds(self._hints, turns, lambda condition: self._prove(condition, turns))
        return self._bounds[turns]

    def _cut(self, part: Term, turns: Term | None) -> tuple[Term, Proof]:
        """Return what stands for a part, and the proof that the two are equal."""
        if (part, turns) not in self._cuts:
            if part.op is Op.ITERATE:
                self._cuts[part, turns] = self._loop(part, turns)
            elif part.op is Op.ITEM:
                self._cuts[part, turns] = self._neighbour(part, turns) if turns else self._item(part)
            else:
                self._cuts[part, turns] = self._bounds_at(turns).settled(part)
        return self._cuts[part, turns]

    def _loop(self, loop: Term, turns: Term | None) -> tuple[Term, Proof]:
        """Cut a loop. Within another, it may be the first so many turns of one that is as long, as `scan` has them."""
        place, start, turn = loop.args
        if INDEX.data in start.free | turn.free:
            raise Uncut("it has a loop within a loop")
        if (key := (count := turns or place, start, turn)) not in self._loops:
            state = self._hints.states(count, start, turn)
            fits, starts = self._check(count <= LAST, None), self._same(start, apply(state, ZERO), None)
            leads = self._same(apply(turn, apply(state, INDEX), INDEX), apply(state, _NEXT), count)
            self._loops[key] = state, [fits, starts, AtEachTurn(count > INDEX, leads)]
        state, proofs = self._loops[key]
        is_place = self._prove(_is_place(place, count), turns)
        proof = applied("Cut.loop", start.sort, LAST, count, place, start, turn, state, *proofs, is_place)
        return apply(state, place), proof

    def _same(self, found: Term, hinted: Term, turns: Term | None) -> Proof:
        """Return the proof that two values are equal, field by field."""
        if not isinstance(sort := found.sort, RecordSort):
            name = "Cut.sameTruth" if sort is BOOL else "Cut.sameAmount"
            return applied(name, found, hinted, self._prove(found.eq(hinted), turns))
        names = tuple([name for name, _ in sort.fields])
        record = make(Op.RECORD, *[field(found, name) for name in names], data=names, sort=sort)
        proof: Proof = applied("Cut.same", RecordMaker(record, 0, is_type=True), RecordMaker(record, 0))
        for at, (a, b) in enumerate(zip(record.args, hinted.args, strict=True)):
            types = a.sort, RecordMaker(record, at + 1, is_type=True)
            functions = RecordMaker(record, at), RecordMaker(hinted, at)
            proof = applied("Cut.sameApplied", *types, *functions, a, b, proof, self._same(a, b, turns))
        return proof

    def _item(self, read: Term) -> tuple[Term, Proof]:
        """Cut an item at a place that is the same throughout a row."""
        items, place = read.args
        value, is_early, is_there = self._hints.item(items, place), place <= ZERO, _NEXT.eq(place)
        at_start, later = self._check(is_early.implies(item(items, ZERO).eq(value)), None), item(items, _NEXT)
        there = AtEachTurn(is_there, applied("Cut.sameAmount", later, value, self._check(later.eq(value), is_there)))
        is_place = self._check(is_early | _is_place(place, LAST), None)
        reading = function(lambda index: item(items, index))
        return value, applied("Cut.item", LAST, place, value, reading, BeforeFirst(items), at_start, there, is_place)

    def _neighbour(self, read: Term, turns: Term) -> tuple[Term, Proof]:
        """Cut an item whose place comes to that of this turn or the next, however it is written."""
        items, place = read.args
        if (line := _line(place)) not in ((1, 0), (1, 1)):
            raise Uncut("a loop reads an item that is far from its own")
        near = _NEXT if line[1] else INDEX
        reading = function(lambda index: item(items, index))
        same = applied("Cut.sameItem", reading, place, near, self._prove(place.eq(near), turns))
        return item(items, near), same


def _is_place(place: Term, last: Term) -> Term:
    return floor(place).eq(place) & (place >= ZERO) & (place <= last)


@recursive
def _line(term: Term) -> tuple[int, Fraction | int]:
    """Return how often a sum has `INDEX`, and its constant. Raise Uncut if it has anything else."""
    if term is INDEX or (term.op is Op.CONST and term.sort is NUMBER):
        return (1, 0) if term is INDEX else (0, term.data)
    if term.op not in (Op.ADD, Op.SUB):
        raise Uncut("a loop reads an item at a place that depends on the row")
    (slope, height), (other_slope, other_height) = _line(term.args[0]), _line(term.args[1])
    sign = 1 if term.op is Op.ADD else -1
    return slope + sign * other_slope, height + sign * other_height
