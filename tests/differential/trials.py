"""One rule with its cases, what the separate interpreter makes of them, and each checker held against that."""

import csv
import datetime
import json
import random
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

from proofmint.claims.check.loader import Certified, load
from proofmint.claims.check.value_reader import ValueReader, as_node
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import substitute
from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.definedness import Definedness
from proofmint.claims.core.errors import LimitReached, OutOfTime
from proofmint.claims.core.evaluator import MissingInput
from proofmint.claims.core.obligations import Obligation, Question
from proofmint.claims.core.rule import Case, Condition, Level
from proofmint.claims.core.source import Diagnostics, Place, Source
from proofmint.claims.core.terms import Op, all_of, field, item, length, make
from proofmint.claims.core.types import ListOf, Record
from proofmint.claims.core.units import Units
from proofmint.claims.core.values import as_term, equal, unit_of
from proofmint.claims.lower.drafts import Argument, Evidence, Instantiation, LeanProof, Task
from proofmint.pipeline.features.batch.job import TableJob
from proofmint.pipeline.features.batch.reading import Reading
from proofmint.pipeline.support.files import DiskFiles
from proofmint.prover.checker import LeanChecker
from proofmint.z3_checks.checker import Z3Checker

from . import reference
from .reference import FAILS
from .rules import CaseWriter, rule_for, written

MAIN = "rule.json"
NOWHERE = Place(Source("generated", ""))
INSTANTIATIONS = (
    Instantiation(),
    Instantiation(rounds=2, month_lengths=True, ordered_roundings=True, rational_roots=True),
    Instantiation(split_up_to=4, exact_calendar=True),
    Instantiation(rounds=2, unroll_up_to=0),
)


def as_certified():
    """Generated rules hold text with two readings. Certificates keep the old one, so it must stay right too."""
    read = DiskFiles.read
    return patch.object(DiskFiles, "read", lambda files, name: Certified(read(files, name)))


def saved(folder, files):
    """Write the files, and return the path of the main one."""
    for name, document in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document, indent=1))
    return str(Path(folder, MAIN))


def loaded(document, files=None):
    with tempfile.TemporaryDirectory() as folder, as_certified():
        return load(saved(folder, files or {MAIN: document}), DiskFiles(), for_rows=True)


@dataclass
class Sample:
    given: dict
    outcomes: dict | None  # of each definition, in the unit that the product names; None if the case is not legal
    needed: set  # the inputs that are read; all of them if anything fails, as a failure may come before or after


