"""The rational bounds from which `exp`, `log`, `sqrt` and real powers are rounded. Nobody writes these."""

from collections.abc import Callable
from fractions import Fraction

from proofmint.claims.core import arithmetic, real_bounds
from proofmint.claims.core.operators.record import (
    Budget,
    Continuity,
    Kind,
    Metered,
    Operator,
    Signature,
    Special,
    no_preconditions,
)
from proofmint.claims.core.terms import Mode, Op


def _metered(bound: Callable[[Fraction, Fraction, Mode], Fraction]) -> Metered:
    """Return the evaluation of a bound, which counts as more steps the more digits it works with."""

    def evaluate(budget: Budget, x: Fraction, bits: Fraction, mode: Mode) -> Fraction:
        budget.charge_for([x])
        result = bound(x, bits, mode)
        budget.spend((int(bits) ** 2 >> 12) + (arithmetic.bits(result) >> 5))
        return result

    return Metered(evaluate)


def _real(op: Op, arguments: int, where_rational: Callable[..., Fraction] | Special, reading: str) -> Operator:
    """Return the record of an operator that a plan bounds by itself, and that no other prover reads."""
    return Operator(
        op=op,
        signature=Signature((Kind.NUMBER,) * arguments, Kind.NUMBER),
        evaluation=where_rational,
        preconditions=no_preconditions if callable(where_rational) else Special.FORM,
        unfolding=Special.PRIMITIVE,
        lean=Special.FORM,
        continuity=Continuity.JUMPS,
        reading=reading,
    )


TABLE = (
    Operator(
        op=Op.EXP_BOUND,
        signature=Signature((Kind.NUMBER, Kind.NUMBER), Kind.NUMBER, takes_mode=True),
        evaluation=_metered(real_bounds.exp_bound),
        preconditions=no_preconditions,
        unfolding=Special.PRIMITIVE,
        lean="expBound",
        continuity=Continuity.JUMPS,
        reading="a bound on e to the power of {0}",
    ),
    Operator(
        op=Op.LOG_BOUND,
        signature=Signature((Kind.NUMBER, Kind.NUMBER), Kind.NUMBER, takes_mode=True),
        evaluation=_metered(real_bounds.log_bound),
        preconditions=no_preconditions,
        unfolding=Special.PRIMITIVE,
        lean="logBound",
        continuity=Continuity.JUMPS,
        reading="a bound on the natural logarithm of {0}",
    ),
    Operator(
        op=Op.RATIONAL_POWER,
        signature=Signature((Kind.NUMBER, Kind.NUMBER), Kind.NUMBER),
        evaluation=real_bounds.rational_power,
        preconditions=no_preconditions,
        unfolding=Special.PRIMITIVE,
        lean="rationalPower",
        continuity=Continuity.JUMPS,
        reading="{0} to the power of {1}, if that is rational",
    ),
    _real(Op.EXP, 1, real_bounds.exact_exp, "e to the power of {0}"),
    _real(Op.LOG, 1, real_bounds.exact_log, "the natural logarithm of {0}"),
    _real(Op.REAL_POWER, 2, real_bounds.exact_power, "{0} to the power of {1}"),
    _real(Op.BELOW, 1, Special.FORM, "a number at or below {0}"),
    _real(Op.ABOVE, 1, Special.FORM, "a number at or above {0}"),
    _real(Op.BETWEEN, 2, Special.FORM, "a number between {0} and {1}"),
)
