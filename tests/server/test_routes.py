"""What each route does, and whom it lets in."""

import json
import re
import subprocess
import sys

import pytest

from proofmint.pipeline.features.gate.offline import allowed
from proofmint.pipeline.features.gate.tokens import Tokens
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.frontends.server.app import ROUTERS
from proofmint.pipeline.frontends.server.config import Config
from proofmint.pipeline.frontends.server.guard import RateLimiter

ALL, REVIEWERS = "requester approver auditor", "approver auditor"
WHO_MAY = {
    "GET /v1/gates": ALL,
    "POST /v1/gates/{policy}": "requester",
    "GET /v1/queue": REVIEWERS,
    "GET /v1/decisions/{id}": ALL,
    "GET /v1/decisions/{id}/certificate": ALL,
    "POST /v1/decisions/{id}/approve": "approver",
    "POST /v1/decisions/{id}/reject": "approver",
    "POST /v1/decisions/{id}/redeem": "requester",
    "GET /v1/reviews/{id}": ALL,
    "POST /v1/reviews/{id}/approve": "approver",
    "POST /v1/reviews/{id}/reject": "approver",
    "GET /v1/values/{handle}": ALL,
    "GET /v1/ledger": REVIEWERS,
    "GET /v1/ledger/{number}": REVIEWERS,
    "POST /v1/verify": "requester",
    "POST /v1/batch": "requester",
    "GET /v1/jobs/{id}": ALL,
    "GET /v1/jobs/{id}/results": ALL,
    "GET /metrics": "auditor",
    "GET /openapi.json": ALL,
    "GET /review": REVIEWERS,
    "POST /review/sign-out": REVIEWERS,
    "GET /review/decisions/{id}": REVIEWERS,
    "POST /review/decisions/{id}": "approver",
    "GET /review/decisions/{id}/certificate.json": REVIEWERS,
    "GET /review/wordings/{id}": REVIEWERS,
    "POST /review/wordings/{id}": "approver",
    "GET /review/ledger": REVIEWERS,
    "GET /review/ledger/{number}": REVIEWERS,
}
OPEN = {"GET /health", "GET /health/live", "GET /", "GET /review/style.css", "POST /review/sign-in"}
ACCOUNT_OF = {"requester": "clerk", "approver": "approver", "auditor": "auditor"}
SUM = {"files": {"sum.yaml": "define: {total: 0.1 + 0.2}\nmint: total\n"}}


def test_the_table_above_has_every_route():
    routes = {f"{method} {route.path}" for router in ROUTERS for route in router.routes for method in route.methods}
    assert routes == WHO_MAY.keys() | OPEN


@pytest.mark.parametrize("route", WHO_MAY)
def test_a_route_refuses_no_token_and_each_wrong_role(server, route):
    from proofmint.pipeline.frontends.server.review.sessions import COOKIE, Sessions

    method, path = re.sub(r"\{\w+\}", "1", route).split()
    sessions = Sessions(server.site.key)

    def with_session(account):
        cookie = sessions.begin(server.site.tokens[account].split("_")[1])
        headers = {"Cookie": f"{COOKIE}={cookie}", "Origin": server.url}
        return server.call(None, method, path, headers, data={"mark": sessions.form_mark(cookie)}).status_code

    def with_token(account):
        return server.call(account, method, path).status_code

    own, other = (with_session, with_token) if path.startswith("/review") else (with_token, with_session)
    assert server.call(None, method, path).status_code == 401
    assert server.call(None, method, path, {"Authorization": "Bearer pm1_wrong"}).status_code == 401
    for role, account in ACCOUNT_OF.items():
        assert other(account) == 401
        assert own(account) in ((200, 303, 404, 422) if role in WHO_MAY[route].split() else (403,))


