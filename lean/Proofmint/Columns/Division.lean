import Proofmint.Columns.Wholes
/-! Division of a column of integers by a positive one, rounding down. -/
namespace Proofmint.Columns.Wholes
open Layout
variable {l : Layout} {a b : Wholes} {f g : Nat → Int}

theorem div_by_multiplying {x d power : Nat} (positive : 0 < d) (large : x * d < power) :
    (power / d + 1) * x / power = x / d := by
  have above : power < d * (power / d + 1) := Nat.lt_mul_div_succ power positive
  have near : d * (power / d + 1) ≤ power + d := Nat.add_le_add_right (Nat.mul_div_le power d) d
  have low := Nat.mul_div_le x d
  have high : x + 1 ≤ d * (x / d + 1) := Nat.lt_mul_div_succ x positive
  generalize power / d + 1 = m at *
  generalize x / d = q at *
  refine Nat.div_eq_of_lt_le (Nat.le_of_mul_le_mul_left ?_ positive) (Nat.lt_of_mul_lt_mul_left (a := d) ?_)
  · have := Nat.mul_le_mul low (Nat.le_of_lt above); grind
  · have := Nat.mul_le_mul_right x near; have := Nat.mul_le_mul_right power high; grind

/-- Multiplies by the reciprocal, and takes the high bits of each lane. -/
def byConst (l : Layout) (a : Wholes) (d : Nat) : Wholes :=
  let rest := (a.base % d).toNat
  let bound := a.bound + rest
  let shift := (bound * d).log2 + 1
  let size := (bound / d).log2 + 1
  let factor := 2 ^ shift / d + 1
  ⟨l.field (Nat.mul factor (plus a.packed (l.each rest))) shift size, bound / d, a.base / d,
    Nat.lor a.need (Nat.lor (factor * bound) (2 ^ (shift + size)))⟩

theorem Are.byConst (are : a.Are l f) {d : Nat} (positive : 0 < d) : (a.byConst l d).Are l fun i => f i / d := by
  obtain ⟨lane, value, lanes⟩ := are.lane
  have le (i : Nat) := Nat.add_le_add_right (value i).1 (a.base % d).toNat
  refine are_of (fun i => (lane i + (a.base % d).toNat) / d) (fun i => ⟨Nat.div_le_div_right (le i), ?_⟩) fun fits => ?_
  · have := Int.emod_nonneg a.base (show (d : Int) ≠ 0 by omega)
    have := Int.mul_ediv_add_emod a.base d
    show _ = _ + a.base / d
    rw [Int.natCast_ediv, ← Int.add_mul_ediv_left _ _ (by omega), (value i).2]
    congr 1; omega
  · simp only [Wholes.byConst, lor_lt, plus_eq, Nat.mul_eq] at fits ⊢
    have := (Nat.pow_lt_pow_iff_right Nat.one_lt_two).1 fits.2.2
    have := @two_pow_width l
    rw [lanes fits.1, each_eq, add_eq, mul_eq,
      field_of_pack (fun i => Nat.lt_of_le_of_lt (Nat.mul_le_mul_left _ (le i)) (by omega)) (by unfold width; omega)]
    refine pack_congr fun i => ?_
    rw [div_by_multiplying positive (Nat.lt_of_le_of_lt (Nat.mul_le_mul_right d (le i)) Nat.lt_log2_self)]
    exact Nat.mod_eq_of_lt (Nat.lt_of_le_of_lt (Nat.div_le_div_right (le i)) Nat.lt_log2_self)

/-- The quotient, of so many bits, and the remainder. -/
noncomputable def longDivision (l : Layout) (a : Wholes) (bits : Nat) : Wholes → Wholes × Wholes :=
  Nat.rec (fun _ => (const 0, a)) (fun _ higher d =>
    let before := higher (d.times 2)
    let goes := d.le l before.2
    ((before.1.times 2).add (ofFlags goes), before.2.sub l (select l goes d (const 0)))) bits

