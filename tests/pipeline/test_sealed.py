"""Nothing outside the kernel can say "verified": a scan of the source's syntax trees for every way to do so."""

import ast
from pathlib import Path

import pytest

import proofmint

PACKAGE = Path(proofmint.__file__).parent
SEALED_TYPES = {"Theorem", "Verdict", "Verified", "MadeByKernel"}
# These names make a sealed object, or pass one in with no theorem.
KERNEL_ONLY = {"SEAL", "_MADE", "verdict_from", "from_worker"}
GENERICS = {"Literal", "list", "dict", "tuple", "Counter", "Iterable", "Mapping", "Sequence", "Callable", "InstanceOf"}
ALLOWED = {
    # It is the one place where a cluster's verdicts on rows come back.
    "pipeline/features/batch/cluster_rows.py": ["uses from_worker"],
    # `look_up` repeats a value that the mint made in this process, by a run or by a replay.
    "pipeline/frontends/mcp/tools/values.py": ["writes the word"],
    # These two repeat a table's counts, in which the kernel counted the verified rows.
    "pipeline/frontends/cli/ci/findings.py": ["looks a status up"],
    "pipeline/frontends/cli/record_text.py": ["looks a status up"],
    # `review` ends with this status once no words are left to approve. Its report then has no claim and no value.
    "pipeline/frontends/cli/commands/review.py": ["uses the status"],
}


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


class Scan:
    def __init__(self, text):
        self.tree = ast.parse(text)
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def around(self, node):
        """Yield each node that holds this one, innermost first, with the child that leads to it."""
        while node in self.parents:
            yield self.parents[node], node
            node = self.parents[node]

    def is_a_type(self, node):
        """Return whether the node stands in an annotation, a union, a generic, `isinstance` or a class pattern."""
        for holder, child in self.around(node):
            if child in (getattr(holder, "annotation", None), getattr(holder, "returns", None)):
                return True
            if isinstance(holder, ast.Subscript) and child is holder.slice:
                return name_of(holder.value) in GENERICS
            if isinstance(holder, ast.Call) and name_of(holder.func) in ("isinstance", "require_sealed"):
                return child is not holder.func
            if isinstance(holder, ast.MatchClass) or isinstance(getattr(holder, "op", None), ast.BitOr):
                return True
            if not isinstance(holder, ast.Tuple | ast.Subscript):
                return False
        return False

    def is_only_compared(self, node):
        """Return whether the value goes no further than a comparison, a look-up by it, or its exit code."""
        for holder, child in self.around(node):
            if isinstance(holder, ast.Compare | ast.MatchValue) or name_of(holder) == "exit_code":
                return True
            if isinstance(holder, ast.Dict):
                return child in holder.keys
            if not isinstance(holder, ast.Tuple | ast.Set | ast.List | ast.IfExp | ast.BoolOp):
                return False
        return False

    def ways(self):
        for node in ast.walk(self.tree):
            name, holder = name_of(node), self.parents.get(node)
            if isinstance(node, ast.alias) and node.asname and node.name in {"Status", *SEALED_TYPES, *KERNEL_ONLY}:
                yield f"renames {node.name}"
            elif name in KERNEL_ONLY:
                yield f"uses {name}"
            elif name in SEALED_TYPES and not self.is_a_type(node):
                yield f"makes a {name}"
            elif name == "VERIFIED" and not self.is_only_compared(node):
                yield "uses the status"
            elif name == "Status" and not self.is_a_type(node):
                is_member = isinstance(holder, ast.Attribute) and holder.attr.isupper()
                if not is_member and not (isinstance(holder, ast.Call) and self.is_only_compared(holder)):
                    yield "looks a status up"
            elif isinstance(node, ast.Constant) and node.value in ("verified", "VERIFIED"):
                yield from () if self.is_only_compared(node) or self.is_a_type(node) else ["writes the word"]


def test_only_the_kernel_can_say_verified():
    paths = [path for folder in PACKAGE.iterdir() if folder.is_dir() for path in folder.rglob("*.py")]
    texts = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    found = {
        name: list(Scan(text).ways()) for name, text in texts.items() if "verified" in text.lower() or "kernel" in text
    }
    assert found["pipeline/kernel/rules.py"]
    assert {name: ways for name, ways in found.items() if ways and not name.startswith("pipeline/kernel/")} == ALLOWED


@pytest.mark.parametrize(
    "code",
    [
        "status = Status.VERIFIED",
        "Outcome(Status.REFUTED if findings else Status.VERIFIED)",
        "report.model_copy(update={'status': status.Status.VERIFIED})",
        "ORDER = (Status.VERIFIED, Status.REFUTED)",
        "def f(status=Status.VERIFIED): ...",
        "x = Status(text)",
        "x = Status[name]",
        "x = list(Status)[-1]",
        "x = max(one for one in Status)",
        "x = Status.__members__",
        "x = getattr(kind, 'VERIFIED')",
        "Answer(status='verified')",
        "status: Literal['verified'] = 'verified'",
        "Theorem(level, version, obligation)",
        "rules.Verdict(subject, teams)",
        "make = Verified",
        "object.__new__(Verdict)",
        "class Mine(Theorem): ...",
        "from proofmint.pipeline.kernel.theorems import Theorem as Proved",
        "replace(verdict, seal=seal.SEAL)",
        "rules.verdict_from(subject, theorems, level, bool)",
    ],
)
def test_the_scan_finds_each_way(code):
    assert list(Scan(code).ways())


@pytest.mark.parametrize(
    "code",
    [
        "ok = status is Status.VERIFIED or status in ('verified', Status.VERIFIED)",
        "COLOURS = {Status.VERIFIED: 'green'}",
        "def f(x: Theorem | None) -> list[Verdict]: return isinstance(x, Theorem)",
        "code = Status(text).exit_code",
    ],
)
def test_the_scan_lets_code_compare(code):
    assert not list(Scan(code).ways())
