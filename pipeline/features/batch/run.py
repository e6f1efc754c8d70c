"""The route from a rule and a table to a report.

Invariants:
- Every part of the table is tallied once, and the file has not changed by the end. A table with no rows is invalid.
- The report is verified only by the conjunction of the verdict on all rows and those on the claims that count.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import cast

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.check.loader import Files, load
from proofmint.claims.core.errors import CheckerUnavailable
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.judging import read_foreign_text
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.batch.across.kept_table import KeptTable
from proofmint.pipeline.features.batch.across.table_claims import table_claim_outcome
from proofmint.pipeline.features.batch.checking import PartChecker, PartWithTotals, TableSetup
from proofmint.pipeline.features.batch.evidence import Spellings, guess_spellings, settle_spellings
from proofmint.pipeline.features.batch.field_columns import WithRecordColumns, record_fields
from proofmint.pipeline.features.batch.flag_headers import with_real_headers
from proofmint.pipeline.features.batch.grouping import Grouped, field_names
from proofmint.pipeline.features.batch.invoices.opening import RowSource, documents_in
from proofmint.pipeline.features.batch.invoices.report import in_terms_of_files
from proofmint.pipeline.features.batch.invoices.table import FORMAT, PLAIN_HEADERS, InvoiceTable
from proofmint.pipeline.features.batch.layout import Layout, cell_domains, domains_of, lay_out, nothing_compared
from proofmint.pipeline.features.batch.legacy_text import check_against_garbled_rule, other_readings
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.reading import EarlierReading, Reading, Unreadable
from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
from proofmint.pipeline.features.batch.results.form import ResultsForm, columns_of, dialect
from proofmint.pipeline.features.batch.results.in_memory import ResultsInMemory
from proofmint.pipeline.features.batch.results.item_lines import value_columns, without_item_lines
from proofmint.pipeline.features.batch.results.writers import ResultsFile, format_of
from proofmint.pipeline.features.batch.row_view import row_view
from proofmint.pipeline.features.batch.sources.inner_keys import with_inner_columns
from proofmint.pipeline.features.batch.sources.opening import TableFile
from proofmint.pipeline.features.batch.sources.table import Part, SourceTable, add_rows
from proofmint.pipeline.features.batch.summary import (
    claim_outcome,
    rows_outcome,
    rows_report,
    totals_outcome,
    warnings_of,
)
from proofmint.pipeline.features.batch.tally import Tally
from proofmint.pipeline.features.batch.totals_outline import RowPattern
from proofmint.pipeline.features.batch.totals_rows import TotalsFinder
from proofmint.pipeline.features.batch.workers import Workers, on_threads, usual_threads
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.support.output_files import OutputFile

ShowRowsDone = Callable[[int, float], None]  # rows done, and the share of the table that they are
Results = ResultsFile | ResultsInMemory
StartWorkers = Callable[[TableSetup, ExitStack], Workers]


@dataclass(frozen=True, kw_only=True)
class TableRun:
    name: str
    source: RowSource
    reading: Reading
    out: OutputFile | None = None
    as_arrow: bool = False  # The results come back in the report.
    is_replay: bool = False  # It writes no results, though the run that it repeats may have.
    threads: int | None = None
    spread: StartWorkers | None = None  # over a cluster, in place of threads
    progress: ShowRowsDone = lambda rows, share: None

    def verify(self, rule: str, files: Files, checkers: Checkers) -> tuple[Run, BatchReport]:
        """Check the table against the claim file `rule`, and return the run and its report. Raise InvalidInput."""
        run = Run(load(rule, files, for_rows=True, reviewers=checkers.reviewers), checkers)
        try:
            with ExitStack() as cleanup:
                if (documents := documents_in(self.source, self.name, domains := domains_of(run.file))) is None:
                    return run, self._verify(run, None, cleanup)
                invoices = InvoiceTable(documents, self.reading, domains)
                return run, in_terms_of_files(self._verify(run, invoices, cleanup), invoices)
        except Unreadable as fault:
            raise fault.about(self.name) from None
        except OSError as error:
            raise Unreadable("io", f"cannot read {self.name}: {error.strerror or error}").about(self.name) from None

    def _verify(self, run: Run, invoices: InvoiceTable | None, cleanup: ExitStack) -> BatchReport:
        """Return the report. Raise Unreadable, OSError and InvalidInput."""
        file, checkers = run.file, run.checkers
        table, reading, layout = self._table(run, invoices)
        columns = cell_domains(file, layout)
        spellings = guess_spellings(table, columns, reading)
        if not (layout.compares or self.out or self.as_arrow or self.is_replay):
            raise nothing_compared(layout, can_compute=bool(file.mint))
        pattern = None if invoices or isinstance(table, Grouped) else RowPattern.of(table, columns, reading)
        form = self._form(file, table, layout, spellings)
        setup = TableSetup(layout, reading, spellings, form, pattern, table.first_row)
        try:
            first = cleanup.enter_context(ExitStack())
            checker, results, kept = self._start(run, setup, first)
            read_foreign_text(file, checkers)
            run.judge_claims([claim for claim in file.claims if claim.name not in checker.checks.row_rule.claims])
            if (tally := self._tally(table, checker, results, kept, first)) is None:
                first.close()
                spellings = settle_spellings(table, columns, reading)
                setup = replace(setup, spellings=spellings, results=self._form(file, table, layout, spellings))
                checker, results, kept = self._start(run, setup, cleanup)
                tally = self._tally(table, checker, results, kept, cleanup)
                assert tally is not None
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
        for about, outcome in of_table:
            run.attempts.append(attempt := Attempt(checkers, about.name, check.level))
            run.add(attempt, outcome, about.place.line, advisory=about.advisory)
        if faults := table.wrong_totals if isinstance(table, Grouped) else tally.wrong_totals:
            run.add(Attempt(checkers, "totals row", check.level), totals_outcome(faults), 1)
        run.add(Attempt(checkers, "rows", check.level), rows_outcome(check, tally), 1, is_listed=False)
        rows = rows_report(self.name, table, checker.checks, setup, tally)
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

    def _table(self, run: Run, invoices: InvoiceTable | None) -> tuple[SourceTable, Reading, Layout]:
        """Open the table, and return it with the flags for reading its rows, and its layout. Raise Unreadable."""
        file, reading = run.file, self.reading
        names = [*domains_of(file), *([reading.group_by, *field_names(file)] if reading.group_by else [])]
        names += [name for pair in record_fields(file).items() for name in pair if name]
        keys = {header_key(reading.columns.get(name, name)) for name in names}
        table = invoices or cast(TableFile, self.source).table(keys, reading)
        if not isinstance(reading, EarlierReading) and (others := other_readings(tuple(names))):
            for header in table.headers:
                check_against_garbled_rule(header_key(header), others)
        table = with_inner_columns(table, [*reading.columns.values(), *reading.ignore, reading.group_by or ""])
        reading = with_real_headers(table, reading, domains_of(file))
        table = without_item_lines(table, file, reading)
        records = WithRecordColumns(table, file, reading)
        if (reading := records.reading).group_by is None:
            return records, reading, lay_out(file, records, reading, records.gathered, records.left_out)
        grouped = Grouped(records, file, reading)
        vars(grouped)["leaf_headers"] = {
            (len(grouped.headers) - len(lists) + place, part): records.headers[at]
            for lists in [vars(grouped)["_lists"]]
            for place, items in enumerate(lists.values())
            for part, at in (items if isinstance(items, dict) else {"": items}).items()
        }
        reading, left_out = replace(reading, columns=grouped.columns), [*records.left_out, *grouped.left_out]
        return grouped, reading, lay_out(file, grouped, reading, records.gathered, left_out)

    def _form(self, file: ClaimFile, table: SourceTable, layout: Layout, spellings: Spellings) -> ResultsForm | None:
        """Return the form of the results, if they are asked for."""
        if not (self.out or self.as_arrow):
            return None
        form, lines = format_of(self.out.path) if self.out else "arrow", getattr(table, "line_headers", None)
        places = [*layout.claimed.values(), *layout.inputs.values()]
        marks = [one.decimal for at in places for one in spellings[at].values() if one.decimal]
        delimiter, has_decimal_comma = dialect(form, table.how.get("delimiter"), marks)
        results = {name: row_view(file).rule.definitions[name] for name in layout.claimed}
        results |= {one.name: one for one in file.mint}
        return ResultsForm(
            format=form,
            delimiter=delimiter,
            has_decimal_comma=has_decimal_comma,
            table_headers=PLAIN_HEADERS if table.how["format"] == FORMAT else lines or layout.headers,
            columns=columns_of(results, layout.claimed, shows_claimed_items=lines is None),
            once=value_columns(lines or layout.headers, file, self.reading),
        )

    def _start(self, run: Run, setup: TableSetup, cleanup: ExitStack) -> tuple[PartChecker, Results | None, KeptTable]:
        """Return the checker of parts, any results file, and room for the rows. `cleanup` closes them."""
        checker = PartChecker(run.file, setup, run.checkers, self.threads or usual_threads())
        cleanup.callback(checker.close)
        results: Results | None = None
        if form := setup.results:
            schema = getattr(self.source, "schema", None)
            results = ResultsFile(self.out, form, cleanup) if self.out else ResultsInMemory(form, schema)
        return checker, results, KeptTable(checker.checks.row_rule, cleanup)

    def _tally(
        self, table: SourceTable, checker: PartChecker, results: Results | None, kept: KeptTable, cleanup: ExitStack
    ) -> Tally | None:
        """Check every row. Return None if a cell puts in doubt a spelling that was only guessed."""
        if self.spread:
            workers = self.spread(checker.setup, cleanup)
        else:
            workers = cleanup.enter_context(on_threads(checker, self.threads or usual_threads()))
        tally, done = Tally(), 0
        pattern = checker.setup.pattern
        totals = TotalsFinder(pattern.amounts if pattern else {}, table.headers, checker.setup.reading)
        for later, part in workers.tallies(table.parts()):
            later = _with_totals_settled(later, part, workers, totals, table.first_row + tally.span)
            if later.is_guess_wrong:
                return None
            if results and later.results is not None:
                results.write(later.results)
            for some in later.kept:
                kept.add(some, table.first_row + tally.span)
            tally.add(later)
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
