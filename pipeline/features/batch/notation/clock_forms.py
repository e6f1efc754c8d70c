"""Decides whether the `1:30` of a column is h:mm or m:ss. This module is trusted.

Invariant: it is h:mm, as spreadsheets read it, only if neither the input, the header nor any cell speaks for m:ss.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Quantity
from proofmint.claims.core.units import DAY, HOUR
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.notation.headers import words_key
from proofmint.pipeline.features.batch.reading import Unreadable
from proofmint.pipeline.features.batch.spelling import Clock, Spelling

_FORMS = {
    "two parts": r"^[^:]*[0-9]:[0-9]{2}[^:]*$",
    "three parts": r"[0-9]:[0-9]{2}:[0-9]{2}",
    "long": r"^[^:0-9]*0*(?:2[4-9]|[3-9][0-9]|[1-9][0-9]{2,}):[0-9]{2}[^:]*$",
    "fraction": r"^[^:]*:[0-9]{2}[.,][0-9]",
    "days": r"[0-9] days?,? ",
    "bare": r"^[-+ ]*[0.,]*[1-9][0-9.,]* *$",
}
_SHORT_THINGS = re.compile(
    r"(?:^|_)(?:calls?|talk|hold|ring|wait|queue|handle|lap|pace|song|video|length|anruf|gespräch)(?:_|$)"
)
_SHORT_UNITS = re.compile(r"(?:^|_)(?:billsec|mins?|minutes?|minuten|secs?|seconds?|sekunden)(?:_|$)")


@dataclass
class ClockForms:
    """The forms in which a column writes its durations."""

    header: str
    kind: Quantity
    first: dict[str, tuple[str, int]] = field(default_factory=dict)  # By form, its first cell and that cell's row.

    @property
    def has_any(self) -> bool:
        """Return whether some cell is written like a clock."""
        return bool(self.first.keys() & {"two parts", "three parts"})

    def gather(self, cells: pa.Array, row_at: Callable[[int], int]) -> None:
        """Note the forms of these cells."""
        for form in _FORMS.keys() - self.first.keys():
            if len(places := np.flatnonzero(as_numpy(pc.match_substring_regex(cells, _FORMS[form])))):
                self.first[form] = cells[int(places[0])].as_py(), row_at(int(places[0]))

    def settled(self, spelling: Spelling) -> Spelling:
        """Return the spelling with the meaning of two parts. Raise Unreadable if the column leaves it in doubt."""
        notation, size = spelling.notation, self.kind.unit.size
        assert notation is not None
        where, flag = f"in the column {quoted(self.header)}", f"--unit {shlex.quote(self.header.strip()[:100])}="
        if self.has_any and size >= DAY.size and not notation.clock and "days" not in self.first:
            cell, row = self.first.get("two parts") or self.first["three parts"]
            fix = f"give the input the unit `hour`, or pass {flag}h:mm if a day has 24 hours"
            doubt = f"{quoted(cell)} is hours, and a day of work or of leave is seldom 24 of them"
            raise Unreadable("bad-value", f"{where}, {doubt}; {fix}", row)
        if self.has_any and "bare" in self.first and size != HOUR.size and not notation.unit:
            (cell, row), fix = self.first["bare"], f"pass {flag}hour or {flag}{self.kind.unit}"
            raise Unreadable("bad-value", f"{where}, {quoted(cell)} has no unit beside times like 1:30; {fix}", row)
        if notation.clock or "two parts" not in self.first:
            return spelling
        speaks_for_seconds = size < 60 or self.first.keys() & {"three parts", "fraction"}
        is_short = size < HOUR.size and ("long" in self.first or _SHORT_THINGS.search(words_key(self.header)))
        says_minutes = _SHORT_UNITS.search(words_key(self.header)) or (notation.unit and notation.scale < 1)
        if speaks_for_seconds or is_short or says_minutes:
            (cell, row), fix = self.first["two parts"], f"pass {flag}h:mm or {flag}m:ss"
            readings = "could be hours and minutes, or minutes and seconds"
            raise Unreadable("bad-value", f"{where}, {quoted(cell)} {readings}; {fix}", row)
        return replace(spelling, notation=replace(notation, clock=Clock.HOURS))
