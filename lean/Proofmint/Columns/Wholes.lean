import Proofmint.Columns.Lanes
/-!
Columns of conditions and of integers. Each carries `need`, a number that must fit below a lane's highest bit:
if it does, no operation so far has spilled from one lane into the next.
-/
namespace Proofmint.Columns
open Layout
variable {l : Layout}

theorem lor_lt {a b k : Nat} : Nat.lor a b < 2 ^ k ↔ a < 2 ^ k ∧ b < 2 ^ k :=
  ⟨fun lt => ⟨Nat.lt_of_le_of_lt Nat.left_le_or lt, Nat.lt_of_le_of_lt Nat.right_le_or lt⟩,
    fun ⟨a, b⟩ => Nat.or_lt_two_pow a b⟩

structure Flags where
  packed : Nat
  need : Nat

def Flags.Are (c : Flags) (l : Layout) (p : Nat → Bool) : Prop :=
  c.need < 2 ^ l.top → c.packed = l.pack fun i => (p i).toNat

namespace Flags
variable {a b : Flags} {p q : Nat → Bool}

def const (l : Layout) (truth : Bool) : Flags := ⟨l.each truth.toNat, 0⟩
def not (l : Layout) (a : Flags) : Flags := ⟨Nat.sub l.ones a.packed, a.need⟩
def and (a b : Flags) : Flags := ⟨Nat.land a.packed b.packed, Nat.lor a.need b.need⟩
def or (l : Layout) (a b : Flags) : Flags := ((a.not l).and (b.not l)).not l
def select (l : Layout) (c a b : Flags) : Flags := (c.and a).or l ((c.not l).and b)

theorem Are.congr (are : a.Are l p) (same : ∀ i, p i = q i) : a.Are l q := funext same ▸ are
theorem const_are (truth : Bool) : (const l truth).Are l fun _ => truth := fun _ => each_eq _

theorem Are.not (are : a.Are l p) : (a.not l).Are l fun i => !p i := fun fits => by
  show l.ones - a.packed = _
  rw [are fits, ones_eq, sub_eq fun _ => Bool.toNat_le _]
  exact pack_congr fun i => by cases is : p i <;> simp [is]

theorem Are.and (areA : a.Are l p) (areB : b.Are l q) : (a.and b).Are l fun i => p i && q i := fun fits => by
  have small (flag : Bool) : flag.toNat < 2 ^ l.width := by
    have := Nat.two_pow_pos l.top; have := @two_pow_width l; have := Bool.toNat_le flag; omega
  show a.packed &&& b.packed = _
  rw [areA (lor_lt.1 fits).1, areB (lor_lt.1 fits).2, and_eq (fun _ => small _) fun _ => small _]
  exact pack_congr fun i => by cases isP : p i <;> cases isQ : q i <;> simp [isP, isQ]

theorem Are.or (areA : a.Are l p) (areB : b.Are l q) : (a.or l b).Are l fun i => p i || q i :=
  (areA.not.and areB.not).not.congr fun i => by simp

theorem Are.select {c : Flags} {r : Nat → Bool} (areC : c.Are l r) (areA : a.Are l p) (areB : b.Are l q) :
    (c.select l a b).Are l fun i => bif r i then p i else q i :=
  ((areC.and areA).or (areC.not.and areB)).congr fun i => by cases r i <;> simp

end Flags

/-- Each lane holds an integer less `base`, which is at most `bound`. -/
structure Wholes where
  packed : Nat
  bound : Nat
  base : Int
  need : Nat

structure Wholes.Are (c : Wholes) (l : Layout) (f : Nat → Int) : Prop where
  within : ∀ i, c.base ≤ f i ∧ f i ≤ c.base + c.bound
  lanes : c.need < 2 ^ l.top → c.packed = l.pack fun i => (f i - c.base).toNat

namespace Wholes
variable {a b : Wholes} {f g : Nat → Int} {c : Flags} {p : Nat → Bool}

theorem Are.congr (are : a.Are l f) (same : ∀ i, f i = g i) : a.Are l g := funext same ▸ are

def isConst (a : Wholes) : Bool := Nat.beq a.bound 0

theorem Are.eq_base (are : a.Are l f) (is : a.isConst) (i : Nat) : f i = a.base := by
  have := Nat.eq_of_beq_eq_true is; have := are.within i; omega

def const (k : Int) : Wholes := ⟨0, 0, k, 0⟩

