"""A year of pay runs with a key, carried values and a join, beside the flat check: python -m benchmarks.month_end

The register has one week after another, as payroll software appends them. The flat table has the same rows, with what
is joined and carried written into columns of its own, so both checks do the same arithmetic.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.batch import PLANTED_EVERY, Timed, timed

WEEKS = 52
RULE = """
inputs:
  week: {type: integer, min: 1, max: 52}
  hours: {type: number, min: 0, max: 80, places: 2}
  prior_pay: {type: GBP, min: 0}
  prior_tax: GBP
%s
define:
  pay: round(%srate * hours, 0.01 GBP, half_up)
  pay_to_date: prior_pay + pay
  taxable: max(0 GBP, pay_to_date - %sallowance * week)
  tax_to_date: round(taxable * 20%% + max(0 GBP, taxable - 725 GBP * week) * 20%%, 0.01 GBP, down)
  tax: tax_to_date - prior_tax
"""
FIELDS = ["rate: {type: GBP, min: 10, max: 500}", "allowance: {type: GBP, min: 0, max: 1000}"]
FLAT = RULE % ("\n".join(f"  {field}" for field in FIELDS), "", "")
ACROSS = RULE % (f"  contract: {{fields: {{{', '.join(FIELDS)}}}}}", "contract.", "contract.")
ACROSS += """
table:
  key: [employee, week]
  sequence: {by: [employee], order: week}
  carry:
    prior_pay: {from: pay_to_date, first: 0}
    prior_tax: {from: tax_to_date, first: 0}
  join:
    contract: {table: contracts, on: [employee]}
"""


def decimals(hundredths: np.ndarray) -> pa.Array:
    content = pa.py_buffer(np.stack([hundredths, hundredths >> 63], axis=1))
    return pa.Array.from_buffers(pa.decimal128(18, 2), len(hundredths), [None, content])


def append(path: Path, columns: dict[str, pa.Array]) -> None:
    with path.open("ab") as file:
        if not file.tell():
            file.write(",".join(columns).encode() + b"\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(pa.table(columns), file, options)


def write_tables(folder: Path, count: int) -> int:
    """Return how many rows there are. Every 10,000th `tax` is a penny too high."""
    random, people = np.random.default_rng(0), count // WEEKS
    ids = pc.binary_join_element_wise("E", pa.array(random.permutation(people) + 10**6).cast(pa.string()), "")
    rate, allowance = random.integers(1221, 9000, people), random.choice([0, 24192, 26600], people)
    contract = {"rate": decimals(rate), "allowance": decimals(allowance)}
    append(folder / "contracts.csv", {"employee": ids, **contract})
    prior_pay = prior_tax = np.zeros(people, np.int64)
    for week in range(1, WEEKS + 1):
        hours = random.integers(0, 200, people) * 25
        pay = (rate * hours + 50) // 100
        taxable = np.maximum(0, prior_pay + pay - allowance * week)
        tax_to_date = (taxable + np.maximum(0, taxable - 72500 * week)) // 5
        planted = (np.arange(1, people + 1) + (week - 1) * people) % PLANTED_EVERY == 0
        own = {"employee": ids, "week": pa.array(np.full(people, week)), "hours": decimals(hours)}
        own |= {"pay": decimals(pay), "tax": decimals(tax_to_date - prior_tax + planted)}
        append(folder / "register.csv", own)
        append(
            folder / "flat.csv", own | contract | {"prior_pay": decimals(prior_pay), "prior_tax": decimals(prior_tax)}
        )
        prior_pay, prior_tax = prior_pay + pay, tax_to_date
    (folder / "flat.yaml").write_text(FLAT)
    (folder / "across.yaml").write_text(ACROSS)
    return people * WEEKS


def checked(count: int, *arguments: object) -> Timed:
    run = timed(Path(sys.executable).with_name("verify"), "batch", *arguments, "--json")
    report = json.loads(run.printed)
    assert (report["rows"]["total"], report["rows"]["refuted"]) == (count, count // PLANTED_EVERY), report
    assert report["rows"]["verified"] == count - count // PLANTED_EVERY, report
    assert all(claim["status"] == "verified" for claim in report["claims"]), report
    return run


def compare(folder: Path, count: int, repeats: int, flags: list[str]) -> None:
    count = write_tables(folder, count)
    jobs = {
        "flat": [folder / "flat.yaml", folder / "flat.csv"],
        "across": [folder / "across.yaml", folder / "register.csv", "--table", f"contracts={folder / 'contracts.csv'}"],
    }
    runs = [{name: checked(count, *job, *flags) for name, job in jobs.items()} for _ in range(repeats + 1)]
    del runs[0]  # The first round only warms the caches.
    seconds = {name: np.median([one[name].both for one in runs], axis=0) for name in jobs}
    print(f"{count:,} rows: seconds on the clock and of CPU, each with how many times the flat check's; peak memory")
    for name, took in seconds.items():
        figures = (f"{one:7.2f} s {ratio:5.2f} ×" for one, ratio in zip(took, took / seconds["flat"], strict=True))
        print(f"  {name:7}", *figures, f"{max(one[name].megabytes for one in runs):6.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `verify batch`.")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    options, flags = parser.parse_known_args()
    for count in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), count, options.repeats, flags)


if __name__ == "__main__":
    main()
