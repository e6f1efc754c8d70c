import hashlib

import pytest

from proofmint.prover import sandbox

LAKEFILE = """
    name = "pay"
    [leanOptions]
    autoImplicit = false
    [[lean_lib]]
    name = "Pay"
"""


@pytest.fixture
def lake_project(write, tmp_path):
    """Each keyword is a module under `Pay`."""

    def lake_project(**modules):
        write(LAKEFILE, "pay/lakefile.toml")
        for name, text in modules.items():
            write(text, f"pay/Pay/{name}.lean")
        return tmp_path / "pay"

    return lake_project


@pytest.fixture
def fingerprint():
    return lambda folder: {
        path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*")
    }


@pytest.fixture
def sandboxed():
    if sandbox.ensure() is None:
        pytest.skip(sandbox.why_missing())
