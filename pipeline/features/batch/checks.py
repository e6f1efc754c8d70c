"""Works out what every row is checked for, from the claim file, the table's layout and the flags.

Invariant: `row_rule` holds every claimed column, minted value and claim on rows, at the strictest level asked for.
"""

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.near_misses import ComparedTexts
from proofmint.claims.core.binding import reachable
from proofmint.claims.core.rule import Level, Named, strictest
from proofmint.claims.core.terms import TRUE, Op
from proofmint.claims.core.types import Choice
from proofmint.claims.lower.rows import RowRule
from proofmint.claims.lower.shapes import leaf_domains
from proofmint.pipeline.features.batch.columns import Texts
from proofmint.pipeline.features.batch.layout import Layout, domains_of, row_claims
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.row_view import row_view, terms_across
from proofmint.pipeline.features.batch.set_values import read_set

# This claim is true of every row, so its verdict counts the rows whose values a prover has vouched for.
HAS_VALUES = " has values "


class Checks:
    def __init__(self, file: ClaimFile, layout: Layout, reading: Reading, require: Level | None) -> None:
        """Take the level that the options ask for as `require`. Raise Unreadable for a wrong --set."""
        self.view = file = row_view(file)
        self.layout, self.domains = layout, domains_of(file)
        self.claims = row_claims(file)
        self.results: dict[str, Named] = {name: file.rule.definitions[name] for name in layout.claimed}
        self.results |= {named.name: named for named in file.mint}
        terms = [named.term for named in self.results.values()] + [claim.condition.term for claim in self.claims]
        terms += terms_across(file)
        texts = [t.data for t in reachable([*terms, *(a.term for a in file.rule.assumptions)]) if t.op is Op.TEXT]
        leaves = [leaf.type for domain in self.domains.values() for leaf in leaf_domains(domain).values()]
        texts = [*(name for kind in leaves if isinstance(kind, Choice) for name in kind.names), *texts]
        known = Texts({text: code for code, text in enumerate(dict.fromkeys(texts))})
        for_all = dict.fromkeys([name for name in layout.left_out if name in self.domains], "") | dict(reading.values)
        read = {name: read_set(name, written, self.domains[name], reading, known) for name, written in for_all.items()}
        constants = {name: value for name, (value, _) in read.items()}
        # Every row uses these defaults.
        self.defaults = {
            f"{name}.{at}".rstrip("."): one for name, (_, used) in read.items() for at, one in used.items()
        }
        self.compared_texts = ComparedTexts(file.rule, terms)
        if near := self.compared_texts.near_miss(constants):
            raise Unreadable("bad-value", f"--set {near[0]}: {near[1]}")
        inputs = (*layout.inputs, *(carry.input.name for carry in file.table.carries))
        fields = {name: named.term for claim in file.table.claims for name, named in claim.fields.items()}
        # The claims about the table take a right value from the rows if those have it, and else work it out again.
        read_again = {one for name, term in fields.items() if name not in self.results for one in term.free}
        self.kept = [name for name in fields if name in self.results] + [one for one in inputs if one in read_again]
        levels = [claim.require for claim in self.claims] + [claim.require for claim in file.table.claims]
        has_values = {HAS_VALUES: TRUE} if file.table.claims else {}
        self.row_rule = RowRule(
            rule=file.rule,
            digest=file.digest,
            level=strictest(require, file.require, *levels),
            inputs=inputs,
            constants=constants,
            results=self.results,
            claimed=tuple(layout.claimed),
            claims=has_values | {claim.name: claim.condition.term for claim in self.claims},
            counted=tuple(claim.name for claim in self.claims if not claim.advisory),
            codes={text: code for code, text in enumerate(known.by_code)},
        )
