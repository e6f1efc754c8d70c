title: The price of a bond, and a geometric mean
inputs:
  coupon: {type: USD, min: 0, max: 200}
  yield_rate: {type: number, min: 0.01%, max: 20%, places: 4}
  years: {type: integer, min: 1, max: 30}
  first: {type: number, min: 0.5, max: 2, places: 2}
  second: {type: number, min: 0.5, max: 2, places: 2}
define:
  price: sum(coupon / (1 + yield_rate) ** t for t in range(1, years + 1)) + 1000 USD / (1 + yield_rate) ** years
  mean_growth: root(first * second, 2, 0.0001, floor)
claims:
  true_at_par_when_coupon_is_yield:
    always: coupon == 1000 USD * yield_rate implies price == 1000 USD
  true_less_than_the_cash_paid:
    always: price < coupon * years + 1000 USD
  true_a_higher_yield_lowers_the_price:
    for: {rise: {type: number, min: 0, max: 5%, places: 4}}
    always: price(yield_rate = yield_rate + rise) <= price
  true_geometric_is_at_most_arithmetic:
    always: mean_growth <= (first + second) / 2
  false_a_longer_bond_is_dearer:
    always: price(years = years + 1) >= price
