"""Writes a draft for rows in stretches as Lean's terms. The kernel checks them, so nothing here is trusted."""

from collections.abc import Mapping, Sequence

from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import BOOL, TRUE, ZERO, Mode, Op, Term
from proofmint.claims.lower.stretch_draft import (
    GUARD,
    INDEX,
    LAST,
    Applied,
    AtEachTurn,
    BeforeFirst,
    HintedPower,
    LaneCheck,
    PowerPart,
    Proof,
    RecordMaker,
    StretchDraft,
)
from proofmint.prover.kernel_terms import KernelTerm, KernelTerms
from proofmint.prover.notation import mode_name

_SPACE = "Proofmint.Columns"


def conjunction(conditions: Sequence[Term]) -> Term:
    """Return the conditions joined as a balanced tree, which `TieWriter` takes apart again."""
    if len(conditions) < 2:
        return conditions[0] if conditions else TRUE
    return conjunction(conditions[: len(conditions) // 2]) & conjunction(conditions[len(conditions) // 2 :])


class TieWriter:
    """Writes the proof for `draftTie` in lean/Checker/Tie.lean. `terms` must know each column's variable."""

    def __init__(self, terms: KernelTerms, draft: StretchDraft, places: Mapping[Term, int]) -> None:
        self._terms, self._draft, self._places = terms, draft, places
        row, self._lists, shown, drafted = [terms.add(("variable", at)) for at in range(4)]
        self._shown = drafted, row, self._lists, shown
        self._is_turn, self._column = terms.add(("local", 10**9)), terms.add(("local", 10**9 + 1))
        self._written: dict[Proof, KernelTerm] = {}

    def write(self) -> None:
        """Add the proof to the terms, as their last."""
        self._take_apart(self._draft.first, self._fact("first", False), False)
        self._take_apart(self._draft.each, self._fact("each", True), True)
        self._terms.add(("substitute", self._write(self._draft.proof)))

    def _fact(self, name: str, is_turn: bool, *more: KernelTerm) -> KernelTerm:
        turn = (self._terms.value(INDEX), self._is_turn) if is_turn else ()
        return self._terms.apply(f"{_SPACE}.Draft.Shown.{name}", *self._shown, *turn, *more)

    def _take_apart(self, conditions: Sequence[Term], proof: KernelTerm, is_turn: bool) -> None:
        if len(conditions) < 2:
            self._written.update({LaneCheck(condition, is_turn): proof for condition in conditions})
            return
        halves = {"left": conditions[: len(conditions) // 2], "right": conditions[len(conditions) // 2 :]}
        both = [self._terms.value(conjunction(half)) for half in halves.values()]
        for name, half in halves.items():
            self._take_apart(half, self._terms.apply(f"{_SPACE}.Cut.{name}", *both, proof), is_turn)

    @recursive
    def _write(self, proof: Proof) -> KernelTerm:
        if proof not in self._written:
            self._written[proof] = self._new(proof)
        return self._written[proof]

    def _new(self, proof: Proof) -> KernelTerm:
        terms = self._terms
        match proof:
            case Applied(name, args):
                return terms.apply(f"{_SPACE}.{name}", *[self._write(arg) for arg in args])
            case AtEachTurn(guard, inner):
                is_true = terms.apply(f"{_SPACE}.Cut.IsTrue", terms.value(guard))
                guarded = terms.add(("fun", self._write(inner), (terms.value(GUARD),), (is_true,)))
                is_turn = terms.apply(f"{_SPACE}.IsTurn", terms.value(LAST), terms.value(INDEX))
                return terms.function([INDEX], terms.add(("fun", guarded, (self._is_turn,), (is_turn,))))
            case BeforeFirst(items):
                return self._fact("before", False, terms.digits(self._places[items]))
            case HintedPower():
                return self._power(proof)
            case RecordMaker(record, given, True):
                return terms.function_type(
                    [terms.type(arg.sort) for arg in record.args[given:]], terms.type(record.sort)
                )
            case RecordMaker(record, given):
                return terms.apply(terms.record_function(record), *map(terms.value, record.args[:given]))
            case LaneCheck():
                raise ValueError("a proof cites a condition that the lanes do not check")
            case Term():
                return terms.value(proof)
            case Mode():
                return terms.add(f"Proofmint.Mode{mode_name(proof)}")
        return terms.type(proof)

    def _power(self, power: HintedPower) -> KernelTerm:
        terms = self._terms
        place = terms.digits(self._places[power.first])
        if power.part is PowerPart.PLACE:
            return place
        if power.part is PowerPart.PROOF:
            is_listed = terms.apply(f"{_SPACE}.Cut.same", terms.type(BOOL), terms.value(TRUE))
            return self._fact("eachPowers" if power.is_turn else "firstPowers", power.is_turn, place, is_listed)
        index = terms.value(INDEX if power.is_turn else ZERO)
        read = terms.apply("Proofmint.Seq.item", terms.add("Rat"), terms.apply(self._lists, self._column), index)
        return terms.add(("fun", read, (self._column,), (terms.add("Nat"),)))


class UnfoldedTerms(KernelTerms):
    """Also writes the rounding that only unfolded terms have."""

    def _applied(self, term: Term, operands: list[KernelTerm]) -> KernelTerm:
        if term.op is Op.WHOLE:
            return self.apply("Proofmint.toWhole", *self.mode(term), *operands)
        return super()._applied(term, operands)
