"""Gathers the evidence on a claim, and has the kernel judge it. This is the table of statuses in docs/language.md.

Invariant: a verdict that a function here returns is on the question that it was given. For the claims and values of
a file, the run and the mint check that again; `lint` and `diff` rely on it.
"""

import time
from contextlib import suppress
from dataclasses import replace

from proofmint.claims.check.claim_file import Always, Claim, ClaimFile, Holds, LeanClaim, Possible, SmtClaim
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.cases import answers
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement, LimitReached, OutOfTime
from proofmint.claims.core.obligations import LeanStatement, Question, premise_of
from proofmint.claims.core.rule import Case, Hints, Level, Rule
from proofmint.claims.core.source import Diagnostics, Place, SourceError, quoted
from proofmint.claims.core.terms import TRUE
from proofmint.claims.lower.drafts import Task
from proofmint.pipeline.engine.attempt import NO_HINTS, Attempt, SearchResult, names_of
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.loop import GRACE_SECONDS
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.reasons import describe_failure, illegal_what_ifs, why_not
from proofmint.pipeline.kernel import rules
from proofmint.pipeline.kernel.mint import ExactValue
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.kernel.theorems import SmtStatement, Theorem, check_smtlib
from proofmint.prover.lean import BadStatement, Statement
from proofmint.z3_checks.smtlib import read_problem


def judge_claim(file: ClaimFile, claim: Claim, attempt: Attempt) -> Outcome:
    """Return the outcome of one of the file's claims. Like all that judge, it raises what `Run.judge` catches."""
    match claim:
        case Holds(condition=condition, case=case):
            return judge_holds(attempt, Question(claim.name, file.rule, (), condition.term, True), case)
        case Always(condition=condition, variables=variables, hints=hints):
            return judge_always(attempt, Question(claim.name, file.rule, variables, condition.term, False), hints)
        case Possible(condition=condition, variables=variables, hints=hints):
            return judge_possible(attempt, Question(claim.name, file.rule, variables, condition.term, True), hints)
        case LeanClaim():
            lean, statement = attempt.checkers.lean, Statement(claim.statement, from_user=True)
            lean.check_statement(statement, attempt.deadline)
            notes = tuple(map(_on_natural_numbers, lean.defaulted_to_nat(statement, attempt.deadline)))
            return replace(_judge_lean(attempt, claim), notes=notes)
        case SmtClaim():
            return _judge_smtlib(attempt, claim)


def judge_holds(attempt: Attempt, question: Question, case: Case) -> Outcome:
    """Return the outcome of the claim that the question's condition holds on this case."""
    if case.evaluator.holds(question.condition):
        return _confirmed(attempt, question, case)
    provers, reason, notes = _refuted_by(attempt, replace(question, wanted=False), case)
    return Outcome(Status.REFUTED, (rules.EXACT, *provers), reason, notes=notes)


def judge_value(attempt: Attempt, exact: ExactValue) -> Outcome:
    """Return the outcome of the claim that a definition has the value that the exact evaluator gives."""
    try:
        statement = exact.statement
    except Failure as failure:
        return Outcome(Status.REFUTED, (rules.EXACT,), describe_failure(failure))
    return _confirmed(attempt, statement.question, statement.case)


def judge_always(
    attempt: Attempt, question: Question, hints: Hints = NO_HINTS, *, within: Rule | None = None
) -> Outcome:
    """Return the outcome of the claim that no case answers the question, which asks for a counterexample.

    `within` is as for `rules.witness_question`.
    """
    result = attempt.ask(question, hints)
    if result.case is not None:
        provers, reason, notes = _refuted_by(attempt, question, result.case)
        return Outcome(Status.REFUTED, (*provers, rules.EXACT), reason, result.case, notes)
    if not result.proofs:
        return Outcome(Status.UNKNOWN, reason=result.why_open)
    example = attempt.ask(rules.witness_question(question, within))
    if example.case is None:
        has_premise = within is None and premise_of(question.condition) is not None
        what = "no legal case meets the left side of `implies`" if has_premise else "no legal case exists"
        return _without_a_case(attempt, example, what)
    if answers(question, example.case):
        raise Disagreement("it was proved, and the exact evaluator has a counterexample")
    result = attempt.raise_to_level(result, hints)
    if not rules.meets(attempt.level, result.proofs):
        return Outcome(Status.UNKNOWN, reason=result.why_open)
    return Outcome.of(rules.for_all_cases(question, result.proofs, attempt.level, example.case, within))


def judge_possible(attempt: Attempt, question: Question, hints: Hints = NO_HINTS) -> Outcome:
    """Return the outcome of the claim that some case answers the question, which asks for a witness."""
    result = attempt.ask(question, hints)
    if result.case is not None:
        outcome = _confirmed(attempt, question, result.case)
        return replace(outcome, case=result.case) if outcome.verdict else outcome
    if not result.proofs:
        return Outcome(Status.UNKNOWN, reason=result.why_open)
    example = attempt.ask(replace(question, name=f"{question.name}.example", condition=TRUE, wanted=True))
    if example.case is None:
        return _without_a_case(attempt, example, "no legal case exists")
    if answers(question, example.case):
        raise Disagreement("it was proved impossible, and the exact evaluator has a witness")
    provers = names_of(attempt.raise_to_level(result, hints).proofs)
    return Outcome(Status.REFUTED, provers, "no legal case makes it true")


