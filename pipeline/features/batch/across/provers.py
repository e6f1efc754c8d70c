"""Has the provers check small rules on columns, just as they check the rows of the table.

Invariants:
- A value comes out of here only if the kernel's `on_rows` has judged its lane, at the table's level.
- `work_out` returns only if every lane has its results and meets every claim, and the verdict counts them all.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Protocol

import numpy as np

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement, LimitReached, ProofmintError, Unsettled
from proofmint.claims.core.evaluator import MissingInput, Value
from proofmint.claims.core.rule import Input, Level, Named, Rule
from proofmint.claims.core.source import Place, Source, quoted
from proofmint.claims.core.terms import BOOL, Term
from proofmint.claims.core.types import PURE_NUMBER, Domain, Plain, Type
from proofmint.claims.lower.integer_columns import Amounts, Rows
from proofmint.claims.lower.loops.nested import ValueColumn, column_of, value_at
from proofmint.claims.lower.rows import EvaluatedRow, RowRule
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.reasons import describe_failure
from proofmint.pipeline.features.batch import single
from proofmint.pipeline.features.batch.across.stacking import put_together
from proofmint.pipeline.features.batch.columns import EMPTY, Texts
from proofmint.pipeline.features.batch.lean_rows import LeanRows
from proofmint.pipeline.features.batch.leaves import RowGroup
from proofmint.pipeline.features.batch.planned import PlannedGroup, Planner
from proofmint.pipeline.kernel.rows import JudgedRows, join_rows, on_all_rows, on_rows
from proofmint.pipeline.kernel.rules import Verdict
from proofmint.prover.rows import LeanRowChecker

_NOWHERE = Place(Source("", ""))
NO_RESULT = (Failure, MissingInput, LimitReached, Unsettled)


class TextCodes(Protocol):
    """Gives the number for a single value, and the value for a number."""

    def number(self, value: Value) -> Fraction: ...

    def value(self, number: Fraction, kind: Type) -> Value: ...


class NoResult(ProofmintError):
    """The exact evaluator finds no result in this lane."""

    def __init__(self, lane: int, cause: Exception) -> None:
        super().__init__(why_no_result(cause))
        self.lane, self.cause = lane, cause


class Unconfirmed(ProofmintError):
    """No prover has vouched for a result, for the reason in the message."""


def why_no_result(cause: Exception) -> str:
    """Return one of `NO_RESULT` in words."""
    if isinstance(cause, MissingInput):
        return f"{quoted(cause.name)}: {EMPTY}"
    return describe_failure(cause) if isinstance(cause, Failure) else str(cause)


@dataclass(frozen=True)
class RowProvers:
    """The provers of one run on a table. `proving` guards all but `lean`, so any thread may use them."""

    checkers: Checkers
    level: Level
    proving: threading.Lock
    lean: LeanRowChecker | None
    stopped: threading.Event = field(default_factory=threading.Event)

    def check_running(self) -> None:
        """Raise CheckerUnavailable if the run was stopped."""
        if self.stopped.is_set():
            raise CheckerUnavailable("the run was stopped")

    def on_numbers(self, name: str, claim: Term, variables: Sequence[Term], *results: Term) -> "SideRule":
        """Return the rule that a condition on some numbers holds. The results are named by their places."""
        check = RowRule(
            rule=Rule(tuple(Input(var, Domain(PURE_NUMBER)) for var in variables), (), {}),
            digest=name,
            level=self.level,
            inputs=tuple(var.data for var in variables),
            constants={},
            results=as_results(results),
            claimed=(),
            claims={name: claim},
            counted=(name,),
            codes={},
        )
        return SideRule(self, check)


def as_results(terms: Sequence[Term]) -> dict[str, Named]:
    """Return numbers and conditions as results, named by their places."""
    kinds = [Plain.BOOL if term.sort is BOOL else PURE_NUMBER for term in terms]
    return {str(at): Named(str(at), term, kinds[at], _NOWHERE) for at, term in enumerate(terms)}


@dataclass(frozen=True)
class SideResults:
    """The results of a rule in every lane."""

    right: Mapping[str, ValueColumn]
    verdict: Verdict

    @property
    def amounts(self) -> list[Amounts]:
        """Return the results in turn, which are all numbers or conditions."""
        return [column for column in self.right.values() if isinstance(column, Amounts)]


class SideRule:
    """A rule that is checked beside the table's own. It keeps its plans, and any thread may use it."""

    def __init__(self, provers: RowProvers, check: RowRule) -> None:
        self.check, self._provers = check, provers
        self._lean = LeanRows(provers.lean, check, provers.checkers.options.timeout) if provers.lean else None
        self._planner = Planner(check, provers.checkers.z3, provers.proving, provers.checkers.options.timeout)

    def by_plans(self, group: RowGroup) -> Iterator[tuple[PlannedGroup, JudgedRows] | Rows]:
        """Yield each row once: as judged, or as left for the single path. Raise CheckerUnavailable."""
        self._provers.check_running()
        for planned in self._planner.compute(group):
            for one in self._lean.confirm(planned) if self._lean and isinstance(planned, PlannedGroup) else [planned]:
                yield (one, on_rows(one.computed, one.theorems)) if isinstance(one, PlannedGroup) else one

    def confirm(self, rows: Mapping[int, EvaluatedRow]) -> Iterator[tuple[list[int], JudgedRows]]:
        """Yield the judgements on rows that have results. Raise Unconfirmed at the first with none."""
        places = list(rows)
        for first in range(0, len(places), single.ROWS_AT_ONCE):
            some = {place: rows[place] for place in places[first : first + single.ROWS_AT_ONCE]}
            self._provers.check_running()
            with self._provers.proving:
                found = next(single.confirm(self.check, self._provers.checkers, some))
            if isinstance(found[1], str):
                raise Unconfirmed(found[1])
            yield found[0], found[1]
            yield from self.confirm({place: row for place, row in some.items() if place not in found[0]})

    def facts_at(self, cells: Mapping[str, ValueColumn], lane: int, texts: TextCodes) -> dict[str, Value]:
        """Return the values in one lane."""
        return {name: value_at(column, self.check.kinds[name], lane, texts.value) for name, column in cells.items()}

    def work_out(self, cells: Mapping[str, ValueColumn], count: int, texts: TextCodes | None = None) -> SideResults:
        """Return the results in `count` lanes. Raise NoResult, Unconfirmed, and Disagreement if a claim is false."""
        check, texts = self.check, texts or Texts({})
        pieces, judged, left = list[tuple[Rows, Mapping[str, ValueColumn]]](), list[JudgedRows](), list[int]()
        for found in self.by_plans(RowGroup(np.arange(count), cells)):
            if isinstance(found, tuple):
                pieces.append((found[0].rows, found[0].computed.right))
                judged.append(found[1])
            else:
                left += found.tolist()
        evaluated = {lane: self._evaluated(cells, lane, texts) for lane in sorted(left)}
        judged += [one for _, one in self.confirm(evaluated)]
        if evaluated:
            right = {
                name: column_of([row.right[name] for row in evaluated.values()], named.type, texts.number)
                for name, named in check.results.items()
            }
            pieces.append((np.array(list(evaluated)), right))
        verdicts = [one.verdicts[None] for one in judged if None in one.verdicts]
        if (verdict := on_all_rows(check, None, reduce(join_rows, verdicts) if verdicts else None, count)) is None:
            raise Disagreement(
                f"the provers refuse what was worked out across the rows: it is false that {check.digest}"
            )
        right = {name: put_together([(rows, one[name]) for rows, one in pieces]) for name in check.results}
        return SideResults(right, verdict)

    def _evaluated(self, cells: Mapping[str, ValueColumn], lane: int, texts: TextCodes) -> EvaluatedRow:
        """Return a lane as the exact evaluator works it out. Raise NoResult."""
        row = EvaluatedRow(self.check, self.facts_at(cells, lane, texts), {})
        try:
            _ = row.right, row.truths
        except NO_RESULT as cause:
            raise NoResult(lane, cause) from None
        return row
