"""Finds the conditions under which alone a loop is reached, so that other lanes need not run it.

Invariant: wherever the value of a root depends on a loop, that loop's guard is true. A guard holds only
the tests that lie on every path from the roots to the loop, so it never reads the loop itself.
"""

from collections.abc import Iterator, Sequence

from proofmint.claims.core.terms import Op, Term, all_of, walk
from proofmint.claims.lower.plan import CALLED_OPS

_TURNING = (Op.FOLD, Op.SCAN)
_FOR_EACH = (Op.MAP, Op.FILTER, Op.ALL)


def guards_of(roots: Sequence[Term]) -> dict[Term, Term]:
    """Return the guard of each range, fold and loop with long numbers in it, if it has one."""
    parts, with_long, with_loops = list(walk(roots)), set[Term](), set[Term]()
    loops = set[Term]()
    for part in parts:
        if part.op in CALLED_OPS or not with_long.isdisjoint(part.args):
            with_long.add(part)
        if part.op in (Op.RANGE, *_TURNING) or (part.op in _FOR_EACH and part.args[1] in with_long):
            loops.add(part)
        if part in loops or not with_loops.isdisjoint(part.args):
            with_loops.add(part)
    tests: dict[Term, dict[Term, None]] = {root: {} for root in roots}
    for part in (part for part in reversed(parts) if part in with_loops):
        for at, arg in enumerate(part.args):
            # A test with long numbers would cost more than it saves, and one of a loop's item is not known outside.
            here = tests[part] | {test: None for test, of in _tests(part, at) if not (of in with_long or of.loose)}
            if arg in with_loops:
                tests[arg] = {one: None for one in tests[arg] if one in here} if arg in tests else here
    return {loop: all_of(tests[loop]) for loop in loops if tests[loop]}


def _tests(term: Term, at: int) -> Iterator[tuple[Term, Term]]:
    """Yield what must be true for a term to read its argument at this place, each with the condition that it is of."""
    if at == 0 or term.op not in (Op.IF, Op.AND, Op.OR, Op.IMPLIES):
        return
    waiting, seen = [(term.args[0], term.op is not Op.OR and at == 1)], set[tuple[Term, bool]]()
    while waiting:
        condition, is_true = pair = waiting.pop()
        if pair in seen:
            continue
        seen.add(pair)
        if condition.op is Op.NOT:
            waiting.append((condition.args[0], not is_true))
        elif condition.op is (Op.AND if is_true else Op.OR):
            waiting += [(arg, is_true) for arg in reversed(condition.args)]
        else:
            yield condition if is_true else ~condition, condition
