"""Works out by plans whether one case answers a question, as a table of one row. Its lists may be long.

Invariants:
- The condition is the question's own, with a variable for each fact, and each column holds exactly that fact.
- Two texts have the same code only if they are equal, in the rule and in the facts.
- The values of a long fold are guesses. The answer is yes only if each follows from the one before by a turn.
- `plans` holds every plan that took part in the answer.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import all_below, apply, fresh, replace
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.evaluator import Evaluator, MissingInput, Value
from proofmint.claims.core.obligations import Question
from proofmint.claims.core.reals import has_bounds
from proofmint.claims.core.rule import Case
from proofmint.claims.core.terms import (
    ListSort,
    Op,
    RecordSort,
    Sort,
    Term,
    all_of,
    field,
    item,
    length,
    list_of,
    make,
    walk,
)
from proofmint.claims.lower.integer_columns import Amounts, narrowed
from proofmint.claims.lower.loops.bodies import PlanChooser
from proofmint.claims.lower.loops.frames import Evaluation, FrameProgram
from proofmint.claims.lower.loops.nested import Lists, Records, ValueColumn
from proofmint.claims.lower.loops.rewriting import FrameRewriter, LinearDefinedness
from proofmint.claims.lower.loops.unrounded import BoundedSums
from proofmint.claims.lower.real_numbers import RealRewriter
from proofmint.claims.lower.text_codes import TextNumbering

_FINEST_STEP = 10**18
_MOST_TURNS = 200  # A plan's run for one turn costs what it does for thousands side by side.


class ComputedCase:
    """What plans compute for a case. It counts only with a theorem of each of those plans."""

    def __init__(self, question: Question, case: Case, choose: PlanChooser, deadline: Deadline) -> None:
        """Evaluate the question. Raise OutOfTime, Disagreement, and LimitReached if no plans can."""
        codes, variables = TextNumbering(), {var: fresh("fact", var.term.sort) for var in case.facts}
        rewrite = FrameRewriter(codes, deadline).rewrite
        asked = _on_real_numbers(question)
        condition = rewrite(asked.is_answered_on(variables, LinearDefinedness))
        facts = {variables[var]: _coded(value, codes) for var, value in case.facts.items()}
        guesser = Evaluator(facts, case.most_steps)
        condition = rewrite(_with_folds_guessed(condition, guesser, facts))
        condition = condition if asked is question else BoundedSums().of(condition)
        columns = {var: _column([value], var.sort) for var, value in facts.items()}
        evaluation = Evaluation(FrameProgram([condition]), columns, 1, choose)
        truth = evaluation.columns[condition]
        assert isinstance(truth, Amounts)
        self.question, self.case, self.plans = question, case, tuple(evaluation.plans)
        self.is_answer = bool(truth.flags[0]) and not evaluation.is_left[0]
        if asked is not question and not self.is_answer:
            raise LimitReached("the bounds of a plan do not settle it")


def _on_real_numbers(question: Question) -> Question:
    """Return the question, or one with real functions that a case answers only if it answers this one."""
    if not has_bounds([question.condition, *(assumed.term for assumed in question.rule.assumptions)]):
        return question
    # Such a term may fail where its source does not, so a condition counts as false only if it has a value.
    real, condition = RealRewriter().of, question.condition if question.wanted else ~question.condition
    return Question(question.name, question.rule.with_assumed(real), question.for_names, real(condition), True)


def _with_folds_guessed(condition: Term, guesser: Evaluator, facts: dict[Term, Value]) -> Term:
    """Return the condition with a new fact for the values of each long fold, and with the check of all its turns."""
    standing, checks = dict[Term, Term](), list[Term]()
    for loop in walk([condition]):
        if loop.op in (Op.FOLD, Op.SCAN) and not loop.loose and _is_flat(loop.args[1].sort):
            items, start, turn = (replace(arg, standing) for arg in loop.args)
            states = fresh("states", ListSort(start.sort))
            try:
                if len(guesser.evaluate(items)) <= _MOST_TURNS:
                    continue
                guess = guesser.evaluate(make(Op.SCAN, items, start, turn, sort=states.sort))
            except (Failure, MissingInput, LimitReached):  # It may stand in a branch that is not taken.
                continue
            facts[states] = guesser.top.known[states] = guess
            before = make(Op.JOIN, list_of([start], start.sort), states, sort=states.sort)
            checks += [length(states).eq(length(items)), _each_follows(before, items, turn)]
            standing[loop] = states if loop.op is Op.SCAN else item(before, length(items))
    return all_of([replace(condition, standing), *checks])


def _each_follows(states: Term, items: Term, turn: Term) -> Term:
    """Return the condition that each state after the first is the turn on the one before it and on an item."""
    return all_below(
        length(items), lambda at: _same(item(states, at + 1), apply(turn, item(states, at), item(items, at)))
    )


def _is_flat(sort: Sort) -> bool:
    return (
        all(_is_flat(part) for _, part in sort.fields)
        if isinstance(sort, RecordSort)
        else not isinstance(sort, ListSort)
    )


def _same(a: Term, b: Term) -> Term:
    if isinstance(a.sort, RecordSort):
        return all_of([_same(field(a, name), field(b, name)) for name, _ in a.sort.fields])
    return a.eq(b)


def _coded(value: Value, codes: TextNumbering) -> Value:
    """Return a value with the code of each text in its place."""
    if isinstance(value, tuple):
        return tuple([_coded(part, codes) for part in value])
    if isinstance(value, dict):
        return {name: _coded(part, codes) for name, part in value.items()}
    return Fraction(codes[value]) if isinstance(value, str) else value


def _column(values: Sequence[Any], sort: Sort) -> ValueColumn:
    """Return the column of values with no text. Its numbers are multiples of one step, unless that is very fine."""
    if isinstance(sort, RecordSort):
        return Records({name: _column([one[name] for one in values], part) for name, part in sort.fields})
    if isinstance(sort, ListSort):
        items = _column([part for one in values for part in one], sort.item)
        return Lists.of(np.array(list(map(len, values)), np.intp), items)
    above, below = np.array([one.numerator for one in values], object), [one.denominator for one in values]
    common = 1
    for one in set(below):
        if (common := lcm(common, one)) > _FINEST_STEP:
            return Amounts(narrowed(above), over=narrowed(np.array(below, object)))
    return Amounts(narrowed(above * (common // np.array(below, object))), Fraction(1, common))
