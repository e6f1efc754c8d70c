title: Commission in tiers, with a cap and a clawback
inputs:
  sales: {list: {fields: {amount: {type: USD, min: 0}, returned: bool, region: [north, south, export]}}}
  cap: {type: USD, min: 0}
define:
  rate(sale): 2% if sale.region == "export" else 5%
  earned: sum(round(sale.amount * rate(sale), 0.01 USD, half_even) for sale in sales if not sale.returned)
  kept: sum(sale.amount for sale in sales if not sale.returned)
  lost: sum(sale.amount for sale in sales if sale.returned)
  returns: len([sale for sale in sales if sale.returned])
  paid: min(cap, earned)
claims:
  true_kept_and_lost_make_the_whole:
    always: kept + lost == sum(sale.amount for sale in sales)
  true_commission_is_at_most_the_sales:
    always: 0 <= paid <= kept
  true_no_returns_nothing_lost:
    always: returns == 0 implies lost == 0
  true_a_return_is_counted:
    always: any(sale.returned for sale in sales) implies returns >= 1
  true_near_five_percent:
    always: earned <= 5% * kept + 0.005 USD * len(sales)
  false_at_most_five_percent:
    always: earned <= 5% * kept
