"""Starts randomized experiments. A launch waits on these modules, so they import nothing heavy."""
