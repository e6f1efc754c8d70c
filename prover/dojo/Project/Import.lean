import Lean.Data.Json
import Lean.Declaration
/-!
A term and the declarations under it, as plain data. A node refers to earlier nodes by index. There is
no way to write a free variable, a metavariable, or an unsafe or partial declaration.
-/
namespace Project
open Lean
variable {α : Type}

structure Exported where
  imports : Array Name
  declarations : Array Declaration
  levels : List Name
  term : Expr

/-- Lean packs indices into 20 bits, and stops the process on a larger one. -/
private def small (json : Json) : Except String Nat := do
  let index ← json.getNat?
  if index < 1000000 then pure index else throw "an index is too large"

private def each (read : Json → Except String α) (json : Json) : Except String (List α) := do
  (← json.getArr?).toList.mapM read

private def readName (parts : Json) : Except String Name := do
  (← parts.getArr?).foldlM (init := .anonymous) fun
    | name, .str part => pure (name.str part)
    | name, part => name.num <$> part.getNat?

private partial def readLevel (level : Json) : Except String Level := do
  match (← level.getArr?).toList with
  | [.str "zero"] => return .zero
  | [.str "succ", level] => return .succ (← readLevel level)
  | [.str "max", left, right] => return .max (← readLevel left) (← readLevel right)
  | [.str "imax", left, right] => return .imax (← readLevel left) (← readLevel right)
  | [.str "param", name] => return .param (← readName name)
  | _ => throw "a universe has no known form"

private def earlier (terms : Array Expr) (index : Json) : Except String Expr := do
  terms[← index.getNat?]?.elim (throw "a node refers ahead") pure

private def readNode (terms : Array Expr) (node : Json) : Except String Expr := do
  let term := earlier terms
  match (← node.getArr?).toList with
  | [.str "app", function, argument] => return .app (← term function) (← term argument)
  | [.str "fun", name, type, body] => return .lam (← readName name) (← term type) (← term body) .default
  | [.str "forall", name, type, body] => return .forallE (← readName name) (← term type) (← term body) .default
  | [.str "let", name, type, body, value] =>
    return .letE (← readName name) (← term type) (← term value) (← term body) false
  | [.str "var", index] => return .bvar (← small index)
  | [.str "sort", level] => return .sort (← readLevel level)
  | [.str "const", name, levels] => return .const (← readName name) (← each readLevel levels)
  | [.str "proj", name, index, value] => return .proj (← readName name) (← small index) (← term value)
  | [.str "nat", .str digits] => digits.toNat?.elim (throw "a number has no digits") (pure <| mkRawNatLit ·)
  | [.str "text", .str text] => return mkStrLit text
  | _ => throw "a node has no known form"

private def closed (terms : Array Expr) (json : Json) (key : String) : Except String Expr := do
  let term ← earlier terms (json.getObjValD key)
  if term.hasLooseBVars then throw "a term has an unbound variable"
  return term

private def readSignature (terms : Array Expr) (json : Json) : Except String ConstantVal :=
  return { name := ← readName (json.getObjValD "name"), levelParams := ← each readName (json.getObjValD "levels")
           type := ← closed terms json "type" }

private def readHints : Json → Except String ReducibilityHints
  | .str "opaque" => pure .opaque
  | .str "abbrev" => pure .abbrev
  | height => return .regular (← small height).toUInt32

private def readType (terms : Array Expr) (json : Json) : Except String InductiveType := do
  let { name, type, .. } ← readSignature terms json
  let constructors ← each (readSignature terms) (json.getObjValD "constructors")
  return { name, type, ctors := constructors.map fun { name, type, .. } => { name, type } }

private def readDeclaration (terms : Array Expr) (json : Json) : Except String Declaration := do
  let signature ← readSignature terms json
  let value := closed terms json "value"
  match json.getObjValD "kind" with
  | .str "axiom" => return .axiomDecl { signature with isUnsafe := false }
  | .str "theorem" => return .thmDecl { signature with value := ← value }
  | .str "opaque" => return .opaqueDecl { signature with value := ← value, isUnsafe := false }
  | .str "def" =>
    return .defnDecl { signature with value := ← value, hints := ← readHints (json.getObjValD "hints"), safety := .safe }
  | .str "inductive" =>
    let types ← each (readType terms) (json.getObjValD "types")
    return .inductDecl signature.levelParams (← small (json.getObjValD "parameters")) types false
  | _ => throw "a declaration has no known form"

def readExported (text : String) : Except String Exported := do
  let json ← Json.parse text
  let terms ← (← (json.getObjValD "nodes").getArr?).foldlM (init := #[]) fun terms node => do
    return terms.push (← readNode terms node)
  return { imports := (← each readName (json.getObjValD "imports")).toArray
           declarations := (← each (readDeclaration terms) (json.getObjValD "declarations")).toArray
           levels := ← each readName (json.getObjValD "levels"), term := ← closed terms json "term" }

end Project
