"""Teach the search on random earths: ``python -m backsolve.imaging.search.teaching``."""