def test_a_payment_is_held_approved_and_redeemed_once(server, large, write):
    held = server.ask(large)
    path = f"/v1/decisions/{held['id']}"
    assert held["answer"] == "hold" and held["requester"] == "clerk"
    assert held["id"] in [one["id"] for one in server.get("approver", "/v1/queue").json()["decisions"]]
    assert server.post("clerk", f"{path}/redeem", large).status_code == 409
    approved = server.post("approver", f"{path}/approve", {"comment": "Seen."}).json()
    assert allowed(approved["certificate"], large, trust=server.site.folder / "gate.pub", policy="payments")
    assert held["id"] not in server.get("approver", "/v1/queue").text
    assert server.post("clerk", f"{path}/redeem", large | {"payout": "12250.01"}).status_code == 409
    assert server.post("intern", f"{path}/redeem", large).status_code == 403
    assert [server.post("clerk", f"{path}/redeem", large).status_code for _ in range(2)] == [200, 409]
    assert server.get("clerk", path).json()["state"] == "redeemed"
    assert server.get("intern", path).status_code == 404
    assert run_command(["replay", write(server.get("auditor", f"{path}/certificate").text, "cert.json")]) == 3
    found = server.get("auditor", "/v1/ledger", params={"q": held["id"][:8]}).json()["entries"]
    assert [entry["kind"] for entry in found] == ["redemption", "outcome", "approval", "decision"]
    assert server.get("auditor", f"/v1/ledger/{held['entry']}").json()["content"] == held["certificate"]


def test_only_an_allow_has_a_status_of_success(server, large, small):
    def said(response):
        return response.status_code, response.json()["state"]

    def sent(request):
        response = server.post("clerk", "/v1/gates/payments", request, headers={"Idempotency-Key": str(request)})
        path = f"/v1/decisions/{response.json()['id']}"
        assert said(server.get("clerk", path)) == said(response)
        return said(response), path

    assert sent(small | {"payout": "1"})[0] == (403, "denied")
    (held, to_reject), (granted, to_redeem) = sent(large), sent(small)
    assert (held, granted) == ((409, "waiting"), (200, "allowed"))
    assert said(server.post("approver", f"{to_reject}/reject")) == sent(large)[0] == (403, "rejected")
    assert server.post("clerk", f"{to_redeem}/redeem", small).status_code == 200
    assert sent(small)[0] == (403, "redeemed")


def test_identity_comes_from_the_token(server, large):
    held = server.ask(large, "treasurer")
    approve = f"/v1/decisions/{held['id']}/approve"
    assert server.post("treasurer", approve).status_code == 403
    assert server.post("treasurer", approve, {"by": "approver"}).status_code == 422
    assert server.post("approver", approve.replace("approve", "reject")).json()["state"] == "rejected"


def test_a_json_number_is_not_a_float(server, small):
    body = json.dumps(small).replace('"98.00"', "98.000000000000000001")
    assert server.post("clerk", "/v1/gates/payments", content=body).json()["answer"] == "deny"
    assert (
        server.post("clerk", "/v1/gates/payments", content=body.replace("0000000000000001", "")).json()["answer"]
        == "allow"
    )


def test_idempotency_keys(server, large):
    key = {"Idempotency-Key": "invoice 17"}
    assert server.ask(large, headers=key)["id"] == server.ask(large, headers=key)["id"] != server.ask(large)["id"]
    assert server.post("clerk", "/v1/gates/payments", large | {"payee": "x"}, headers=key).status_code == 409
    assert len({server.post("clerk", "/v1/verify", SUM, headers=key).json()["id"] for _ in range(2)}) == 1
    assert server.post("clerk", "/v1/verify", SUM | {"require": "z3"}, headers=key).status_code == 409


def test_a_verified_value_is_found_by_its_handle_and_built_on(server, write):
    job = server.post("clerk", "/v1/verify", SUM).json()
    handle = job["report"]["values"]["total"]["handle"]
    value = server.get("auditor", f"/v1/values/{handle}").json()
    assert (job["status"], value["value"], value["signed_by_this_server"]) == ("verified", "0.3", True)
    assert server.get("intern", f"/v1/jobs/{job['id']}").status_code == 404
    files = {
        "b.yaml": f"use: in/x.yaml\ngiven: {{x: '{handle}'}}\nclaims: {{it: x == 0.3}}",
        "in/x.yaml": "inputs: {x: number}",
    }
    built = server.post("clerk", "/v1/verify", {"files": files}).json()
    assert built["status"] == "verified"
    assert run_command(["replay", write(json.dumps(built["certificate"]), "cert.json")]) == 0
    refuted = server.post("clerk", "/v1/verify", {"files": {"a.yaml": "claims: {a: 1 == 2}"}}).json()
    assert (refuted["status"], refuted["entry"]) == ("refuted", None)


