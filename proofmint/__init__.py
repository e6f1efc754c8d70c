"""Proofmint: only a machine-checked result may mint a verified value."""
