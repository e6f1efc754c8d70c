import Proofmint.Columns.Division
import Proofmint.Theorems.Whole
/-! Columns of rationals, with the operators of the specification. -/
namespace Proofmint.Columns
open Wholes (const_are select_are)
variable {l : Layout}

structure Ratios where
  num : Wholes
  den : Wholes

def Ratios.Are (c : Ratios) (l : Layout) (x : Nat → Rat) : Prop :=
  ∃ n d : Nat → Int, c.num.Are l n ∧ c.den.Are l d ∧ ∀ i, 0 < d i ∧ x i = n i / d i

namespace Ratios
noncomputable section
variable {a b : Ratios} {x y : Nat → Rat} {c : Flags} {p : Nat → Bool}

theorem Are.congr (are : a.Are l x) (same : ∀ i, x i = y i) : a.Are l y := funext same ▸ are

private theorem cast_ne {d : Int} (positive : 0 < d) : (d : Rat) ≠ 0 := Rat.ne_of_gt (Rat.intCast_pos.2 positive)

def ofWholes (a : Wholes) : Ratios := ⟨a, .const 1⟩

theorem ofWholes_are {a : Wholes} {f : Nat → Int} (are : a.Are l f) : (ofWholes a).Are l fun i => f i :=
  ⟨_, _, are, const_are 1, fun i => ⟨by decide, by grind⟩⟩

def const (k : Rat) : Ratios := ⟨.const k.num, .const k.den⟩

theorem const_are (k : Rat) : (const k).Are l fun _ => k :=
  ⟨_, _, Wholes.const_are _, Wholes.const_are _, fun _ =>
    ⟨Int.natCast_pos.2 k.den_pos, by rw [← Rat.divInt_eq_div, Rat.num_divInt_den]⟩⟩

def ofCells (l : Layout) (cells : Cells) : Ratios := ⟨.ofCells l cells, .const (max cells.scale 1 : Nat)⟩

theorem ofCells_are (cells : Cells) : (ofCells l cells).Are l (cells.value l) :=
  ⟨_, _, Wholes.ofCells_are _, Wholes.const_are _, fun _ => ⟨by omega, rfl⟩⟩

/-- What to multiply each of two denominators by to make them the same. -/
def factors (d e : Wholes) : Wholes × Wholes :=
  bif d.isConst && e.isConst then
    let shared : Int := Int.gcd d.base e.base
    (.const (e.base / shared), .const (d.base / shared))
  else (e, d)

theorem factors_are {d e : Wholes} {f g : Nat → Int} (areD : d.Are l f) (areE : e.Are l g)
    (positive : ∀ i, 0 < f i ∧ 0 < g i) :
    ∃ u v : Nat → Int, (factors d e).1.Are l u ∧ (factors d e).2.Are l v ∧ ∀ i, 0 < u i ∧ f i * u i = g i * v i := by
  simp only [factors, Bool.cond_eq_ite, Bool.and_eq_true]
  split
  · rename_i both
    refine ⟨_, _, Wholes.const_are _, Wholes.const_are _, fun i => ?_⟩
    rw [← areD.eq_base both.1 i, ← areE.eq_base both.2 i]
    refine ⟨Int.ediv_pos_of_pos_of_dvd (positive i).2 (Int.natCast_nonneg _) (Int.gcd_dvd_right ..), ?_⟩
    rw [← Int.mul_ediv_assoc _ (Int.gcd_dvd_right ..), ← Int.mul_ediv_assoc _ (Int.gcd_dvd_left ..), Int.mul_comm]
  · exact ⟨_, _, areE, areD, fun i => ⟨(positive i).2, Int.mul_comm ..⟩⟩

/-- Two columns over one denominator. -/
structure Aligned where
  left : Wholes
  right : Wholes
  den : Wholes

def align (l : Layout) (a b : Ratios) : Aligned :=
  let by' := factors a.den b.den
  ⟨a.num.mul l by'.1, b.num.mul l by'.2, a.den.mul l by'.1⟩

theorem Are.align (areA : a.Are l x) (areB : b.Are l y) :
    ∃ m n d : Nat → Int, (a.align l b).left.Are l m ∧ (a.align l b).right.Are l n ∧ (a.align l b).den.Are l d ∧
      ∀ i, 0 < d i ∧ x i = m i / d i ∧ y i = n i / d i := by
  obtain ⟨m, d, areM, areD, isX⟩ := areA
  obtain ⟨n, e, areN, areE, isY⟩ := areB
  obtain ⟨u, v, areU, areV, same⟩ := factors_are areD areE fun i => ⟨(isX i).1, (isY i).1⟩
  refine ⟨_, _, _, areM.mul areU, areN.mul areV, areD.mul areU, fun i => ?_⟩
  have positive := Int.mul_pos (isX i).1 (same i).1
  have := cast_ne (same i).1
  have := cast_ne (Int.pos_of_mul_pos_right ((same i).2 ▸ positive) (isY i).1)
  refine ⟨positive, ?_, ?_⟩
  · rw [(isX i).2]; push_cast; grind
  · rw [(isY i).2, (same i).2]; push_cast; grind

