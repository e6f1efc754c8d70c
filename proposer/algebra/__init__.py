"""SymPy as a proposer: it drafts expressions in the claim language, and nothing that it says is trusted."""
