from tests.invoices.made_up import cii, ubl
from tests.invoices.test_requests import policy_for


def test_an_invoice_is_held_approved_and_redeemed(site):
    (site.folder / "invoices.policy").write_text(policy_for("proofmint:en16931", "approval: {by: approver}"))
    server = site.start("invoices.policy")

    def send(text, path="/v1/gates/invoices"):
        return server.post("clerk", path, content=text.encode(), headers={"Content-Type": "application/xml"})

    held = send(ubl()).json()
    assert (held["answer"], send(cii()).json()["duplicate_of"]) == ("hold", held["id"])
    assert send("<Order/>").status_code == 422
    assert server.post("approver", f"/v1/decisions/{held['id']}/approve").status_code == 200
    assert [send(text, f"/v1/decisions/{held['id']}/redeem").is_success for text in (cii(), ubl())] == [False, True]
