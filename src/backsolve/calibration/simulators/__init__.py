"""Programs, FMUs and Python files as models, each with a hash of what decides its outputs."""
