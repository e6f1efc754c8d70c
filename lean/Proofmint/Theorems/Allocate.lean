import Proofmint.Theorems.Ranks
/-! `allocate`: largest remainders, first for any quotas with a whole sum, then for shares of a total. -/
namespace Proofmint
variable {i j n total step : Rat} {quota weight : Rat → Rat}

private def rest (quota : Rat → Rat) (i : Rat) : Rat := quota i - floor (quota i)

/-- Each quota rounded down, and one more for the largest remainders until the sum is met. -/
private noncomputable def apportion (n : Rat) (quota : Rat → Rat) (i : Rat) : Rat :=
  floor (quota i) + bif rank n (rest quota) i < sumBelow n (rest quota) then 1 else 0

private theorem rest_bounds (quota : Rat → Rat) (i : Rat) : 0 ≤ rest quota i ∧ rest quota i ≤ 1 := by
  have := floor_le (quota i)
  have := lt_floor_add_one (quota i)
  unfold rest
  grind only

private theorem sum_rest : sumBelow n (rest quota) = sumBelow n quota - sumBelow n fun i => floor (quota i) :=
  sum_sub _ _ _

private theorem sum_apportion (whole : isWhole (sumBelow n quota)) :
    sumBelow n (apportion n quota) = sumBelow n quota := by
  have ⟨low, high⟩ := sum_bounds (n := n) fun i _ => rest_bounds quota i
  have wholeSpare : isWhole (sumBelow n (rest quota)) :=
    sum_rest ▸ isWhole_sub whole (isWhole_sum fun _ _ => isWhole_floor _)
  have extras := count_rank_lt (n := n) (rest quota) wholeSpare (Rat.mul_zero _ ▸ low) (Rat.mul_one (passes n) ▸ high)
  unfold apportion
  rw [sum_add, ← countBelow, extras, sum_rest, Rat.add_comm, Rat.sub_add_cancel]

/-- The remainders add up to no more than the number of places that have one. -/
private theorem no_extra_without_rest (exact : rest quota i = 0) : sumBelow n (rest quota) ≤ rank n (rest quota) i :=
  sum_monotone fun j _ => by
    have := rest_bounds quota j
    simp only [Bool.cond_eq_ite, isAhead_iff]
    grind only

private theorem isWhole_apportion : isWhole (apportion n quota i) :=
  isWhole_add (isWhole_floor _) (by cases decide (rank n (rest quota) i < sumBelow n (rest quota)) <;> rfl)

private theorem apportion_near (n : Rat) (quota : Rat → Rat) (i : Rat) :
    quota i - 1 < apportion n quota i ∧ apportion n quota i < quota i + 1 := by
  have := floor_le (quota i)
  have := lt_floor_add_one (quota i)
  have := @no_extra_without_rest i n quota
  have : rest quota i = quota i - floor (quota i) := rfl
  simp only [apportion, Bool.cond_decide]
  grind only

private theorem apportion_le (ahead : isAhead quota i j) : apportion n quota j ≤ apportion n quota i := by
  rw [isAhead_iff] at ahead
  simp only [apportion, Bool.cond_decide]
  rcases whole_gap (isWhole_floor (quota j)) (isWhole_floor (quota i)) with le | more
  · have same := Rat.le_antisymm le (floor_monotone (by grind only))
    have : rank n (rest quota) i ≤ rank n (rest quota) j := rank_le (by simp only [isAhead_iff, rest]; grind only)
    grind only
  · grind only

/-- When `allocate` does not fail. -/
noncomputable def canAllocate (n : Rat) (weight : Rat → Rat) (total step : Rat) : Bool :=
  0 < step && isWhole (total / step) && allBelow n (fun i => 0 ≤ weight i) && 0 < sumBelow n weight

theorem canAllocate_iff : canAllocate n weight total step ↔
    0 < step ∧ isWhole (total / step) ∧ (∀ i, isPlace i n → 0 ≤ weight i) ∧ 0 < sumBelow n weight := by
  simp only [canAllocate, Bool.and_eq_true, decide_eq_true_eq, allBelow_iff, and_assoc]

private noncomputable def quotas (n : Rat) (weight : Rat → Rat) (steps i : Rat) : Rat :=
  steps * weight i / sumBelow n weight

private theorem sum_quotas (positive : 0 < sumBelow n weight) (steps : Rat) :
    sumBelow n (quotas n weight steps) = steps := by
  unfold quotas
  rw [sum_div, mul_sum, Rat.mul_div_cancel (Rat.ne_of_gt positive)]

private theorem share_eq (positive : 0 < sumBelow n weight) (total step i : Rat) : share n weight total step i =
    let size := apportion n (quotas n weight (abs (total / step))) i * step
    bif total < 0 then -size else size := by
  rw [apportion, sum_rest, sum_quotas positive]
  rfl

private theorem share_of_nonneg (can : canAllocate n weight total step) (nonneg : 0 ≤ total) (i : Rat) :
    share n weight total step i = apportion n (quotas n weight (total / step)) i * step := by
  have ⟨positive, _, _, weights⟩ := canAllocate_iff.1 can
  simp only [share_eq weights, abs, Bool.cond_decide, (div_sign_of_pos total positive).2, Rat.not_lt.2 nonneg, if_false]

/-- Nothing to split gives nothing to anyone. -/
theorem share_of_zero (can : canAllocate n weight 0 step) (i : Rat) : share n weight 0 step i = 0 := by
  have near := apportion_near n (quotas n weight (0 / step)) i
  have whole := @isWhole_apportion i n (quotas n weight (0 / step))
  have := whole_gap whole isWhole_zero
  have := whole_gap isWhole_zero whole
  rw [show quotas n weight (0 / step) i = 0 by simp only [quotas, Rat.div_def, Rat.zero_mul]] at near
  rw [share_of_nonneg can Rat.le_refl, Rat.mul_eq_zero]
  generalize apportion _ _ _ = steps at *
  grind only

