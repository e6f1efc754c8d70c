"""JSON Lines that are cut into columns at once read just as they do line by line."""

import io
import json
import random
from contextlib import ExitStack

import pytest

from proofmint.claims.core.strict_json import Numeral
from proofmint.pipeline.features.batch.arrays import as_texts
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.features.batch.sources import json_cells, json_lines, text
from proofmint.pipeline.features.batch.sources.inner_keys import _cells_inside, keys_inside
from proofmint.pipeline.features.batch.sources.json_columns import JsonColumns
from proofmint.pipeline.features.batch.sources.json_lines import JsonLines, _record
from proofmint.pipeline.features.batch.sources.json_text import as_cell, read_json
from proofmint.pipeline.features.batch.sources.nested import ListCells, NestedCells, RecordCells
from proofmint.pipeline.features.batch.sources.table import Cells
from proofmint.pipeline.features.batch.sources.text import Text

NUMBERS = ["0", "-0", "12", "-1.50", "0.1000000000000000055", "1e3", "2.5E-2", "9" * 30]
STRINGS = ['"a"', '"12"', '"Zoë"', r'"Zo\u00eb"', r'"\""', r'"\\"', r'"\\\":"', '":,{[ ]}"', '" a\t"', r'"\ud800\n"']
ODD = ["null", "true", "false", '""', '"true"', "[]", "{}", "[ ]", "NaN", "-Infinity", "01", "1.", "+1", r'"\x"', "nul"]
KEYS = ['"a"', '"b"', '"net"', '"é"', '"a.*"', r'"q\""', '""', r'"\ud800"']
ODD_KEYS = [*KEYS, r'"\u0061"', r'"\u00e9"', '"late"', '"Net"']


def made_up(rng, oddness, depth=0):
    """A function that writes values of one form, of which a few are odd."""
    comma, colon = rng.choice([(",", ":"), (", ", ": "), (" , ", " : ")])
    form = rng.choice(["object", "list", "single", "single"] if depth < 4 else ["single"]) if depth else "object"
    pool = rng.choice([NUMBERS, STRINGS, NUMBERS + STRINGS, ["true", "false", "null"]])
    keys = rng.sample(KEYS, rng.randint(1, 4)) if form != "single" else []
    parts = [made_up(rng, oddness, depth + 1) for _ in keys]

    def write():
        if rng.random() < oddness:
            return rng.choice(ODD)
        if form == "single":
            return rng.choice(pool)
        if form == "list":
            return f"[{comma.join(parts[0]() for _ in range(rng.randrange(4)))}]"
        members = [key + colon + part() for key, part in zip(keys, parts, strict=True) if rng.random() >= oddness]
        if rng.random() < oddness:
            members.append(rng.choice(ODD_KEYS) + colon + rng.choice(NUMBERS))
        if rng.random() < oddness:
            rng.shuffle(members)
        return f"{{{comma.join(members)}}}"

    return write


def made_up_file(rng):
    oddness = rng.choice([0, 0.01, 0.1])
    write, end, lines = made_up(rng, oddness), rng.choice(["\n", "\r\n", "\r", ",\n"]), ['{"a": null}\n']
    for _ in range(40):
        line = write()
        if rng.random() < 3 * oddness:
            at = rng.randrange(len(line) + 1)
            put = rng.choice(["", "  ", "\n", "\r\n\n", "\ufeff", line, *'"\\,:[]{}0\t\x1e\0'])
            line = line[:at] + put + line[at + rng.randrange(2) :]
        lines.append(line + end)
    return "".join(lines).removesuffix(rng.choice(["", end])).encode()


def opened(content):
    return JsonLines(Text(io.BytesIO(content), None, ExitStack()), (), Reading(), is_array=False)


def described(cells):
    return [(one, cells.is_typed(row)) for row, one in enumerate(cells.text.to_pylist())]


