import Proofmint.Columns.PowerHints
import Proofmint.Theorems.Powers
import Proofmint.Theorems.Rounding
/-!
Arithmetic on the bounds of a power, up to the rounding or comparison that they settle. proposer/cuts applies these
steps, so every argument is explicit, and each condition is written as its terms are.
-/
namespace Proofmint.Columns

def Within (low x high : Rat) : Prop := low ≤ x ∧ x ≤ high

namespace Within
variable (l x h m y k : Rat)

theorem exact : Within x x x := ⟨Rat.le_refl, Rat.le_refl⟩

theorem power (base exponent : Rat) (value : Nat → Rat) (first : Nat) (hint : PowerHint value first)
    (fits : (decide (0 < value (first + 1)) && bif decide (0 ≤ exponent)
      then base * value (first + 1) == value first && exponent == value (first + 2)
      else base * value first == value (first + 1) && -exponent == value (first + 2)) = true) :
    Within (value (first + 3) / 100000000000000000000) (power base exponent)
      (value (first + 4) / 100000000000000000000) := by
  obtain ⟨top, bottom, times, low, high, bounded, isTop, isBottom, isTimes, isLow, isHigh⟩ := hint
  simp only [isTop, isBottom, isTimes, isLow, isHigh, Bool.and_eq_true, decide_eq_true_eq] at fits ⊢
  have positive : (0 : Rat) < (bottom : Rat) ^ times := Rat.pow_pos fits.1
  have product (a b : Rat) : (a * b) ^ times = a ^ times * b ^ times := by
    simpa only [power_natCast] using power_mul (isWhole_natCast times) Rat.natCast_nonneg a b
  have scaled : Proofmint.power base exponent * (bottom : Rat) ^ times = (top : Rat) ^ times := by
    by_cases sign : 0 ≤ exponent <;>
      simp only [sign, decide_true, decide_false, cond, Bool.and_eq_true, beq_iff_eq] at fits
    · rw [fits.2.2, power_natCast, ← product, fits.2.1]
    · have one := power_mul_power_neg (x := base) (by grind) (isWhole_natCast times)
      rw [power_natCast, ← fits.2.2, Rat.neg_neg] at one
      rw [← fits.2.1, product]; grind
  have : bottom ≠ 0 := Nat.ne_of_gt (Rat.natCast_pos.1 fits.1)
  simp only [boundsPower_iff, this, false_or, ← Rat.natCast_le_natCast, Rat.natCast_mul, Rat.natCast_pow, ← scaled]
    at bounded
  have parts : ((100000000000000000000 : Nat) : Rat) = 100000000000000000000 := rfl
  rw [parts] at bounded
  constructor <;> refine Rat.le_of_mul_le_mul_right ?_ positive <;> grind

theorem widen (a : Within l x h) (wider : (decide (m ≤ l) && decide (h ≤ k)) = true) : Within m x k := by
  grind [Within]

theorem neg (a : Within l x h) : Within (-h) (-x) (-l) := by grind [Within]
theorem add (a : Within l x h) (b : Within m y k) : Within (l + m) (x + y) (h + k) := by grind [Within]
theorem sub (a : Within l x h) (b : Within m y k) : Within (l - k) (x - y) (h - m) := by grind [Within]
theorem min (a : Within l x h) (b : Within m y k) : Within (min l m) (min x y) (min h k) := by grind [Within]
theorem max (a : Within l x h) (b : Within m y k) : Within (max l m) (max x y) (max h k) := by grind [Within]

theorem pick (c : Bool) (a : Within l x h) (b : Within m y k) :
    Within (bif c then l else m) (bif c then x else y) (bif c then h else k) := by cases c <;> assumption

private theorem times_between {l x h : Rat} (y : Rat) (a : Within l x h) :
    (0 ≤ y → l * y ≤ x * y ∧ x * y ≤ h * y) ∧ (y ≤ 0 → h * y ≤ x * y ∧ x * y ≤ l * y) := by
  have both {y : Rat} (sign : 0 ≤ y) :=
    And.intro (Rat.mul_le_mul_of_nonneg_right a.1 sign) (Rat.mul_le_mul_of_nonneg_right a.2 sign)
  exact ⟨both, fun sign => by have := @both (-y) (by grind); grind⟩

