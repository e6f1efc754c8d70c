title: Cash rounding to five cents, and banker's rounding
inputs:
  a: CHF
  b: CHF
define:
  cash(x): round(x, 0.05 CHF, half_even)
  francs(x): round(x, 1 CHF, half_up)
claims:
  true_two_bills_differ_by_five_cents_at_most:
    always: abs(cash(a) + cash(b) - cash(a + b)) <= 0.05 CHF
  true_rounding_twice_changes_nothing:
    always: cash(cash(a * 1.081)) == cash(a * 1.081)
  true_refund_mirrors:
    always: cash(-a / 4) == -cash(a / 4)
  false_rounding_in_two_steps_is_the_same:
    always: francs(cash(a)) == francs(a)
