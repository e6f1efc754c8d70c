import Proofmint.Certificate.Polynomial
/-!
Adding up linear polynomials with a few operations on big numbers, whatever their length.

The coefficient of monomial `m` is digit `m` of a number in a large base. A bound on the digits is carried along,
and if it ends below the base then no digit has spilled into the next.
-/
namespace Proofmint.Certificate

/-- The digits of `n`, each at most `bound`, are the coefficients of `x` from monomial `start` on. -/
inductive Digits (u : Unknowns) (base bound : Nat) : (start n : Nat) → (x : Rat) → Prop
  | none (start) : Digits u base bound start 0 0
  | push {start digit n x} : digit ≤ bound → Digits u base bound (start + 1) n x →
    Digits u base bound start (digit + base * n) (digit * Monomial.value u start + x)

namespace Digits
variable {u : Unknowns} {base s t start m n : Nat} {x y : Rat}

theorem pop (h : Digits u base s start n x) : ∃ digit rest y, digit ≤ s ∧ Digits u base s (start + 1) rest y ∧
    n = digit + base * rest ∧ x = digit * Monomial.value u start + y := by
  cases h with
  | none => exact ⟨0, 0, 0, Nat.zero_le _, none _, rfl, by simp [Rat.add_zero]⟩
  | push small rest => exact ⟨_, _, _, small, rest, rfl, rfl⟩

theorem weaken (h : Digits u base s start n x) (le : s ≤ t) : Digits u base t start n x := by
  induction h with
  | none => exact none _
  | push small _ rest => exact push (Nat.le_trans small le) rest

