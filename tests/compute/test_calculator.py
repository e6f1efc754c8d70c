import datetime
import json
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofmint.claims.core.text import normal_text
from proofmint.pipeline.features.compute.calculator import calculate
from proofmint.pipeline.frontends.api.calculator import Calculator, evaluate
from proofmint.pipeline.frontends.api.claims import replay
from proofmint.pipeline.frontends.cli.entry import run_command


@pytest.fixture(scope="module")
def calculator():
    with Calculator() as calculator:
        yield calculator


@pytest.mark.parametrize(
    ("expression", "inputs", "value", "unit"),
    [
        ("0.1 + 0.2", {}, "0.3", None),
        ("round(net * (1 + rate), 0.01 USD, half_up)", {"net": "19.99 USD", "rate": "7.5%"}, "21.49", "USD"),
        ("pay * worked", {"pay": "15.50 USD/hour", "worked": "90 minute"}, "23.25", "USD"),
        ("share * 3", {"share": "100/3 USD"}, "100.00", "USD"),
        ("sum(xs)", {"xs": ["0", "1 hour", "30 minute"]}, "1.5", "hour"),
        ("sum(x.n * x.p for x in xs)", {"xs": [{"n": 2, "p": "1.25 EUR"}, {"n": 0, "p": "0"}]}, "2.50", "EUR"),
        ("a + b + c", {"a": 1, "b": Decimal("0.5"), "c": Fraction(1, 3)}, "11/6", None),
        ("add_months(start, 1)", {"start": datetime.date(2024, 1, 31)}, "2024-02-29", None),
        ('code == "010" and on and kind == "a b"', {"code": '"010"', "on": True, "kind": "a b"}, True, None),
        ("len(xs)", {"xs": []}, "0", None),
    ],
)  # fmt: skip
def test_a_value_is_minted(calculator, expression, inputs, value, unit):
    minted = calculator.evaluate(expression, inputs).values["result"]
    assert (minted.value, minted.unit, minted.checked_by) == (value, unit, ("exact", "z3"))


def test_one_call_needs_no_calculator():
    assert evaluate("2 kg + x", {"x": "500 g"}).values["result"].value == "2.5"


def test_lean_vouches_when_it_is_required(lean_checkers, plain_route):
    report = calculate("x / 3", {"x": "10 USD"}, plain_route(lean_checkers))
    assert report.values["result"].checked_by == ("exact", "z3", "lean")


def test_the_result_is_converted(calculator):
    assert calculator.evaluate("1.5 hour", unit="minute").values["result"].value == "90"
    assert calculator.evaluate("1.5 hour", unit="kg").errors[0].code == "unit-mismatch"
    assert calculator.evaluate("1.5 hour", unit="zork").errors[0].file == "unit"


@pytest.mark.parametrize("expression", ["1 / 0", "1 USD > 2 USD"])
def test_a_failure_and_a_false_condition_are_refuted(calculator, expression):
    report = calculator.evaluate(expression)
    assert (report.status, report.values) == ("refuted", {})


