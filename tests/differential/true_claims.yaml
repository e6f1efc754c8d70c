# Each rule's claim is true, and close to false. Every scalar is read as text.
tax_never_falls:
  inputs: {wages: {type: USD, min: 0}, more: {type: USD, min: 0}}
  define:
    schedule: {brackets: 'max(0, wages - 5 USD)', table: {0 USD: 10%, 25 USD: 50%, 150 USD: 100%}}
    tax: round(schedule, 0.01 USD, half_up)
  claim: {always: tax <= tax(wages = wages + more) <= tax + more}
rounding_is_odd:
  inputs: {x: {type: number, places: 1}}
  claim:
    always: round(-x, 1, half_even) == -round(x, 1, half_even) and round(x, 1, floor) == -round(-x, 1, ceiling)
ties:
  inputs: {n: {type: integer, min: 0}}
  claim:
    always: round(n + 0.5, 1, half_up) == n + 1 and round(-n - 0.5, 1, half_down) == -n and
      mod(round(n + 0.5, 1, half_even), 2) == 0
rounding_is_near:
  inputs: {price: USD, rate: {type: number, min: 0, max: 1, places: 2}}
  define: {vat: 'round(price * rate, 0.05 USD, half_up)'}
  claim: {always: abs(vat - price * rate) <= 0.025 USD}
grids_are_tight:
  inputs: {a: USD, b: {type: USD, places: 1}, n: integer}
  claim:
    always: (a < b implies a + 0.01 USD <= b) and (n / 2 > 1 implies n / -4 <= -0.75) and 2 * n != 1
units:
  inputs: {worked: {type: minute, places: 0, min: 0}}
  define:
    billed: round(worked, 0.25 hour, up)
    fee: billed * 60 USD/hour
  claim: {always: 0 <= billed - worked <= 14 minute and fee >= worked * 1 USD/minute}
remainder:
  inputs: {a: integer, b: {type: integer, min: -5, max: -1}}
  claim: {always: 'b < mod(a, b) <= 0'}
guarded_division:
  inputs: {a: {type: number, min: 0}, b: {type: number, min: 0}}
  define: {part: a / (a + b) if a + b > 0 else 0}
  claim: {always: 0 <= part <= 1 and (b <= 0 or 1 / b > 0)}
rate_from_a_table:
  inputs: {amount: {type: USD, min: 0, max: 250}, status: [single, joint, head]}
  define:
    rate: {match: status, table: {single: 25%, joint: 5%, else: 15%}}
    band: {steps: amount, table: {0 USD: 1, 50 USD: 2, over 150 USD: 4}, until: 250 USD}
  claim: {always: amount * rate * band <= amount and (band == 4) == (amount > 150 USD) and amount / band <= amount}
unique_rows:
  inputs: {n: integer}
  define:
    sign: {hit: unique, cases: [{when: n < 0, then: -1}, {when: n == 0, then: 0}, {when: n >= 1, then: 1}]}
  claim: {always: sign * n == abs(n)}
lazy_what_if:
  inputs: {x: {type: number, min: 1}, y: number, on: bool}
  define: {pick: x if on else y}
  claim: {always: 'pick(y = 1 / 0, on = true) >= 1 and pick(x = y, y = x) + pick == x + y'}
powers:
  inputs: {rate: {type: number, min: 0, max: 2}, n: {type: integer, min: 0, max: 25}}
  claim: {always: (1 + rate) ** n >= 1 + n * rate}
roots:
  inputs: {x: {type: number, min: 0}}
  define: {side: 'root(x, 2, 1, floor)'}
  claim: {always: side ** 2 <= x < (side + 1) ** 2}
month_ends:
  inputs: {start: {type: date, max: 9999-11-30}}
  claim: {always: '28 day <= add_months(start, 1) - start <= 31 day'}
days_of_a_date:
  inputs: {start: {type: date, max: 9999-12-24}}
  claim: {always: 1 <= day(start) <= 31 and 1 <= month(start) <= 12 and weekday(start + 7 day) == weekday(start)}
sums:
  inputs: {xs: {list: {type: USD, min: 0}}}
  claim: {always: 0 <= sum(x for x in xs if x > 1 USD) <= sum(xs)}
counts:
  inputs: {xs: {list: integer}}
  define: {kept: '[x for x in xs if x >= 2]'}
  claim: {always: len(kept) <= len(xs) and all(x > 1 for x in kept)}
extremes:
  inputs: {xs: {list: number, min_length: 1}}
  claim: {always: 'min(xs) <= xs[0] <= max(xs)'}
rounded_lines:
  inputs: {lines: {list: {fields: {price: {type: USD, min: 0}, taxed: bool}}}}
  define:
    each: sum(round(line.price * 25%, 0.01 USD, half_up) for line in lines)
    exact: sum(line.price * 25% for line in lines)
  claim: {always: abs(each - exact) <= len(lines) * 0.005 USD}
shares:
  inputs: {total: USD, weights: {list: {type: integer, min: 1}, min_length: 1}}
  claim: {always: 'sum(allocate(total, weights, 0.01 USD)) == total'}
capped_balance:
  inputs: {moves: {list: integer}}
  define:
    balance:
      fold: move in moves
      start: 2
      next: max(0, min(balance + move, 5))
      invariant: 0 <= balance <= 5
  claim: {always: 0 <= balance <= 5}
counted_fold:
  inputs: {n: {type: integer, min: 0, max: 25}}
  define:
    total: {fold: k in range(n), start: 0, next: total + 2 * k + 1, invariant: total == k * k}
  claim: {always: total == n * n}
halving:
  inputs: {n: {type: integer, min: 0, max: 25}, amount: {type: USD, min: 0.01}}
  define:
    left: {fold: k in range(n), start: amount, next: 'round(left / 2, 0.01 USD, up)'}
  claim: {always: 0.01 USD <= left <= amount, invariant: 0.01 USD <= left <= amount}
running_totals:
  inputs: {xs: {list: {type: integer, min: 0}, max_length: 3}}
  define:
    totals: {fold: x in xs, start: 1, next: totals + x, keep: all}
  claim: {always: all(1 / total <= 1 for total in totals)}
with_lemmas:
  inputs: {a: {type: integer, min: 0}, b: {type: integer, min: 0}}
  assume: [a <= b]
  claim: {always: a * a <= b * b, lemmas: [a * a <= a * b, a * b <= b * b]}
