"""The table is complete, its fields agree with one another, and an omission is an error."""

import dataclasses
from fractions import Fraction
from itertools import product

import pytest

from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.evaluator import Evaluator
from proofmint.claims.core.operators import OPERATORS, UnknownOperator
from proofmint.claims.core.operators.record import Kind, Operator, Special
from proofmint.claims.core.terms import BOOL, NUMBER, ListSort, Mode, Op, list_of, make, number, truth, variable
from proofmint.claims.lower.flatten import Flattener
from proofmint.prover.notation import Notation, NotationScope

NUMBERS = [number(Fraction(text)) for text in ("-1", "0", "1/2", "2", "31", "100000/9")]
LISTS = [list_of(items, NUMBER) for items in ([], NUMBERS[:2], NUMBERS[1:2], NUMBERS[1:4])]
SAMPLES = {
    **dict.fromkeys((Kind.AMOUNT, Kind.MEASURE, Kind.NUMBER, Kind.MONTHS), NUMBERS),
    **dict.fromkeys((Kind.LIST, Kind.AMOUNTS, Kind.MEASURES), LISTS),
    Kind.DATE: [number(day) for day in (1, 738945, 3652059)],
    Kind.DATES: [list_of([*map(number, days)], NUMBER) for days in ([], [2, 738946, 738948, 738946, 738944])],
    Kind.CONDITION: [truth(True), truth(False)],
}
SORTS = {Kind.CONDITION: BOOL, **dict.fromkeys((Kind.LIST, Kind.AMOUNTS, Kind.NUMBERS), ListSort(NUMBER))}
STRICT = [
    one
    for one in OPERATORS.values()
    if callable(one.preconditions) and one.signature.arguments and set(one.signature.arguments) <= SAMPLES.keys()
]


def test_no_field_may_be_left_out():
    assert all(field.default is dataclasses.MISSING for field in dataclasses.fields(Operator))
    assert OPERATORS.keys() == set(Op)


@pytest.mark.parametrize("operator", STRICT, ids=lambda operator: operator.op.name)
def test_evaluation_preconditions_and_unfolding_agree(operator):
    signature = operator.signature
    for args in product(*[SAMPLES[kind] for kind in signature.arguments]):
        mode = Mode.HALF_EVEN if signature.takes_mode else None
        term = make(operator.op, *args, data=mode, sort=SORTS.get(signature.result, NUMBER))
        is_defined = Evaluator({}).holds(Definedness().of(term))
        try:
            value = Evaluator({}).evaluate(term)
        except Failure:
            assert not is_defined, term
            continue
        except LimitReached:
            is_real = operator.op in (Op.EXP, Op.LOG, Op.REAL_POWER)
            assert is_real or (operator.op is Op.EXP_BOUND and abs(args[0].data) > 10_000)
            continue
        assert is_defined, term
        if not isinstance(term.sort, ListSort):
            assert Evaluator({}).evaluate(Flattener(Deadline.after(60)).flat(term)) == value, term


@pytest.mark.parametrize(
    ("field", "stage"),
    [("preconditions", Definedness().of), ("unfolding", lambda term: Flattener(Deadline.after(60)).flat(term))],
)
def test_a_stage_refuses_an_operator_for_which_it_has_no_rule(monkeypatch, field, stage):
    monkeypatch.setitem(OPERATORS, Op.MOD, dataclasses.replace(OPERATORS[Op.MOD], **{field: Special.FORM}))
    with pytest.raises(UnknownOperator, match="MOD"):
        stage(make(Op.MOD, variable("x"), variable("y")))


def test_a_rule_may_not_hold_an_operator_of_the_proofs():
    with pytest.raises(UnknownOperator, match="MONTH_START"):
        Definedness().of(make(Op.MONTH_START, variable("x")))


def test_lean_has_no_notation_for_a_variable_that_nothing_binds():
    with pytest.raises(UnknownOperator, match="VAR"):
        Notation().write(variable("x"), NotationScope())
