"""Reduces a claim about the list of all rows to sums and extremes of terms on one row, and a small claim about those.

This module is trusted. Its invariants:
- If no step's term fails on any row, the reduced condition has the value of the claim, and fails where that does.
- A step reads only one row, the inputs that the claim reads, and the steps before it.
- What has no such form still reads the list of rows, so nothing is dropped.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from proofmint.claims.core import binding
from proofmint.claims.core.binding import apply, close, expand, fresh, opened
from proofmint.claims.core.notes import Note, NoteRole, Row, Table, noted
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.table_rule import TableClaim
from proofmint.claims.core.terms import (
    BOOL,
    ONE,
    TRUE,
    ZERO,
    ListSort,
    Op,
    Term,
    after,
    all_of,
    bare,
    choose,
    item,
    length,
    list_of,
    make,
    variable,
    walk,
)
from proofmint.claims.core.types import Plain

ROW_NUMBER = variable("row number")
MOST_UNROLLED = 200  # A loop over so many items of another list may hold a sum over the rows.
_FOLDS = {Op.SUM: Op.ADD, Op.LEN: Op.ADD, Op.ALL: Op.ADD, Op.LEAST: Op.MIN, Op.GREATEST: Op.MAX}


@dataclass(frozen=True)
class Aggregate:
    """`var` is the sum, the least or the greatest of `term` over all rows.

    With `keys`, each row has its own `var`: that over the rows whose `keys` are equal to its `sought`. Unless those are
    the same terms, it is a sum.
    """

    var: Term
    op: Op
    term: Term
    keys: tuple[Term, ...] = ()
    sought: tuple[Term, ...] = ()


@dataclass(frozen=True)
class _SameKeys:
    """The rows whose `keys` are equal to what `row` seeks."""

    row: Term
    keys: tuple[Term, ...]
    sought: tuple[Term, ...]


@dataclass(frozen=True)
class _Stream:
    """A list that has `element` for each `row` that passes the tests."""

    row: Term
    tests: tuple[Term, ...]
    element: Term


class ReducedClaim:
    """`condition` reads the variables of `steps`. Where it still reads the claim's rows, it needs the real list."""

    def __init__(
        self, claim: TableClaim, fields: Mapping[str, Term], count: Callable[[Term], int | None], *, by_groups: bool
    ) -> None:
        """Take each field as a term on one row. `count` gives the length of a list that rests on no row, or None."""
        assert isinstance(claim.rows.sort, ListSort)
        self._claim, self._fields, self._count, self._by_groups = claim, fields, count, by_groups
        self._sort, self._constants = claim.rows.sort.item, claim.condition.term.free - {claim.rows.data}
        self._steps: dict[tuple[object, ...], Aggregate] = {}
        self._of_row: dict[Term, dict[Term, Term]] = {}  # For each row in scope, what stands for its steps by keys.
        self._known: dict[Term, Term] = {}
        self.counts_false: dict[Term, Term] = {}  # The step of each `all` counts the rows on which this is false.
        self.unrolled: list[tuple[Term, list[Term]]] = []  # The list and the parts of each `all` that is written out.
        self.condition = self._reduced(claim.condition.term)

    @property
    def steps(self) -> list[Aggregate]:
        """Return the steps that the condition rests on, each after those that it reads."""
        needed, found = set(self.condition.free), []
        for step in reversed(self._steps.values()):
            if step.var.data in needed:
                needed.update(*(term.free for term in (step.term, *step.keys, *step.sought)))
                found.append(step)
        return found[::-1]

    def _reads_rows(self, term: Term) -> bool:
        return self._claim.rows.data in term.free

    @recursive
    def _reduced(self, term: Term) -> Term:
        if not self._reads_rows(term) or not term.args:
            return term
        if term not in self._known:
            self._known[term] = self._work_out(term)
        return self._known[term]

    def _work_out(self, term: Term) -> Term:
        """Return a term with each aggregate in it as a variable."""
        op, args = term.op, term.args
        if op is Op.CALL:
            return self._reduced(expand(term))
        if op is Op.LAMBDA:
            var, body = opened(term)
            return close(var, self._reduced(body))
        if op is Op.AFTER:  # A list fails just where its length does.
            first = [one for one in args[:-1] if bare(one) is not self._claim.rows]
            first = [length(one) if isinstance(one.sort, ListSort) else one for one in first]
            return after([*map(self._reduced, first)], self._reduced(args[-1]))
        if op in _FOLDS and (stream := self._stream(args[0])) and (found := self._aggregate(term, stream)):
            return found
        if op in (Op.ALL, Op.MAP) and (count := self._count(args[0])) is not None and count <= MOST_UNROLLED:
            each = [self._reduced(apply(args[1], item(args[0], at))) for at in range(count)]
            self.unrolled += [(args[0], each)] if op is Op.ALL else []
            return all_of(each) if op is Op.ALL else list_of(each, args[1].sort)
        return term.with_args(map(self._reduced, args))

    @recursive
    def _stream(self, items: Term) -> _Stream | None:
        """Return a list that is made of the rows by loops, filters and `distinct`, or None for any other."""
        if (items := bare(items)) is self._claim.rows:
            self._of_row[row := fresh("row", self._sort)] = {ROW_NUMBER: fresh("number")}
            return _Stream(row, (), row)
        if items.op is Op.CALL and self._reads_rows(items):
            return self._stream(expand(items))
        if items.op is Op.AFTER and all(bare(one) is self._claim.rows for one in items.args[:-1]):
            return self._stream(items.args[-1])
        if items.op not in (Op.MAP, Op.FILTER, Op.DISTINCT) or (source := self._stream(items.args[0])) is None:
            return None
        if items.op is Op.DISTINCT:
            return self._distinct(source, items.args[1])
        result = self._reduced(apply(items.args[1], source.element))
        if items.op is Op.MAP:
            return _Stream(source.row, _forced(source), result)
        return _Stream(source.row, (*_forced(source), *_conjuncts(result)), source.element)

    def _distinct(self, source: _Stream, parts: Term) -> _Stream | None:
        """Return the stream of the first row among those with equal elements, or None if their lengths may differ."""
        if parts.op is not Op.MAP or (numbers := _items(apply(parts.args[1], source.element))) is None:
            return None
        is_kept, number = all_of(source.tests), self._of_row[source.row][ROW_NUMBER]
        keys = (*[choose(is_kept, 1, 0)] * bool(source.tests or not numbers), *(_only_if(is_kept, n) for n in numbers))
        first = self._step(Op.MIN, number, source.row, _SameKeys(source.row, keys, keys))
        return None if first is None else replace(source, tests=(*_forced(source), number.eq(first)))

    def _aggregate(self, term: Term, stream: _Stream) -> Term | None:
        """Return what stands for a sum, a count, an extreme or `all` of a stream, or None if it has no such form."""
        tests, value, row, op = stream.tests, stream.element, stream.row, _FOLDS[term.op]
        if term.op is Op.LEN:
            tests, value = _forced(stream), ONE
        elif term.op is Op.ALL:
            tests, value = (*_forced(stream), *_against(self._reduced(apply(term.args[1], value)))), ONE
        elif term.op is Op.SUM and value.op is Op.IF and value.args[2] is ZERO:
            tests, value = (*tests, *_conjuncts(value.args[0])), value.args[1]
        kept, match, read = list[Term](), None, list[Term]()
        for test in tests:
            if (found := self._compared(test, row)) is None or (match and match.row is not found[0]):
                kept.append(test)
                continue
            other, key, sought = found
            key = _only_if(all_of(kept), key) if op is Op.ADD else key
            match = match or _SameKeys(other, (), ())
            match = _SameKeys(other, (*match.keys, key), (*match.sought, _plain(sought)))
            read.append(sought)
        if op is not Op.ADD:
            return self._extreme(op, all_of(kept), value, row, match)
        if (total := self._step(op, _only_if(all_of(kept), value), row, match)) is None:
            return None
        if term.op is not Op.ALL:
            return after(read, total)
        if match is None:
            self.counts_false[total] = self._on_one_row(all_of(kept), row)
            return noted(total.eq(0), Note(NoteRole.COMPARISON, total.data, Plain.BOOL, self._claim.place))
        return after(read, total.eq(0))

    def _extreme(self, op: Op, is_kept: Term, value: Term, row: Term, match: _SameKeys | None) -> Term | None:
        """Return what stands for the least or the greatest value of the rows that are kept. With none, it fails."""
        if is_kept is TRUE:
            return self._step(op, value, row, match)
        # A row that is not kept gets a value that beats none of the others.
        beaten = self._step(Op.MAX if op is Op.MIN else Op.MIN, choose(is_kept, value, 0), row, None)
        count = self._step(Op.ADD, choose(is_kept, 1, 0), row, match)
        best = beaten and self._step(op, choose(is_kept, value, beaten), row, match)
        if count is None or best is None:
            return None
        guard = Table((Row("", self._claim.place),), when_none="no row meets its condition", is_written=False)
        return make(Op.TABLE, count > 0, best, data=guard)

    def _compared(self, test: Term, row: Term) -> tuple[Term, Term, Term] | None:
        """Return another row, a number of this row and one of the other, if the test says that those are equal."""
        if (test := bare(test)).op is not Op.EQ:
            return None
        sides = [choose(side, 1, 0) if side.sort is BOOL else side for side in test.args]
        for own, theirs in (sides, sides[::-1]):
            others = [one for one in self._of_row if one is not row and one.data in theirs.free]
            if others and row.data in own.free and row.data not in theirs.free:
                return others[0], own, theirs
        return None

    def _step(self, op: Op, term: Term, row: Term, match: _SameKeys | None) -> Term | None:
        """Return the variable of a step, or None if one of its terms reads more than one row."""
        match = match or _SameKeys(row, (), ())
        pairs = [(one, row) for one in (term, *match.keys)] + [(one, match.row) for one in match.sought]
        if not all(self._is_on_one_row(*pair) for pair in pairs) or (match.keys and not self._by_groups):
            return None
        term, *others = [self._on_one_row(*pair) for pair in pairs]
        keys, sought = tuple(others[: len(match.keys)]), tuple(others[len(match.keys) :])
        if [_plain(one) for one in keys] == [_plain(one) for one in sought]:
            sought = keys
        elif op is not Op.ADD:
            return None
        step = Aggregate(variable(f"step {len(self._steps) + 1}"), op, term, keys, sought)
        step = self._steps.setdefault((op, term, keys, sought), step)
        return self._of_row[match.row].setdefault(step.var, fresh("group")) if keys else step.var

    def _is_on_one_row(self, term: Term, row: Term) -> bool:
        known = [row, *self._of_row[row].values(), *(step.var for step in self._steps.values())]
        return term.free <= self._constants | {var.data for var in known}

    def _on_one_row(self, term: Term, row: Term) -> Term:
        """Return a term with the fields and the steps of one row in place of those of `row`."""
        values = {own: var for var, own in self._of_row[row].items()}
        values |= {one: self._fields[one.data] for one in walk([term]) if one.op is Op.FIELD and one.args[0] is row}
        values[row] = make(Op.RECORD, *self._fields.values(), data=tuple(self._fields), sort=row.sort)
        return binding.replace(term, values)


