"""All that users may rely on, against public_surface.txt. What is listed there must work for ever.

After adding something, run this file with Python to list it, and review the change. Nothing is ever taken out.
"""

import dataclasses
import inspect
import io
import json
import sqlite3
import tempfile
from contextlib import closing, redirect_stdout
from enum import Enum
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from fastapi import FastAPI
from pydantic import BaseModel

import proofmint
from proofmint.claims.syntax.schema import claim_file_schema
from proofmint.pipeline.features.dojo import TheoremReport
from proofmint.pipeline.features.gate import policy
from proofmint.pipeline.frontends.cli.dispatch import command_group, dispatch
from proofmint.pipeline.frontends.mcp.server import LANGUAGE, TOOLS
from proofmint.pipeline.frontends.server import api, app, guard, job_api, reviews, service, uploads
from proofmint.pipeline.records.ledger.audit import Audit
from proofmint.pipeline.support.extras import EXTRAS
from proofmint.pipeline.support.rule_library import library
from proofmint.pipeline.support.settings import ONLY_VARIABLES, SETTINGS

SNAPSHOT, SAMPLES = Path(__file__).with_name("public_surface.txt"), Path(__file__).with_name("format_1")
PUBLIC = {name: getattr(proofmint, name) for name in proofmint.__all__}
REPORTS = {
    **{name: PUBLIC[name] for name in ("Report", "Replay", "Decision", "Computed", "AlgebraReport", "Rendered")},
    **{"batch.rows": proofmint.RowsReport, "prove.theorem": TheoremReport.model_fields["theorem"].annotation},
    **{"audit": Audit, "job": job_api.JobView, "review": reviews.Review, "queue": service.Queue},
    **{"problem": guard.Problem, "upload": uploads.Upload, "comment": api.Comment, "choice": api.DraftChoice},
}


def parameters(function):
    """A number is the place of one that may be given without its name, and ! marks one that must be given."""
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    return [
        f"{at}:" * (one.kind is not one.KEYWORD_ONLY) + one.name + "!" * (one.default is one.empty)
        for at, one in enumerate(listed, 1)
    ]


def members(kind):
    if issubclass(kind, Enum):
        return [f"{member.name}={member.value}" for member in kind]
    fields = getattr(kind, "model_fields", None) or getattr(kind, "_fields", ())
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else fields
    own = [name for base in kind.__mro__ if base.__module__.startswith("proofmint") for name in vars(base)]
    return sorted(name for name in {*fields, *own} - {"seal"} if not name.startswith(("_", "model_")))


def python_names():
    yield "python", proofmint.__all__
    for name, thing in PUBLIC.items():
        if inspect.isfunction(thing):
            yield f"python {name}()", parameters(thing)
        elif inspect.isclass(thing):
            yield f"python {name}", members(thing)
    for fault in (proofmint.InvalidInput([]), proofmint.Refused("busy", "")):
        yield f"python {type(fault).__name__}", vars(fault)
    for kind in (proofmint.Gate, proofmint.Calculator):
        yield f"python {kind.__name__}()", parameters(kind.__init__)
        for name in members(kind):
            if inspect.isfunction(method := getattr(kind, name)):
                yield f"python {kind.__name__}.{name}()", parameters(method)


def choices(flag):
    return [choice for _, found in keys_of("", flag.type_descriptor.annotation) for choice in found]


def commands(command, called="verify"):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    flags = [one for one in command.params if one not in arguments]
    yield (
        called,
        [
            *getattr(command, "commands", ()),
            *(f"{at}:{one.metavar.strip('[].')}{'!' * one.required}" for at, one in enumerate(arguments, 1)),
            *(name + "!" * one.required for one in flags for name in one.opts),
            *(one.opts[0] + choice for one in flags for choice in choices(one)),
        ],
    )
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{called} {name}")


def routes():
    described = FastAPI()
    for router in app.ROUTERS:
        described.include_router(router)
    document = described.openapi()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            form = route.get("requestBody", {}).get("content", {}).get("multipart/form-data")
            fields = document["components"]["schemas"][form["schema"]["$ref"].split("/")[-1]] if form else {}
            named = [f"{one['in']}:{one['name']}" for one in route.get("parameters", ())]
            roles = [f"role:{role}" for role in route["x-roles"]] or ["open"]
            yield (
                f"http {method.upper()} {path}",
                [*roles, *named, *(f"form:{f}" for f in fields.get("properties", ()))],
            )


def keys_of(path, annotation, within=()):
    """A part that is a report of its own is listed once, under its name."""
    if get_origin(annotation) is Literal:
        yield path, [f"={value}".replace(" ", "+") for value in get_args(annotation)]
    elif inspect.isclass(annotation) and issubclass(annotation, Enum):
        yield path, [f"={member.value}" for member in annotation]
    elif inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        if annotation not in within and not (within and annotation in REPORTS.values()):
            fields = {name: field for name, field in annotation.model_fields.items() if not field.exclude}
            yield path, list(fields)
            for name, field in fields.items():
                yield from keys_of(f"{path}.{name}", field.annotation, (*within, annotation))
    else:
        for part in get_args(annotation):
            yield from keys_of(path, part, within)


