"""Programs and FMUs wrapped as model functions."""
