/-!
A table of exact numbers, and what it means that every row meets a condition.

This is all that a reader of a table's theorem has to believe, beside `Spec`. A column is one large
natural number, in which each row has a lane of the same width.
-/
namespace Proofmint.Columns

structure Layout where
  /-- The number of rows. -/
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
def EveryRow (holds : (Nat → Rat) → Prop) (layout : Layout) (table : Lean.RArray Cells) : Prop :=
  ∀ row < layout.count, holds fun column => (table.get column).value layout row

end Proofmint.Columns
