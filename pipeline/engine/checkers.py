"""Holds the checkers and proposers of a run, and keeps them running from claim to claim."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.claims.core.feedback import Feedback
from proofmint.claims.core.rule import Level
from proofmint.claims.lower.drafts import Found, Proposer, Task
from proofmint.claims.syntax.lock_signatures import Reviewers
from proofmint.pipeline.engine.loop import settle
from proofmint.pipeline.engine.proof_cache import Remembered
from proofmint.pipeline.engine.reviewers import chosen_reviewers
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.pipeline.support.settings import setting, switch
from proofmint.proposer.builtin import Author, BuiltInProposer
from proofmint.proposer.models.config import BUILT_IN, ModelConfig
from proofmint.prover import sandbox
from proofmint.prover.lean import Lean
from proofmint.z3_checks.process import MEMORY_MEGABYTES, Z3, executable

if TYPE_CHECKING:
    from proofmint.pipeline.engine.plans.proving import PlanProver
    from proofmint.pipeline.engine.tactic_search import DojoProposer
    from proofmint.proposer.models.model import Model
    from proofmint.prover.cases import LeanCaseChecker

DEFAULT_TIMEOUT = 60.0


@dataclass(frozen=True, kw_only=True)
class Options:
    require: Level | None = None
    timeout: float = DEFAULT_TIMEOUT  # seconds for each claim
    allow_unsandboxed: bool = False
    use_cache: bool = True
    explain: bool = False
    verbose: bool = False
    proposer: str | None = None  # None leaves it to the settings, and "built-in" means no model
    narrate: bool = False
    dojo: bool = False  # or the setting of that name
    reviewers: Reviewers | None = None  # None leaves it to the setting `trust`
    jobs: int = 1  # This many of a file's claims are worked on at once. Above 1, worker processes may start.

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 10**7:
            raise ValueError("the timeout is a number of seconds above 0, and at most 10,000,000")
        if self.jobs < 1:
            raise ValueError("jobs is a whole number, and at least 1")


class Checkers:
    def __init__(self, options: Options, show_progress: Callable[[str], None] = lambda _: None) -> None:
        self.options, self.show_progress = options, show_progress
        self.z3, self.confined_z3 = Z3(), Z3(_confined)
        self._lean = Lean(allow_unsandboxed=options.allow_unsandboxed)
        # The flag is the user's trust in their own file, and does not reach the certificates behind its handles.
        self._wary_lean = Lean() if options.allow_unsandboxed else self._lean
        self._lean_fault: CheckerUnavailable | None = None
        self._memory = Remembered()
        self.proposers: list[Proposer] = [Author(), BuiltInProposer(self.z3)]
        self.repeats_questions = False  # If so, it pays to prepare a question for all its cases.
        self.work_done = ""  # This stands before each line of progress.
        self._start_up: tuple[float, float | None] = 0.0, None  # the seconds so far, and when the present wait began

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for checker in (self.z3, self.confined_z3, self._lean, self._wary_lean):
            checker.close()
        if dojo := self.__dict__.get("dojo"):
            dojo.close()

    @property
    def start_up_seconds(self) -> float:
        """Return the time spent on fetching, building and starting Lean, which is charged to no claim."""
        seconds, since = self._start_up
        return seconds if since is None else seconds + time.monotonic() - since

    @property
    def can_share_claims(self) -> bool:
        """Return whether workers can do the search. They have no model and no lean-dojo. Raise InvalidInput."""
        return (self.options.proposer or setting("proposer") or BUILT_IN) == BUILT_IN and not self._wants_dojo

    @property
    def _wants_dojo(self) -> bool:
        return self.options.dojo or switch("dojo")

    def show_work(self, doing: str) -> None:
        """Show what is being worked on, after how much is done."""
        self.show_progress(self.work_done + doing)

    @cached_property
    def reviewers(self) -> Reviewers:
        """Return the keys that are trusted to approve words. Raise InvalidInput."""
        return self.options.reviewers or chosen_reviewers()

    @cached_property
    def model_config(self) -> ModelConfig:
        return ModelConfig.read(setting)

    @cached_property
    def model(self) -> "Model | None":
        """Return the model that the options name, or else the settings. It may be assigned. Raises InvalidInput."""
        name = self.options.proposer or setting("proposer") or BUILT_IN
        if name == BUILT_IN:
            return None
        from proofmint.proposer.models.choice import model_named

        return model_named(name, self.model_config)

    @cached_property
    def dojo(self) -> "DojoProposer | None":
        """Return the search by single tactics, if it is switched on. Raise InvalidInput."""
        if not self._wants_dojo:
            return None
        from proofmint.pipeline.engine.tactic_search import DojoProposer

        return DojoProposer(self.model, self.model_config, allow_unsandboxed=self.options.allow_unsandboxed)

    def beside(self, options: Options) -> "Checkers":
        """Return checkers with other options and no model, which share these processes and must not close them."""
        other = Checkers(options, self.show_progress)
        other.z3, other.confined_z3, other._wary_lean = self.z3, self.confined_z3, self._wary_lean
        other._lean = self._lean if options.allow_unsandboxed else self._wary_lean
        other.proposers = [Author(), BuiltInProposer(self.z3)]
        other.model = other.dojo = None
        other.reviewers = options.reviewers or self.reviewers
        return other

    def renew_model_budget(self) -> None:
        """Give the model its full budget of tokens again. Raise InvalidInput."""
        if self.model is not None:
            from proofmint.proposer.models.metered import MeteredModel

            if isinstance(self.model, MeteredModel):
                self.model.tokens_used = 0

    def warm_lean(self) -> None:
        """Let Lean start while Z3 works. A fault shows when Lean is first needed."""
        if Lean.installed() and not self._lean_fault:
            with suppress(CheckerUnavailable):
                self._lean.start()

    @property
    def lean(self) -> Lean:
        """Return Lean, ready for use. Raises CheckerUnavailable, and does not try a failed set-up again."""
        if self._lean_fault is None:
            self._start_up = self.start_up_seconds, time.monotonic()
            try:
                self._lean.allow_to_start()
                if self.dojo:
                    self.dojo.prepare()
                return self._lean
            except CheckerUnavailable as fault:
                self._lean_fault = fault
            finally:
                self._start_up = self.start_up_seconds, None
        raise self._lean_fault

    @cached_property
    def lean_cases(self) -> "LeanCaseChecker":
        """Return Lean as a checker that takes a case as plain values. Raises CheckerUnavailable."""
        from proofmint.prover.cases import LeanCaseChecker

        return LeanCaseChecker(self.lean)

    @cached_property
    def plan_prover(self) -> "PlanProver":
        """Return the plans for long lists that are kept from case to case, where questions are repeated."""
        from proofmint.pipeline.engine.plans.proving import PlanProver

        return PlanProver(self.z3, threading.Lock(), self.options.timeout / 4)

    @property
    def is_lean_sandboxed(self) -> bool:
        return self._lean.sandboxed

    def settle(
        self, task: Task, deadline: Deadline, doing: str, by: Proposer | None = None
    ) -> Theorem | Found | Feedback:
        """Run the loop on a task with the proposers that need no model, or else with `by`. Return its result."""
        prover = self.z3 if task.checker is Level.Z3 else self.lean
        # A cached Lean proof is text from outside this run, which needs the sandbox.
        remembers = self.options.use_cache and (task.checker is Level.Z3 or self.is_lean_sandboxed)
        proposers = [by] if by else [self._memory, *self.proposers] if remembers else [*self.proposers]
        if task.checker is Level.LEAN and self.dojo and (by or self.model is None):
            proposers.append(self.dojo)  # last, after a model's whole proofs
        answer = settle(
            task,
            prover,
            proposers,
            deadline,
            lambda _: self.show_work(f"{doing}: {task.checker}, round {len(task.rounds) + 1}"),
        )
        if remembers and isinstance(answer, Theorem):
            self._memory.keep(task, answer)
        return answer


def _confined(command: Sequence[str]) -> list[str]:
    memory = 2 * MEMORY_MEGABYTES * 2**20
    return sandbox.confine(command, readable=[executable()], memory_bytes=memory) or sandbox.limit_memory(
        command, memory
    )
