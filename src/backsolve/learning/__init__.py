"""Tabular reinforcement learning. Knows no physics."""
