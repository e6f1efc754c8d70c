import Lean.Data.Json
import Lean.Expr
/-!
A proof term as plain data: a JSON array of nodes, the last of which is the term. A node is a tag and
its fields, and refers to earlier nodes by index. There is no way to write a declaration, a free
variable, a metavariable or a universe parameter.
-/
namespace Checker
open Lean

/-- Lean packs indices into 20 bits, and stops the process on a larger one. -/
private def small : Json → Except String Nat
  | .num ⟨.ofNat index, 0⟩ => if index < 1000000 then pure index else throw "an index is too large"
  | _ => throw "an index is not a whole number"

private def decodeName (parts : Json) : Except String Name := do
  (← parts.getArr?).foldlM (init := .anonymous) fun
    | name, .str part => pure (name.str part)
    | name, part => name.num <$> part.getNat?

private def decodeLevel (level : Json) : Except String Level :=
  Level.ofNat <$> small level

@[inline] private def earlier (terms : Array Expr) : Json → Except String Expr
  | .num ⟨.ofNat index, 0⟩ => if h : index < terms.size then pure terms[index] else throw "a node refers ahead"
  | _ => throw "a reference is not a whole number"

private def decodeNode (terms : Array Expr) (node : Array Json) : Except String Expr :=
  let term := earlier terms
  match node.toList with
  | [.str "app", function, argument] => return .app (← term function) (← term argument)
  | [.str "fun", type, body] => return .lam `x (← term type) (← term body) .default
  | [.str "forall", type, body] => return .forallE `x (← term type) (← term body) .default
  | [.str "let", type, value, body] => return .letE `x (← term type) (← term value) (← term body) false
  | [.str "var", index] => return .bvar (← small index)
  | [.str "sort", level] => return .sort (← decodeLevel level)
  | [.str "const", name, .arr levels] => return .const (← decodeName name) (← levels.toList.mapM decodeLevel)
  | [.str "proj", name, index, value] => return .proj (← decodeName name) (← small index) (← term value)
  | [.str "nat", number] => return mkRawNatLit (← number.getNat?)
  | [.str "text", .str text] => return mkStrLit text
  | _ => throw "a node has no known form"

def decode (text : String) : Except String Expr := do
  let terms ← (← (← Json.parse text).getArr?).foldlM (init := #[]) fun terms node => do
    return terms.push (← decodeNode terms (← node.getArr?))
  let some term := terms.back? | throw "the term is empty"
  if term.hasLooseBVars then throw "the term has an unbound variable"
  return term

end Checker
