"""The tools, on a server in this process."""

import os
import sqlite3
from contextlib import closing

import pytest
from mcp import MCPError

from proofmint.pipeline.frontends.mcp import handles
from proofmint.pipeline.frontends.mcp.root import RootFolder
from proofmint.pipeline.support.signing import generate

PAY = """
inputs: {hours: {type: hour, min: 0, max: 80, places: 2}, rate: {type: USD/hour, min: 0, max: 500, places: 2}}
define: {pay: 'round(hours * rate, 0.01 USD, half_up)'}
given: {hours: 37.77, rate: 20}
mint: [pay]
"""
SPLIT = """
inputs: {total: integer, parts: {list: integer}}
define: {first: 'parts[0]'}
given: {total: 10}
mint: [first]
claims: {adds_up: sum(parts) == total}
"""
CANARY = "canary-7f3a: [unclosed"


def codes(answer):
    return [error["code"] for error in answer["errors"]]


def test_compute_converts_units_and_never_says_yes_to_a_false_condition(agent):
    assert agent("compute", expression="1.5 hour", unit="minute")["result"]["value"] == "90"
    assert agent("compute", expression="0.1 + 0.2 != 0.3")["status"] == "refuted"
    failed = agent("compute", expression="1 / 0")
    assert failed["status"] == "refuted" and "zero" in failed["reason"] and "result" not in failed


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ({"expression": "1 USD + 1 EUR"}, "unit-mismatch", "EUR"),
        ({"expression": "x", "inputs": {"x": 0.1}}, "bad-value", "float"),
        ({"expression": "x", "inputs": {"x": "sha256:" + "0" * 64}}, "bad-value", "no value with this handle"),
        ({"expression": "1", "input": {}}, "schema", "did you mean `inputs`"),
        ({"expression": 1}, "schema", "`expression`"),
        ({"expression": "1", "require": "none"}, "schema", "'z3' or 'lean'"),
        ({"expression": "x", "inputs": {"x": "\ud800"}}, "schema", "surrogate"),
        ({"expression": "solve(x == 1, x)"}, "syntax", "`algebra`"),
    ],
)
def test_a_mistake_is_a_diagnostic(agent, arguments, code, said):
    answer = agent("compute", **arguments)
    assert codes(answer) == [code] and said in answer["errors"][0]["message"]


def test_an_unknown_tool_or_resource_is_an_error_of_the_protocol(agent):
    with pytest.raises(MCPError, match="did you mean `compute`"):
        agent("compte")
    with pytest.raises(MCPError, match="no tool"):
        agent("ask_gate", policy="payments", request={})
    with pytest.raises(MCPError, match="only resource"):
        agent.ask("read_resource", "proofmint://other")


def test_a_stored_rule_takes_the_agents_facts_and_handles(agent, write):
    write(PAY, "rules/pay.yaml")
    assert agent("list_files")["files"] == ["rules/pay.yaml"]
    rule = agent("read_rule", path="rules/pay.yaml")["text"]
    assert "half_up" in rule and "37.77" not in rule
    hours = agent("compute", expression="90 minute")["result"]["handle"]
    checked = agent(
        "verify", text=f"{{use: rules/pay.yaml, given: {{hours: '{hours}', rate: 20}}, mint: pay}}", explain=True
    )
    pay = checked["values"]["pay"]
    assert (pay["value"], pay["sources"], checked["explanation"][0]["name"]) == ("30.00", [hours], "pay")
    assert agent("look_up", handle=pay["handle"])["result"] == pay
    rules = [agent("read_rule", path="rules/pay.yaml")["rule"]]
    asked = "I worked 90 minutes at $20 an hour."
    assert agent("render", text=f"{{{pay['handle']}}}", rules=rules, user_words=asked)["text"] == "30.00 USD"
    assert agent("render", text=f"{{{hours}}}", rules=rules)["refusals"][0]["code"] == "other-rule"
    assert agent("verify", path="rules/pay.yaml")["values"]["pay"]["value"] == "755.40"
    assert codes(agent("verify")) == codes(agent("verify", path="a", text="b")) == ["schema"]


def test_a_call_may_raise_the_level_and_never_lower_it(in_memory):
    agent = in_memory()
    weak = agent("compute", expression="2 + 2")["result"]["handle"]
    assert agent("compute", expression="x", inputs={"x": weak}, require="lean")["status"] == "unknown"
    strict = in_memory(require=handles.Level.LEAN)
    assert "lean" in strict("compute", expression="2 + 2", require="z3")["result"]["checked_by"]


def test_the_oldest_handle_is_forgotten_and_says_so(in_memory, monkeypatch):
    monkeypatch.setattr(handles, "MOST_REMEMBERED", 2)
    agent = in_memory()
    made = [agent("compute", expression=str(n))["result"]["handle"] for n in range(3)]
    assert [agent("look_up", handle=handle)["status"] for handle in made] == ["invalid", "verified", "verified"]


