"""The core tree, which the evaluator, Z3 and Lean all read.

Invariants:
- Equal terms are one object, so sharing is kept and comparison is by identity. A term never changes.
- There are no units and no what-ifs. A date is its day number.
- A loop's variable is a de Bruijn index, which only `binding` handles.
- What an operator means is in `operators`, and in its namesake in lean/Proofmint/Spec.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from fractions import Fraction
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from proofmint.claims.core.deadline import check_enforced


class Scalar(Enum):
    """The sort of a single value. Dates and texts have the sort of numbers."""

    NUMBER = auto()
    BOOL = auto()


@dataclass(frozen=True)
class ListSort:
    """The sort of a list."""

    item: "Sort"


@dataclass(frozen=True)
class RecordSort:
    """The sort of a record, with its fields in order."""

    fields: tuple[tuple[str, "Sort"], ...]


Sort = Scalar | ListSort | RecordSort
NUMBER, BOOL = Scalar.NUMBER, Scalar.BOOL


class Mode(StrEnum):
    """A way to round. docs/language.md shows what each does."""

    HALF_UP = auto()
    HALF_DOWN = auto()
    HALF_EVEN = auto()
    UP = auto()
    DOWN = auto()
    FLOOR = auto()
    CEILING = auto()


class Op(Enum):
    """The operators. Each comment gives the arguments, and after a semicolon the term's `data`."""

    CONST = auto()  # ; Fraction or bool
    TEXT = auto()  # ; str. Text has only equality, so a prover sees it as a number: see `text_code`
    VAR = auto()  # ; name
    BOUND = auto()  # ; index
    LAMBDA = auto()  # body; (name, sort)
    CALL = auto()  # arguments, read lazily; Definition
    NOTE = auto()  # body; Note, which only explanations read
    AFTER = auto()  # terms that are evaluated first, body
    MISSING = auto()  # ; the name of an input that has no value

    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    NEG = auto()
    POW = auto()
    MIN = auto()
    MAX = auto()
    ABS = auto()
    MOD = auto()
    ROUND = auto()  # x, step; Mode
    ROOT = auto()  # x, degree, step; Mode
    ROUND_DIGITS = auto()  # x, significant digits, base; Mode
    SHORTEST_DECIMAL = auto()  # x
    EXP_BOUND = auto()  # x, binary places; Mode, which is `ceiling` for a bound from above
    LOG_BOUND = auto()  # as EXP_BOUND
    RATIONAL_POWER = auto()  # x, y
    BRACKETS = auto()  # x, threshold, rate, threshold, rate, ...

    LE = auto()
    LT = auto()
    EQ = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    IMPLIES = auto()
    IF = auto()
    TABLE = auto()  # condition, value, condition, value, ... and perhaps a last value; Table
    IS_WHOLE = auto()

    DATE = auto()  # year, month, day
    YEAR = auto()
    MONTH = auto()
    DAY = auto()
    WEEKDAY = auto()
    ADD_DAYS = auto()
    ADD_MONTHS = auto()
    WORKDAYS = auto()  # first, last, holidays
    ADD_WORKDAYS = auto()  # date, n, holidays

    LIST = auto()
    JOIN = auto()  # two lists
    RANGE = auto()
    RECORD = auto()  # the fields; their names
    LEN = auto()
    ITEM = auto()  # list, index
    FIELD = auto()  # record; name
    MAP = auto()  # list, λ item
    FILTER = auto()  # list, λ item
    ALL = auto()  # list, λ item
    SUM = auto()
    LEAST = auto()
    GREATEST = auto()
    FOLD = auto()  # list, start, λ so_far λ item, and hinted invariants of the same form
    SCAN = auto()  # as FOLD, keeping each value
    ALLOCATE = auto()  # total, weights, step
    SLICE = auto()  # list, first, stop
    SORTED = auto()  # list, the key of each item
    DISTINCT = auto()  # list, each item as a list of numbers

    # What the operators above unfold into, for the provers. Nobody writes these.
    WHOLE = auto()  # x; Mode
    ROOT_FLOOR = auto()  # x, degree
    MONTH_OF = auto()  # date
    MONTH_START = auto()  # month number
    ITERATE = auto()  # count, start, λ so_far λ index
    ALL_BELOW = auto()  # count, λ index
    FIRST_FAILING = auto()  # count, λ index
    NTH_PLACE = auto()  # count, λ index, n
    SHARE = auto()  # count, λ index (the weights), total, step, place
    SORTED_PLACE = auto()  # count, λ index (the keys), n
    WORKDAYS_THROUGH = auto()  # count, λ index (the holidays), date
    NTH_WORKDAY = auto()  # count, λ index (the holidays), n

    # Real numbers, which only plans hold. Each is 0 where it would have no value.
    EXP = auto()
    LOG = auto()
    REAL_POWER = auto()  # x, y
    # Bounds that pass from one plan to the next. The first two stand only as a plan's results.
    BELOW = auto()  # x, at or below which this is some number
    ABOVE = auto()  # x, at or above which this is some number
    BETWEEN = auto()  # low, high, of which all that is known is that this lies between them

    __hash__ = object.__hash__  # Enum's own hashes the name, in Python, on every look-up


