# True `lean:` statements. Each reference proof is checked by the tests, and is never shown to a model.
shares_rounded_down_fit_the_total:
  lean: "∀ (weights : List Nat) (total whole : Nat), (weights.map fun w => total * w / whole).sum * whole ≤ total * weights.sum"
  proof: |
    by
      intro weights total whole
      induction weights with
      | nil => simp
      | cons w ws ih =>
        have := Nat.div_mul_le_self (total * w) whole
        simp only [List.map_cons, List.sum_cons, Nat.add_mul, Nat.mul_add]
        omega
compound_beats_simple:
  lean: "∀ rate n : Nat, 1 + n * rate ≤ (1 + rate) ^ n"
  proof: |
    by
      intro rate n
      induction n with
      | zero => simp
      | succ n ih =>
        have := Nat.mul_le_mul_right (1 + rate) ih
        have := Nat.zero_le (n * rate * rate)
        grind
leave_stays_under_its_cap:
  lean: "∀ (earned : List Nat) (cap opening : Nat), opening ≤ cap → earned.foldl (fun left x => min cap (left + x)) opening ≤ cap"
  proof: |
    by
      intro earned cap
      induction earned <;> grind
a_higher_opening_never_ends_lower:
  lean: "∀ (moves : List Int) (a b : Int), a ≤ b → moves.foldl (fun s x => max 0 (s + x)) a ≤ moves.foldl (fun s x => max 0 (s + x)) b"
  proof: |
    by
      intro moves
      induction moves with
      | nil => simp
      | cons x xs ih => exact fun a b le => ih _ _ (by simp only []; omega)
sum_of_the_digits:
  lean: "∀ n : Nat, 2 * (List.range (n + 1)).sum = n * (n + 1)"
  proof: |
    by
      intro n
      induction n with
      | zero => rfl
      | succ n ih => rw [List.range_succ, List.sum_append]; simp; grind
instalments_add_up:
  lean: "∀ total n : Nat, 0 < n → ((List.range n).map fun i => total / n + if i < total % n then 1 else 0).sum = total"
  proof: |
    by
      intro total n positive
      have general : ∀ q r k : Nat, ((List.range k).map fun i => q + if i < r then 1 else 0).sum = k * q + min k r := by
        intro q r k
        induction k with
        | zero => simp
        | succ k ih => simp [List.range_succ, ih, Nat.succ_mul]; split <;> omega
      rw [general]
      have := Nat.mod_lt total positive
      have := Nat.div_add_mod total n
      omega
a_discount_never_raises_a_price:
  lean: "∀ price percent : Nat, (price * (100 - percent) + 50) / 100 ≤ price"
  proof: |
    by
      intro price percent
      have := Nat.mul_le_mul_left price (Nat.sub_le 100 percent)
      omega
tax_by_line_is_at_most_tax_on_the_total:
  lean: "∀ a b rate scale : Nat, 0 < scale → a * rate / scale + b * rate / scale ≤ (a + b) * rate / scale"
  proof: |
    by
      intro a b rate scale positive
      rw [Nat.le_div_iff_mul_le positive, Nat.add_mul, Nat.add_mul]
      exact Nat.add_le_add (Nat.div_mul_le_self _ _) (Nat.div_mul_le_self _ _)
payments_rounded_up_cover_the_debt:
  lean: "∀ debt n : Nat, 0 < n → debt ≤ (debt + n - 1) / n * n"
  proof: |
    by
      intro debt n positive
      have := Nat.div_add_mod' (debt + n - 1) n
      have := Nat.mod_lt (debt + n - 1) positive
      omega
an_even_split_gives_the_largest_product:
  lean: "∀ a b : Int, 4 * (a * b) ≤ (a + b) * (a + b)"
  proof: |
    by
      intro a b
      have : 0 ≤ (a - b) * (a - b) := by
        rcases Int.le_total 0 (a - b) with up | down
        · exact Int.mul_nonneg up up
        · exact Int.mul_nonneg_of_nonpos_of_nonpos down down
      grind
stacked_discounts_take_less_than_their_sum:
  lean: "∀ price d e : Rat, 0 ≤ price → 0 ≤ d → 0 ≤ e → price * (1 - d - e) ≤ price * (1 - d) * (1 - e)"
  proof: |
    by
      intro price d e hp hd he
      have := Rat.mul_nonneg (Rat.mul_nonneg hp hd) he
      grind