theorem Are.longDivision (areA : a.Are l f) (bits : Nat) (areB : b.Are l g)
    (within : ∀ i, 0 ≤ f i ∧ f i < g i * 2 ^ bits) :
    ∃ q r : Nat → Int, (longDivision l a bits b).1.Are l q ∧ (longDivision l a bits b).2.Are l r ∧
      ∀ i, r i + g i * q i = f i ∧ 0 ≤ r i ∧ r i < g i := by
  induction bits generalizing b g with
  | zero => exact ⟨_, _, const_are 0, areA, fun i => by simpa using within i⟩
  | succ bits soFar =>
    obtain ⟨q, r, areQ, areR, splits⟩ := soFar (areB.times 2) fun i =>
      show _ ∧ _ < 2 * g i * 2 ^ bits by rw [Int.mul_comm 2, Int.mul_assoc, ← Int.pow_succ']; exact within i
    refine ⟨_, _, (areQ.times 2).add (ofFlags_are (areB.le areR)),
      areR.sub (select_are (areB.le areR) areB (const_are 0)), fun i => ?_⟩
    have := splits i
    by_cases goes : g i ≤ r i <;> simp [goes] <;> grind

/-- A negative `x` is divided as `-1 - x`. -/
noncomputable def byColumn (l : Layout) (a b : Wholes) : Wholes :=
  let sign := a.notNegative l
  let size := select l sign a ((const (-1)).sub l a)
  let bits := ((size.base + size.bound).toNat / max b.base.toNat 1).log2 + 1
  let quotient := (longDivision l size bits b).1
  select l sign quotient ((const (-1)).sub l quotient)

theorem Are.byColumn (areA : a.Are l f) (areB : b.Are l g) (positive : ∀ i, 0 < g i) :
    (a.byColumn l b).Are l fun i => f i / g i := by
  have sign := areA.notNegative
  have areSize := select_are sign areA ((const_are (-1)).sub areA)
  simp only [Wholes.byColumn]
  generalize select l (a.notNegative l) a ((const (-1)).sub l a) = size at *
  have enough (most least : Nat) (one : 0 < least) (x y : Int) (below : x ≤ most) (above : least ≤ y) :
      x < y * 2 ^ ((most / least).log2 + 1) := by
    have lt := Int.ofNat_lt.2 ((Nat.div_lt_iff_lt_mul one).1 (@Nat.lt_log2_self (most / least)))
    have := Int.mul_le_mul_of_nonneg_right above (Int.natCast_nonneg (2 ^ ((most / least).log2 + 1)))
    push_cast at lt this
    grind
  obtain ⟨q, r, areQ, -, splits⟩ := areSize.longDivision _ areB fun i =>
    ⟨by by_cases is : 0 ≤ f i <;> simp [is] <;> omega,
      enough (size.base + size.bound).toNat (max b.base.toNat 1) (by omega) _ _ (by have := areSize.within i; omega)
        (by have := areB.within i; have := positive i; omega)⟩
  refine (select_are sign areQ ((const_are (-1)).sub areQ)).congr fun i => ?_
  have splits := splits i
  by_cases is : 0 ≤ f i <;> simp only [is, decide_true, decide_false, cond] at splits ⊢
  · exact ((Int.ediv_emod_unique (positive i)).2 splits).1.symm
  · exact ((Int.ediv_emod_unique (r := g i - 1 - r i) (positive i)).2 (by grind)).1.symm

noncomputable def div (l : Layout) (a b : Wholes) : Wholes :=
  bif b.isConst then bif Nat.beq b.base.toNat 1 then a else a.byConst l b.base.toNat else a.byColumn l b

theorem Are.div (areA : a.Are l f) (areB : b.Are l g) (positive : ∀ i, 0 < g i) :
    (a.div l b).Are l fun i => f i / g i := by
  simp only [Wholes.div, Bool.cond_eq_ite, Nat.beq_eq]
  split
  · have same := areB.eq_base ‹_›
    have := same 0 ▸ positive 0
    split
    · exact areA.congr fun i => by rw [show g i = 1 by have := same i; omega, Int.ediv_one]
    · exact (areA.byConst (by omega)).congr fun i => by rw [same]; congr 1; omega
  · exact areA.byColumn areB positive

end Proofmint.Columns.Wholes
