"""Best-first search over single tactics, and what suggests them."""
