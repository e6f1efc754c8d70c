import Lean.Syntax
/-!
What a user's own statement may be written with: names, literals, binders and operators. The verifier
elaborates this text, so it admits no tactic, option, quotation, `match` or `unsafe`.
-/
namespace Checker
open Lean

def kindsIn (space : Name) (names : String) : List Name :=
  (names.replace "\n" " ").splitOn.filter (· != "") |>.map space.str

def statementKinds : List Name :=
  kindsIn .anonymous "null group choice hygieneInfo fieldIdx num scientific str char
    termIfThenElse termDepIfThenElse boolIfThenElse coeNotation term∃_,_ termExists_,_
    term_=_ term_≠_ term_<_ term_≤_ term_<=_ term_>_ term_≥_ term_>=_ term_==_ term_!=_ term_∣_
    term_∧_ term_∨_ term¬_ term_↔_ term_<->_ term_&&_ term_||_ term!_
    term_+_ term_-_ term_*_ term_/_ term_%_ term_^_ term-_ term_⁻¹ term_•_
    term_&&&_ term_|||_ term_^^^_ term_<<<_ term_>>>_ term~~~_
    term[_] term#[_,] term_::_ term_++_ term__[_] term__[_]'_ term__[_]_! term__[_]_?
    term_∈_ term_∉_ term_⊆_ term_⊂_ term_∪_ term_∩_ term_\\_ term∅
    term_∘_ term_$__ term_<|_ term_|>_ term_×_ term_⊕_ term{_:_//_}"
  ++ kindsIn `Lean "term∀__,_ term∃__,_ binderIdent explicitBinders unbracketedExplicitBinders
    bracketedExplicitBinders binderPred<_ binderPred≤_ binderPred>_ binderPred≥_ binderPred≠_
    binderPred∈_ binderPred∉_ binderPred⊆_ binderPred⊂_"
  ++ kindsIn `Lean.Parser.Term "app namedArgument explicit explicitUniv proj pipeProj dotIdent hole
    paren hygienicLParen tuple typeAscription anonymousCtor fun basicFun cdot forall arrow depArrow
    explicitBinder implicitBinder strictImplicitBinder instBinder typeSpec prop type sort
    let have letConfig letDecl letIdDecl letId"
  ++ kindsIn `Lean.Parser.Level "hole paren max imax addLit"
  ++ kindsIn `List "term_<+:_ term_<:+_ term_<:+:_"
  ++ kindsIn `Bool "term_^^_"
  ++ kindsIn `BitVec "term__#__"

/-- Lean runs compiled code when it meets one of these. -/
def isNativeReduction : Name → Bool
  | .str _ last => ["reduceBool", "reduceNat", "ofReduceBool", "ofReduceNat"].contains last
  | _ => false

private def allowed : NameSet := .ofList statementKinds

def forbiddenInStatement : Syntax → Bool
  | .node _ kind _ => !allowed.contains kind
  | .ident _ _ name _ => isNativeReduction name
  | _ => false

end Checker
