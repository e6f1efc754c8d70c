"""From a statement and a proof text to the kernel's verdict.

The elaborator reads the proof and is not trusted. The verifier reads the statement and the
elaborator's term, and only its answer makes an `Accepted`.
"""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Self

from pydantic import ValidationError

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, LimitReached, OutOfTime, ProofmintError
from proofmint.claims.core.feedback import Feedback
from proofmint.processes.worker import Reply
from proofmint.prover import library, limits, sandbox, toolchain
from proofmint.prover.program import Crashed, OutOfMemory, Program

_BY_COMPUTING = re.compile(r"\s*by\s+decide \+kernel\s*")


@dataclass(frozen=True)
class Statement:
    """A generated statement, its prelude and its proof are read in `namespace Rule`, with `open Proofmint`."""

    proposition: str  # one Lean term
    prelude: str = ""  # our generated commands, never drafted text
    from_user: bool = False  # a `lean:` claim: strict allow-list, no prelude, nothing opened

    def __post_init__(self) -> None:
        if self.from_user and self.prelude:
            raise ValueError("a user's statement has no prelude")


class BadStatement(ProofmintError):
    """A user's statement does not parse, elaborate or pass the allow-list. Positions count from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column


@dataclass(frozen=True)
class Accepted:
    axioms: tuple[str, ...]
    inductives: tuple[str, ...] = ()  # These are the types of a Lake project that the proof rests on.


@dataclass(frozen=True)
class _Programs:
    elaborator: Program
    verifier: Program
    version: str
    sandboxed: bool


class Lean:
    """Checks one proof at a time, from any thread. Its processes start on first need and stay warm."""

    def __init__(self, *, allow_unsandboxed: bool = False) -> None:
        self._allow_unsandboxed = allow_unsandboxed
        self._programs: _Programs | None = None
        self._starting = threading.Lock()
        self._checking = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def installed() -> bool:
        """Whether a toolchain is there and `start` would download nothing."""
        try:
            return toolchain.find() is not None and (not sandbox.can_be_fetched() or sandbox.find() is not None)
        except CheckerUnavailable:
            return False

    @property
    def version(self) -> str:
        return self._started().version

    @property
    def sandboxed(self) -> bool:
        return self._started().sandboxed

    def start(self) -> None:
        """Install and build if need be, then launch both programs without waiting for them."""
        self._started()

    def wait_ready(self) -> None:
        programs = self._started()
        with self._checking:
            programs.verifier.wait_ready()
            programs.elaborator.wait_ready()

    def allow_to_start(self) -> None:
        """Install and build if need be, and give both programs the time of an ordinary start.

        A check waits for the rest within its own deadline. Raises CheckerUnavailable.
        """
        programs = self._started()
        with self._checking:
            programs.verifier.allow_to_start()
            programs.elaborator.allow_to_start()

    def check_statement(self, statement: Statement, deadline: Deadline) -> None:
        """Raises BadStatement; or OutOfTime or LimitReached if merely reading it takes too much."""
        programs = self._permitted(generated=not statement.from_user)
        with self._turn(deadline):
            try:
                _read(programs.verifier, statement, deadline)
            except OutOfMemory as error:
                raise LimitReached("Lean ran out of memory while reading the statement") from error

    def check(self, statement: Statement, proof: str, deadline: Deadline, *, generated: bool) -> Accepted | Feedback:
        """`generated` says that we wrote the proof text. Raises BadStatement and CheckerUnavailable."""
        programs = self._permitted(generated=generated and not statement.from_user)
        if _BY_COMPUTING.fullmatch(proof):
            return self._in_turn(deadline, lambda: _compute(programs.verifier, statement, deadline))
        return self._in_turn(deadline, lambda: _prove(programs, statement, proof, deadline))

    def check_meaning(
        self, statement: Statement, meaning: Mapping[str, object], deadline: Deadline
    ) -> Accepted | Feedback:
        """Have the kernel check a request from `prover.meaning` about a generated statement.

        Returns Feedback if time or memory runs out. Raises CheckerUnavailable if the kernel refuses.
        """
        verifier, request = self._started().verifier, {**meaning, "statement": asdict(statement)}
        return self._in_turn(deadline, lambda: verdict_on_meaning(verifier.ask(request, deadline)))

    def check_cases(self, statement: Statement, cases: Sequence[object], deadline: Deadline) -> Accepted | Feedback:
        """Have the kernel compute a generated statement on each of some values, which `prover.cases` has written."""
        verifier, request = self._started().verifier, {"task": "cases", "statement": vars(statement), "cases": cases}
        return self._in_turn(deadline, lambda: verdict_of(verifier.ask(request, deadline)))

    def defaulted_to_nat(self, statement: Statement, deadline: Deadline) -> list[str]:
        """Return the divisions and subtractions of a checked statement whose numerals Lean took for natural numbers."""
        programs = self._permitted(generated=False)
        with self._turn(deadline):
            reply = programs.elaborator.ask({"task": "defaults", "statement": asdict(statement)}, deadline)
        return [str(part) for part in reply.get("parts", ())]

    def close(self) -> None:
        """Stop both programs, even in the middle of another thread's check."""
        programs, self._programs = self._programs, None
        if programs is not None:
            programs.elaborator.close()
            programs.verifier.close()

    def _started(self) -> _Programs:
        with self._starting:
            if self._programs is None:
                tools = toolchain.ensure()
                sandboxed = sandbox.ensure() is not None
                folder = library.ensure(tools)
                verifier, elaborator = Program("verifier", tools, folder), Program("elaborator", tools, folder)
                self._programs = _Programs(elaborator, verifier, tools.version, sandboxed)
            return self._programs

    def _permitted(self, *, generated: bool) -> _Programs:
        programs = self._started()
        if not (generated or programs.sandboxed or self._allow_unsandboxed):
            raise CheckerUnavailable(
                f"Lean text that Proofmint did not write runs only in a sandbox, and {sandbox.why_missing()}. "
                "Provide a working bubblewrap or, if you trust the text, pass --allow-unsandboxed."
            )
        return programs

    def _in_turn(self, deadline: Deadline, check: Callable[[], Accepted | Feedback]) -> Accepted | Feedback:
        try:
            with self._turn(deadline):
                return check()
        except OutOfTime:
            return Feedback(kind="timeout", message="Lean did not finish in the time allowed")
        except OutOfMemory:
            return Feedback(kind="memory", message="Lean ran out of memory or stack")

    @contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        if not self._checking.acquire(timeout=min(deadline.remaining, threading.TIMEOUT_MAX)):
            raise OutOfTime
        try:
            yield
        finally:
            self._checking.release()


