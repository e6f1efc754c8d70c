"""A real Dask scheduler and two workers, on loopback."""

import json
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client

from proofmint.pipeline.engine.checkers import Options
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.features.batch.moving import spill
from proofmint.pipeline.features.batch.sources import text
from proofmint.pipeline.frontends.api.files import verify_file
from proofmint.pipeline.frontends.api.tables import batch
from proofmint.pipeline.frontends.cli.cluster_files import on_cluster
from proofmint.pipeline.frontends.cli.file_job import FileJob
from proofmint.pipeline.frontends.cli.output import run_all
from proofmint.pipeline.kernel.status import Status


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, and the workers' processes. They run in a folder of their own."""
    home, processes = tmp_path_factory.mktemp("cluster"), []
    contact = home / "scheduler.json"

    def start(role, *flags):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, *shared, "--scheduler-file", contact, *flags]
        processes.append(subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", home)
        patience = time.monotonic() + 120
        while not (contact.exists() and contact.read_text().endswith("}")) and time.monotonic() < patience:
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_claim_files_get_the_same_reports(cluster, write, pay, monkeypatch, tmp_path):
    write(pay, "rules/pay.yaml")
    for name, claim in (("true", "tax <= gross"), ("false", "tax < gross"), ("wrong", "tux < gross")):
        write(f"use: rules/pay.yaml\nclaims: {{c: {{always: {claim}}}}}\n", f"{name}.yaml")
    monkeypatch.chdir(tmp_path)  # where the workers cannot find them
    paths = ["true.yaml", "false.yaml", "wrong.yaml", "absent.yaml"]
    job = FileJob(verify_file, Options(use_cache=False), Report.to_json)
    there = list(on_cluster(cluster[0], job, paths))
    assert [printed.status for printed in there] == ["verified", "refuted", "invalid", "invalid"]
    assert there == list(run_all(job, paths, 1))


def test_workers_run_the_kernel_and_name_what_they_cannot_read(cluster, run, pay, pay_rows, lean_checkers, monkeypatch):
    report = run(pay, pay_rows(30), scheduler=cluster[0], checkers=lean_checkers)
    assert (report.rows.verified, report.rows.checked_by) == (30, ("z3", "lean"))
    monkeypatch.setattr(text, "FIRST_BYTES", 30)
    rows = "gross,pretax,status,net\n" + "0,0,joint,0\n" * 9 + '"1,234",0,joint,0\n'
    assert "--decimal" in run(pay, rows, scheduler=cluster[0]).errors[0].message


def test_a_late_cell_settles_its_column_for_every_worker(cluster, run, monkeypatch):
    monkeypatch.setattr(text, "FIRST_BYTES", 30)
    monkeypatch.setattr(text, "PART_BYTES", 60)
    rows = "amount\n" + "1\n" * 40 + "12.500\n\n" + "1\n" * 40 + '"0,50"\n'
    report = run("inputs: {amount: EUR}\nclaims: {small: amount <= 1000 EUR}", rows, scheduler=cluster[0])
    assert [(one.row, one.status) for one in report.rows.problems] == [(42, Status.REFUTED)]
    assert (report.rows.total, report.rows.passed_over[0].rows) == (82, (43,))


def test_sequences_and_joins_get_the_same_report_and_results(cluster, results, monkeypatch):
    monkeypatch.setattr(spill, "ROOM", spill.Room(held=0, part=8000, splitting=9000, lookup=500))
    rule = """
inputs: {week: integer, before: integer, tips: {list: integer}}
define: {so_far: before + sum(tips)}
table:
  key: [who, week]
  sequence: {by: [who], order: week}
  carry: {before: {from: so_far, first: 0}}
  join: {tips: {table: tips, on: [who]}}
"""
    weeks = [(who, week) for week in range(400, 0, -1) for who in range(40) if week < 9 or who == 0]
    rows = "who,week,so_far\n" + "".join(f"p{who},{week},{week * (who + 1) + (week == 7)}\n" for who, week in weeks)
    tables = {"tips": "who,tips\n" + "".join(f"p{who},{who}\np{who},1\n" for who in range(41))}
    here, there = (results(rule, rows, tables=tables, scheduler=address) for address in (None, cluster[0]))
    assert (there[0].rows.refuted, [claim.status for claim in there[0].claims]) == (40, ["verified", "refuted"])
    assert (there[0].rows, there[1]) == (here[0].rows, here[1])


def test_a_table_gets_the_same_results_though_a_worker_is_killed(cluster, write, pay, pay_rows, monkeypatch, tmp_path):
    address, workers = cluster
    rows = pay_rows(12_000)
    for at in range(500, 12_000, 500):
        rows[at][-1], rows[at + 1][1] = "1.00", ""
    rule, table, out = write(pay), write("\n".join(map(",".join, rows)), "rows.csv"), tmp_path / "out.csv"
    monkeypatch.setattr(text, "PART_BYTES", 16_000)
    here, results = batch(rule, table, out=out), out.read_bytes()
    out.unlink()

    def kill_one(done, share):
        if 0.3 < share < 0.6:
            workers[0].kill()

    there = batch(rule, table, out=out, scheduler=address, progress=kill_one)
    assert (workers[0].wait(10) != 0, workers[1].poll()) == (True, None)
    assert (there.rows.refuted, there.rows.invalid) == (23, 23)
    assert (there.to_json(), out.read_bytes()) == (here.to_json(), results)

    workers[1].kill()
    alone = batch(rule, table, scheduler=address, timeout=3)
    assert (alone.status, alone.rows.verified) == (Status.ERROR, 0)
    assert "no worker" in alone.claims[0].reason


def test_no_scheduler_is_an_error(write, pay):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        report = batch(write(pay), write("gross,pretax,status,net\n0,0,joint,0", "r.csv"), scheduler=address, timeout=1)
    assert report.status is Status.ERROR
    assert address in report.claims[0].reason
