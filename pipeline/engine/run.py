"""One run: judges claims, and gathers what they came to into a report.

Invariants:
- `Run.judge_claims` is the one claim loop. It takes a verdict only if the kernel finds that it settles that claim.
- Every claim is judged in this process. A worker supplies only drafts.
- A run is verified only by the kernel's conjunction of all the outcomes that count, and never with none.
- A fault while one claim is judged leaves that claim unverified, and the others are still judged.
"""

import os
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from proofmint.claims.check.claim_file import Always, Claim, ClaimFile, Holds, LeanClaim, Possible, SmtClaim
from proofmint.claims.check.readings import assumed_by_readers
from proofmint.claims.core.cases import case_as_json
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput, LimitReached, OutOfTime
from proofmint.claims.core.rule import Case, Level, strictest
from proofmint.claims.core.terms import Term
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.explanation import Explainer
from proofmint.pipeline.engine.judging import judge_claim
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.reasons import notes_on_example
from proofmint.pipeline.engine.report import ClaimReport, Report, Step, WordingReport
from proofmint.pipeline.engine.rounds import notes_on_hints, round_report
from proofmint.pipeline.engine.sites import sites_of
from proofmint.pipeline.kernel.rules import Verdict, conjunction, settles
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status, worst
from proofmint.pipeline.support.version import VERSION

if TYPE_CHECKING:
    from proofmint.pipeline.engine.worker_search import WorkerSearch


