title: A fixed-rate loan, with interest rounded each month
inputs:
  principal: {type: USD, min: 1000, max: 2000000}
  annual_rate: {type: number, min: 0.1%, max: 30%, places: 5}
  months: {type: integer, min: 1, max: 480}
define:
  rate: annual_rate / 12
  payment: round(principal * rate / (1 - (1 + rate) ** -months), 0.01 USD, ceiling)
  balance:
    fold: m in range(months)
    start: principal
    next: max(0, balance + round(balance * rate, 0.01 USD, half_up) - payment)
given: {principal: 320000.00, annual_rate: 6.5%, months: 360}
mint: [payment, balance]
claims:
  quoted_payment: payment == 2022.62 USD
  the_payment_covers_the_first_interest:
    always: payment > principal * rate
