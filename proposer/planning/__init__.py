"""Drafts a plan for terms with no loop or list. Nothing here is trusted: see z3_checks/plan.py."""

from collections.abc import Iterable, Mapping

import numpy as np

from proofmint.claims.core.terms import Op, Term
from proofmint.claims.lower.double_words import Values
from proofmint.claims.lower.plan import Exact, FixedPoint, Plan, PlanLemma, PlanNode, Range
from proofmint.proposer.planning.compiler import PlanCompiler

_SAMPLED_ON_BOUNDS, _SAMPLED_EXACTLY = 1024, 16
_LARGE, _MOST_HALVINGS = 2**10, 14


def draft_plan(
    terms: Iterable[Term],
    ranges: Mapping[Term, Range],
    rows: Mapping[Term, Values] | None = None,
    bits: int | None = None,
) -> Plan:
    """Return an unproved plan for terms whose variables lie in `ranges`. Raises LimitReached and UnknownOperator.

    With `bits`, long numbers are bounded in fixed point. The plan settles most rows that are like `rows`, which must
    lie within the ranges.
    """
    rows = rows or {var: np.array([within.least, within.most], object) for var, within in ranges.items()}
    wanted = list(dict.fromkeys(terms))
    sample = _sample(rows, _SAMPLED_ON_BOUNDS if bits else _SAMPLED_EXACTLY)
    if not any(term.op is Op.BELOW for term in wanted):  # A sum's items get the stride only within their base.
        _shrink_strides(sample, ranges)
    compiler = PlanCompiler(ranges, sample, bits)
    found = {term: compiler.result(term) for term in wanted}
    results = {term: result for term, (result, _) in found.items()}
    lemmas, nodes = _used(compiler, [lemma for _, lemma in found.values()])
    return Plan(ranges, compiler.nodes.inputs, nodes, results, lemmas, compiler.guesses)


def _sample(rows: Mapping[Term, Values], size: int) -> dict[Term, Values]:
    """Return some rows from all over, with the least and the greatest of each variable."""
    count = max(map(len, rows.values()), default=0)
    chosen = {*range(0, count, max(1, count // size))}
    chosen |= {int(at) for values in rows.values() for at in (values.argmin(), values.argmax())}
    return {var: values[sorted(chosen)] for var, values in rows.items()}


def _shrink_strides(sample: Mapping[Term, Values], ranges: Mapping[Term, Range]) -> None:
    """Halve a large number that all rows share in some of them. It may be the stride of a search, and shrink later."""
    for var, values in sample.items():
        if values.min() == values.max() > _LARGE and ranges[var].least <= 1:
            values[1::2] = np.maximum(1, values[1::2] >> (np.arange(len(values) // 2) % _MOST_HALVINGS))


def _used(compiler: PlanCompiler, final: list[PlanLemma]) -> tuple[list[PlanLemma], list[PlanNode]]:
    """Return the lemmas and the nodes that the results rest on. The others were tried and given up."""
    lemmas, nodes = set(final), set(compiler.nodes.inputs.values())
    for lemma in reversed(compiler.lemmas):
        if lemma in lemmas:
            lemmas.update(lemma.premises)
            nodes.update(lemma.cited, _nodes_of(lemma.meaning))
    for node in reversed(compiler.nodes.nodes):
        if node in nodes:
            nodes.update(node.args)
    return [one for one in compiler.lemmas if one in lemmas], [one for one in compiler.nodes.nodes if one in nodes]


def _nodes_of(meaning: Exact | FixedPoint) -> list[PlanNode]:
    if isinstance(meaning, FixedPoint):
        return [meaning.low, meaning.high, meaning.has_low, meaning.has_high]
    nodes = [meaning.value] if isinstance(meaning.value, PlanNode) else list(meaning.value.nodes)
    return [*nodes, meaning.when] if meaning.when else nodes
