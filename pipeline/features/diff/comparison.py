"""`verify diff`: judges whether two versions of a rule admit the same cases, and give the same values on them.

Invariants:
- A claim is verified only by the conjunction of the verdicts on all of its questions.
- Two definitions agree only if some case is legal in both versions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.loader import load
from proofmint.claims.check.typed import Typed, unified
from proofmint.claims.check.uncalled import Functions, arguments_of
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.cases import case_as_json
from proofmint.claims.core.errors import Diagnostic, InvalidInput
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.rule import Case, Level, Named, Rule
from proofmint.claims.core.source import Place, SourceError, listing, quoted, suggestion
from proofmint.claims.core.terms import Op, Term, all_of, make
from proofmint.claims.core.types import Domain, Quantity, describe
from proofmint.claims.core.values import as_json, equal, show, unit_of
from proofmint.claims.lower.drafts import Found, Task
from proofmint.claims.readers.attachments import form_of
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.judging import judge_always, judge_possible
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.reasons import describe_failure
from proofmint.pipeline.engine.report import Difference, Report
from proofmint.pipeline.engine.run import Run, TryReadings, try_nothing
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.diff.rule_pair import RulePair, changes_between, describe_domain, paired_parts
from proofmint.pipeline.kernel.rules import conjunction
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.pipeline.support.files import DiskFiles

if TYPE_CHECKING:
    from proofmint.pipeline.features.diff.foreign_pair import ForeignPair

_SEARCH_ROUNDS, _SEARCH_SECONDS = 60, 10.0
_MOST_SHOWN = 5  # results of two foreign files that differ, or that are plainly alike


def diff_files(
    old_path: str, new_path: str, checkers: Checkers, only: Sequence[str], try_readings: TryReadings = try_nothing
) -> Report:
    """Return the report on two versions. If `only` names definitions or functions, compare just those."""
    try:
        if form_of(old_path) or form_of(new_path):
            return _diff_foreign(old_path, new_path, checkers, only, try_readings)
        old, new = load_versions(checkers, old_path, new_path)
        functions = Functions(old), Functions(new)
        changed = _compared_functions(*functions, only)
        names = _compared(old, new, only, changed)
    except InvalidInput as invalid:
        return invalid_report(new_path, invalid)
    run, versions = Run(new, checkers), RulePair.of(old.rule, new.rule, Place(new.source))
    level = run.level(old.require)
    run.add(*run.judge("same_legal_cases", level, partial(_judge_legal_cases, versions)), 1)
    for name, outcome in _changed_readings(old.rule, new.rule, names):
        run.add(Attempt(checkers, name, level), outcome, 1)
    for name in names:
        line = new.rule.definitions[name].place.line if name in new.rule.definitions else 1
        judged = run.judge(f"{name}_agrees", level, partial(_judge_definition, versions, name))
        run.add(*judged, line, terms=_both_terms(versions, name))
    for name in changed:
        line = functions[1].line(name) if name in functions[1].parameters else 1
        run.add(*run.judge(f"{name}_agrees", level, partial(_judge_function, *functions, name)), line)
    try_readings(run)
    return run.report(changes=tuple(changes_between(old.rule, new.rule)))


def _diff_foreign(
    old_path: str, new_path: str, checkers: Checkers, only: Sequence[str], try_readings: TryReadings
) -> Report:
    """Return the report on two workbooks, programs or models. Raise InvalidInput."""
    from proofmint.pipeline.features.diff.foreign_pair import ForeignPair

    pair = ForeignPair(old_path, new_path, only, checkers.options.timeout)
    run, versions = Run(pair.new, checkers), RulePair.of(pair.old.rule, pair.new.rule, Place(pair.new.source))
    level, changed = run.level(), [name for name in pair.names if name not in pair.unchanged]
    run.add(*run.judge("same_legal_cases", level, partial(_judge_legal_cases, versions)), 1)
    for name, outcome in pair.not_compared:
        run.add(Attempt(checkers, f"{name}_agrees", level), outcome, 1)
    alike = [name for name in pair.unchanged if name not in pair.in_other_types]
    waiting, alike, refuted = changed or alike[:_MOST_SHOWN], alike if changed else alike[_MOST_SHOWN:], 0
    while waiting and refuted < _MOST_SHOWN:
        name, *waiting = waiting
        attempt, outcome = _judge_result(run, pair, name)
        run.add(attempt, outcome, 1, terms=_both_terms(versions, name))
        refuted += outcome.status is Status.REFUTED
    if waiting:
        run.warnings.append(f"{len(waiting):,} more have changed, and were not compared: {listing(waiting)}")
    if alike:
        run.warnings.append(f"{len(alike):,} more are worked out in the same way in both: {listing(alike)}")
    run.warnings += pair.notes
    try_readings(run)
    changes = (*pair.changes, *changes_between(pair.old.rule, pair.new.rule))
    return run.report(changes=changes).model_copy(update={"file": new_path, "rule": None})


def _judge_result(run: Run, pair: "ForeignPair", name: str) -> tuple[Attempt, Outcome]:
    """Judge one result of two files. As its inputs are guesses, agreement must stand further tests."""
    claim, level, usual = f"{name}_agrees", run.level(), pair.about(name)
    attempt, outcome = run.judge(claim, level, partial(_judge_definition, usual, name))
    if not outcome.verdict:
        return attempt, outcome
    if name in pair.narrowed:
        reason = "the two agree while only their first input varies, and with all of them take too long to read"
        return attempt, Outcome(Status.UNKNOWN, reason=f"{reason}; raise --timeout, or bind fewer in claim files")
    if why := pair.not_covered.get(name):
        return attempt, Outcome(Status.UNKNOWN, reason=f"the results agree, but {why}; to compare the rest, use --only")
    if name not in pair.in_other_types:
        question = Question(claim, usual.both, (), usual.old.definitions[name].has_value.term, wanted=True)
        if not (valued := run.judge(claim, level, partial(judge_possible, question=question))[1]).verdict:
            reason = "neither version gives a value on any case that was found; bind their inputs in claim files"
            status = Status.VACUOUS if valued.status is Status.REFUTED else valued.status
            return attempt, Outcome(status, reason=valued.reason if status is Status.ERROR else reason)
    run.spent[claim] = run.options.timeout * 3 / 4
    if name not in pair.in_other_types and pair.new.attached[0].form != "dmn":  # In a model, all failures are null.
        further, failing = run.judge(claim, level, partial(_judge_failures, usual, name))
        if failing.status in (Status.REFUTED, Status.ERROR):
            return further, failing
    if (wide := pair.about(name, is_wide=True)).old.inputs == usual.old.inputs:
        return attempt, outcome
    further, beyond = run.judge(claim, level, partial(_judge_definition, wide, name))
    if beyond.status in (Status.REFUTED, Status.ERROR):
        return further, replace(
            beyond, notes=("the two agree within the ranges that were guessed, and this is outside",)
        )
    if not beyond.verdict:
        reason = "the two agree within the ranges that were guessed, and outside them that was not proved"
        return further, Outcome(Status.UNKNOWN, reason=f"{reason}; raise --timeout, or state ranges in claim files")
    return attempt, replace(outcome, notes=(*outcome.notes, "they agree for numbers of either sign up to 10^15"))


def _judge_failures(versions: RulePair, name: str, attempt: Attempt) -> Outcome:
    """Look for a case on which both versions fail. Return it as refuting if their reasons differ, or else `unknown`."""
    old, new = versions.old.definitions[name], versions.new.definitions[name]
    outcome = judge_always(attempt, Question(attempt.name, versions.both, (), old.has_value.term, wanted=False))
    if outcome.status is Status.ERROR:
        return outcome
    case = outcome.case if outcome.status is Status.REFUTED else None
    if case is None or _why_not(old, case) == _why_not(new, case):
        return Outcome(Status.UNKNOWN)
    return replace(outcome, reason=f"in the old version {_value(old, case)}; in the new, {_value(new, case)}")


def _why_not(named: Named, case: Case) -> str | None:
    """Return why a definition fails on a case, without the place, or None if it has a value."""
    try:
        case.evaluator.evaluate(named.term)
    except Failure as failure:
        return str(failure)
    return None


def _both_terms(versions: RulePair, name: str) -> list[Term]:
    """Return a definition's term in each version that has it."""
    return [rule.definitions[name].term for rule in (versions.old, versions.new) if name in rule.definitions]


