"""Opens a table by its content, as names mislead and standard input has none. This module is trusted.

Invariant: the digest and the rows come from one open file, and `check_unchanged` notices a write between the two.
"""

import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.other_formats import refuse_binary_format, refuse_other_format
from proofmint.pipeline.features.batch.sources.table import SourceTable
from proofmint.pipeline.features.batch.sources.text import Text

STANDARD_INPUT = "-"
_PACKED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"7z\xbc\xaf", b"BZh91AY&")
_JSON = re.compile(
    rb"\s*+(?:(?://|#|```).*+\s*+)*+\x1e?(\[\s*[]{]|\{\s*[\"}])"
)  # It also matches below a remark, so that the error can name that.


def _opened(name: str | BinaryIO, cleanup: ExitStack) -> BinaryIO:
    """Return the stream that was given, or open the named file until `cleanup` ends. Raises OSError."""
    return cleanup.enter_context(Path(name).open("rb")) if isinstance(name, str) else name


class TableFile:
    """An open file that may be read more than once. A pipe is first copied to a temporary file."""

    def __init__(self, name: str | BinaryIO, cleanup: ExitStack) -> None:
        """Open a path, a stream or `-` until `cleanup` ends. Raises Unreadable."""
        self._cleanup = cleanup
        try:
            file: BinaryIO = sys.stdin.buffer if name == STANDARD_INPUT else _opened(name, cleanup)
            if name == STANDARD_INPUT or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                copy = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                shutil.copyfileobj(file, copy)
                copy.flush()
                file = copy
        except (OSError, ValueError) as error:
            raise Unreadable("io", f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
        self._file = file
        self._state = self._state_now()

    def table(self, keys: Collection[str], reading: Reading) -> SourceTable:
        """Return the table in the file. `keys` are the headers to look for. Raises Unreadable."""
        self._file.seek(0)
        start = self._file.read(8)
        if start.startswith((b"PAR1\x15", b"PARE")) and not start[4:].isalpha():
            from proofmint.pipeline.features.batch.sources.parquet import Parquet

            return Parquet(self._file, reading)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from proofmint.pipeline.features.batch.sources.workbook import Workbook

            return Workbook(self._file, keys, reading)
        if start.startswith(_PACKED):
            raise Unreadable("syntax", "this file is compressed; unpack it, or pipe it in and give `-` as the table")
        refuse_binary_format(start + self._file.read(56))
        text = Text(self._file, reading.encoding, self._cleanup)
        if opening := _JSON.match(text.raw(text.start, 4096)):
            from proofmint.pipeline.features.batch.sources.json_lines import JsonLines

            return JsonLines(text, keys, reading, is_array=opening[1].startswith(b"["))
        if reading.reads_exports:
            refuse_other_format(text.raw(text.start, 4096))
        from proofmint.pipeline.features.batch.sources.delimited import Delimited

        return Delimited(text, keys, reading)

    def opening(self, count: int) -> bytes:
        """Return the file's first bytes."""
        self._file.seek(0)
        return self._file.read(min(count, self._state[0]))

    def digest(self) -> str:
        """Return the SHA-256 of the file's bytes."""
        self._file.seek(0)
        digest = hashlib.sha256()
        while content := self._file.read(2**20):
            digest.update(content)
        return f"sha256:{digest.hexdigest()}"

    def check_unchanged(self) -> None:
        """Raise Unreadable if the file's size or time has changed since it was opened."""
        if self._state_now() != self._state:
            raise Unreadable("io", "the file changed while it was read; run the check again")

    def _state_now(self) -> tuple[int, int]:
        """Return the file's size, and the time of its last change."""
        state = os.fstat(self._file.fileno())
        return state.st_size, state.st_mtime_ns
