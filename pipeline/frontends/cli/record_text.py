"""Prints replays, ledger entries and audits for a terminal."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from proofmint.claims.core.source import listing
from proofmint.pipeline.features.batch.report import BatchReport
from proofmint.pipeline.frontends.cli.table_text import render_batch
from proofmint.pipeline.frontends.cli.terminal import harmless, render, written_case, written_value
from proofmint.pipeline.kernel.status import Status
from proofmint.pipeline.records.certificates.result import Replay

if TYPE_CHECKING:  # a replay needs no database
    from proofmint.pipeline.records.ledger.audit import Audit
    from proofmint.pipeline.records.ledger.views import View

_MOST_SHOWN = 30
_DEEPEST_INDENT = 60  # characters; a long chain goes on at this depth


def _line(label: str, colour: str, text: str) -> str:
    return f"  {typer.style(label.ljust(9), fg=colour)} {harmless(text)}"


def replay_lines(replay: Replay) -> Iterator[str]:
    if replay.report is not None:
        yield (render_batch(replay.report) if isinstance(replay.report, BatchReport) else render(replay.report)) + "\n"
    yield typer.style(harmless(replay.certificate), bold=True)
    if replay.signer:
        yield _line("signed", "green", f"by the trusted key {replay.signer}")
    elif replay.signature == "none":
        yield _line("unsigned", "yellow", "the signer was not checked: nothing shows who made this certificate")
    elif replay.signature:
        yield _line("unchecked", "yellow", "the signer was not checked; pass --trust NAME.pub to learn who made it")
    yield from (_line("note", "yellow", note) for note in replay.notes)
    yield from (_line("differs", "red", difference) for difference in replay.differences[:_MOST_SHOWN])
    if len(replay.differences) > _MOST_SHOWN:
        yield _line("differs", "red", f"in {len(replay.differences) - _MOST_SHOWN} more places; see --json")
    if not replay.reproduced:
        yield typer.style("not reproduced", fg="red", bold=True) + ": do not rely on this certificate"
    elif replay.kind == "decision":
        yield (
            typer.style("reproduced", fg="green", bold=True)
            + ": the gate's answer was right then; it allows nothing now"
        )
    elif replay.status is Status.VERIFIED:
        yield typer.style("reproduced", fg="green", bold=True) + ": the same verdicts, levels and values"
    else:
        yield typer.style("reproduced", fg="yellow", bold=True) + f", but the run that it records is {replay.status}"


def _amount(name: str, value: "View") -> str:
    amount = " ".join(filter(None, [written_value(value["value"]), value["unit"]]))
    return harmless(f"{name} = {amount}  [{', '.join(value['checked_by'])}]")


def entry_lines(entry: "View") -> Iterator[str]:
    about = ": ".join(filter(None, [entry["file"], entry["title"]])) if "file" in entry else entry["key"]
    kind = "" if "file" in entry else f"{entry['kind']} "
    yield typer.style(harmless(f"{entry['number']:>6}  {entry['recorded_at']}  {kind}{about}"), bold=True)
    if table := entry.get("table"):
        yield from (harmless(f"        {line}") for line in _table_lines(entry, table))
    for name, value in entry.get("values", {}).items():
        yield f"        {_amount(name, value)}"
        yield typer.style(harmless(f"        {value['handle']}"), dim=True)


def _table_lines(entry: "View", table: "View") -> Iterator[str]:
    if "total" in table:
        counts = ", ".join(f"{table[status]:,} {status}" for status in reversed(Status) if table.get(status))
        checkers = f"  [{', '.join(table['checked_by'])}]" if table.get("checked_by") else ""
        yield f"{entry['status']}: {table['name']}, {table['total']:,} rows{': ' * bool(counts)}{counts}{checkers}"
    else:
        places = (f"{one.get('code')} at {one.get('file')}:{one.get('line')}" for one in entry["errors"][:3])
        yield "; ".join([f"{entry['status']}: {table['name']}, stopped", *places])
    if claims := [f"{name} ({status})" for name, status in entry["not_verified"].items()]:
        yield f"claims: {listing(claims)}"
    for name, sides in table.get("totals", {}).items():
        yield f"total {name}: {', '.join(f'{side} {amount}' for side, amount in sides.items())}"
    yield from filter(None, [table.get("digest")])
    yield from (f"joined {name}: {one['name']}, {one['digest']}" for name, one in table.get("joined", {}).items())


def graph_lines(shown: "View") -> Iterator[str]:
    if not shown.get("graph"):
        yield from entry_lines(shown["entry"])
    table = shown["entry"].get("table")
    if "content" in shown and not table:
        yield from map(harmless, json.dumps(shown["content"], indent=1, ensure_ascii=False).split("\n"))
    waiting, seen = [(root, "", "") for root in reversed(shown.get("roots", []))], set[int]()
    while waiting:
        at, first, rest = waiting.pop()
        node = shown["graph"][at]
        yield first + typer.style(_amount(node["name"], node), bold=True) + ("  (as above)" if at in seen else "")
        if at in seen:
            continue
        seen.add(at)
        sources = node["rests_on"]
        yield from (rest + ("│  " if sources else "   ") + harmless(line) for line in _about(node))
        for source in reversed(sources):
            branch, below = ("└─ ", "   ") if source == sources[-1] else ("├─ ", "│  ")
            waiting.append((source, rest + branch, (rest + below)[:_DEEPEST_INDENT]))
    number, tree = shown["entry"]["number"], shown["inclusion"]
    yield f"\nEntry {number} is in the tree of {tree['size']:,} entries with root {tree['root'][:16]}."
    again = f"verify ledger export {number} --out CERT, verify replay CERT"
    again += (
        " --rows FILE" + "".join(f" --table {harmless(name)}=FILE" for name in table.get("joined", ())) if table else ""
    )
    yield "This is what was recorded." + ("" if table and "total" not in table else f" To check it again: {again}")


def _about(node: "View") -> Iterator[str]:
    yield node["handle"]
    signers = ", ".join(signer[:16] for signer in node["named_signers"])
    title = f" ({node['title']})" if node["title"] else ""
    yield f"from {node['file']}{title}, entry {node['entry']}, {f'in the name of {signers}' if signers else 'unsigned'}"
    yield f"rule {node['rule']}"
    if node["inputs"]:
        yield "given " + written_case(node["inputs"])
    yield from (f"assuming {text}" for text in node["assumptions"])


def audit_lines(found: "Audit") -> Iterator[str]:
    yield from (_line("fault", "red", fault) for fault in found.faults)
    yield from (_line("note", "yellow", note) for note in found.notes)
    if not found or found.head is None:
        yield typer.style("failed", fg="red", bold=True) + ": do not rely on this ledger; restore it from a backup"
        return
    signed = "" if found.signed_through is None else ", all under a trusted signature"
    counts = f"{found.entries:,} entries{signed}; {found.checkpoints:,} checkpoints agree; root {found.head.root}"
    yield f"{typer.style('passed', fg='green', bold=True)}: {counts}"