private theorem neg_div (a b : Rat) : -a / b = -(a / b) := Rat.neg_mul _ _

/-- A refund is split as the exact mirror of the charge. -/
theorem share_mirror (can : canAllocate n weight total step) (i : Rat) :
    share n weight (-total) step i = -share n weight total step i := by
  by_cases zero : total = 0
  · subst zero
    rw [Rat.neg_zero, share_of_zero can, Rat.neg_zero]
  have weights := (canAllocate_iff.1 can).2.2.2
  have abs_neg (x : Rat) : abs (-x) = abs x := by
    simp only [abs, Bool.cond_decide]
    grind only
  simp only [share_eq weights, neg_div, abs_neg, Bool.cond_decide]
  generalize apportion _ _ _ * step = size
  grind only

/-- What holds of totals that are not negative, and of mirrors, holds of all totals. -/
private theorem by_mirror (motive : Rat → (Rat → Rat) → Prop) (can : canAllocate n weight total step)
    (nonneg : ∀ total, canAllocate n weight total step → 0 ≤ total → motive total (share n weight total step))
    (mirror : ∀ total shares, motive total shares → motive (-total) fun i => -shares i) :
    motive total (share n weight total step) := by
  rcases Rat.nonneg_total total with charge | refund
  · exact nonneg total can charge
  have ⟨positive, whole, weights⟩ := canAllocate_iff.1 can
  have := mirror _ _ (nonneg (-total) (canAllocate_iff.2 ⟨positive, neg_div _ _ ▸ isWhole_neg whole, weights⟩) refund)
  simpa only [share_mirror can, Rat.neg_neg] using this

/-- The shares add up to the total exactly: no cent is lost or made. -/
theorem shares_add_up (can : canAllocate n weight total step) : sumBelow n (share n weight total step) = total := by
  refine by_mirror (fun total shares => sumBelow n shares = total) can (fun total can nonneg => ?_)
    fun _ _ sum => by rw [sum_neg, sum]
  have ⟨positive, whole, _, weights⟩ := canAllocate_iff.1 can
  rw [sum_congr fun i _ => share_of_nonneg can nonneg i, sum_mul, sum_apportion (by rwa [sum_quotas weights]),
    sum_quotas weights, Rat.div_mul_cancel (Rat.ne_of_gt positive)]

/-- Each share is a whole number of steps. -/
theorem share_is_multiple (can : canAllocate n weight total step) (i : Rat) :
    isWhole (share n weight total step i / step) := by
  refine by_mirror (fun _ shares => isWhole (shares i / step)) can (fun total can nonneg => ?_)
    fun _ _ whole => neg_div _ _ ▸ isWhole_neg whole
  rw [share_of_nonneg can nonneg, Rat.mul_div_cancel (Rat.ne_of_gt (canAllocate_iff.1 can).1)]
  exact isWhole_apportion

/-- Each share is less than one step from its exact proportion. -/
theorem share_near_quota (can : canAllocate n weight total step) (i : Rat) :
    total * weight i / sumBelow n weight - step < share n weight total step i ∧
      share n weight total step i < total * weight i / sumBelow n weight + step := by
  refine by_mirror (fun total shares => total * weight i / sumBelow n weight - step < shares i ∧
    shares i < total * weight i / sumBelow n weight + step) can (fun total can nonneg => ?_) fun total shares near => ?_
  · have positive := (canAllocate_iff.1 can).1
    have ⟨low, high⟩ := apportion_near n (quotas n weight (total / step)) i
    have scaled : quotas n weight (total / step) i * step = total * weight i / sumBelow n weight := by
      conv => rhs; rw [← Rat.div_mul_cancel (a := total) (Rat.ne_of_gt positive)]
      simp only [quotas, Rat.div_def]
      grind only
    rw [share_of_nonneg can nonneg, ← scaled]
    have low := Rat.mul_lt_mul_of_pos_right low positive
    have high := Rat.mul_lt_mul_of_pos_right high positive
    simpa only [Rat.sub_eq_add_neg, Rat.add_mul, Rat.neg_mul, Rat.one_mul] using And.intro low high
  · rw [Rat.neg_mul, neg_div]
    generalize total * weight i / sumBelow n weight = exact at *
    grind only

/-- A greater weight never gets less, and of equal weights the earlier never gets less. -/
theorem shares_follow_weights (can : canAllocate n weight total step) (nonneg : 0 ≤ total)
    (ahead : weight j < weight i ∨ weight i = weight j ∧ i ≤ j) :
    share n weight total step j ≤ share n weight total step i := by
  by_cases same : i = j
  · exact same ▸ Rat.le_refl
  rcases Rat.le_iff_lt_or_eq.1 nonneg with charge | rfl
  · have ⟨positive, _, _, weights⟩ := canAllocate_iff.1 can
    rw [share_of_nonneg can nonneg, share_of_nonneg can nonneg]
    refine Rat.mul_le_mul_of_nonneg_right (apportion_le (isAhead_iff.2 (ahead.imp ?_ ?_))) (Rat.le_of_lt positive)
    · exact fun lt => Rat.mul_lt_mul_of_pos_right
        (Rat.mul_lt_mul_of_pos_left lt ((div_sign_of_pos total positive).1.2 charge)) (Rat.inv_pos.2 weights)
    · exact fun ⟨equal, le⟩ => ⟨by rw [quotas, quotas, equal], Rat.lt_of_le_of_ne le same⟩
  · rw [share_of_zero can, share_of_zero can]
    exact Rat.le_refl

end Proofmint
