"""Works out which column holds which input or claimed value.

Invariants:
- A header that could mean two names, or a name that two headers could mean, is an error.
- Every input that a check reads has a column or a --set, unless it may be left out and no other column may mean it.
- A run that would check nothing is an error.
"""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from proofmint.claims.check.claim_file import ClaimFile, Holds
from proofmint.claims.check.table_section import differs_by_row
from proofmint.claims.core.arithmetic import FIRST_DAY, LAST_DAY
from proofmint.claims.core.missing import in_words
from proofmint.claims.core.source import listing, quoted, suggestion
from proofmint.claims.core.types import Domain, Plain, Quantity
from proofmint.pipeline.features.batch.header_matching import ignored_columns, match_headers
from proofmint.pipeline.features.batch.near_names import header_key, may_mean, misspells, near_name, numbered_copy
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.row_view import row_view, terms_across, written_name
from proofmint.pipeline.features.batch.sources.table import InnerKey, SourceTable
from proofmint.pipeline.records.output_kinds import added_columns
from proofmint.pipeline.support.invoices.standard import ADVISORY, calculation_rules


@dataclass(frozen=True)
class Layout:
    headers: Sequence[str]
    inputs: dict[str, int]  # by name, the column's place
    claimed: dict[str, int]
    compares: bool  # It is false if the rows are only computed, with no claimed value and no claim about them.
    left_out: tuple[str, ...] = ()  # These inputs and fields are read, and have no column.
    gathered: Mapping[str, str] = field(default_factory=dict)  # By header, the field of a record that it holds.
    keys: frozenset[int] = frozenset()  # These columns group, key, order or join the rows, and may hold no input.
    watched: tuple[int, ...] = ()  # A `RowWatcher` reads these columns.
    # The only claimed columns also open their sequences, so a row is compared only if it follows another.
    needs_links: bool = False

    @property
    def columns(self) -> dict[str, int]:
        """Return the place of every column that is read, by its name in the rule."""
        return self.inputs | self.claimed


def row_claims(file: ClaimFile) -> list[Holds]:
    """Return the claims that are checked on each row: those of EN 16931 if the rule has them, and `holds` claims."""
    own = [claim for claim in file.claims if isinstance(claim, Holds) and claim.case is file.given]
    stated = {(claim.name, claim.condition.text) for claim in own}
    taken = {claim.name for claim in file.claims}
    standard = [
        Holds(
            name=name + "*" * (name in taken),
            place=file.documents[-1].place,
            advisory=name in ADVISORY,
            condition=one,
            case=file.given,
        )
        for name, one in calculation_rules(file.rule.definitions).items()
        if (name, one.text) not in stated
    ]
    return standard + own


def domains_of(file: ClaimFile) -> dict[str, Domain]:
    """Return the domain of everything that a column may hold, by name."""
    defined = {name: Domain.of(named.type) for name, named in file.rule.definitions.items()}
    return {var.name: var.domain for var in file.rule.inputs} | defined


def field_names(file: ClaimFile, reading: Reading) -> list[str]:
    """Return what a column of lines may be called: `amount`, or `lines.amount`. A list that --set gives has none."""
    domains = {name: domain for name, domain in domains_of(file).items() if name not in reading.values}
    lists = [(name, item.content) for name, domain in domains.items() if (item := domain.content.item)]
    return [written for name, item in lists for part, _ in item.fields for written in (f"{name}.{part}", part)]


