import Checker.Protocol
import Lean.Elab.Frontend
/-! Elaborates a file of a project, one command at a time, up to a named theorem. This runs the project's code. -/
namespace Project
open Lean Elab Checker
variable {α : Type}

/-- A theorem that has been parsed, and the state in which it is to be elaborated. -/
structure Site where
  input : Parser.InputContext
  before : Command.State
  command : Syntax
  /-- The name as it is written, and the syntax from `:=` on. -/
  (written proof : Syntax)
  name : Name

def isToolchainModule (module : Name) : Bool := [`Init, `Std, `Lean, `Lake].contains module.getRoot

def moduleOf (env : Environment) (name : Name) : Option Name := do
  env.header.modules[(← env.getModuleIdxFor? name).toNat]?.map (·.module)

def isInToolchain (env : Environment) (name : Name) : Bool := (moduleOf env name).any isToolchainModule

def refuse (status : String) (error : Message) : Attempt α := do
  throw { status, message := ← error.data.toString, position := error.pos }

def errorsIn (messages : MessageLog) : List Message := messages.toList.filter (·.severity == .error)

def elaborate (input : Parser.InputContext) (state : Command.State) (command : Syntax) : IO Command.State := do
  let context : Command.Context := {
    fileName := input.fileName, fileMap := input.fileMap, cmdPos := command.getPos?.getD 0
    snap? := none, cancelTk? := none }
  let state ← IO.mkRef { state with messages := {} }
  (withLogging (Command.elabCommandTopLevel command) context state).toIO fun _ => .userError "Lean was interrupted"
  state.get

/-- Elaborates the theorem with `tactic` in place of its proof. -/
def Site.elaborateWith (site : Site) (tactic : TSyntax `tactic) : IO Command.State :=
  let proof := Unhygienic.run <| withRef site.proof `(Parser.Command.declValSimple| := by $tactic:tactic)
  elaborate site.input site.before <| Id.run <| site.command.replaceM fun part =>
    if part.getKind == site.proof.getKind && part.getPos? == site.proof.getPos? then some proof.raw else none

/-- The names and proofs of the theorems in a command. `lemma` is not Lean's own, so the keyword is what is sought. -/
partial def theoremsIn (part : Syntax) : Array (Syntax × Syntax) :=
  if part.isQuot then #[] else
  match part.getArgs.findIdx? fun word => word.isToken "theorem" || word.isToken "lemma" with
  | some keyword =>
    if part[keyword + 1].isOfKind ``Parser.Command.declId then #[(part[keyword + 1][0], part[keyword + 3])] else #[]
  | none => part.getArgs.flatMap theoremsIn

def fullName (space written : Name) : Name :=
  if written.getRoot == `_root_ then written.replacePrefix `_root_ .anonymous else space ++ written

private unsafe def load (request : Json) (input : Parser.InputContext) :
    Attempt (Parser.ModuleParserState × Command.State) := do
  let setup ← field request ModuleSetup "setup"
  searchPathRef.set ((← field request (List String) "search_path").map (⟨·⟩))
  enableInitializersExecution
  let (header, position, messages) ← Parser.parseHeader input
  let (env, messages) ← processHeaderCore 0 (HeaderSyntax.imports header) (setup.isModule || HeaderSyntax.isModule header)
    {} messages input (leakEnv := true) (mainModule := setup.name) (package? := setup.package?)
    (arts := setup.importArts)
  if let error :: _ := errorsIn messages then refuse "broken" error
  let options := (← Language.Lean.reparseOptions setup.options.toOptions).set `Elab.async false
    |>.set `warningAsError false
  return (position, Command.mkState env {} options)

/-- An error before the theorem is refused: Lean's recovery from it could change what the statement means. -/
unsafe def findTheorem (request : Json) : Attempt Site := do
  let input := Parser.mkInputContext (← field request String "text") (← field request String "file")
  let wanted := (← field request String "theorem").toName
  let mut (position, state) ← load request input
  let mut others := #[]
  let mut firstError := none
  let mut misread := none
  repeat
    let { opts, currNamespace, openDecls, .. } := state.scopes.head!
    let (command, next, messages) :=
      Parser.parseCommand input { env := state.env, options := opts, currNamespace, openDecls } position {}
    firstError := firstError <|> (errorsIn messages).head?
    misread := misread <|> (errorsIn messages).head?
    for (written, proof) in theoremsIn command do
      let name := fullName currNamespace written.getId
      if name == wanted then
        if let some error := firstError then refuse "broken" error
        return { input, before := state, command, written, proof, name }
      others := others.push name.toString
    if Parser.isTerminalCommand command then break
    state ← elaborate input state command
    firstError := firstError <|> (errorsIn state.messages).head?
    position := next
  if let some error := misread then refuse "broken" error
  throw { status := "absent", message := "\n".intercalate others.toList }

end Project
