import Checker.Cases
import Checker.Decode
import Checker.Meaning
/-!
The trusted program: only its `accepted` counts. It never sees proof text. It elaborates the statement
itself, and asks the kernel whether one term, received as data, proves it from the standard axioms.
-/
namespace Checker.Verifier
open Lean

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- `names`, with each of the statement's own definitions replaced, once, by the constants that it uses. -/
def outsideConstants (env : Environment) (names : Array Name) : Array Name := Id.run do
  let mut (waiting, seen, found) := (names.toList, NameSet.ofArray names, #[])
  repeat
    let name :: rest := waiting | break
    waiting := rest
    if let (none, some (.defnInfo own)) := (env.getModuleIdxFor? name, env.find? name) then
      for used in own.type.getUsedConstants ++ own.value.getUsedConstants do
        unless seen.contains used do (waiting, seen) := (used :: waiting, seen.insert used)
    else found := found.push name
  return found

/-- Lean stores the axioms behind each imported constant with it, so the library is not walked again. -/
def axiomsBehind (goal : Goal) (proof : Expr) : Attempt (Array Name) := do
  let constants := outsideConstants goal.scope.env (goal.type.getUsedConstants ++ proof.getUsedConstants)
  if let some name := constants.find? isNativeReduction then
    throw { status := "forbidden", message := s!"the proof relies on compiled code, through `{name}`" }
  let axioms ← goal.scope.run `axioms "" (constants.flatMapM collectAxioms)
  return (NameSet.ofArray axioms).toArray.qsort Name.lt

def permittedAxioms (goal : Goal) (proof : Expr) : Attempt (Array Name) := do
  let axioms ← axiomsBehind goal proof
  if let some name := axioms.find? (!standardAxioms.contains ·) then
    throw { status := "forbidden", message := s!"the proof relies on the axiom `{name}`" }
  return axioms

/-- The environment with one more declaration, if the kernel accepts that. -/
def checked (env : Kernel.Environment) (declaration : Declaration) : Attempt Kernel.Environment := do
  match env.addDeclCore (maxHeartbeats := 0) (maxRecDepth := 0) declaration none with
  | .ok env => return env
  | .error .excessiveMemory | .error .deepRecursion =>
    throw { status := "memory", message := "the kernel ran out of memory or stack" }
  | .error (.declTypeMismatch ..) | .error (.appTypeMismatch ..) =>
    -- Printing the terms could take longer than checking them did.
    throw { status := "rejected", message := "the kernel finds that the term does not prove the statement" }
  | .error error => throw { status := "rejected", message := ← (error.toMessageData options).toString }

/-- The caller has found that `axioms` are all that the proof rests on, and that they are permitted. -/
def accept (env : Environment) (type proof : Expr) (axioms : Array Name) : Attempt Reply := do
  discard <| checked env.toKernelEnv (.thmDecl { name := `_claim, levelParams := [], type, value := proof })
  return [("status", "accepted"), ("axioms", toJson (axioms.map toString))]

def verify (goal : Goal) (proof : Expr) : Attempt Reply := do
  accept goal.scope.env goal.type proof (← permittedAxioms goal proof)

/-- What `by decide +kernel` stands for. Built here, it lets the kernel compute once and not twice. -/
def proofByComputing (goal : Goal) : Attempt Expr := do
  let result : Except Message Expr ← goal.scope.run `proof "" <| firstError do
    instantiateMVars (← Meta.mkDecideProof goal.type)
  match result with
  | .ok proof => return proof
  | .error error => throw { status := "failed", message := ← error.data.toString }

/-- Has the kernel check that each condition of a generated statement is what `Term.eval` gives. -/
def verifyMeaning (goal : Goal) (request : Json) : Attempt Reply := do
  let (claim, proof) ← Meaning.claimOf goal request
  verify claim proof

/-- Has the kernel check all that the cases of a statement share, and finds the axioms behind any theorem on them. -/
def prepareCases (goal : Goal) : Attempt Cases.Prepared := do
  let (types, declarations) ← Cases.declarationsFor goal
  let env := Environment.ofKernelEnv (← declarations.foldlM checked goal.scope.env.toKernelEnv)
  let mentioned := mkAppN (mkConst ``True) (Cases.constants.map (mkConst ·))
  return { env, types, axioms := ← permittedAxioms { goal with scope.env := env } mentioned }

abbrev PreparedCases := IO.Ref (List (String × Cases.Prepared))

def verifyCases (memo : PreparedCases) (goal : Goal) (request : Json) : Attempt Reply := do
  let prepared ← recent memo (request.getObjValD "statement").compress (prepareCases goal)
  let (type, proof) ← Cases.claimOf prepared (← field request (Array (Array Json)) "cases")
  accept prepared.env type proof prepared.axioms

def answer (memo : PreparedCases) (goal : Goal) (request : Json) : Attempt Reply := do
  if (← field request String "task") == "cases" then return ← verifyCases memo goal request
  if (← field request String "task") == "meaning" then return ← verifyMeaning goal request
  if (← field request String "task") == "compute" then return ← verify goal (← proofByComputing goal)
  match decode (← field request String "term") with
  | .ok proof => verify goal proof
  | .error message => throw { status := "rejected", message }

elab "#serve_verifier" : command => do serveGoals (← getEnv) (answer (← IO.mkRef []))

end Checker.Verifier
