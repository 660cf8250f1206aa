"""Simulated logs with known effects."""
