title: An electricity tariff in blocks, and a volume discount on the whole order
inputs:
  used: {type: kWh, min: 0}
  units_ordered: {type: integer, min: 0}
define:
  blocks:
    brackets: used
    table: {0 kWh: 0.12 USD/kWh, 500 kWh: 0.17 USD/kWh, 1 MWh: 0.24 USD/kWh}
  unit_price:
    steps: units_ordered
    table: {0: 9.50 USD, 100: 9.00 USD, over 499: 8.25 USD}
claims:
  true_two_meters_never_cost_more:
    for: {other: {type: kWh, min: 0}}
    always: blocks + blocks(used = other) <= blocks(used = used + other)
  false_a_larger_order_never_costs_less:
    always: unit_price(units_ordered = units_ordered + 1) * (units_ordered + 1) >= unit_price * units_ordered
  false_bill_is_in_whole_cents:
    always: mod(blocks, 0.01 USD) == 0
