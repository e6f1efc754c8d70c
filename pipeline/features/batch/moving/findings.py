"""What moving the rows showed about a key or a join, and what provers need in order to vouch for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from proofmint.claims.core.table_rule import KEY_CLAIM
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.features.batch.across.keys import all_differ, all_match
from proofmint.pipeline.features.batch.across.provers import RowProvers, Unconfirmed
from proofmint.pipeline.features.batch.report import KeyFault
from proofmint.pipeline.kernel.rules import EXACT
from proofmint.pipeline.kernel.status import Status


@dataclass(frozen=True, kw_only=True)
class KeyFinding:
    """The claim `key_is_unique`, or that each row of another table has a match."""

    claim: str
    line: int
    rows: int  # It is about so many rows.
    why_false: str | None
    why_open: str | None
    faults: tuple[KeyFault, ...]  # These are the first few.
    # For a key, these are its numbers in ascending order, each with the next. For a join, they are the number of each
    # row of the other table, and that of a row that took it or else NO_KEY.
    pairs: Callable[[], Iterator[tuple[Rows, Rows]]]


def outcome_of(finding: KeyFinding, checked_rows: int, provers: RowProvers) -> Outcome:
    """Return the outcome of the claim, on a table of so many rows. Raises CheckerUnavailable."""
    if finding.why_false:
        return Outcome(Status.REFUTED, (EXACT,), finding.why_false)
    if finding.why_open:
        return Outcome(Status.UNKNOWN, reason=finding.why_open)
    try:
        if finding.claim == KEY_CLAIM:
            return Outcome.of(all_differ(finding.pairs(), checked_rows, provers))
        return Outcome.of(all_match(finding.pairs(), finding.rows, provers))
    except Unconfirmed as unconfirmed:
        return Outcome(Status.UNKNOWN, reason=str(unconfirmed))


def in_a_sentence(count: int, faults: tuple[KeyFault, ...], what: str) -> str | None:
    """Return the first few of so many faults, or None if there are none. `what` follows their count."""
    rest = count - sum(one.count for one in faults)
    more = f"; and {rest:,} more" * (rest > 0)
    return f"{count:,} {what}: {'; '.join(one.reason for one in faults)}{more}" if count else None
