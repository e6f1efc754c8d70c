title: Weighted average cost of stock, and a gross-up
inputs:
  lots: {list: {fields: {units: {type: integer, min: 1}, price: {type: USD, min: 1, max: 500}}}, min_length: 1}
  net: {type: USD, min: 0}
  tax_rate: {type: number, min: 0, max: 60%, places: 3}
  readings: {list: {type: kWh, min: 0, places: 0}, min_length: 2}
define:
  average: sum(lot.units * lot.price for lot in lots) / sum(lot.units for lot in lots)
  gross: round(net / (1 - tax_rate), 0.01 USD, ceiling)
  usage: sum(readings[i + 1] - readings[i] for i in range(len(readings) - 1))
claims:
  true_average_is_within_the_declared_prices:
    always: 1 USD <= average <= 500 USD
  true_average_is_at_most_the_dearest:
    always: average <= max(lot.price for lot in lots)
  true_gross_up_reaches_the_net:
    always: gross - round(gross * tax_rate, 0.01 USD, half_up) >= net
  true_usage_telescopes:
    always: usage == readings[len(readings) - 1] - readings[0]
  false_average_is_the_plain_mean:
    always: average == sum(lot.price for lot in lots) / len(lots)