class Trial:
    """Each `by_` method returns counts, and raises AssertionError if its checker says anything else."""

    def __init__(self, seed, cases, document=None, files=None):
        """Given `files`, the product reads those and the interpreter reads `document`."""
        self.seed, self.document = seed, document or rule_for(seed)
        self.files = files or {MAIN: self.document}
        self.rule, self.random = loaded(self.document, self.files).rule, random.Random(seed)
        distinct = {json.dumps(given): given for given in self.givens(cases)}
        self.samples = [sample for given in distinct.values() if (sample := self.sample(given))]
        self.legal = [sample for sample in self.samples if sample.outcomes]

    def givens(self, count):
        writer = CaseWriter(self.document, self.seed, self.random.choice([(0, 2), (1, 3), (2, 2, 4), (0, 3, 3)]))
        return [writer.given() for _ in range(count)]

    def sample(self, given):
        units = {name: str(unit_of(named.type)) for name, named in self.rule.definitions.items()}
        needed = set()
        try:
            case = reference.case_of(self.document, given, needed.add)
            outcomes = case and {name: reference.in_unit(case.outcome(name), unit) for name, unit in units.items()}
        except reference.TooBig:
            return None
        return Sample(given, outcomes, needed if outcomes and FAILS not in outcomes.values() else set(given))

    def about(self, sample, said):
        return f"seed {self.seed}: {said}\n{json.dumps(self.files)}\n{sample}"

    def case(self, sample):
        """With only the facts that are needed. None if the product refuses one."""
        units = Units()
        for name in self.document.get("units", []):
            units.declare(name)
        reader = ValueReader(units, Diagnostics())
        needed = [var for var in self.rule.inputs if var.name in sample.needed]
        facts = {var: reader.read(as_node(sample.given[var.name], NOWHERE), var.domain) for var in needed}
        return None if None in facts.values() else Case(facts)

    def by_evaluator(self):
        for sample in self.samples:
            case = self.case(sample)
            is_legal = case is not None and all(case.evaluator.holds(each.term) for each in self.rule.assumptions)
            assert is_legal == bool(sample.outcomes), self.about(sample, f"legal is {is_legal}")
            for name, outcome in (sample.outcomes or {}).items():
                try:
                    value = case.evaluator.evaluate(self.rule.definitions[name].term)
                except Failure:
                    value = FAILS
                assert value == _as_value(outcome), self.about(sample, f"{name} is {value}")
            if sample.outcomes and FAILS not in sample.outcomes.values() and case.facts:
                self._check_missed(sample, case, self.random.choice(list(case.facts)))
        failures = sum(outcome == FAILS for sample in self.legal for outcome in sample.outcomes.values())
        results = len(self.legal) * len(self.rule.definitions)
        return Counter(cases=len(self.samples), legal=len(self.legal), values=results - failures, failures=failures)

    def _check_missed(self, sample, case, left_out):
        evaluator = Case({var: value for var, value in case.facts.items() if var != left_out}).evaluator
        with suppress(MissingInput):
            for part in (*self.rule.assumptions, *self.rule.definitions.values()):
                evaluator.evaluate(part.term)
            raise AssertionError(self.about(sample, f"{left_out.name} is not missed"))

    def questions(self, sample, rule):
        """For each definition, one to which the case is an answer only if its outcome is the interpreter's."""
        for name, outcome in sample.outcomes.items():
            named = rule.definitions[name]
            if outcome == FAILS:
                yield Question(name, rule, (), named.has_value.term, False)
            else:
                value = as_term(_as_value(outcome), named.type)
                yield Question(name, rule, (), equal(named.term, value, named.type), True)

    def outcomes_are_right(self, samples):
        """The first case as the product puts it. The rest go in bare, which Lean reads several times as fast."""
        goals = [question.about(self.case(samples[0])).goal for question in self.questions(samples[0], self.rule)]
        defined = Definedness()
        for sample in samples[1:]:
            facts = {var.term: make(Op.MISSING, data=var.name, sort=var.term.sort) for var in self.rule.inputs}
            facts |= {var.term: as_term(value, var.domain.type) for var, value in self.case(sample).facts.items()}
            for question in self.questions(sample, self.rule):
                holds = defined.holds(substitute(question.condition, facts))
                goals.append(holds if question.wanted else ~holds)
        return Obligation("outcomes", (), (), all_of(goals))

    def _computed(self, checker, level, draft, count):
        samples = self.legal[:count]
        if samples:
            answer = checker.check(Task(level, self.outcomes_are_right(samples)), draft, Deadline.after(300))
            assert isinstance(answer, Evidence), self.about(samples, f"{level} says {answer}")
        return Counter(cases=len(samples))

    def by_z3(self, checkers, count):
        return self._computed(Z3Checker(checkers.z3), Level.Z3, Argument(), count)

    def by_lean(self, checkers, count):
        proof = LeanProof("by decide +kernel", is_ours=True)
        return self._computed(LeanChecker(checkers.lean), Level.LEAN, proof, count)

    def by_z3_for_all(self, checkers, count):
        """With the inputs pinned by assumptions, that some outcome is another than the right one must not be proved.

        That covers every wrong value at once. How often the right ones are proved shows that the encoding has teeth.
        """
        counts = Counter()
        for sample in self.legal[-count:]:
            pins = [_pinned(var.term, value, var.domain.type) for var, value in self.case(sample).facts.items()]
            pinned = self.rule.assuming(Condition(all_of(pins), "the facts", NOWHERE))
            denials = [question.obligation() for question in self.questions(sample, pinned)]
            right, instantiation = all_of(~denial.goal for denial in denials), self.random.choice(INSTANTIATIONS)

            def answer(goal, denial=denials[0], instantiation=instantiation):
                task = Task(Level.Z3, Obligation("pinned", denial.variables, denial.premises, goal))
                try:
                    return Z3Checker(checkers.z3).check(task, Argument((), instantiation, 0.5), Deadline.after(5))
                except (LimitReached, OutOfTime):
                    return None

            wrong = answer(~right)
            assert not isinstance(wrong, Evidence), self.about(
                sample, f"a wrong outcome is proved with {instantiation}"
            )
            if wrong and wrong.kind == "failed":
                counts += Counter(cases=1, right_outcomes_proved=isinstance(answer(right), Evidence))
            else:
                counts += Counter(undecided=1)
        return counts

    def by_batch(self, checkers, count):
        """One definition, so that rows on which another fails still reach a plan. Some claimed values are wrong."""
        name = self.random.choice(list(self.rule.definitions))
        samples = self.samples[:count]
        rows = [sample.given | {name: self._claimed(sample, name)} for sample in samples]
        rows = [(sample, row) for sample, row in zip(samples, rows, strict=True) if row[name] is not None]
        if not rows:
            return Counter()
        with tempfile.TemporaryDirectory() as folder, as_certified():
            rule, table, out = saved(folder, self.files), Path(folder, "rows.jsonl"), Path(folder, "out.csv")
            table.write_text("".join(json.dumps(row) + "\n" for _, row in rows))
            report = TableJob(rule, str(table), Reading(), out=out, threads=1).verify(checkers, lambda *_: None)
            assert report.rows.results, self.about(name, report)
            with out.open(newline="", encoding="utf-8-sig") as file:
                results = []
                for line in csv.DictReader(file):
                    results += [[]] if line.get("row_item", "") in ("", "1") else []
                    results[-1].append(line)
        for (sample, row), (result, *further) in zip(rows, results, strict=True):
            right = _as_text(sample.outcomes[name]) if sample.outcomes else None
            status = "invalid" if right is None else "verified" if right == row[name] else "refuted"
            assert result["row_status"] == status, self.about(sample, result)
            if sample.outcomes:
                shown = _read_cells([line[f"verified_{name}"] for line in (result, *further)], sample.outcomes[name])
                assert _as_text(shown) == right, self.about(sample, result)
        return Counter(cases=len(rows)) + Counter({f"{path.name}_path": path.rows for path in report.rows.paths})

    def _claimed(self, sample, name):
        outcome = sample.outcomes[name] if sample.outcomes else FAILS
        if outcome == FAILS or self.random.random() < 0.1:
            outcome = self.random.choice(self.legal).outcomes[name] if self.legal else FAILS
        if isinstance(outcome, Fraction) and self.random.random() < 0.1:
            outcome += self.random.choice([Fraction(1, 100), 2**64])
        return None if outcome == FAILS else _as_text(outcome)


def _as_value(outcome):
    if isinstance(outcome, list):
        return tuple(map(_as_value, outcome))
    return Fraction(outcome.toordinal()) if isinstance(outcome, datetime.date) else outcome


def _as_text(outcome):
    if isinstance(outcome, list):
        return list(map(_as_text, outcome))
    if isinstance(outcome, bool):
        return json.dumps(outcome)
    return written(outcome) if isinstance(outcome, Fraction) else str(outcome)


def _read_cells(cells, like):
    if isinstance(like, list):
        return [Fraction(cell) for cell in cells if cell]
    (cell,) = cells
    return FAILS if not cell else Fraction(cell) if isinstance(like, Fraction) else cell


def _pinned(term, value, kind):
    if isinstance(kind, ListOf):
        items = [_pinned(item(term, at), each, kind.item) for at, each in enumerate(value)]
        return all_of([length(term).eq(len(value)), *items])
    if isinstance(kind, Record):
        return all_of(_pinned(field(term, name), value[name], part) for name, part in kind.fields)
    return term.eq(as_term(value, kind))
