import Proofmint.Theorems.Sums
/-! Ranking the places of a list by a score, highest first and ties to the earlier place. -/
namespace Proofmint
variable {i j k n : Rat} {score : Rat → Rat}

def isAhead (score : Rat → Rat) (i j : Rat) : Bool := score j < score i || (score i == score j && i < j)

/-- How many places are ahead of `i`. -/
noncomputable def rank (n : Rat) (score : Rat → Rat) (i : Rat) : Rat := countBelow n (isAhead score · i)

theorem isAhead_iff : isAhead score i j ↔ score j < score i ∨ score i = score j ∧ i < j := by
  simp only [isAhead, Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, beq_iff_eq]

private theorem isAhead_self : isAhead score i i = false := by
  simp [isAhead, Rat.lt_irrefl]

private theorem isAhead_trans : isAhead score i j → isAhead score j k → isAhead score i k := by
  simp only [isAhead_iff]
  grind only

theorem rank_le (ahead : isAhead score i j) : rank n score i ≤ rank n score j :=
  count_monotone fun _ _ further => isAhead_trans further ahead

theorem rank_lt (place : isPlace i n) (ahead : isAhead score i j) : rank n score i < rank n score j :=
  count_strictly_monotone (fun _ _ further => isAhead_trans further ahead) place isAhead_self ahead

/-- A new last place pushes back exactly the places whose rank is at least its own. -/
private theorem rank_add_one (whole : isWhole n) (place : isPlace i n) :
    rank (n + 1) score i = rank n score i + if rank n score n ≤ rank n score i then 1 else 0 := by
  have ⟨_, _, _⟩ := isPlace_iff.1 place
  have pushed : isAhead score n i ↔ rank n score n ≤ rank n score i := by
    refine ⟨rank_le, fun le => Decidable.by_contra fun behind => Rat.not_lt.2 le (rank_lt place ?_)⟩
    rw [isAhead_iff] at *
    grind only
  simp only [← pushed]
  exact count_add_one whole (by grind only) _

/-- Exactly `k` places are among the first `k`. -/
theorem count_rank_lt (score : Rat → Rat) (whole : isWhole k) (nonneg : 0 ≤ k) (le : k ≤ passes n) :
    countBelow n (fun i => rank n score i < k) = k := by
  suffices ∀ k, isWhole k → 0 ≤ k → countBelow (passes n) (fun i => rank (passes n) score i < k) = min k (passes n) by
    have counted := this k whole nonneg
    rwa [show rank (passes n) score = rank n score from funext fun _ => count_passes n _, count_passes, Rat.min_def,
      if_pos le] at counted
  clear whole nonneg le
  refine whole_induction (fun n => ∀ k, isWhole k → 0 ≤ k → countBelow n (fun i => rank n score i < k) = min k n)
    (fun k _ _ => by rw [count_zero, Rat.min_def]; grind only) (fun n wholeN nonnegN soFar k wholeK nonnegK => ?_)
    (isWhole_passes n) (passes_nonneg n)
  have last : rank (n + 1) score n = rank n score n := by
    rw [rank, count_add_one wholeN nonnegN, isAhead_self]
    exact Rat.add_zero _
  have low : 0 ≤ rank n score n := (count_bounds _ _).1
  have high : rank n score n ≤ n := count_le nonnegN _
  have wholeRank (i : Rat) : isWhole (rank n score i) := isWhole_count _ _
  rw [count_add_one wholeN nonnegN, last]
  simp only [decide_eq_true_eq]
  split
  next among =>
    have := add_one_le_of_lt (wholeRank n) wholeK among
    rw [count_congr (q := fun i => rank n score i < k - 1), soFar _ (isWhole_sub wholeK isWhole_one) (by grind only)]
    · grind only [Rat.min_def]
    · intro i place
      simp only [decide_eq_true_eq, rank_add_one wholeN place]
      grind only
  next outside =>
    rw [count_congr (q := fun i => rank n score i < k), soFar k wholeK nonnegK]
    · grind only [Rat.min_def]
    · intro i place
      simp only [decide_eq_true_eq, rank_add_one wholeN place]
      grind only

end Proofmint
