"""Fitting one black-box model to many cases."""
