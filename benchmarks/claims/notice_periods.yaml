title: Notice to the end of a month, business days and ages
inputs:
  notified: {type: date, min: 1990-01-01, max: 2089-12-31}
  born: {type: date, min: 1900-01-01, max: 2089-12-31}
assume: born <= notified
define:
  month_end(d): add_months(date(year(d), month(d), 1), 1) - 1 day
  leaves: month_end(add_months(notified, 3))
  next_business_day: notified + (8 - weekday(notified) if weekday(notified) >= 5 else 1) * 1 day
  age: year(notified) - year(born) - (1 if month(notified) * 100 + day(notified) < month(born) * 100 + day(born) else 0)
claims:
  true_notice_is_89_to_122_days:
    always: 89 day <= leaves - notified <= 122 day
  true_business_day_is_a_weekday:
    always: weekday(next_business_day) <= 5 and next_business_day > notified
  true_age_is_never_negative:
    always: age >= 0
  false_notice_is_at_least_90_days:
    always: leaves - notified >= 90 day
  false_age_is_days_over_365:
    always: age == round((notified - born) / 365 day, 1, floor)