@pytest.mark.parametrize(
    ("expression", "inputs", "place", "words"),
    [
        ('"a\\"" == "b" or  nope', {}, ("expression", 1, 18), "give it a value"),
        ("1 +\n  * 2", {}, ("expression", 2, 3), "not expected"),
        ("", {}, ("expression", 1, 1), "ends too early"),
        ("x", {"x": 0.1}, ("input x", 1, 1), "float"),
        ("x", {"x": "1,000 USD"}, ("input x", 1, 1), "thousands"),
        ("x", {"x": "31/01/2025"}, ("input x", 1, 1), "not a date"),
        ("x", {"x": "3 parsnip"}, ("input x", 1, 1), "not a unit"),
        ("x", {"x": ["1 USD", "2"]}, ("input x", 1, 1), "write it on each"),
        ("x", {"x": "sha256:abc"}, ("input x", 1, 1), "whole handle"),
        ("x", {"x": "sha256:" + "0" * 64}, ("input x", 1, 1), "needs a ledger"),
        ("x", {"x": None}, ("input x", 1, 1), "expected a value"),
        ("a b", {}, ("expression", 1, 3), "`b` is not expected"),
        ("1 parsnip", {}, ("expression", 1, 1), "only a claim file can add one"),
        ("x", {"x": {}}, ("input x", 1, 1), "at least one field"),
        # A certificate could not replay any of these.
        ("x", {"x": "\udcff"}, ("input x", 1, 1), "not text"),
        ("1", {"x": {"k" * 2000: 1}}, ("input x", 1, 1), "1,000 characters"),
        ("1", {"x": ["a" * 9000] * 1900}, ("input x", 1, 1), "16 MiB"),
        ("1", {"result": "1"}, ("input result", 1, 1), "another name"),
    ],
)
def test_an_error_points_into_the_callers_text(calculator, expression, inputs, place, words):
    error = calculator.evaluate(expression, inputs).errors[0]
    assert (error.file, error.line, error.column) == place
    assert words in error.message


@given(st.text(st.sampled_from("a \n\r\t\"'\\:#{}[],&*\x85\u2028\ufeff\x00é😀"), max_size=12))
def test_text_stays_text(calculator, text):
    assert calculator.evaluate("x", {"x": f'"{text}"'}).values["result"].value == normal_text(text)
    assert calculator.evaluate(text, {"a": "1"}).status in ("verified", "invalid")


def test_the_handle_of_a_record_is_an_input(tmp_path):
    with Calculator(ledger=tmp_path / "ledger.db") as calculator:
        line = calculator.evaluate("lines[0]", {"lines": [{"price": "1.25 EUR"}]}).values["result"]
        assert calculator.evaluate("line.price * 2", {"line": line}).values["result"].value == "2.50"


def test_handles_chain_and_the_certificate_replays(tmp_path):
    with Calculator(ledger=tmp_path / "ledger.db", cert=tmp_path / "cert.json") as calculator:
        third = calculator.evaluate("100 USD / 3").values["result"]
        whole = calculator.evaluate("sum(parts) + part", {"part": third, "parts": [third.handle] * 2}).values["result"]
    assert (whole.value, whole.unit, whole.sources) == ("100.00", "USD", (third.handle,))
    assert replay(tmp_path / "cert.json")


@pytest.mark.parametrize(
    ("expression", "inputs", "unit", "digest"),
    [
        ("x * y", {"y": "2", "x": "1.50 USD"}, None, "2e56ae4279e6060b"),
        ("1.5 hour", {}, " minute", "f47a475d5ce49c9b"),
        ("sum(xs)", {"xs": [0, "1 USD", "2.5 USD"]}, "USD", "191178179edc23f7"),
        (
            "sum(r.p*r.n for r in rs)",
            {"rs": [{"p": "0", "n": 2}, {"n": "1/3", "p": "1 EUR"}]},
            None,
            "fd31eef7005285f7",
        ),
    ],
)
def test_a_calculation_keeps_the_digest_that_stored_handles_rest_on(calculator, expression, inputs, unit, digest):
    assert calculator.evaluate(expression, inputs, unit=unit).rule.startswith(f"sha256:{digest}")


def test_algebra_at_the_lean_level_replays_from_its_printed_file(tmp_path):
    with Calculator(cert=tmp_path / "cert.json", require="lean") as calculator:
        assert calculator.algebra("solve(z * 2 == a + 1, z)", symbols={"a": {"min": 0, "type": "number"}})
    assert replay(tmp_path / "cert.json")


def test_the_command(capsys):
    assert run_command(["eval", "sum(xs) * k", "--set", "xs=[1.10 USD, 2 USD]", "--set", "k = 10%", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["values"]["result"]["value"] == "0.31"
    assert run_command(["eval", "1 USD + 1 kg"]) == 2
    assert "expression:1:1: unit-mismatch" in capsys.readouterr().out
    assert run_command(["eval", "x", "--set", "x"]) == 2
