"""Writes the inputs and definitions that bind the likely results of a workbook, a program or a model.

`verify init --from` and `verify diff` both start here. What it writes is an ordinary claim file, and is checked as one.
"""

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.loader import Files, load
from proofmint.claims.core.errors import InvalidInput, LimitReached, invalid_input
from proofmint.claims.core.reals import WHERE_ALLOWED
from proofmint.claims.core.source import Diagnostics, Place, Source, SourceError
from proofmint.claims.core.text import TRUTHS
from proofmint.claims.core.types import PURE_NUMBER, Choice, Domain, OptionalOf, Plain, Quantity, Type
from proofmint.claims.core.units import Units
from proofmint.claims.readers.attachments import form_of, parsed
from proofmint.claims.readers.contract import LikelyInput, LikelyResult
from proofmint.claims.syntax.grammar import is_name
from proofmint.claims.syntax.printer import as_data, as_yaml
from proofmint.claims.syntax.spelling import declared_type, written_amount, written_value
from proofmint.claims.syntax.tree import TARGET_KEYS
from proofmint.pipeline.support.files import ReadOnce

REAL_STEP = Fraction(1, 10**8)  # A result that need not be rational is rounded to this.
_NOWHERE = Place(Source("", ""))
_ANY_VALUE: dict[Type, str] = {PURE_NUMBER: "0", Plain.TEXT: '""', Plain.BOOL: "false", Plain.DATE: "2000-01-01"}
_LONGEST_NAME = 40


def likely_results(path: str, files: Files) -> tuple[str, list[LikelyResult]]:
    """Return the form of a file, and its likely results. Raises InvalidInput."""
    if (form := form_of(path)) is None:
        raise invalid_input("schema", "expected a workbook (.xlsx, .xlsm), Python (.py) or a DMN model (.dmn)", path)
    diagnostics, found = Diagnostics(), []
    with diagnostics.at(Place(Source(path, ""))):
        try:
            found = parsed(form, path, files.read(path)).likely_results()
        except OSError as error:
            raise SourceError("io", f"cannot read {path}: {error.strerror or error}") from None
    diagnostics.raise_if_any()
    return form, found


@dataclass
class NameGiver:
    """Gives each thing one name that a claim file can have, made from its label."""

    given: dict[Hashable, str] = field(default_factory=dict)
    _taken: set[str] = field(default_factory=set)

    def name(self, thing: Hashable, label: str, otherwise: str) -> str:
        """Return the name of a thing. One whose label has no letter is named from `otherwise`."""
        if thing not in self.given:
            word = next(filter(None, [_word(label), _word(otherwise), "value"]))
            word = word if is_name(word) and word not in TRUTHS and word != "null" else f"the_{word}"
            name, count = word, 1
            if name in self._taken and (more := _word(otherwise.rpartition("!")[2])) not in ("", word):
                name = word = f"{word}_{more}"
            while name in self._taken:
                name = f"{word}_{(count := count + 1)}"
            self._taken.add(name)
            self.given[thing] = name
        return self.given[thing]


def _word(label: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", label))
    word = re.sub(r"\W+", "_", re.sub(r"(?<=\w)['’](?=\w)", "", spaced.lower())).strip("_")
    if len(word) > _LONGEST_NAME:
        word = word[:_LONGEST_NAME].rpartition("_")[0] or word[:_LONGEST_NAME]
    return word if any(map(str.isalpha, word)) else ""


def in_unit(domain: Domain, unit: str) -> Domain:
    """Return the domain of a number in a unit, if that is a known one. Return any other as it is."""
    if isinstance(domain.type, OptionalOf):
        content = in_unit(domain.content, unit)
        return Domain(OptionalOf.holding(content.type), fields=(domain.fields[0], (domain.fields[1][0], content)))
    with suppress(SourceError, LimitReached):
        if unit and domain.type == PURE_NUMBER:
            return replace(domain, type=Quantity(Units().read(unit)))
    return domain


def input_data(one: LikelyInput) -> Any:
    """Return the declaration of an input."""
    return as_data(declared_type(in_unit(one.domain, one.unit), _NOWHERE, is_input=True))


def saved_data(one: LikelyInput | LikelyResult) -> Any:
    """Return a saved value as `given` has it."""
    assert one.saved is not None
    return as_data(written_value(one.saved, in_unit(one.domain, one.unit).type, _NOWHERE))


@dataclass(frozen=True)
class BoundResult:
    """A result under a name, with the name of the input for each key of `with`."""

    name: str
    result: LikelyResult
    bound: Mapping[str, str]
    is_rounded: bool = False
    is_never: bool = False  # The file never gives a value of this type, so the definition always fails.

    @property
    def domain(self) -> Domain:
        """Return its type with no bound that a case could break, as bounds are only guesses."""
        guessed = self.result.domain
        kind = Plain.TEXT if isinstance(guessed.type, Choice) else guessed.type
        return in_unit(replace(Domain.of(kind), least=None, most=None, step=None), self.result.unit)

    def narrowed(self) -> "BoundResult":
        """Return the result of a workbook with only its first cell bound, which is far less to read."""
        cells = [key for key in self.bound if "!" in key]
        return replace(self, bound={key: name for key, name in self.bound.items() if key not in cells[1:]})

    def data(self, form: str, path: str) -> dict[str, Any]:
        """Return its definition. A list, a record or an optional keeps the type that its reader gives it."""
        if self.is_never:
            return {"cases": [{"when": "false", "then": _ANY_VALUE[self.domain.type]}]}
        written: dict[str, Any] = {form: path, TARGET_KEYS[form]: self.result.target}
        written |= {"with": dict(self.bound)} if self.bound else {}
        if not (self.domain.fields or self.domain.item):
            written["type"] = as_data(declared_type(self.domain, _NOWHERE, is_input=False))
        if not self.is_rounded:
            return written
        return {
            "let": {"exact": written},
            "value": f"round(exact, {written_amount(REAL_STEP, self.domain.type)}, half_up)",
        }


@dataclass(frozen=True)
class Bindings:
    """The rule that binds results of the file at `path`. It is loaded as the file `name`, which is only in memory."""

    form: str
    path: str
    name: str
    files: Files
    inputs: Mapping[str, LikelyInput]

    def sections(self, results: Sequence[BoundResult]) -> dict[str, Any]:
        """Return `inputs` and `define` for these results."""
        used = {name for one in results for name in one.bound.values()}
        return {
            "inputs": {name: input_data(one) for name, one in self.inputs.items() if name in used},
            "define": {one.name: one.data(self.form, self.path) for one in results},
        }

    def loaded(self, results: Sequence[BoundResult]) -> ClaimFile:
        """Return the checked rule of these results. Raises InvalidInput, or OutOfTime under an enforced deadline."""
        text = as_yaml({key: part for key, part in self.sections(results).items() if part} or {"format": "1"})
        return load(self.name, ReadOnce(self.files, {self.name: text.encode()}), rule_only=True)

    def readable(self, one: BoundResult) -> BoundResult:
        """Return a result as it can be read, which may be only rounded. Raises InvalidInput."""
        try:
            self.loaded([one])
        except InvalidInput as invalid:
            if one.is_rounded or not all(WHERE_ALLOWED in error.message for error in invalid.diagnostics):
                raise
            return self.readable(replace(one, is_rounded=True))
        return one

    def why_not(self, invalid: InvalidInput) -> str:
        """Return the first error in one line, with its place unless that is in the file in memory."""
        first = invalid.diagnostics[0]
        return " ".join((first.message if first.file == self.name else f"{first.where}: {first.message}").split())
