title: Savings with a monthly deposit and interest rounded down
inputs:
  deposit: {type: EUR, min: 0, max: 10000}
  rate: {type: number, min: 0, max: 10%, places: 4}
  months: {type: integer, min: 0, max: 600}
define:
  saved:
    fold: m in range(months)
    start: 0
    next: saved + round(saved * rate / 12, 0.01 EUR, down) + deposit
  unrounded:
    fold: m in range(months)
    start: 0
    next: unrounded * (1 + rate / 12) + deposit
claims:
  true_at_least_the_deposits:
    always: saved >= deposit * months
  true_rounding_never_helps_the_saver:
    always: saved <= unrounded
  true_annuity_formula:
    always: rate > 0 implies unrounded == deposit * ((1 + rate / 12) ** months - 1) / (rate / 12)
  false_rounding_costs_a_cent_at_most:
    always: unrounded - saved <= 0.01 EUR
