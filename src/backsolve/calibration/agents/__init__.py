"""Agents propose parameters and hear outcomes; the driver does everything else."""
