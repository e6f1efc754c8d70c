import Proofmint.Columns.Check
/-!
The check of one row after another, for rules whose numbers are too long for lanes. It computes with the kernel's own
operations on `Nat`, and does not bring fractions to their lowest terms.
-/
namespace Proofmint.Columns

/-- `(plus - minus) / den`. -/
structure Fraction where
  plus : Nat
  minus : Nat
  den : Nat

namespace Fraction
variable {a b : Fraction} {x y : Rat}

structure Is (a : Fraction) (x : Rat) : Prop where
  positive : 0 < a.den
  value : x * a.den = a.plus - a.minus

theorem Is.den_ne (is : a.Is x) : (a.den : Rat) ≠ 0 := Rat.ne_of_gt (Rat.natCast_pos.2 is.positive)

def num (a : Fraction) : Int := Int.subNatNat a.plus a.minus

theorem Is.eq_div (is : a.Is x) : x = a.num / (a.den : Int) := by
  have := is.den_ne; have := is.value
  rw [num, Int.subNatNat_eq_coe]; push_cast; grind

def ofInt (num : Int) (den : Nat) : Fraction := ⟨num.toNat, (Int.neg num).toNat, den⟩

theorem ofInt_is {num : Int} {den : Nat} (positive : 0 < den) (value : x = num / (den : Int)) :
    (ofInt num den).Is x := by
  refine ⟨positive, ?_⟩
  have : (den : Rat) ≠ 0 := Rat.ne_of_gt (Rat.natCast_pos.2 positive)
  have parts := congrArg (Int.cast (R := Rat)) (show ((num.toNat : Nat) : Int) - ((-num).toNat : Nat) = num by omega)
  show x * den = (num.toNat : Nat) - ((-num).toNat : Nat)
  rw [Rat.intCast_sub, Rat.intCast_natCast, Rat.intCast_natCast] at parts
  rw [parts, value, Rat.intCast_natCast, Rat.div_mul_cancel this]

def const (k : Rat) : Fraction := ofInt k.num k.den
theorem const_is (k : Rat) : (const k).Is k := ofInt_is k.den_pos (by rw [← Rat.divInt_eq_div, Rat.num_divInt_den])

def add (a b : Fraction) : Fraction :=
  let u := Nat.div b.den (Nat.gcd a.den b.den)
  let v := Nat.div a.den (Nat.gcd a.den b.den)
  ⟨Nat.add (Nat.mul a.plus u) (Nat.mul b.plus v), Nat.add (Nat.mul a.minus u) (Nat.mul b.minus v), Nat.mul a.den u⟩

theorem Is.add (isA : a.Is x) (isB : b.Is y) : (a.add b).Is (x + y) := by
  refine ⟨Nat.mul_pos isA.positive (Nat.div_gcd_pos_of_pos_right _ isB.positive), ?_⟩
  have same : a.den * (b.den / a.den.gcd b.den) = b.den * (a.den / a.den.gcd b.den) := by
    rw [← Nat.mul_div_assoc _ (Nat.gcd_dvd_right ..), ← Nat.mul_div_assoc _ (Nat.gcd_dvd_left ..), Nat.mul_comm]
  simp only [Fraction.add, Nat.add_eq, Nat.mul_eq, show ∀ m n, Nat.div m n = m / n from fun _ _ => rfl]
  generalize b.den / _ = u, a.den / _ = v at *
  have same := congrArg (Nat.cast (R := Rat)) same
  have := isA.value; have := isB.value
  push_cast at same ⊢; grind

def neg (a : Fraction) : Fraction := ⟨a.minus, a.plus, a.den⟩
theorem Is.neg (is : a.Is x) : a.neg.Is (-x) := ⟨is.positive, by have := is.value; simp only [Fraction.neg]; grind⟩
theorem Is.sub (isA : a.Is x) (isB : b.Is y) : (a.add b.neg).Is (x - y) := Rat.sub_eq_add_neg x y ▸ isA.add isB.neg

def mul (a b : Fraction) : Fraction :=
  ⟨Nat.add (Nat.mul a.plus b.plus) (Nat.mul a.minus b.minus), Nat.add (Nat.mul a.plus b.minus) (Nat.mul a.minus b.plus),
    Nat.mul a.den b.den⟩

theorem Is.mul (isA : a.Is x) (isB : b.Is y) : (a.mul b).Is (x * y) := by
  refine ⟨Nat.mul_pos isA.positive isB.positive, ?_⟩
  have := isA.value; have := isB.value
  simp only [Fraction.mul, Nat.add_eq, Nat.mul_eq]; push_cast; grind

def inv (a : Fraction) : Fraction :=
  bif Nat.beq a.plus a.minus then ⟨0, 0, 1⟩
  else bif Nat.ble a.minus a.plus then ⟨a.den, 0, Nat.sub a.plus a.minus⟩ else ⟨0, a.den, Nat.sub a.minus a.plus⟩

