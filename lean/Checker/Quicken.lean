import Checker.Numeral
import Lean.Meta.Tactic.Simp
import Proofmint.Columns.Unfiltered
import Proofmint.Quick
import Proofmint.Shortcuts
/-!
Rewrites a condition into an equal one that the kernel computes faster. Each definition that it reaches, of the rule or
of the specification, gets a rewritten copy. The kernel checks every equation, so this is not trusted.
-/
namespace Checker.Quicken
open Lean Meta Proofmint

/-- They apply before the parts of a term are rewritten, so that a list is not yet a copy. -/
def outerRules : List Name :=
  open Columns.Unfiltered in
  [``Quick.le_eq, ``Quick.lt_eq, ``Quick.isWhole_eq, ``Quick.toWhole_eq, ``map_map, ``len_map, ``all_map, ``fold_map,
    ``len_kept, ``sum_map_kept, ``sum_kept, ``all_kept, ``fold_kept]

def innerRules : List Name :=
  [``Quick.add_eq, ``Quick.sub_eq, ``Quick.mul_eq, ``Quick.div_eq, ``Quick.beq_eq, ``Quick.min_eq, ``Quick.max_eq,
    ``Quick.floor_eq, ``Quick.cond_eq, ``Quick.and_eq]

/-- Each replaces a function of the specification, and is not used within its own replacement. -/
def shortcuts : List (Name × Name) :=
  [(``nthPlace, ``Shortcut.nthPlace_eq), (``Seq.sortedPlace, ``Shortcut.sortedPlace_eq),
    (``Seq.isSameRow, ``Shortcut.isSameRow_eq), (``Workdays.nth, ``Shortcut.nth_eq)]

structure Progress where
  copies : SimpTheorems
  seen : NameSet := {}
  declared : Array Declaration := #[]

/-- Works out a written number or date, which the kernel would otherwise do for every case. -/
def workedOut : Simp.Simproc := fun term => do
  let isWritten := (term.isAppOf ``OfNat.ofNat || term.isAppOf ``OfScientific.ofScientific)
    && (term.getArg! 0).isConstOf ``Rat
  unless (isWritten || term.isAppOfArity ``date 3) && !term.hasFVar do return .continue
  let env ← getEnv
  let size (part : Expr) := (Kernel.whnf env {} part).toOption.bind (·.rawNatLit?)
  let top := Expr.app (mkConst ``Rat.num) term
  let some above := size (.app (mkConst ``Int.toNat) top) | return .continue
  let some 0 := size (.app (mkConst ``Int.toNat) (.app (mkConst ``Int.neg) top)) | return .continue
  let some below := size (.app (mkConst ``Rat.den) term) | return .continue
  let value := numeral above below
  return .done { expr := value, proof? := mkExpectedPropHint (← mkEqRefl value) (← mkEq term value) }

def rewrite (rules : SimpTheorems) (term : Expr) : MetaM Simp.Result := do
  let context ← Simp.mkContext { maxSteps := 100000000, proj := false, iota := false } #[rules] (← getSimpCongrTheorems)
  return (← Simp.main term context (methods := { pre := workedOut >> Simp.rewritePre, post := Simp.rewritePost })).1

/-- Loops over a filtered list are fused only where the filter can be seen, so the rule's lists are written out. -/
def withListsWrittenOut (term : Expr) : MetaM Expr := do
  let env ← getEnv
  Core.transform term (pre := fun part => do
    let some (.defnInfo own) := part.getAppFn.constName?.bind env.find? | return .continue
    let isList := own.type.getForallBody.isAppOf ``Proofmint.Seq && (env.getModuleIdxFor? own.name).isNone
    return if isList && !(env.isProjectionFn own.name) then .visit (own.value.betaRev part.getAppRevArgs) else .continue)

def isCopied (own : DefinitionVal) : MetaM Bool := do
  let isOurs := own.name.getRoot == `Rule || (own.name.getRoot == `Proofmint && own.name.getPrefix != `Proofmint.Quick)
  return isOurs && own.levelParams.isEmpty && !own.name.isInternalDetail && !(← isProjectionFn own.name)
    && !(← Meta.isInstance own.name) && !(← isMatcher own.name) && !(← isRecursiveDefinition own.name)

def declare (declaration : Declaration) : StateRefT Progress MetaM Unit := do
  modify fun progress => { progress with declared := progress.declared.push declaration }
  -- The verifier has the kernel check it, in an environment of its own.
  withOptions (debug.skipKernelTC.set · true) (addDecl declaration)

partial def quicken (outer : SimpTheorems) (term : Expr) : StateRefT Progress MetaM Simp.Result := do
  let first ← rewrite outer (← withListsWrittenOut term)
  for name in first.expr.getUsedConstants do
    let .defnInfo own ← getConstInfo name | continue
    if (← get).seen.contains name || !(← isCopied own) then continue
    modify fun progress => { progress with seen := progress.seen.insert name }
    let start : Simp.Result ← match shortcuts.lookup name with
      | some equation => pure { expr := (← getConstInfo equation).type.appArg!, proof? := mkConst equation }
      | none => pure { expr := own.value }
    let result ← start.mkEqTrans (← quicken outer start.expr)
    if result.proof?.isNone && result.expr == own.value then continue
    let (copy, equation) := (`Quickened ++ name, `QuickenedEq ++ name)
    declare (.defnDecl { own with name := copy, value := ← instantiateMVars result.expr, all := [copy] })
    let type ← mkEq (mkConst name) (mkConst copy)
    declare (.thmDecl { name := equation, levelParams := [], type, value := ← instantiateMVars (← result.getProof) })
    let copies ← (← get).copies.addConst equation
    modify ({ · with copies })
  first.mkEqTrans (← rewrite (← get).copies first.expr)

/-- The quicker term, the proof that `term` equals it, and the declarations that those need. -/
def draft (term : Expr) : MetaM (Expr × Expr × Array Declaration) := do
  let outer ← outerRules.foldlM (·.addConst ·) ({} : SimpTheorems)
  let outer ← [``brackets.eq_1, ``brackets.eq_2, ``brackets.eq_3].foldlM (·.addConst ·) outer
  let copies ← innerRules.foldlM (·.addConst ·) ({} : SimpTheorems)
  let (result, progress) ← (quicken outer term).run { copies }
  return (← instantiateMVars result.expr, ← instantiateMVars (← result.getProof), progress.declared)

end Checker.Quicken
