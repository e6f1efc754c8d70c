"""A file is loaded again for each draft, and must be the same each time, even if it is a pipe or is being edited."""

from collections.abc import Mapping

from proofmint.claims.loader import Files


class ReadOnce:
    def __init__(self, files: Files, instead: Mapping[str, bytes] | None = None) -> None:
        """`instead` holds, by name, the files that are read from memory."""
        self._files, self._contents = files, dict(instead or {})

    def locate(self, path: str, beside: str) -> str:
        return self._files.locate(path, beside)

    def identity(self, name: str) -> str:
        return self._files.identity(name)

    def read(self, name: str) -> bytes:
        if name not in self._contents:
            self._contents[name] = self._files.read(name)
        return self._contents[name]