theorem const_are (k : Int) : (const k).Are l fun _ => k :=
  ⟨by simp [const], fun _ => by simpa [const] using zero_eq⟩

def ofCells (l : Layout) (cells : Cells) : Wholes :=
  ⟨l.field cells.packed 0 cells.bits, 2 ^ cells.bits - 1, cells.base, 2 ^ cells.bits⟩

theorem ofCells_are (cells : Cells) : (ofCells l cells).Are l (cells.units l) where
  within i := by
    have := Nat.mod_lt (cells.packed >>> (l.width * i)) (Nat.two_pow_pos cells.bits)
    simp only [ofCells, Cells.units]; omega
  lanes fits := by
    have := (Nat.pow_lt_pow_iff_right Nat.one_lt_two).1 fits
    refine (field_eq _ _ (by unfold width; omega)).trans (pack_congr fun i => ?_)
    simp only [ofCells, Cells.units, Nat.add_zero]; omega

def ofFlags (c : Flags) : Wholes := ⟨c.packed, 1, 0, c.need⟩

theorem ofFlags_are (are : c.Are l p) : (ofFlags c).Are l fun i => (p i).toNat :=
  ⟨fun i => by cases p i <;> simp [ofFlags], fun fits => by simpa [ofFlags] using are fits⟩

/-- The kernel would copy a number to add 0 to it. -/
def plus (x y : Nat) : Nat := bif Nat.beq y 0 then x else bif Nat.beq x 0 then y else Nat.add x y

theorem plus_eq (x y : Nat) : plus x y = x + y := by
  simp only [plus, Bool.cond_eq_ite, Nat.beq_eq, Nat.add_eq]; grind

def add (a b : Wholes) : Wholes :=
  ⟨plus a.packed b.packed, Nat.add a.bound b.bound, Int.add a.base b.base, Nat.lor a.need b.need⟩

theorem Are.add (areA : a.Are l f) (areB : b.Are l g) : (a.add b).Are l fun i => f i + g i where
  within i := by have := areA.within i; have := areB.within i; simp only [Wholes.add, Int.add_def, Nat.add_eq]; omega
  lanes fits := by
    simp only [Wholes.add, Int.add_def]
    rw [plus_eq, areA.lanes (lor_lt.1 fits).1, areB.lanes (lor_lt.1 fits).2, add_eq]
    exact pack_congr fun i => by have := areA.within i; have := areB.within i; omega

def neg (l : Layout) (a : Wholes) : Wholes :=
  ⟨Nat.sub (l.each a.bound) a.packed, a.bound, Int.neg (Int.add a.base (.ofNat a.bound)), a.need⟩

theorem Are.neg (are : a.Are l f) : (a.neg l).Are l fun i => -f i where
  within i := by have := are.within i; show -(a.base + a.bound) ≤ _ ∧ _ ≤ -(a.base + a.bound) + a.bound; omega
  lanes fits := by
    show l.each a.bound - a.packed = l.pack fun i => (-f i - -(a.base + a.bound)).toNat
    rw [are.lanes fits, each_eq, sub_eq fun i => by have := are.within i; omega]
    exact pack_congr fun i => by have := are.within i; omega

def sub (l : Layout) (a b : Wholes) : Wholes := a.add (b.neg l)

theorem Are.sub (areA : a.Are l f) (areB : b.Are l g) : (a.sub l b).Are l fun i => f i - g i := areA.add areB.neg

/-- From the lanes as natural numbers. -/
theorem are_of (lane : Nat → Nat) (value : ∀ i, lane i ≤ a.bound ∧ f i = lane i + a.base)
    (lanes : a.need < 2 ^ l.top → a.packed = l.pack lane) : a.Are l f :=
  ⟨fun i => by have := value i; omega, fun fits => (lanes fits).trans (pack_congr fun i => by have := value i; omega)⟩

theorem Are.lane (are : a.Are l f) :
    ∃ lane : Nat → Nat, (∀ i, lane i ≤ a.bound ∧ f i = lane i + a.base) ∧
      (a.need < 2 ^ l.top → a.packed = l.pack lane) :=
  ⟨_, fun i => by have := are.within i; omega, are.lanes⟩

def times (k : Nat) (a : Wholes) : Wholes :=
  bif Nat.beq k 1 then a else ⟨Nat.mul k a.packed, Nat.mul k a.bound, Int.mul (.ofNat k) a.base, a.need⟩

