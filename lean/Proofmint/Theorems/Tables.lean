import Proofmint.Spec.Numbers
/-! Rate tables: `brackets`, where each rate applies to its own slice, and steps, where one row applies. -/
namespace Proofmint
variable {x y low high : Rat} {rows : List (Rat × Rat)}

/-- No threshold is below an earlier one. For a table of numerals, `by decide +kernel` shows it. -/
abbrev ThresholdsAscend (rows : List (Rat × Rat)) : Prop := rows.Pairwise fun a b => a.1 ≤ b.1

private theorem max_cases (x t : Rat) : x ≤ t ∧ max x t = t ∨ t ≤ x ∧ max x t = x := by
  rw [Rat.max_def]
  split
  next le => exact .inl ⟨le, rfl⟩
  next notLe => exact .inr ⟨Rat.le_total.resolve_left notLe, rfl⟩

/-- Nothing is due up to the lowest threshold. -/
theorem brackets_zero_below (below : ∀ row ∈ rows, x ≤ row.1) : brackets x rows = 0 := by
  induction rows with
  | nil => rfl
  | cons row rest soFar =>
    have ⟨first, others⟩ := List.forall_mem_cons.1 below
    cases rest with
    | nil => simp only [brackets, Rat.max_def, if_pos first, Rat.sub_self, Rat.mul_zero]
    | cons next rest =>
      simp only [brackets, soFar others, Rat.max_def, if_pos first, if_pos (others next List.mem_cons_self),
        Rat.sub_self, Rat.mul_zero, Rat.add_zero]

/-- The part of a raise from `x` to `y` that lies above `threshold`. -/
def raiseAbove (threshold x y : Rat) : Rat := max y threshold - max x threshold

private theorem raiseAbove_bounds (t : Rat) (le : x ≤ y) : 0 ≤ raiseAbove t x y ∧ raiseAbove t x y ≤ y - x := by
  have := max_cases x t
  have := max_cases y t
  unfold raiseAbove
  grind only

private theorem raiseAbove_shrinks {s t : Rat} (le : x ≤ y) (ascend : s ≤ t) :
    0 ≤ raiseAbove s x y - raiseAbove t x y := by
  simp only [raiseAbove, Rat.max_def]
  grind only

/-- The part of a raise above the first threshold is charged between the lowest and the highest rate. -/
theorem brackets_rise_between {first : Rat × Rat} (ascend : ThresholdsAscend (first :: rows))
    (rates : ∀ row ∈ first :: rows, low ≤ row.2 ∧ row.2 ≤ high) (le : x ≤ y) :
    low * raiseAbove first.1 x y ≤ brackets y (first :: rows) - brackets x (first :: rows) ∧
      brackets y (first :: rows) - brackets x (first :: rows) ≤ high * raiseAbove first.1 x y := by
  induction rows generalizing first with
  | nil =>
    have ⟨atLeast, atMost⟩ := rates first List.mem_cons_self
    have part := (raiseAbove_bounds first.1 le).1
    rw [show brackets y [first] - brackets x [first] = first.2 * raiseAbove first.1 x y by
      simp only [brackets, raiseAbove]; grind only]
    exact ⟨Rat.mul_le_mul_of_nonneg_right atLeast part, Rat.mul_le_mul_of_nonneg_right atMost part⟩
  | cons next rest soFar =>
    have ⟨⟨atLeast, atMost⟩, others⟩ := List.forall_mem_cons.1 rates
    have ⟨lowest, later⟩ := List.pairwise_cons.1 ascend
    have slice := raiseAbove_shrinks le (lowest next List.mem_cons_self)
    have fromLow := Rat.mul_le_mul_of_nonneg_right atLeast slice
    have toHigh := Rat.mul_le_mul_of_nonneg_right atMost slice
    have above := soFar later others
    simp only [brackets, raiseAbove] at fromLow toHigh above ⊢
    clear soFar rates others lowest later slice ascend
    grind only

private theorem brackets_rise (ascend : ThresholdsAscend rows) (top : 0 ≤ high)
    (rates : ∀ row ∈ rows, 0 ≤ row.2 ∧ row.2 ≤ high) (le : x ≤ y) :
    0 ≤ brackets y rows - brackets x rows ∧ brackets y rows - brackets x rows ≤ high * (y - x) := by
  cases rows with
  | nil =>
    simp only [brackets, Rat.sub_self]
    exact ⟨Rat.le_refl, Rat.mul_nonneg top ((Rat.le_iff_sub_nonneg x y).1 le)⟩
  | cons first rest =>
    have ⟨atLeast, atMost⟩ := brackets_rise_between ascend rates le
    rw [Rat.zero_mul] at atLeast
    exact ⟨atLeast, Rat.le_trans atMost (Rat.mul_le_mul_of_nonneg_left (raiseAbove_bounds _ le).2 top)⟩

private theorem exists_top_rate (rows : List (Rat × Rat)) : ∃ top, 0 ≤ top ∧ ∀ row ∈ rows, row.2 ≤ top := by
  induction rows with
  | nil => exact ⟨0, Rat.le_refl, nofun⟩
  | cons row rest soFar =>
    obtain ⟨top, nonneg, bound⟩ := soFar
    rcases Rat.le_total (a := row.2) (b := top) with lower | higher
    · exact ⟨top, nonneg, List.forall_mem_cons.2 ⟨lower, bound⟩⟩
    · exact ⟨row.2, Rat.le_trans nonneg higher,
        List.forall_mem_cons.2 ⟨Rat.le_refl, fun other member => Rat.le_trans (bound other member) higher⟩⟩

