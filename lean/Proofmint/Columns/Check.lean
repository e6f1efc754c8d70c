import Proofmint.Certificate.Formula
import Proofmint.Columns.Ratios
/-!
A condition on a row, as data; what it means over `Rat`; and the check of all rows at once.

The kernel has to see that a meaning is the very condition of the rule, so it is written as in `Certificate.Formula`.
-/
namespace Proofmint.Columns

inductive Kind | amount | truth

inductive Formula : Kind → Type
  | constant (c : Certificate.Constant) : Formula .amount
  | column (index : Nat) : Formula .amount
  | add (a b : Formula .amount) : Formula .amount
  | sub (a b : Formula .amount) : Formula .amount
  | mul (a b : Formula .amount) : Formula .amount
  | div (a b : Formula .amount) : Formula .amount
  | min (a b : Formula .amount) : Formula .amount
  | max (a b : Formula .amount) : Formula .amount
  | neg (a : Formula .amount) : Formula .amount
  | pow (a : Formula .amount) (exponent : Nat) : Formula .amount
  | negativePow (a : Formula .amount) (exponent : Nat) : Formula .amount
  | whole (mode : Mode) (a : Formula .amount) : Formula .amount
  | pick (c : Formula .truth) (a b : Formula .amount) : Formula .amount
  | truth (truth : Bool) : Formula .truth
  | le (a b : Formula .amount) : Formula .truth
  | lt (a b : Formula .amount) : Formula .truth
  | eq (a b : Formula .amount) : Formula .truth
  | not (a : Formula .truth) : Formula .truth
  | and (a b : Formula .truth) : Formula .truth
  | or (a b : Formula .truth) : Formula .truth
  | implies (a b : Formula .truth) : Formula .truth
  | iff (a b : Formula .truth) : Formula .truth
  | branch (c a b : Formula .truth) : Formula .truth

noncomputable section

abbrev Kind.Value (kind : Kind) : Type := kind.rec Rat Bool
abbrev Kind.Column (kind : Kind) : Type := kind.rec Ratios Flags

abbrev Formula.meaning {kind : Kind} (row : Nat → Rat) (f : Formula kind) : kind.Value :=
  f.rec (motive := fun kind _ => kind.Value) (fun c => c.value) (fun index => row index)
    (fun _ _ (a b : Rat) => a + b) (fun _ _ (a b : Rat) => a - b) (fun _ _ (a b : Rat) => a * b)
    (fun _ _ (a b : Rat) => a / b) (fun _ _ (a b : Rat) => Min.min a b) (fun _ _ (a b : Rat) => Max.max a b)
    (fun _ (a : Rat) => -a) (fun _ n a => power a (OfNat.ofNat n))
    (fun _ n a => power a (-OfNat.ofNat n)) (fun mode _ a => toWhole mode a)
    (fun _ _ _ c (a b : Rat) => bif c then a else b) (fun truth => truth)
    (fun _ _ (a b : Rat) => decide (a ≤ b)) (fun _ _ (a b : Rat) => decide (a < b)) (fun _ _ (a b : Rat) => a == b)
    (fun _ a => !a) (fun _ _ a b => a && b) (fun _ _ a b => a || b) (fun _ _ a b => Proofmint.implies a b)
    (fun _ _ (a b : Bool) => a == b) fun _ _ _ c (a b : Bool) => bif c then a else b

def Formula.run {kind : Kind} (l : Layout) (table : Nat → Cells) (f : Formula kind) : kind.Column :=
  f.rec (motive := fun kind _ => kind.Column) (fun c => Ratios.const c.value)
    (fun index => Ratios.ofCells l (table index))
    (fun _ _ => Ratios.add l) (fun _ _ => Ratios.sub l) (fun _ _ => Ratios.mul l) (fun _ _ => Ratios.div l)
    (fun _ _ a b => Ratios.select l (Ratios.le l a b) a b) (fun _ _ a b => Ratios.select l (Ratios.le l a b) b a)
    (fun _ => Ratios.neg l) (fun _ n a => Ratios.pow l a n) (fun _ n a => Ratios.inv l (Ratios.pow l a n))
    (fun mode _ => Ratios.toWhole l mode) (fun _ _ _ => Ratios.select l) (Flags.const l)
    (fun _ _ => Ratios.le l) (fun _ _ => Ratios.lt l) (fun _ _ => Ratios.eq l)
    (fun _ => Flags.not l) (fun _ _ => Flags.and) (fun _ _ => Flags.or l) (fun _ _ a b => Flags.or l (Flags.not l a) b)
    (fun _ _ a b => Flags.select l a b (Flags.not l b)) fun _ _ _ => Flags.select l

