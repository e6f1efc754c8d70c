import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt

from proofmint.pipeline.frontends.cli.entry import run_command

ROOT = Path(__file__).resolve().parents[2]
RULE = "inputs: {x: {type: USD, min: 0}}\ndefine: {y: 2 * x}\n"
MIXED = f"""{RULE}claims:
  true_one: {{always: y >= x}}
  false_one: {{always: y > x}}
  empty_one: {{always: x < 0 implies false}}
  wish: {{always: y == x, advisory: true}}
"""
HOSTILE = "a\n::error::b\r|`<img src=x> [c](d) \\| @e \x1b\uffff%0A"


@pytest.fixture
def verify(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return lambda *arguments: (run_command(list(arguments)), capsys.readouterr().out)


def test_junit_never_skips_and_names_each_case_once(verify, write):
    code, printed = verify(write(MIXED), write("claims: {a: no1, b: no2}", "bad.yaml"), "--format", "junit", "-j1")
    root = ElementTree.fromstring(printed)
    assert (code, root.attrib["tests"], root.attrib["failures"], root.attrib["errors"]) == (2, "6", "1", "3")
    assert [(case.get("classname"), case.get("name"), case[0].tag) for case in root.iter("testcase")] == [
        ("claim.yaml", "true_one", "system-out"),
        ("claim.yaml", "false_one", "failure"),
        ("claim.yaml", "empty_one", "error"),
        ("claim.yaml", "wish (advisory)", "system-out"),
        ("bad.yaml", "unknown-name", "error"),
        ("bad.yaml", "unknown-name #2", "error"),
    ]


def test_sarif_has_what_code_scanning_needs(verify, write):
    code, printed = verify(write(MIXED, "my rules/a.yaml"), "--format", "sarif")
    [run] = json.loads(printed)["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert code == 1
    assert [(r["ruleId"], r["level"]) for r in run["results"]] == [
        ("refuted", "error"),
        ("vacuous", "error"),
        ("refuted", "warning"),
    ]
    assert all({"shortDescription", "fullDescription", "help"} < rules[r["ruleId"]].keys() for r in run["results"])
    assert json.loads(printed)["$schema"].endswith("/sarif-schema-2.1.0.json")
    assert "primaryLocationLineHash" not in printed
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20rules/a.yaml", 5)


def test_github_gets_annotations_and_a_summary(verify, write, tmp_path):
    code, printed = verify(write(MIXED), "--format", "github")
    assert code == 1
    assert printed.startswith("::error file=claim.yaml,line=5,col=1,title=false_one%3A refuted::`y > x` is false")
    assert "%0Acounterexample: x = 0.00" in printed
    assert (tmp_path / "summary.md").read_text().strip() == verify("claim.yaml", "--format", "markdown")[1].strip()


def test_users_text_stays_text_in_every_format(verify, write):
    path = write(json.dumps({"claims": {HOSTILE: "false"}}))
    assert [line[:8] for line in verify(path, "--format", "github")[1].splitlines()] == ["::error ", "Proofmin"]
    assert len(list(ElementTree.fromstring(verify(path, "--format", "junit")[1]).iter("failure"))) == 1
    assert "\\[c\\](d)" in json.loads(verify(path, "--format", "sarif")[1])["runs"][0]["results"][0]["message"]["text"]
    page = MarkdownIt("commonmark").enable("table").render(verify(path, "--format", "markdown")[1])
    assert ("<img" in page, "<a " in page, page.count("<td>"), "@e" in page) == (False, False, 4, True)


@pytest.mark.parametrize("form", ["junit", "sarif", "github", "markdown"])
def test_lint_and_diff_have_the_formats_and_no_match_fails(verify, write, form):
    old, new = write(RULE, "old.yaml"), write(RULE.replace("2 *", "3 *"), "new.yaml")
    assert verify("lint", old, "--format", form)[0] == 0
    code, printed = verify("diff", old, new, "--format", form)
    assert code == 1 and "y_agrees" in printed
    code, printed = verify("*.nothing", "--format", form)
    assert code == 2 and "cannot read" in printed


@pytest.mark.parametrize(
    ("paths", "command", "code"),
    [("my rules/*.yaml\n", "check", 0), ("my rules\nnone/*.yaml", "check", 2), ("", "check", 2), ("x", "setup", 2)],
)
def test_the_script_of_the_action(write, tmp_path, paths, command, code):
    write(RULE + "claims: {c: {always: y >= x}}", "my rules/a.yaml")
    (tmp_path / "proofmint").symlink_to(Path(sys.executable).parents[1])
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    inputs = {"PATHS": paths, "COMMAND": command, "REQUIRE": "z3", "TIMEOUT": "60", "RUNNER_TEMP": str(tmp_path)}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=os.environ | inputs)
    assert done.returncode == code
    if code == 0:
        write("y\n4\n", "rows.csv")
        table = {"COMMAND": "batch", "PATHS": "my rules/a.yaml\nrows.csv", "FLAGS": "--set=x=2 USD\n"}
        assert subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | inputs | table).returncode == 0
        environment = os.environ | inputs | {"TRUST": "my keys/ann.pub\n"}
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, "cannot read the key my keys/ann.pub" in done.stderr) == (2, True)


def test_the_pre_commit_hooks_fail_on_a_false_claim_or_no_folder(verify, write):
    check, lint = (
        [*hook["entry"].split()[1:], *hook["args"]]
        for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    )
    assert (verify(*check)[0], verify(*lint)[0]) == (2, 2)
    write(MIXED, "rules/a.yaml")
    assert (verify(*check)[0], verify(*lint)[0]) == (1, 0)
