"""Joins the two features that `verify diff --rows` needs: the comparison of rules, and the engine for tables."""

from proofmint.claims.core.errors import InvalidInput, invalid_input
from proofmint.claims.readers.attachments import form_of
from proofmint.pipeline.engine.checkers import Checkers
from proofmint.pipeline.engine.verification import invalid_report
from proofmint.pipeline.features.batch.effect.job import EffectJob
from proofmint.pipeline.features.batch.effect.report import EffectReport
from proofmint.pipeline.features.batch.report import RowsReport
from proofmint.pipeline.features.batch.run import ShowRowsDone
from proofmint.pipeline.features.diff.comparison import load_versions
from proofmint.pipeline.features.diff.rule_pair import changes_between


def effect_on_rows(old: str, new: str, job: EffectJob, checkers: Checkers, progress: ShowRowsDone) -> EffectReport:
    """Return what the change from one claim file to another does to a table, also if an input is invalid."""
    try:
        if foreign := next((path for path in (old, new) if form_of(path)), None):
            fix = f"bind its inputs to columns in one, which `verify init --from {foreign}` starts"
            raise invalid_input("unsupported", f"--rows compares two claim files; {fix}", foreign)
        before, after = load_versions(checkers, old, new, for_rows=True)
        report = job.measure(before, after, checkers, progress)
    except InvalidInput as invalid:
        return invalid_effect(old, new, job.rows, invalid)
    return report.model_copy(update={"changes": tuple(changes_between(before.rule, after.rule))})


def invalid_effect(old: str, new: str, rows: str, invalid: InvalidInput) -> EffectReport:
    return EffectReport(**dict(invalid_report(new, invalid)), rows=RowsReport(file=rows), old_file=old)
