"""The adapters and the rule for the rows of a table, and the adapter for a case that plans compute as one row.

Invariants:
- A row is counted only if a prover has vouched for its results and for the truth of its claims, at the table's level.
- A verdict on rows says for which check it was made and for how many rows. Counts of different checks never add up.
- A table is verified only if the count is that of all its rows, and there is at least one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.rule import Level
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Flags
from proofmint.claims.lower.loops.computed_case import ComputedCase
from proofmint.claims.lower.plan import Plan
from proofmint.claims.lower.rows import EvaluatedRows, RowRule
from proofmint.claims.lower.stretch_draft import StretchDraft
from proofmint.pipeline.kernel.rules import EXACT, Verdict, conjunction, verdict_from
from proofmint.pipeline.kernel.seal import SEAL, require, require_sealed
from proofmint.pipeline.kernel.theorems import CaseStatement, Theorem
from proofmint.prover.rows import LeanRowChecker
from proofmint.z3_checks.plan import prove_plan
from proofmint.z3_checks.process import Z3


@dataclass(frozen=True)
class RowsStatement:
    """The claim holds on so many rows. With no claim, so many rows are right in every way that counts."""

    check: tuple[object, ...]  # This is a `RowRule.identity`.
    claim: str | None
    count: int


@dataclass(frozen=True)
class JudgedRows:
    """What `on_rows` found. A row that is not verified is refuted."""

    is_verified: Flags
    checked_by: tuple[str, ...]
    versions: Mapping[str, str]
    verdicts: Mapping[str | None, Verdict]  # There is one for each statement that some row meets, by its claim.
    tolerated: Mapping[str, int]  # By result, so many verified rows claim a value that is only near the right one.


def check_plan(z3: Z3, plan: Plan, deadline: Deadline) -> Theorem:
    """Return Z3's theorem that the plan computes its terms. Raise WrongPlan, OutOfTime and LimitReached."""
    prove_plan(z3, plan, deadline)
    return Theorem(Level.Z3, z3.version, plan, seal=SEAL)


def from_plans(z3: Z3, computed: ComputedCase, theorems: Sequence[Theorem]) -> Theorem:
    """Return the theorem that a case answers a question, from one of each plan that found so. Raise WrongEvidence."""
    verdict_from(None, theorems, Level.Z3, computed.plans.__contains__)
    require(tuple(theorem.statement for theorem in theorems) == computed.plans, "a plan has no theorem")
    require(computed.is_answer, "the plans do not find that the case answers the question")
    return Theorem(Level.Z3, z3.version, CaseStatement(computed.question, computed.case), seal=SEAL)


def check_columns(lean: LeanRowChecker, rows: ComputedRows) -> Theorem | None:
    """Return Lean's theorem of a plan's results, or None if they are too large. Raise CheckerUnavailable."""
    return Theorem(Level.LEAN, lean.version, rows.in_columns, seal=SEAL) if lean.accepts(rows.in_columns) else None


def check_stretches(lean: LeanRowChecker, rows: ComputedRows, draft: StretchDraft) -> Theorem | None:
    """Return Lean's theorem of results for rows of any lengths, or None. Raise CheckerUnavailable and RowsRefused."""
    stated = rows.in_stretches
    return Theorem(Level.LEAN, lean.version, stated, seal=SEAL) if lean.accepts_stretches(stated, draft) else None


def on_rows(rows: ComputedRows | EvaluatedRows, theorems: Sequence[Theorem]) -> JudgedRows:
    """Return the verdicts on rows that plans have computed, or that the exact evaluator has. Raise WrongEvidence.

    For computed rows, there is first a theorem for each of their plans in turn. Any other is of their results.
    """
    if isinstance(rows, ComputedRows):
        check, agrees, holds, count = rows.check, rows.agrees, rows.holds, rows.count
        is_exact = rows.is_exact
        verdict_from(None, of_plans := theorems[: len(rows.plans)], Level.Z3, rows.plans.__contains__)
        require(tuple(theorem.statement for theorem in of_plans) == rows.plans, "a plan has no theorem")
        team = verdict_from(None, theorems, check.level, lambda said: said in rows.plans or rows.are_stated_by(said))
    else:
        check, each, count = rows.check, rows.rows, len(rows.rows)
        require(all(row.check is check for row in each), "a row is of another check")
        team = verdict_from(None, theorems, check.level, lambda said: said is rows.obligation, EXACT)
        agrees = {name: np.array([row.agrees(name) for row in each]) for name in check.claimed}
        is_exact = {name: np.array([row.agrees(name, exactly=True) for row in each]) for name in check.tolerant}
        holds = {name: np.array([row.truths[name] for row in each]) for name in check.claims}
    require(count > 0 and agrees.keys() == {*check.claimed}, "there is no row, or a claimed value was not compared")
    is_verified = np.ones(count, bool)
    for flags in (*agrees.values(), *(holds[name] for name in check.counted)):
        is_verified &= flags
    provers = tuple(team.versions)  # Stored certificates name only the provers for a claim on rows.
    met = [(None, is_verified, team.checked_by), *((name, flags, provers) for name, flags in holds.items())]
    verdicts = {
        claim: Verdict(RowsStatement(check.identity, claim, true), frozenset([names]), team.versions, seal=SEAL)
        for claim, flags, names in met
        if (true := int(np.count_nonzero(flags)))
    }
    tolerated = {name: int(np.count_nonzero(is_verified & ~flags)) for name, flags in is_exact.items()}
    return JudgedRows(is_verified, team.checked_by, team.versions, verdicts, tolerated)


def join_rows(earlier: Verdict, later: Verdict) -> Verdict:
    """Return the conjunction of one statement on two separate sets of rows. Raise WrongEvidence."""
    both, first, second = conjunction([earlier, later], Level.Z3), _statement(earlier), _statement(later)
    require(earlier is not later and first == replace(second, count=first.count), "these rows do not add up")
    return Verdict(replace(first, count=first.count + second.count), both.teams, both.versions, seal=SEAL)


def count_rows(check: RowRule, claim: str | None, verdict: Verdict | None) -> int:
    """Return on how many rows the verdict shows this claim, or 0 for None. Raise WrongEvidence if it is of another."""
    if verdict is None:
        return 0
    require_sealed(Verdict, verdict)
    said = _statement(verdict)
    require((said.check, said.claim) == (check.identity, claim), "the verdict is of another check")
    return said.count


def on_all_rows(check: RowRule, claim: str | None, verdict: Verdict | None, total: int) -> Verdict | None:
    """Return the verdict if it is on all of a table's rows, and None if it is on fewer. Raise WrongEvidence."""
    count = count_rows(check, claim, verdict)
    require(count <= total, "a row was counted twice")
    return verdict if count == total else None


def from_worker(copy: Verdict) -> Verdict:
    """Return a verdict on rows that the kernel of a cluster's worker made. Raise WrongEvidence for any other kind.

    Its theorems stayed with the worker, so this trusts the cluster, as the user did who named it.
    """
    return Verdict(_statement(copy), copy.teams, copy.versions, seal=SEAL)


def _statement(verdict: Verdict) -> RowsStatement:
    """Return what a verdict on rows says. Raise WrongEvidence for any other."""
    require(type(verdict) is Verdict and isinstance(verdict.subject, RowsStatement), "this is no verdict on rows")
    assert isinstance(verdict.subject, RowsStatement)
    return verdict.subject
