"""The exact evaluator: the value of a term for one case, or the reason why it has none.

Invariants:
- Every number is a `Fraction`. No float takes part.
- It fails exactly where the condition of `Definedness` is false, and it follows the same order. Where bounds on a
  real number settle nothing, that condition is false too, and it raises `Unsettled`.
- An operator of the proofs alone fails wherever Lean's total function would give a value with no meaning.
- The work for one term is bounded by a count of steps, not by time, so a result does not depend on the machine.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from proofmint.claims.core import arithmetic, limits
from proofmint.claims.core.arithmetic import Failure
from proofmint.claims.core.binding import Definition
from proofmint.claims.core.deadline import check_enforced
from proofmint.claims.core.errors import LimitReached, ProofmintError, Unsettled
from proofmint.claims.core.notes import ForeignTable, Note, NoteRole, Table, table_parts
from proofmint.claims.core.operators import OPERATORS, UnknownOperator
from proofmint.claims.core.operators.record import Metered
from proofmint.claims.core.recursion import SHALLOW, recursive
from proofmint.claims.core.terms import Op, Term

Value = Fraction | bool | str | tuple["Value", ...] | dict[str, "Value"]
_STRICT: dict[Op, Callable[..., Any]] = {
    op: one.evaluation for op, one in OPERATORS.items() if callable(one.evaluation)
}
_CONST, _BOUND = Op.CONST, Op.BOUND  # Looking a member up in an Enum is slow.
_STEPS_BETWEEN_LOOKS = 1_000  # at the clock
_METERED = {op: one.evaluation.function for op, one in OPERATORS.items() if isinstance(one.evaluation, Metered)}


class MissingInput(ProofmintError):
    """The calculation read an input that has no value."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class FailedAt(Failure):
    """A failure with the notes around it, innermost first."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.notes: list[Note] = []


class _UnsettledIn(Unsettled):
    """Its message names the innermost definition already."""


class Scope:
    """One call of a definition (its `frame`), or one turn of a loop inside it."""

    __slots__ = ("arguments", "bound", "frame", "known")

    def __init__(self, frame: "Scope | None" = None, bound: tuple[Any, ...] = ()) -> None:
        self.frame: Scope = frame or self
        self.bound = bound
        self.known: dict[Term, Any] = {}
        self.arguments: dict[Term, tuple[Term, Scope]] = {}


class Evaluator:
    """Remembers what it has worked out, so a definition is evaluated once for each distinct call."""

    def __init__(self, facts: Mapping[Term, Value], step_limit: int = limits.EVALUATION_STEPS) -> None:
        self.top = Scope()
        self.top.known.update(facts)
        self._step_limit = step_limit
        self._steps = self._next_look = 0
        self.frames: dict[tuple[Definition, tuple[tuple[Term, Scope], ...]], Scope] = {}

    def evaluate(self, term: Term) -> Any:
        """Return the value of a closed term, counting steps afresh. Raises Failure, MissingInput or LimitReached."""
        self._steps = self._next_look = 0
        try:
            return self.value(term, self.top)
        except RecursionError:
            raise LimitReached("the calculation nests too deeply; use a fold for long chains") from None

    def holds(self, condition: Term) -> bool:
        """Return whether a condition is true and nothing fails on the way. Raises MissingInput or LimitReached."""
        try:
            return self.evaluate(condition) is True
        except Failure:
            return False

    def value(self, term: Term, scope: Scope) -> Any:
        """Return the value of a term in a scope. It raises what `evaluate` does, and goes on with the same count."""
        if (op := term.op) is _CONST:
            return term.data
        if op is _BOUND:
            return scope.bound[term.data]
        known = scope.known if term.loose else scope.frame.known
        result = known.get(term)
        if result is None:
            self._steps += 1
            if self._steps > self._next_look:
                self.spend(0)
            result = known[term] = (self._work_out if term.depth <= SHALLOW else self._work_out_deep)(term, scope)
        return result

    def _work_out(self, term: Term, scope: Scope) -> Any:
        if (strict := _STRICT.get(term.op)) is not None:
            args = [self.value(arg, scope) for arg in term.args]
            self.charge_for(args)
            result = strict(*args) if term.data is None else strict(*args, term.data)
            self.charge_for([result])
            return result
        if (metered := _METERED.get(term.op)) is not None:
            operands = [self._operand(arg, scope) for arg in term.args]
            return metered(self, *operands) if term.data is None else metered(self, *operands, term.data)
        return self._form(term, scope)

    _work_out_deep = recursive(_work_out)
    _value_elsewhere = recursive(value)

    def _operand(self, term: Term, scope: Scope) -> Any:
        return partial(self.apply, term, scope) if term.op is Op.LAMBDA else self.value(term, scope)

    def spend(self, steps: int) -> None:
        """Count steps. Raises LimitReached once there are too many, and OutOfTime past an enforced deadline."""
        self._steps += steps
        if self._steps > self._next_look:
            if self._steps > self._step_limit:
                raise LimitReached(f"the calculation takes more than {self._step_limit:,} steps")
            check_enforced()
            self._next_look = min(self._steps + _STEPS_BETWEEN_LOOKS, self._step_limit)

    def charge_for(self, values: list[Any]) -> None:
        """Count the long numbers among `values`, as reducing one takes time with the square of its length."""
        for value in values:
            if type(value) is Fraction:
                above, below = value.as_integer_ratio()
                if (size := (abs(above) | below).bit_length()) > 2048:
                    arithmetic.check_size(size)
                    self.spend((size >> 11) + (min(size, 2 * below.bit_length()) >> 13) ** 2)

    def is_known(self, term: Term, scope: Scope) -> bool:
        """Return whether the term's value has been worked out."""
        return term.op is Op.CONST or term in (scope.known if term.loose else scope.frame.known)

    def frame_of(self, call: Term, scope: Scope) -> Scope:
        """Return the scope of a call's body. Calls with the same arguments share one, even if they were passed on."""
        frame = scope.frame
        arguments = tuple([frame.arguments.get(arg) or (arg, scope if arg.loose else frame) for arg in call.args])
        if (called := self.frames.get((call.data, arguments))) is None:
            called = self.frames[call.data, arguments] = Scope()
            called.arguments = dict(zip(call.data.variables, arguments, strict=True))
        return called

    def apply(self, function: Term, scope: Scope, *args: Any) -> Any:
        """Return the value of a loop's body for the values of its variables, outermost first."""
        self.spend(1)
        for _ in args:
            function = function.args[0]
        return self.value(function, Scope(scope.frame, args[::-1] + scope.bound))

    def _form(self, term: Term, scope: Scope) -> Any:
        """Evaluate a name, or an operator that chooses which of its arguments to evaluate."""
        args, op = term.args, term.op
        if op is Op.NOTE:
            try:
                return self.value(args[0], scope)
            except Failure as failure:
                located = failure if isinstance(failure, FailedAt) else FailedAt(failure)
                located.notes.append(term.data)
                raise located from None
            except Unsettled as unsettled:
                if term.data.role is NoteRole.DEFINITION and type(unsettled) is Unsettled:
                    raise _UnsettledIn(f"in `{term.data.text}` (line {term.data.place.line}), {unsettled}") from None
                raise
        if op is Op.VAR and term in scope.frame.arguments:
            return self._value_elsewhere(*scope.frame.arguments[term])
        match op:
            case Op.VAR | Op.MISSING:
                raise MissingInput(term.data)
            case Op.CALL:
                return self._value_elsewhere(term.data.body, self.frame_of(term, scope))
            case Op.AFTER:
                return [self.value(arg, scope) for arg in args][-1]
            case Op.AND:
                return self.value(args[0], scope) and self.value(args[1], scope)
            case Op.OR:
                return self.value(args[0], scope) or self.value(args[1], scope)
            case Op.IMPLIES:
                return not self.value(args[0], scope) or self.value(args[1], scope)
            case Op.IF:
                return self.value(args[1] if self.value(args[0], scope) else args[2], scope)
            case Op.TABLE:
                return self.value(args[min(2 * self.row_hit(term, scope) + 1, len(args) - 1)], scope)
            case Op.BRACKETS:
                return sum([rate * part for rate, part in self.bracket_parts(term, scope)], Fraction(0))
        raise UnknownOperator(op, "The evaluator")

    def row_hit(self, term: Term, scope: Scope) -> int:
        """Return the place of the row that gives a table its value. Raises Failure if none does, or two must not."""
        table: Table = term.data
        rows, otherwise = table_parts(term)
        hits = []
        for at, (condition, _) in enumerate(rows):
            if self.value(condition, scope):
                hits.append(at)
                if not table.unique:
                    break
        if len(hits) > 1:
            # A reader numbers its own rows, since it leaves out those that cannot hold.
            form = "`{1}`" if isinstance(table, ForeignTable) else "{0} ({1})"
            first, second = [form.format(at + 1, table.rows[at].label) for at in hits[:2]]
            raise Failure(f"rows {first} and {second} overlap")
        if not hits and otherwise is None:
            raise Unsettled(table.when_none) if table.is_unsettled else Failure(table.when_none)
        return hits[0] if hits else len(rows)

    def bracket_parts(self, term: Term, scope: Scope) -> list[tuple[Fraction, Fraction]]:
        """Return the rate and the amount of each bracket that is reached."""
        x = self.value(term.args[0], scope)
        starts = [start.data for start in term.args[1::2]]
        rows = zip(starts, [*starts[1:], x], term.args[2::2], strict=True)
        self.spend(len(starts))
        return [(self.value(rate, scope), min(x, end) - start) for start, end, rate in rows if x > start]