a_declining_balance_never_grows:
  lean: "∀ years cost kept : Nat, kept ≤ 100 → (List.range years).foldl (fun value _ => value * kept / 100) cost ≤ cost"
  proof: |
    by
      intro years cost kept le
      induction years with
      | zero => simp
      | succ n ih =>
        simp only [List.range_succ, List.foldl_append, List.foldl_cons, List.foldl_nil]
        exact Nat.le_trans (Nat.div_le_of_le_mul (by rw [Nat.mul_comm]; exact Nat.mul_le_mul_right _ le)) ih
the_annuity_formula:
  lean: "∀ (rate : Int) (n : Nat), rate * ((List.range n).map fun i => (1 + rate) ^ i).sum = (1 + rate) ^ n - 1"
  proof: |
    by
      intro rate n
      induction n with
      | zero => simp
      | succ n ih => simp [List.range_succ, List.sum_append]; grind
the_peak_is_at_least_each_reading:
  lean: "∀ (readings : List Int) (start x : Int), x ∈ readings → x ≤ readings.foldl (fun peak r => if peak < r then r else peak) start"
  proof: |
    by
      have general : ∀ (xs : List Int) (s x : Int), x ≤ s ∨ x ∈ xs → x ≤ xs.foldl (fun peak r => if peak < r then r else peak) s := by
        intro xs
        induction xs with
        | nil => simp
        | cons y ys ih => exact fun s x h => ih _ x (by grind)
      exact fun xs s x h => general xs s x (Or.inr h)
the_iban_check_may_go_digit_by_digit:
  lean: "∀ (digits : List Nat), digits.foldl (fun r d => (r * 10 + d) % 97) 0 = digits.foldl (fun r d => r * 10 + d) 0 % 97"
  proof: |
    by
      have general : ∀ (ds : List Nat) (a b : Nat), a = b % 97 → ds.foldl (fun r d => (r * 10 + d) % 97) a = ds.foldl (fun r d => r * 10 + d) b % 97 := by
        intro ds
        induction ds with
        | nil => simp
        | cons d ds ih => exact fun a b h => ih _ _ (by simp only []; omega)
      exact fun ds => general ds 0 0 rfl
casting_out_nines:
  lean: "∀ (digits : List Nat), digits.foldl (fun r d => r * 10 + d) 0 % 9 = digits.sum % 9"
  proof: |
    by
      have general : ∀ (ds : List Nat) (a : Nat), ds.foldl (fun r d => r * 10 + d) a % 9 = (a + ds.sum) % 9 := by
        intro ds
        induction ds with
        | nil => simp
        | cons d ds ih => intro a; simp only [List.foldl_cons, List.sum_cons, ih]; omega
      intro ds
      simpa using general ds 0
a_waterfall_pays_what_it_can:
  lean: "∀ (debts : List Nat) (cash : Nat), debts.foldl (fun left debt => left - min left debt) cash + min cash debts.sum = cash"
  proof: |
    by
      intro debts
      induction debts with
      | nil => simp
      | cons d ds ih => intro cash; have := ih (cash - min cash d); simp only [List.foldl_cons, List.sum_cons]; omega
a_round_trip_never_gains:
  lean: "∀ amount p q : Nat, amount * p / q * q / p ≤ amount"
  proof: |
    by
      intro amount p q
      exact Nat.div_le_of_le_mul (Nat.mul_comm amount p ▸ Nat.div_mul_le_self _ _)
an_order_costs_at_most_the_top_price_for_each_unit:
  lean: "∀ (lines : List (Nat × Nat)) (top : Nat), (∀ line ∈ lines, line.2 ≤ top) → (lines.map fun line => line.1 * line.2).sum ≤ (lines.map fun line => line.1).sum * top"
  proof: |
    by
      intro lines top
      induction lines with
      | nil => simp
      | cons l ls ih =>
        intro within
        have := ih fun x hx => within x (by simp [hx])
        have := Nat.mul_le_mul_left l.1 (within l (by simp))
        simp only [List.map_cons, List.sum_cons, Nat.add_mul]
        omega
a_higher_rate_compounds_to_more:
  lean: "∀ (r s : Rat) (n : Nat), 0 ≤ r → r ≤ s → (1 + r) ^ n ≤ (1 + s) ^ n"
  proof: |
    by
      intro r s n hr le
      induction n with
      | zero => simp
      | succ n ih =>
        have positive : 0 ≤ (1 + r) ^ n := Rat.pow_nonneg (by grind)
        have a := Rat.mul_le_mul_of_nonneg_left (show 1 + r ≤ 1 + s by grind) positive
        have b := Rat.mul_le_mul_of_nonneg_right ih (show 0 ≤ 1 + s by grind)
        rw [Rat.pow_succ, Rat.pow_succ]
        exact Rat.le_trans a b
