"""Turns the figures of a meter into the report on a change.

This module is trusted. Invariants:
- Figures are under `effects` only if every row is in them and every claim about the table is verified.
- `NAME_unchanged` is verified only then, by the verdict on the rows and their sums, with a count of 0 changed rows.
- The status is `verified` or `refuted` only if the figures are under `effects`.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from proofmint.claims.check.claim_file import ClaimFile
from proofmint.claims.core.source import listing, quoted
from proofmint.claims.core.values import unit_of
from proofmint.pipeline.engine.attempt import Attempt
from proofmint.pipeline.engine.outcome import Outcome
from proofmint.pipeline.engine.run import Run
from proofmint.pipeline.features.batch.effect.measures import Measured
from proofmint.pipeline.features.batch.effect.meter import EffectMeter, Mover
from proofmint.pipeline.features.batch.effect.naming import GroupLabel
from proofmint.pipeline.features.batch.effect.report import Effect, EffectReport, Movement, RowChange
from proofmint.pipeline.features.batch.effect.sums import GroupedAmounts
from proofmint.pipeline.features.batch.near_names import header_key
from proofmint.pipeline.features.batch.report import BatchReport
from proofmint.pipeline.features.batch.tally import written
from proofmint.pipeline.kernel.seal import require
from proofmint.pipeline.kernel.status import Status


def effect_report(run: Run, checked: BatchReport, meter: EffectMeter, old: ClaimFile, new: ClaimFile) -> EffectReport:
    """Return the report, given that on the rows of the pair."""
    rows, is_whole, effects, notes = checked.rows, checked.verified, [], list(meter.pair.compared.notes)
    if rows.verified:
        require(meter.counted.total() == rows.verified, "the sums are not of the rows that were verified")
        effects = [_effect_on(one, meter) for one in meter.pair.measures]
    for measured, effect in zip(meter.pair.measures, effects, strict=False):
        attempt = Attempt(run.checkers, f"{effect.name}_unchanged", run.level())
        run.add(attempt, _outcome(effect, meter, is_whole), measured.terms["new"].place.line)
        if measured.is_running and effect.changed:
            notes.append(f"`{effect.name}` is a running total, so its rows are compared and not added up")
        elif measured.is_amount and not measured.is_running and effect.change is None:
            notes.append(f"`{effect.name}` has no total, as its values have ever new denominators; round it")
    for name, version in meter.pair.compared.lone:
        reason = f"only the {version} version has the result `{name}`; to compare just the rest, use --only"
        run.add(Attempt(run.checkers, f"{name}_unchanged", run.level()), Outcome(Status.UNKNOWN, reason=reason), 1)
    if claimed := [one.header for one in rows.unchecked_columns if header_key(one.header) in meter.defined]:
        notes.append(f"the table's own {listing(map(quoted, claimed))} is not read here; `verify batch` checks it")
    judged = run.report()
    status = Status.UNKNOWN if judged.status is Status.REFUTED and not is_whole else judged.status
    more: dict[str, Any] = {
        "status": status,
        "rule": new.digest,
        "claims": judged.claims,
        "warnings": tuple(dict.fromkeys([*checked.warnings, *judged.warnings, *notes])),
        "rows": rows.model_copy(update={"totals": (), "only_computed": False}),
        "effects" if is_whole else "partial_effects": tuple(effects) or None,
    }
    return EffectReport(**dict(checked) | more, old_file=old.source.name, old_rule=old.digest)


def _outcome(effect: Effect, meter: EffectMeter, is_whole: bool) -> Outcome:
    assert meter.verdict is not None
    if effect.changed:
        of_rows = f"{effect.rows:,} rows" if is_whole else f"the {effect.rows:,} rows that were compared"
        return Outcome(Status.REFUTED, effect.checked_by, f"it changes on {effect.changed:,} of {of_rows}")
    if is_whole:
        return Outcome.of(meter.verdict)
    return Outcome(Status.UNKNOWN, reason=f"it is the same on the {effect.rows:,} rows that were compared")


def _effect_on(measured: Measured, meter: EffectMeter) -> Effect:
    """Return the effect on one result in the whole table, with that in each group."""
    assert meter.overall and meter.by_group and meter.verdict
    roles, groups = ("gain", "loss", "changed"), []
    lanes = {group: lane for lane, group in enumerate(meter.by_group.groups.tolist())}
    for label, group in sorted(meter.labels.items(), key=_in_reading_order) if meter.group_headers else ():
        found = {role: meter.largest_by_group.get(((measured.name, role), group)) for role in roles}
        movers = {role: [one] if one else [] for role, one in found.items()}
        sums = _sums(measured, meter.by_group, lanes.get(group))
        counts = {"rows": meter.counted[group], "left_out": meter.left_out[group]}
        cells = dict(zip(meter.group_headers, label, strict=True))
        groups.append(_effect(measured, meter, sums, movers, counts | {"group": cells}))
    movers = {role: meter.largest.get((measured.name, role), []) for role in roles}
    counts = {"rows": meter.counted.total(), "left_out": meter.left_out.total()}
    return _effect(measured, meter, _sums(measured, meter.overall, 0), movers, counts | {"groups": groups or None})


def _in_reading_order(item: tuple[GroupLabel, int]) -> list[tuple[bool, int, str, str]]:
    """Return a key by which 9 comes before 10."""
    return [(not text.isdecimal(), len(text) * text.isdecimal(), text.casefold(), text) for text in item[0]]


def _sums(measured: Measured, sums: GroupedAmounts, lane: int | None) -> dict[str, Fraction]:
    """Return each sum by its role. A group with no lane has none."""
    columns = {role: sums.columns.get(named.name) for role, named in measured.summed.items()}
    return {role: column.at(lane) for role, column in columns.items() if column and lane is not None}


def _effect(
    measured: Measured,
    meter: EffectMeter,
    sums: Mapping[str, Fraction],
    movers: Mapping[str, Sequence[Mover]],
    known: Mapping[str, Any],
) -> Effect:
    assert meter.verdict is not None
    totals = {role: written(value, measured.terms[role]) for role, value in sums.items()}
    counts = {role: int(sums.get(role, 0)) for role in ("gains", "losses", "changed")}
    changes = {role: tuple(_change(one, measured, meter) for one in some) for role, some in movers.items()}
    figures: dict[str, Any] = {"examples": changes["changed"]}
    if measured.is_amount:
        figures = {role: totals.get(role) for role in ("old", "new", "change")}
        for key, role in (("gains", "gain"), ("losses", "loss")):
            figures[key] = Movement(rows=counts[key], total=totals.get(role), largest=changes[role])
    return Effect(
        name=measured.name,
        is_part=measured.name in meter.pair.compared.parts,
        unit=str(unit_of(measured.kind)) or None,
        changed=(changed := sum(counts.values())),
        unchanged=known["rows"] - changed,
        checked_by=meter.verdict.checked_by,
        **known,
        **figures,
    )


def _change(mover: Mover, measured: Measured, meter: EffectMeter) -> RowChange:
    old, new, change, *cells = mover.values
    named = dict(zip(meter.naming_headers, map(str.strip, cells), strict=True))
    return RowChange(row=mover.row, cells=named, old=old, new=new, change=change if measured.is_amount else None)