def Kind.Are (l : Layout) : (kind : Kind) → kind.Column → (Nat → kind.Value) → Prop
  | .amount, column, values => Ratios.Are column l values
  | .truth, column, values => Flags.Are column l values

theorem power_negative (x : Rat) (n : Nat) : power x (-OfNat.ofNat n) = (x ^ n)⁻¹ := by
  show x ^ (-((n : Int) : Rat)).floor = _
  rw [← Rat.intCast_neg, Rat.floor_intCast, Rat.zpow_neg, Rat.zpow_natCast]

theorem Formula.run_are {kind : Kind} (l : Layout) (table : Nat → Cells) (f : Formula kind) :
    kind.Are l (f.run l table) fun row => f.meaning fun column => (table column).value l row := by
  induction f with
  | constant c => exact Ratios.const_are _
  | column index => exact Ratios.ofCells_are _
  | add _ _ a b => exact Ratios.Are.add a b
  | sub _ _ a b => exact Ratios.Are.sub a b
  | mul _ _ a b => exact Ratios.Are.mul a b
  | div _ _ a b => exact Ratios.Are.div a b
  | min _ _ a b => exact (Ratios.select_are (Ratios.Are.le a b) a b).congr fun _ => Bool.cond_decide ..
  | max _ _ a b => exact (Ratios.select_are (Ratios.Are.le a b) b a).congr fun _ => Bool.cond_decide ..
  | neg _ a => exact Ratios.Are.neg a
  | pow _ n a => exact (Ratios.Are.pow a n).congr fun _ => (Rat.zpow_natCast ..).symm
  | negativePow _ n a => exact (Ratios.Are.pow a n).inv.congr fun _ => (power_negative ..).symm
  | whole mode _ a => exact Ratios.Are.toWhole a mode
  | pick _ _ _ c a b => exact Ratios.select_are c a b
  | truth truth => exact Flags.const_are truth
  | le _ _ a b => exact Ratios.Are.le a b
  | lt _ _ a b => exact Ratios.Are.lt a b
  | eq _ _ a b => exact Ratios.Are.eq a b
  | not _ a => exact Flags.Are.not a
  | and _ _ a b => exact Flags.Are.and a b
  | or _ _ a b => exact Flags.Are.or a b
  | implies _ _ a b => exact (Flags.Are.not a).or b
  | iff _ _ a b =>
    have same (p q : Bool) : (bif p then q else !q) = (p == q) := by cases p <;> cases q <;> rfl
    exact (Flags.Are.select a b (Flags.Are.not b)).congr fun _ => same ..
  | branch _ _ _ c a b => exact Flags.Are.select c a b

/-- The least `top` that will do. It depends on the columns' ranges alone. -/
def Formula.leastTop (f : Formula .truth) (table : Nat → Cells) : Nat :=
  Nat.add (Flags.need (f.run ⟨0, 0⟩ table)).log2 1

def Formula.check (f : Formula .truth) (l : Layout) (table : Nat → Cells) : Bool :=
  Nat.blt (Flags.need (f.run l table)) (2 ^ l.top) && Nat.beq (Flags.packed (f.run l table)) l.ones

/-- `f` says no less than `holds`. -/
def Formula.Shows (f : Formula .truth) (holds : (Nat → Rat) → Prop) : Prop :=
  ∀ row, @Eq Bool (f.meaning row) true → holds row

/-- One computation on whole columns shows the condition of every row. -/
theorem every_row_of_check (holds : (Nat → Rat) → Prop) (f : Formula .truth) (shows : f.Shows holds) (l : Layout)
    (table : Nat → Cells) (passes : f.check l table = true) : EveryRow holds l table := fun row within => by
  obtain ⟨fits, allSet⟩ := Bool.and_eq_true_iff.1 passes
  have lanes := f.run_are l table (Nat.blt_eq ▸ fits)
  exact shows _ (Layout.flag_of_pack _ (lanes.symm.trans (Nat.eq_of_beq_eq_true allSet)) row within)

end
end Proofmint.Columns
