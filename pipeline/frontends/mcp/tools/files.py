"""Tools for claim files and tables."""

import re
import tempfile
from contextlib import ExitStack
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Literal, Self

from pydantic import Field, JsonValue

from proofmint.claims.check.claim_file import HANDLE
from proofmint.claims.check.loader import load_on_trial
from proofmint.claims.core.errors import invalid_input
from proofmint.claims.core.source import SourceError
from proofmint.claims.core.types import Quantity
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.report import ClaimReport, Report, Step, WordingReport
from proofmint.pipeline.features.batch.moving.table_options import with_readings
from proofmint.pipeline.features.batch.reading import DateOrder, DecimalMark, Reading, Unreadable
from proofmint.pipeline.features.batch.report import RowsReport
from proofmint.pipeline.features.rendering.rendering import Filling
from proofmint.pipeline.frontends.mcp.handles import ShownValue
from proofmint.pipeline.frontends.mcp.tools.tool import FileTool, RequireField, Seconds, Tool, ToolAnswer, ToolCall
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.support.rule_library import PREFIX, library
from proofmint.proposer.models.language import rule_text

if TYPE_CHECKING:
    from proofmint.pipeline.features.batch.moving.other_tables import OtherFile

_MOST_LISTED = 500
_FILE_KINDS = (
    ".yaml", ".yml", ".json", ".csv", ".tsv", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".xlsm", ".py", ".dmn",
)  # fmt: skip
_WHEN_OPEN = "some claims are still open; `list_obligations` shows what you can prove or formalise"


class Checked(ToolAnswer, frozen=True):
    """Only a `verified` run has values."""

    status: Status
    title: str | None = None
    rule: str | None = None
    claims: tuple[ClaimReport, ...] = ()
    values: dict[str, ShownValue] = Field(default_factory=dict)
    defaults: dict[str, JsonValue] | None = Field(default=None, description="These stood in for absent facts.")
    tolerated: dict[str, int] | None = Field(default=None, description="So many values passed only by `within`.")
    readings: tuple[str, ...] | None = Field(default=None, description="What is assumed of the other files it reads.")
    warnings: tuple[str, ...] = ()
    explanation: tuple[Step, ...] | None = None
    wordings: tuple[WordingReport, ...] | None = None
    versions: dict[str, str] = Field(default_factory=dict)
    entry: int | None = Field(default=None, description="Its record in the ledger.")

    @classmethod
    def of(cls, report: Report, call: ToolCall) -> Self:
        more = {
            "values": {name: call.state.handles.shown(value) for name, value in report.values.items()},
            "entry": report.kept.entry if report.kept else None,
            "reason": _WHEN_OPEN if any(claim.status is Status.UNKNOWN for claim in report.claims) else None,
        }
        return cls.model_validate(dict(report) | more)


class CheckedTable(Checked, frozen=True):
    rows: RowsReport | None = None


class Listing(ToolAnswer, frozen=True):
    status: Literal["listed", "invalid", "error"]
    files: tuple[str, ...] = ()
    library: tuple[str, ...] = ()


class RuleText(ToolAnswer, frozen=True):
    status: Literal["read", "invalid", "error"]
    title: str | None = None
    rule: str | None = None
    text: str | None = None


class Verify(FileTool, frozen=True):
    """Check the claims of a claim file with Z3 and Lean, and mint its values. A refuted claim comes with a
    counterexample, and an error with its place: fix the file and call again. To apply a stored rule to your own
    facts, send `text` such as "{use: payroll.yaml, given: {hours: 45}, mint: [net]}"; a fact may be a handle.
    To render a value, each fact and each number in your own definitions must be the user's or a handle.
    The resource proofmint://language describes the format."""

    name: ClassVar = "verify"
    answer: ClassVar = Checked
    require: RequireField = None
    timeout: Seconds = None
    explain: bool = Field(default=False, description="Also give the steps of the calculation.")

    def run(self, call: ToolCall) -> ToolAnswer:
        checkers = call.worker.checkers(self.require, self.timeout, explain=self.explain)
        return Checked.of(call.route(checkers)(*self.file(call)), call)


class ListFiles(Tool, frozen=True):
    """The claim files, tables, workbooks, programs and models under the server's root, and the rules of the library."""

    name: ClassVar = "list_files"
    answer: ClassVar = Listing

    def run(self, call: ToolCall) -> ToolAnswer:
        names = tuple(islice(call.state.root.names(_FILE_KINDS), _MOST_LISTED + 1))
        reason = f"only the first {_MOST_LISTED} are listed" if len(names) > _MOST_LISTED else None
        rules = tuple(PREFIX + name for name in library())
        return Listing(status="listed", files=names[:_MOST_LISTED], library=rules, reason=reason)


