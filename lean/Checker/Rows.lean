import Checker.Tie
import Checker.Verifier
import Proofmint.Columns.RowByRow
/-!
The verifier for tables, which is trusted too. Its statement is `∀ row : Nat → Rat, condition`, and for each chunk of
rows that it is sent it has the kernel check `EveryRow (fun row => condition)` of that chunk. If the statement also
takes `lists : Nat → Seq Rat`, the kernel checks `EveryStretch`. The formula, its tie to the condition, the method and
the width of the lanes are drafts: wrong ones make the kernel refuse.
-/
namespace Checker.Rows
open Lean Proofmint.Columns

def declare (env : Kernel.Environment) (declaration : Declaration) (fault : Refusal) : Attempt Kernel.Environment :=
  match env.addDeclCore (maxHeartbeats := 0) (maxRecDepth := 0) declaration none with
  | .ok env => return env
  | .error .excessiveMemory | .error .deepRecursion =>
    throw { status := "memory", message := "the kernel ran out of memory or stack" }
  | .error _ => throw fault

def define (name : Name) (type value : Expr) : Declaration :=
  .defnDecl { name, levelParams := [], type, value, hints := .abbrev, safety := .safe }

def claim (name : Name) (type value : Expr) : Declaration := .thmDecl { name, levelParams := [], type, value }

