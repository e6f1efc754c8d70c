"""Warm gate decisions: over HTTP, signed and recorded, and then in process with no ledger.

python benchmarks/gate.py [--seconds 3] [--rounds 3] [--connections 64] [--ledger postgresql://...] [--levels z3 lean]

Every request has other facts. An empty route of the server and the gates at each level take turns, so that they meet
the same noise. The client is a bare socket on loopback, so that it slows the empty route as little as it can.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count, repeat
from pathlib import Path

import uvloop

from proofmint import Gate
from proofmint.claims.check.loader import load
from proofmint.pipeline.features.gate.identity import Role
from proofmint.pipeline.features.gate.tokens import Tokens
from proofmint.pipeline.records.ledger import Ledger
from proofmint.pipeline.support.files import DiskFiles
from proofmint.pipeline.support.signing import generate

EXAMPLE = Path(__file__).parents[1] / "examples" / "gate"
EMPTY = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n"

INVOICE = """\
inputs:
  supplier: text
  country: [DE, FR, NL]
  issued: date
  paid: date
  lines: {list: {fields: {kind: [goods, food, service], price: {type: EUR, min: 0}, count: integer}}}
assume: issued <= paid
define:
  net: sum(line.price * line.count for line in lines)
  food: sum(line.price * line.count for line in lines if line.kind == "food")
  tax: round(food * 7% + (net - food) * (19% if country == "DE" else 21%), 0.01 EUR, half_up)
  scale: {brackets: net, table: {0 EUR: 0%, 100 EUR: 2%, 900 EUR: 3%}}
  total: net + tax - round(scale, 0.01 EUR, down)
"""
INVOICE_CLAIMS = """\
claims:
  in_time: paid <= add_months(issued, 2)
  not_blocked: supplier not in ["Acme", "Globex"]
  counted: all(line.count > 0 for line in lines)
  small: total <= 100000 EUR
lasts: 1 hour
"""


@dataclass
class Measured:
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0
    cpu_seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    @property
    def median(self) -> float:
        return statistics.median(self.latencies)

    def line(self, name: str, connections: int) -> str:
        cuts = statistics.quantiles(self.latencies, n=100, method="inclusive")
        cpu = self.cpu_seconds / len(self.latencies)
        times = " | ".join(f"{seconds * 1000:,.2f}" for seconds in (cuts[49], cuts[98], cpu))
        return f"| {name} | {connections} | {self.rate:,.0f} | {times} |"


def payments() -> Iterator[dict]:
    request = json.loads((EXAMPLE / "request.json").read_text())
    for number in count():
        whole = 1 + number % 9_000
        yield request | {"payee": f"Supplier {number}", "invoiced": f"{whole}.00", "payout": f"{whole * 98}/100"}


def invoices() -> Iterator[dict]:
    for number in count():
        lines = [
            {"kind": ("goods", "food", "service")[at % 3], "price": f"{(number * 7 + at) % 300}.95", "count": 1 + at}
            for at in range(1 + number % 8)
        ]
        dates = {"issued": f"2026-01-{1 + number % 31:02}", "paid": "2026-02-20"}
        yield {"supplier": f"Supplier {number}", "country": ("DE", "NL")[number % 2], "lines": lines} | dates


def decisions(gate: str, token: str) -> Iterator[bytes]:
    for body in map(json.dumps, payments()):
        head = f"POST /v1/gates/{gate} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        yield f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def cpu_seconds(pid: int) -> float:
    """Of a process and all under it, so the provers count. Linux only."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = [child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()]
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(c)) for c in children)


async def send(port: int, requests: Iterator[bytes], connections: int, seconds: float, latencies: list[float]) -> None:
    ends = time.perf_counter() + seconds

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (sent := time.perf_counter()) < ends:
            writer.write(next(requests))
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 204"):
                body = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
                if b'"answer":"allow"' not in body:
                    raise SystemExit(f"not allowed: {body.decode()}")
            latencies.append(time.perf_counter() - sent)
        writer.close()

    await asyncio.gather(*(client() for _ in range(connections)))


def payment_policy(level: str, folder: Path) -> Path:
    shutil.copytree(EXAMPLE, folder)
    policy = folder / "payment.policy"
    named = policy.read_text().replace("name: payments", f"name: {folder.name}")  # Two gates may share a ledger.
    policy.write_text(named.replace("require: z3", f"require: {level}"))
    return policy