class Term:
    """An operator with its arguments. Build one with `make`, or with Python's operators; `==` alone stays identity."""

    __slots__ = ("__weakref__", "args", "data", "depth", "free", "loose", "op", "sort")

    def __init__(self, op: Op, args: tuple["Term", ...], data: Any, sort: Sort) -> None:
        self.op, self.args, self.sort = op, args, sort
        self.data: Any = data
        self.depth: int = 1 + max([arg.depth for arg in args], default=0)
        reach = self.data + 1 if op is Op.BOUND else max([arg.loose for arg in args], default=0)
        self.loose: int = max(0, reach - 1) if op is Op.LAMBDA else reach  # enclosing binders that it reads
        self.free: frozenset[str] = frozenset([self.data] if op is Op.VAR else [])  # names of its variables
        for arg in args:
            if not arg.free <= self.free:
                self.free = self.free | arg.free if self.free else arg.free

    def __add__(self, other: "Operand") -> "Term":
        return make(Op.ADD, self, lift(other))

    def __sub__(self, other: "Operand") -> "Term":
        return make(Op.SUB, self, lift(other))

    def __mul__(self, other: "Operand") -> "Term":
        return make(Op.MUL, self, lift(other))

    def __truediv__(self, other: "Operand") -> "Term":
        return make(Op.DIV, self, lift(other))

    def __pow__(self, other: "Operand") -> "Term":
        return make(Op.POW, self, lift(other))

    def __neg__(self) -> "Term":
        return make(Op.NEG, self)

    def __le__(self, other: "Operand") -> "Term":
        return make(Op.LE, self, lift(other), sort=BOOL)

    def __lt__(self, other: "Operand") -> "Term":
        return make(Op.LT, self, lift(other), sort=BOOL)

    def __ge__(self, other: "Operand") -> "Term":
        return lift(other) <= self

    def __gt__(self, other: "Operand") -> "Term":
        return lift(other) < self

    def __and__(self, other: "Term") -> "Term":
        return make(Op.AND, self, other, sort=BOOL)

    def __or__(self, other: "Term") -> "Term":
        return make(Op.OR, self, other, sort=BOOL)

    def __invert__(self) -> "Term":
        return make(Op.NOT, self, sort=BOOL)

    def eq(self, other: "Operand") -> "Term":
        """Return the condition that the two are equal. Both are numbers, or both are conditions."""
        return make(Op.EQ, self, lift(other), sort=BOOL)

    def implies(self, other: "Term") -> "Term":
        """Return the condition that `other` holds if this does."""
        return make(Op.IMPLIES, self, other, sort=BOOL)

    def with_args(self, args: Iterable["Term"]) -> "Term":
        """Return the same operator on other arguments of the same sorts."""
        return make(self.op, *args, data=self.data, sort=self.sort)

    def __repr__(self) -> str:
        if self.op in (Op.CONST, Op.VAR):
            return str(self.data)
        inside = ", ".join(map(repr, self.args)) if self.depth < 12 else "…"
        return f"{self.op.name.lower()}{'' if self.data is None else f'[{self.data}]'}({inside})"


Operand = Term | Fraction | int

_interned: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()
_interning = Lock()


def make(op: Op, *args: Term, data: Hashable = None, sort: Sort = NUMBER) -> Term:
    """Return the one term with this operator, arguments, data and sort. It is safe to call from any thread."""
    key = (op, args, data, sort)
    with _interning:
        term = _interned.get(key)
        if term is None:
            check_enforced()
            term = _interned[key] = Term(op, args, data, sort)
    return term


def number(value: Fraction | int) -> Term:
    """Return the term of an exact number."""
    return make(Op.CONST, data=Fraction(value))


def truth(value: bool) -> Term:
    """Return the term of true or false."""
    return make(Op.CONST, data=value, sort=BOOL)


def text(value: str) -> Term:
    """Return the term of a text."""
    return make(Op.TEXT, data=value)


def text_code(value: str) -> int:
    """Return a different whole number for each text, so that users' text never reaches a prover."""
    return int.from_bytes(b"\x01" + value.encode())


def variable(name: str, sort: Sort = NUMBER) -> Term:
    """Return the variable of this name and sort."""
    return make(Op.VAR, data=name, sort=sort)