theorem Is.inv (is : a.Is x) : a.inv.Is x⁻¹ := by
  have := is.den_ne; have value := is.value
  have gap {m n : Nat} (lt : m < n) : ((n - m : Nat) : Rat) = n - m ∧ (m : Rat) < n := by
    have := congrArg (Nat.cast (R := Rat)) (Nat.sub_add_cancel (Nat.le_of_lt lt))
    exact ⟨by rw [Rat.natCast_add] at this; grind, Rat.natCast_lt_natCast.2 lt⟩
  simp only [Fraction.inv, Bool.cond_eq_ite, Nat.beq_eq, Nat.ble_eq, Nat.sub_eq]
  repeat' split
  · exact ⟨Nat.one_pos, by rw [‹a.plus = _›] at value; grind⟩
  · exact ⟨by simp only; omega, by have := @gap a.minus a.plus (by omega); simp only [this.1]; grind⟩
  · exact ⟨by simp only; omega, by have := @gap a.plus a.minus (by omega); simp only [this.1]; grind⟩

def pow (a : Fraction) (times : Nat) : Fraction := ofInt (a.num ^ times) (Nat.pow a.den times)

theorem Is.pow (is : a.Is x) (times : Nat) : (a.pow times).Is (x ^ times) := by
  refine ofInt_is (Nat.pow_pos is.positive) ?_
  rw [is.eq_div, Nat.pow_eq]
  induction times with
  | zero => simp; grind
  | succ times soFar => rw [Rat.pow_succ, soFar, Int.pow_succ, Nat.pow_succ]; push_cast; grind

def le (a b : Fraction) : Bool := let gap := b.add a.neg; Nat.ble gap.minus gap.plus

theorem Is.le (isA : a.Is x) (isB : b.Is y) : a.le b = decide (x ≤ y) := by
  have gap := isB.sub isA
  have sign := (div_sign_of_pos (((b.add a.neg).plus : Rat) - (b.add a.neg).minus) (Rat.natCast_pos.2 gap.positive)).2
  rw [← gap.value, Rat.mul_div_cancel gap.den_ne, gap.value] at sign
  rw [Bool.eq_iff_iff, Fraction.le, Nat.ble_eq, decide_eq_true_eq, ← Rat.natCast_le_natCast]
  grind

def lt (a b : Fraction) : Bool := !b.le a
theorem Is.lt (isA : a.Is x) (isB : b.Is y) : a.lt b = decide (x < y) := by rw [Fraction.lt, isB.le isA]; grind

def eq (a b : Fraction) : Bool := a.le b && b.le a
theorem Is.eq (isA : a.Is x) (isB : b.Is y) : a.eq b = (x == y) := by rw [Fraction.eq, isB.le isA, isA.le isB]; grind

theorem pick_is {c d : Bool} (same : c = d) (isA : a.Is x) (isB : b.Is y) :
    (bif c then a else b).Is (bif d then x else y) := by
  subst same; cases c <;> assumption

def floor (a : Fraction) : Int := Int.ediv a.num (.ofNat a.den)

theorem Is.floor (is : a.Is x) : a.floor = x.floor :=
  Rat.intCast_inj.1 (is.eq_div ▸ intCast_ediv a.num (Int.natCast_pos.2 is.positive))

/-- `Mode.goesAbove`, word for word. -/
def goesAbove (mode : Mode) (a : Fraction) : Bool :=
  let rest := a.add (ofInt a.floor 1).neg
  let nought : Fraction := ⟨0, 0, 1⟩
  let half : Fraction := ⟨1, 0, 2⟩
  match mode with
  | .floor => false
  | .ceiling => nought.lt rest
  | .up => nought.lt rest && nought.lt a
  | .down => nought.lt rest && a.lt nought
  | .halfUp => half.lt rest || (rest.eq half && nought.lt a)
  | .halfDown => half.lt rest || (rest.eq half && a.lt nought)
  | .halfEven => half.lt rest || (rest.eq half && a.floor % 2 == 1)

theorem whole_is (n : Int) : (ofInt n 1).Is n := ofInt_is Nat.one_pos (by grind)

theorem Is.goesAbove (is : a.Is x) (mode : Mode) : a.goesAbove mode = mode.goesAbove x := by
  have rest := is.sub (whole_is x.floor)
  have nought : Is ⟨0, 0, 1⟩ 0 := ⟨by decide, by decide +kernel⟩
  have half : Is ⟨1, 0, 2⟩ 0.5 := ⟨by decide, by decide +kernel⟩
  cases mode <;>
    simp only [Fraction.goesAbove, Mode.goesAbove, is.floor, nought.lt rest, nought.lt is, is.lt nought, half.lt rest,
      rest.eq half]

def toWhole (mode : Mode) (a : Fraction) : Fraction :=
  ofInt (bif a.goesAbove mode then Int.add a.floor 1 else a.floor) 1

theorem Is.toWhole (is : a.Is x) (mode : Mode) : (a.toWhole mode).Is (Proofmint.toWhole mode x) := by
  rw [Fraction.toWhole, is.goesAbove, is.floor]
  exact whole_is _

end Fraction
noncomputable section

