"""Handles: a `given` value may name an earlier verified value, so that its digits are never retyped."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import JsonValue

from proofmint.claims.source import Mistake

HANDLE = re.compile(r"sha256:[0-9a-f]{64}")


@dataclass(frozen=True, kw_only=True)
class EarlierValue:
    handle: str
    name: str
    value: JsonValue
    unit: str | None
    assumptions: tuple[str, ...]
    checked_by: tuple[str, ...]


LookUp = Callable[[str], EarlierValue]  # raises Mistake


def no_ledger(handle: str) -> EarlierValue:
    raise Mistake("bad-value", "a handle needs a ledger to be looked up in; name one with --ledger")
