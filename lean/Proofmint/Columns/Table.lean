import Proofmint.Spec.Lists
/-!
A table of exact numbers, and what it means that every row meets a condition.

This is all that a reader of a table's theorem has to believe, beside `Spec`. A column is one large
natural number, in which each row has a lane of the same width.
-/
namespace Proofmint.Columns

structure Layout where
  /-- The number of lanes. -/
  count : Nat
  /-- The place of a lane's highest bit. -/
  top : Nat

def Layout.width (layout : Layout) : Nat := layout.top + 1

/-- A row holds `(lane + base) / scale`, where `lane` is the lowest `bits` bits of its lane. -/
structure Cells where
  packed : Nat
  bits : Nat
  base : Int
  scale : Nat

def Cells.units (cells : Cells) (layout : Layout) (row : Nat) : Int :=
  (cells.packed >>> (layout.width * row) % 2 ^ cells.bits : Nat) + cells.base

def Cells.value (cells : Cells) (layout : Layout) (row : Nat) : Rat :=
  (cells.units layout row : Rat) / ((max cells.scale 1 : Nat) : Int)

/-- `holds` is given a row as the value in each column. -/
def EveryRow (holds : (Nat → Rat) → Prop) (layout : Layout) (table : Nat → Cells) : Prop :=
  ∀ row < layout.count, holds fun column => (table column).value layout row

/-- The values of a column from one lane on. -/
def Cells.onward (cells : Cells) (layout : Layout) (lane : Nat) : Seq Rat :=
  ⟨(layout.count - lane : Nat), fun index => cells.value layout (lane + index.floor.toNat)⟩

/-- Here a row takes a stretch of lanes, which starts wherever column 0 holds 0. `holds` is given each column's value
in that lane, and its values from there on, which are the items of the row's lists. -/
def EveryStretch (holds : (Nat → Rat) → (Nat → Seq Rat) → Prop) (layout : Layout) (table : Nat → Cells) : Prop :=
  ∀ lane < layout.count, (table 0).value layout lane = 0 →
    holds (fun column => (table column).value layout lane) fun column => (table column).onward layout lane

end Proofmint.Columns
