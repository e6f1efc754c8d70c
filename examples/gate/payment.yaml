title: Supplier payment
source: An invented company's payment rules
inputs:
  payee: text
  invoiced: {type: EUR, min: 0, max: 1000000}
  invoice_date: date
  pay_date: date
  budget_left: {type: EUR, min: 0}
assume: invoice_date <= pay_date
define:
  days_open: pay_date - invoice_date
  discount_rate:
    source: Terms of payment, clause 4
    cases:
      - {when: days_open <= 10 day, then: 2%}
      - {else: 0%}
  discount: round(invoiced * discount_rate, 0.01 EUR, half_up)
  payout: invoiced - discount
  approval_limit:
    source: Delegation of authority, section 2
    value: 10000 EUR
claims:
  never_more_than_invoiced:
    always: 0 <= payout <= invoiced
