"""Writes a condition once as a function, which Z3 then works out for one row of values after another.

Invariant: a row holds only if Z3 prints `true` for it, in a reply with exactly one truth value for each row.
"""

from collections.abc import Sequence
from fractions import Fraction

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.terms import Op, Term, walk
from proofmint.claims.lower.text_codes import TextNumbering
from proofmint.claims.lower.unrolling import Basics, DependsOnData, LoopUnroller
from proofmint.z3_checks.process import Z3
from proofmint.z3_checks.writer import write_constant, write_function

_MOST_TERMS = 5_000


class Prepared:
    def __init__(self, goal: Term, slots: Sequence[Term], deadline: Deadline) -> None:
        """Write a goal as a function of `slots`, which are all its variables.

        Raises LimitReached if it has no short form without loops, and OutOfTime and UnknownOperator.
        """
        self._codes = TextNumbering()
        try:
            flat = Basics(deadline).flat(LoopUnroller(self._codes, deadline).unroll(goal))
        except DependsOnData:
            raise LimitReached("the count of a loop depends on the facts") from None
        if sum(term.op not in (Op.CONST, Op.VAR) for term in walk([flat])) > _MOST_TERMS:
            raise LimitReached("it is too long to gain by this")
        self._definition = write_function("goal", slots, flat)

    def holds(self, z3: Z3, rows: Sequence[Sequence[Fraction | bool | str]], deadline: Deadline) -> list[bool]:
        """Return, for each row of values for the slots, whether Z3 reduces the goal to `true`.

        Raises OutOfTime, LimitReached and CheckerUnavailable.
        """
        codes = TextNumbering(self._codes)
        calls = [f"(simplify (goal {' '.join([_written(value, codes) for value in row])}))" for row in rows]
        answers = z3.ask("\n".join(["(push)", self._definition, *calls, "(pop)"]), deadline).split("\n")
        if len(answers) != len(rows) or not {*answers} <= {"true", "false"}:
            z3.close()
            return [False] * len(rows)
        return [answer == "true" for answer in answers]


def _written(value: Fraction | bool | str, codes: TextNumbering) -> str:
    """Return a value as an SMT-LIB constant, with a text's number in place of the text."""
    return write_constant(Fraction(codes[value]) if isinstance(value, str) else value)
