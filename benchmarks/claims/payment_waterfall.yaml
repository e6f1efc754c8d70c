title: A payment applied to open invoices, oldest first
inputs:
  invoices: {list: {type: GBP, min: 0}}
  payment: {type: GBP, min: 0}
define:
  left:
    fold: due in invoices
    start: payment
    next: left - min(left, due)
  after_each:
    fold: due in invoices
    start: payment
    next: after_each - min(after_each, due)
    keep: all
claims:
  true_closed_form:
    always: left == max(0, payment - sum(invoices))
  true_paying_more_leaves_no_less:
    for: {more: {type: GBP, min: 0}}
    always: left <= left(payment = payment + more) <= left + more
  true_it_only_shrinks:
    always: all(after_each[i + 1] <= after_each[i] for i in range(len(invoices) - 1))
  false_something_is_always_left:
    always: len(invoices) < 3 or payment <= max(invoices) or left > 0
