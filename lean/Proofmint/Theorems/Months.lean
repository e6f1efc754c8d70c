import Proofmint.Spec.Dates
import Proofmint.Theorems.Whole
/-! The compact formula `monthStart` is the Gregorian calendar, and `monthOf` is its inverse. -/
namespace Proofmint
variable {d m n : Rat}

def isLeapYear (year : Int) : Bool := year % 4 = 0 ∧ (year % 100 ≠ 0 ∨ year % 400 = 0)

/-- The calendar as it is taught; January is month 1. -/
def daysInMonth (year month : Int) : Int :=
  if month = 2 then (if isLeapYear year then 29 else 28)
  else if month = 4 ∨ month = 6 ∨ month = 9 ∨ month = 11 then 30
  else 31

/-- `monthStart` on the integers, where `omega` can reason about it. -/
private def firstDay (years sinceMarch : Int) : Int :=
  years * 365 + years / 4 - years / 100 + years / 400 + (sinceMarch * 153 + 2) / 5 - 305

private theorem monthStart_intCast {month : Int} (years sinceMarch : Int) (split : month = years * 12 + sinceMarch + 2)
    (low : 0 ≤ sinceMarch) (high : sinceMarch < 12) : monthStart month = firstDay years sinceMarch := by
  obtain rfl : sinceMarch = month - 2 - years * 12 := by omega
  obtain rfl : years = (month - 2) / 12 := by omega
  simp (disch := decide) only [firstDay, Rat.intCast_add, Rat.intCast_sub, Rat.intCast_mul, intCast_ediv,
    Rat.intCast_ofNat]
  rfl

private theorem monthStart_eq (month : Int) : monthStart month = firstDay ((month - 2) / 12) ((month - 2) % 12) :=
  monthStart_intCast _ _ (by omega) (by omega) (by omega)

private theorem february_length (year : Int) : firstDay year 0 - firstDay (year - 1) 11 = daysInMonth year 2 := by
  have drop (n : Int) (positive : 0 < n) : (year - 1) / n = year / n - if year % n = 0 then 1 else 0 := by
    have := Int.emod_add_mul_ediv year n
    have := Int.emod_nonneg year (Int.ne_of_gt positive)
    have := Int.emod_lt_of_pos year positive
    rw [Int.ediv_eq_iff_of_pos positive, Int.sub_mul, Int.mul_comm (year / n)]
    split <;> omega
  have length (a b c p q r : Int) : year * 365 + a - b + c + (0 * 153 + 2) / 5 - 305 -
      ((year - 1) * 365 + (a - p) - (b - q) + (c - r) + (11 * 153 + 2) / 5 - 305) = 28 + p - q + r := by omega
  have century : year % 100 = 0 → year % 4 = 0 := by omega
  have fourCenturies : year % 400 = 0 → year % 100 = 0 := by omega
  rw [firstDay, firstDay, drop 4 (by decide), drop 100 (by decide), drop 400 (by decide), length, daysInMonth,
    isLeapYear]
  clear drop length
  by_cases by400 : year % 400 = 0
  · simp [by400, fourCenturies by400, century (fourCenturies by400)]
  by_cases by100 : year % 100 = 0
  · simp [by400, by100, century by100]
  by_cases by4 : year % 4 = 0 <;> simp [by400, by100, by4]

