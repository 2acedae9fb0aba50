"""Benchmarks of imaging."""
