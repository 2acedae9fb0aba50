"""Built-in models: ordinary Problems, with no special treatment."""
