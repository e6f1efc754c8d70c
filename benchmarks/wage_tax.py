"""`verify batch` on German wage tax beside a Decimal loop, as whole processes: python -m benchmarks.wage_tax

The rule has 24 inputs, five look-up tables and three runs through the tariff. One claimed row in a thousand is a cent
too high, and both must find just those.
"""

import argparse
import csv
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from pathlib import Path

RULE = Path(__file__).resolve().parents[2] / "shared/large/de_lohnsteuer_rule.yaml"
INPUTS = "re4 lzz stkl zkf kvz pvs pvz pva krv alv pkv pkpv pkpvagz freib hinzu alter1 ajahr vbez vbezm vbezs vjahr f"
HEADER = [*INPUTS.split(), "sonstb", "jre4", "lstlzz", "solzlzz", "sts"]
DISTINCT_ROWS = 50_000  # A longer table repeats them, which neither side can exploit.

ZERO, EURO, CENT = Decimal(0), Decimal(1), Decimal("0.01")
PERIODS = {"year": (1, 1), "month": (12, 1), "week": (360, 7), "day": (360, 1)}
SHARES = [Decimal(share) / 1000 for share in (0, *range(400, 159, -16), 152, *range(144, -1, -4))]
PENSION, JOBLESS, HEALTH = Decimal("0.093"), Decimal("0.013"), Decimal("0.07")
CARE, CARE_IN_SAXONY, CHILDLESS, EACH_CHILD = map(Decimal, ("0.018", "0.023", "0.006", "0.0025"))
LOWEST, HIGH, TOP, SURCHARGE, PHASE_IN = map(Decimal, ("0.14", "0.42", "0.45", "0.055", "0.119"))
MORE, LESS = Decimal("1.25"), Decimal("0.75")
ZONE_2, ZONE_3, BELOW_3, BELOW_4, BELOW_5 = map(Decimal, ("914.51", "173.1", "1034.87", "11135.63", "19470.38"))


def down(x: Decimal) -> Decimal:
    return x.quantize(EURO, ROUND_DOWN)


def up(x: Decimal) -> Decimal:
    return x.quantize(EURO, ROUND_UP)


def cents(x: Decimal) -> Decimal:
    return x.quantize(CENT, ROUND_DOWN)


def tariff(x: Decimal) -> Decimal:
    if x < 12349:
        return ZERO
    if x < 17800:
        y = (x - 12348) / 10000
        return down((ZONE_2 * y + 1400) * y)
    if x < 69879:
        y = (x - 17799) / 10000
        return down((ZONE_3 * y + 2397) * y + BELOW_3)
    return down(HIGH * x - BELOW_4 if x < 277826 else TOP * x - BELOW_5)


def doubled(x: Decimal) -> Decimal:
    return max(down(LOWEST * x), 2 * (tariff(down(MORE * x)) - tariff(down(LESS * x))))


AT_14071, AT_34939 = doubled(Decimal(14071)), doubled(Decimal(34939))


def tax_on(taxable: Decimal, tax_class: int) -> Decimal:
    if taxable < 1:
        return ZERO
    if tax_class == 3:
        return 2 * tariff(down(taxable / 2))
    x = down(taxable)
    if tax_class < 5:
        return tariff(x)
    if x > 222260:
        return down(down(AT_34939 + 187321 * HIGH) + (x - 222260) * TOP)
    if x > 34939:
        return down(AT_34939 + (x - 34939) * HIGH)
    return min(doubled(x), down(AT_14071 + (x - 14071) * HIGH)) if x > 14071 else doubled(x)


def taxable_of(row: dict[str, str], tax_class: int, pay: Decimal, pension: Decimal, allowance: Decimal) -> Decimal:
    """All three amounts are for a year."""
    relief = supplement = age_relief = ZERO
    if pension:
        share = SHARES[min(54, max(1, int(row["vjahr"]) - 2004))]
        base = Decimal(row["vbezm"]) * 12 + Decimal(row["vbezs"])
        relief = min((base * share).quantize(CENT, ROUND_UP), share * 7500, pension)
        supplement = up(base - relief) if share * 2250 > base - relief else share * 2250
    if row["alter1"] == "true":
        share = SHARES[min(54, max(1, int(row["ajahr"]) - 2004))]
        age_relief = min(up((pay - pension) * share), share * 4750)
    income, pension = max(ZERO, pay - relief - age_relief - allowance), max(ZERO, pension - relief)
    fixed = ZERO
    if tax_class < 6:
        supplement = down(pension) if pension < supplement else supplement
        costs = min(up(pension - supplement), 102) if pension else ZERO
        if income > pension:
            costs = min(up(costs + income - pension), costs + 1230)
        fixed = costs + supplement + 36 + (4260 if tax_class == 2 else 0)
    capped = min(pay, 101400)
    for_pension = ZERO if row["krv"] == "true" else cents(capped * PENSION)
    if row["pkv"] == "true":
        health = ZERO if tax_class == 6 else max(ZERO, 12 * (Decimal(row["pkpv"]) - Decimal(row["pkpvagz"])))
    else:
        care = CARE_IN_SAXONY if row["pvs"] == "true" else CARE
        care += CHILDLESS if row["pvz"] == "true" else -int(row["pva"]) * EACH_CHILD
        health = cents(min(pay, 69750) * (Decimal(row["kvz"]) / 200 + HEALTH + care))
    insurance = up(health + for_pension)
    if row["alv"] != "true" and tax_class < 6:
        insurance = max(insurance, up(for_pension + min(cents(JOBLESS * capped) + health, 1900)))
    return income - fixed - insurance


