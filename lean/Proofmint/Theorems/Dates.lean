import Proofmint.Theorems.Months
/-! Dates: their parts, weekdays, and adding months. -/
namespace Proofmint
variable {a b d months : Rat}

/-- Day 1 is 0001-01-01, a Monday. -/
theorem first_day : date 1 1 1 = 1 ∧ weekday 1 = 1 := by decide +kernel

/-- A date is rebuilt from its year, month and day. -/
theorem date_of_parts (d : Rat) : date (year d) (month d) (day d) = d := by
  have : year d * 12 + month d - 1 = monthOf d := by
    unfold month
    grind only
  rw [date, this, day]
  grind only

/-- A date of the calendar has the year, month and day that it was built from. -/
theorem parts_of_date {y m d : Int} (validMonth : 1 ≤ m ∧ m ≤ 12) (validDay : 1 ≤ d ∧ d ≤ daysInMonth y m) :
    year (date y m d) = y ∧ month (date y m d) = m ∧ day (date y m d) = d := by
  have length := month_length y validMonth.1 validMonth.2
  simp only [← Rat.intCast_le_intCast, Rat.intCast_ofNat] at validMonth validDay
  have wholeY := isWhole_intCast y
  have wholeM := isWhole_intCast m
  generalize (y : Rat) = y', (m : Rat) = m', (d : Rat) = d', (daysInMonth y m : Rat) = days at *
  have inMonth : monthOf (date y' m' d') = y' * 12 + m' - 1 := by
    refine monthOf_eq (isWhole_sub (isWhole_add (isWhole_mul wholeY (isWhole_ofNat 12)) wholeM) isWhole_one) ?_ ?_
    · unfold date
      grind only
    · rw [Rat.sub_add_cancel, date]
      grind only
  have inYear : year (date y' m' d') = y' := by
    rw [year, inMonth]
    exact floor_eq wholeY (by grind only) (by grind only)
  rw [month, day, inYear, inMonth, date]
  grind only

private theorem remainder_bounds {n size : Rat} (whole : isWhole n) (wholeSize : isWhole size) (positive : 0 < size) :
    1 ≤ n - floor (n / size) * size + 1 ∧ n - floor (n / size) * size + 1 ≤ size := by
  have low := Rat.mul_le_mul_of_nonneg_right (floor_le (n / size)) (Rat.le_of_lt positive)
  rw [Rat.div_mul_cancel (Rat.ne_of_gt positive)] at low
  have high := (Rat.div_lt_iff positive).1 (lt_floor_add_one (n / size))
  have wholeRest := isWhole_sub whole (isWhole_mul (isWhole_floor (n / size)) wholeSize)
  generalize floor (n / size) = times at *
  exact ⟨by grind only, add_one_le_of_lt wholeRest wholeSize (by grind only)⟩

theorem month_bounds (d : Rat) : 1 ≤ month d ∧ month d ≤ 12 :=
  remainder_bounds (isWhole_monthOf d) (isWhole_ofNat 12) (by decide)

theorem day_bounds (whole : isWhole d) : 1 ≤ day d ∧ day d ≤ 31 := by
  have ⟨low, high⟩ := monthOf_brackets d
  have := add_one_le_of_lt whole (isWhole_monthStart _) high
  have := (month_length_bounds (isWhole_monthOf d)).2
  unfold day
  grind only

theorem weekday_bounds (whole : isWhole d) : 1 ≤ weekday d ∧ weekday d ≤ 7 :=
  remainder_bounds (isWhole_sub whole isWhole_one) (isWhole_ofNat 7) (by decide)

/-- Weekdays repeat after 7 days. -/
theorem weekday_add_week (d : Rat) : weekday (d + 7) = weekday d := by
  have next : floor ((d + 7 - 1) / 7) = floor ((d - 1) / 7) + 1 := by
    rw [show (d + 7 - 1) / 7 = (d - 1) / 7 + 1 by grind only, floor_eq_intCast, Rat.floor_add_one, Rat.intCast_add]
    rfl
  simp only [weekday, mod, next]
  grind only

/-- A later date is never in an earlier month. -/
theorem monthOf_monotone (le : a ≤ b) : monthOf a ≤ monthOf b :=
  (whole_gap (isWhole_monthOf b) (isWhole_monthOf a)).resolve_right fun earlier =>
    have := monthStart_monotone (isWhole_add_one (isWhole_monthOf b)) (isWhole_monthOf a) earlier
    Rat.not_le.2 (monthOf_brackets b).2 (Rat.le_trans this (Rat.le_trans (monthOf_brackets a).1 le))

/-- `addMonths` lands in the target month; it never spills into the next. -/
theorem monthOf_addMonths (d : Rat) (whole : isWhole months) : monthOf (addMonths d months) = monthOf d + months := by
  have target := isWhole_add (isWhole_monthOf d) whole
  have := (month_length_bounds target).1
  have := (monthOf_brackets d).1
  refine monthOf_eq target ?_ ?_ <;> simp only [addMonths, day, Rat.min_def] <;> grind only

/-- `addMonths` keeps the day, or stops at the last day of a shorter month. -/
theorem day_addMonths (d : Rat) (whole : isWhole months) :
    day (addMonths d months) = min (day d) (monthStart (monthOf d + months + 1) - monthStart (monthOf d + months)) := by
  rw [day, monthOf_addMonths d whole]
  simp only [addMonths, Rat.min_def]
  grind only

end Proofmint
