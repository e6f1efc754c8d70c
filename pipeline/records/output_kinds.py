"""Lists the kinds of record that Proofmint writes, each with a test that recognises one by its content.

The tests also accept what earlier releases wrote. Each imports what it needs, to keep start-up short.
"""

import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from proofmint.claims.core.decoding import decode_text
from proofmint.claims.core.strict_json import JsonReader
from proofmint.pipeline.support.output_files import OutputKind

# Results add these columns to a table's, and then those of values, whose names start with a role.
STATUS_COLUMNS, ITEM_COLUMN = ("row_status", "row_reason"), "row_item"
_VALUE_COLUMN = re.compile(r"((?:verified|claimed|difference|old|new|change)_)([\w.]+)")
_BESIDE = {"claimed_": "verified_", "difference_": "verified_", "old_": "new_", "new_": "old_", "change_": "new_"}
_HEAD_BYTES = 2**22  # A header row, or the top of a page, ends within these.


def _statement_kind(file: BinaryIO) -> str | None:
    """Return the kind of the Proofmint statement in an envelope file, or None for any other file."""
    from proofmint.pipeline.records.certificates.statement import open_envelope
    from proofmint.pipeline.support.signing import JSON_BYTES, BadEnvelope, read_json

    with suppress(BadEnvelope):
        return open_envelope(read_json(file.read(JSON_BYTES + 1))).kind
    return None


def _is_page(file: BinaryIO) -> bool:
    head = file.read(_HEAD_BYTES)
    return head.startswith(b"<!doctype html>") and '<p class="kicker">Proofmint report · '.encode() in head


def _is_export(file: BinaryIO) -> bool:
    head = file.read(4096)
    with suppress(ValueError):
        first = JsonReader().read(decode_text(head, is_whole=False).partition("\n")[0])
        return isinstance(first, dict) and first.keys() == {"format", "head"}
    return False


def _is_lock(file: BinaryIO) -> bool:
    from proofmint.claims.core import limits
    from proofmint.claims.core.source import Diagnostics, SourceError, decode
    from proofmint.claims.syntax import lock

    with suppress(SourceError):
        lock.read_lock(decode("lock", file.read(limits.FILE_BYTES + 1)), Diagnostics())
        return True
    return False


def _is_results(file: BinaryIO) -> bool:
    """Say whether a file is just what `--out` wrote. With no record of its name, its form must show that."""
    from proofmint.pipeline.records.results_record import is_as_written

    if (is_unchanged := is_as_written(file)) is not None:
        return is_unchanged
    start = file.read(4)
    file.seek(0)
    if start == b"PK\x03\x04":
        return _status_column(_workbook_header(file)) is not None
    import pyarrow

    with suppress(pyarrow.ArrowException, UnicodeError):
        if start == b"PAR1":
            return _is_parquet_results(file)
        return any(_is_delimited_results(file, delimiter) for delimiter in ",;\t")
    return False


def added_columns(headers: Sequence[str]) -> set[str]:
    """Return the headers that an earlier run has added to a table, if it is a table of results."""
    first = next((at for at, name in enumerate(headers) if name.startswith(STATUS_COLUMNS[0])), len(headers))
    ours = {name for name in headers[first:] if name.startswith("row_") or _VALUE_COLUMN.fullmatch(name)}
    return ours | {name for name in headers if name.lower().startswith(("verified_", STATUS_COLUMNS[1]))}


def _status_column(names: Sequence[str]) -> int | None:
    """Return the place of `row_status` if the names end in the columns that `--out` adds, and else None."""
    rest = list(names)
    while rest and (found := _VALUE_COLUMN.fullmatch(rest[-1])):
        if f"{_BESIDE.get(found[1], found[1])}{found[2]}" not in names:
            return None
        rest.pop()
    rest = rest[:-1] if rest[-1:] == [ITEM_COLUMN] else rest
    return len(rest) - 2 if rest[-2:] == [*STATUS_COLUMNS] else None


def _has_our_statuses(batches: Iterable[Any]) -> bool:
    """Say whether each row of Arrow's batches begins with a status, and a reason only where `--out` gives one."""
    import pyarrow.compute as pc

    for batch in batches:
        joined = pc.binary_join_element_wise(batch.column(0), batch.column(1), ":")
        if pc.match_substring_regex(joined, "^(?:verified:$|(?:refuted|invalid|unknown):)").true_count < len(batch):
            return False
    return True


def _is_parquet_results(file: BinaryIO) -> bool:
    """Say whether a Parquet file has the form of results. Raises Arrow's errors."""
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    schema = table.schema_arrow
    if _status_column(schema.names) is None or schema.metadata or {*schema.types} != {pyarrow.string()}:
        return False
    return _has_our_statuses(table.iter_batches(columns=["row_status", "row_reason"]))


def _is_delimited_results(file: BinaryIO, delimiter: str) -> bool:
    """Say whether a text file has the form of results, which no spreadsheet has saved again. Raises Arrow's errors."""
    import csv

    import pyarrow.csv

    file.seek(0)
    head, names = file.read(_HEAD_BYTES), list[str]()
    text = head.decode("utf-8-sig", errors="replace")
    with suppress(csv.Error):
        names = next(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), [])
    if _status_column(names) is None or f"{delimiter}{names[-1]}\n".encode() not in head:
        return False
    file.seek(0)
    columns = {"row_status": pyarrow.string(), "row_reason": pyarrow.string()}
    rows = pyarrow.csv.open_csv(
        file,
        pyarrow.csv.ReadOptions(use_threads=False, block_size=4 * _HEAD_BYTES),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=columns, include_columns=list(columns)),
    )
    return _has_our_statuses(rows)


def _workbook_header(file: BinaryIO) -> list[str]:
    """Return the inline strings of the first row. A workbook that a spreadsheet program has saved again has none."""
    import zipfile
    import zlib

    with (
        suppress(zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError),
        zipfile.ZipFile(file) as archive,
        archive.open("xl/worksheets/sheet1.xml") as sheet,
    ):
        first_row = sheet.read(_HEAD_BYTES).decode(errors="replace").partition("</row>")[0]
        # XlsxWriter dates each part to 1980. A library that keeps the inline strings gives the time of saving.
        is_undated = all(part.date_time[0] == 1980 for part in archive.infolist())
        if is_undated and all(name.startswith("results") for name in _sheet_names(archive.read("xl/workbook.xml"))):
            return re.findall(r"<is><t[^<>]*>([^<]*)</t></is>", first_row)
    return []


def _sheet_names(workbook: bytes) -> list[str]:
    return re.findall(r'<sheet name="([^"]*)"', workbook.decode(errors="replace"))


CERTIFICATE = OutputKind("a certificate", lambda file: _statement_kind(file) not in (None, "checkpoint"))
CHECKPOINT = OutputKind("a checkpoint", lambda file: _statement_kind(file) == "checkpoint")
EXPORT = OutputKind("an export of a ledger", _is_export)
LOCK = OutputKind("a lock file", _is_lock, is_private=False)
PAGE = OutputKind("a page that --html wrote", _is_page)
RESULTS = OutputKind("an unchanged table of results as --out wrote it", _is_results)
