import Lean.Parser.Extension
import Checker.StatementSyntax
/-!
What a proof may be written with. Soundness does not rest on this list, as the verifier refuses a
dishonest term however it was made. The list keeps a proof from running code of its own.
-/
namespace Checker
open Lean

private def proofKinds : List Name :=
  statementKinds
  ++ kindsIn .anonymous "termIfLet term‹_› term{} term{_} term_≍_ term_≈_ term_×'_ term_⊕'_ termΣ_,_ termΣ'_,_
    term_×__1 term_×'__1 term_<$>_ term_>>=_ term_<|>_ term_⊇_ term_⊃_ rawNatLit coeFunNotation coeSortNotation
    tacticBy_cases_:_ tacticFunext___ tacticGet_elem_tactic"
  ++ kindsIn `Lean "calc calcTactic convCalc_ cdot solveTactic modCast term_Matches_|"
  ++ kindsIn `Lean.Parser.Term "byTactic show suffices subst match nomatch nofun inaccessible namedPattern
    syntheticHole structInst haveI letI let_fun let_delayed inferInstanceAs noImplicitLambda typeOf open"
  ++ kindsIn `Lean.Parser.Tactic "acNf0 acRfl allGoals anyGoals apply applyAssumption applyRfl applyRules
    as_aux_lemma assumption case case' cases cbv change classical clear clearValue congr constructor
    contradiction cutsat decide decide_cbv delta done dsimp dsimpAutoUnfold eqRefl exact exposeNames
    extractLets fail failIfSuccess falseOrByContra first focus funCases funInduction generalize grind
    grind_linarith grind_order grobner guardExpr guardHyp guardTarget induction injection injections
    intro introMatch intros left letToHave lia liftLets match nestedTactic normCast0 obtain omega open paren
    pushCast rcases refine refine' rename renameI repeat' repeat1' replace revert rewriteSeq right rintro
    rotateLeft rotateRight rwSeq show simp simpAll simpAllArith simpAllAutoUnfold simpArith simpAutoUnfold
    simpa simpaUsingBang skip solveByElim specialize split subst substEqs substVars sym symm symmSaturate
    tacDepIfThenElse tacIfThenElse tacticAc_nf_ tacticAnd_intros tacticApply_mod_cast_
    tacticAssumption_mod_cast_ tacticBv_omega tacticErw___ tacticExact_mod_cast_ tacticExfalso
    tacticExists_,, tacticHave' tacticHaveI__ tacticHave__ tacticInfer_instance tacticIterate____
    tacticLet'__ tacticLetI__ tacticLet__ tacticNext_=>_ tacticNofun tacticNomatch_,, tacticNorm_cast__
    tacticRepeat_ tacticRfl tacticRfl' tacticRw_mod_cast___ tacticRwa__ tacticSimpa!_ tacticSimpa!__1
    tacticSuffices_ tacticTrivial tacticTry_ tacticUnhygienic_ tactic_<;>_ traceState unfold unknown
    withReducible withReducibleAndInstances withUnfoldingAll withUnfoldingNone"
  ++ kindsIn `Lean.Elab.Tactic.Ext "ext tacticExt1___ applyExtTheorem"
  ++ kindsIn `Lean.Parser.Tactic.Conv "conv convTactic allGoals anyGoals arg case case' cbv change clear congr
    convApply_ convArgs convConvSeq convDone convErw__ convIntro___ convLeft convNext__=>_ convRepeat_ convRfl
    convRight convRw__ convTry_ conv_<;>_ conv·_ delta dsimp enter ext extractLets failIfSuccess first focus
    fun letToHave lhs liftLets nestedConv nestedTactic nestedTacticCore normCast paren pattern reduce rewrite
    rhs simp simpMatch skip unfold whnf zeta"
  ++ kindsIn `Lean.Parser.Tactic.Grind "ac allGoals anyGoals case cases casesNext done exposeNames fail finish
    first focus grindExact_ grindRepeat_ grindTry_ grind_<;>_ grind·_ have haveSilent instantiate lia linarith
    mbtc nestedTacticCore next paren renameI ring skip use symApply symByContra symCbv symInternalize
    symInternalizeAll symIntro symIntroLight symIntros symIntrosLight symRw"

/-- Every term, tactic and command that Lean can parse and that is not listed above or our own. -/
def unlistedKinds (env : Environment) : NameSet := Id.run do
  let listed := NameSet.ofList proofKinds
  let mut unlisted := {}
  for name in [`term, `tactic, `conv, `grind, `doElem, `command, `attr] do
    let some category := Parser.getParserCategory? env name | continue
    for (kind, _) in category.kinds do
      unless listed.contains kind || (`Proofmint).isPrefixOf kind do unlisted := unlisted.insert kind
  return unlisted

/-- Opening any other namespace could bring in syntax that `unlistedKinds` has not seen. -/
private def mayBeOpened : List Name :=
  kindsIn .anonymous "Classical Function Bool Nat Int Rat Fin List Array Option Proofmint"

/-- Lean evaluates the value of a tactic's option, so it may hold only literals and constructors. -/
private partial def isLiteral : Syntax → Bool
  | .ident _ _ name _ => name == `true || name == `false
  | .node _ kind parts =>
    let named := kindsIn `Lean.Parser.Term "dotIdent structInstLVal"
    let plain := kindsIn .anonymous "null group num term[_]" ++ kindsIn `Lean.Parser.Term
      "app structInst structInstFields structInstField structInstFieldDef optEllipsis"
    named.contains kind && parts.all (·.getNumArgs == 0) || plain.contains kind && parts.all isLiteral
  | _ => true

def forbiddenInProof (unlisted : NameSet) : Syntax → Bool
  | .ident _ _ name _ => isNativeReduction name
  | part@(.node _ kind _) =>
    if kind == nullKind then false
    else if kind == ``Parser.Tactic.configItem then
      (part.find? (·.getId == `native)).isSome
    else if kind == ``Parser.Tactic.valConfigItem || kind == `Lean.Parser.Term.valConfigItem then !isLiteral part[3]
    else if kind == `Lean.Parser.Term.open || kind == `Lean.Parser.Tactic.open then
      (part[1].find? fun name => name.isIdent && !mayBeOpened.contains name.getId).isSome
    else unlisted.contains kind || kind == ``Parser.Tactic.config
  | _ => false

end Checker
