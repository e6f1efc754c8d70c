"""Writes what the checkers were asked, for a reader or for plain `z3` and `lean`."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.obligations import LeanStatement, Obligation
from proofmint.claims.core.rule import Level
from proofmint.claims.lower.drafts import Found
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.output_files import OutputFile, OutputKind
from proofmint.pipeline.support.paths import PathName
from proofmint.prover.shortcuts import proof_by_shortcuts
from proofmint.prover.statement import RenderedStatement, lean_file, statement_of
from proofmint.z3_checks.checker import first_script

_STAMP = re.compile(rb"(?:--|;) Written by Proofmint for ([0-9a-f]{12}), unedited if sha256:([0-9a-f]{64})\n\Z")
_UNSTAMPED = re.compile(
    rb"; (?:\w+: )?unsat proves it\n"
    rb"|import Proofmint\nset_option maxRecDepth 20000\nset_option maxHeartbeats 0\n"
    rb"|import Proofmint\nimport Std\n\n(?:theorem \S+_claim :\n    |def \S+_claim : Prop :=\n  )"
)

_COMMENTS = {".lean": "--", ".smt2": ";"}


def emit(attempts: Iterable[Attempt], folder: Path, source: str, inputs: Iterable[PathName | None] = ()) -> None:
    """Write a .lean and an .smt2 file for each obligation of the claim file or certificate `source`.

    Raises InvalidInput, with nothing written, if one of the names is taken by an input or by a user's own file.
    """
    spared = [source, *inputs]
    texts = {OutputFile(folder / name, PROVER_TEXT, spared): text for name, text in _texts(attempts)}
    for output in texts:
        output.check()
    for output, text in texts.items():
        output.write(stamped(text, _COMMENTS[output.path.suffix], _origin(source)))


def emitted_files(folder: Path, source: str) -> Iterator[OutputFile]:
    """Yield the unedited files that `emit` wrote in `folder` for `source`, except those that `source` names."""
    with suppress(OSError, ValueError):
        text = DiskFiles().read(source) if Path(source).is_file() else b""
        for path in folder.iterdir():
            if path.suffix in _COMMENTS and path.is_file() and os.fsencode(path.name) not in text:
                with suppress(OSError):
                    if stamp_origin(path.read_bytes()) == _origin(source):
                        yield OutputFile(path, PROVER_TEXT, [source])


def _origin(source: str) -> str:
    return hashlib.sha256(os.fsencode(Path(source).name)).hexdigest()[:12]


def _texts(attempts: Iterable[Attempt]) -> Iterator[tuple[str, str]]:
    """Yield each file's name and text. A .lean file holds the proof if Lean accepted one."""
    evidence: dict[Obligation | LeanStatement, dict[Level, str]] = {}
    for attempt in attempts:
        for task, answer in attempt.tasks:
            if isinstance(answer, Found) and task.obligation.name != attempt.name:
                continue  # a side question, such as whether any legal case exists, to which the answer was yes
            found = evidence.setdefault(task.obligation, {})
            if isinstance(answer, Theorem):
                found[answer.checker] = answer.evidence
        for asked, result in attempt.by_values:
            found = evidence.setdefault(written := asked.question.about(asked.case), {})
            if isinstance(result, Theorem) and result.checker is Level.LEAN:
                found[Level.LEAN] = proof_by_shortcuts(RenderedStatement(written)) or "by decide +kernel"
    taken: set[str] = set()
    for obligation, found in evidence.items():
        stem = re.sub(r"[^\w.-]+", "_", obligation.name)[:60].lstrip(".-") or "claim"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        yield f"{stem}.lean", lean_file(obligation.name, statement_of(obligation), found.get(Level.LEAN))
        if isinstance(obligation, Obligation):
            with suppress(Failure, LimitReached, OutOfTime):  # too large for Z3, as the report says
                yield f"{stem}.smt2", (found.get(Level.Z3) or first_script(obligation, Deadline.after(10))) + "\n"


def stamped(text: str, comment: str, origin: str) -> str:
    """Return prover text with a last comment line that holds `origin`, of 12 hex digits, and the text's digest."""
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
    return f"{text}{comment} Written by Proofmint for {origin}, unedited if sha256:{digest}\n"


def stamp_origin(content: bytes) -> str | None:
    """Return the origin that `stamped` was given, or None if the text has no stamp or was edited since."""
    stamp = _STAMP.search(content, max(0, len(content) - 200))
    if stamp is None or hashlib.sha256(content[: stamp.start()]).hexdigest() != stamp[2].decode():
        return None
    return stamp[1].decode()


def _is_prover_text(file: BinaryIO) -> bool:
    content = file.read().replace(b"\r\n", b"\n")
    if b" Written by Proofmint for " in content:
        return stamp_origin(content) is not None
    return _UNSTAMPED.match(content) is not None


PROVER_TEXT = OutputKind("a file as --emit wrote it", _is_prover_text)