def add (l : Layout) (a b : Ratios) : Ratios := let both := a.align l b; ⟨both.left.add both.right, both.den⟩

theorem Are.add (areA : a.Are l x) (areB : b.Are l y) : (a.add l b).Are l fun i => x i + y i := by
  obtain ⟨m, n, d, areM, areN, areD, is⟩ := areA.align areB
  exact ⟨_, _, areM.add areN, areD, fun i => ⟨(is i).1, by have := is i; push_cast; grind⟩⟩

def neg (l : Layout) (a : Ratios) : Ratios := ⟨a.num.neg l, a.den⟩

theorem Are.neg : a.Are l x → (a.neg l).Are l fun i => -x i
  | ⟨_, _, areN, areD, is⟩ => ⟨_, _, areN.neg, areD, fun i => ⟨(is i).1, by have := is i; push_cast; grind⟩⟩

def sub (l : Layout) (a b : Ratios) : Ratios := a.add l (b.neg l)

theorem Are.sub (areA : a.Are l x) (areB : b.Are l y) : (a.sub l b).Are l fun i => x i - y i :=
  (areA.add areB.neg).congr fun _ => (Rat.sub_eq_add_neg ..).symm

def mul (l : Layout) (a b : Ratios) : Ratios := ⟨a.num.mul l b.num, a.den.mul l b.den⟩

theorem Are.mul : a.Are l x → b.Are l y → (a.mul l b).Are l fun i => x i * y i
  | ⟨_, _, areM, areD, isX⟩, ⟨_, _, areN, areE, isY⟩ =>
    ⟨_, _, areM.mul areN, areD.mul areE, fun i =>
      ⟨Int.mul_pos (isX i).1 (isY i).1, by have := isX i; have := isY i; push_cast; grind⟩⟩

def inv (l : Layout) (a : Ratios) : Ratios :=
  bif decide (0 < a.num.base) then ⟨a.den, a.num⟩ else
  let above := (Wholes.const 1).le l a.num
  let below := a.num.le l (.const (-1))
  ⟨.select l above a.den (.select l below (a.den.neg l) (.const 0)),
    .select l above a.num (.select l below (a.num.neg l) (.const 1))⟩

theorem Are.inv : a.Are l x → (a.inv l).Are l fun i => (x i)⁻¹
  | ⟨n, d, areN, areD, is⟩ => by
    simp only [Ratios.inv, Bool.cond_eq_ite, decide_eq_true_eq]
    split
    · exact ⟨_, _, areD, areN, fun i => ⟨by have := areN.within i; omega, by have := is i; grind⟩⟩
    · have above := (Wholes.const_are 1).le areN
      have below := areN.le (Wholes.const_are (-1))
      refine ⟨_, _, select_are above areD (select_are below areD.neg (Wholes.const_are 0)),
        select_are above areN (select_are below areN.neg (Wholes.const_are 1)), fun i => ?_⟩
      simp only [Bool.cond_eq_ite, decide_eq_true_eq, (is i).2]
      repeat' split
      · exact ⟨by omega, by grind⟩
      · exact ⟨by omega, by push_cast; grind⟩
      · exact ⟨by omega, by rw [show n i = 0 by omega]; push_cast; grind⟩

def div (l : Layout) (a b : Ratios) : Ratios := a.mul l (b.inv l)
theorem Are.div (areA : a.Are l x) (areB : b.Are l y) : (a.div l b).Are l fun i => x i / y i := areA.mul areB.inv

def pow (l : Layout) (a : Ratios) (times : Nat) : Ratios := Nat.rec (const 1) (fun _ soFar => soFar.mul l a) times

theorem Are.pow (are : a.Are l x) (times : Nat) : (a.pow l times).Are l fun i => x i ^ times := by
  induction times with
  | zero => exact (const_are 1).congr fun _ => (Rat.pow_zero _).symm
  | succ times soFar => exact (soFar.mul are).congr fun _ => (Rat.pow_succ ..).symm

def le (l : Layout) (a b : Ratios) : Flags := let both := a.align l b; both.left.le l both.right

theorem Are.le (areA : a.Are l x) (areB : b.Are l y) : (a.le l b).Are l fun i => decide (x i ≤ y i) := by
  obtain ⟨m, n, d, areM, areN, -, is⟩ := areA.align areB
  refine (areM.le areN).congr fun i => decide_eq_decide.2 ?_
  have positive := Rat.intCast_pos.2 (is i).1
  rw [(is i).2.1, (is i).2.2, ← Rat.not_lt, Rat.div_lt_iff positive, Rat.div_mul_cancel (Rat.ne_of_gt positive),
    Rat.not_lt, Rat.intCast_le_intCast]

