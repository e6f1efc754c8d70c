import Proofmint.Spec.Numbers
import Proofmint.Certificate.Polynomial
/-!
The conditions that a certificate speaks of, as data, and what they mean over `Rat`.

The kernel has to see that a meaning is the very condition that a proof cites. Each meaning is an `abbrev`
over a bare recursor, so that the kernel unfolds it first and then meets the same operator on both sides.
-/
namespace Proofmint.Certificate

/-- The three ways to write a constant that is not negative. -/
inductive Constant
  | natural (n : Nat)
  | decimal (digits places : Nat)
  | ratio (top bottom : Nat)

inductive Number
  | constant (c : Constant)
  | unknown (index : Nat)
  | whole (index : Nat)
  | add (a b : Number)
  | sub (a b : Number)
  | mul (a b : Number)
  | neg (a : Number)
  | div (a : Number) (c : Constant)
  | divByNegative (a : Number) (c : Constant)
  | pow (a : Number) (exponent : Nat)

inductive Formula
  | constant (truth : Bool)
  | unknown (index : Nat)
  | le (a b : Number)
  | lt (a b : Number)
  | eq (a b : Number)
  | not (a : Formula)
  | and (a b : Formula)
  | or (a b : Formula)
  | implies (a b : Formula)
  | iff (a b : Formula)
  | branch (c a b : Formula)

noncomputable section

abbrev Constant.value (c : Constant) : Rat :=
  c.rec (fun n => OfNat.ofNat n) (fun digits places => OfScientific.ofScientific digits true places)
    fun top bottom => OfNat.ofNat top / OfNat.ofNat bottom

/-- Indices wrap, so that every unknown fits one digit of a monomial. -/
abbrev Number.value (u : Unknowns) (x : Number) : Rat :=
  x.rec (fun c => c.value) (fun i => u.numbers.get (i.mod 32767)) (fun i => (u.wholes.get (i.mod 32767) : Int))
    (fun _ _ a b => a + b) (fun _ _ a b => a - b) (fun _ _ a b => a * b) (fun _ a => -a)
    (fun _ c a => a / c.value) (fun _ c a => a / -c.value) fun _ n a => power a (OfNat.ofNat n)

abbrev Formula.value (u : Unknowns) (f : Formula) : Bool :=
  f.rec (fun truth => truth) (fun i => u.conditions.get i)
    (fun a b => decide (a.value u ≤ b.value u)) (fun a b => decide (a.value u < b.value u))
    (fun a b => a.value u == b.value u) (fun _ a => !a) (fun _ _ a b => a && b) (fun _ _ a b => a || b)
    (fun _ _ a b => Proofmint.implies a b) (fun _ _ a b => a == b) fun _ _ _ c a b => bif c then a else b

inductive AllTrue (u : Unknowns) : Lean.RArray Formula → Prop
  | leaf (f : Formula) : f.value u = true → AllTrue u (.leaf f)
  | branch (middle : Nat) (left right : Lean.RArray Formula) :
    AllTrue u left → AllTrue u right → AllTrue u (.branch middle left right)

theorem AllTrue.get {u : Unknowns} {facts : Lean.RArray Formula} (h : AllTrue u facts) (index : Nat) :
    (facts.get index).value u = true := by
  induction h with
  | leaf _ holds => exact holds
  | branch middle left right _ _ inLeft inRight =>
    show Formula.value u (when Nat.ble middle index then right.get index else left.get index) = true
    cases Nat.ble middle index <;> assumption

end
end Proofmint.Certificate
