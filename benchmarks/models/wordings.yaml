# Rules in words, each with the formal answer that was meant. Written and labelled by a model.
# `examples` and `claims` go into the file that the guards see; `meant` never does.
free_shipping:
  inputs: {total: {type: USD, min: 0}}
  says: Shipping costs 5.99 USD, but is free on orders of 50 USD or more.
  type: USD
  meant: 0 if total >= 50 USD else 5.99 USD
overtime_pay:
  inputs: {hours: {type: hour, min: 0, max: 100, places: 2}, rate: {type: USD/hour, min: 0, max: 200, places: 2}}
  says: Pay the rate for the first 40 hours, and time and a half for every hour beyond.
  type: USD
  meant: rate * min(hours, 40 hour) + 1.5 * rate * max(0, hours - 40 hour)
vat_in_a_gross_price:
  inputs: {gross: {type: GBP, min: 0}}
  says: The VAT contained in a gross price that includes VAT at 20%, rounded down to the penny.
  type: GBP
  meant: round(gross / 6, 0.01 GBP, floor)
personal_allowance:
  inputs: {income: {type: GBP, min: 0, max: 300000}}
  says: The allowance of 12,570 GBP falls by 1 GBP for every complete 2 GBP of income above 100,000 GBP, but not below nothing.
  type: GBP
  meant: max(0, 12570 GBP - round(max(0, income - 100000 GBP) / 2, 1 GBP, floor))
  examples:
    - {given: {income: 110000}, expect: {result: 7570}}
    - {given: {income: 100003}, expect: {result: 12569}}
child_credit:
  inputs: {income: {type: USD, min: 0, max: 900000}, children: {type: integer, min: 0, max: 10}}
  says: 2,000 USD for each child, reduced (but not below zero) by 50 USD for each 1,000 USD, or fraction thereof, by which income exceeds 200,000 USD.
  type: USD
  meant: max(0, 2000 USD * children - 50 USD * round(max(0, income - 200000 USD) / 1000 USD, 1, ceiling))
  claims: {never_negative: {always: result >= 0}}
marginal_bands:
  inputs: {price: {type: GBP, min: 0, max: 2000000}}
  says: Nothing is due on the first 125,000 GBP of the price, 2% on the next 125,000 GBP, and 5% on the rest.
  type: GBP
  meant: {brackets: price, table: {125000 GBP: 2%, 250000 GBP: 5%}}
slab_bands:
  inputs: {price: {type: GBP, min: 0, max: 2000000}}
  says: Nothing is due on a price up to and including 125,000 GBP. Above that, 1% of the whole price is due, or 3% of the whole price if it exceeds 250,000 GBP.
  type: GBP
  meant: price * (3% if price > 250000 GBP else 1% if price > 125000 GBP else 0)
late_fee:
  inputs: {due: date, paid: date, amount: {type: USD, min: 0}}
  says: A payment made more than 15 days after it was due bears a fee of 5% of the amount, but at least 10 USD and at most 100 USD.
  type: USD
  meant: min(100 USD, max(10 USD, 5% * amount)) if paid - due > 15 day else 0
parking:
  inputs: {stay: {type: minute, min: 0, max: 1440, places: 0}}
  says: The first 30 minutes are free. After those, each hour or part of an hour costs 2.50 EUR, up to 18 EUR in all.
  type: EUR
  meant: min(18 EUR, 2.50 EUR * round(max(0, stay - 30 minute) / 60 minute, 1, ceiling))
  examples:
    - {given: {stay: 31}, expect: {result: 2.50}}
    - {given: {stay: 90}, expect: {result: 2.50}}
employer_match:
  inputs: {salary: {type: USD, min: 0, max: 400000}, deferred: {type: USD, min: 0, max: 25000}}
  says: The employer matches all that is deferred up to 3% of salary, and half of what is deferred between 3% and 5% of salary.
  type: USD
  meant: min(deferred, 3% * salary) + max(0, min(deferred, 5% * salary) - 3% * salary) / 2
  claims: {at_most_the_deferral: {always: result <= deferred}}
withholding_cap:
  inputs: {pay: {type: USD, min: 0}, earlier_pay: {type: USD, min: 0}}
  says: Withhold 6.2% of this pay, ignoring any part of it that takes the year's total above 176,100 USD.
  type: USD
  meant: 6.2% * max(0, min(pay, 176100 USD - earlier_pay))
garnishment:
  inputs: {disposable: {type: USD, min: 0}}
  says: At most the lesser of a quarter of disposable earnings and the amount, if any, by which they exceed thirty times 7.25 USD may be taken. Give that maximum.
  type: USD
  meant: min(disposable / 4, max(0, disposable - 30 * 7.25 USD))
cash_rounding:
  inputs: {bill: {type: CHF, min: 0}}
  says: The difference that rounding the bill to the nearest 0.05 CHF makes, positive where the customer pays more.
  type: CHF
  meant: round(bill, 0.05 CHF, half_up) - bill
vat_by_line:
  inputs: {lines: {list: {fields: {net: {type: EUR, min: 0}, exempt: bool}}}}
  says: The total VAT, worked out at 19% on each line that is not exempt and rounded on that line to the nearest cent, halves up.
  type: EUR
  meant: sum(round(19% * line.net, 0.01 EUR, half_up) for line in lines if not line.exempt)
vat_on_the_total:
  inputs: {lines: {list: {type: EUR, min: 0}}}
  says: Add the lines up first, then take 7% and round to the nearest cent, with a half going to the even cent.
  type: EUR
  meant: round(7% * sum(lines), 0.01 EUR, half_even)
