"""The calculator, computer algebra and the sandboxes for Python callers, warm for many calls."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import JsonValue

from proofmint.claims.errors import InvalidInput
from proofmint.claims.handles import EarlierValue, LookUp, no_ledger
from proofmint.claims.loader import Files
from proofmint.claims.rule import Level
from proofmint.pipeline.checkers import Checkers, Options
from proofmint.pipeline.compute.calculator import calculate
from proofmint.pipeline.compute.inputs import Given
from proofmint.pipeline.files import DiskFiles
from proofmint.pipeline.outputs import Outputs, chosen_ledger
from proofmint.pipeline.report import Report
from proofmint.pipeline.verification import invalid_report

if TYPE_CHECKING:
    from proofmint.pipeline.compute.algebra.answering import AlgebraReport
    from proofmint.pipeline.compute.algebra.drafting import SymPy
    from proofmint.pipeline.compute.sandboxes.record import Computed
    from proofmint.pipeline.compute.sandboxes.router import Sandboxes

DEFAULT_TIMEOUT = 20.0


class Calculator:
    """Keeps its checkers warm until it is closed. For one thread at a time. Wrong settings raise InvalidInput."""

    def __init__(
        self,
        *,
        require: Literal["z3", "lean"] | Level | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        explain: bool = False,
        ledger: str | os.PathLike[str] | None = None,
        cert: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
    ) -> None:
        self._outputs = Outputs(
            ledger=chosen_ledger(None if ledger is None else os.fspath(ledger)),
            cert=None if cert is None else Path(cert),
            key=None if key is None else Path(key),
        )
        level = None if require is None else Level(require)
        self._closing = ExitStack()
        self._checkers = self._closing.enter_context(
            Checkers(Options(require=level, timeout=timeout, explain=explain, proposer="built-in"))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def evaluate(
        self, expression: str, inputs: Mapping[str, Given] | None = None, *, unit: str | None = None
    ) -> Report:
        """The value is `report.values["result"]`, in `unit` if that is given."""
        return calculate(expression, inputs or {}, self.route, look_up=self.look_up, unit=unit)

    def algebra(
        self,
        expression: str,
        inputs: Mapping[str, Given] | None = None,
        *,
        symbols: Mapping[str, JsonValue] | None = None,
    ) -> "AlgebraReport":
        """One call of simplify, solve, differentiate, integrate or closed_form. `symbols` gives names their types."""
        from proofmint.pipeline.compute.algebra.answering import answer

        return answer(expression, inputs or {}, symbols or {}, self.route, self._sympy, self._checkers.options.timeout)

    def run(
        self,
        program: str,
        inputs: Mapping[str, Given] | None = None,
        *,
        caller: str | None = None,
        minimum: str | None = None,
    ) -> "Computed":
        """Python, in a sandbox. Its value is that of `result`, or of its last expression, and is not verified."""
        return self._sandboxes.run(program, inputs, caller=caller, minimum=minimum, look_up=self.look_up)

    def run_and_check(
        self,
        program: str,
        path: str | os.PathLike[str],
        finds: str,
        *,
        caller: str | None = None,
        minimum: str | None = None,
    ) -> tuple["Computed", Report | None]:
        """The program finds one input of a claim file, whose claims check it. With no result there is no report."""
        from proofmint.pipeline.compute.sandboxes.checking import find_and_check

        return find_and_check(
            program, os.fspath(path), DiskFiles(), finds, self._sandboxes, self.route,
            look_up=self.look_up, caller=caller, minimum=minimum,
        )  # fmt: skip

    def run_again(self, record: "Computed | str | bytes", *, caller: str | None = None) -> "Computed":
        """Replays a run, from its report or that report's JSON."""
        return self._sandboxes.replay(record, caller=caller)

    @cached_property
    def _sandboxes(self) -> "Sandboxes":
        from proofmint.pipeline.compute.sandboxes.router import Sandboxes

        return self._closing.enter_context(Sandboxes())

    @cached_property
    def _sympy(self) -> "SymPy":
        from proofmint.pipeline.compute.algebra.drafting import SymPy

        return self._closing.enter_context(closing(SymPy()))

    def route(self, name: str, files: Files) -> Report:
        return self._outputs.verify(name, self._checkers, files)

    def look_up(self, handle: str) -> EarlierValue:
        return self._in_ledger(handle)

    @cached_property
    def _in_ledger(self) -> LookUp:
        if self._outputs.ledger is None:
            return no_ledger
        from proofmint.pipeline.certificates.replayer import Replayer
        from proofmint.pipeline.ledger import Ledger, provenance

        ledger = self._closing.enter_context(Ledger(self._outputs.ledger, create=True))
        return partial(provenance.look_up, ledger, Replayer(self._checkers, ledger.certificate))


def evaluate(
    expression: str,
    inputs: Mapping[str, Given] | None = None,
    *,
    unit: str | None = None,
    require: Literal["z3", "lean"] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    ledger: str | os.PathLike[str] | None = None,
) -> Report:
    """Compute one exact expression, and mint it as `report.values["result"]`. For many, keep a `Calculator`."""
    try:
        with Calculator(require=require, timeout=timeout, ledger=ledger) as calculator:
            return calculator.evaluate(expression, inputs, unit=unit)
    except InvalidInput as invalid:
        return invalid_report("expression", invalid)
