"""Lists the files and folders that were named, in an order that is the same everywhere. This module is trusted.

Invariants:
- Every file is a row, or is counted among those that were passed over. A file that was named, and XML, is always a row.
- Once `digest` has been taken, a file whose bytes are others stops the run.
- The list is in a temporary database, so memory does not grow with it.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from proofmint.claims.core.source import quoted
from proofmint.pipeline.features.batch.invoices.table import PassedFiles
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.support.invoices.document import OPENING_BYTES, is_xml
from proofmint.pipeline.support.invoices.elements import MOST_BYTES, BadInvoice

_UNREADABLE = "unreadable"
_DEEPEST = 100
_MAC_METADATA = b"\0\5\x16\7"  # macOS writes `._NAME` beside each file that it copies to another kind of disk.


class InvoiceFiles:
    """The e-invoices in several files or folders."""

    def __init__(self, names: Sequence[str], cleanup: ExitStack) -> None:
        """List the files, until `cleanup` ends. Raises Unreadable."""
        self._list = cleanup.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        self._list.execute("create table found (name blob primary key, path blob) without rowid")
        self._has_digests = self._has_xml = False
        self.passed_over = PassedFiles()
        folders = [os.path.abspath(name if Path(name).is_dir() else Path(name).parent) for name in names]  # noqa: PTH100
        try:
            self._top = os.path.commonpath(folders)
            for name in names:
                self._add_named(name)
        except (OSError, ValueError) as error:
            what = getattr(error, "filename", None) or "the files"
            raise Unreadable("io", f"cannot read {what}: {getattr(error, 'strerror', None) or error}") from None
        if not self._has_xml:
            others = f"; {self.passed_over.summary()}" if self.passed_over.counts else ""
            fix = "a folder or several files are read as e-invoices in UBL or CII, and a table is one file"
            raise Unreadable("schema", f"there is no XML file here; {fix}{others}")
        self._list.execute("create table files as select name, path, null as digest from found order by name")
        [(self.count,)] = self._list.execute("select count(*) from files")

    def _add_named(self, name: str) -> None:
        if Path(name).is_dir():
            self._add_folder(name, 0)
        else:
            Path(name).stat()
            self._has_xml |= Path(name).is_file() and _why_not_xml(name) is None
            self._add(name)

    def _add_folder(self, folder: str, depth: int) -> None:
        if depth > _DEEPEST:
            raise Unreadable("limit", f"folders may nest at most {_DEEPEST} deep")
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    self._add_folder(entry.path, depth + 1)
                elif entry.is_dir():
                    self.passed_over.add("a link to a folder, which is read only if it is named", entry.path)
                elif reason := _why_not_xml(entry.path):
                    self.passed_over.add(reason, entry.path)
                else:
                    self._has_xml = True
                    self._add(entry.path)

    def _add(self, path: str) -> None:
        """Add a file under its name within the folder that holds them all. One that is named twice counts once."""
        name = Path(os.path.relpath(path, self._top)).as_posix()
        self._list.execute("insert or ignore into found values (?, ?)", (os.fsencode(name), os.fsencode(path)))

    def path(self, at: int) -> str:
        """Return the path of the file at a place, counted from 0."""
        [(path,)] = self._list.execute("select path from files where rowid = ?", (at + 1,))
        return os.fsdecode(path)

    def content(self, at: int) -> bytes:
        """Return a file's bytes, as far as an invoice may go. Raises BadInvoice, and Unreadable if it has changed."""
        [(path, digest)] = self._list.execute("select path, digest from files where rowid = ?", (at + 1,))
        changed = Unreadable("io", f"{quoted(os.fsdecode(path))} changed while it was read; run the check again")
        try:
            with _regular(os.fsdecode(path)).open("rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, MOST_BYTES) + 1)
        except OSError as error:
            if digest not in (None, _UNREADABLE):
                raise changed from None
            raise BadInvoice("io", f"it cannot be read: {error.strerror or error}") from None
        if digest and len(content) <= MOST_BYTES and digest != hashlib.sha256(content).hexdigest():
            raise changed
        return content

    def digests(self) -> Iterator[tuple[bytes, str]]:
        """Yield each file's name with the SHA-256 of its bytes, in the order of the rows."""
        for at in () if self._has_digests else range(self.count):
            self._list.execute("update files set digest = ? where rowid = ?", (_sha256(self.path(at)), at + 1))
        self._has_digests = True
        yield from self._list.execute("select name, digest from files order by rowid")

    def digest(self) -> str:
        """Return the SHA-256 of what `sha256sum --zero` prints for the files, in the order of their names' bytes.

        One file has its own digest, as it would if it were named alone.
        """
        if self.count == 1:
            return f"sha256:{next(self.digests())[1]}"
        whole = hashlib.sha256()
        for name, digest in self.digests():
            whole.update(b"%b  %b\0" % (digest.encode(), name))
        return f"sha256:{whole.hexdigest()}"

    def check_unchanged(self) -> None:
        """Do nothing, as each file is read at one go and is then compared with its digest."""


def _regular(path: str) -> Path:
    """Return the path of a plain file. Raises OSError for a pipe or a device, which might never end."""
    if Path(path).exists() and not Path(path).is_file():
        raise OSError("it is no regular file")
    return Path(path)


def _sha256(path: str) -> str:
    try:
        with _regular(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return _UNREADABLE


def _why_not_xml(path: str) -> str | None:
    """Return why a file of a folder is passed over, or None if it is a row. One that cannot be read may be either."""
    has_ending = path.lower().endswith(".xml")
    if has_ending and not Path(path).name.startswith("._"):
        return None
    try:
        with _regular(path).open("rb") as file:
            opening = file.read(OPENING_BYTES)
    except OSError:
        return None if has_ending or Path(path).is_file() else "no regular file"
    if opening.startswith(b"%PDF"):
        return "a PDF; an invoice that is attached to it is not read"
    if opening.startswith((b"PK\3\4", b"\x1f\x8b")):
        return "packed; invoices inside it are not read"
    return None if is_xml(opening) or (has_ending and not opening.startswith(_MAC_METADATA)) else "not XML"
