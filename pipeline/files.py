"""Claim files on the local disk."""

import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from proofmint.claims import limits
from proofmint.claims.errors import invalid_input
from proofmint.pipeline.rule_library import PREFIX, library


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
            return file.read(limits.FILE_BYTES + 1)


def _in_library(name: str) -> Path:
    if found := library().get(name.removeprefix(PREFIX)):
        return found
    raise FileNotFoundError(errno.ENOENT, f"the library's rules are {', '.join(library())}")


def partial_beside(path: Path) -> Path:
    """A new name under which to write what will replace `path`. Raises OSError."""
    if path.exists() and not path.is_file():  # renaming would destroy a pipe, or as root even /dev/null
        raise OSError(errno.EINVAL, "it is a folder, a device or a pipe")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}")


def write_whole(path: Path, text: str | Iterable[str]) -> None:
    """The file appears complete or not at all. Raises InvalidInput."""
    try:
        partial = partial_beside(path)
        try:
            with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines([text] if isinstance(text, str) else text)
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as error:
        message = f"cannot write {path}: {error.strerror or error}; choose another place, or make room"
        raise invalid_input("io", message, path) from None