/-- Every month of every year has its Gregorian length, leap rule included. -/
theorem month_length (year : Int) {month : Int} (low : 1 ≤ month) (high : month ≤ 12) :
    monthStart (year * 12 + month) - monthStart (year * 12 + month - 1) = daysInMonth year month := by
  suffices monthStart (year * 12 + month : Int) - monthStart (year * 12 + month - 1 : Int) = daysInMonth year month by
    simpa only [Rat.intCast_add, Rat.intCast_sub, Rat.intCast_mul, Rat.intCast_ofNat] using this
  obtain rfl | rfl | later : month = 1 ∨ month = 2 ∨ 3 ≤ month := by omega
  · rw [monthStart_intCast (year - 1) 11 (by omega) (by decide) (by decide),
      monthStart_intCast (year - 1) 10 (by omega) (by decide) (by decide), ← Rat.intCast_sub, Rat.intCast_inj]
    show firstDay _ _ - firstDay _ _ = 31
    unfold firstDay
    omega
  · rw [monthStart_intCast year 0 (by omega) (by decide) (by decide),
      monthStart_intCast (year - 1) 11 (by omega) (by decide) (by decide), ← Rat.intCast_sub, february_length]
  · rw [monthStart_intCast year (month - 2) (by omega) (by omega) (by omega),
      monthStart_intCast year (month - 3) (by omega) (by omega) (by omega), ← Rat.intCast_sub, Rat.intCast_inj,
      daysInMonth, if_neg (by omega)]
    have : month = 3 ∨ month = 4 ∨ month = 5 ∨ month = 6 ∨ month = 7 ∨ month = 8 ∨ month = 9 ∨ month = 10 ∨
      month = 11 ∨ month = 12 := by omega
    have sameYear (a b : Int) : firstDay year a - firstDay year b = (a * 153 + 2) / 5 - (b * 153 + 2) / 5 := by
      unfold firstDay
      omega
    rw [sameYear]
    rcases this with rfl | rfl | rfl | rfl | rfl | rfl | rfl | rfl | rfl | rfl <;> rfl

theorem isWhole_monthStart (m : Rat) : isWhole (monthStart m) :=
  have years := isWhole_mul (isWhole_floor _) (isWhole_ofNat 365)
  have leapDays := isWhole_add (isWhole_sub (isWhole_add years (isWhole_floor _)) (isWhole_floor _)) (isWhole_floor _)
  isWhole_sub (isWhole_add leapDays (isWhole_floor _)) (isWhole_ofNat 305)

theorem month_length_bounds (whole : isWhole m) :
    28 ≤ monthStart (m + 1) - monthStart m ∧ monthStart (m + 1) - monthStart m ≤ 31 := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 whole
  have length := month_length (m / 12) (month := m % 12 + 1) (by omega) (by omega)
  have next : ((m / 12 : Int) : Rat) * 12 + (m % 12 + 1 : Int) = m + 1 := by
    exact_mod_cast (by omega : m / 12 * 12 + (m % 12 + 1) = m + 1)
  rw [next, Rat.add_sub_cancel] at length
  rw [length, daysInMonth]
  split <;> split <;> decide

/-- Any run of months has 28 to 31 days for each. -/
theorem months_apart (wholeM : isWhole m) (wholeN : isWhole n) (le : m ≤ n) :
    (n - m) * 28 ≤ monthStart n - monthStart m ∧ monthStart n - monthStart m ≤ (n - m) * 31 := by
  refine whole_induction_from
    (fun n => (n - m) * 28 ≤ monthStart n - monthStart m ∧ monthStart n - monthStart m ≤ (n - m) * 31)
    (by grind only) (fun k whole _ soFar => ?_) wholeM wholeN le
  have := month_length_bounds whole
  grind only

/-- The leap days before the March of a year. -/
def leapDays (years : Rat) : Rat := floor (years / 4) - floor (years / 100) + floor (years / 400)