abbrev Kind.Single (kind : Kind) : Type := kind.rec Fraction Bool

def Formula.runRow {kind : Kind} (cell : Nat → Fraction) (f : Formula kind) : kind.Single :=
  f.rec (motive := fun kind _ => kind.Single) (fun c => Fraction.const c.value) cell
    (fun _ _ => Fraction.add) (fun _ _ a b => Fraction.add a (Fraction.neg b)) (fun _ _ => Fraction.mul)
    (fun _ _ a b => Fraction.mul a (Fraction.inv b))
    (fun _ _ a b => bif Fraction.le a b then a else b) (fun _ _ a b => bif Fraction.le a b then b else a)
    (fun _ => Fraction.neg) (fun _ n a => Fraction.pow a n) (fun _ n a => Fraction.inv (Fraction.pow a n))
    (fun mode _ => Fraction.toWhole mode) (fun _ _ _ c a b => bif c then a else b) (fun truth => truth)
    (fun _ _ => Fraction.le) (fun _ _ => Fraction.lt) (fun _ _ => Fraction.eq)
    (fun _ a => !a) (fun _ _ a b => a && b) (fun _ _ a b => a || b) (fun _ _ a b => Proofmint.implies a b)
    (fun _ _ (a b : Bool) => a == b) fun _ _ _ c (a b : Bool) => bif c then a else b

def Kind.Is : (kind : Kind) → kind.Single → kind.Value → Prop
  | .amount, found, value => Fraction.Is found value
  | .truth, found, value => @Eq Bool found value

theorem Formula.runRow_is {kind : Kind} {cell : Nat → Fraction} {row : Nat → Rat} (cells : ∀ i, (cell i).Is (row i))
    (f : Formula kind) : kind.Is (f.runRow cell) (f.meaning row) := by
  have both {p q p' q' : Bool} (op : Bool → Bool → Bool) (left : p = p') (right : q = q') : op p q = op p' q' := by
    rw [left, right]
  have three {p q r p' q' r' : Bool} (c : p = p') (a : q = q') (b : r = r') : cond p q r = cond p' q' r' := by
    rw [c, a, b]
  have lesser {a b c d : Fraction} {x y u v : Rat} (isA : a.Is x) (isB : b.Is y) (isC : c.Is u) (isD : d.Is v) :
      (bif a.le b then c else d).Is (if x ≤ y then u else v) :=
    Bool.cond_decide (x ≤ y) u v ▸ Fraction.pick_is (isA.le isB) isC isD
  induction f with
  | constant c => exact Fraction.const_is _
  | column index => exact cells index
  | add _ _ a b => exact Fraction.Is.add a b
  | sub _ _ a b => exact Fraction.Is.sub a b
  | mul _ _ a b => exact Fraction.Is.mul a b
  | div _ _ a b => exact Fraction.Is.mul a (Fraction.Is.inv b)
  | min _ _ a b => exact lesser a b a b
  | max _ _ a b => exact lesser a b b a
  | neg _ a => exact Fraction.Is.neg a
  | pow _ n a => exact Fraction.Is.pow a n
  | negativePow f n a => exact cast (congrArg _ (power_negative (f.meaning row) n).symm) (Fraction.Is.pow a n).inv
  | whole mode _ a => exact Fraction.Is.toWhole a mode
  | pick _ _ _ c a b => exact Fraction.pick_is c a b
  | truth truth => exact rfl
  | le _ _ a b => exact Fraction.Is.le a b
  | lt _ _ a b => exact Fraction.Is.lt a b
  | eq _ _ a b => exact Fraction.Is.eq a b
  | not _ a => exact congrArg Bool.not a
  | and _ _ a b => exact both Bool.and a b
  | or _ _ a b => exact both Bool.or a b
  | implies _ _ a b => exact both Proofmint.implies a b
  | iff _ _ a b => exact both (· == ·) a b
  | branch _ _ _ c a b => exact three c a b

def Cells.fraction (cells : Cells) (l : Layout) (row : Nat) : Fraction := .ofInt (cells.units l row) (max cells.scale 1)

def Formula.checkBelow (f : Formula .truth) (l : Layout) (table : Nat → Cells) (count : Nat) : Bool :=
  Nat.rec true (fun row rest => f.runRow (fun column => (table column).fraction l row) && rest) count

theorem every_row_of_checkEach (holds : (Nat → Rat) → Prop) (f : Formula .truth) (shows : f.Shows holds) (l : Layout)
    (table : Nat → Cells) (passes : f.checkBelow l table l.count = true) : EveryRow holds l table := by
  unfold EveryRow
  generalize l.count = count at passes
  induction count with
  | zero => exact fun _ none => absurd none (Nat.not_lt_zero _)
  | succ last soFar =>
    obtain ⟨here, rest⟩ := Bool.and_eq_true_iff.1 passes
    refine Nat.forall_lt_succ_right.2 ⟨soFar rest, shows _ (Eq.trans (Eq.symm ?_) here)⟩
    exact f.runRow_is fun _ => Fraction.ofInt_is (by omega) rfl

end
end Proofmint.Columns
