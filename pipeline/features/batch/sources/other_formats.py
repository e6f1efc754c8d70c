"""Names a file that is no table, whatever it is called. This module is trusted.

Invariant: it only stops a run, and never changes how a table is read.
"""

import re
from collections.abc import Collection

from proofmint.pipeline.features.batch.reading import Unreadable

_RESAVE = "open it in a spreadsheet program and save it as XLSX or CSV, or export it again in one of those"
_EXPORT = "export the table again as CSV or XLSX"
_BINARY = (
    (rb"\s*%PDF-[0-9]", "a PDF document"),
    (rb"\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0-\xef]|GIF8[79]a[^,;\t|]|II\*\0|MM\0\*", "a picture"),
    (rb"SQLite format 3\0", "an SQLite database"),
    (rb"\0\x01\0\0Standard (?:Jet|ACE) DB", "an Access database"),
    (rb"Obj\x01", "an Avro file"),
)
_TAGS = "html|head|body|table|meta|div|style|title|link|script|h[1-6]|p|br|span|center|font|tr|thead"
_PROLOGUE = r"(?s:\s*+<\?.*?\?>|\s*+<!--.*?-->)*+\s*+"
_TEXT = (
    (r"(?s)\s*<.*urn:schemas-microsoft-com:office:spreadsheet[\"']", "an XML workbook (SpreadsheetML 2003)"),
    (r"(?s)\s*<.*opendocument:xmlns:office", "an OpenDocument file in flat XML"),
    (r"(?i)(?:[\w-]+:.*\n)*?MIME-Version: *1", "a web archive or an e-mail (MHTML, which holds HTML)"),
    (r"ID;P(?:WXL|SCALC|CALC)", "a SYLK sheet"),
    (r"TABLE\r?\n0,1\r?\n", "a DIF sheet"),
)
_NO_SHEETS = (
    (r"(?s)\s*(?:OFXHEADER:|<OFX>|<\?xml.{0,200}<\?OFX)", "an OFX bank statement"),
    (r"(?i)!(?:Type:|Account\s)", "a QIF bank statement"),
    (r"\s*(?:\{1:F01|:20:.*\n:2[15]:)", "an MT940 bank statement"),
    (r"(?s)\s*<.*urn:iso:std:iso:20022:", "a bank's XML message (ISO 20022)"),
    (r"\{\\rtf1", "an RTF document"),
    (_PROLOGUE + r"<(?:!DOCTYPE|[\w:.-]+(?:\s+[\w:.-]+\s*=|>\s*<[^>]*[^,;|\t]*$))|\s*<\?xml\s", "an XML document"),
)
_HTML = rf"(?i){_PROLOGUE}<(?:!doctype\s+html|(?:{_TAGS})(?:\s[^>]*)?/?>(?![,;|])(?!\t<\w+>[\t\r\n]))"
_PACKAGES = {"word/": "a Word document", "ppt/": "a PowerPoint file", "Index/": "an Apple Numbers or Pages file"}


def refuse_binary_format(top: bytes) -> None:
    """Raise Unreadable if the file's first bytes are those of a known format that is no table."""
    for pattern, name in _BINARY:
        if re.match(pattern, top):
            raise _is_no_table(name, _EXPORT)


def refuse_other_format(top: bytes) -> None:
    """Do as `refuse_binary_format` for text, in UTF-8."""
    text = top.decode(errors="replace")
    if re.match(_HTML, text):
        raise _is_no_table("a web page (HTML)", _RESAVE)
    for formats, fix in ((_TEXT, _RESAVE), (_NO_SHEETS, _EXPORT)):
        for pattern, name in formats:
            if re.match(pattern, text, re.M):
                raise _is_no_table(name, fix)


def refuse_other_package(paths: Collection[str]) -> None:
    """Do as `refuse_binary_format` for a ZIP file with these entries."""
    for folder, name in _PACKAGES.items():
        if any(path.startswith(folder) for path in paths):
            raise _is_no_table(name, _EXPORT)


def _is_no_table(name: str, fix: str) -> Unreadable:
    return Unreadable("syntax", f"this file is {name}, whatever its name says, and is not read as a table; {fix}")