the_year_to_date_is_within_the_year:
  lean: "∀ (pay : List Nat) (i j : Nat), i ≤ j → (pay.take i).sum ≤ (pay.take j).sum"
  proof: |
    by
      intro pay
      induction pay with
      | nil => simp
      | cons x xs ih =>
        intro i j le
        match i, j with
        | 0, _ => simp
        | i + 1, j + 1 => simpa using ih i j (by omega)
contributions_stop_at_the_wage_base:
  lean: "∀ (pay : List Nat) (base : Nat), pay.foldl (fun taxed x => taxed + min x (base - taxed)) 0 = min base pay.sum"
  proof: |
    by
      intro pay base
      have general : ∀ taxed, taxed ≤ base → pay.foldl (fun taxed x => taxed + min x (base - taxed)) taxed = min base (taxed + pay.sum) := by
        induction pay with
        | nil => simp; omega
        | cons x xs ih => intro t le; rw [List.foldl_cons, ih _ (by omega), List.sum_cons]; omega
      simpa using general 0 (Nat.zero_le _)
a_loan_in_closed_form:
  lean: "∀ (debt rate pay : Rat) (n : Nat), rate * (List.range n).foldl (fun b _ => b * (1 + rate) - pay) debt = (rate * debt - pay) * (1 + rate) ^ n + pay"
  proof: |
    by
      intro debt rate pay n
      induction n with
      | zero => simp; grind
      | succ n ih => simp only [List.range_succ, List.foldl_append, List.foldl_cons, List.foldl_nil, Rat.pow_succ]; grind
a_pro_rata_refund_grows_with_the_days_left:
  lean: "∀ fee used more days : Nat, fee * (days - (used + more)) / days ≤ fee * (days - used) / days"
  proof: |
    by
      intro fee used more days
      exact Nat.div_le_div_right (Nat.mul_le_mul_left _ (by omega))
double_entry_stays_balanced:
  lean: "∀ (entries : List Int), (entries.foldl (fun (books : Int × Int) x => (books.1 + x, books.2 - x)) (0, 0)).1 = -(entries.foldl (fun (books : Int × Int) x => (books.1 + x, books.2 - x)) (0, 0)).2"
  proof: |
    by
      have general : ∀ (xs : List Int) (s : Int × Int), s.1 = -s.2 → (xs.foldl (fun (books : Int × Int) x => (books.1 + x, books.2 - x)) s).1 = -(xs.foldl (fun (books : Int × Int) x => (books.1 + x, books.2 - x)) s).2 := by
        intro xs
        induction xs with
        | nil => simp
        | cons x xs ih => exact fun s h => ih _ (by simp only []; omega)
      exact fun xs => general xs (0, 0) rfl
the_average_is_within_the_cap:
  lean: "∀ (pay : List Nat) (cap : Nat), (∀ x ∈ pay, x ≤ cap) → pay.sum / pay.length ≤ cap"
  proof: |
    by
      intro pay cap within
      apply Nat.div_le_of_le_mul
      induction pay with
      | nil => simp
      | cons x xs ih =>
        have := ih fun y hy => within y (by simp [hy])
        have := within x (by simp)
        simp only [List.sum_cons, List.length_cons, Nat.succ_mul]
        omega
a_blended_rate_lies_between_its_parts:
  lean: "∀ a b r s : Rat, 0 < a → 0 < b → r ≤ s → r ≤ (a * r + b * s) / (a + b)"
  proof: |
    by
      intro a b r s ha hb le
      have := Rat.mul_le_mul_of_nonneg_left le (Rat.le_of_lt hb)
      rw [← Rat.not_lt, Rat.div_lt_iff (by grind)]
      grind
rounding_up_each_call_costs_under_a_unit_a_call:
  lean: "∀ (calls : List Nat) (unit : Nat), (calls.map fun s => (s + unit - 1) / unit).sum * unit ≤ calls.sum + calls.length * (unit - 1)"
  proof: |
    by
      intro calls unit
      induction calls with
      | nil => simp
      | cons s rest ih =>
        have := Nat.div_mul_le_self (s + unit - 1) unit
        simp only [List.map_cons, List.sum_cons, List.length_cons, Nat.add_mul]
        omega
