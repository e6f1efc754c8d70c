import Proofmint.Columns.Check
import Proofmint.Columns.PowerHints
/-!
Rows that take a stretch of lanes, one for each item of their lists or turn of their loops, and one more.

Column 0 counts a row's lanes from 0, and column 1 holds the last count. A formula reads column `c` in three ways: as
`3 * c` for the row's own value, as `3 * c + 1` for the value at this turn, and as `3 * c + 2` for that at the next.
-/
namespace Proofmint.Columns

structure Draft where
  /-- Holds in a row's first lane. -/
  first : Formula .truth
  /-- Holds in each of a row's lanes but the last. -/
  each : Formula .truth
  /-- The columns that keep their value throughout a row. -/
  carried : List Nat
  /-- The first column of each `PowerHint`. -/
  powers : List Nat

def IsTurn (span index : Rat) : Prop := ∃ turn : Nat, index = turn ∧ index < span

noncomputable section

abbrev view (own : Nat → Rat) (lists : Nat → Seq Rat) (index : Rat) (c : Nat) : Rat :=
  (Nat.beq (Nat.mod c 3) 0).rec (true := own (Nat.div c 3)) <|
    (Nat.beq (Nat.mod c 3) 1).rec ((lists (Nat.div c 3)).item (index + 1)) ((lists (Nat.div c 3)).item index)

namespace Draft
variable (d : Draft)

abbrev own (row : Nat → Rat) (lists : Nat → Seq Rat) (index : Rat) (c : Nat) : Rat :=
  (Nat.beq c 0).rec ((d.carried.contains c).rec ((lists c).item index) (row c)) index

/-- What the check of the lanes shows of each row. -/
structure Shown (row : Nat → Rat) (lists : Nat → Seq Rat) : Prop where
  first : @Eq Bool (d.first.meaning (view row lists 0)) true
  each : ∀ index, IsTurn (row 1) index → @Eq Bool (d.each.meaning (view (d.own row lists index) lists index)) true
  before : ∀ c index, index ≤ 0 → (lists c).item index = (lists c).item 0
  firstPowers : ∀ c, d.powers.contains c = true → PowerHint (fun column => (lists column).item 0) c
  eachPowers : ∀ index, IsTurn (row 1) index →
    ∀ c, d.powers.contains c = true → PowerHint (fun column => (lists column).item index) c

def keeps (columns : List Nat) : Formula .truth :=
  columns.foldr (fun c rest => .and (.eq (.column (3 * c + 2)) (.column (3 * c))) rest) (.truth true)

def formula : Formula .truth :=
  .and (.implies (.eq (.column 0) (.constant (.natural 0))) d.first) <|
    .implies (.lt (.column 0) (.column 3)) <|
      .and (.eq (.column 2) (.add (.column 0) (.constant (.natural 1)))) (.and (keeps (1 :: d.carried)) d.each)

def views (l : Layout) (table : Nat → Cells) (c : Nat) : Cells :=
  let cells := table (c / 3)
  bif c % 3 == 2 then { cells with packed := cells.packed >>> l.width } else cells

def leastTop (table : Nat → Cells) : Nat := d.formula.leastTop (views ⟨0, 0⟩ table)

/-- 1 in each lane that passes. -/
def passing (l : Layout) (table : Nat → Cells) : Nat := Flags.packed (d.formula.run l (views l table))

def check (l : Layout) (table : Nat → Cells) : Bool :=
  d.formula.check l (views l table) && (d.powers.all (checksPower l table) &&
    decide ((table 1).value l (l.count - 1) ≤ (table 0).value l (l.count - 1)))

def Shows (holds : (Nat → Rat) → (Nat → Seq Rat) → Prop) : Prop := ∀ row lists, d.Shown row lists → holds row lists

theorem views_value (l : Layout) (table : Nat → Cells) (c lane : Nat) :
    (views l table c).value l lane = (table (c / 3)).value l (if c % 3 = 2 then lane + 1 else lane) := by
  by_cases isNext : c % 3 = 2 <;> simp only [views, Bool.cond_eq_ite, beq_iff_eq, isNext, if_true, if_false]
  simp only [Cells.value, Cells.units, ← Nat.shiftRight_add, Nat.mul_succ, Nat.add_comm]

theorem keeps_same {row : Nat → Rat} {columns : List Nat} (kept : @Eq Bool ((keeps columns).meaning row) true) :
    ∀ c ∈ columns, row (3 * c + 2) = row (3 * c) := by
  induction columns with
  | nil => simp
  | cons c rest soFar =>
    have both := Bool.and_eq_true_iff.1 kept
    exact List.forall_mem_cons.2 ⟨eq_of_beq (α := Rat) both.1, soFar both.2⟩

