"""Reads a request in the terms of a policy's rule, and states what must hold of it.

Invariants:
- Every name in a request is read as an input or as a claimed value, or it is a fault. A missing fact is never zero.
- `question_for` asks for all that the policy demands. The evaluator's findings here only deny early, with reasons.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import JsonValue

from proofmint.claims.check.claim_file import EarlierValue, LookUp
from proofmint.claims.check.value_reader import ValueReader, as_node
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.errors import LimitReached, Unsettled
from proofmint.claims.core.evaluator import MissingInput, Value
from proofmint.claims.core.missing import in_words, lacking
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.rule import Case, Input, Named
from proofmint.claims.core.source import Diagnostics, Place, Source, SourceError, quoted, suggestion
from proofmint.claims.core.terms import all_of, variable
from proofmint.claims.core.types import Domain, sort_of
from proofmint.claims.core.values import are_equal, equal, show
from proofmint.pipeline.engine.reasons import describe_failure, why_not
from proofmint.pipeline.features.gate.forms import Check, Request
from proofmint.pipeline.features.gate.invoices import DOCUMENT
from proofmint.pipeline.features.gate.policy import Policy
from proofmint.pipeline.kernel.status import Status

_NOWHERE = Place(Source("request", ""))
_MOST_MISTAKES = 20
_LACKS = "the request lacks it, and missing is never zero"


@dataclass(eq=False)
class Facts:
    case: Case  # This has the inputs alone.
    with_claimed: Case  # This has the claimed values too.
    claimed: dict[str, Value]
    sources: list[EarlierValue]
    faults: list[Check] = field(default_factory=list)  # With none, the evaluator agrees to all of it.
    needs_approval: bool = False
    defaults: dict[str, JsonValue] = field(default_factory=dict)  # These stand in for what the request leaves out.
    tolerated: list[str] = field(default_factory=list)  # These claimed values are only near the right ones.


def evaluate(policy: Policy, request: Request, look_up: LookUp) -> Facts:
    """Return the request's facts, with their faults. Raise CheckerUnavailable if a handle cannot be checked."""
    facts = _read(policy, request, look_up)
    try:
        facts.faults = _first_mistakes(facts.faults) or list(_broken_assumptions(policy, facts.with_claimed))
        facts.faults = facts.faults or list(_false_claims(policy, facts))
    except MissingInput as missing:
        facts.faults = [_invalid(f"fact_{missing.name}", _why_needed(policy, facts, missing.name))]
    except Unsettled as unsettled:
        facts.faults = [Check(name="request", status=Status.UNKNOWN, reason=str(unsettled))]
    except LimitReached as limit:
        facts.faults = [_invalid("request", str(limit))]
    return facts


def _first_mistakes(faults: list[Check]) -> list[Check]:
    """Return the faults that a decision lists. The last also names each further fact that is lacking."""
    first = faults[:_MOST_MISTAKES]
    if more := [fault.name.removeprefix("fact_") for fault in faults[_MOST_MISTAKES:] if fault.reason == _LACKS]:
        first[-1] = _invalid(first[-1].name, f"{first[-1].reason}. The request also lacks {in_words(more)}")
    return first


def _why_needed(policy: Policy, facts: Facts, first: str) -> str:
    """Return the reason against a request that lacks a fact which the rule reads, with all others that it lacks."""
    rule, when = policy.rule, filter(None, [policy.approval_when])
    terms = [one.term for one in (*rule.assumptions, *policy.claims.values(), *when)]
    terms += [rule.definitions[name].term for name in facts.claimed]
    others = lacking(rule, facts.case, terms, ()).without([first])
    also = f". It also needs {in_words(others.needed)}" if others.needed else ""
    return f"the rule reads it here, and missing is never zero{also}{others.afterthought}"


def question_for(policy: Policy, claimed: tuple[str, ...], needs_approval: bool) -> Question:
    """Return the question that a request answers if it may pass, given the names that it claims values for.

    It asks that the policy's claims hold, that each claimed value is right or as near as its `within` allows, and that
    the approval condition comes out as `needs_approval` says. The case for it is `Facts.with_claimed`.
    """
    definitions = [policy.rule.definitions[name] for name in claimed]
    parts = [claim.term for claim in policy.claims.values()]
    parts += [equal(named.term, _as_input(named).term, named.type, named.within) for named in definitions]
    if (when := policy.approval_when) is not None:
        parts.append(when.term if needs_approval else ~when.term)
    return Question("request", policy.rule, tuple(map(_as_input, definitions)), all_of(parts), wanted=True)


def _as_input(named: Named) -> Input:
    """Return the variable that stands for a definition's claimed value. No input has a definition's name."""
    return Input(variable(named.name, sort_of(named.type)), Domain.of(named.type))


