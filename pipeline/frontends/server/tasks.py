"""What a worker process does with a job. Its provers stay warm from one to the next."""

import json
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

from pydantic import BaseModel, JsonValue

from proofmint.claims.check.claim_file import EarlierValue
from proofmint.claims.check.loader import load
from proofmint.claims.core.errors import CheckerUnavailable, InvalidInput, invalid_input
from proofmint.claims.core.rule import Level
from proofmint.pipeline.engine.checkers import Checkers, Options
from proofmint.pipeline.engine.report import Report
from proofmint.pipeline.engine.run import internal_fault
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.frontends.api.files import verify_text
from proofmint.pipeline.frontends.server.config import Config
from proofmint.pipeline.frontends.server.jobs import Job
from proofmint.pipeline.frontends.server.reviews import Reviews
from proofmint.pipeline.frontends.server.uploads import Uploaded
from proofmint.pipeline.records.certificates import record as records
from proofmint.pipeline.records.certificates.bundle import bundled
from proofmint.pipeline.records.certificates.replayer import Replayer
from proofmint.pipeline.records.certificates.sources import RecordingFiles, Sources
from proofmint.pipeline.records.certificates.statement import Envelope, issue
from proofmint.pipeline.records.ledger import Ledger, provenance
from proofmint.pipeline.records.ledger.senders import own_number, record_sent
from proofmint.pipeline.records.output_kinds import RESULTS
from proofmint.pipeline.support.output_files import OutputFile
from proofmint.pipeline.support.signing import PrivateKey, read_private
from proofmint.processes.pool import serve


class JobInput(BaseModel, extra="forbid"):
    """A job's input. For a table, its bytes follow on the next line."""

    format: int = 1
    sources: Sources
    require: Level | None = None
    table: str | None = None  # its name
    reading: Reading | None = None
    reads_all: bool = False  # Its sender is an approver or auditor, so a handle may name anyone's value.

    def packed(self, rows: bytes = b"") -> bytes:
        # An idempotency key is bound to these bytes, so a requester's job keeps the form that is stored already.
        return self.model_dump_json(exclude=None if self.reads_all else {"reads_all"}).encode() + b"\n" + rows


@dataclass(frozen=True)
class Done:
    result: dict[str, JsonValue]
    output: bytes | None = None


def work(config: Config, connection: Connection) -> None:
    """Do the jobs that arrive on `connection` until the server ends, however it ends."""
    with (
        Checkers(Options(timeout=config.timeout, proposer="built-in")) as warm,
        Ledger(config.ledger) as ledger,
        tempfile.TemporaryDirectory(prefix="proofmint-") as scratch,
    ):

        def stop(*_: object) -> None:
            warm.z3.kill()  # the sandboxed ones die with this process
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, stop)
        worker = JobWorker(config, warm, ledger, read_private(config.key), scratch)
        serve(connection, worker.do, stop)


@dataclass(frozen=True)
class JobWorker:
    config: Config
    warm: Checkers
    ledger: Ledger
    key: PrivateKey
    scratch: str  # for a table while it is read

    def do(self, job: Job, given: bytes) -> Done:
        head, _, rows = given.partition(b"\n")
        task = JobInput.model_validate_json(head)
        entry = task.sources.entry
        files = RecordingFiles(Uploaded(task.sources), entry)
        checkers = self.warm.beside(Options(require=task.require, timeout=self.config.timeout, proposer="built-in"))
        try:
            if task.table is not None:
                return self._batch(job, task, files, rows, checkers)
            checkers.model = Checkers(replace(checkers.options, proposer=self.config.proposer)).model
            return self._verify(job, task, files, checkers)
        except InvalidInput as invalid:
            return _done(invalid_report(entry, invalid))
        except Exception as fault:
            return Done({"error": str(fault) if isinstance(fault, CheckerUnavailable) else internal_fault(fault)})

    def _verify(self, job: Job, task: JobInput, files: RecordingFiles, checkers: Checkers) -> Done:
        replayer = Replayer(checkers, self.ledger.certificate)

        def look_up(handle: str) -> EarlierValue:
            return provenance.look_up(self.ledger, replayer, handle, None if task.reads_all else job.owner)

        run, report = verify_text(task.sources.entry, files, checkers, look_up)
        record = records.record_of(run, report, files.sources())
        envelope = issue(records.KIND, record.subjects(), record, self.key)
        labels = provenance.value_labels(record.findings)
        number = self._record(envelope, labels, job.owner) if report.verified else None
        review = Reviews(self.ledger, self.key).open(job.id, job.owner, report, files.sources())
        earlier = replayer.behind([source.certificate for source in run.file.sources])
        return _done(report, certificate=bundled(envelope, earlier.values()), entry=number, review=review)

    def _record(self, certificate: Envelope, labels: list[str], sender: str) -> int:
        """Record a certificate, and return the entry number that its sender may see."""
        return own_number(self.ledger, record_sent(self.ledger, certificate, self.key, labels, sender), sender)

    def _batch(self, job: Job, task: JobInput, files: RecordingFiles, rows: bytes, checkers: Checkers) -> Done:
        from proofmint.pipeline.features.batch.certificate import certify
        from proofmint.pipeline.features.batch.run import TableRun
        from proofmint.pipeline.features.batch.sources.opening import TableFile

        name = task.table or ""
        for join in load(task.sources.entry, files, for_rows=True, reviewers=checkers.reviewers).table.joins:
            message = (
                f"the rule joins the table `{join.table}`, and the server takes one table; run `verify batch --table`"
            )
            raise invalid_input("missing-input", message, task.sources.entry)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder, ExitStack() as cleanup:
            path, out = Path(folder, "rows" + Path(name).suffix), Path(folder, "results.csv")
            path.write_bytes(rows)
            table = TableRun(
                name=name,
                source=TableFile(str(path), cleanup),
                reading=task.reading or Reading(),
                out=OutputFile(out, RESULTS),
            )
            try:
                digest = table.source.digest()
                run, report = table.verify(task.sources.entry, files, checkers)
            except Unreadable as fault:
                raise fault.about(name) from None
            envelope = certify(table, digest, run, report, files.sources(), self.key)
            number = self._record(envelope, [], job.owner) if report.verified else None
            report = report.model_copy(update={"rows": report.rows.model_copy(update={"results": None})})
            return replace(
                _done(report, certificate=envelope, entry=number), output=out.read_bytes() if out.exists() else None
            )


def _done(report: Report, **more: JsonValue) -> Done:
    return Done({"report": json.loads(report.to_json()), **more})