def holds := mkConst `_holds
def formula := mkConst `_formula
def shows := mkConst `_shows
def boolEq (a b : Expr) := mkApp3 (mkConst ``Eq [1]) (mkConst ``Bool) a b

def hasLists (goal : Goal) : Bool := goal.type.getForallArity == 2

def asFunction : Expr → Expr
  | .forallE name type body _ => .lam name type (asFunction body) .default
  | condition => condition

/-- An environment in which the formula is proved to be the condition, and the axioms behind every chunk's theorem. -/
def prepare (goal : Goal) (request : Json) : Attempt (Kernel.Environment × Array Name) := do
  let draft ← match decode (← field request String "formula") with
    | .ok draft => pure draft
    | .error message => throw { status := "rejected", message }
  let truth := mkConst ``Kind.truth
  let (type, showing, checked) :=
    if hasLists goal then (mkConst ``Draft, ``Draft.Shows, mkAppN (.app (mkConst ``Draft.Shown) draft))
    else (.app (mkConst ``Formula) truth, ``Formula.Shows,
      fun row => boolEq (mkApp3 (mkConst ``Formula.meaning) truth row[0]! draft) (toExpr true))
  let nodes ← field request (Array Json) "tie"
  let (tie, env) ← goal.scope.run `tie "" do return (← draftTie goal.type draft checked nodes, ← getEnv)
  let goal := { goal with scope.env := env }
  let methods := #[``every_row_of_check, ``every_row_of_checkEach, ``every_stretch_of_check].map (mkConst ·)
  let axioms ← Verifier.permittedAxioms goal (mkAppN tie (methods.push draft))
  let env ← [
    define `_holds (goal.type.replace fun part => if part.isEq then some (.sort 0) else none) (asFunction goal.type),
    define `_formula type draft,
    claim `_shows (mkApp2 (mkConst showing) formula holds) tie
  ].foldlM (init := goal.scope.env.toKernelEnv)
    (declare · · { status := "unlike", message := "the kernel finds that the formula is not the rule" })
  return (env, axioms)

@[inline] def cell (cells : Array Json) (row : Nat) : Nat :=
  match cells[row]? with
  | some (.num ⟨.ofNat lane, 0⟩) => lane
  | _ => 0

/-- The `2 ^ level` rows from `first` on. Rows past the end are 0. -/
def packLanes (cells : Array Json) (width first : Nat) : (level : Nat) → Nat
  | 0 => cell cells first
  | 2 =>
    ((cell cells (first + 3) <<< width + cell cells (first + 2)) <<< width + cell cells (first + 1)) <<< width
      + cell cells first
  | level + 1 =>
    let half := 1 <<< level
    let low := packLanes cells width first level
    if first + half < cells.size then packLanes cells width (first + half) level <<< (width * half) + low else low

/-- As `packLanes`, where each cell fills the lanes from its own start to the next. -/
def packRuns (cells starts : Array Json) (width first : Nat) : (level : Nat) → Nat
  | 0 =>
    let bits := width * (cell starts (first + 1) - cell starts first)
    (1 <<< bits - 1) / (1 <<< width - 1) * cell cells first
  | level + 1 =>
    let middle := first + 1 <<< level
    let low := packRuns cells starts width first level
    if middle < cells.size then
      packRuns cells starts width middle level <<< (width * (cell starts middle - cell starts first)) + low
    else low

def intLiteral : Int → Expr
  | .ofNat n => .app (mkConst ``Int.ofNat) (mkRawNatLit n)
  | .negSucc n => .app (mkConst ``Int.negSucc) (mkRawNatLit n)

/-- Reading a number costs more than checking it, so a bundle's lanes hold several columns side by side. -/
def readColumn (bundles : Array Nat) (column : Json) : IO Expr := do
  let packed := bundles.getD (← field column Nat "bundle") 0 >>> (← field column Nat "start")
  return mkApp4 (mkConst ``Cells.mk) (mkRawNatLit packed)
    (mkRawNatLit (← field column Nat "bits")) (intLiteral (← field column Int "base"))
    (mkRawNatLit (← field column Nat "scale"))

def tree : RArray Expr → Expr
  | .leaf column => mkApp2 (mkConst ``RArray.leaf [0]) (mkConst ``Cells) column
  | .branch middle left right =>
    mkApp4 (mkConst ``RArray.branch [0]) (mkConst ``Cells) (mkRawNatLit middle) (tree left) (tree right)

def readTable (request : Json) (width : Nat) : IO Expr := do
  let starts ← IO.ofExcept (request.getObjValD "starts").getArr?
  let bundles ← (← IO.ofExcept (request.getObjValD "bundles").getArr?).mapM fun bundle => do
    let cells ← IO.ofExcept (bundle.getObjValD "cells").getArr?
    let pack := if ← field bundle Bool "is_runs" then packRuns cells starts else packLanes cells
    return pack width 0 (cells.size.log2 + 1)
  let columns ← (← IO.ofExcept (request.getObjValD "columns").getArr?).mapM (readColumn bundles)
  if some : 0 < columns.size then
    return mkApp2 (mkConst ``RArray.get [0]) (mkConst ``Cells) (tree (RArray.ofArray columns some))
  throw (.userError "a table has no columns")

def computedNumber (env : Kernel.Environment) (term : Expr) : Attempt Nat :=
  match Kernel.whnf (.ofKernelEnv env) {} term with
  | .ok (.lit (.natVal number)) => return number
  | _ => throw { status := "memory", message := "the kernel could not work through the lanes" }

/-- The lanes that hold 0, among the `2 ^ level` from `first` on. -/
def emptyLanes (width first lanes : Nat) (found : Array Nat) : (level : Nat) → Array Nat
  | 0 => if lanes == 0 then found.push first else found
  | level + 1 =>
    let (half, high) := (1 <<< level, lanes >>> (width <<< level))
    emptyLanes width (first + half) high (emptyLanes width first (lanes ^^^ high <<< (width * half)) found level) level

def answer (prepared : IO.Ref (List (String × Kernel.Environment × Array Name))) (goal : Goal) (request : Json) :
    Attempt Reply := do
  let task ← field request String "task"
  if task == "meaning" then return ← Verifier.verifyMeaning goal request
  let key := String.join (["statement", "formula", "tie"].map fun part => (request.getObjValD part).compress)
  let (env, axioms) ← recent prepared key (prepare goal request)
  if task == "measure" then
    let measure := mkConst (if hasLists goal then ``Draft.leastTop else ``Formula.leastTop)
    let top ← computedNumber env (mkApp2 measure formula (← readTable request 0))
    return [("status", "measured"), ("top", toJson top)]
  let (count, top) := (← field request Nat "count", ← field request Nat "top")
  let layout := mkApp2 (mkConst ``Layout.mk) (mkRawNatLit count) (mkRawNatLit top)
  let table ← readTable request (top + 1)
  if task == "locate" then
    let passing ← computedNumber env (mkApp3 (mkConst ``Draft.passing) formula layout table)
    let lanes := (emptyLanes (top + 1) 0 passing #[] (count.log2 + 1)).filter (· < count)
    return [("status", "located"), ("lanes", toJson lanes)]
  let computed := mkApp2 (mkConst ``Eq.refl [1]) (mkConst ``Bool) (toExpr true)
  let isRowByRow ← field request Bool "row_by_row"
  let (said, method) :=
    if hasLists goal then (``EveryStretch, ``every_stretch_of_check)
    else (``EveryRow, if isRowByRow then ``every_row_of_checkEach else ``every_row_of_check)
  let proof := mkApp6 (mkConst method) holds formula shows layout table computed
  discard <| declare env (claim `_rows (mkApp3 (mkConst said) holds layout table) proof)
    { status := "rejected", message := "the kernel does not find that every row meets the condition" }
  return [("status", "accepted"), ("axioms", toJson (axioms.map toString))]

elab "#serve_rows" : command => do serveGoals (← getEnv) (answer (← IO.mkRef []))

end Checker.Rows
