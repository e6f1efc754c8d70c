"""The rules that ship with Proofmint, in `rules/`. Once released, one never changes: users' digests cover it."""

from pathlib import Path

PREFIX = "proofmint:"  # before a rule's name, where a path may stand


def library() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("rules").glob("*.yaml"))}
