import Proofmint.Certificate.Lowering
import Proofmint.Certificate.Packing
/-!
The checker of certificates, and the theorem that it is sound.

A certificate names some polynomials, its atoms, and argues by cases on literals. Literal `4 * i` says that atom
`i` is at least zero, `4 * i + 2` that unknown condition `i` is true, and each odd literal denies the one before.
The literals that a case assumes are the bits of one number.
-/
namespace Proofmint.Certificate
open Polynomial

/-- Why some polynomial is at least zero, or above it. -/
inductive Deduction
  | nothing
  | one
  | atLeastZero (atom : Nat)
  | belowZero (atom : Nat)
  /-- `k * a + b` -/
  | add (k : Nat) (a b : Deduction)
  | mul (a b : Deduction)
  | square (p : Polynomial)
  /-- `a` and `opposite` add up to zero, so `a` is zero and so is `p * a`. -/
  | multipleOfZero (p : Polynomial) (a opposite : Deduction)
  /-- `p` is whole, and `a` rules out `p ≤ -1`. -/
  | cut (p : Polynomial) (k : Nat) (a : Deduction)

/-- Multiples of deductions, to be added up. -/
inductive Multiples
  | done
  | more (k : Nat) (a : Deduction) (rest : Multiples)

/-- Why a case cannot arise. One part of one fact is in focus. -/
inductive Refutation
  /-- `denied` refutes the literal's opposite, and `granted` the literal. -/
  | split (literal : Nat) (denied granted : Refutation)
  | learned (index : Nat)
  | absurd (a : Deduction)
  /-- The same for a long sum of linear polynomials, which are packed in a base of `2 ^ bits`. -/
  | absurdSum (bits : Nat) (sum : Multiples)
  | fact (index : Nat) (next : Refutation)
  | left (next : Refutation)
  | right (next : Refutation)
  | either (left right : Refutation)
  /-- `k` times the polynomial in focus, plus `a`, is absurd. -/
  | against (k : Nat) (a : Deduction)
  /-- The case gives the unknown condition in focus the other truth. -/
  | clash

inductive Lemma
  /-- These literals do not all hold. Later lemmas may cite this one. -/
  | excludes (literals : Nat) (proof : Refutation)
  /-- This literal holds. Later lemmas assume it. -/
  | settles (literal : Nat) (proof : Refutation)

noncomputable section
variable (u : Unknowns) (atoms : Lean.RArray Polynomial) (facts : Lean.RArray Formula) (lemmas : Lean.RArray Lemma)

