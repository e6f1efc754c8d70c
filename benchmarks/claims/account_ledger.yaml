title: A running balance that refuses overdrafts
inputs:
  opening: {type: USD, min: 0}
  movements: {list: USD}
define:
  balances:
    fold: m in movements
    start: opening
    next: balances + m if balances + m >= 0 else balances
    keep: all
  closing:
    fold: m in movements
    start: opening
    next: closing + m if closing + m >= 0 else closing
claims:
  true_never_overdrawn:
    always: all(balance >= 0 for balance in balances)
  true_refusals_only_help:
    always: closing >= opening + sum(movements)
  false_closing_is_the_plain_sum:
    always: closing == max(0, opening + sum(movements))
