"""Has Lean's kernel compute cases of one question. The rule is read and tied to `Term.eval` once; only values are new.

Invariants:
- The statement is the question's own condition, with a variable for each fact. See lean/Checker/Cases.lean.
- No case is sent before the kernel has found, for all values, that the statement rules out every failure.
- A case is confirmed only if the kernel accepts that the condition is true of its values.
"""

from collections.abc import Sequence
from fractions import Fraction

from pydantic import JsonValue

from proofmint.claims.core.binding import reachable
from proofmint.claims.core.cases import plainest
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.numerals import digits_of
from proofmint.claims.core.obligations import Obligation, Question
from proofmint.claims.core.reals import Search
from proofmint.claims.core.rule import Case, Input
from proofmint.claims.core.terms import Op, text_code
from proofmint.claims.core.types import Domain, ListOf, Record, Type
from proofmint.prover.lean import Accepted, Lean, Statement
from proofmint.prover.statement import RenderedStatement

_MOST_STATEMENTS = 256


class LeanCaseChecker:
    """Keeps the statements that it has written. It is for one thread at a time."""

    def __init__(self, lean: Lean) -> None:
        self.lean = lean
        self._statements: dict[tuple[Question, tuple[Input, ...]], Statement | Feedback] = {}

    def check(self, question: Question, cases: Sequence[Case], deadline: Deadline) -> Accepted | Feedback:
        """Judge whether all cases, which have facts for the same inputs, are legal and answer the question.

        Feedback is `undecided` if the question cannot be put in this way.
        Raises CheckerUnavailable, LimitReached and OutOfTime.
        """
        variables = tuple(cases[0].facts)
        if any(tuple(case.facts) != variables for case in cases):
            raise ValueError("the cases have facts for different inputs")
        if (statement := self._statements.get((question, variables))) is None:
            statement = _tied_statement(self.lean, question, variables, deadline)
            if len(self._statements) >= _MOST_STATEMENTS:
                del self._statements[next(iter(self._statements))]
            if isinstance(statement, Statement) or statement.kind != "timeout":
                self._statements[question, variables] = statement
        if isinstance(statement, Feedback):
            return statement
        rows = [[_as_data(value, var.domain.type) for var, value in case.facts.items()] for case in cases]
        return self.lean.check_cases(statement, rows, deadline)


def _tied_statement(
    lean: Lean, question: Question, variables: tuple[Input, ...], deadline: Deadline
) -> Statement | Feedback:
    """Return the statement on all cases with these facts once the kernel has checked its meaning, or else why not."""
    goal = question.is_answered_on({var: var.term for var in variables})
    if any(term.op is Op.CALL and isinstance(term.data, Search) for term in reachable([goal])):
        return Feedback(kind="undecided", message="the kernel would have to repeat the search for a root")
    statement, meaning = RenderedStatement(Obligation(question.name, variables, (), goal)).meaning()
    if isinstance(answer := lean.check_meaning(statement, meaning, deadline), Accepted):
        answer = lean.check_cases(statement, [], deadline)  # This has the verifier prepare all that cases share.
    if isinstance(answer, Accepted):
        return statement
    return answer if answer.kind == "timeout" else Feedback(kind="undecided", message=answer.message)


def _as_data(value: Value, kind: Type) -> JsonValue:
    """Return a value as `readValue` takes it. An empty list brings an item too, which nothing reads."""
    if isinstance(value, tuple):
        assert isinstance(kind, ListOf)
        return [len(value), [_as_data(item, kind.item) for item in value or [plainest(Domain.of(kind.item))]]]
    if isinstance(value, dict):
        assert isinstance(kind, Record)
        return [_as_data(value[name], part) for name, part in kind.fields]
    if isinstance(value, bool):
        return value
    number = Fraction(text_code(value)) if isinstance(value, str) else value
    return ["-" * (number.numerator < 0) + digits_of(abs(number.numerator)), digits_of(number.denominator)]
