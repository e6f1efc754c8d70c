"""The payroll rule in other engines. Each reads the CSV file and prints how many rows it finds wrong."""

import csv
import sys
from itertools import islice

RATES = [10, 12, 22, 24, 32, 35, 37]
STARTS = {
    "single": [0, 11925, 48475, 103350, 197300, 250525, 626350],
    "joint": [0, 23850, 96950, 206700, 394600, 501050, 751600],
}
DEDUCTION = {"single": 15750, "joint": 31500}
RISES = [rate - lower for rate, lower in zip(RATES, [0, *RATES], strict=False)]


def bare_read(path):
    """No rule at all: the floor for anything that reads the file."""
    import pyarrow.csv

    pyarrow.csv.read_csv(path)
    return 0


def bare_json_read(path):
    import pyarrow.json

    pyarrow.json.read_json(path)
    return 0


def rows_of(path):
    with open(path, newline="") as file:  # noqa: PTH123 (pathlib would add to every peer's start-up)
        yield from islice(csv.reader(file), 1, None)


def decimal_loop(path):
    from decimal import ROUND_HALF_UP, Decimal

    cent, zero, security, medicare, surtax = map(Decimal, ("0.01", "0", "0.062", "0.0145", "0.009"))
    steps = {
        name: [(Decimal(start), Decimal(rise) / 100) for start, rise in zip(starts, RISES, strict=True)]
        for name, starts in STARTS.items()
    }
    wrong = 0
    for _, gross, pretax, status, net in rows_of(path):
        gross, pretax, tax = Decimal(gross), Decimal(pretax), zero
        taxable = gross - pretax - DEDUCTION[status]
        for start, rise in steps[status]:
            if taxable <= start:
                break
            tax += rise * (taxable - start)
        owed = tax.quantize(cent, ROUND_HALF_UP) + (security * min(gross, 176100)).quantize(cent, ROUND_HALF_UP)
        owed += (medicare * gross + surtax * max(zero, gross - 200000)).quantize(cent, ROUND_HALF_UP)
        wrong += gross - pretax - owed != Decimal(net)
    return wrong


def openfisca(path):
    """Read by pyarrow, which is faster than the pandas that its users would take."""
    import numpy as np
    import pyarrow.compute
    import pyarrow.csv
    from openfisca_core import entities, periods, simulations, taxbenefitsystems, taxscales, variables

    person = entities.build_entity("person", "persons", "A person", is_person=True)
    system, scales = taxbenefitsystems.TaxBenefitSystem([person]), {}
    for name, starts in STARTS.items():
        scales[name] = taxscales.MarginalRateTaxScale()
        for start, rate in zip(starts, RATES, strict=True):
            scales[name].add_bracket(start, rate / 100)

    def formula(people, year):
        gross, pretax, joint = (people(name, year) for name in ("gross", "pretax", "joint"))
        taxable = np.maximum(0, gross - pretax - np.where(joint, DEDUCTION["joint"], DEDUCTION["single"]))
        tax = np.where(joint, scales["joint"].calc(taxable), scales["single"].calc(taxable))
        owed = (tax, 0.062 * np.minimum(gross, 176100), 0.0145 * gross + 0.009 * np.maximum(0, gross - 200000))
        return gross - pretax - sum(np.floor(amount * 100 + 0.5) / 100 for amount in owed)

    for name, kind in (("gross", float), ("pretax", float), ("joint", bool), ("net", float)):
        fields = {"value_type": kind, "entity": person, "definition_period": periods.DateUnit.YEAR}
        system.add_variable(type(name, (variables.Variable,), fields | ({"formula": formula} if name == "net" else {})))
    table = pyarrow.csv.read_csv(path)
    simulation = simulations.SimulationBuilder().build_default_simulation(system, len(table))
    for name in ("gross", "pretax"):
        simulation.set_input(name, "2025", table[name].to_numpy())
    simulation.set_input("joint", "2025", pyarrow.compute.equal(table["status"], "joint").to_numpy())
    found = simulation.calculate("net", "2025").astype(np.float64)
    return int((np.round(found * 100) != np.round(table["net"].to_numpy() * 100)).sum())


def zen_is_right(status):
    """One expression for each status, so that the engine takes no branch."""
    steps = zip(STARTS[status], RISES, strict=True)
    tax = " + ".join(f"0.{rise:02} * max([0, gross - pretax - {start + DEDUCTION[status]}])" for start, rise in steps)
    owed = (tax, "0.062 * min([gross, 176100])", "0.0145 * gross + 0.009 * max([0, gross - 200000])")
    return "net == gross - pretax - " + " - ".join(f"round({amount}, 2)" for amount in owed)


def zen_rows(path):
    """As JSON text, which the engine reads exactly."""
    for _, gross, pretax, status, net in rows_of(path):
        yield status, f'{{"gross":{gross},"pretax":{pretax},"net":{net}}}'


def zen_graph(status):
    content = {"expressions": [{"id": "e", "key": "right", "value": zen_is_right(status)}]}
    kinds = [{"type": "inputNode"}, {"type": "expressionNode", "content": content}, {"type": "outputNode"}]
    return {
        "nodes": [
            {"id": str(at), "name": str(at), "position": {"x": 0, "y": 0}} | kind for at, kind in enumerate(kinds)
        ],
        "edges": [{"id": f"e{at}", "sourceId": str(at), "targetId": str(at + 1), "type": "edge"} for at in range(2)],
    }


def zen_expressions(path):
    import zen

    compiled = {status: zen.compile_expression(zen_is_right(status)) for status in STARTS}
    return sum(not compiled[status].evaluate(row) for status, row in zen_rows(path))


def zen_batch(path):
    import zen

    engine = zen.ZenEngine({"loader": {"type": "static", "content": {status: zen_graph(status) for status in STARTS}}})
    rows, wrong = zen_rows(path), 0
    while requests := [{"key": status, "context": row} for status, row in islice(rows, 5000)]:
        wrong += sum(not answer["data"]["result"]["right"] for answer in engine.evaluate_batch(requests))
    return wrong


ENGINES = {
    "pyarrow": bare_read,
    "pyarrow-json": bare_json_read,
    "decimal": decimal_loop,
    "openfisca": openfisca,
    "zen-expressions": zen_expressions,
    "zen-batch": zen_batch,
}

if __name__ == "__main__":
    print(ENGINES[sys.argv[1]](sys.argv[2]))
