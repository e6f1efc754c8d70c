"""CPU time and peak memory at a size and at ten times that: python -m benchmarks.growth [JOB...]

Both figures cover the provers too; memory is that of the largest process. The cost of the smallest job is taken off
before the ratio, so work that grows in a line gives about 10.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import xlsxwriter

Job = Callable[[Path, int], list[str]]
_TAX = "inputs: {x: {type: USD, min: 0}}\ndefine: {tax: 'round(x * 19%, 0.01 USD, half_up)'}\n"


def definitions(folder: Path, count: int) -> list[str]:
    parts = "".join(f"  part_{at}: max(0, x - {at} USD) * {at % 9 + 1}%\n" for at in range(count))
    total = " + ".join(f"part_{at}" for at in range(count))
    rule = f"inputs: {{x: {{type: USD, min: 0}}}}\ndefine:\n{parts}  total: {total}\ngiven: {{x: 5000}}\nmint: total"
    (folder / "rule.yaml").write_text(rule)
    return ["rule.yaml"]


def list_items(folder: Path, count: int) -> list[str]:
    items = ", ".join(f"{at}.25" for at in range(count))
    total = "sum(round(x * 19%, 0.01 USD, half_up) for x in xs)"
    rule = f"inputs: {{xs: {{list: USD}}}}\ndefine:\n  total: {total}\ngiven: {{xs: [{items}]}}\nmint: total"
    (folder / "rule.yaml").write_text(rule)
    return ["rule.yaml"]


def list_records(folder: Path, count: int) -> list[str]:
    """A filter, a sum and a fold over the lines of one statement."""
    lines = "".join(
        f"    - {{kind: {('fee', 'sale')[at % 3 > 0]}, amount: {at % 997}.{at % 89 + 10}}}\n" for at in range(count)
    )
    (folder / "rule.yaml").write_text(
        "inputs: {lines: {list: {fields: {kind: [fee, sale], amount: USD}}}}\ndefine:\n"
        '  tax: sum(round(line.amount * 19%, 0.01 USD, half_up) for line in lines if line.kind == "sale")\n'
        "  reserve: {fold: line in lines, start: 0 USD, next: 'max(0 USD, reserve + line.amount - 500 USD)'}\n"
        f"mint: [tax, reserve]\ngiven:\n  lines:\n{lines}"
    )
    return ["rule.yaml"]


def table_rows(folder: Path, count: int) -> list[str]:
    (folder / "rule.yaml").write_text(_TAX)
    with (folder / "rows.csv").open("w") as rows:
        rows.write("x,tax\n")
        rows.writelines(f"{at * 100}.00,{at * 19}.00\n" for at in range(count))
    return ["batch", "rule.yaml", "rows.csv", "--out", "results.csv"]


def files(folder: Path, count: int) -> list[str]:
    for at in range(count):
        (folder / f"{at}.yaml").write_text(f"{_TAX}given: {{x: {at}}}\nmint: tax\nclaims: {{c: {{always: tax <= x}}}}")
    return [".", "--jobs", "2"]


def audited_formulas(folder: Path, count: int) -> list[str]:
    """A ledger in which each row has a look-up, a rounding, a balance and a running total."""
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        sheet, rates, total = book.add_worksheet("Ledger"), book.add_worksheet("Rates"), 0
        for at in range(10):
            rates.write_row(at, 0, [at * 1000, at + 1])
        sheet.write_row(0, 0, ["Amount", "Rate", "Fee", "Balance", "Fees so far"])
        for row in range(2, max(1, count // 4) + 2):
            amount = row * 37 % 100 * 100
            rate = amount // 1000 + 1
            total += (fee := amount * rate // 100)
            sheet.write(f"A{row}", amount)
            sheet.write_formula(f"B{row}", f"=VLOOKUP(A{row},Rates!$A$1:$B$10,2)", None, rate)
            sheet.write_formula(f"C{row}", f"=ROUND(A{row}*B{row}%,2)", None, fee)
            sheet.write_formula(f"D{row}", f"=N(D{row - 1})+C{row}", None, total)
            sheet.write_formula(f"E{row}", f"=SUM(C$2:C{row})", None, total)
    return ["lint", "book.xlsx"]


USUAL: dict[Job, int] = {
    definitions: 150,
    list_items: 10_000,
    list_records: 10_000,
    table_rows: 1_500_000,
    files: 30,
    audited_formulas: 5_700,
}


def cost(job: Job, size: int) -> tuple[float, float]:
    """Seconds and megabytes of a run that ends verified."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "proofmint", *job(Path(folder), size), "--no-cache", "--timeout", "600"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            _, ending, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode:
        raise SystemExit(f"{job.__name__} at {size:,} ended with {process.returncode}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(chosen: list[str]) -> None:
    print("| job | sizes | CPU s | ratio | peak MB |\n|---|---|---|---|---|")
    for job, usual in USUAL.items():
        if chosen and job.__name__ not in chosen:
            continue
        sizes = (2, usual, 10 * usual)
        (least, small, large), memory = zip(*(cost(job, size) for size in sizes), strict=True)
        ratio = f"{(large - least) / (small - least):.1f}" if small > least else "lost in noise"
        print(
            f"| {job.__name__} | {' / '.join(f'{size:,}' for size in sizes)} | {least:.2f} / {small:.2f} / {large:.2f} "
            f"| {ratio} | {' / '.join(f'{size:.0f}' for size in memory)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
