"""`exp`, `log` and `sqrt` as the checker first writes them: calls that have no value until `real_terms` bounds them."""

from proofmint.claims.check.typed import Typed, in_unit, quantity
from proofmint.claims.core.reals import EXP, LOG, REAL_FUNCTIONS, SIGN, SQRT
from proofmint.claims.core.source import SourceError
from proofmint.claims.core.terms import Op, Term
from proofmint.claims.core.types import PURE_NUMBER, Quantity
from proofmint.claims.core.units import Unit


def is_real_call(term: Term) -> bool:
    """Return whether a term calls one of the functions here."""
    return term.op is Op.CALL and (term.data in REAL_FUNCTIONS or term.data is SIGN)


def exp(x: Typed) -> Typed:
    """Return e to the power of a number with no unit. Raises SourceError or Unchecked."""
    return Typed(EXP.call(_unitless("exp", x)), PURE_NUMBER)


def log(x: Typed) -> Typed:
    """Return the natural logarithm of a number with no unit. Raises SourceError or Unchecked."""
    return Typed(LOG.call(_unitless("log", x)), PURE_NUMBER)


def sqrt(x: Typed) -> Typed:
    """Return a square root, which halves each power in the unit. Raises SourceError or Unchecked."""
    unit = quantity(x).unit
    if unit.dimension and not any(power % 2 for _, power in unit.powers):
        return Typed(SQRT.call(x.term), Quantity(Unit(tuple((symbol, power // 2) for symbol, power in unit.powers))))
    return Typed(SQRT.call(_unitless("sqrt", x)), PURE_NUMBER)


def _unitless(name: str, x: Typed) -> Term:
    if (unit := quantity(x).unit).dimension:
        raise SourceError("unit-mismatch", f"`{name}` cannot take an amount in {unit}; divide it by 1 {unit}")
    return in_unit(x)
