import Project.Source
/-! Writes a term, and every declaration under it that the toolchain lacks, in the form that `Project.Import` reads. -/
namespace Project
open Lean

private structure Written where
  nodes : Array Json := #[]
  index : Std.HashMap Expr Nat := {}
  declarations : Array Json := #[]
  seen : NameSet := {}

private abbrev ExportM := StateRefT Written IO

def nameJson (name : Name) : Json :=
  .arr <| name.components.toArray.map fun
    | .num _ index => toJson index
    | part => .str part.getString!

private def levelJson : Level → Json
  | .succ level => .arr #["succ", levelJson level]
  | .max left right => .arr #["max", levelJson left, levelJson right]
  | .imax left right => .arr #["imax", levelJson left, levelJson right]
  | .param name => .arr #["param", nameJson name]
  | _ => .arr #["zero"]

private partial def write (term : Expr) : ExportM Nat := do
  if let .mdata _ inner := term then return ← write inner
  if let some index := (← get).index[term]? then return index
  let binder (tag : String) (name : Name) (type body : Expr) : ExportM (Array Json) := do
    return #[tag, nameJson name.eraseMacroScopes, ← write type, ← write body]
  let node : Array Json ← match term with
    | .app function argument => do pure #["app", ← write function, ← write argument]
    | .lam name type body _ => binder "fun" name type body
    | .forallE name type body _ => binder "forall" name type body
    | .letE name type value body _ => do pure ((← binder "let" name type body).push (← write value))
    | .bvar index => pure #["var", index]
    | .sort level => pure #["sort", levelJson level]
    | .proj name index value => do pure #["proj", nameJson name, index, ← write value]
    | .lit (.natVal number) => pure #["nat", toString number]
    | .lit (.strVal text) => pure #["text", text]
    | .const name levels => pure #["const", nameJson name, toJson (levels.map levelJson)]
    | _ => throw (.userError "a term is not closed")
  modifyGet fun written =>
    let index := written.nodes.size
    (index, { written with nodes := written.nodes.push (.arr node), index := written.index.insert term index })

private def signature (info : ConstantInfo) : ExportM (List (String × Json)) := do
  return [("name", nameJson info.name), ("levels", toJson (info.levelParams.map nameJson)), ("type", ← write info.type)]

private def hintsJson : ReducibilityHints → Json
  | .opaque => "opaque"
  | .abbrev => "abbrev"
  | .regular height => height.toNat

/-- Each declaration is written after those that it uses. -/
private partial def declare (env imported : Environment) (name : Name) : ExportM Unit := do
  if (← get).seen.contains name || isInToolchain imported name then return
  modify fun written => { written with seen := written.seen.insert name }
  let find (name : Name) : IO ConstantInfo :=
    (imported.toKernelEnv.find? name <|> env.toKernelEnv.find? name).elim
      (throw (.userError s!"`{name}` is not declared")) pure
  let declareUsed (term : Expr) := term.getUsedConstants.forM (declare env imported)
  let add (kind : String) (fields : List (String × Json)) : ExportM Unit := modify fun written =>
    { written with declarations := written.declarations.push (.mkObj (("kind", kind) :: fields)) }
  let info ← find name
  let withValue (kind : String) (value : Expr) (more : List (String × Json) := []) : ExportM Unit := do
    declareUsed info.type; declareUsed value
    add kind (("value", toJson (← write value)) :: more ++ (← signature info))
  match info with
  | .thmInfo { value, .. } => withValue "theorem" value
  | .opaqueInfo { value, .. } => withValue "opaque" value
  | .defnInfo { value, hints, .. } => withValue "def" value [("hints", hintsJson hints)]
  | .ctorInfo { induct, .. } => declare env imported induct
  | .recInfo { all, .. } => all.forM (declare env imported)
  | .axiomInfo _ | .quotInfo _ => add "axiom" (← signature info)
  | .inductInfo { all, numParams, .. } =>
    let family ← all.mapM fun name => do
      let type ← find name
      return (type, ← type.inductiveVal!.ctors.mapM (find ·))
    let members := family.flatMap fun (type, constructors) => type :: constructors
    modify fun written => { written with seen := members.foldl (·.insert ·.name) written.seen }
    members.forM (declareUsed ·.type)
    let types ← family.mapM fun (type, constructors) => do
      let constructors ← constructors.mapM (Json.mkObj <$> signature ·)
      return Json.mkObj (("constructors", toJson constructors) :: (← signature type))
    add "inductive" ([("types", toJson types), ("parameters", toJson numParams)] ++ (← signature info))

/-- `imported` holds the imports of `env` in full: under the module system a file sees only their outside. -/
def exportTerm (env imported : Environment) (levels : List Name) (term : Expr) : IO String := do
  let (root, written) ← (do term.getUsedConstants.forM (declare env imported); write term : ExportM Nat).run {}
  let imports := imported.header.moduleNames.filter isToolchainModule
  return Json.compress <| .mkObj [("imports", toJson (imports.map nameJson)), ("nodes", .arr written.nodes),
    ("declarations", .arr written.declarations), ("levels", toJson (levels.map nameJson)), ("term", root)]

end Project
