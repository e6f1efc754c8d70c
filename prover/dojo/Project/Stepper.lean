import Checker.ProofSyntax
import Checker.Verifier
import Lean4Repl
import Project.Source
/-!
Runs lean-dojo's REPL in place of a theorem's proof. The REPL is handed to the file as a value and not as an
import, so a tactic sees exactly what it will see in the finished proof. Nothing that is said here counts.
-/
namespace Project.Stepper
open Lean Elab Meta Tactic Checker

def mostDefinitions := 16
def mostLemmas := 16
def heartbeatsForOneTactic := 40000 * 1000

def say (fields : Reply) : IO Unit := do
  IO.println s!"REPL> {(Json.mkObj fields).compress}"
  (← IO.getStdout).flush

/-- A project's own syntax is as welcome as the rest of its code. Lean's is held to the elaborator's list. -/
def unlisted (env : Environment) : NameSet :=
  (unlistedKinds env).filter fun kind => !env.contains kind || isInToolchain env kind

def forbiddenAxiom (name : Name) : CoreM (Option Name) :=
  return (← collectAxioms name).find? (!Verifier.standardAxioms.contains ·)

/-- `simp` picks up unproved lemmas by itself. The verifier would refuse them, but only at the end of the search. -/
def refuseUnproved (goals : List MVarId) : TacticM Unit := do
  for goal in goals do
    for name in (← instantiateMVars (.mvar goal)).getUsedConstants do
      unless isInToolchain (← getEnv) name do
        if let some found ← forbiddenAxiom name then throwError "it rests on the axiom `{found}`, through `{name}`"

def runTactic (unlisted : NameSet) (tactic : Syntax) : TacticM Unit := do
  if let some part := tactic.find? (forbiddenInProof unlisted) then
    throwError "`{(part.reprint.getD "").trimAscii}` is not allowed in a proof"
  let goals ← getGoals
  let limited := withTheReader Core.Context ({ · with maxHeartbeats := heartbeatsForOneTactic })
  tryCatchRuntimeEx (withCurrHeartbeats <| limited <| withoutRecover <| evalTactic tactic) fun error =>
    do throwError "{← error.toMessageData.toString}"
  refuseUnproved goals

/-- The definitions under a goal that are not Lean's own, the nearest first. -/
def definitionsUnder (goal : Expr) : MetaM (Array Name) := do
  let env ← getEnv
  let mut (queue, next, found) := (goal.getUsedConstants, 0, #[])
  while next < queue.size && found.size < mostDefinitions do
    let name := queue[next]!
    next := next + 1
    if isInToolchain env name then continue
    let some (.defnInfo info) := env.find? name | continue
    if (← isInstance name) || (← isProjectionFn name) || isAuxRecursor env name || (← isMatcher name) then continue
    queue := queue ++ info.value.getUsedConstants.filter (!queue.contains ·)
    unless (privateToUserName name).isInternalDetail do found := found.push name
  return found

/-- Theorems about `definitions`, from this file and from the modules that hold them, unless they are unproved. -/
def lemmasAbout (definitions : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  let mut names := env.toKernelEnv.constants.foldStage2 (fun names name _ => names.push name) #[]
  for module in env.header.moduleNames, data in env.header.moduleData do
    if module.getRoot == env.mainModule.getRoot || definitions.any (moduleOf env · == module) then
      names := names ++ data.constNames
  let mut found := #[]
  for name in names do
    if found.size == mostLemmas then break
    let some info := env.find? name | continue
    if info.type.getUsedConstants.any definitions.contains && !(privateToUserName name).isInternalDetail
        && !isReservedName env name && (← isProp info.type) && (← forbiddenAxiom name).isNone then
      found := found.push name
  return found

def describe (name : Name) : MetaM Json := do
  let shown := (← getUnfoldEqnFor? name (nonRec := true)).getD name
  return .mkObj [("name", toString (← unresolveNameGlobal name)), ("is_recursive", ← isRecursiveDefinition name),
    ("statement", toString (← ppExpr (← getConstInfo shown).type))]

def step : TacticM Unit := withMainContext do
  let goal ← instantiateMVars (← mkForallFVars (← getLCtx).getFVars (← getMainTarget))
  let described ← withoutModifyingEnv do
    let definitions ← definitionsUnder goal
    let lemmas ← lemmasAbout definitions
    return [("definitions", toJson (← definitions.mapM (describe ·))), ("lemmas", toJson (← lemmas.mapM (describe ·)))]
  say described
  LeanDojo.TacticRepl.repl (runTactic (unlisted (← getEnv)))

unsafe def run (request : Json) : Attempt Unit := do
  let site ← findTheorem request
  let entry := { key := `Project.step, declName := `Project.step, isBuiltin := true, value := fun _ => step }
  let site := { site with before.env := tacticElabAttribute.ext.addEntry site.before.env entry }
  let after ← site.elaborateWith ⟨.node (.fromRef site.proof) `Project.step #[]⟩
  -- The REPL ends the process, so this is reached only if the proof was not.
  if let error :: _ := errorsIn after.messages then refuse "broken" error

unsafe def main : IO Unit := do
  let request ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine))
  if let .error refusal ← (run request).run then say refusal.reply

end Project.Stepper
