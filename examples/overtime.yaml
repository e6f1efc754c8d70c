title: Weekly pay with overtime, and a rate that changes by date
inputs:
  worked: {type: hour, min: 0, max: 100, places: 2}
  week_ending: {type: date, min: 2024-01-01, max: 2026-12-31}
  grade: [junior, senior]
define:
  base_rate:
    steps: week_ending
    table: {2024-01-01: 15.50 USD/hour, 2025-07-01: 16.25 USD/hour}
    until: 2026-12-31
  rate:
    match: grade
    table: {junior: base_rate, senior: base_rate * 120%}
  overtime: max(0, worked - 40 hour)
  pay:
    value: round(rate * (worked + overtime / 2), 0.01 USD, half_up)
    source: 29 USC 207(a)(1), simplified
given: {worked: 2670 minute, week_ending: 2025-08-01, grade: senior}
examples:
  - given: {worked: 40, week_ending: 2024-03-01, grade: junior}
    expect: {pay: 620.00}
mint: [pay]
claims:
  seniors_never_earn_less:
    always: pay(grade = "senior") >= pay(grade = "junior")
  a_week_can_pay_over_2000:
    possible: pay > 2000 USD
