title: US federal income tax 2025, single filer
source: Rev. Proc. 2024-40, table 3 (simplified; wages only, standard deduction, no credits)
inputs:
  wages: {type: USD, min: 0, max: 200000}
define:
  deduction: 15750 USD
  taxable: max(0, wages - deduction)
  schedule:
    brackets: taxable
    table: {0 USD: 10%, 11925 USD: 12%, 48475 USD: 22%, 103350 USD: 24%}
  tax: round(schedule, 0.01 USD, half_up)
given: {wages: 85000.00}
mint: [tax]
claims:
  filed_amount: tax == 10149.00 USD
  never_more_than_income:
    always: 0 <= tax <= taxable
  a_raise_never_lowers_tax:
    for: {more: {type: USD, min: 0}}
    always: tax(wages = wages + more) >= tax
