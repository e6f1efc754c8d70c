import Lean.Expr
/-! A rational number in the form that the kernel computes to. -/
namespace Checker
open Lean

private def isCoprime := mkApp2 (mkConst ``Eq.refl [1]) (mkConst ``Nat) (mkRawNatLit 1)
private def ratOf := mkConst ``Rat.mk'
private def notZero := mkConst ``Nat.succ_ne_zero
private def ofNat := mkConst ``Int.ofNat

/-- The kernel refuses a fraction that is not in its lowest terms. -/
def numeral (top : Int) (bottom : Nat) : Expr :=
  let top := match top with
    | .ofNat n => Expr.app ofNat (mkRawNatLit n)
    | .negSucc n => .app (mkConst ``Int.negSucc) (mkRawNatLit n)
  mkApp4 ratOf top (mkRawNatLit bottom) (.app notZero (mkRawNatLit (bottom - 1))) isCoprime

end Checker
