title: Declining-balance depreciation down to a salvage value
inputs:
  cost: {type: USD, min: 0}
  salvage: {type: USD, min: 0}
  rate: {type: number, min: 0, max: 50%, places: 3}
  years: {type: integer, min: 0, max: 50}
assume: salvage <= cost
define:
  book:
    fold: y in range(years)
    start: cost
    next: max(salvage, book - round(book * rate, 0.01 USD, half_up))
claims:
  true_stays_between_salvage_and_cost:
    always: salvage <= book <= cost
  true_another_year_never_raises_it:
    always: book(years = years + 1) <= book
  false_reaches_salvage_in_ten_years:
    always: years >= 10 and rate >= 20% implies book == salvage
