"""A condition on a row in Lean's words, with the drafts that let the kernel check it on columns.

Invariant: the statement and its meaning follow from the condition and the places of its columns, and from no draft.
"""

import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction

from pydantic import JsonValue

from proofmint.claims.core import limits
from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.numerals import decimal_places
from proofmint.claims.core.terms import BOOL, NUMBER, ZERO, Op, Term, item, walk
from proofmint.claims.lower.stretch_draft import INDEX, LAST, StretchDraft
from proofmint.claims.lower.stretches import FIRST_STATED, StatedList, StretchStatement
from proofmint.prover.kernel_terms import KernelTerms
from proofmint.prover.lean import Statement
from proofmint.prover.meaning import meaning_of_row
from proofmint.prover.notation import Notation, NotationScope, mode_name
from proofmint.prover.stretch_proof import TieWriter, UnfoldedTerms, conjunction

LONGEST_BITS = 14_000  # Python writes no longer number in JSON
_ROW, _LISTS = "«the row»", "«the lists»"
_FORMULA = ("Proofmint", "Columns", "Formula")
_CONSTANT = ("Proofmint", "Certificate", "Constant")


class _Numbered(Notation):
    """Text has only equality, so the short numbers that a column holds for it will do."""

    def __init__(self, codes: Mapping[str, int]) -> None:
        super().__init__()
        self._codes = codes

    def _text(self, text: str) -> str:
        return f"({self._codes[text]} : Rat)"


class RowCondition:
    """`statement` is what the kernel shows of each row. `formula` and `tie` are drafts, which the kernel checks."""

    def __init__(
        self,
        condition: Term,
        places: Mapping[Term, int],
        lists: Mapping[Term, StatedList] | None,
        codes: Mapping[str, int],
    ) -> None:
        """Take the place of each variable's column. With `lists`, a row takes a stretch of lanes."""
        self._places, self._lists, self._codes = places, lists or {}, codes
        self._notation = notation = _Numbered(codes)
        notation.declare_all([condition])
        names = {var: f"({_ROW if var.sort is NUMBER else _LISTS} {at})" for var, at in places.items()}
        for var, stated in self._lists.items():
            length, each = (notation.write(part, NotationScope(names)) for part in (stated.length, stated.item))
            names[var] = f"(Proofmint.Seq.mk {length} ({each}) : {notation.sort(var.sort)})"
        binders = f"({_ROW} : Nat → Rat)" + ("" if lists is None else f" ({_LISTS} : Nat → Seq Rat)")
        proposition = f"∀ {binders}, ({notation.block(condition, NotationScope(names))}) = true"
        self.meaning = meaning_of_row(condition, self._bound(KernelTerms, places))
        self.has_checked_meaning = False
        self.statement = Statement(proposition, "\n\n".join(notation.declarations))
        self.formula, self.tie = "", list[Hashable]()

    @staticmethod
    def in_lanes(condition: Term, columns: Sequence[Term], codes: Mapping[str, int], unrolled: Term) -> "RowCondition":
        """Return the condition on rows that take a lane each. `unrolled` is a draft of it."""
        places = {var: at for at, var in enumerate(columns)}
        stated = RowCondition(condition, places, None, codes)
        stated.formula = _Formula(places).written(unrolled)
        return stated

    @staticmethod
    def in_stretches(statement: StretchStatement, draft: StretchDraft) -> "RowCondition":
        """Return the condition on rows that take a stretch each. The hints' columns follow the statement's."""
        places = {var: at for at, var in enumerate(statement.columns, FIRST_STATED)}
        stated = RowCondition(statement.condition, places, statement.lists, statement.codes)
        places = {LAST: 1} | places | {var: at for at, var in enumerate(draft.hints, FIRST_STATED + len(places))}
        first, each, views = conjunction(draft.first), conjunction(draft.each), {INDEX: 0}
        for var, at in places.items():
            reads = {item(var, ZERO): 1, item(var, INDEX): 1, item(var, INDEX + 1): 2} if var.sort is not NUMBER else {}
            views |= {read: 3 * at + view for read, view in (reads or {var: 0}).items()}
        carried = [at for var, at in places.items() if var.sort is NUMBER and var.data in each.free]
        stated.formula = _Formula(views).written_draft(first, each, carried, [places[var] for var in draft.powers])
        TieWriter(terms := stated._bound(UnfoldedTerms, places), draft, places).write()
        stated.tie = terms.nodes
        return stated

    def _bound(self, kind: Callable[..., KernelTerms], places: Mapping[Term, int]) -> KernelTerms:
        """Return a writer of terms in which the variables stand for what they do in the statement."""
        terms = kind(self._notation, self._codes.__getitem__)
        for var, at in places.items():
            columns = terms.add(("variable", int(var.sort is not NUMBER)))
            terms.bind({var: terms.apply(columns, terms.natural(at, "Nat", "instOfNatNat"))})
        for var, stated in self._lists.items():
            parts = terms.type(stated.item.sort), terms.value(stated.length), terms.value(stated.item)
            terms.bind({var: terms.apply("Proofmint.Seq.mk", *parts)})
        return terms


