"""The rules that make a `Verdict`. Nothing is verified in any other way.

1. `for_all_cases`: a condition holds on every legal case, and a witness shows that it applies to some.
2. `on_case`: one legal case answers a question, by the exact evaluator and by a prover.
3. `on_rows` (in rows.py): some rows of a table are legal and right. `from_worker` takes in a cluster's such verdicts.
4. `conjunction`: each of one or more verdicts holds. `join_rows` is the same for rows, and adds up their counts.
5. `foreign`: a user's statement in Lean or SMT-LIB holds, or a theorem of a Lake project does.

Invariants:
- A rule derives the statement that it needs from its subject, and takes only theorems of exactly that statement.
- A rule makes a verdict only if one of the theorems is at the required level or above.
- A verdict names the checkers of its theorems and no others, and "exact" only if the rule has evaluated the case.
- A rule that cannot make a verdict raises WrongEvidence.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

from proofmint.claims.check.claim_file import Always, Claim, EarlierValue, Holds, LeanClaim, Possible, SmtClaim
from proofmint.claims.core.obligations import LeanStatement, Question, premise_of
from proofmint.claims.core.rule import Case, Level, Rule
from proofmint.claims.core.terms import TRUE
from proofmint.pipeline.kernel.seal import SEAL, MadeByKernel, require, require_sealed
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.kernel.theorems import CaseStatement, LakeStatement, SmtStatement, Theorem

if TYPE_CHECKING:
    from proofmint.prover.dojo.project import ProjectTheorem

EXACT = "exact"
_CHECKERS = (EXACT, *(level.value for level in Level))


@dataclass(frozen=True, eq=False)
class Verdict(MadeByKernel):
    """The subject is verified. It is a `Question` that no case answers, a `CaseStatement`, rows, a foreign statement,
    or, in a conjunction, a tuple of verdicts.
    """

    subject: object
    teams: frozenset[tuple[str, ...]]  # Each is the checkers that vouched together for some part of the subject.
    versions: Mapping[str, str] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        """Return the status that reports give to a verdict. It has no other source."""
        return Status.VERIFIED

    @property
    def checked_by(self) -> tuple[str, ...]:
        """Return the checkers that vouched for every part. If Z3 and Lean shared the parts out, name both."""
        return _checkers_of(self.teams)

    def meets(self, level: Level) -> bool:
        """Return whether every part was checked at the level or above."""
        return all(level in team or Level.LEAN in team for team in self.teams)


@cache
def _checkers_of(teams: frozenset[tuple[str, ...]]) -> tuple[str, ...]:
    """Return `Verdict.checked_by` for these teams, of which there are only a few sets."""
    of_all = {name for name in _CHECKERS if all(name in team for team in teams)}
    shared = set() if of_all - {EXACT} else {name for team in teams for name in team} - {EXACT}
    return tuple(name for name in _CHECKERS if name in of_all or name in shared)


def for_all_cases(
    question: Question, theorems: Sequence[Theorem], level: Level, witness: Case, within: Rule | None = None
) -> Verdict:
    """Return the verdict that the question's condition holds on every legal case. Raise WrongEvidence.

    The witness must answer `witness_question(question, within)`, and must be no counterexample.
    """
    require(not question.wanted, "a proof that no case makes a condition true does not verify it")
    require(witness_question(question, within).is_answered_by(witness), "the witness does not show that it applies")
    require(not question.is_answered_by(witness), "the witness is a counterexample")
    return verdict_from(question, theorems, level, lambda statement: statement is question.obligation())


def witness_question(question: Question, within: Rule | None = None) -> Question:
    """Return the question that a case answers if it is legal and meets the left side of the condition's `implies`.

    If the question is one of several that split the cases of the rule `within` by further assumptions, its share
    may be empty, and any legal case of `within` will do. Raises WrongEvidence if it is no such share.
    """
    rule, name = question.rule, f"{question.name}.example"
    if within is None:
        return replace(question, name=name, condition=premise_of(question.condition) or TRUE, wanted=True)
    require(within.assuming(*rule.assumptions[len(within.assumptions) :]) == rule, "the witness is of another rule")
    return Question(name, within, question.for_names, TRUE, wanted=True)


def on_case(question: Question, case: Case, theorems: Sequence[Theorem], level: Level) -> Verdict:
    """Return the verdict that the case is legal and answers the question. Raise WrongEvidence."""
    subject = CaseStatement(question, case)

    def is_needed(said: object) -> bool:
        return said == subject if isinstance(said, CaseStatement) else said is question.about(case)

    require(case.evaluator.holds(question.condition) == question.wanted, "the exact evaluator does not agree")
    return verdict_from(subject, theorems, level, is_needed, EXACT)


def conjunction(verdicts: Iterable[Verdict], level: Level) -> Verdict:
    """Return the verdict that all of these hold. Raise WrongEvidence if there is none, or one is below the level."""
    parts = tuple(verdicts)
    require_sealed(Verdict, *parts)
    require(bool(parts), "an empty check is never verified")
    require(all(part.meets(level) for part in parts), f"a part was not checked at the level {level}")
    versions = {name: version for part in parts for name, version in part.versions.items()}
    return Verdict(parts, frozenset(team for part in parts for team in part.teams), versions, seal=SEAL)


def foreign(subject: "LeanClaim | SmtClaim | ProjectTheorem", theorem: Theorem, level: Level) -> Verdict:
    """Return the verdict that a statement in a checker's own language holds. Raise WrongEvidence."""

    def is_needed(statement: object) -> bool:
        if isinstance(subject, LeanClaim):
            return (
                isinstance(statement, LeanStatement)
                and statement.text == subject.statement
                and not statement.is_negated
            )
        if isinstance(subject, SmtClaim):
            return statement == SmtStatement(subject.script, subject.expect)
        return statement == LakeStatement(subject, is_negated=False)

    return verdict_from(subject, [theorem], level, is_needed)


