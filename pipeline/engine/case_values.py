"""Chooses when a prover gets a case as plain values, beside a rule that is prepared for all cases.

Writing the facts out as terms is quicker for one small case, and its cost grows fast with a list. Nothing here need be
trusted: the kernel's adapters make the theorems.
"""

import threading
from typing import TYPE_CHECKING

from proofmint.claims.core import limits
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.reals import has_bounds
from proofmint.claims.core.rule import Case, Level
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.loop import GRACE_SECONDS, feedback_on_limit
from proofmint.pipeline.kernel.theorems import Theorem, check_cases_in_lean

if TYPE_CHECKING:
    from proofmint.claims.lower.loops.bodies import PlanRequest
    from proofmint.claims.lower.running import PlanRunner

# From so many listed values on, preparing a rule pays for a single case, and for many.
_FOR_ONE = {Level.Z3: limits.WRITTEN_OUT_VALUES + 1, Level.LEAN: 100}
_FOR_MANY = {Level.Z3: 100, Level.LEAN: 0}


def confirm_by_values(
    checkers: Checkers, checker: Level, question: Question, case: Case, deadline: Deadline
) -> Theorem | Feedback | None:
    """Return the checker's answer to whether the case answers the question, or None if it is to be written out.

    Raises CheckerUnavailable.
    """
    is_costly = checker is Level.Z3 and has_bounds([question.condition])  # Each item may need a series of its own.
    if case.listed_values < (_FOR_MANY if checkers.repeats_questions or is_costly else _FOR_ONE)[checker]:
        return None
    checkers.show_work(f"{question.name}: {checker}")
    try:
        with Deadline(deadline.at + GRACE_SECONDS).enforced():
            return (_by_lean if checker is Level.LEAN else _by_z3)(checkers, question, case, deadline)
    except OutOfTime as limit:
        return feedback_on_limit(limit)
    except (LimitReached, RecursionError):
        return None


def _by_lean(checkers: Checkers, question: Question, case: Case, deadline: Deadline) -> Theorem | Feedback | None:
    answer = check_cases_in_lean(checkers.lean_cases, question, [case], deadline)
    if isinstance(answer, Feedback):
        return None if answer.kind == "undecided" else answer
    return answer[0]


def _by_z3(checkers: Checkers, question: Question, case: Case, deadline: Deadline) -> Theorem | Feedback | None:
    from proofmint.claims.lower.loops.computed_case import ComputedCase  # These load NumPy.
    from proofmint.pipeline.engine.plans.proving import PlanProver
    from proofmint.pipeline.kernel.rows import from_plans

    is_kept = checkers.repeats_questions
    prover = checkers.plan_prover if is_kept else PlanProver(checkers.z3, threading.Lock(), deadline.remaining / 4)

    def choose(request: "PlanRequest") -> "PlanRunner | None":
        deadline.check()
        return prover.choose(request)

    computed = ComputedCase(question, case, choose, deadline)
    if not computed.is_answer:
        return Feedback(kind="failed", message="the plans that Z3 has proved compute that it is false")
    return from_plans(checkers.z3, computed, [prover.theorems[plan] for plan in computed.plans])
