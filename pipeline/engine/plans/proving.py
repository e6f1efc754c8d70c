"""Has Z3 prove each plan before it runs. The kernel asks for those theorems."""

import threading

from proofmint.claims.core.deadline import Deadline
from proofmint.claims.core.errors import CheckerUnavailable, Disagreement, LimitReached, OutOfTime
from proofmint.claims.lower.loops.bodies import PlanRequest
from proofmint.claims.lower.plan import Plan
from proofmint.claims.lower.running import PlanRunner
from proofmint.pipeline.engine.plans.choice import PlanDrafter
from proofmint.pipeline.kernel.rows import check_plan
from proofmint.pipeline.kernel.theorems import Theorem
from proofmint.z3_checks.plan import WrongPlan
from proofmint.z3_checks.process import Z3


class PlanProver(PlanDrafter):
    """Answers requests with proved plans, and keeps their theorems. Any thread may use it, as `proving` guards Z3."""

    def __init__(self, z3: Z3, proving: threading.Lock, seconds: float) -> None:
        """Take the time for each plan."""
        super().__init__(proving)
        self._z3, self._seconds = z3, seconds
        self.theorems: dict[Plan, Theorem] = {}
        self.is_closed = False

    def choose(self, request: PlanRequest) -> PlanRunner | None:
        """Return a proved plan for all lanes or for some, or None if there is none. Raise CheckerUnavailable."""
        if self.is_closed:
            raise CheckerUnavailable("the run was stopped")
        return super().choose(request)

    def admits(self, plan: Plan) -> bool:
        """Return whether Z3 proves a plan in time. Raise CheckerUnavailable."""
        try:
            self.theorems[plan] = check_plan(self._z3, plan, Deadline.after(self._seconds))
        except (LimitReached, OutOfTime, RecursionError):
            return False
        except WrongPlan as wrong:
            raise Disagreement(f"a plan for the rows is not proved, as {str(wrong)[:600]}") from None
        return True
