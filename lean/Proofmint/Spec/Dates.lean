import Proofmint.Spec.Numbers
/-! The Gregorian calendar. A date is its day number, and 0001-01-01 is day 1.
A month is numbered `12 * year + month - 1`. -/
namespace Proofmint

/-- The first day of a month. Years are counted from March, which puts the leap day last. -/
def monthStart (month : Rat) : Rat :=
  let years := floor ((month - 2) / 12)
  let sinceMarch := month - 2 - years * 12
  years * 365 + floor (years / 4) - floor (years / 100) + floor (years / 400) + floor ((sinceMarch * 153 + 2) / 5) - 305

/-- The month of a date. 400 years have 4800 months and 146097 days, so the guess is at most one short. -/
def monthOf (date : Rat) : Rat :=
  let guess := floor ((date + 355) * 4800 / 146097)
  bif monthStart (guess + 1) ≤ date then guess + 1 else guess

def date (year month day : Rat) : Rat := monthStart (year * 12 + month - 1) + day - 1
def year (date : Rat) : Rat := floor (monthOf date / 12)
def month (date : Rat) : Rat := monthOf date - year date * 12 + 1
def day (date : Rat) : Rat := date - monthStart (monthOf date) + 1

/-- Monday is 1. -/
def weekday (date : Rat) : Rat := mod (date - 1) 7 + 1

/-- The same day of a later month, or that month's last day if it is shorter. -/
def addMonths (date months : Rat) : Rat :=
  let target := monthOf date + months
  min (monthStart target + day date) (monthStart (target + 1)) - 1

end Proofmint
