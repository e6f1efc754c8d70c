"""Hands the parts of a table to workers, a few at a time, and gives back their tallies in order.

Invariant: every part is submitted once, and its tally is given back once, in the order of the parts.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from proofmint.pipeline.features.batch.checking import PartAfter, PartChecker
from proofmint.pipeline.features.batch.sources.table import Part
from proofmint.pipeline.features.batch.tally import Tally
from proofmint.processes.cores import usable_cores

_MOST_THREADS = 8  # more gain nothing, as part of the work holds Python's lock


class Pending(Protocol):
    def result(self) -> Tally: ...


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Part], Pending]
    count: int

    def tallies(self, parts: Iterable[Part]) -> Iterator[tuple[Tally, Part]]:
        """Yield each part's tally with the part. Few parts wait at once, so memory does not grow with the table."""
        waiting: deque[tuple[Pending, Part]] = deque()
        for part in parts:
            closing = None
            while getattr(part, "continues", False) and waiting:  # It needs what the part before it carries on.
                pending, first = waiting.popleft()
                closing = (tally := pending.result()).closing
                yield tally, first
            waiting.append((self.submit(PartAfter(part, closing) if closing else part), part))
            if len(waiting) > 2 * self.count:
                pending, first = waiting.popleft()
                yield pending.result(), first
        yield from ((pending.result(), part) for pending, part in waiting)


def usual_threads() -> int:
    """Return how many threads to use if the user does not say."""
    return min(usable_cores(), _MOST_THREADS)


@contextmanager
def on_threads(checker: PartChecker, count: int) -> Iterator[Workers]:
    """Yield workers that run on `count` threads of this process."""
    # Once glibc has freed a block this large, it keeps freed arrays for the next part, and pages fault far less.
    np.empty(30 * 2**20, np.uint8)
    pool = ThreadPoolExecutor(count, "rows")
    try:
        yield Workers(lambda part: pool.submit(copy_context().run, checker.check, part), count)
    except BaseException:
        checker.close()  # so that no thread is waited for while a prover works
        checker.checkers.z3.kill()
        pool.shutdown(cancel_futures=True)
        checker.checkers.z3.close()  # The next run with these checkers must not find a Z3 that is still dying.
        raise
    finally:
        pool.shutdown(cancel_futures=True)
