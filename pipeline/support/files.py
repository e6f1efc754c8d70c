"""Reads claim files from the local disk or the rule library, and names those that Proofmint generates."""

import errno
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from proofmint.claims.check.loader import Files
from proofmint.claims.core import limits
from proofmint.pipeline.support.paths import ArrowStream, PathName, path_or_frame
from proofmint.pipeline.support.rule_library import PREFIX, library

INLINE = "<text>"  # the name of a claim file that came in an agent's call
FILLED_IN_ENDING = ", }\n"  # how a file ends once a program's result has been written into its facts


def each_name(names: PathName | Iterable[PathName] | ArrowStream | None) -> tuple[str, ...]:
    """Return no name, one or several, each as `path_or_frame` does."""
    is_one = isinstance(names, str | Mapping) or hasattr(names, "__arrow_c_stream__")
    if isinstance(names, Iterable) and not is_one:
        return tuple(map(path_or_frame, names))
    return () if names is None else (path_or_frame(cast(PathName, names)),)


class DiskFiles:
    def locate(self, path: str, beside: str) -> str:
        if path.startswith(PREFIX):
            return path
        written = Path(beside).parent / path
        portable = Path(beside).parent / path.replace("\\", "/")  # as a file saved on Windows has it
        return str(written if os.path.lexists(written) else portable)

    def identity(self, name: str) -> str:
        return name if "\0" in name or name.startswith(PREFIX) else os.path.realpath(name)

    def read(self, name: str) -> bytes:
        if "\0" in name:
            raise OSError(errno.EINVAL, "a path cannot hold a null character")
        with (_in_library(name) if name.startswith(PREFIX) else Path(name)).open("rb") as file:
            return file.read(limits.most_bytes(name) + 1)


def _in_library(name: str) -> Path:
    if found := library().get(name.removeprefix(PREFIX)):
        return found
    raise FileNotFoundError(errno.ENOENT, f"the library's rules are {', '.join(library())}")


class ReadOnce:
    """Caches each file that it reads.

    A claim file is loaded again for each draft, and must not change between loads, even if it is a pipe.
    """

    def __init__(self, files: Files, instead: Mapping[str, bytes] | None = None) -> None:
        """Wrap `files`. `instead` holds, by name, the files that are read from memory."""
        self._files, self.contents = files, dict(instead or {})

    def locate(self, path: str, beside: str) -> str:
        return self._files.locate(path, beside)

    def identity(self, name: str) -> str:
        return self._files.identity(name)

    def read(self, name: str) -> bytes:
        if name not in self.contents:
            self.contents[name] = self._files.read(name)
        return self.contents[name]
