"""Lean's kernel on many rows at once: see lean/Proofmint/Columns and lean/Checker/Rows.lean."""

import queue
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, LimitReached
from proofmint.claims.core.feedback import Feedback
from proofmint.processes.worker import Reply
from proofmint.prover import library, sandbox, toolchain
from proofmint.prover.lean import Accepted, verdict_on_meaning
from proofmint.prover.program import OutOfMemory, Program
from proofmint.prover.row_conditions import LONGEST_BITS, RowCondition

_WORD_BITS = 62  # Lean reads a number this short without allocating
_SHORTEST_RUN = 3  # Filling a run of lanes costs as much as reading so many numbers.


@dataclass(frozen=True)
class Span:
    """A column's values are `(lane + base) / scale`, each with a lane of at most `bits` bits."""

    bits: int
    base: int
    scale: int


@dataclass
class _ColumnBundle:
    """Columns side by side in one number for each lane, or for each run of lanes. They take `used` bits."""

    cells: NDArray[Any]
    is_runs: bool
    used: int = 0


def _table(spans: Sequence[Span], units: Sequence[NDArray[Any]], top: int) -> dict[str, object]:
    """The kernel's statement is about these numbers, so each must come through unchanged.

    Where column 0 holds 0, a run of lanes starts. A column that is the same throughout each run is sent once for each.
    """
    count = len(units[0])
    starts = np.union1d(np.flatnonzero(units[0] == 0), [0, count])
    has_long_runs = len(starts) * _SHORTEST_RUN <= count
    bundles: list[_ColumnBundle] = []
    columns = []
    for span, values in zip(spans, units, strict=True):
        if len(values) != count or not span.base <= int(values.min()) <= int(values.max()) < span.base + 2**span.bits:
            raise ValueError("a column does not fit its span")
        is_runs = has_long_runs and np.array_equal(values, np.repeat(values[starts[:-1]], np.diff(starts)))
        cells = values[starts[:-1]] if is_runs else values
        is_short = span.bits <= _WORD_BITS and values.dtype != object and span.base.bit_length() <= _WORD_BITS
        lanes = (cells if is_short else cells.astype(object)) - span.base
        room = min(_WORD_BITS, top) - span.bits
        at = next((at for at, one in enumerate(bundles) if one.is_runs == is_runs and one.used <= room), len(bundles))
        if at == len(bundles):
            bundles.append(_ColumnBundle(lanes, is_runs))
        else:
            bundles[at].cells = bundles[at].cells | (lanes << bundles[at].used)
        columns.append(asdict(span) | {"bundle": at, "start": bundles[at].used})
        bundles[at].used += span.bits
    sent = [{"cells": one.cells.tolist(), "is_runs": one.is_runs} for one in bundles]
    return {"columns": columns, "bundles": sent, "starts": starts.tolist() * has_long_runs, "count": count, "top": top}


class ColumnKernel:
    """Up to `most` verifiers, for as many threads. Each starts on first need and stays warm."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._programs: list[Program] = []
        self._idle: queue.LifoQueue[Program] = queue.LifoQueue()
        self._starting = threading.Lock()
        self._is_closed = False
        self.version, self.is_sandboxed = "", False

    def least_top(self, condition: RowCondition, spans: Sequence[Span], seconds: float) -> int:
        """The place of a lane's highest bit. Raises LimitReached or OutOfTime if columns will not do."""
        columns = [asdict(span) | {"bundle": 0, "start": 0} for span in spans]
        reply = self._ask(condition, {"task": "measure", "columns": columns, "bundles": [], "starts": []}, seconds)
        if reply["status"] != "measured":
            raise LimitReached(str(reply.get("message"))[:300])
        return int(reply["top"])

    def check(
        self,
        condition: RowCondition,
        spans: Sequence[Span],
        units: Sequence[NDArray[Any]],
        top: int | None,
        seconds: float,
    ) -> Accepted | None:
        """`units` are each column's values times its scale. With no `top`, one row is checked after another.

        None if the kernel refuses. Raises LimitReached and OutOfTime, and CheckerUnavailable if the condition does not
        rule out every failure of `Term.eval`.
        """
        if not condition.has_checked_meaning:
            if isinstance(answer := verdict_on_meaning(self._ask(condition, condition.meaning, seconds)), Feedback):
                raise LimitReached(answer.message)
            condition.has_checked_meaning = True
        widest = max(_WORD_BITS, *(span.bits for span in spans))
        if max(widest, *(part.bit_length() for span in spans for part in (span.base, span.scale))) > LONGEST_BITS:
            raise LimitReached("a value is too long")
        table = _table(spans, units, widest if top is None else top)
        reply = self._ask(condition, {"task": "check", "row_by_row": top is None, **table}, seconds)
        if reply["status"] in ("memory", "unlike"):
            raise LimitReached(reply["message"])
        return Accepted(tuple(reply["axioms"])) if reply["status"] == "accepted" else None

    def failing_lanes(
        self, condition: RowCondition, spans: Sequence[Span], units: Sequence[NDArray[Any]], top: int, seconds: float
    ) -> list[int]:
        """The lanes of refused stretches that fail. No verdict rests on them. Raises LimitReached and OutOfTime."""
        reply = self._ask(condition, {"task": "locate", **_table(spans, units, top)}, seconds)
        if reply["status"] != "located":
            raise LimitReached(str(reply.get("message"))[:300])
        return list(reply["lanes"])

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            for program in self._programs:
                program.close()

    def _ask(self, condition: RowCondition, request: Mapping[str, object], seconds: float) -> Reply:
        with self._program() as program:
            program.allow_to_start()
            try:
                asked = {"statement": asdict(condition.statement), "formula": condition.formula, "tie": condition.tie}
                return program.ask({**asked, **request}, Deadline.after(seconds))
            except OutOfMemory:
                raise LimitReached("Lean ran out of memory or stack") from None

    @contextmanager
    def _program(self) -> Iterator[Program]:
        with self._starting:
            if self._is_closed:
                raise CheckerUnavailable("Lean was closed during a check. Run the check again.")
            if self._idle.empty() and len(self._programs) < self._most:
                tools = toolchain.ensure()
                self.version, self.is_sandboxed = tools.version, sandbox.ensure() is not None
                self._programs.append(Program("rows", tools, library.ensure(tools)))
                self._idle.put(self._programs[-1])
            program = self._idle.get() if not self._idle.empty() else None
        program = program or self._idle.get()
        try:
            yield program
        finally:
            self._idle.put(program)
