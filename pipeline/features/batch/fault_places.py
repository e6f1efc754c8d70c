"""Says on which row of which file a fault stands, where a value was gathered from other rows."""

from collections.abc import Iterable

import numpy as np

from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.source import quoted
from proofmint.claims.core.values import if_present
from proofmint.pipeline.features.batch.columns import Column
from proofmint.pipeline.features.batch.set_values import why_outside
from proofmint.pipeline.features.batch.sources.table import CellOrigin
from proofmint.pipeline.features.batch.tally import RowFinding

_MOST_FAULTS, _MOST_STRETCHES = 5, 6


def in_column(column: Column, row: int, fault: str) -> RowFinding:
    """Return the finding that a row's cell has this fault."""
    if (origin := column.origin) is None:
        return RowFinding(f"{quoted(column.header)}: {fault}", column.header)
    if column.domain.content.item is None:
        return _on_row(origin, row, fault)
    if row in column.bad_items:
        return _on_row(origin, column.bad_items[row], fault)
    return RowFinding(f"{quoted(column.header)}: {fault}{_rows_of(column, row)}", column.header)


def outside(column: Column, row: int, value: Value) -> list[RowFinding]:
    """Return why a row's value is outside its domain, which may be for several of its items."""
    if (fault := why_outside(value, column.domain)) is None:
        return []
    origin, domain, content = column.origin, column.domain.content, if_present(value)
    parts: Iterable[tuple[int, Value]] = [(row, content)]  # type: ignore[list-item]
    if origin and domain.item and isinstance(content, tuple):
        parts, domain = enumerate(content, int(column.item_offsets[row])), domain.item
    found: list[RowFinding] = []
    for place, part in parts if origin else ():
        assert origin is not None
        if isinstance(part, dict) and "" not in origin.headers and not domain.may_be_left_out:
            reasons = [f"{name}: {why}" for name, of in domain.fields if (why := why_outside(part[name], of))]
        else:
            reasons = [why] if (why := why_outside(part, domain)) else []
        if len(found := found + [_on_row(origin, place, why) for why in reasons]) >= _MOST_FAULTS:
            break
    return found or [in_column(column, row, fault)]


def gathered_from(columns: Iterable[Column], row: int) -> str:
    """Return words to follow a reason, which name the rows that a row's lists and records came from."""
    return "".join(_rows_of(column, row) for column in columns)


def _rows_of(column: Column, row: int) -> str:
    if (origin := column.origin) is None or not (column.domain.content.item or origin.file):
        return ""
    rows = origin.rows[row : row + 1]
    if column.domain.content.item:
        rows = origin.rows[column.item_offsets[row] : column.item_offsets[row + 1]]
    if not len(rows) or rows[0] < 0:
        return f"; no row of {origin.table} matches"
    stretches = np.split(rows, np.flatnonzero(np.diff(rows) != 1)[:_MOST_STRETCHES] + 1)
    said = [
        f"{one[0]} to {one[-1]}" if len(one) > 2 else ", ".join(map(str, one)) for one in stretches[:_MOST_STRETCHES]
    ]
    more = "".join(f" and {len(rest):,} more" for rest in stretches[_MOST_STRETCHES:])
    return f"; {quoted(column.header)} is row{'s' * (len(rows) > 1)} {', '.join(said)}{more}{_of(origin)}"


def _on_row(origin: CellOrigin, place: int, fault: str) -> RowFinding:
    """Return the finding for one item or record. The fault opens with the name of its field, if it has one."""
    name, _, rest = fault.partition(": ")
    header, row = origin.headers.get(name, origin.headers.get("")), int(origin.rows[place])
    said = f"{quoted(header)}: {rest if name in origin.headers else fault}" if header is not None else fault
    return RowFinding(f"on row {row}{_of(origin)}, {said}", header, file=origin.file, row=row)


def _of(origin: CellOrigin) -> str:
    return f" of {origin.table}" if origin.table else ""
