"""The checkers' adapters, which are the only sources of a `Theorem`.

Invariants:
- An adapter calls its checker itself, and makes a theorem only if the checker accepts. None takes a checker's answer
  from its caller.
- A theorem's statement is the very object that the checker was asked about.

The adapters for the rows of a table are in rows.py, so that a claim file does not load NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.rule import Case, Level
from proofmint.claims.core.source import Source
from proofmint.claims.lower.drafts import Draft, Evidence, Found, Task
from proofmint.pipeline.kernel.seal import SEAL, MadeByKernel
from proofmint.prover.checker import LeanChecker
from proofmint.prover.lean import Accepted, Lean
from proofmint.z3_checks.checker import Z3Checker
from proofmint.z3_checks.process import Z3
from proofmint.z3_checks.smtlib import read_problem

if TYPE_CHECKING:  # These would slow the start of every command.
    from proofmint.prover.cases import LeanCaseChecker
    from proofmint.prover.dojo.project import ProjectTheorem, Verifier
    from proofmint.z3_checks.cases import CaseChecker


@dataclass(frozen=True, eq=False)
class Theorem(MadeByKernel):
    """A checker has accepted the statement."""

    checker: Level
    version: str
    statement: object
    draft: Draft | None = None
    evidence: str = ""  # This is what the checker read: the solver's input, or the Lean proof.
    accepted: Accepted | None = None  # This is what the proof of a Lake theorem rests on.


@dataclass(frozen=True)
class CaseStatement:
    """The case is legal, and answers the question."""

    question: Question
    case: Case


@dataclass(frozen=True)
class SmtStatement:
    """The script's problem is `sat`, or it is `unsat`."""

    script: Source
    answer: str


@dataclass(frozen=True)
class LakeStatement:
    """A theorem of a user's Lake project holds, or its negation does."""

    theorem: "ProjectTheorem"
    is_negated: bool


def check_draft(prover: Z3 | Lean, task: Task, draft: Draft, deadline: Deadline) -> Theorem | Found | Feedback:
    """Have a prover judge a draft. Return a theorem of the task's obligation, a case, or why there is neither.

    Raises OutOfTime, LimitReached and CheckerUnavailable.
    """
    level, checker = (Level.LEAN, LeanChecker(prover)) if isinstance(prover, Lean) else (Level.Z3, Z3Checker(prover))
    if isinstance(answer := checker.check(task, draft, deadline), Evidence):
        return Theorem(level, prover.version, task.obligation, draft, answer.text, seal=SEAL)
    return answer


def check_cases(checker: "CaseChecker", question: Question, cases: Sequence[Case]) -> list[Theorem | None]:
    """Have Z3 compute many cases at once. Return a theorem for each that answers the question, and None for others."""
    return [
        Theorem(Level.Z3, checker.z3.version, CaseStatement(question, case), seal=SEAL) if is_confirmed else None
        for case, is_confirmed in zip(cases, checker.confirms(question, cases), strict=True)
    ]


def check_cases_in_lean(
    checker: "LeanCaseChecker", question: Question, cases: Sequence[Case], deadline: Deadline
) -> list[Theorem] | Feedback:
    """Have Lean's kernel compute cases with facts for the same inputs. Return a theorem for each, or why there is none.

    Raises OutOfTime, LimitReached and CheckerUnavailable.
    """
    if not isinstance(answer := checker.check(question, cases, deadline), Accepted):
        return answer
    return [Theorem(Level.LEAN, checker.lean.version, CaseStatement(question, case), seal=SEAL) for case in cases]


def check_smtlib(z3: Z3, script: Source, deadline: Deadline) -> Theorem | Feedback:
    """Have Z3 solve a user's problem. Return a theorem of its answer, or why it has none.

    Raises SourceError, OutOfTime, LimitReached and CheckerUnavailable.
    """
    problem = read_problem(z3, script, deadline)
    if (answer := problem.solve(z3, deadline)) in ("sat", "unsat"):
        return Theorem(Level.Z3, z3.version, SmtStatement(script, answer), seal=SEAL)
    doubt = ", or found a model that a recursive definition may rule out" if problem.is_recursive else ""
    return Feedback(kind="undecided", message=f"Z3 could not decide the problem in the time allowed{doubt}")


def check_lake_proof(
    verifier: "Verifier", proof: str | None, deadline: Deadline, *, negated: bool = False
) -> Theorem | Feedback:
    """Have Lean's kernel check a proof of the verifier's theorem or of its negation. None is the project's own proof.

    Returns a theorem, or why there is none. Raises OutOfTime and CheckerUnavailable.
    """
    answer = verifier.check_own_proof(deadline) if proof is None else verifier.check(proof, deadline, negated=negated)
    if not isinstance(answer, Accepted):
        return answer
    statement = LakeStatement(verifier.theorem, negated and proof is not None)
    return Theorem(Level.LEAN, verifier.version, statement, accepted=answer, seal=SEAL)
