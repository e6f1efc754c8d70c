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

private def buckets := 131072

/-- This code is interpreted, where a bare array of buckets is faster than `Std.HashMap`. -/
private structure Writer where
  before : Environment
  after : Environment
  nodes : IO.Ref (Array Json)
  written : IO.Ref (Array (List (Expr × Json)))

/-- The verifier takes no declaration, so a helper that a tactic declared is replaced by its value. -/
private def inlined (before after : Environment) (name : Name) (levels : List Level) : Option Expr := do
  guard (before.toKernelEnv.find? name).isNone
  let helper ← after.find? name
  let value := (← helper.value? (allowOpaque := true)).instantiateLevelParams helper.levelParams levels
  if helper matches .thmInfo _ then mkApp2 (.const ``id [.zero]) (helper.instantiateTypeLevelParams levels) value
  else value

private def lookup (term : Expr) : List (Expr × Json) → Option Json
  | [] => none
  | (other, index) :: rest => if other == term then index else lookup term rest

@[inline] private def Writer.add (writer : Writer) (node : Array Json) : IO Json :=
  writer.nodes.modifyGet fun nodes => (.num ⟨.ofNat nodes.size, 0⟩, nodes.push (.arr node))

/-- The index of `term` among the nodes. -/
private partial def Writer.write (writer : Writer) (term : Expr) : IO Json := do
  let bucket := term.hash.toNat % buckets
  if let some index := lookup term ((← writer.written.get).getD bucket []) then return index
  let index ← match term with
    | .app function argument => do writer.add #["app", ← writer.write function, ← writer.write argument]
    | .lam _ type body _ => do writer.add #["fun", ← writer.write type, ← writer.write body]
    | .forallE _ type body _ => do writer.add #["forall", ← writer.write type, ← writer.write body]
    | .letE _ type value body _ => do
      writer.add #["let", ← writer.write type, ← writer.write value, ← writer.write body]
    | .bvar index => writer.add #["var", index]
    | .sort level => writer.add #["sort", levelValue level]
    | .proj name index value => do writer.add #["proj", nameJson name, index, ← writer.write value]
    | .lit (.natVal number) => writer.add #["nat", number]
    | .lit (.strVal text) => writer.add #["text", text]
    | .mdata _ value => writer.write value
    | .const name levels =>
      match inlined writer.before writer.after name levels with
      | some value => writer.write (ShareCommon.shareCommon' value)
      | none => writer.add #["const", nameJson name, toJson (levels.map levelValue)]
    | .fvar _ | .mvar _ => throw (.userError "the proof term is not closed")
  writer.written.modify fun written => written.setIfInBounds bucket ((term, index) :: written.getD bucket [])
  return index

/-- `before` is the environment that the verifier has too; `after` is the one the proof ended in. -/
def encode (before after : Environment) (term : Expr) : IO String := do
  let writer : Writer := ⟨before, after, ← IO.mkRef #[], ← IO.mkRef (.replicate buckets [])⟩
  discard <| writer.write (ShareCommon.shareCommon' term)
  return (Json.arr (← writer.nodes.get)).compress

end Checker
