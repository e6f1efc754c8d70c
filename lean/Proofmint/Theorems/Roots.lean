import Proofmint.Theorems.Powers
/-! Roots: the whole part of an n-th root, and the rational roots of a polynomial. -/
namespace Proofmint
variable {x n : Rat}

private theorem fill_brackets (n degree bits found : Nat) (low : found ^ degree ≤ n)
    (high : n < (found + 2 ^ bits) ^ degree) :
    natRoot.fill n degree bits found ^ degree ≤ n ∧ n < (natRoot.fill n degree bits found + 1) ^ degree := by
  induction bits generalizing found with
  | zero => exact ⟨low, high⟩
  | succ bit rest =>
    simp only [natRoot.fill, Bool.cond_eq_ite, Nat.ble_eq]
    split
    next fits => exact rest _ fits (by rwa [Nat.add_assoc, ← Nat.mul_two])
    next tooBig => exact rest _ low (Nat.not_le.1 tooBig)

theorem natRoot_brackets (n : Nat) {degree : Nat} (positive : 0 < degree) :
    natRoot n degree ^ degree ≤ n ∧ n < (natRoot n degree + 1) ^ degree := by
  refine fill_brackets n degree _ 0 (Nat.le_trans (Nat.le_of_eq (Nat.zero_pow positive)) n.zero_le) ?_
  rw [Nat.zero_add, ← Nat.pow_mul, Nat.mul_comm]
  exact Nat.lt_of_lt_of_le Nat.lt_log2_self (Nat.pow_le_pow_right (by decide) (Nat.lt_mul_div_succ _ positive))

theorem isWhole_rootFloor (x n : Rat) : isWhole (rootFloor x n) := isWhole_natCast _
theorem rootFloor_nonneg (x n : Rat) : 0 ≤ rootFloor x n := Rat.natCast_nonneg

/-- The true root lies between `rootFloor` and the next whole number. -/
theorem rootFloor_brackets (nonneg : 0 ≤ x) (whole : isWhole n) (degree : 1 ≤ n) :
    power (rootFloor x n) n ≤ x ∧ x < power (rootFloor x n + 1) n := by
  obtain ⟨n, rfl⟩ := exists_natCast whole (Rat.le_trans (by decide) degree)
  obtain ⟨part, isPart⟩ := Int.eq_ofNat_of_zero_le (Rat.le_floor_iff.2 nonneg)
  have ⟨low, high⟩ := natRoot_brackets part (degree := n) (Rat.natCast_le_natCast.1 degree)
  have same : rootFloor x n = natRoot part n := by
    rw [rootFloor, isPart, ← Rat.intCast_natCast n, Rat.floor_intCast]
    rfl
  rw [same, power_natCast, power_natCast]
  constructor
  · exact_mod_cast Rat.le_floor_iff.1 (isPart ▸ Int.ofNat_le.2 low)
  · exact_mod_cast Rat.floor_lt_iff.1 (isPart ▸ Int.ofNat_lt.2 high)

/-- `x ^ n + c₁ * x ^ (n - 1) + … + cₙ`, in Horner's form. -/
def monic (x : Rat) (coefficients : List Rat) : Rat := coefficients.foldl (fun soFar c => soFar * x + c) 1

private theorem mul_den (x : Rat) : x * (x.den : Int) = x.num := by
  have nonzero : ((x.den : Int) : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.1 x.den_nz
  have := Rat.div_mul_cancel (a := x.num) nonzero
  rwa [← Rat.divInt_eq_div, Rat.num_divInt_den] at this

/-- A rational root of a monic polynomial with whole coefficients is whole; so `x * x = 2` has none. -/
theorem isWhole_of_monic_eq_zero {coefficients : List Rat} (whole : ∀ c ∈ coefficients, isWhole c)
    (zero : monic x coefficients = 0) : isWhole x := by
  -- Each Horner step keeps a numerator that shares no factor with the denominator of `x`.
  have ⟨top, bottom, fraction, coprime⟩ :
      ∃ top bottom : Int, monic x coefficients * bottom = top ∧ top.gcd x.den = 1 := by
    refine List.foldlRecOn (motive := fun value : Rat => ∃ top bottom : Int, value * bottom = top ∧ top.gcd x.den = 1)
      coefficients _ ⟨1, 1, Rat.one_mul _, Int.one_gcd⟩ fun value ⟨top, bottom, fraction, coprime⟩ c member => ?_
    obtain ⟨c, rfl⟩ := isWhole_iff.1 (whole c member)
    refine ⟨top * x.num + c * bottom * x.den, bottom * x.den, ?_, ?_⟩
    · simp only [Rat.intCast_add, Rat.intCast_mul, ← fraction, ← mul_den x, Rat.add_mul]
      grind only
    · rw [Int.gcd_add_mul_right_left, Int.gcd, Int.natAbs_mul]
      exact Nat.Coprime.mul_left coprime x.reduced
  rw [zero, Rat.zero_mul, eq_comm, Rat.intCast_eq_zero_iff] at fraction
  rw [fraction, Int.gcd_zero_left, Int.natAbs_natCast] at coprime
  exact isWhole_iff.2 ⟨x.num, Rat.ext rfl coprime⟩

end Proofmint
