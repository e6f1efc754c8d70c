import Proofmint.Columns.Table
/-! One operation on a large number acts on all of its lanes. -/
namespace Proofmint.Columns
variable {f g : Nat → Nat} {w n : Nat} {l : Layout}

def pack (w : Nat) (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => 2 ^ w * pack w (fun i => f (i + 1)) n + f 0

theorem pack_add : pack w f n + pack w g n = pack w (fun i => f i + g i) n := by
  induction n generalizing f g with
  | zero => rfl
  | succ n soFar => simp only [pack, ← soFar]; grind

theorem pack_mul (k : Nat) : k * pack w f n = pack w (fun i => k * f i) n := by
  induction n generalizing f with
  | zero => rfl
  | succ n soFar => simp only [pack, ← soFar]; grind

theorem testBit_pack (fits : ∀ i, f i < 2 ^ w) (row : Nat) {bit : Nat} (within : bit < w) :
    (pack w f n).testBit (w * row + bit) = (decide (row < n) && (f row).testBit bit) := by
  induction n generalizing f row with
  | zero => simp [pack]
  | succ n soFar =>
    rw [pack, Nat.testBit_two_pow_mul_add _ (fits 0)]
    cases row with
    | zero => simp [within]
    | succ row =>
      rw [if_neg (by grind), show w * (row + 1) + bit - w = w * row + bit by grind, soFar fun i => fits _]
      simp

theorem eq_of_lanes {a b : Nat} (positive : 0 < w)
    (same : ∀ row bit, bit < w → a.testBit (w * row + bit) = b.testBit (w * row + bit)) : a = b :=
  Nat.eq_of_testBit_eq fun place => Nat.div_add_mod place w ▸ same _ _ (Nat.mod_lt _ positive)

namespace Layout

def pack (l : Layout) (f : Nat → Nat) : Nat := Columns.pack l.width f l.count

/-- 1 in every lane. -/
def ones (l : Layout) : Nat := Nat.div (Nat.sub (Nat.shiftLeft 1 (l.width * l.count)) 1) (2 ^ l.width - 1)

def each (l : Layout) (k : Nat) : Nat := Nat.mul k l.ones

/-- `size` bits of every lane, from bit `start` on. -/
def field (l : Layout) (x start size : Nat) : Nat := Nat.land (Nat.shiftRight x start) (l.each (2 ^ size - 1))

/-- The lanes of `x` where `flags` has a 1, and 0 in the others. -/
def keep (l : Layout) (flags x : Nat) : Nat := Nat.land x (Nat.mul (2 ^ l.top - 1) flags)

theorem pack_congr (same : ∀ i, f i = g i) : l.pack f = l.pack g := by rw [funext same]
theorem add_eq : l.pack f + l.pack g = l.pack fun i => f i + g i := pack_add
theorem mul_eq (k : Nat) : k * l.pack f = l.pack fun i => k * f i := pack_mul k

theorem sub_eq (le : ∀ i, g i ≤ f i) : l.pack f - l.pack g = l.pack fun i => f i - g i := by
  have : l.pack (fun i => f i - g i) + l.pack g = l.pack f := add_eq.trans (pack_congr fun i => by have := le i; omega)
  omega

theorem two_pow_width : 2 ^ l.width = 2 * 2 ^ l.top := Nat.pow_succ'

theorem ones_eq : l.ones = l.pack fun _ => 1 := by
  have series (w k n : Nat) (base : 2 ^ w = k + 1) : 2 ^ (w * n) = k * Columns.pack w (fun _ => 1) n + 1 := by
    induction n with
    | zero => rfl
    | succ n soFar => rw [Nat.mul_succ, Nat.pow_add, soFar, Columns.pack, base]; grind
  have := Nat.two_pow_pos l.top
  have := @two_pow_width l
  show (1 <<< _ - 1) / _ = _
  rw [Nat.one_shiftLeft, series _ (2 ^ l.width - 1) _ (by omega), Nat.add_sub_cancel,
    Nat.mul_div_cancel_left _ (by omega)]
  rfl

theorem each_eq (k : Nat) : l.each k = l.pack fun _ => k := by
  rw [each, Nat.mul_eq, ones_eq, mul_eq, Nat.mul_one]

theorem zero_eq : 0 = l.pack fun _ => 0 := by simpa [each] using @each_eq l 0

theorem and_eq (fitsF : ∀ i, f i < 2 ^ l.width) (fitsG : ∀ i, g i < 2 ^ l.width) :
    l.pack f &&& l.pack g = l.pack fun i => f i &&& g i := by
  refine eq_of_lanes (w := l.width) (Nat.succ_pos _) fun row bit within => ?_
  simp only [pack, Nat.testBit_and, testBit_pack fitsF _ within, testBit_pack fitsG _ within,
    testBit_pack (fun i => Nat.and_lt_two_pow (f i) (fitsG i)) _ within]
  grind

theorem field_eq (x start : Nat) {size : Nat} (fits : size ≤ l.width) :
    l.field x start size = l.pack fun i => x >>> (l.width * i + start) % 2 ^ size := by
  have le := Nat.pow_le_pow_right Nat.two_pos fits
  have positive := Nat.two_pow_pos size
  refine eq_of_lanes (w := l.width) (Nat.succ_pos _) fun row bit within => ?_
  show (x >>> start &&& _).testBit _ = _
  rw [Nat.testBit_and, each_eq, pack, pack, testBit_pack (fun _ => by omega) _ within,
    testBit_pack (fun _ => Nat.lt_of_lt_of_le (Nat.mod_lt _ positive) le) _ within]
  simp only [Nat.testBit_shiftRight, Nat.testBit_two_pow_sub_one, Nat.testBit_mod_two_pow]
  rw [show start + (l.width * row + bit) = l.width * row + start + bit by omega]
  grind

theorem field_of_pack {start size : Nat} (fits : ∀ i, f i < 2 ^ l.width) (inLane : start + size ≤ l.width) :
    l.field (l.pack f) start size = l.pack fun i => f i / 2 ^ start % 2 ^ size := by
  have le := Nat.pow_le_pow_right Nat.two_pos (show size ≤ l.width by omega)
  have positive := Nat.two_pow_pos size
  refine eq_of_lanes (w := l.width) (Nat.succ_pos _) fun row bit within => ?_
  show (_ >>> start &&& _).testBit _ = _
  rw [Nat.testBit_and, each_eq, pack, pack, pack, testBit_pack (fun _ => by omega) _ within,
    testBit_pack (fun _ => Nat.lt_of_lt_of_le (Nat.mod_lt _ positive) le) _ within]
  simp only [Nat.testBit_shiftRight, Nat.testBit_two_pow_sub_one, Nat.testBit_mod_two_pow, Nat.testBit_div_two_pow]
  by_cases inField : bit < size
  · rw [show start + (l.width * row + bit) = l.width * row + (bit + start) by omega, testBit_pack fits _ (by omega)]
    grind
  · simp [inField]

theorem keep_eq (flag : Nat → Bool) (fits : ∀ i, f i < 2 ^ l.top) :
    l.keep (l.pack fun i => (flag i).toNat) (l.pack f) = l.pack fun i => (flag i).toNat * f i := by
  have := @two_pow_width l
  show l.pack f &&& _ * _ = _
  rw [mul_eq, and_eq (fun i => by have := fits i; omega) fun i => by have := fits i; cases flag i <;> simp <;> omega]
  refine pack_congr fun i => ?_
  cases flag i <;> simp [Nat.mod_eq_of_lt (fits i)]

theorem flag_of_pack (flag : Nat → Bool) (same : (l.pack fun i => (flag i).toNat) = l.ones) :
    ∀ row < l.count, flag row := fun row within => by
  have := Nat.two_pow_pos l.top
  have := @two_pow_width l
  have lowest := congrArg (·.testBit (l.width * row + 0)) (same.trans ones_eq)
  simp only [pack] at lowest
  rw [testBit_pack (w := l.width) (fun i => by have := Bool.toNat_le (flag i); omega) _ (Nat.succ_pos _),
    testBit_pack (w := l.width) (fun _ => by omega) _ (Nat.succ_pos _)] at lowest
  cases is : flag row <;> simp_all

end Layout
end Proofmint.Columns
