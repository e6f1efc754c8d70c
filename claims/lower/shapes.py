"""Splits a value into its skeleton, which holds the lengths of its lists, and its leaves.

Invariant: every function takes the leaves in the same order: a list's items in turn, and a record's fields as its type
declares them.
"""

from collections.abc import Iterator

from proofmint.claims.core.terms import Op, Term, list_of, make
from proofmint.claims.core.types import Domain, ListOf, Plain, Record, Type, sort_of

Skeleton = tuple["Skeleton", ...]  # of a list's items or a record's fields; empty for anything else
Path = tuple[str, ...]  # the fields on the way to a leaf


def is_nested(kind: Type) -> bool:
    """Return whether the type is a list or a record."""
    return isinstance(kind, ListOf | Record)


def leaf_domains(domain: Domain, path: Path = ()) -> dict[Path, Domain]:
    """Return the domain of each kind of leaf, by the fields that lead to it."""
    if domain.item is not None:
        return leaf_domains(domain.item, path)
    if domain.fields:
        return {at: leaf for name, part in domain.fields for at, leaf in leaf_domains(part, (*path, name)).items()}
    return {path: domain}


def term_of(kind: Type, skeleton: Skeleton, leaves: Iterator[Term]) -> Term:
    """Return the term with this skeleton and these leaves. Every leaf is a number, and a condition's is 1 or 0."""
    if isinstance(kind, ListOf):
        return list_of([term_of(kind.item, part, leaves) for part in skeleton], sort_of(kind.item))
    if isinstance(kind, Record):
        fields = [term_of(of, part, leaves) for (_, of), part in zip(kind.fields, skeleton, strict=True)]
        return make(Op.RECORD, *fields, data=tuple(name for name, _ in kind.fields), sort=sort_of(kind))
    return next(leaves).eq(1) if kind is Plain.BOOL else next(leaves)
