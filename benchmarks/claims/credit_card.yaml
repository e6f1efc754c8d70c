title: A card balance under minimum payments
inputs:
  opening: {type: USD, min: 0, max: 50000}
  apr: {type: number, min: 0, max: 30%, places: 4}
  months: {type: integer, min: 0, max: 360}
define:
  interest(owed): round(owed * apr / 12, 0.01 USD, half_up)
  minimum(owed): min(owed + interest(owed), max(25 USD, round(1% * owed, 0.01 USD, up) + interest(owed)))
  balance:
    fold: m in range(months)
    start: opening
    next: balance + interest(balance) - minimum(balance)
claims:
  true_never_negative_and_never_grows:
    always: 0 <= balance <= opening
  true_falls_by_one_percent_a_month:
    always: balance <= opening * 99% ** months
  true_a_higher_rate_never_charges_less:
    for: {higher: {type: number, min: 0, max: 30%, places: 4}}
    always: higher >= apr implies round(opening * higher / 12, 0.01 USD, half_up) >= interest(opening)
  false_paid_off_in_ten_years:
    always: months >= 120 implies balance == 0
