"""Says why a claim about a table is false: the two sides, or the rows that go against it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from proofmint.claims.core.evaluator import MissingInput
from proofmint.claims.core.rule import Case
from proofmint.claims.core.source import quoted
from proofmint.claims.core.terms import Op, Term, all_of, bare, walk
from proofmint.claims.core.types import Plain, Quantity
from proofmint.claims.core.values import show
from proofmint.claims.lower.aggregates import ReducedClaim
from proofmint.claims.lower.integer_columns import Flags, Rows
from proofmint.pipeline.engine.reasons import why_not
from proofmint.pipeline.features.batch.tally import SHOWN


@dataclass
class FalseRows:
    """The rows on which the condition of an `all` is false."""

    count: int = 0
    first: list[int] = field(default_factory=list)
    why: str = ""

    def take(self, numbers: Rows, is_false: Flags) -> int | None:
        """Count some more rows. Return the lane of the one that is now the first, if it is among them."""
        lanes = np.flatnonzero(is_false)
        lanes = lanes[np.argsort(numbers[lanes])[:SHOWN]]
        self.count += int(np.count_nonzero(is_false))
        self.first = sorted([*self.first, *numbers[lanes].tolist()])[:SHOWN]
        return int(lanes[0]) if len(lanes) and numbers[lanes[0]] == self.first[0] else None

    def explain(self, condition: Term, case: Case) -> None:
        """Keep what gives the condition its value on the first row."""
        self.why = why_not(condition, case).removesuffix("it is false")

    def in_words(self, table: str) -> str:
        """Return the first row with its reason, and the others."""
        if not self.count:
            return f"no row of {table} is what it asks for"
        said = f"on row {self.first[0]} of {table}, {self.why or 'it is false'}"
        if self.count == 1:
            return said
        more = f" and {self.count - len(self.first):,} more" if self.count > len(self.first) else ""
        return f"{said}. It is also false on row{'s' * (self.count > 2)} {', '.join(map(str, self.first[1:]))}{more}"


def why_false(reduced: ReducedClaim, case: Case, false_rows: Mapping[str, FalseRows], table: str) -> str:
    """Return why a reduced claim is false. `false_rows` are by the name of the step that counts them."""
    reason = why_not(reduced.condition, case)
    for name, rows in reversed(list(false_rows.items())):  # A later step's reason may name an earlier one.
        reason = reason.replace(f"{quoted(name)} is {'false' if rows.count else 'true'}", rows.in_words(table))
    return _false_item(reduced, case) + reason + _difference(reduced.condition, case)


def _false_item(reduced: ReducedClaim, case: Case) -> str:
    """Return the first item on which the claim is false, if the claim is an `all` over a list other than the rows."""
    for items, each in reduced.unrolled:
        if all_of(each) is bare(reduced.condition):
            at = next(at for at, one in enumerate(each) if not case.evaluator.holds(one))
            with suppress(MissingInput):
                if isinstance(value := case.evaluator.evaluate(items)[at], str):
                    return f"for {show(value, Plain.TEXT)}, "
            return f"at index {at}, "
    return ""


def with_row_numbers(reason: str, condition: Term, rows: Term, numbers: Rows, table: str) -> str:
    """Return a reason that names rows in place of their indices, if each `all` in the claim is over `rows` itself."""
    outermost = walk([condition], into=lambda term: term.op is not Op.LAMBDA)
    if any(term.op is Op.CALL or (term.op is Op.ALL and term.args[0] is not rows) for term in outermost):
        return reason
    return re.sub(r"(^|; )at index (\d+),", lambda at: f"{at[1]}on row {numbers[int(at[2])]} of {table},", reason)


def _difference(condition: Term, case: Case) -> str:
    """Return by how much the sides of an equation differ, if the claim is one of two amounts in one unit."""
    sides = bare(condition).args if bare(condition).op is Op.EQ else ()
    kinds = {side.data.type if side.op is Op.NOTE else None for side in sides}
    if len(kinds) != 1 or not isinstance(kind := kinds.pop(), Quantity):
        return ""
    left, right = (Fraction(case.evaluator.evaluate(side)) for side in sides)
    return f", a difference of {show(left - right, kind)}"
