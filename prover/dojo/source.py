"""A theorem as our Lean programs are told of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from proofmint.prover.dojo.programs import Programs
from proofmint.prover.lean import Statement
from proofmint.prover.statement import lean_file


@dataclass(frozen=True)
class Source:
    file: str
    text: str  # with no carriage return before a line feed, as Lean counts positions without them
    theorem: str  # its full name
    setup: Mapping[str, object]  # Lake's description of the module
    search_path: tuple[str, ...]
    folder: Path  # all that Lean may read beside the toolchain

    @staticmethod
    def of_statement(statement: Statement, programs: Programs) -> "Source":
        setup = {"name": "Proofmint.Claim", "isModule": False, "importArts": {}, "dynlibs": [], "plugins": []}
        return Source(
            "Claim.lean",
            lean_file("this", statement, "sorry"),
            "this_claim" if statement.from_user else "Rule.this_claim",
            setup | {"options": {"autoImplicit": False}},
            (str(programs.library), str(programs.tools.prefix / "lib" / "lean")),
            programs.library,
        )

    def request(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "folder"}
