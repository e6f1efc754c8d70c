"""Single tactics through lean-dojo, and theorems of a user's own Lake project."""
