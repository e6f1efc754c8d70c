"""Settles each column's decimal mark and order of dates, from cells that can be read in only one way."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from proofmint.claims.source import quoted
from proofmint.claims.types import Domain, Plain, Quantity
from proofmint.pipeline.batch.arrays import as_arrow, as_numpy
from proofmint.pipeline.batch.columns import Spread
from proofmint.pipeline.batch.reading import DateOrder, DecimalMark, Reading, Unreadable
from proofmint.pipeline.batch.shapes import Path, leaf_domains
from proofmint.pipeline.batch.sources.table import Cells, Table
from proofmint.pipeline.batch.spelling import Spelling, days_in, numerals_in, two_amounts, two_days

Spellings = dict[int, dict[Path, Spelling]]  # by the column's place

_FIRST_CELLS, _VOTERS = 2048, 64
_TWO_AMOUNTS = r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"


@dataclass
class _Evidence:
    is_of_dates: bool
    votes: Counter[str] = field(default_factory=Counter)
    doubtful: str | None = None  # a cell that could be read two ways

    def gather(self, cells: Cells, is_point_usual: bool) -> None:
        if cells.typed is not True:
            text = cells.text if cells.typed is False else cells.text.filter(as_arrow(~cells.typed))
            for some in (text[:_FIRST_CELLS], text[_FIRST_CELLS:]):
                if not self.votes:
                    self._of_dates(some) if self.is_of_dates else self._of_amounts(some, is_point_usual)

    def _of_dates(self, text: pa.Array) -> None:
        for written in pc.unique(text.filter(pc.match_substring_regex(text, r"^\s*[0-9]{1,2}[-/.]"))).to_pylist():
            if len(days := days_in(written)) == 1:
                self.votes.update(days.keys())
            elif len({*days.values()}) > 1 and "." not in written[:3]:
                self.doubtful = self.doubtful or written

    def _of_amounts(self, text: pa.Array, is_point_usual: bool) -> None:
        marked = text.filter(pc.match_substring_regex(text, r"[.,][0-9]"))
        is_doubtful = as_numpy(pc.match_substring_regex(marked, _TWO_AMOUNTS))
        for written in marked.filter(as_arrow(~is_doubtful))[:_VOTERS].to_pylist():
            if len(numerals := numerals_in(written)) == 1:
                self.votes.update(numerals.keys())
        doubtful = marked.filter(as_arrow(is_doubtful))
        if is_point_usual and len(self.votes) < 2:
            doubtful = doubtful.filter(pc.match_substring(doubtful, ","))
        self.doubtful = self.doubtful or next(filter(numerals_in, doubtful[:_VOTERS].to_pylist()), None)


def settle_spellings(table: Table, domains: Mapping[int, Domain], reading: Reading) -> Spellings:
    """Reads on past the first part only while a column is in doubt. Raises Unreadable."""
    open_to_doubt = {
        (column, path): _Evidence(leaf.type is Plain.DATE)
        for column, domain in domains.items()
        for path, leaf in leaf_domains(domain).items()
        if (leaf.type is Plain.DATE and not reading.dates) or (isinstance(leaf.type, Quantity) and not reading.decimal)
    }
    wanted = sorted({column for column, _ in open_to_doubt})
    for part in table.parts(small_first=True) if wanted else ():
        block = part.read(wanted)
        spread = {column: Spread(block.cells[column], domains[column]) for column in wanted}
        for (column, path), evidence in open_to_doubt.items():
            evidence.gather(spread[column].leaves[path], table.is_point_usual)
        if not any(one.doubtful and not _verdict(one, open_to_doubt) for one in open_to_doubt.values()):
            break
    spellings: Spellings = {}
    for column, domain in domains.items():
        for path in leaf_domains(domain):
            decimal, dates = reading.decimal, reading.dates
            if found := open_to_doubt.get((column, path)):
                verdict = _verdict(found, open_to_doubt)
                if found.doubtful and not verdict:
                    doubt = (two_days if found.is_of_dates else two_amounts)(found.doubtful)
                    raise Unreadable(doubt.code, f"in the column {quoted(table.headers[column])}, {doubt.message}")
                decimal = verdict if isinstance(verdict, DecimalMark) else decimal
                dates = verdict if isinstance(verdict, DateOrder) else dates
            spellings.setdefault(column, {})[path] = Spelling(decimal, dates, table.is_point_usual)
    return spellings


def _verdict(evidence: _Evidence, everything: Mapping[tuple[int, Path], _Evidence]) -> str | None:
    """A column's own cells come first. Where they disagree the most win, unless that would settle a doubtful cell."""
    if evidence.votes:
        ranked = sorted(evidence.votes, key=lambda way: (-evidence.votes[way], way is DecimalMark.COMMA))
        return None if evidence.doubtful and len(ranked) > 1 else ranked[0]
    ways = {way for other in everything.values() if other.is_of_dates == evidence.is_of_dates for way in other.votes}
    return ways.pop() if len(ways) == 1 else None