def lift(operand: Operand) -> Term:
    """Return a term as it is, and a number as a term."""
    return operand if isinstance(operand, Term) else number(operand)


TRUE, FALSE, ZERO, ONE = truth(True), truth(False), number(0), number(1)


def choose(condition: Term, then: Operand, otherwise: Operand) -> Term:
    """Return the term that is `then` if the condition holds, and else `otherwise`. Only one of them is evaluated."""
    return make(Op.IF, condition, lift(then), lift(otherwise), sort=lift(then).sort)


def to_whole(x: Term, mode: Mode) -> Term:
    """Return the term that rounds `x` to a whole number. Only proofs may hold it."""
    return make(Op.WHOLE, x, data=mode)


def floor(x: Term) -> Term:
    """Return the term that rounds `x` down to a whole number. Only proofs may hold it."""
    return to_whole(x, Mode.FLOOR)


def is_whole(x: Term) -> Term:
    """Return the condition that `x` is a whole number."""
    return make(Op.IS_WHOLE, x, sort=BOOL)


def month_start(month: Term) -> Term:
    """Return the term for the first day of a numbered month. Only proofs may hold it."""
    return make(Op.MONTH_START, month)


def no_value(sort: Sort) -> Term:
    """Return what Lean's `noValue` is. It stands where a calculation fails, which a statement rules out separately."""
    if sort in (NUMBER, BOOL):
        return FALSE if sort is BOOL else ZERO
    return make(Op.MISSING, data="", sort=sort)


def length(items: Term) -> Term:
    """Return the term for the number of items in a list."""
    return make(Op.LEN, items)


def item(items: Term, index: Operand) -> Term:
    """Return the term for the item of a list at an index that counts from 0."""
    assert isinstance(items.sort, ListSort)
    return make(Op.ITEM, items, lift(index), sort=items.sort.item)


def field(record: Term, name: str) -> Term:
    """Return the term for a record's field. Raises KeyError if it has none of that name."""
    assert isinstance(record.sort, RecordSort)
    return make(Op.FIELD, record, data=name, sort=dict(record.sort.fields)[name])


def list_of(items: Sequence[Term], sort: Sort) -> Term:
    """Return a list of items of one sort. A long one is a balanced join, so that a prover finds an item quickly."""
    if len(items) <= 8:
        return make(Op.LIST, *items, sort=ListSort(sort))
    cut = len(items) // 2
    return make(Op.JOIN, list_of(items[:cut], sort), list_of(items[cut:], sort), sort=ListSort(sort))


def bare(term: Term) -> Term:
    """Return the term inside any notes."""
    while term.op is Op.NOTE:
        term = term.args[0]
    return term


def all_of(conditions: Iterable[Term]) -> Term:
    """Return the conjunction of the conditions in their order, without repeats. Of none it is true."""
    return _joined(Op.AND, [c for c in dict.fromkeys(conditions) if c is not TRUE], TRUE)


def any_of(conditions: Iterable[Term]) -> Term:
    """Return the disjunction of the conditions in their order, without repeats. Of none it is false."""
    return _joined(Op.OR, [c for c in dict.fromkeys(conditions) if c is not FALSE], FALSE)


def total_of(amounts: Iterable[Term]) -> Term:
    """Return the sum of the amounts. Of none it is zero."""
    return _joined(Op.ADD, list(amounts), ZERO)


def _joined(op: Op, parts: list[Term], empty: Term) -> Term:
    """Join the parts by an operator: from the left if they are few, and else balanced so that depth stays small."""
    if len(parts) < 2:
        return parts[0] if parts else empty
    cut = len(parts) // 2 if len(parts) > 8 else -1
    return make(op, _joined(op, parts[:cut], empty), _joined(op, parts[cut:], empty), sort=empty.sort)


def conjuncts(condition: Term) -> list[Term]:
    """Return the parts of a conjunction, however it is bracketed."""
    return [t for t in walk([condition], into=lambda t: t.op is Op.AND) if t.op is not Op.AND and t is not TRUE]


def walk(roots: Iterable[Term], into: Callable[[Term], bool] = lambda _: True) -> Iterator[Term]:
    """Yield each distinct term once, after its arguments. The arguments of a term that fails `into` are skipped."""
    check_enforced()
    seen: set[Term] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        term, finished = stack.pop()
        if finished:
            yield term
        elif term not in seen:
            seen.add(term)
            stack.append((term, True))
            if into(term):
                stack.extend((arg, False) for arg in reversed(term.args))


def after(first: Sequence[Term], body: Term) -> Term:
    """Return a term with the value of `body` that fails if one of `first` does, even one that `body` does not read."""
    needed = [term for term in first if term.op not in (Op.CONST, Op.TEXT)]
    return make(Op.AFTER, *needed, body, sort=body.sort) if needed else body