def test_an_upload_may_use_the_library(server):
    for name, status in (("day_counts", "verified"), ("../payment", "invalid")):
        files = {"a.yaml": f"use: proofmint:{name}\nclaims: {{adds_up: 1 + 1 == 2}}"}
        assert server.post("clerk", "/v1/verify", {"files": files}).json()["status"] == status


def test_an_upload_reaches_no_file_of_the_server(server):
    folder = server.site.folder
    (folder / "problem.smt2").write_text("(assert false)(check-sat)")
    for path in ("payment.yaml", str(folder / "payment.yaml"), "../site/payment.yaml"):
        for text in (
            f"use: {path}\nclaims: {{a: approval_limit > 0}}",
            f"claims: {{a: {{smtlib: {path.replace('payment.yaml', 'problem.smt2')}, expect: unsat}}}}",
        ):
            job = server.post("clerk", "/v1/verify", {"files": {"a.yaml": text}}).json()
            assert (
                job["status"] == "invalid" and "not among the uploaded files" in job["report"]["errors"][0]["message"]
            )
        assert server.post("clerk", "/v1/verify", {"files": {"a.yaml": ""}, "entry": path}).status_code == 422
    including = {
        "a.yaml": "claims: {a: {smtlib: p.smt2, expect: unsat}}",
        "p.smt2": f'(include "{folder}/problem.smt2")',
    }
    assert server.post("clerk", "/v1/verify", {"files": including}).json()["status"] == "invalid"
    table = {"rule": ("a.yaml", f"use: {folder}/payment.yaml"), "rows": ("rows.csv", "payout\n1\n")}
    assert "not among the uploaded files" in server.post("clerk", "/v1/batch?wait=60", files=table).text


def test_a_table_is_checked_as_a_job(server, write):
    rows = "n;twice;id\n1;2;a\n2;5;b\n"
    files = {"rule": ("r.yaml", "use: n.yaml\ndefine: {twice: 2 * x}"), "uses": ("n.yaml", "inputs: {x: integer}")}
    files, reading = (
        files | {"rows": ("rows.csv", rows)},
        {"reading": json.dumps({"columns": {"x": "n"}, "ignore": ["id"]})},
    )
    started = server.post("clerk", "/v1/batch", files=files, data=reading)
    assert started.status_code == 202 and started.json()["status"] is None
    job = server.get("clerk", started.headers["Location"], params={"wait": 60}).json()
    assert (job["status"], job["report"]["rows"]["verified"], job["report"]["rows"]["refuted"]) == ("refuted", 1, 1)
    assert "refuted" in server.get("clerk", started.headers["Location"] + "/results").text.splitlines()[2]
    assert job["report"]["rows"]["unchecked_columns"] == [{"header": "id", "ignored": True}]
    for wrong in ("[", '{"colums": {}}', '{"settled": {}}', '{"decimal": "dot"}'):
        assert server.post("clerk", "/v1/batch", files=files, data={"reading": wrong}).status_code == 422


def test_the_totals_rows_of_a_table_can_be_named(server):
    rule, rows = "inputs: {x: integer}\ndefine: {y: x}", "who,x,y\nA,1,1\nB,2,2\nTotal,3,3\nC,1,1\n"
    files = {"rule": ("r.yaml", rule), "rows": ("rows.csv", rows)}
    for said, count in (("none", 4), ("4", 3)):
        reading = {"reading": json.dumps({"totals_rows": said})}
        job = server.post("clerk", "/v1/batch?wait=60", files=files, data=reading).json()
        assert job["report"]["rows"]["verified"] == count
    joins = "inputs: {x: {list: integer}}\ndefine: {y: len(x)}\ntable: {join: {x: {table: t, on: [who]}}}"
    job = server.post("clerk", "/v1/batch?wait=60", files=files | {"rule": ("r.yaml", joins)}).json()
    assert job["status"] == "invalid" and "the server takes one table" in job["report"]["errors"][0]["message"]