def taxes(row: dict[str, str]) -> tuple[Decimal, Decimal, Decimal]:
    """Return the period's tax, its solidarity surcharge, and the tax on the bonus."""
    (times, parts), tax_class, factor = PERIODS[row["lzz"]], int(row["stkl"]), Decimal(row["f"])
    pay, pension, free, added = [cents(Decimal(row[at]) * times / parts) for at in ("re4", "vbez", "freib", "hinzu")]
    taxable = taxable_of(row, tax_class, pay, pension, free - added)
    tax = base = down(tax_on(taxable, tax_class) * factor)
    if children := Decimal(row["zkf"]):
        for_children = down(children * (9756 if tax_class < 4 else 4878 if tax_class == 4 else 0))
        base = down(tax_on(taxable - for_children, tax_class) * factor)
    exempt = 40700 if tax_class == 3 else 20350
    surcharge = min(cents(base * SURCHARGE), cents((base - exempt) * PHASE_IN)) if base > exempt else ZERO
    on_bonus = ZERO
    if bonus := Decimal(row["sonstb"]):
        yearly = Decimal(row["jre4"])
        more, less = [tax_on(taxable_of(row, tax_class, x, ZERO, ZERO), tax_class) for x in (yearly + bonus, yearly)]
        on_bonus = max(ZERO, down((more - less) * factor))
    return cents(tax * parts / times), cents(surcharge * parts / times), on_bonus


def by_loop(path: str) -> int:
    """Return how many rows are wrong."""
    with Path(path).open(newline="") as file:
        return sum(
            taxes(row) != (Decimal(row["lstlzz"]), Decimal(row["solzlzz"]), Decimal(row["sts"]))
            for row in csv.DictReader(file)
        )


def lines(count: int) -> Iterator[str]:
    """Yield the lines of a payroll in which most people are paid monthly, and a few a great deal."""
    draw = random.Random(1)

    def amount(usual: float, chance: float = 1) -> str:
        return f"{min(10**7, usual * draw.lognormvariate(0, 0.7)) * (draw.random() < chance):.2f}"

    def flag(chance: float) -> str:
        return "true" if draw.random() < chance else "false"

    for at in range(count):
        period = draw.choices(list(PERIODS), (2, 90, 5, 3))[0]
        scale = PERIODS[period][1] / PERIODS[period][0]
        pay, pension = amount(45_000 * scale), amount(9_000 * scale, 0.08)
        cells = [pay, period, draw.randint(1, 6), draw.choice(["0", "0", "0", "0.5", "1", "1.5", "2", "3"])]
        cells += [f"{draw.uniform(2.1, 4.4):.2f}", flag(0.05), flag(0.3), draw.randint(0, 4), flag(0.05), flag(0.05)]
        cells += [flag(0.1), amount(600), amount(280), amount(2_000 * scale, 0.1), amount(900 * scale, 0.02)]
        cells += [flag(0.06), draw.randint(2000, 2026), min(pay, pension, key=float), amount(750), amount(300, 0.3)]
        cells += [draw.randint(1995, 2026), draw.choice(["1.000"] * 9 + [f"{draw.uniform(0.6, 1):.3f}"])]
        cells += [amount(3_000, 0.2), amount(45_000)]
        tax, *others = taxes(dict(zip(HEADER, map(str, cells), strict=False)))
        yield ",".join(map(str, [*cells, *(f"{x:.2f}" for x in (tax + CENT * (at % 1000 == 7), *others))])) + "\n"


def write_rows(path: Path, count: int) -> None:
    some = list(lines(min(count, DISTINCT_ROWS)))
    with path.open("w") as file:
        file.write(",".join(HEADER) + "\n")
        for first in range(0, count, DISTINCT_ROWS):
            file.writelines(some[: count - first])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rule", type=Path, default=RULE)
    parser.add_argument("--loop", metavar="TABLE", help="only run the Decimal loop on this table")
    options = parser.parse_args()
    if options.loop:
        print(by_loop(options.loop))
        return
    from benchmarks.batch import VERIFY, timed  # The loop's process must not pay for these imports.

    with tempfile.TemporaryDirectory() as folder:
        write_rows(table := Path(folder, "rows.csv"), options.rows)
        loop = timed(sys.executable, __file__, "--loop", table)
        ours = timed(*VERIFY[:2], options.rule, table, "--json", "--no-cache")
    rows, wrong = json.loads(ours.printed)["rows"], int(loop.printed)
    assert (rows["verified"], rows["refuted"]) == (options.rows - wrong, wrong), rows
    print(f"{options.rows:,} rows, {wrong:,} wrong:", *(f"{path['rows']:,} {path['name']}" for path in rows["paths"]))
    for name, run in (("verify batch", ours), ("a Decimal loop", loop)):
        print(f"  {name:16}{run.seconds:7.2f} s, {run.cpu_seconds:6.2f} s of CPU, {run.megabytes:5.0f} MB")
    print(f"times the loop's speed: {loop.seconds / ours.seconds:.1f}")


if __name__ == "__main__":
    main()
