import Proofmint.Theorems.Roots
import Proofmint.Theorems.Rounding
/-! `root` is correctly rounded. The true root may be irrational, so it is pinned between rationals. -/
namespace Proofmint
variable {x y n step : Rat}

private theorem power_order (whole : isWhole n) (degree : 1 ≤ n) (nonnegX : 0 ≤ x) (nonnegY : 0 ≤ y) :
    (x < y → power x n < power y n) ∧ (y < x → power y n < power x n) ∧ (x = y → power x n = power y n) :=
  have positive : 0 < n := Std.lt_of_lt_of_le (by decide) degree
  ⟨power_strictly_monotone whole positive nonnegX, power_strictly_monotone whole positive nonnegY, congrArg (power · n)⟩

/-- The rational that `root` rounds in place of the root of `x`. -/
private def standIn (x n : Rat) : Rat :=
  let low := rootFloor x n
  let tie := power (low + 0.5) n
  low + bif power low n == x then 0 else bif x < tie then 0.25 else bif x == tie then 0.5 else 0.75

/-- Between a whole number and a tie, every mode rounds all values alike. -/
private theorem toWhole_same_side (mode : Mode) {low : Rat} (whole : isWhole low) (nonneg : 0 ≤ low)
    (side : low < x ∧ x < low + 0.5 ∧ low < y ∧ y < low + 0.5 ∨
      low + 0.5 < x ∧ x < low + 1 ∧ low + 0.5 < y ∧ y < low + 1) :
    toWhole mode x = toWhole mode y := by
  have floorX : floor x = low := floor_eq whole (by grind only) (by grind only)
  have floorY : floor y = low := floor_eq whole (by grind only) (by grind only)
  have tests : 0 < x - low ∧ 0 < y - low ∧ 0 < x ∧ 0 < y ∧ ¬x < 0 ∧ ¬y < 0 ∧ x - low ≠ 0.5 ∧ y - low ≠ 0.5 ∧
      (0.5 < x - low ↔ 0.5 < y - low) := by grind only
  have same : mode.goesAbove x = mode.goesAbove y := by
    have ⟨_, _, _, _, _, _, noTieX, noTieY, _⟩ := tests
    clear side tests
    cases mode <;> simp only [Mode.goesAbove, ← floor_eq_intCast, beq_eq_false_iff_ne.2 noTieX,
      beq_eq_false_iff_ne.2 noTieY, Bool.false_and, *]
  rw [toWhole_eq, toWhole_eq, same, floorX, floorY]

private theorem standIn_rounds (mode : Mode) (whole : isWhole n) (degree : 1 ≤ n) (nonnegX : 0 ≤ x) (nonnegY : 0 ≤ y) :
    (power y n ≤ x → toWhole mode y ≤ toWhole mode (standIn x n)) ∧
      (x ≤ power y n → toWhole mode (standIn x n) ≤ toWhole mode y) := by
  have nonneg := rootFloor_nonneg x n
  have ⟨fromLow, toHigh⟩ := rootFloor_brackets nonnegX whole degree
  have alike := @toWhole_same_side y (standIn x n) mode _ (isWhole_rootFloor x n) nonneg
  have atLow := power_order whole degree nonnegY nonneg
  have atTie := power_order whole degree nonnegY (y := rootFloor x n + 0.5) (Rat.add_nonneg nonneg (by decide +kernel))
  have atHigh := power_order whole degree nonnegY (y := rootFloor x n + 1) (Rat.add_nonneg nonneg (by decide))
  have up := @toWhole_monotone y (standIn x n) mode
  have down := @toWhole_monotone (standIn x n) y mode
  have value : standIn x n = rootFloor x n + if power (rootFloor x n) n = x then 0
      else if x < power (rootFloor x n + 0.5) n then 0.25
      else if x = power (rootFloor x n + 0.5) n then 0.5 else 0.75 := by
    simp only [standIn, Bool.cond_eq_ite, beq_iff_eq, decide_eq_true_eq]
  generalize power (rootFloor x n + 0.5) n = tie, power (rootFloor x n + 1) n = next, power (rootFloor x n) n = least,
    power y n = raised at *
  grind (splits := 30) only

/-- `root` rounds no lower than any number under the true root, and no higher than any number over it. -/
theorem root_correctly_rounded (mode : Mode) (whole : isWhole n) (degree : 1 ≤ n) (positive : 0 < step)
    (nonnegX : 0 ≤ x) (nonnegY : 0 ≤ y) :
    (power y n ≤ x → round y step mode ≤ root x n step mode) ∧
      (x ≤ power y n → root x n step mode ≤ round y step mode) := by
  have scale := power_pos positive n
  have div_nonneg {a b : Rat} (nonneg : 0 ≤ a) (positive : 0 < b) : 0 ≤ a / b :=
    Rat.mul_nonneg nonneg (Rat.le_of_lt (Rat.inv_pos.2 positive))
  have scaled : power (y / step) n = power y n / power step n := by
    rw [← Rat.mul_div_cancel (a := power (y / step) n) (Rat.ne_of_gt scale),
      ← power_mul whole (Rat.le_trans (by decide) degree), Rat.div_mul_cancel (Rat.ne_of_gt positive)]
  have ⟨under, over⟩ := standIn_rounds mode whole degree (div_nonneg nonnegX scale) (div_nonneg nonnegY positive)
  rw [scaled] at under over
  exact ⟨fun le => Rat.mul_le_mul_of_nonneg_right (under (div_le_div_right le scale)) (Rat.le_of_lt positive),
    fun le => Rat.mul_le_mul_of_nonneg_right (over (div_le_div_right le scale)) (Rat.le_of_lt positive)⟩

/-- Where the true root is rational, `root` is that number rounded. -/
theorem root_of_power (mode : Mode) (whole : isWhole n) (degree : 1 ≤ n) (positive : 0 < step) (nonneg : 0 ≤ y) :
    root (power y n) n step mode = round y step mode :=
  have ⟨under, over⟩ := root_correctly_rounded mode whole degree positive (power_nonneg nonneg n) nonneg
  Rat.le_antisymm (over Rat.le_refl) (under Rat.le_refl)

end Proofmint
