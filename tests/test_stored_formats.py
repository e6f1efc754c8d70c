"""One sample of each stored format, in format_1/. Never make them again: if a test fails, so do users' own files.

The keys there were made for these samples, and guard nothing.
"""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import proofmint
from proofmint.claims.check.loader import load
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.records.approvals import signer_of
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.signing import read_private, read_public

SAMPLES = Path(__file__).with_name("format_1")
TRUST = SAMPLES / "gate.pub"


def statement(name):
    return json.loads(base64.b64decode(json.loads((SAMPLES / name).read_text())["payload"]))


def printed(capsys, *arguments):
    assert run_command([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def old_ledger(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript((SAMPLES / "ledger.sql").read_text())
    return tmp_path / "old.db"


def test_a_claim_file_keeps_its_verdicts_its_digest_and_its_handle():
    report, then = proofmint.verify(SAMPLES / "claim.yaml"), statement("claims.json")["predicate"]["findings"]
    assert report and report.values["charge"].value == "16.07"
    assert {claim.name: claim.status for claim in report.claims} == {c["name"]: c["status"] for c in then["claims"]}
    assert (report.rule, report.values["charge"].handle) == (then["rule"], then["values"]["charge"]["handle"])


def test_a_lock_still_holds_and_its_signature_too():
    assert proofmint.verify(SAMPLES / "words.yaml").values["shipping"].value == "5.00"
    (approval,) = load(str(SAMPLES / "words.yaml"), DiskFiles()).approvals
    assert signer_of(approval, [ann := read_public(SAMPLES / "ann.pub")]) == ann.key_id


@pytest.mark.parametrize(("kind", "rows"), [("claims", None), ("table", SAMPLES / "rows.csv"), ("decision", None)])
def test_a_certificate_replays(kind, rows):
    replay = proofmint.replay(SAMPLES / f"{kind}.json", trust=TRUST, rows=rows)
    assert replay.reproduced and (replay.kind, replay.signature) == (kind, "trusted"), replay.to_json()
    assert bool(replay) == (kind != "decision")


def test_groups_replay_with_their_keys_compared_as_text():
    replay = proofmint.replay(SAMPLES / "grouped.json", rows=SAMPLES / "lines.csv")
    assert replay and replay.report.rows.total == 4 and "may be one key or two" in replay.notes[0]


def test_the_key_files_are_a_pair_with_the_id_that_signatures_name():
    (signature,) = json.loads((SAMPLES / "claims.json").read_text())["signatures"]
    assert read_private(SAMPLES / "gate.key").key_id == read_public(TRUST).key_id == signature["keyid"]


def test_a_ledger_and_its_export_pass_the_audit_against_the_checkpoint(old_ledger, capsys):
    checks = ("--trust", TRUST, "--checkpoint", SAMPLES / "checkpoint.json")
    live = printed(capsys, "ledger", "audit", "--ledger", old_ledger, *checks)
    assert printed(capsys, "ledger", "audit", SAMPLES / "export.jsonl", *checks) == live
    kinds = {entry["kind"] for entry in printed(capsys, "ledger", "list", "--ledger", old_ledger)["entries"]}
    assert kinds == {"certificate", "token", "decision", "approval", "outcome", "redemption", "revocation"}
    (token,) = printed(capsys, "token", "list", "--ledger", old_ledger, "--key", SAMPLES / "gate.key")["tokens"]
    assert (token["name"], token["state"]) == ("clerk", "revoked")


def test_a_policy_keeps_its_digest_and_a_redeemed_allow_stays_spent(old_ledger):
    then = statement("decision.json")["predicate"]
    with proofmint.Gate(SAMPLES / "gate.policy", key=SAMPLES / "gate.key", ledger=old_ledger) as gate:
        old, new = gate.decision(then["id"]), gate.decide(json.loads((SAMPLES / "request.json").read_text()))
    assert (old.state, old.redemption.by, [vote.by for vote in old.votes]) == ("redeemed", "clerk", ["ann"])
    assert (new.duplicate_of, new.policy_digest) == (then["id"], then["policy_digest"])


def test_the_record_of_a_program_runs_again():
    with proofmint.Calculator() as calculator:
        again = calculator.run_again((SAMPLES / "run.json").read_bytes())
    assert (again.status, again.value) == ("computed", "27")


def test_each_format_carries_its_version():
    """But for keys, which are standard PEM."""
    for name in ("claim.yaml", "gate.policy", "words.yaml.lock"):
        assert {"format: 1", "format: '1'", 'format: "1"'} & set((SAMPLES / name).read_text().splitlines())
    for name in ("run.json", "export.jsonl"):
        assert json.loads((SAMPLES / name).read_text().splitlines()[0])["format"] == 1
    for kind in ("claims", "table", "decision", "checkpoint"):
        assert statement(f"{kind}.json")["predicateType"] == f"urn:proofmint:{kind}:1"


@pytest.mark.parametrize(("name", "command"), [("claim.yaml", []), ("run.json", ["run", "--replay"])])
def test_a_later_format_is_refused(write, capsys, name, command):
    write((SAMPLES / "rule.yaml").read_text(), "rule.yaml")
    later = (SAMPLES / name).read_text().replace("format: 1", "format: 2").replace('"format": 1', '"format": 2')
    assert run_command([*command, write(later, name)]) == 2
    assert "format 1" in "".join(capsys.readouterr())
