"""Evidence, found outside Lean, that some conditions cannot all hold. Lean's verified checker judges it."""

from dataclasses import dataclass

from proofmint.claims.terms import Term


@dataclass(frozen=True)
class ArithmeticCertificate:
    """`data` refers to the other fields by position. See lean/Proofmint/Certificate."""

    used: tuple[int, ...]  # which of the offered conditions it needs, in the order that it cites them
    numbers: tuple[Term, ...]  # numbers that it treats as unknowns
    wholes: tuple[Term, ...]  # roundings (Op.WHOLE), which it treats as unknown whole numbers
    conditions: tuple[Term, ...]  # conditions that it treats as unknowns
    data: str
