"""Writes the results to a file.

Invariant: the file appears complete or not at all.
"""

import codecs
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from proofmint.claims.core.errors import Code, InvalidInput, invalid_input
from proofmint.claims.core.types import Quantity
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.results.form import Format, ResultsForm
from proofmint.pipeline.records.output_kinds import ITEM_COLUMN
from proofmint.pipeline.support.output_files import OutputFile, writing_errors

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS, _CELL_CHARACTERS = 16_384, 32_767
_SHORT_DECIMAL = re.compile(r"-?(?=[0-9.]{1,15}$)(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")


def format_of(path: Path) -> Format:
    """Return the format that the file's name asks for. Raise InvalidInput."""
    forms: tuple[Format, ...] = ("csv", "tsv", "xlsx", "parquet")
    for form in forms:
        if path.suffix.lower() == f".{form}":
            return form
    raise refusal(path, "schema", f"--out is a file whose name ends in {', '.join(f'.{form}' for form in forms)}")


def refusal(path: Path, code: Code, message: str) -> InvalidInput:
    """Return the error for an output that cannot be written."""
    return invalid_input(code, message, path)


class ResultsFile:
    """The results of a run, written part by part."""

    def __init__(self, out: OutputFile, form: ResultsForm, cleanup: ExitStack) -> None:
        """Start the file.

        Nothing is at `out` until `finish`, and `cleanup` removes what is left over. Raises InvalidInput.
        """
        self._path = out.path
        self._writer: Any = None
        with self._writing():
            self._partial = cleanup.enter_context(out.partial())
            self._file = self._partial.file
            cleanup.callback(self._discard)
            if isinstance(header := form.encoded([as_texts([name]) for name in form.headers]), bytes):
                # Without the mark, Excel reads the file in the code page of its locale.
                self._file.write(codecs.BOM_UTF8 * (form.format == "csv") + header)
            elif form.format == "parquet":
                import pyarrow.parquet

                self._writer = pyarrow.parquet.ParquetWriter(self._file, header.schema)
            else:
                ours = {one.header for one in form.columns if isinstance(one.kind, Quantity)} | {ITEM_COLUMN}
                amounts = {at for at, name in enumerate(form.headers) if name in ours}
                scratch = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
                self._writer = _Sheets(self._file, form.headers, amounts, scratch)

    def write(self, rows: bytes | pa.Table) -> None:
        """Add one part's rows. Raise InvalidInput."""
        with self._writing():
            if isinstance(rows, bytes):
                self._file.write(rows)
            else:
                self._writer.write_table(rows)

    def finish(self) -> None:
        """Put the complete file in its place. Raise InvalidInput."""
        with self._writing():
            writer, self._writer = self._writer, None
            if writer:
                writer.close()
            self._partial.finish()

    def _discard(self) -> None:
        with suppress(OSError), closing(self._file):
            if isinstance(self._writer, _Sheets):
                self._writer.abandon()
            elif self._writer:
                self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with writing_errors(self._path):
                yield
        except _TooLarge as limit:
            raise refusal(self._path, "limit", f"{limit}; write the results as .csv or .parquet") from None


class _TooLarge(Exception):
    pass


class _Sheets:
    """Writes a workbook. Text is written as text, so nothing in it is a formula. A full sheet goes on in the next."""

    def __init__(self, file: BinaryIO, names: Sequence[str], amounts: set[int], scratch: str) -> None:
        from xlsxwriter import Workbook

        if len(names) > _SHEET_COLUMNS:
            raise _TooLarge(f"a sheet holds at most {_SHEET_COLUMNS:,} columns")
        self._book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        self._names, self._amounts, self._row = names, amounts, SHEET_ROWS
        self._formats = [self._book.add_format({"num_format": "0" + "." * (n > 0) + "0" * n}) for n in range(15)]

    def write_table(self, table: pa.Table) -> None:
        for cells in zip(*(column.to_pylist() for column in table.columns), strict=True):
            if self._row == SHEET_ROWS:
                count = len(self._book.worksheets())
                self._sheet, self._row = self._book.add_worksheet(f"results {count + 1}" if count else "results"), 0
                self._sheet.freeze_panes(1, 0)
                self._write_row(self._names)
            self._write_row(cells)

    def _write_row(self, cells: Sequence[str]) -> None:
        for column, text in enumerate(cells):
            if len(text) > _CELL_CHARACTERS:
                raise _TooLarge(f"a sheet's cell holds at most {_CELL_CHARACTERS:,} characters")
            if column in self._amounts and (short := _SHORT_DECIMAL.fullmatch(text)):
                self._sheet.write_number(self._row, column, Decimal(text), self._formats[len(short[1] or "")])
            elif text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
                self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
            elif text:
                self._sheet.write_string(self._row, column, text)
        self._row += 1

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from None

    def abandon(self) -> None:
        for sheet in self._book.worksheets():
            sheet.row_data_fh.close()
