"""Chooses when a prover gets a case as plain values, beside a rule that is prepared for all cases.

Writing the facts out as terms is quicker for one small case, and its cost grows fast with a list. Nothing here need be
trusted: the kernel's adapters make the theorems.
"""

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.rule import Case, Level
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.loop import GRACE_SECONDS, feedback_on_limit
from proofmint.pipeline.kernel.theorems import Theorem, check_cases_in_lean

_MOST_WRITTEN_OUT = {Level.Z3: 400, Level.LEAN: 100}  # numbers, flags and texts in the lists of a case


def confirm_by_values(
    checkers: Checkers, checker: Level, question: Question, case: Case, deadline: Deadline
) -> Theorem | Feedback | None:
    """Return the checker's answer to whether the case answers the question, or None if it is to be written out.

    Raises CheckerUnavailable.
    """
    is_long = case.listed_values > _MOST_WRITTEN_OUT[checker]
    if not (is_long or (checker is Level.LEAN and checkers.repeats_questions)):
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
    return None