def lay_out(
    file: ClaimFile,
    table: SourceTable,
    reading: Reading,
    gathered: Mapping[str, str],
    fields_left_out: Sequence[str],
    key_columns: frozenset[int] = frozenset(),
) -> Layout:
    """Return the layout of a table. Raise Unreadable.

    The `gathered` columns have gone into those of records, no column had `fields_left_out`, and `key_columns`
    are in use as keys.
    """
    headers, inner_keys, file = table.headers, table.inner_keys, row_view(file)
    carried, across = {carry.input.name for carry in file.table.carries}, file.table
    inputs, definitions = [var.name for var in file.rule.inputs if var.name not in carried], file.rule.definitions
    if said_too := [name for carry in across.carries if (name := written_name(carry.input)) in reading.values]:
        fix = "for an opening value, name another input under `first`, and --set that one"
        raise Unreadable("schema", f"--set: `{said_too[0]}` is carried from the row before; {fix}")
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
    taken = {*found.values(), *key_columns, *ignored_columns(headers, reading)}
    unused = [header for at, header in enumerate(headers) if at not in taken and header not in gathered]
    inner = _unused_inner_keys(file, headers, inner_keys, found, taken)
    claimed = {name: found[name] for name in definitions if name in found}
    counted = [claim for claim in row_claims(file) if not claim.advisory]
    terms = [definitions[name].term for name in claimed] + [named.term for named in file.mint]
    terms += [one.term for one in file.rule.assumptions] + [claim.condition.term for claim in row_claims(file)]
    _refuse_unfit_for_table(file, found)
    read = {name for term in (*terms, *terms_across(file)) for name in term.free}
    read -= {*found, *reading.values, *carried}
    lacking = {var.name: var.domain for var in file.rule.inputs if var.name in read}
    joined = [join.input.name for join in file.table.joins]
    without = lacking | {name: field_domain(file, name) for name in fields_left_out}
    if needed := [name for name, domain in without.items() if not domain.may_be_left_out]:
        added = {found[name] for name in joined}
        own = [one for at, one in enumerate(headers) if not one.endswith(".*") and at not in added]
        raise _no_columns(needed, [*unused, *inner], own)
    left_out = (*lacking, *fields_left_out)
    if not isinstance(reading, EarlierReading):
        used = {*map(header_key, added_columns(headers))}  # The results of an earlier run are no claims.
        keys = {header: header_key(header) for header in unused if not header.endswith("*") or not gathered}
        suspects = [header for header, key in keys.items() if key not in used]
        _refuse_near_names(file, suspects, inner, claimed)
        # In JSON each row has its own keys, so one row may misspell what the others have.
        has_keys = table.how["format"] in ("json", "jsonl")
        sometimes = [var.name for var in file.rule.inputs if has_keys and var.domain.may_be_left_out]
        absent = [name for name in left_out if name.partition(".")[0] not in joined]
        _refuse_near_absences(absent, [name for name in sometimes if name in found], suspects, inner)
    spans_rows = bool(across.key) or not all(one.advisory for one in across.claims)
    spans_rows |= not all(join.allows_unmatched for join in across.joins)
    openings = claimed.keys() & {written_name(carry.input) for carry in across.carries if not carry.first}
    compares = (
        bool(claimed.keys() - openings)
        or spans_rows
        or any(name in claim.condition.term.free for claim in counted for name in (*found, *carried))
    )
    given = {name: found[name] for name in inputs if name in found}
    needs_links = bool(openings) and not compares
    layout = Layout(
        headers, given, claimed, compares or needs_links, left_out, gathered, key_columns, needs_links=needs_links
    )
    if not (claimed or file.mint or counted or spans_rows):
        raise nothing_compared(layout, can_compute=False)
    return layout


def _refuse_unfit_for_table(view: ClaimFile, found: Collection[str]) -> None:
    """Raise Unreadable if a sequence has no first value, or a claim about the table reads a column as one value."""
    for carry in view.table.carries:
        if not (carry.first or (name := written_name(carry.input)) in found or carry.input.domain.may_be_left_out):
            fix = f"add `first: VALUE` on line {carry.place.line} of the rule, or a column `{name}`"
            raise Unreadable("missing-input", f"`{name}` has no value on the first row of a sequence; {fix}")
    for claim in view.table.claims:
        if varying := sorted(claim.condition.term.free.intersection(found)):
            fix = f"For one value, pass --set {varying[0]}=VALUE and --ignore its column"
            raise Unreadable("schema", f"`{claim.name}`: {differs_by_row(varying[0])}. {fix}")


def field_domain(file: ClaimFile, name: str) -> Domain:
    """Return the domain of a field such as `person.age` or `lines.price`."""
    first, *fields = name.split(".")
    domain = domains_of(file)[first]
    for part in fields:
        domain = dict((domain.content.item or domain).content.fields)[part]
    return domain


def _no_columns(names: Sequence[str], unused: Sequence[str], headers: Sequence[str]) -> Unreadable:
    """Return the error for inputs that have no column, with the flags that would give each one."""
    near = {name: next((header for header in unused if near_name(header, [name])), None) for name in names}
    flags = [f"--column {_mapping(name, header)}" for name, header in near.items() if header]
    if len(names) == 1:
        fix = f"pass {flags[0] if flags else f'--column {names[0]}=HEADER'} or --set {names[0]}=VALUE"
    else:
        fix = "for each, pass --column NAME=HEADER or --set NAME=VALUE" + f", such as {' '.join(flags)}" * bool(flags)
    called = in_words(names).replace("` and `", "` or `")
    message = f"no column is called {called}, and missing is never zero; {fix}. The columns are {listing(headers)}"
    return Unreadable("missing-input", message)