def _forced(stream: _Stream) -> tuple[Term, ...]:
    """Return a stream's tests, and one that is true unless its element fails."""
    element = bare(stream.element)
    return stream.tests if element is stream.row else (*stream.tests, after([stream.element], TRUE))


def _only_if(is_kept: Term, value: Term) -> Term:
    return value if is_kept is TRUE else choose(is_kept, value, 0)


def _items(items: Term) -> list[Term] | None:
    """Return the items of a list that is written out, or None for any other."""
    if (items := bare(items)).op is Op.LIST:
        return list(items.args)
    if items.op not in (Op.JOIN, Op.MAP) or (first := _items(items.args[0])) is None:
        return None
    if items.op is Op.MAP:
        return [apply(items.args[1], one) for one in first]
    return None if (second := _items(items.args[1])) is None else first + second


def _conjuncts(condition: Term) -> list[Term]:
    """Return the parts of a conjunction in their order, each with its own notes."""
    if condition.op is Op.AND:
        return [*_conjuncts(condition.args[0]), *_conjuncts(condition.args[1])]
    return [condition]


def _against(condition: Term) -> list[Term]:
    """Return tests that all hold just where the condition is false."""
    if condition.op is Op.IMPLIES:
        return [*_conjuncts(condition.args[0]), *_against(condition.args[1])]
    return _conjuncts(condition.args[0]) if condition.op is Op.NOT else [~condition]


def _plain(term: Term) -> Term:
    """Return a term with no notes, and nothing evaluated first. It has the same value wherever the term has one."""
    found: dict[Term, Term] = {}
    for part in walk([term]):
        args = [found[arg] for arg in part.args]
        found[part] = args[-1] if part.op in (Op.NOTE, Op.AFTER) else part.with_args(args)
    return found[term]