def _changed_readings(old: Rule, new: Rule, compared: Sequence[str]) -> Iterator[tuple[str, Outcome]]:
    """Yield a claim for each change that no case shows, though the same file, row or request may now end otherwise."""
    for name, a, b in paired_parts(old, new):
        before, after = (None if one.default is None else as_json(one.default, one.type) for one in (a, b))
        if before != after:
            was, now = ("none" if one.default is None else show(one.default, one.type) for one in (a, b))
            yield f"{name}_same_default", Outcome(Status.REFUTED, reason=f"its default was {was}, and is now {now}")
        if a.content.pattern not in (None, b.content.pattern):
            reason = "its pattern has changed, and patterns are not compared; check the texts that you use"
            yield f"{name}_same_pattern", Outcome(Status.UNKNOWN, reason=reason)
    for name in (name for name in compared if name in new.definitions):
        had, has = old.definitions[name].within, new.definitions[name].within
        if had.amount * had.unit.size != has.amount * has.unit.size or (
            had and had.unit.dimension != has.unit.dimension
        ):
            reason = f"a claimed value could be off by {had}, and now by {has}"
            yield f"{name}_same_tolerance", Outcome(Status.REFUTED, reason=reason)


def load_versions(checkers: Checkers, *paths: str, for_rows: bool = False) -> list[ClaimFile]:
    """Return the files' rules. Raise InvalidInput with the errors of all of them."""
    files, diagnostics = [], list[Diagnostic]()
    for path in paths:
        try:
            files.append(
                load(path, DiskFiles(), rule_only=not for_rows, for_rows=for_rows, reviewers=checkers.reviewers)
            )
        except InvalidInput as invalid:
            diagnostics += invalid.diagnostics
    if diagnostics:
        raise InvalidInput(dict.fromkeys(diagnostics))
    return files


