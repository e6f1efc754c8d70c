import Proofmint.Theorems.Powers
import Proofmint.Theorems.Rounding
import Proofmint.Theorems.Sums
/-! Totals of rounded lines, and sums and loops that have a closed form. -/
namespace Proofmint
variable {n step : Rat}

private theorem sum_within {f g : Rat → Rat} {error : Rat} (whole : isWhole n) (nonneg : 0 ≤ n)
    (near : ∀ i, f i - error ≤ g i ∧ g i ≤ f i + error) :
    sumBelow n f - n * error ≤ sumBelow n g ∧ sumBelow n g ≤ sumBelow n f + n * error := by
  have low := sum_monotone (n := n) fun i _ => (near i).1
  have high := sum_monotone (n := n) fun i _ => (near i).2
  rw [sum_sub, sum_const, passes_of_whole whole nonneg] at low
  rw [sum_add, sum_const, passes_of_whole whole nonneg] at high
  exact ⟨low, high⟩

/-- Rounding each line to the nearest step moves the total by at most half a step a line. -/
theorem sum_round_nearest_error {mode : Mode} (nearest : mode.isNearest) (whole : isWhole n) (nonneg : 0 ≤ n)
    (positive : 0 < step) (line : Rat → Rat) :
    let rounded := sumBelow n fun i => round (line i) step mode
    sumBelow n line - n * (step / 2) ≤ rounded ∧ rounded ≤ sumBelow n line + n * (step / 2) :=
  sum_within whole nonneg fun i => round_nearest_error nearest (line i) positive

/-- Rounding each line in any mode moves the total by at most one step a line. -/
theorem sum_round_error (mode : Mode) (whole : isWhole n) (nonneg : 0 ≤ n) (positive : 0 < step) (line : Rat → Rat) :
    let rounded := sumBelow n fun i => round (line i) step mode
    sumBelow n line - n * step ≤ rounded ∧ rounded ≤ sumBelow n line + n * step :=
  sum_within whole nonneg fun i => (round_error mode (line i) positive).imp Rat.le_of_lt Rat.le_of_lt

/-- A total of rounded lines needs no rounding of its own. -/
theorem sum_round_is_multiple (mode : Mode) (n : Rat) (nonzero : step ≠ 0) (line : Rat → Rat) :
    isWhole ((sumBelow n fun i => round (line i) step mode) / step) :=
  sum_div n _ step ▸ isWhole_sum fun i _ => round_is_multiple mode (line i) nonzero

/-- The changes of a balance add up to its closing value less its opening value. -/
theorem sum_of_changes (whole : isWhole n) (nonneg : 0 ≤ n) (balance : Rat → Rat) :
    sumBelow n (fun i => balance (i + 1) - balance i) = balance n - balance 0 := by
  refine whole_induction (fun k => sumBelow k (fun i => balance (i + 1) - balance i) = balance k - balance 0)
    Rat.sub_self.symm (fun k whole nonneg soFar => ?_) whole nonneg
  rw [sum_add_one whole nonneg, soFar]
  grind only

/-- Payments that rise by a fixed amount. -/
theorem arithmetic_series (whole : isWhole n) (nonneg : 0 ≤ n) (first rise : Rat) :
    sumBelow n (fun i => first + i * rise) = n * first + n * (n - 1) / 2 * rise := by
  have := sum_of_changes whole nonneg fun k => k * first + k * (k - 1) / 2 * rise
  rw [sum_congr (g := fun i => first + i * rise) fun i _ => by grind only] at this
  rw [this]
  grind only

/-- Payments that grow by a fixed factor. -/
theorem geometric_series (whole : isWhole n) (nonneg : 0 ≤ n) (factor : Rat) :
    sumBelow n (power factor) * (factor - 1) = power factor n - 1 := by
  have := sum_of_changes whole nonneg (power factor)
  rw [power_zero] at this
  rw [← this, ← sum_mul]
  refine sum_congr fun i place => ?_
  have ⟨whole, nonneg, _⟩ := isPlace_iff.1 place
  rw [power_add_one whole (.inl nonneg), Rat.sub_eq_add_neg, Rat.mul_add, Rat.mul_neg, Rat.mul_one, Rat.sub_eq_add_neg]

/-- A balance that grows by `factor` and then takes `payment` in each period; a loan's payment is negative. -/
theorem annuity_balance (whole : isWhole n) (nonneg : 0 ≤ n) (opening factor payment : Rat) :
    iterate n opening (fun balance _ => balance * factor + payment) =
      opening * power factor n + payment * sumBelow n (power factor) := by
  refine whole_induction (fun k => iterate k opening (fun balance _ => balance * factor + payment) =
    opening * power factor k + payment * sumBelow k (power factor)) ?_ (fun k whole nonneg soFar => ?_) whole nonneg
  · rw [iterate_zero, power_zero, sum_zero, Rat.mul_one, Rat.mul_zero, Rat.add_zero]
  · have := geometric_series whole nonneg factor
    rw [iterate_add_one whole nonneg, soFar, sum_add_one whole nonneg, power_add_one whole (.inl nonneg)]
    grind only

end Proofmint
