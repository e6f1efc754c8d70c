"""Entries as programs read them. These show what was recorded, and replay nothing."""

from typing import Any

from proofmint.claims.core.source import quoted
from proofmint.pipeline.records.ledger.address import wrong_ledger
from proofmint.pipeline.records.ledger.entries import Entry
from proofmint.pipeline.records.ledger.provenance import ancestry, entry_of, recorded, sources_of, values_behind
from proofmint.pipeline.records.ledger.store import CERTIFICATE, Ledger
from proofmint.pipeline.records.ledger.table_entries import table_summary

View = dict[str, Any]


def find(ledger: Ledger, which: str) -> Entry:
    """Return the entry that a handle, digest, label or number names. Raises InvalidInput."""
    if which.isascii() and which.isdecimal() and len(which) < 16:
        entry = ledger.at(int(which))
    else:
        digest = _as_digest(which)
        entry = entry_of(ledger, digest) or ledger.get(CERTIFICATE, digest)
        entry = entry or next(iter(ledger.labelled(digest, most=1) or ledger.labelled(which, most=1)), None)
    if entry is None:
        fix = "give a whole handle or an entry's number, as `verify ledger list` prints them"
        raise wrong_ledger("bad-value", f"{ledger.name} has nothing under {quoted(which)}; {fix}")
    return entry


def _as_digest(written: str) -> str:
    return "sha256:" + written.strip().lower().removeprefix("sha256:")


def summary(entry: Entry) -> View:
    """Return an entry's fields, with the findings of its certificate if that is of a claim file or a table."""
    view: View = entry.model_dump(mode="json", include={"number", "recorded_at", "kind", "key", "labels"})
    if (one := recorded(entry)) is None:
        return view | (table_summary(entry) or {})
    findings = one.record.findings
    return view | {
        "file": one.record.sources.entry,
        "title": findings.title,
        "status": findings.status.value,
        "rule": findings.rule,
        "values": {name: value.model_dump(mode="json") for name, value in findings.values.items()},
    }


def details(ledger: Ledger, which: str) -> View:
    """Return an entry with its audit path, and its provenance graph as nodes that name their sources by index."""
    entry = find(ledger, which)
    head, path = ledger.inclusion(entry)
    inclusion = head.model_dump() | {"leaf": entry.hashes[0], "path": [node.hex() for node in path]}
    view: View = {"format": 1, "entry": summary(entry), "inclusion": inclusion}
    if (start := recorded(entry)) is None:
        return view | {"content": entry.content}
    values, known = start.record.findings.values, ancestry(ledger, start)
    names = [name for name, value in values.items() if value.handle == _as_digest(which)] or list(values)
    nodes = list(values_behind(known, start, names))
    index = {(one.entry.key, name): at for at, (one, name) in enumerate(nodes)}
    graph = [
        one.value(name) | {"rests_on": [index[source.entry.key, its] for source, its in sources_of(known, one)]}
        for one, name in nodes
    ]
    return view | {"roots": [index[entry.key, name] for name in names], "graph": graph}
