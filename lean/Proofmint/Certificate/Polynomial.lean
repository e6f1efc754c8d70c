/-!
Polynomials with integer coefficients, and their values at rational points.

The kernel runs this code, so it is written with bare recursors and the `Nat` operations that the kernel
has built in. Nothing here relies on terms being in order: disorder can only make a check fail.
-/
namespace Proofmint.Certificate

/-- `bif`, less the unfolding that it costs the kernel. -/
scoped macro "when " c:term " then " a:term " else " b:term : term => `(@Bool.rec (fun _ => _) $b $a $c)

theorem when_eq {α : Type} (c : Bool) (a b : α) : (when c then a else b : α) = if c then a else b := by
  cases c <;> rfl

/-- The terms that a certificate does not look into. -/
structure Unknowns where
  numbers : Lean.RArray Rat
  wholes : Lean.RArray Int
  conditions : Lean.RArray Bool

noncomputable section
variable (u : Unknowns)

/-! A monomial is a number. Each of its digits in base 65536 names a factor: odd for a number, even for a whole. -/
namespace Monomial

def factor (digit : Nat) : Rat :=
  if digit % 2 = 1 then u.numbers.get (digit / 2) else if digit = 0 then 1 else (u.wholes.get (digit / 2 - 1) : Int)

def value (m : Nat) : Rat := if m = 0 then 1 else factor u (m % 65536) * value (m / 65536)

@[simp] theorem value_zero : value u 0 = 1 := by rw [value]; rfl

theorem value_eq (m : Nat) : value u m = factor u (m % 65536) * value u (m / 65536) := by
  rw [value]; split <;> simp [*, factor]

theorem value_push (a rest : Nat) : value u (a % 65536 + 65536 * rest) = factor u (a % 65536) * value u rest := by
  rw [value_eq]; congr 2 <;> omega

def merge (fuel : Nat) : Nat → Nat → Nat :=
  fuel.rec (fun _ _ => 0) fun _ merge a b =>
    when Nat.beq a 0 then b else when Nat.beq b 0 then a else
    when Nat.ble (a.mod 65536) (b.mod 65536) then (a.mod 65536).add (Nat.mul 65536 (merge (a.div 65536) b))
    else (b.mod 65536).add (Nat.mul 65536 (merge a (b.div 65536)))

theorem value_merge (fuel a b : Nat) (enough : a + b < fuel) : value u (merge fuel a b) = value u a * value u b := by
  induction fuel generalizing a b with
  | zero => omega
  | succ fuel ih =>
    show value u (when Nat.beq a 0 then b else when Nat.beq b 0 then a else
      when Nat.ble _ _ then a % 65536 + 65536 * merge fuel (a / 65536) b
      else b % 65536 + 65536 * merge fuel a (b / 65536)) = _
    simp only [when_eq, Nat.beq_eq]
    repeat' split
    · simp [*]
    · simp [*]
    · rw [value_push, ih _ _ (by omega), value_eq u a, Rat.mul_assoc]
    · rw [value_push, ih _ _ (by omega), value_eq u b, ← Rat.mul_assoc, ← Rat.mul_assoc, Rat.mul_comm (value u a)]

def mul (a b : Nat) : Nat := merge (a.add b).succ a b

theorem value_mul (a b : Nat) : value u (mul a b) = value u a * value u b := value_merge u _ a b (Nat.lt_succ_self _)

def allWhole (fuel : Nat) : Nat → Bool :=
  fuel.rec (fun _ => false) fun _ allWhole m =>
    when Nat.beq m 0 then true else when Nat.beq (m.mod 2) 0 then allWhole (m.div 65536) else false

theorem value_whole (fuel m : Nat) (h : allWhole fuel m = true) : ∃ z : Int, value u m = z := by
  induction fuel generalizing m with
  | zero => cases h
  | succ fuel ih =>
    change (when Nat.beq m 0 then true else when Nat.beq (m % 2) 0 then allWhole fuel (m / 65536) else false) = true at h
    simp only [when_eq, Nat.beq_eq] at h
    split at h
    · exact ⟨1, by simp [*]⟩
    split at h
    · have ⟨z, hz⟩ := ih _ h
      rw [value_eq, hz, factor, if_neg (by omega)]
      split
      · exact ⟨z, Rat.one_mul _⟩
      · exact ⟨_, (Rat.intCast_mul _ _).symm⟩
    · cases h

end Monomial

/-- Greatest monomial first. Sign and size are apart because the kernel is slow on `Int`. -/
inductive Polynomial
  | zero
  | term (negative : Bool) (size monomial : Nat) (rest : Polynomial)

namespace Polynomial

def sign (negative : Bool) : Rat := bif negative then -1 else 1

def value : Polynomial → Rat
  | zero => 0
  | term negative size m rest => sign negative * size * Monomial.value u m + value rest

def constant (n : Nat) : Polynomial := when Nat.beq n 0 then zero else term false n 0 zero

theorem value_constant (n : Nat) : (constant n).value u = n := by
  simp only [constant, when_eq, Nat.beq_eq]; split <;> simp [*, value, sign, Rat.add_zero]

def neg (p : Polynomial) : Polynomial := p.rec zero fun s c m _ rest => term (when s then false else true) c m rest

theorem value_neg (p : Polynomial) : p.neg.value u = -p.value u := by
  induction p with
  | zero => rfl
  | term s c m p ih =>
    show value u (term _ c m p.neg) = _
    cases s <;> simp only [value, ih, sign, cond] <;> grind

/-- Puts the sum of two terms in the same monomial before `rest`. -/
def collect (s : Bool) (c : Nat) (t : Bool) (d m : Nat) (rest : Polynomial) : Polynomial :=
  when (when s then t else when t then false else true) then term s (c.add d) m rest
  else when Nat.beq c d then rest
  else when Nat.ble c d then term t (d.sub c) m rest else term s (c.sub d) m rest

theorem value_collect (s c t d m rest) :
    (collect s c t d m rest).value u = (sign s * c + sign t * d) * Monomial.value u m + rest.value u := by
  have cast_sub (a b : Nat) (h : a ≤ b) : ((b - a : Nat) : Rat) = b - a := by
    have := Rat.natCast_add (b - a) a
    rw [Nat.sub_add_cancel h] at this; grind
  have := cast_sub c d
  have := cast_sub d c
  cases s <;> cases t <;> simp only [collect, when_eq, Nat.beq_eq, Nat.ble_eq] <;> repeat' split
  all_goals simp only [value, sign, cond, Nat.add_eq, Nat.sub_eq, Rat.natCast_add]; grind

/-- `k * p + q` -/
def addScaled (k : Nat) (p : Polynomial) : Polynomial → Polynomial :=
  p.rec (fun q => q) fun s c m _ addRest q =>
    q.rec (term s (k.mul c) m (addRest zero)) fun t d n q' addToRest =>
      when Nat.ble m n then
        when Nat.beq m n then collect s (k.mul c) t d m (addRest q') else term t d n addToRest
      else term s (k.mul c) m (addRest (term t d n q'))

theorem value_addScaled (k : Nat) (p q : Polynomial) : (addScaled k p q).value u = k * p.value u + q.value u := by
  induction p generalizing q with
  | zero => show q.value u = k * 0 + _; rw [Rat.mul_zero, Rat.zero_add]
  | term s c m p ihp =>
    induction q with
    | zero =>
      show value u (term s (k * c) m (addScaled k p zero)) = _
      simp only [value, ihp, Rat.natCast_mul]; grind
    | term t d n q ihq =>
      show value u (when Nat.ble m n then
        when Nat.beq m n then collect s (k * c) t d m (addScaled k p q) else term t d n (addScaled k (term s c m p) q)
        else term s (k * c) m (addScaled k p (term t d n q))) = _
      simp only [when_eq, Nat.beq_eq]
      repeat' split
      all_goals simp only [value, value_collect, Rat.natCast_mul, *]; grind

def timesMonomial (m : Nat) (p : Polynomial) : Polynomial :=
  p.rec zero fun s c n _ rest => term s c (Monomial.mul m n) rest

theorem value_timesMonomial (m : Nat) (p : Polynomial) :
    (timesMonomial m p).value u = Monomial.value u m * p.value u := by
  induction p with
  | zero => exact (Rat.mul_zero _).symm
  | term s c n p ih =>
    show value u (term s c _ (timesMonomial m p)) = _
    simp only [value, ih, Monomial.value_mul]; grind

def mul (p q : Polynomial) : Polynomial :=
  p.rec zero fun s c m _ rest => addScaled c (timesMonomial m (when s then q.neg else q)) rest

theorem value_mul (p q : Polynomial) : (p.mul q).value u = p.value u * q.value u := by
  induction p with
  | zero => exact (Rat.zero_mul _).symm
  | term s c m p ih =>
    show value u (addScaled c _ (p.mul q)) = _
    cases s <;> simp only [value, value_addScaled, value_timesMonomial, value_neg, ih, sign, cond] <;> grind

def isZero (p : Polynomial) : Bool := p.rec true fun _ _ _ _ _ => false

theorem value_of_isZero {p : Polynomial} (h : p.isZero = true) : p.value u = 0 := by
  cases p with
  | zero => rfl
  | term => cases h

/-- Only whole unknowns occur. -/
def isWhole (p : Polynomial) : Bool := p.rec true fun _ _ m _ rest => (Monomial.allWhole m.succ m).and' rest

theorem value_of_isWhole {p : Polynomial} (h : p.isWhole = true) : ∃ z : Int, p.value u = z := by
  induction p with
  | zero => exact ⟨0, rfl⟩
  | term s c m p ih =>
    change (Monomial.allWhole _ m).and' p.isWhole = true at h
    rw [Bool.and'_eq_and, Bool.and_eq_true] at h
    have ⟨a, ha⟩ := Monomial.value_whole u _ _ h.1
    have ⟨b, hb⟩ := ih h.2
    exact ⟨(bif s then -1 else 1) * c * a + b, by cases s <;> simp [value, sign, ha, hb, Rat.intCast_natCast, Rat.neg_mul]⟩

/-- `0 < p` if `strict`, and otherwise `0 ≤ p`. -/
def Positive (p : Polynomial) (strict : Bool) : Prop := 0 ≤ p.value u ∧ (strict = true → 0 < p.value u)

/-- A constant that is too small to be `Positive`. -/
def isAbsurd (p : Polynomial) (strict : Bool) : Bool :=
  p.rec strict fun s c m rest _ => (Nat.beq m 0).and' (s.and' ((Nat.ble 1 c).and' rest.isZero))

theorem not_positive_of_isAbsurd {p : Polynomial} {strict : Bool} (h : p.isAbsurd strict = true) :
    ¬p.Positive u strict := by
  intro positive
  cases p with
  | zero => exact Rat.lt_irrefl (positive.2 h)
  | term s c m rest =>
    simp only [isAbsurd, Bool.and'_eq_and, Bool.and_eq_true, Nat.beq_eq, Nat.ble_eq] at h
    obtain ⟨rfl, rfl, size, nothing⟩ := h
    have : (0 : Rat) < c := Rat.natCast_pos.2 size
    have := positive.1
    simp only [value, value_of_isZero u nothing, sign, cond, Monomial.value_zero] at this
    grind

theorem Positive.addScaled {u : Unknowns} {p q : Polynomial} {s t : Bool} (k : Nat) (hp : p.Positive u s)
    (hq : q.Positive u t) : (addScaled k p q).Positive u ((s.and' (Nat.ble 1 k)).or' t) := by
  have := Rat.mul_nonneg (Rat.natCast_nonneg (a := k)) hp.1
  have (hs : s = true) (hk : 1 ≤ k) := Rat.mul_pos (Rat.natCast_pos.2 hk) (hp.2 hs)
  simp only [Positive, value_addScaled, Bool.and'_eq_and, Bool.or'_eq_or, Bool.or_eq_true, Bool.and_eq_true,
    Nat.ble_eq] at hq ⊢
  grind

end Polynomial
end
end Proofmint.Certificate
