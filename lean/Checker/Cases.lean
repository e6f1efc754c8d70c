import Checker.Quicken
import Checker.Statement
import Lean.Data.RArray
/-!
Cases of one statement, `∀ variables, condition = true`. The statement is read once. A request then holds only values,
and the kernel checks that the condition is true of them. prover/cases.py writes what `readValue` reads.
-/
namespace Checker.Cases
open Lean Proofmint

/-- `condition`, `quick` and `equation` are constants. The kernel has checked the equation between the other two. -/
structure Prepared where
  env : Environment
  types : List Expr
  axioms : Array Name

def condition := mkConst `_condition
def quick := mkConst `_quick
def equation := mkConst `_equation

theorem by_quick {condition quick : Bool} (same : condition = quick) (computed : quick = true) : condition = true :=
  same.trans computed

/-- No condition depends on an item at an index that is no place of the list. -/
noncomputable def listOf {α : Type} (length : Rat) (item : Nat → α) : Proofmint.Seq α :=
  ⟨length, fun index => index.rec fun top _ _ _ => top.rec item item⟩

def leaf {α : Type} (item : α) (_ : Nat) : α := item

noncomputable def branch {α : Type} (middle : Nat) (below above : Nat → α) (place : Nat) : α :=
  Bool.rec (motive := fun _ => Nat → α) below above (Nat.ble middle place) place

/-- All that a theorem about cases mentions, beside the statement's own constants. -/
def constants : Array Name :=
  #[``by_quick, ``listOf, ``Rat.mk', ``Int.ofNat, ``Int.negSucc, ``Nat.succ_ne_zero, ``leaf, ``branch,
    ``And.intro, ``True.intro, ``Eq.refl, ``Bool.true, ``Bool.false, `_condition, `_quick, `_equation]

def isTrue (value : Expr) := mkApp3 (mkConst ``Eq [1]) (mkConst ``Bool) value (toExpr true)

/-- The declarations that tie `_condition`, which is the statement's own, to a draft that is quicker to compute. -/
def declarationsFor (goal : Goal) : Attempt (List Expr × Array Declaration) :=
  goal.scope.run `cases "" <| Meta.forallTelescope goal.type fun variables conclusion => do
    let some (_, stated, .const ``Bool.true _) := conclusion.consumeMData.eq? | throwError "it is not a condition"
    let (draft, proof, needed) ← Quicken.draft stated
    let type ← Meta.mkForallFVars variables (mkConst ``Bool)
    let define (name : Name) (body : Expr) : MetaM Declaration := do
      let value ← Meta.mkLambdaFVars variables body
      return .defnDecl { name, levelParams := [], type, value, hints := .abbrev, safety := .safe }
    let same := mkApp3 (mkConst ``Eq [1]) (mkConst ``Bool) (mkAppN condition variables) (mkAppN quick variables)
    let tie : TheoremVal := {
      name := `_equation, levelParams := [], type := ← Meta.mkForallFVars variables same
      value := ← Meta.mkLambdaFVars variables proof }
    let types ← variables.toList.mapM (Meta.inferType ·)
    return (types, needed ++ #[← define `_condition stated, ← define `_quick draft, .thmDecl tie])

def tree (leaf branch : Expr) : RArray Expr → Expr
  | .leaf item => .app leaf item
  | .branch middle left right => mkApp3 branch (mkRawNatLit middle) (tree leaf branch left) (tree leaf branch right)

def fieldTypes : Expr → List Expr
  | .forallE _ type rest _ => type :: fieldTypes rest
  | _ => []

/-- A list is its length and an array of at least one item. A record is the array of its fields. -/
partial def readValue (env : Kernel.Environment) (type : Expr) (value : Json) : IO Expr := do
  match type.consumeMData, value with
  | .const ``Bool _, .bool truth => return toExpr truth
  | .const ``Rat _, .arr #[.str top, .str bottom] =>
    let (some top, some bottom) := (top.toInt?, bottom.toNat?) | throw (.userError "a number is badly written")
    return numeral top bottom
  | .app (.const ``Proofmint.Seq _) item, .arr #[.num ⟨length, 0⟩, .arr items] =>
    let items ← items.mapM (readValue env item)
    if some : 0 < items.size then
      let (leaf, branch) := (.app (mkConst ``leaf) item, .app (mkConst ``branch) item)
      return mkApp3 (mkConst ``listOf) item (numeral length 1) (tree leaf branch (RArray.ofArray items some))
    throw (.userError "a list has no item")
  | .const record _, .arr fields =>
    let some (.ctorInfo constructor) := env.find? (record ++ `mk) | throw (.userError "a value is no record")
    let fields ← (fieldTypes constructor.type |>.zip fields.toList).mapM fun (type, field) => readValue env type field
    return mkAppN (mkConst constructor.name) fields.toArray
  | _, _ => throw (.userError "a value does not have its type")

/-- The proposition that the condition is true of each case, and its proof by computing. -/
def claimOf (prepared : Prepared) (cases : Array (Array Json)) : IO (Expr × Expr) := do
  let computed := mkApp2 (mkConst ``Eq.refl [1]) (mkConst ``Bool) (toExpr true)
  let env := prepared.env.toKernelEnv
  cases.foldlM (init := (mkConst ``True, mkConst ``True.intro)) fun (type, proof) case => do
    let values ← (prepared.types.zip case.toList).toArray.mapM fun (type, value) => readValue env type value
    let holds := isTrue (mkAppN condition values)
    let shown := mkApp4 (mkConst ``by_quick) (mkAppN condition values) (mkAppN quick values) (mkAppN equation values)
    return (mkAnd holds type, mkApp4 (mkConst ``And.intro) holds type (shown computed) proof)

end Checker.Cases
