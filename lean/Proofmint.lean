import Proofmint.Spec
