"""The search over kinds of earth, and what it has taught itself."""
