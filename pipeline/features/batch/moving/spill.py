"""Keeps batches of rows in memory or in a temporary file, and splits them by ranges of a mark until each range fits.

Grouping, joining and sorting all rest on that split. This module is trusted. Invariants:
- Each row of a spool is in exactly one of its ranges. The ranges ascend, and rows with one mark share a range.
- Memory holds a bounded number of bytes of rows, however many there are and however they are skewed.
- The file has no name, and only this user can read it, so nothing is left behind on any exit.
"""

import os
import pickle
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass
from io import BufferedRandom
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa

from proofmint.claims.core.errors import invalid_input
from proofmint.pipeline.features.batch.moving.batches import PLACE, RowBatch, end_to_end
from proofmint.pipeline.features.batch.sources.nested import offsets_of

USUAL_THREADS = 4  # Parts are large, so more threads would take too much memory.
_ALIGNMENT = 16
_MOST_RANGES = 256  # A range's number then fits a byte, and bytes sort in linear time.
_Handed = TypeVar("_Handed")
_Made = TypeVar("_Made")


@dataclass(frozen=True)
class Room:
    """How many bytes of rows may be in memory, for each purpose."""

    held: int = 96 * 2**20  # Further batches go to the file.
    part: int = 16 * 2**20  # One thread checks so many at a time. Each turn of their sequences has a fixed cost.
    splitting: int = 24 * 2**20  # One thread splits so many at a time.
    lookup: int = 48 * 2**20  # Another table of this size is joined without moving the rows that ask for it.


ROOM = Room()


@dataclass(frozen=True, slots=True)
class _FileSpan:
    start: int
    lengths: tuple[int, ...]  # These are of the pickle, and of each array that it refers to.


@dataclass(frozen=True, slots=True)
class _StoredBatch:
    content: RowBatch | _FileSpan
    count: int
    size: int


