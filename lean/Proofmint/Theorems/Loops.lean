import Proofmint.Spec.Lists
import Proofmint.Theorems.Whole
/-! Loops: their places, their steps, and induction over them. -/
namespace Proofmint
variable {α β : Type} {i k n : Rat}

/-- `index` is one of 0, 1, … below `count`. -/
def isPlace (index count : Rat) : Bool := isWhole index && 0 ≤ index && index + 1 ≤ count

/-- How many times a loop of `count` runs: `count` itself, if that is the length of a list. -/
def passes (count : Rat) : Rat := (count.floor.toNat : Nat)

theorem isPlace_iff : isPlace i n ↔ isWhole i ∧ 0 ≤ i ∧ i + 1 ≤ n := by
  simp only [isPlace, Bool.and_eq_true, decide_eq_true_eq, and_assoc]

theorem not_isPlace_zero (i : Rat) : ¬isPlace i 0 := by
  rw [isPlace_iff]
  grind only

theorem isPlace_add_one (whole : isWhole k) (nonneg : 0 ≤ k) : isPlace i (k + 1) ↔ isPlace i k ∨ i = k := by
  have := fun wholeI : isWhole i => whole_gap wholeI whole
  simp only [isPlace_iff]
  grind only

theorem isWhole_passes (n : Rat) : isWhole (passes n) := isWhole_natCast _
theorem passes_nonneg (n : Rat) : 0 ≤ passes n := Rat.natCast_nonneg

theorem passes_of_nonneg (nonneg : 0 ≤ n) : passes n = floor n :=
  congrArg Int.cast (Int.toNat_of_nonneg (Rat.le_floor_iff.2 nonneg))

theorem passes_of_nonpos (nonpos : n ≤ 0) : passes n = 0 :=
  congrArg Nat.cast (Int.toNat_of_nonpos (Rat.floor_monotone nonpos))

theorem passes_of_whole (whole : isWhole n) (nonneg : 0 ≤ n) : passes n = n := by
  rw [passes_of_nonneg nonneg, floor_of_whole whole]

theorem isPlace_passes : isPlace i (passes n) ↔ isPlace i n := by
  simp only [isPlace_iff]
  refine and_congr_right fun whole => and_congr_right fun _ => ?_
  rcases Rat.le_total (a := 0) (b := n) with nonneg | nonpos
  · rw [passes_of_nonneg nonneg]
    exact ⟨fun le => Rat.le_trans le (floor_le n), le_floor (isWhole_add_one whole)⟩
  · rw [passes_of_nonpos nonpos]
    grind only

private theorem iterate_natCast (count : Nat) (start : α) (next : α → Rat → α) :
    iterate count start next = Nat.rec start (fun index soFar => next soFar index) count := by
  rw [iterate, ← Rat.intCast_natCast, Rat.floor_intCast, Int.toNat_natCast]

theorem iterate_zero (start : α) (next : α → Rat → α) : iterate 0 start next = start := rfl

theorem iterate_passes (n : Rat) (start : α) (next : α → Rat → α) :
    iterate (passes n) start next = iterate n start next := iterate_natCast _ _ _

/-- A loop over nothing gives its start. -/
theorem iterate_of_nonpos (nonpos : n ≤ 0) (start : α) (next : α → Rat → α) : iterate n start next = start := by
  rw [← iterate_passes, passes_of_nonpos nonpos, iterate_zero]

/-- One more item is one more step. -/
theorem iterate_add_one (whole : isWhole k) (nonneg : 0 ≤ k) (start : α) (next : α → Rat → α) :
    iterate (k + 1) start next = next (iterate k start next) k := by
  obtain ⟨k, rfl⟩ := exists_natCast whole nonneg
  rw [show (k : Rat) + 1 = (k + 1 : Nat) from (Rat.natCast_add k 1).symm, iterate_natCast, iterate_natCast]

theorem iterate_step (place : isPlace k n) (start : α) (next : α → Rat → α) :
    iterate (k + 1) start next = next (iterate k start next) k :=
  have ⟨whole, nonneg, _⟩ := isPlace_iff.1 place
  iterate_add_one whole nonneg start next

/-- What holds before the first item, and survives each item, holds after any number of them. -/
theorem place_induction (motive : Rat → Prop) (zero : motive 0)
    (step : ∀ k, isPlace k n → motive k → motive (k + 1)) (whole : isWhole k) (nonneg : 0 ≤ k) :
    k ≤ n → motive k :=
  whole_induction (fun k => k ≤ n → motive k) (fun _ => zero)
    (fun k whole nonneg soFar le => step k (isPlace_iff.2 ⟨whole, nonneg, le⟩) (soFar (by grind only)))
    whole nonneg

/-- A loop invariant, which may mention how many items have been seen, holds at the end. -/
theorem iterate_invariant (invariant : Rat → α → Prop) {start : α} {next : α → Rat → α} (zero : invariant 0 start)
    (step : ∀ k soFar, isPlace k n → invariant k soFar → invariant (k + 1) (next soFar k)) :
    invariant (passes n) (iterate n start next) := by
  rw [← iterate_passes]
  refine place_induction (n := passes n) (fun k => invariant k (iterate k start next)) zero
    (fun k place soFar => ?_) (isWhole_passes n) (passes_nonneg n) Rat.le_refl
  rw [iterate_step place]
  exact step k _ (isPlace_passes.1 place) soFar

/-- Two loops that start related, and stay so at each item, end related. -/
theorem iterate_related (related : α → β → Prop) {a : α} {b : β} {f : α → Rat → α} {g : β → Rat → β}
    (zero : related a b) (step : ∀ k a b, isPlace k n → related a b → related (f a k) (g b k)) :
    related (iterate n a f) (iterate n b g) := by
  rw [← iterate_passes n a]
  refine iterate_invariant (fun k => related (iterate k a f)) zero fun k _ place soFar => ?_
  rw [iterate_step place]
  exact step k _ _ place soFar

/-- `all` is true exactly when the condition holds at every place. -/
theorem allBelow_iff {holds : Rat → Bool} : allBelow n holds ↔ ∀ i, isPlace i n → holds i := by
  simp only [← @isPlace_passes _ n]
  refine iterate_invariant (fun k (all : Bool) => all ↔ ∀ i, isPlace i k → holds i) ?_ fun k all place soFar => ?_
  · exact ⟨fun _ i place => absurd place (not_isPlace_zero i), fun _ => rfl⟩
  · have ⟨whole, nonneg, _⟩ := isPlace_iff.1 place
    simp only [Bool.and_eq_true, soFar, isPlace_add_one whole nonneg, or_imp, forall_and, forall_eq]

end Proofmint
