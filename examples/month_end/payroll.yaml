title: Weekly pay from timesheets, with a levy of 6% on the first 1,500 GBP of the year
inputs:
  rate: {type: GBP, min: 0}
  shifts: {list: {fields: {day: date, hours: {type: number, min: 0, max: 16}}}}
  earned_before: {type: GBP, min: 0}
  bank_total: GBP
define:
  gross: round(rate * sum(s.hours for s in shifts), 0.01 GBP, half_up)
  levy: round(6% * min(gross, max(0, 1500 GBP - earned_before)), 0.01 GBP, half_up)
  net: gross - levy
  earned_to_date: earned_before + gross
claims:
  levy_is_capped: {always: levy <= 90 GBP}
table:
  key: [employee, week]
  sequence: {by: [employee], order: week}
  carry:
    earned_before: {from: earned_to_date, first: 0}
  join:
    shifts: {table: timesheets, on: [employee, week]}
  claims:
    control_total: sum(r.net for r in rows) == bank_total