def _refuse_near_absences(
    left_out: Sequence[str], with_column: Sequence[str], unused: Sequence[str], inner: Mapping[str, str]
) -> None:
    """Raise Unreadable if an unchecked column or key may hold an input that would count as absent."""
    faults = [
        f"the column {quoted(header)} nearly names `{name}`, which would count as absent; "
        + (f"pass --column {_mapping(name, header)} to read it" if name in left_out else "correct its name")
        + f", or pass --ignore {shlex.quote(header.strip()[:100])} to set it aside"
        for header in (*unused, *inner)
        for name in (*left_out, *with_column)
        if (may_mean if name in left_out else misspells)(inner.get(header, header), name)
    ]
    if faults:
        raise Unreadable("schema", ". Also, ".join(faults[:10]))


def nothing_compared(layout: Layout, *, can_compute: bool) -> Unreadable:
    """Return the error for a run that would neither compare nor write anything."""
    other = "or pass --out FILE to only compute the values" if can_compute else "or add `mint` or a `holds` claim"
    return Unreadable(
        "schema",
        f"there is nothing to check in the rows, whose columns are {listing(layout.headers)}; "
        f"say which column holds a definition with --column NAME=HEADER, {other}",
    )


def _unused_inner_keys(
    file: ClaimFile,
    headers: Sequence[str],
    inner_keys: Sequence[InnerKey],
    found: Mapping[str, int],
    taken: Collection[int],
) -> dict[str, str]:
    """Return the keys that nothing reads or sets aside, like `result.net`, each with its last part."""
    domains = domains_of(file)
    records = {headers[at]: domains[name].content for name, at in found.items() if domains[name].content.fields}
    spoken_for = {headers[at] for at in taken} - records.keys()
    fields = {(outer, header_key(name)) for outer, domain in records.items() for name, _ in domain.fields}
    return {
        ".".join(key): key[-1]
        for key in inner_keys
        if key[0] not in spoken_for and (key[0], header_key(key[1])) not in fields
    }


def _refuse_near_names(
    file: ClaimFile, unused: Sequence[str], inner: Mapping[str, str], claimed: Collection[str]
) -> None:
    """Raise Unreadable if an unchecked column or key nearly names a definition with no column, or repeats one."""
    kinds = {name: named.type for name, named in file.rule.definitions.items() if name not in claimed}
    money = {name for name, kind in kinds.items() if isinstance(kind, Quantity) and kind.unit.places is not None}
    faults = [
        f"the column {quoted(header)} nearly names `{name}`, and would not be checked; "
        f"pass --column {_mapping(name, header)} to check it, "
        f"or --ignore {shlex.quote(header.strip()[:100])} to set it aside"
        for header in (*unused, *inner)
        if (name := near_name(inner.get(header, header), kinds, money) or _spelt_in_parts(header, kinds))
    ]
    faults += [
        f"the column {quoted(header)} looks like a second `{name}`, and would not be checked; "
        f"put all rows under one set of headers, or pass --ignore {shlex.quote(header.strip()[:100])} to set it aside"
        for header in unused
        if (name := numbered_copy(header, claimed))
    ]
    if faults:
        raise Unreadable("schema", ". Also, ".join(faults[:10]))


def _spelt_in_parts(header: str, names: Iterable[str]) -> str | None:
    """Return the name that the last parts of an inner key spell, as `pay.income.tax` does `income_tax`."""
    key = "_" + header_key(header.replace(".", "_"))
    return next((name for name in names if "." in header and key.endswith("_" + header_key(name))), None)


def _mapping(name: str, header: str) -> str:
    """Return the value of a --column flag, quoted for a shell."""
    pair = f"{name}={header.strip()[:100]}"
    if header.isidentifier():
        return pair
    return shlex.quote(pair) if {*pair} & {*'"$`\\!'} else f'"{pair}"'


def cell_domains(file: ClaimFile, layout: Layout) -> dict[int, Domain]:
    """Return what each column that is read holds, for its spelling.

    A claimed date has no bounds. It is only compared, so its two-digit year takes the century around the inputs' dates.
    """
    domains = {at: domains_of(file)[name] for name, at in layout.columns.items()}
    dates = [var.domain.content for var in file.rule.inputs if var.domain.content.type is Plain.DATE]
    if bounded := [(one.least, one.most) for one in dates if one.least is not None and one.most is not None]:
        first, last = min(bounded)[0], max(most for _, most in bounded)
        if (room := (36_523 - (last - first)) // 2) >= 0:
            around = Domain(Plain.DATE, max(first - room, Fraction(FIRST_DAY)), min(last + room, Fraction(LAST_DAY)))
            domains |= {at: around for at in layout.claimed.values() if domains[at].type is Plain.DATE}
    return domains
