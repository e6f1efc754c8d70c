"""The route from a rule and a table to a report.

Invariants:
- Every part of the table is tallied once, and the file has not changed by the end. A table with no rows is invalid.
- The report is verified only by the conjunction of the verdict on all rows and those on the claims that count.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from proofmint.claims.check.loader import Files, load
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.judging import read_foreign_text
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.batch.across.kept_table import KeptTable
from proofmint.pipeline.features.batch.across.table_claims import table_claim_outcome
from proofmint.pipeline.features.batch.checking import PartChecker, PartWithTotals
from proofmint.pipeline.features.batch.evidence import Spellings, guess_spellings, settle_spellings
from proofmint.pipeline.features.batch.invoices.opening import RowSource, documents_in
from proofmint.pipeline.features.batch.invoices.report import in_terms_of_files, totals_by_currency
from proofmint.pipeline.features.batch.invoices.table import CURRENCY_COLUMN, FORMAT, PLAIN_HEADERS, InvoiceTable
from proofmint.pipeline.features.batch.layout import cell_domains, domains_of, nothing_compared
from proofmint.pipeline.features.batch.opened_table import OpenedTable, open_for_rule
from proofmint.pipeline.features.batch.reading import Reading, Unreadable
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.features.batch.results.form import ResultsForm, columns_of, dialect
from proofmint.pipeline.features.batch.results.in_memory import ResultsInMemory
from proofmint.pipeline.features.batch.results.item_lines import value_columns
from proofmint.pipeline.features.batch.results.slicing import PartSlicer
from proofmint.pipeline.features.batch.results.writers import ResultsFile, format_of
from proofmint.pipeline.features.batch.row_view import row_view
from proofmint.pipeline.features.batch.sources.table import Part, add_rows
from proofmint.pipeline.features.batch.spelling import WrongGuess
from proofmint.pipeline.features.batch.summary import (
    claim_outcome,
    rows_outcome,
    rows_report,
    totals_outcome,
    warnings_of,
)
from proofmint.pipeline.features.batch.table_checkers import TableSetup
from proofmint.pipeline.features.batch.tally import Tally
from proofmint.pipeline.features.batch.totals_outline import RowPattern
from proofmint.pipeline.features.batch.totals_rows import TotalsFinder
from proofmint.pipeline.features.batch.watching import RowWatcher
from proofmint.pipeline.features.batch.workers import Workers, on_threads, usual_threads
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.support.output_files import OutputFile

if TYPE_CHECKING:  # What moves rows is imported only by a run that moves them.
    from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
    from proofmint.pipeline.features.batch.moving.results_order import ResultsInOrder

_MOST_RESTARTS = 3  # One settles the spellings. Another is needed only if two keys have one number by chance.
_ONLY_FIRST_ROWS = (
    "there is nothing to check in the rows: each is the first of its sequence, and carries only its own cells; "
    "give the earlier rows too, correct `by`, or say which column holds a definition with --column NAME=HEADER"
)
ShowRowsDone = Callable[[int, float], None]  # rows done, and the share of the table that they are
Results = ResultsFile | ResultsInMemory
StartWorkers = Callable[[TableSetup, ExitStack], Workers]


@dataclass(frozen=True, kw_only=True)
class TableRun:
    name: str
    source: RowSource
    reading: Reading
    others: Mapping[str, "OtherFile"] = field(default_factory=dict)  # These are the joined tables, by their names.
    out: OutputFile | None = None
    as_arrow: bool = False  # The results come back in the report.
    watcher: RowWatcher | None = None
    is_replay: bool = False  # It writes no results, though the run that it repeats may have.
    threads: int | None = None
    spread: StartWorkers | None = None  # over a cluster, in place of threads
    progress: ShowRowsDone = lambda rows, share: None

    def verify(self, rule: str, files: Files, checkers: Checkers) -> tuple[Run, BatchReport]:
        """Check the table against the claim file `rule`, and return the run and its report. Raise InvalidInput."""
        run = Run(load(rule, files, for_rows=True, reviewers=checkers.reviewers), checkers)
        return run, self.check(run)

    def check(self, run: Run) -> BatchReport:
        """Check the table against the run's rule, and return the report. Raise InvalidInput."""
        try:
            with ExitStack() as cleanup:
                if (documents := documents_in(self.source, self.name, domains := domains_of(run.file))) is None:
                    return self._verify(run, None, cleanup)
                invoices = InvoiceTable(documents, self.reading, domains)
                return in_terms_of_files(self._verify(run, invoices, cleanup), invoices)
        except Unreadable as fault:
            raise fault.about(self.name) from None
        except OSError as error:
            raise Unreadable("io", f"cannot read {self.name}: {error.strerror or error}").about(self.name) from None

    def _verify(self, run: Run, invoices: InvoiceTable | None, cleanup: ExitStack) -> BatchReport:
        """Return the report. Raise Unreadable, OSError and InvalidInput."""
        file, checkers = run.file, run.checkers
        if file.table.sequence and hasattr(self.source, "require_plain_order"):
            order = [self.reading.columns.get(one.name, one.name) for one in file.table.sequence.order]
            self.source.require_plain_order(order)
        opened = open_for_rule(file, self.name, invoices or self.source, self.reading, self.others)
        if watcher := self.watcher:
            watched = watcher.columns_in(opened.table, opened.layout, opened.reading)
            opened = replace(opened, layout=replace(opened.layout, watched=watched))
        if currency := CURRENCY_COLUMN if invoices else None:
            opened = replace(opened, layout=replace(opened.layout, watched=(*opened.layout.watched, currency)))
        table, reading, layout, moved = opened.table, opened.reading, opened.layout, opened.moved
        spellings = opened.spellings(guess_spellings)
        may_only_compute = watcher or self.out or self.as_arrow or self.is_replay
        if not (layout.compares or may_only_compute):
            raise nothing_compared(layout, can_compute=bool(file.mint))
        pattern = None if invoices or moved else RowPattern.of(table, cell_domains(file, layout), reading)
        form = self._form(opened, spellings)
        setup = TableSetup(layout, reading, spellings, form, pattern, table.first_row, watcher, currency)
        try:
            reading_ends = cleanup.enter_context(ExitStack())
            checker, results, kept = self._start(run, setup, reading_ends)
            read_foreign_text(file, checkers)
            run.judge_claims([claim for claim in file.claims if claim.name not in checker.checks.row_rule.claims])
            restarts = iter(range(_MOST_RESTARTS))
            while (tally := self._tally(opened, checker, results, kept, reading_ends)) is None:
                require(next(restarts, None) is not None, "the table's spellings and keys could not be settled")
                reading_ends.close()
                spellings = opened.spellings(settle_spellings)
                setup = replace(setup, spellings=spellings, results=self._form(opened, spellings))
                checker, results, kept = self._start(run, setup, reading_ends)
            if layout.needs_links and not (tally.has_links or may_only_compute):
                raise Unreadable("schema", _ONLY_FIRST_ROWS)
            if watcher:
                watcher.finish(tally.verdicts.get(None))
            of_keys = []
            if moved:
                from proofmint.pipeline.features.batch.moving.findings import outcome_of

                of_keys = [(one, outcome_of(one, tally.total, checker.provers)) for one in moved.findings]
            of_table = [
                (claim, table_claim_outcome(claim, checker.checks, tally, kept, checker.provers, self.name))
                for claim in checker.checks.view.table.claims
            ]
        except CheckerUnavailable as fault:
            run.add(Attempt(checkers, "rows", run.level()), Outcome(Status.ERROR, reason=str(fault)), 1)
            return BatchReport(**dict(run.report()), rows=RowsReport(file=self.name))
        check = checker.checks.row_rule
        for claim in checker.checks.claims:
            run.attempts.append(attempt := Attempt(checkers, claim.name, check.level))
            outcome = claim_outcome(check, claim.name, tally, table.first_row)
            run.add(attempt, outcome, claim.place.line, advisory=claim.advisory)
        for finding, outcome in of_keys:
            run.attempts.append(attempt := Attempt(checkers, finding.claim, check.level))
            run.add(attempt, outcome, finding.line)
        for about, outcome in of_table:
            run.attempts.append(attempt := Attempt(checkers, about.name, check.level))
            run.add(attempt, outcome, about.place.line, advisory=about.advisory)
        if faults := tally.wrong_totals:
            run.add(Attempt(checkers, "totals row", check.level), totals_outcome(faults), 1)
        run.add(Attempt(checkers, "rows", check.level), rows_outcome(check, tally), 1, is_listed=False)
        rows = rows_report(self.name, table, checker.checks, setup, tally)
        if moved:
            from proofmint.pipeline.features.batch.moving.report import with_moves

            rows = with_moves(rows, moved)
        rows = rows.model_copy(update={"totals": totals_by_currency(tally, checker.checks)}) if invoices else rows
        run.warnings += warnings_of(tally)
        run.tolerated = tally.tolerated  # An example has its own note.
        arrow = results.finish() if results else None
        report = run.report()
        more = {
            "arrow": arrow,
            "versions": report.versions | dict(sorted(tally.versions.items(), reverse=True)),
            "defaults": checker.checks.defaults | dict(sorted(tally.defaults.items())) or None,
            "warnings": tuple(dict.fromkeys(report.warnings)),
            "rows": rows.model_copy(update={"results": self.out and str(self.out.path)}),
        }
        return BatchReport.model_validate(dict(report) | more)

    def _form(self, opened: OpenedTable, spellings: Spellings) -> ResultsForm | None:
        """Return the form of the results, if they are asked for."""
        if not (self.out or self.as_arrow):
            return None
        file, table, layout, moved = opened.file, opened.table, opened.layout, opened.moved
        form = format_of(self.out.path) if self.out else "arrow"
        headers = moved.file_headers if moved else layout.headers
        places = [*layout.claimed.values(), *layout.inputs.values()]
        marks = [one.decimal for at in places for one in spellings[at].values() if one.decimal]
        delimiter, has_decimal_comma = dialect(form, table.how.get("delimiter"), marks)
        results = {name: row_view(file).rule.definitions[name] for name in layout.claimed}
        results |= {one.name: one for one in file.mint}
        of_a_check = ResultsForm(
            format=form,
            delimiter=delimiter,
            has_decimal_comma=has_decimal_comma,
            table_headers=PLAIN_HEADERS if table.how["format"] == FORMAT else headers,
            columns=columns_of(results, layout.claimed, shows_claimed_items=not (moved and moved.is_grouped)),
            once=value_columns(headers, file, self.reading),
        )
        return self.watcher.results_in(of_a_check) if self.watcher else of_a_check

    def _start(self, run: Run, setup: TableSetup, cleanup: ExitStack) -> tuple[PartChecker, Results | None, KeptTable]:
        """Return the checker of parts, any results file, and room for the rows. `cleanup` closes them."""
        checker = PartChecker(run.file, setup, run.checkers, self.threads or usual_threads())
        cleanup.callback(checker.close)
        if self.watcher:
            self.watcher.start(checker.provers)
        results: Results | None = None
        if form := setup.results:
            frame = getattr(self.source, "frame", None)
            results = ResultsFile(self.out, form, cleanup) if self.out else ResultsInMemory(form, frame)
        return checker, results, KeptTable(checker.checks.row_rule, cleanup)

    def _tally(
        self, opened: OpenedTable, checker: PartChecker, results: Results | None, kept: KeptTable, cleanup: ExitStack
    ) -> Tally | None:
        """Check every row. Return None if a cell puts in doubt a spelling that was only guessed."""
        if (table := opened.moved) is None:
            return self._tally_parts(opened, checker, results, kept, usual_threads(), cleanup)
        from proofmint.pipeline.features.batch.moving.results_order import ResultsInOrder
        from proofmint.pipeline.features.batch.moving.spill import USUAL_THREADS, Spill

        usual = min(usual_threads(), USUAL_THREADS)
        spill, form = Spill(self.threads or usual_threads(), cleanup), checker.setup.results
        unordered = ResultsInOrder(form, spill) if form else None
        try:
            table.start(spill, checker.checks.row_rule.codes, with_results=form is not None)
            if (tally := self._tally_parts(opened, checker, unordered, kept, usual, cleanup)) is None:
                return None
        except WrongGuess:
            return None
        for other in self.others.values():
            other.check_unchanged()
        for lines in unordered.in_order() if unordered else ():
            assert results is not None
            results.write(lines)
        return replace(tally, wrong_totals=table.wrong_totals, tidied=table.tidied)

    def _tally_parts(
        self,
        opened: OpenedTable,
        checker: PartChecker,
        results: "Results | ResultsInOrder | None",
        kept: KeptTable,
        usual: int,
        cleanup: ExitStack,
    ) -> Tally | None:
        """Do as `_tally`, for the parts that the table gives. Take `usual` threads if the user does not say."""
        if self.spread:
            workers = self.spread(checker.setup, cleanup)
        else:
            workers = cleanup.enter_context(on_threads(checker, self.threads or usual))
        table, tally, done = opened.table, Tally(), 0
        pattern = checker.setup.pattern
        # A table that is moved has settled its totals rows already.
        reading = Reading() if opened.moved else checker.setup.reading
        totals = TotalsFinder(pattern.amounts if pattern else {}, table.headers, reading)
        form = checker.setup.results
        slicer = PartSlicer(len(table.headers)) if form and form.has_items and not opened.moved else None
        for later, part in workers.tallies(slicer.sliced(table.parts()) if slicer else table.parts()):
            later = _with_totals_settled(later, part, workers, totals, table.first_row + tally.span)
            if later.is_guess_wrong:
                return None
            if results and later.results is not None:
                results.write(later.results)
                if slicer:
                    slicer.learn(later.total, later.results)
            for some in later.kept:
                kept.add(some, table.first_row + tally.span)
            if self.watcher:
                self.watcher.add(later.watched, table.first_row + tally.span)
            tally.add(later)
            tally.has_links |= getattr(part, "has_links", False)
            done += part.size
            self.progress(tally.total, done / max(1, table.size))
        self.source.check_unchanged()
        totals.finish()
        add_rows(tally.passed_over, totals.passed_over, -table.first_row)
        tally.wrong_totals = totals.faults
        if not tally.total:
            raise Unreadable("schema", "the table has no rows, so there is nothing to check", table.first_row)
        return tally


def _with_totals_settled(tally: Tally, part: Part, workers: Workers, totals: TotalsFinder, first_row: int) -> Tally:
    """Return the tally of a part without just its totals rows, for which it may be checked again. Raise Unreadable."""
    named = frozenset(row - first_row for row in totals.named or () if 0 <= row - first_row < tally.span)
    if totals.named is not None and named != tally.totals_offsets:
        tally = workers.submit(PartWithTotals(part, named)).result()
    elif tally.last_skimmed is not None and totals.has_totals_above(tally.last_skimmed, tally.outline, first_row):
        tally = workers.submit(PartWithTotals(part, tally.totals_offsets)).result()  # This looks at every suspect.
    offsets = totals.take(tally.outline, first_row)
    return tally if offsets == tally.totals_offsets else workers.submit(PartWithTotals(part, offsets)).result()
