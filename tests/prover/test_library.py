"""The Lean library, and what Python takes for granted about it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import proofmint
from proofmint.claims.core.binding import all_below, function, iterate
from proofmint.claims.core.digits import to_digits
from proofmint.claims.core.obligations import Obligation
from proofmint.claims.core.rule import Input
from proofmint.claims.core.terms import BOOL, NUMBER, ListSort, Mode, Op, choose, item, make, variable
from proofmint.claims.core.types import PURE_NUMBER, Domain
from proofmint.claims.lower import citations, digit_facts, facts, list_facts, states
from proofmint.prover import library, names, toolchain
from proofmint.prover.notation import ATOM, mode_name
from proofmint.prover.statement import RenderedStatement
from proofmint.z3_checks.process import executable

ROOT = Path(__file__).resolve().parents[2]
a, b, n, i, j = map(variable, "abnij")
p, xs = variable("p", BOOL), variable("xs", ListSort(NUMBER))
weight, keep = function(lambda at: item(xs, at)), function(lambda at: item(xs, at) > a)
total = iterate(n, a, lambda so_far, at: so_far * b + item(xs, at))
flag = iterate(n, p, lambda so_far, at: so_far & (item(xs, at) > b))
every, share = all_below(n, lambda at: item(xs, at) > a), make(Op.SHARE, n, weight, a, b, i)
other_test, other_turn = function(lambda at: at < b), function(lambda x: function(lambda at: x - item(xs, at)))
doubled = iterate(n, xs, lambda so_far, at: make(Op.JOIN, so_far, so_far, sort=xs.sort))
PARTS = [(function(part, "state", xs.sort), *doubled.args) for part in (lambda s: item(s, j), lambda s: item(s, j) > a)]
rounded = to_digits(a, n, i, Mode.HALF_EVEN)

FACTS = [
    *(fact for part in PARTS for fact in (states.part_start(*part), states.part_step(i, *part))),
    states.part_as_loop(other_turn, *PARTS[0]),
    *(facts.rounding(mode, a) for mode in Mode),
    *(facts.rounding_keeps_order(mode, a, b) for mode in Mode),
    *(facts.congruence(shape, a, b) for shape in (weight, keep)),
    *(facts.extreme(make(op, a, b)) for op in (Op.MIN, Op.MAX)),
    *(fact(loop) for loop in (total, flag) for fact in (facts.loop_start, lambda loop: facts.loop_step(loop, i))),
    *(fact(a) for fact in (facts.month_of, facts.month_starts_on_a_day, facts.month_start_exactly)),
    *(fact(a, n) for fact in (facts.quotient, facts.quotient_sign, facts.root, facts.months_apart, facts.leap_days)),
    *(fact(a, n) for fact in (facts.power_sign, facts.power_zero, facts.power_negative, facts.power_size)),
    *(fact(a, i, n) for fact in (facts.power_step, facts.power_order_in_base, facts.power_order_in_exponent)),
    facts.above_threshold(a, b, n),
    facts.power_bernoulli(a, n),
    facts.power_of_sum(a, i, n),
    facts.months_on_average(a),
    facts.branch(choose(p, a, b)),
    facts.rational_root(a, (b, i, j)),
    facts.all_at(every, i),
    facts.all_or_failing(every),
    facts.count_bounds(n, keep),
    facts.kept_place(make(Op.NTH_PLACE, n, keep, i)),
    facts.loop_over_kept(n, keep, a, total.args[2]),
    facts.all_of_kept(n, keep, function(lambda at: item(xs, at) < b)),
    facts.shares_add_up(n, weight, a, b),
    facts.share_near_quota(share),
    facts.shares_follow_weights(share, j),
    facts.shares_mirror(share, j),
    citations.product_between(a, b, i, j),
    citations.power_of_product(a, b, n),
    citations.power_of_power(a, i, j, n),
    citations.induction(n, keep),
    citations.same_loops(*total.args, i, j, other_turn, b),
    citations.same_alls(n, keep, i, other_test),
    citations.same_places(n, keep, a, i, other_test, j),
    citations.first_failing(n, keep),
    citations.kept_before(n, keep, i),
    citations.place_of_kept(n, keep, i),
    citations.sums_commute(n, weight, i, other_turn),
    citations.periodic_sum(n, weight, b, i, j),
    citations.square_of_sum(n, weight, function(lambda at: at + a), function(lambda at: at * b)),
    list_facts.part_of_sum(n, weight, a, b, function(lambda at: at * b)),
    list_facts.groups_add_up(n, function(lambda x: function(lambda y: x < y)), weight, other_turn, weight),
    list_facts.sorted_place(n, weight, i),
    list_facts.sorted_ascends(n, weight, i, j),
    list_facts.sorted_has(n, weight, i),
    list_facts.sum_of_sorted(n, weight, function(lambda at: at * b)),
    list_facts.all_of_sorted(n, weight, keep),
    list_facts.same_orders(n, weight, a, i, function(lambda at: at * b), j),
    list_facts.workdays_are_whole(n, weight, a),
    list_facts.workdays_rise(n, weight, a, b),
    list_facts.workday_counts(n, weight, a, i, b),
    list_facts.workdays_near_weekdays(n, weight, a, b),
    list_facts.workdays_without_holidays(n, weight, a, b),
    list_facts.nth_workday(n, weight, i),
    *(digit_facts.digits_error(to_digits(a, n, i, mode)) for mode in Mode),
    *(digit_facts.digits_mirror(to_digits(a, n, i, mode), b) for mode in Mode),
    digit_facts.digits_sign(rounded),
    digit_facts.digits_order(rounded, b),
    digit_facts.digits_twice(rounded, Mode.UP),
    digit_facts.digits_between(rounded, b, j),
    *(fact(a) for fact in (digit_facts.shortest_error, digit_facts.shortest_keeps_float)),
    *(fact(a, b) for fact in (digit_facts.shortest_order, digit_facts.shortest_mirror)),
    digit_facts.shortest_of_short(a, b, j),
    digit_facts.product_on_grid(a, b, i, j),
    digit_facts.product_near(a, b, i, j, n, n + 1, n + 2, n + 3),
    digit_facts.quotient_size(a, b, i, j),
    digit_facts.quotient_near(a, b, i, j, n, n + 1, n + 2, n + 3),
    digit_facts.quotient_gap(a, b, i, j, n),
]


@pytest.mark.parametrize("fact", FACTS, ids=lambda fact: fact.source)
def test_each_fact_that_z3_is_given_is_a_theorem_in_lean(prove, fact):
    variables = tuple(Input(var, Domain(PURE_NUMBER)) for var in (a, b, n, i, j, p, xs))
    rendered = RenderedStatement(Obligation("fact", variables, (), fact.statement))

    def written(argument):
        if isinstance(argument, tuple):
            return f"[{', '.join(map(written, argument))}]"
        return (
            mode_name(argument)
            if argument in Mode.__members__.values()
            else rendered.notation.write(argument, rendered.scope, ATOM)
        )

    proof = f"fun a b n i j p xs => {fact.source} {' '.join(map(written, fact.arguments))}"
    answer = prove(rendered.statement, proof)
    assert hasattr(answer, "axioms"), answer


def test_no_fact_is_left_out_of_that():
    source = "".join(path.read_text() for path in (ROOT / "lean/Proofmint").glob("*Facts.lean"))
    stated = set(re.findall(r"^theorem (\w+)", source, re.MULTILINE))
    assert stated - {fact.source.removeprefix("Fact.") for fact in FACTS} == {
        "by_induction",
        "by_refuting",
        "same_truth",
    }
    for path in (Path(module.__file__) for module in (facts, citations, digit_facts, list_facts, states)):
        makers = re.findall(r"^def ([a-z]\w*)\(.*\) -> Fact:", path.read_text(), re.MULTILINE)
        assert [name for name in makers if not re.search(rf"{path.stem}\.{name}\b", Path(__file__).read_text())] == []


def test_a_citation_states_the_fact_that_it_names():
    citable = [fact for fact in FACTS if fact.source.removeprefix("Fact.") in citations._CITABLE]
    assert len({fact.source for fact in citable}) == len(citations._CITABLE)
    named = []
    for fact in citable:
        arguments = fact.arguments
        if fact.source in ("Fact.digits_order", "Fact.digits_mirror", "Fact.digits_between"):
            arguments = (to_digits(a, n, i, arguments[0]), b, *([j] if "between" in fact.source else []))
        named.append(citations.Citation(fact.source, arguments))
    assert list(map(citations.cited, named)) == citable
    with pytest.raises(ValueError, match="another term"):
        citations.cited(citations.Citation("Fact.digits_order", (a + b, b)))


def _plain_lean(path):
    tools = toolchain.ensure()
    environment = os.environ | {"LEAN_PATH": str(library.ensure(tools))}
    done = subprocess.run([tools.lean, path], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_indexed_theorem_exists_and_needs_only_the_three_axioms(tmp_path):
    rows = [line.split("|")[1] for line in (ROOT / "docs/theorems.md").read_text().splitlines() if line[:3] == "| `"]
    theorems = re.findall(r"`([\w.]+)`", " ".join(rows))
    (path := tmp_path / "Axioms.lean").write_text(
        "import Proofmint\nimport Checker.Rows\n" + "".join(f"#print axioms Proofmint.{name}\n" for name in theorems)
    )
    used = re.findall(r"[\w.]+", " ".join(re.findall(r"axioms: \[(.*?)\]", _plain_lean(path), re.DOTALL)))
    assert len(theorems) > 50
    assert set(used) == {"propext", "Classical.choice", "Quot.sound"}


def test_every_word_that_lean_reserves_is_escaped(tmp_path):
    (path := tmp_path / "Tokens.lean").write_text(
        "import Proofmint\nimport Lean\nopen Lean Proofmint\n"
        "#eval show CoreM Unit from do for word in (Parser.getTokenTable (← getEnv)).values do IO.println word\n"
    )
    reserved = [word for word in _plain_lean(path).split() if re.fullmatch(r"[A-Za-z_]\w*", word, re.ASCII)]
    assert "theorem" in reserved
    assert [word for word in reserved if names.identifier(word) == word] == []


def test_emitted_files_show_the_rule_and_pass_plain_lean_and_z3(tmp_path):
    assert proofmint.verify(ROOT / "examples/income_tax.yaml", require="lean", emit=tmp_path, cache=False)
    for claim in ("a_raise_never_lowers_tax", "mint_tax"):
        assert "def taxable (wages : Rat)" in (tmp_path / f"{claim}.lean").read_text()
        assert _plain_lean(tmp_path / f"{claim}.lean") == ""
        assert subprocess.check_output([executable(), tmp_path / f"{claim}.smt2"], text=True).split() == ["unsat"]


def test_lake_builds_the_root_with_no_sorry(tmp_path):
    shutil.copytree(ROOT / "lean", tmp_path / "lean")
    for name in ("lakefile.lean", "lake-manifest.json", "lean-toolchain"):
        shutil.copy(ROOT / name, tmp_path)
    tools = toolchain.ensure().lean.parent
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([tools / "lake", "build"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "sorry" not in done.stdout, done.stdout + done.stderr
    built = {path.stem for path in (tmp_path / ".lake/build").rglob("*.olean")}
    assert built == {path.stem for path in (ROOT / "lean").rglob("*.lean")}