theorem Are.times (k : Nat) (are : a.Are l f) : (a.times k).Are l fun i => k * f i := by
  unfold Wholes.times
  cases one : Nat.beq k 1
  · obtain ⟨lane, value, lanes⟩ := are.lane
    refine are_of (fun i => k * lane i) (fun i => ⟨Nat.mul_le_mul_left k (value i).1, ?_⟩) fun fits => ?_
    · show _ = _ + (k : Int) * a.base
      rw [(value i).2, Int.mul_add, Int.natCast_mul]
    · exact (congrArg (k * ·) (lanes fits)).trans (mul_eq k)
  · exact are.congr fun i => by simp [Nat.eq_of_beq_eq_true one]

def scale (l : Layout) (k : Int) (a : Wholes) : Wholes :=
  match k with
  | .ofNat k => a.times k
  | .negSucc k => (a.times (k + 1)).neg l

theorem Are.scale (k : Int) (are : a.Are l f) : (a.scale l k).Are l fun i => k * f i :=
  match k with
  | .ofNat k => are.times k
  | .negSucc k => (are.times (k + 1)).neg.congr fun i => by rw [← Int.neg_mul]; rfl

/-- Lifts each lane so that its highest bit is set exactly if the integer is not negative. -/
def notNegative (l : Layout) (a : Wholes) : Flags :=
  let origin := (Int.neg a.base).toNat
  bif Nat.beq origin 0 then .const l true else
  ⟨l.field (Nat.add a.packed (l.each (2 ^ l.top - origin))) l.top 1, Nat.lor a.need (Nat.lor a.bound origin)⟩

theorem Are.notNegative (are : a.Are l f) : (a.notNegative l).Are l fun i => decide (0 ≤ f i) := by
  obtain ⟨lane, value, lanes⟩ := are.lane
  simp only [Wholes.notNegative, show Int.neg a.base = -a.base from rfl]
  cases never : Nat.beq (-a.base).toNat 0
  · intro fits
    simp only [cond_false, lor_lt, Nat.add_eq] at fits ⊢
    have := @two_pow_width l
    rw [lanes fits.1, each_eq, add_eq, field_of_pack (fun i => by have := value i; omega) (Nat.le_refl _)]
    refine pack_congr fun i => ?_
    have := value i
    by_cases sign : 0 ≤ f i
    · rw [Nat.div_eq_of_lt_le (k := 1) (by omega) (by omega)]; simp [sign]
    · rw [Nat.div_eq_of_lt (by omega)]; simp [sign]
  · exact (Flags.const_are true).congr fun i => by
      have := Nat.eq_of_beq_eq_true never; have := value i; simp; omega

def le (l : Layout) (a b : Wholes) : Flags := (b.sub l a).notNegative l

theorem Are.le (areA : a.Are l f) (areB : b.Are l g) : (a.le l b).Are l fun i => decide (f i ≤ g i) :=
  (areB.sub areA).notNegative.congr fun i => by simp

def select (l : Layout) (c : Flags) (a b : Wholes) : Wholes :=
  let liftA := (Int.sub a.base b.base).toNat
  let liftB := (Int.sub b.base a.base).toNat
  let bound := max (Nat.add a.bound liftA) (Nat.add b.bound liftB)
  let fromA := l.keep c.packed (plus a.packed (l.each liftA))
  let fromB := l.keep (c.not l).packed (plus b.packed (l.each liftB))
  ⟨plus fromA fromB, bound, Int.sub a.base (.ofNat liftA), Nat.lor (Nat.lor c.need bound) (Nat.lor a.need b.need)⟩

theorem select_are (areC : c.Are l p) (areA : a.Are l f) (areB : b.Are l g) :
    (select l c a b).Are l fun i => bif p i then f i else g i := by
  have minus (x y : Int) : Int.sub x y = x - y := rfl
  refine ⟨fun i => ?_, fun fits => ?_⟩
  · have := areA.within i; have := areB.within i
    cases p i <;> simp only [select, minus, Nat.add_eq, Int.ofNat_eq_natCast, cond] <;> omega
  · simp only [select, lor_lt, plus_eq, minus, Nat.add_eq, Int.ofNat_eq_natCast] at fits ⊢
    rw [areC.not fits.1.1, areC fits.1.1, areA.lanes fits.2.1, areB.lanes fits.2.2, each_eq, each_eq, add_eq, add_eq,
      keep_eq _ fun i => by have := areA.within i; omega, keep_eq _ fun i => by have := areB.within i; omega, add_eq]
    refine pack_congr fun i => ?_
    have := areA.within i; have := areB.within i
    cases p i <;> simp only [cond, Bool.not_true, Bool.not_false, Bool.toNat_true, Bool.toNat_false] <;> omega

