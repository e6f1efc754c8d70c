import csv
import re
from pathlib import Path

import pytest

from proofmint.pipeline.features.batch.job import TableJob
from proofmint.pipeline.features.batch.moving.table_options import with_readings
from proofmint.pipeline.features.batch.reading import Reading

PAY = """
inputs:
  gross: {type: USD, min: 0, max: 10000000}
  pretax: {type: USD, min: 0}
  status: [single, joint]
assume: pretax <= gross
define:
  rate: 10% if status == "single" else 7.5%
  tax: round((gross - pretax) * rate, 0.01 USD, half_up)
  net: gross - pretax - tax
"""


@pytest.fixture
def pay():
    return PAY


@pytest.fixture
def pay_rows():
    """A header and `count` right rows, worked out here in cents."""

    def rows(count):
        made = [["id", "gross", "pretax", "status", "net"]]
        for at in range(count):
            gross, pretax, is_single = 123456 + 99991 * at % 10**8, 1001 * at % 10**5, at % 3 == 0
            net = gross - pretax - ((gross - pretax) * (100 if is_single else 75) + 500) // 1000
            gross, pretax, net = (f"{cents // 100}.{cents % 100:02}" for cents in (gross, pretax, net))
            made.append([f"e{at}", gross, pretax, "single" if is_single else "joint", net])
        return made

    return rows


@pytest.fixture
def run(write, z3_checkers):
    """`rows` is text, bytes, a list of rows, or the path of a file. Each of `tables` is text or a path."""

    def run(rule, rows, *, out=None, checkers=z3_checkers, scheduler=None, tables=None, options=None, **reading):
        if isinstance(rows, list):
            rows = "".join(",".join(row) + "\n" for row in rows)
        table = str(rows) if isinstance(rows, Path) else write(rows.encode() if isinstance(rows, str) else rows, "rows")
        files = {name: str(one) if isinstance(one, Path) else write(one, name) for name, one in (tables or {}).items()}
        joined = with_readings(files, options or {})
        job = TableJob(write(rule, "rule.yaml"), table, Reading(**reading), tables=joined, out=out, scheduler=scheduler)
        return job.verify(checkers, lambda rows, share: None)

    return run


@pytest.fixture
def results(run, tmp_path):
    """The report, and the rows of the results file, whose right numbers are given a decimal point."""

    def results(*args, **options):
        report = run(*args, out=tmp_path / "results.csv", **options)
        assert report.rows.results, report
        with (tmp_path / "results.csv").open(newline="", encoding="utf-8-sig") as file:
            delimiter = ";" if ";row_status;" in file.readline() else ","
            file.seek(0)
            rows = list(csv.DictReader(file, delimiter=delimiter))
        for row in rows:
            for name, cell in row.items():
                if name.startswith("verified_") and re.fullmatch(r" ?-?[0-9]+[,/][0-9]+", cell):
                    row[name] = cell.strip().replace(",", ".")
        return report, rows

    return results
