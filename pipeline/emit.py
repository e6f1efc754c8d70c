"""Writes what the checkers were asked, for a reader or for plain `z3` and `lean`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from proofmint.claims.arithmetic import Failure
from proofmint.claims.deadline import Deadline
from proofmint.claims.drafts import Found, Proved
from proofmint.claims.errors import LimitReached, OutOfTime
from proofmint.claims.obligations import LeanStatement, Obligation
from proofmint.claims.rule import Level
from proofmint.pipeline.attempt import Attempt
from proofmint.pipeline.files import write_whole
from proofmint.prover.statement import lean_file, statement_of
from proofmint.z3_checks.checker import first_script


def emit(attempts: Iterable[Attempt], folder: Path) -> None:
    """For each obligation a .lean file, with its proof if Lean accepted one, and an .smt2 file."""
    evidence: dict[Obligation | LeanStatement, dict[Level, str]] = {}
    for attempt in attempts:
        for task, answer in attempt.tasks:
            if isinstance(answer, Found) and task.obligation.name != attempt.name:
                continue  # a side question, such as whether any legal case exists, to which the answer was yes
            found = evidence.setdefault(task.obligation, {})
            if isinstance(answer, Proved):
                found[answer.checker] = answer.evidence
    taken: set[str] = set()
    for obligation, found in evidence.items():
        stem = re.sub(r"[^\w.-]+", "_", obligation.name)[:60].lstrip(".-") or "claim"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        write_whole(
            folder / f"{stem}.lean", lean_file(obligation.name, statement_of(obligation), found.get(Level.LEAN))
        )
        if isinstance(obligation, Obligation):
            with suppress(Failure, LimitReached, OutOfTime):  # too large for Z3, as the report says
                write_whole(
                    folder / f"{stem}.smt2",
                    (found.get(Level.Z3) or first_script(obligation, Deadline.after(10))) + "\n",
                )
