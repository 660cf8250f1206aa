"""Detects that a model has got worse, and finds the cause."""
