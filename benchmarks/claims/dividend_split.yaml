title: A dividend split among holders
inputs:
  holdings: {list: {type: integer, min: 0}, min_length: 1}
  dividend: {type: USD, min: 0}
assume: sum(holdings) > 0
define:
  paid: allocate(dividend, holdings, 0.01 USD)
  truncated: sum(round(dividend * h / sum(holdings), 0.01 USD, down) for h in holdings)
claims:
  true_nobody_pays_in:
    always: all(amount >= 0 for amount in paid)
  true_no_shares_no_dividend:
    always: all(holdings[i] > 0 or paid[i] == 0 for i in range(len(holdings)))
  true_truncating_never_overpays:
    always: truncated <= dividend
  false_equal_holders_get_the_same:
    always: len(holdings) >= 2 and holdings[0] == holdings[1] implies paid[0] == paid[1]
