import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def _build(kind, source, into):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", into], cwd=source, check=True)
    [built] = into.iterdir()
    return built


def test_a_wheel_made_from_the_sdist_is_whole_and_works_outside_the_checkout(tmp_path):
    (tmp_path / "source").mkdir()
    subprocess.run(["tar", "-xf", _build("sdist", ROOT, tmp_path / "sdist")], cwd=tmp_path / "source", check=True)
    with zipfile.ZipFile(_build("wheel", next((tmp_path / "source").iterdir()), tmp_path / "wheel")) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name for name in wheel.namelist() if name.startswith("proofmint/")}
    walked = os.walk(ROOT / "proofmint", followlinks=True)
    sources = [Path(folder, name) for folder, _, names in walked for name in names if "__pycache__" not in folder]
    assert packed == {path.relative_to(ROOT).as_posix() for path in sources}

    (tmp_path / "pipeline.py").write_text("raise SystemExit('a module of the user was taken for ours')")
    script = "import proofmint; assert proofmint.verify('proofmint:capital_ratios', require='lean', html='a.html')"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", f"{script}; print(proofmint.__file__)"]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).startswith(str(tmp_path))