def lt (l : Layout) (a b : Ratios) : Flags := (b.le l a).not l

theorem Are.lt (areA : a.Are l x) (areB : b.Are l y) : (a.lt l b).Are l fun i => decide (x i < y i) :=
  (areB.le areA).not.congr fun i => by grind

def eq (l : Layout) (a b : Ratios) : Flags := (a.le l b).and (b.le l a)

theorem Are.eq (areA : a.Are l x) (areB : b.Are l y) : (a.eq l b).Are l fun i => x i == y i :=
  ((areA.le areB).and (areB.le areA)).congr fun i => by grind

def select (l : Layout) (c : Flags) (a b : Ratios) : Ratios :=
  bif a.den.isConst && b.den.isConst then let both := a.align l b; ⟨.select l c both.left both.right, both.den⟩
  else ⟨.select l c a.num b.num, .select l c a.den b.den⟩

theorem select_are (areC : c.Are l p) (areA : a.Are l x) (areB : b.Are l y) :
    (select l c a b).Are l fun i => bif p i then x i else y i := by
  unfold select
  cases a.den.isConst && b.den.isConst
  · obtain ⟨m, d, areM, areD, isX⟩ := areA
    obtain ⟨n, e, areN, areE, isY⟩ := areB
    refine ⟨_, _, Wholes.select_are areC areM areN, Wholes.select_are areC areD areE, fun i => ?_⟩
    cases is : p i <;> simp only [is, cond, isX i, isY i, and_self]
  · obtain ⟨m, n, d, areM, areN, areD, same⟩ := areA.align areB
    refine ⟨_, _, Wholes.select_are areC areM areN, areD, fun i => ?_⟩
    cases is : p i <;> simp only [is, cond, same i, and_self]

def floor (l : Layout) (a : Ratios) : Wholes := a.num.div l a.den

theorem Are.floor : a.Are l x → (a.floor l).Are l fun i => (x i).floor
  | ⟨_, _, areN, areD, is⟩ => (areN.div areD fun i => (is i).1).congr fun i =>
    Rat.intCast_inj.1 ((is i).2 ▸ intCast_ediv _ (is i).1)

/-- `Mode.goesAbove`, word for word. -/
def goesAbove (l : Layout) (mode : Mode) (a : Ratios) : Flags :=
  let low := a.floor l
  let rest := a.sub l (ofWholes low)
  let inexact := (const 0).lt l rest
  let nearest tie := ((const 0.5).lt l rest).or l ((rest.eq l (const 0.5)).and tie)
  match mode with
  | .floor => .const l false
  | .ceiling => inexact
  | .up => inexact.and ((const 0).lt l a)
  | .down => inexact.and (a.lt l (const 0))
  | .halfUp => nearest ((const 0).lt l a)
  | .halfDown => nearest (a.lt l (const 0))
  | .halfEven => nearest ((low.le l ((low.byConst l 2).times 2)).not l)

theorem Are.goesAbove (are : a.Are l x) (mode : Mode) : (a.goesAbove l mode).Are l fun i => mode.goesAbove (x i) := by
  have rest := are.sub (ofWholes_are are.floor)
  have inexact := (const_are 0).lt rest
  have nearest {tie p} (areTie : Flags.Are tie l p) :=
    ((const_are 0.5).lt rest).or ((rest.eq (const_are 0.5)).and areTie)
  cases mode with
  | floor => exact Flags.const_are false
  | ceiling => exact inexact
  | up => exact inexact.and ((const_are 0).lt are)
  | down => exact inexact.and (are.lt (const_are 0))
  | halfUp => exact nearest ((const_are 0).lt are)
  | halfDown => exact nearest (are.lt (const_are 0))
  | halfEven =>
    exact nearest (p := fun i => (x i).floor % 2 == 1)
      ((are.floor.le ((are.floor.byConst Nat.two_pos).times 2)).not.congr fun i => by grind)

def toWhole (l : Layout) (mode : Mode) (a : Ratios) : Ratios :=
  ofWholes ((a.floor l).add (.ofFlags (a.goesAbove l mode)))

theorem Are.toWhole (are : a.Are l x) (mode : Mode) : (a.toWhole l mode).Are l fun i => Proofmint.toWhole mode (x i) :=
  (ofWholes_are (are.floor.add (Wholes.ofFlags_are (are.goesAbove mode)))).congr fun i => by
    unfold Proofmint.toWhole toInt
    cases mode.goesAbove (x i) <;> simp

end
end Ratios
end Proofmint.Columns