def verdict_from(
    subject: object, theorems: Sequence[Theorem], level: Level, is_needed: Callable[[object], bool], *also: str
) -> Verdict:
    """Return a rule's verdict if each theorem is of a needed statement and one meets the level, or raise WrongEvidence.

    Only the rules call this.
    """
    require_sealed(Theorem, *theorems)
    require(all(is_needed(theorem.statement) for theorem in theorems), "a theorem is of another statement")
    require(meets(level, theorems), f"no checker at the level {level} has vouched")
    versions = {theorem.checker.value: theorem.version for theorem in theorems}
    return Verdict(subject, frozenset([(*also, *versions)]), versions, seal=SEAL)


def meets(level: Level, theorems: Iterable[Theorem]) -> bool:
    """Return whether any of the theorems is at the level or above."""
    return any(theorem.checker in (level, Level.LEAN) for theorem in theorems)


def settles(verdict: Verdict, rule: Rule, claim: Claim, level: Level) -> bool:
    """Return whether the verdict is of this claim about this rule, at the level and at the claim's own.

    Raises WrongEvidence if the verdict is not the kernel's.
    """
    require_sealed(Verdict, verdict)
    match claim, verdict.subject:
        case Holds(), CaseStatement(question, case) if case is claim.case:
            is_of_it = _asks(question) == (rule, (), claim.condition.term, True)
        case (Always() as stated, Question() as question) | (Possible() as stated, CaseStatement(question)):
            is_of_it = _asks(question) == (rule, stated.variables, stated.condition.term, isinstance(stated, Possible))
        case _:
            is_of_it = verdict.subject is claim
    return is_of_it and verdict.meets(level) and verdict.meets(claim.require)


def _asks(question: Question) -> tuple[object, ...]:
    """Return all of the question but its name."""
    return question.rule, question.for_names, question.condition, question.wanted


def weaker_source(verdict: Verdict, sources: Collection[EarlierValue]) -> EarlierValue | None:
    """Return an earlier value that Lean has not checked, if the verdict names Lean. The verdict must then not count."""
    weak = (source for source in sources if Level.LEAN not in source.checked_by)
    return next(weak, None) if Level.LEAN in verdict.checked_by else None
