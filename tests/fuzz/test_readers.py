"""The fuzzers' targets on their seeds, and on all that the fuzzers have found. It needs no atheris."""

import pytest

from .seeds import found, seeds
from .targets import TARGETS, checkers


@pytest.fixture(scope="module")
def samples():
    with checkers():
        yield seeds()


@pytest.mark.parametrize("name", TARGETS)
def test_a_reader_takes_its_seed_and_raises_on_nothing(samples, name):
    first, *rest = samples[name]
    assert TARGETS[name](first)
    assert not TARGETS[name](b"\xff\x00(")
    for content in [*rest, *found(name), first[: len(first) // 2], b""]:
        TARGETS[name](content)
