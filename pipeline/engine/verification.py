"""The route from a claim file to its verified values.

Invariants:
- The values come from the mint, which checks the run's verdicts against the file.
- `NAME.unique` is verified only by a verdict that `SolvedRoot.is_unique_by` accepts.
"""

from dataclasses import replace
from functools import partial
from typing import TypeVar

from proofmint.claims.check.claim_file import ClaimFile, Holds, LookUp, no_ledger
from proofmint.claims.check.loader import Files, load_on_trial
from proofmint.claims.check.solving import Solved, solves_in
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput
from proofmint.claims.core.rule import Level
from proofmint.claims.core.terms import Term
from proofmint.claims.syntax.wordings import NotApproved
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.drafted_run import DraftedRun, DraftWords, draft_nothing
from proofmint.pipeline.engine.explanation import Explainer
from proofmint.pipeline.engine.judging import judge_value, read_foreign_text
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.report import ClaimReport, Report
from proofmint.pipeline.engine.roots import root_of
from proofmint.pipeline.engine.run import Run, TryReadings, try_nothing
from proofmint.pipeline.engine.uniqueness import judge_root
from proofmint.pipeline.kernel.mint import ExactValue, mint
from proofmint.pipeline.kernel.rules import Verdict
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.support.files import ReadOnce

_AnyReport = TypeVar("_AnyReport", bound=Report)
_IS_REAL = "it was not proved that this is the only root in the range, as the equation holds real powers"
_NOT_ASKED = "it was not looked into, as the `solve` is used in a function, a loop or a what-if, or has no value"
_ROUNDS = "the equation rounds the unknown, so the sides may cross within one rounding step and never be equal"


def judge_file(
    name: str,
    files: Files,
    checkers: Checkers,
    look_up: LookUp = no_ledger,
    draft: DraftWords = draft_nothing,
    try_readings: TryReadings = try_nothing,
) -> tuple[Run, Report]:
    """Load the file, judge its claims and its values, and mint those if all is verified. Raise InvalidInput.

    Words that no lock covers go to `draft`. Returns the run and its report.
    """
    checkers.renew_model_budget()
    files = ReadOnce(files)
    load = partial(load_on_trial, name, files, look_up=look_up, reviewers=checkers.reviewers)
    file = load({})
    run = Run(file, checkers) if all(one.approval for one in file.wordings) else DraftedRun(load, checkers, draft)
    file = run.file
    if run.level() is Level.LEAN:
        checkers.warm_lean()
    run.spent |= read_foreign_text(file, checkers)
    run.judge_claims(file.claims, None if isinstance(run, DraftedRun) else files.contents)
    _judge_roots(run)
    exact = [ExactValue(file, named) for named in file.mint]
    for one in exact:
        attempt, outcome = run.judge(f"mint_{one.named.name}", run.level(), partial(judge_value, exact=one))
        outcome = outcome.within_sources(file.sources)
        run.add(
            attempt, outcome, one.named.place.line, is_listed=not outcome.verdict, terms=[one.named.term], on=file.given
        )
    try_readings(run)
    conclusion, explainer = run.conclusion(), Explainer(file.given)
    values = mint(file, exact, conclusion, run.level()) if isinstance(conclusion, Verdict) else {}
    steps = (step for named in file.mint for step in explainer.explain(named.term))
    return run, run.report(values=values, explanation=tuple(steps) if run.options.explain else None)


def invalid_report(path: str, invalid: InvalidInput) -> Report:
    """Return the report on a file that did not load: `unknown` if it only lacks approvals, and else `invalid`."""
    if isinstance(invalid, NotApproved):
        open_words = [
            ClaimReport(name=wording.label, status=Status.UNKNOWN, reason=found.message, line=found.line)
            for wording, found in zip(invalid.wordings, invalid.diagnostics, strict=True)
        ]
        return Report(status=Status.UNKNOWN, file=path, claims=tuple(open_words))
    return Report(status=Status.INVALID, file=path, errors=invalid.diagnostics)


def _judge_roots(run: Run) -> None:
    """Add an advisory claim `NAME.unique` for each `solve` that the given case rests on."""
    file = run.file
    asked = [named.term for named in file.mint]
    asked += [claim.condition.term for claim in file.claims if isinstance(claim, Holds) and claim.case is file.given]
    names: list[str] = []
    for solved in () if file.unapproved else solves_in(asked):
        names.append(solved.name)
        name = f"{solved.name}.unique" + (f".{names.count(solved.name)}" if solved.name in names[:-1] else "")
        attempt, outcome = run.judge(name, run.level(), partial(_judge_root, file, solved, asked))
        outcome = replace(outcome, notes=(_ROUNDS,) * solved.rounds_the_unknown)
        run.add(attempt, outcome, solved.rows[0].place.line, advisory=True)


def _judge_root(file: ClaimFile, solved: Solved, asked: list[Term], attempt: Attempt) -> Outcome:
    """Return the outcome of `NAME.unique`. Raise WrongEvidence if its verdict does not show uniqueness."""
    if (root := root_of(attempt.name, file, solved, asked)) is None:
        return Outcome(Status.UNKNOWN, reason=_IS_REAL if solved.by_bounds else _NOT_ASKED)
    outcome = judge_root(attempt, root)
    if solved.by_bounds and not outcome.verdict:  # The questions know only whole exponents, so just a proof counts.
        return Outcome(Status.UNKNOWN, reason=_IS_REAL)
    require(not outcome.verdict or root.is_unique_by(outcome.verdict), "the verdict is not this root's")
    return outcome


def unrecorded(report: _AnyReport, fault: CheckerUnavailable) -> _AnyReport:
    """Return the report as an error with no values, since a value that could not be recorded must not be acted on."""
    failed = ClaimReport(name="run", status=Status.ERROR, reason=str(fault))
    return report.model_copy(update={"status": Status.ERROR, "values": {}, "claims": (*report.claims, failed)})
