"""Where a draft stands among the terms of a loaded file, and what it bears on."""

from collections.abc import Iterable

from proofmint.claims.binding import reachable
from proofmint.claims.lock import Says
from proofmint.claims.notes import Role
from proofmint.claims.rule import Always, ClaimFile, Holds, Named, Possible
from proofmint.claims.terms import Op, Term
from proofmint.claims.wordings import Wording

Stated = Holds | Always | Possible


def stated(file: ClaimFile) -> dict[str, Stated]:
    """The claims and examples that are about the rule."""
    return {claim.name: claim for claim in file.claims if isinstance(claim, Stated)}


def words_under(file: ClaimFile, roots: Iterable[Term]) -> dict[Term, Wording]:
    """The terms that stand for words. A function has one for each set of argument types."""
    by_place = {wording.place: wording for wording in file.wordings}
    notes = (term for term in reachable(roots) if term.op is Op.NOTE and term.data.role is Role.CITED)
    return {term: by_place[term.data.place] for term in notes if term.data.place in by_place}


def reaches(file: ClaimFile, term: Term, says: Says) -> bool:
    return any(wording.says == says for wording in words_under(file, [term]).values())


def assumed(file: ClaimFile) -> list[Term]:
    return [assumption.term for assumption in file.rule.assumptions]


def terms_of(file: ClaimFile, says: Says) -> list[Term]:
    if says.kind == "claim":
        return [stated(file)[says.name].condition.term]
    roots = [named.term for named in file.rule.definitions.values()] + [c.condition.term for c in stated(file).values()]
    return [term for term, wording in words_under(file, roots + assumed(file)).items() if wording.says == says]


def results_of(file: ClaimFile, says: Says) -> list[Named]:
    """The definition that holds the words or, if that is a function, those that call it."""
    definitions = file.rule.definitions
    if says.name in definitions:
        return [definitions[says.name]]
    return [named for named in definitions.values() if reaches(file, named.term, says)]