/-- Each year has at most one leap day. -/
theorem leapDays_apart (wholeM : isWhole m) (wholeN : isWhole n) (le : m ≤ n) :
    0 ≤ leapDays n - leapDays m ∧ leapDays n - leapDays m ≤ n - m := by
  refine whole_induction_from (fun n => 0 ≤ leapDays n - leapDays m ∧ leapDays n - leapDays m ≤ n - m)
    (by grind only) (fun k whole _ soFar => ?_) wholeM wholeN le
  obtain ⟨k, rfl⟩ := isWhole_iff.1 whole
  have cast (y : Int) : leapDays y = (y / 4 - y / 100 + y / 400 : Int) := by
    simp (disch := decide) only [leapDays, Rat.intCast_add, Rat.intCast_sub, intCast_ediv, Rat.intCast_ofNat]
  have length := february_length (k + 1)
  have february : daysInMonth (k + 1) 2 = 28 ∨ daysInMonth (k + 1) 2 = 29 := by
    rw [daysInMonth, if_pos rfl]
    split <;> simp
  rw [firstDay, firstDay, Int.add_sub_cancel] at length
  have step : leapDays (k + 1 : Int) = leapDays k ∨ leapDays (k + 1 : Int) = leapDays k + (1 : Int) := by
    rw [cast, cast, ← Rat.intCast_add, Rat.intCast_inj, Rat.intCast_inj]
    generalize (k + 1) / 4 = a, (k + 1) / 100 = b, (k + 1) / 400 = c, k / 4 = p, k / 100 = q, k / 400 = r at *
    omega
  simp only [Rat.intCast_add, Rat.intCast_ofNat] at step
  clear cast length february
  grind only

theorem monthStart_monotone (wholeM : isWhole m) (wholeN : isWhole n) (le : m ≤ n) : monthStart m ≤ monthStart n := by
  have := (months_apart wholeM wholeN le).1
  grind only

/-- The calendar never drifts from 146097 days in 4800 months. -/
theorem months_on_average (whole : isWhole m) :
    m * 146097 / 4800 - 370 ≤ monthStart m ∧ monthStart m ≤ m * 146097 / 4800 - 362 := by
  obtain ⟨m, rfl⟩ := isWhole_iff.1 whole
  obtain ⟨first, isFirst, scaled⟩ : ∃ first : Int, monthStart m = first ∧
      m * 146097 ≤ (first + 370) * 4800 ∧ (first + 362) * 4800 ≤ m * 146097 :=
    ⟨_, monthStart_eq m, by unfold firstDay; omega⟩
  simp only [← Rat.intCast_le_intCast, Rat.intCast_mul, Rat.intCast_add, Rat.intCast_ofNat, ← isFirst] at scaled
  clear isFirst whole
  generalize (m : Rat) = m at scaled ⊢
  grind only

theorem isWhole_monthOf (d : Rat) : isWhole (monthOf d) := by
  simp only [monthOf, Bool.cond_decide]
  split
  · exact isWhole_add_one (isWhole_floor _)
  · exact isWhole_floor _

/-- A date lies in its month. -/
theorem monthOf_brackets (d : Rat) : monthStart (monthOf d) ≤ d ∧ d < monthStart (monthOf d + 1) := by
  have whole := isWhole_floor ((d + 355) * 4800 / 146097)
  have := floor_le ((d + 355) * 4800 / 146097)
  have := lt_floor_add_one ((d + 355) * 4800 / 146097)
  have := (months_on_average whole).2
  have := (months_on_average (isWhole_add_one (isWhole_add_one whole))).1
  simp only [monthOf, Bool.cond_decide]
  split <;> grind only

/-- A date lies in no other month. -/
theorem monthOf_eq (whole : isWhole m) (low : monthStart m ≤ d) (high : d < monthStart (m + 1)) : monthOf d = m := by
  have ordered {a b : Rat} (wholeA : isWhole a) (wholeB : isWhole b) (low : monthStart a ≤ d)
      (high : d < monthStart (b + 1)) : a ≤ b :=
    (whole_gap wholeB wholeA).resolve_right fun later =>
      Rat.not_le.2 high (Rat.le_trans (monthStart_monotone (isWhole_add_one wholeB) wholeA later) low)
  have ⟨start, stop⟩ := monthOf_brackets d
  exact Rat.le_antisymm (ordered (isWhole_monthOf d) whole start high) (ordered whole (isWhole_monthOf d) low stop)

end Proofmint