theorem single (c m : Nat) : Digits u base c start (c * base ^ m) (c * Monomial.value u (start + m)) := by
  induction m generalizing start with
  | zero => simpa [Rat.add_zero] using push (u := u) (base := base) (Nat.le_refl c) (none (start + 1))
  | succ m ih =>
    have := push (Nat.zero_le c) (ih (start := start + 1))
    simpa [Rat.zero_add, Nat.pow_succ', Nat.mul_left_comm, Nat.add_assoc, Nat.add_comm 1] using this

theorem addScaled (k : Nat) (a : Digits u base s start m x) (b : Digits u base t start n y) :
    Digits u base (k * s + t) start (k * m + n) (k * x + y) := by
  induction a generalizing n y with
  | none => simpa [Rat.zero_add] using b.weaken (Nat.le_add_left t (k * s))
  | @push start c m x small _ ih =>
    obtain ⟨d, n, y, small', rest, rfl, rfl⟩ := b.pop
    have := push (Nat.add_le_add (Nat.mul_le_mul_left k small) small') (ih rest)
    rw [Rat.natCast_add, Rat.natCast_mul] at this
    exact cast (by congr 1 <;> grind) this

theorem zero (a : Digits u base s start n x) (fits : s < base) (h : n = 0) : x = 0 := by
  induction a with
  | none => rfl
  | push _ _ ih =>
    have ⟨digit, rest⟩ := Nat.add_eq_zero_iff.1 h
    simp [digit, ih ((Nat.mul_eq_zero.1 rest).resolve_left (by omega)), Rat.add_zero]

theorem unique (a : Digits u base s start n x) (b : Digits u base s start n y) (fits : s < base) : x = y := by
  induction a generalizing y with
  | none => exact (b.zero fits rfl).symm
  | @push _ c m _ small _ ih =>
    obtain ⟨d, n, y, small', rest, same, rfl⟩ := b.pop
    have digits := congrArg (· % base) same
    simp only [Nat.add_mul_mod_self_left, Nat.mod_eq_of_lt (Nat.lt_of_le_of_lt small fits),
      Nat.mod_eq_of_lt (Nat.lt_of_le_of_lt small' fits)] at digits
    have : m = n := Nat.eq_of_mul_eq_mul_left (show 0 < base by omega) (by omega)
    rw [digits, ih (this ▸ rest)]

end Digits

/-- The terms that are added, those that are subtracted, and a bound on the digits of both. -/
structure Packed where
  (plus minus bound : Nat)

noncomputable section
variable {u : Unknowns} {base : Nat}

def Packed.Equals (u : Unknowns) (base : Nat) (p : Packed) (x : Rat) : Prop :=
  ∃ a b, Digits u base p.bound 0 p.plus a ∧ Digits u base p.bound 0 p.minus b ∧ x = a - b

theorem Packed.zero_equals : Equals u base ⟨0, 0, 0⟩ 0 := ⟨0, 0, .none 0, .none 0, Rat.sub_self.symm⟩

theorem Packed.Equals.addScaled {p q : Packed} {x y : Rat} (k : Nat) (hp : p.Equals u base x) (hq : q.Equals u base y) :
    Equals u base ⟨k * p.plus + q.plus, k * p.minus + q.minus, k * p.bound + q.bound⟩ (k * x + y) :=
  have ⟨_, _, a, b, _⟩ := hp
  have ⟨_, _, c, d, _⟩ := hq
  ⟨_, _, a.addScaled k c, b.addScaled k d, by grind⟩

def Polynomial.packOnto (base : Nat) (p : Polynomial) : (plus minus bound : Nat) → Packed :=
  p.rec Packed.mk fun negative c m _ next plus minus bound =>
    when negative then next plus ((c.mul (base.pow m)).add minus) (c.add bound)
    else next ((c.mul (base.pow m)).add plus) minus (c.add bound)

theorem Polynomial.packOnto_equals (p : Polynomial) {q : Packed} {y : Rat} (h : q.Equals u base y) :
    (p.packOnto base q.plus q.minus q.bound).Equals u base (p.value u + y) := by
  induction p generalizing q y with
  | zero => rwa [value, Rat.zero_add]
  | term negative c m p ih =>
    have ⟨a, b, plus, minus, _⟩ := h
    have single := Digits.single (u := u) (base := base) (start := 0) c m
    have plus' := single.addScaled 1 plus
    have minus' := single.addScaled 1 minus
    simp only [Nat.one_mul, Nat.zero_add, Rat.natCast_ofNat] at plus' minus'
    rw [value, Rat.add_comm _ (p.value u), Rat.add_assoc]
    cases negative
    · exact ih (q := ⟨c * base ^ m + q.plus, q.minus, c + q.bound⟩)
        ⟨_, _, plus', minus.weaken (Nat.le_add_left _ c), by simp only [sign, cond]; grind⟩
    · exact ih (q := ⟨q.plus, c * base ^ m + q.minus, c + q.bound⟩)
        ⟨_, _, plus.weaken (Nat.le_add_left _ c), minus', by simp only [sign, cond]; grind⟩

/-- Everything cancels but a constant, which is below zero, or is zero when it should be above. -/
def Packed.isAbsurd (base plus minus bound : Nat) (strict : Bool) : Bool :=
  (Nat.ble ((minus.sub plus).add bound).succ base).and' ((Nat.ble plus.succ minus).or' ((Nat.beq plus minus).and' strict))

theorem Packed.Equals.not_positive {p : Packed} {x : Rat} {strict : Bool} (h : p.Equals u base x)
    (absurd : isAbsurd base p.plus p.minus p.bound strict = true) : ¬(0 ≤ x ∧ (strict = true → 0 < x)) := by
  simp only [isAbsurd, Bool.and'_eq_and, Bool.or'_eq_or, Bool.and_eq_true, Bool.or_eq_true, Nat.ble_eq, Nat.beq_eq,
    Nat.sub_eq, Nat.add_eq] at absurd
  have ⟨a, b, plus, minus, _⟩ := h
  have raised := (Digits.single (start := 0) (p.minus - p.plus) 0).addScaled 1 plus
  rw [show 1 * ((p.minus - p.plus) * base ^ 0) + p.plus = p.minus by simp; omega, Nat.one_mul] at raised
  have same := raised.unique (minus.weaken (Nat.le_add_left _ _)) absurd.1
  simp only [Nat.add_zero, Monomial.value_zero, Rat.natCast_ofNat] at same
  have := Rat.natCast_nonneg (a := p.minus - p.plus)
  have := Rat.natCast_pos (a := p.minus - p.plus)
  generalize ((p.minus - p.plus : Nat) : Rat) = gap at *
  grind

end
end Proofmint.Certificate
