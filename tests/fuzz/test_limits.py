"""Each run has a cap on CPU time and memory, past which it has no status."""

import sys

import pytest

from .limits import AWKWARD, STATED, capped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")
# These take from seconds to a minute, and are left to `python -m tests.fuzz.limits`.
SLOW_AT = ("operations", "computed_digits", "exponent", "range", "given_list", "steps")
SLOW_PAST = ("operations",)


@pytest.mark.parametrize("name", [name for name in STATED if name not in SLOW_AT])
def test_a_file_at_a_limit_is_verified(name):
    limit, file = STATED[name]
    assert capped(file(limit)).status == "verified"


@pytest.mark.parametrize("name", [name for name in STATED if name not in SLOW_PAST])
def test_a_file_past_a_limit_is_refused(name):
    limit, file = STATED[name]
    ended = capped(file(limit + 1))
    assert (ended.status, ended.codes) == ("invalid", {"limit"})


@pytest.mark.parametrize("name", AWKWARD)
def test_a_file_made_to_be_slow_is_refused(name):
    assert capped(AWKWARD[name]()).status == "invalid"
