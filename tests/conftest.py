import os
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from proofmint.claims.rule import Level
from proofmint.pipeline.checkers import Checkers, Options
from proofmint.pipeline.verification import verify_file

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    """Only the whereabouts of the tools are kept."""
    home = tmp_path_factory.mktemp("settings")
    (home / "config.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("PROOFMINT_") and name.removeprefix("PROOFMINT_") not in ("CACHE", "LEAN", "BWRAP"):
                patch.delenv(name)
        patch.setenv("PROOFMINT_CONFIG", str(home / "config.toml"))
        patch.setenv("XDG_DATA_HOME", str(home))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "acceptance").exists():
        pytest.skip("the shared cases are not beside this checkout")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(text, name="claim.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return str(path)

    return write


@pytest.fixture(scope="session")
def z3_checkers():
    with Checkers(Options(use_cache=False, verbose=True)) as checkers:
        yield checkers


@pytest.fixture(scope="session")
def lean_checkers():
    with Checkers(Options(require=Level.LEAN, use_cache=False, verbose=True, timeout=120)) as checkers:
        yield checkers


@pytest.fixture
def check(write, z3_checkers):
    return lambda text: verify_file(write(text), z3_checkers)


@pytest.fixture
def check_with_lean(write, lean_checkers):
    return lambda text: verify_file(write(text), lean_checkers)
