"""The kernel's rule for rows, against forged theorems, plans for other rows, and counts that do not add up."""

import pickle
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from proofmint.claims.check.loader import load
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import Disagreement
from proofmint.claims.lower.computed_rows import ComputedRows
from proofmint.claims.lower.integer_columns import Amounts
from proofmint.claims.lower.loops.bodies import leaf_variable
from proofmint.claims.lower.plan import Range
from proofmint.claims.lower.rows import EvaluatedRow, EvaluatedRows, RowProgram, RowRule
from proofmint.claims.lower.running import PlanRunner
from proofmint.claims.lower.stated_rows import RowStater
from proofmint.pipeline.kernel.rows import (
    check_columns,
    check_plan,
    count_rows,
    from_worker,
    join_rows,
    on_all_rows,
    on_rows,
)
from proofmint.pipeline.support.files import DiskFiles
from proofmint.proposer.planning import draft_plan

from .test_kernel import LEAN, Z3, World, by_lean, forgeries, rejects

RULE = "inputs: {x: {type: integer, min: 0}}\ndefine: {y: x + 1}\ngiven: {x: 0}\nclaims: {small: x < 5, odd: x == 1}"
ROWS = [(1, 2), (2, 9), (7, 8), (3, 4)]  # The second claims a wrong value, and the third breaks the claim `small`.


@pytest.fixture
def world(write, z3_checkers):
    return World(load(write(RULE), DiskFiles()), z3_checkers)


@pytest.fixture
def check(world):
    rule, claims = world.file.rule, {name: claim.condition.term for name, claim in world.claims.items()}
    names = {"inputs": ("x",), "claimed": ("y",), "counted": ("small",)}
    return RowRule(
        rule=rule, digest="d", level=Z3, constants={}, results=rule.definitions, claims=claims, codes={}, **names
    )


def evaluated(world, check, rows=ROWS):
    together = EvaluatedRows(check, tuple(EvaluatedRow(check, {"x": Fraction(x)}, {"y": Fraction(y)}) for x, y in rows))
    return together, world.prove(together.obligation)


def drafted(request, least=-9, most=9, step=Fraction(1)):
    ranges = {leaf_variable(at): Range(step, least, most) for at in range(len(request.leaves))}
    return PlanRunner(draft_plan(request.terms, ranges))


def on_columns(check, rows, choose=drafted):
    cells = {name: Amounts(np.array(column)) for name, column in zip("xy", zip(*rows, strict=True), strict=False)}
    return ComputedRows(RowProgram(check, cells, Deadline.after(60)), cells, len(rows), choose)


def computed(world, check, rows=ROWS):
    rows = on_columns(check, rows)
    (plan,) = rows.plans
    return rows, check_plan(world.checkers.z3, plan, Deadline.after(60))


@pytest.mark.parametrize(("path", "names"), [(evaluated, ("exact", "z3")), (computed, ("z3",))])
def test_only_right_rows_are_verified_and_only_by_their_own_theorem(world, check, path, names):
    (rows, theorem), (_, another) = path(world, check), path(world, check, ROWS[:1])
    judged = on_rows(rows, [theorem])
    assert (judged.is_verified.tolist(), judged.checked_by) == ([True, False, False, True], names)
    assert [count_rows(check, claim, judged.verdicts[claim]) for claim in (None, "small", "odd")] == [2, 3, 1]
    for wrong in ([], [another], [theorem, another], *zip(forgeries(theorem))):
        rejects(on_rows, rows, wrong)
    rows, theorem = path(world, replace(check, level=LEAN))
    rejects(on_rows, rows, [theorem])
    rows, theorem = path(world, check, [(7, 8)])
    assert not on_rows(rows, [theorem]).verdicts


def test_lean_vouches_only_for_the_rows_that_it_was_given(world, check):
    rows, theorem = computed(world, replace(check, level=LEAN))
    others = on_columns(rows.check, ROWS[:1], lambda _: PlanRunner(rows.plans[0]))
    accepted = check_columns(SimpleNamespace(accepts=lambda _: True, version="4"), rows)
    assert on_rows(rows, [theorem, accepted]).checked_by == ("z3", "lean")
    assert check_columns(SimpleNamespace(accepts=lambda _: False, version="4"), rows) is None
    rejects(on_rows, others, [theorem, accepted])
    rejects(on_rows, rows, [by_lean(rows.in_columns)])


