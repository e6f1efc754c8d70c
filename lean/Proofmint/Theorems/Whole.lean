import Proofmint.Spec.Numbers
/-! Whole numbers among the rationals, `floor`, and conditions read as propositions. -/
namespace Proofmint
variable {a b x : Rat}

theorem implies_iff {p q : Bool} : (p ==> q) = true ↔ (p = true → q = true) := by
  cases p <;> simp [implies]

theorem foldl_and_iff {α : Type} {holds : α → Bool} {start : Bool} {items : List α} :
    items.foldl (fun soFar item => soFar && holds item) start ↔ start ∧ ∀ item ∈ items, holds item := by
  induction items generalizing start <;> simp [*, and_assoc]

theorem floor_eq_intCast (x : Rat) : floor x = (x.floor : Int) := rfl
theorem floor_le (x : Rat) : floor x ≤ x := Rat.floor_le x

theorem lt_floor_add_one (x : Rat) : x < floor x + 1 := by
  have := Rat.lt_floor_add_one x
  rwa [Rat.intCast_add] at this

theorem floor_monotone (le : a ≤ b) : floor a ≤ floor b :=
  Rat.intCast_le_intCast.2 (Rat.floor_monotone le)

theorem floor_of_whole (whole : isWhole x) : floor x = x := eq_of_beq whole

theorem isWhole_intCast (n : Int) : isWhole n := by
  rw [isWhole, floor_eq_intCast, Rat.floor_intCast, beq_self_eq_true]

/-- The whole numbers are the integers. -/
theorem isWhole_iff : isWhole x ↔ ∃ n : Int, x = n :=
  ⟨fun whole => ⟨x.floor, (floor_of_whole whole).symm⟩, fun ⟨n, eq⟩ => eq ▸ isWhole_intCast n⟩

theorem isWhole_natCast (n : Nat) : isWhole n := isWhole_intCast n
theorem isWhole_ofNat (n : Nat) : isWhole (OfNat.ofNat n) := isWhole_natCast n
theorem isWhole_zero : isWhole 0 := isWhole_ofNat 0
theorem isWhole_one : isWhole 1 := isWhole_ofNat 1
theorem isWhole_toWhole (mode : Mode) (x : Rat) : isWhole (toWhole mode x) := isWhole_intCast _
theorem isWhole_floor (x : Rat) : isWhole (floor x) := isWhole_intCast _

theorem isWhole_add (wholeA : isWhole a) (wholeB : isWhole b) : isWhole (a + b) := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 wholeA
  obtain ⟨n, rfl⟩ := isWhole_iff.1 wholeB
  exact Rat.intCast_add m n ▸ isWhole_intCast _

theorem isWhole_mul (wholeA : isWhole a) (wholeB : isWhole b) : isWhole (a * b) := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 wholeA
  obtain ⟨n, rfl⟩ := isWhole_iff.1 wholeB
  exact Rat.intCast_mul m n ▸ isWhole_intCast _

theorem isWhole_neg (whole : isWhole a) : isWhole (-a) := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 whole
  exact Rat.intCast_neg m ▸ isWhole_intCast _

theorem isWhole_sub (wholeA : isWhole a) (wholeB : isWhole b) : isWhole (a - b) :=
  Rat.sub_eq_add_neg a b ▸ isWhole_add wholeA (isWhole_neg wholeB)

theorem isWhole_add_one (whole : isWhole a) : isWhole (a + 1) := isWhole_add whole isWhole_one

/-- Different whole numbers are at least 1 apart. -/
theorem add_one_le_of_lt (wholeA : isWhole a) (wholeB : isWhole b) (lt : a < b) : a + 1 ≤ b := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 wholeA
  obtain ⟨n, rfl⟩ := isWhole_iff.1 wholeB
  have := Rat.intCast_le_intCast.2 (Int.add_one_le_of_lt (Rat.intCast_lt_intCast.1 lt))
  rwa [Rat.intCast_add] at this

