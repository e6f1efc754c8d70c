import Checker.Decode
import Checker.Statement
/-!
The trusted program: only its `accepted` counts. It never sees proof text. It elaborates the statement
itself, and asks the kernel whether one term, received as data, proves it from the standard axioms.
-/
namespace Checker.Verifier
open Lean

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- Lean stores the axioms behind each imported constant with it, so the library is not walked again. -/
def axiomsBehind (goal : Goal) (proof : Expr) : Attempt (Array Name) := do
  let constants := goal.type.getUsedConstants ++ proof.getUsedConstants
  if let some name := constants.find? isNativeReduction then
    throw { status := "forbidden", message := s!"the proof relies on compiled code, through `{name}`" }
  let axioms ← goal.scope.run `axioms "" (constants.flatMapM collectAxioms)
  return (NameSet.ofArray axioms).toArray.qsort Name.lt

def permittedAxioms (goal : Goal) (proof : Expr) : Attempt (Array Name) := do
  let axioms ← axiomsBehind goal proof
  if let some name := axioms.find? (!standardAxioms.contains ·) then
    throw { status := "forbidden", message := s!"the proof relies on the axiom `{name}`" }
  return axioms

def verify (goal : Goal) (proof : Expr) : Attempt Reply := do
  let axioms ← permittedAxioms goal proof
  let claim := Declaration.thmDecl { name := `_claim, levelParams := [], type := goal.type, value := proof }
  match goal.scope.env.toKernelEnv.addDeclCore (maxHeartbeats := 0) (maxRecDepth := 0) claim none with
  | .ok _ => return [("status", "accepted"), ("axioms", toJson (axioms.map toString))]
  | .error .excessiveMemory | .error .deepRecursion =>
    throw { status := "memory", message := "the kernel ran out of memory or stack" }
  | .error (.declTypeMismatch ..) | .error (.appTypeMismatch ..) =>
    -- Printing the terms could take longer than checking them did.
    throw { status := "rejected", message := "the kernel finds that the term does not prove the statement" }
  | .error error => throw { status := "rejected", message := ← (error.toMessageData options).toString }

/-- What `by decide +kernel` stands for. Built here, it lets the kernel compute once and not twice. -/
def proofByComputing (goal : Goal) : Attempt Expr := do
  let result : Except Message Expr ← goal.scope.run `proof "" <| firstError do
    instantiateMVars (← Meta.mkDecideProof goal.type)
  match result with
  | .ok proof => return proof
  | .error error => throw { status := "failed", message := ← error.data.toString }

def answer (goal : Goal) (request : Json) : Attempt Reply := do
  if (← field request String "task") == "compute" then return ← verify goal (← proofByComputing goal)
  match decode (← field request String "term") with
  | .ok proof => verify goal proof
  | .error message => throw { status := "rejected", message }

elab "#serve_verifier" : command => do serveGoals (← getEnv) answer

end Checker.Verifier