class _Formula:
    """An unrolled term as a `Columns.Formula`, in the form that lean/Checker/Decode.lean reads."""

    def __init__(self, columns: Mapping[Term, int]) -> None:
        """Take the place of each variable, and of each item that is read."""
        self._columns = columns
        self._nodes: list[JsonValue] = []
        self._places: dict[Term, int] = {}

    def written(self, root: Term) -> str:
        self._root(root)
        return json.dumps(self._nodes)

    def written_draft(self, first: Term, each: Term, carried: Sequence[int], powers: Sequence[int]) -> str:
        parts = self._root(first), self._root(each), self._naturals(carried), self._naturals(powers)
        self._call(("Proofmint", "Columns", "Draft", "mk"), *parts)
        return json.dumps(self._nodes)

    def _root(self, root: Term) -> int:
        for term in walk([root], into=lambda part: part not in self._columns):
            if term not in self._places:
                self._places[term] = self._of(term)
        return self._places[root]

    def _naturals(self, numbers: Sequence[int]) -> int:
        kind = self._call(("Nat",))
        cons, listed = (self._add("app", self._add("const", ["List", name], [0]), kind) for name in ("cons", "nil"))
        for number in numbers:
            listed = self._add("app", self._add("app", cons, self._add("nat", number)), listed)
        return listed

    def _of(self, term: Term) -> int:
        if term in self._columns:
            return self._formula("column", self._add("nat", self._columns[term]))
        args = [self._places[arg] for arg in term.args]
        match term.op:
            case Op.CONST if term.sort is BOOL:
                return self._formula("truth", self._call(("Bool", str(term.data).lower())))
            case Op.CONST:
                size = self._formula("constant", self._constant(abs(term.data)))
                return self._formula("neg", size) if term.data < 0 else size
            case Op.POW:
                if (exponent := term.args[1].data).denominator != 1 or abs(exponent) > limits.EXPONENT:
                    raise LimitReached("the exponent is not whole, or too large")
                return self._formula(
                    "negativePow" if exponent < 0 else "pow", args[0], self._add("nat", abs(int(exponent)))
                )
            case Op.WHOLE:
                return self._formula("whole", self._call(("Proofmint", "Mode", mode_name(term.data)[1:])), args[0])
            case Op.IF:
                return self._formula("branch" if term.sort is BOOL else "pick", *args)
            case Op.EQ if term.args[0].sort is BOOL:
                return self._formula("iff", *args)
        return self._formula(term.op.name.lower(), *args)

    def _constant(self, size: Fraction) -> int:
        places = decimal_places(size)
        if places is None:
            form, parts = "ratio", [size.numerator, size.denominator]
        else:
            form, parts = ("decimal", [int(size * 10**places), places]) if places else ("natural", [int(size)])
        if max(parts).bit_length() > LONGEST_BITS:
            raise LimitReached("a constant is too long")
        return self._call((*_CONSTANT, form), *[self._add("nat", part) for part in parts])

    def _formula(self, name: str, *args: int) -> int:
        return self._call((*_FORMULA, name), *args)

    def _call(self, name: tuple[str, ...], *args: int) -> int:
        called = self._add("const", list(name), [])
        for arg in args:
            called = self._add("app", called, arg)
        return called

    def _add(self, *node: JsonValue) -> int:
        self._nodes.append(list(node))
        return len(self._nodes) - 1
