import Proofmint.Spec
import Proofmint.Facts