def _compared_functions(old: Functions, new: Functions, only: Sequence[str]) -> list[str]:
    """Return the functions to compare by themselves: those that may have changed, and that no definition calls.

    One that another function mentions is a helper, and may be renamed or dropped.
    """
    if only:
        return [name for name in dict.fromkeys(only) if name in old.parameters]
    texts = {name: old.text_under(name) for name in old.parameters if name in old.uncalled or name in new.uncalled}
    helpers = {word for name, text in texts.items() for word in text if word != name}
    return [
        name
        for name, text in texts.items()
        if text != new.text_under(name) and (name in new.parameters or name not in helpers)
    ]


def _compared(old: ClaimFile, new: ClaimFile, only: Sequence[str], functions: Sequence[str]) -> list[str]:
    """Return the definitions to compare, or raise InvalidInput.

    A helper may be renamed or dropped, but a definition that nothing else uses is a result, and must stay.
    """
    before, after = old.rule.definitions, new.rule.definitions
    named = [name for name in dict.fromkeys(only) if name not in functions]
    problems = [f"{quoted(name)} is not defined here{suggestion(name, before)}" for name in named if name not in before]
    if not (only or functions or before.keys() & after.keys()):
        problems.append("the two files share no definition, and no function differs, so there is nothing to compare")
    if problems:
        raise InvalidInput(Diagnostic(code="unknown-name", message=text, file=old.source.name) for text in problems)
    helpers = {t.data.name for t in reachable(named.term.data.body for named in before.values()) if t.op is Op.CALL}
    helpers |= {t.data.name for t in reachable(assumed.term for assumed in old.rule.assumptions) if t.op is Op.CALL}
    return named if only else [name for name in before if name in after or name not in helpers]


def _all_hold(attempt: Attempt, within: Rule, questions: Sequence[Question]) -> Outcome:
    """Return the outcome of the claim that no question has a counterexample. Each covers some cases of `within`."""
    outcomes = []
    for question in questions:
        outcomes.append(judge_always(attempt, question, within=within))
        if outcomes[-1].status in (Status.REFUTED, Status.VACUOUS):
            return outcomes[-1]
    return _together(attempt, outcomes)


def _together(attempt: Attempt, outcomes: Sequence[Outcome]) -> Outcome:
    """Return the first outcome that is not verified, or else that of their conjunction, which is never of none."""
    if open_ones := [outcome for outcome in outcomes if not outcome.verdict]:
        return open_ones[0]
    return Outcome.of(conjunction([outcome.verdict for outcome in outcomes if outcome.verdict], attempt.level))


def _judge_legal_cases(versions: RulePair, attempt: Attempt) -> Outcome:
    """Return the outcome of the claim that each version admits every case that the other does."""
    if versions.clashes:
        return Outcome(Status.REFUTED, reason=f"the input `{versions.clashes[0]}` has another kind of type now")
    if versions.rescaled:
        reason = f"the input `{versions.rescaled[0]}` has another unit now, so a bare number for it is another amount"
        return Outcome(Status.REFUTED, reason=reason)
    outcomes = []
    for legal, other, words in (
        (versions.old, versions.new, "legal in the old version and not in the new"),
        (versions.new, versions.old, "legal in the new version and not in the old"),
    ):
        condition = all_of([assumption.term for assumption in other.assumptions])
        outcome = judge_always(attempt, Question(attempt.name, legal, (), condition, wanted=False))
        if outcome.status is not Status.VERIFIED:
            return replace(outcome, reason=f"this case is {words}") if outcome.case else outcome
        outcomes.append(outcome)
    return _together(attempt, outcomes)


