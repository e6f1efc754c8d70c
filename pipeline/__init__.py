"""The loop, the mint, and the commands and reports around them."""
