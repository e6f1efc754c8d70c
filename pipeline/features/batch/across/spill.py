"""Keeps columns on disk until they are needed again.

This module is trusted. Invariant: `get` yields what was put under a key, in that order. The file has no name, so
nobody else can open it, and it is gone when this process ends in any way.
"""

import pickle
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Any

_IN_MEMORY = 8 * 2**20


class ColumnStore:
    """For one thread."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._file = cleanup.enter_context(SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
        self._places: dict[Hashable, list[int]] = defaultdict(list)

    def put(self, key: Hashable, content: object) -> None:
        """Add to what is kept under a key. Raise OSError."""
        self._places[key].append(self._file.seek(0, SEEK_END))
        pickle.dump(content, self._file, pickle.HIGHEST_PROTOCOL)

    def get(self, key: Hashable) -> Iterator[Any]:
        """Yield all that is kept under a key. Raise OSError."""
        for place in self._places[key]:
            self._file.seek(place)
            yield pickle.load(self._file)
