"""Finds the outputs that a command line names, even a wrong one, so that no earlier run's can outlast it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from proofmint.claims.core.source import nearest_name
from proofmint.pipeline.frontends.api.outputs import earlier_outputs, names_among_many
from proofmint.pipeline.frontends.cli.dispatch import COMMANDS, command_group, with_command
from proofmint.pipeline.frontends.cli.folders import is_folder, search
from proofmint.pipeline.support.output_files import OutputFile, stale_removed

_FLAGS = {"--cert", "--html", "--out", "--emit"}


def remove_on_exit(arguments: list[str], cleanup: ExitStack) -> None:
    """Have `cleanup` remove each earlier result under a name in `arguments` that the command has not replaced."""
    first, *rest = with_command(arguments)
    if not {"-h", "--help"} & {first, *rest}:
        command = nearest_name(first, COMMANDS) or "check"  # A mistyped command must not leave an earlier verdict.
        cleanup.enter_context(stale_removed(_named_outputs(command, rest)))


def _named_outputs(command: str, arguments: list[str]) -> Iterator[OutputFile]:
    found = command_group((command,)).commands[command]
    if command == "ledger":  # Whole exports and checkpoints are backups, which must outlast a failure.
        if arguments[:1] != ["export"]:
            return
        found, arguments = getattr(found, "commands")["export"], arguments[1:]  # noqa: B009 (the type hides it)
    takes_value = {name for one in found.params if not getattr(one, "is_flag", True) for name in one.opts}
    values, operands = _split(arguments, takes_value)
    if command in ("check", "ledger") and not operands:  # `verify --cert OLD.json` may be meant as a replay.
        return
    outputs = {flag[2:]: Path(name) for flag, name in values if flag in takes_value & _FLAGS and name}
    inputs = [*operands, *(name for flag, name in values if flag not in _FLAGS)]
    inputs += [name.partition("=")[2].strip() for flag, name in values if flag not in _FLAGS and "=" in name]  # --table
    if command == "ledger" and outputs:
        outputs = {"cert": outputs["out"]}
    yield from earlier_outputs(*inputs, **outputs)
    if command == "check" and (folders := {keyword: path for keyword, path in outputs.items() if is_folder(path)}):
        for file in search(operands).claim_files:
            names = names_among_many(file)
            yield from earlier_outputs(file, **{keyword: path / names[keyword] for keyword, path in folders.items()})


def _split(arguments: list[str], takes_value: set[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the flags that have a value, with it, and the operands. An unknown flag takes one only after `=`."""
    values, operands, remaining = [], [], iter(arguments)
    for argument in remaining:
        if argument == "--":
            operands += list(remaining)
        elif not argument.startswith("-") or argument == "-":
            operands.append(argument)
        elif "=" in argument:
            flag, _, value = argument.partition("=")
            values.append((flag, value))
        elif argument in takes_value:
            values.append((argument, next(remaining, "")))
    return values, operands
