import Checker.Meaning
import Lean.Meta.Tactic.Delta
import Lean.Meta.Tactic.Simp
import Proofmint.Columns.Bounds
import Proofmint.Columns.Cuts
import Proofmint.Columns.Unfiltered
/-! Drafts the proof that a formula means a rule's condition. The kernel checks it, so this is not trusted. -/
namespace Checker
open Lean Meta Proofmint.Columns.Unfiltered

/-- With the rule's own definitions written out. -/
partial def writtenOut (term : Expr) : MetaM Expr := do
  let env ← getEnv
  let next ← deltaExpand term fun name => (env.getModuleIdxFor? name).isNone
  if next == term then return term else writtenOut next

theorem cond_eq_choose {α : Type} [Proofmint.Value α] (c : Bool) (a b : α) (yes : a = Proofmint.choose true a b)
    (no : b = Proofmint.choose false a b) : cond c a b = Proofmint.choose c a b := by cases c <;> assumption

/-- A fold that passes over an item keeps a record field by field, as a rule's own branches do. -/
def byFields : Simp.Simproc := fun term => do
  let_expr cond type c a b := term | return .continue
  unless type.constName?.any (·.getRoot == `Rule) do return .continue
  let proof ← mkAppOptM ``cond_eq_choose #[type, none, c, a, b]
  let expr ← mkAppM ``Proofmint.Value.choose #[c, a, b]
  return .done { expr, proof? := mkApp2 proof (← mkEqRefl a) (← mkEqRefl b) }

/-- Of `condition`, from a proof of it as it reads with its loops passing over what a filter drops. -/
def withFilters (condition proof : Expr) : MetaM Expr := do
  let filters := (← getEnv).toKernelEnv.constants.foldStage2 (s := false) fun found _ own =>
    found || own.getUsedConstantsAsSet.contains ``Proofmint.Seq.filter
  unless filters || condition.getUsedConstants.contains ``Proofmint.Seq.filter do return proof
  let rules ← [``map_map, ``len_map, ``all_map, ``fold_map, ``len_kept, ``sum_map_kept, ``sum_kept, ``all_kept,
    ``fold_kept].foldlM (·.addConst ·) ({} : SimpTheorems)
  let context ← Simp.mkContext { maxSteps := 10000000 } #[rules] (← getSimpCongrTheorems)
  let usual := Simp.mkDefaultMethodsCore {}
  let methods := { usual with post := byFields >> usual.post }
  let (result, _) ← Simp.main (← writtenOut condition) context (methods := methods)
  return mkApp4 (mkConst ``Eq.mpr [0]) condition result.expr (← result.getProof) proof

/-- Of `∀ variables, checked variables → condition`, where the statement is `∀ variables, condition`. The last of the
nodes is the proof. They take the variables, then the premise and then `draft` by their places. -/
def draftTie (statement draft : Expr) (checked : Array Expr → Expr) (nodes : Array Json) : MetaM Expr :=
  forallTelescope statement fun variables condition => withLocalDeclD `checked (checked variables) fun premise => do
    let given := variables ++ #[premise, draft]
    let terms ← nodes.foldlM (fun terms node => terms.push <$> Meaning.readNode given terms node) #[]
    instantiateMVars (← mkLambdaFVars (variables.push premise) (← withFilters condition (terms.back?.getD premise)))

end Checker
