"""Sections of the ground from resistivity and refraction lines."""
