import Project.Export
/-! Reads one theorem of a project: where its proof stands, and its statement and its proof as data. -/
namespace Project.Reader
open Lean Elab Checker

unsafe def answer (request : Json) : Attempt Reply := do
  let site ← findTheorem request
  let some range := site.proof.getRange? | throw { status := "broken", message := "the theorem has no proof" }
  let start := site.input.fileMap.toPosition range.start
  let mut after ← elaborate site.input site.before site.command
  let fault ← (errorsIn after.messages).head?.mapM (·.data.toString)
  if fault.isSome then
    -- An error that outlasts the proof is in the statement.
    after ← site.elaborateWith (Unhygienic.run `(tactic| sorry))
    if let error :: _ := errorsIn after.messages then refuse "broken" error
  let env := after.env
  let declaredHere (name : Name) := env.toKernelEnv.constants.map₂.find? name
  let some (.thmInfo info) := declaredHere (mkPrivateName env site.name) <|> declaredHere site.name
    | throw { status := "broken", message := "Lean declares no theorem here", position := start }
  let imported ← if env.header.isModule then importModules env.header.imports {} (leakEnv := true) else pure env
  let offset (position : Option String.Pos.Raw) : Json := (position.getD range.stop).byteIdx
  return [("status", "read"), ("written", toString site.written.getId), ("fault", toJson fault),
    ("name_start", offset site.written.getPos?), ("proof_start", offset range.start),
    ("proof_stop", offset range.stop), ("command_stop", offset site.command.getTailPos?),
    ("statement", ← exportTerm env imported info.levelParams info.type),
    ("proof", ← exportTerm env imported info.levelParams info.value)]

unsafe def main : IO Unit := serve answer

end Project.Reader
