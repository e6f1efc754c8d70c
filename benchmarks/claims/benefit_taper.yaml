title: A child benefit that is clawed back, and a housing benefit that tapers
inputs:
  income: {type: GBP, min: 0, places: 0}
  children: {type: integer, min: 0, max: 12}
  rent: {type: GBP, min: 0, max: 30000}
define:
  child_benefit: 0 GBP if children == 0 else 1354.60 GBP + 897 GBP * (children - 1)
  clawed_back: min(100, round(max(0, income - 60000 GBP) / 200 GBP, 1, floor)) * 1% * child_benefit
  housing: max(0, rent - round(65% * max(0, income - 9000 GBP), 0.01 GBP, half_up))
  total: income + child_benefit - round(clawed_back, 1 GBP, floor) + housing
claims:
  true_clawback_is_within_the_benefit:
    always: 0 <= clawed_back <= child_benefit
  true_another_child_never_lowers_the_total_by_a_pound:
    always: total(children = children + 1) > total - 1 GBP
  false_earning_more_always_pays:
    always: total(income = income + 1 GBP) >= total
