"""Timestamps and durations that are read a column at a time get what each would get by itself."""

import random
from dataclasses import replace

import pytest

from proofmint.claims.core.types import Quantity
from proofmint.claims.core.units import HOUR
from proofmint.pipeline.features.batch.amounts import read_amounts
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.columns import _read_moments
from proofmint.pipeline.features.batch.notation.dates import read_moment_cell
from proofmint.pipeline.features.batch.notation.numbers import read_exported_amount
from proofmint.pipeline.features.batch.reading import DateOrder, DecimalMark
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.spelling import BadCell, CellNotation, Clock, Spelling

TOLD = Spelling(DecimalMark.POINT, DateOrder.DMY)


def assert_as_by_itself(numbers, cells, read):
    for place, cell in enumerate(cells):
        try:
            alone = read(cell) if cell else None
        except BadCell as bad:
            alone = str(bad)
        assert (None if place in numbers.blank else numbers.bad.get(place) or numbers.at(place)) == alone, cell


@pytest.mark.parametrize("notation", [None, CellNotation(), CellNotation(zone="Europe/Berlin", header_zone="UTC")])
def test_timestamps(notation):
    rng, spelling = random.Random(0), replace(TOLD, notation=notation)
    days = ["2025-03-30", "2025-02-30", "31.12.2024", "1/2/2025", "1.2.3", "9999-12-31"]
    cells = [""]
    for _ in range(500):
        clock = ":".join(f"{rng.randrange(most):02}" for most in (25, 61, 61)[: rng.choice([2, 3])])
        cells.append(rng.choice(days) + rng.choice(" T") + clock + rng.choice(["", "", "", "Z", " pm", ".5"]))
    numbers = _read_moments(Cells(as_texts(cells)), spelling)
    assert_as_by_itself(numbers, cells, lambda cell: read_moment_cell(cell, spelling))


def test_durations():
    notation, kind = CellNotation(clock=Clock.HOURS), Quantity(HOUR)
    spelling = replace(TOLD, notation=notation)
    cells = random.Random(0).choices(["7:30", "0:20", "-1:05", "8", "7.25", "", "7:61", "0:00:01.5", "PT1H"], k=100)
    numbers = read_amounts(Cells(as_texts(cells)), kind, spelling, 0)
    assert_as_by_itself(numbers, cells, lambda cell: read_exported_amount(cell, kind, spelling, notation))
