"""States what must be proved for a claim to count.

Invariants:
- `RuleOnFacts` is the one builder of "this case is legal and nothing fails". Files, tables and the gate all use it.
- Every condition that reaches a prover has passed through `Definedness`, so it is false wherever it would fail.
- An input with no fact fails where it is read, so a proof shows that it is never read.
- A `Question` derives each obligation once. The kernel can so tell by identity which obligation a theorem is of.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from proofmint.claims.core import limits
from proofmint.claims.core.binding import Definition, expand, fresh, substitute
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.domains import in_domain
from proofmint.claims.core.evaluator import Value
from proofmint.claims.core.real_unknowns import RealUnknowns
from proofmint.claims.core.reals import FinishedSearches
from proofmint.claims.core.rule import Case, Input, Named, Rule
from proofmint.claims.core.terms import TRUE, Op, Term, all_of, make
from proofmint.claims.core.types import Domain, sort_of
from proofmint.claims.core.values import as_term, equal


@dataclass(frozen=True, eq=False)
class Obligation:
    """For all values of the variables that meet the premises, the goal is true."""

    name: str
    variables: tuple[Input, ...]
    premises: tuple[Term, ...]
    goal: Term

    @property
    def is_about_one_case(self) -> bool:
        """Return whether it has no variables and no premises, so that computing settles it."""
        return not self.variables and not self.premises


@dataclass(frozen=True, eq=False)
class LeanStatement:
    """A user's own proposition, or its negation."""

    name: str
    text: str
    is_negated: bool = False


class RuleOnFacts:
    """A rule with a term in place of each input: a constant, a placeholder for a row's value, or the input itself."""

    def __init__(
        self,
        rule: Rule,
        facts: Mapping[Input, Term],
        for_names: tuple[Input, ...] = (),
        definedness: type[Definedness] = Definedness,
    ) -> None:
        """Take the terms for some of the rule's inputs and of `for_names`. The others fail where they are read."""
        variables = rule.inputs + for_names
        self.defined = definedness()
        self._facts = {
            var.term: facts[var] if var in facts else make(Op.MISSING, data=var.name, sort=var.term.sort)
            for var in variables
        }
        legal = [in_domain(facts[var], var.domain) for var in variables if var in facts]
        legal += [self.holds(assumption.term) for assumption in rule.assumptions]
        # These say that each fact is in its domain, and that each assumption has a value and is true.
        self.legal = tuple(condition for condition in legal if condition is not TRUE)

    def value(self, term: Term) -> Term:
        """Return a term of the rule with the facts in place of its inputs. It may fail, so it needs a guard."""
        return substitute(term, self._facts)

    def holds(self, condition: Term) -> Term:
        """Return the condition that a condition of the rule does not fail on the facts, and is true."""
        return self.defined.holds(self.value(condition))


@dataclass(frozen=True, eq=False)
class Question:
    """Is there a legal case on which `condition` is true (if `wanted`), or on which it is false or fails (if not)?

    A case that answers yes is a witness or a counterexample. A proof of `obligation` answers no.
    """

    name: str
    rule: Rule
    for_names: tuple[Input, ...]
    condition: Term
    wanted: bool

    @property
    def variables(self) -> tuple[Input, ...]:
        """Return all that a case gives a value to."""
        return self.rule.inputs + self.for_names

    def obligation(self) -> Obligation:
        """Return the obligation that no legal case answers the question."""
        return self._obligation

    @property
    def has_unknowns(self) -> bool:
        """Return whether its obligation has unknowns in place of real numbers."""
        return len(self._obligation.variables) > len(self.variables)

    def about(self, case: Case) -> Obligation:
        """Return the obligation that `case` answers the question. The prover gets the facts, and works out the rest."""
        if case not in self._about:
            facts = {
                var: Definition(f"given.{var.name}", (), as_term(value, var.domain.type)).call()
                for var, value in case.facts.items()
            }
            self._about[case] = Obligation(self.name, (), (), self._searched_on(case).is_answered_on(facts))
        return self._about[case]

    def _searched_on(self, case: Case) -> "Question":
        """Return the question with the results of its searches on this case. Raise Unsettled and LimitReached."""
        searches = FinishedSearches(case.evaluator)
        return replace(self, rule=self.rule.with_assumed(searches.of), condition=searches.of(self.condition))

    def is_answered_on(self, facts: Mapping[Input, Term], definedness: type[Definedness] = Definedness) -> Term:
        """Return the condition that these facts are a legal case that answers the question."""
        rule = RuleOnFacts(self.rule, facts, self.for_names, definedness)
        holds = rule.holds(self.condition)
        return all_of([*rule.legal, holds if self.wanted else ~holds])

    def is_legal(self, case: Case) -> bool:
        """Return whether the exact evaluator finds the case legal. Raise MissingInput and LimitReached."""
        conditions = [in_domain(var.term, var.domain) for var in self.variables]
        return all(map(case.evaluator.holds, conditions + [assumed.term for assumed in self.rule.assumptions]))

    def is_answered_by(self, case: Case) -> bool:
        """Return whether the exact evaluator finds that the case answers yes. Raise as `is_legal` does."""
        return self.is_legal(case) and case.evaluator.holds(self.condition) == self.wanted

    @cached_property
    def _obligation(self) -> Obligation:
        unknowns = RealUnknowns()
        assumed, condition = self.rule.with_assumed(unknowns.in_term), unknowns.in_term(self.condition)
        variables = (*self.variables, *unknowns.variables)
        rule = RuleOnFacts(assumed, {var: var.term for var in self.variables}, self.for_names)
        holds = rule.holds(condition)
        return Obligation(self.name, variables, (*rule.legal, *unknowns.premises), ~holds if self.wanted else holds)

    @cached_property
    def _about(self) -> WeakKeyDictionary[Case, Obligation]:
        return WeakKeyDictionary()


def value_question(rule: Rule, named: Named, value: Value, case: Case) -> tuple[Question, Case]:
    """Return a question and a case that answers it only if the definition has this value on the facts of `case`.

    Beside long lists, a list that is the value is one more fact, so that no term holds its items.
    """
    name, kind = f"mint_{named.name}", named.type
    if case.listed_values <= limits.WRITTEN_OUT_VALUES or not isinstance(value, tuple | dict):
        return Question(name, rule, (), equal(named.term, as_term(value, kind), kind), True), case
    stated = Input(fresh("value", sort_of(kind)), Domain.of(kind))
    return Question(name, rule, (stated,), equal(named.term, stated.term, kind), True), case.with_fact(stated, value)


def premise_of(condition: Term) -> Term | None:
    """Return the left side of the outermost `implies`, also where a definition holds it, or None if there is none."""
    while condition.op in (Op.NOTE, Op.AFTER, Op.CALL):
        condition = expand(condition) if condition.op is Op.CALL else condition.args[-1]
    return condition.args[0] if condition.op is Op.IMPLIES else None
