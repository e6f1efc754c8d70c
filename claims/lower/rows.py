"""States what a row of a table is checked for, as terms. Plans and single rows are proved against the same terms.

Invariants:
- A row is sound if its case is legal and every result has a value. `RuleOnFacts` builds that condition.
- An empty cell is an input with no fact, so a sound row never reads one in a result or an assumption.
- A claimed value agrees if it equals the result, or is as near as `within` allows. A prover checks either.
- Nothing here takes a result or a truth from its caller without putting it into the condition that a prover checks.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.obligations import Obligation, RuleOnFacts
from proofmint.claims.core.reals import FinishedSearches, has_bounds
from proofmint.claims.core.rule import Case, Level, Named, Rule
from proofmint.claims.core.terms import TRUE, ZERO, Op, Term, after, all_of, choose, make, truth, variable
from proofmint.claims.core.tolerance import EXACTLY
from proofmint.claims.core.types import Plain, Type, sort_of
from proofmint.claims.core.values import are_equal, as_term, equal
from proofmint.claims.lower.loops.frames import FrameProgram
from proofmint.claims.lower.loops.rewriting import FrameRewriter, LinearDefinedness
from proofmint.claims.lower.loops.unrounded import BoundedSums
from proofmint.claims.lower.real_numbers import RealRewriter


@dataclass(frozen=True, eq=False, kw_only=True)
class RowRule:
    """What every row of one table is checked for."""

    rule: Rule
    digest: str  # This is the rule's.
    level: Level
    inputs: tuple[str, ...]  # These inputs have a column.
    constants: Mapping[str, Value]  # These inputs have one value for all rows.
    results: Mapping[str, Named]
    claimed: tuple[str, ...]  # These results have a column, which must agree with them.
    claims: Mapping[str, Term]
    counted: tuple[str, ...]  # These claims are not advisory.
    codes: Mapping[str, int]  # A column holds these numbers in place of texts.

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Return plain values that are equal for the same check in another process."""
        names = self.inputs, tuple(self.results), self.claimed, tuple(self.claims), self.counted
        return self.digest, self.level, dict(self.constants), names

    @cached_property
    def tolerant(self) -> tuple[str, ...]:
        """Return the claimed results that may differ from the right ones."""
        return tuple(name for name in self.claimed if self.results[name].within)

    @cached_property
    def kinds(self) -> dict[str, Type]:
        """Return the type of each input and each result."""
        results = {name: named.type for name, named in self.results.items()}
        return {var.name: var.domain.type for var in self.rule.inputs} | results

    def rewritten(self, change: Callable[[Term], Term]) -> "RowRule":
        """Return the check with each result, claim and assumption changed."""
        results = {name: replace(named, term=change(named.term)) for name, named in self.results.items()}
        claims = {name: change(claim) for name, claim in self.claims.items()}
        return replace(self, rule=self.rule.with_assumed(change), results=results, claims=claims)

    def case_of(self, facts: Mapping[str, Value]) -> Case:
        """Return the case of a row with these facts."""
        given = {**self.constants, **facts}
        return Case({var: given[var.name] for var in self.rule.inputs if var.name in given})


class RowTerms:
    """The results and claims of a row, with a term for each of its facts."""

    def __init__(self, check: RowRule, facts: Mapping[str, Term], definedness: type[Definedness] = Definedness) -> None:
        """Take the facts and the claimed values by name. An input that they and the constants lack fails if read."""
        constants = {var: as_term(value, var.domain.type) for var, value in check.case_of({}).facts.items()}
        given = constants | {var: facts[var.name] for var in check.rule.inputs if var.name in facts}
        self._check, self._rule = check, RuleOnFacts(check.rule, given, (), definedness)
        self.results = {name: self._rule.value(named.term) for name, named in check.results.items()}
        self.agrees = {
            name: equal(facts[name], self.results[name], named.type, named.within)
            for name, named in check.results.items()
            if name in facts
        }
        self.holds = {name: self._rule.holds(claim) for name, claim in check.claims.items()}
        self.sound = all_of([*self._rule.legal, *map(self._rule.defined.of, self.results.values())])

    def has_value(self, claim: str) -> Term:
        """Return the condition that a claim does not fail."""
        return self._rule.defined.of(self._rule.value(self._check.claims[claim]))

    def confirming(self, values: Mapping[str, Term], truths: Mapping[str, Term], agrees: Mapping[str, Term]) -> Term:
        """Return the condition that the row is sound, that these are its results, and that its claims come out so.

        `agrees` says of each tolerant result whether its claimed value is near enough.
        """
        same = [
            self._rule.defined.compares(self.results[name], equal(self.results[name], values[name], named.type))
            for name, named in self._check.results.items()
        ]
        same += [
            self._rule.defined.compares(self.results[name], self.agrees[name].eq(agrees[name]))
            for name in self._check.tolerant
        ]
        return all_of([*self._rule.legal, *same, *(holds.eq(truths[name]) for name, holds in self.holds.items())])


