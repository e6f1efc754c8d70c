import Proofmint.Certificate.Formula
/-!
The lowering to integers, proved once: a number becomes a polynomial with integer coefficients over a positive
denominator, and a condition becomes signs of such polynomials, joined by "and" and "or".

`proposer/arithmetic/lowering.py` takes the same steps, and must arrive at the same coefficients.
-/
namespace Proofmint.Certificate
open Polynomial

structure Fraction where
  top : Polynomial
  bottom : Nat

inductive Lowered
  | positive (p : Polynomial) (strict : Bool)
  | unknown (index : Nat) (truth : Bool)
  | and (a b : Lowered)
  | or (a b : Lowered)

noncomputable section
variable {u : Unknowns}

namespace Fraction

def Equals (u : Unknowns) (f : Fraction) (x : Rat) : Prop := 0 < f.bottom ∧ f.top.value u = f.bottom * x

def one : Fraction := ⟨constant 1, 1⟩

theorem one_equals : one.Equals u 1 := ⟨Nat.one_pos, by simp [one, value_constant]⟩

def ofDigit (digit : Nat) : Fraction := ⟨term false 1 digit zero, 1⟩

theorem ofDigit_equals {digit : Nat} (h : digit < 65536) : (ofDigit digit).Equals u (Monomial.factor u digit) := by
  refine ⟨Nat.one_pos, ?_⟩
  simp [ofDigit, value, sign, Monomial.value_eq u digit, Nat.mod_eq_of_lt h, Nat.div_eq_of_lt h, Rat.add_zero]

def neg (f : Fraction) : Fraction := f.rec fun p d => ⟨p.neg, d⟩

theorem Equals.neg {f : Fraction} {x : Rat} (h : f.Equals u x) : f.neg.Equals u (-x) :=
  ⟨h.1, by show f.top.neg.value u = f.bottom * -x; rw [value_neg, h.2, Rat.mul_neg]⟩

/-- Over the least common denominator. -/
def add (f g : Fraction) : Fraction :=
  f.rec fun p d => g.rec fun q e =>
    when Nat.beq d e then ⟨addScaled 1 p q, d⟩
    else ⟨addScaled (e.div (d.gcd e)) p (addScaled (d.div (d.gcd e)) q zero), d.mul (e.div (d.gcd e))⟩

theorem Equals.add {f g : Fraction} {x y : Rat} (hf : f.Equals u x) (hg : g.Equals u y) :
    (f.add g).Equals u (x + y) := by
  obtain ⟨p, d⟩ := f
  obtain ⟨q, e⟩ := g
  have common : d / d.gcd e * e = d * (e / d.gcd e) := by
    rw [Nat.div_mul_right_comm (Nat.gcd_dvd_left d e), Nat.mul_div_assoc _ (Nat.gcd_dvd_right d e)]
  have common := congrArg (Nat.cast : Nat → Rat) common
  have positive := Nat.mul_pos hf.1 (Nat.div_gcd_pos_of_pos_right d hg.1)
  show Equals u (when Nat.beq d e then ⟨_, d⟩
    else ⟨addScaled (e / d.gcd e) p (addScaled (d / d.gcd e) q zero), d * (e / d.gcd e)⟩) _
  generalize e / d.gcd e = a, d / d.gcd e = b at *
  simp only [when_eq, Nat.beq_eq]
  split
  · exact ⟨hf.1, by simp [value_addScaled, hf.2, hg.2, Rat.mul_add, *]⟩
  · refine ⟨positive, ?_⟩
    simp only [Rat.natCast_mul] at common
    simp only [value_addScaled, hf.2, hg.2, value, Rat.natCast_mul]
    grind

def sub (f g : Fraction) : Fraction := f.add g.neg

theorem Equals.sub {f g : Fraction} {x y : Rat} (hf : f.Equals u x) (hg : g.Equals u y) :
    (f.sub g).Equals u (x - y) := Rat.sub_eq_add_neg x y ▸ hf.add hg.neg

def mul (f g : Fraction) : Fraction := f.rec fun p d => g.rec fun q e => ⟨p.mul q, d.mul e⟩

theorem Equals.mul {f g : Fraction} {x y : Rat} (hf : f.Equals u x) (hg : g.Equals u y) :
    (f.mul g).Equals u (x * y) := by
  refine ⟨Nat.mul_pos hf.1 hg.1, ?_⟩
  show (f.top.mul g.top).value u = (f.bottom * g.bottom : Nat) * _
  rw [value_mul, hf.2, hg.2, Rat.natCast_mul]; grind

def pow (f : Fraction) (n : Nat) : Fraction := n.rec one fun _ soFar => f.mul soFar

theorem Equals.pow {f : Fraction} {x : Rat} (h : f.Equals u x) (n : Nat) : (f.pow n).Equals u (x ^ n) := by
  induction n with
  | zero => rw [Rat.pow_zero]; exact one_equals
  | succ n ih => rw [Rat.pow_succ, Rat.mul_comm]; exact h.mul ih

