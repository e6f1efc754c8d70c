"""Turns the columns that flags name, by a letter or by a name of the rule, into headers. This module is trusted.

Invariant: a flag that names no column, or several, stops the run.
"""

from collections.abc import Mapping
from dataclasses import replace

from proofmint.claims.core.types import Domain, Plain, Quantity, describe
from proofmint.pipeline.features.batch.header_matching import find_column, match_headers
from proofmint.pipeline.features.batch.notation.date_patterns import compiled
from proofmint.pipeline.features.batch.notation.headers import split_header
from proofmint.pipeline.features.batch.notation.measures import measure_in
from proofmint.pipeline.features.batch.notation.told import AS_IT_STANDS
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.sources.letters import header_at
from proofmint.pipeline.features.batch.sources.table import SourceTable


def with_real_headers(table: SourceTable, reading: Reading, domains: Mapping[str, Domain]) -> Reading:
    """Return the flags with a header wherever they name a column. `domains` are the rule's. Raise Unreadable."""
    if not reading.reads_exports:
        return reading
    reading = replace(
        reading,
        columns={name: header_at(table.how, said) for name, said in reading.columns.items()},
        group_by=tuple(header_at(table.how, said) for said in reading.group_columns) or None,
        ignore=tuple(header_at(table.how, said) for said in reading.ignore),
    )

    def header_of(flag: str, said: str) -> str:
        """Return the header that a name, a field's last name, a header or a letter stands for."""
        for name in dict.fromkeys((said, said.rpartition(".")[2])):
            if (at := match_headers(table.headers, [name], reading).get(name)) is not None:
                return table.headers[at]
        return table.headers[find_column(table.headers, header_at(table.how, said), flag)]

    for flag, named, what in (("--unit", reading.units, "amounts"), ("--date-format", reading.date_formats, "dates")):
        for name in named.keys() & domains:
            kind = (domains[name].content.item or domains[name]).content.type
            if not (isinstance(kind, Quantity) if what == "amounts" else kind in (Plain.DATE, Plain.DATETIME)):
                raise Unreadable("schema", f"{flag} is for a column of {what}, and `{name}` is {describe(kind)}")
    for pattern in reading.date_formats.values():
        compiled(pattern)
    units = {header_of("--unit", said): unit.strip() for said, unit in reading.units.items()}
    formats = {said and header_of("--date-format", said): one for said, one in reading.date_formats.items()}
    if len(units) < len(reading.units) or len(formats) < len(reading.date_formats):
        raise Unreadable("schema", "--unit or --date-format names one column twice; remove one")
    for name, domain in domains.items():
        # `rate_percent: number` says itself what it counts.
        said, kind = measure_in(" ".join(name.split("_")[1:])), domain.content.type
        if isinstance(kind, Quantity) and not kind.unit.powers and (scale := said.scale(kind)) != 1:
            for at in match_headers(table.headers, [name], reading).values():
                if measure_in(" ".join(split_header(table.headers[at])[1])).scale(kind) == scale:
                    units.setdefault(table.headers[at], AS_IT_STANDS)
    return replace(reading, units=units, date_formats=formats)
