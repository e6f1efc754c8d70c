"""`verify batch` beside its peers, each as a whole process on the same CSV file: python -m benchmarks.batch

The part `reading` needs no peers: it sets CSV and JSON Lines beside Arrow's bare read of each.
The peers run in a Python of their own: pip install openfisca-core zen-engine pyarrow, and pass it as --peers.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.batch_peers import DEDUCTION, RATES, STARTS
from proofmint.claims.check.loader import load
from proofmint.claims.core.numerals import read_numeral
from proofmint.claims.core.obligations import value_question
from proofmint.claims.core.rule import Case
from proofmint.pipeline.support.files import DiskFiles
from proofmint.prover import library, toolchain
from proofmint.prover.statement import lean_file, statement_of

RULE = Path(__file__).with_name("batch_payroll.yaml")
PEERS = Path(__file__).with_name("batch_peers.py")
VERIFY = [Path(sys.executable).with_name("verify"), "batch", RULE]
PLANTED_EVERY = 10_000
SLOW_PEER_ROWS = 200_000
FLAT_JSON = '{"id": %s, "gross": %s, "pretax": %s, "status": "%s", "net": %s}'
NESTED_JSON = '{"id": %s, "pay": {"gross": %s, "pretax": %s}, "status": "%s", "net": %s, "weeks": [1, 2, 3, 4]}'


def write_rows(path: Path, count: int) -> Path:
    """Every 10,000th `net` is a cent too high."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("id,gross,pretax,status,net\n")
        for first in range(1, count + 1, SLOW_PEER_ROWS):
            ids = np.arange(first, min(first + SLOW_PEER_ROWS, count + 1))
            gross = np.minimum(10**9, random.lognormal(15.76, 0.9, len(ids)).astype(np.int64))
            pretax, status = random.integers(0, gross // 5 + 1), random.choice(list(STARTS), len(ids))
            tax = np.zeros(len(ids), np.int64)
            for name, starts in STARTS.items():
                taxable = gross - pretax - DEDUCTION[name] * 100
                for start, rate, lower in zip(starts, RATES, [0, *RATES], strict=False):
                    tax += (status == name) * (rate - lower) * np.maximum(0, taxable - start * 100)
            security = (62 * np.minimum(gross, 176100_00) + 500) // 1000
            medicare = (145 * gross + 90 * np.maximum(0, gross - 200000_00) + 5000) // 10000
            net = gross - pretax - (tax + 50) // 100 - security - medicare + (ids % PLANTED_EVERY == 0)
            file.writelines(
                f"{row},{g // 100}.{g % 100:02},{p // 100}.{p % 100:02},{s},{n // 100}.{n % 100:02}\n"
                for row, g, p, s, n in zip(*(one.tolist() for one in (ids, gross, pretax, status, net)), strict=True)
            )
    return path


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu_seconds: float
    megabytes: float
    printed: str

    @property
    def both(self) -> np.ndarray:
        return np.array([self.seconds, self.cpu_seconds])


def timed(*command: object, **variables: str) -> Timed:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | variables
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), (command, printed)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timed(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, printed)