/-- `f * (a / b)`, where as in Lean `a / 0 = 0`. -/
def scale (f : Fraction) (a b : Nat) : Fraction :=
  when Nat.beq (a.mul b) 0 then ⟨zero, 1⟩ else f.rec fun p d => ⟨addScaled a p zero, d.mul b⟩

theorem Equals.scale {f : Fraction} {x : Rat} (h : f.Equals u x) (a b : Nat) :
    (f.scale a b).Equals u (x * (a / b)) := by
  simp only [Fraction.scale, when_eq, Nat.beq_eq, Nat.mul_eq, Nat.mul_eq_zero]
  split
  next vanishes => exact ⟨Nat.one_pos, by rcases vanishes with rfl | rfl <;> simp [value, Rat.div_def]⟩
  next =>
    have : (b : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.1 (by omega)
    refine ⟨Nat.mul_pos h.1 (by omega), ?_⟩
    simp only [value_addScaled, h.2, value, Rat.natCast_mul]; grind

theorem Equals.positive {f : Fraction} {x : Rat} (h : f.Equals u x) (strict : Bool)
    (sign : bif strict then 0 < x else 0 ≤ x) : f.top.Positive u strict := by
  have bottom := Rat.natCast_pos.2 h.1
  rw [Positive, h.2]
  cases strict
  · exact ⟨Rat.mul_nonneg (Rat.le_of_lt bottom) sign, nofun⟩
  · exact ⟨Rat.le_of_lt (Rat.mul_pos bottom sign), fun _ => Rat.mul_pos bottom sign⟩

end Fraction

def Constant.top (c : Constant) : Nat := c.rec (fun n => n) (fun digits _ => digits) fun top _ => top
def Constant.bottom (c : Constant) : Nat := c.rec (fun _ => 1) (fun _ places => Nat.pow 10 places) fun _ bottom => bottom

theorem Constant.value_eq (c : Constant) : c.value = c.top / c.bottom := by
  cases c with
  | natural n => show (n : Rat) = n / 1; grind
  | decimal digits places => exact Rat.ofScientific_true_def.trans (Rat.mkRat_eq_div _ _)
  | ratio => rfl

theorem Constant.div_value (x : Rat) (c : Constant) : x / c.value = x * (c.bottom / c.top) := by
  simp only [value_eq, Rat.div_def, Rat.inv_mul_rev, Rat.inv_inv]

def Number.lower (x : Number) : Fraction :=
  x.rec (fun c => Fraction.one.scale c.top c.bottom)
    (fun i => .ofDigit ((Nat.mul 2 (i.mod 32767)).add 1)) (fun i => .ofDigit ((Nat.mul 2 (i.mod 32767)).add 2))
    (fun _ _ a b => a.add b) (fun _ _ a b => a.sub b) (fun _ _ a b => a.mul b) (fun _ a => a.neg)
    (fun _ c a => a.scale c.bottom c.top) (fun _ c a => (a.scale c.bottom c.top).neg) fun _ n a => a.pow n

/-- Lowering a number to integers does not change its value. -/
theorem Number.lowering_keeps_value (u : Unknowns) (x : Number) : x.lower.Equals u (x.value u) := by
  induction x with
  | constant c =>
    have := (Fraction.one_equals (u := u)).scale c.top c.bottom
    rwa [Rat.one_mul, ← c.value_eq] at this
  | unknown i =>
    have := Fraction.ofDigit_equals (u := u) (digit := 2 * (i % 32767) + 1) (by omega)
    rwa [Monomial.factor, if_pos (by omega), show (2 * (i % 32767) + 1) / 2 = i % 32767 by omega] at this
  | whole i =>
    have := Fraction.ofDigit_equals (u := u) (digit := 2 * (i % 32767) + 2) (by omega)
    rwa [Monomial.factor, if_neg (by omega), if_neg (by omega),
      show (2 * (i % 32767) + 2) / 2 - 1 = i % 32767 by omega] at this
  | add _ _ a b => exact a.add b
  | sub _ _ a b => exact a.sub b
  | mul _ _ a b => exact a.mul b
  | neg _ a => exact a.neg
  | div _ c a =>
    have := a.scale c.bottom c.top
    rwa [← c.div_value] at this
  | divByNegative x c a =>
    have := (a.scale c.bottom c.top).neg
    rwa [← c.div_value, show -(x.value u / c.value) = x.value u / -c.value by grind] at this
  | pow x n a =>
    show Fraction.Equals u _ (x.value u ^ ((n : Int) : Rat).floor)
    rw [Rat.floor_intCast]; exact a.pow n

def Lowered.Holds (u : Unknowns) : Lowered → Prop
  | positive p strict => p.Positive u strict
  | unknown index truth => u.conditions.get index = truth
  | and a b => a.Holds u ∧ b.Holds u
  | or a b => a.Holds u ∨ b.Holds u

/-- `a < b` if `strict`, and otherwise `a ≤ b`. -/
def Lowered.less (a b : Number) (strict : Bool) : Lowered := .positive (b.lower.sub a.lower).top strict

theorem Lowered.less_holds (u : Unknowns) (a b : Number) :
    (a.value u ≤ b.value u → (less a b false).Holds u) ∧ (a.value u < b.value u → (less a b true).Holds u) :=
  have difference := (b.lowering_keeps_value u).sub (a.lowering_keeps_value u)
  ⟨fun h => difference.positive false ((Rat.le_iff_sub_nonneg _ _).1 h),
   fun h => difference.positive true ((Rat.lt_iff_sub_pos _ _).1 h)⟩

/-- What follows when `f` has the given truth. -/
def Formula.lower (f : Formula) : (truth : Bool) → Lowered :=
  f.rec (fun c truth => .positive zero (c ^^ truth)) (fun i truth => .unknown i truth)
    (fun a b truth => when truth then .less a b false else .less b a true)
    (fun a b truth => when truth then .less a b true else .less b a false)
    (fun a b truth =>
      when truth then .and (.less a b false) (.less b a false) else .or (.less a b true) (.less b a true))
    (fun _ a truth => when truth then a false else a true)
    (fun _ _ a b truth => when truth then .and (a true) (b true) else .or (a false) (b false))
    (fun _ _ a b truth => when truth then .or (a true) (b true) else .and (a false) (b false))
    (fun _ _ a b truth => when truth then .or (a false) (b true) else .and (a true) (b false))
    (fun _ _ a b truth =>
      when truth then .and (.or (a false) (b true)) (.or (a true) (b false))
      else .and (.or (a false) (b false)) (.or (a true) (b true)))
    fun _ _ _ c a b truth => .and (.or (c false) (a truth)) (.or (c true) (b truth))

/-- Lowering a condition to integers loses no case: the result holds whenever the condition has that truth. -/
theorem Formula.lowering_keeps_truth (u : Unknowns) (f : Formula) : (f.lower (f.value u)).Holds u := by
  induction f with
  | constant c => exact ⟨Rat.le_refl, by cases c <;> nofun⟩
  | unknown i => exact rfl
  | le a b =>
    show (lower _ (decide _)).Holds u
    by_cases h : a.value u ≤ b.value u
    · rw [decide_eq_true h]; exact (Lowered.less_holds u a b).1 h
    · rw [decide_eq_false h]; exact (Lowered.less_holds u b a).2 (Rat.not_le.1 h)
  | lt a b =>
    show (lower _ (decide _)).Holds u
    by_cases h : a.value u < b.value u
    · rw [decide_eq_true h]; exact (Lowered.less_holds u a b).2 h
    · rw [decide_eq_false h]; exact (Lowered.less_holds u b a).1 (Rat.not_lt.1 h)
  | eq a b =>
    show (lower _ (decide (a.value u = b.value u))).Holds u
    have ab := Lowered.less_holds u a b
    have ba := Lowered.less_holds u b a
    by_cases h : a.value u = b.value u
    · rw [decide_eq_true h]; exact ⟨ab.1 (h ▸ Rat.le_refl), ba.1 (h ▸ Rat.le_refl)⟩
    · rw [decide_eq_false h]
      exact Rat.le_total.imp (fun le => ab.2 (Rat.lt_of_le_of_ne le h)) fun le => ba.2 (Rat.lt_of_le_of_ne le (Ne.symm h))
  | not a ha =>
    show (lower _ (!a.value u)).Holds u
    generalize a.value u = x at *
    cases x <;> exact ha
  | and a b ha hb | or a b ha hb | implies a b ha hb =>
    first
      | show (lower _ (a.value u && b.value u)).Holds u
      | show (lower _ (a.value u || b.value u)).Holds u
      | show (lower _ (!a.value u || b.value u)).Holds u
    generalize a.value u = x, b.value u = y at *
    cases x <;> cases y <;> first | exact ⟨ha, hb⟩ | exact .inl ha | exact .inr hb
  | iff a b ha hb =>
    show (lower _ (a.value u == b.value u)).Holds u
    generalize a.value u = x, b.value u = y at *
    cases x <;> cases y <;> first | exact ⟨.inl ha, .inr hb⟩ | exact ⟨.inr hb, .inl ha⟩
  | branch c a b hc ha hb =>
    show (lower _ (bif c.value u then a.value u else b.value u)).Holds u
    generalize c.value u = x at *
    cases x
    · exact ⟨.inl hc, .inr hb⟩
    · exact ⟨.inr ha, .inl hc⟩

end
end Proofmint.Certificate
