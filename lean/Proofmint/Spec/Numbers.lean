/-! Exact numbers, conditions and rounding. -/
namespace Proofmint

def implies (premise conclusion : Bool) : Bool := !premise || conclusion
scoped infixr:25 " ==> " => implies

inductive Mode | halfUp | halfDown | halfEven | up | down | floor | ceiling

/-- Whether `x` rounds to the whole number above its floor. Up is away from zero, down toward it. -/
def Mode.goesAbove (mode : Mode) (x : Rat) : Bool :=
  let rest := x - x.floor
  match mode with
  | .floor => false
  | .ceiling => 0 < rest
  | .up => 0 < rest && 0 < x
  | .down => 0 < rest && x < 0
  | .halfUp => 0.5 < rest || (rest == 0.5 && 0 < x)
  | .halfDown => 0.5 < rest || (rest == 0.5 && x < 0)
  | .halfEven => 0.5 < rest || (rest == 0.5 && x.floor % 2 == 1)

def toInt (mode : Mode) (x : Rat) : Int := bif mode.goesAbove x then x.floor + 1 else x.floor
def toWhole (mode : Mode) (x : Rat) : Rat := toInt mode x
def floor (x : Rat) : Rat := toWhole .floor x
def isWhole (x : Rat) : Bool := floor x == x

/-- `x` rounded to a multiple of `step`. -/
def round (x step : Rat) (mode : Mode) : Rat := toWhole mode (x / step) * step

def abs (x : Rat) : Rat := bif x < 0 then -x else x

/-- The remainder, with the sign of `b`. -/
def mod (a b : Rat) : Rat := a - floor (a / b) * b

/-- `x` to a whole exponent. -/
def power (x exponent : Rat) : Rat := x ^ exponent.floor

/-- The greatest `r` with `r ^ degree ≤ n`, found bit by bit. -/
def natRoot (n degree : Nat) : Nat :=
  let rec fill : (bits : Nat) → (found : Nat) → Nat
    | 0, found => found
    | bit + 1, found => bif Nat.ble ((found + 2 ^ bit) ^ degree) n then fill bit (found + 2 ^ bit) else fill bit found
  fill (n.log2 / degree + 1) 0

def rootFloor (x degree : Rat) : Rat := natRoot x.floor.toNat degree.floor.toNat

/-- The root may be irrational, so round a rational that lies on the same side of every tie. -/
def root (x degree step : Rat) (mode : Mode) : Rat :=
  let scaled := x / power step degree
  let low := rootFloor scaled degree
  let tie := power (low + 0.5) degree
  let rest := bif power low degree == scaled then 0 else bif scaled < tie then 0.25 else bif scaled == tie then 0.5 else 0.75
  toWhole mode (low + rest) * step

/-- Each row is a threshold and the rate on the part of `x` between it and the next threshold. -/
def brackets (x : Rat) : List (Rat × Rat) → Rat
  | [] => 0
  | [(threshold, rate)] => rate * (max x threshold - threshold)
  | (threshold, rate) :: next :: rows =>
    rate * (max x threshold - threshold - (max x next.1 - next.1)) + brackets x (next :: rows)

end Proofmint
