"""Shows a claim file as the rows of a table are checked against it.

Invariant: a carried input gets a name that no column can have. Its own name is then a definition with its value, so a
column of that name is a claimed value like any other.
"""

from dataclasses import replace

from proofmint.claims.check.claim_file import ClaimFile, Holds
from proofmint.claims.core.binding import substitute
from proofmint.claims.core.rule import Input, Named, Rule
from proofmint.claims.core.table_rule import TableClaim
from proofmint.claims.core.terms import ListSort, Op, Term, list_of, make, variable

_CARRIED = " (carried)"


def row_view(file: ClaimFile) -> ClaimFile:
    """Return the file with its carried inputs renamed. Its claims about all cases are not rewritten."""
    if not (carries := file.table.carries):
        return file
    new = {
        one.input: Input(variable(one.input.name + _CARRIED, one.input.term.sort), one.input.domain) for one in carries
    }
    values = {old.term: renamed.term for old, renamed in new.items()}

    def on(named: Named) -> Named:
        return replace(named, term=substitute(named.term, values))

    own = {one.input.name: on(Named(one.input.name, one.input.term, one.source.type, one.place)) for one in carries}
    rule = Rule(
        tuple(new.get(var, var) for var in file.rule.inputs),
        file.rule.with_assumed(lambda term: substitute(term, values)).assumptions,
        {name: on(named) for name, named in file.rule.definitions.items()} | own,
    )
    claims = [
        replace(one, condition=replace(one.condition, term=substitute(one.condition.term, values)))
        if isinstance(one, Holds)
        else one
        for one in file.claims
    ]
    table = replace(
        file.table,
        carries=tuple(replace(one, input=new[one.input], source=on(one.source)) for one in carries),
        claims=tuple(
            replace(one, fields={name: on(named) for name, named in one.fields.items()}) for one in file.table.claims
        ),
    )
    return replace(file, rule=rule, mint=tuple(map(on, file.mint)), claims=tuple(claims), table=table)


def written_name(carried: Input) -> str:
    """Return the name that the claim file gives a carried input."""
    return carried.name.removesuffix(_CARRIED)


def terms_across(view: ClaimFile) -> list[Term]:
    """Return terms over one row's inputs that read and compare all that the section `table` does."""
    carried = [named.term for one in view.table.carries for named in (one.source, one.first) if named]
    return carried + list(map(_on_one_row, view.table.claims))


def _on_one_row(claim: TableClaim) -> Term:
    assert isinstance(claim.rows.sort, ListSort)
    fields = [named.term for named in claim.fields.values()]
    row = make(Op.RECORD, *fields, data=tuple(claim.fields), sort=claim.rows.sort.item)
    return substitute(claim.condition.term, {claim.rows: list_of([row], row.sort)})