class Run:
    def __init__(self, file: ClaimFile, checkers: Checkers) -> None:
        self.file, self.checkers, self.options = file, checkers, checkers.options
        self.claims: list[ClaimReport] = []
        self.attempts: list[Attempt] = []
        self.warnings: list[str] = []
        self.spent: dict[str, float] = {}  # These seconds went into each claim before its attempt.
        self.tolerated = Counter[str]()  # By definition, the verified claimed values that are not exact.
        self.cases: list[tuple[Sequence[Term], Case]] = []  # Those of the outcomes, with the terms that they are about.
        self.ran: list[str] = []  # It says which Python functions were really run.
        self._counted: list[Outcome] = []
        self._terms: list[Term] = []  # Those that the outcomes are about.

    def level(self, of_claim: Level | None = None) -> Level:
        """Return the strictest of the levels that the options, the file and the claim ask for."""
        return strictest(self.options.require, self.file.require, of_claim)

    def judge_claims(self, claims: Sequence[Claim], contents: Mapping[str, bytes] | None = None) -> None:
        """Judge these claims of the file, and add their outcomes in this order.

        Given the `contents` that the file was loaded from, workers may share the search.
        """
        if any(self.level(claim.require) is Level.LEAN for claim in claims):
            self.checkers.warm_lean()
        judged, places = dict[int, tuple[Attempt, Outcome]](), {claim.name: at for at, claim in enumerate(claims)}
        before = len(self.attempts)
        with closing(self._turns(claims, contents)) as turns:
            self._count_done(0, claims)
            for at, search in turns:
                claim = claims[at]
                judged[at] = self.judge(
                    claim.name, self.level(claim.require), partial(self._judge_claim, claim, search)
                )
                self._count_done(len(judged), claims)
        self.attempts[before:] = sorted(self.attempts[before:], key=lambda attempt: places[attempt.name])
        for at, claim in enumerate(claims):
            attempt, outcome = judged[at]
            if isinstance(claim, Holds) and (claim.defaults or claim.tolerated):
                tolerated = claim.tolerated if outcome.verdict else ()
                self.tolerated.update(tolerated)
                outcome = replace(outcome, notes=(*outcome.notes, *notes_on_example(self.file.rule, claim, tolerated)))
            steps = _calculation(claim, outcome) if self.options.explain else None
            terms = [] if isinstance(claim, LeanClaim | SmtClaim) else [claim.condition.term]
            case = claim.case if isinstance(claim, Holds) else None
            self.add(
                attempt, outcome, claim.place.line, advisory=claim.advisory, explanation=steps, terms=terms, on=case
            )

    def _turns(
        self, claims: Sequence[Claim], contents: Mapping[str, bytes] | None
    ) -> Generator[tuple[int, "WorkerSearch | None"], None, None]:
        """Yield the place of each claim, with a worker's search on it if there is one."""
        if contents and self.options.jobs > 1 and any(isinstance(claim, Always | Possible) for claim in claims[1:]):
            from proofmint.pipeline.engine.sharing import SharedClaims

            yield from SharedClaims(self.file, contents, claims, self.level, self.checkers).turns()
        else:
            yield from ((at, None) for at in range(len(claims)))

    def _count_done(self, done: int, claims: Sequence[Claim]) -> None:
        self.checkers.work_done = f"{done} of {len(claims)} claims done; " if 1 < len(claims) > done else ""

    def _judge_claim(self, claim: Claim, search: "WorkerSearch | None", attempt: Attempt) -> Outcome:
        """Return the claim's outcome. Raise WrongEvidence if its verdict is of anything else."""
        file = self.file
        if search is not None:
            attempt.take_over(search)
        outcome = judge_claim(file, claim, attempt)
        if outcome.verdict:
            require(settles(outcome.verdict, file.rule, claim, self.level()), "the verdict is not this claim's")
        return outcome.within_sources(file.sources if isinstance(claim, Holds) and claim.case is file.given else ())

    def judge(self, name: str, level: Level, judge: Callable[[Attempt], Outcome]) -> tuple[Attempt, Outcome]:
        """Give `judge` an attempt, and return that with the outcome. Any fault becomes an outcome that tells of it."""
        self.attempts.append(attempt := Attempt(self.checkers, name, level, self.file, self.spent.get(name, 0.0)))
        try:
            outcome = judge(attempt)
            require(not outcome.verdict or outcome.verdict.meets(level), f"the verdict is below the level {level}")
            return attempt, outcome
        except (OutOfTime, LimitReached) as spent:
            return attempt, Outcome(Status.UNKNOWN, reason=str(spent) or "the time ran out; raise --timeout")
        except CheckerUnavailable as fault:
            return attempt, Outcome(Status.ERROR, reason=str(fault))
        except InvalidInput as invalid:  # A setting is wrong.
            return attempt, Outcome(Status.INVALID, reason=invalid.diagnostics[0].message)
        except Exception as fault:
            return attempt, Outcome(Status.ERROR, reason=internal_fault(fault))

    def add(
        self,
        attempt: Attempt,
        outcome: Outcome,
        line: int,
        *,
        advisory: bool = False,
        is_listed: bool = True,
        explanation: tuple[Step, ...] | None = None,
        terms: Sequence[Term] = (),
        on: Case | None = None,
    ) -> None:
        """Count the outcome, unless it is advisory and no error. List it among the claims if `is_listed`.

        A refutation points at the places in other files that `terms` reach, on its own case or else `on` this one.
        """
        self._terms += terms
        self.cases += [(terms, one) for one in (outcome.case, on) if one]
        if not advisory or outcome.status is Status.ERROR:
            self._counted.append(outcome)
        if not is_listed:
            return
        case = case_as_json(outcome.case) if outcome.case else None
        on = (outcome.case or on) if outcome.status is Status.REFUTED and self.file.attached else None
        rounds, search = attempt.rounds, attempt.worker_search
        earlier_notes, earlier_rounds = (search.notes, search.rounds) if search else ((), ())
        self.claims.append(
            ClaimReport(
                name=attempt.name,
                status=outcome.status,
                checked_by=outcome.checked_by,
                reason=outcome.reason,
                counterexample=None if outcome.status is Status.VERIFIED else case,
                witness=case if outcome.status is Status.VERIFIED else None,
                advisory=advisory,
                line=line,
                sites=(sites_of(terms, on) if on else None) or None,
                notes=(*outcome.notes, *earlier_notes, *notes_on_hints(rounds)) or None,
                progress=attempt.progress if outcome.status is Status.UNKNOWN else None,
                difference=outcome.difference,
                explanation=explanation,
                rounds=(*earlier_rounds, *map(round_report, rounds)) if self.options.verbose else None,
            )
        )

    @property
    def is_empty(self) -> bool:
        """Return whether no outcome counts so far."""
        return not self._counted

    def conclusion(self) -> Verdict | Status:
        """Return the verdict on the whole run, or else the status that keeps it from having one."""
        verdicts = [outcome.verdict for outcome in self._counted if outcome.verdict]
        problems = [outcome.status for outcome in self._counted if not outcome.verdict]
        problems += [Status.NEEDS_REVIEW for _ in self.file.unapproved]
        return conjunction(verdicts, self.level()) if verdicts and not problems else worst(problems)

    def wordings(self) -> list[WordingReport]:
        """Return a report on each `says` that has an approval."""
        return [
            WordingReport(
                kind=one.kind,
                name=one.name,
                says=one.says,
                approved_by=one.approved_by,
                approved_at=one.approved_at,
                approved_draft=one.draft,
                signature="trusted" if signer else "not checked" if one.signatures else "none",
                signer=signer,
            )
            for one in self.file.approvals
            for signer in [self.checkers.reviewers.signer_of(one)]
        ]

    def report(self, **more: Any) -> Report:
        """Return the report on all that was added, with `more` as further fields."""
        proofs = [theorem for attempt in self.attempts for theorem in attempt.theorems]
        versions = {"proofmint": VERSION} | {proof.checker.value: proof.version for proof in proofs}
        if any(Level.Z3 in claim.checked_by for claim in self.claims) and Level.Z3 not in versions:
            versions[Level.Z3.value] = self.checkers.z3.version
        if Level.LEAN in versions and not self.checkers.is_lean_sandboxed:
            self.warnings.append("Lean ran without a sandbox; see `verify doctor`")
        file, conclusion = self.file, self.conclusion()
        read = [*self._terms, *(one.term for one in file.rule.assumptions)]
        read += [named.term for named in file.rule.definitions.values()]
        return Report(
            status=conclusion.status if isinstance(conclusion, Verdict) else conclusion,
            file=file.source.name,
            title=file.title,
            source=file.citation,
            rule=file.digest,
            claims=tuple(self.claims),
            defaults=dict(file.defaults) or None,
            tolerated=dict(self.tolerated) or None,
            readings=(assumed_by_readers(read) if file.attached else None) or None,
            ran=tuple(dict.fromkeys(self.ran)) or None,
            warnings=tuple(self.warnings),
            versions=versions,
            uses=file.uses,
            wordings=tuple(self.wordings()) or None,
            **more,
        )


TryReadings = Callable[[Run], None]  # It may add errors to a run, and can verify nothing.


def try_nothing(_: Run) -> None:
    """Leave the readings of a run untried."""


def internal_fault(fault: Exception) -> str:
    """Return the message for a fault of our own. With PROOFMINT_DEBUG set, also print its traceback."""
    if os.environ.get("PROOFMINT_DEBUG"):
        traceback.print_exception(fault)
    return f"a fault in Proofmint ({type(fault).__name__}: {str(fault)[:200]}). Please report it, with the claim file."


def _calculation(claim: Claim, outcome: Outcome) -> tuple[Step, ...] | None:
    """Return the calculation of the claim on its case, witness or counterexample, if it has one."""
    case = claim.case if isinstance(claim, Holds) else outcome.case
    if case is None or isinstance(claim, LeanClaim | SmtClaim):
        return None
    return Explainer(case).explain(claim.condition.term)
