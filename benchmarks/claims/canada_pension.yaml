title: Canada Pension Plan contributions, two tiers (simplified)
inputs:
  earnings: {type: CAD, min: 0}
define:
  first_tier: round(5.95% * max(0, min(earnings, 71300 CAD) - 3500 CAD), 0.01 CAD, half_up)
  second_tier: round(4% * max(0, min(earnings, 81200 CAD) - 71300 CAD), 0.01 CAD, half_up)
  kept: earnings - first_tier - second_tier
claims:
  true_capped:
    always: 0 <= first_tier + second_tier <= 4430.10 CAD
  true_earning_more_never_leaves_less:
    for: {more: {type: CAD, min: 0}}
    always: kept(earnings = earnings + more) >= kept
  false_every_cent_leaves_more:
    always: kept(earnings = earnings + 0.01 CAD) > kept
