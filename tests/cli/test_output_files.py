import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import proofmint
from proofmint.pipeline.frontends.cli.entry import run_command
from proofmint.pipeline.records.output_kinds import CERTIFICATE, RESULTS
from proofmint.pipeline.support.output_files import OutputFile, write_cache_entry

CLAIM = "inputs: {x: integer}\ndefine: {y: 2 * x}\ngiven: {x: 2}\nmint: [y]\n"
COMMANDS = {
    "cert": "claim.yaml --cert out.json",
    "html": "claim.yaml --html out.html",
    "eval": "eval 1+1 --cert out.json",
    "table": "batch claim.yaml rows.csv --cert out.json",
    **{form: f"batch claim.yaml rows.csv --out out.{form}" for form in ("csv", "tsv", "xlsx", "parquet")},
}
each_output = pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("claim.yaml").write_text(CLAIM)
    Path("rows.csv").write_text("x,y\n1,2\n")
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def verify(line):
    return run_command(line.split())


def output_of(line):
    return Path(line.split()[-1])


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)  # noqa: PTH116


@each_output
def test_an_output_is_private_and_a_later_one_keeps_its_mode(line):
    out = output_of(line)
    assert (verify(line), mode_of(out)) == (0, 0o600)
    out.chmod(0o640)
    assert (verify(line), mode_of(out)) == (0, 0o640)
    assert sorted(os.listdir()) == ["claim.yaml", out.name, "rows.csv"]  # noqa: PTH208


@each_output
@pytest.mark.parametrize("content", [b"x,y\n1,2\n", b'{"payload": 1}', b"<!doctype html>", b"PK\3\4", b"PAR1\xff\0"])
def test_another_file_is_neither_replaced_nor_removed(line, content, capsys):
    output_of(line).write_bytes(content)
    assert verify(line) == 2
    assert "not overwritten" in "".join(capsys.readouterr())
    assert verify(f"{line} --wrong") == 2
    assert output_of(line).read_bytes() == content


@each_output
def test_no_earlier_output_outlasts_a_wrong_flag_setting_or_file(line, monkeypatch):
    def remains():
        return output_of(line).exists() and 'class="banner invalid"' not in output_of(line).read_text("latin-1")

    for wrong in ("--timout 5", "--timeout 0", "--key missing.key", "--require"):
        assert (verify(line), verify(f"{line} {wrong}"), remains()) == (0, 2, False), wrong
    assert verify(line) == 0
    Path("claim.yaml").write_text("define: [")
    assert (verify(line.replace("1+1", "1+")), remains()) == (2, False)
    Path("claim.yaml").write_text(CLAIM)
    assert verify(line) == 0
    monkeypatch.setenv("PROOFMINT_CONFIG", "missing.toml")
    assert (verify(line), remains()) == (2, False)


@pytest.mark.parametrize(
    ("line", "wrong"),
    [
        (COMMANDS["csv"], COMMANDS["csv"].replace("batch", "bacth")),
        (COMMANDS["eval"], COMMANDS["eval"].replace("eval", "evl")),
        (COMMANDS["html"], f"chekc {COMMANDS['html']}"),
        (COMMANDS["cert"], f"validate {COMMANDS['cert']}"),
    ],
)
def test_no_earlier_output_outlasts_a_mistyped_command(line, wrong):
    assert (verify(line), verify(wrong), output_of(line).exists()) == (0, 2, False)


@pytest.mark.parametrize(
    "wrong", ["inspect --cert out.json", "replya out.json --cert out.json", "chekc --cert out.json"]
)
def test_a_mistyped_command_keeps_a_certificate_that_may_be_its_input(wrong):
    assert (verify(COMMANDS["cert"]), verify(wrong), Path("out.json").exists()) == (0, 2, True)


def test_an_output_of_another_kind_is_kept():
    assert verify("claim.yaml --cert c.json --html p.html --ledger records.db") == 0
    assert verify("ledger export --ledger records.db --out e.json") == 0
    assert verify("ledger checkpoint --ledger records.db --out k.json") == 0
    writers = {
        "c.json": "claim.yaml --cert",
        "p.html": "claim.yaml --html",
        "e.json": "ledger export --ledger records.db --out",
        "k.json": "ledger checkpoint --ledger records.db --out",
    }
    for name in writers:
        before = Path(name).read_bytes()
        assert [verify(f"{line} {name}") for own, line in writers.items() if own != name] == [2, 2, 2]
        assert Path(name).read_bytes() == before
        assert (verify(f"{writers[name]} {name}"), mode_of(name)) == (0, 0o600)


