title: Interest spread by the sum of the digits
inputs:
  charge: {type: USD, min: 0}
  term: {type: integer, min: 1, max: 120}
define:
  digits: sum(k for k in range(1, term + 1))
  earned: sum(round(charge * k / digits, 0.01 USD, half_up) for k in range(1, term + 1))
claims:
  true_closed_form:
    always: digits == term * (term + 1) / 2
  false_the_parts_add_up:
    always: earned == charge