def test_a_value_that_cannot_be_recorded_is_given_to_nobody(in_memory, tmp_path):
    handle = in_memory()("compute", expression="6 * 7")["result"]["handle"]
    agent = in_memory(ledger=str(tmp_path / "ledger.db"))
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as database:
        [table] = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%entries'")
        database.execute(f"CREATE TRIGGER full BEFORE INSERT ON {table[0]} BEGIN SELECT RAISE(FAIL, 'full'); END")
    answer = agent("compute", expression="6 * 7")
    assert answer["status"] == "error" and "result" not in answer
    assert agent("look_up", handle=handle)["status"] == "invalid"


def test_a_table_is_checked_from_a_file_or_from_text(agent, write):
    write(PAY, "pay.yaml"), write("hours,rate,pay\n10,20,200.00\n10,20,200.01\n", "rows.csv")
    checked = agent("check_table", path="pay.yaml", table="rows.csv")
    assert (checked["status"], checked["rows"]["file"], checked["rows"]["problems"][0]["row"]) == (
        "refuted",
        "rows.csv",
        3,
    )
    rate = agent("compute", expression="20 USD/hour")["result"]["handle"]
    how = {"values": {"rate": rate}, "columns": {"hours": "Zeit"}, "decimal": "comma"}
    assert agent("check_table", path="pay.yaml", table_text="Zeit;pay\n1,5;30,00\n", **how)["status"] == "verified"
    how |= {"values": {"rate": agent("compute", expression="20.125 USD/hour")["result"]["handle"]}, "ignore": ["id"]}
    rule = PAY.replace("500, places: 2", "500")
    checked = agent("check_table", text=rule, table_text="id;Zeit;pay\n1;8;161,00\n", **how)
    assert (checked["status"], checked["rows"]["unchecked_columns"][0]["ignored"]) == ("verified", True)
    assert codes(agent("check_table", path="pay.yaml", table="-")) == ["io"]
    assert agent("check_table", path="pay.yaml", table_text="")["status"] == "invalid"
    table = {"text": "inputs: {x: integer}\ndefine: {y: x}", "table_text": "who,x,y\nA,1,1\nB,2,2\nTotal,3,3\nC,1,1\n"}
    assert [agent("check_table", totals_rows=said, **table)["rows"]["verified"] for said in ("none", "4")] == [4, 3]
    rule = "inputs: {hours: {list: number}}\ndefine: {n: len(hours)}\ntable: {join: {hours: {table: t, on: [pay]}}}"
    joined = {"text": rule, "table_text": "pay,n\nnone,0\n", "table_options": {"t": {"totals_rows": "none"}}}
    assert agent("check_table", tables={"t": "rows.csv"}, **joined)["rows"]["tables"][0]["unmatched"] == 2
    assert codes(agent("check_table", tables={"t": "../rows.csv"}, **joined)) == ["io"]