def _judge_definition(versions: RulePair, name: str, attempt: Attempt) -> Outcome:
    """Return the outcome of the claim that on each case both versions fail, or both have the same value."""
    if name not in versions.new.definitions:
        return Outcome(Status.REFUTED, reason=f"the new version has no `{name}`; to compare the rest, use --only")
    old, new = versions.old.definitions[name], versions.new.definitions[name]
    if clash := [word for word in versions.clashes if word in old.term.free]:
        return Outcome(Status.UNKNOWN, reason=f"it reads `{clash[0]}`, whose types cannot be compared")
    try:
        (before, after), kind = unified([Typed(old.term, old.type), Typed(new.term, new.type)])
    except SourceError:
        was, now = (describe_domain(Domain.of(named.type)) for named in (old, new))
        return Outcome(Status.REFUTED, reason=f"it was {was}, and is now {now}")
    both = versions.both
    outcome = _all_hold(
        attempt,
        both,
        [
            Question(attempt.name, both.assuming(old.has_value), (), equal(before, after, kind), wanted=False),
            Question(f"{attempt.name}.failures", both.assuming(new.has_value), (), old.has_value.term, wanted=False),
        ],
    )
    if outcome.case is None:
        return outcome
    outcome = replace(
        outcome, reason=f"in the old version {_value(old, outcome.case)}; in the new, {_value(new, outcome.case)}"
    )
    if not isinstance(kind, Quantity):
        return outcome
    valued = both.assuming(old.has_value, new.has_value)
    return replace(outcome, difference=_largest_difference(attempt, valued, after - before, kind))


def _judge_function(old: Functions, new: Functions, name: str, attempt: Attempt) -> Outcome:
    """Compare the two on all arguments, for each mix of types that the old one takes."""
    if name not in new.parameters:
        return Outcome(
            Status.REFUTED, reason=f"the new version has no function `{name}`; to compare the rest, use --only"
        )
    outcomes, notes = [], []
    taken = {var.name for version in (old, new) for var in version.file.rule.inputs}
    with_absence = old.asks_for_presence(name) or new.asks_for_presence(name)
    for kinds in old.typings(name, attempt.deadline, with_absence=with_absence):
        arguments = arguments_of(old.parameters[name], kinds, taken)
        described = ", ".join(f"`{var.name}` is {describe(var.domain.type)}" for var in arguments)
        before, after = old.with_call(name, arguments), new.with_call(name, arguments)
        if before is None:
            continue
        if after is None:
            return Outcome(Status.REFUTED, reason=f"the new version does not take a call in which {described}")
        outcomes.append(_judge_definition(RulePair.of(before, after, Place(new.file.source)), name, attempt))
        notes.append(f"compared where {described}")
        if outcomes[-1].status is Status.REFUTED:
            return outcomes[-1]
    if not outcomes:
        reason = "it may have changed, and the types of its arguments are not known; add a definition that calls it"
        return Outcome(Status.UNKNOWN, reason=reason)
    return replace(_together(attempt, outcomes), notes=tuple(notes))


def _value(named: Named, case: Case) -> str:
    """Return the definition's value on the case in words, or why it has none."""
    try:
        return f"`{named.name}` is {show(case.evaluator.evaluate(named.term), named.type)}"
    except Failure as failure:
        return describe_failure(failure)


def _largest_difference(attempt: Attempt, rule: Rule, gap: Term, kind: Quantity) -> Difference | None:
    """Return the largest difference that is found, or None.

    It asks for a larger one than the best so far: by leaps until one is proved too large, then by halves.
    """
    size, deadline = make(Op.ABS, gap), attempt.deadline.within(_SEARCH_SECONDS)
    best, best_case, too_large, is_largest = Fraction(0), None, None, False
    for turn in range(_SEARCH_ROUNDS):
        leap = 4 * best if too_large is None else (best + too_large) / 2
        target = leap if turn % 2 else best
        question = Question(f"{attempt.name}.difference", rule, (), size > target, wanted=True)
        answer = attempt.checkers.settle(
            Task(Level.Z3, question.obligation(), question), deadline.share(0.5), attempt.name
        )
        if isinstance(answer, Found):
            best_case, best = answer.case, answer.case.evaluator.evaluate(size)
        elif isinstance(answer, Theorem) and target > best:
            too_large = target
        else:
            is_largest = isinstance(answer, Theorem)
            break
    if best_case is None:
        return None
    value = str(as_json(best_case.evaluator.evaluate(gap), kind))
    return Difference(value=value, unit=str(unit_of(kind)) or None, case=case_as_json(best_case), is_largest=is_largest)
