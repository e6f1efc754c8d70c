"""Language models as proposers. Nothing that they write is trusted."""
