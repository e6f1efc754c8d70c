import Proofmint.Columns.Lanes
/-!
Checks short bounds of a power against the exact power, one lane after another. Only the bounds go into lanes, which
would be thousands of bits wide if they held the power.
-/
namespace Proofmint.Columns

/-- `(top / bottom) ^ times` lies between `low` and `high` parts in `10 ^ 20`. With no `bottom` it says nothing. -/
noncomputable def boundsPower (top bottom times low high : Nat) : Bool :=
  let scaled := Nat.mul (Nat.pow top times) (nat_lit 100000000000000000000)
  (Nat.ble (Nat.mul low (Nat.pow bottom times)) scaled).rec (Nat.beq bottom 0) <|
    (Nat.ble scaled (Nat.mul high (Nat.pow bottom times))).rec (Nat.beq bottom 0) true

theorem boundsPower_iff {top bottom times low high : Nat} : boundsPower top bottom times low high ↔ bottom = 0 ∨
    low * bottom ^ times ≤ top ^ times * 100000000000000000000 ∧
      top ^ times * 100000000000000000000 ≤ high * bottom ^ times := by
  have read (p q r : Bool) : (p.rec r (q.rec r true) : Bool) ↔ r ∨ p ∧ q := by cases p <;> cases q <;> simp
  refine (read ..).trans ?_
  simp only [Nat.beq_eq, Nat.ble_eq]; rfl

/-- The five values from `first` on are natural numbers that pass `boundsPower`. -/
def PowerHint (value : Nat → Rat) (first : Nat) : Prop :=
  ∃ top bottom times low high : Nat, boundsPower top bottom times low high ∧ value first = top ∧
    value (first + 1) = bottom ∧ value (first + 2) = times ∧ value (first + 3) = low ∧ value (first + 4) = high

/-- `x` has `2 ^ level` lanes, with these values. -/
structure HasLanes (width level x : Nat) (lane : Nat → Nat) : Prop where
  short : x < 2 ^ (width * 2 ^ level)
  lanes : ∀ i < 2 ^ level, x >>> (width * i) % 2 ^ width = lane i

namespace HasLanes
variable {width level x : Nat} {lane : Nat → Nat}

theorem of_lowest (same : ∀ i < 2 ^ level, x >>> (width * i) % 2 ^ width = lane i) :
    HasLanes width level (x &&& 2 ^ (width * 2 ^ level) - 1) lane := by
  rw [Nat.and_two_pow_sub_one_eq_mod]
  refine ⟨Nat.mod_lt _ (Nat.two_pow_pos _), fun i within => same i within ▸ Nat.eq_of_testBit_eq fun bit => ?_⟩
  have := Nat.mul_le_mul_left width (Nat.succ_le_of_lt within)
  rw [Nat.mul_succ] at this
  simp only [Nat.testBit_mod_two_pow, Nat.testBit_shiftRight]
  by_cases inLane : bit < width
  · simp [show width * i + bit < width * 2 ^ level by omega]
  · simp [inLane]

theorem low (has : HasLanes width (level + 1) x lane) : HasLanes width level (x &&& 2 ^ (width * 2 ^ level) - 1) lane :=
  of_lowest fun i within => has.lanes i (by omega)

theorem high (has : HasLanes width (level + 1) x lane) :
    HasLanes width level (x >>> (width * 2 ^ level)) fun i => lane (2 ^ level + i) where
  short := by
    rw [Nat.shiftRight_eq_div_pow]
    exact Nat.div_lt_of_lt_mul (by rw [← Nat.pow_add, ← Nat.mul_add, ← Nat.mul_two]; exact has.short)
  lanes i within := by rw [← Nat.shiftRight_add, ← Nat.mul_add]; exact has.lanes _ (by omega)

theorem only (has : HasLanes width 0 x lane) : x = lane 0 := by
  have := has.lanes 0 (by decide)
  rwa [Nat.mul_zero, Nat.shiftRight_zero, Nat.mod_eq_of_lt (by simpa using has.short)] at this

end HasLanes

/-- Halves the columns down to single lanes, as cutting each lane from a whole column would copy it every time. -/
noncomputable def boundsPowers (width level : Nat) : (top bottom times low high : Nat) → Bool :=
  Nat.rec boundsPower (fun level half a b c d e =>
    let bits := width * 2 ^ level
    let mask := 2 ^ bits - 1
    (Nat.beq b (nat_lit 0)).rec (true := true) <|
      (half (Nat.land a mask) (Nat.land b mask) (Nat.land c mask) (Nat.land d mask) (Nat.land e mask)).rec false <|
        half (Nat.shiftRight a bits) (Nat.shiftRight b bits) (Nat.shiftRight c bits) (Nat.shiftRight d bits)
          (Nat.shiftRight e bits)) level