def test_a_failed_export_keeps_a_backup_and_removes_a_certificate():
    assert verify("claim.yaml --ledger records.db") == 0
    for line in ("export --out e.json", "checkpoint --out k.json", "export 1 --out c.json"):
        assert verify(f"ledger {line} --ledger records.db") == 0
        assert verify(f"ledger {line} --ledger missing.db") != 0
    assert sorted(path.name for path in Path().glob("*.json")) == ["e.json", "k.json"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_earlier_results_that_are_the_input_are_kept(link):
    assert verify("batch claim.yaml rows.csv --out first.csv") == 0
    before = Path("first.csv").read_bytes()
    link("first.csv", "alias.csv")
    for names in ("first.csv --out first.csv", "first.csv --out alias.csv", "alias.csv --out first.csv"):
        assert (verify(f"batch claim.yaml {names}"), verify(f"batch claim.yaml {names} --wrong")) == (2, 2)
    assert Path("first.csv").read_bytes() == Path("alias.csv").read_bytes() == before


def test_results_that_come_in_on_standard_input_are_kept():
    assert verify("batch claim.yaml rows.csv --out out.csv") == 0
    command = [sys.executable, "-m", "proofmint", "batch", "claim.yaml", "-", "--out", "out.csv"]
    with Path("out.csv").open("rb") as rows:
        assert subprocess.run(command, stdin=rows, capture_output=True).returncode == 2
    assert "verified" in Path("out.csv").read_text()


def test_results_that_a_user_has_added_to_are_kept():
    assert verify("batch claim.yaml rows.csv --out out.csv") == verify("batch claim.yaml rows.csv --out out.xlsx") == 0
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",my note\n"))
    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("notes")["A1"] = "mine"
    book.save("out.xlsx")
    assert verify("batch claim.yaml rows.csv --out out.csv") == verify("batch claim.yaml rows.csv --out out.xlsx") == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [("x,y,", "owner,x,y,"), ("1,2,", "1,2 (ask Bo),"), ("verified,,", "verified,seen,"), ("0\n", "0\nmy note\n")],
)
def test_results_with_any_edit_are_kept_also_by_a_run_that_fails(old, new):
    assert verify("batch claim.yaml rows.csv --out out.csv") == 0
    Path("out.csv").write_text(edited := Path("out.csv").read_text().replace(old, new))
    for line in ("claim.yaml rows.csv", "missing.yaml rows.csv", "claim.yaml rows.csv --wrong"):
        assert (verify(f"batch {line} --out out.csv"), Path("out.csv").read_text()) == (2, edited)


@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx", "parquet"])
def test_unchanged_results_under_a_name_with_no_record_are_replaced(form):
    assert verify(f"batch claim.yaml rows.csv --out out.{form}") == 0
    Path(f"out.{form}").rename(f"moved.{form}")
    assert verify(f"batch claim.yaml rows.csv --out moved.{form}") == 0


@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("verified,,", "verified,seen,"), (",0\n", ",0,note\n")])
def test_edited_results_under_a_name_with_no_record_are_kept(old, new):
    assert verify("batch claim.yaml rows.csv --out out.csv") == 0
    Path("copy.csv").write_bytes(Path("out.csv").read_text().replace(old, new).encode())
    assert verify("batch claim.yaml rows.csv --out copy.csv") == 2


def test_a_workbook_that_a_script_has_edited_is_kept_under_any_name():
    assert verify("batch claim.yaml rows.csv --out out.xlsx") == 0
    book = openpyxl.load_workbook("out.xlsx")
    book.active["A2"] = "corrected"
    book.save("copy.xlsx")
    assert verify("batch missing.yaml rows.csv --out copy.xlsx") == 2 and Path("copy.xlsx").exists()


def test_a_flag_that_takes_one_value_drops_none(capsys):
    assert verify("batch claim.yaml rows.csv --sheet x --sheet y") == 2
    assert "one value" in "".join(capsys.readouterr())


def test_nothing_is_written_or_removed_through_a_link():
    assert verify("claim.yaml --cert archive.json") == 0
    archived = Path("archive.json").read_bytes()
    for name, target in {"latest": "archive.json", "rule": "rows.csv", "dangling": "nowhere"}.items():
        Path(name).symlink_to(target)
    assert [verify(f"claim.yaml --cert {name}") for name in ("rule", "dangling")] == [2, 2]
    assert verify("missing.yaml --cert latest") == 2
    assert [os.path.lexists(name) for name in ("latest", "rule", "dangling", "nowhere")] == [False, True, True, False]
    assert Path("archive.json").read_bytes() == archived


def test_a_command_that_may_be_meant_as_a_replay_or_asks_for_help_removes_nothing():
    assert verify("claim.yaml --cert c.json") == 0
    for line in ("--cert c.json", "replay --cert c.json", "c.json --cert c.json", "claim.yaml --cert c.json --help"):
        verify(line)
        assert Path("c.json").exists(), line


def test_a_reserved_empty_file_is_filled_and_never_removed():
    Path("out.json").touch()
    assert (verify("missing.yaml --cert out.json"), Path("out.json").exists()) == (2, True)
    assert verify("claim.yaml --cert out.json") == verify("replay out.json") == 0


def test_with_several_files_each_loses_its_own_earlier_outputs():
    Path("other.yaml").write_text(CLAIM)
    assert verify("claim.yaml other.yaml -j 1 --cert certs --emit text") == 0
    Path("other.yaml").write_text("define: [")
    assert verify("claim.yaml other.yaml -j 1 --cert certs --emit text") == 2
    assert {path.parts[1][:5] for path in [*Path().glob("certs/*"), *Path().glob("text/*/*")]} == {"claim"}
    assert verify("claim.yaml other.yaml --cert certs --emit text --wrong") == 2
    assert [*Path().glob("certs/*"), *Path().glob("text/*/*")] == []


