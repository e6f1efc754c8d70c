"""Runs two versions of a rule on a table, and writes the results that were asked for."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.batch.effect.meter import EffectMeter
from proofmint.pipeline.features.batch.effect.pairing import paired
from proofmint.pipeline.features.batch.effect.report import EffectReport
from proofmint.pipeline.features.batch.effect.summary import effect_report
from proofmint.pipeline.features.batch.invoices.opening import open_rows
from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
from proofmint.pipeline.features.batch.moving.table_options import JoinedFiles
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.results.writers import format_of
from proofmint.pipeline.features.batch.run import ShowRowsDone, TableRun
from proofmint.pipeline.features.batch.sources.opening import STANDARD_INPUT
from proofmint.pipeline.records.output_kinds import RESULTS
from proofmint.pipeline.records.results_record import remember_results
from proofmint.pipeline.support.output_files import OutputFile


@dataclass(frozen=True, kw_only=True)
class EffectJob:
    rows: str
    reading: Reading
    tables: JoinedFiles = field(default_factory=dict)
    only: Sequence[str] = ()
    by: Sequence[str] = ()
    out: Path | None = None
    as_arrow: bool = False
    threads: int | None = None

    def measure(self, old: ClaimFile, new: ClaimFile, checkers: Checkers, progress: ShowRowsDone) -> EffectReport:
        """Return the effect of going from one version to the other. Raise InvalidInput."""
        tables = [self.rows, *(path for path, _ in self.tables.values())]
        inputs = [old.source.name, new.source.name, *tables]
        out = None if self.out is None else OutputFile(self.out, RESULTS, inputs)
        if out:
            format_of(out.path)
            out.clear()
        pair = paired(old, new, self.only, self.reading)
        defined = {*old.rule.definitions, *new.rule.definitions}
        meter = EffectMeter(pair, self.by, {self.reading.columns.get(name, name) for name in defined})
        with ExitStack() as cleanup:
            try:
                if tables.count(STANDARD_INPUT) > 1:
                    raise Unreadable("schema", "only one table can come from standard input; name the others' files")
                table = TableRun(
                    name=self.rows,
                    source=open_rows([self.rows], cleanup),
                    reading=pair.reading,
                    others={name: OtherFile.opened(*given, cleanup) for name, given in self.tables.items()},
                    out=out,
                    as_arrow=self.as_arrow,
                    watcher=meter,
                    threads=self.threads,
                    progress=progress,
                )
            except Unreadable as fault:
                raise fault.about(self.rows) from None
            checked = table.check(run := Run(pair.file, checkers))
        if out and checked.rows.results:
            remember_results(out.path)
        return effect_report(run, checked, meter, old, new)
