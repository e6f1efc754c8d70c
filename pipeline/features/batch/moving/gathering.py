"""Says which columns make the items of a list, or a record, and builds such cells from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from proofmint.claims.core.types import CONTENT, Domain, OptionalOf
from proofmint.claims.lower.shapes import Path, leaf_domains
from proofmint.pipeline.features.batch.evidence import Spellings
from proofmint.pipeline.features.batch.moving.batches import RowBatch
from proofmint.pipeline.features.batch.sources.nested import RecordCells
from proofmint.pipeline.features.batch.sources.table import CellOrigin, Cells
from proofmint.pipeline.features.batch.spelling import Spelling

WHOLE = ""  # This stands for a field's name where one column holds the whole item.


@dataclass(frozen=True)
class ItemColumns:
    """The columns of a list's items, or of a record."""

    domain: Domain  # This is of the list or the record.
    columns: Mapping[str, int]  # The key is a field's name, or WHOLE.

    @property
    def domains(self) -> dict[int, Domain]:
        """Return what each column holds."""
        item = item_of(self.domain)
        return {at: dict(item.content.fields).get(name, item) for name, at in self.columns.items()}

    @property
    def left_out(self) -> list[str]:
        """Return the fields that have no column."""
        return [
            name for name, _ in item_of(self.domain).content.fields if self.columns.keys().isdisjoint({name, WHOLE})
        ]

    def cells(self, batch: RowBatch) -> Cells:
        """Return an item for each row."""
        if WHOLE in self.columns:
            return batch.cells[self.columns[WHOLE]]
        return RecordCells(fields={name: batch.cells[at] for name, at in self.columns.items()})

    def origin(self, batch: RowBatch, file: str | None, first_row: int, headers: Sequence[str]) -> CellOrigin:
        return CellOrigin(file, batch.places + first_row, {name: headers[at] for name, at in self.columns.items()})

    def spellings(self, of_columns: Spellings) -> dict[Path, Spelling]:
        """Return the spelling of each leaf, which is that of its column."""
        lead = (CONTENT,) * isinstance(self.domain.type, OptionalOf)
        is_optional = isinstance(item_of(self.domain).type, OptionalOf)
        return dict.fromkeys(leaf_domains(self.domain), Spelling()) | {
            (*lead, *(() if name == WHOLE else (*(CONTENT,) * is_optional, name)), *path): spelling
            for name, at in self.columns.items()
            for path, spelling in of_columns[at].items()
        }


def item_of(domain: Domain) -> Domain:
    """Return what one row gives to a list or a record."""
    return domain.content.item or domain.content
