import Proofmint.Theorems.Whole
/-! The seven rounding modes: first to a whole number, then to a multiple of any step. -/
namespace Proofmint
variable {x y step : Rat}

/-- The mode that does to `-x` what this one does to `x`. -/
def Mode.mirror : Mode → Mode
  | .floor => .ceiling
  | .ceiling => .floor
  | mode => mode

/-- The modes that choose the nearest value, and differ only at a tie. -/
def Mode.isNearest : Mode → Bool
  | .halfUp | .halfDown | .halfEven => true
  | _ => false

theorem toWhole_eq (mode : Mode) (x : Rat) :
    toWhole mode x = if mode.goesAbove x then floor x + 1 else floor x := by
  unfold toWhole toInt
  cases mode.goesAbove x
  · rfl
  · exact Rat.intCast_add _ _

private theorem floor_spec (x : Rat) :
    floor x ≤ x ∧ x < floor x + 1 ∧ (0 ≤ floor x ∨ floor x + 1 ≤ 0) :=
  ⟨floor_le x, lt_floor_add_one x, whole_gap (isWhole_floor x) isWhole_zero⟩

/-- Replaces `toWhole` of a known mode by the tests that the mode makes on `x - floor x`. -/
local macro "unfold_mode" : tactic => `(tactic|
  simp only [toWhole_eq, Mode.goesAbove, Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, beq_iff_eq] <;>
    try simp only [← floor_eq_intCast])

theorem ceiling_bounds (x : Rat) : x ≤ toWhole .ceiling x ∧ toWhole .ceiling x - 1 < x := by
  have := floor_spec x
  unfold_mode
  grind only

theorem up_bounds (x : Rat) :
    let r := toWhole .up x
    r - 1 < x ∧ x < r + 1 ∧ (x < 0 ∨ x ≤ r) ∧ (0 < x ∨ r ≤ x) := by
  have := floor_spec x
  unfold_mode
  grind only

theorem down_bounds (x : Rat) :
    let r := toWhole .down x
    r - 1 < x ∧ x < r + 1 ∧ (x < 0 ∨ r ≤ x) ∧ (0 < x ∨ x ≤ r) := by
  have := floor_spec x
  unfold_mode
  grind only

theorem halfUp_bounds (x : Rat) :
    let r := toWhole .halfUp x
    r - 0.5 ≤ x ∧ x ≤ r + 0.5 ∧ (x < 0 ∨ x < r + 0.5) ∧ (0 < x ∨ r - 0.5 < x) := by
  have := floor_spec x
  unfold_mode
  grind only

theorem halfDown_bounds (x : Rat) :
    let r := toWhole .halfDown x
    r - 0.5 ≤ x ∧ x ≤ r + 0.5 ∧ (x < 0 ∨ r - 0.5 < x) ∧ (0 < x ∨ x < r + 0.5) := by
  have := floor_spec x
  unfold_mode
  grind only

private theorem isWhole_half {n : Int} (even : n % 2 = 0) : isWhole (n / 2) := by
  obtain ⟨half, rfl⟩ := Int.dvd_of_emod_eq_zero even
  rw [Int.mul_comm, Rat.intCast_mul, Rat.intCast_ofNat, Rat.mul_div_cancel (by decide)]
  exact isWhole_intCast half

theorem halfEven_bounds (x : Rat) :
    let r := toWhole .halfEven x
    r - 0.5 ≤ x ∧ x ≤ r + 0.5 ∧ (r - 0.5 < x ∧ x < r + 0.5 ∨ isWhole (r / 2)) := by
  have := floor_le x
  have := lt_floor_add_one x
  have odd (_ : x.floor % 2 = 1) : isWhole ((floor x + 1) / 2) := by
    have := isWhole_half (n := x.floor + 1) (by omega)
    rwa [Rat.intCast_add] at this
  have even (_ : ¬x.floor % 2 = 1) : isWhole (floor x / 2) := isWhole_half (n := x.floor) (by omega)
  unfold_mode
  grind only

private theorem lt_of_goesAbove {mode : Mode} : mode.goesAbove x → floor x < x := by
  cases mode <;> unfold_mode <;> grind only

theorem toWhole_error (mode : Mode) (x : Rat) : x - 1 < toWhole mode x ∧ toWhole mode x < x + 1 := by
  have := floor_le x
  have := lt_floor_add_one x
  have := @lt_of_goesAbove x mode
  rw [toWhole_eq]
  grind only

theorem toWhole_nearest_error {mode : Mode} (nearest : mode.isNearest) (x : Rat) :
    toWhole mode x - 0.5 ≤ x ∧ x ≤ toWhole mode x + 0.5 :=
  match mode, nearest with
  | .halfUp, _ => (halfUp_bounds x).imp_right And.left
  | .halfDown, _ => (halfDown_bounds x).imp_right And.left
  | .halfEven, _ => (halfEven_bounds x).imp_right And.left

theorem toWhole_of_whole (mode : Mode) (whole : isWhole x) : toWhole mode x = x := by
  rw [toWhole_eq, if_neg fun above => Rat.ne_of_lt (lt_of_goesAbove above) (floor_of_whole whole)]
  exact floor_of_whole whole

private theorem goesAbove_monotone (mode : Mode) (le : x ≤ y) (same : y.floor = x.floor) :
    mode.goesAbove x → mode.goesAbove y := by
  have sameFloor : floor y = floor x := congrArg Int.cast same
  have := sameFloor ▸ floor_spec y
  cases mode <;> unfold_mode <;> grind only

theorem toWhole_monotone (mode : Mode) (le : x ≤ y) : toWhole mode x ≤ toWhole mode y := by
  have := Rat.floor_monotone le
  have := goesAbove_monotone mode le
  refine Rat.intCast_le_intCast.2 ?_
  unfold toInt
  revert this
  cases mode.goesAbove x <;> cases mode.goesAbove y <;> simp <;> omega

theorem toWhole_mirror (mode : Mode) (x : Rat) : toWhole mode.mirror (-x) = -toWhole mode x := by
  by_cases whole : isWhole x
  · rw [toWhole_of_whole _ whole, toWhole_of_whole _ (isWhole_neg whole)]
  have := floor_spec x
  have : floor x ≠ x := fun eq => whole (beq_iff_eq.2 eq)
  have negated : floor (-x) = -floor x - 1 :=
    floor_eq (isWhole_sub (isWhole_neg (isWhole_floor x)) isWhole_one) (by grind only) (by grind only)
  have parity : (-x).floor % 2 = 1 ↔ ¬x.floor % 2 = 1 := by
    have : (-x).floor = -x.floor - 1 := by
      rw [← Rat.intCast_inj, Rat.intCast_sub, Rat.intCast_neg]
      exact negated
    omega
  have flips : mode.mirror.goesAbove (-x) ↔ ¬mode.goesAbove x := by
    -- What the tests of the modes say of `-x`; from these, each mode follows by logic alone.
    have ⟨restX, restNegated⟩ : 0 < x - floor x ∧ 0 < -x - floor (-x) := by grind only
    have sign : (0 < -x ↔ ¬0 < x) ∧ (-x < 0 ↔ 0 < x) ∧ (x < 0 ↔ ¬0 < x) := by grind only
    have tie : -x - floor (-x) = 0.5 ↔ x - floor x = 0.5 := by grind only
    have past : 0.5 < -x - floor (-x) ↔ ¬0.5 < x - floor x ∧ ¬x - floor x = 0.5 := by grind only
    by_cases atTie : x - floor x = 0.5 <;> cases mode <;> simp only [Mode.mirror] <;> unfold_mode <;>
      simp only [restX, restNegated, sign, tie, past, parity] <;> simp [atTie, Rat.lt_irrefl]
  simp only [toWhole_eq, flips, negated, ite_not]
  split
  · rw [Rat.neg_add, Rat.sub_eq_add_neg]
  · exact Rat.sub_add_cancel

/-- A larger amount never rounds to a smaller one. -/
theorem round_monotone (mode : Mode) (positive : 0 < step) (le : x ≤ y) :
    round x step mode ≤ round y step mode :=
  Rat.mul_le_mul_of_nonneg_right (toWhole_monotone mode (div_le_div_right le positive)) (Rat.le_of_lt positive)

/-- Rounding moves an amount by less than one step. -/
theorem round_error (mode : Mode) (x : Rat) (positive : 0 < step) :
    x - step < round x step mode ∧ round x step mode < x + step := by
  have ⟨low, high⟩ := toWhole_error mode (x / step)
  have := Rat.mul_lt_mul_of_pos_right low positive
  have := Rat.mul_lt_mul_of_pos_right high positive
  have := Rat.div_mul_cancel (a := x) (Rat.ne_of_gt positive)
  unfold round
  generalize x / step = steps at *
  grind only

/-- The three half modes move an amount by at most half a step. -/
theorem round_nearest_error {mode : Mode} (nearest : mode.isNearest) (x : Rat) (positive : 0 < step) :
    x - step / 2 ≤ round x step mode ∧ round x step mode ≤ x + step / 2 := by
  have ⟨low, high⟩ := toWhole_nearest_error nearest (x / step)
  have := Rat.mul_le_mul_of_nonneg_right low (Rat.le_of_lt positive)
  have := Rat.mul_le_mul_of_nonneg_right high (Rat.le_of_lt positive)
  have := Rat.div_mul_cancel (a := x) (Rat.ne_of_gt positive)
  unfold round
  generalize x / step = steps at *
  grind only

private theorem round_le (positive : 0 < step) {mode : Mode} (le : toWhole mode (x / step) ≤ x / step) :
    round x step mode ≤ x := by
  have := Rat.mul_le_mul_of_nonneg_right le (Rat.le_of_lt positive)
  rwa [Rat.div_mul_cancel (Rat.ne_of_gt positive)] at this

private theorem le_round (positive : 0 < step) {mode : Mode} (le : x / step ≤ toWhole mode (x / step)) :
    x ≤ round x step mode := by
  have := Rat.mul_le_mul_of_nonneg_right le (Rat.le_of_lt positive)
  rwa [Rat.div_mul_cancel (Rat.ne_of_gt positive)] at this

/-- `floor` never adds. -/
theorem round_floor_le (x : Rat) (positive : 0 < step) : round x step .floor ≤ x :=
  round_le positive (floor_le _)

/-- `ceiling` never takes away. -/
theorem le_round_ceiling (x : Rat) (positive : 0 < step) : x ≤ round x step .ceiling :=
  le_round positive (ceiling_bounds _).1

/-- `up` moves away from zero. -/
theorem round_up_away_from_zero (x : Rat) (positive : 0 < step) :
    (0 ≤ x → x ≤ round x step .up) ∧ (x ≤ 0 → round x step .up ≤ x) := by
  have ⟨_, _, above, below⟩ := up_bounds (x / step)
  have ⟨pos, neg⟩ := div_sign_of_pos x positive
  exact ⟨fun h => le_round positive (above.resolve_left (mt neg.1 (Rat.not_lt.2 h))),
    fun h => round_le positive (below.resolve_left (mt pos.1 (Rat.not_lt.2 h)))⟩

/-- `down` moves toward zero. -/
theorem round_down_toward_zero (x : Rat) (positive : 0 < step) :
    (0 ≤ x → round x step .down ≤ x) ∧ (x ≤ 0 → x ≤ round x step .down) := by
  have ⟨_, _, below, above⟩ := down_bounds (x / step)
  have ⟨pos, neg⟩ := div_sign_of_pos x positive
  exact ⟨fun h => round_le positive (below.resolve_left (mt neg.1 (Rat.not_lt.2 h))),
    fun h => le_round positive (above.resolve_left (mt pos.1 (Rat.not_lt.2 h)))⟩

/-- The result is a whole number of steps. -/
theorem round_is_multiple (mode : Mode) (x : Rat) (nonzero : step ≠ 0) : isWhole (round x step mode / step) := by
  rw [round, Rat.mul_div_cancel nonzero]
  exact isWhole_toWhole _ _

/-- A whole number of steps is left as it is. -/
theorem round_of_multiple (mode : Mode) (nonzero : step ≠ 0) (multiple : isWhole (x / step)) :
    round x step mode = x := by
  rw [round, toWhole_of_whole mode multiple, Rat.div_mul_cancel nonzero]

/-- Rounding again to the same step, in any mode, changes nothing. -/
theorem round_round (first second : Mode) (x : Rat) (nonzero : step ≠ 0) :
    round (round x step first) step second = round x step first :=
  round_of_multiple second nonzero (round_is_multiple first x nonzero)

theorem round_zero (mode : Mode) (step : Rat) : round 0 step mode = 0 := by
  rw [round, Rat.div_def, Rat.zero_mul, toWhole_of_whole mode isWhole_zero, Rat.zero_mul]

/-- Rounding never turns a charge into a credit. -/
theorem round_nonneg (mode : Mode) (positive : 0 < step) (nonneg : 0 ≤ x) : 0 ≤ round x step mode :=
  round_zero mode step ▸ round_monotone mode positive nonneg

/-- Rounding never turns a credit into a charge. -/
theorem round_nonpos (mode : Mode) (positive : 0 < step) (nonpos : x ≤ 0) : round x step mode ≤ 0 :=
  round_zero mode step ▸ round_monotone mode positive nonpos

/-- A refund rounds as the mirror of the charge. `floor` and `ceiling` swap; every other mode stays. -/
theorem round_mirror (mode : Mode) (x step : Rat) : round (-x) step mode.mirror = -round x step mode := by
  rw [round, round, Rat.div_def, Rat.neg_mul, toWhole_mirror, Rat.neg_mul, Rat.div_def]

end Proofmint
