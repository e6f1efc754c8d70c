import Proofmint.Columns.Stretches
/-!
The steps by which a loop, an item or a power gives way to columns of hints. proposer/cuts applies them, so every
argument is explicit, and each condition is written as its terms are.
-/
namespace Proofmint.Columns.Cut

abbrev IsTrue (p : Bool) : Prop := p = true

theorem left (p q : Bool) (both : (p && q) = true) : p = true := (Bool.and_eq_true_iff.1 both).1
theorem right (p q : Bool) (both : (p && q) = true) : q = true := (Bool.and_eq_true_iff.1 both).2
theorem follows (p q : Bool) (both : (p ==> q) = true) (given : p = true) : q = true := by subst given; exact both
theorem same (α : Type) (a : α) : a = a := rfl
theorem sameAmount (a b : Rat) (same : (a == b) = true) : a = b := eq_of_beq same
theorem sameTruth (a b : Bool) (same : (a == b) = true) : a = b := eq_of_beq same

theorem sameItem (item : Rat → Rat) (a b : Rat) (same : (a == b) = true) : item a = item b := by rw [eq_of_beq same]

theorem sameApplied (α β : Type) (f g : α → β) (a b : α) (functions : f = g) (arguments : a = b) : f a = g b :=
  congr functions arguments

theorem replace (α : Type) (goal : α → Bool) (a b : α) (same : a = b) (shown : goal b = true) : goal a = true :=
  same ▸ shown

theorem natural_of_place {place last : Rat}
    (isPlace : (toWhole .floor place == place && decide (0 ≤ place) && decide (place ≤ last)) = true) :
    ∃ n : Nat, place = n ∧ (n : Rat) ≤ last := by
  simp only [Bool.and_eq_true, beq_iff_eq, decide_eq_true_eq] at isPlace
  obtain ⟨⟨whole, positive⟩, below⟩ := isPlace
  have whole : (place.floor : Rat) = place := whole
  have natural : place = (place.floor.toNat : Nat) := by
    rw [← Rat.intCast_natCast, Int.toNat_of_nonneg (Rat.le_floor_iff.2 positive), whole]
  exact ⟨_, natural, natural ▸ below⟩

/-- A loop takes the hinted states, if the first is its start and each turn leads to the next. -/
theorem loop (α : Type) (span count place : Rat) (start : α) (next : α → Rat → α) (state : Rat → α)
    (fits : decide (count ≤ span) = true) (starts : start = state 0)
    (turns : ∀ index, IsTurn span index → decide (index < count) = true → next (state index) index = state (index + 1))
    (isPlace : (toWhole .floor place == place && decide (0 ≤ place) && decide (place ≤ count)) = true) :
    iterate place start next = state place := by
  obtain ⟨n, rfl, below⟩ := natural_of_place isPlace
  have fits := of_decide_eq_true fits
  rw [iterate, ← Rat.intCast_natCast, Rat.floor_intCast, Int.toNat_natCast, Rat.intCast_natCast]
  clear isPlace
  induction n with
  | zero => exact starts
  | succ n soFar =>
    push_cast at below ⊢
    rw [← turns n ⟨n, rfl, by grind⟩ (by grind), ← soFar (by grind)]

/-- An item is the hinted value, if the lane at its place holds that. A branch not taken may have a negative place. -/
theorem item (span place value : Rat) (item : Rat → Rat) (before : ∀ index, index ≤ 0 → item index = item 0)
    (atStart : (decide (place ≤ 0) ==> item 0 == value) = true)
    (later : ∀ index, IsTurn span index → (index + 1 == place) = true → item (index + 1) = value)
    (isPlace : (decide (place ≤ 0) ||
      toWhole .floor place == place && decide (0 ≤ place) && decide (place ≤ span)) = true) :
    item place = value := by
  by_cases isEarly : place ≤ 0
  · exact (before _ isEarly).trans (eq_of_beq (follows _ _ atStart (decide_eq_true isEarly)))
  rw [decide_eq_false isEarly] at isPlace
  obtain ⟨n, rfl, below⟩ := natural_of_place isPlace
  cases n with
  | zero => exact absurd Rat.le_refl isEarly
  | succ n => push_cast at below ⊢; exact later n ⟨n, rfl, by grind⟩ (by simp)

end Proofmint.Columns.Cut