def invoice_policy(level: str, folder: Path) -> Path:
    folder.mkdir()
    (folder / "rule.yaml").write_text(INVOICE)
    digest = load(str(folder / "rule.yaml"), DiskFiles(), rule_only=True).digest
    (policy := folder / "invoice.policy").write_text(
        f"name: invoices\nrule: rule.yaml\ndigest: {digest}\nrequire: {level}\n{INVOICE_CLAIMS}"
    )
    return policy


@dataclass
class Served:
    pid: int
    port: int
    ledger: Ledger
    requests: Iterator[bytes]


@contextmanager
def served(policy: Path, address: str | None) -> Iterator[Served]:
    folder = policy.parent
    address = address or str(folder / "ledger.db")
    command = [sys.executable, "-m", "proofmint", "serve", policy, "--key", folder / "gate.key", "--ledger", address]
    with Ledger(address, create=True) as ledger:
        token = Tokens(ledger, generate(folder / "gate")).create(f"clerk-{folder.name}", [Role.REQUESTER])[0]
        with subprocess.Popen([*command, "--port=0", "--rate=1000000"], stdout=subprocess.PIPE, text=True) as server:
            try:
                port = next(int(found[1]) for line in server.stdout if (found := re.search(r":(\d+) ", line)))
                uvloop.run(send(port, requests := decisions(folder.name, token), 1, 1, []))
                yield Served(server.pid, port, ledger, requests)
            finally:
                server.terminate()


def take_turn(server: Served, requests: Iterator[bytes], connections: int, seconds: float, result: Measured) -> None:
    entries, answered = server.ledger.head().size, len(result.latencies)
    started, cpu = time.perf_counter(), cpu_seconds(server.pid)
    uvloop.run(send(server.port, requests, connections, seconds, result.latencies))
    result.seconds += time.perf_counter() - started
    result.cpu_seconds += cpu_seconds(server.pid) - cpu
    if requests is server.requests and server.ledger.head().size - entries != len(result.latencies) - answered:
        raise SystemExit("the ledger does not have every decision")


def report(results: dict[str, Measured], connections: int) -> None:
    """Print a row for each, with the time of a decision against that of the one at the z3 level."""
    by_z3 = next((result for name, result in results.items() if name.endswith("z3")), None)
    for name, result in results.items():
        ratios = f"{result.median / by_z3.median:.2f} | {by_z3.rate / result.rate:.2f}" if by_z3 else "|"
        print(result.line(name, connections), ratios, "|", flush=True)


def over_http(options: argparse.Namespace, folder: Path) -> None:
    with ExitStack() as closing:
        servers = {
            level: closing.enter_context(served(payment_policy(level, folder / level), options.ledger))
            for level in options.levels
        }
        routes = {"empty route": (servers[options.levels[0]], repeat(EMPTY))}
        routes |= {f"gate, {level}": (server, server.requests) for level, server in servers.items()}
        for connections in (1, options.connections):
            results = {name: Measured() for name in routes}
            for name in [*routes] * options.rounds:
                take_turn(*routes[name], connections, options.seconds, results[name])
            report(results, connections)


def in_process(name: str, policies: dict[str, Path], requests: Iterator[dict], options: argparse.Namespace) -> None:
    with ExitStack() as closing:
        gates = {f"{name}, {level}": closing.enter_context(Gate(policy)) for level, policy in policies.items()}
        results = {name: Measured() for name in gates}
        for gate in [*gates.values()] * 16:
            gate.decide(next(requests))
        for name in [*gates] * options.rounds:
            result, started, cpu = results[name], time.perf_counter(), cpu_seconds(os.getpid())
            while (sent := time.perf_counter()) < started + options.seconds:
                if not (decision := gates[name].decide(next(requests))):
                    raise SystemExit(f"not allowed: {decision.reasons}")
                result.latencies.append(time.perf_counter() - sent)
            result.seconds += time.perf_counter() - started
            result.cpu_seconds += cpu_seconds(os.getpid()) - cpu
        report(results, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--ledger", help="a database that the benchmark may fill; by default a new SQLite file")
    parser.add_argument("--levels", nargs="+", choices=("z3", "lean"), default=["z3", "lean"])
    options = parser.parse_args()
    print("| route | connections | a second | p50, ms | p99, ms | CPU each, ms | p50 over Z3's | time over Z3's |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        over_http(options, Path(folder))
        for name, write, requests in (("payment", payment_policy, payments()), ("invoice", invoice_policy, invoices())):
            policies = {level: write(level, Path(folder, f"{name}-{level}")) for level in options.levels}
            in_process(f"in process, {name}", policies, requests, options)


if __name__ == "__main__":
    main()
