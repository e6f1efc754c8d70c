import Proofmint.Spec.Numbers
/-!
Arithmetic that equals that of `Rat`, and that the kernel computes in far fewer steps.

On numbers that are not negative, each function goes straight to the kernel's own operations on `Nat`, with no instance,
pattern or decision in between. On any other it is the usual function.
-/
namespace Proofmint.Quick
noncomputable section
variable {α : Type} (a b : Rat)

theorem lowest_den {n d : Nat} (h : d ≠ 0) : Nat.div d (Nat.gcd n d) ≠ 0 :=
  Nat.ne_of_gt (Nat.div_gcd_pos_of_pos_right n (Nat.pos_of_ne_zero h))

theorem lowest_reduced {n d : Nat} (h : d ≠ 0) :
    (Int.ofNat (Nat.div n (Nat.gcd n d))).natAbs.Coprime (Nat.div d (Nat.gcd n d)) :=
  Nat.coprime_div_gcd_div_gcd (Nat.gcd_pos_of_pos_right n (Nat.pos_of_ne_zero h))

def lowest (n d : Nat) (h : d ≠ 0) : Rat :=
  ⟨.ofNat (Nat.div n (Nat.gcd n d)), Nat.div d (Nat.gcd n d), lowest_den h, lowest_reduced h⟩

theorem lowest_eq (n d : Nat) (h : d ≠ 0) : lowest n d h = mkRat n d := by
  rw [← Rat.normalize_eq_mkRat h, Rat.normalize_eq]; rfl

/-- `quick` of the numerators and denominators if neither number is negative. -/
def onParts (quick : (n d m e : Nat) → d ≠ 0 → e ≠ 0 → α) (otherwise : α) : α :=
  a.rec fun top d hd _ => b.rec fun other e he _ =>
    top.rec (fun n => other.rec (fun m => quick n d m e hd he) fun _ => otherwise) fun _ => otherwise

theorem eq_onParts {quick : (n d m e : Nat) → d ≠ 0 → e ≠ 0 → α} {value : α}
    (same : ∀ n m : Nat, a.num = n → b.num = m → value = quick n a.den m b.den a.den_nz b.den_nz) :
    value = onParts a b quick value := by
  obtain ⟨n | n, d, _, _⟩ := a <;> obtain ⟨m | m, e, _, _⟩ := b <;> first | exact same n m rfl rfl | rfl

def add : Rat := onParts a b (otherwise := a + b) fun n d m e hd he =>
  lowest (Nat.add (Nat.mul n e) (Nat.mul m d)) (Nat.mul d e) (Nat.mul_ne_zero hd he)

