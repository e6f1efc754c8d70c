import Lean.Data.Json
import Lean.Environment
import Lean.Util.InstantiateLevelParams
import Lean.Util.ReplaceExpr
/-! Writes a proof term in the form that `Checker.decode` reads. -/
namespace Checker
open Lean

/-- A statement has no universe parameter, so any that a proof has left open may as well be zero. -/
private def levelValue : Level → Nat
  | .succ level => levelValue level + 1
  | .max left right => max (levelValue left) (levelValue right)
  | .imax left right => if levelValue right == 0 then 0 else max (levelValue left) (levelValue right)
  | _ => 0

private def nameJson (name : Name) : Json :=
  .arr <| name.components.toArray.map fun
    | .num _ index => toJson index
    | part => .str part.getString!

private structure Table where
  nodes : Array Json := #[]
  indices : Std.HashMap Expr Nat := {}

private abbrev Writer := StateRefT Table IO

/-- The verifier takes no declaration, so a helper that a tactic declared is replaced by its value. -/
private def inlined (before after : Environment) (name : Name) (levels : List Level) : Option Expr := do
  guard (before.toKernelEnv.find? name).isNone
  let helper ← after.find? name
  let value := (← helper.value? (allowOpaque := true)).instantiateLevelParams helper.levelParams levels
  if helper matches .thmInfo _ then mkApp2 (.const ``id [.zero]) (helper.instantiateTypeLevelParams levels) value
  else value

private def add (node : Array Json) : Writer Nat :=
  modifyGet fun ⟨nodes, indices⟩ => (nodes.size, ⟨nodes.push (.arr node), indices⟩)

private partial def write (before after : Environment) (term : Expr) : Writer Json := do
  if let some index := (← get).indices[term]? then return index
  let part := write before after
  let index ← match term with
    | .app function argument => do add #["app", ← part function, ← part argument]
    | .lam _ type body _ => do add #["fun", ← part type, ← part body]
    | .forallE _ type body _ => do add #["forall", ← part type, ← part body]
    | .letE _ type value body _ => do add #["let", ← part type, ← part value, ← part body]
    | .bvar index => add #["var", index]
    | .sort level => add #["sort", levelValue level]
    | .proj name index value => do add #["proj", nameJson name, index, ← part value]
    | .lit (.natVal number) => add #["nat", number]
    | .lit (.strVal text) => add #["text", text]
    | .mdata _ value => do IO.ofExcept (← part value).getNat?
    | .const name levels =>
      match inlined before after name levels with
      | some value => do IO.ofExcept (← part value).getNat?
      | none => add #["const", nameJson name, toJson (levels.map levelValue)]
    | .fvar _ | .mvar _ => throw (.userError "the proof term is not closed")
  modify fun ⟨nodes, indices⟩ => ⟨nodes, indices.insert term index⟩
  return index

/-- `before` is the environment that the verifier has too; `after` is the one the proof ended in. -/
def encode (before after : Environment) (term : Expr) : IO String := do
  let (_, table) ← (write before after (ShareCommon.shareCommon' term)).run {}
  return (Json.arr table.nodes).compress

end Checker
