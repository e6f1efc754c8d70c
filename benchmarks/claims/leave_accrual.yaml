title: Leave that accrues to a cap, and contributions up to a yearly ceiling
inputs:
  taken: {list: {type: hour, min: 0, places: 1}}
  pay: {list: {type: USD, min: 0}}
define:
  leave:
    fold: used in taken
    start: 0 hour
    next: min(240 hour, max(0, leave - used) + 6.2 hour)
  year_to_date:
    fold: amount in pay
    start: 0
    next: year_to_date + min(amount, 176100 USD - year_to_date)
  withheld: sum(round(amount * 1.45%, 0.01 USD, half_up) for amount in pay)
claims:
  true_within_the_cap_and_the_accrual:
    always: 0 <= leave <= min(240 hour, 6.2 hour * len(taken))
  true_untouched_leave_fills_up:
    always: sum(taken) == 0 implies leave == min(240 hour, 6.2 hour * len(taken))
  true_ceiling_by_period_is_ceiling_by_year:
    always: year_to_date == min(176100 USD, sum(pay))
  true_a_year_is_13_cents_off_at_most:
    always: len(pay) <= 26 implies abs(withheld - sum(pay) * 1.45%) <= 0.13 USD
  false_a_year_is_10_cents_off_at_most:
    always: len(pay) <= 26 implies abs(withheld - sum(pay) * 1.45%) <= 0.10 USD
  false_the_cap_is_never_reached:
    always: leave < 240 hour
