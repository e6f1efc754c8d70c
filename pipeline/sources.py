"""A result that rests on earlier values is no stronger than the weakest of them."""

from collections.abc import Sequence

from proofmint.claims.handles import EarlierValue
from proofmint.claims.rule import Level
from proofmint.pipeline.judging import Outcome
from proofmint.pipeline.status import Status


def within_sources(outcome: Outcome, level: Level, sources: Sequence[EarlierValue]) -> Outcome:
    weak = [source.name for source in sources if not {level, Level.LEAN} & set(source.checked_by)]
    if outcome.status is Status.VERIFIED and weak:
        return Outcome(Status.UNKNOWN, reason=f"it rests on `{weak[0]}`, which {level} has not checked")
    return outcome
