import Lake
open Lake DSL

package proofmint where
  srcDir := "lean"
  leanOptions := #[⟨`autoImplicit, false⟩, ⟨`warningAsError, true⟩]

/-- The specification, and the theorems about it. -/
@[default_target] lean_lib Proofmint where
  globs := #[.andSubmodules `Proofmint]

/-- The untrusted elaborator and the verifier. Lean interprets them, so they need no C compiler. -/
@[default_target] lean_lib Checker where
  globs := #[.submodules `Checker]
