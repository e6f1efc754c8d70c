"""Works out `(a × b + plus) // divisor` on columns in 64 bits, where only the dividend needs more.

Invariants:
- The result is that of Python's integers. A float only guesses a quotient, and the exact remainder corrects it.
- A dividend is held as `high × 2⁶² + middle × 2³¹ + low`. The limits on the parts keep each of these within 64 bits.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofmint.claims.core.terms import Op
from proofmint.claims.lower.plan import PlanNode

Values = NDArray[Any]
FACTOR_LIMIT = 2**61
_CONSTANT_LIMIT = 2**122
_HALF, _WORD = 31, 62
_MASK = 2**_HALF - 1


@dataclass(frozen=True)
class DoubleWord:
    """The parts of a quotient. A dividend may lack the product or `plus`."""

    factors: tuple[PlanNode, ...]
    plus: PlanNode | None
    divisor: PlanNode
    cap: int | None = None  # The step is the lesser of this and the quotient, which may then be of any size.

    @property
    def nodes(self) -> tuple[PlanNode, ...]:
        """Return the nodes that the step reads, in the order in which `quotient` takes their values."""
        return *self.factors, *filter(None, [self.plus]), self.divisor

    @property
    def shift(self) -> int | None:
        """Return the divisor's exponent if it is a constant power of two and there is a product, or else None."""
        size = self.divisor.least
        is_shift = self.factors and self.divisor.op is Op.CONST and size.bit_count() == 1 and size <= _CONSTANT_LIMIT
        return size.bit_length() - 1 if is_shift else None

    def quotient(self, *values: Values) -> Values:
        """Return the quotient on each row."""
        plus: Values | int = 0 if self.plus is None else self.plus.least if self.plus.op is Op.CONST else values[-2]
        high, middle, low = _dividend(values[0], values[1], plus) if self.factors else _thirds(plus)
        if (shift := self.shift) is None:
            return _divided(*_halves(high, middle, low), values[-1])
        if self.cap is None:
            return _shifted(high, middle, low, shift)
        high, low = _halves(high, middle, low)
        high = np.minimum(high, 2 ** (shift - 1))  # From here on, the quotient is past any cap.
        return np.asarray(np.minimum((high << (_WORD - shift)) + (low >> shift), self.cap))


def double_word(node: PlanNode) -> DoubleWord | None:
    """Return the parts of a quotient in 64 bits whose dividend is longer, or None if the node is no such step."""
    if node.size > FACTOR_LIMIT:
        return None
    if node.op is Op.MIN and node.args[1].op is Op.CONST and (found := _parts(node.args[0])):
        is_capped = found.shift in range(1, _WORD + 1) and node.args[0].least >= 0 and node.args[1].size <= FACTOR_LIMIT
        return replace(found, cap=node.args[1].least) if is_capped and node.args[0].size > FACTOR_LIMIT else None
    return _parts(node)


def _parts(node: PlanNode) -> DoubleWord | None:
    if node.op is not Op.DIV or node.args[0].is_narrow:
        return None
    (dividend, divisor), plus = node.args, None
    if dividend.op is Op.ADD:
        dividend, plus = sorted(dividend.args, key=lambda arg: arg.is_narrow or arg.op is Op.CONST)
    if dividend.op is Op.CONST and plus is None:
        found = DoubleWord((), dividend, divisor)
    elif dividend.op is Op.MUL and all(arg.size <= FACTOR_LIMIT for arg in dividend.args):
        found = DoubleWord(dividend.args, plus, divisor)
    else:
        return None
    if (plus := found.plus) and not (plus.size <= _CONSTANT_LIMIT if plus.op is Op.CONST else plus.is_narrow):
        return None
    return found if found.shift is not None or divisor.size <= FACTOR_LIMIT else None


def _thirds(x: Any) -> tuple[Any, Any, Any]:
    return x >> _WORD, (x >> _HALF) & _MASK, x & _MASK


def _dividend(a: Values, b: Values, plus: Values | int) -> tuple[Values, Values, Values]:
    """Return `a × b + plus` in three new arrays, of which the last is not negative."""
    a, b = (a, b) if len(a) >= len(b) else (b, a)
    if not isinstance(plus, int) and len(plus) > len(a):
        a = np.broadcast_to(a, len(plus))
    high, low = a >> _HALF, a & _MASK
    if a is b:
        middle = high * low
        middle += middle
        high *= high
        low *= low
    else:
        b_high, b_low = b >> _HALF, b & _MASK
        middle = high * b_low
        middle += low * b_high
        high *= b_high
        low *= b_low
    for part, more in zip((high, middle, low), _thirds(plus), strict=True):
        if not isinstance(more, int) or more:
            np.add(part, more, out=part)
    return high, middle, low


def _shifted(high: Values, middle: Values, low: Values, shift: int) -> Values:
    """Return a dividend over a power of two, in the dividend's arrays. A step may wrap, but the result fits."""
    if shift < _HALF:
        rest = (low & _MASK) >> shift
        return np.asarray((_shifted(high, middle, low, _HALF) << (_HALF - shift)) + rest)
    low >>= _HALF
    middle += low
    middle >>= min(shift, _WORD) - _HALF
    if shift < _WORD:
        high <<= _WORD - shift
    high += middle
    if shift > _WORD:
        high >>= shift - _WORD
    return high


def _halves(high: Any, middle: Any, low: Any) -> tuple[Any, Any]:
    """Return a dividend's quotient and remainder by 2⁶²."""
    middle = middle + (low >> _HALF)
    return high + (middle >> _HALF), ((middle & _MASK) << _HALF) + (low & _MASK)


def _divided(high: Any, low: Any, divisor: Values) -> Values:
    """Return `(high × 2⁶² + low) // divisor`."""
    guess = np.clip((high * 2.0**_WORD + low) / divisor, -FACTOR_LIMIT, FACTOR_LIMIT).astype(np.int64)
    taken_high, taken_low = _halves(*_dividend(guess, divisor, 0))
    apart = high - taken_high
    found: Values = guess + ((apart << _WORD) + (low - taken_low)) // divisor
    if len(far := np.flatnonzero(np.abs(apart) > 1)):  # Here the remainder does not fit.
        high, low, divisor = (np.broadcast_to(one, len(found))[far].astype(object) for one in (high, low, divisor))
        found[far] = ((high << _WORD) + low) // divisor
    return found
