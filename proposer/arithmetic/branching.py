"""Where to split a case whose rational solutions may include no whole one.

Splitting on single unknowns never ends on a long thin strip, which is what roundings give. But a convex set with
no whole point is thin in some whole direction (Khinchine), such as `round(x + y) - round(x) - round(y)`. So we look
for that direction, as Lenstra did: guess the shortest vector under the extents seen so far, and measure it.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, gcd, isqrt

from proofmint.claims.deadline import Deadline
from proofmint.proposer.arithmetic import lattice, polynomials
from proofmint.proposer.arithmetic.lattice import Vector
from proofmint.proposer.arithmetic.polynomials import Monomial, Polynomial
from proofmint.proposer.arithmetic.simplex import Point, Simplex, evaluate

WIDE = 40  # a set that is wider than this in every direction is taken to have a whole point
RESOLUTION = 1 << 28  # extents are rounded to this many parts of 1, and so coefficients stay well below it
REMEMBERED = 12


@dataclass(frozen=True)
class Range:
    low: Fraction
    high: Fraction
    extent: Point  # from a lowest point to a highest

    @property
    def whole_values(self) -> int:
        return floor(self.high) - ceil(self.low) + 1


class Brancher:
    def __init__(self, simplex: Simplex, deadline: Deadline) -> None:
        self._simplex = simplex
        self._deadline = deadline
        self._useful: list[Polynomial] = []  # directions that were thin in other cases, the latest first

    def split(self) -> Polynomial | None:
        """A whole polynomial whose sign is worth deciding, or None if the bounds seem to admit whole values."""
        point = self._simplex.point()
        present = {monomial for bound in self._simplex.bounds() for monomial in bound.reason.poly}
        wholes = sorted(m for m in present if len(m) == 1 and polynomials.is_whole_unknown(m[0]))
        if all(point[monomial] % point[()] == 0 for monomial in wholes):
            return None
        found = self._remembered(point) or self._thinnest(sorted(wholes, key=lambda m: point[m] % point[()] == 0))
        if found is None:
            return None
        form, span = found
        self._useful = [form, *(other for other in self._useful if other != form)][:REMEMBERED]
        return polynomials.plus_constant(form, -floor((span.low + span.high) / 2) - 1)

    def _remembered(self, point: Point) -> tuple[Polynomial, Range] | None:
        for form in self._useful:
            if evaluate(form, point) % point[()]:
                span = self._measure(form)
                if isinstance(span, Range) and span.whole_values == 0:
                    return form, span
        return None

    def _thinnest(self, wholes: list[Monomial]) -> tuple[Polynomial, Range] | None:
        """Each vector is a direction, followed by how far each extent reaches in that direction."""
        count = len(wholes)
        basis = [tuple(int(i == j) for j in range(count)) for i in range(count)]
        measured: dict[Vector, Range | Point] = {}
        while True:
            self._deadline.check()
            for vector in basis:
                direction, estimate = vector[:count], isqrt(lattice.dot(vector, vector))
                if estimate > WIDE * RESOLUTION:
                    continue
                form = {monomial: c for monomial, c in zip(wholes, direction, strict=True) if c}
                if direction not in measured:
                    measured[direction] = self._measure(form)
                span = measured[direction]
                if not isinstance(span, Range):
                    extent = _ray_extent(span, wholes)
                elif span.whole_values and span.low == span.high:
                    continue
                elif span.whole_values == 0 or (span.high - span.low) * RESOLUTION <= 2 * estimate + RESOLUTION // 64:
                    return form, span
                else:
                    extent = tuple(span.extent[m] * RESOLUTION // span.extent[()] for m in wholes)
                basis = lattice.reduced([(*other, lattice.dot(other, extent)) for other in basis])
                break
            else:
                return None

    def _measure(self, form: Polynomial) -> Range | Point:
        """The values that the form takes, or a ray along which it has no bound."""
        highest = self._simplex.maximise(form)
        if not highest[()]:
            return highest
        lowest = self._simplex.maximise(polynomials.negated(form))
        if not lowest[()]:
            return lowest
        extent = {m: highest[m] * lowest[()] - lowest[m] * highest[()] for m in highest}
        extent[()] = highest[()] * lowest[()]
        return Range(
            Fraction(evaluate(form, lowest), lowest[()]), Fraction(evaluate(form, highest), highest[()]), extent
        )


def _ray_extent(ray: Point, wholes: list[Monomial]) -> Vector:
    """Long enough that any direction which is not square to the ray counts as wide."""
    common = gcd(*(ray[monomial] for monomial in wholes))
    return tuple(ray[monomial] // common * 4 * WIDE * RESOLUTION for monomial in wholes)