def assert_read_as_line_by_line(content):
    table, found = opened(content), [_record(line) for line in content.splitlines()]
    records = [one if isinstance(one, dict) else {} for one in found]
    assert table.headers == list(dict.fromkeys(key for one in records for key in one))
    inner = [key for one in records for outer, value in one.items() for key in keys_inside(outer, value)]
    assert table.inner_keys == list(dict.fromkeys(inner))
    (block,) = (part.read(range(len(table.headers))) for part in table.parts())
    assert block.broken == {row: one for row, one in enumerate(found) if isinstance(one, str)}
    assert block.records.tolist() == list(map(bool, found))
    for column, key in enumerate(table.headers):
        values, cells = [one.get(key) for one in records], block.cells[column]
        texts = as_texts(map(as_cell, values))
        assert described(cells) == list(zip(texts.to_pylist(), [type(one) is Numeral for one in values], strict=True))
        for path in (path[1:] for path in table.inner_keys if path[0] == key and isinstance(cells, RecordCells)):
            if "\ud800" not in path:  # Half a character is `?` in the text of a cell.
                assert described(_cells_inside(cells, path)) == described(_cells_inside(Cells(texts), path))
    return block


def test_made_up_files_read_as_they_do_line_by_line():
    blocks = [assert_read_as_line_by_line(made_up_file(random.Random(seed))) for seed in range(120)]
    assert {type(cells) for block in blocks for cells in block.cells.values()} == {Cells, ListCells, RecordCells}


@pytest.mark.parametrize(
    "line",
    [
        json.dumps({f"key {at}": at for at in range(1500)}),
        json.dumps({"k" * 5000: 1, "a": 2}),
        '{"a": ' * 150 + "1" + "}" * 150,
        '{"a": ' + "[" * 199 + "]" * 199 + "}",
        '{"a": ' + "[" * 200 + "]" * 200 + "}",
    ],
    ids=["wide", "long key", "deep", "deepest", "too deep"],
)
def test_lines_past_the_limits_of_a_shape_read_the_same(line):
    assert_read_as_line_by_line(('{"a": 1}\n' + f"{line}\n" * 20).encode())


def test_only_new_and_odd_lines_go_to_the_strict_reader(monkeypatch):
    seen = []
    monkeypatch.setattr(json_lines, "_record", lambda line: seen.append(line) or _record(line))
    rows = [{"who": "Zoë", "items": [{"n": 1, "price": 2.5}] * (at % 3)} for at in range(1000)]
    (part,) = opened("\n".join(map(json.dumps, [*rows, {"late": 1}])).encode()).parts()
    assert isinstance(part.read([1]).cells[1], NestedCells)
    assert len(seen) == 17


INVOICE = """
inputs:
  items: {list: {fields: {price: EUR, n: {type: integer, default: 1}, taxed: bool, code: text}}, max_length: 5}
define:
  total: sum(one.price * one.n for one in items if one.taxed and one.code != "x")
"""


@pytest.mark.parametrize("table", ["", "table: {key: [id]}"], ids=["in place", "moved"])
def test_lists_as_flat_columns_give_the_results_of_lists_as_text(results, monkeypatch, table):
    rng, lines = random.Random(0), []
    for stretch in range(12):  # Each part of the file has its own keys.
        keys = rng.sample(["price", "taxed", "code", rng.choice(["n", "n", "N", "note"])], 4)
        for at in range(12):
            item = {"price": rng.choice([1.5, 1.5, "1.5", None]), "taxed": True if stretch % 3 else "true", "code": "a"}
            items = [{key: item.get(key, rng.choice([2, None])) for key in keys}] * rng.randrange(3)
            lines.append(json.dumps({"id": f"{stretch}-{at}", "items": items if at else None, "total": 3}))
    monkeypatch.setattr(text, "PART_BYTES", 500)
    report, rows = results(INVOICE + table, "\n".join(lines))
    assert report.rows.verified and report.rows.refuted and report.rows.invalid
    monkeypatch.setattr(JsonColumns, "_nested", lambda *_: None)
    assert results(INVOICE + table, "\n".join(lines))[1] == rows


def test_json_in_cells_becomes_flat_columns_only_as_the_strict_reader_has_it(monkeypatch):
    monkeypatch.setattr(json_cells, "_FEWEST_CELLS", 4)
    taken = 0
    for seed in range(300):
        rng = random.Random(seed)
        write = made_up(rng, rng.choice([0, 0.02]), depth=rng.choice([0, 3]))
        cells = [write() for _ in range(8)]
        cells.append(rng.choice(["", "", "", "null", " ", *(cells[0] + end for end in (',"":1', ',"b":1', "}", "\n"))]))
        if (nested := json_cells.as_nested(as_texts(cells))) is not None:
            assert nested.text == as_texts(cell and as_cell(read_json(cell)) for cell in cells)
            taken += 1
    assert taken > 20
