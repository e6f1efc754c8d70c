"""Turns requests into findings: the exact evaluator first, and a prover for whatever it would let through.

Invariants:
- A request's checks are verified only by a verdict of the kernel on that request's own case, at the policy's level.
- No request is examined while a claim that the rule makes of itself is not verified.
- A fault in one request touches no other.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial

from proofmint.claims.check.claim_file import LookUp
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.rule import Case, Input, Level
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.judging import judge_holds
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.run import Run, internal_fault
from proofmint.pipeline.features.gate.facts import Facts, check_names, evaluate, question_for
from proofmint.pipeline.features.gate.forms import Check, Findings, Request
from proofmint.pipeline.features.gate.policy import Policy
from proofmint.pipeline.kernel import rules
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status, worst
from proofmint.pipeline.kernel.theorems import CaseStatement, Theorem, check_cases, check_cases_in_lean
from proofmint.pipeline.records.certificates.record import Origin, StoredVerdict
from proofmint.pipeline.support.version import VERSION
from proofmint.z3_checks.cases import CaseChecker

_MOST_QUESTIONS = 256


@dataclass(frozen=True)
class Examined:
    findings: Findings
    versions: dict[str, str] = field(default_factory=lambda: {"proofmint": VERSION})


class Examiner:
    """Checks requests under one policy. It is for one thread at a time."""

    def __init__(self, policy: Policy, checkers: Checkers, shortcut: CaseChecker | None = None) -> None:
        """Take the checkers, and the `shortcut` by which Z3 confirms many requests before them."""
        self.policy, self.checkers, self.shortcut = policy, checkers, shortcut
        self._question = lru_cache(_MOST_QUESTIONS)(partial(question_for, policy))

    def examine(self, requests: Sequence[tuple[Request, LookUp]], of_rule: Sequence[StoredVerdict]) -> list[Examined]:
        """Return the findings on each request, which comes with the look-up for its handles.

        `of_rule` are the claims that the rule makes of itself, as this gate has proved or replayed them.
        """
        standing = [_standing(claim) for claim in of_rule if not claim.advisory or claim.status is Status.ERROR]
        if any(check.status is not Status.VERIFIED for check in standing):
            return [Examined(_findings(standing))] * len(requests)
        read = [self._evaluated(request, look_up) for request, look_up in requests]
        asked = {
            one: CaseStatement(self._question(tuple(one.claimed), one.needs_approval), one.with_claimed)
            for one in read
            if isinstance(one, Facts)
        }
        verdicts = {verdict.subject: verdict for verdict in self._confirmed_together(list(asked.values()))}
        return [
            self._examined(one, asked[one], verdicts.get(asked[one]), standing)
            if isinstance(one, Facts)
            else Examined(one)
            for one in read
        ]

    def _evaluated(self, request: Request, look_up: LookUp) -> Facts | Findings:
        """Return the request's facts if the exact evaluator would let it through, and else the findings against it."""
        try:
            facts = evaluate(self.policy, request, look_up)
        except Exception as fault:
            reason = str(fault) if isinstance(fault, CheckerUnavailable) else internal_fault(fault)
            return _findings([Check(name="request", status=Status.ERROR, reason=reason)])
        return _findings(facts.faults, facts) if facts.faults else facts

    def _confirmed_together(self, asked: list[CaseStatement]) -> list[rules.Verdict]:
        """Return the verdicts that one call of each prover gives on many requests. It only confirms.

        A request that it leaves, for whatever reason, is judged alone. Any fault then shows on that request.
        """
        verdicts, alike = list[rules.Verdict](), dict[tuple[Question, tuple[Input, ...]], list[Case]]()
        for one in asked:
            alike.setdefault((one.question, tuple(one.case.facts)), []).append(one.case)
        for (question, _), cases in alike.items():
            with suppress(Exception):
                for case, theorems in self._theorems(question, cases).items():
                    verdicts.append(rules.on_case(question, case, theorems, self.policy.level))
        return verdicts

    def _theorems(self, question: Question, cases: list[Case]) -> dict[Case, list[Theorem]]:
        """Return the theorems on each case that Z3's shortcut confirms, and Lean too if the level asks for it."""
        if self.shortcut is None:
            return {}
        by_z3 = zip(cases, check_cases(self.shortcut, question, cases), strict=True)
        found = {case: [theorem] for case, theorem in by_z3 if theorem}
        if self.policy.level is Level.Z3 or not found:
            return found
        lean, deadline = self.checkers.lean_cases, Deadline.after(self.checkers.options.timeout / 2)
        if isinstance(by_lean := check_cases_in_lean(lean, question, list(found), deadline), Feedback):
            return {}
        return {case: [*found[case], theorem] for case, theorem in zip(found, by_lean, strict=True)}

    def _examined(
        self, facts: Facts, asked: CaseStatement, verdict: rules.Verdict | None, standing: list[Check]
    ) -> Examined:
        """Return the findings on a request, which is judged alone if it has no verdict yet. Raise WrongEvidence."""
        if verdict:
            outcome = Outcome.of(verdict)
        else:
            alone = partial(judge_holds, question=asked.question, case=asked.case)
            _, outcome = Run(self.policy.file, self.checkers).judge("request", self.policy.level, alone)
        outcome = outcome.within_sources(facts.sources)
        names, versions = ["request"], {"proofmint": VERSION}
        if verdict := outcome.verdict:
            require(verdict.subject == asked and verdict.meets(self.policy.level), "the verdict is not this request's")
            names, versions = check_names(self.policy, facts), versions | dict(verdict.versions)
        checks = [
            Check(name=name, status=outcome.status, checked_by=outcome.checked_by, reason=outcome.reason)
            for name in names
        ]
        return Examined(_findings([*checks, *standing], facts), versions)


def _standing(claim: StoredVerdict) -> Check:
    """Return the check that stands for one of the rule's own claims in every decision."""
    reason = None if claim.status is Status.VERIFIED else "the rule does not meet its own claim; run `verify` on it"
    return Check(name=f"rule_{claim.name}", status=claim.status, checked_by=claim.checked_by, reason=reason)


def _findings(checks: Sequence[Check], facts: Facts | None = None) -> Findings:
    """Return the findings whose status is the worst of the checks'. With no check, that is `invalid`."""
    sources = facts.sources if facts else ()
    return Findings(
        status=worst(check.status for check in checks),
        claims=tuple(checks),
        needs_approval=facts is not None and facts.needs_approval,
        origins=tuple(Origin(handle=one.handle, name=one.name, certificate=one.certificate) for one in sources),
        defaults=facts.defaults if facts else {},
        tolerated=tuple(facts.tolerated) if facts and not facts.faults else (),
    )
