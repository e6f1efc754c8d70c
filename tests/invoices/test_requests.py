import hashlib
import json
from pathlib import Path

import pytest

import proofmint
from proofmint.claims.check.loader import load
from proofmint.pipeline.features.gate.identity import Identity, Role
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.signing import generate
from tests.invoices.made_up import cii, ubl

CLERK = Identity("clerk", frozenset({Role.REQUESTER}), "token")
OURS = 'claims: {known: present(payee_account) and payee_account == "DE02120300000000202051"}'


def policy_for(rule, claims=""):
    digest = load(rule, DiskFiles(), for_rows=True).digest
    return f"name: invoices\nrule: {rule}\ndigest: {digest}\nlasts: 1 hour\n{claims}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("gate")


@pytest.fixture(scope="module")
def gate(folder):
    (folder / "invoices.policy").write_text(policy_for("proofmint:en16931", OURS))
    with proofmint.Gate(
        folder / "invoices.policy", key=generate(folder / "gate"), ledger=folder / "ledger.db"
    ) as opened:
        yield opened


def test_a_policy_checks_the_standard_without_naming_it(gate):
    [reason] = gate.decide(cii("B-1", amount_due="0.01").encode()).reasons
    assert reason.startswith("BR-CO-16 is refuted") and "99.69" in reason
    assert gate.decide(ubl("B-1", account="12345").encode()).reasons[0].startswith("known is refuted")
    near = gate.decide(ubl("B-1", vat="0.01").encode())
    assert (near.answer, near.tolerated) == ("allow", ("breakdown.vat",))


def test_the_same_invoice_in_another_form_is_a_duplicate(gate):
    first = gate.decide(ubl("B-2").encode())
    assert gate.decide(cii("b-2", prepaid="1.00").encode()).duplicate_of == first.id
    assert gate.decide(ubl("B-2", root="CreditNote").encode())


def test_an_allow_is_for_the_very_bytes(gate, folder, write):
    sent, other = Path(write(ubl("B-3"), "sent.xml")), Path(write(ubl("B-3") + "<!-- -->", "other.xml"))
    decision, cert = gate.decide(sent, by=CLERK), folder / "allow.json"
    assert decision.request["e-invoice"] == f"sha256:{hashlib.sha256(sent.read_bytes()).hexdigest()}"
    cert.write_text(json.dumps(gate.certificate(decision)))
    offline = [proofmint.allowed(cert, one, trust=folder / "gate.pub", policy="invoices") for one in (sent, other)]
    assert [one.reason for one in offline] == [None, "it was allowed for other facts: e-invoice differs"]
    assert [proofmint.replay(cert, rows=one).reproduced for one in (sent, other)] == [True, False]
    with pytest.raises(proofmint.Refused, match="e-invoice differs"):
        gate.redeem(decision.id, other, by=CLERK)
    assert gate.redeem(decision.id, sent, by=CLERK).redemption.by == "clerk"
    with pytest.raises(proofmint.InvalidInput, match="only the gate itself"):
        gate.decide(decision.request | {"invoice_number": "B-4"})


@pytest.mark.parametrize(("sent", "reason"), [(b"<Order/>", "no UBL or CII"), (b"%PDF-", "PDF"), ("a.xml", "pathlib")])
def test_what_is_no_invoice_gets_no_decision(gate, sent, reason):
    with pytest.raises(proofmint.InvalidInput, match=reason):
        gate.decide(sent)


def test_a_rule_of_ones_own_reads_the_fields_that_it_names_and_only_in_its_currency(write):
    rule = write("inputs: {lines: {list: {fields: {amount: EUR}}}}\ndefine: {line_total: sum(l.amount for l in lines)}")
    with proofmint.Gate(write(policy_for(rule, "claims: {small: line_total < 500 EUR}"), "own.policy")) as gate:
        allowed, wrong, foreign = (
            gate.decide(one.encode()) for one in (ubl(), ubl(line_total="1"), ubl(currency="USD"))
        )
    assert (allowed.answer, allowed.request.keys()) == ("allow", {"lines", "line_total", "e-invoice"})
    assert wrong.reasons[0].startswith("claimed_line_total is refuted")
    assert (foreign.answer, "USD" in foreign.reasons[0]) == ("deny", True)