def check_names(policy: Policy, facts: Facts) -> list[str]:
    """Return the names of the checks that a verdict on the request stands for."""
    approval = ["approval_condition"] if policy.approval_when else []
    return [*policy.claims, *(f"claimed_{name}" for name in facts.claimed), *approval]


def _read(policy: Policy, request: Request, look_up: LookUp) -> Facts:
    """Return the values of the request, with a fault for each that is missing, unknown or badly written."""

    def trusted(handle: str) -> EarlierValue:
        if not policy.trusted_rules:
            raise SourceError("bad-value", "the policy trusts no handles; write the value")
        if (earlier := look_up(handle)).rule not in policy.trusted_rules:
            raise SourceError(
                "bad-value", f"this handle comes from a rule that the policy does not trust: {earlier.rule}"
            )
        return earlier

    reader, faults = ValueReader(policy.units, Diagnostics(), trusted), list[Check]()

    def read(name: str, label: str, domain: Domain) -> Value | None:
        reader.diagnostics, node = Diagnostics(), as_node(request.get(name), _NOWHERE)
        value = reader.read_named(name, node, domain, reader.read_fact if label == "fact" else reader.read)
        if reader.diagnostics:
            faults.append(_invalid(f"{label}_{name}", reader.diagnostics.last()[1]))
        return value

    given, claimed, definitions = dict[Input, Value](), dict[str, Value](), policy.rule.definitions
    for var in policy.rule.inputs:
        if var.name in request or var.domain.may_be_left_out:
            if (value := read(var.name, "fact", var.domain)) is not None:
                given[var] = value
        elif var.name not in policy.optional:
            faults.append(_invalid(f"fact_{var.name}", _LACKS))
    if near := policy.compared_texts.near_miss({var.name: value for var, value in given.items()}):
        faults.append(_invalid(f"fact_{near[0]}", near[1]))
    for name in policy.claimed:
        if name not in request:
            faults.append(_invalid(f"claimed_{name}", "the policy asks for this value, and the request lacks it"))
    for name in sorted(request.keys() - {var.name for var in policy.rule.inputs} - {DOCUMENT}):
        if name in definitions:
            if (value := read(name, "claimed", Domain.of(definitions[name].type))) is not None:
                claimed[name] = value
        elif len(faults) < _MOST_MISTAKES:
            fix = suggestion(name, [*(var.name for var in policy.rule.inputs), *definitions])
            faults.append(_invalid("request", f"{quoted(name)} is neither an input nor a definition of the rule{fix}"))
    stated = {_as_input(definitions[name]): value for name, value in claimed.items()}
    return Facts(Case(given), Case(given | stated), claimed, reader.sources, faults, defaults=reader.defaults)


def _broken_assumptions(policy: Policy, case: Case) -> Iterator[Check]:
    """Yield a fault for each assumption that the case breaks. Raise MissingInput and LimitReached."""
    for assumption in policy.rule.assumptions:
        if not case.evaluator.holds(assumption.term):
            why = why_not(assumption.term, case)
            yield _invalid("request", f"it breaks the assumption {quoted(assumption.text)}: {why}")


def _false_claims(policy: Policy, facts: Facts) -> Iterator[Check]:
    """Yield a fault for each false claim or value, and set `needs_approval`. Raise MissingInput and LimitReached."""
    evaluator = facts.with_claimed.evaluator
    for name, claim in policy.claims.items():
        if not evaluator.holds(claim.term):
            yield _refuted(name, why_not(claim.term, facts.with_claimed))
    facts.tolerated += [name for name, exact in policy.exactness.items() if not evaluator.holds(exact.term)]
    for name, claimed in facts.claimed.items():
        named = policy.rule.definitions[name]
        try:
            if not are_equal(right := evaluator.evaluate(named.term), claimed, named.type, named.within):
                reason = f"{name} is {show(right, named.type)}, and the request says {show(claimed, named.type)}"
                yield _refuted(f"claimed_{name}", reason + f", which is not within {named.within}" * bool(named.within))
            elif named.within and not are_equal(right, claimed, named.type):
                facts.tolerated.append(name)
        except Failure as failure:
            yield _refuted(f"claimed_{name}", describe_failure(failure))
    if policy.approval_when is not None:
        try:
            facts.needs_approval = evaluator.evaluate(policy.approval_when.term)
        except Failure as failure:
            yield _refuted("approval_condition", f"it has no value: {describe_failure(failure)}")


def _invalid(name: str, reason: str) -> Check:
    return Check(name=name, status=Status.INVALID, reason=reason)


def _refuted(name: str, reason: str) -> Check:
    return Check(name=name, status=Status.REFUTED, checked_by=("exact",), reason=reason)
