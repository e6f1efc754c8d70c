import Proofmint.Theorems.Loops
/-! Sums and counts over lists of any length. -/
namespace Proofmint
variable {i k n : Rat} {f g : Rat → Rat} {p q : Rat → Bool}

theorem sum_zero (f : Rat → Rat) : sumBelow 0 f = 0 := rfl
theorem sum_passes (n : Rat) (f : Rat → Rat) : sumBelow (passes n) f = sumBelow n f := iterate_passes _ _ _

theorem sum_add_one (whole : isWhole k) (nonneg : 0 ≤ k) (f : Rat → Rat) :
    sumBelow (k + 1) f = sumBelow k f + f k := iterate_add_one whole nonneg _ _

theorem sum_step (place : isPlace k n) (f : Rat → Rat) : sumBelow (k + 1) f = sumBelow k f + f k :=
  iterate_step place _ _

/-- Equal lines have equal totals. -/
theorem sum_congr (same : ∀ i, isPlace i n → f i = g i) : sumBelow n f = sumBelow n g :=
  iterate_related Eq rfl fun k _ _ place soFar => by rw [soFar, same k place]

/-- Totals of two columns add up to the total of their sum. -/
theorem sum_add (n : Rat) (f g : Rat → Rat) : sumBelow n (fun i => f i + g i) = sumBelow n f + sumBelow n g := by
  rw [← sum_passes n f, ← sum_passes n g]
  refine iterate_invariant (fun k total => total = sumBelow k f + sumBelow k g) (Rat.add_zero 0).symm
    fun k _ place soFar => ?_
  rw [soFar, sum_step place, sum_step place]
  grind only

/-- A rate on each line is that rate on the total. -/
theorem sum_mul (n : Rat) (f : Rat → Rat) (c : Rat) : sumBelow n (fun i => f i * c) = sumBelow n f * c :=
  iterate_related (fun a b => a = b * c) (Rat.zero_mul c).symm fun _ _ _ _ soFar => by rw [soFar, Rat.add_mul]

theorem mul_sum (n c : Rat) (f : Rat → Rat) : sumBelow n (fun i => c * f i) = c * sumBelow n f := by
  simp only [Rat.mul_comm c, sum_mul]

theorem sum_div (n : Rat) (f : Rat → Rat) (c : Rat) : sumBelow n (fun i => f i / c) = sumBelow n f / c :=
  sum_mul n f c⁻¹

theorem sum_neg (n : Rat) (f : Rat → Rat) : sumBelow n (fun i => -f i) = -sumBelow n f :=
  iterate_related (fun a b : Rat => a = -b) rfl fun _ _ _ _ soFar => by rw [soFar, Rat.neg_add]

theorem sum_sub (n : Rat) (f g : Rat → Rat) : sumBelow n (fun i => f i - g i) = sumBelow n f - sumBelow n g := by
  simp only [Rat.sub_eq_add_neg, sum_add, sum_neg]

theorem sum_const (n c : Rat) : sumBelow n (fun _ => c) = passes n * c :=
  iterate_invariant (fun k total => total = k * c) (Rat.zero_mul c).symm fun _ _ _ soFar => by
    rw [soFar, Rat.add_mul, Rat.one_mul]

/-- Raising lines never lowers the total. -/
theorem sum_monotone (le : ∀ i, isPlace i n → f i ≤ g i) : sumBelow n f ≤ sumBelow n g :=
  iterate_related (fun a b : Rat => a ≤ b) Rat.le_refl fun k _ _ place soFar =>
    Rat.le_trans (Rat.add_le_add_right.2 soFar) (Rat.add_le_add_left.2 (le k place))

/-- Bounds on each line, times the number of lines, bound the total. -/
theorem sum_bounds {low high : Rat} (within : ∀ i, isPlace i n → low ≤ f i ∧ f i ≤ high) :
    passes n * low ≤ sumBelow n f ∧ sumBelow n f ≤ passes n * high := by
  rw [← sum_const, ← sum_const]
  exact ⟨sum_monotone fun i place => (within i place).1, sum_monotone fun i place => (within i place).2⟩

theorem sum_nonneg (nonneg : ∀ i, isPlace i n → 0 ≤ f i) : 0 ≤ sumBelow n f := by
  have := sum_monotone nonneg
  rwa [sum_const, Rat.mul_zero] at this

theorem isWhole_sum (whole : ∀ i, isPlace i n → isWhole (f i)) : isWhole (sumBelow n f) :=
  iterate_invariant (fun _ total => isWhole total) isWhole_zero fun k _ place soFar =>
    isWhole_add soFar (whole k place)

