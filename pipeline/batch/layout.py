"""Which column holds what."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from proofmint.claims.rule import ClaimFile, Holds
from proofmint.claims.source import listing, quoted, suggestion
from proofmint.claims.types import Domain
from proofmint.pipeline.batch.reading import Reading, Unreadable
from proofmint.pipeline.batch.sources.table import header_key

RESULT_PREFIX = "verified_"


@dataclass(frozen=True)
class Layout:
    headers: Sequence[str]
    inputs: dict[str, int]  # by name, the column's place
    claimed: dict[str, int]
    warnings: tuple[str, ...]

    @property
    def columns(self) -> dict[str, int]:
        return self.inputs | self.claimed


def row_claims(file: ClaimFile) -> list[Holds]:
    """Those that are checked on each row: `holds` claims, but not examples."""
    return [claim for claim in file.claims if isinstance(claim, Holds) and claim.case is file.given]


def domains_of(file: ClaimFile) -> dict[str, Domain]:
    """Of everything that a column may hold."""
    defined = {name: Domain.of(named.type) for name, named in file.rule.definitions.items()}
    return {var.name: var.domain for var in file.rule.inputs} | defined


def match_headers(headers: Sequence[str], names: Iterable[str], reading: Reading) -> dict[str, int]:
    """Raises Unreadable."""
    names = list(names)
    found = {}
    for name in names:
        if name in reading.columns:
            found[name] = find_column(headers, reading.columns[name], f"--column {name}")
    spoken_for = set(found.values())
    for name in names:
        alike = [at for at in _alike(headers, name) if at not in spoken_for]
        alike = [at for at in alike if headers[at].strip() == name or headers[at].strip() not in names]
        if name in found or not alike:
            continue
        if len(alike) > 1:
            shown = " and ".join(f"{at + 1} ({quoted(headers[at])})" for at in alike)
            mend = f"rename one, or choose with --column {name}=HEADER"
            raise Unreadable("schema", f"the columns {shown} could each be `{name}`; {mend}")
        if rivals := [other for other, at in found.items() if at == alike[0]]:
            message = f"the column {quoted(headers[alike[0]])} could be `{rivals[0]}` or `{name}`; choose with --column"
            raise Unreadable("schema", message)
        found[name] = alike[0]
    return found


def find_column(headers: Sequence[str], header: str, flag: str) -> int:
    alike = [at for at, one in enumerate(headers) if one.strip() == header.strip()] or _alike(headers, header)
    if len(alike) > 1:
        raise Unreadable("schema", f"{flag}: several columns are called {quoted(header)}; rename all but one")
    if not alike:
        mend = suggestion(header, headers) or f"; the columns are {listing(headers)}"
        raise Unreadable("unknown-name", f"{flag}: there is no column {quoted(header)}{mend}")
    return alike[0]


def _alike(headers: Sequence[str], name: str) -> list[int]:
    key = header_key(name)
    return [at for at, header in enumerate(headers) if header_key(header) == key]


def lay_out(file: ClaimFile, headers: Sequence[str], reading: Reading) -> Layout:
    """Raises Unreadable."""
    inputs, definitions = [var.name for var in file.rule.inputs], file.rule.definitions
    for flag, said, known, what in (
        ("--column", reading.columns, [*inputs, *definitions], "an input or a definition"),
        ("--set", reading.values, inputs, "an input"),
    ):
        if unknown := [name for name in said if name not in known]:
            raise Unreadable(
                "unknown-name", f"{flag}: {quoted(unknown[0])} is not {what}{suggestion(unknown[0], known)}"
            )
    found = match_headers(headers, [*inputs, *definitions], reading)
    if twice := [name for name in reading.values if name in found]:
        raise Unreadable("schema", f"--set: `{twice[0]}` has a column too; leave out the flag, or rename the column")
    unused = [header for at, header in enumerate(headers) if at not in found.values()]
    claimed = {name: found[name] for name in definitions if name in found}
    counted = [claim for claim in row_claims(file) if not claim.advisory]
    warnings = tuple(
        f"the column {quoted(header)} was not checked; if it holds `{name}`, pass --column {_mapping(name, header)}"
        for header in unused
        if (name := _near(header, [name for name in definitions if name not in found]))
    )
    if not (claimed or file.mint or counted):
        mend = warnings[0] if warnings else "name a column like a definition, or add `mint` or a `holds` claim"
        message = f"there is nothing to check in the rows, whose columns are {listing(headers)}; {mend}"
        raise Unreadable("schema", message)
    terms = [definitions[name].term for name in claimed] + [named.term for named in file.mint]
    terms += [one.term for one in file.rule.assumptions] + [claim.condition.term for claim in row_claims(file)]
    for name in inputs:
        if name not in found and name not in reading.values and any(name in term.free for term in terms):
            near = next((header for header in unused if _near(header, [name])), "HEADER")
            mend = f"pass --column {_mapping(name, near)} or --set {name}=VALUE"
            message = (
                f"no column is called `{name}`, and missing is never zero; {mend}. The columns are {listing(headers)}"
            )
            raise Unreadable("missing-input", message)
    return Layout(headers, {name: found[name] for name in inputs if name in found}, claimed, warnings)


def _near(header: str, names: Sequence[str]) -> str | None:
    """A slip of the pen, or the name with a word beside it, as in `Net pay (USD)`."""
    key, by_key = header_key(header[:100]), {header_key(name): name for name in names}
    if key.startswith(RESULT_PREFIX):
        return None
    words = "".join(c if c.isalnum() else "_" for c in f" {key} ")
    close = get_close_matches(key, by_key, n=1, cutoff=0.75) or [one for one in by_key if f"_{one}_" in words]
    return by_key[close[0]] if close else None


def _mapping(name: str, header: str) -> str:
    return f"{name}={header}" if header.isidentifier() else f'"{name}={header.strip()[:80]}"'
