"""Times `verify batch` on rules with lists and loops, at two sizes, to show that cost keeps step with the work.

python -m benchmarks.list_shapes [--rows 20000] [--only NAME]
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

Row = dict[str, object]
_RULES = {
    "allocate": """
inputs: {total: EUR, weights: {list: integer}}
define: {largest: 'max(allocate(total, weights, 0.01 EUR))'}
mint: [largest]
""",
    "working_days": """
inputs: {first: date, last: date, holidays: {list: date}}
define: {worked: 'workdays(first, last, holidays)', due: 'add_workdays(last, 10, holidays)'}
mint: [worked, due]
""",
    "savings": """
inputs: {deposits: {list: EUR}, rate: {type: number, places: 4}}
define:
  exact: {fold: deposit in deposits, start: 0, next: exact * (1 + rate / 12) + deposit}
  balance: round(exact, 0.01 EUR, half_up)
mint: [balance]
""",
    "rate_of_return": """
inputs: {price: EUR, flows: {list: EUR}}
define:
  irr:
    solve: r
    where: sum(flows[k] / (1 + r) ** (k + 1) for k in range(len(flows))) == price
    from: -50%
    to: 200%
    step: 0.01%
    mode: half_up
mint: [irr]
""",
}


def _amount(draw: random.Random, least: int, most: int) -> str:
    return f"{draw.randint(least, most)}.{draw.randrange(100):02}"


def _day(draw: random.Random, months: range) -> str:
    return f"2025-{draw.choice(months):02}-{draw.randint(1, 28):02}"


def _some(draw: random.Random, most: int, each: Callable[[], object]) -> str:
    return json.dumps([each() for _ in range(draw.randint(1, most))])


_ROWS: dict[str, Callable[[random.Random], Row]] = {
    "vat_breakdown": lambda draw: {
        "items": _some(draw, 20, lambda: {"amount": _amount(draw, 1, 900), "rate": draw.choice(["0.07", "0.19"])})
    },
    "loan_schedule": lambda draw: {
        "principal": _amount(draw, 1_000, 900_000),
        "annual_rate": f"0.{draw.randint(100, 1500):04}",
        "months": draw.randint(6, 120),
        "first_due": _day(draw, range(1, 13)),
    },
    "allocate": lambda draw: {
        "total": _amount(draw, 1, 9_000),
        "weights": _some(draw, 20, lambda: draw.randint(1, 99)),
    },
    "working_days": lambda draw: {
        "first": _day(draw, range(1, 7)),
        "last": _day(draw, range(7, 12)),
        "holidays": _some(draw, 14, lambda: _day(draw, range(1, 13))),
    },
    "savings": lambda draw: {
        "deposits": _some(draw, 60, lambda: _amount(draw, 1, 900)),
        "rate": f"0.{draw.randint(1, 900):04}",
    },
    "rate_of_return": lambda draw: {
        "price": _amount(draw, 900, 1_100),
        "flows": _some(draw, 12, lambda: _amount(draw, 600, 650)),
    },
}


def measure(name: str, count: int, folder: Path) -> str:
    """Run one shape in a process of its own, and return its line of figures."""
    draw, table, rule = random.Random(1), folder / "rows.csv", folder / "rule.yaml"
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(_ROWS[name](draw)))
        writer.writeheader()
        writer.writerows(_ROWS[name](draw) for _ in range(count))
    rule.write_text(_RULES.get(name, ""))
    source = str(rule) if name in _RULES else f"proofmint:{name}"
    command = ["batch", source, str(table), "--out", str(folder / f"{name}{count}.csv"), "--json", "--jobs", "1"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run([sys.executable, "-m", "proofmint", *command], capture_output=True, check=False).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    paths = ", ".join(f"{path['rows']:,} {path['name']}" for path in json.loads(printed)["rows"]["paths"])
    return f"{name:15} {seconds:6.1f} s of CPU, {count / seconds:8,.0f} rows a second  ({paths})"


def main() -> None:
    """Print each shape's figures at a tenth of the rows, and at all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for name in (name for name in _ROWS if options.only in name):
        with tempfile.TemporaryDirectory() as folder:
            measure(name, 10, Path(folder))  # This proves the claims of a library rule, which are then in the cache.
            for count in (options.rows // 10, options.rows):
                print(measure(name, count, Path(folder)), flush=True)
    print(f"peak memory of any run: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
