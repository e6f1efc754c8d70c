"""The check that a statement rules out exactly the failures of `Term.eval`: see lean/Checker/Meaning.lean.

A proof of a generated statement counts only with this check, so a precondition that Python leaves out is an error.
"""

from collections.abc import Mapping, Sequence

from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.terms import Term, text_code
from proofmint.prover.core_tree import CoreTrees
from proofmint.prover.definedness_proof import DefinednessProofs
from proofmint.prover.kernel_terms import KernelTerms
from proofmint.prover.notation import Notation

Meaning = Mapping[str, object]  # the fields of the verifier's request


def meaning_of(conditions: Sequence[Term], variables: Sequence[Term], notation: Notation) -> Meaning:
    """Return the trees and draft proofs for the premises and the goal of a statement over `variables`."""
    terms = KernelTerms(notation, text_code)
    terms.bind({variable: terms.add(("variable", at)) for at, variable in enumerate(variables)})
    return _request(terms, conditions)


def meaning_of_row(condition: Term, terms: KernelTerms) -> Meaning:
    """Return the tree and the draft proof for a statement on a row, whose variables `terms` has bound."""
    return _request(terms, [condition])


def _request(terms: KernelTerms, conditions: Sequence[Term]) -> Meaning:
    defined = Definedness()
    trees = CoreTrees(terms, defined)
    roots = [trees.of_statement(condition) for condition in conditions]
    proofs = [*map(DefinednessProofs(terms, trees, defined).of, roots)]
    return {"task": "meaning", "nodes": terms.nodes, "trees": [root.lean for root in roots], "proofs": proofs}
