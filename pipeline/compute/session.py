"""The calculator and computer algebra as Python functions, and warm for many calls."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import JsonValue

from proofmint.claims.handles import EarlierValue, LookUp, no_ledger
from proofmint.claims.loader import Files
from proofmint.claims.rule import Level
from proofmint.pipeline.checkers import Checkers, Options
from proofmint.pipeline.compute.calculator import calculate
from proofmint.pipeline.compute.inputs import Given
from proofmint.pipeline.outputs import Outputs, chosen_ledger
from proofmint.pipeline.report import Report

if TYPE_CHECKING:
    from proofmint.pipeline.compute.algebra.answering import AlgebraReport
    from proofmint.pipeline.compute.algebra.drafting import SymPy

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