def test_an_approved_draft_gives_a_lock_with_which_the_file_verifies(server, in_words):
    job = server.post("treasurer", "/v1/verify", in_words).json()
    assert job["status"] != "verified" and not job["report"]["values"]
    path = f"/v1/reviews/{job['review']}"
    drafts = {draft["draft"]: draft["id"] for draft in server.get("approver", path).json()["wordings"][0]["drafts"]}
    right = {"drafts": [drafts["0 if total >= 50 USD else 5 USD"]]}
    assert server.get("intern", path).status_code == 404
    assert server.post("treasurer", f"{path}/approve", right).status_code == 403
    for wrong in ([], list(drafts.values()), [*right["drafts"], "another"]):
        assert server.post("approver", f"{path}/approve", {"drafts": wrong}).status_code == 409
    lock = server.post("approver", f"{path}/approve", right).json()["answer"]["lock"]
    assert server.post("approver", f"{path}/reject").status_code == 409
    again = server.post("clerk", "/v1/verify", {"files": in_words["files"] | {"shipping.yaml.lock": lock}}).json()
    assert again["report"]["values"]["shipping"]["value"] == "0.00"
    assert again["report"]["wordings"][0]["approved_by"] == "approver"


def test_a_body_past_the_limit_is_refused(server):
    assert server.post("clerk", "/v1/gates/payments", content=b" " * (2**20 + 1)).status_code == 413
    for path in ("/v1/gates/payments", "/v1/verify"):
        chunks = (b" " * 2**16 for _ in range(33))  # with no declared length
        assert (
            server.post("clerk", path, content=chunks, headers={"Content-Type": "application/json"}).status_code == 413
        )


def test_health_and_metrics(server, small):
    server.ask(small)
    assert (server.get(None, "/health").json(), server.get(None, "/health/live").status_code) == ({"status": "ok"}, 204)
    metrics = server.get("auditor", "/metrics").text
    assert re.search(r'proofmint_decisions_total\{answer="allow",policy="payments"\} [1-9]', metrics)
    assert "clerk" not in metrics and server.url.startswith("http://127.0.0.1:")


def test_a_revoked_token_stops_working(server, eventually):
    tokens = Tokens(server.site.ledger, server.site.key)
    server.site.tokens["leaver"], grant = tokens.create("leaver", ["auditor"])
    assert server.get("leaver", "/v1/gates").json()["gates"][0]["claimed"] == ["payout"]
    tokens.revoke(grant.id)
    assert eventually(lambda: server.get("leaver", "/v1/gates").status_code == 401, 10)


def test_schemathesis_finds_no_server_error(server, large, tmp_path):
    held = server.ask(large)
    token, _ = Tokens(server.site.ledger, server.site.key).create("fuzzer", ["requester", "approver", "auditor"])
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\ninclude-path = "/v1/gates/{{policy}}"\nparameters = {{ policy = "payments" }}\n'
        f'[[operations]]\ninclude-path-regex = "/v1/decisions"\nparameters = {{ id = "{held["id"]}" }}\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    flags = ["-c", checks, "-n", "12", "--seed", "1", "--phases", "examples,coverage,fuzzing"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *flags]
    done = subprocess.run(
        [*command, "-H", f"Authorization: Bearer {token}"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 and int(re.search(r"(\d+) generated", done.stdout)[1]) > 300, done.stdout + done.stderr
    assert "Traceback" not in server.log.read_text()


def test_a_rate_is_spent_and_comes_back(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("proofmint.pipeline.frontends.server.guard.time.monotonic", lambda: clock[0])
    buckets = RateLimiter(2, 3)
    assert [buckets.spend(key) for key in "aaaab"] == [True, True, True, False, True]
    clock[0] = 0.5
    assert [buckets.spend("a") for _ in range(2)] == [True, False]


@pytest.mark.parametrize("address", ["http://example.invalid/hook", "ftp://localhost/", "hook", "https://a.invalid:x/"])
def test_a_webhook_is_https_or_local(address):
    with pytest.raises(ValueError, match=r"https|Port"):
        Config(policies=(), key="", ledger="", webhook=address)


def test_serve_says_what_it_lacks(monkeypatch, capsys):
    for arguments, said in ((["serve"], "give --key"), (["serve", "--allow-unsandboxed"], "No such option")):
        assert run_command(arguments) == 2 and said in capsys.readouterr().err
    without = "import sys; sys.modules.update(fastapi=None, uvicorn=None, starlette=None, prometheus_client=None)\n"
    without += (
        "from proofmint.pipeline.frontends.cli.entry import run_command as run; print(run(['--help']), run(['serve']))"
    )
    done = subprocess.run([sys.executable, "-c", without], capture_output=True, text=True, timeout=120)
    assert done.stdout.endswith("0 4\n") and 'pip install ".[server]"' in done.stderr
