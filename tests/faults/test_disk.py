import os
import stat
from pathlib import Path

import pytest

from proofmint.prover import install

BY_INDUCTION = """
    inputs: {xs: {list: {type: USD, min: 0}}}
    claims: {never_negative: {always: sum(xs) >= 0}, false_one: {always: sum(xs) < 5 USD}}
"""
# Python would leave its own compiled files cut short.
FULL_DISK = "import resource\nsys.dont_write_bytecode = True\nresource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))"
NO_ACCOUNT = "import pwd\npwd.getpwuid = lambda uid: {}[uid]"


def statuses(command):
    return [claim["status"] for report in command.reports for claim in report["claims"]]


@pytest.fixture
def lock(tmp_path):
    locked = []

    def lock(name, mode=0o555):
        locked.append(folder := tmp_path / name)
        folder.mkdir(exist_ok=True)
        folder.chmod(mode)
        return folder

    yield lock
    for folder in locked:
        folder.chmod(0o755)


@pytest.fixture(params=["read-only", "absent", "a file", "no account"])
def homeless(request, start, lock, tmp_path):
    """Starts a command for a user whose home cannot be written."""
    home = {"read-only": lock("home"), "absent": tmp_path / "home/nobody", "a file": tmp_path / "rows.csv"}
    unset = dict.fromkeys(name for name in os.environ if name.startswith(("XDG_", "PROOFMINT_", "ELAN_")))
    before = NO_ACCOUNT * (request.param == "no account")
    yield lambda line: start(line, before, HOME=home.get(request.param), **unset).end()
    assert not list(Path("home").iterdir()) and not Path("~").exists()


def test_z3_needs_no_home(homeless, write):
    write(BY_INDUCTION, "rules/c.yaml")
    command = homeless("rules --jobs 2 --json --cert out --html out/pages")
    assert (command.code, statuses(command), command.err) == (1, [*["verified"] * 3, "refuted"], "")
    assert len(list(Path("out").rglob("*.*"))) == 6


def test_lean_without_a_home_names_the_setting(homeless):
    command = homeless("rule.yaml --require lean")
    assert command.code == 4 and ("PROOFMINT_CACHE" if install.supported() else "PROOFMINT_LEAN") in command.out


def test_a_value_that_cannot_be_recorded_is_withheld(homeless):
    command = homeless("rule.yaml --json --ledger")
    assert command.code in (2, 4) and not command.reports[0]["values"] and "ledger" in command.out


@pytest.mark.parametrize("damage", ["cut short", "noise", "folders", "unreadable", "a loop", "nobody's"])
def test_a_broken_cache_costs_only_time(start, write, lock, tmp_path, damage):
    write(BY_INDUCTION, "sums.yaml")
    cache = tmp_path / "cache"
    if damage == "unreadable":
        lock("cache", 0)
    elif damage == "a loop":
        cache.symlink_to(cache)
    elif damage == "nobody's":
        cache = "~no-such-user/cache"
    else:
        start("sums.yaml", PROOFMINT_CACHE=cache).end()
        (entry,) = cache.glob("proofs-*/*")
        content = entry.read_bytes()
        entry.unlink()
        entry.mkdir() if damage == "folders" else entry.write_bytes(
            content[:99] if damage == "cut short" else b"[" * 10**6
        )
    command = start("sums.yaml --json", PROOFMINT_CACHE=cache).end()
    assert (command.code, statuses(command), command.err) == (1, ["verified", "refuted"], "")


@pytest.mark.skipif(not install.supported(), reason="Lean is not kept in the cache here")
def test_a_broken_lean_in_the_cache_says_what_to_delete(start, tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFMINT_CACHE", str(tmp_path / "cache"))
    install.LEAN.executable.parent.mkdir(parents=True)
    install.LEAN.executable.touch(0o755)
    without = {"PROOFMINT_LEAN": None, "PROOFMINT_BWRAP": "none"}
    run, doctor = start("rule.yaml --require lean", **without).end(), start("doctor", **without).end()
    assert run.code == 4
    assert "verify doctor" in " ".join(run.out.split()) and f"Delete {install.LEAN.prefix}" in doctor.out


WRITERS = [
    "rule.yaml --cert out/kept.json",
    "rule.yaml --html out/kept.html",
    *(f"batch rule.yaml rows.csv --out out/kept.{form}" for form in ("csv", "xlsx", "parquet")),
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_leaves_the_old_file(start, write, line):
    old = Path(write("of an earlier run", line.split()[-1]))
    command = start(f"{line} --json", FULL_DISK).end()
    (report,) = command.reports
    assert (command.code, report["values"], report["errors"][0]["code"]) == (2, {}, "io")
    assert old.read_text() == "of an earlier run"


@pytest.mark.parametrize("line", [*WRITERS[1:3], "rules --jobs 2 --cert out"])
def test_a_read_only_folder_is_named(start, lock, line):
    lock("out")
    command = start(line).end()
    assert command.code == 2 and "cannot write out/" in command.printed and "Permission denied" in command.printed


def test_a_pipe_or_a_device_is_never_replaced_by_a_file(start):
    os.mkfifo("pipe")
    command = start("rule.yaml --html pipe").end()
    assert command.code == 2 and stat.S_ISFIFO(Path("pipe").stat().st_mode)


def test_the_longest_name_can_be_written(start):
    assert start(f"rule.yaml --cert {'c' * 250}.json").end().code == 0


@pytest.mark.parametrize("line", ["rule.yaml", "rules --jobs 2", "--version"])
@pytest.mark.parametrize(
    "output", ["os.open('/dev/full', os.O_WRONLY)", "(lambda ends: os.close(ends[0]) or ends[1])(os.pipe())"]
)
def test_a_report_that_cannot_be_printed_is_an_error(start, line, output):
    assert start(line, f"os.dup2({output}, 1)\nsys.stdout = open(1, 'w', closefd=False)").end().code == 4
