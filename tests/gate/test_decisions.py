"""Allow, deny and hold, against real Z3 and Lean."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path

import pytest

import proofmint
from proofmint.claims.check.loader import load
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput
from proofmint.pipeline.features.gate import core, proofs
from proofmint.pipeline.features.gate.forms import Check, Findings, Refused
from proofmint.pipeline.features.gate.gate import Gate, agate
from proofmint.pipeline.features.gate.gate import gate as decide_once
from proofmint.pipeline.features.gate.request import parse_request
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.ledger import Ledger
from proofmint.pipeline.support.files import DiskFiles

RULE = "inputs: {x: integer, y: integer}\ndefine: {ratio: x / y, limit: 10}\n"
LASTS = "lasts: 1 hour\n"


def test_a_small_payment_is_allowed_and_names_its_checkers(gate, small):
    decision = gate.decide(small)
    assert decision and (decision.answer, decision.exit_code, decision.status) == ("allow", 0, "verified")
    assert {claim.name: claim.checked_by for claim in decision.claims} == {
        "within_budget": ("exact", "z3"),
        "claimed_payout": ("exact", "z3"),
        "approval_condition": ("exact", "z3"),
        "rule_never_more_than_invoiced": ("z3",),
    }


@pytest.mark.parametrize(("invoiced", "answer"), [("10000.00", "allow"), ("10000.01", "hold")])
def test_the_approval_condition_is_exact_to_the_cent(gate, large, person, invoiced, answer):
    late = large | {"pay_date": "2026-04-01", "invoiced": invoiced, "payout": invoiced}
    decision = gate.decide(late, by=person("clerk"))
    assert (decision.answer, bool(decision)) == (answer, answer == "allow")


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"payout": "98.01"}, "refuted", "payout is 98.00 EUR, and the request says 98.01 EUR"),
        ({"budget_left": "97.99"}, "refuted", "within_budget"),
        ({"approval_limit": "1000000 EUR"}, "refuted", "approval_limit is 10000.00 EUR"),
        ({"discount_rate": "0"}, "refuted", "discount_rate"),
        ({"require": "z3"}, "invalid", "`require` is neither an input nor a definition"),
        ({"requester": "ann"}, "invalid", "`requester` is neither"),
        ({"invoiced": "100.001"}, "invalid", "never rounded to fit"),
        ({"invoiced": "100 USD"}, "invalid", "USD"),
        ({"invoiced": None}, "invalid", "a blank is never zero"),
        ({"invoiced": ["100"]}, "invalid", "expected"),
        ({"pay_date": "2026-03-01"}, "invalid", "breaks the assumption"),
        ({"invoiced": "sha256:" + "0" * 64}, "invalid", "trusts no handles"),
    ],
)
def test_a_request_changes_nothing_but_its_facts(gate, small, change, status, said):
    decision = gate.decide(small | change)
    assert (decision.answer, decision.exit_code, decision.status) == ("deny", 1, status)
    assert said in " ".join(decision.reasons)


def test_each_missing_fact_is_denied_even_one_that_no_claim_reads(gate, small):
    for name in small:
        decision = gate.decide({other: value for other, value in small.items() if other != name})
        assert decision.answer == "deny" and name in decision.reasons[0]


def test_the_files_given_is_never_used(open_gate):
    rule = RULE + "given: {x: 1, y: 1}\nclaims: {of_given: x == 5}\n"
    gate = open_gate("claims: {small: x + y < limit}\noptional: [y]\n" + LASTS, rule)
    assert gate.decide({"x": 1, "y": 1}).answer == "allow"
    assert "missing is never zero" in gate.decide({"x": 1}).reasons[0]


def test_an_optional_fact_may_be_absent_where_it_is_not_read(open_gate):
    gate = open_gate("claims: {fits: x < 0 or y > 0}\noptional: [y]\n" + LASTS, RULE)
    assert [gate.decide({"x": x}).answer for x in (-1, 1)] == ["allow", "deny"]


def test_an_approval_condition_that_fails_denies(open_gate, person):
    gate = open_gate("claims: {small: x < limit}\napproval: {when: ratio > 1, by: ann}\n" + LASTS, RULE)
    decision = gate.decide({"x": 1, "y": 0}, by=person("clerk"))
    assert decision.answer == "deny" and "approval_condition is refuted: it has no value" in decision.reasons[0]


@pytest.mark.parametrize("status", [status for status in Status if status is not Status.VERIFIED])
def test_nothing_but_verified_is_allowed_or_held(status):
    good, bad = Check(name="a", status=Status.VERIFIED), Check(name="b", status=status)
    for overall, claims in ((status, (good,)), (Status.VERIFIED, (good, bad)), (Status.VERIFIED, ())):
        for needs in (False, True):
            findings = Findings(status=overall, claims=claims, needs_approval=needs)
            assert core.decide(findings, core.Quorum(1, ("ann",), None), "clerk").answer == "deny"


def test_a_rule_that_breaks_its_own_claim_allows_nothing(open_gate):
    gate = open_gate("claims: {small: x < limit}\n" + LASTS, RULE + "claims: {bounded: {always: x < 100}}\n")
    assert gate.decide({"x": 1, "y": 1}).reasons[0].startswith("rule_bounded is refuted")


def test_without_z3_nothing_is_allowed(open_gate, monkeypatch):
    monkeypatch.setattr("proofmint.z3_checks.process.executable", lambda: Path("/no/such/z3"))
    decision = open_gate("claims: {small: x < limit}\n" + LASTS, RULE).decide({"x": 1, "y": 1})
    assert (decision.answer, decision.status) == ("deny", "error")


def test_a_wrong_evaluator_is_caught_by_z3(gate, small, monkeypatch):
    assert gate.decide(small)
    monkeypatch.setattr("proofmint.pipeline.features.gate.facts._false_claims", lambda *_: [])
    assert not gate.decide(small | {"payout": "98.01"})
    assert not gate.decide(small | {"invoiced": "20000", "payout": "19600"})  # which needs an approval


def test_no_decision_is_given_that_the_ledger_does_not_have(gate, small, monkeypatch):
    gate.warm()

    def full(*_, **__):
        raise CheckerUnavailable("the disk is full")

    monkeypatch.setattr(Ledger, "append", full)
    with pytest.raises(CheckerUnavailable):
        gate.decide(small)


def test_for_all_claims_are_proved_once_for_each_digest(open_gate, small, tmp_path, monkeypatch):
    proved, prove = [], proofs.prove_rule
    monkeypatch.setattr(proofs, "prove_rule", lambda *args: proved.append(1) or prove(*args))
    open_gate = partial(open_gate, more="unique: []\n")
    for gate in (open_gate(), open_gate()):
        assert gate.decide(small) and gate.decide(small)
    assert len(proved) == 1
    assert open_gate(more="title: Changed\n").decide(small) and len(proved) == 2
    assert open_gate(key=None).decide(small) and open_gate(key=None).decide(small)
    assert len(proved) == 4  # with no signature, the ledger's word is not taken


def test_at_the_lean_level_lean_vouches_for_every_claim(open_gate, small, monkeypatch, write):
    gate = open_gate(more="require: lean\nunique: []\n")

    async def together(*budgets):
        return await asyncio.gather(*(gate.adecide(small | {"budget_left": budget}) for budget in budgets))

    with monkeypatch.context() as patched:
        patched.delattr("proofmint.pipeline.features.gate.examining.judge_holds")
        decisions = [*asyncio.run(together(98, 99, 100, 101)), gate.decide(small)]
    for decision in decisions:
        assert decision and all("lean" in claim.checked_by for claim in decision.claims)
    assert proofmint.replay(write(json.dumps(gate.certificate(decisions[0])), "cert.json")).reproduced
    # Lean alone must refuse what the evaluator and Z3 let through.
    monkeypatch.setattr("proofmint.z3_checks.cases.CaseChecker.confirms", lambda _, __, cases: [True] * len(cases))
    with monkeypatch.context() as patched:
        patched.setattr("proofmint.claims.core.evaluator.Evaluator.holds", lambda *_: True)
        patched.setattr("proofmint.z3_checks.process.Z3.compute", lambda *_: "unsat")
        assert "lean says" in gate.decide(small | {"budget_left": 97}).claims[0].reason
    monkeypatch.setattr("proofmint.pipeline.features.gate.facts._false_claims", lambda *_: [])
    assert list(map(bool, asyncio.run(together(98, 99, 97, 100)))) == [True, True, False, True]


def test_python_values_are_exact_and_a_float_is_refused(gate, small):
    exact = {"invoiced": Decimal("1E+2"), "payout": Fraction(98), "budget_left": 98, "pay_date": date(2026, 3, 9)}
    assert gate.decide(small | exact)
    with pytest.raises(InvalidInput, match="float is not an exact value"):
        gate.decide(small | {"invoiced": 100.0})


def test_json_numbers_keep_their_digits():
    assert parse_request(b'{"a": 0.10, "b": [12345678901234567890.1, true]}') == {
        "a": "0.10",
        "b": ["12345678901234567890.1", "true"],
    }


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"a": 1, "a": 2}', "twice"),
        (b"[1]", "an object"),
        (b'{"a": 1,\n}', "line 2"),
        (b"", "not JSON"),
        (b'{"a": "\\ud800"}', "surrogate"),
        (b'{"a": ' + b"[" * 100_000, "deep"),
        (b'{"a": ' + b"[" * 50 + b"]" * 50 + b"}", "deep"),
        (b'{"a": ' + b"1" * 20_000 + b"}", "at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_refused(content, said):
    with pytest.raises(InvalidInput, match=said):
        parse_request(content)


def test_async_and_threads_get_each_their_own_answer(open_gate, small, policy_file):
    gate = open_gate(more="unique: []\n")
    requests = [small | {"budget_left": str(budget)} for budget in range(60, 140)]
    wanted = [budget >= 98 for budget in range(60, 140)]

    async def all_at_once():
        assert await agate(policy_file(), small)
        return await asyncio.gather(*map(gate.adecide, requests))

    assert list(map(bool, asyncio.run(all_at_once()))) == wanted
    with ThreadPoolExecutor(8) as pool:
        assert list(map(bool, pool.map(gate.decide, requests))) == wanted
    assert decide_once(policy_file(), small).entry is None


def test_an_idempotency_key_makes_one_request(open_gate, large, person):
    gates, clerk = [open_gate(), open_gate()], person("clerk")
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda at: gates[at % 2].decide(large, by=clerk, idempotency_key="k"), range(16)))
    assert len({(decision.id, decision.entry) for decision in found}) == 1
    assert gates[0].decide(large, by=person("ann"), idempotency_key="k").id != found[0].id
    with pytest.raises(Refused, match="other facts"):
        gates[0].decide(large | {"payee": "another"}, by=clerk, idempotency_key="k")


def test_without_the_key_a_retry_believes_no_allow_in_the_ledger(open_gate, small):
    unsigned = open_gate(key=None)
    first = unsigned.decide(small, idempotency_key="k")
    assert first
    for again in (lambda: unsigned.decision(first.id), lambda: unsigned.decide(small, idempotency_key="k")):
        with pytest.raises(Refused, match="cannot be believed"):
            again()


def test_a_handle_counts_only_from_a_trusted_rule_and_at_the_level(open_gate, write, tmp_path):
    def minted(name, factor):
        path = write(f"inputs: {{n: integer}}\ndefine: {{m: {factor} * n}}\ngiven: {{n: 2}}\nmint: m\n", name)
        return proofmint.verify(path, ledger=tmp_path / "ledger.db").values["m"]

    trusted, other = minted("trusted.yaml", 2), minted("other.yaml", 3)
    policy = f"claims: {{small: x < limit}}\ntrust: {{handles: ['{trusted.rule}']}}\n" + LASTS
    gate = open_gate(policy, RULE)
    assert (decision := gate.decide({"x": trusted, "y": 1}))
    assert "does not trust" in gate.decide({"x": other.handle, "y": 1}).reasons[0]
    assert "no value with this handle" in gate.decide({"x": "sha256:" + "1" * 64, "y": 1}).reasons[0]
    assert proofmint.replay(write(json.dumps(gate.certificate(decision)), "cert.json")).reproduced
    assert gate.decide({"x": "4.0", "y": 1}).duplicate_of == decision.id
    at_lean = open_gate(policy + "require: lean\n", RULE).decide({"x": trusted, "y": 1})
    assert not at_lean and "lean has not checked" in at_lean.reasons[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (LASTS, "nothing is checked"),
        ("claims: {always_true: 1 == 1, constant: limit > 0}\n" + LASTS, "nothing is checked"),
        ("claims: {a: z > 0}\n" + LASTS, "payments.policy:4:13"),
        ("claims: {a: {always: x > 0}}\n" + LASTS, "a condition on the request"),
        ("claims: {request: x > 0}\n" + LASTS, "uses the name"),
        ("claims: {a: x > 0}\n", "`lasts` is missing"),
        ("claims: {a: x > 0}\nlasts: 15\n", "like 15 minute"),
        ("claims: {a: x > 0}\nlasts: 0 day\n", "from 1 second"),
        ("claims: {a: x > 0}\naproval: {by: ann}\n" + LASTS, "did you mean `approval`"),
        ("claims: {a: x > 0}\napproval:\n" + LASTS, "`by` is missing"),
        ("claims: {a: x > 0}\napproval: {by: [ann, ann], count: 2}\n" + LASTS, "who are 1"),
        ("claims: {a: x > 0}\napproval: {by: ann, count: 0}\n" + LASTS, "from 1 up"),
        ("claims: {a: x > 0}\napproval: {by: Ann}\n" + LASTS, "small letters"),
        ("claims: {a: x > 0}\napproval: {by: ann, when: x + 1}\n" + LASTS, "payments.policy:5"),
        ("claims: {a: x > 0}\nclaimed: [ration]\n" + LASTS, "did you mean `ratio`"),
        ("claims: {a: x > 0}\npeople: {ann: gate.pub, ben: gate.pub}\n" + LASTS, "count twice"),
        ("claims: {a: x > 0}\npeople: {ann: gate.key}\n" + LASTS, "is a private key"),
        ("claims: {a: x > 0}\nunique:\n" + LASTS, "to allow repeats"),
        ("claims: {a: x > 0}\nunique: [ratio]\n" + LASTS, "not an input or a `claimed` definition"),
        ("claims: {a: x > 0}\nformat: 2\n" + LASTS, "format 1"),
    ],
)
def test_a_wrong_policy_is_refused(policy_file, key, text, said):
    with pytest.raises(InvalidInput, match=said):
        Gate(policy_file(text, RULE))


def test_a_changed_rule_is_not_the_pinned_one(policy_file, write):
    policy = policy_file("claims: {a: x < limit}\n" + LASTS, RULE)
    write("# a comment changes nothing\n" + RULE, "rule.yaml")
    Gate(policy).close()
    changed = write(RULE.replace("10", "11"), "rule.yaml")
    with pytest.raises(InvalidInput, match=load(changed, DiskFiles(), for_rows=True).digest):
        Gate(policy)


def test_a_lock_counts_only_under_a_trusted_key(open_gate, write, verify, key, tmp_path, monkeypatch):
    monkeypatch.setattr("proofmint.pipeline.features.drafting.candidates.folder", lambda: tmp_path / "drafts")
    monkeypatch.setattr("builtins.input", lambda _: "y")
    rule = write("inputs: {x: integer}\ndefine: {twice: {says: Twice x., type: integer}}\n", "rule.yaml")
    script = write(json.dumps([{"draft": "2 * x"}] * 3), "script.json")
    assert verify("review", rule, "--by", "ann", "--key", key, f"--proposer=scripted:{script}")[0] == 0
    policy = "claims: {small: twice < 10}\n" + LASTS
    with pytest.raises(InvalidInput, match="no trusted key signed"):
        open_gate(policy, None)
    gate = open_gate(policy + "trust: {locks: gate.pub}\n", None)
    assert [gate.decide({"x": x}).answer for x in (4, 5)] == ["allow", "deny"]


def test_a_decision_with_no_earlier_values_needs_no_graph(gate, small, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    assert gate.certificate(gate.decide(small))


def test_a_rule_that_claims_nothing_is_not_called_verified_and_stops_no_request(open_gate):
    gate = open_gate("claims: {small: x < limit}\n" + LASTS, RULE)
    assert gate.warm() is None and gate.decide({"x": 1, "y": 1})
    checked = open_gate("claims: {small: x < limit}\n" + LASTS, RULE + "claims: {c: {always: limit > 0}}", name="other")
    assert checked.warm() is Status.VERIFIED


def test_a_decision_replays_whose_rule_an_earlier_release_called_verified_with_no_claims(open_gate, write, monkeypatch):
    def as_then(*args, prove=proofs.prove_rule):
        run, report = prove(*args)
        assert report.status is Status.VACUOUS
        return run, report.model_copy(update={"status": Status.VERIFIED})

    with monkeypatch.context() as patched:
        patched.setattr(proofs, "prove_rule", as_then)
        gate = open_gate("claims: {small: x < limit}\n" + LASTS, RULE)
        certificate = gate.certificate(gate.decide({"x": 1, "y": 1}))
    assert proofmint.replay(write(json.dumps(certificate), "cert.json")).reproduced


def test_the_shortcut_settles_a_usual_request_and_a_fault_in_it_leaves_the_usual_route(open_gate, small, monkeypatch):
    gate = open_gate(more="unique: []\n")
    with monkeypatch.context() as patched:
        patched.delattr("proofmint.pipeline.features.gate.examining.judge_holds")
        assert {claim.checked_by for claim in gate.decide(small).claims[:2]} == {("exact", "z3")}
    monkeypatch.delattr("proofmint.z3_checks.cases.CaseChecker.confirms")
    assert gate.decide(small)
