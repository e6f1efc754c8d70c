"""The mint. `mint` is the one way to get a `Verified` value, and it takes nothing but the rules' verdicts.

Invariants:
- A file mints all of its values or none.
- It mints only if each value, and each claim that is not advisory, has a verdict of its own at the required level.
- It mints nothing while it rests on words that nobody has approved, or on an earlier value that is checked less.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from types import MappingProxyType

from pydantic import JsonValue

from proofmint.claims.check.claim_file import ClaimFile, Holds
from proofmint.claims.check.readings import assumed_by_readers
from proofmint.claims.core.cases import case_as_json
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.field_units import field_units
from proofmint.claims.core.obligations import value_question
from proofmint.claims.core.rule import Level, Named, strictest
from proofmint.claims.core.values import as_json, unit_of
from proofmint.claims.syntax.digests import digest_of
from proofmint.pipeline.kernel.rules import Verdict, settles, weaker_source
from proofmint.pipeline.kernel.seal import SEAL, WrongEvidence, require, require_sealed
from proofmint.pipeline.kernel.theorems import CaseStatement
from proofmint.pipeline.support.version import VERSION


@dataclass(frozen=True, kw_only=True)
class Verified:
    """A value on which the exact evaluator and a prover agree. `value` is in the form that JSON reports have."""

    name: str
    value: JsonValue
    unit: str | None
    handle: str
    rule: str
    inputs: Mapping[str, JsonValue]
    assumptions: tuple[str, ...]
    checked_by: tuple[str, ...]
    versions: Mapping[str, str]
    sources: tuple[str, ...] = ()  # These are the handles among its facts.
    _file: ClaimFile = field(compare=False, repr=False)  # Rendering traces the value's numbers through it.
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        """Raise TypeError unless the mint is making this."""
        if seal is not SEAL:
            raise TypeError("only a verified run mints a Verified value")

    @property
    def units(self) -> dict[str, str]:
        """Return the unit of each field, if the value is a record or a list of records."""
        return field_units(self._file.rule.definitions[self.name].type)

    def as_json(self) -> dict[str, JsonValue]:
        """Return a copy in the form that JSON reports have."""
        return {
            "value": deepcopy(self.value),
            "unit": self.unit,
            **({"units": dict(self.units)} if self.units else {}),
            "handle": self.handle,
            "rule": self.rule,
            "inputs": deepcopy(dict(self.inputs)),
            "assumptions": list(self.assumptions),
            "checked_by": list(self.checked_by),
            "versions": dict(self.versions),
            "sources": list(self.sources),
        }


@dataclass(frozen=True, eq=False)
class ExactValue:
    """The exact evaluator's value of a definition in a file's given case. No prover has confirmed it yet."""

    file: ClaimFile
    named: Named

    @cached_property
    def value(self) -> Value:
        """Return the value. Raise Failure if there is none."""
        value: Value = self.file.given.evaluator.evaluate(self.named.term)
        return value

    @cached_property
    def statement(self) -> CaseStatement:
        """Return the statement that the value is right in the given case. Raise Failure if there is none."""
        return CaseStatement(*value_question(self.file.rule, self.named, self.value, self.file.given))


def handle_of(rule: str, facts: Mapping[str, JsonValue], name: str, value: JsonValue, unit: str | None) -> str:
    """Return the handle of a named value, from the digest of its rule and from its facts."""
    ordered: list[JsonValue] = [[fact, facts[fact]] for fact in sorted(facts)]
    return digest_of(["proofmint value", 1, rule, ordered, name, value, unit])


def mint(file: ClaimFile, values: Sequence[ExactValue], run: Verdict, level: Level) -> dict[str, Verified]:
    """Return the file's values by name. `run` is the conjunction of the verdicts on them and on the file's claims.

    Raises WrongEvidence if an invariant of this module would not hold.
    """
    require_sealed(Verdict, run)
    parts: tuple[Verdict, ...] = run.subject if isinstance(run.subject, tuple) else ()
    level = strictest(level, file.require)
    require(not file.unapproved, "the file rests on words that nobody has approved")
    require(tuple(one.named for one in values) == file.mint, "these are not the values that the file asks for")
    # A run judges the claims in order, so one pass finds them all.
    left = iter(parts)
    for claim in (claim for claim in file.claims if not claim.advisory):
        sources = file.sources if isinstance(claim, Holds) and claim.case is file.given else ()
        found = (settles(part, file.rule, claim, level) and not weaker_source(part, sources) for part in left)
        require(any(found), f"the claim {claim.name} has no verdict")
    on_cases = {part.subject: part for part in parts if isinstance(part.subject, CaseStatement)}
    facts = case_as_json(file.given) if values else {}
    return {one.named.name: _minted(file, facts, one, on_cases.get(one.statement), level) for one in values}


def _minted(
    file: ClaimFile, facts: Mapping[str, JsonValue], exact: ExactValue, verdict: Verdict | None, level: Level
) -> Verified:
    """Return the value if its verdict counts. Raise WrongEvidence if it has none that does."""
    named = exact.named
    if verdict is None or exact.file is not file or not verdict.meets(level) or weaker_source(verdict, file.sources):
        raise WrongEvidence(f"no checker at the level {level} has vouched for the value {named.name}")
    value, unit = as_json(exact.value, named.type), str(unit_of(named.type)) or None
    assumed = [assumption.text for assumption in file.rule.assumptions]
    assumed += assumed_by_readers([named.term, *(one.term for one in file.rule.assumptions)]) if file.attached else ()
    assumed += [text for source in file.sources for text in source.assumptions]
    return Verified(
        name=named.name,
        value=value,
        unit=unit,
        handle=handle_of(file.digest, facts, named.name, value, unit),
        rule=file.digest,
        inputs=MappingProxyType(facts),
        assumptions=tuple(dict.fromkeys(assumed)),
        checked_by=verdict.checked_by,
        versions=MappingProxyType({"proofmint": VERSION, **verdict.versions}),
        sources=tuple(source.handle for source in file.sources),
        _file=file,
        seal=SEAL,
    )
