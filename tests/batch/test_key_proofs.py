"""The provers refuse what a broken sort or join hands them."""

import pytest

import proofmint
from proofmint.pipeline.features.batch.moving import findings

RULE = """\
inputs: {lines: {list: {fields: {amount: GBP}}}}
define: {total: sum(line.amount for line in lines)}
table: {key: id, join: {lines: {table: lines, on: id}}}
"""


def as_they_are(left, right):
    return left, right


def less_one(left, right):
    return left[1:], right[1:]


@pytest.mark.parametrize(
    ("vouch", "change", "status"),
    [
        ("all_differ", as_they_are, "verified"),
        ("all_differ", less_one, "error"),
        ("all_differ", lambda left, right: (right[::-1], left[::-1]), "error"),
        ("all_differ", lambda left, right: (left * 0, right), "error"),
        ("all_match", less_one, "error"),
        ("all_match", lambda left, right: (left, right[::-1]), "error"),
    ],
)
def test_a_lost_or_misplaced_key_is_an_error(write, monkeypatch, vouch, change, status):
    real = getattr(findings, vouch)
    monkeypatch.setattr(findings, vouch, lambda pairs, *more: real([change(*pair) for pair in pairs], *more))
    rows = "".join(f"A{at},{at}\n" for at in range(9))
    tables = {"lines": write("id,amount\n" + rows, "lines.csv")}
    assert proofmint.batch(write(RULE), write("id,total\n" + rows, "totals.csv"), tables=tables).status == status