/-- With no negative rate, a raise never lowers what is due. -/
theorem brackets_monotone (ascend : ThresholdsAscend rows) (rates : ∀ row ∈ rows, 0 ≤ row.2) (le : x ≤ y) :
    brackets x rows ≤ brackets y rows :=
  have ⟨_, nonneg, bound⟩ := exists_top_rate rows
  (Rat.le_iff_sub_nonneg _ _).2
    (brackets_rise ascend nonneg (fun row member => ⟨rates row member, bound row member⟩) le).1

/-- A raise adds at most the top rate times the raise: the schedule has no cliff. -/
theorem brackets_rise_le_top_rate (ascend : ThresholdsAscend rows) (top : 0 ≤ high)
    (rates : ∀ row ∈ rows, 0 ≤ row.2 ∧ row.2 ≤ high) (le : x ≤ y) :
    brackets y rows - brackets x rows ≤ high * (y - x) :=
  (brackets_rise ascend top rates le).2

/-- With no negative threshold or rate, what is due lies between nothing and the top rate on the whole. -/
theorem brackets_bounds (ascend : ThresholdsAscend rows) (thresholds : ∀ row ∈ rows, 0 ≤ row.1) (top : 0 ≤ high)
    (rates : ∀ row ∈ rows, 0 ≤ row.2 ∧ row.2 ≤ high) (nonneg : 0 ≤ x) :
    0 ≤ brackets x rows ∧ brackets x rows ≤ high * x := by
  simpa only [brackets_zero_below thresholds, Rat.sub_eq_add_neg, Rat.neg_zero, Rat.add_zero]
    using brackets_rise ascend top rates nonneg

/-- A schedule as textbooks write it: each rate times the part of `x` between its threshold and the next. -/
def sumOfSlices (x : Rat) : List (Rat × Rat) → Rat
  | [] => 0
  | [(threshold, rate)] => rate * max 0 (x - threshold)
  | (threshold, rate) :: next :: rows => rate * max 0 (min x next.1 - threshold) + sumOfSlices x (next :: rows)

/-- `brackets` is the textbook sum. -/
theorem brackets_eq_sumOfSlices (ascend : ThresholdsAscend rows) (x : Rat) : brackets x rows = sumOfSlices x rows := by
  induction rows with
  | nil => rfl
  | cons row rest soFar =>
    have ⟨lowest, later⟩ := List.pairwise_cons.1 ascend
    cases rest with
    | nil =>
      refine congrArg (row.2 * ·) ?_
      simp only [Rat.max_def]
      grind only
    | cons next rest =>
      have ordered := lowest next List.mem_cons_self
      rw [brackets, sumOfSlices, soFar later]
      refine congrArg (row.2 * · + _) ?_
      clear soFar lowest later ascend
      simp only [Rat.max_def, Rat.min_def]
      grind only

/-- A `steps` table, lowest row first. On a written list it unfolds to a chain of tests from the top row down. -/
def stepTable (x below : Rat) (rows : List (Rat × Rat)) : Rat :=
  rows.foldl (fun lower row => bif row.1 ≤ x then row.2 else lower) below

/-- One test of such a chain. The conditions are free, so this also covers a row written `over`. -/
theorem step_row_monotone {reachedX reachedY : Bool} {value lowerX lowerY : Rat} (reached : reachedX → reachedY)
    (lower : lowerX ≤ lowerY) (ascends : lowerY ≤ value) :
    (bif reachedX then value else lowerX) ≤ (bif reachedY then value else lowerY) ∧
      (bif reachedY then value else lowerY) ≤ value :=
  match reachedX, reachedY, reached with
  | true, true, _ => ⟨Rat.le_refl, Rat.le_refl⟩
  | false, true, _ => ⟨Rat.le_trans lower ascends, Rat.le_refl⟩
  | false, false, _ => ⟨lower, ascends⟩
  | true, false, reached => nomatch reached rfl

/-- If the values ascend, more never lands on a lower value. -/
theorem stepTable_monotone {below : Rat} (ascend : rows.Pairwise fun a b => a.2 ≤ b.2)
    (least : ∀ row ∈ rows, below ≤ row.2) (le : x ≤ y) : stepTable x below rows ≤ stepTable y below rows := by
  suffices ∀ lowerX lowerY, lowerX ≤ lowerY → (∀ row ∈ rows, lowerY ≤ row.2) →
    stepTable x lowerX rows ≤ stepTable y lowerY rows from this _ _ Rat.le_refl least
  clear least
  induction ascend with
  | nil => exact fun _ _ lower _ => lower
  | @cons row rest lowest _ soFar =>
    intro lowerX lowerY lower least
    have ⟨ordered, atMost⟩ := step_row_monotone (reachedX := row.1 ≤ x) (reachedY := row.1 ≤ y)
      (fun reached => decide_eq_true (Rat.le_trans (of_decide_eq_true reached) le)) lower (least row List.mem_cons_self)
    exact soFar _ _ ordered fun later member => Rat.le_trans atMost (lowest later member)

/-- The table gives the value of the last row whose threshold is reached. -/
theorem stepTable_eq_row {earlier later : List (Rat × Rat)} {row : Rat × Rat} (below : Rat) (reached : row.1 ≤ x)
    (last : ∀ other ∈ later, x < other.1) : stepTable x below (earlier ++ row :: later) = row.2 := by
  rw [stepTable, List.foldl_append, List.foldl_cons, decide_eq_true reached]
  refine List.foldlRecOn (motive := (· = row.2)) later _ rfl fun _ soFar other member => ?_
  rwa [decide_eq_false (Rat.not_le.2 (last other member))]

end Proofmint
