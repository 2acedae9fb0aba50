"""Fitting, training and checking, and the one loop that spends their runs."""
