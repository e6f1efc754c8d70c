import pytest

from proofmint.claims.errors import InvalidInput
from proofmint.claims.loader import load
from proofmint.claims.values import as_json, unit_of
from proofmint.pipeline.files import DiskFiles


@pytest.fixture
def mistakes(write):
    def mistakes(text):
        with pytest.raises(InvalidInput) as raised:
            load(write(text), DiskFiles())
        return raised.value.diagnostics

    return mistakes


@pytest.fixture
def value_of(write):
    """The exact evaluator's value of `x`, as a report has it, with its unit."""

    def value_of(text):
        file = load(write(text), DiskFiles())
        named = file.rule.definitions["x"]
        value, unit = as_json(file.given.evaluator.evaluate(named.term), named.type), str(unit_of(named.type))
        return f"{value} {unit}" if unit else value

    return value_of