def test_emit_replaces_and_removes_only_its_own_unedited_files():
    Path("other.yaml").write_text(CLAIM.replace("y", "z"))
    assert verify("claim.yaml --emit e") == verify("other.yaml --emit e") == verify("claim.yaml --emit e") == 0
    assert {mode_of(path) for path in Path("e").iterdir()} == {0o600}
    edited = Path("e/mint_y.lean").read_text() + "-- my own proof\n"
    Path("e/mint_y.lean").write_text(edited)
    assert verify("claim.yaml --emit e") == 2
    assert sorted(path.name for path in Path("e").iterdir()) == ["mint_y.lean", "mint_z.lean", "mint_z.smt2"]
    assert Path("e/mint_y.lean").read_text() == edited


def test_emit_spares_a_problem_that_the_claim_file_reads():
    assert verify("claim.yaml --emit e") == 0
    before = Path("e/mint_y.smt2").read_bytes()
    Path("claim.yaml").write_text(CLAIM + "claims: {again: {smtlib: e/mint_y.smt2, expect: unsat}}")
    assert verify("claim.yaml --emit e") == 2
    assert Path("e/mint_y.smt2").read_bytes() == before


def test_outputs_of_the_first_release_are_replaced():
    Path("e").mkdir()
    Path("e/mint_y.smt2").write_text("; unsat proves it\n(check-sat)\n")
    Path("e/mint_y.lean").write_text("import Proofmint\nset_option maxRecDepth 20000\nset_option maxHeartbeats 0\n")
    Path("out.csv").write_text("x,y,row_status,row_reason,verified_y\n1,2,verified,,2\n")
    assert verify("claim.yaml --emit e") == verify("batch claim.yaml rows.csv --out out.csv") == 0
    stored = [path for path in (Path(__file__).parents[1] / "format_1").glob("*.json") if "payload" in path.read_text()]
    certificates = [path for path in stored if "checkpoint" not in path.name]
    assert certificates
    for path in certificates:
        OutputFile(path, CERTIFICATE).check()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_earlier_output_outlasts_a_run_that_is_stopped(number):
    assert verify("claim.yaml --cert out.json --html out.html") == 0
    os.mkfifo("slow.yaml")
    command = [sys.executable, "-m", "proofmint", "slow.yaml", "--cert", "out.json", "--html", "out.html"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process, Path("slow.yaml").open("w"):
        process.send_signal(number)
        assert process.wait() != 0
    assert list(Path().glob("out.*")) == []


def test_several_files_lose_their_earlier_outputs_at_the_start_and_keep_their_modes():
    Path("first.yaml").write_text(CLAIM)
    line = "first.yaml claim.yaml -j 1 --cert certs"
    assert verify(line) == 0
    for path in Path("certs").iterdir():
        path.chmod(0o640)
    assert (verify(line), [mode_of(path) for path in Path("certs").iterdir()]) == (0, [0o640] * 2)
    Path("first.yaml").unlink()
    os.mkfifo("first.yaml")
    with subprocess.Popen([sys.executable, "-m", "proofmint", *line.split()]) as process, Path("first.yaml").open("w"):
        process.kill()
    assert list(Path("certs").iterdir()) == []


def test_a_cache_entry_is_private_and_a_starter_file_is_not():
    write_cache_entry(Path("cache/entry.json"), "1")
    assert verify("init starter.yaml") == 0
    assert [mode_of(name) for name in ("cache", "cache/entry.json", "starter.yaml")] == [0o700, 0o600, 0o644]


def test_a_partial_file_is_private_and_does_not_take_a_name_that_was_taken_meanwhile():
    with OutputFile("out.csv", RESULTS).partial() as partial:
        assert [mode_of(path) for path in Path().glob(".out*")] == [0o600]
        Path("out.csv").write_text("mine")
        with pytest.raises(proofmint.InvalidInput, match="not overwritten"):
            partial.finish()
    assert (Path("out.csv").read_text(), list(Path().glob(".out*"))) == ("mine", [])


def test_the_python_functions_leave_no_earlier_output_either():
    calls = {
        lambda **more: proofmint.verify("claim.yaml", cert="out.json", **more),
        lambda **more: proofmint.batch("claim.yaml", "rows.csv", out="out.csv", **more),
        lambda **more: proofmint.evaluate("1 + 1", cert="out.json", **more),
    }
    for call in calls:
        assert call() and list(Path().glob("out.*"))
        with pytest.raises(ValueError, match="timeout"):
            call(timeout=0)
        assert list(Path().glob("out.*")) == []
    with proofmint.Calculator(cert="out.json") as calculator:
        assert calculator.evaluate("1 + 1") and json.loads(Path("out.json").read_text())
        assert not calculator.evaluate("1 + 1", {"result": "1"})
    assert not Path("out.json").exists()
