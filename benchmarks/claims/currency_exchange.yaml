title: Buying and selling a currency with a spread
inputs:
  amount: {type: EUR, min: 0, max: 1000000}
  mid: {type: USD/EUR, min: 0.5, max: 2, places: 4}
  spread: {type: number, min: 0, max: 5%, places: 4}
define:
  bought: round(amount * mid * (1 - spread), 0.01 USD, down)
  sold_back: round(bought / (mid * (1 + spread)), 0.01 EUR, down)
  at_mid: round(round(amount * mid, 0.01 USD, half_up) / mid, 0.01 EUR, half_up)
claims:
  true_no_round_trip_profits:
    always: sold_back <= amount
  true_at_mid_one_cent_at_most:
    always: abs(at_mid - amount) <= 0.01 EUR
  false_at_mid_nothing_changes:
    always: at_mid == amount
