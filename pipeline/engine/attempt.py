"""Spends one claim's share of time on proposers and checkers, and records all that the checkers said."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.obligations import Obligation, Question
from proofmint.claims.core.rule import Case, Hints, Level
from proofmint.claims.core.terms import Op
from proofmint.claims.lower.drafts import Argument, Found, Proposer, Round, Task
from proofmint.pipeline.engine.case_values import confirm_by_values
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.loop import GRACE_SECONDS
from proofmint.pipeline.engine.progress import progress_of, progress_report, why_open
from proofmint.pipeline.engine.report import ProgressReport
from proofmint.pipeline.kernel.theorems import CaseStatement, Theorem
from proofmint.proposer.citing.memory import ClaimHistory, history_of, remember
from proofmint.prover.lean import Lean

if TYPE_CHECKING:
    from proofmint.pipeline.engine.worker_search import WorkerSearch

NO_HINTS = Hints()
_Z3_FIRST = 0.35  # of the time, where Lean can try next
_MANY_CALLS = 30
_HEAD_START = 0.25  # of the time, for the built-in proposer, where a model can try next
TaskResult = Theorem | Found | Feedback


@dataclass(frozen=True)
class SearchResult:
    """What came of a question: a case that answers yes, theorems that answer no, or why there is neither."""

    case: Case | None = None
    proofs: tuple[Theorem, ...] = ()
    why_open: str = ""


class Attempt:
    def __init__(
        self, checkers: Checkers, name: str, level: Level, file: ClaimFile | None = None, spent: float = 0.0
    ) -> None:
        """Start the claim's clock, with `spent` seconds gone. A model is asked only if there is a `file` to show it."""
        self.checkers, self.name, self.level, self.file = checkers, name, level, file
        self.tasks: list[tuple[Task, Theorem | Found | Feedback]] = []
        self.by_values: list[tuple[CaseStatement, Theorem | Feedback]] = []  # These needed no task and no draft.
        self.progress: ProgressReport | None = None  # This is of the last question that stayed open.
        self.worker_search: WorkerSearch | None = None
        self._repeated: set[Task] = set()  # A worker's draft settled each of these.
        self._history: ClaimHistory | None = None
        self._ends = time.monotonic() + checkers.options.timeout - spent - checkers.start_up_seconds

    @property
    def deadline(self) -> Deadline:
        """Return the end of the claim's time, which leaves out the time that Lean took to start."""
        return Deadline(self._ends + self.checkers.start_up_seconds)

    def shorten(self, seconds: float) -> None:
        """Leave the claim at most so many more seconds."""
        self._ends -= max(0.0, self.deadline.remaining - seconds)

    def take_over(self, search: "WorkerSearch") -> None:
        """Go on from a worker's search, with the time that it left. A draft that came late still gets a moment."""
        self.worker_search = search
        self.shorten(max(self.deadline.remaining - search.milliseconds / 1000, GRACE_SECONDS))

    @property
    def rounds(self) -> list[Round]:
        """Return the rounds of all tasks, without those that only repeat a worker's."""
        tasks = dict.fromkeys(task for task, _ in self.tasks)
        return [one for task in tasks if task not in self._repeated for one in task.rounds]

    @property
    def theorems(self) -> list[Theorem]:
        """Return all that the checkers have accepted."""
        return [answer for _, answer in (*self.tasks, *self.by_values) if isinstance(answer, Theorem)]

    def run(self, task: Task, share: float = 1.0) -> TaskResult:
        """Settle one task within a share of the remaining time. Return a theorem, a case, or why there is neither."""
        if self.checkers.model is None or (
            isinstance(task.obligation, Obligation) and task.obligation.is_about_one_case
        ):
            return self._settle(task, share)  # one case is computed, and holds facts that no model may see
        return self._in_turns(lambda part: self._settle(replace(task, rounds=[]), part), share)

    def ask(self, question: Question, hints: Hints = NO_HINTS, share: float = 1.0) -> SearchResult:
        """Search for a case that answers the question, and for a proof that none does."""
        search = partial(self._search, question, hints)
        answer = search(share) if question.wanted else self._in_turns(search, share)
        self._remember(question, answer)
        if isinstance(answer, Feedback):
            return SearchResult(why_open=self._why_open(question, answer))
        return SearchResult(case=answer.case) if isinstance(answer, Found) else SearchResult(proofs=(answer,))

    def _is_claim(self, question: Question) -> bool:
        """Return whether the question is one of the file's claims, which can be given hints and be cited."""
        return self.file is not None and any(claim.name == question.name for claim in self.file.claims)

    def _remember(self, question: Question, answer: TaskResult) -> None:
        """Keep what came of an `always` claim, for later claims that cite it."""
        if not question.wanted and question.condition.free and self._is_claim(question):
            self._history = history = history_of(question.condition, question.obligation())
            history.is_refuted = isinstance(answer, Found)
            history.seconds_in_vain = self.checkers.options.timeout
            remember(history, answer.draft if isinstance(answer, Theorem) else None)

    def _why_open(self, question: Question, last: Feedback) -> str:
        """Record how far the search on the question got, and return that in words."""
        tried = [(task, answer) for task, answer in self.tasks if task.obligation is question.obligation()]
        ran_out = any(isinstance(answer, Feedback) and answer.kind == "timeout" for _, answer in tried)
        progress = progress_of(task for task, _ in tried)
        self.progress = progress_report(question, progress, ran_out, takes_hints=self._is_claim(question))
        return why_open(last, self.progress)

    def by_model(self, tasks: Sequence[Task], share: float = 1.0) -> TaskResult:
        """Give the model a turn at each task until one is settled, and return the last result."""
        from proofmint.pipeline.engine.repair import (
            repair_for,  # Only a run with a model needs it, and it loads slowly.
        )

        answer: TaskResult = Feedback(kind="undecided", message="no proposer had a draft")
        for done, task in enumerate(tasks):
            if self.file and (repair := repair_for(task, self.file, self.checkers)):
                answer = self._settle(task, share / (len(tasks) - done), repair)
            if not isinstance(answer, Feedback):
                break
        return answer

    def _in_turns(self, built_in: Callable[[float], TaskResult], share: float) -> TaskResult:
        """Try the built-in proposer, then the model, then the built-in one again if its first turn was cut short."""
        if self.file is None or self.checkers.model is None:
            return built_in(share)
        before, fault = len(self.tasks), None
        if not isinstance(answer := built_in(share * _HEAD_START), Feedback):
            return answer
        tried = self.tasks[before:]
        try:
            answer = self.by_model(list({task.checker: task for task, _ in tried}.values()), share)
        except CheckerUnavailable as unavailable:
            fault = unavailable
        if isinstance(answer, Feedback) and any(isinstance(x, Feedback) and x.kind == "timeout" for _, x in tried):
            by_model, answer = answer, built_in(share)
            if isinstance(answer, Feedback) and by_model.kind == "memory":  # A limit stopped the model: say which.
                answer = answer.model_copy(update={"message": f"{answer.message}; before that, {by_model.message}"})
        if isinstance(answer, Feedback) and fault:
            raise fault
        return answer

    def _settle(self, task: Task, share: float, by: Proposer | None = None) -> TaskResult:
        if task.checker is Level.LEAN:
            self.checkers.show_progress("")
            _ = self.checkers.lean  # before the clock is read
        answer = self._from_worker(task) or self.checkers.settle(task, self.deadline.share(share), self.name, by)
        self.tasks.append((task, answer))
        if isinstance(answer, Feedback):  # A model that comes next is told what is proved.
            task.progress.proved[:] = progress_of([task]).proved
        return answer

    def _from_worker(self, task: Task) -> TaskResult | None:
        """Check a worker's draft for the task, or return why it has none. Return None if the search is still to do."""
        if self.worker_search is None or (searched := self.worker_search.on(task)) is None:
            return None
        from proofmint.pipeline.engine.worker_search import WorkerDrafts

        vars(task.progress).update(vars(searched.progress))
        if searched.feedback is not None:
            return searched.feedback
        answer = self.checkers.settle(task, self.deadline, self.name, WorkerDrafts(searched, task))
        if isinstance(answer, Feedback):
            return None
        self._repeated.add(task)
        return answer

    def _search(self, question: Question, hints: Hints, share: float) -> TaskResult:
        """Try Z3, then Lean if it is required or installed, then Z3 again with the time that is left."""
        obligation = question.obligation()
        has_lean = self.level is Level.LEAN or Lean.installed()
        for_z3 = Task(Level.Z3, obligation, question, hints)
        # Lean alone proves nothing about a full-size rule that Z3 does not.
        is_small = sum(term.op is Op.CALL for term in reachable([obligation.goal])) < _MANY_CALLS
        first = self._settle(for_z3, share * (_Z3_FIRST if has_lean and is_small else 1))
        if isinstance(first, Feedback) and has_lean:
            second = self._settle(Task(Level.LEAN, obligation, None, hints, progress=for_z3.progress), share)
            if isinstance(second, Theorem):
                return second
            if first.kind == "timeout" and self.deadline.remaining > self.checkers.options.timeout * _Z3_FIRST:
                first = self._settle(Task(Level.Z3, obligation, question, hints), share)
        return first

    def raise_to_level(self, answer: SearchResult, hints: Hints = NO_HINTS) -> SearchResult:
        """Have Lean's kernel check what Z3 has proved, if the level asks for it. Return both theorems, or why not."""
        if self.level is Level.Z3 or answer.proofs[-1].checker is Level.LEAN:
            return answer
        by_z3 = answer.proofs[-1]
        argument = by_z3.draft if isinstance(by_z3.draft, Argument) else None
        assert isinstance(by_z3.statement, Obligation)
        by_lean = self.run(Task(Level.LEAN, by_z3.statement, None, hints, argument))
        if isinstance(by_lean, Theorem):
            if self._history and self._history.argument is argument:
                remember(self._history, by_lean.draft)
            return replace(answer, proofs=(by_z3, by_lean))
        assert isinstance(by_lean, Feedback)
        fix = "; raise --timeout" if by_lean.kind == "timeout" else ""
        return replace(answer, why_open=f"Z3 proved it, but Lean is required and has no proof: {by_lean.message}{fix}")

    def confirm(self, obligation: Obligation, *, by_z3_alone: bool = False) -> SearchResult:
        """Have the provers work out what the exact evaluator says of one case. Raise Disagreement if one denies it."""
        return self._confirmed(lambda checker, share: self.run(Task(checker, obligation), share), by_z3_alone)

    def confirm_case(self, question: Question, case: Case, *, by_z3_alone: bool = False) -> SearchResult:
        """Do as `confirm` for the claim that the case answers the question. Long lists are not written as terms."""

        def ask(checker: Level, share: float) -> TaskResult:
            if checker is Level.LEAN:
                _ = self.checkers.lean  # before the clock is read
            answer = confirm_by_values(self.checkers, checker, question, case, self.deadline.share(share))
            if answer is None:
                return self.run(Task(checker, question.about(case)), share)
            self.by_values.append((CaseStatement(question, case), answer))
            return answer

        return self._confirmed(ask, by_z3_alone)

    def _confirmed(self, ask: Callable[[Level, float], TaskResult], by_z3_alone: bool) -> SearchResult:
        """Ask each checker that the level needs, within a share of the time. Raise Disagreement if one says no."""
        proofs, why = list[Theorem](), ""
        wants_lean = self.level is Level.LEAN and not by_z3_alone
        for checker in Level:
            if checker is Level.LEAN and not wants_lean and (proofs or by_z3_alone or not Lean.installed()):
                break
            answer = ask(checker, 0.5 if checker is Level.Z3 and wants_lean else 1)
            if isinstance(answer, Feedback) and answer.kind in ("failed", "rejected"):
                raise Disagreement(f"the exact evaluator says that it holds, and {checker} says: {answer.message}")
            if isinstance(answer, Feedback):
                why = f"the exact evaluator agrees, but {checker} could not confirm it: {answer.message}"
            elif isinstance(answer, Theorem):
                proofs.append(answer)
        return SearchResult(proofs=tuple(proofs), why_open=why)


def names_of(proofs: Sequence[Theorem]) -> tuple[str, ...]:
    """Return the names of the checkers of these theorems, each once."""
    return tuple(dict.fromkeys(proof.checker.value for proof in proofs))
