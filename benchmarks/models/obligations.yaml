# True claims about rules, each a claim file. The tests check the reference hints, which are never shown to a model.
wage_base:
  inputs: {pay: {list: {type: USD, min: 0}}, base: {type: USD, min: 0}}
  define:
    taxed: {fold: x in pay, start: 0, next: 'taxed + min(x, base - taxed)'}
  claims:
    full_base_for_high_earners:
      always: sum(pay) >= 2 * base implies 6.2% * taxed == 6.2% * base
      invariant: taxed == min(base, sum(pay))
waterfall:
  inputs: {debts: {list: {type: USD, min: 0}}, cash: {type: USD, min: 0}}
  define:
    left: {fold: debt in debts, start: cash, next: 'left - min(left, debt)'}
  claims:
    cash_short_of_the_debts_is_used_up:
      for: {more: {type: USD, min: 0}}
      always: sum(debts) >= cash + more implies left(cash = cash + more) == left
      invariant: ['left == max(0, cash - sum(debts))', 'left(cash = cash + more) == max(0, cash + more - sum(debts))']
check_digit:
  inputs: {digits: {list: {type: integer, min: 0, max: 9}}}
  define:
    number: {fold: d in digits, start: 0, next: 10 * number + d}
  claims:
    nines_carry_over:
      always: mod(sum(digits), 9) == 0 implies mod(number, 3) == 0
      invariant: mod(number, 9) == mod(sum(digits), 9)
smoothed_price:
  inputs: {prices: {list: {type: USD, min: 0, max: 500}}, opening: {type: USD, min: 0, max: 500}}
  define:
    smoothed: {fold: p in prices, start: opening, next: 0.8 * smoothed + 0.2 * p}
    margin: 30% * smoothed + 12 USD
  claims:
    the_margin_is_bounded:
      always: margin * margin <= 162 USD * 162 USD
      invariant: 0 <= smoothed <= 500 USD
late_fees:
  inputs: {days_late: {list: {type: integer, min: 0, max: 90}}}
  define:
    fees: sum(min(25 USD, d * 1 USD) for d in days_late if d > 5)
    late: sum(1 for d in days_late if d > 5)
    very_late: sum(1 for d in days_late if d > 30)
  claims:
    three_very_late_cost_most:
      always: very_late >= 3 and late >= 5 implies fees >= 87 USD
      invariant: [fees >= 6 USD * late + 19 USD * very_late]
loyalty_points:
  inputs: {orders: {list: {type: USD, min: 0}}}
  define:
    points: sum(round(order / 10 USD, 1, floor) for order in orders)
  claims:
    big_spenders_reach_gold:
      always: sum(orders) >= 2000 USD and len(orders) <= 50 implies points >= 150
      invariant: 10 USD * points >= sum(orders) - 10 USD * len(orders)
gift_card:
  inputs: {purchases: {list: {type: USD, min: 0}}, loaded: {type: USD, min: 0}}
  define:
    balance: {fold: p in purchases, start: loaded, next: balance - p if p <= balance else balance}
  claims:
    enough_is_never_declined:
      always: 2 * sum(purchases) <= loaded implies 2 * balance >= loaded
      invariant: balance >= loaded - sum(purchases)
loss_carried_forward:
  inputs: {results: {list: USD}}
  define:
    loss: {fold: r in results, start: 0, next: 'max(0, loss - r)'}
  claims:
    a_net_loss_is_carried:
      always: sum(results) <= -1000 USD implies loss >= 1000 USD
      invariant: loss >= -sum(results)
leave_bank:
  inputs: {hours: {list: {type: hour, min: 0, max: 60, places: 2}}}
  define:
    banked: {fold: h in hours, start: 0, next: 'min(80 hour, banked + h / 30)'}
  claims:
    a_full_year_fills_the_bank:
      always: sum(hours) >= 2400 hour implies banked == 80 hour
      invariant: banked == min(80 hour, sum(hours) / 30)
