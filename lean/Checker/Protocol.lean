import Lean.Elab.Command
/-!
How both checker programs talk: one JSON object per line in, one per line out. A reply repeats the
`id` of its request, and its `status` says what became of it.
-/
namespace Checker
open Lean

structure Refusal where
  status : String
  message : String
  position : Option Position := none
  goals : Array Json := #[]

abbrev Reply := List (String × Json)
abbrev Attempt := ExceptT Refusal IO

def Refusal.reply (refusal : Refusal) : Reply :=
  [("status", refusal.status), ("message", refusal.message), ("goals", .arr refusal.goals),
   ("line", toJson (refusal.position.map (·.line))), ("column", toJson (refusal.position.map (·.column + 1)))]

def field (request : Json) (type : Type) [FromJson type] (name : String) : IO type :=
  IO.ofExcept (request.getObjValAs? type name)

/-- Answers requests until the input ends, which stops the process even in the middle of a proof. -/
def serve (answer : Json → Attempt Reply) : IO Unit := do
  -- Lean redirects the streams of the thread that runs a command; a fresh thread has the real ones.
  let (input, output) ← IO.wait (← BaseIO.asTask (prio := .dedicated) do return (← IO.getStdin, ← IO.getStdout))
  let send (reply : Reply) : IO Unit := do
    output.putStr s!"\n{(Json.mkObj reply).compress}\n"
    output.flush
  let nextLine := IO.asTask (prio := .dedicated) do
    let line ← input.getLine
    if line.isEmpty then IO.Process.forceExit 0
    return line
  let mut pending ← nextLine
  repeat
    let line ← IO.ofExcept (← IO.wait pending)
    pending ← nextLine
    let request ← IO.ofExcept (Json.parse line)
    let reply ← match ← (answer request).run.toBaseIO with
      | .ok (.ok reply) => pure reply
      | .ok (.error refusal) => pure refusal.reply
      | .error error => pure (Refusal.reply { status := "error", message := toString error })
    send (("id", request.getObjValD "id") :: reply)

end Checker
