title: Effective rates and compound growth
inputs:
  nominal: {type: number, min: 0, max: 40%, places: 4}
  years: {type: integer, min: 0, max: 60}
  principal: {type: USD, min: 0}
define:
  effective: (1 + nominal / 4) ** 4 - 1
  grown: round(principal * (1 + nominal) ** years, 0.01 USD, half_up)
  simple: round(principal * (1 + nominal * years), 0.01 USD, half_up)
claims:
  true_effective_is_at_least_nominal:
    always: effective >= nominal
  true_compound_beats_simple:
    always: grown >= simple
  true_waiting_never_loses:
    for: {longer: {type: integer, min: 0}}
    always: grown(years = years + longer) >= grown
  false_rule_of_72:
    always: nominal * years >= 72% implies grown >= 2 * principal
