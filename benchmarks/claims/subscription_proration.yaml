title: A subscription prorated by the day, and straight-line recognition
inputs:
  price: {type: EUR, min: 0, max: 100000}
  starts: {type: date, min: 2000-01-01, max: 2099-12-31}
  used: {type: integer, min: 0, max: 28}
  periods: {type: integer, min: 1, max: 60}
define:
  days: (add_months(starts, 1) - starts) / 1 day
  charged: round(price * used / days, 0.01 EUR, half_up)
  refunded: round(price * (days - used) / days, 0.01 EUR, half_down)
  through(k): round(price * k / periods, 0.01 EUR, half_up)
  recognised: sum(through(k + 1) - through(k) for k in range(periods))
claims:
  true_a_month_has_28_to_31_days:
    always: 28 <= days <= 31
  true_charge_and_refund_make_the_price:
    always: charged + refunded == price
  true_never_more_than_the_price:
    always: 0 <= charged <= price
  true_cumulative_rounding_adds_up:
    always: recognised == price
  true_a_year_has_365_or_366_days:
    always: 365 day <= add_months(starts, 12) - starts <= 366 day
  false_two_months_are_one_and_one:
    always: add_months(add_months(starts, 1), 1) == add_months(starts, 2)
  false_equal_instalments_add_up:
    always: periods * round(price / periods, 0.01 EUR, half_up) == price
