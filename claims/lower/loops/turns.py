"""Runs folds turn by turn, all lanes at once.

Invariants:
- A lane takes exactly as many turns as its count, and costs nothing after them.
- Between two turns a running value may change how it is held, and never what it is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proofmint.claims.core.terms import NUMBER, ZERO, Op, Term, walk
from proofmint.claims.lower.grids import common_step
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.claims.lower.loops.nested import (
    BITS_FOR_AN_ITEM,
    MOST_ITEMS,
    Lists,
    Records,
    ValueColumn,
    require_room,
    stacked,
)

NextState = Callable[[ValueColumn, int, int], ValueColumn]  # from the first lanes' states, their count, and the turn
# With these arguments reading it, each of these holds the running value exactly once.
_ADDING = ((Op.ADD, [True, False]), (Op.ADD, [False, True]), (Op.SUB, [True, False]), (Op.IF, [False, True, True]))
_FINEST_STEP = 2**20  # A step that goes on shrinking past one in so many would need a new plan for each turn.


def take_turns(counts: Rows, state: ValueColumn, next_state: NextState, *, keeps_all: bool) -> ValueColumn:
    """Return each lane's last state, or the list of its state after each turn. Raise TooManyItems.

    The counts are in descending order, and there is at least one.
    """
    require_room(int(counts.sum()) if keeps_all else 0)
    running = np.searchsorted(-counts, -np.arange(counts[0] + 1))  # So many lanes take each turn. The last is 0.
    kept, lanes, room = list[ValueColumn](), len(counts), 0
    shares = np.cumsum(running) if keeps_all else len(counts) - running  # So many states are kept after each turn.

    def keep(states: ValueColumn, turn: int) -> None:
        nonlocal room
        kept.append(stacked([states]))
        if (room := room + _room(kept[-1])) > MOST_ITEMS:  # The rest are likely to need as much.
            require_room(room * int(shares[-1]) // int(shares[turn]))

    for turn, going in enumerate(running.tolist()):
        if going < lanes and not keeps_all:
            keep(state.only(slice(going, lanes)), turn)
        if lanes := going:
            state = _steadied(state, next_state(state.only(slice(lanes)), lanes, turn))
            if keeps_all:
                keep(state, turn)
    if not keeps_all:
        return stacked(kept[::-1])
    turns = Lists(np.zeros_like(counts), counts, None)
    assert isinstance(turns.flat, Amounts)
    places = (np.cumsum(running) - running)[turns.flat.units] + turns.owners
    return Lists.of(counts, stacked(kept or [state]).only(places))


def increment_of(turn: Term, so_far: Term) -> Term | None:
    """Return what a turn adds to a running number, or None unless it only adds what does not read that number."""
    added = {so_far: ZERO}
    for part in walk([turn], into=lambda part: so_far.data in part.free and part.op in (Op.ADD, Op.SUB, Op.IF)):
        reads = [so_far.data in arg.free for arg in part.args]
        is_linear = (part.op, reads) in _ADDING
        if is_linear and all(arg in added for arg, is_read in zip(part.args, reads, strict=True) if is_read):
            added[part] = part.with_args([added.get(arg, arg) for arg in part.args])
    return added.get(turn) if turn.sort is NUMBER else None


def _steadied(before: ValueColumn | None, after: ValueColumn) -> ValueColumn:
    """Return `after` in the steps of `before` where it can be, so that the next turn fits the same plan."""
    if isinstance(after, Records):
        fields = before.fields if isinstance(before, Records) else {}
        return Records({name: _steadied(fields.get(name), part) for name, part in after.fields.items()})
    if isinstance(after, Lists):
        earlier = before.items if isinstance(before, Lists) else None
        if after.items is None or after.items is earlier:
            return after
        return replace(after, items=_steadied(earlier, after.items))
    earlier_step = before.step if isinstance(before, Amounts) else after.step
    step = earlier_step if earlier_step == after.step else common_step(earlier_step, after.step)
    if after.over is None and step and (step == earlier_step or earlier_step.denominator <= _FINEST_STEP):
        return after.in_steps(step)
    above, below = after.in_lowest_terms()
    return Amounts(above, over=below)


def _room(column: ValueColumn | None) -> int:
    """Return for how many items the largest part of a column counts, whose lists have no items to spare."""
    if isinstance(column, Records):
        return max(map(_room, column.fields.values()), default=0)
    if isinstance(column, Lists):
        return max(len(column.counts), _room(column.items))
    assert column is not None
    bits = sum(max(map(int.bit_length, leaf.extremes)) for leaf in column.leaves if leaf.units.dtype == object)
    return len(column.units) * (1 + bits // BITS_FOR_AN_ITEM)