class ReadRule(FileTool, frozen=True):
    """The inputs, assumptions and definitions of a claim file and of those that it uses, without its facts."""

    name: ClassVar = "read_rule"
    answer: ClassVar = RuleText

    def run(self, call: ToolCall) -> ToolAnswer:
        file = load_on_trial(*self.file(call), {}, for_rows=True)
        return RuleText(status="read", title=file.title, rule=file.digest, text=rule_text(file))


class CheckTable(FileTool, frozen=True):
    """Check every row of a table against a rule. A column named like an input gives that fact, and one named like a
    definition is a claimed value. You get counts, totals and the first wrong rows; these have no handles."""

    name: ClassVar = "check_table"
    answer: ClassVar = CheckedTable
    table: str | None = Field(default=None, description="CSV, Excel, Parquet or JSON Lines, under the server's root.")
    table_text: str | None = Field(default=None, description="In place of `table`, the CSV or JSON Lines itself.")
    tables: dict[str, str] = Field(default_factory=dict, description="Tables that the rule joins, and their paths.")
    table_options: dict[str, dict[str, JsonValue]] = Field(
        default_factory=dict, description="For each of `tables`, such options as `sheet` and `columns`."
    )
    columns: dict[str, str] = Field(default_factory=dict, description="Names of the rule, and their headers.")
    values: dict[str, str] = Field(default_factory=dict, description="Values or handles for inputs with no column.")
    ignore: tuple[str, ...] = Field(default=(), description="Headers of columns to set aside unchecked.")
    group_by: str | tuple[str, ...] | None = Field(
        default=None, description="Rows that agree in these columns form one case."
    )
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    date_formats: dict[str, str] = Field(default_factory=dict, description="Names, and patterns such as DDMMYY.")
    time_zone: str | None = Field(default=None, description="Such as Europe/Berlin, or `as-written`.")
    units: dict[str, str] = Field(default_factory=dict, description="Names, and units such as cents, % or m:ss.")
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=1)
    totals_rows: str | None = Field(default=None, description="`none`, `all`, or row numbers such as `12,30`.")
    require: RequireField = None
    timeout: Seconds = None

    def run(self, call: ToolCall) -> ToolAnswer:
        from proofmint.pipeline.features.batch.run import TableRun
        from proofmint.pipeline.features.batch.sources.opening import TableFile

        (rule, files), name = self.file(call), self.table or "table_text"
        checkers = call.worker.checkers(self.require, self.timeout)
        how: dict[str, Any] = {option: value for option, value in self if option in Reading.__dataclass_fields__}
        how["values"] = {one: self._written(one, call, checkers) for one in self.values}
        with ExitStack() as cleanup:
            try:
                source = TableFile(self._opened(call, cleanup), cleanup)
            except Unreadable as fault:
                raise fault.about(name) from None
            table = TableRun(name=name, source=source, reading=Reading(**how), others=self._joined(call, cleanup))
            _, report = table.verify(rule, files, checkers)
        return CheckedTable.of(report, call)

    def _joined(self, call: ToolCall, cleanup: ExitStack) -> dict[str, "OtherFile"]:
        """Open the tables that the rule joins. Raises InvalidInput."""
        from proofmint.pipeline.features.batch.moving.other_tables import OtherFile
        from proofmint.pipeline.features.batch.sources.opening import TableFile

        try:
            files, found = with_readings(self.tables, self.table_options), {}
        except ValueError as wrong:
            raise invalid_input("schema", str(wrong), "arguments") from None
        for name, (path, reading) in files.items():
            try:
                found[name] = OtherFile(path, TableFile(_under_root(path, call, cleanup), cleanup), reading)
            except Unreadable as fault:
                raise fault.about(path) from None
        return found

    def _opened(self, call: ToolCall, cleanup: ExitStack) -> BinaryIO:
        """Open the table that is checked. Raises Unreadable and InvalidInput."""
        if self.table_text is not None and self.table is None:
            file = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.write(self.table_text.encode())
            file.seek(0)
            return file
        if self.table is None or self.table_text is not None:
            raise invalid_input(
                "schema", "give the table either by its path, as `table`, or as `table_text`", "arguments"
            )
        return _under_root(self.table, call, cleanup)

    def _written(self, name: str, call: ToolCall, checkers: Checkers) -> str:
        if not HANDLE.fullmatch(given := self.values[name].strip()):
            return self.values[name]
        try:
            earlier = call.look_up(checkers)(given)
        except SourceError as error:
            raise invalid_input(error.code, error.message, f"input {name}") from None
        words = Filling.of(earlier).words
        # With a fourth decimal place, 1.125 cannot be taken for a thousand and more.
        return re.sub(r"(?<=\.[0-9]{3})(?![0-9])", "0", words) if isinstance(earlier.type, Quantity) else words


def _under_root(path: str, call: ToolCall, cleanup: ExitStack) -> BinaryIO:
    """Open a table under the root. The engine never gets a path, which it could follow out of the root."""
    try:
        return cleanup.enter_context(call.state.root.open(path))
    except OSError as error:
        raise Unreadable("io", f"cannot read {path}: {error.strerror or error}") from None