def tools():
    yield "mcp", [*(tool.name for tool in TOOLS), str(LANGUAGE.uri)]
    for tool in TOOLS:
        yield f"mcp {tool.name}()", [name + "!" * field.is_required() for name, field in tool.model_fields.items()]
        yield from keys_of(f"mcp {tool.name}", tool.answer)


def printed_keys():
    """Of the JSON that no model describes, from real runs on the stored samples."""

    def run(*arguments):
        with redirect_stdout(io.StringIO()) as output:
            dispatch([*map(str, arguments), "--json"])
        return json.loads(output.getvalue())

    report = run(SAMPLES / "claim.yaml")
    yield "json Report", ["values"]
    yield "json Report.values.NAME", list(value := report["values"]["charge"])
    yield "json Replay", [key for key in run("replay", SAMPLES / "claims.json") if key == "report"]
    offline = ("--facts", SAMPLES / "request.json", "--trust", SAMPLES / "gate.pub", "--policy", "parcels")
    yield "json allowed", list(run("allowed", SAMPLES / "decision.json", *offline))
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(ledger := Path(folder, "old.db"))) as old:
            old.executescript((SAMPLES / "ledger.sql").read_text())
        yield "json ledger-list", list(listed := run("ledger", "list", "--ledger", ledger))
        yield from (("json ledger-list.entries", list(entry)) for entry in listed["entries"])
        yield "json ledger-show", list(run("ledger", "show", value["handle"], "--ledger", ledger))
        yield "json token-list", list(listed := run("token", "list", "--ledger", ledger, "--key", SAMPLES / "gate.key"))
        yield "json token-list.tokens", list(listed["tokens"][0])


def surface():
    found = {}
    for place, names in (
        *python_names(),
        *commands(command_group()),
        ("exit", [f"{status}={status.exit_code}" for status in proofmint.Status]),
        ("settings", SETTINGS),
        ("variables", [f"PROOFMINT_{name.upper()}" for name in ONLY_VARIABLES]),
        ("extras", EXTRAS),
        ("library", library()),
        ("claim file", claim_file_schema()["properties"]),
        ("policy file", policy.KEYS),
        *routes(),
        *tools(),
        *(line for name, report in REPORTS.items() for line in keys_of(f"json {name}", report)),
        *printed_keys(),
    ):
        found.setdefault(place, {}).update(dict.fromkeys(names))
    return found


def listed():
    lines = (line.partition(" | ") for line in SNAPSHOT.read_text().splitlines())
    return {place.removesuffix(" |"): names.split() for place, _, names in lines}


def only_in(one, other):
    return [
        f"{place}: {name}"
        for place, names in one.items()
        for name in (names if place in other else ["all of it"])
        if name not in other.get(place, ())
    ]


@pytest.fixture(scope="module")
def today():
    return surface()


def test_nothing_public_is_removed_or_renamed(today):
    assert only_in(listed(), today) == []


def test_all_that_is_public_is_listed(today):
    assert only_in(today, listed()) == [], f"if these are to last for ever, run: python {__file__}"


def test_the_package_shows_only_its_public_names():
    assert dir(proofmint) == sorted(proofmint.__all__)
    assert set(proofmint.__all__) == {"__version__", *(name for names in proofmint._HOMES.values() for name in names)}


@pytest.mark.parametrize(
    ("command", "function", "not_in_python"),
    [
        ("check", "verify", "scheduler"),  # it is for many files
        ("lint", "lint", "jobs"),
        ("diff", "diff", ""),
        ("replay", "replay", ""),
        ("batch", "batch", ""),
        ("eval", "evaluate", "for"),  # Calculator.algebra has `symbols`
        ("gate", "gate", "id as cert"),  # a Gate has `decision`, `identify` and `certificate`
        ("allowed", "allowed", ""),
    ],
)
def test_a_function_takes_what_its_command_takes(command, function, not_in_python):
    keywords = inspect.signature(PUBLIC[function]).parameters
    spelt = {"no_cache": ["cache"], "set": ["inputs", "values"], "column": ["columns"], "facts": ["request"]}
    spelt |= {"unit": ["unit", "units"], "table": ["tables"], "table_option": ["table_options"]}
    options = [one for one in command_group((command,)).commands[command].params if one.param_type_name == "option"]
    flags = {one.opts[0].removeprefix("--").replace("-", "_") for one in options} - {"json", "format"}
    assert {flag for flag in flags if not keywords.keys() & spelt.get(flag, [flag])} == set(not_in_python.split())


def test_the_help_cuts_no_command_short(capsys):
    assert dispatch(["--help"]) == 0
    assert [line for line in capsys.readouterr().out.splitlines()[1:] if line.endswith("...")] == []


if __name__ == "__main__":
    now = surface()
    if gone := only_in(listed(), now):
        raise SystemExit("\n".join(["These must keep working:", *gone]))
    SNAPSHOT.write_text("".join(f"{place} | {' '.join(names)}".rstrip() + "\n" for place, names in now.items()))
