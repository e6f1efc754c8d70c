"""The manual's examples run, and its links lead somewhere. docs/gate.md and others have tests of their own."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import proofmint

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def _blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def _run_transcript(transcript):
    """Each line shown must be printed. `…` stands for any text."""
    for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        line, *shown = step.splitlines()
        command = [sys.executable, "-m", "proofmint", *shlex.split(line, comments=True)[1:]]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == int(line.partition("# exit ")[2] or 0), line + done.stdout + done.stderr
        for wanted in shown:
            assert re.search(".*".join(map(re.escape, wanted.split("…"))), done.stdout), (wanted, done.stdout)


@pytest.mark.parametrize(
    "pages",
    ["README.md", "docs/tutorial.md", "docs/language.md docs/proving.md docs/rules.md docs/commands.md",
     "docs/certificates.md docs/ledger.md", "docs/compute.md docs/sandboxes.md", "docs/dmn.md",
     "docs/python-functions.md", "docs/sources.md", "docs/table-files.md", "docs/e-invoices.md",
     "docs/effect.md", "docs/month-end.md"],
)  # fmt: skip
def test_the_examples_run(pages, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy("examples/income_tax.yaml", "tax.yaml")
    blocks = [block for page in pages.split() for block in _blocks(page)]
    for language, text in blocks:
        if named := re.match(r"# (\w+\.\w+)\n", text):
            Path(named[1]).write_text(text[named.end() :])
        elif language == "yaml" and re.search("^(claims|mint):", text, re.MULTILINE):
            Path("shown.yaml").write_text(text)
            assert proofmint.verify("shown.yaml", ledger="books.db"), text
        elif language == "console":
            _run_transcript(text)
        elif language == "python":
            exec(text, {"proofmint": proofmint})
    assert blocks


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], path


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    [command] = [line for line in readme.splitlines() if ".venv/bin/pytest" in line]
    assert command in (ROOT / ".ci/run").read_text().splitlines()
