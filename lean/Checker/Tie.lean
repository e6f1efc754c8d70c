import Checker.Statement
import Lean.Meta.Tactic.Delta
import Lean.Meta.Tactic.Simp
import Proofmint.Columns.Unfiltered
/-! Drafts the proof that a formula means a rule's condition. The kernel checks it, so this is not trusted. -/
namespace Checker
open Lean Meta Proofmint.Columns.Unfiltered

/-- With the rule's own definitions written out. -/
partial def writtenOut (term : Expr) : MetaM Expr := do
  let env ← getEnv
  let next ← deltaExpand term fun name => (env.getModuleIdxFor? name).isNone
  if next == term then return term else writtenOut next

/-- Of `∀ row, meant → condition`, both of which have the row as their loose variable. -/
def draftTie (rowType meant condition : Expr) : MetaM Expr := do
  let filters := (← getEnv).toKernelEnv.constants.foldStage2 (s := false) fun found _ own =>
    found || own.getUsedConstantsAsSet.contains ``Proofmint.Seq.filter
  withLocalDeclD `row rowType fun row => withLocalDeclD `meant (meant.instantiate1 row) fun shown => do
    let condition := condition.instantiate1 row
    unless filters || condition.getUsedConstants.contains ``Proofmint.Seq.filter do
      return ← mkLambdaFVars #[row, shown] shown
    let rules ← [``map_map, ``len_map, ``all_map, ``fold_map, ``len_kept, ``sum_map_kept, ``sum_kept, ``all_kept,
      ``fold_kept].foldlM (·.addConst ·) ({} : SimpTheorems)
    let context ← Simp.mkContext { maxSteps := 10000000 } #[rules] (← getSimpCongrTheorems)
    let (result, _) ← simp (← writtenOut condition) context
    mkLambdaFVars #[row, shown] (mkApp4 (mkConst ``Eq.mpr [0]) condition result.expr (← result.getProof) shown)

end Checker
