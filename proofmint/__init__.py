"""Proofmint: only a machine-checked result may mint a verified value.

These are the public names. The subpackages are internal.
"""

from proofmint.claims.errors import Diagnostic
from proofmint.claims.feedback import Feedback
from proofmint.pipeline.api import diff, lint, replay, verify
from proofmint.pipeline.batch.api import batch
from proofmint.pipeline.batch.report import BatchReport, RowsReport
from proofmint.pipeline.certificates.answer import Replay
from proofmint.pipeline.mint import Verified
from proofmint.pipeline.report import ClaimReport, Report
from proofmint.pipeline.status import Status
from proofmint.pipeline.version import VERSION as __version__

__all__ = [
    "ClaimReport",
    "Diagnostic",
    "Feedback",
    "Report",
    "Status",
    "Verified",
    "__version__",
    "diff",
    "replay",
    "Replay",
    "batch",
    "BatchReport",
    "RowsReport",
    "lint",
    "verify",
]
