"""A file is loaded again for each draft, and must be the same each time, even if it is a pipe or is being edited."""

from functools import cache

from proofmint.claims.loader import Files


class ReadOnce:
    def __init__(self, files: Files) -> None:
        self._files, self._read = files, cache(files.read)

    def locate(self, path: str, beside: str) -> str:
        return self._files.locate(path, beside)

    def identity(self, name: str) -> str:
        return self._files.identity(name)

    def read(self, name: str) -> bytes:
        return self._read(name)
