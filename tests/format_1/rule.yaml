format: 1
title: Parcel charges
source: An invented tariff
units: [parcel]
inputs:
  parcels: {type: integer, min: 0, max: 100}
  weight: {type: kg, min: 0, max: 30}
  zone: {type: [home, abroad]}
  sent: date
assume: sent >= 2025-01-01
define:
  price:
    source: Table 1
    hit: unique
    cases:
      - {when: zone == "home" and weight <= 2 kg, then: 4.50 EUR}
      - {when: zone == "home" and weight > 2 kg, then: 7.00 EUR}
      - {when: zone == "abroad", then: 12.00 EUR}
  vat_rate: {steps: sent, table: {2025-01-01: 19%, 2026-01-01: 20%}}
  customs: {match: zone, table: {home: 0 EUR, abroad: 2 EUR}}
  rebate: {brackets: parcels, table: {0: 0 EUR, 10: 0.50 EUR}}
  in_cents(amount): round(amount, 0.01 EUR, half_up)
  charge: in_cents((price * parcels - rebate) * (1 + vat_rate)) + customs
