"""Checks the parts of a table on a cluster.

Invariant: a worker's verdicts count only through the kernel's `from_worker`, and only for this run's own check.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from proofmint.claims.check.loader import load
from proofmint.claims.syntax.lock_signatures import NO_REVIEWERS
from proofmint.pipeline.engine.checkers import Checkers, Options
from proofmint.pipeline.features.batch.checking import PartChecker
from proofmint.pipeline.features.batch.cluster import ClusterTask, connected, kept
from proofmint.pipeline.features.batch.sources.table import Part
from proofmint.pipeline.features.batch.table_checkers import TableSetup
from proofmint.pipeline.features.batch.tally import Tally
from proofmint.pipeline.features.batch.workers import Workers, usual_threads
from proofmint.pipeline.kernel.rows import from_worker
from proofmint.pipeline.records.certificates.sources import Sources, StoredFiles


@dataclass(frozen=True)
class _Sent:
    task: ClusterTask[Tally]

    def result(self) -> Tally:
        """Wait for the worker, and return its tally. Raise CheckerUnavailable, Unreadable and WrongEvidence."""
        tally = self.task.result()
        return replace(tally, verdicts={claim: from_worker(copy) for claim, copy in tally.verdicts.items()})


@contextmanager
def on_cluster(address: str, sources: Sources, setup: TableSetup, options: Options) -> Iterator[Workers]:
    """Yield the workers of the cluster at this address. Raise CheckerUnavailable."""
    with connected(address, options.timeout) as cluster:
        yield Workers(
            lambda part: _Sent(cluster.submit(_check, cluster.run_id, sources, setup, options, part)),
            max(2, cluster.threads),
        )


def _check(run_id: str, sources: Sources, setup: TableSetup, options: Options, part: Part) -> Tally:
    """Check one part on a worker, which loads the rule once for the run."""

    def start(cleanup: ExitStack) -> PartChecker:
        file = load(sources.entry, StoredFiles(sources), for_rows=True, reviewers=options.reviewers or NO_REVIEWERS)
        checker = PartChecker(file, setup, cleanup.enter_context(Checkers(options)), usual_threads())
        cleanup.callback(checker.close)
        return checker

    return kept(run_id, PartChecker, start).check(part)