theorem scale (a : Within l x h) :
    Within ((bif decide (0 ≤ y) then l else h) * y) (x * y) ((bif decide (0 ≤ y) then h else l) * y) := by
  have := times_between y a
  by_cases sign : 0 ≤ y <;> simp only [sign, decide_true, decide_false, cond, Within] <;> grind

theorem mul (a : Within l x h) (b : Within m y k)
    (signed : ((decide (0 ≤ l) || decide (h ≤ 0)) && (decide (0 ≤ m) || decide (k ≤ 0))) = true) :
    Within ((bif decide (0 ≤ m) then l else h) * bif decide (0 ≤ l) then m else k) (x * y)
      ((bif decide (0 ≤ m) then h else l) * bif decide (0 ≤ l) then k else m) := by
  have ends := times_between y a
  have atLow := times_between l b; have atHigh := times_between h b
  simp only [Rat.mul_comm _ l] at atLow; simp only [Rat.mul_comm _ h] at atHigh
  generalize l * y = ly, h * y = hy, x * y = xy at *
  unfold Within at a b ⊢
  by_cases left : 0 ≤ l <;> by_cases right : 0 ≤ m <;>
    simp only [left, right, decide_true, decide_false, cond] at signed ⊢ <;>
    generalize l * m = lm, l * k = lk, h * m = hm, h * k = hk at * <;> grind

theorem inv (a : Within l x h) (signed : (decide (0 < l) || decide (h < 0) || l == h) = true) :
    Within (1 / h) (1 / x) (1 / l) := by
  have turned {p q : Rat} (le : p ≤ q) (same : 0 < p * q) : 1 / q ≤ 1 / p := by
    refine Rat.le_of_mul_le_mul_right ?_ same
    have : p ≠ 0 ∧ q ≠ 0 := by constructor <;> rintro rfl <;> simp at same
    rwa [show 1 / q * (p * q) = p by grind, show 1 / p * (p * q) = q by grind]
  have negative {p q : Rat} (hp : p < 0) (hq : q < 0) : 0 < p * q := by
    have := @Rat.mul_pos (-p) (-q) (by grind) (by grind); grind
  obtain ⟨above, below⟩ := a
  simp only [Bool.or_eq_true, decide_eq_true_eq, beq_iff_eq] at signed
  obtain (sign | sign) | same := signed
  · exact ⟨turned below (Rat.mul_pos (by grind) (by grind)), turned above (Rat.mul_pos sign (by grind))⟩
  · exact ⟨turned below (negative (by grind) sign), turned above (negative (by grind) (by grind))⟩
  · rw [← same, show x = l by grind]; exact exact _

theorem swapped (a : Within l (x * y) h) : Within l (y * x) h := Rat.mul_comm x y ▸ a
theorem div (a : Within l (x * (1 / y)) h) : Within l (x / y) h := by rwa [show x / y = x * (1 / y) by grind]

theorem whole (mode : Mode) (a : Within l x h) (settled : (toWhole mode l == toWhole mode h) = true) :
    toWhole mode x = toWhole mode l :=
  Rat.le_antisymm (eq_of_beq settled ▸ toWhole_monotone mode a.2) (toWhole_monotone mode a.1)

theorem le (a : Within l x h) (b : Within m y k) (settled : (decide (h ≤ m) || decide (k < l)) = true) :
    decide (x ≤ y) = decide (h ≤ m) := by grind [Within]

theorem lt (a : Within l x h) (b : Within m y k) (settled : (decide (h < m) || decide (k ≤ l)) = true) :
    decide (x < y) = decide (h < m) := by grind [Within]

theorem eq (a : Within l x h) (b : Within m y k)
    (settled : (decide (h ≤ m) && decide (k ≤ l) || decide (h < m) || decide (k < l)) = true) :
    (x == y) = (decide (h ≤ m) && decide (k ≤ l)) := by grind [Within]

end Within
end Proofmint.Columns
