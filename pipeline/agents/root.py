"""The only files that an agent reaches: those under the operator's root, and the library's. All are only read."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO

from proofmint.claims import limits
from proofmint.claims.errors import invalid_input
from proofmint.pipeline.files import DiskFiles
from proofmint.pipeline.rule_library import PREFIX

INLINE = "<text>"  # the name of a claim file that came in a call; it stands in the root
_MOST_FOLDERS = 2_000


class Root:
    """Names are relative to the folder. With no folder, there is only the library."""

    def __init__(self, folder: Path | None, secrets: Iterable[str | Path] = ()) -> None:
        """`secrets` are never read, since an error message quotes the line that it is about. Raises InvalidInput."""
        if folder is not None and not folder.is_dir():
            raise invalid_input("io", f"--root {folder} is not a folder", "command line")
        self._folder = folder and folder.resolve()
        self._secrets = {Path(secret).resolve() for secret in secrets}

    def locate(self, path: str, beside: str) -> str:
        return path if path.startswith(PREFIX) else str(PurePath(beside).parent / path.replace("\\", "/"))

    def identity(self, name: str) -> str:
        try:
            return name if name.startswith(PREFIX) else str(self._real(name))
        except OSError:
            return name

    def read(self, name: str) -> bytes:
        if name.startswith(PREFIX):
            return DiskFiles().read(name)
        with self.open(name) as file:
            return file.read(limits.FILE_BYTES + 1)

    def open(self, name: str) -> BinaryIO:
        """Step by step and through no link, so a link that appears after the check leads nowhere. Raises OSError."""
        with ExitStack() as closing:
            inside = None
            for step in (self._folder or "", *self._real(name).parts):
                inside = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=inside)
                closing.callback(os.close, inside)
            if inside is None or not stat.S_ISREG(os.fstat(inside).st_mode):
                raise OSError(errno.EINVAL, "it is not an ordinary file")
            return os.fdopen(os.dup(inside), "rb")

    def names(self, suffixes: tuple[str, ...]) -> Iterator[str]:
        """Of the files that may be read, outside linked folders."""
        walked = os.walk(self._folder) if self._folder else ()
        for _, (folder, folders, files) in zip(range(_MOST_FOLDERS), walked, strict=False):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(files) if name.lower().endswith(suffixes)):
                name = os.path.relpath(path, self._folder)
                if name.isprintable() and self._may_read(name):
                    yield name

    def _may_read(self, name: str) -> bool:
        try:
            self.open(name).close()
        except OSError:
            return False
        return True

    def _real(self, name: str) -> Path:
        """The refusal is the same whether or not such a file exists."""
        if self._folder is None:
            raise FileNotFoundError(
                errno.ENOENT, "this server was given no --root, so it reads no files; send the text"
            )
        if not name.isprintable():
            raise OSError(errno.EINVAL, "a path holds only printable characters")
        real = Path(os.path.realpath(self._folder / name))
        if not real.is_relative_to(self._folder):
            raise PermissionError(errno.EACCES, "it is outside the server's root; give a path inside it")
        inside = real.relative_to(self._folder)
        if real in self._secrets or real.suffix == ".key" or any(part.startswith(".") for part in inside.parts):
            raise PermissionError(errno.EACCES, "hidden files, keys and the server's own files are not read")
        return inside


@dataclass(frozen=True)
class WithText:
    """The root, and one more file."""

    root: Root
    text: str

    def locate(self, path: str, beside: str) -> str:
        return self.root.locate(path, beside)

    def identity(self, name: str) -> str:
        return name if name == INLINE else self.root.identity(name)

    def read(self, name: str) -> bytes:
        return self.text.encode() if name == INLINE else self.root.read(name)
