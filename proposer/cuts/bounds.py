"""Carries the bounds of powers through arithmetic, up to the rounding or the comparison that they settle."""

from collections.abc import Callable
from typing import NamedTuple

from proofmint.claims.core.errors import LimitReached
from proofmint.claims.core.recursion import recursive
from proofmint.claims.core.terms import NUMBER, ONE, ZERO, Op, Term, choose, item, make
from proofmint.claims.lower.stretch_draft import INDEX, HintedPower, PowerPart, Proof, applied
from proofmint.proposer.cuts.hints import POWER_PARTS, HintColumns

_HIGHEST_PLAIN_POWER = 8  # Lanes multiply out a power that is no higher.
_ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.MIN, Op.MAX, Op.IF, Op.POW)


class Uncut(LimitReached):
    """A part of a statement has no cut, whatever the rows."""


class Bounded(NamedTuple):
    """A number between two others, with the proof of `Within`."""

    low: Term
    value: Term
    high: Term
    proof: Proof


class PowerBounds:
    """Bounds the powers in a row's first lane, or at each of so many `turns`. It raises as `HintColumns` do."""

    def __init__(self, hints: HintColumns, turns: Term | None, prove: Callable[[Term], Proof]) -> None:
        """Take the function that has the lanes check a condition."""
        self._hints, self._turns, self._prove = hints, turns, prove
        self._known: dict[Term, Bounded] = {}
        self._is_loose: dict[Term, bool] = {}
        self.powers: list[Term] = []

    @recursive
    def is_loose(self, term: Term) -> bool:
        """Return whether a term holds a high power that nothing has rounded."""
        if term not in self._is_loose:
            is_high = term.op is Op.POW and (
                term.args[1].op is not Op.CONST or abs(term.args[1].data) > _HIGHEST_PLAIN_POWER
            )
            has_loose = term.op in _ARITHMETIC and term.sort is NUMBER and any([*map(self.is_loose, term.args)])
            self._is_loose[term] = is_high or has_loose
        return self._is_loose[term]

    def settled(self, term: Term) -> tuple[Term, Proof]:
        """Return a term on bounds for a rounding or a comparison, and the proof that the two are equal."""
        if term.op is Op.WHOLE:
            x = self._narrowed(self._of(term.args[0]))
            low = term.with_args([x.low])
            return low, _step("whole", [x], term.data, last=self._prove(low.eq(term.with_args([x.high]))))
        if term.op is Op.EQ and all(arg.free for arg in term.args):
            raise Uncut("no bounds show that a power has some value")
        a, b = map(self._of, term.args)
        if term.op is Op.EQ:
            value, is_false = (a.high <= b.low) & (b.high <= a.low), [a.high < b.low, b.high < a.low]
        else:
            value, is_false = term.with_args([a.high, b.low]), [b.high < a.low if term.op is Op.LE else b.high <= a.low]
        is_settled = value
        for reason in is_false:
            is_settled |= reason
        return value, _step(term.op.name.lower(), [a, b], last=self._prove(is_settled))

    def _narrowed(self, x: Bounded) -> Bounded:
        """Return short decimals for bounds, as rounding a quotient of two columns takes a step for each bit."""
        hinted = self._hints.around(x.low, x.high, self._turns)
        low, high = [item(var, INDEX) for var in hinted] if self._turns else hinted
        wider = self._prove((low <= x.low) & (x.high <= high))
        return Bounded(low, x.value, high, _step("widen", [x], low, high, last=wider))

    @recursive
    def _of(self, term: Term) -> Bounded:
        if term not in self._known:
            is_exact = not self.is_loose(term)
            self._known[term] = Bounded(term, term, term, applied("Within.exact", term)) if is_exact else self._by(term)
        return self._known[term]

    def _by(self, term: Term) -> Bounded:
        """Return the bounds of a loose term from those of its arguments."""
        if term.op is Op.POW:
            return self._power(term)
        if term.op is Op.IF:
            c, a, b = term.args[0], self._of(term.args[1]), self._of(term.args[2])
            return Bounded(choose(c, a.low, b.low), term, choose(c, a.high, b.high), _step("pick", [a, b], c))
        a, b = self._of(term.args[0]), self._of(term.args[-1])
        match term.op:
            case Op.NEG:
                return Bounded(-a.high, term, -a.low, _step("neg", [a]))
            case Op.SUB:
                return Bounded(a.low - b.high, term, a.high - b.low, _step("sub", [a, b]))
            case Op.MUL:
                return self._product(a, b)
            case Op.DIV:
                x = self._product(a, self._inverse(b))
                return Bounded(x.low, term, x.high, applied("Within.div", x.low, a.value, x.high, b.value, x.proof))
        low, high = make(term.op, a.low, b.low), make(term.op, a.high, b.high)
        return Bounded(low, term, high, _step(term.op.name.lower(), [a, b]))

    def _power(self, term: Term) -> Bounded:
        base, exponent = term.args
        if self.is_loose(base) or self.is_loose(exponent):
            raise Uncut("it has a power of a power")
        hinted, is_turn = self._hints.power(base, exponent, self._turns), self._turns is not None
        self.powers.append(hinted[0])
        top, bottom, times, low, high = [item(var, INDEX if is_turn else ZERO) for var in hinted]
        upward, downward = (base * bottom).eq(top) & exponent.eq(times), (base * top).eq(bottom) & (-exponent).eq(times)
        fits = self._prove((bottom > ZERO) & choose(exponent >= ZERO, upward, downward))
        proof = applied(
            "Within.power", base, exponent, *[HintedPower(hinted[0], is_turn, one) for one in PowerPart], fits
        )
        return Bounded(low / POWER_PARTS, term, high / POWER_PARTS, proof)

    def _inverse(self, x: Bounded) -> Bounded:
        if not self.is_loose(x.value):
            return self._of(ONE / x.value)
        is_signed = self._prove((x.low > ZERO) | (x.high < ZERO) | x.low.eq(x.high))
        return Bounded(ONE / x.high, ONE / x.value, ONE / x.low, _step("inv", [x], last=is_signed))

    def _product(self, a: Bounded, b: Bounded) -> Bounded:
        value, is_left_up, is_right_up = a.value * b.value, a.low >= ZERO, b.low >= ZERO
        if not self.is_loose(a.value):
            x = self._product(b, a)
            return Bounded(x.low, value, x.high, applied("Within.swapped", x.low, b.value, x.high, a.value, x.proof))
        low, high = choose(is_right_up, a.low, a.high), choose(is_right_up, a.high, a.low)
        if not self.is_loose(b.value):
            return Bounded(low * b.value, value, high * b.value, _step("scale", [a], b.value))
        is_signed = self._prove((is_left_up | (a.high <= ZERO)) & (is_right_up | (b.high <= ZERO)))
        low, high = low * choose(is_left_up, b.low, b.high), high * choose(is_left_up, b.high, b.low)
        return Bounded(low, value, high, _step("mul", [a, b], last=is_signed))


def _step(name: str, operands: list[Bounded], *more: Proof, last: Proof | None = None) -> Proof:
    """Return a theorem of `Within` applied to the operands' terms, to `more`, to their proofs, and to `last`."""
    terms, proofs = [term for one in operands for term in one[:3]], [one.proof for one in operands]
    return applied(f"Within.{name}", *terms, *more, *proofs, *([last] if last else []))
