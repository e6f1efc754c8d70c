"""Reads the file names that callers give, and tells whether two names reach one file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

PathName = str | os.PathLike[str]


class ArrowStream(Protocol):
    """A table in memory: Arrow's own, or a pandas or Polars frame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class NamedFrame(str):
    """What reports call a table in memory. It goes wherever a table's path does, and takes the table along."""

    frame: ArrowStream


def path_or_frame(rows: PathName | ArrowStream, name: str = "") -> str:
    """Return a path as it was written, or a table in memory as a `NamedFrame`. Raises TypeError for anything else."""
    if isinstance(rows, str | os.PathLike):
        return os.fspath(rows)
    if not hasattr(rows, "__arrow_c_stream__"):
        fix = "call its `collect()`" if hasattr(rows, "collect") else "see `pyarrow.table` and `Table.from_pylist`"
        raise TypeError(f"a table is a path, an Arrow table or a frame, and not a {type(rows).__name__}; {fix}")
    named = NamedFrame(f"<{name or type(rows).__name__}>")
    named.frame = rows
    return named


def path_of(name: PathName | None) -> Path | None:
    """Return the name as a Path, or None for None."""
    return None if name is None else Path(name)


def each_path(names: PathName | Iterable[PathName]) -> list[Path]:
    """Return one name, or several, as a list of paths."""
    return [Path(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]


def is_same_file(one: PathName, other: PathName) -> bool:
    """Say whether two names reach one file, by any kind of link, or would once it exists."""
    first, second = file_status(one), file_status(other)
    if first and second:
        return os.path.samestat(first, second)
    return "\0" not in f"{one}{other}" and os.path.realpath(one) == os.path.realpath(other)


def is_standard_stream(name: PathName, descriptors: Iterable[int] = (0, 1, 2)) -> bool:
    """Say whether a file is open as one of these standard streams of the process."""
    found = file_status(name)
    return any(found and stream and os.path.samestat(found, stream) for stream in map(file_status, descriptors))


def file_status(file: PathName | int) -> os.stat_result | None:
    """Return the status of a file or a descriptor, or None if there is none."""
    try:
        return os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
