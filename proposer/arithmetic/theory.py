"""What the literals of a case say about numbers."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import gcd, lcm

from proofmint.claims.deadline import Deadline
from proofmint.proposer.arithmetic import polynomials
from proofmint.proposer.arithmetic.atoms import Atoms
from proofmint.proposer.arithmetic.branching import Brancher
from proofmint.proposer.arithmetic.refutations import Clause, Refutation, absurd
from proofmint.proposer.arithmetic.simplex import Bound, Conflict, Simplex

STEP_BITS = 128


class Theory:
    def __init__(self, atoms: Atoms, deadline: Deadline) -> None:
        sizes = (gcd(*polynomials.varying_part(poly).values()) for poly in atoms.polys)
        self.simplex = Simplex(lcm(*sizes) << STEP_BITS, deadline)
        self._atoms = atoms
        self._brancher = Brancher(self.simplex, deadline)
        self._bounds: dict[int, Bound] = {}
        self._literals_on: dict[tuple[int, bool], list[int]] = defaultdict(list)
        self._exclusions: dict[tuple[int, int], Clause] = {}

    def register(self, literal: int) -> None:
        for side in (literal, literal ^ 1):
            if side not in self._bounds:
                bound = self._bounds[side] = self.simplex.bound(self._atoms.meaning(side))
                self._literals_on[bound.variable, bound.is_upper].append(side)

    def assume(self, literal: int) -> Clause | None:
        return _clause(self.simplex.impose(self._bounds[literal]))

    def check(self) -> Clause | None:
        return _clause(self.simplex.check())

    def holds_now(self, literal: int) -> bool:
        return self.simplex.meets(self._bounds[literal])

    def ruled_out(self, literal: int, decided: int) -> Iterator[tuple[int, Clause]]:
        """The open literals that bound the same sum from the other side, and leave it no room."""
        bound = self._bounds[literal]
        for other in self._literals_on[bound.variable, not bound.is_upper]:
            facing = self._bounds[other]
            crossed = facing.limit > bound.limit if bound.is_upper else facing.limit < bound.limit
            if crossed and not decided >> other & 1:
                if (literal, other) not in self._exclusions:
                    conflict = Conflict([(1, bound), (1, facing)])
                    self._exclusions[literal, other] = Clause(conflict.needs, partial(_proof, conflict))
                yield other, self._exclusions[literal, other]

    def examine(self) -> Clause | int | None:
        """For a case with a rational solution: why it fails anyway, or a literal to decide, or None to give up."""
        poly = self._brancher.split()
        return None if poly is None else self._atoms.literal(poly, strict=False)


def _clause(conflict: Conflict | None) -> Clause | None:
    return None if conflict is None else Clause(conflict.needs, partial(_proof, conflict))


def _proof(conflict: Conflict) -> Refutation:
    return absurd(conflict.deduction())
