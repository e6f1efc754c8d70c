"""Gives the rows a second of `verify batch --require lean` on invoices, loan balances and level payments.

python -m benchmarks.lean_rows [--share 0.1] [--only NAME] [--verify PATH]

Each table has one wrong value in a thousand, and the run must find just those. With `--verify`, another installation's
command is timed on the same tables.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

_PLANTED_EVERY = 1000
Facts = list[list[object]]  # the lines of one row


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def half_up(amount: Fraction) -> int:
    return (2 * amount + 1) // 2


def level_payment(cents: int, rate: int, months: int) -> int:
    monthly = Fraction(rate, 1_200_000)
    return half_up(cents * monthly / (1 - (1 + monthly) ** -months))


def invoice(draw: random.Random) -> tuple[Facts, int]:
    count = min(2000, int(draw.paretovariate(0.9)))
    lines = [(draw.randint(1, 99_999), draw.randint(1, 40), draw.choice([0, 7, 19])) for _ in range(count)]
    total = sum((price * units * (100 + rate) + 50) // 100 for price, units, rate in lines)
    return [[money(price), units, money(rate)] for price, units, rate in lines], total


def loan(draw: random.Random) -> tuple[Facts, int]:
    cents, rate, months = draw.randint(10**5, 9 * 10**7), draw.randint(100, 18_000), draw.randint(1, 360)
    payment, left = level_payment(cents, rate, 360), cents
    for _ in range(months):
        left = max(0, left + (left * rate + 600_000) // 1_200_000 - payment)
    return [[money(cents), f"0.{rate:05}", money(payment), months]], left


def annuity(draw: random.Random) -> tuple[Facts, int]:
    cents, rate, months = draw.randint(10**5, 9 * 10**7), draw.randint(100, 18_000), draw.randint(12, 360)
    return [[money(cents), f"0.{rate:05}", months]], level_payment(cents, rate, months)


@dataclass(frozen=True)
class Shape:
    rule: str
    header: str
    row: Callable[[random.Random], tuple[Facts, int]]
    size: int
    options: tuple[str, ...] = ()

    def lines(self, size: int) -> Iterator[list[object]]:
        draw = random.Random(1)
        yield ["id", *self.header.split()]
        for number in range(size):
            facts, right = self.row(draw)
            yield from ([number, *line, money(right + (number % _PLANTED_EVERY == 0))] for line in facts)


_LOAN_INPUTS = """
inputs:
  principal: {type: USD, min: 0, max: 2000000}
  rate: {type: number, min: 0.1%, max: 30%, places: 5}
  months: {type: integer, min: 1, max: 480}
"""
_INVOICE = """
inputs:
  lines:
    list:
      fields:
        price: {type: EUR, min: 0, max: 100000}
        count: {type: integer, min: 1, max: 1000}
        rate: {type: number, min: 0, max: 30%, places: 2}
define:
  total: sum(round(line.price * line.count * (1 + line.rate), 0.01 EUR, half_up) for line in lines)
"""
_LOAN = f"""{_LOAN_INPUTS}  payment: {{type: USD, min: 0, max: 100000}}
define:
  balance:
    fold: k in range(months)
    start: principal
    next: max(0, balance + round(balance * rate / 12, 0.01 USD, half_up) - payment)
"""
_ANNUITY = f"""{_LOAN_INPUTS}define:
  payment: round(principal * rate / 12 / (1 - (1 + rate / 12) ** -months), 0.01 USD, half_up)
"""
SHAPES = {
    "invoices": Shape(_INVOICE, "price count rate total", invoice, 100_000, ("--group-by", "id")),
    "loans": Shape(_LOAN, "principal rate payment months balance", loan, 20_000),
    "payments": Shape(_ANNUITY, "principal rate months payment", annuity, 100_000),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--share", type=float, default=1, help="of the full sizes")
    parser.add_argument("--only", choices=SHAPES)
    parser.add_argument("--verify", default=Path(sys.executable).with_name("verify"))
    options, is_right = parser.parse_args(), True
    for name, shape in SHAPES.items():
        if options.only not in (None, name):
            continue
        size = max(1, int(shape.size * options.share))
        with tempfile.TemporaryDirectory() as folder:
            rule, table = Path(folder, "rule.yaml"), Path(folder, "rows.csv")
            rule.write_text(shape.rule)
            with table.open("w", newline="") as file:
                csv.writer(file).writerows(shape.lines(size))
            flags = ["--require", "lean", "--jobs", "1", "--no-cache", "--json", *shape.options]
            start = time.monotonic()
            output = subprocess.run([options.verify, "batch", rule, table, *flags], capture_output=True).stdout
            seconds = time.monotonic() - start
        rows, wrong = json.loads(output)["rows"], -(-size // _PLANTED_EVERY)
        is_right &= (rows["verified"], rows["refuted"]) == (size - wrong, wrong) and "lean" in rows["checked_by"]
        paths = ", ".join(f"{path['rows']:,} {path['name']}" for path in rows["paths"])
        print(f"{name}: {size:,} rows in {seconds:.1f} s, {size / seconds:,.0f} a second ({paths})")
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
