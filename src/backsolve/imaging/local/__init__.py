"""The plain inversion: damped least squares with a smoothness penalty."""