/-- The form of `add_one_le_of_lt` that suits linear arithmetic. -/
theorem whole_gap (wholeA : isWhole a) (wholeB : isWhole b) : b ≤ a ∨ a + 1 ≤ b :=
  (Decidable.em (b ≤ a)).imp_right fun notLe => add_one_le_of_lt wholeA wholeB (Rat.not_le.1 notLe)

theorem le_floor (whole : isWhole a) (le : a ≤ x) : a ≤ floor x :=
  floor_of_whole whole ▸ floor_monotone le

theorem floor_eq (whole : isWhole a) (le : a ≤ x) (lt : x < a + 1) : floor x = a := by
  have := le_floor whole le
  have := floor_le x
  have := whole_gap whole (isWhole_floor x)
  grind

theorem exists_natCast (whole : isWhole x) (nonneg : 0 ≤ x) : ∃ n : Nat, x = n := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 whole
  obtain ⟨n, rfl⟩ := Int.eq_ofNat_of_zero_le (Rat.intCast_nonneg.1 nonneg)
  exact ⟨n, rfl⟩

/-- Induction over 0, 1, 2, … as rationals. -/
theorem whole_induction (motive : Rat → Prop) (zero : motive 0)
    (step : ∀ k, isWhole k → 0 ≤ k → motive k → motive (k + 1)) (whole : isWhole x) (nonneg : 0 ≤ x) :
    motive x := by
  obtain ⟨n, rfl⟩ := exists_natCast whole nonneg
  clear whole nonneg
  induction n with
  | zero => exact zero
  | succ n soFar => exact Rat.natCast_add n 1 ▸ step n (isWhole_natCast n) Rat.natCast_nonneg soFar

/-- Induction upward from any whole number. -/
theorem whole_induction_from (motive : Rat → Prop) (start : motive a)
    (step : ∀ k, isWhole k → a ≤ k → motive k → motive (k + 1))
    (wholeA : isWhole a) (wholeB : isWhole b) (le : a ≤ b) : motive b := by
  have : motive (a + (b - a)) := by
    refine whole_induction (fun k => motive (a + k)) (by rwa [Rat.add_zero]) (fun k whole nonneg soFar => ?_)
      (isWhole_sub wholeB wholeA) ((Rat.le_iff_sub_nonneg a b).1 le)
    exact Rat.add_assoc a k 1 ▸ step _ (isWhole_add wholeA whole) (by grind) soFar
  rwa [Rat.add_comm, Rat.sub_add_cancel] at this

theorem div_le_div_right {c : Rat} (le : a ≤ b) (positive : 0 < c) : a / c ≤ b / c :=
  Rat.mul_le_mul_of_nonneg_right le (Rat.le_of_lt (Rat.inv_pos.2 positive))

theorem div_sign_of_pos (a : Rat) (positive : 0 < b) : (0 < a / b ↔ 0 < a) ∧ (a / b < 0 ↔ a < 0) := by
  rw [Rat.lt_div_iff positive, Rat.div_lt_iff positive, Rat.zero_mul]
  exact ⟨.rfl, .rfl⟩

theorem div_sign_of_neg (a : Rat) (negative : b < 0) : (0 < a / b ↔ a < 0) ∧ (a / b < 0 ↔ 0 < a) := by
  have := div_sign_of_pos (-a) (Rat.neg_lt_neg negative)
  rw [show -a / -b = a / b by grind] at this
  grind

/-- Integer division by a positive number is the floor of the exact quotient. -/
theorem intCast_ediv (m : Int) {n : Int} (positive : 0 < n) : ((m / n : Int) : Rat) = floor (m / n) := by
  have positive' := Rat.intCast_pos.2 positive
  refine (floor_eq (isWhole_intCast _) ?_ ?_).symm
  · rw [← Rat.not_lt, Rat.div_lt_iff positive', Rat.not_lt]
    exact_mod_cast Int.ediv_mul_le m (Int.ne_of_gt positive)
  · rw [Rat.div_lt_iff positive']
    exact_mod_cast Int.lt_ediv_add_one_mul_self m positive

end Proofmint