theorem add_eq : a + b = add a b := eq_onParts a b fun n m hn hm => by
  rw [lowest_eq, Rat.add_def', hn, hm]; simp

def sub : Rat := onParts a b (otherwise := a - b) fun n d m e hd he =>
  (Nat.ble (Nat.mul m d) (Nat.mul n e)).rec (a - b)
    (lowest (Nat.sub (Nat.mul n e) (Nat.mul m d)) (Nat.mul d e) (Nat.mul_ne_zero hd he))

theorem sub_eq : a - b = sub a b := eq_onParts a b fun n m hn hm => by
  cases fits : Nat.ble (Nat.mul m a.den) (Nat.mul n b.den)
  · rfl
  · show _ = lowest _ _ _
    rw [lowest_eq, Rat.sub_def', hn, hm, Nat.sub_eq, Int.natCast_sub (Nat.le_of_ble_eq_true fits)]; simp

def mul : Rat := onParts a b (otherwise := a * b) fun n d m e hd he =>
  lowest (Nat.mul n m) (Nat.mul d e) (Nat.mul_ne_zero hd he)

theorem mul_eq : a * b = mul a b := eq_onParts a b fun n m hn hm => by
  rw [lowest_eq, Rat.mul_def, Rat.normalize_eq_mkRat, hn, hm]; simp

def div : Rat := onParts a b (otherwise := a / b) fun n d m e hd _ =>
  m.rec (a / b) fun k _ => lowest (Nat.mul n e) (Nat.mul d k.succ) (Nat.mul_ne_zero hd k.succ_ne_zero)

theorem div_eq : a / b = div a b := eq_onParts a b fun n m hn hm => by
  cases m with
  | zero => rfl
  | succ k =>
    show _ = lowest _ _ _
    rw [lowest_eq, Rat.div_def, Rat.inv_def, hm, Rat.divInt_ofNat]
    conv => lhs; rw [← Rat.mkRat_self a, Rat.mkRat_mul_mkRat, hn]
    simp

def le : Bool := onParts a b (otherwise := decide (a ≤ b)) fun n d m e _ _ => Nat.ble (Nat.mul n e) (Nat.mul m d)

theorem le_eq : decide (a ≤ b) = le a b := eq_onParts a b fun n m hn hm => by
  rw [Bool.eq_iff_iff, decide_eq_true_eq, Rat.le_iff, hn, hm, Nat.ble_eq]; norm_cast

def lt : Bool := (le b a).rec true false
theorem lt_eq : decide (a < b) = lt a b := by
  rw [lt, ← le_eq]; by_cases h : b ≤ a <;> simp [h, ← Rat.not_le]

def beq : Bool := onParts a b (otherwise := a == b) fun n d m e _ _ => Nat.beq (Nat.mul n e) (Nat.mul m d)

theorem beq_eq : (a == b) = beq a b := eq_onParts a b fun n m hn hm => by
  rw [Bool.eq_iff_iff, beq_iff_eq, Rat.eq_iff_mul_eq_mul, hn, hm, Nat.beq_eq]; norm_cast

theorem min_eq : min a b = bif le a b then a else b := by rw [← le_eq, Rat.min_def]; simp
theorem max_eq : max a b = bif le a b then b else a := by rw [← le_eq, Rat.max_def]; simp

def floor : Int := a.rec fun top d _ _ => top.rec (fun n => .ofNat (Nat.div n d)) fun _ => a.floor

theorem floor_eq : a.floor = floor a := by
  obtain ⟨n | n, d, _, _⟩ := a
  · exact Rat.floor_def _
  · rfl

def hasNoFraction : Bool := a.rec fun _ d _ _ => Nat.beq d (nat_lit 1)

theorem isWhole_eq : isWhole a = hasNoFraction a := by
  show ((a.floor : Rat) == a) = Nat.beq a.den 1
  rw [Bool.eq_iff_iff, beq_iff_eq, Nat.beq_eq]
  exact ⟨fun h => h ▸ rfl, fun h => Rat.ext (by simp [Rat.floor, h]) h.symm⟩

/-- `Mode.goesAbove` for `whole + rest / d`, which is not negative. -/
def goesAbove (mode : Mode) (whole rest d : Nat) : Bool :=
  let isPastHalf := Nat.ble d.succ (Nat.add rest rest)
  let isHalfOrPast := Nat.ble d (Nat.add rest rest)
  let isInexact := Nat.ble (nat_lit 1) rest
  mode.rec (halfUp := isHalfOrPast) (halfDown := isPastHalf) (up := isInexact) (ceiling := isInexact) (down := false)
    (floor := false) (halfEven := isPastHalf || (isHalfOrPast && Nat.beq (Nat.mod whole 2) 1))

theorem goesAbove_eq (mode : Mode) {n : Nat} (hn : a.num = n) :
    mode.goesAbove a = goesAbove mode (n / a.den) (n % a.den) a.den := by
  have positive : (0 : Rat) < a.den := Rat.natCast_pos.2 a.den_pos
  have whole : a.floor = (n / a.den : Nat) := by rw [Rat.floor_def, hn]; rfl
  have scaled : (a - a.floor) * a.den = (n % a.den : Nat) := by
    have value : a * a.den = n := by
      conv => lhs; lhs; rw [← Rat.mkRat_self a, Rat.mkRat_eq_div, hn]
      exact Rat.div_mul_cancel (Rat.ne_of_gt positive)
    have parts := congrArg (Nat.cast (R := Rat)) (Nat.div_add_mod n a.den)
    rw [whole, Rat.intCast_natCast]; push_cast at parts; grind
  have below (c : Rat) := scaled ▸ Rat.mul_lt_mul_right positive (a := c) (b := a - a.floor)
  have above (c : Rat) := scaled ▸ Rat.mul_lt_mul_right positive (a := a - a.floor) (b := c)
  generalize n % a.den = rest at *
  have inexact : 0 < a - a.floor ↔ 1 ≤ rest := by rw [← below, Rat.zero_mul, Rat.natCast_pos]; rfl
  have past : 0.5 < a - a.floor ↔ a.den < rest + rest := by rw [← below, ← Rat.natCast_lt_natCast]; push_cast; grind
  have short : a - a.floor < 0.5 ↔ rest + rest < a.den := by rw [← above, ← Rat.natCast_lt_natCast]; push_cast; grind
  have low : (0 : Rat) ≤ a.floor := by rw [whole, Rat.intCast_natCast]; exact Rat.natCast_nonneg
  have := Rat.floor_le a
  have odd : a.floor % 2 = 1 ↔ Nat.mod (n / a.den) 2 = 1 := by show _ ↔ n / a.den % 2 = 1; omega
  cases mode <;> rw [Bool.eq_iff_iff] <;>
    simp only [Mode.goesAbove, goesAbove, Nat.add_eq, Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, beq_iff_eq,
      Nat.ble_eq, Nat.beq_eq, odd] <;> grind

def ofNat (n : Nat) : Rat := ⟨.ofNat n, nat_lit 1, Nat.one_ne_zero, Nat.coprime_one_right n⟩

def rounded (mode : Mode) (a : Rat) : Rat := a.rec fun top d _ _ => top.rec (negSucc := fun _ => toWhole mode a) fun n =>
  ofNat ((goesAbove mode (Nat.div n d) (Nat.mod n d) d).rec (Nat.div n d) (Nat.div n d).succ)

theorem toWhole_eq (mode : Mode) : toWhole mode a = rounded mode a := by
  have same := @goesAbove_eq a mode
  obtain ⟨n | n, d, _, _⟩ := a
  · show _ = ofNat ((goesAbove mode (n / d) (n % d) d).rec (n / d) (n / d).succ)
    rw [toWhole, toInt, same (n := n) rfl, Rat.floor_def]
    cases goesAbove mode (n / d) (n % d) d <;> rfl
  · rfl

def pick (condition : Bool) (yes no : α) : α := condition.rec no yes
theorem cond_eq (condition : Bool) (yes no : α) : cond condition yes no = pick condition yes no := by
  cases condition <;> rfl

def both (p q : Bool) : Bool := p.rec false q
theorem and_eq (p q : Bool) : (p && q) = both p q := by cases p <;> rfl

end
end Proofmint.Quick