/-- With no negative line, a running total never passes the final one. -/
theorem running_total_le_sum (nonneg : ∀ i, isPlace i n → 0 ≤ f i) (whole : isWhole k) (start : 0 ≤ k)
    (le : k ≤ n) : sumBelow k f ≤ sumBelow n f := by
  have inRange := Rat.le_trans start le
  rw [← sum_passes n, passes_of_nonneg inRange]
  refine whole_induction_from (fun j => j ≤ n → sumBelow k f ≤ sumBelow j f) (fun _ => Rat.le_refl)
    (fun j wholeJ after soFar below => ?_) whole (isWhole_floor n) (le_floor whole le) (floor_le n)
  have place := isPlace_iff.2 ⟨wholeJ, Rat.le_trans start after, below⟩
  have := nonneg j place
  rw [sum_step place]
  grind only

/-- With no negative line, no line is more than the total. -/
theorem line_le_sum (nonneg : ∀ i, isPlace i n → 0 ≤ f i) (place : isPlace i n) : f i ≤ sumBelow n f := by
  have ⟨whole, start, le⟩ := isPlace_iff.1 place
  have upTo := running_total_le_sum nonneg (isWhole_add_one whole) (by grind only) le
  have : 0 ≤ sumBelow i f := sum_nonneg fun j early => nonneg j (by rw [isPlace_iff] at *; grind only)
  rw [sum_step place] at upTo
  grind only

/-- Raising one line, and lowering none, raises the total. -/
theorem sum_strictly_monotone (le : ∀ i, isPlace i n → f i ≤ g i) (place : isPlace i n) (lt : f i < g i) :
    sumBelow n f < sumBelow n g := by
  have := line_le_sum (f := fun i => g i - f i) (fun j place => (Rat.le_iff_sub_nonneg _ _).1 (le j place)) place
  rw [sum_sub] at this
  grind only

theorem count_zero (p : Rat → Bool) : countBelow 0 p = 0 := rfl
theorem count_passes (n : Rat) (p : Rat → Bool) : countBelow (passes n) p = countBelow n p := sum_passes _ _

theorem count_add_one (whole : isWhole k) (nonneg : 0 ≤ k) (p : Rat → Bool) :
    countBelow (k + 1) p = countBelow k p + if p k then 1 else 0 := by
  rw [← Bool.cond_eq_ite]
  exact sum_add_one whole nonneg _

theorem count_congr (same : ∀ i, isPlace i n → (p i ↔ q i)) : countBelow n p = countBelow n q :=
  sum_congr fun i place => by rw [Bool.eq_iff_iff.2 (same i place)]

private theorem indicator_le : ∀ {a b : Bool}, (a → b) → (bif a then 1 else 0 : Rat) ≤ bif b then 1 else 0 := by
  decide

theorem isWhole_count (n : Rat) (p : Rat → Bool) : isWhole (countBelow n p) :=
  isWhole_sum fun i _ => by cases p i <;> rfl

/-- A count lies between zero and the length. -/
theorem count_bounds (n : Rat) (p : Rat → Bool) : 0 ≤ countBelow n p ∧ countBelow n p ≤ passes n := by
  have := sum_bounds (n := n) (f := fun i => bif p i then 1 else 0) (low := 0) (high := 1)
    fun i _ => by cases p i <;> decide
  rwa [Rat.mul_zero, Rat.mul_one] at this

theorem count_le (nonneg : 0 ≤ n) (p : Rat → Bool) : countBelow n p ≤ n :=
  Rat.le_trans (count_bounds n p).2 (passes_of_nonneg nonneg ▸ floor_le n)

/-- A weaker condition counts at least as many. -/
theorem count_monotone (weaker : ∀ i, isPlace i n → p i → q i) : countBelow n p ≤ countBelow n q :=
  sum_monotone fun i place => indicator_le (weaker i place)

theorem count_strictly_monotone (weaker : ∀ i, isPlace i n → p i → q i) (place : isPlace i n)
    (fails : p i = false) (holds : q i) : countBelow n p < countBelow n q :=
  sum_strictly_monotone (fun i place => indicator_le (weaker i place)) place (by rw [fails, holds]; decide)

theorem running_count_le (p : Rat → Bool) (whole : isWhole k) (nonneg : 0 ≤ k) (le : k ≤ n) :
    countBelow k p ≤ countBelow n p :=
  running_total_le_sum (fun i _ => by cases p i <;> decide) whole nonneg le

end Proofmint
