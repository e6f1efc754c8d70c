# Refuted on purpose: rounding each line and rounding the total are different rules.
title: VAT by line, and VAT on the total
inputs:
  lines: {list: {type: EUR, min: 0}}
define:
  vat(net): round(net * 19%, 0.01 EUR, half_up)
  by_line: sum(vat(line) for line in lines)
  on_total: vat(sum(lines))
claims:
  both_ways_agree:
    always: by_line == on_total
  at_most_half_a_cent_a_line_apart:
    always: abs(by_line - on_total) <= 0.005 EUR * (len(lines) + 1)
