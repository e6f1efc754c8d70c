"""From requests to findings: the exact evaluator first, and a prover for whatever it would let through."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from proofmint.claims.errors import CheckerUnavailable
from proofmint.claims.handles import LookUp
from proofmint.claims.obligations import Question
from proofmint.claims.rule import Level
from proofmint.claims.values import as_term
from proofmint.pipeline.certificates.record import Origin, Verdict
from proofmint.pipeline.checkers import Checkers
from proofmint.pipeline.gate.facts import Facts, check_names, demanded, evaluate
from proofmint.pipeline.gate.forms import Check, Findings, Request
from proofmint.pipeline.gate.policy import Policy
from proofmint.pipeline.gate.shortcut import Shortcut
from proofmint.pipeline.judging import Outcome, judge_holds
from proofmint.pipeline.run import Run, internal_fault
from proofmint.pipeline.sources import within_sources
from proofmint.pipeline.status import Status, worst
from proofmint.pipeline.version import VERSION


@dataclass(frozen=True)
class Examined:
    findings: Findings
    versions: dict[str, str] = field(default_factory=lambda: {"proofmint": VERSION})


@dataclass(frozen=True)
class Examiner:
    """For one thread at a time."""

    policy: Policy
    checkers: Checkers
    look_up: LookUp
    shortcut: Shortcut | None = None

    def examine(self, requests: Sequence[Request], of_rule: Sequence[Verdict]) -> list[Examined]:
        """`of_rule` are the verdicts on the rule's for-all claims. A fault in one request touches no other."""
        standing = [_standing(verdict) for verdict in of_rule if not verdict.advisory or verdict.status is Status.ERROR]
        if any(check.status is not Status.VERIFIED for check in standing):
            return [Examined(_findings(standing))] * len(requests)
        read = [self._evaluated(request) for request in requests]
        agreed = [one for one in read if isinstance(one, Facts)]
        confirmed = iter(self.shortcut.confirms(agreed) if self.shortcut else [False] * len(agreed))
        return [
            self._vouched(one, next(confirmed), standing) if isinstance(one, Facts) else Examined(one) for one in read
        ]

    def _evaluated(self, request: Request) -> Facts | Findings:
        try:
            facts = evaluate(self.policy, request, self.look_up)
        except Exception as fault:
            reason = str(fault) if isinstance(fault, CheckerUnavailable) else internal_fault(fault)
            return _findings([Check(name="request", status=Status.ERROR, reason=reason)])
        return _findings(facts.faults, facts) if facts.faults else facts

    def _vouched(self, facts: Facts, is_confirmed: bool, standing: list[Check]) -> Examined:
        if is_confirmed and self.shortcut and self.policy.level is Level.Z3:
            outcome, versions = Outcome(Status.VERIFIED, ("exact", "z3")), {"z3": self.shortcut.z3.version}
        else:
            outcome = self._by_provers(facts)
            versions = {proof.checker.value: proof.version for proof in outcome.proofs}
        outcome = within_sources(outcome, self.policy.level, facts.sources)
        names = check_names(self.policy, facts) if outcome.status is Status.VERIFIED else ["request"]
        checks = [
            Check(name=name, status=outcome.status, checked_by=outcome.checked_by, reason=outcome.reason)
            for name in names
        ]
        return Examined(_findings([*checks, *standing], facts), {"proofmint": VERSION} | versions)

    def _by_provers(self, facts: Facts) -> Outcome:
        policy = self.policy
        claimed = {name: as_term(value, policy.rule.definitions[name].type) for name, value in facts.claimed.items()}
        question = Question("request", policy.rule, (), demanded(policy, claimed, facts.needs_approval), True)
        judge = partial(judge_holds, question=question, case=facts.case)
        return Run(policy.file, self.checkers).judge("request", policy.level, judge)[1]


def _standing(verdict: Verdict) -> Check:
    reason = None if verdict.status is Status.VERIFIED else "the rule does not meet its own claim; run `verify` on it"
    return Check(name=f"rule_{verdict.name}", status=verdict.status, checked_by=verdict.checked_by, reason=reason)


def _findings(checks: Sequence[Check], facts: Facts | None = None) -> Findings:
    sources = facts.sources if facts else ()
    return Findings(
        status=worst(check.status for check in checks),
        claims=tuple(checks),
        needs_approval=facts is not None and facts.needs_approval,
        origins=tuple(Origin(handle=one.handle, name=one.name, certificate=one.certificate) for one in sources),
    )
