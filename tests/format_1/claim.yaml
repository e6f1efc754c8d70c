format: 1
title: One shipment
use: rule.yaml
require: z3
given: {parcels: 3, weight: 1.5, zone: home, sent: 2025-03-01}
examples:
  - {given: {parcels: 1, weight: 5, zone: abroad, sent: 2025-01-01}, expect: {charge: 16.28}}
mint: [charge]
claims:
  invoiced: charge == 16.07 EUR
  never_negative: {always: charge >= 0}
  can_be_dear: {possible: charge > 1000 EUR}
  always_cheap: {always: charge < 10 EUR, advisory: true}
