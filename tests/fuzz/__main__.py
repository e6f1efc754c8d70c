"""Fuzzes one reader with atheris (pip install atheris): python -m tests.fuzz TARGET SECONDS

The first input for each place that raises is kept under tests/fuzz/found/, where the ordinary suite runs it from then
on. libFuzzer keeps there an input that hangs, fills the memory or ends the process.
"""

import hashlib
import json
import random
import re
import sys
import traceback
from contextlib import suppress

import atheris

from .seeds import FOUND, ROOT, seeds

_TOKEN = re.compile(rb"[\w.]+|\s+|.", re.DOTALL)
_EDGES = [
    *[
        "0",
        "-1",
        "0.0",
        "1/0",
        "100000",
        "99999999999999999999",
        "1e999",
        "NaN",
        "null",
        "[]",
        "{}",
        "''",
        '""',
        "0001-01-01",
        "9999-12-31",
    ],
    *("\\ud800", "\\u0000", "\x1b[2J", "\u2028", "\x85", "\ufeff", "²", "٣", "ß", "9" * 5000, "[" * 200),
]


class Mutator:
    """libFuzzer's changes of bytes seldom get past a parser, so most changes here are of tokens, lines or values."""

    def __init__(self, samples):
        self.words = sorted({word for one in samples for word in _TOKEN.findall(one)} | {*map(str.encode, _EDGES)})
        self.lines = [line for one in samples for line in one.splitlines(keepends=True)]

    def __call__(self, content, most, seed):
        chance = random.Random(seed)
        way = chance.random()
        if way < 0.25 or not content or content.startswith(b"PAR1"):
            return atheris.Mutate(content, len(content) if content.startswith(b"PAR1") else most)
        if way < 0.85 and content.startswith((b"{", b"[")):
            with suppress(ValueError, RecursionError, IndexError):
                return json.dumps(self.of_json(json.loads(content), chance)).encode()[:most]
        return (self.of_lines(content, chance) if way > 0.85 else self.of_tokens(content, chance))[:most]

    def of_tokens(self, content, chance):
        tokens = _TOKEN.findall(content) or [b""]
        at = chance.randrange(len(tokens))
        alike = [word for word in chance.choices(self.words, k=8) if word[:1].isalnum() == tokens[at][:1].isalnum()]
        other = _TOKEN.findall(chance.choice(self.lines))
        start = chance.randrange(len(other))
        put = chance.choice([alike[:1], alike[:1], [], other[start : start + chance.randint(1, 12)]])
        tokens[at : at + chance.choice([0, 1, 1, 1, 3])] = put
        return b"".join(tokens)

    def of_lines(self, content, chance):
        lines = content.splitlines(keepends=True)
        at = chance.randrange(len(lines))
        lines[at : at + chance.randint(0, 1)] = chance.choices(self.lines, k=chance.randint(0, 1))
        return b"".join(lines)

    def of_json(self, whole, chance):
        places, waiting = [], [whole]
        for holder in waiting:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                places.append((holder, key))
                waiting += [holder[key]] * isinstance(holder[key], dict | list)
        (holder, key), (other, its_key) = chance.choice(places), chance.choice(places)
        if chance.random() < 0.1:
            del holder[key]
        elif isinstance(holder[key], str) and chance.random() < 0.6:
            holder[key] = self.of_tokens(holder[key].encode(errors="replace"), chance).decode(errors="replace")
        else:
            copy = json.loads(json.dumps(other[its_key]))
            holder[key] = chance.choice([copy, copy, copy, None, True, 0, -1, 10**15, 10**400, 0.5, "", [], {}])
        return whole


def main(name, seconds):
    with atheris.instrument_imports(include=["proofmint"], enable_loader_override=False):
        from .targets import TARGETS
    samples, seen = seeds()[name], set()
    (kept := FOUND / name).mkdir(parents=True, exist_ok=True)

    def run(content):
        try:
            TARGETS[name](content)
        except Exception as fault:
            ours = [frame for frame in traceback.extract_tb(fault.__traceback__) if "site-packages" not in frame[0]]
            if (place := (type(fault), *ours[-1][:2])) not in seen:
                seen.add(place)
                (path := kept / hashlib.sha256(content).hexdigest()[:12]).write_bytes(content)
                print(f"FAULT {path}: {fault!r:.300} at {place[1]}:{place[2]}", flush=True)

    (corpus := ROOT / ".pytest_cache" / "fuzz" / name).mkdir(
        parents=True, exist_ok=True
    )  # the next run goes on from it
    for at, sample in enumerate(samples):
        (corpus / str(at)).write_bytes(sample)
    limits = [f"-max_total_time={seconds}", "-timeout=30", "-rss_limit_mb=2048", "-max_len=16384"]
    flags = [*limits, f"-artifact_prefix={kept}/", "-print_final_stats=1", "-verbosity=0"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], run, custom_mutator=Mutator(samples))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
