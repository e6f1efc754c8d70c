import Proofmint.Spec.Numbers
import Proofmint.Spec.Lists
import Proofmint.Spec.Dates
/-!
The meaning of the claim language: all the Lean that a reader of a statement has to believe.

Every function here is total. A statement names its failures itself, beside the values: for a
definition `tax` that can fail it has a condition `tax.defined`, and it asserts that too.
-/