@pytest.fixture(params=["with POSIX flags", "without them, as on Windows"])
def fenced(in_memory, tmp_path, write, request, monkeypatch):
    """The root is a folder beside a file with a canary, which an error message would quote."""
    if "Windows" in request.param:
        monkeypatch.delattr(os, "O_NOFOLLOW"), monkeypatch.setattr(os, "supports_dir_fd", set())
    root = tmp_path / "root"
    write(PAY, "root/pay.yaml")
    for name in ("secret.yaml", "root-other/secret.yaml", "root/.env", "root/.git/config.yaml", "root/other.key"):
        write(CANARY, name)
    generate(root / "gate")
    (root / "gate.key").rename(root / "signing.yaml")
    links = {
        "link.yaml": "../secret.yaml",
        "up": "..",
        "env.yaml": ".env",
        "loop.yaml": "loop.yaml",
        "ok.yaml": "pay.yaml",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.link(root / "signing.yaml", root / "hard.yaml"), write(CANARY, "root/OTHER.KEY")
    os.mkfifo(root / "pipe.yaml")
    return in_memory(root=root, key=root / "signing.yaml", ledger=str(root / "ledger.db"))


def test_no_route_reads_a_file_outside_the_root_or_a_secret_inside_it(fenced, tmp_path):
    outside = ["../secret.yaml", str(tmp_path / "secret.yaml"), "link.yaml", "up/secret.yaml", "..\\secret.yaml"]
    inside = [".env", "env.yaml", ".git/config.yaml", "other.key", "signing.yaml", "ledger.db", "ledger.db-wal"]
    inside += ["hard.yaml", "OTHER.KEY", "ledger.db-shm"]
    odd = ["../root-other/secret.yaml", "proofmint:../../secret", "loop.yaml", "pipe.yaml", ".", "a" * 5000]
    for path in outside + inside + odd:
        for answer in (
            fenced("verify", path=path),
            fenced("read_rule", text=f"use: '{path}'"),
            fenced("list_obligations", text=f"claims: {{c: {{smtlib: '{path}', expect: sat}}}}"),
            fenced("check_table", path="pay.yaml", table=path),
            fenced("run_python", program="1", path=path, finds="x"),
        ):
            assert codes(answer) == ["io"] and "canary" not in str(answer), (path, answer)
    assert codes(fenced("verify", path="a\0b")) == ["io"]
    assert fenced("list_files")["files"] == ["ok.yaml", "pay.yaml"]


def test_the_refusal_does_not_tell_whether_a_file_outside_exists(fenced):
    there, absent = (fenced("verify", path=f"../{name}.yaml")["errors"][0]["message"] for name in ("secret", "absent"))
    assert there.replace("secret", "absent") == absent


def test_links_and_whole_paths_that_stay_inside_work(fenced, tmp_path):
    for path in ("ok.yaml", "up/root/pay.yaml", str(tmp_path / "root" / "pay.yaml")):
        assert fenced("verify", path=path)["status"] == "verified"


def test_a_table_is_read_on_any_system(fenced, write):
    write("hours,rate,pay\n10,20,200.00\n", "root/rows.csv")
    assert fenced("check_table", path="pay.yaml", table="rows.csv")["status"] == "verified"


@pytest.mark.parametrize("swapped", ["folder", "folder/rule.yaml"])
def test_a_link_that_appears_after_the_check_leads_nowhere(fenced, tmp_path, write, monkeypatch, swapped):
    write(PAY, "root/folder/rule.yaml"), write(CANARY, "outside/folder/rule.yaml")
    checked = RootFolder._real

    def check_and_swap(root, name):
        inside, path = checked(root, name), tmp_path / "root" / swapped
        if not path.is_symlink():
            path.rename(tmp_path / "moved"), path.symlink_to(tmp_path / "outside" / swapped)
        return inside

    monkeypatch.setattr(RootFolder, "_real", check_and_swap)
    answer = fenced("check_table", text=PAY, table="folder/rule.yaml")
    assert codes(answer) == ["io"] and "canary" not in str(answer)


def test_with_no_root_there_is_only_the_library(in_memory, write, monkeypatch, tmp_path):
    write(PAY, "pay.yaml"), monkeypatch.chdir(tmp_path)
    agent = in_memory(root=None)
    assert "--root" in agent("verify", path="pay.yaml")["errors"][0]["message"]
    listed = agent("list_files")
    assert not listed["files"] and "proofmint:vat_invoice" in listed["library"]
    assert "inputs:" in agent("read_rule", text="use: proofmint:vat_invoice")["text"]


def test_algebra_says_what_a_prover_confirmed(agent):
    solved = agent(
        "algebra", expression="solve(net * (1 + vat) == 120 USD, net)", inputs={"vat": "20%"}, symbols={"net": "USD"}
    )
    assert (solved["status"], solved["results"]) == ("verified", ["100.00 USD"])
    assert all("z3" in claim["checked_by"] for claim in solved["claims"])
    assert agent("algebra", expression="1 + 1")["status"] == "invalid"


def test_a_programs_value_has_no_handle_until_a_claim_checks_it(agent):
    ran = agent("run_python", program="[total - 3, 3]", inputs={"total": "10"})
    assert (ran["status"], ran["value"]) == ("computed", ["7", "3"]) and "handle" not in str(ran)
    assert agent("render", text=f"It is {{{ran['digest']}}}")["status"] == "refused"
    assert agent("look_up", handle=ran["digest"].replace("computed", "sha256"))["status"] == "invalid"
    wrong = agent("run_python", program="[total - 3, 4]", text=SPLIT, finds="parts")["checked"]
    assert (wrong["status"], wrong["values"]) == ("refuted", {})
    first = agent("run_python", program="[total - 3, 3]", text=SPLIT, finds="parts")["checked"]["values"]["first"]
    assert (first["value"], first["rests_on"]["user_words"]) == ("7", ["7", "3"])
    assert codes(agent("run_python", program="1", text=SPLIT)) == ["schema"]


def test_a_long_call_does_not_hold_up_compute(in_memory, monkeypatch):
    monkeypatch.setenv("PROOFMINT_SANDBOX_SECONDS", "3")
    agent = in_memory()
    assert agent("compute", expression="2 + 2")["status"] == "verified"  # Starting Z3 can take seconds.
    endless = agent.portal.start_task_soon(agent.client.call_tool, "run_python", {"program": "while True: pass"})
    assert agent("compute", expression="1 + 1")["status"] == "verified" and not endless.done()
    assert endless.result().structured_content["failure"] == "time"
