"""Plots, HTML reports and exports. Reads results only."""
