"""docs/trust.md lists exactly the kernel's imports and the readers named here. Run this file to count their lines."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# For each heading of the page: the files that are trusted with all that they import, and those trusted by themselves.
USES = {
    "Claim files": (
        "pipeline/kernel/{mint,rules,theorems} claims/check/loader prover/cases",
        "pipeline/support/files pipeline/engine/{run,outcome,report,checkers,reviewers,verification,roots}"
        " pipeline/engine/{drafted_run,wording_terms}",
    ),
    "Tables": (
        "pipeline/kernel/rows",
        "pipeline/features/batch/sources/* pipeline/features/batch/invoices/* pipeline/support/invoices/*"
        " pipeline/features/batch/{reading,spelling,evidence,amounts,stored_numbers}"
        " pipeline/features/batch/{columns,arrays,opened_table,layout,near_names,checks,leaves,single,planned,checking}"
        " pipeline/features/batch/{block_check,table_checkers}"
        " pipeline/features/batch/{near_texts,fault_places,field_columns,field_keys,set_values,spreading,clock_cells}"
        " pipeline/features/batch/{tally,workers,run,summary,job} pipeline/features/batch/results/*"
        " claims/core/strict_json pipeline/features/batch/effect/* pipeline/features/batch/{recording,watching}"
        " pipeline/features/batch/{header_matching,legacy_text,totals_labels,totals_outline,totals_rows}"
        " pipeline/features/batch/notation/* pipeline/features/batch/moving/* pipeline/features/batch/flag_headers"
        " pipeline/features/batch/row_view claims/lower/aggregates pipeline/features/batch/across/{by_keys,carrying}"
        " pipeline/features/batch/across/{folds,kept_table,keys,provers,spill,stacking,table_claims}",
    ),
    "The gate": (
        "z3_checks/cases",
        "pipeline/features/gate/{policy,request,facts,examining,proofs,core,forms,deciding,gate,sealing,store}"
        " pipeline/features/gate/{recording,duplicates,comparing,versions,identity,tokens} pipeline/support/signing/*"
        " pipeline/records/certificates/statement pipeline/records/ledger/{store,database,entries,schema,sqlite_file}"
        " claims/core/strict_json pipeline/features/gate/{identifying,offline,invoices} pipeline/support/invoices/*",
    ),
}


def files_in(patterns):
    found = set()
    for folder, names in re.findall(r"(\S+)/(\{[^}]*\}|\S+)", patterns):
        for name in re.findall(r"[\w*]+", names):
            matches = {path for path in (ROOT / folder).glob(f"{name}.py") if path.stem != "__init__"}
            assert matches, f"{folder}/{name}"
            found |= matches
    return found


@cache
def imports_of(path):
    """Late imports count. Those for the type checker alone never run."""
    tree = ast.parse(path.read_text())
    tree.body = [node for node in tree.body if "TYPE_CHECKING" not in ast.unparse(getattr(node, "test", ast.Pass()))]
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("proofmint."):
            base = ROOT.joinpath(*node.module.split(".")[1:])
            for name in node.names:
                places = (base / f"{name.name}.py", base.with_suffix(".py"), base / "__init__.py")
                found.add(next(place for place in places if place.is_file()))
    return found


def trusted(use):
    """Tables and the gate trust these beyond what claim files do."""
    roots, readers = map(files_in, USES[use])
    waiting = list(roots)
    for path in waiting:
        waiting += imports_of(path).difference(waiting)
    found = {path for path in (*waiting, *readers) if path.stem != "__init__"}
    return found if use == "Claim files" else found - trusted("Claim files")


@pytest.mark.parametrize("use", USES)
def test_the_page_lists_what_is_trusted(use):
    section = (ROOT / "docs/trust.md").read_text().split(f"\n### {use}\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| `([\w/]+)/` \| ([^|]+) \|", section, re.MULTILINE)
    listed = files_in(" ".join(f"{folder}/{{{'*' if names == 'all' else names}}}" for folder, names in rows))
    assert listed == trusted(use)


@pytest.mark.parametrize("use", USES)
def test_the_kernel_and_the_reader_import_no_proposer_and_no_engine(use):
    imported = trusted(use) - files_in(USES[use][1])
    assert not {path for path in imported if {"proposer", "engine", "features"} & {*path.relative_to(ROOT).parts}}


def lines_of(path):
    """Return all lines, and those that are neither blank nor a comment or docstring."""
    lines = (text := path.read_text()).splitlines()
    docs = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ]
    skipped = {at for node in docs for at in range(node.lineno, node.end_lineno + 1)}
    return len(lines), sum(at not in skipped and line.strip()[:1] not in ("", "#") for at, line in enumerate(lines, 1))


if __name__ == "__main__":
    for use in USES:
        paths = trusted(use) | trusted("Claim files")
        print(
            f"{use}: {len(paths)} files, %d lines, %d of code"
            % tuple(map(sum, zip(*map(lines_of, paths), strict=True)))
        )
