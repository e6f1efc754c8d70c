"""Finds the column that a name of the rule, or a flag, stands for. This module is trusted.

Invariant: a name with several columns, or a column with several names, stops the run.
"""

from collections.abc import Collection, Iterable, Sequence

from proofmint.claims.core.source import listing, quoted, suggestion
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.notation.headers import is_another_quantity, loose_keys, words_key
from proofmint.pipeline.features.batch.reading import Reading, Unreadable


def match_headers(headers: Sequence[str], names: Iterable[str], reading: Reading) -> dict[str, int]:
    """Return the place of the column for each name that has one. Raise Unreadable."""
    names = list(names)
    found, faults = {}, []
    for name in names:
        if name in reading.columns:
            try:
                found[name] = find_column(headers, reading.columns[name], f"--column {name}")
            except Unreadable as fault:
                faults.append(fault)
    if faults:
        said = [fault.message.partition("; the columns are ")[0] for fault in faults[:-1]]
        raise Unreadable(faults[0].code, ". Also, ".join([*said, faults[-1].message]))
    spoken_for = set(found.values())
    if both := spoken_for & (ignored := ignored_columns(headers, reading)):
        raise Unreadable("schema", f"--column and --ignore both name {quoted(headers[min(both)])}; leave out one")
    spoken_for |= ignored
    for name in names:
        alike = [at for at in _alike(headers, name) if at not in spoken_for]
        alike = [at for at in alike if headers[at].strip() == name or headers[at].strip() not in names]
        if name in found or not alike:
            continue
        _take(name, alike, headers, found)
    if reading.reads_exports:
        _match_loosely(headers, [name for name in names if name not in reading.values], reading, found, spoken_for)
    return found


def _match_loosely(
    headers: Sequence[str], names: Sequence[str], reading: Reading, found: dict[str, int], spoken_for: Collection[int]
) -> None:
    """Add to `found` the headers that are a name but for punctuation, and then those that add a unit to one."""
    keys = {at: loose_keys(header) for at, header in enumerate(headers) if at not in spoken_for}
    wanted = {name: words_key(name) for name in names if name not in reading.columns}
    exact = {*found.values()}
    for name, key in wanted.items():
        if name not in found and (alike := [at for at in keys if key in keys[at][0] and at not in exact]):
            _take(name, alike, headers, found)
    taken = {*found.values()}
    for name, key in wanted.items():
        alike = [at for at, (whole, bare) in keys.items() if at not in taken and (key == bare or key in whole)]
        plain = [at for at in alike if not is_another_quantity(headers[at])]
        if alike := sorted([found[name], *plain]) if name in found else alike:
            _take(name, alike, headers, found)


def _take(name: str, alike: Sequence[int], headers: Sequence[str], found: dict[str, int]) -> None:
    """Give a name the one column that could be it. Raise Unreadable if there are several, or it has another name."""
    if len(alike) > 1:
        shown = " and ".join(f"{at + 1} ({quoted(headers[at])})" for at in alike)
        fix = f"rename one, or choose with --column {name}=HEADER, or by its letter"
        raise Unreadable("schema", f"the columns {shown} could each be `{name}`; {fix}")
    if rivals := [other for other, at in found.items() if at == alike[0] and other != name]:
        message = f"the column {quoted(headers[alike[0]])} could be `{rivals[0]}` or `{name}`; choose with --column"
        raise Unreadable("schema", message)
    found[name] = alike[0]


def ignored_columns(headers: Sequence[str], reading: Reading) -> set[int]:
    """Return the places of the columns that --ignore names. Raises Unreadable for one that is not there."""
    ignored = set[int]()
    for header in reading.ignore:
        same = [at for at, one in enumerate(headers) if one.strip() == header.strip()]
        ignored.update(same or [find_column(headers, header, "--ignore")])
    return ignored


def find_column(headers: Sequence[str], header: str, flag: str) -> int:
    """Return the place of the one column that a flag names. Raise Unreadable."""
    alike = [at for at, one in enumerate(headers) if one.strip() == header.strip()] or _alike(headers, header)
    if len(alike) > 1:
        raise Unreadable("schema", f"{flag}: several columns are called {quoted(header)}; rename all but one")
    if not alike:
        fix = suggestion(header, headers) or f"; the columns are {listing(headers)}"
        raise Unreadable("unknown-name", f"{flag}: there is no column {quoted(header)}{fix}")
    return alike[0]


def _alike(headers: Sequence[str], name: str) -> list[int]:
    """Return the places of the headers that differ from the name only in case and spacing."""
    key = header_key(name)
    return [at for at, header in enumerate(headers) if header_key(header) == key]
