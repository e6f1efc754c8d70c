import Proofmint.Certificate.Checker
/-! A small certificate that the checker accepts, and the nearest wrong ones, which it does not. -/
namespace Proofmint.Certificate
open Polynomial

/-- With the atom `x - 1`, and the facts `1 ≤ x` and `x ≤ limit`. The one lemma comes first. -/
private noncomputable def accepts (limit : Nat) (first : Lemma) (last : Refutation) : Bool :=
  check (.leaf (term false 1 1 (term true 1 0 zero)))
    (.branch 1 (.leaf (.le (.constant (.natural 1)) (.unknown 0))) (.leaf (.le (.unknown 0) (.constant (.natural limit)))))
    (.leaf first) 1 last

private def atLeastOne : Lemma := .settles 0 (.fact 0 (.against 1 (.belowZero 0)))

example : accepts 0 atLeastOne (.fact 1 (.against 1 (.atLeastZero 0))) = true := by decide +kernel

-- `x = 1` meets both facts.
example : accepts 1 atLeastOne (.fact 1 (.against 1 (.atLeastZero 0))) = false := by decide +kernel
-- The case does not assume that literal.
example : accepts 1 atLeastOne (.fact 0 (.against 1 (.belowZero 0))) = false := by decide +kernel
-- A lemma cannot cite itself.
example : accepts 1 (.excludes 0 (.learned 0)) (.learned 0) = false := by decide +kernel
-- No times a strict bound is not strict.
example : accepts 1 (.excludes 2 (.absurd (.add 0 (.belowZero 0) .nothing))) (.learned 0) = false := by decide +kernel

-- `0 < x` gives `1 ≤ x` for a whole unknown (monomial 2), and not for any number (monomial 1).
example : (Deduction.cut (term false 1 2 (term true 1 0 zero)) 1 (.belowZero 0)).isValid (.leaf (term true 1 2 zero)) = true := by
  decide +kernel
example : (Deduction.cut (term false 1 1 (term true 1 0 zero)) 1 (.belowZero 0)).isValid (.leaf (term true 1 1 zero)) = false := by
  decide +kernel

-- In base 16, `x - 17` packs to the same number as `-1`, but its digits do not fit.
example : (Multiples.more 1 (.atLeastZero 0) .done).isAbsurd (.leaf (term false 1 1 (term true 17 0 zero))) 4 1 0 0 0 0 false = false := by
  decide +kernel

end Proofmint.Certificate