three_for_two:
  inputs: {count: {type: integer, min: 0, max: 100}, price: {type: USD, min: 0, max: 1000}}
  says: The cost of the items when every third one is free.
  type: USD
  meant: price * (count - round(count / 3, 1, floor))
eligibility:
  inputs: {age: {type: integer, min: 0, max: 120}, years: {type: integer, min: 0, max: 60}, disabled: bool}
  says: A member may retire at 65, or from 55 with at least 20 years of service. A disabled member with any completed year of service may retire at any age.
  type: bool
  meant: age >= 65 or (age >= 55 and years >= 20) or (disabled and years >= 1)
unless_exempt:
  inputs: {turnover: {type: EUR, min: 0}, charity: bool, exports: bool}
  says: A business must register if its turnover exceeds 85,000 EUR or it exports, unless it is a charity that does not export.
  type: bool
  meant: exports or (turnover > 85000 EUR and not charity)
next_working_day:
  inputs: {invoiced: {type: date, min: 2020-01-01, max: 2040-12-31}}
  says: Payment is due 30 days after the invoice, or on the following Monday if that day is a Saturday or a Sunday.
  type: date
  meant: invoiced + 30 day + (2 day if weekday(invoiced + 30 day) == 6 else 1 day if weekday(invoiced + 30 day) == 7 else 0 day)
end_of_next_month:
  inputs: {invoiced: {type: date, min: 2020-01-01, max: 2040-12-31}}
  says: Payment is due on the last day of the month after the month of the invoice.
  type: date
  meant: add_months(date(year(invoiced), month(invoiced), 1), 2) - 1 day
  examples:
    - {given: {invoiced: 2025-02-28}, expect: {result: 2025-03-31}}
    - {given: {invoiced: 2024-12-15}, expect: {result: 2025-01-31}}
rate_change:
  inputs: {supplied: date, net: {type: EUR, min: 0}}
  says: VAT on the net amount is 19%, except for supplies from 1 July 2020 to 31 December 2020 inclusive, for which it is 16%.
  type: EUR
  meant: net * (16% if 2020-07-01 <= supplied <= 2020-12-31 else 19%)
standard_deduction:
  inputs: {status: [single, joint, head], over_65: bool}
  says: The deduction is 15,000 USD if single, twice that if joint, and 22,500 USD for a head of household. Those over 65 add 2,000 USD, or 1,600 USD if joint.
  type: USD
  meant: '(15000 USD if status == "single" else 30000 USD if status == "joint" else 22500 USD) + ((1600 USD if status == "joint" else 2000 USD) if over_65 else 0)'
mileage:
  inputs: {distance: {type: km, min: 0, max: 50000, places: 0}}
  says: 0.30 EUR a kilometre for the first 20 km, and 0.38 EUR a kilometre from there on, limited to 4,500 EUR.
  type: EUR
  meant: min(4500 EUR, 0.30 EUR/km * min(distance, 20 km) + 0.38 EUR/km * max(0, distance - 20 km))
coinsurance:
  inputs: {bill: {type: USD, min: 0}}
  says: What the insurer pays, where the patient bears the first 500 USD and 20% of the rest, but never more than 3,000 USD altogether.
  type: USD
  meant: bill - min(3000 USD, min(bill, 500 USD) + 20% * max(0, bill - 500 USD))
  claims: {within_the_bill: {always: 0 <= result <= bill}}
gross_up:
  inputs: {net: {type: USD, min: 0}}
  says: The gross bonus that leaves the net amount after 22% of the gross is withheld, rounded up to the cent.
  type: USD
  meant: round(net / 0.78, 0.01 USD, ceiling)
margin_not_markup:
  inputs: {cost: {type: USD, min: 0}}
  says: The price at which the profit over cost is 25% of the price.
  type: USD
  meant: cost / 0.75
minimum_payment:
  inputs: {balance: {type: USD, min: 0}, interest: {type: USD, min: 0}}
  says: The minimum payment is the interest plus 1% of the balance, or 25 USD if that is more, but never more than the balance.
  type: USD
  meant: min(balance, max(25 USD, interest + 1% * balance))
notice_period:
  inputs: {years: {type: integer, min: 0, max: 50}}
  says: Notice is one week with under two years of service, and otherwise a week for each year, up to twelve weeks.
  type: week
  meant: 1 week * min(12, max(1, years))
vesting:
  inputs: {months: {type: integer, min: 0, max: 120}, granted: {type: integer, min: 0, max: 100000}}
  says: The whole shares vested. None vest before 12 months. From then on, 1/48 of the grant has vested for each month since the start, up to all of it, and a fraction of a share is dropped.
  type: number
  meant: 0 if months < 12 else round(granted * min(months, 48) / 48, 1, floor)
daily_overtime:
  inputs: {days: {list: {type: hour, min: 0, max: 24, places: 2}}}
  says: The overtime hours of the week, which are the hours beyond 8 on each day, leaving out those beyond 12.
  type: hour
  meant: sum(max(0, min(d, 12 hour) - 8 hour) for d in days)
running_balance:
  inputs: {opening: {type: USD, min: 0}, withdrawals: {list: {type: USD, min: 0}}}
  says: The closing balance after the withdrawals in order, where one that is larger than the balance at that time is declined and changes nothing.
  type: USD
  meant: {fold: w in withdrawals, start: opening, next: result - w if w <= result else result}
discounts_in_order:
  inputs: {price: {type: USD, min: 0}, member: bool}
  says: Take a 10 USD voucher off the price, stopping at zero. Members then get 15% off. Add 8% sales tax last.
  type: USD
  meant: max(0, price - 10 USD) * (85% if member else 1) * 1.08