def setup() -> None:
    """Do ahead of time all that the first check would, and see that both programs come up."""
    with Lean() as lean:
        lean.wait_ready()


def _read(verifier: Program, statement: Statement, deadline: Deadline) -> None:
    reply = verifier.ask({"task": "read", "statement": asdict(statement)}, deadline)
    if reply["status"] == "read":
        return
    if statement.from_user:
        raise BadStatement(reply["message"], reply["line"] or 1, reply["column"] or 1)
    raise CheckerUnavailable(
        f"Lean refused a statement that Proofmint generated: {reply['message'][: limits.MESSAGE_CHARACTERS]}\n"
        "This is a fault in Proofmint. Please report it, with the claim file."
    )


def _compute(verifier: Program, statement: Statement, deadline: Deadline) -> Accepted | Feedback:
    _read(verifier, statement, deadline)
    reply = verifier.ask({"task": "compute", "statement": asdict(statement)}, deadline)
    if reply["status"] == "rejected":
        return Feedback(kind="failed", message="The statement does not compute to true in the kernel", line=1, column=1)
    return verdict_of(reply)


def _prove(programs: _Programs, statement: Statement, proof: str, deadline: Deadline) -> Accepted | Feedback:
    request = {"task": "elaborate", "statement": asdict(statement), "proof": proof, "allow_list": True}
    try:
        # The verifier reads the statement while the elaborator works.
        draft = programs.elaborator.ask(
            request, deadline, meanwhile=lambda: _read(programs.verifier, statement, deadline)
        )
    except Crashed as crash:
        if crash.role == "verifier":
            raise
        return Feedback(kind="failed", message=f"Lean crashed on this proof: {crash.last_words}")
    term = draft.get("term")
    if not isinstance(term, str):
        return _feedback(draft)
    return verdict_of(programs.verifier.ask({"task": "verify", "statement": asdict(statement), "term": term}, deadline))


def verdict_of(reply: Reply) -> Accepted | Feedback:
    """`reply` must be the verifier's."""
    return Accepted(tuple(reply["axioms"])) if reply["status"] == "accepted" else _feedback(reply)


def verdict_on_meaning(reply: Reply) -> Accepted | Feedback:
    """Read the verifier's reply to a request from `prover.meaning`. Raises CheckerUnavailable if it is a refusal."""
    if reply["status"] in ("accepted", "memory"):
        return verdict_of(reply)
    raise CheckerUnavailable(
        "Lean does not confirm that Proofmint's statement rules out every failure of the rule "
        f"({str(reply.get('message'))[: limits.MESSAGE_CHARACTERS]}).\n"
        "This is a fault in Proofmint. Please report it, with the claim file."
    )


def _feedback(reply: Reply) -> Feedback:
    fields = {name: reply[name] for name in ("line", "column", "goals") if name in reply}
    message = str(reply.get("message"))[: limits.MESSAGE_CHARACTERS]
    try:
        later = [{**one, "message": one["message"][: limits.MESSAGE_CHARACTERS]} for one in reply.get("later", ())]
        return Feedback.model_validate(
            {"kind": reply.get("status"), "message": message, "later": later or None, **fields}
        )
    except (ValidationError, TypeError, KeyError):
        return Feedback(kind="failed", message=message)