/-- Long multiplication of every lane of `x` by the lowest `bits` bits of the same lane of `y`. -/
noncomputable def product (l : Layout) (x y bits : Nat) : Nat :=
  Nat.rec 0 (fun bit soFar => Nat.add soFar (Nat.mul (2 ^ bit) (l.keep (l.field y bit 1) x))) bits

theorem product_eq {x y : Nat → Nat} (fitsX : ∀ i, x i < 2 ^ l.top) (fitsY : ∀ i, y i < 2 ^ l.width) (bits : Nat)
    (inLane : bits ≤ l.width) : product l (l.pack x) (l.pack y) bits = l.pack fun i => x i * (y i % 2 ^ bits) := by
  induction bits with
  | zero => exact zero_eq.trans (pack_congr fun i => by simp [Nat.mod_one])
  | succ bit soFar =>
    show product l _ _ bit + _ * l.keep _ _ = _
    rw [soFar (by omega), field_of_pack fitsY (by omega)]
    simp only [Nat.pow_one, ← Nat.toNat_testBit]
    rw [keep_eq _ fitsX, mul_eq, add_eq]
    exact pack_congr fun i => by rw [Nat.mod_pow_succ, Nat.toNat_testBit]; grind

noncomputable def longProduct (l : Layout) (a b : Wholes) : Wholes :=
  let bits := b.bound.log2 + 1
  let ofLanes : Wholes :=
    ⟨product l a.packed b.packed bits, a.bound * b.bound, 0,
      Nat.lor (Nat.lor a.need b.need) (Nat.lor a.bound (2 ^ bits))⟩
  (ofLanes.add (scale l a.base { b with base := 0 })).add (a.scale l b.base)

theorem Are.longProduct (areA : a.Are l f) (areB : b.Are l g) : (a.longProduct l b).Are l fun i => f i * g i := by
  obtain ⟨x, valueA, lanesA⟩ := areA.lane
  obtain ⟨y, valueB, lanesB⟩ := areB.lane
  have lanesOfB : Are { b with base := 0 } l fun i => y i := are_of y (fun i => ⟨(valueB i).1, rfl⟩) lanesB
  refine ((Are.add (f := fun i => (x i * y i : Nat)) ?_ (lanesOfB.scale a.base)).add (areA.scale b.base)).congr
    fun i => ?_
  · refine are_of (fun i => x i * y i) (fun i => ⟨Nat.mul_le_mul (valueA i).1 (valueB i).1, rfl⟩) fun fits => ?_
    simp only [lor_lt] at fits ⊢
    have short (i : Nat) : y i < 2 ^ (b.bound.log2 + 1) := Nat.lt_of_le_of_lt (valueB i).1 Nat.lt_log2_self
    have := (Nat.pow_lt_pow_iff_right Nat.one_lt_two).1 fits.2.2
    have := @two_pow_width l
    rw [lanesA fits.1.1, lanesB fits.1.2,
      product_eq (fun i => by have := valueA i; omega) (fun i => by have := short i; omega) _ (by unfold width; omega)]
    exact pack_congr fun i => by rw [Nat.mod_eq_of_lt (short i)]
  · rw [(valueA i).2, (valueB i).2]; push_cast; grind

noncomputable def mul (l : Layout) (a b : Wholes) : Wholes :=
  bif b.isConst then a.scale l b.base else bif a.isConst then b.scale l a.base
  else bif Nat.ble b.bound a.bound then a.longProduct l b else b.longProduct l a

theorem Are.mul (areA : a.Are l f) (areB : b.Are l g) : (a.mul l b).Are l fun i => f i * g i := by
  simp only [Wholes.mul, Bool.cond_eq_ite]
  repeat' split
  · exact (areA.scale _).congr fun i => by rw [areB.eq_base ‹_›, Int.mul_comm]
  · exact (areB.scale _).congr fun i => by rw [areA.eq_base ‹_›]
  · exact areA.longProduct areB
  · exact (areB.longProduct areA).congr fun i => Int.mul_comm ..

end Wholes
end Proofmint.Columns
