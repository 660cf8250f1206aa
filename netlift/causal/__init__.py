"""Estimates of each model's gain, with their uncertainty."""
