import Proofmint.Spec.Numbers
/-! Loops and lists. A list is its length and its item at each place, so every loop counts places. -/
namespace Proofmint

/-- `start`, then `next` once for each index 0, 1, … below `count`. -/
noncomputable def iterate {α : Type} (count : Rat) (start : α) (next : α → Rat → α) : α :=
  Nat.rec start (fun index soFar => next soFar index) count.floor.toNat

noncomputable def allBelow (count : Rat) (holds : Rat → Bool) : Bool :=
  iterate count true fun soFar index => soFar && holds index

noncomputable def sumBelow (count : Rat) (amount : Rat → Rat) : Rat :=
  iterate count 0 fun soFar index => soFar + amount index

noncomputable def countBelow (count : Rat) (holds : Rat → Bool) : Rat :=
  sumBelow count fun index => bif holds index then 1 else 0

/-- The index at which `holds` is true for the `n`-th time, counting from 0. -/
noncomputable def nthPlace (count : Rat) (holds : Rat → Bool) (n : Rat) : Rat :=
  countBelow count fun index => countBelow (index + 1) holds ≤ n

/-- What place `index` gets of `total`: its quota of steps rounded down, and one more if its
remainder is among the largest. Ties go to the earlier place; a negative total is the mirror. -/
noncomputable def share (count : Rat) (weight : Rat → Rat) (total step index : Rat) : Rat :=
  let steps := abs (total / step)
  let quota i := steps * weight i / sumBelow count weight
  let rest i := quota i - floor (quota i)
  let spare := steps - sumBelow count fun i => floor (quota i)
  let ahead := countBelow count fun i => rest index < rest i || (rest i == rest index && i < index)
  let size := (floor (quota index) + bif ahead < spare then 1 else 0) * step
  bif total < 0 then -size else size

structure Seq (α : Type) where
  len : Rat
  item : Rat → α

/-- `if`, pushed down to the numbers and conditions inside a list or a record. `noValue` stands
where a calculation fails, which the statement rules out separately. -/
class Value (α : Type) where
  choose : Bool → α → α → α
  noValue : α
export Value (choose noValue)

instance : Value Rat := ⟨cond, 0⟩
instance : Value Bool := ⟨cond, false⟩
instance {α : Type} [Value α] : Value (Seq α) where
  choose c a b := ⟨bif c then a.len else b.len, fun index => choose c (a.item index) (b.item index)⟩
  noValue := ⟨0, fun _ => noValue⟩

namespace Seq
variable {α β : Type}

def pick [Value α] (index : Rat) (place : Nat) : List α → α
  | [] => noValue
  | [last] => last
  | first :: next :: rest => choose (index == place) first (pick index (place + 1) (next :: rest))

def of [Value α] (items : List α) : Seq α := ⟨items.length, fun index => pick index 0 items⟩

def join [Value α] (a b : Seq α) : Seq α :=
  ⟨a.len + b.len, fun index => choose (index < a.len) (a.item index) (b.item (index - a.len))⟩

def range (first stop : Rat) : Seq Rat := ⟨max 0 (stop - first), fun index => first + index⟩
def map (xs : Seq α) (f : α → β) : Seq β := ⟨xs.len, fun index => f (xs.item index)⟩

noncomputable section

def filter (xs : Seq α) (keep : α → Bool) : Seq α :=
  let kept index := keep (xs.item index)
  ⟨countBelow xs.len kept, fun n => xs.item (nthPlace xs.len kept n)⟩

def all (xs : Seq α) (holds : α → Bool) : Bool := allBelow xs.len fun index => holds (xs.item index)
def sum (xs : Seq Rat) : Rat := sumBelow xs.len xs.item

def fold (xs : Seq α) (start : β) (next : β → α → β) : β :=
  iterate xs.len start fun soFar index => next soFar (xs.item index)

/-- The value of the fold after each item. -/
def scan (xs : Seq α) (start : β) (next : β → α → β) : Seq β :=
  ⟨xs.len, fun last => iterate (last + 1) start fun soFar index => next soFar (xs.item index)⟩

def least (xs : Seq Rat) : Rat := xs.fold (xs.item 0) min
def greatest (xs : Seq Rat) : Rat := xs.fold (xs.item 0) max

end
end Seq

noncomputable def allocate (total : Rat) (weights : Seq Rat) (step : Rat) : Seq Rat :=
  ⟨weights.len, share weights.len weights.item total step⟩

end Proofmint
