"""Evaluates a rule as it is written, real functions and all, closely enough to follow its branches.

No value from here is ever shown. The caller compares the final one with the minted value.
"""

from fractions import Fraction
from typing import Any

from proofmint.claims.check.real_functions import is_real_call
from proofmint.claims.check.solving import Solved
from proofmint.claims.core import arithmetic
from proofmint.claims.core.evaluator import Evaluator, Scope
from proofmint.claims.core.real_bounds import exp_bound, log_bound, rational_power
from proofmint.claims.core.reals import EXP, LOG
from proofmint.claims.core.terms import Mode, Op, Term

_BITS = Fraction(128)
_LONGEST = 128  # bits, past which a quotient is cut short


class ApproximateEvaluator(Evaluator):
    def value(self, term: Term, scope: Scope) -> Any:
        known = scope.known if term.loose else scope.frame.known
        if term not in known and (close := self._close_value(term, scope)) is not None:
            self.spend(1)
            known[term] = close
        return super().value(term, scope)

    def _close_value(self, term: Term, scope: Scope) -> Fraction | None:
        """Return a value near that of a real function, a power, a sum or a `solve`, or None for any other term."""
        if isinstance(term.data, Solved):  # Its bracket has been checked already.
            return Fraction(self.value(term.args[1], scope))
        if not is_real_call(term) and term.op not in (Op.POW, Op.DIV):
            return None
        x, y = [*[self.value(arg, scope) for arg in term.args], Fraction(1, 2)][:2]
        if term.op is Op.DIV:
            quotient = arithmetic.divide(x, y)
            return _short(quotient) if arithmetic.bits(quotient) > _LONGEST else quotient
        if term.data is EXP:
            return _short(exp_bound(x, _BITS, Mode.FLOOR))
        if term.data is LOG:
            return log_bound(x, _BITS, Mode.FLOOR)
        if y.denominator == 1 or x < 0:
            return arithmetic.power(x, y)
        return x and (rational_power(x, y) or _short(exp_bound(y * log_bound(x, _BITS, Mode.FLOOR), _BITS, Mode.FLOOR)))


def _short(x: Fraction) -> Fraction:
    """Return a number near `x` whose denominator is a power of two, so that sums of such stay short."""
    scale = 1 << max(0, 128 + x.denominator.bit_length() - x.numerator.bit_length())
    return Fraction(round(x * scale), scale)