theorem formula_says {row : Nat → Rat} (holds : @Eq Bool (d.formula.meaning row) true) :
    (row 0 = 0 → @Eq Bool (d.first.meaning row) true) ∧ (row 0 < row 3 → row 2 = row 0 + 1 ∧
      @Eq Bool ((keeps (1 :: d.carried)).meaning row) true ∧ @Eq Bool (d.each.meaning row) true) := by
  have read {p q r : Bool} (all : ((row 0 == 0 ==> p) && (decide (row 0 < row 3) ==> row 2 == row 0 + 1 && (q && r)))) :
      (row 0 = 0 → p) ∧ (row 0 < row 3 → row 2 = row 0 + 1 ∧ q ∧ r) := by
    simp only [Proofmint.implies] at all; grind
  exact read holds

end Draft

theorem onward_item (cells : Cells) (l : Layout) (lane turn : Nat) :
    (cells.onward l lane).item turn = cells.value l (lane + turn) := by
  show cells.value l (lane + ((turn : Int) : Rat).floor.toNat) = _
  rw [Rat.floor_intCast]; rfl

theorem onward_before {cells : Cells} {l : Layout} {lane : Nat} {index : Rat} (before : index ≤ 0) :
    (cells.onward l lane).item index = (cells.onward l lane).item 0 := by
  show cells.value l (lane + index.floor.toNat) = cells.value l (lane + 0)
  rw [Int.toNat_of_nonpos (Rat.floor_monotone before)]

theorem view_onward {l : Layout} {table : Nat → Cells} {own : Nat → Rat} {lane turn : Nat}
    (same : ∀ c, own c = (table c).value l (lane + turn)) :
    view own (fun c => (table c).onward l lane) turn = fun c => (Draft.views l table c).value l (lane + turn) := by
  funext c
  have next : (turn : Rat) + 1 = (turn + 1 : Nat) := by simp
  simp only [view, next, onward_item, same, Draft.views_value, show Nat.mod c 3 = c % 3 from rfl]
  obtain is | is | is : c % 3 = 0 ∨ c % 3 = 1 ∨ c % 3 = 2 := by omega
  all_goals rw [is]; rfl

/-- One computation on whole columns shows the condition of every row, however many lanes each takes. -/
theorem every_stretch_of_check (holds : (Nat → Rat) → (Nat → Seq Rat) → Prop) (d : Draft) (shows : d.Shows holds)
    (l : Layout) (table : Nat → Cells) (passes : d.check l table = true) : EveryStretch holds l table := by
  intro lane within starts
  simp only [Draft.check, Bool.and_eq_true, decide_eq_true_eq, List.all_eq_true] at passes
  obtain ⟨lanes, powers, ends⟩ := passes
  have says lane within := d.formula_says (every_row_of_check _ d.formula (fun _ holds => holds) l _ lanes lane within)
  have reached (turn : Nat) (before : (turn : Rat) < (table 1).value l lane) : lane + turn < l.count ∧
      (table 0).value l (lane + turn) = turn ∧
      ∀ c ∈ 1 :: d.carried, (table c).value l (lane + turn) = (table c).value l lane := by
    induction turn with
    | zero => exact ⟨within, starts, fun _ _ => rfl⟩
    | succ turn soFar =>
      push_cast at before ⊢
      obtain ⟨inside, counts, same⟩ := soFar (by grind)
      have goesOn : (table 0).value l (lane + turn) < (table 1).value l (lane + turn) := by
        rw [counts, same 1 (.head _)]; grind
      obtain ⟨counted, kept, -⟩ := (says _ inside).2 goesOn
      refine ⟨?_, ?_, fun c carried => ?_⟩
      · have : lane + turn ≠ l.count - 1 := fun last => Rat.not_le.2 goesOn (last ▸ ends)
        omega
      · simp only [Draft.views_value] at counted; exact counts ▸ counted
      · have := Draft.keeps_same kept c carried
        simp only [Draft.views_value, show (3 * c + 2) / 3 = c by omega] at this
        simpa [← same c carried, Nat.add_assoc] using this
  have hinted (turn : Nat) (inside : lane + turn < l.count) (c : Nat) (listed : d.powers.contains c = true) :
      PowerHint (fun column => ((table column).onward l lane).item turn) c := by
    simp only [onward_item]; exact powerHint_of_check (powers c (by simpa using listed)) inside
  refine shows _ _ ⟨?_, ?_, fun _ _ => onward_before, hinted 0 within, ?_⟩
  · exact view_onward (l := l) (table := table) (lane := lane) (turn := 0) (fun _ => rfl) ▸ (says lane within).1 starts
  · rintro _ ⟨turn, rfl, before⟩
    obtain ⟨inside, counts, same⟩ := reached turn before
    rw [view_onward fun c => ?_]
    · refine ((says _ inside).2 ?_).2.2
      show (table 0).value l _ < (table 1).value l _
      rwa [counts, same 1 (.head _)]
    · unfold Draft.own
      cases isCount : Nat.beq c 0
      · cases listed : d.carried.contains c
        · exact onward_item ..
        · exact (same c (List.mem_cons_of_mem _ (by simpa using listed))).symm
      · exact Nat.eq_of_beq_eq_true isCount ▸ counts.symm
  · rintro _ ⟨turn, rfl, before⟩
    exact hinted turn (reached turn before).1

end
end Proofmint.Columns