def _confirmed(attempt: Attempt, question: Question, case: Case) -> Outcome:
    """Have the provers confirm a case that the exact evaluator accepts, and return the outcome."""
    result = attempt.confirm_case(question, case)
    if not rules.meets(attempt.level, result.proofs):
        return Outcome(Status.UNKNOWN, reason=result.why_open)
    return Outcome.of(rules.on_case(question, case, result.proofs, attempt.level))


def _refuted_by(attempt: Attempt, question: Question, case: Case) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
    """Return the provers that confirm a counterexample, the reason why it is one, and notes on it."""
    proofs = attempt.confirm_case(question, case, by_z3_alone=True).proofs
    reason, notes = why_not(question.condition, case), list[str]()
    with suppress(OutOfTime), Deadline.after(attempt.deadline.remaining + GRACE_SECONDS).enforced():
        notes = illegal_what_ifs(question, case)  # It evaluates the assumptions again for each what-if.
    return names_of(proofs), reason, tuple(notes)


def _without_a_case(attempt: Attempt, example: SearchResult, what: str) -> Outcome:
    """Return `vacuous` if it is proved that there is no example, and else `unknown`."""
    if not example.proofs:
        reason = f"it may be vacuous, as no case was found that it applies to: {example.why_open}"
        return Outcome(Status.UNKNOWN, reason=reason)
    provers = names_of(attempt.raise_to_level(example).proofs)
    return Outcome(Status.VACUOUS, provers, f"{what}, so the claim says nothing")


def _judge_lean(attempt: Attempt, claim: LeanClaim) -> Outcome:
    """Return the outcome of a statement in Lean, after a search for a proof of it and then of its negation."""
    proof = attempt.run(
        Task(Level.LEAN, LeanStatement(claim.name, claim.statement), hints=Hints(proof=claim.proof)), 0.7
    )
    if isinstance(proof, Theorem):
        return Outcome.of(rules.foreign(claim, proof, attempt.level))
    negation = LeanStatement(f"{claim.name}.negation", claim.statement, is_negated=True)
    if isinstance(attempt.run(Task(Level.LEAN, negation)), Theorem):
        return Outcome(Status.REFUTED, (Level.LEAN.value,), "Lean's kernel accepts a proof of its negation")
    return Outcome(Status.UNKNOWN, reason="no proof of it or of its negation was found; write one under `proof`")


def _judge_smtlib(attempt: Attempt, claim: SmtClaim) -> Outcome:
    """Return the outcome of the claim that a problem in SMT-LIB has the expected answer."""
    theorem = check_smtlib(attempt.checkers.confined_z3, claim.script, attempt.deadline)
    if not isinstance(theorem, Theorem):
        return Outcome(Status.UNKNOWN, reason=theorem.message)
    assert isinstance(theorem.statement, SmtStatement)
    if (answer := theorem.statement.answer) != claim.expect:
        return Outcome(Status.REFUTED, (Level.Z3.value,), f"Z3 answers {answer}, and {claim.expect} was expected")
    if attempt.level is Level.LEAN:
        reason = f"Z3 answers {answer}, but Lean is required and cannot check an SMT-LIB problem"
        return Outcome(Status.UNKNOWN, reason=reason)
    return Outcome.of(rules.foreign(claim, theorem, attempt.level))


def _on_natural_numbers(part: str) -> str:
    return (
        f"Lean took the numerals in {quoted(part)} for `Nat`, where division rounds down and subtraction stops at 0; "
        "for exact arithmetic give one a type, like `(1 : Rat)`"
    )


def read_foreign_text(file: ClaimFile, checkers: Checkers) -> dict[str, float]:
    """Have Lean and Z3 read the claims that are in their own languages. Raise InvalidInput if one is badly written.

    Returns the seconds that each took of its time. A checker's own fault is passed over here, as it shows when the
    claim is judged.
    """
    diagnostics, spent = Diagnostics(), dict[str, float]()
    for claim in file.claims:
        started = time.monotonic() - checkers.start_up_seconds
        with diagnostics.at(claim.place), suppress(CheckerUnavailable, OutOfTime, LimitReached):
            if isinstance(claim, SmtClaim):
                read_problem(checkers.confined_z3, claim.script, Deadline.after(checkers.options.timeout))
            elif isinstance(claim, LeanClaim):
                _read_statement(claim, checkers)
        spent[claim.name] = time.monotonic() - checkers.start_up_seconds - started
    diagnostics.raise_if_any()
    return spent


def _read_statement(claim: LeanClaim, checkers: Checkers) -> None:
    lean = checkers.lean
    try:
        lean.check_statement(Statement(claim.statement, from_user=True), Deadline.after(checkers.options.timeout))
    except BadStatement as bad:
        start = claim.statement_place
        place = Place(start.source, start.line + bad.line - 1, start.column + bad.column - 1)
        raise SourceError("syntax", f"Lean cannot read this statement: {bad.message}", place) from None
