"""`verify diff --rows` beside `verify batch`, as whole processes on one CSV file: python -m benchmarks.effect"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.batch import RULE, VERIFY, timed, write_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--require", default="z3")
    parser.add_argument("--jobs", default="2")
    asked = parser.parse_args()
    flags = ["--json", "--require", asked.require, "--jobs", asked.jobs]
    with tempfile.TemporaryDirectory() as folder:
        table, new = write_rows(Path(folder, "rows.csv"), asked.rows), Path(folder, "new.yaml")
        new.write_text(RULE.read_text().replace("single: 15750 USD", "single: 17000 USD").replace("24%", "25%"))
        diff = [VERIFY[0], "diff", RULE, new, "--rows", table, *flags]
        runs = {
            "batch": timed(*VERIFY, table, *flags),
            "diff --only net": timed(*diff, "--only", "net"),
            "diff --only net --by status": timed(*diff, "--only", "net", "--by", "status"),
            "diff --only net --out": timed(*diff, "--only", "net", "--out", Path(folder, "out.csv")),
            "diff, four amounts": timed(*diff),
        }
    print(f"{asked.rows:,} rows: clock, CPU, CPU as a multiple of batch's, and peak memory")
    for name, run in runs.items():
        assert name == "batch" or json.loads(run.printed)["effects"][-1]["rows"] == asked.rows
        ratio = run.cpu_seconds / runs["batch"].cpu_seconds
        print(f"  {name:28} {run.seconds:6.1f} s {run.cpu_seconds:6.1f} s {ratio:5.1f} × {run.megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
