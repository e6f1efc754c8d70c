"""Matches the keys of a record's cell, or the columns of flat cells, with the fields of its type.

Invariant: a key that misspells a field never lets that field count as absent.
"""

from typing import cast

from proofmint.claims.core.missing import in_words
from proofmint.claims.core.source import quoted
from proofmint.claims.core.types import Domain, OptionalOf
from proofmint.claims.lower.shapes import Path, is_nested
from proofmint.pipeline.features.batch.near_names import header_key, misspells
from proofmint.pipeline.features.batch.sources.nested import ListCells, NestedCells, RecordCells, empty_cells
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import BadCell


def flat_parts(cells: NestedCells, domain: Domain) -> dict[Path, tuple[Cells, Domain]] | None:
    """Return the cells and the domain of each field, or of plain items. Return None if the cells must be walked."""
    content, inner = domain.content, cast(Cells, cells)
    if domain.default is not None and cells.present is not None:
        return None
    if isinstance(cells, ListCells):
        if content.item is None:
            return None
        content, inner = content.item, cells.items
        if not isinstance(inner, NestedCells):
            return None if is_nested(content.content.type) else {(): (inner, content)}
        if inner.present is not None or isinstance(content.type, OptionalOf):
            return None
    if not (isinstance(inner, RecordCells) and content.fields):
        return None
    try:
        keys = keys_of(tuple(inner.fields), dict(content.fields))
    except BadCell:
        return None
    parts: dict[Path, tuple[Cells, Domain]] = {
        (name,): (empty_cells(len(inner)) if key is None else inner.fields[key], part)
        for key, (name, part) in zip(keys, content.fields, strict=True)
    }
    is_flat = not any(isinstance(one, NestedCells) or is_nested(of.content.type) for one, of in parts.values())
    return parts if is_flat else None


def keys_of(keys: tuple[str, ...], fields: dict[str, Domain]) -> list[str | None]:
    """Return for each field its key, or the only one that is spelt like it, or None if it has none. Raise BadCell."""
    alike = {name: [key for key in keys if header_key(key) == header_key(name)] for name in fields}
    alike |= {name: [name] for name in fields if name in keys}
    lacking = [name for name, found in alike.items() if found[1:] or not (found or fields[name].may_be_left_out)]
    if lacking:
        raise BadCell(f"a record lacks {in_words(lacking)}")
    taken = {found[0] for found in alike.values() if found}
    for name in (name for name, found in alike.items() if not found):
        if near := next((key for key in keys if key not in taken and misspells(key, name)), None):
            fix = f'correct the key, or add "{name}": null'
            raise BadCell(f"the key {quoted(near)} nearly names `{name}`, which would count as absent; {fix}")
    return [found[0] if found else None for found in alike.values()]
