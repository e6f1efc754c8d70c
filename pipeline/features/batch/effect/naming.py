"""Finds the columns that name a row and those of --by, and sorts the rows of a block into their groups."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.text import normal_text
from proofmint.claims.core.types import Plain
from proofmint.claims.core.values import as_json
from proofmint.claims.lower.integer_columns import Rows
from proofmint.pipeline.features.batch.arrays import as_numpy
from proofmint.pipeline.features.batch.columns import Column
from proofmint.pipeline.features.batch.header_matching import find_column
from proofmint.pipeline.features.batch.layout import Layout, domains_of
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.sources.json_text import as_cell
from proofmint.pipeline.features.batch.sources.letters import header_at
from proofmint.pipeline.features.batch.sources.table import Block, SourceTable

GroupLabel = tuple[str, ...]
_NAMING_COLUMNS = 2


def column_of_flag(table: SourceTable, layout: Layout, said: str, flag: str) -> int:
    """Return the column that an input's name, a header or a letter stands for. Raise Unreadable."""
    return (
        layout.inputs[said] if said in layout.inputs else find_column(table.headers, header_at(table.how, said), flag)
    )


def naming_columns(file: ClaimFile, layout: Layout, reading: Reading, defined: Collection[str]) -> list[int]:
    """Return the columns of the key, or else the first that hold no value. `defined` holds the keys of headers."""
    keys = [header_key(header) for header in layout.headers]
    names = [one.name for one in file.table.key] or list(reading.group_columns)
    named = [layout.inputs.get(name, header_key(reading.columns.get(name, name))) for name in names]
    if found := [
        keys.index(one) if isinstance(one, str) else one for one in named if isinstance(one, int) or one in keys
    ]:
        return found
    domains = domains_of(file)
    values = {at for name, at in layout.inputs.items() if domains[name].content.type is not Plain.TEXT}
    others = [at for at, header in enumerate(layout.headers) if header.strip() and header not in layout.gathered]
    return [at for at in others if at not in values and keys[at] not in defined][:_NAMING_COLUMNS]


def groups_in(block: Block, by: Sequence[int], inputs: Mapping[int, Column]) -> tuple[Rows, list[GroupLabel]]:
    """Return each row's group, as a place among the labels. Cells that spell one value are in one group."""
    groups, labels = np.zeros(block.count, np.intp), list[GroupLabel]([()])
    for at in by:
        encoded = pc.dictionary_encode(block.cells[at].text)
        places, texts = as_numpy(encoded.indices), encoded.dictionary.to_pylist()
        firsts = np.unique(places, return_index=True)[1].tolist() if at in inputs else [0] * len(texts)
        values = [_spelt(text, inputs.get(at), row) for text, row in zip(texts, firsts, strict=True)]
        pairs, groups = np.unique(groups * len(values) + places, return_inverse=True)
        labels = [(*labels[pair // len(values)], values[pair % len(values)]) for pair in pairs.tolist()]
    distinct: dict[GroupLabel, int] = {}
    same = np.array([distinct.setdefault(label, len(distinct)) for label in labels], np.intp)
    return same[groups], list(distinct)


def _spelt(text: str, column: Column | None, row: int) -> str:
    """Return a cell as the rule reads it, if it does, and else in its normal form."""
    if column is None or row in column.bad or (value := column.value(row)) is None:
        return normal_text(text, is_cell=True)
    return as_cell(as_json(value, column.domain.type))
