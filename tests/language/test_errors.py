import pytest

ERRORS = [
    ("claims:\n  a: 1 +", "syntax", ""),
    ("claims:\n  a: 7 % 2 == 1", "syntax", "mod("),
    ("claims:\n  a: {always: max(1, 2) > 0}", "syntax", "single quotes"),
    ("claims:\n\ta: true", "syntax", "tabs"),
    ("```yaml\nclaims: {a: true}\n```", "syntax", "Markdown fence"),
    ("title:\u00a0x\nclaims: {a: true}", "syntax", "no-break space"),
    ("claims:\n  a: 2025-01-01 < 31/12/2025", "type-mismatch", "like 2025-01-31"),
    ("claims:\n  a: 2025-01-01 < 31 December 2025", "syntax", "like 2025-01-31"),
    ("claim:\n  a: true", "schema", "did you mean `claims`"),
    ("claims:\n  a: true\n  a: true", "schema", "already on line 2"),
    ("format: 2\nclaims: {a: true}", "schema", "upgrade"),
    ("define: {x: 1}", "schema", "nothing to check"),
    ("claims:\n  a: {holds: true, advisory: true}", "schema", "nothing to check"),
    ("", "schema", "nothing to check"),
    ("define: {wages: 1}\nclaims:\n  a: wage == 1", "unknown-name", "did you mean `wages`"),
    ("claims:\n  a: 1 ton > 0", "unknown-name", "short_ton"),
    ('inputs: {s: [single, joint]}\nclaims:\n  a:\n    always: s == "jont"', "unknown-name", "joint"),
    ("inputs: {s: [single, joint]}\nclaims:\n  a:\n    always: s == joint", "unknown-name", '"joint"'),
    ("claims:\n  a: 1 + 1", "type-mismatch", ""),
    ("claims:\n  a: true + 1 == 2", "type-mismatch", ""),
    ("claims:\n  a: round(1.5, 1) == 2", "type-mismatch", "half_up"),
    ("claims:\n  a: true or 1 USD == 1 EUR", "unit-mismatch", "EUR"),
    ("claims:\n  a: 1 month == 30 day", "unit-mismatch", ""),
    ("inputs: {w: USD}\ngiven: {w: 1.005}\nclaims: {a: w > 0}", "bad-value", "never rounded"),
    ("inputs: {w: USD}\ngiven: {w: 85,000.00}\nclaims: {a: w > 0}", "bad-value", "comma"),
    (
        "inputs: {n: {type: {type: integer, min: 0}, places: 2}}\ngiven: {n: 0.5}\nclaims: {a: n > 0}",
        "bad-value",
        "whole",
    ),
    (
        "inputs: {n: {type: {type: USD, places: 1}, places: any}}\ngiven: {n: 0.05}\nclaims: {a: n > 0}",
        "bad-value",
        "0.1",
    ),
    ("inputs: {w: USD}\ngiven: {w: 1e3}\nclaims: {a: w > 0}", "bad-value", "digits"),
    ("inputs: {w: USD}\ngiven:\n  w:\nclaims: {a: w > 0}", "bad-value", "never zero"),
    ("inputs: {w: USD}\nassume: w > 0\ngiven: {w: 0}\nclaims: {a: true}", "bad-value", "assumption"),
    ("claims:\n  a: 2025-02-31 > 2025-01-01", "bad-value", "no such date"),
    ("define:\n  x: {steps: 1, table: {2: 1, 1: 2}}\nmint: x", "bad-value", ""),
    ("define: {x: y, y: x}\nmint: x", "cycle", "x"),
    ("inputs: {w: USD}\nclaims: {a: w > 0}", "missing-input", "never zero"),
    ("use: absent.yaml\nclaims: {a: true}", "io", "absent.yaml"),
]


@pytest.mark.parametrize(("text", "code", "fix"), ERRORS)
def test_a_mistake_has_its_code_and_its_fix(diagnostics, text, code, fix):
    first = diagnostics(text)[0]
    assert first.code == code
    assert fix in first.message


def test_every_mistake_is_reported_at_once_with_its_place(diagnostics):
    found = diagnostics("""
        inputs:
          wages: USD
        define:
          a: wagse * 2
          b: wages + 1 EUR
          c: a + b
        mint: [c, d]
    """)
    assert [(d.code, d.line) for d in found] == [("unknown-name", 4), ("unit-mismatch", 5), ("unknown-name", 7)]
    assert (found[0].column, found[0].source_line) == (6, "  a: wagse * 2")


def test_a_mistake_in_a_used_file_names_that_file(write, diagnostics):
    used = write("define:\n  x: nothing", "rules/base.yaml")
    assert [(d.file, d.line) for d in diagnostics("use: rules/base.yaml\nmint: x")] == [(used, 2)]


LAUGHS = "title: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)
PAST_A_LIMIT = {
    "file size": "# " + "x" * 17 * 2**20,
    "YAML depth": "title: " + "[" * 100 + "]" * 100,
    "aliases": LAUGHS,
    "brackets": f"claims:\n  a: {'(' * 5000}true{')' * 5000}",
    "expression length": "claims:\n  a: " + "1 + " * 30_000 + "1 > 0",
    "written digits": f"claims:\n  a: {'9' * 5000} > 0",
    "exponent": "claims:\n  a: 2 ** 10000000 > 0",
    "tower": "claims:\n  a: (9 ** 99999) ** 99999 > 0",
    "growth": "define:\n  x: {fold: k in range(100), start: 3, next: x * x}\nmint: x",
    "list length": "claims:\n  a: len(range(10000000000)) > 0",
    "steps": "claims:\n  a: sum(sum(i * j for i in range(90000)) for j in range(90000)) > 0",
    "places": "inputs: {x: {type: number, places: 1000000}}\nclaims: {a: true}",
    "unit exponent": "claims:\n  a: 1 m^1000 > 0",
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(diagnostics, limit):
    assert "limit" in [found.code for found in diagnostics(PAST_A_LIMIT[limit])]