def ours(table: Path, count: int, *flags: object) -> Timed:
    run = timed(*VERIFY, table, "--json", *flags)
    rows = json.loads(run.printed)["rows"]
    assert (rows["verified"], rows["refuted"]) == (count - count // PLANTED_EVERY, count // PLANTED_EVERY), rows
    assert "lean" in rows["checked_by"] or "lean" not in flags
    return run


def beside_peers(folder: Path, count: int, python: str | None, repeats: int) -> None:
    table, few = write_rows(folder / "rows.csv", count), min(count, SLOW_PEER_ROWS)
    runs = {"verify batch": [], "pyarrow": [], **({"openfisca": []} if python else {})}
    for _ in range(repeats + 1):  # by turns, and the first round only warms the caches
        runs["verify batch"].append(ours(table, count))
        for name in list(runs)[1:]:
            runs[name].append(timed(python if name == "openfisca" else sys.executable, PEERS, name, table))
    seconds = {name: np.median([run.both for run in done[1:]], axis=0) for name, done in runs.items()}
    notes = {name: wrong_rows(runs[name][0], count) for name in runs.keys() & {"openfisca"}}
    seconds["verify batch --out"] = ours(table, count, "--out", folder / "results.csv").both
    some, none = write_rows(folder / "few.csv", few), write_rows(folder / "none.csv", 0)
    for name in ["decimal", *(["zen-expressions", "zen-batch"] if python else [])]:
        run, idle = (timed(python or sys.executable, PEERS, name, path) for path in (some, none))
        seconds[name] = idle.both + (run.both - idle.both) * count / few
        notes[name] = f"scaled from {few:,} rows; {wrong_rows(run, few)}"
    print(f"{count:,} rows: seconds on the clock and of CPU, and how many times ours")
    for name, took in seconds.items():
        figures = zip(took, took / seconds["verify batch"], strict=True)
        print(f"  {name:20}", *(f"{one:8.2f} s {ratio:6.2f} ×" for one, ratio in figures), notes.get(name, ""))


def as_json_lines(table: Path, name: str, form: str) -> Path:
    with table.open() as rows, (path := table.with_name(name)).open("w") as file:
        next(rows)
        file.writelines(form % tuple(row.rstrip().split(",")) + "\n" for row in rows)
    return path


def beside_bare_reads(folder: Path, count: int, repeats: int) -> None:
    table = write_rows(folder / "rows.csv", count)
    named = ("--column", "gross=pay.gross", "--column", "pretax=pay.pretax")
    files = {
        "CSV": (table, "pyarrow", ()),
        "JSON Lines": (as_json_lines(table, "flat.jsonl", FLAT_JSON), "pyarrow-json", ()),
        "JSON Lines, nested": (as_json_lines(table, "nested.jsonl", NESTED_JSON), "pyarrow-json", named),
    }
    print(f"{count:,} rows: seconds on the clock and of CPU, ours and Arrow's bare read")
    for name, (path, reader, flags) in files.items():
        runs = [
            (ours(path, count, *flags).both, timed(sys.executable, PEERS, reader, path).both)
            for _ in range(repeats + 1)  # by turns, and the first round only warms the caches
        ]
        figures = zip(*np.median(runs[1:], axis=0), strict=True)
        print(f"  {name:20}", *(f"{one:8.2f} s {bare:6.2f} s {one / bare:5.2f} ×" for one, bare in figures))


def wrong_rows(run: Timed, count: int) -> str:
    return f"{int(run.printed) - count // PLANTED_EVERY:,} rows wrongly refuted"


def lean_process_for_a_row(folder: Path, row: dict[str, str]) -> float:
    """A file that states the rule and one row, as `verify --emit` writes it."""
    rule = load(str(RULE), DiskFiles(), for_rows=True).rule
    case = Case({var: row[var.name] if var.name == "status" else read_numeral(row[var.name]) for var in rule.inputs})
    obligation = value_question(rule, rule.definitions["net"], read_numeral(row["net"]), case)[0].about(case)
    text = lean_file("row", statement_of(obligation), "by decide +kernel")
    (path := folder / "Row.lean").write_text(text.replace("import Proofmint", "import Proofmint.Spec"), "utf-8")
    tools = toolchain.ensure()
    run = timed(tools.lean, path, LEAN_PATH=str(library.ensure(tools)))
    assert not run.printed, run.printed
    return run.seconds


def with_lean(folder: Path, count: int) -> None:
    table = write_rows(folder / "rows.csv", count)
    with table.open() as file:
        each = median(
            lean_process_for_a_row(folder, row) for row, _ in zip(csv.DictReader(file), range(9), strict=False)
        )
    took = ours(table, count, "--require", "lean").seconds
    print(f"{count:,} rows with Lean: {took:.1f} s, {count / took:,.0f} rows/s")
    print(f"  a process for each row: {1 / each:.2f} rows/s; ours is {count / took * each:,.0f} times that")


def memory(folder: Path, count: int) -> None:
    small, large = (ours(write_rows(folder / "rows.csv", rows), rows).megabytes for rows in (count // 10, count))
    print(
        f"peak memory: {small:.0f} MB at {count // 10:,} rows, {large:.0f} MB at {count:,}; {large / small:.2f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="some of: reading, peers, lean, memory")
    parser.add_argument("--peers", metavar="PYTHON", help="one that has OpenFisca and zen-engine")
    parser.add_argument("--rows", type=int, default=5_000_000, help="a fifth of this with Lean, and twice for memory")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    parts = options.parts or ["reading", "peers", "lean", "memory"]
    with tempfile.TemporaryDirectory() as folder:
        if "reading" in parts:
            beside_bare_reads(Path(folder), options.rows, options.repeats)
        if "peers" in parts:
            beside_peers(Path(folder), options.rows, options.peers, options.repeats)
        if "lean" in parts:
            with_lean(Path(folder), options.rows // 5)
        if "memory" in parts:
            memory(Path(folder), options.rows * 2)


if __name__ == "__main__":
    main()