class EvaluatedRow:
    """A row as the exact evaluator works it out. No prover has confirmed it yet."""

    def __init__(self, check: RowRule, facts: Mapping[str, Value], claimed: Mapping[str, Value]) -> None:
        """Take the values of the row's cells, by name."""
        self.check, self.case, self.claimed = check, check.case_of(facts), claimed

    @cached_property
    def right(self) -> dict[str, Value]:
        """Return the results. Raise Failure, MissingInput and LimitReached."""
        return {name: self.case.evaluator.evaluate(named.term) for name, named in self.check.results.items()}

    @cached_property
    def truths(self) -> dict[str, bool]:
        """Return whether each claim holds. Raise MissingInput and LimitReached."""
        return {name: self.case.evaluator.holds(claim) for name, claim in self.check.claims.items()}

    def agrees(self, name: str, *, exactly: bool = False) -> bool:
        """Return whether a result has a claimed value, and that is the right one or near enough. Raise as `right`."""
        named, claimed = self.check.results[name], self.claimed.get(name)
        within = EXACTLY if exactly else named.within
        return claimed is not None and are_equal(claimed, self.right[name], named.type, within)

    @cached_property
    def goal(self) -> Term:
        """Return the condition that the evaluator is right about this row. Raise as `right` does."""
        results, tolerant = self.check.results, self.check.tolerant
        facts = {var.name: as_term(value, var.domain.type) for var, value in self.case.facts.items()}
        facts |= {name: as_term(self.claimed[name], results[name].type) for name in tolerant}
        return RowTerms(self.check.rewritten(FinishedSearches(self.case.evaluator).of), facts).confirming(
            {name: as_term(value, results[name].type) for name, value in self.right.items()},
            {name: truth(is_true) for name, is_true in self.truths.items()},
            {name: truth(self.agrees(name)) for name in tolerant},
        )


@dataclass(frozen=True, eq=False)
class EvaluatedRows:
    """Some rows, for a prover to confirm in one call."""

    check: RowRule
    rows: tuple[EvaluatedRow, ...]

    @cached_property
    def obligation(self) -> Obligation:
        """Return the obligation that the evaluator is right about all of them."""
        return Obligation("rows", (), (), all_of([row.goal for row in self.rows]))


class RowProgram:
    """The terms that frames evaluate for all rows that have cells of these names, however long their lists are."""

    def __init__(self, check: RowRule, names: Iterable[str], deadline: Deadline, *, on_bounds: bool = True) -> None:
        """Rewrite the terms. Raise LimitReached and OutOfTime.

        Unless `on_bounds`, sums are exact and real functions have the evaluator's own bounds, which is far slower.
        A cell that `filled_name` names says of each row whether the other one has a value there.
        """
        self.check = check
        kinds = {filled_name(name): Plain.BOOL for name in check.inputs} | check.kinds
        self.cells = {name: variable(f"#cell {name}", sort_of(kinds[name])) for name in names}
        cells = {name: _unless_empty(var, self.cells.get(filled_name(name))) for name, var in self.cells.items()}
        if check.level is Level.LEAN and not self.cells.keys() <= check.kinds.keys():
            raise LimitReached("Lean is told of no cell that may be empty")
        terms = RowTerms(check.rewritten(RealRewriter(as_written=on_bounds).of), cells, LinearDefinedness)
        rewriter, sums = FrameRewriter(check.codes, deadline), BoundedSums()

        def rewrite(term: Term) -> Term:
            return sums.of(rewriter.rewrite(term)) if on_bounds else rewriter.rewrite(term)

        self.holds = {name: rewrite(term) for name, term in terms.holds.items()}
        self.results = {name: rewrite(term) for name, term in terms.results.items()}
        self.agrees = {name: rewrite(term) for name, term in terms.agrees.items()}
        self.is_exact = {
            name: rewrite(equal(cells[name], terms.results[name], check.kinds[name]))
            for name in check.tolerant
            if name in cells
        }
        # A false claim may have read an empty cell, which makes the row invalid.
        is_full = all(name in cells and filled_name(name) not in cells for name in check.inputs)
        unless_empty = TRUE if is_full else all_of(self.holds.values())
        # With real numbers, a claim that fails may only be unsettled.
        settled = [rewrite(terms.has_value(name)) for name, claim in check.claims.items() if has_bounds([claim])]
        self.sound = all_of([rewrite(terms.sound), *settled]) & unless_empty
        flags = (*self.holds.values(), *self.agrees.values(), *self.is_exact.values())
        self.program = FrameProgram([self.sound, *flags, *self.results.values()])
        read = [*(named.term for named in check.results.values()), *check.claims.values()]
        read += [assumed.term for assumed in check.rule.assumptions]
        self.is_on_bounds = sums.has_any or (on_bounds and has_bounds(read))


def filled_name(name: str) -> str:
    """Return the name of the flags that say where a column is not empty. No user's name is like it."""
    return f"{name} is filled"


def _unless_empty(cell: Term, is_filled: Term | None) -> Term:
    """Return a term that fails where a cell is empty. The column then holds a stand-in."""
    return cell if is_filled is None else after([choose(is_filled, ZERO, make(Op.MISSING, data=cell.data))], cell)
