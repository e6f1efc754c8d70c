from tests.invoices.made_up import ubl
from tests.invoices.test_requests import policy_for


def test_an_agent_sends_an_invoice_by_its_path_under_the_root(in_memory, write):
    agent = in_memory(policies=(write(policy_for("proofmint:en16931"), "invoices.policy"),))
    write(ubl(), "right.xml"), write(ubl(amount_due="0.01"), "wrong.xml")
    answers = [agent("ask_gate", policy="invoices", request=name) for name in ("right.xml", "wrong.xml", "../gone.xml")]
    assert [answer["status"] for answer in answers] == ["allow", "deny", "invalid"]
    rule = write("use: proofmint:en16931", "ours.yaml")
    assert agent("check_table", path=rule, table="wrong.xml")["status"] == "refuted"