private theorem both {a b : Bool} (h : a.and' b = true) : a = true ∧ b = true := by simpa using h

def Literal.Holds (literal : Nat) : Prop :=
  literal % 2 = 0 ↔
    if literal / 2 % 2 = 0 then 0 ≤ (atoms.get (literal / 4)).value u else u.conditions.get (literal / 4) = true

def Literal.opposite (literal : Nat) : Nat := when Nat.beq (literal.mod 2) 0 then literal.add 1 else literal.sub 1

theorem Literal.holds_or_opposite (literal : Nat) : Holds u atoms literal ∨ Holds u atoms (opposite literal) := by
  have : opposite literal = if literal % 2 = 0 then literal + 1 else literal - 1 := by
    simp only [opposite, when_eq, Nat.beq_eq]; rfl
  have ⟨half, quarter, parity⟩ : opposite literal / 2 = literal / 2 ∧ opposite literal / 4 = literal / 4 ∧
      (opposite literal % 2 = 0 ↔ ¬literal % 2 = 0) := by split at this <;> omega
  rw [Holds, Holds, half, quarter, parity]
  have either (a b : Prop) : (a ↔ b) ∨ (¬a ↔ b) := by by_cases a <;> by_cases b <;> simp [*]
  exact either _ _

namespace Case

def Holds (case : Nat) : Prop := ∀ literal, case.testBit literal = true → Literal.Holds u atoms literal

def has (case literal : Nat) : Bool := Nat.beq ((case.shiftRight literal).mod 2) 1
def includes (case other : Nat) : Bool := Nat.beq (case.lor other) case
def assume (case literal : Nat) : Nat := case.lor (Nat.shiftLeft 1 literal)

variable {u atoms} {case other literal : Nat}

theorem Holds.has (h : Holds u atoms case) (found : has case literal = true) : Literal.Holds u atoms literal :=
  h literal <| by
    rw [Nat.testBit_eq_decide_div_mod_eq, ← Nat.shiftRight_eq_div_pow]
    exact decide_eq_true (Nat.eq_of_beq_eq_true found)

theorem holds_lor : Holds u atoms (case.lor other) ↔ Holds u atoms case ∧ Holds u atoms other := by
  show Holds u atoms (case ||| other) ↔ _
  simp only [Holds, Nat.testBit_or, Bool.or_eq_true, or_imp, forall_and]

theorem Holds.includes (h : Holds u atoms case) (found : includes case other = true) : Holds u atoms other :=
  (holds_lor.1 ((Nat.eq_of_beq_eq_true found).symm ▸ h)).2

theorem holds_zero : Holds u atoms 0 := by simp [Holds]

theorem holds_single (h : Holds u atoms (Nat.shiftLeft 1 literal)) : Literal.Holds u atoms literal :=
  h literal (show (1 <<< literal).testBit literal = true by simp [Nat.one_shiftLeft])

theorem Holds.assume (h : Holds u atoms case) (holds : Literal.Holds u atoms literal) :
    Holds u atoms (assume case literal) :=
  holds_lor.2 ⟨h, fun other (found : (1 <<< literal).testBit other = true) => by
    rw [Nat.one_shiftLeft, Nat.testBit_two_pow, decide_eq_true_eq] at found
    exact found ▸ holds⟩

end Case

namespace Deduction

/-! Nothing about a deduction depends on the case, so the kernel works out a shared one only once. -/

def result (d : Deduction) : Polynomial :=
  d.rec zero (constant 1) (fun i => atoms.get i) (fun i => (atoms.get i).neg) (fun k _ _ a b => addScaled k a b)
    (fun _ _ a b => a.mul b) (fun p => p.mul p) (fun p _ _ a _ => p.mul a) fun p _ _ _ => p

def isStrict (d : Deduction) : Bool :=
  d.rec false true (fun _ => false) (fun _ => true) (fun k _ _ a b => (a.and' (Nat.ble 1 k)).or' b)
    (fun _ _ a b => a.and' b) (fun _ => false) (fun _ _ _ _ _ => false) fun _ _ _ _ => false

def contradicts (d : Deduction) (k : Nat) (p : Polynomial) (strict : Bool) : Bool :=
  (addScaled k p (d.result atoms)).isAbsurd ((strict.and' (Nat.ble 1 k)).or' d.isStrict)

def needs (d : Deduction) : Nat :=
  d.rec 0 0 (fun i => Nat.shiftLeft 1 (Nat.mul 4 i)) (fun i => Nat.shiftLeft 1 ((Nat.mul 4 i).add 1))
    (fun _ _ _ a b => a.lor b) (fun _ _ a b => a.lor b) (fun _ => 0) (fun _ _ _ a b => a.lor b) fun _ _ _ a => a

def isValid (d : Deduction) : Bool :=
  d.rec true true (fun _ => true) (fun _ => true) (fun _ _ _ a b => a.and' b) (fun _ _ a b => a.and' b) (fun _ => true)
    (fun _ x y a b => (addScaled 1 (x.result atoms) (y.result atoms)).isZero.and' (a.and' b))
    fun p k x a => (p.isWhole.and' (x.contradicts atoms k (addScaled 1 (constant 1) p).neg false)).and' a

def followsFrom (case : Nat) (d : Deduction) : Bool := (Case.includes case d.needs).and' (d.isValid atoms)

theorem sound {u atoms} (d : Deduction) (assumed : Case.Holds u atoms d.needs) (valid : d.isValid atoms = true) :
    (d.result atoms).Positive u d.isStrict := by
  induction d with
  | nothing => exact ⟨Rat.le_refl, nofun⟩
  | one =>
    show Positive u (constant 1) true
    rw [Positive, value_constant]; decide
  | atLeastZero i =>
    have : Literal.Holds u atoms (4 * i) := Case.holds_single assumed
    rw [Literal.Holds, if_pos (by omega), show 4 * i / 4 = i by omega] at this
    exact ⟨this.1 (by omega), nofun⟩
  | belowZero i =>
    have : Literal.Holds u atoms (4 * i + 1) := Case.holds_single assumed
    rw [Literal.Holds, if_pos (by omega), show (4 * i + 1) / 4 = i by omega] at this
    have := mt this.2 (by omega)
    show Positive u (atoms.get i).neg true
    rw [Positive, value_neg]; grind
  | add k _ _ a b =>
    exact (a (Case.holds_lor.1 assumed).1 (both valid).1).addScaled k (b (Case.holds_lor.1 assumed).2 (both valid).2)
  | mul x y a b =>
    have a := a (Case.holds_lor.1 assumed).1 (both valid).1
    have b := b (Case.holds_lor.1 assumed).2 (both valid).2
    show Positive u ((x.result atoms).mul (y.result atoms)) (x.isStrict.and' y.isStrict)
    rw [Positive, value_mul]
    exact ⟨Rat.mul_nonneg a.1 b.1, fun h => Rat.mul_pos (a.2 (both h).1) (b.2 (both h).2)⟩
  | square p =>
    refine ⟨?_, nofun⟩
    show 0 ≤ (p.mul p).value u
    rw [value_mul]
    rcases Rat.nonneg_total (p.value u) with h | h
    · exact Rat.mul_nonneg h h
    · simpa [Rat.neg_mul, Rat.mul_neg] using Rat.mul_nonneg h h
  | multipleOfZero p x y a b =>
    have a := (a (Case.holds_lor.1 assumed).1 (both (both valid).2).1).1
    have b := (b (Case.holds_lor.1 assumed).2 (both (both valid).2).2).1
    have sum := value_of_isZero u (both valid).1
    rw [value_addScaled, Rat.natCast_ofNat, Rat.one_mul] at sum
    refine ⟨?_, nofun⟩
    show 0 ≤ (p.mul (x.result atoms)).value u
    rw [value_mul, show (x.result atoms).value u = 0 by grind, Rat.mul_zero]
    exact Rat.le_refl
  | cut p k x a =>
    have ⟨whole, absurd⟩ := both (both valid).1
    have ⟨z, hz⟩ := value_of_isWhole u whole
    refine ⟨show 0 ≤ p.value u from ?_, nofun⟩
    rw [hz, Rat.intCast_nonneg]
    refine Int.not_lt.1 fun negative =>
      not_positive_of_isAbsurd u absurd (.addScaled k ⟨?_, nofun⟩ (a assumed (both valid).2))
    have := Rat.intCast_nonneg.2 (show 0 ≤ -(1 + z) by omega)
    simpa [value_neg, value_addScaled, value_constant, hz] using this

theorem sound_in {u atoms case} (d : Deduction) (assumed : Case.Holds u atoms case)
    (follows : d.followsFrom atoms case = true) : (d.result atoms).Positive u d.isStrict :=
  d.sound (assumed.includes (both follows).1) (both follows).2

def packed (bits : Nat) (d : Deduction) : Packed := (d.result atoms).packOnto (Nat.pow 2 bits) 0 0 0

end Deduction

def Multiples.isAbsurd (bits case : Nat) (sum : Multiples) : (plus minus bound needs : Nat) → (strict : Bool) → Bool :=
  sum.rec
    (fun plus minus bound needs strict =>
      (Case.includes case needs).and' (Packed.isAbsurd (Nat.pow 2 bits) plus minus bound strict))
    fun k d _ next plus minus bound needs strict =>
      (d.isValid atoms).and' <| (d.packed atoms bits).rec fun p m b =>
        next ((k.mul p).add plus) ((k.mul m).add minus) ((k.mul b).add bound) (d.needs.lor needs)
          ((d.isStrict.and' (Nat.ble 1 k)).or' strict)

theorem Multiples.sound {u atoms bits case} (assumed : Case.Holds u atoms case) (sum : Multiples) {soFar : Packed}
    {p : Polynomial} {needs strict} (equals : soFar.Equals u (2 ^ bits) (p.value u))
    (positive : Case.Holds u atoms needs → p.Positive u strict)
    (absurd : sum.isAbsurd atoms bits case soFar.plus soFar.minus soFar.bound needs strict = true) : False := by
  induction sum generalizing soFar p needs strict with
  | done => exact equals.not_positive (both absurd).2 (positive (assumed.includes (both absurd).1))
  | more k d _ ih =>
    have packed := (d.result atoms).packOnto_equals (Packed.zero_equals (u := u) (base := 2 ^ bits))
    have total := packed.addScaled k equals
    rw [Rat.add_zero, ← value_addScaled] at total
    refine ih total (fun h => ?_) (both absurd).2
    exact (d.sound (Case.holds_lor.1 h).1 (both absurd).1).addScaled k (positive (Case.holds_lor.1 h).2)

def Lemma.literals (l : Lemma) : Nat :=
  l.rec (fun literals _ => literals) fun literal _ => Case.assume 0 (Literal.opposite literal)

def Lemma.proof (l : Lemma) : Refutation := l.rec (fun _ proof => proof) fun _ proof => proof

/-- The first `proved` lemmas may be cited. -/
def Refutation.isValid (proved : Nat) (r : Refutation) : (case : Nat) → (focus : Lowered) → Bool :=
  r.rec
    (fun literal _ _ denied granted case focus =>
      (denied (Case.assume case (Literal.opposite literal)) focus).and' (granted (Case.assume case literal) focus))
    (fun i case _ => (Nat.ble i.succ proved).and' (Case.includes case (lemmas.get i).literals))
    (fun d case _ => (d.followsFrom atoms case).and' ((d.result atoms).isAbsurd d.isStrict))
    (fun bits sum case _ => sum.isAbsurd atoms bits case 0 0 0 0 false)
    (fun i _ next case _ => next case ((facts.get i).lower true))
    (fun _ next case focus => focus.rec (fun _ _ => false) (fun _ _ => false) (fun a _ _ _ => next case a) fun _ _ _ _ => false)
    (fun _ next case focus => focus.rec (fun _ _ => false) (fun _ _ => false) (fun _ b _ _ => next case b) fun _ _ _ _ => false)
    (fun _ _ left right case focus =>
      focus.rec (fun _ _ => false) (fun _ _ => false) (fun _ _ _ _ => false) fun a b _ _ => (left case a).and' (right case b))
    (fun k d case focus =>
      focus.rec (fun p strict => (d.followsFrom atoms case).and' (d.contradicts atoms k p strict))
        (fun _ _ => false) (fun _ _ _ _ => false) fun _ _ _ _ => false)
    fun case focus =>
      focus.rec (fun _ _ => false) (fun i truth => Case.has case ((Nat.mul 4 i).add (when truth then 3 else 2)))
        (fun _ _ _ _ => false) fun _ _ _ _ => false

theorem Refutation.sound {u atoms facts lemmas proved} (given : AllTrue u facts)
    (earlier : ∀ i < proved, ¬Case.Holds u atoms (lemmas.get i : Lemma).literals) (r : Refutation) {case focus}
    (assumed : Case.Holds u atoms case) (holds : focus.Holds u)
    (valid : r.isValid atoms facts lemmas proved case focus = true) : False := by
  induction r generalizing case focus with
  | split literal _ _ denied granted =>
    rcases Literal.holds_or_opposite u atoms literal with h | h
    · exact granted (assumed.assume h) holds (both valid).2
    · exact denied (assumed.assume h) holds (both valid).1
  | learned i => exact earlier i (Nat.le_of_ble_eq_true (both valid).1) (assumed.includes (both valid).2)
  | absurd d => exact not_positive_of_isAbsurd u (both valid).2 (d.sound_in assumed (both valid).1)
  | absurdSum _ sum =>
    exact sum.sound assumed (p := zero) (strict := false) Packed.zero_equals (fun _ => ⟨Rat.le_refl, nofun⟩) valid
  | fact i _ next => exact next assumed (given.get i ▸ (facts.get i).lowering_keeps_truth u) valid
  | left _ next =>
    cases focus with
    | and => exact next assumed holds.1 valid
    | _ => cases valid
  | right _ next =>
    cases focus with
    | and => exact next assumed holds.2 valid
    | _ => cases valid
  | either _ _ left right =>
    cases focus with
    | or => exact holds.elim (left assumed · (both valid).1) (right assumed · (both valid).2)
    | _ => cases valid
  | against k d =>
    cases focus with
    | positive => exact not_positive_of_isAbsurd u (both valid).2 (.addScaled k holds (d.sound_in assumed (both valid).1))
    | _ => cases valid
  | clash =>
    cases focus with
    | unknown i truth =>
      have : Literal.Holds u atoms (4 * i + when truth then 3 else 2) := assumed.has valid
      have holds : u.conditions.get i = truth := holds
      cases truth <;> simp only [Literal.Holds] at this <;>
        rw [if_neg (by omega), show (4 * i + _) / 4 = i by omega, holds] at this <;> simp at this <;> omega
    | _ => cases valid

/-- Checks `count` more lemmas after the first `proved`, and then that `last` refutes what they have settled. -/
def checkFrom (last : Refutation) (count : Nat) : (proved settled : Nat) → Bool :=
  count.rec (fun proved settled => last.isValid atoms facts lemmas proved settled (.positive zero false))
    fun _ next proved settled =>
      ((lemmas.get proved).proof.isValid atoms facts lemmas proved (settled.lor (lemmas.get proved).literals)
        (.positive zero false)).and'
      -- Taking `proved + 2` apart yields `proved + 1` as a literal, for which the kernel remembers the look-up.
      ((proved.add 2).rec false fun following _ =>
        (lemmas.get proved).rec (fun _ _ => next following settled) fun literal _ => next following (Case.assume settled literal))

theorem checkFrom_sound {u atoms facts lemmas last} (given : AllTrue u facts) (count : Nat) {proved settled}
    (earlier : ∀ i < proved, ¬Case.Holds u atoms (lemmas.get i : Lemma).literals) (assumed : Case.Holds u atoms settled)
    (valid : checkFrom atoms facts lemmas last count proved settled = true) : False := by
  have noFocus : (Lowered.positive zero false).Holds u := ⟨Rat.le_refl, nofun⟩
  induction count generalizing proved settled with
  | zero => exact last.sound given earlier assumed noFocus valid
  | succ count ih =>
    have ⟨first, rest⟩ := both valid
    have excluded : ¬Case.Holds u atoms (lemmas.get proved).literals := fun h =>
      Refutation.sound given earlier _ (Case.holds_lor.2 ⟨assumed, h⟩) noFocus first
    have earlier := Nat.forall_lt_succ_right.2 ⟨earlier, excluded⟩
    generalize lemmas.get proved = current at rest excluded
    cases current with
    | excludes => exact ih earlier assumed rest
    | settles literal =>
      have holds := (Literal.holds_or_opposite u atoms literal).resolve_right fun h =>
        excluded (Case.Holds.assume Case.holds_zero h)
      exact ih earlier (assumed.assume holds) rest

def check (count : Nat) (last : Refutation) : Bool := checkFrom atoms facts lemmas last count 0 0

/-- If the checker accepts a certificate, then no values of the unknowns make all of its facts true. -/
theorem accepted_facts_cannot_all_hold (count : Nat) (last : Refutation) (given : AllTrue u facts)
    (accepted : check atoms facts lemmas count last = true) : False :=
  checkFrom_sound given count (fun _ h => absurd h (Nat.not_lt_zero _)) Case.holds_zero accepted

end
end Proofmint.Certificate
