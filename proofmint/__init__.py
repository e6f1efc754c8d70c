"""Proofmint: only a machine-checked result may mint a verified value.

These are the public names. The subpackages are internal. Each name is imported on first use, to keep start-up short.
"""

import os as _os
from importlib import import_module as _import_module
from typing import TYPE_CHECKING

# A checkout without symbolic links has the subpackages only beside this folder.
if not _os.path.isdir(_os.path.join(__path__[0], "pipeline")):  # noqa: PTH112, PTH118 (pathlib is slow to import)
    __path__.append(_os.path.dirname(__path__[0]))  # noqa: PTH120

from proofmint.pipeline.support.version import VERSION as __version__

if TYPE_CHECKING:
    from proofmint.claims.core.errors import CheckerUnavailable, Diagnostic, InvalidInput, ProofmintError
    from proofmint.claims.core.feedback import Feedback
    from proofmint.pipeline.frontends.api.claims import init, lint, replay, show, verify
    from proofmint.pipeline.frontends.api.diffing import diff
    from proofmint.pipeline.features.batch.effect.report import Effect, EffectReport
    from proofmint.pipeline.frontends.api.tables import batch
    from proofmint.pipeline.features.batch.report import BatchReport, RowsReport
    from proofmint.pipeline.records.certificates.result import Replay
    from proofmint.pipeline.features.compute.algebra.answering import AlgebraReport
    from proofmint.pipeline.features.compute.sandboxes.checking import CheckedRun
    from proofmint.pipeline.features.compute.sandboxes.record import Computed
    from proofmint.pipeline.frontends.api.calculator import Calculator, evaluate
    from proofmint.pipeline.features.gate.forms import Decision, Refused
    from proofmint.pipeline.features.gate.gate import Gate, agate, gate
    from proofmint.pipeline.features.gate.offline import Allowed, allowed
    from proofmint.pipeline.features.gate.identity import Identity, Role
    from proofmint.pipeline.kernel.mint import Verified
    from proofmint.pipeline.features.rendering.rendering import Refusal, Rendered, render
    from proofmint.pipeline.engine.report import ClaimReport, Report
    from proofmint.pipeline.kernel.status import Status

_HOMES = {
    "claims.core.errors": ["CheckerUnavailable", "Diagnostic", "InvalidInput", "ProofmintError"],
    "claims.core.feedback": ["Feedback"],
    "pipeline.frontends.api.claims": ["init", "lint", "replay", "show", "verify"],
    "pipeline.frontends.api.diffing": ["diff"],
    "pipeline.features.batch.effect.report": ["Effect", "EffectReport"],
    "pipeline.frontends.api.tables": ["batch"],
    "pipeline.features.batch.report": ["BatchReport", "RowsReport"],
    "pipeline.records.certificates.result": ["Replay"],
    "pipeline.features.compute.algebra.answering": ["AlgebraReport"],
    "pipeline.features.compute.sandboxes.checking": ["CheckedRun"],
    "pipeline.features.compute.sandboxes.record": ["Computed"],
    "pipeline.frontends.api.calculator": ["Calculator", "evaluate"],
    "pipeline.features.gate.forms": ["Decision", "Refused"],
    "pipeline.features.gate.gate": ["Gate", "agate", "gate"],
    "pipeline.features.gate.offline": ["Allowed", "allowed"],
    "pipeline.features.gate.identity": ["Identity", "Role"],
    "pipeline.kernel.mint": ["Verified"],
    "pipeline.features.rendering.rendering": ["Refusal", "Rendered", "render"],
    "pipeline.engine.report": ["ClaimReport", "Report"],
    "pipeline.kernel.status": ["Status"],
}

__all__ = [
    "AlgebraReport",
    "Allowed",
    "BatchReport",
    "Calculator",
    "CheckedRun",
    "CheckerUnavailable",
    "ClaimReport",
    "Computed",
    "Decision",
    "Diagnostic",
    "Effect",
    "EffectReport",
    "Feedback",
    "Gate",
    "Identity",
    "InvalidInput",
    "ProofmintError",
    "Refusal",
    "Refused",
    "Rendered",
    "Replay",
    "Report",
    "Role",
    "RowsReport",
    "Status",
    "Verified",
    "__version__",
    "agate",
    "allowed",
    "batch",
    "diff",
    "evaluate",
    "gate",
    "init",
    "lint",
    "render",
    "replay",
    "show",
    "verify",
]

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(_import_module(f"proofmint.{module}"), name)
        raise AttributeError(f"module 'proofmint' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
