title: Shifts rounded to the quarter hour
inputs:
  shifts: {list: {type: minute, min: 1, max: 960, places: 0}, min_length: 1}
define:
  billed: sum(round(shift, 15 minute, ceiling) for shift in shifts)
  average: sum(shifts) / len(shifts)
claims:
  true_at_most_fourteen_minutes_a_shift_more:
    always: sum(shifts) <= billed <= sum(shifts) + 14 minute * len(shifts)
  true_average_lies_between_the_extremes:
    always: min(shifts) <= average <= max(shifts)
  true_no_shift_exceeds_the_total:
    always: all(shift <= billed for shift in shifts)
  false_padding_is_under_an_hour:
    always: billed - sum(shifts) < 1 hour
