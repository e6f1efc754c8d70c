"""Tables in memory: Arrow's, and real pandas and Polars frames."""

import datetime
from decimal import Decimal

import pandas
import polars
import pyarrow as pa
import pytest

import proofmint
from proofmint.pipeline.kernel.status import Status

RULE = """
inputs:
  gross: {type: EUR, min: 0}
  bonus: {type: EUR, default: 0}
  grade: [low, high]
  hired: date
  extras: {list: {fields: {kind: text, amount: EUR}}}
define:
  net: gross + bonus + sum(one.amount for one in extras if one.kind == "meal") - (1 EUR if grade == "low" else 2 EUR)
  next_day: hired + 1 day
mint: [next_day]
"""
COLUMNS = {
    "gross": [Decimal("10.10"), Decimal("20.00"), Decimal("30.00")],
    "bonus": [0.1 + 0.2, None, 1.0],
    "grade": ["low", "high", "low"],
    "hired": [datetime.date(2025, 1, 31)] * 3,
    "extras": [[{"kind": "meal", "amount": 1.5}], [], [{"kind": "a long name for a car", "amount": 9.0}]],
    "net": [10.9, 18.0, 30.01],
}


def with_pandas():
    frame = pandas.DataFrame(COLUMNS).astype({"grade": "category"})
    return frame.assign(hired=pandas.to_datetime(frame["hired"]))


def with_polars():
    return polars.DataFrame(COLUMNS).cast({"grade": polars.Categorical})


def in_chunks():
    table = pa.table(COLUMNS)
    return pa.concat_tables([table[:1], table[:0], table[1:]]).to_reader()


@pytest.mark.parametrize("frame", [with_pandas, with_polars, in_chunks])
def test_a_frame_is_checked_and_its_results_come_back(write, frame):
    report = proofmint.batch(write(RULE), frame(), as_arrow=True)
    assert [(one.row, one.difference) for one in report.rows.problems] == [(2, "0.01")]
    assert (report.rows.verified, report.rows.by_default) == (2, {"bonus": 1})
    found = report.arrow.to_pydict()
    assert found["row_status"] == ["verified", "verified", "refuted"]
    assert found["verified_net"] == [Decimal("10.90"), Decimal("18.00"), Decimal("30.00")]
    assert all(found[name] == COLUMNS[name] for name in ("gross", "bonus", "extras", "net"))
    assert found["verified_next_day"][0] == datetime.date(2025, 2, 1)
    assert polars.DataFrame(report.arrow).height == len(report.arrow.to_pandas()) == 3
    assert "arrow" not in report.to_json().replace('"format": "arrow"', "")


def test_nan_is_absent_only_where_it_is_the_mark_for_that(write):
    rule = write("inputs: {x: {type: EUR, default: 1}}\ndefine: {y: x}")
    columns = {"x": [float("nan")], "y": [1]}
    assert proofmint.batch(rule, pandas.DataFrame(columns))
    assert proofmint.batch(rule, polars.DataFrame(columns)).rows.invalid == 1


def test_a_named_index_is_a_column_and_no_other_is(write):
    rule = write("inputs: {n: integer}\ndefine: {y: 2 * n}")
    frame = pandas.DataFrame({"y": [2, 4, 6], "month": pandas.period_range("2026-01", periods=3, freq="M")})
    for index in (
        pandas.RangeIndex(1, 4, name="n"),
        pandas.MultiIndex.from_arrays([[1, 2, 3], [*"abc"]], names=["n", None]),
    ):
        report = proofmint.batch(rule, frame.set_index(index), as_arrow=True)
        assert report and report.arrow.column_names[:4] == ["n", "y", "month", "row_status"]
    assert report.arrow["month"][2].as_py() == "2026-03"
    assert proofmint.batch(rule, frame.assign(n=[1, 2, 3]).iloc[[2, 0, 1]]).rows.unchecked_columns[1:] == ()


def test_what_is_no_table_says_what_to_do(write):
    rule = write(RULE)
    mixed = proofmint.batch(rule, with_pandas().assign(gross=[1, "2", 3.0]))
    assert "column gross" in mixed.errors[0].message and mixed.errors[0].file == "<DataFrame>"
    assert proofmint.batch(rule, with_polars()["gross"]).status is Status.INVALID
    assert "no rows" in proofmint.batch(rule, with_polars().clear()).errors[0].message
    for rows, fix in ((with_polars().lazy(), "collect"), (COLUMNS, "pyarrow.table"), ([{"x": 1}], "from_pylist")):
        with pytest.raises(TypeError, match=fix):
            proofmint.batch(rule, rows)


def test_a_certificate_binds_the_content_of_a_frame(write, tmp_path):
    cert, frame = tmp_path / "cert.json", with_pandas().iloc[:2].rename_axis("id")
    assert proofmint.batch(write(RULE), frame, cert=cert)
    frame.to_parquet(tmp_path / "saved.parquet")
    assert proofmint.replay(cert, rows=frame.copy()) and proofmint.replay(cert, rows=tmp_path / "saved.parquet")
    assert proofmint.replay(cert, rows=frame.set_axis([0, 7]).rename_axis("id")).status is Status.REFUTED
    assert "Parquet" in proofmint.replay(cert, rows=write("x\n1\n", "rows.csv")).errors[0].message


def test_a_frame_with_a_line_for_each_item_keeps_its_types(write):
    rule = write("inputs: {n: integer}\ndefine: {steps: range(n)}\nmint: [steps]")
    found = proofmint.batch(rule, pa.table({"id": [7], "raw": [b"\xff"], "n": [2]}), as_arrow=True).arrow.to_pydict()
    assert (found["id"], found["raw"], found["n"], found["row_item"]) == ([7, 7], ["ff", "ff"], [2, None], [1, 2])


def test_a_key_that_a_frame_has_spoilt_matches_nothing_in_silence(write):
    rule = "inputs: {more: {list: {fields: {x: EUR}}}}\ndefine: {y: sum(one.x for one in more)}\n"
    rule = write(rule + "table: {join: {more: {table: extras, on: [id], unmatched: allowed}}}")
    spent = pa.table({"id": [2**53 + 1], "x": [1]}).to_reader()
    spent.read_all()
    for extras in (*(polars.DataFrame({"id": [key], "x": [1]}) for key in (2.0**53, float("nan"))), spent):
        report = proofmint.batch(rule, pa.table({"id": [2**53 + 1], "y": [0]}), tables={"extras": extras})
        assert (report.status, report.errors[0].file) == (Status.INVALID, "<extras>")


def test_ordered_categories_put_no_rows_in_another_order(write):
    rule = "inputs: {x: EUR, before: EUR}\ndefine: {left: before + x}\n"
    rule = write(rule + "table: {sequence: {order: p}, carry: {before: {from: left, first: 0}}}")
    frame = pandas.DataFrame({"p": pandas.Categorical(["Q1", "Q4"], ["Q4", "Q1"], True), "x": [2, 1], "left": [3, 1]})
    assert "order of their own" in proofmint.batch(rule, frame).errors[0].message
    assert proofmint.batch(rule, frame.assign(p=frame["p"].cat.codes))
