"""Claim files on the local disk."""

import errno
import os
from pathlib import Path

from proofmint.claims import limits


class DiskFiles:
    def locate(self, path: str, beside: str) -> str:
        written = Path(beside).parent / path
        portable = Path(beside).parent / path.replace("\\", "/")  # as a file saved on Windows has it
        return str(written if os.path.lexists(written) else portable)

    def identity(self, name: str) -> str:
        return name if "\0" in name else os.path.realpath(name)

    def read(self, name: str) -> bytes:
        if "\0" in name:
            raise OSError(errno.EINVAL, "a path cannot hold a null character")
        with Path(name).open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
