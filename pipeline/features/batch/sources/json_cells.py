"""Turns cells that hold lists or records as JSON text into flat columns. This module is trusted.

Invariant: it does so only if each cell is empty or is one list or object that the strict reader takes.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from proofmint.pipeline.features.batch.arrays import as_arrow, bytes_of, one_text
from proofmint.pipeline.features.batch.sources.json_columns import JsonColumns
from proofmint.pipeline.features.batch.sources.json_shapes import LineShape, fitting
from proofmint.pipeline.features.batch.sources.json_text import read_json
from proofmint.pipeline.features.batch.sources.nested import NestedCells

_FEWEST_CELLS = 100  # Fewer are read sooner one by one.
_SAMPLE_CELLS = 4


def as_nested(texts: pa.Array) -> NestedCells | None:
    """Return the cells as flat columns, or None if they must be read one by one."""
    ends, content = bytes_of(texts)
    is_filled = np.diff(ends) > 0
    if np.count_nonzero(is_filled) < _FEWEST_CELLS or (content[ends[:-1][is_filled]] | 32 != ord("{")).any():
        return None
    shape = LineShape()
    try:
        for row in np.argsort(np.diff(ends))[-_SAMPLE_CELLS:].tolist():  # The longest are the least likely to be `[]`.
            shape.add({"": read_json(texts[row].as_py())})
    except ValueError:
        return None
    # Each cell becomes the only value of an object. Text that would add another repeats the key, or does not fit.
    values = pc.if_else(as_arrow(is_filled), texts, one_text("null"))
    lines = pc.binary_join_element_wise(one_text('{"":'), values, one_text("}"), one_text("")).view(pa.binary())
    if not fitting(lines, shape.pattern()).all():
        return None
    objects = JsonColumns(bytes_of(lines)[1].tobytes(), len(lines))
    if len(objects.places_of_repeats()):
        return None
    return objects.nested_column("")