def test_a_plan_runs_only_on_the_rows_that_it_was_proved_for(check):
    assert on_columns(check, [(10, 11), (1, 2), (1, -10)]).is_sound.tolist() == [False, True, False]

    def turned(request):
        plan = drafted(request).plan
        return PlanRunner(
            replace(plan, results={term: replace(one, step=-one.step) for term, one in plan.results.items()})
        )

    for wrong in (
        lambda request: drafted(request, step=Fraction(1, 10)),
        lambda request: drafted(replace(request, terms=request.terms[1:])),
        lambda request: drafted(replace(request, leaves=[*request.leaves, None])),
        turned,
    ):
        with pytest.raises(Disagreement):
            on_columns(check, ROWS, wrong)


def test_each_plan_that_took_a_row_needs_its_theorem(world, check):
    rows = on_columns(check, [(1, 2), (50, 51)], lambda request: drafted(request, most=9 + 90 * len(request.tried)))
    first, second = (check_plan(world.checkers.z3, plan, Deadline.after(60)) for plan in rows.plans)
    assert on_rows(rows, [first, second]).is_verified.tolist() == [True, False]
    for wrong in ([first], [second], [first, first]):
        rejects(on_rows, rows, wrong)


def test_a_constant_stands_for_a_column_only_if_all_rows_have_it(check):
    rows, stater = on_columns(check, [(1, 2), (1, 3), (2, 3)]), RowStater(check)
    assert "#0" not in rows.alike(np.arange(2), stater, ["#0"]).in_columns.condition.free
    with pytest.raises(Disagreement):
        _ = rows.alike(np.arange(3), stater, ["#0"]).in_columns


def test_no_row_is_verified_that_is_illegal_or_was_not_compared(world, check):
    rows, theorem = computed(world, check, [(-1, 0), (1, 2)])
    assert rows.is_sound.tolist() == [False, True] and len(on_rows(rows, [theorem]).is_verified) == 1
    rows, theorem = computed(world, check, [(-1, 0)])
    rejects(on_rows, rows, [theorem])
    rows, feedback = evaluated(world, check, [(-1, 0)])
    rejects(on_rows, rows, [feedback])
    rows, theorem = computed(world, check, [(1,)])
    rejects(on_rows, rows, [theorem])
    mixed = EvaluatedRows(check, tuple(evaluated(world, one)[0].rows[0] for one in (check, replace(check))))
    rejects(on_rows, mixed, [world.prove(mixed.obligation)])


def test_a_table_is_verified_only_if_the_counts_of_its_own_check_add_up(world, check):
    def verdicts(check):
        rows, theorem = evaluated(world, check)
        return on_rows(rows, [theorem]).verdicts

    first, second, strange = verdicts(check), verdicts(check), verdicts(replace(check, counted=()))
    both = join_rows(first[None], second[None])
    assert [on_all_rows(check, None, both, total) for total in (4, 5)] == [both, None]
    assert on_all_rows(check, None, None, 0) is None
    rejects(on_all_rows, check, None, both, 3)
    for wrong in (first["small"], strange[None], world.verdict("small"), *forgeries(second[None])):
        rejects(join_rows, first[None], wrong)
        rejects(count_rows, check, None, wrong)
    rejects(join_rows, first[None], first[None])


def test_only_a_verdict_on_rows_comes_back_from_a_worker(world, check):
    rows, theorem = evaluated(world, check)
    sent = pickle.loads(pickle.dumps(on_rows(rows, [theorem]).verdicts[None]))
    rejects(count_rows, check, None, sent)
    assert count_rows(check, None, from_worker(sent)) == 2
    rejects(count_rows, replace(check, level=LEAN), None, from_worker(sent))
    rejects(from_worker, world.verdict("small"))
    rejects(from_worker, SimpleNamespace(**vars(sent)))