class Spill:
    """The store and the threads of one reading of a table. `cleanup` ends both."""

    def __init__(self, threads: int, cleanup: ExitStack) -> None:
        self.room, self._threads, self._lock = ROOM, threads, threading.Lock()
        self._file: BufferedRandom | None = None
        self._held = 0
        self._pool = ThreadPoolExecutor(threads, "moving")
        cleanup.callback(self._close)
        np.empty(30 * 2**20, np.uint8)  # Once glibc has freed a block this large, it keeps freed arrays for the next.

    def _close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._file:
            with suppress(OSError):  # A full disk has been reported already.
                self._file.close()

    def each(self, work: Callable[[_Handed], _Made], given: Iterable[_Handed]) -> Iterator[_Made]:
        """Do as `map`, on the threads. Few results wait at once."""
        waiting = deque[Future[_Made]]()
        for one in given:
            waiting.append(self._pool.submit(copy_context().run, work, one))
            if len(waiting) > min(self._threads, USUAL_THREADS):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def keep(self, batch: RowBatch) -> _StoredBatch:
        """Store a batch. Any thread may. Raises InvalidInput if the disk refuses."""
        size = batch.size
        with self._lock:
            if self._held + size <= self.room.held:
                self._held += size
                return _StoredBatch(batch, len(batch), size)
        arrays = list[pickle.PickleBuffer]()  # They are written as they lie, with no copy.
        chunks = [memoryview(pickle.dumps(batch, 5, buffer_callback=arrays.append)), *(one.raw() for one in arrays)]
        with self._lock:
            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                start = self._file.seek(0, os.SEEK_END)
                for chunk in chunks:
                    self._file.write(chunk)
                    self._file.write(bytes(-len(chunk) % _ALIGNMENT))
                self._file.flush()
            except OSError as error:
                fix = "make room there for four times the table as CSV, or set TMPDIR to another folder"
                message = f"cannot write a temporary file: {error.strerror or error}; {fix}"
                raise invalid_input("io", message, tempfile.gettempdir()) from None
        return _StoredBatch(_FileSpan(start, tuple(map(len, chunks))), len(batch), size)

    def fetch(self, stored: Sequence[_StoredBatch]) -> RowBatch:
        """Return stored batches as one."""
        return end_to_end([self._fetched(one.content) for one in stored])

    def _fetched(self, content: RowBatch | _FileSpan) -> RowBatch:
        if isinstance(content, RowBatch):
            return content
        assert self._file is not None
        starts = [0, *accumulate(length + -length % _ALIGNMENT for length in content.lengths)]
        whole = memoryview(pa.allocate_buffer(starts[-1])).cast("B")
        with self._lock:
            self._file.seek(content.start)
            if self._file.readinto(whole) != len(whole):
                raise OSError("a temporary file was cut short")
        first, *arrays = (whole[start : start + length] for start, length in zip(starts, content.lengths, strict=False))
        batch: RowBatch = pickle.loads(first, buffers=arrays)
        return batch

    def split(self, batches: Iterable[RowBatch], mark: str, bounds: tuple[int, int], count: int) -> list["Spool"]:
        """Return a spool for each of `count` equal ranges between the least and the most that `mark` may be."""
        spools, width = [Spool(self, mark) for _ in range(count)], (bounds[1] - bounds[0]) // count + 1

        def dealt(some: list[RowBatch]) -> list[tuple[int, _StoredBatch, tuple[int, int]]]:
            batch = end_to_end(some)
            some.clear()
            ranges = ((batch.marks[mark] - bounds[0]) // width).astype(np.uint8)
            order, ends = np.argsort(ranges, kind="stable"), offsets_of(np.bincount(ranges, minlength=count))
            pieces = ((at, batch.only(order[a:b])) for at, (a, b) in enumerate(pairwise(ends.tolist())) if a < b)
            return [(at, self.keep(piece), _bounds(piece, mark)) for at, piece in pieces]

        for pieces in self.each(dealt, in_lots(batches, self.room.splitting)):
            for at, kept, its_bounds in pieces:
                spools[at].take(kept, its_bounds)
        return spools

    def ranges_for(self, size: int, room: int) -> int:
        """Return how many ranges to split so many bytes into, so that most ranges fit the room."""
        return min(_MOST_RANGES, 5 * size // (4 * room) + 1)


class Spool:
    """Stored rows, in the order in which they came, with the bounds of one mark."""

    def __init__(self, spill: Spill, mark: str = PLACE) -> None:
        self.spill, self.mark = spill, mark
        self.count = self.size = 0
        self.bounds: tuple[int, int] | None = None
        self._stored: list[_StoredBatch] = []

    def add(self, batch: RowBatch) -> None:
        """Store further rows. Raises InvalidInput if the disk refuses."""
        if len(batch):
            self.take(self.spill.keep(batch), _bounds(batch, self.mark))

    def take(self, kept: _StoredBatch, bounds: tuple[int, int]) -> None:
        self._stored.append(kept)
        self.count, self.size = self.count + kept.count, self.size + kept.size
        self.bounds = (min(self.bounds[0], bounds[0]), max(self.bounds[1], bounds[1])) if self.bounds else bounds

    def extend(self, other: "Spool") -> None:
        for kept in other._stored:
            assert other.bounds is not None
            self.take(kept, other.bounds)

    def as_stored(self, start: int = 0) -> Iterator[RowBatch]:
        """Yield the batches as they were added, from the one at `start`."""
        return (self.spill.fetch([kept]) for kept in self._stored[start:])

    def batches(self) -> Iterator[RowBatch]:
        """Yield the rows in batches of about a part's size."""
        return map(self.spill.fetch, in_lots(self._stored, self.spill.room.part))

    def whole(self) -> RowBatch:
        """Return all the rows, of which there are some, in the order of the file."""
        return self.spill.fetch(self._stored).in_file_order()

    def by(self, mark: str) -> "Spool":
        """Return the same rows, with the bounds of another mark."""
        spool = Spool(self.spill, mark)
        for kept in self._stored:
            spool.take(kept, _bounds(self.spill.fetch([kept]), mark))
        return spool


def ranges(spools: Sequence[Spool], room: int) -> Iterator[Sequence[Spool]]:
    """Split spools by the same ranges of their mark, until the first fits the room or has one mark in each range."""
    lead = spools[0]
    if lead.size <= room or lead.bounds is None or lead.bounds[0] == lead.bounds[1]:
        yield spools
        return
    ends = [end for spool in spools for end in spool.bounds or ()]
    # With few ranges, a mark that most rows have would be written again and again before it stood alone.
    count = max(16, lead.spill.ranges_for(lead.size, room))
    split = [lead.spill.split(one.as_stored(), one.mark, (min(ends), max(ends)), count) for one in spools]
    yield from ranges_of_each(zip(*split, strict=True), room)


def ranges_of_each(split: Iterable[Sequence[Spool]], room: int) -> Iterator[Sequence[Spool]]:
    """Do as `ranges` for spools that are split already. Neighbours that fit together are yielded together."""
    waiting: Sequence[Spool] = ()
    for spools in (some for some in split if any(one.count for one in some)):
        if waiting and waiting[0].size + spools[0].size <= room:
            for one, more in zip(waiting, spools, strict=True):
                one.extend(more)
            continue
        yield from [waiting] if waiting else []
        waiting = spools if spools[0].size <= room else ()
        yield from () if waiting else ranges(spools, room)
    yield from [waiting] if waiting else []


def pieces(spool: Spool, *marks: str) -> Iterator[Spool]:
    """Yield ranges that fit a part. One that has a single mark and is too large is split by `marks` in turn."""
    for (piece,) in ranges([spool], spool.spill.room.part) if spool.count else ():
        yield from within(piece, marks)


def within(piece: Spool, marks: Sequence[str]) -> Iterator[Spool]:
    """Yield a range as it is if it fits a part, and else its pieces by further marks."""
    if piece.size <= piece.spill.room.part or not marks:
        yield piece
    else:
        yield from pieces(piece.by(marks[0]), *marks[1:])


_Sized = TypeVar("_Sized", RowBatch, _StoredBatch)


def in_lots(given: Iterable[_Sized], room: int) -> Iterator[list[_Sized]]:
    """Yield neighbours together, in lots that end as soon as they fill the room."""
    lot, size = list[_Sized](), 0
    for one in given:
        lot.append(one)
        if (size := size + one.size) >= room:
            yield lot
            lot, size = [], 0
    yield from [lot] if lot else []


def _bounds(batch: RowBatch, mark: str) -> tuple[int, int]:
    return int(batch.marks[mark].min()), int(batch.marks[mark].max())
