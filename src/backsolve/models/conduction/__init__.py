"""Electrical activation of the ventricles, and the limb leads that it produces."""
