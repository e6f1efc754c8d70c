"""Parquet files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from proofmint.pipeline.batch.arrays import as_arrow, as_numpy, as_texts, one_text
from proofmint.pipeline.batch.reading import Unreadable
from proofmint.pipeline.batch.sources.json_text import Numeral, as_cell
from proofmint.pipeline.batch.sources.table import PART_ROWS, Block, Cells, Part, float_text


class Parquet:
    first_row, is_point_usual = 1, True

    def __init__(self, file: BinaryIO) -> None:
        try:
            self._file = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from None
        self.headers: list[str] = self._file.schema_arrow.names
        self.size: int = self._file.metadata.num_rows
        self.how = {"format": "parquet"}

    def parts(self, *, small_first: bool = False) -> Iterator[Part]:
        try:
            yield from map(_Batch, self._file.iter_batches(PART_ROWS * 2, use_threads=False))
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from None


def _damaged(error: Exception) -> Unreadable:
    return Unreadable("syntax", f"this Parquet file cannot be read ({str(error)[:150]}); write it again")


@dataclass(frozen=True)
class _Batch:
    batch: pa.RecordBatch

    @property
    def size(self) -> int:
        return len(self.batch)

    def read(self, columns: Sequence[int]) -> Block:
        cells, tidied = {}, Counter[int]()
        for column in columns:
            noisy: list[bool] = []
            cells[column] = _cells(self.batch.column(column), noisy)
            tidied[column] = sum(noisy)
        return Block(self.size, cells, self.size, tidied=tidied)


def _cells(values: pa.Array, noisy: list[bool]) -> Cells:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    try:
        text = pc.coalesce(values.cast(pa.string()), one_text(""))
    except pa.ArrowException:
        return Cells(as_texts(as_cell(_as_json(content, values.type, noisy)) for content in values.to_pylist()))
    if pa.types.is_floating(values.type):
        is_long = as_numpy(pc.match_substring_regex(text, "^.{16}|e"))
        if np.any(is_long):
            tidy, lost = zip(*map(float_text, text.filter(as_arrow(is_long)).to_pylist()), strict=True)
            text = pc.replace_with_mask(text, as_arrow(is_long), as_texts(tidy))
            noisy += lost
    kind = values.type
    return Cells(text, bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)))


def _as_json(content: object, kind: pa.DataType, noisy: list[bool]) -> object:
    if isinstance(content, list) and hasattr(kind, "value_type"):
        return [_as_json(item, kind.value_type, noisy) for item in content]
    if isinstance(content, dict) and pa.types.is_struct(kind):
        return {name: _as_json(part, kind.field(name).type, noisy) for name, part in content.items()}
    if isinstance(content, float) and isfinite(content):
        text, is_noisy = float_text(str(np.float32(content)) if pa.types.is_float32(kind) else repr(content))
        noisy.append(is_noisy)
        return Numeral(text)
    if content is None or isinstance(content, bool):
        return content
    if isinstance(content, int | Decimal):
        return Numeral(format(Decimal(content), "f"))
    return content.hex() if isinstance(content, bytes) else str(content)