theorem boundsPowers_lanes {width level a b c d e : Nat} {p q r s t : Nat → Nat}
    (passes : boundsPowers width level a b c d e = true) (hasA : HasLanes width level a p)
    (hasB : HasLanes width level b q) (hasC : HasLanes width level c r) (hasD : HasLanes width level d s)
    (hasE : HasLanes width level e t) : ∀ i < 2 ^ level, boundsPower (p i) (q i) (r i) (s i) (t i) := by
  induction level generalizing a b c d e p q r s t with
  | zero =>
    intro i within
    rw [show i = 0 by omega, ← hasA.only, ← hasB.only, ← hasC.only, ← hasD.only, ← hasE.only]
    exact passes
  | succ level soFar =>
    intro i within
    have cases {skips low high : Bool} (all : (skips.rec (low.rec false high) true : Bool) = true) :
        skips = true ∨ low = true ∧ high = true := by
      cases skips <;> cases low <;> simp_all
    obtain none | ⟨low, high⟩ := cases passes
    · rw [← hasB.lanes i within, Nat.eq_of_beq_eq_true none]; simp [boundsPower_iff]
    · by_cases isLow : i < 2 ^ level
      · exact soFar low hasA.low hasB.low hasC.low hasD.low hasE.low i isLow
      · rw [show i = 2 ^ level + (i - 2 ^ level) by omega]
        exact soFar high hasA.high hasB.high hasC.high hasD.high hasE.high _ (by omega)

def Cells.areNatural (cells : Cells) (l : Layout) : Bool :=
  cells.base == 0 && cells.scale == 1 && Nat.ble cells.bits l.width

/-- The column with nothing else in its lanes. -/
def Cells.alone (cells : Cells) (l : Layout) : Nat :=
  l.field cells.packed 0 cells.bits &&& 2 ^ (l.width * 2 ^ (l.count.log2 + 1)) - 1

theorem Cells.alone_has {cells : Cells} {l : Layout} (natural : cells.areNatural l) :
    ∃ lane : Nat → Nat, HasLanes l.width (l.count.log2 + 1) (cells.alone l) lane ∧
      ∀ i < l.count, cells.value l i = lane i := by
  simp only [areNatural, Bool.and_eq_true, beq_iff_eq, Nat.ble_eq] at natural
  refine ⟨_, .of_lowest fun _ _ => rfl, fun i within => ?_⟩
  have fits (i : Nat) := Nat.lt_of_lt_of_le (Nat.mod_lt (cells.packed >>> (l.width * i + 0)) (Nat.two_pow_pos _))
    (Nat.pow_le_pow_right Nat.two_pos natural.2)
  have same : l.field cells.packed 0 cells.bits >>> (l.width * i) % 2 ^ l.width
      = cells.packed >>> (l.width * i) % 2 ^ cells.bits := Nat.eq_of_testBit_eq fun bit => by
    rw [Layout.field_eq _ _ natural.2, Nat.testBit_mod_two_pow, Nat.testBit_shiftRight]
    by_cases inLane : bit < l.width
    · rw [Layout.pack, testBit_pack fits _ inLane]; simp [inLane, within]
    · simp [inLane, show ¬bit < cells.bits by omega]
  rw [same, value, units, natural.1.1, natural.1.2, Int.add_zero, Rat.intCast_natCast]
  show _ / (1 : Rat) = _
  grind

noncomputable def checksPower (l : Layout) (table : Nat → Cells) (first : Nat) : Bool :=
  [0, 1, 2, 3, 4].all (fun next => (table (first + next)).areNatural l) &&
    boundsPowers l.width (l.count.log2 + 1) ((table first).alone l) ((table (first + 1)).alone l)
      ((table (first + 2)).alone l) ((table (first + 3)).alone l) ((table (first + 4)).alone l)

theorem powerHint_of_check {l : Layout} {table : Nat → Cells} {first lane : Nat} (passes : checksPower l table first)
    (within : lane < l.count) : PowerHint (fun column => (table column).value l lane) first := by
  simp only [checksPower, List.all_cons, Bool.and_eq_true] at passes
  obtain ⟨⟨a, b, c, d, e, -⟩, passes⟩ := passes
  obtain ⟨_, hasA, isA⟩ := Cells.alone_has a
  obtain ⟨_, hasB, isB⟩ := Cells.alone_has b
  obtain ⟨_, hasC, isC⟩ := Cells.alone_has c
  obtain ⟨_, hasD, isD⟩ := Cells.alone_has d
  obtain ⟨_, hasE, isE⟩ := Cells.alone_has e
  exact ⟨_, _, _, _, _, boundsPowers_lanes passes hasA hasB hasC hasD hasE lane (Nat.lt_trans within Nat.lt_log2_self),
    isA _ within, isB _ within, isC _ within, isD _ within, isE _ within⟩

end Proofmint.Columns
