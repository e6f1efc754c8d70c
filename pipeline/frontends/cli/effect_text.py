"""Prints the effect of a change for a terminal."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import typer

from proofmint.claims.core.numerals import write_number
from proofmint.pipeline.features.batch.effect.report import Effect, EffectReport, RowChange
from proofmint.pipeline.frontends.cli.table_text import counts_of, labelled, render_batch
from proofmint.pipeline.frontends.cli.terminal import render
from proofmint.pipeline.kernel.status import Status

_MOST_GROUPS, _WIDEST_CELL = 30, 60


def render_effect(report: EffectReport) -> str:
    if not report.rows.total:
        return render(report)
    in_figures = {f"{effect.name}_unchanged" for effect in effects_in(report)}
    others = tuple(claim for claim in report.claims if claim.name not in in_figures)
    heading, *of_the_rows, _ = render_batch(report.model_copy(update={"claims": others})).split("\n")
    lines = [heading, labelled("old", report.old_file), *of_the_rows]
    changing = [effect for effect in effects_in(report) if effect.changed]
    changing = [effect for effect in changing if not effect.is_part] or changing
    for effect in effects_in(report):
        total, *details = figures_of(report, effect)
        lines.append(labelled(*total, None if report.effects else "yellow"))
        if any(effect is one for one in changing):
            lines += [*(labelled(*line) for line in details), *(labelled("", line) for line in group_table(effect))]
    changed = ", ".join(f"{effect.name} changes on {effect.changed:,}" for effect in changing)
    is_known = report.status in (Status.VERIFIED, Status.REFUTED)
    outcome = changed or "none changes" if is_known else "the effect is not known in full"
    status = typer.style(report.status.value, fg="green" if report.verified else "red", bold=True)
    return "\n".join([*lines, f"{status} ({counts_of(report.rows).replace(' verified', ' compared')}; {outcome})"])


def effects_in(report: EffectReport) -> Sequence[Effect]:
    return report.effects or report.partial_effects or ()


def figures_of(report: EffectReport, effect: Effect) -> Iterator[tuple[str, str]]:
    """Yield a label and a line for each figure. One that leaves rows out says so in its own line."""
    unit, rows = f" {effect.unit}" if effect.unit else "", _rows(effect.rows)
    over = f"over {rows}" if not effect.left_out else f"over only {effect.rows:,} of {_rows(report.rows.total)}"
    over += ", in a table that is in doubt" if not (report.effects or effect.left_out) else ""
    said, counted = "", {0: "none changes", 1: "1 changes"}.get(effect.changed, f"{effect.changed:,} change")
    if effect.old and effect.new and effect.change:
        said = f"old {_amount(effect.old)}, new {_amount(effect.new)}, change {_signed(effect.change)}{unit}, "
    label = "total" if report.effects else "partial"
    yield label, f"{effect.name}: {said}{over}; {counted}  [{', '.join(effect.checked_by)}]"
    for label, way, moved in (("gain", "higher", effect.gains), ("loss", "lower", effect.losses)):
        if moved and moved.rows:
            yield label, f"{way} on {_rows(moved.rows)}" + (f", {_signed(moved.total)}{unit}" if moved.total else "")
            yield from (("", _change(one)) for one in moved.largest)
    yield from (("", _change(one)) for one in effect.examples or ())


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _amount(exact: str) -> str:
    """Return an amount as it is, or to four places if it is a fraction. The JSON has the exact one."""
    return f"≈{write_number(round(Fraction(exact), 4), 4)}" if "/" in exact else exact


def _signed(exact: str) -> str:
    return f"+{_amount(exact)}".replace("+≈", "≈+") if Fraction(exact) > 0 else _amount(exact)


def _change(one: RowChange) -> str:
    named = ", ".join(f"{header} {cell[:_WIDEST_CELL]}" for header, cell in one.cells.items() if cell)
    where = f"row {one.row} ({named})" if named else f"row {one.row}"
    if one.change is None:
        old, new = (
            f"{text[:_WIDEST_CELL]}{'…' * (len(text) > _WIDEST_CELL)}" or "nothing" for text in (one.old, one.new)
        )
        return f"{where}: {old} → {new}"
    return f"{where}: {_amount(one.old)} → {_amount(one.new)}, {_signed(one.change)}"


def group_table(effect: Effect) -> Iterator[str]:
    """Yield a line for each group, or for those with the largest changes if there are many."""
    if not (groups := list(effect.groups or ())) or not effect.changed:
        return
    if hidden := max(0, len(groups) - _MOST_GROUPS):
        groups = sorted(groups, key=lambda one: (-abs(Fraction(one.change or 0)), -one.changed))[:_MOST_GROUPS]
    rows = [_cells(one, shows_left_out=effect.left_out > 0, has_sums=bool(effect.change)) for one in groups]
    table = [[header for header, _ in rows[0]], *([cell for _, cell in row] for row in rows)]
    widths, named = [max(map(len, column)) for column in zip(*table, strict=True)], len(groups[0].group or ())
    for row in table:
        yield "  ".join(cell.ljust(widths[at]) if at < named else cell.rjust(widths[at]) for at, cell in enumerate(row))
    if hidden:
        yield f"and {hidden:,} more groups with smaller changes; --json has them all"


def _cells(group: Effect, *, shows_left_out: bool, has_sums: bool) -> list[tuple[str, str]]:
    cells = [(header, cell[:_WIDEST_CELL] or "(empty)") for header, cell in (group.group or {}).items()]
    cells += [("rows", f"{group.rows:,}"), *[("left out", f"{group.left_out:,}")] * shows_left_out]
    if not (group.gains and group.losses):
        return [*cells, ("changed", f"{group.changed:,}")]
    cells += [("gain", f"{group.gains.rows:,}"), ("lose", f"{group.losses.rows:,}")]
    if not has_sums:
        return cells
    cells += [("old", _amount(group.old or "")), ("new", _amount(group.new or ""))]
    return [*cells, ("change", _signed(group.change) if group.change else "")]