spread_of_returns:
  inputs: {returns: {list: {type: number, min: 0, max: 1}}}
  define:
    squares: sum(r * r for r in returns)
  claims:
    a_high_mean_has_high_squares:
      always: 2 * sum(returns) >= len(returns) implies 4 * squares >= len(returns)
      invariant: squares >= sum(returns) - len(returns) / 4
stacked_discounts:
  inputs: {cuts: {list: {type: number, min: 0, max: 1}}}
  define:
    kept: {fold: c in cuts, start: 1, next: kept * (1 - c)}
  claims:
    small_cuts_keep_half:
      always: sum(cuts) <= 0.5 implies kept >= 0.5
      invariant: [0 <= kept <= 1, kept >= 1 - sum(cuts)]
indexed_rent:
  inputs: {rises: {list: {type: number, min: 0, max: 0.1}}}
  define:
    index: {fold: r in rises, start: 1, next: index * (1 + r)}
  claims:
    rises_that_add_up_to_one_double_it:
      always: sum(rises) >= 1 implies index >= 2
      invariant: [index >= 1, index >= 1 + sum(rises)]
instalment_plan:
  inputs: {months: {type: integer, min: 0}, debt: {type: USD, min: 0, max: 5000}}
  define:
    owed: {fold: k in range(months), start: debt, next: 'max(0, round(owed * 1.01, 0.01 USD, half_up) - 150 USD)'}
  claims:
    cleared_in_five_years:
      always: months >= 60 implies owed == 0
      invariant: [0 <= owed <= 5000 USD, 'owed <= max(0, debt - 99 USD * months)']
night_shifts:
  inputs: {shifts: {list: {fields: {hours: {type: hour, min: 0, max: 12, places: 0}, night: bool}}}}
  define:
    pay: sum(s.hours * (18 USD/hour if s.night else 12 USD/hour) for s in shifts)
    hours: sum(s.hours for s in shifts)
    night_hours: sum(s.hours for s in shifts if s.night)
  claims:
    half_at_night_averages_fifteen:
      always: 2 * night_hours >= hours implies pay >= 15 USD/hour * hours
      invariant: pay == 12 USD/hour * hours + 6 USD/hour * night_hours
deductible:
  inputs: {bills: {list: {type: USD, min: 0}}}
  define:
    own_share: {fold: b in bills, start: 0, next: 'min(3000 USD, own_share + min(b, max(0, 500 USD - own_share)) + 20% * (b - min(b, max(0, 500 USD - own_share))))'}
  claims:
    large_bills_reach_the_limit:
      always: sum(bills) >= 13000 USD implies own_share == 3000 USD
      invariant: own_share == min(3000 USD, min(sum(bills), 500 USD) + 20% * max(0, sum(bills) - 500 USD))
call_minutes:
  inputs: {calls: {list: {type: integer, min: 1}}}
  define:
    billed: sum(round(s, 60, ceiling) for s in calls)
  claims:
    long_calls_lose_under_a_tenth:
      always: sum(calls) >= 600 * len(calls) implies billed <= 1.1 * sum(calls)
      invariant: billed <= sum(calls) + 59 * len(calls)
high_water_mark:
  inputs: {gains: {list: USD}}
  define:
    below_peak: {fold: g in gains, start: 0, next: 'max(0, below_peak - g)'}
    losses: sum(-g for g in gains if g < 0)
    fee_free: below_peak / 5
  claims:
    small_losses_forgo_little:
      always: losses <= 500 USD implies fee_free <= 100 USD
      invariant: 0 <= below_peak <= losses
cash_float:
  inputs: {sales: {list: {type: CHF, min: 0}}}
  define:
    taken: sum(round(s, 0.05 CHF, half_up) for s in sales)
  claims:
    a_short_day_is_within_a_franc:
      always: len(sales) <= 50 implies abs(taken - sum(sales)) <= 1 CHF
      invariant: abs(taken - sum(sales)) <= 0.02 CHF * len(sales)
